"""ROBOTIS's TurtleBot3 burger in its own worlds, exactly as shipped."""

import numpy as np
import pytest
from helpers.small_worlds import twist
from PIL import Image
from pytest import approx
from scipy.spatial import KDTree

import bandstand
from bandstand import Pose
from bandstand.tools.demo.tour import returns

BURGERS = {
    "classic": "turtlebot3_classic/turtlebot3_gazebo/models/turtlebot3_burger/model.sdf",
    "gz": "turtlebot3_gz/turtlebot3_gazebo/models/turtlebot3_burger/model.sdf",
    "ros1": "turtlebot3_ros1/turtlebot3_description/urdf/turtlebot3_burger.urdf.xacro",
}
START = Pose.from_xyz_rpy(-2, -0.5, 0.01)

each_burger = pytest.mark.parametrize("dialect", BURGERS)
each_world = pytest.mark.parametrize("place", ["world", "house"])


@pytest.fixture
def spawned(corpus):
    def spawn(dialect, place, pose=START, **options):
        worlds = corpus / f"turtlebot3_{'gz' if dialect == 'gz' else 'classic'}/turtlebot3_gazebo/worlds"
        sim = bandstand.load(worlds / f"turtlebot3_{place}.world", search=[corpus / "gazebo_models"])
        return sim, sim.spawn(corpus / BURGERS[dialect], pose=pose, **options)

    return spawn


@each_burger
@each_world
@pytest.mark.parametrize(("speed", "turn_rate"), [(0.2, 0), (0, 1), (0.1, -0.5)])
def test_it_drives_at_the_commanded_speed_and_turn_rate(spawned, dialect, place, speed, turn_rate):
    sim, robot = spawned(dialect, place, Pose.from_xyz_rpy(-2, -0.5 if place == "world" else 1, 0.01))
    sim.publish("/cmd_vel", twist(speed, turn_rate))
    sim.run(2)
    before = robot.pose
    sim.run(1)
    moved = before.inverse() @ robot.pose
    arc = np.hypot(*moved.position[:2]) / np.sinc(moved.rpy[2] / 2 / np.pi)
    assert arc == approx(speed, rel=0.03, abs=0 if speed else 0.01)
    assert moved.rpy[2] == approx(turn_rate, rel=0.03, abs=0 if turn_rate else 0.01)


@each_burger
@each_world
def test_walls_stop_it(spawned, dialect, place):
    pose = (
        Pose.from_xyz_rpy(-2, 0, 0.01, yaw=np.pi * 5 / 6)
        if place == "world"
        else Pose.from_xyz_rpy(-3, 0.7, 0.01, yaw=-np.pi / 2)
    )
    sim, robot = spawned(dialect, place, pose)
    gap = sim.read("/scan").ranges[0]
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(gap / 0.2 + 5)
    assert gap - 0.2 < (pose.inverse() @ robot.pose).position[0] < gap


@each_burger
def test_its_scan_lies_on_the_walls_of_the_map_that_robotis_made(spawned, corpus, dialect):
    image = np.array(Image.open(corpus / "turtlebot3/turtlebot3_navigation2/map/map.pgm"))
    rows, columns = np.nonzero(image[::-1] < 255 * (1 - 0.65))
    walls = KDTree((np.stack([columns, rows], axis=1) + 0.5) * 0.05 - 10)
    sim, robot = spawned(dialect, "world")
    sim.run(1)
    (lidar,) = [each for each in robot.sensors.values() if each.type != "imu"]
    points = lidar.pose.apply(returns(sim.read("/scan")))
    assert len(points) > 300
    assert walls.query(points[:, :2])[0].max() < 0.1


@each_burger
def test_it_publishes_the_topics_of_the_real_robot(spawned, dialect):
    sim, _ = spawned(dialect, "world")
    assert {"/cmd_vel", "/imu", "/joint_states", "/odom", "/scan", "/tf"} <= set(sim.topics)
    assert (sim.read("/scan").header.frame_id, sim.read("/odom").child_frame_id) == ("base_scan", "base_footprint")


@each_burger
def test_two_in_different_namespaces_drive_independently(spawned, corpus, dialect):
    sim, first = spawned(dialect, "world", name="a", namespace="a")
    second = sim.spawn(corpus / BURGERS[dialect], name="b", namespace="b", pose=Pose.from_xyz_rpy(-2, 0.5, 0.01))
    sim.publish("/a/cmd_vel", twist(0.2))
    sim.publish("/b/cmd_vel", twist(-0.05))
    sim.run(2)
    assert (first.linear_velocity[0], second.linear_velocity[0]) == approx((0.2, -0.05), rel=0.03)


@each_burger
def test_spawned_a_little_inside_the_ground_it_is_not_thrown(spawned, dialect):
    sim, robot = spawned(dialect, "world", Pose.from_xyz_rpy(-2, -0.5, -0.03))
    heights = []
    for _ in range(500):
        sim.run(0.01)
        heights.append(robot.pose.position[2])
    assert max(heights) < heights[-1] + 0.005
    assert heights[-1] == approx(0.005, abs=0.01)
