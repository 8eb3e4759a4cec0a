"""Surfaces, and what collides with what."""

from dataclasses import replace
from math import cos, pi, radians, sin

import numpy as np
import pytest
from physics.cases import load_on, rolling, slope
from physics.rigs import (
    G,
    Rig,
    X,
    Z,
    at,
    ball,
    beyond_dart,
    body,
    cube,
    ground,
    is_dart,
    joint,
    link,
    rover,
    surface,
)
from pytest import approx

from bandstand.physics.commands import Velocity
from bandstand.physics.mujoco import solver_threads
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.physics.stock_effects import held_wrench
from bandstand.scene.dynamics import Surface
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box, Sphere

ZERO = (0.0, 0.0, 0.0)


def test_a_sliding_box_stays_on_the_ground(engine_class):
    rig = Rig(engine_class, ground(), cube(touch=surface(0.4)))
    rig.run(0.1)
    rig.engine.set_velocity([1], (3.0, 0.0, 0.0), ZERO, ZERO)
    rig.run(0.05)
    loads = rig.trace(0.5, lambda: load_on(rig, "cube"))
    assert loads == approx(np.tile((0.4 * G, 0, -G), (500, 1)), abs=0.05 * G)


@beyond_dart("its kp")
def test_a_sphere_rolls_at_five_sevenths_on_a_soft_contact_too(engine_class):
    assert rolling(engine_class, surface(kp=1e4, kd=100)) < 5.5e-4


def test_without_restitution_a_ball_stays_down(engine_class):
    rig = Rig(engine_class, ground(), ball(pose=at(z=2.05)))
    rig.run(0.64)
    assert rig.trace(0.5, lambda: rig.position("ball")[2]).max() < 0.05 + 0.003


@beyond_dart("its kp")
def test_springs_add_in_series_beyond_the_least_depth(engine_class):
    soft = {"kp": 2e4, "kd": 100.0, "min_depth": 0.002}
    rig = Rig(engine_class, ground(**soft), ball(touch=surface(**soft)))
    rig.run(1.0)
    assert 0.05 - rig.position("ball")[2] == approx(0.002 + G / 1e4, rel=1e-3)


@pytest.mark.parametrize(("limit", "speed"), [(None, 0.2), (0.05, 0.05)])
def test_a_robot_that_starts_inside_the_ground_rises_gently(engine_class, limit, speed):
    rig = Rig(engine_class, ground(max_correcting_velocity=limit), rover(pose=at(z=-0.13)))
    if is_dart(engine_class):
        assert rig.trace(0.2, lambda: rig.velocity("base")[2]).max() == approx(0.001, rel=0.05)  # DART's constant
        assert ("its max_vel" in rig.messages()) == (limit is not None)
        return
    rising = rig.trace(3.0, lambda: rig.velocity("base")[2])
    assert rising.max() == approx(speed, rel=0.05)
    assert rig.position("base")[2] == approx(0.08, abs=1e-4)


def test_many_boxes_settle_in_stacks_that_can_be_saved():
    """Of MuJoCo's solver for piles. On DART it takes half a minute."""
    engine_class = MujocoEngine
    boxes = [cube(f"box{i}", at(i // 5 * 0.3, 0.003 * (i % 5), 0.06 + 0.11 * (i % 5), yaw=i)) for i in range(40)]
    rig = Rig(engine_class, ground(), rover(pose=at(-0.4)), *boxes, gravity=slope(3))
    rig.command("left", Velocity(0))
    rig.command("right", Velocity(0))
    rig.run(1.5)
    before, saved = rig.position("box39"), rig.engine.save()
    assert before[2] == approx(0.45, abs=5e-4)
    rig.run(1.0)
    assert rig.position("box39") == approx(before, abs=1e-4)
    assert load_on(rig, "ground") == approx(-45 * np.array(slope(3)), abs=0.5)
    other = Rig(engine_class, rig.layout)
    other.engine.load(saved)
    other.run(1.0)
    assert other.bits() == rig.bits()


def test_a_second_thread_changes_no_bit_of_falling_piles(monkeypatch):
    boxes = [cube(f"box{i}", at(i // 5 * 0.3, 0.02 * (i % 5), 0.06 + 0.11 * (i % 5), yaw=i)) for i in range(80)]
    monkeypatch.setattr(solver_threads, "_STRETCHES_ALONE", 0)
    helped, help_to_solve, bits = [], solver_threads.help_to_solve, []
    monkeypatch.setattr(solver_threads, "help_to_solve", lambda *given: helped.append(help_to_solve(*given)))
    for threads in "12":
        assert not helped
        monkeypatch.setenv("BANDSTAND_THREADS", threads)
        rig = Rig(MujocoEngine, ground(), *boxes)
        rig.run(0.6)
        bits.append(rig.bits())
    assert helped
    assert bits[0] == bits[1]


@beyond_dart("its fdir1")
def test_friction_follows_fdir1_as_the_link_turns(engine_class):
    skate = Surface(mu=0.0, mu2=1.0, fdir1=X)
    rig = Rig(engine_class, ground(), cube(pose=at(z=0.05, yaw=0.6), touch=skate), gravity=slope(20))
    rig.run(1.0)
    assert rig.state("cube").linear_velocity == approx((G * sin(radians(20)) * cos(0.6), 0, 0), abs=0.005)


@beyond_dart("its fdir1")
def test_mecanum_wheels_strafe(engine_class):
    corners = {f"wheel{i}": corner for i, corner in enumerate(((1, 1), (1, -1), (-1, 1), (-1, -1)))}
    wheels = [
        link(
            name,
            Sphere(0.05),
            at(0.2 * x, 0.2 * y, 0.05),
            touch=Surface(mu2=0.0, fdir1=(1, -x * y, 0), fdir1_link="base"),
        )
        for name, (x, y) in corners.items()
    ]
    joints = tuple(joint(name, "base", name) for name in corners)
    rig = Rig(
        engine_class,
        ground(),
        ModelDescription(name="cart", pose=at(yaw=1), links=(link("base", mass=5.0), *wheels), joints=joints),
    )
    for name, (x, y) in corners.items():
        rig.command(name, Velocity(-x * y * 4.0))
    rig.run(1.0)
    assert rig.state("base").linear_velocity == approx((0, 0.2, 0), abs=1e-3)


@pytest.mark.parametrize("mu", [1.0, 100.0])
def test_a_skid_steered_robot_turns_on_the_spot_without_hopping(engine_class, mu):
    corners = {f"wheel{i}": corner for i, corner in enumerate(((1, 1), (1, -1), (-1, 1), (-1, -1)))}
    wheels = [link(name, Sphere(0.1), at(0.2 * x, 0.3 * y, 0.1), touch=surface(mu)) for name, (x, y) in corners.items()]
    joints = tuple(joint(name, "base", name) for name in corners)
    base = link("base", Box((0.5, 0.4, 0.1)), at(z=0.1), 20.0)
    rig = Rig(engine_class, ground(mu=mu), ModelDescription(name="cart", links=(base, *wheels), joints=joints))
    for name, (_, y) in corners.items():
        rig.command(name, Velocity(-y * 3.0))
    rig.run(0.5)
    heights, rates = rig.trace(1.0, lambda: (rig.position("base")[2], rig.state("base").angular_velocity[2])).T
    assert rates.mean() == approx(
        0.3 * 0.3 / (0.2**2 + 0.3**2), rel=0.01 if mu == 1 and not is_dart(engine_class) else 0.06
    )  # where the slip has no moment
    assert np.abs(heights - 0.1).max() < 1e-3


@pytest.mark.parametrize(("slip1", "slip2"), [(0.02, 0.02), (0.02, 0.005), (0.001, 0.01)])
@beyond_dart("its slip")
def test_slip_is_a_velocity_in_proportion_to_force(engine_class, slip1, slip2):
    rig = Rig(engine_class, ground(), cube(touch=surface(slip1=slip1, slip2=slip2, fdir1=X)), gravity=(1.0, 2.0, -G))
    rig.run(0.5)
    assert rig.velocity("cube")[:2] == approx((slip1, 2 * slip2), rel=0.01, abs=2e-5)  # for the whole force


@beyond_dart("its torsional friction")
def test_torsional_friction_stops_a_spinning_ball(engine_class):
    rig = Rig(engine_class, ground(), ball(touch=surface(torsional_patch_radius=0.002)), ball("point", at(1, 0, 0.05)))
    rig.run(0.1)
    for index in (1, 2):
        rig.engine.set_velocity([index], ZERO, (0.0, 0.0, 20.0), rig.engine.link_pose(index).xyz)
    rig.run(1.0)
    assert rig.state("ball").angular_velocity[2] == approx(20 - 3 * pi / 16 * 0.002 * G / 0.001, rel=0.01)
    assert rig.state("point").angular_velocity[2] == approx(20)


def test_bitmasks_and_contact_free_collisions_let_things_through(engine_class):
    masked, other = (
        ball(name, at(x, 0, 0.05), touch=surface(collide_bitmask=x)) for name, x in (("masked", 2), ("other", 3))
    )
    ghost = ball("ghost", touch=surface(collide_without_contact=True))
    rig = Rig(engine_class, ground(collide_bitmask=1), masked, other, ghost)
    rig.run(0.1)
    assert [rig.velocity(name)[2] for name in ("masked", "ghost", "other")] == approx((-G / 10, -G / 10, 0), abs=1e-3)
    loads = {contact.links[1]: contact.force[2] for contact in rig.engine.contacts([0])}
    assert loads == approx({2: G} if "cannot report contacts" in rig.messages() else {2: G, 3: 0}, abs=0.01)


@pytest.mark.parametrize(("self_collide", "rests"), [(False, False), (True, True)])
def test_links_of_a_model_collide_only_on_request_and_jointed_ones_never(engine_class, self_collide, rests):
    links = (
        link("floor", Box((1, 1, 0.1)), at(z=-0.05)),
        link("carriage", Box((0.2, 0.2, 0.2)), self_collide=self_collide),
        link("ball", Sphere(0.05), at(0.3, 0, 0.1), self_collide=self_collide),
    )
    joints = (
        joint("bolt", "world", "floor", "fixed"),
        joint("rail", "floor", "carriage", "prismatic", X),
        joint("drop", "carriage", "ball", "prismatic", Z),
    )
    rig = Rig(engine_class, ModelDescription(name="machine", links=links, joints=joints))
    rig.run(0.5)
    assert (rig.position("ball")[2] > 0) == rests
    assert rig.engine.contacts([rig.link("carriage")]) == []


def test_hundreds_of_models_all_collide_with_each_other(engine_class):
    balls = [ball(f"ball{i}", at(i // 2 * 0.5, 0, 0.05 + 0.1 * (i % 2))) for i in range(600)]
    rig = Rig(engine_class, ground(), *balls)
    rig.run(0.02 if is_dart(engine_class) else 0.1)  # enough for a fall of 2 mm
    assert rig.engine.link_poses()[0][1:, 2] == approx([0.05, 0.15] * 300, abs=1e-4)
    assert ("keeps 1000 contacts" in rig.messages()) == is_dart(engine_class)


def test_a_fast_body_meets_what_was_far_away(engine_class):
    walls = [body(f"wall{i}", Box((0.5, 1, 1)), at(20 + i), static=True) for i in range(40)]
    rig = Rig(engine_class, *walls, replace(ball(), pose=at()), gravity=ZERO)
    rig.engine.set_effect("push", held_wrench(40, (10.0, 0.0, 0.0)))
    rig.run(3.0)
    assert rig.position("ball") == approx((19.7, 0, 0), abs=0.02 if is_dart(engine_class) else 1e-3)  # a step's travel


@pytest.mark.parametrize("mu", [1.0, 1e5])
def test_wheels_turn_true_and_are_reported(engine_class, mu):
    rig = Rig(engine_class, ground(mu=100.0), rover(mu=mu))
    rig.command("left", Velocity(2.9))
    rig.command("right", Velocity(5.1))
    rig.run(2.0)
    axle = rig.state("base", at(x=0.05))
    assert (axle.linear_velocity[0], axle.angular_velocity[2]) == approx((0.2, 0.5), rel=1e-3)
    assert rig.messages().count("one patch of contact") == 2
