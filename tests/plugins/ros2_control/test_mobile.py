from math import atan, cos, sin

import pytest
from helpers.controlled_robots import settings, switch
from helpers.small_worlds import inertial, rover, sdf, tags, twist
from pytest import approx

import bandstand

DIFFERENTIAL = {
    "type": "diff_drive_controller/DiffDriveController",
    "left_wheel_names": ["left_joint"],
    "right_wheel_names": ["right_joint"],
}


def on_blocks(tmp_path, names, base, **options):
    """Bare joints, for checking what a controller tells each."""
    joints = "".join(
        f"<link name='{name}_link'>{inertial(1, 0.01)}</link><joint name='{name}' type='revolute'>"
        f"{tags(parent='world', child=name + '_link')}<axis><xyz>0 0 1</xyz></axis></joint>"
        for name in names
    )
    sim = bandstand.load(
        sdf(f"<model name='base'>{joints}</model>"), controllers=settings(tmp_path, base=base), **options
    )
    return sim, [sim.joint(f"base::{name}") for name in names]


@pytest.mark.parametrize("open_loop", [False, True])
def test_a_differential_base_drives_an_arc_and_knows_it(tmp_path, open_loop):
    sim = bandstand.load(sdf(rover("")), controllers=settings(tmp_path, base={**DIFFERENTIAL, "open_loop": open_loop}))
    sim.publish("/base/cmd_vel", twist(0.2, 0.4), rate=10)
    sim.run(3)
    arc, reckoned = (0.5 * sin(1.2), 0.5 * (1 - cos(1.2))), sim.read("/base/odom").pose.pose.position
    assert (reckoned.x, reckoned.y) == approx(arc, abs=1e-3)
    assert sim.model("rover").pose.position[:2] == approx(arc, abs=0.02)


def test_each_side_of_a_reversal_has_its_own_limit_and_silence_stops_it(tmp_path):
    limits = {"max_acceleration": 1.0, "max_deceleration": -2.0, "max_acceleration_reverse": -0.5, "max_velocity": 0.5}
    base = {
        **DIFFERENTIAL,
        "wheel_separation": 1.0,
        "wheel_radius": 1.0,
        "cmd_vel_timeout": 1.0,
        "linear": {"x": limits},
    }
    sim, (wheel, _) = on_blocks(tmp_path, ["left_joint", "right_joint"], base)
    for command, seconds, speed in ((3, 0.25, 0.25), (3, 0.5, 0.5), (-3, 0.75, -0.25), (None, 0.5, 0)):
        if command:
            sim.publish("/base/cmd_vel", twist(command))
        sim.run(seconds)
        assert wheel.velocity == approx(speed, abs=2e-3)


def test_mecanum_wheels_counter_rotate_to_go_sideways(tmp_path):
    corners = ["front_left", "front_right", "rear_left", "rear_right"]
    base = {f"{each}_wheel_command_joint_name": each for each in corners}
    base |= {"type": "mecanum_drive_controller/MecanumDriveController", "reference_timeout": 2.0}
    base["kinematics"] = {"wheels_radius": 0.1, "sum_of_robot_center_projection_on_X_Y_axis": 0.5}
    sim, wheels = on_blocks(tmp_path, corners, base)
    sim.publish("/base/reference", {"linear": {"y": 0.3}})
    sim.run(1)
    assert [wheel.velocity for wheel in wheels] == approx([-3, 3, 3, -3], abs=1e-4)
    assert sim.read("/base/odometry").pose.pose.position.y == approx(0.3, abs=1e-3)


def test_a_cars_inner_wheel_steers_more_and_rolls_less(tmp_path):
    base = {"type": "ackermann_steering_controller/AckermannSteeringController", "wheelbase": 2.0}
    base |= {"traction_joints_names": ["rr", "rl"], "steering_joints_names": ["fr", "fl"]}
    sim, joints = on_blocks(
        tmp_path, ["rr", "rl", "fr", "fl"], base | {"traction_track_width": 1.0, "traction_wheels_radius": 0.5}
    )
    sim.publish("/base/reference", twist(1, 0.25))
    sim.run(0.5)
    assert [each.velocity for each in joints[:2]] == approx([2 * 4.5 / 4, 2 * 3.5 / 4], abs=1e-4)
    assert [each.position for each in joints[2:]] == approx([atan(2 / 4.5), atan(2 / 3.5)], abs=1e-4)


def test_a_tricycle_waits_for_its_steering_before_it_turns_on_the_spot(tmp_path):
    base = {
        "type": "tricycle_controller/TricycleController",
        "traction_joint_name": "wheel",
        "steering_joint_name": "fork",
    }
    base |= {"wheelbase": 1.0, "wheel_radius": 0.25, "steering": {"max_velocity": 1.0}}
    sim, (wheel, fork) = on_blocks(tmp_path, ["wheel", "fork"], base)
    sim.publish("/base/cmd_vel", twist(0, 0.5), rate=10)
    sim.run(0.5)
    assert (fork.position, wheel.velocity) == approx((0.5, 2 * sin(0.5)), abs=0.04)
    sim.run(1.5)
    assert (fork.position, wheel.velocity) == approx((1.5708, 2), abs=1e-3)


def test_a_base_takes_its_speeds_from_one_controller_and_hands_its_wheels_to_others(tmp_path):
    loops = {
        f"{side}_loop": {
            "type": "pid_controller/PidController",
            "dof_names": [f"{side}_joint"],
            "command_interface": "velocity",
            "reference_and_state_interfaces": ["velocity"],
            "gains": {f"{side}_joint": {"i": 50.0, "feedforward_gain": 0.5}},
        }
        for side in ("left", "right")
    }
    base = DIFFERENTIAL | {f"{side}_wheel_names": [f"{side}_loop/{side}_joint"] for side in ("left", "right")}
    speeds = {"type": "velocity_controllers/JointGroupVelocityController", "joints": ["base/linear", "base/angular"]}
    sim = bandstand.load(sdf(rover("")), controllers=settings(tmp_path, speeds=speeds, base=base, **loops))
    sim.publish("/speeds/commands", [0.2, 0.4])
    sim.run(2)
    velocity = sim.read("/base/odom").twist.twist
    assert (velocity.linear.x, velocity.angular.z) == approx((0.2, 0.4), abs=1e-3)
    assert switch(sim, off=["speeds"]).ok
    sim.run(1)
    odometry = sim.read("/base/odom")
    assert odometry.twist.twist.linear.x == approx(0, abs=1e-3)
    assert odometry.pose.pose.position.x == approx(0.5 * sin(0.8), abs=0.01)


@pytest.mark.parametrize(("distro", "prefix"), [("jazzy", "r1/"), ("humble", "")])
def test_from_jazzy_on_the_mecanum_controllers_frames_have_its_namespace(tmp_path, monkeypatch, distro, prefix):
    monkeypatch.setenv("ROS_DISTRO", distro)
    corners = ["front_left", "front_right", "rear_left", "rear_right"]
    base = {f"{each}_wheel_command_joint_name": each for each in corners}
    base["type"] = "mecanum_drive_controller/MecanumDriveController"
    base["kinematics"] = {"wheels_radius": 0.1, "sum_of_robot_center_projection_on_X_Y_axis": 0.5}
    odometry = on_blocks(tmp_path, corners, base, namespace="r1")[0].read("/r1/base/odometry")
    assert (odometry.header.frame_id, odometry.child_frame_id) == (f"{prefix}odom", f"{prefix}base_link")
