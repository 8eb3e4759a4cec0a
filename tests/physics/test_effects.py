"""Compiled work on every step, scripted motion, moving surfaces and welds."""

import pickle
from dataclasses import replace
from math import exp, pi

import numpy as np
import pytest
from physics.rigs import G, Rig, Z, at, ball, beyond_dart, body, cube, flywheel, ground, pendulum
from pytest import approx

from bandstand.geometry.pose import IDENTITY
from bandstand.physics import effects
from bandstand.physics.commands import Position, Velocity
from bandstand.physics.effects import Effect
from bandstand.physics.stock_effects import following_path, held_wrench
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.shapes import Box
from bandstand.support.errors import InputError, SimulationError
from bandstand.support.jit import lean_kernel

ZERO = (0.0, 0.0, 0.0)


@lean_kernel
def drag(time, step, states, wrenches, axes, values):
    """Linear drag, a count of steps, and axes that turn as fast as the link falls."""
    for part in range(3):
        wrenches[0, effects.FORCE + part] = -values[0] * states[0, effects.LINEAR_VELOCITY + part]
    values[1] += 1
    for row in range(len(axes)):
        axes[row, effects.AXIS_TARGET] = states[0, effects.LINEAR_VELOCITY + 2]


def platform(**fields):
    return body("platform", Box((2, 2, 0.1)), at(z=-0.05), **fields)


def test_an_effect_pushes_links_steers_axes_and_keeps_its_values(engine_class):
    rig = Rig(engine_class, ball(), flywheel())
    rig.command("pivot", Velocity(0))
    rig.engine.set_effect("drag", Effect(kernel=drag, links=(0,), axes=((0, 0),), values=np.array((2.0, 0.0))))
    rig.run(0.5)
    rig.rebuild(cube(pose=at(x=3)), *rig.layout.world.models)
    saved = pickle.loads(pickle.dumps(rig.engine.save()))
    rig.run(0.5)
    assert rig.velocity("ball")[2] == approx(-G / 2 * (1 - exp(-2)), rel=1e-3)
    assert rig.rate() == approx(rig.velocity("ball")[2], rel=1e-3)
    expected = rig.bits()
    rig.engine.set_effect("drag", None)
    rig.engine.load(saved)
    assert rig.engine.effect_values("drag")[1] == 500
    rig.run(0.5)
    assert rig.bits() == expected
    rig.rebuild(flywheel())
    with pytest.raises(InputError, match="no effect 'drag'"):
        rig.engine.effect_values("drag")


def test_wrenches_hold_add_up_and_expire(engine_class):
    rig = Rig(engine_class, ball(pose=at(yaw=pi / 2), mass=2.0), gravity=ZERO)
    rig.engine.set_effect("a", held_wrench(0, (4.0, 0.0, 0.0), until=0.5))
    rig.engine.set_effect("b", held_wrench(0, (2.0, 0.0, 0.0), in_link_axes=True))
    rig.run(1.0)
    assert rig.velocity("ball") == approx((1, 1, 0))
    rig.engine.reset()
    rig.run(0.1)
    assert rig.velocity("ball") == approx(0)


def test_a_force_at_a_point_turns_a_link(engine_class):
    rig = Rig(engine_class, pendulum(damping=2.0))
    rig.engine.set_effect("wind", held_wrench(0, (-G / 2, 0.0, 0.0), point=(0.0, 0.0, -1.0)))
    rig.run(4.0)
    assert rig.angle() == approx(pi / 4, abs=1e-3)


def test_a_scripted_platform_carries_what_stands_on_it(engine_class):
    rig = Rig(engine_class, platform(static=True), cube())
    path = following_path([0], [at(z=-0.05)], [0.2, 2.2], [IDENTITY, at(x=0.4, z=1.0)])
    rig.engine.set_effect("lift", path)
    rig.run(1.2)
    assert rig.position("platform") == approx((0.2, 0, 0.45))
    assert rig.velocity("platform") == approx((0.2, 0, 0.5))
    assert rig.velocity("cube") == approx((0.2, 0, 0.5), abs=1e-3)
    assert rig.position("cube")[2] == approx(0.55, abs=1e-3)
    with pytest.raises(InputError, match="cube::link"):
        rig.engine.set_effect("lift", replace(path, links=(1,)))


def test_a_path_starts_at_once_turns_the_short_way_and_loops(engine_class):
    rig = Rig(engine_class, platform(static=True))
    rig.engine.set_effect("walk", following_path([0], [at(x=1)], [0, 1], [at(yaw=3), at(yaw=-3)], loop=True))
    assert rig.pose("platform").rpy[2] == approx(3)
    rig.run(1.5)
    assert rig.position("platform") == approx((-1, 0, 0))


def test_a_kinematic_link_ignores_forces_and_keeps_its_velocity(engine_class):
    rig = Rig(engine_class, platform(kinematic=True), cube(mass=100.0))
    rig.engine.set_velocity([0], (0.1, 0.0, 0.0), (0.0, 0.0, 0.5), ZERO)
    rig.run(1.0)
    assert rig.pose("platform").matrix == approx(at(0.1, 0, -0.05, yaw=0.5).matrix)
    assert rig.state("cube").angular_velocity == approx((0, 0, 0.5), abs=1e-3)


def test_a_conveyor_speeds_a_box_up_at_mu_g_and_then_carries_it(engine_class):
    rig = Rig(engine_class, ground(at(yaw=pi / 2), mu=0.2), cube())
    rig.run(0.1)
    rig.engine.set_surface_velocity(0, (0.5, 0.0, 0.0), ZERO, ZERO)
    rig.run(0.2)
    assert rig.velocity("cube")[:2] == approx((0, 0.2 * 0.2 * G), abs=0.01)
    rig.run(0.3)
    assert rig.velocity("cube") == approx((0, 0.5, 0), abs=1e-3)


@beyond_dart("cannot move the surface of 'cube::link'")
def test_a_track_drives_its_own_link(engine_class):
    rig = Rig(engine_class, ground(), cube())
    rig.engine.set_surface_velocity(rig.link("cube"), ZERO, ZERO, (0.0, 0.3, 0.0))
    rig.run(1.0)
    assert rig.velocity("cube") == approx((0.3, 0, 0), abs=1e-3)


def test_a_belt_that_stands_still_carries_what_lies_on_it(engine_class):
    rig = Rig(engine_class, platform(static=True), cube())
    rig.engine.set_surface_velocity(rig.link("platform"), ZERO, ZERO, (0.0, 0.3, 0.0))
    rig.run(0.3)
    assert rig.velocity("cube") == approx((0.3, 0, 0), abs=1e-3)


def test_a_turntable_turns_its_load(engine_class):
    rig = Rig(engine_class, replace(platform(static=True), pose=at(5, 0, 1)), cube("load", at(5.5, 0, 1.1)))
    rig.engine.set_surface_velocity(rig.link("platform"), ZERO, Z, ZERO)
    rig.run(1.0)
    assert rig.velocity("load") == approx(np.cross(Z, rig.position("load") - (5, 0, 0)), abs=2e-3)


def test_a_welded_link_is_carried_until_it_is_let_go(engine_class):
    rig = Rig(engine_class, cube(pose=at(0.3, 0.1, 1, yaw=1), mass=5.0), pendulum())
    before = rig.engine.save()
    rig.engine.weld(rig.link("bob"), rig.link("cube"))
    rig.command("pivot", Position(1.0, max_velocity=2))
    rig.run(0.3)
    rig.rebuild(*reversed(rig.layout.world.models))
    rig.run(0.5)
    assert (rig.pose("bob").inverse() @ rig.pose("cube")).matrix == approx(at(0.3, 0.1, yaw=1).matrix, abs=1e-4)
    rig.engine.unweld(rig.link("cube"), rig.link("bob"))
    rig.run(0.1)
    assert rig.velocity("cube") == approx((0, 0, -0.1 * G), abs=1e-3)
    rig.rebuild(*reversed(rig.layout.world.models))
    rig.engine.load(before)
    rig.run(0.1)
    assert rig.velocity("cube") == approx((0, 0, -0.1 * G))


@pytest.mark.parametrize("other", [WORLD_INDEX, 1])
def test_a_link_can_be_welded_to_what_is_static(engine_class, other):
    rig = Rig(engine_class, cube(pose=at(1, 2, 3, roll=1)), platform(static=True))
    rig.engine.weld(0, other)
    rig.run(0.5)
    assert rig.pose("cube").matrix == approx(at(1, 2, 3, roll=1).matrix, abs=1e-5)


@pytest.mark.parametrize("drag_factor", [np.nan, 1e300, -1e7])
def test_an_absurd_force_on_a_body_in_contact_is_divergence(engine_class, drag_factor):
    rig = Rig(engine_class, ground(), cube(), gravity=(1.0, 0.0, -G))
    rig.run(0.01)
    rig.engine.set_effect("drag", Effect(kernel=drag, links=(1,), values=np.array((drag_factor, 0.0))))
    rig.engine.set_velocity([1], (1.0, 0.0, 0.0), ZERO, ZERO)
    with pytest.raises(SimulationError, match="cube::link"):
        rig.run(1.0)
