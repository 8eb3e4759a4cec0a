from dataclasses import replace

import pytest
from helpers.small_worlds import box, plugin, sensor, world

import bandstand
from bandstand.scene.dialect import gazebo_of, gz_sim_version
from bandstand.scene.layout import Layout
from bandstand.scene.model import LinkDescription, ModelDescription, PluginRequest, SensorDescription
from bandstand.scene.node import Node
from bandstand.scene.world import World

GZ, ROS, UNKNOWN = "gz-sim-imu-system", "libgazebo_ros_diff_drive.so", "libArduPilotPlugin.so"


def plugins(*filenames, name="plugin"):
    return tuple(PluginRequest(name=name, filename=filename) for filename in filenames)


def carrying(kind):
    return {"links": (LinkDescription(name="link", sensors=(SensorDescription(name="sensor", type=kind),)),)}


def placed(own, **of_world):
    inner = own.get("models", (ModelDescription(name="inner"),))
    return Layout(
        World(name="world", models=(replace(ModelDescription(name="outer", **own), models=inner),), **of_world)
    )


@pytest.mark.parametrize(
    ("own", "of_world", "gazebo"),
    [
        ({}, {}, "gz-sim"),
        ({"plugins": plugins(UNKNOWN)}, {}, "gz-sim"),
        ({"plugins": plugins(UNKNOWN)}, {"sdf_version": (1, 6)}, "Classic"),
        ({"plugins": plugins(UNKNOWN)}, {"sdf_version": (1, 6), "plugins": plugins(GZ)}, "gz-sim"),
        ({"plugins": plugins(UNKNOWN, name="gz::sim::systems::ArduPilot")}, {"sdf_version": (1, 6)}, "gz-sim"),
        ({"plugins": plugins("libgazebo_motor_model.so")}, {}, "Classic"),
        ({"plugins": plugins("libgazebo_motor_model.so")}, {"sdf_version": (1, 9)}, "gz-sim"),
        ({"plugins": plugins("libDiffDrivePlugin.so")}, {"sdf_version": (1, 9)}, "Classic"),
        ({"models": (ModelDescription(name="inner", plugins=plugins(ROS)),)}, {}, "Classic"),
        ({"plugins": plugins(GZ, ROS)}, {"plugins": plugins("libgazebo_ros_state.so")}, "Classic"),
        ({"plugins": plugins(GZ, ROS)}, {"plugins": plugins(GZ)}, "gz-sim"),
        (carrying("gpu_ray"), {}, "Classic"),
        (carrying("gpu_ray"), {"plugins": plugins(GZ)}, "gz-sim"),
        (carrying("rgbd_camera"), {"sdf_version": (1, 6)}, "gz-sim"),
        ({"control": (Node("transmission"),)}, {"plugins": plugins(GZ)}, "gz-sim"),
        ({"plugins": plugins(ROS)}, {"gazebo": "harmonic"}, "gz-sim"),
        ({"plugins": plugins(GZ)}, {"gazebo": "classic"}, "Classic"),
    ],
)
def test_the_strongest_sign_that_points_one_way_decides(own, of_world, gazebo):
    layout = placed(own, **of_world)
    assert gazebo_of(layout, "outer") == gazebo_of(layout, "outer::inner") == gazebo


@pytest.mark.parametrize(
    ("of_world", "version"),
    [
        ({}, 10),
        ({"plugins": plugins("libignition-gazebo-imu-system.so")}, 6),
        ({"plugins": plugins("libignition-gazebo-imu-system.so", GZ)}, 10),
        ({"plugins": plugins("libignition-gazebo-imu-system.so"), "gazebo": "harmonic"}, 8),
    ],
)
def test_the_release_of_gz_sim_is_the_one_named_or_else_follows_the_spelling(of_world, version):
    assert gz_sim_version(placed({}, **of_world), "outer") == version


def test_a_plain_sensor_takes_its_names_from_the_gazebo_that_is_named_even_after_a_spawn():
    text = world(box("box", on_link=sensor("imu"), inside=plugin(UNKNOWN)))
    assert "/world/test/model/box/link/link/sensor/sensor/imu" in bandstand.load(text).topics
    sim = bandstand.load(text, gazebo="classic")
    sim.spawn(sim.model("box").description, name="twin")
    assert {"/gazebo/test/box/link/sensor/imu", "/gazebo/test/twin/link/sensor/imu"} <= sim.topics.keys()
    with pytest.raises(bandstand.InputError, match="harmonic"):
        bandstand.load(text, gazebo="harmonica")
