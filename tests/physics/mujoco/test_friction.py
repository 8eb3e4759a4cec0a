"""Coulomb friction and tyres, against closed forms."""

from dataclasses import replace
from itertools import product
from math import hypot, pi, radians, tan

import numpy as np
import pytest
from physics.cases import load_on, slope
from physics.rigs import G, Rig, X, Y, Z, at, body, cube, ground, joint, link, rover, surface
from pytest import approx

from bandstand.physics.commands import Gains, Pid, Velocity
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.scene.dynamics import Surface
from bandstand.scene.model import Collision, ModelDescription
from bandstand.scene.shapes import Box, Cylinder, Sphere

ZERO = (0.0, 0.0, 0.0)


def wheel(name, x, y, radius=0.05, mass=0.1, **fields):
    return link(name, Cylinder(radius, 0.4 * radius), at(x, y, radius, -pi / 2), mass, surface(**fields))


@pytest.mark.parametrize("mu", [0.1, 1, 4, 6, 10])
def test_a_thrown_plate_stops_after_its_braking_distance(mu):
    plate = body("plate", Box((0.3, 0.3, 0.01)), at(z=0.005), touch=surface(mu))
    rig = Rig(MujocoEngine, ground(mu=mu), plate)
    rig.run(0.1)
    rig.engine.set_velocity([1], (3.0, 0.0, 0.0), ZERO, ZERO)
    rig.run(4.0)
    # Each step moves by the velocity at its end, which takes half a step's travel off.
    assert rig.position("plate")[0] == approx(3**2 / (2 * mu * G) - 3 * 0.001 / 2, rel=2e-3)


@pytest.mark.parametrize("speed", [0.01, 1, 20])
def test_sliding_lifts_nothing_even_on_its_first_step_beside_a_body_at_rest(speed):
    rig = Rig(MujocoEngine, ground(), cube(touch=surface(0.4)), cube("still", at(0, 1, 0.05)))
    rig.run(0.2)
    rest = rig.position("cube")[2]
    rig.engine.set_velocity([1], (speed, 0.0, 0.0), ZERO, ZERO)
    assert rig.trace(0.2, lambda: rig.position("cube")[2]).max() - rest < 2e-6


@pytest.mark.parametrize("drag", [0.01, 0.2])
def test_a_robot_with_level_casters_before_and_behind_holds_its_arc(drag):
    casters = [link(name, Sphere(0.025), at(x, 0, 0.025), 0.01, surface(drag)) for name, x in (("a", 0.1), ("b", -0.1))]
    wheels = [wheel("left", 0, 0.13), wheel("right", 0, -0.13)]
    joints = [joint(each.name, "base", each.name, direction=Z) for each in wheels]
    joints += [joint(each.name, "base", each.name, "fixed") for each in casters]
    links = (link("base", Box((0.25, 0.2, 0.04)), at(z=0.05), 1.25), *wheels, *casters)
    rig = Rig(MujocoEngine, ground(), ModelDescription(name="bot", links=links, joints=tuple(joints)))
    rig.command("left", Velocity((0.2 - 0.8 * 0.13) / 0.05))
    rig.command("right", Velocity((0.2 + 0.8 * 0.13) / 0.05))
    rig.run(2.0)
    state = rig.state("base")
    assert (hypot(*state.linear_velocity[:2]), state.angular_velocity[2]) == approx((0.2, 0.8), rel=0.005)


def test_a_step_in_wheel_speed_accelerates_by_friction_and_load_transfer_without_a_leap():
    rig = Rig(MujocoEngine, ground(), rover(mu=0.5), cube(pose=at(0, 2, 0.05)))
    rig.run(0.2)
    for side in ("left", "right"):
        rig.command(side, Velocity(100.0))
    rig.run(0.1)
    heights, speeds = rig.trace(0.5, lambda: (rig.position("base")[2], rig.velocity("base")[0])).T
    # Of 5 kg, the centre of mass is 47.4 mm behind the axle and 75.9 mm high. The caster is 170 mm behind.
    share, height = 1 - 47.4 / 170, 75.9 / 170
    assert np.diff(speeds).mean() / 0.001 == approx(0.5 * G * share / (1 + 0.5 * height), rel=1e-3)
    assert np.abs(heights - 0.08).max() < 1e-5


def tricycle(touch):
    wheels = [
        link(name, Cylinder(0.1, 0.04), at(x, y, 0.1, -pi / 2), 0.5, touch)
        for name, x, y in (("front", 0.5, 0), ("left", 0, 0.2), ("right", 0, -0.2))
    ]
    links = (link("base", Box((0.4, 0.2, 0.05)), at(0.2, 0, 0.2), 10.0), link("fork", None, at(0.5, 0, 0.1), 0.3))
    joints = [joint(name, "base", name, direction=Z) for name in ("fork", "left", "right")]
    joints.append(joint("front", "fork", "front", direction=Z))
    return ModelDescription(name="tricycle", links=(*links, *wheels), joints=tuple(joints))


def test_a_steered_wheel_under_a_loop_without_damping_settles_as_it_rolls():
    rig = Rig(MujocoEngine, ground(), tricycle(surface()))
    rig.command("fork", Pid(0.3, Gains(p=20.0)))
    rig.command("front", Velocity(5.0))
    rig.run(2.0)
    assert rig.trace(1.0, lambda: rig.angle("fork")) == approx(0.3, abs=0.002)
    assert rig.state("base").angular_velocity[2] == approx(rig.state("base").linear_velocity[0] * tan(0.3) / 0.5, 0.02)


def skid_steer(touch, width, slices):
    """Four wheels, each a tyre, or else a row of so many balls, which bear evenly with no law for tyres."""
    wheels = []
    for x, y in product((0.15, -0.15), (0.2, -0.2)):
        each = link(f"wheel{len(wheels)}", Cylinder(0.1, width), at(x, y, 0.1, -pi / 2), 0.5, touch)
        places = [at(z=width * ((k + 0.5) / slices - 0.5)) for k in range(slices)]
        row = [Collision(name=f"{k}", shape=Sphere(0.1), pose=place, surface=touch) for k, place in enumerate(places)]
        wheels.append(replace(each, collisions=tuple(row) or each.collisions))
    joints = tuple(joint(each.name, "base", each.name, direction=Z) for each in wheels)
    links = (link("base", Box((0.4, 0.2, 0.05)), at(z=0.1), 10.0), *wheels)
    return ModelDescription(name="skid", links=links, joints=joints)


@pytest.mark.parametrize("width", [0.04, 0.16])
@pytest.mark.parametrize("speeds", [(-2.0, 2.0), (1.0, 4.0)], ids=["spin", "arc"])
@pytest.mark.parametrize(
    "touch",
    [surface(0.8), Surface(mu=0.3, mu2=0.9, fdir1=Z), Surface(mu=0.9, mu2=0.8, fdir1=Z)],
    ids=["round", "grips_along", "grips_across"],
)
def test_a_tyre_turns_a_skid_steer_as_a_row_of_balls_across_its_width_does(touch, speeds, width):
    def turn_rate(slices):
        rig = Rig(MujocoEngine, ground(), skid_steer(touch, width, slices))
        for number, speed in enumerate(speeds * 2):
            rig.command(f"wheel{number}", Velocity(speed))
        rig.run(0.4)
        return rig.trace(0.05, lambda: rig.state("base").angular_velocity[2]).mean()

    # The row sticks at one of its balls, which may be w / 32 from the true line: 2% of the wide tyre's track.
    # On the arc a tread also gives as it rolls, which balls do not.
    assert turn_rate(0) == approx(turn_rate(16), rel=0.02 if sum(speeds) == 0 else 0.03)


@pytest.mark.parametrize(
    ("touch", "mu"), [(surface(0.6), 0.6), (Surface(mu=0.3, mu2=0.9, fdir1=Z), 0.9)], ids=["round", "box"]
)
def test_a_standing_tyre_resists_steering_with_its_friction_along_its_run_at_a_quarter_of_its_width(touch, mu):
    rig = Rig(MujocoEngine, ground(), tricycle(touch))
    rig.run(0.2)
    rig.command("fork", Velocity(0.5))
    rig.run(0.2)
    assert rig.effort("fork") == approx(mu * (0.4 * 10 + 0.3 + 0.5) * G * 0.04 / 4, rel=0.01)


def test_a_slip_of_zero_holds_on_a_slope_whatever_the_other_is():
    box = cube(touch=surface(slip1=0.5, slip2=0.0, fdir1=Y))
    rig = Rig(MujocoEngine, ground(), box, gravity=slope(10))
    rig.run(5.0)
    assert np.abs(rig.position("cube")[:2]).max() < 1e-5


def test_a_track_pulls_with_mu_and_holds_sideways_with_mu2_whatever_its_fdir1():
    track = body("track", Box((0.5, 0.5, 0.02)), at(z=0.01), touch=Surface(mu=0.2, mu2=0.9, fdir1=Y))
    rig = Rig(MujocoEngine, ground(), track)
    rig.run(0.1)
    rig.engine.set_surface_velocity(1, ZERO, ZERO, (0.0, 5.0, 0.0))
    rig.engine.set_velocity([1], (0.0, 2.0, 0.0), ZERO, ZERO)
    rig.run(0.1)
    assert rig.velocity("track")[:2] == approx((0.2 * G * 0.1, 2 - 0.9 * G * 0.1), rel=1e-3)


@pytest.mark.parametrize("heading", [0, 20, 45])
def test_a_box_slides_alike_in_every_direction_of_the_world(heading):
    turn = at(yaw=radians(heading))
    rig = Rig(MujocoEngine, ground(), replace(cube(touch=surface(0.5)), pose=turn @ at(z=0.05)))
    rig.run(0.1)
    rig.engine.set_velocity([1], tuple(turn.apply(X)), ZERO, ZERO)
    rig.run(0.1)
    assert load_on(rig, "cube")[:2] == approx(0.5 * G * turn.apply(X)[:2], abs=1e-4)
