import mujoco
import numpy as np
import pytest
from helpers.sample_meshes import HERE, corners_of, cuboid, indexed
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from bandstand.geometry.patches import convex_patches
from bandstand.geometry.polygons import prism
from bandstand.geometry.pose import Pose
from bandstand.geometry.primitives import sphere
from bandstand.geometry.solid import Shell
from bandstand.geometry.terrain import HeightGrid
from bandstand.scene.shapes import Mesh
from bandstand.scene.triangles import surface
from bandstand.support.errors import Findings


def walls(thickness=0.1):
    """A room 4 m square and 2 m high, with a door 1 m wide in the middle of its +x wall."""
    half = [(2 + thickness, 0.5), (2 + thickness, 2 + thickness), (-2 - thickness, 2 + thickness)]
    inner = [(-2, 2), (2, 2), (2, 0.5)]
    mirrored = [(x, -y) for x, y in reversed(inner + half)]
    return corners_of([prism([inner + half + mirrored], 2)])


def depth_in(solids, points):
    """How deep each point lies in the solid that holds it best. Negative outside all of them."""
    planes = [ConvexHull(solid).equations for solid in solids]
    return np.max([-(np.asarray(points) @ each[:, :3].T + each[:, 3]).max(axis=1) for each in planes], axis=0)


def points_on(corners, count=400):
    random = np.random.default_rng(0)
    return np.einsum(
        "pc,pci->pi", random.dirichlet((1, 1, 1), count), corners[random.integers(len(corners), size=count)]
    )


def assert_covers_and_stays_inside(solids, corners):
    assert depth_in(solids, points_on(corners)).min() > -3e-4
    shell, random = Shell(*indexed(corners), closed=True), np.random.default_rng(0)
    for solid in solids:
        for point in (*solid, *(random.dirichlet([0.3] * len(solid), 5) @ solid)):
            assert any(map(shell.holds, (point + 0.01 * (solid.mean(axis=0) - point), *(point + 4e-4 * DIRECTIONS))))


DIRECTIONS = np.concatenate((np.eye(3), -np.eye(3)))


@pytest.mark.parametrize("winding", ["outward", "inverted", "mixed", "both"])
def test_a_room_keeps_its_inside_and_its_door_however_it_is_wound(winding):
    corners = walls()
    flips = {"outward": 0, "inverted": 1, "mixed": np.arange(len(corners)) % 3 == 0, "both": 0}[winding]
    given = np.where(np.reshape(flips, (-1, 1, 1)), corners[:, ::-1], corners)
    solids = convex_patches(*indexed(given, *[corners[:, ::-1]] * (winding == "both")))
    assert len(solids) <= 22  # 12 upright faces, and 5 rectangles each above and below
    assert depth_in(solids, points_on(corners)).min() > -1e-9
    free = [(0, 0, 1), (2.05, 0.498, 1), (1.998, 1.998, 1), (-2.102, 0, 1)]
    assert depth_in(solids, free).max() < 0


@pytest.mark.parametrize("thickness", [0.1, 0.005, 0.001])
def test_slabs_stay_inside_walls_of_any_thickness(thickness):
    corners = Pose.from_xyz_rpy(1, 2, 3, 0.1, 0.2, 0.3).apply(walls(thickness))
    assert_covers_and_stays_inside(convex_patches(*indexed(corners)), corners)


def test_a_thick_wall_is_solid_for_two_centimetres():
    assert (depth_in(convex_patches(*indexed(walls())), [(-2.019, 0, 1), (-2.021, 0, 1)]) > 0).tolist() == [True, False]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 1000))
def test_slabs_do_not_poke_out_of_sharp_spikes(seed):
    random = np.random.default_rng(seed)
    directions = random.normal(size=(14, 3))
    hull = ConvexHull(directions := directions / np.linalg.norm(directions, axis=1, keepdims=True))
    corners = (directions * random.uniform(0.02, 0.3, (14, 1)))[hull.simplices]
    corners = np.where(np.linalg.det(corners)[:, None, None] < 0, corners[:, ::-1], corners)
    assert_covers_and_stays_inside(convex_patches(*indexed(corners)), corners)


def test_convex_parts_stay_one_solid_each():
    parts = cuboid((1, 2, 3)), cuboid((0.2, 0.2, 0.2), (5, 0, 0))[:, ::-1], corners_of([sphere(1)]) + 9
    volumes = sorted(ConvexHull(solid).volume for solid in convex_patches(*indexed(*parts)))
    assert volumes == pytest.approx([0.008, 4 / 3 * np.pi, 6], rel=0.01)


@pytest.mark.parametrize("outer", [[], [cuboid((4.2, 4.2, 4.2))]], ids=["inward faces alone", "a cavity"])
def test_a_sealed_room_is_hollow(outer):
    solids = convex_patches(*indexed(cuboid((4, 4, 4))[:, ::-1], *outer))
    assert depth_in(solids, [(0, 0, 0), (0, 0, -1.9999)]).max() < 0 < depth_in(solids, [(0, 0, -2.0005)])[0]


@pytest.mark.parametrize("step", [1, -1])
def test_an_open_sheet_with_a_hole_is_a_few_thin_slabs_whichever_way_it_faces(step):
    corners = corners_of([HeightGrid(np.zeros((41, 41)), (-2, -2), (2, 2)).mesh()])
    corners = corners[np.abs(corners.mean(axis=1)).max(axis=1) > 0.5, ::step]
    solids = convex_patches(*indexed(corners))
    assert len(solids) == 4
    assert np.abs(np.concatenate(solids)[:, 2]).max() == pytest.approx(0.001)
    assert depth_in(solids, [(0.49, 0.49, 0)])[0] < -1e-9 < depth_in(solids, points_on(corners)).min()


def test_a_rough_mesh_is_simplified_by_no_more_than_it_reports_and_walls_stay_exact(monkeypatch):
    monkeypatch.setattr("bandstand.geometry.patches.BUDGETS", (300, 1000))
    x = np.linspace(0, 2, 50)
    ground = np.sin(x)[:, None] * np.cos(x) / 10 + np.random.default_rng(0).uniform(0, 0.002, (50, 50))
    rough = corners_of([HeightGrid(ground, (5, 0), (7, 2)).mesh()])
    for _ in ("made", "recalled"):
        solids = convex_patches(*indexed(rough, walls()), HERE, findings := Findings())
        (finding,) = findings
        reported = float(finding.message.split("up to ")[1].split()[0]) / 1000
        assert (len(solids) <= 300, finding.kind, finding.line) == (True, "approximated", 7)
    assert 0.001 < -depth_in(solids, rough.reshape(-1, 3)).min() <= reported + 5e-5 <= 0.01
    assert depth_in(solids, points_on(walls())).min() > -1e-9


def test_a_mesh_without_area_has_no_solids():
    assert convex_patches(*indexed(np.zeros((1, 3, 3)), np.arange(9.0).reshape(1, 3, 3))) == []


@pytest.mark.parametrize("corners", [walls(), walls(0.002), walls()[:, ::-1]], ids=["thick", "thin", "inverted"])
def test_in_mujoco_a_ball_is_stopped_by_a_wall_and_passes_the_door(corners):
    spec = mujoco.MjSpec()
    spec.option.gravity, spec.option.timestep = (0, 0, 0), 0.001
    spec.default.geom.solref = (0.004, 1)
    for index, solid in enumerate(convex_patches(*indexed(corners))):
        spec.add_mesh(name=str(index), uservert=solid.ravel())
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(index))
    for y in (0, 1):
        ball = spec.worldbody.add_body(pos=(1.5, y, 1))
        ball.add_freejoint()
        ball.add_geom(size=(0.03, 0, 0))
    data = mujoco.MjData(model := spec.compile())
    data.qvel[[0, 6]] = 3
    mujoco.mj_step(model, data, 500)
    assert data.qpos[0] == pytest.approx(3)
    assert 1.5 < data.qpos[7] < 1.971


@pytest.mark.parametrize(
    "pattern",
    [
        "turtlebot3_gz/**/turtlebot3_world/meshes/wall.dae",
        "turtlebot3_gz/**/cafe_table.dae",
        "aws_small_warehouse/**/*WallB_01_collision.DAE",
        "aws_small_warehouse/**/*ShelfF_01_collision.DAE",
    ],
)
def test_real_buildings_are_covered_exactly_by_a_few_solids(corpus, pattern):
    vertices, faces = surface(Mesh(next(corpus.glob(pattern))), HERE, Findings())
    solids = convex_patches(vertices, faces)
    assert len(solids) <= len(faces) / 2
    assert depth_in(solids, points_on(vertices[faces])).min() > -3e-4
