"""Moving meshes keep their hollows, and are only cut into parts when their hulls will not do."""

from dataclasses import replace
from math import pi

import numpy as np
import pytest
from physics.cases import load_on
from physics.meshes import cup, held, turned
from physics.rigs import G, Rig, at, ball, body, cube, ground, layout, rover, surface
from pytest import approx

from bandstand.geometry.hull import hull_of_mesh
from bandstand.physics import convex_solids
from bandstand.physics.collided import as_collided
from bandstand.physics.commands import Velocity
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.physics.soft_bodies import SoftBody
from bandstand.scene.shapes import Box, Cylinder, Ellipsoid
from bandstand.support.errors import NOWHERE, Findings

TABLE = body("table", Box((20.0, 20.0, 0.1)), at(z=-0.05), static=True)
CUP = cup()


def mug(name="mug", pose=None, shape=CUP, mass=0.3, **fields):
    return body(name, shape, pose or at(), mass=mass, center=(0.0, 0.0, 0.04), **fields)


@pytest.fixture
def never_cut(monkeypatch):
    monkeypatch.setattr(convex_solids, "convex_patches", lambda *_: pytest.fail("the mesh was cut into parts"))


def test_a_ball_lands_in_a_loose_cup_which_bears_its_weight():
    rig = Rig(MujocoEngine, TABLE, mug(), ball(pose=at(0.01, 0, 0.4), radius=0.02, mass=0.05))
    rig.run(1.0)
    assert rig.engine.steps == 1000
    assert rig.position("ball") == approx((0.01, 0, 0.025), abs=1e-4)
    assert load_on(rig, "table")[2] == approx(0.35 * G, rel=1e-4)
    assert not rig.messages()


def test_when_a_mesh_is_cut_depends_on_no_reset_snapshot_or_size_of_stride():
    rig = Rig(MujocoEngine, TABLE, mug(), ball(pose=at(0.035, 0, 0.2), radius=0.02, mass=0.05))
    rig.run(0.05)
    early = rig.engine.save()
    rig.run(0.45)
    whole = rig.bits()
    rig.engine.load(early)
    rig.trace(0.45, rig.bits)
    assert rig.bits() == whole
    rig.engine.reset()
    rig.run(0.5)
    assert rig.bits() == whole


@pytest.mark.parametrize(("sides", "peg"), [(4, Box((0.02, 0.02, 0.05))), (24, Cylinder(0.01, 0.05))])
@pytest.mark.parametrize(("spare", "height"), [(0.0005, 0.03), (-0.0005, 0.065)])
def test_a_peg_enters_a_loose_socket_only_if_it_has_room(sides, peg, spare, height):
    socket = mug(shape=cup(0.01 + spare / 2, 0.02, 0.04, 0.005, sides))
    rig = Rig(MujocoEngine, TABLE, socket, body("peg", peg, at(0.0001, 0, 0.066), mass=0.05))
    rig.run(0.5)
    assert rig.position("peg")[2] == approx(height, abs=2e-4)


def test_two_copies_of_a_cup_nest():
    cone = turned([(0, 0), (0.03, 0), (0.045, 0.1), (0.043, 0.1), (0.0283, 0.002), (0, 0.002)], 8)
    rig = Rig(MujocoEngine, TABLE, mug("lower", shape=cone), mug("upper", at(0.002, 0, 0.11), cone, touch=surface(0.1)))
    rig.run(0.6)
    assert rig.position("upper")[2] == approx(0.002 / 0.15, abs=5e-4)  # where the wall's thickness fits the slope


def test_boxes_fall_into_a_bin_of_single_sheets():
    rig = Rig(MujocoEngine, ground(), mug(shape=turned([(0, 0), (0.1, 0), (0.1, 0.1)], 4)), cube("a", at(z=0.3), 0.04))
    rig.run(1.0)
    assert rig.position("a")[2] == approx(0.02, abs=1.1e-3)  # a sheet is given a millimetre


@pytest.mark.parametrize(("roll", "height"), [(0, 0), (pi, 0.1), (pi / 2, 0.044)])
def test_a_cup_on_a_table_is_never_cut(never_cut, roll, height):
    rig = Rig(MujocoEngine, TABLE, mug(pose=at(z=height + 0.01, roll=roll), shape=cup(wall=0.004)))
    rig.run(1.0)
    assert rig.position("mug")[2] == approx(height, abs=5e-4)


def test_a_cup_that_stands_in_a_pool_without_force_touches_it_and_is_never_cut(never_cut):
    pool = body("pool", Box((2.0, 2.0, 0.1)), static=True, touch=surface(collide_without_contact=True))
    rig = Rig(MujocoEngine, TABLE, pool, mug(shape=cup(wall=0.0045)))
    rig.run(0.2)
    assert rig.position("mug")[2] == approx(0, abs=1e-4)
    assert rig.engine.contacts([rig.link("pool")])


def test_a_ball_on_the_bottom_of_an_upturned_cup_cuts_nothing(never_cut):
    upturned = mug(pose=at(z=0.1, roll=pi), shape=cup(wall=0.005))
    rig = Rig(MujocoEngine, TABLE, upturned, ball(pose=at(z=0.121), radius=0.02))
    rig.run(0.5)
    assert rig.position("ball")[2] == approx(0.12, abs=1e-4)


def test_wheels_with_recessed_hubs_roll_on_a_floor_as_their_hulls(never_cut):
    rim = [(0.01, 0.005), (0.04, 0.005), (0.04, 0.01), (0.05, 0.01)]
    shape = turned([*((r, -z) for r, z in rim), *reversed(rim), (0.01, -0.005)], 48)
    base, *wheels, caster = rover().links
    wheels = [replace(each, collisions=(replace(each.collisions[0], shape=shape),)) for each in wheels]
    rig = Rig(MujocoEngine, TABLE, replace(rover(), links=(base, *wheels, caster)))
    for side in ("left", "right"):
        rig.command(side, Velocity(4.0))
    rig.run(2.0)
    assert rig.position("base")[0] == approx(-0.05 + 2 * 4 * 0.05, abs=0.01)


def test_a_mesh_that_asks_for_its_hull_collides_and_is_drawn_as_that():
    lidded = mug(shape=replace(CUP, optimization="convex_hull"))
    rig = Rig(MujocoEngine, TABLE, lidded, ball(pose=at(z=0.2), radius=0.02))
    rig.run(1.0)
    assert rig.position("ball")[2] == approx(0.12, abs=1e-4)
    shown = as_collided(layout(lidded, mug("open"), rover()))
    hull, hollow, _, tyre, *_ = (placed.link.collisions[0].shape for placed in shown.links)
    volume = np.linalg.det(hull.parts[0].vertices[hull.parts[0].faces]).sum() / 6
    assert volume == approx(24 * np.tan(pi / 24) * 0.043**2 * 0.1)
    assert (hollow, tyre) == (CUP, Ellipsoid((0.05, 0.05, 0.01)))


def test_a_ball_on_the_flat_beside_a_socket_cuts_nothing(never_cut):
    rig = Rig(MujocoEngine, TABLE, mug(shape=cup(0.01, 0.04, 0.04)), ball(pose=at(0.025, 0, 0.061), radius=0.02))
    rig.run(0.3)
    assert rig.position("ball")[2] == approx(0.06, abs=1e-4)


def test_a_convex_mesh_is_not_hollow_and_an_open_one_is():
    profile = [(0, 0), (0.1, 0), (0.1, 0.1), (0, 0.1)]
    (block,), (bin_,) = turned(profile).parts, turned(profile[:3]).parts
    assert [hull_of_mesh(each.vertices, each.faces).hollow for each in (block, bin_)] == [False, True]


def test_cups_that_start_across_each_other_part():
    rig = Rig(MujocoEngine, TABLE, mug(), mug("other", at(0.086 - 0.008, 0, 0, yaw=0.1)))
    rig.run(1.0)
    assert np.linalg.norm(rig.position("other") - rig.position("mug")) > 0.086 - 1e-4


def test_a_sheet_with_a_face_on_each_side_is_cut_into_thin_parts():
    corners = [(0, 0, 0), (0.1, 0, 0), (0.1, 0.1, 0), (0, 0.1, 0)]
    both_sides = held(corners, [(0, 1, 2), (0, 2, 3), (1, 0, 3), (1, 3, 2)])
    solids = convex_solids.convex_solids(both_sides, moves=False, source=NOWHERE, findings=Findings())
    assert max(np.abs(solid.pose.apply(solid.vertices)[:, 2]).max() for solid in solids) < 0.00101


def test_a_soft_body_meeting_only_the_hull_is_a_finding():
    cloth = SoftBody(size=(0.05, 0.05), count=(3, 3)).model("cloth")
    assert "soft bodies meet the convex hull" in Rig(MujocoEngine, mug(), cloth).messages()


def test_a_model_with_many_concave_meshes_has_one_finding_of_their_hulls():
    (link,) = (single := mug()).links
    copies = tuple(replace(link.collisions[0], name=f"cup{number}") for number in range(17))
    cloth = SoftBody(size=(0.05, 0.05), count=(3, 3)).model("cloth")
    messages = Rig(MujocoEngine, replace(single, links=(replace(link, collisions=copies),)), cloth).messages()
    assert messages.count("convex hull") == 1 and "the 17 concave meshes of 'mug'" in messages


@pytest.mark.parametrize("x", [0.0, 0.15])
def test_a_cup_stands_inside_a_loose_bin_also_beside_its_wall(x):
    tote = mug("tote", shape=cup(0.2, 0.01, 0.3, 0.01, sides=4), mass=2.0)
    rig = Rig(MujocoEngine, TABLE, tote, mug(pose=at(x, 0, 0.02)))
    rig.run(0.5)
    assert rig.position("mug") == approx((x, 0, 0.01), abs=1e-4)
