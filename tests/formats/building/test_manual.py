import re
from pathlib import Path

from pytest import approx


def test_the_manuals_examples_run_and_the_rover_drives_up_to_the_wall(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corners = ("0 0 0", "100 0 0", "0 100 0", "0 0 100")
    facets = ("".join(f"vertex {corners[int(i)]}\n" for i in face) for face in ("021", "013", "032", "123"))
    solid = "".join(f"facet normal 0 0 0\nouter loop\n{facet}endloop\nendfacet\n" for facet in facets)
    for name in ("base.stl", "arm.stl"):
        (tmp_path / name).write_text(f"solid part\n{solid}endsolid part\n")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/build.md").read_text(), re.S):
        exec(example, names)
    assert names["sim"].read("/scan").ranges[90] == approx(3 - 0.5 * 2, abs=0.05)
    assert (tmp_path / "lifter.urdf").is_file()
