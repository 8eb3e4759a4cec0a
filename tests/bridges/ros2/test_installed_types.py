"""Layouts of other releases. The bytes that are expected are written out by CDR's rules."""

import struct

import pytest
from helpers.controlled_robots import gantry, trajectory

import bandstand
from bandstand.bridges.ros2.installed_types import installed_encoder, translations
from bandstand.messages.cdr import decode, encode, stored_decoder
from bandstand.messages.classes import message_class
from bandstand.messages.conversion import to_message
from bandstand.messages.definitions import definition_text

HEADER = b"\0\1\0\0"
HUMBLES_POINTS = ("reference", "feedback", "error", "output", "desired", "actual")


def test_bytes_pass_untouched_where_the_layouts_agree():
    kind = "sensor_msgs/msg/Image"
    to_ros, from_ros = translations(kind, definition_text(kind).replace("uint8[] data", "byte[] data"))
    data = HEADER + b"not even an image"
    assert to_ros(data) is data is from_ros(data)


def test_humble_gets_a_range_without_its_variance():
    kind = "sensor_msgs/msg/Range"
    to_ros, from_ros = translations(kind, definition_text(kind).replace("float32 variance\n", ""))
    ours = encode(to_message(message_class(kind), {"range": 2.5, "variance": 9.0}))
    assert to_ros(ours) == ours[:-4]
    assert to_ros(ours)[-4:] == struct.pack("<f", 2.5)
    back = decode(message_class(kind), from_ros(ours[:-4]))
    assert (back.range, back.variance) == (2.5, 0)


def test_a_field_that_a_release_adds_inside_a_list_is_sent_as_zero():
    kind = "geometry_msgs/msg/Polygon"
    to_ros, _ = translations(
        kind, "Point32[] points\n===\nMSG: geometry_msgs/Point32\nfloat32 x\nint32 index\nfloat32 z\n"
    )
    ours = encode(to_message(message_class(kind), {"points": [{"x": 1, "y": 2, "z": 3}]}))
    assert to_ros(ours) == HEADER + struct.pack("<Ifif", 1, 1, 0, 3)


def test_humbles_earlier_names_for_controllers_are_understood():
    kind = "controller_manager_msgs/srv/SwitchController_Request"
    _, from_ros = translations(kind, "string[] activate_controllers\nstring[] start_controllers\nint32 strictness\n")
    request = decode(message_class(kind), from_ros(HEADER + struct.pack("<III4si", 0, 1, 4, b"arm", 2)))
    assert (request.activate_controllers, request.strictness) == (["arm"], 2)


def as_installed(kind, text, fields):
    """Return one of our messages as a release decodes it, whose definition is `text` followed by our inner types."""
    installed = f"{text}\n{definition_text(kind)[definition_text(kind).index('===') :]}"
    to_ros, _ = translations(kind, installed)
    return stored_decoder(kind, installed)(to_ros(encode(to_message(message_class(kind), fields))))


def test_humble_gets_a_trajectory_controllers_state_under_both_sets_of_names():
    points = (f"trajectory_msgs/JointTrajectoryPoint {name}" for name in HUMBLES_POINTS)
    text = "\n".join(("std_msgs/Header header", "string[] joint_names", *points))
    ours = {"joint_names": ["a"], "reference": {"positions": [1]}, "feedback": {"positions": [2]}}
    theirs = as_installed("control_msgs/msg/JointTrajectoryControllerState", text, ours)
    assert [getattr(theirs, name).positions.tolist() for name in HUMBLES_POINTS] == [[1], [2], [], [], [1], [2]]


@pytest.mark.parametrize(
    ("middle", "plugin"),
    [("string class_type", "class_type"), ("bool is_async\nuint16 rw_rate\nstring plugin_name", "plugin_name")],
    ids=["Humble", "Kilted"],
)
def test_each_release_gets_a_hardware_components_plugin_and_state(middle, plugin):
    sim = bandstand.load(gantry(), controllers="auto")
    (ours,) = sim.call("/controller_manager/list_hardware_components").component
    interfaces = "HardwareInterface[] command_interfaces\nHardwareInterface[] state_interfaces"
    text = f"string name\nstring type\n{middle}\nlifecycle_msgs/State state\n{interfaces}"
    theirs = as_installed("controller_manager_msgs/msg/HardwareComponentState", text, ours)
    assert (getattr(theirs, plugin), theirs.state.label) == ("mock_components/GenericSystem", "active")
    assert (theirs.command_interfaces[0].name, theirs.command_interfaces[0].is_claimed) == ("a/position", True)


def test_kilted_gets_a_steering_controllers_wheel_speeds_as_its_traction_command():
    text = "std_msgs/Header header\nfloat64[] traction_command\nfloat64[] steering_angle_command"
    theirs = as_installed("control_msgs/msg/SteeringControllerStatus", text, {"linear_velocity_command": [3]})
    assert theirs.traction_command.tolist() == [3]


def test_kilteds_trajectory_feedback_has_the_index_of_the_next_point_after_the_error():
    sim, kind = bandstand.load(gantry(), controllers="auto"), "control_msgs/action/FollowJointTrajectory_Feedback"
    path = trajectory((1, [0.1, 0]), (2, [0.2, 0]), (3, [0.3, 0]))
    goal = sim.send_goal("/plain_arm_controller/follow_joint_trajectory", {"trajectory": path})
    sim.run(1.5)
    kilted = definition_text(kind).replace("Point error\n", "Point error\nint32 index\n")
    kilted = kilted.replace("multi_dof_error\n", "multi_dof_error\nint32 multi_dof_index\n")
    theirs = stored_decoder(kind, kilted)(installed_encoder(kind, kilted)(goal.feedback))
    assert (theirs.index, theirs.multi_dof_index, theirs.desired.positions[0]) == (1, 0, pytest.approx(0.15))
