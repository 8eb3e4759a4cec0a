"""The multicopter velocity controller."""

from math import cos, exp, pi, sin

import numpy as np
import pytest
from helpers.small_worlds import box, inertial, plugin, tags, world
from pytest import approx

import bandstand

MASS, GAIN = 1.04, 2.0


def quadrotor(*contents, directions=(1, -1, 1, -1), drag=0, seed=0, **values):
    """The controller comes before the motors, where gz-sim's examples have it after them."""
    parts = places = ""
    for number, direction in enumerate(directions):
        name, x, y = f"rotor_{number}", 0.2 * cos(number * pi / 2), 0.2 * sin(number * pi / 2)
        parts += f"<link name='{name}'><pose>{x} {y} 0 0 0 0</pose>{inertial(0.01, 1e-5)}</link>"
        parts += f"<joint name='{name}_joint' type='revolute'>{tags(parent='link', child=name)}"
        parts += "<axis><xyz>0 0 1</xyz></axis></joint>"
        parts += plugin(
            "gz-sim-multicopter-motor-model-system",
            tags(jointName=f"{name}_joint", linkName=name, turningDirection="ccw" if direction > 0 else "cw"),
            **{"motorNumber": number, "commandSubTopic": "motors", "timeConstantDown": 1 / 80},
            **{"rotorDragCoefficient": drag, "rollingMomentCoefficient": 0},
        )
        places += tags(
            rotor=tags(jointName=f"{name}_joint", forceConstant=8.54858e-6, momentConstant=0.016, direction=direction)
        )
    gains = tags(velocityGain=f"{GAIN} {GAIN} {GAIN}", attitudeGain="1 1 0.05", angularRateGain="0.2 0.2 0.05")
    pilot = plugin("gz-sim-multicopter-control-system", gains, comLinkName="link", rotorConfiguration=places, **values)
    sim = bandstand.load(world(box("quad", inside=pilot + parts), *contents, ground=False), seed=seed)
    return sim, sim.model("quad")


def test_it_climbs_with_the_time_constant_of_its_mass_over_its_gain():
    sim, quad = quadrotor()
    sim.publish("/quad/cmd_vel", {})
    sim.run(5)
    sim.publish("/quad/cmd_vel", {"linear": {"z": 1}})
    sim.run(1)
    assert quad.linear_velocity == approx((0, 0, 1 - exp(-GAIN / MASS)), abs=0.01)
    assert sim.findings == []


def test_it_follows_a_bounded_twist_in_its_own_axes():
    sim, quad = quadrotor(robotNamespace="air", maximumLinearVelocity="1 1 1", maximumAngularVelocity="0 0 0.5")
    sim.publish("/air/cmd_vel", {"angular": {"z": 3}})
    sim.run(3)
    assert quad.angular_velocity == approx((0, 0, 0.5), abs=0.01)
    sim.publish("/air/cmd_vel", {"linear": {"x": 5}})
    sim.run(6)
    yaw = quad.pose.rpy[2]
    assert yaw > 1
    assert quad.linear_velocity == approx((cos(yaw), sin(yaw), 0), abs=0.01)


def test_it_falls_until_it_is_told_something_and_again_once_disabled():
    sim, quad = quadrotor()
    sim.run(0.5)
    assert quad.linear_velocity[2] == approx(-4.9)
    sim.publish("/quad/cmd_vel", {})
    sim.run(1)
    for enabled in False, True:  # enabling it again does not bring back the old command
        sim.publish("/quad/enable", {"data": enabled})
        sim.run(0.5)
        assert sim.joint("quad::rotor_0_joint").velocity == approx(0, abs=1e-3)
    sim.reset()
    sim.run(0.5)
    assert quad.linear_velocity[2] == approx(-4.9)


def test_its_rotors_feel_a_wind_that_changes():
    sim, quad = quadrotor(plugin("gz-sim-wind-effects-system"), drag=1e-4)
    sim.publish("/quad/cmd_vel", {})
    sim.publish("/world/test/wind", {"linear_velocity": {"x": 2}, "enable_wind": True})
    sim.run(10)
    drag = 4 * 1e-4 * (MASS * 9.8 / 4 / 8.54858e-6) ** 0.5
    assert quad.linear_velocity[0] == approx(2 * drag / (drag + GAIN), rel=0.02)


def test_a_bias_in_what_it_sees_becomes_a_drift():
    sim, quad = quadrotor(linearVelocityNoiseMean="0.3 0.3 0", linearVelocityNoiseStdDev="0.01 0 0")
    sim.publish("/quad/cmd_vel", {})
    sim.run(6)
    assert quad.linear_velocity == approx((-0.3, 0, 0), abs=0.01)  # as in gz-sim, a mean needs a deviation


def test_what_cannot_fly_is_refused():
    with pytest.raises(bandstand.InputError, match="both directions"):
        quadrotor(directions=(1, 1, 1, 1))
    sim, _ = quadrotor()
    with pytest.raises(bandstand.Error, match="Send it a twist"):
        sim.publish("/quad/motors", {"velocity": [1, 1, 1, 1]})
    with pytest.raises(bandstand.Error, match="linear"):
        sim.publish("/quad/cmd_vel", {"linear": {"x": np.nan}})
