import numpy as np
import pytest
from helpers.sample_meshes import INSTANCE, QUAD, area_of, collada, corners_of, opened
from numpy.testing import assert_allclose

from bandstand.geometry.mesh import area_vectors
from bandstand.support.errors import InputError

VERTEX = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
TEXTURED = '<diffuse><texture texture="sampler" texcoord="uv"/></diffuse>'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table" / "meshes" / "tile.dae"


def box_of(parts):
    return np.concatenate((corners_of(parts).min(axis=(0, 1)), corners_of(parts).max(axis=(0, 1))))


def test_the_unit_scales_and_the_up_axis_does_nothing_as_in_gazebo(path):
    (part,), findings = opened(path, collada(asset='<unit meter="0.01"/><up_axis>Y_UP</up_axis>'))
    assert_allclose(box_of([part]), (0, 0, 0, 0.02, 0.01, 0))
    assert_allclose(part.uv * (0.02, 0.01), part.vertices[:, :2])
    assert (part.name, part.material.diffuse, findings) == ("tile", (0.2, 0.4, 0.6, 1), [])


@pytest.mark.parametrize(
    "surface",
    [
        f'<triangles count="2">{VERTEX}<p>0 1 2\n0 2 3</p></triangles>',
        f'<triangles count="2">{VERTEX}<input semantic="TANGENT" source="#uv" offset="1"/>'
        "<p>0 9 1 9 2 9 0 9 2 9 3 9</p></triangles>",
        f'<polylist count="2">{VERTEX}<vcount>3 3</vcount><p>0 1 2 0 2 3</p></polylist>',
        f'<polygons count="1">{VERTEX}<p>0 1 2 3</p></polygons>',
        f'<tristrips count="1">{VERTEX}<p>0 1 3 2</p></tristrips>',
        f'<trifans count="1">{VERTEX}<p>0 1 2 3</p></trifans>',
        f'<triangles count="0">{VERTEX}</triangles>{QUAD}',
    ],
)
def test_every_kind_of_face_is_read(path, surface):
    assert area_vectors(corners_of(opened(path, collada(surface=surface))[0])).tolist() == [[0, 0, 1]] * 2


def test_instances_of_a_node_are_placed_and_named(path):
    library = f'<library_nodes><node id="leaf"><translate>1 0 0</translate>{INSTANCE}</node></library_nodes>'
    turned = "<translate>0 0 5</translate><rotate>0 0 1 90</rotate><scale>2 2 2</scale>"
    mirrored = "<matrix>1 0 0 0 0 1 0 0 0 0 -1 7 0 0 0 1</matrix>"
    nodes = "".join(
        f'<node name="{name}">{transform}<instance_node url="#leaf"/></node>'
        for name, transform in (("turned", turned), ("mirrored", mirrored))
    )
    (first, second), findings = opened(path, collada(nodes=nodes, libraries=library))
    assert (first.name, second.name, findings) == ("turned", "mirrored", [])
    assert_allclose(box_of([first]), (-2, 2, 5, 0, 6, 5), atol=1e-12)
    assert_allclose(box_of([second]), (1, 0, 7, 3, 1, 7))
    assert area_vectors(corners_of([second]))[0].tolist() == second.normals[0].tolist() == [0, 0, -1]


def test_transforms_out_of_the_usual_order_are_read_as_gazebo_does_and_reported(path):
    nodes = f"<node><scale>2 2 2</scale><translate>0 0 1</translate>{INSTANCE}</node>"
    parts, (finding,) = opened(path, collada(nodes=nodes))
    assert (box_of(parts)[2], finding.kind, finding.file) == (1, "approximated", str(path))


def test_a_skin_is_read_in_its_bind_pose(path):
    skin = '<skin source="#tile"><bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 4 0 0 0 1</bind_shape_matrix></skin>'
    library = f'<library_controllers><controller id="rig">{skin}</controller></library_controllers>'
    parts, _ = opened(path, collada(nodes='<node><instance_controller url="#rig"/></node>', libraries=library))
    assert box_of(parts).tolist() == [0, 0, 4, 2, 1, 4]


@pytest.mark.parametrize(
    ("mode", "opacity"), [('opaque="A_ONE"', 0.25), ('opaque="RGB_ZERO"', 0.75), ('opaque="A_ZERO"', 0.75), ("", 1)]
)
def test_transparency_follows_its_mode(path, mode, opacity):
    shader = f"<transparent {mode}><color>1 1 1 1</color></transparent><transparency><float>.25</float></transparency>"
    assert opened(path, collada(shader=shader))[0][0].material.diffuse[3] == pytest.approx(opacity)


@pytest.mark.parametrize(
    ("named", "actual"),
    [
        ("wood.png", "meshes/wood.png"),
        ("wood.png", "materials/textures/wood.png"),
        ("../Materials/Textures/WOOD.png", "materials/textures/wood.PNG"),
        ("file://C:\\Users\\me\\My%20Wood.png", "meshes/My Wood.png"),
        ("file:///home/someone/skins/wood.png", "meshes/skins/wood.png"),
        ("model://table/skins/wood.png", "skins/wood.png"),
    ],
)
def test_a_texture_is_found_where_it_really_is(path, named, actual):
    texture = path.parents[1] / actual
    texture.parent.mkdir(parents=True)
    texture.touch()
    (part,), findings = opened(path, collada(shader=TEXTURED, image=named))
    assert part.material.texture.samefile(texture)
    assert (part.material.diffuse, findings) == ((1, 1, 1, 1), [])


def test_copies_of_a_mesh_have_their_own_textures_and_findings(tmp_path):
    (tmp_path / "wood.png").touch()
    (here,), _ = opened(tmp_path / "tile.dae", collada(shader=TEXTURED))
    (there,), (finding,) = opened(tmp_path / "far" / "away" / "tile.dae", collada(shader=TEXTURED))
    assert (here.material.texture, there.material.texture) == (tmp_path / "wood.png", None)
    assert "'wood.png' is not found" in finding.message


def test_what_is_left_out_is_reported_from_the_cache_too(tmp_path):
    for name in ("a.dae", "b.dae"):
        _, (finding,) = opened(tmp_path / name, collada(surface=f"<lines>{VERTEX}<p>0 1</p></lines>{QUAD}"))
        assert (finding.kind, finding.file, finding.line) == ("ignored", str(tmp_path / name), 14)


UNTIDY = {
    "blank first line": "\n" + collada(),
    "UTF-16": collada().encode("utf-16"),
    "Latin-1": collada(asset="<author>José</author>").encode("latin-1"),
    "stray characters": collada(asset="<!-- a -- b --><author>R & D \x01</author><my:note/>"),
    "trailing nulls": collada() + "\0\0",
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_untidy_xml_opens(path, kind):
    assert area_of(opened(path, UNTIDY[kind])[0]) == 2


def doubling(levels):
    nodes = "".join(f'<node id="n{n}">' + f'<instance_node url="#n{n + 1}"/>' * 2 + "</node>" for n in range(levels))
    library = f'<library_nodes>{nodes}<node id="n{levels}">{INSTANCE}</node></library_nodes>'
    return collada(nodes='<node><instance_node url="#n0"/></node>', libraries=library)


BROKEN = {
    "cut short": collada()[:900],
    "not well-formed": collada().replace("</mesh>", ""),
    "entities": collada(image="&x;").replace("<COLLADA", '<!DOCTYPE c [<!ENTITY x SYSTEM "secret.txt">]><COLLADA'),
    "line 14, has a face that uses a vertex beyond": collada().replace("2 0 3 0</p>", "2 0 4 0</p>"),
    "do not match its count": collada(surface=f'<triangles count="3">{VERTEX}<p>0 1 2</p></triangles>'),
    "whose indices do not match": collada().replace("<vcount>4", "<vcount>5"),
    "past the limit of 5,000,000": collada().replace('count="1"', 'count="6000000"'),
    "inside themselves": collada(nodes='<node id="loop"><instance_node url="#loop"/></node>'),
    "more than 100,000 nodes": doubling(40),
    "not commas": collada(asset='<unit meter="0,01"/>'),
    "no <COLLADA>": "<html></html>",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_named(path, message):
    with pytest.raises(InputError, match=f"tile.dae.*{message}"):
        opened(path, BROKEN[message])
