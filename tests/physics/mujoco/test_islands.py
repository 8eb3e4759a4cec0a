"""Bodies that rest on and push one another, each island by itself."""

from dataclasses import replace

import numpy as np
import pytest
from physics.cases import load_on
from physics.rigs import G, Rig, at, body, cube, ground, joint, link
from pytest import approx

from bandstand.physics.commands import Velocity
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box, Sphere


def stack(count=10):
    return [cube(f"box{i}", at(0.002 * (i % 3), 0, 0.05 + 0.1 * i)) for i in range(count)]


def far_away(count):
    return [cube(f"far{i}", at(20 + i % 8, 20 + i // 8, 0.05)) for i in range(count)]


@pytest.mark.parametrize("step", [0.001, 0.01])
def test_bodies_far_away_change_no_bit_of_a_stack(step):
    alone, crowded = (Rig(MujocoEngine, ground(), *stack(), *others, step=step) for others in ([], far_away(40)))
    alone.run(3.0)
    crowded.run(3.0)
    assert crowded.pose("box9") == alone.pose("box9")
    assert alone.position("box9") == approx((0, 0, 0.95), abs=1e-3)


def test_a_body_added_far_away_leaves_a_heap_at_rest():
    heap = [cube(f"box{i}", at(0.11 * (i % 3), 0.11 * (i // 3 % 3), 0.05 + 0.1 * (i // 9))) for i in range(31)]
    rig = Rig(MujocoEngine, ground(), *heap)
    rig.run(1.0)
    before = rig.engine.link_poses()[0]
    rig.rebuild(ground(), *heap, *far_away(1))
    rig.run(1.0)
    assert rig.engine.link_poses()[0][:-1] == approx(before, abs=1e-6)


@pytest.mark.parametrize("step", [0.001, 0.004])
def test_a_load_rests_on_a_box_ten_thousand_times_lighter(step):
    load = body("load", Box((0.5, 0.5, 0.5)), at(z=0.35), mass=1000.0)
    rig = Rig(MujocoEngine, ground(), cube(mass=0.1), load, step=step)
    rig.run(2.0)
    assert rig.position("load") == approx((0, 0, 0.35), abs=2e-4)
    assert load_on(rig, "ground")[2] == approx(1000.1 * G, rel=1e-5)


def test_a_robot_that_is_jammed_against_a_heap_is_not_thrown():
    """Its motors have no limit, so an error in the solve has all the energy that it could want."""
    corners = {f"wheel{i}": corner for i, corner in enumerate(((1, 1), (1, -1), (-1, 1), (-1, -1)))}
    wheels = [link(name, Sphere(0.1), at(0.2 * x, 0.5 * y, 0.1), 2.0) for name, (x, y) in corners.items()]
    base = link("base", Box((0.5, 0.8, 0.2)), at(z=0.12), 30.0)
    cart = ModelDescription(name="cart", links=(base, *wheels), joints=tuple(joint(n, "base", n) for n in corners))
    turns = np.random.default_rng(0).uniform(-0.1, 0.1, 100)
    places = [at(0.11 * (i % 5), 0.11 * (i // 5 % 5 - 2), 0.05 + 0.1 * (i // 25), yaw=turns[i]) for i in range(100)]
    heap = [cube(f"box{i}", place, mass=0.3) for i, place in enumerate(places)]
    rig = Rig(MujocoEngine, ground(), replace(cart, pose=at(-0.32)), *heap)
    for name in corners:
        rig.command(name, Velocity(3.0))
    assert np.linalg.norm(rig.trace(0.45, lambda: rig.velocity("base")), axis=1).max() < 0.33
    assert rig.position("base")[2] == approx(0.12, abs=0.002)


@pytest.mark.parametrize("speed", [5, 20, 60])
@pytest.mark.parametrize("centre", [(0.0, 0.0, 0.0), (0.1, 0.02, -0.05)])
def test_a_tumbling_box_keeps_its_energy_and_momentum(speed, centre):
    box = body("box", Box((0.3, 0.2, 0.05)), center=centre)
    rig, inertia = Rig(MujocoEngine, box, gravity=(0.0, 0.0, 0.0)), np.array(box.links[0].inertial.moments)
    spin = np.array([1.0, speed, 1.0])
    rig.engine.set_velocity([0], (0.0, 0.0, 0.0), tuple(spin), centre)
    rig.run(10.0)
    after = np.array(rig.state("box").angular_velocity)
    assert after @ (inertia * after) == approx(spin @ (inertia * spin), rel=1e-6)
    assert rig.pose("box").rotation @ (inertia * after) == approx(inertia * spin, abs=1e-6)
    assert rig.pose("box").apply(centre) == approx(centre, abs=1e-9)


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize("lever", [0.002, 0.005])
def test_a_deep_overlap_beside_a_hinge_does_not_fling_it_through_its_limits(static, lever):
    hinge = joint("pivot", "world", "flap", lower=-0.1, upper=0.1)
    flap = ModelDescription(name="flap", links=(link("flap", Box((0.1, 0.1, 0.02))),), joints=(hinge,))
    ball = body("ball", Sphere(0.02), at(lever, 0, 0.022), static=static)
    rig = Rig(MujocoEngine, flap, ball, gravity=(0.0, 0.0, 0.0))
    assert np.abs(rig.trace(0.5, rig.angle)).max() < 0.3  # both cannot hold, so the limit gives, but little
