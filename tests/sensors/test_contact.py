from math import pi

import numpy as np
import pytest
from helpers.sensor_rigs import wrench, xyz
from helpers.small_worlds import box, plugin, rover, sensor, tags, world
from pytest import approx

import bandstand

GZ_TOPIC = "/world/test/model/box/link/link/sensor/sensor/contact"


def feeler(inside="", collision="shape", **values):
    return sensor("contact", f"<contact>{tags(collision=collision, **values)}</contact>{inside}", update_rate=100)


def test_in_gz_sim_it_is_silent_until_it_lands_and_then_bears_its_weight():
    sim = bandstand.load(world(box("box", "0 0 0.59 0 0 0", on_link=feeler(topic="__default_topic__"))))
    messages = sim.collect(GZ_TOPIC)
    assert sim.read(GZ_TOPIC).contacts == []
    sim.run(1)
    assert messages[0].header.stamp.nanosec == 317_000_000  # it falls for √0.1 s, and every step counts
    (contact,) = messages[-1].contacts
    assert (contact.collision1.name, contact.collision2.name) == ("box::link::shape", "ground_plane::link::collision")
    assert np.abs([xyz(each) for each in contact.positions]) == approx(np.tile([0.1, 0.1, 0], (4, 1)), abs=1e-3)
    assert xyz(contact.normals[0]) == approx([0, 0, 1])
    assert sum(each.body_1_wrench.force.z for each in contact.wrenches) == approx(9.8, rel=1e-3)


@pytest.mark.parametrize(
    ("values", "topic", "force"),
    [({}, "/bumper_states", [0, 0, 9.8]), ({"bumperTopicName": "bump", "frameName": "link"}, "/bump", [0, 9.8, 0])],
)
def test_a_bumper_reports_in_the_frame_that_it_names(values, topic, force):
    bumper = feeler(plugin("libgazebo_ros_bumper.so", **values))
    sim = bandstand.load(world(box("box", f"3 0 0.11 {pi / 2} 0 0", on_link=bumper)))
    messages = sim.collect(topic)
    sim.run(0.5)
    assert (len(messages), messages[0].states, sim.findings) == (50, [], [])
    assert wrench(messages[-1].states[0].total_wrench) == approx([*force, 0, 0, 0], abs=0.01)


@pytest.mark.parametrize(("collision", "count", "findings"), [("shape", 0, 0), ("caster", 1, 0), ("castor", 1, 1)])
def test_it_feels_only_with_the_collision_that_it_names(collision, count, findings):
    sim = bandstand.load(world(rover(on_base=feeler(collision=collision, topic="touch"))))
    sim.run(0.1)
    assert len(sim.read("/touch").contacts) == count
    assert sum("Did you mean 'caster'?" in each.message for each in sim.findings) == findings


def test_a_urdf_may_name_a_collision_as_gazebo_does_after_merging_fixed_links():
    def link(name):
        inertia = "<inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/>"
        ball = "<collision><geometry><sphere radius='0.1'/></geometry></collision>"
        return f"<link name='{name}'><inertial><mass value='1'/>{inertia}</inertial>{ball}</link>"

    joint = "<joint name='j' type='fixed'><origin xyz='0 0 -0.5'/><parent link='calf'/><child link='foot'/></joint>"
    foot = feeler(collision="calf_fixed_joint_lump__foot_collision_1", topic="touch")
    gazebo = f"<gazebo reference='calf'>{foot}</gazebo>"
    sim = bandstand.load(f"<robot name='leg'>{link('calf')}{link('foot')}{joint}{gazebo}</robot>")
    sim.run(0.3)
    (contact,) = sim.read("/touch").contacts
    assert (contact.wrenches[0].body_1_wrench.force.z, sim.findings) == (approx(19.6, rel=1e-3), [])


def test_a_topic_that_gz_sim_would_ignore_is_served_beside_its_own():
    sim = bandstand.load(world(box("box", on_link=sensor("contact", topic="bump"))))
    assert {"/bump", GZ_TOPIC} <= sim.topics.keys()


def test_one_that_is_made_in_python_keeps_its_rate():
    sim = bandstand.load(world(box("box")))
    sim.add_sensor("box::link", bandstand.build.sensor("sensor", "contact", update_rate=10))
    messages = sim.collect(GZ_TOPIC)
    sim.run(1)
    assert len(messages) == 10
