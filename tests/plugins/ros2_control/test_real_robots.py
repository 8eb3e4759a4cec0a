"""The robots and demos of the corpus, each from its own unedited files."""

from math import cos, hypot, inf, log, sin

import numpy as np
import pytest
from helpers.controlled_robots import real, trajectory
from helpers.small_worlds import box, sdf, twist
from pytest import approx


def only_joint(sim, name):
    return next(model.joint(name) for model in sim.models.values() if name in model.joints)


def robot(sim):
    return next(model for model in sim.models.values() if model.joints)


@pytest.mark.parametrize(
    ("identifier", "file", "controller", "move", "lagging_rate"),
    [
        ("ur_simulation_gz-ur10", "", "joint_trajectory_controller", [0.8, 0.4, -0.9, 0.5, 0.6, -1], 500),
        (
            "ur_description-ur10",
            "ur_controllers.yaml",
            "joint_trajectory_controller",
            [0.8, -1, -0.4, 0.5, 0.6, -1],
            inf,
        ),
        ("moveit_resources-panda_ros2_control", "ros2_controllers.yaml", "panda_arm_controller", [0.4] * 7, inf),
        ("open_manipulator_gz-open_manipulator_x", "", "arm_controller", [0.7, -0.5, 0.3, 0.4], 100),
        ("open_manipulator_classic-open_manipulator_x", "", "arm_controller", [0.7, -0.5, 0.3, 0.4], inf),
        ("gz_ros2_control-cart_position", "", "joint_trajectory_controller", [-2], 1000),
    ],
)
def test_an_arm_ends_its_trajectory_within_a_milliradian(corpus, identifier, file, controller, move, lagging_rate):
    """gz_ros2_control closes a tenth of the error in each update. The share that is left follows from the cubic."""
    lag = -1 / (lagging_rate * log(0.9))
    sim = real(corpus, identifier, file, fixed=True)
    sim.run(0.2)
    state = sim.read(f"/{controller}/controller_state")
    names, end, rest = state.joint_names, state.feedback.positions + move, [0] * len(move)
    goal = sim.send_goal(
        f"/{controller}/follow_joint_trajectory", {"trajectory": trajectory((2, end, rest), names=names)}
    )
    sim.run(1)
    assert [only_joint(sim, name).position for name in names] == approx(
        end - np.array(move) * (0.5 + 0.75 * lag - 1.5 * lag**3), abs=2e-3
    )
    sim.run(1)
    assert [only_joint(sim, name).position for name in names] == approx(
        end - np.array(move) * 1.5 * (lag**2 - lag**3), abs=1e-3
    )
    sim.run(5 * lag)
    goal.wait(0.2)
    assert goal.status == "succeeded"
    assert [only_joint(sim, name).position for name in names] == approx(end, abs=1e-3)


def test_the_2f_85_opens_and_closes_with_all_its_knuckles(corpus):
    sim = real(corpus, "robotiq-2f_85", "robotiq_controllers.yaml", fixed=True)
    hand = robot(sim)
    tips = [hand.link(f"robotiq_85_{side}_finger_tip_link") for side in ("left", "right")]
    gaps = []
    for position in (0.0, 0.7929):
        result = sim.send_goal("/robotiq_gripper_controller/gripper_cmd", {"command": {"position": [position]}}).wait(5)
        assert result.reached_goal
        sim.run(0.2)
        assert [abs(joint.position) for joint in hand.joints.values() if joint.type != "fixed"] == approx(
            [position] * 6, abs=2e-3
        )
        gaps.append(np.linalg.norm(tips[0].pose.position - tips[1].pose.position))
    assert gaps[0] - gaps[1] == approx(0.085, abs=0.002)


@pytest.mark.parametrize(
    ("identifier", "file", "controller", "position"),
    [
        ("moveit_resources-panda_ros2_control", "ros2_controllers.yaml", "panda_hand_controller", 0.03),
        ("open_manipulator_gz-open_manipulator_x", "", "gripper_controller", 0.018),
        ("open_manipulator_classic-open_manipulator_x", "", "gripper_controller", 0.018),
    ],
)
def test_both_fingers_of_a_hand_open(corpus, identifier, file, controller, position):
    sim = real(corpus, identifier, file, fixed=True)
    assert sim.send_goal(f"/{controller}/gripper_cmd", {"command": {"position": position}}).wait(3).reached_goal
    sim.run(0.5)
    fingers = [joint.position for joint in robot(sim).joints.values() if joint.type == "prismatic"]
    assert fingers == approx([position] * 2, abs=2e-4)


def test_the_husky_ramps_up_drives_and_stops_when_commands_do(corpus):
    sim = real(corpus, "husky-husky")
    sim.run(0.5)
    sim.publish("/husky_velocity_controller/cmd_vel_unstamped", twist(0.5), rate=10)
    sim.run(3)
    assert robot(sim).pose.position[0] == approx(1.5 - 0.5**2 / 2, rel=0.02)
    sim.publish("/husky_velocity_controller/cmd_vel_unstamped", twist(0.5))
    sim.run(2)
    assert robot(sim).pose.position[0] == approx(1.75, rel=0.02)
    assert sim.read("/husky_velocity_controller/odom").pose.pose.position.x == approx(1.75, rel=0.005)


def test_rrbot_goes_where_its_pids_balance_gravity(corpus):
    sim = real(corpus, "gazebo_ros_demos-rrbot", "rrbot_control.yaml")
    sim.publish("/rrbot/joint1_position_controller/command", 0.5)
    sim.publish("/rrbot/joint2_position_controller/command", -0.5)
    sim.run(6)
    state = sim.read("/rrbot/joint_states")
    first, second = state.position
    upper = 9.8 * 0.45 * sin(first + second)  # each link has 1 kg, 0.45 m along it; the camera and lidar add a little
    assert first == approx(0.5 + (9.8 * (0.45 + 0.9) * sin(first) + upper) / 100, abs=0.02)
    assert state.effort == approx(100 * (np.array([0.5, -0.5]) - state.position), abs=0.05)


def test_the_cart_takes_a_velocity_and_its_imu_is_broadcast(corpus):
    sim = real(corpus, "gz_ros2_control-cart_velocity")
    readings = sim.collect("/imu_sensor_broadcaster/imu")
    sim.publish("/velocity_controller/commands", [1.0])
    sim.run(1)
    assert only_joint(sim, "slider_to_cart").position == approx(1, abs=0.01)
    assert (readings[-1].header.frame_id, readings[-1].linear_acceleration.z) == ("imu", approx(9.8, abs=1e-3))


def test_an_effort_accelerates_the_cart(corpus):
    sim = real(corpus, "gz_ros2_control-cart_effort")
    cart = only_joint(sim, "slider_to_cart")
    sim.publish("/effort_controller/commands", [3.0])
    sim.run(1)
    assert cart.position == approx(1 + 3 / cart.child.mass / 2, rel=0.01)


def test_the_pendulum_swings_freely_and_the_effort_gives_the_momentum(corpus):
    sim = real(corpus, "gz_ros2_control-pendulum_effort")
    sim.publish("/effort_controller/commands", [10.0])
    sim.run(0.5)
    assert robot(sim).linear_momentum[0] == approx(5, rel=0.02)
    assert abs(only_joint(sim, "cart_to_pendulum").position) > 0.01


def test_the_demo_grippers_left_finger_mimics_its_right(corpus):
    sim = real(corpus, "gz_ros2_control-gripper_mimic_joint_position")
    assert sim.read("/joint_states").position == approx([0.15, 0.15])
    sim.publish("/gripper_controller/commands", [0.3])
    sim.run(0.5)
    assert sim.read("/joint_states").position == approx([0.3 - 0.15 * 0.9**50] * 2, abs=1e-4)


@pytest.mark.parametrize(
    ("demo", "command", "odometry"),
    [
        ("diff_drive", "diff_drive_base_controller/cmd_vel", "diff_drive_base_controller/odom"),
        ("tricycle_drive", "tricycle_controller/cmd_vel", "tricycle_controller/odom"),
        ("ackermann_drive", "ackermann_steering_controller/reference", "ackermann_steering_controller/odometry"),
    ],
)
def test_a_demo_vehicle_drives_the_commanded_arc(corpus, demo, command, odometry):
    sim = real(corpus, f"gz_ros2_control-{demo}")
    sim.publish(command, twist(0.5, 0.1), rate=10)
    sim.run(2)
    before = robot(sim).pose
    sim.run(3)
    moved = before.inverse() @ robot(sim).pose
    turn = -0.3 if any("points down" in each.message for each in sim.findings) else 0.3
    assert moved.rpy[2] == approx(turn, rel=0.1)
    assert hypot(*moved.position[:2]) == approx(5 * hypot(sin(0.3), 1 - cos(0.3)), rel=0.05)
    velocity = sim.read(odometry).twist.twist
    assert (velocity.linear.x, velocity.angular.z) == approx((0.5, 0.1), rel=0.01)


def test_the_three_robots_of_gz_sims_trajectory_demo(corpus):
    sim = real(corpus, "gz_sim-joint_trajectory_controller")
    names = {kind: [f"RR_{kind}_control_joint{n}" for n in (1, 2)] for kind in ("position", "velocity", "effort")}
    progress = sim.collect("/model/RR_position_control/joint_trajectory_progress")
    sim.run(2)
    assert [only_joint(sim, name).position for name in names["position"]] == approx([0.7854, -1.5708], abs=0.05)
    points = (0.25, [-0.7854, 1.5708]), (0.5, [-1.5708, 0]), (0.75, [-1.5708, -1.5708]), (1, [0, 0])
    sim.publish("/model/RR_position_control/joint_trajectory", trajectory(*points, names=names["position"]))
    points = (
        (0.05, [], [0.7854, -0.7854]),
        (1.05, [], [1.5708, 0]),
        (3, [], [2.3562, -1.5708]),
        (5, [], [3.1416, -3.1416]),
    )
    sim.publish("/model/RR_velocity_control/joint_trajectory", trajectory(*points, names=names["velocity"]))
    pushes = [{"time_from_start": t, "effort": e} for t, e in ((1, [1, 0.5]), (1.5, [2.5, 1.5]), (1.75, [-0.4, -0.2]))]
    sim.publish("/custom_topic_effort_control", {"joint_names": names["effort"], "points": pushes})
    sim.run(5)
    assert [only_joint(sim, name).position for name in names["position"]] == approx([0, 0], abs=0.05)
    assert [only_joint(sim, name).velocity for name in names["velocity"]] == approx([3.1416, -3.1416], abs=0.05)
    assert [only_joint(sim, name).effort for name in names["effort"]] == approx([-0.4, -0.2])
    assert [each.data for each in progress] == [0.25, 0.5, 0.75, 1]


def test_the_pose_trajectory_demo_puts_its_pendulum_level(corpus):
    sim = real(corpus, "gazebo_ros_pkgs-joint_pose_trajectory")
    sim.publish(
        "/demo/set_trajectory_demo", trajectory((0, [-1.57]), names=["upper_joint"], header={"frame_id": "world"})
    )
    sim.run(0.5)
    assert only_joint(sim, "upper_joint").position == approx(-1.57)


def test_the_2f_85_stalls_on_a_block_and_holds_it_up(corpus):
    knuckle = "robotiq_85_left_knuckle_joint"
    sim = real(corpus, "robotiq-2f_85", "robotiq_controllers.yaml", fixed=True, joint_positions={knuckle: 0})
    hand = robot(sim)
    sim.set_gravity((0, 0, 0))
    block = sim.spawn(sdf(box("block", f"0 0 {hand.pose.position[2] + 0.14} 0 0 0", size="0.04 0.02 0.02")))
    goal = sim.send_goal("/robotiq_gripper_controller/gripper_cmd", {"command": {"position": [0.79], "effort": [5]}})
    result = goal.wait(4)
    assert (goal.status, result.stalled, result.state.effort[0]) == ("succeeded", True, approx(5))
    height = block.pose.position[2]
    sim.set_gravity((0, 0, -9.8))
    sim.run(2)
    assert block.pose.position[2] == approx(height, abs=5e-4)


@pytest.mark.parametrize("fixed", [False, True])
def test_a_mock_arm_that_nothing_holds_is_reported(corpus, fixed):
    sim = real(corpus, "moveit_resources-panda_ros2_control", "ros2_controllers.yaml", fixed=fixed)
    assert any("may topple" in each.message for each in sim.findings) != fixed
