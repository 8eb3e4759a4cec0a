import subprocess
import sys
from math import inf, pi

import numpy as np
import pytest
from pytest import approx
from render.scenery import at, layout_of, lumpy_ball, plain_cast, random_pose, thing, unit

from bandstand.geometry.material import Material
from bandstand.geometry.memo import Memo
from bandstand.geometry.pose import IDENTITY
from bandstand.render import bvh, mesh_bvh
from bandstand.render.rays import NO_LINK, RayCaster
from bandstand.scene.shapes import Box, Capsule, Cone, Cylinder, Ellipsoid, Mesh, Plane, Sphere
from bandstand.support.errors import Findings, InputError

AHEAD = unit((1, 0, 0))
AXES = unit(np.concatenate((np.eye(3), -np.eye(3))))


def caster(*links, surfaces="collisions"):
    return RayCaster(layout_of(*links), Findings(), surfaces=surfaces)


def radial(points):
    return np.hypot(points[..., 0], points[..., 1])


# Each function is convex, and negative inside its solid.
SOLIDS = {
    Box((0.6, 1.0, 1.6)): lambda p: np.max(np.abs(p) - (0.3, 0.5, 0.8), -1),
    Sphere(0.7): lambda p: np.linalg.norm(p, axis=-1) - 0.7,
    Ellipsoid((0.3, 0.5, 0.8)): lambda p: np.linalg.norm(p / (0.3, 0.5, 0.8), axis=-1) - 1,
    Cylinder(0.4, 1.6): lambda p: np.maximum(radial(p) - 0.4, np.abs(p[..., 2]) - 0.8),
    Capsule(0.3, 1.0): lambda p: np.hypot(radial(p), np.maximum(np.abs(p[..., 2]) - 0.5, 0)) - 0.3,
    Cone(0.4, 1.6): lambda p: np.maximum(radial(p) - (0.8 - p[..., 2]) / 4, -0.8 - p[..., 2]),
}
REACHES = [(0.3, 0.5, 0.8), (0.7, 0.7, 0.7), (0.3, 0.5, 0.8), (0.4, 0.4, 0.8), (0.3, 0.3, 0.8), (0.2, 0.2, 0.8)]


@pytest.mark.parametrize("shape", SOLIDS, ids=lambda shape: type(shape).__name__)
def test_a_solid_is_hit_on_its_exact_surface_from_any_side(shape):
    random, height = np.random.default_rng(1), SOLIDS[shape]
    for _ in range(20):
        world_from_shape, world_from_sensor = random_pose(random, 1), random_pose(random, 3)
        shape_from_sensor = world_from_shape.inverse() @ world_from_sensor
        directions = unit(shape_from_sensor.inverse().apply(random.uniform(-0.8, 0.8, (101, 3))))
        hits = caster(thing(shape, world_from_shape)).hits(world_from_sensor, directions, 0, 20)
        hit, steps = np.isfinite(hits.distances), np.linspace(0, 9, 1000)[:, None]
        inside = height(shape_from_sensor.apply(directions[:, None] * steps)) < -1e-5
        points = shape_from_sensor.apply(directions[hit] * hits.distances[hit, None])
        assert hit.any()
        assert height(points) == approx(0, abs=2e-5)  # 32 bits at 5 m
        assert not (inside & (hits.distances[:, None] > steps.T)).any()
        slope = unit(np.stack([height(points + step) - height(points - step) for step in 1e-6 * np.eye(3)], -1))
        assert hits.normals[hit] @ shape_from_sensor.rotation.T == approx(slope, abs=2e-3)


@pytest.mark.parametrize(("shape", "reach"), list(zip(SOLIDS, REACHES, strict=True)))
def test_rays_exactly_along_a_solids_axes_meet_it_from_inside_and_out(shape, reach):
    rays = caster(thing(shape))
    assert rays.cast(IDENTITY, AXES, 0, 9) == approx(reach * 2, abs=1e-5)
    outside = [rays.cast(at(*(-3 * axis)), axis[None], 0, 9)[0] for axis in AXES]
    assert outside == approx(3 - np.array(reach * 2), abs=1e-5)


@pytest.mark.parametrize("surfaces", ["collisions", "visuals"])
def test_moved_meshes_and_boxes_give_what_testing_every_triangle_gives(tmp_path, surfaces):
    random = np.random.default_rng(2)
    shapes = [lumpy_ball(tmp_path / f"{rings}.obj", rings)[0] for rings in (5, 12)] + [Box((1, 2, 0.5))]
    poses = [random_pose(random, 4) for _ in range(30)]
    rays = caster(*(thing(shapes[index % 3]) for index in range(30)), surfaces=surfaces)
    rays.move([pose.xyz for pose in poses], [pose.wxyz for pose in poses])
    layout = layout_of(*(thing(shapes[index % 3], pose) for index, pose in enumerate(poses)))
    sensor, directions = random_pose(random, 1), unit(random.normal(size=(501, 3)))
    distances, links = plain_cast(layout, sensor, directions, 1.5, 5, two_sided=surfaces == "collisions")
    hits = rays.hits(sensor, directions, 1.5, 5)
    assert 100 < np.isfinite(distances).sum() < 450
    assert hits.distances == approx(distances, abs=1e-4)
    assert hits.links.tolist() == links.tolist()
    assert rays.cast(sensor, directions, 1.5, 5).tolist() == hits.distances.tolist()


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_no_ray_slips_through_the_edges_or_corners_of_a_closed_mesh(tmp_path, scale):
    mesh, vertices, faces = lumpy_ball(tmp_path / "ball.obj", 40)
    random = np.random.default_rng(3)
    share = random.uniform(size=(len(faces), 1))
    points = np.concatenate((vertices, share * vertices[faces[:, 0]] + (1 - share) * vertices[faces[:, 1]]))
    for pose in (IDENTITY, random_pose(random, 50)):
        distances = caster(thing(Mesh(mesh.path, (scale,) * 3), pose)).cast(pose, unit(points), 0, inf)
        assert distances == approx(scale * np.linalg.norm(points, axis=1), rel=1e-4)


def test_a_meshs_normals_are_those_of_its_faces_on_the_sensors_side(tmp_path):
    mesh, vertices, faces = lumpy_ball(tmp_path / "ball.obj", 8)
    a, b, c = vertices[faces].transpose(1, 0, 2)
    pose = at(1, 2, 3, 0.4, 0.5, 0.6)
    hits = caster(thing(mesh, pose)).hits(pose, unit(a + b + c), 0, 9)
    assert hits.normals == approx(-unit(np.cross(b - a, c - a)), abs=1e-5)


def test_a_collision_plane_has_no_end_and_a_visual_one_has_its_size():
    ground, directions = thing(Plane(size=(10, 4))), unit([(4, 0, -1), (0, 4, -1), (900, 0, -1), (1, 0, 0), (0, 0, 1)])
    slant, sensor = 17**0.5, at(z=1)
    assert caster(ground).cast(sensor, directions, 0, inf) == approx([slant, slant, 900.00056, inf, inf])
    assert caster(ground, surfaces="visuals").cast(sensor, directions, 0, inf) == approx([slant, inf, inf, inf, inf])


@pytest.mark.parametrize("surfaces", ["collisions", "visuals"])
def test_a_plane_faces_along_its_normal(surfaces):
    hits = caster(thing(Plane((-0.6, 0.0, 0.8)), at(x=2)), surfaces=surfaces).hits(at(z=0.3), AHEAD, 0, 9)
    assert hits.distances == approx([2.4], abs=1e-5)
    assert hits.normals[0] == approx([-0.6, 0, 0.8], abs=1e-6)


def test_rays_see_through_what_is_nearer_than_near_and_stop_at_far():
    rays = caster(thing(Box((0.2, 1, 1)), at(x=0.3)), thing(Box((2, 1, 1)), at(x=4)))
    distances = [rays.cast(IDENTITY, AHEAD, *limits)[0] for limits in ((0.1, 9), (0.5, 9), (0.5, 2.9))]
    assert distances == approx([0.2, 3, inf])


def test_a_sensor_sees_out_of_its_housing_unless_that_is_double_sided(tmp_path):
    wall = thing(Box((2, 9, 9)), at(x=4))
    for housing in (Sphere(1), lumpy_ball(tmp_path / "ball.obj", 12)[0]):
        plain, double = thing(housing), thing(housing, material=Material(double_sided=True))
        assert caster(plain, wall, surfaces="visuals").cast(IDENTITY, AHEAD, 0, 9) == approx([3])
        assert caster(double, wall, surfaces="visuals").cast(IDENTITY, AHEAD, 0, 9) == approx([1], abs=0.06)


def test_only_fully_transparent_visuals_are_not_seen():
    looks = [{"transparency": 1.0}, {"material": Material(diffuse=(1, 1, 1, 0))}, {"transparency": 0.9}]
    panes = [thing(Box((0.2, 1, 1)), at(x=index + 1), **look) for index, look in enumerate(looks)]
    assert caster(*panes, surfaces="visuals").cast(IDENTITY, AHEAD, 0, 9) == approx([2.9])


def test_a_mask_hides_visuals_that_share_no_bit_with_it():
    balls = [thing(Sphere(0.5), at(x=2 * flags), visibility_flags=flags) for flags in (1, 2)]
    rays = caster(*balls, surfaces="visuals")
    assert [rays.cast(IDENTITY, AHEAD, 0, 9, visibility_mask=mask)[0] for mask in (3, 2, 4)] == approx([1.5, 3.5, inf])


def test_hits_name_the_link_and_its_retro_reflectance():
    rays = caster(thing(Plane(), at(z=-1), laser_retro=5), thing(Sphere(1), at(y=3), laser_retro=2000))
    hits = rays.hits(at(yaw=pi / 2), unit([(1, 0, 0), (0, 0, -1), (0, 0, 1)]), 0, 9)
    assert (hits.links.tolist(), hits.retro.tolist()) == ([1, 0, NO_LINK], [2000, 5, 0])
    assert hits.normals == approx(np.array([(-1, 0, 0), (0, 0, 1), (0, 0, 0)]), abs=1e-6)


def test_distances_stay_exact_far_from_the_worlds_origin():
    rays = caster(thing(Sphere(0.01), at(5e5 + 2, 4e6, 0)), thing(Box((1, 1, 1))))
    assert rays.cast(at(5e5, 4e6, 0), AHEAD, 0, 9) == approx([1.99], abs=1e-5)


def test_an_empty_world_and_no_rays_are_fine():
    assert caster().cast(IDENTITY, AXES, 0, 9).tolist() == [inf] * 6
    assert len(caster(thing(Sphere(1))).hits(IDENTITY, np.empty((0, 3)), 0, 9).links) == 0


def test_links_that_have_diverged_do_not_hide_the_others():
    rays = caster(*(thing(Sphere(1)) for _ in range(4)))
    rays.move([(np.nan, 0, 0), (3, 0, 0), (inf, 0, 0), (1e300, 0, 0)], [(1, 0, 0, 0)] * 4)
    assert rays.cast(IDENTITY, AHEAD, 0, 9) == approx([2])


def test_arrays_of_the_wrong_shape_are_refused():
    rays = caster(thing(Sphere(1)))
    with pytest.raises(InputError, match="1×3 positions"):
        rays.move(np.zeros((2, 3)), np.zeros((2, 4)))
    with pytest.raises(InputError, match="n×3"):
        rays.cast(IDENTITY, np.zeros((4, 2)), 0, 9)


def test_a_mesh_that_cannot_be_opened_is_a_finding_for_a_visual_and_an_error_for_a_collision(tmp_path):
    layout, findings = layout_of(thing(Mesh(tmp_path / "gone.stl")), thing(Sphere(1), at(x=3))), Findings()
    assert RayCaster(layout, findings, surfaces="visuals").cast(IDENTITY, AHEAD, 0, 9) == approx([2])
    [finding] = findings
    assert (finding.kind, finding.file, finding.line) == ("ignored", "scene.sdf", 7)
    assert "gone.stl" in finding.message
    with pytest.raises(InputError, match=r"gone\.stl"):
        RayCaster(layout, findings, surfaces="collisions")


def test_a_meshs_tree_is_built_once_and_again_only_if_its_file_is_damaged(tmp_path, monkeypatch):
    ball, builds, build = thing(lumpy_ball(tmp_path / "ball.obj", 50)[0]), [], bvh.build
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path))
    monkeypatch.setattr(bvh, "build", lambda *arguments: builds.append(1) or build(*arguments))

    def scan_as_a_new_process():
        monkeypatch.setattr(mesh_bvh, "_TREES", Memo(1 << 30, len))
        return caster(ball).cast(IDENTITY, AXES, 0, 9).tolist()

    first = scan_as_a_new_process()
    assert (scan_as_a_new_process(), len(builds)) == (first, 1)
    [stored] = (tmp_path / "trees").iterdir()
    stored.write_bytes(stored.read_bytes()[:5000] + bytes(500) + stored.read_bytes()[5500:])
    assert (scan_as_a_new_process(), len(builds)) == (first, 2)
    stored.unlink()
    caster(ball)
    assert len(builds) == 2


def test_rays_load_nothing_of_the_rasteriser():
    script = "import sys, bandstand.render.rays; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "bandstand.render.tracing" in modules
    assert not {"bandstand.render.renderer", "bandstand.render.rasterising", "PIL", "trimesh"} & set(modules)
