from math import pi

import numpy as np
import pytest
from helpers.sample_meshes import HERE, TETRAHEDRON, area_of, binary_stl, corners_of, opened, text_stl, volume_of
from numpy.testing import assert_allclose

from bandstand.geometry.material import Material
from bandstand.geometry.mesh import area_vectors, unit
from bandstand.scene.model import Collision, VisualDescription
from bandstand.scene.shapes import Box, Capsule, Cone, Cylinder, Ellipsoid, Mesh, Plane, Polyline, Sphere
from bandstand.scene.triangles import bounds, support, triangles, triangles_of
from bandstand.support.errors import Findings, InputError

VOLUMES = {
    Box((1, 2, 3)): 6,
    Sphere(2): 32 / 3 * pi,
    Ellipsoid((1, 2, 3)): 8 * pi,
    Cylinder(2, 3): 12 * pi,
    Capsule(1, 3): 13 / 3 * pi,
    Cone(2, 3): 4 * pi,
}


def parts_of(shape):
    return triangles(shape, HERE, Findings())


def square(half, x=0):
    return ((x - half, -half), (x + half, -half), (x + half, half), (x - half, half))


@pytest.mark.parametrize("shape", VOLUMES, ids=repr)
def test_a_primitive_encloses_its_volume_with_normals_that_face_out(shape):
    (mesh,) = parts_of(shape)
    assert volume_of([mesh]) == pytest.approx(VOLUMES[shape], rel=0.01)  # flat sides cut a little off
    assert np.einsum("fci,fi->fc", mesh.normals[mesh.faces], unit(area_vectors(corners_of([mesh])))).min() > 0.96
    assert (mesh.uv.min(), mesh.uv.max()) == (0, 1)


@pytest.mark.parametrize("shape", VOLUMES, ids=repr)
def test_the_exact_reach_of_a_primitive_is_just_beyond_its_triangles(shape):
    for direction in unit(np.random.default_rng(0).normal(size=(30, 3))):
        gap = support(shape, direction, HERE, Findings()) - (parts_of(shape)[0].vertices @ direction).max()
        assert -1e-12 < gap < 0.015


def test_an_image_stands_upright_and_unmirrored_on_each_wall_of_a_box():
    (mesh,) = parts_of(Box((1, 1, 1)))
    upright = mesh.normals[:, 2] == 0
    right = np.cross((0, 0, 1), mesh.normals[upright])
    expected = np.column_stack(((mesh.vertices[upright] * right).sum(axis=1), mesh.vertices[upright, 2])) + 0.5
    assert_allclose(mesh.uv[upright], expected)


@pytest.mark.parametrize("normal", [(0, 0, 1), (0, 0, -2), (1, 2, 3)])
def test_a_plane_faces_along_its_normal(normal):
    facing = area_vectors(corners_of(parts_of(Plane(normal, (2, 3))))).sum(axis=0)
    assert_allclose(facing, 6 * unit(np.array(normal, float)), atol=1e-12)


def test_outlines_inside_others_are_holes_and_islands_whichever_way_they_run():
    closed = (*square(3), square(3)[0])
    parts = parts_of(Polyline((square(2), closed, square(1)[::-1], square(1, x=9)), 2))
    assert volume_of(parts) == pytest.approx(2 * (36 - 16 + 4 + 4))
    assert area_of(parts) == pytest.approx(2 * 28 + 2 * (24 + 16 + 8 + 8))


def test_a_polyline_without_area_is_refused():
    with pytest.raises(InputError, match=r"world.sdf:7: a polyline encloses no area"):
        parts_of(Polyline((((0, 0), (1, 1), (2, 2)),), 1))


@pytest.mark.parametrize("scale", [(2, 3, 4), (-2, 3, 4), (-2, -3, 4)])
def test_a_scaled_or_mirrored_mesh_keeps_its_outside(tmp_path, scale):
    assert volume_of(opened(tmp_path / "part.stl", binary_stl(), scale=scale)[0]) == pytest.approx(24)


def test_a_submesh_is_centred_before_it_is_scaled(tmp_path):
    (tmp_path / "car.stl").write_text(text_stl(name="body") + text_stl(TETRAHEDRON + 5, "wheel"))
    shape = Mesh(tmp_path / "car.stl", (2, 2, 2), "wheel", center_submesh=True)
    assert_allclose(bounds(shape, HERE, Findings()), [(-1, -2, -3), (1, 2, 3)])
    with pytest.raises(InputError, match=r"no submesh 'whel'. Did you mean 'wheel'"):
        parts_of(Mesh(tmp_path / "car.stl", submesh="whel"))


def test_equal_shapes_share_their_triangles_until_the_file_changes(tmp_path):
    first, _ = opened(tmp_path / "part.stl", binary_stl(), scale=(2, 1, 1))
    assert opened(tmp_path / "part.stl", scale=(2, 1, 1))[0] is first
    changed, _ = opened(tmp_path / "part.stl", text_stl(TETRAHEDRON * 2), scale=(2, 1, 1))
    assert volume_of(changed) == pytest.approx(16)


def test_every_real_mesh_opens_with_its_textures(corpus):
    paths = [path for path in corpus.rglob("*") if path.suffix.lower() in (".stl", ".dae", ".obj")]
    findings = Findings()
    assert len(paths) > 100
    assert all(area_of(triangles(Mesh(path), HERE, findings)) > 0 for path in paths)
    assert not [finding for finding in findings if "not found" in finding.message]


@pytest.mark.parametrize(
    ("pattern", "lower", "upper"),
    [
        ("aws*/**/*Lamp_01_collision.DAE", (-0.510813, -0.503344, 12.500125), (0.512563, 0.503354, 14.018061)),
        ("aws*/**/*ShelfF_01_collision.DAE", (-1.043442, -9.023396, 0), (1.058447, 9.023396, 6.5294)),
        ("unitree/**/laikago_description/meshes/hip.dae", (-0.051, -0.061, -0.040982), (0.047, 0.019, 0.040982)),
        ("husky/**/top_plate.stl", (-0.365, -0.295, 0), (0.365, 0.295, 0.00635)),
    ],
)
def test_real_meshes_have_the_bounds_that_gz_common_gives_them(corpus, pattern, lower, upper):
    assert_allclose(bounds(Mesh(next(corpus.glob(pattern))), HERE, Findings()), (lower, upper), atol=1e-6)


@pytest.mark.parametrize(("material", "count"), [(None, 1), (Material(), 0)])
def test_a_missing_material_is_a_finding_only_where_it_would_be_drawn(tmp_path, material, count):
    (path := tmp_path / "part.obj").write_text("mtllib a.mtl\nusemtl steel\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    findings = Findings()
    triangles_of(Collision(name="solid", shape=Mesh(path)), findings)
    bounds(Mesh(path), HERE, findings)
    assert not list(findings)
    triangles_of(VisualDescription(name="skin", shape=Mesh(path), material=material), findings)
    assert ["no library defines" in each.message for each in findings] == [True] * count
