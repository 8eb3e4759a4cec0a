"""What the examples in docs/build.md claim. tests/docs only holds that they run."""

from docs.pages import ROOT, Page
from pytest import approx

from bandstand import build

EXAMPLES = [block for block in Page(ROOT / "docs/build.md").blocks if block.language == "python"]


def run(examples):
    names = {}
    for example in examples:
        exec(example.text, names)
    return names


def test_the_rover_drives_up_to_the_wall():
    with run(EXAMPLES[:1])["sim"] as sim:
        assert sim.read("/scan").ranges[90] == approx(3 - 0.5 * 2, abs=0.05)


def test_meshes_in_millimetres_become_a_urdf_in_metres(tmp_path, monkeypatch):
    """A tetrahedron with three edges of 100 mm at right angles stands in for each of the maker's meshes."""
    monkeypatch.chdir(tmp_path)
    corners = ("0 0 0", "100 0 0", "0 100 0", "0 0 100")
    facets = ("".join(f"vertex {corners[int(i)]}\n" for i in face) for face in ("021", "013", "032", "123"))
    solid = "".join(f"facet normal 0 0 0\nouter loop\n{facet}endloop\nendfacet\n" for facet in facets)
    for name in ("bases/burger_base.stl", "wheels/left_tire.stl"):
        file = tmp_path / "turtlebot3_description/meshes" / name
        file.parent.mkdir(parents=True)
        file.write_text(f"solid part\n{solid}endsolid part\n")
    run(EXAMPLES)
    masses = {link.name: link.inertial.mass for link in build.include("cart.urdf").links}
    assert (masses["base"], masses["wheel"]) == approx((0.8, 1100 * 0.1**3 / 6))
