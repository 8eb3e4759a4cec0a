"""Layouts of other releases. The bytes that are expected are written out by CDR's rules."""

import struct

from bandstand.bridges.ros2.installed_types import translations
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.messages.conversion import to_message
from bandstand.messages.definitions import definition_text

HEADER = b"\0\1\0\0"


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
