import pytest

from bandstand.experiments.scenarios.discovery import scenario_files


@pytest.mark.parametrize(
    "text",
    [
        '{"world": "a.sdf", "duration": 1}',
        "# a remark\n---\n  world: a.sdf\n  duration: 1s\n",
        f"description: {'long ' * 20_000}\nworld: a.sdf\nduration: 1s\n",
    ],
    ids=["JSON", "indented", "long"],
)
def test_no_way_of_writing_a_scenario_hides_it_in_a_folder(tmp_path, text):
    (tmp_path / "case.yaml").write_text(text)
    (tmp_path / "other.yaml").write_text("node:\n  world: map\n  duration: 2\n")
    assert scenario_files([tmp_path]) == ([tmp_path / "case.yaml"], [tmp_path / "other.yaml"])
