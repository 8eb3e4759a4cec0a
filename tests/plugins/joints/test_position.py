from math import pi

import pytest
from helpers.small_worlds import plugin, tags, turntable, world
from pytest import approx

import bandstand


def controlled(filename="gz-sim-joint-position-controller-system", **values):
    sim = bandstand.load(world(turntable(plugin(filename, joint_name="pivot", **values))))
    return sim, sim.joint("table::pivot")


@pytest.mark.parametrize("family", ["gz-sim", "ignition-gazebo"])
def test_a_proportional_gain_alone_swings_the_joint_as_a_spring_would(family):
    sim, pivot = controlled(f"{family}-joint-position-controller-system", p_gain=2, i_gain=0, d_gain=0)
    sim.publish("/model/table/joint/pivot/0/cmd_pos", 1.0)
    sim.run(pi / 2)  # half a period, as ω = √(2 / 0.5)
    assert pivot.position == approx(2, rel=0.005)


def test_it_goes_to_its_initial_position_within_its_effort():
    sim, pivot = controlled(p_gain=100, d_gain=20, cmd_max=1, cmd_min=-1, initial_position=1)
    sim.run(0.5)
    assert pivot.velocity == approx(1 / 0.5 * 0.5)
    sim.run(10)
    assert pivot.position == approx(1, abs=0.002)


def test_with_velocity_commands_it_moves_at_its_greatest_speed():
    sim, pivot = controlled(use_velocity_commands=True, cmd_max=0.5, sub_topic="aim")
    sim.publish("/model/table/aim", {"data": 1.0})
    sim.run(1)
    assert pivot.position == approx(0.5, rel=0.01)


def test_it_takes_its_place_in_an_actuators_message():
    sim, pivot = controlled(use_velocity_commands=True, use_actuator_msg=True, actuator_number=1)
    sim.publish("/actuators", {"position": [9, 0.3]})
    sim.run(0.5)
    assert pivot.position == approx(0.3, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "gains", "reading", "expected"),
    [
        ("position", "50 0 10", "position", 0.7),
        ("velocity", "10 0 0", "velocity", 0.7),
        ("force", "0 0 0", "velocity", 4.2),
    ],
)
def test_classic_holds_the_joints_that_a_pattern_names(kind, gains, reading, expected):
    controller = (
        f"<controller type='{kind}'><joint>piv.*</joint><target>0.7</target><pid_gains>{gains}</pid_gains></controller>"
    )
    sim = bandstand.load(world(turntable(plugin("libJointControlPlugin.so", controller))))
    sim.run(3)
    assert getattr(sim.joint("table::pivot"), reading) == approx(expected, rel=1e-4)


def test_classics_loops_and_effort_on_one_joint_add_up():
    controllers = "".join(
        f"<controller type='{kind}'>{tags(joint='pivot', target=target, pid_gains=f'{p} 0 0')}</controller>"
        for kind, target, p in (("position", 0.7, 50), ("velocity", 1, 10), ("force", 5, 0))
    )
    sim = bandstand.load(world(turntable(plugin("libJointControlPlugin.so", controllers))))
    sim.run(3)
    assert sim.joint("table::pivot").position == approx(0.7 + (10 * 1 + 5) / 50, rel=1e-4)
