import pytest
from helpers.sample_meshes import MTL, OBJ, area_of, corners_of, opened

from bandstand.support.errors import InputError


def test_obj_has_its_normals_texture_coordinates_and_material(tmp_path):
    (tmp_path / "Look.MTL").write_text(MTL + "map_Kd -bm 1 -s 2 3 1 C:\\Users\\me\\oak plank.png\n")
    (tmp_path / "oak plank.png").touch()
    (part,), findings = opened(tmp_path / "tile.obj", OBJ)
    assert (part.name, area_of([part]), findings) == ("tile", 2, [])
    assert (part.uv * (2, 1)).tolist() == part.vertices[:, :2].tolist()
    assert part.normals.tolist() == [[0, 0, 1]] * 4
    assert (part.material.diffuse, part.material.shininess) == ((0.2, 0.4, 0.6, 0.75), 20)
    assert (part.material.texture, part.material.texture_repeat) == (tmp_path / "oak plank.png", (2, 3))


def test_a_change_to_the_library_is_noticed(tmp_path):
    (tmp_path / "look.mtl").write_text(MTL)
    opened(tmp_path / "tile.obj", OBJ)
    (tmp_path / "look.mtl").write_text("newmtl paint\nKd 1 0 0\ndisp bumps.png\n")
    (part,), (finding,) = opened(tmp_path / "tile.obj")
    assert (part.material.diffuse, finding.kind, finding.line) == ((1, 0, 0, 1), "ignored", 3)


def test_maps_are_read_as_gz_sim_reads_them(tmp_path):
    for name in "nrm":
        (tmp_path / f"{name}.png").touch()
    statements = "newmtl paint\nmap_Bump -bm 0.5 n.png\nmap_Ns r.png\nrefl m.png\nPr 0.75\n"
    (tmp_path / "look.mtl").write_text(statements + "Pm 1\n")
    (part,), findings = opened(tmp_path / "tile.obj", OBJ)
    names = {key: image.stem for key, image in part.material.images.items()}
    assert (names, findings) == ({"normal_map": "n", "roughness_map": "r", "metalness_map": "m"}, [])
    assert (part.material.roughness, part.material.metalness) == (0.75, 1)

    (tmp_path / "look.mtl").write_text(statements)
    (part,), (finding,) = opened(tmp_path / "tile.obj")
    assert (part.material.metalness_map, finding.line, "'Pm 1'" in finding.message) == (None, 4, True)


def test_a_missing_library_is_a_finding(tmp_path):
    (part,), (finding,) = opened(tmp_path / "tile.obj", OBJ)
    assert part.material is None
    assert "look.mtl" in finding.message


def test_negative_indices_count_back_and_lines_continue(tmp_path):
    text = "v 9 9 9\nv 0 0 0 1 1 1\nv 1 0 0 # comment\nv 0 1 0\nf -3 -2 \\\n -1\nv 7 7 7"
    assert corners_of(opened(tmp_path / "a.obj", text)[0]).tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]


def test_a_normal_that_is_not_listed_becomes_that_of_the_face(tmp_path):
    (tmp_path / "look.mtl").write_text(MTL)
    (part,), (finding,) = opened(tmp_path / "tile.obj", OBJ.replace("4/4/1", "4/9/9"))
    assert (part.normals.tolist(), finding.kind) == ([[0, 0, 1]] * 4, "repaired")


def test_a_concave_face_is_not_filled_in(tmp_path):
    corners = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    parts, _ = opened(tmp_path / "ell.obj", "".join(f"v {x} 0 {y}\n" for x, y in corners) + "f 1 2 3 4 5 6")
    assert area_of(parts) == pytest.approx(3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4/4/1", "5/4/1", "vertex beyond the 4"),
        ("4/4/1", "0/4/1", "vertex beyond the 4"),
        ("v 2 1 0", "v 2 1", "line 5, has a vertex without three numbers"),
        ("v 2 1 0", "v 2,5 1 0", "line 5, .*not commas"),
        (" 3/3/1 4/4/1\n", "", "line 13, .*cut short"),
    ],
)
def test_a_broken_obj_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"tile.obj.*{message}"):
        opened(tmp_path / "tile.obj", OBJ.replace(old, new))


def test_a_loose_edge_written_as_a_face_is_left_out(tmp_path):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2\nf 1 2 3\nf 2 3"
    parts, (finding,) = opened(tmp_path / "whole.obj", text + "\n")
    assert (area_of(parts), finding.kind, finding.line) == (0.5, "ignored", 4)
    with pytest.raises(InputError, match="cut short"):
        opened(tmp_path / "cut.obj", text)
