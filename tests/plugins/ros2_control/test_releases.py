"""What depends on the control plugin and the release of ROS. The values are those of their sources."""

from math import exp, log

import pytest
from helpers.controlled_robots import arm, gantry, hardware, joint_interfaces, settings, trajectory
from helpers.small_worlds import box, plugin, rover, sdf, tags, twist
from pytest import approx

import bandstand
from bandstand.plugins.ros2_control.gains import GainSettings
from bandstand.plugins.ros2_control.host import LoopState
from bandstand.plugins.ros2_control.pid import pid_output

GZ, IGNITION, CLASSIC = "gz_ros2_control-system", "ign_ros2_control-system", "libgazebo_ros2_control.so"
POSITIONS = {"type": "position_controllers/JointGroupPositionController", "joints": ["a"]}


@pytest.fixture(autouse=True)
def no_ros(monkeypatch):
    monkeypatch.delenv("ROS_DISTRO", raising=False)


def under(filename, file, inside=""):
    every = hardware(*(joint_interfaces(name, "position", "velocity", "effort") for name in "ab"))
    return bandstand.load(gantry(every + plugin(filename, tags(parameters=file) + inside)))


@pytest.mark.parametrize(
    ("filename", "inside", "left"),
    [(GZ, "", 0.9), (IGNITION, tags(position_proportional_gain=0.2), 0.8), (CLASSIC, "", 0)],
)
def test_a_position_interface_closes_its_share_of_the_error_in_each_update(tmp_path, filename, inside, left):
    sim = under(filename, settings(tmp_path, {"update_rate": 50}, go=POSITIONS), inside)
    sim.publish("/go/commands", {"data": [0.002]})
    for updates in (5, 10):
        sim.run(0.1)
        assert sim.joint("gantry::a").position == approx(0.002 * (1 - left**updates), rel=0.005)


def test_a_trajectory_is_followed_with_that_lag_and_ends_at_its_goal(tmp_path):
    sim = under(GZ, settings(tmp_path, arm=arm()))
    path = trajectory((2, [1, 0], [0, 0]))
    goal = sim.send_goal("/arm/follow_joint_trajectory", {"trajectory": path})
    sim.run(1)
    lag = -0.01 / log(0.9)  # The cubic is 3 t² / 4 - t³ / 4, and each derivative adds a term.
    expected = 0.5 - 0.75 * lag + 1.5 * lag**3 - (1.5 * lag**2 + 1.5 * lag**3) * exp(-1 / lag)
    assert sim.joint("gantry::a").position == approx(expected, abs=1e-4)
    goal.wait(3)
    assert (goal.status, sim.joint("gantry::a").position) == ("succeeded", approx(1, abs=0.002))


@pytest.mark.parametrize(("more", "effort"), [({}, 100), ({"max_effort_interface": "a/effort"}, 30)])
def test_under_gazebos_plugin_a_position_gripper_squeezes_with_the_joints_effort(tmp_path, caplog, more, effort):
    hand = {"type": "position_controllers/GripperActionController", "joint": "a", "stall_timeout": 0.2, **more}
    sim = under(GZ, settings(tmp_path, hand=hand))
    sim.spawn(sdf(box("block", "0.11 0 1 0 0 0", size="0.1 0.1 0.1", static=True)))
    result = sim.send_goal("/hand/gripper_cmd", {"command": {"position": 0.1, "max_effort": 30}}).wait(3)
    assert (result.stalled, result.effort) == (True, approx(effort))
    assert ("max_effort_interface" in caplog.text) == (not more)


@pytest.mark.parametrize(
    ("filename", "inside", "distro", "speed"),
    [
        (GZ, "", "", 0.1),
        (GZ, "", "humble", 0.3),
        (GZ, "<bandstand:ros_release>jazzy</bandstand:ros_release>", "humble", 0.1),
        (IGNITION, "", "jazzy", 0.3),
        (CLASSIC, "", "", 0.3),
    ],
)
def test_before_jazzy_a_speed_limit_needs_its_switch(tmp_path, monkeypatch, filename, inside, distro, speed):
    monkeypatch.setenv("ROS_DISTRO", distro)
    wheels = {"left_wheel_names": ["left_joint"], "right_wheel_names": ["right_joint"]}
    base = {"type": "diff_drive_controller/DiffDriveController", **wheels, "linear": {"x": {"max_velocity": 0.1}}}
    sim = bandstand.load(sdf(rover(plugin(filename, tags(parameters=settings(tmp_path, base=base)) + inside))))
    sim.publish("/base/cmd_vel", twist(0.3))
    sim.run(0.3)
    assert sim.read("/base/odom").twist.twist.linear.x == approx(speed, rel=0.01)
    assert any("has_velocity_limits" in each.message for each in sim.findings) == (speed == 0.3)


@pytest.mark.parametrize(("distro", "reached"), [("jazzy", 0.5), ("kilted", 0.2)])
def test_from_kilted_on_a_commands_bounds_hold(tmp_path, monkeypatch, distro, reached):
    monkeypatch.setenv("ROS_DISTRO", distro)
    bounded = "<command_interface name='position'><param name='max'>0.2</param></command_interface>"
    sim = bandstand.load(
        gantry(hardware(joint_interfaces("a", inside=bounded))), controllers=settings(tmp_path, go=POSITIONS)
    )
    sim.publish("/go/commands", {"data": [0.5]})
    sim.run(1)
    assert sim.joint("gantry::a").position == approx(reached, abs=1e-4)


@pytest.mark.parametrize(
    ("distro", "gains", "speed"),
    [
        ("jazzy", {"feedforward_gain": 1.0}, 0),
        ("kilted", {"feedforward_gain": 1.0}, 0.1),
        ("humble", {"i": 20.0}, 0),
        ("humble", {"i": 20.0, "i_clamp_max": 1.0}, 0.1),
        ("jazzy", {"i": 20.0}, 0.1),
    ],
)
def test_a_pid_has_the_defaults_of_its_release(tmp_path, monkeypatch, distro, gains, speed):
    monkeypatch.setenv("ROS_DISTRO", distro)
    loop = {"type": "pid_controller/PidController", "dof_names": ["a"], "command_interface": "velocity"}
    loop |= {"reference_and_state_interfaces": ["velocity"], "gains": {"a": gains}}
    sim = bandstand.load(gantry(), controllers=settings(tmp_path, loop=loop))
    sim.publish("/loop/reference", {"dof_names": ["a"], "values": [0.1]})
    sim.run(0.6)
    assert sim.joint("gantry::a").velocity == approx(speed, abs=1e-4)
    assert any("before" in each.message for each in sim.findings) == (not speed)


def test_back_calculation_rests_within_the_dead_band():
    gains = GainSettings(p=1.0, i=1.0, u_clamp_max=1.0, antiwindup_strategy="back_calculation", error_deadband=0.1)
    memory = LoopState(integral=5.0)
    assert pid_output(gains, memory, 0.05, 0.0, 0.1) == 1.0
    assert memory.integral == 5.0
