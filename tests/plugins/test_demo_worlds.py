"""Gazebo's own demo worlds do what they are there to show, given the commands in their comments."""

from math import cos, exp, sin, tan

import numpy as np
import pytest
from helpers.small_worlds import twist
from pytest import approx

import bandstand

BLUE, GREEN = "/model/vehicle_blue", "/model/vehicle_green"


def velocity(frame):
    """Its speed ahead and its turn rate."""
    motion = frame.motion()
    return motion.linear_velocity[0], motion.angular_velocity[2]


def send(sim, topic, message, seconds):
    sim.publish(topic, message)
    sim.run(seconds)


@pytest.mark.parametrize("name", ["gz_sim-diff_drive", "gz_sim_fortress-diff_drive"])
def test_differential_drives_follow_their_commands_within_their_limits(demo, name):
    sim = demo(name)
    sim.publish(f"{BLUE}/cmd_vel", twist(0.5, 0.05))
    send(sim, f"{GREEN}/cmd_vel", twist(1.0, -0.1), 1.5)
    assert velocity(sim.model("vehicle_blue")) == approx((0.5, 0.05), rel=0.02)
    assert velocity(sim.model("vehicle_green")) == approx((0.5, -0.1), rel=0.02)


def test_a_skid_steer_turns_but_less_than_its_encoders_say(demo):
    sim = demo("gz_sim-diff_drive_skid")
    send(sim, f"{BLUE}/cmd_vel", twist(0.5, 0.05), 2)
    speed, turn_rate = velocity(sim.model("vehicle_blue"))
    assert speed == approx(0.5, rel=0.02)
    assert 0.015 < turn_rate < sim.read(f"{BLUE}/odometry").twist.twist.angular.z == approx(0.05)


@pytest.mark.parametrize("name", ["diff_drive", "skid_steer_drive"])
def test_ros_drives_go_straight_and_then_turn(demo, name):
    sim = demo(f"gazebo_ros_pkgs-{name}")
    send(sim, "/demo/cmd_demo", twist(1.0), 2)
    assert sim.read("/demo/odom_demo").pose.pose.position.x == approx(1.5, rel=0.02)  # a second to reach 1 m/s
    send(sim, "/demo/cmd_demo", twist(0, 0.1), 1.5)
    assert sim.read("/demo/odom_demo").twist.twist.angular.z == approx(0.1, rel=0.05)


@pytest.mark.parametrize(("name", "gain"), [("pioneer2dx", -1), ("pioneer3at", 2)])
def test_the_pioneers_drive(demo, name, gain):
    sim = demo(f"gazebo_models-{name}")
    send(sim, next(topic for topic in sim.topics if topic.endswith("vel_cmd")), twist(0.3, 0.3 / gain), 4)
    speed, turn_rate = velocity(sim.model(name))
    assert speed > 0.2
    assert 0.1 < turn_rate < 0.31


def test_gz_sims_car_steers_with_a_lag_of_a_second(demo):
    sim = demo("gz_sim-ackermann_steering")
    send(sim, f"{BLUE}/cmd_vel", twist(0.5, 0.1), 6)
    assert velocity(sim.model("vehicle_blue")) == approx((0.5, 0.1), rel=0.4)  # its wheelbase is given as 1 m, of 1.5
    assert tan(sim.joint("vehicle_blue::front_left_wheel_steering_joint").position) == approx(1 / (5 - 0.5), rel=0.01)
    assert any("wheelbase is 1 m" in each.message for each in sim.findings)


def test_the_prius_drives_the_circle_of_its_steering_angle(demo):
    sim = demo("gazebo_ros_pkgs-ackermann_drive")
    send(sim, "/demo/cmd_demo", twist(1.0, 0.1), 3)
    motion = sim.read("/demo/odom_demo").twist.twist
    assert (motion.linear.x, motion.angular.z) == approx((1, tan(0.1) / 2.86), rel=0.03)
    assert sim.read("/demo/steerangle_demo").data == approx(0.1, rel=0.03)
    assert sim.read("/demo/distance_demo").data == approx(3, rel=0.1)


def test_the_tricycle_speeds_up_at_its_limit_and_steers(demo):
    sim = demo("gazebo_ros_pkgs-tricycle_drive")
    send(sim, "/demo/cmd_demo", twist(1.0), 1)
    assert velocity(sim.model("tricycle"))[0] == approx(5 * 0.15, rel=0.01)
    send(sim, "/demo/cmd_demo", twist(1.0, 0.3), 1.5)
    assert velocity(sim.model("tricycle"))[1] == approx(sin(0.3) / 0.9, rel=0.05)  # its fork is raked by 10°


def test_mecanum_wheels_go_diagonally(demo):
    sim = demo("gz_sim-mecanum_drive")
    start = sim.model("vehicle_blue").pose.position
    send(sim, f"{BLUE}/cmd_vel", {"linear": {"x": 0.5, "y": 0.5}}, 2)
    counted = sim.read(f"{BLUE}/odometry").pose.pose.position
    # Two wheels drive, with half the weight at a mu of 1, so they slip until the speed is reached at g / 2.
    travel = 0.5 * (2 - 0.5 * 2**0.5 / 4.9 / 2)
    assert sim.model("vehicle_blue").pose.position - start == approx([travel, travel, 0], abs=0.002)
    assert (counted.x, counted.y) == approx((0.975, 0.975), abs=0.002)
    send(sim, f"{BLUE}/cmd_vel", {"linear": {"y": 0.5}, "angular": {"z": 0.2}}, 1)
    assert velocity(sim.model("vehicle_blue")) == approx((0, 0.2), abs=0.01)


def test_planar_move_slides_and_turns_a_box(demo):
    sim = demo("gazebo_ros_pkgs-planar_move")
    send(sim, "/demo/cmd_demo", twist(1.0), 1)
    assert sim.model("box").pose.position == approx([1, 0, 0.5], abs=0.015)  # friction takes μ g dt in each step
    send(sim, "/demo/cmd_demo", twist(0, 0.1), 1)
    assert sim.model("box").pose.rpy == approx([0, 0, 0.1], abs=0.012)


def test_velocity_control_moves_both_vehicles(demo):
    sim = demo("gz_sim-velocity_control")
    send(sim, f"{BLUE}/cmd_vel", twist(0.5, 0.05), 1)
    assert velocity(sim.model("vehicle_blue")) == approx((0.5, 0.05), abs=0.015)
    assert velocity(sim.model("vehicle_green")) == approx((0.3, -0.1), abs=0.015)


def test_velocity_control_takes_a_command_in_a_links_axes(demo):
    sim, links = demo("gz_sim-pendulum_links"), "/model/double_pendulum_with_base/link"
    sim.model("double_pendulum_with_base").set_pose(bandstand.Pose((0, 0, 5)))  # clear of the ground
    send(sim, f"{links}/lower_link/cmd_vel", {"angular": {"x": 0.5}}, 0.2)
    assert sim.link("double_pendulum_with_base::base").angular_velocity[0] == approx(0.5, abs=0.05)
    send(sim, f"{links}/upper_link/cmd_vel", {"linear": {"x": 0.2}, "angular": {"x": 0.5}}, 0.2)
    assert sim.link("double_pendulum_with_base::base").linear_velocity[0] == approx(0.2, abs=0.03)


def test_keys_run_the_conveyor_and_its_box(demo):
    sim = demo("gz_sim-conveyor")
    sim.run(1)
    for key, speed in ((87, 1), (88, -1), (83, 0)):
        send(sim, "/keyboard/keypress", key, 1)
        assert sim.model("box").linear_velocity == approx([speed, 0, 0], abs=0.02)


def test_the_slipping_tricycle_falls_behind_by_its_slip_ratio(demo):
    sim = demo("gz_sim-trisphere_cycle_wheel_slip")
    sim.run(2)
    firm, slipping = (sim.model(f"trisphere_cycle{index}") for index in (0, 1))
    pull = -sim.gravity[0] * slipping.mass / 2
    assert firm.linear_velocity[0] == approx(2 * 0.15, rel=0.01)
    assert slipping.linear_velocity[0] == approx(2 * 0.15 * (1 - pull / 32), rel=0.03)


def test_joint_controllers_reach_their_speeds(demo):
    sim = demo("gz_sim-joint_controller")
    sim.run(0.1)
    assert sim.joint("joint_controller_demo::j1").velocity == approx(5)
    for model in ("joint_controller_demo", "joint_controller_demo_2"):
        send(sim, f"/model/{model}/joint/j1/cmd_vel", 10.0, 1)
        assert sim.joint(f"{model}::j1").velocity == approx(10, rel=0.01)


def test_a_joint_force_spins_the_rotor_up_until_it_is_ended(demo):
    sim, topic = demo("gz_sim-apply_joint_force"), "/model/joint_force_example/joint/j1/cmd_force"
    joint = sim.joint("joint_force_example::j1")
    send(sim, topic, 0.001, 0.5)
    assert joint.effort == approx(0.001)
    speed = joint.velocity
    send(sim, topic, 0.0, 0.5)
    assert speed > 0.1
    assert joint.velocity <= speed * 1.001


def test_link_wrenches_push_kick_and_end(demo):
    sim, topic = demo("gz_sim-apply_link_wrench"), "/world/apply_link_wrench/wrench"
    box, cylinder = sim.model("box"), sim.model("cylinder")
    sim.run(1)
    assert box.linear_velocity[0] < -0.1
    kick = {"entity": {"name": "cylinder", "type": 2}, "wrench": {"force": {"y": 1000, "z": 10000}}}
    send(sim, topic, kick, 0.002)
    assert cylinder.linear_momentum == approx([0, 1, 10], abs=0.1)
    send(sim, f"{topic}/clear", {"name": "box", "type": 2}, 1)
    assert box.linear_velocity == approx([0, 0, 0], abs=0.01)


def test_ros_forces_act_in_the_worlds_axes_or_the_links(demo):
    sim = demo("gazebo_ros_pkgs-force")
    for frame in ("world", "link"):
        (model,) = [each.model for each in sim.plugins.values() if each.settings.force_frame == frame]
        sim.reset()
        send(sim, f"/demo/{frame}/force_demo", {"force": {"x": 10.0}}, 0.5)
        heading = model.link("link").pose.rpy[2] if frame == "link" else 0
        direction = model.linear_velocity / np.linalg.norm(model.linear_velocity)
        assert direction == approx([cos(heading), sin(heading), 0], abs=0.05)


def test_breadcrumbs_ride_along_until_they_are_dropped(demo):
    sim = demo("gz_sim-detachable_joint")
    states = sim.collect("/B1/state")
    send(sim, f"{BLUE}/cmd_vel", twist(0.5), 1)
    assert [sim.model(name).linear_velocity[0] for name in ("B1", "B2")] == approx([0.5, 0.5], abs=0.02)
    send(sim, "/B1/detach", {}, 1.5)
    assert [sim.model(name).linear_velocity[0] for name in ("B1", "B2")] == approx([0, 0.5], abs=0.02)
    send(sim, "/B1/attach", {}, 0.01)
    assert [each.data for each in states] == ["attached", "detached", "attached"]


def test_the_vacuum_gripper_draws_the_balls_in(demo):
    sim = demo("gazebo_ros_pkgs-vacuum_gripper")
    assert not sim.read("/demo/grasping_demo").data
    assert sim.call("/demo/switch_demo", {"data": True}).success
    sim.run(1.5)
    assert sim.read("/demo/grasping_demo").data
    assert all(np.linalg.norm(sim.model(f"ball{number}").pose.position) < 0.2 for number in (1, 2, 3, 4))


def test_p3d_measures_the_box_from_the_sphere(demo):
    sim = demo("gazebo_ros_pkgs-p3d")
    messages = sim.collect("/demo/p3d_demo")
    sim.run(2)
    assert len(messages) == 2
    assert messages[-1].pose.pose.position.x == approx(10 - 3, abs=1e-3)
    assert 0 < abs(messages[-1].twist.twist.linear.x) < 0.05


def test_the_pendulums_poses_follow_its_links(demo):
    sim = demo("gz_sim-pose_publisher")
    sim.run(0.5)
    transforms = sim.read("/model/double_pendulum_with_base/pose").transforms
    assert len(transforms) == 3
    for each in transforms:
        expected = sim.model(each.header.frame_id).pose.inverse() @ sim.link(each.child_frame_id).pose
        assert each.transform.translation.xyz == approx(expected.xyz)


def test_the_white_box_tells_of_its_touch_three_seconds_after_landing(demo):
    sim, times = demo("gz_sim-touch_plugin"), []
    sim.subscribe("/white_touches_only_green/touched", lambda _: times.append(sim.time))
    sim.run(8)
    assert times == approx([(2 * 2.75 / 9.8) ** 0.5 + 3], abs=0.1)


def test_batteries_drain_once_their_vehicles_move_and_recharge(demo):
    sim, battery = (
        demo("gz_sim-linear_battery_demo", reported=["<power_load> more than once"]),
        "battery/linear_battery",
    )
    sim.run(0.5)
    assert sim.read(f"{BLUE}/{battery}/state").percentage == 100
    send(sim, f"{BLUE}/cmd_vel", twist(6, 0.4), 2)
    assert sim.read(f"{BLUE}/{battery}/state").current == approx(6.6 / 12.592 * (1 - exp(-2)), rel=0.01)
    assert sim.read(f"{GREEN}/{battery}/state").percentage == 1  # it lacks <fix_issue_225>
    send(sim, f"{BLUE}/{battery}/recharge/start", True, 0.1)
    assert sim.read(f"{BLUE}/{battery}/state").power_supply_status == 1
