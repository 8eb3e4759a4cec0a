"""Propellers, bladders and gas jets."""

from math import sqrt

import pytest
from helpers.small_worlds import box, inertial, plugin, tags, world
from pytest import approx

import bandstand

SHAFT = "/model/sub/joint/shaft"
CONSTANT = 1000 * 0.2**4 * 0.005


def adrift(inside, gravity=0):
    sim = bandstand.load(world(box("sub", "0 0 0 0 0 0", inside=inside), gravity=gravity, ground=False))
    return sim, sim.model("sub")


def propelled(*others, moment=1e-3, **values):
    """2 kg in all, with a shaft along y."""
    screw = f"<link name='screw'>{inertial(1, moment)}</link><joint name='shaft' type='revolute'>"
    screw += f"{tags(parent='link', child='screw', pose='0 0 0 0 0 1.5707963267948966')}<axis><xyz>1 0 0</xyz></axis>"
    values = {"joint_name": "shaft", "propeller_diameter": 0.2, "thrust_coefficient": 0.005, **values}
    thruster = plugin("gz-sim-thruster-system", **{tag: value for tag, value in values.items() if value is not None})
    return adrift(f"{screw}</joint>{thruster}{''.join(others)}")


@pytest.mark.parametrize("options", [{}, {"velocity_control": True}, {"moment": 1e-6}])
def test_a_propeller_gives_its_thrust_and_turns_at_the_speed_for_it(options):
    sim, sub = propelled(max_thrust_cmd=4, **options)
    sim.publish(f"{SHAFT}/cmd_thrust", {"data": 9})
    sim.run(1)
    assert sub.linear_velocity == approx((0, 2, 0), abs=1e-6)
    assert sim.read(f"{SHAFT}/ang_vel").data == approx(sqrt(4 / CONSTANT), abs=0.1)
    assert sim.joint("sub::shaft").velocity == approx(sqrt(4 / CONSTANT), abs=0.1)
    assert not [each for each in sim.findings if "plugin" in each.message]


def test_a_speed_gives_a_thrust_whose_sign_is_the_coefficients():
    sim, sub = propelled(use_angvel_cmd=True, thrust_coefficient=-0.005, namespace="boat", topic="port")
    sim.publish("/boat/port", {"data": 10})
    sim.run(1)
    assert sim.read("/boat/port/force").data == approx(-100 * CONSTANT)
    assert sub.linear_velocity[1] == approx(-50 * CONSTANT)


def test_the_coefficient_falls_with_the_advance_ratio():
    sim, sub = propelled(thrust_coefficient=None, alpha_1=0.01, alpha_2=-0.005, velocity_control=True)
    sim.publish(f"{SHAFT}/cmd_thrust", {"data": 2})
    sim.run(1)
    spin = sim.read(f"{SHAFT}/ang_vel").data
    advance = 0.8 * sub.linear_velocity[1] / (spin * 0.2)
    assert 1000 * 0.2**4 * (0.01 - 0.005 * advance) * spin**2 == approx(2, rel=1e-3)


def test_a_deadband_swallows_small_thrusts_until_it_is_switched_off():
    sim, sub = propelled(deadband=3)
    sim.publish(f"{SHAFT}/cmd_thrust", {"data": 2})
    sim.run(1)
    assert not sub.linear_velocity.any()
    sim.publish(f"{SHAFT}/enable_deadband", {"data": False})
    sim.run(1)
    assert sub.linear_velocity[1] == approx(1)


def test_a_thruster_stops_when_it_has_drained_its_battery():
    cell = tags(voltage=10, open_circuit_voltage_constant_coef=10, capacity=1 / 3600, smooth_current_tau=1e-3)
    battery = plugin(
        "gz-sim-linearbatteryplugin-system", cell, "cell", battery_name="main", start_draining=True, fix_issue_225=True
    )
    sim, sub = propelled(battery, battery_name="main", power_load=10)  # 1 A s lasts for a second
    sim.publish(f"{SHAFT}/cmd_thrust", {"data": 2})
    sim.run(2)
    assert sub.linear_velocity[1] == approx(1, abs=0.05)


def test_a_bladder_fills_at_its_rate_and_lifts_by_what_it_displaces():
    volumes = tags(min_volume=0, default_volume=1e-3, neutral_volume=0, max_volume=1.1e-3, max_inflation_rate=1e-4)
    sim, sub = adrift(plugin("gz-sim-buoyancy-engine-system", volumes, link_name="link", namespace="sub"), -10)
    sim.publish("/model/sub/buoyancy_engine", {"data": 1})
    sim.run(0.5)
    assert sim.read("/model/sub/buoyancy_engine/current_volume").data == approx(1.05e-3)
    sim.run(1.5)
    assert sub.linear_velocity[2] == approx(0.5 + 1, abs=1e-3)  # a ramp to 1 N in a second, and a second of that
    assert sim.findings == []


def test_a_bladder_above_the_surface_lifts_nothing():
    sim, sub = adrift(plugin("gz-sim-buoyancy-engine-system", link_name="link", surface=-100, neutral_volume=1e-4), -10)
    sim.run(1)
    assert sub.linear_velocity[2] == approx(-11)


@pytest.mark.parametrize("duty", [0, 0.25, 1])
def test_a_gas_jet_gives_its_duty_cycles_share_of_the_impulse(duty):
    jet = plugin("gz-sim-spacecraft-thruster-model-system", link_name="link", max_thrust=2, actuator_number=1)
    sim, craft = adrift(jet)
    sim.publish("/sub", {"normalized": [1, duty]})
    sim.run(2)
    assert craft.linear_velocity == approx((0, 0, 4 * duty), abs=0.04)  # each of 20 pulses may last one step more
    with pytest.raises(bandstand.Error, match=r"normalized\[1\]"):
        sim.publish("/sub", {"velocity": [1, 1]})
