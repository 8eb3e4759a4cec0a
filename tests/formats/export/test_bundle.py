import pytest

from bandstand.formats.export.bundle import Bundle
from bandstand.support.errors import InputError


def bundle_with_mesh(folder, content=b"mesh"):
    bundle = Bundle(folder / "robot.sdf")
    bundle.add("Wheel.STL", content)
    return bundle


def test_equal_files_are_kept_once_and_unequal_ones_never_share_a_name(tmp_path):
    bundle = Bundle(tmp_path / "robot.sdf")
    names = [bundle.add(*file) for file in (("a.stl", b"1"), ("b.stl", b"1"), ("A.STL", b"2"), ("a.png", b"3"))]
    assert names == ["a.stl", "a.stl", "a_2.stl", "a.png"]


@pytest.mark.parametrize(
    ("wanted", "name"),
    [("../../up.stl", "up.stl"), ("roue arrière #1.stl", "roue_arriere_1.stl"), ("nul.stl", "nul_.stl")],
)
def test_names_are_safe_in_a_uri_and_on_any_system(tmp_path, wanted, name):
    assert Bundle(tmp_path / "robot.sdf").add(wanted, b"") == name


@pytest.mark.parametrize("taken", ["robot.sdf", "robot_sdf_assets/wheel.stl"])
def test_one_file_in_the_way_stops_all_unless_forced(tmp_path, taken):
    (tmp_path / "robot_sdf_assets").mkdir()
    (tmp_path / taken).write_text("mine")
    with pytest.raises(InputError, match="--force"):
        bundle_with_mesh(tmp_path).save("new", force=False)
    assert [path.read_text() for path in tmp_path.rglob("*.s*")] == ["mine"]
    files = bundle_with_mesh(tmp_path).save("new", force=True)
    assert [path.read_text() for path in files] == ["new", "mesh"]


def test_saving_the_same_again_needs_no_force(tmp_path):
    assert bundle_with_mesh(tmp_path).save("new", force=False) == bundle_with_mesh(tmp_path).save("new", force=False)


def test_a_failure_part_way_leaves_the_old_document(tmp_path):
    (tmp_path / "robot.sdf").write_text("old")
    (tmp_path / "robot_sdf_assets").write_text("a file where the folder should go")
    with pytest.raises(InputError, match="cannot write"):
        bundle_with_mesh(tmp_path).save("new", force=True)
    assert (tmp_path / "robot.sdf").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
