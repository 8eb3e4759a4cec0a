from math import exp

from helpers.small_worlds import plugin, turntable, world
from pytest import approx

import bandstand

TOPIC = "/model/table/joint/pivot"


def controller(**values):
    return bandstand.load(world(turntable(plugin("gz-sim-joint-controller-system", joint_name="pivot", **values))))


def test_in_force_mode_the_speed_approaches_its_target_exponentially():
    sim = controller(use_force_commands=True, p_gain=1, initial_velocity=2)
    sim.run(0.5)
    assert sim.joint("table::pivot").velocity == approx(2 * (1 - exp(-1)), rel=0.005)


def test_without_braking_it_coasts():
    sim = controller(use_force_commands=True, p_gain=50, initial_velocity=2, disable_braking=True)
    sim.run(0.5)
    sim.publish(f"{TOPIC}/cmd_vel", 1.0)
    sim.run(0.5)
    assert sim.joint("table::pivot").velocity == approx(2, rel=1e-3)


def test_it_takes_its_own_number_from_actuators():
    sim = controller(use_actuator_msg=True, actuator_number=1)
    sim.publish("/actuators", {"velocity": [9, 3]})
    sim.step()
    assert sim.joint("table::pivot").velocity == approx(3, rel=1e-3)


def test_an_applied_torque_holds():
    sim = bandstand.load(world(turntable(plugin("ignition-gazebo-apply-joint-force-system", joint_name="pivot"))))
    sim.publish(f"{TOPIC}/cmd_force", 1.0)
    sim.run(1)
    assert sim.joint("table::pivot").velocity == approx(1 / 0.5)
