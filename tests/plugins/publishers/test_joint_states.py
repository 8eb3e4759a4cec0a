import pytest
from helpers.small_worlds import plugin, rover, turntable, world
from pytest import approx

import bandstand

ROS = "libgazebo_ros_joint_state_publisher.so"


@pytest.mark.parametrize(
    ("element", "topic", "count", "names"),
    [
        (plugin("gz-sim-joint-state-publisher-system"), "/world/test/model/rover/joint_state", 100, ["left", "right"]),
        (plugin(ROS, joint_name="right_joint", update_rate=30), "/joint_states", 3, ["right"]),
        (plugin(ROS, jointName="right_joint, left_joint", updateRate=50), "/joint_states", 5, ["right", "left"]),
    ],
)
def test_every_spelling_has_its_topic_rate_and_joints(element, topic, count, names):
    sim = bandstand.load(world(rover(element)))
    messages = sim.collect(topic)
    sim.run(0.1)
    assert (len(messages), messages[0].name) == (count, [f"{side}_joint" for side in names])


def test_it_reports_position_velocity_and_effort():
    sim = bandstand.load(world(turntable(plugin(ROS))))
    sim.joint("table::pivot").command(effort=1)
    sim.run(2)
    state = sim.read("/joint_states")
    assert (*state.position, *state.velocity, *state.effort) == approx((4, 4, 1), rel=1e-3)
