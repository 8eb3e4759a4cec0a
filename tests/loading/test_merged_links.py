"""Gazebo merges a URDF's links on fixed joints, and names their sensors under the link that is left."""

from helpers.small_worlds import lidar, plugin, sensor
from pytest import approx

import bandstand

MASS = "<inertial><mass value='1'/><inertia ixx='1' iyy='1' izz='1'/></inertial>"


def robot(on_head, on_base=""):
    joint = "<joint name='neck' type='fixed'><parent link='base'/><child link='head'/><origin xyz='0 0 2'/></joint>"
    extensions = f"<gazebo reference='head'>{on_head}</gazebo><gazebo reference='base'>{on_base}</gazebo>"
    return (
        f"<robot name='bot'><link name='base'>{MASS}</link><link name='head'>{MASS}</link>{joint}{extensions}</robot>"
    )


def under(sim, link, name="sensor"):
    return f"/world/{sim.runtime.layout.world.name}/model/bot/link/{link}/sensor/{name}/altimeter"


def test_it_is_named_under_the_surviving_link_and_measures_where_it_is():
    sim = bandstand.load(robot(sensor("altimeter")), ground=False)
    message = sim.read(under(sim, "base"))
    assert (message.header.frame_id, message.vertical_reference) == ("bot::base::sensor", approx(2))
    assert sim.sensor("bot::head::sensor").pose.xyz[2] == approx(2)


def test_a_ros_plugin_that_names_no_frame_takes_the_surviving_links():
    outlet = plugin("libgazebo_ros_ray_sensor.so", name="laser", output_type="sensor_msgs/LaserScan")
    assert bandstand.load(robot(lidar("ray", inside=outlet))).read("/laser/out").header.frame_id == "base"


def test_namesakes_and_sensors_added_in_python_keep_their_own_links():
    sim = bandstand.load(robot(sensor("altimeter"), sensor("altimeter")))
    sim.add_sensor("bot::head", bandstand.build.sensor("added", "altimeter"))
    assert {under(sim, "base"), under(sim, "head"), under(sim, "head", "added")} <= sim.topics.keys()
