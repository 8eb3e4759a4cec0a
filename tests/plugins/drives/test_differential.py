from math import cos, pi, sin

import pytest
from helpers.small_worlds import RADIUS, TRACK, drive, plugin, rover, twist, world
from pytest import approx

import bandstand
from bandstand import InputError, Pose

JOINTS = {"left_joint": "left_joint", "right_joint": "right_joint"}
GZ = {**JOINTS, "wheel_separation": TRACK, "wheel_radius": RADIUS}
ROS_2 = {
    **JOINTS,
    "wheel_separation": TRACK,
    "wheel_diameter": 2 * RADIUS,
    "publish_odom": True,
    "publish_odom_tf": True,
}
ROS_1 = {"leftJoint": "left_joint", "rightJoint": "right_joint", "wheelSeparation": TRACK, "wheelDiameter": 2 * RADIUS}
ROS = "libgazebo_ros_diff_drive.so"
REMAPPED = "<ros><namespace>/demo</namespace><remapping>cmd_vel:=go</remapping></ros>"


def planar(message):
    position, turn = message.pose.pose.position, message.pose.pose.orientation
    return [position.x, position.y, Pose(quaternion=(turn.w, turn.x, turn.y, turn.z)).rpy[2]]


@pytest.mark.parametrize(
    ("element", "command", "odometry"),
    [
        (plugin("gz-sim-diff-drive-system", **GZ), "/model/rover/cmd_vel", "/model/rover/odometry"),
        (plugin("libignition-gazebo-diff-drive-system.so", **GZ, topic="go"), "/go", "/model/rover/odometry"),
        (plugin("ignition-gazebo6-diff-drive-system", **GZ, odom_topic="o"), "/model/rover/cmd_vel", "/o"),
        (plugin(ROS, **ROS_2), "/cmd_vel", "/odom"),
        (plugin(ROS, REMAPPED, **ROS_2), "/demo/go", "/demo/odom"),
        (plugin(ROS, **ROS_1, robotNamespace="r1", odometrySource="encoder"), "/r1/cmd_vel", "/r1/odom"),
    ],
)
def test_every_spelling_drives_the_circle_that_it_is_told(element, command, odometry):
    sim = bandstand.load(world(rover(element)))
    sim.publish(command, twist(0.2, 0.5))
    sim.run(4)
    pose, circle = sim.model("rover").pose, [0.4 * sin(2), 0.4 * (1 - cos(2)), 2]
    assert [*pose.position[:2], pose.rpy[2]] == approx(circle, abs=0.02)  # the wheels slip as it starts
    assert not [each for each in sim.findings if "plugin" in each.message or "drive" in each.message]
    message = sim.read(odometry)
    assert planar(message) == approx(circle, abs=0.02)
    assert (message.twist.twist.linear.x, message.twist.twist.angular.z) == approx((0.2, 0.5), rel=0.01)


def test_classics_own_drive_turns_clockwise_for_a_positive_yaw():
    sim = bandstand.load(world(rover(plugin("libDiffDrivePlugin.so", **JOINTS))))
    sim.publish("/gazebo/test/rover/vel_cmd", twist(0.2, 0.5))
    sim.run(4)
    pose = sim.model("rover").pose
    assert [*pose.position[:2], pose.rpy[2]] == approx([0.4 * sin(2), -0.4 * (1 - cos(2)), -2], abs=0.02)


def test_ros_2s_drive_keeps_its_topics_whatever_tags_name_others():
    sim = bandstand.load(world(rover(plugin(ROS, **ROS_2, command_topic="go", odometry_topic="odom"))))
    assert {"/cmd_vel", "/odom"} <= set(sim.topics)
    assert "/go" not in sim.topics
    (finding,) = [each for each in sim.findings if "never reads" in each.message]
    assert "cmd_vel:=NAME" in finding.message


@pytest.mark.parametrize(
    ("element", "variances"),
    [
        (plugin("gz-sim-diff-drive-system", **GZ, odom_topic="odom"), (0, 0)),
        (plugin(ROS, **ROS_1), (1e-5, 0)),
        (plugin(ROS, **ROS_2), (1e-5, 1e-5)),
    ],
)
def test_odometry_has_the_covariances_that_its_gazebo_fills_in(element, variances):
    message = bandstand.load(world(rover(element))).read("/odom")
    assert (message.pose.covariance[0], message.twist.covariance[0]) == variances


@pytest.mark.parametrize(("source", "start"), [(0, [0, 0, 0]), (1, [3, 1, 0.5])])
def test_encoders_count_from_the_start_and_world_odometry_from_the_origin(source, start):
    sim = bandstand.load(world(rover(plugin(ROS, **ROS_2, odometry_source=source), pose="3 1 0 0 0 0.5")))
    assert planar(sim.read("/odom")) == approx(start)


def test_tf_carries_the_odometry_and_the_wheels():
    sim = bandstand.load(world(rover(plugin(ROS, **ROS_2, publish_wheel_tf=True, robot_base_frame="base"))))
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(1)
    transforms = {(each.header.frame_id, each.child_frame_id): each.transform for each in sim.read("/tf").transforms}
    assert list(transforms) == [("odom", "base"), ("base", "left"), ("base", "right")]
    assert transforms["odom", "base"].translation.x == sim.read("/odom").pose.pose.position.x
    assert transforms["base", "left"].translation.y == approx(TRACK / 2)


def test_speed_and_acceleration_limits_hold():
    sim = bandstand.load(world(rover(drive(max_velocity=0.5, max_acceleration=0.5, min_linear_acceleration=-1))))
    speeds = []
    for command, seconds in ((3, 0.4), (3, 1), (0, 0.2), (0, 1)):
        sim.publish("/cmd_vel", twist(command))
        sim.run(seconds)
        speeds.append(sim.model("rover").linear_velocity[0])
    assert speeds == approx([0.2, 0.5, 0.3, 0], abs=0.005)


def test_the_ros_limit_is_on_each_wheels_rim():
    sim = bandstand.load(world(rover(plugin(ROS, **ROS_2, max_wheel_acceleration=0.5))))
    sim.publish("/cmd_vel", twist(0.3, 0.4 / TRACK))
    sim.run(0.6)
    rims = [sim.joint(f"rover::{side}_joint").velocity * RADIUS for side in ("left", "right")]
    assert rims == approx([0.1, 0.3], abs=0.002)


def test_the_torque_limit_decides_how_fast_it_speeds_up():
    sim = bandstand.load(world(rover(plugin(ROS, **ROS_2, max_wheel_torque=0.05))))
    sim.publish("/cmd_vel", twist(5))
    sim.run(1)
    moving_mass = 3.4 + 2 * 2e-4 / RADIUS**2
    assert sim.model("rover").linear_velocity[0] == approx(2 * 0.05 / RADIUS / moving_mass, rel=0.01)


def test_a_disabled_drive_stops_and_ignores_commands():
    sim = bandstand.load(world(rover()))
    sim.publish("/cmd_vel", twist(0.2), rate=10)
    sim.publish("/model/rover/enable", False)
    sim.run(1)
    assert sim.model("rover").pose.position[0] == approx(0, abs=1e-3)


@pytest.mark.parametrize(("wrong", "built"), [({"wheel_separation": 0.4}, "0.3 m"), ({"wheel_radius": 0.1}, "0.05 m")])
def test_a_size_that_disagrees_with_the_geometry_is_a_finding(wrong, built, tmp_path):
    file = tmp_path / "world.sdf"
    file.write_text(world(rover("\n\n" + drive(**wrong))))
    (finding,) = [each for each in bandstand.load(file).findings if "the drive's" in each.message]
    assert (finding.file, finding.line) == (str(file), 3)
    assert next(iter(wrong)).replace("_", " ") in finding.message
    assert built in finding.message


def test_a_negative_radius_is_refused():
    with pytest.raises(InputError, match="<wheel_radius> of plugin 'drive' must be above 0 m"):
        bandstand.load(world(rover(drive(wheel_radius=-1))))


AXIS = "<xyz>0 1 0</xyz>"


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (rover().replace(AXIS, "<xyz>1 0 0</xyz>"), "'left_joint' and 'right_joint' is across the axle"),
        (rover().replace(f"0 0 0 {pi / 2} 0 0", "0 0 0 0 0 0"), "is across its wheel's cylinder"),
        (rover().replace(AXIS, "<xyz>0 -1 0</xyz>", 1), "of 'left_joint' points from the left wheel to the right"),
        (rover(drive(left_joint="right_joint", right_joint="left_joint")), "swap the drive's left and right joints"),
    ],
    ids=["no axis", "lying flat", "one reversed", "swapped"],
)
def test_wheels_that_are_mounted_wrongly_do_not_drive_the_circle_and_are_a_finding(model, said):
    sim = bandstand.load(world(model))
    (finding,) = [each.message for each in sim.findings if each.message.startswith("the axis of")]
    assert said in finding
    assert not [each for each in sim.findings if "Set it to 0" in each.message]
    sim.publish("/cmd_vel", twist(0.2, 0.5))
    sim.run(4)
    assert sim.model("rover").pose.position[:2] != approx([0.4 * sin(2), 0.4 * (1 - cos(2))], abs=0.1)


def test_a_robot_whose_front_is_its_minus_x_is_no_finding():
    model = rover(drive(left_joint="right_joint", right_joint="left_joint")).replace(AXIS, "<xyz>0 -1 0</xyz>")
    assert not [each for each in bandstand.load(world(model)).findings if each.message.startswith("the axis of")]
