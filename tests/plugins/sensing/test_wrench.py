import pytest
from helpers.sensor_rigs import bracket, wrench
from helpers.small_worlds import plugin, world
from pytest import approx

import bandstand


@pytest.mark.parametrize(
    ("values", "topic"), [({"joint_name": "mount"}, "/wrench"), ({"jointName": "mount", "topicName": "ft"}, "/ft")]
)
def test_a_joint_carries_its_childs_weight_in_the_childs_frame(values, topic):
    sim = bandstand.load(world(bracket(inside=plugin("libgazebo_ros_ft_sensor.so", **values))))
    sim.step()
    message = sim.read(topic)
    assert (message.header.frame_id, sim.findings) == ("arm", [])
    assert wrench(message.wrench) == approx([0, -19.6, 0, 0, 0, -9.8], abs=1e-6)


@pytest.mark.parametrize(
    ("filename", "tag"), [("libgazebo_ros_ft_sensor.so", "body_name"), ("libgazebo_ros_f3d.so", "bodyName")]
)
def test_the_net_wrench_on_a_link_is_what_accelerates_it(filename, tag):
    sim = bandstand.load(world(bracket(inside=plugin(filename, **{tag: "arm"}), kind="revolute")))
    sim.step()
    swing = 19.6 * 0.5 / (0.1 + 2 * 0.5**2)
    assert wrench(sim.read("/wrench").wrench) == approx([0, 0, -2 * 0.5 * swing, 0, 0.1 * swing, 0], abs=1e-3)


def test_it_must_name_something():
    with pytest.raises(bandstand.InputError, match="<joint_name> or a <body_name>"):
        bandstand.load(world(bracket(inside=plugin("libgazebo_ros_ft_sensor.so"))))
