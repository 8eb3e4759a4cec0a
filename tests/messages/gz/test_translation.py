from math import pi

import numpy as np
import pytest

from bandstand import messages
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.messages.gz.mappings import MAPPINGS
from bandstand.messages.gz.parsing import parse
from bandstand.messages.gz.printing import as_json, as_text
from bandstand.messages.gz.schema import fields_of, is_message, words_of
from bandstand.messages.gz.translation import to_gz, to_ros


def bridged(gz_type, text, ros_type):
    kind = message_class(ros_type.replace("/", "/msg/"))
    return decode(kind, encode(to_ros(parse(gz_type, text), gz_type, kind)))


def filled(kind, depth=0):
    """Return a value for every field, none of them zero."""
    if not is_message(kind):
        return {"string": "a", "bytes": b"a", "bool": True, "double": 0.5, "float": 0.5}.get(kind, 1)
    values = {name: filled(each.type, depth + 1) for name, each in fields_of(kind).items() if depth < 5}
    return {name: [value] if fields_of(kind)[name].repeats else value for name, value in values.items()}


SYMMETRIC = [each for each in MAPPINGS if each.gz != "Param_V"]  # which numbers its names on each way to ROS


@pytest.mark.parametrize("mapping", SYMMETRIC, ids=lambda each: f"{each.gz}-{each.ros}")
def test_what_reaches_ros_survives_the_way_back_as_text(mapping):
    kind = message_class(mapping.ros_type)
    message = to_ros(filled(mapping.gz) | {"velocity_north": 0}, mapping.gz, kind)  # a track of 0 is not rounded
    assert message != kind() or mapping.gz == "Empty"
    again = to_ros(parse(mapping.gz, as_text(mapping.gz, to_gz(message, mapping.gz))), mapping.gz, kind)
    assert encode(again) == encode(message)


def test_odometry_has_its_frames_in_the_header_as_in_gazebo():
    odometry = messages.Odometry(messages.Header(messages.Time(26, 820000000), "cart/odom"), "cart/base_footprint")
    odometry.pose.pose.position.x = 1.5
    assert as_json("Odometry", to_gz(odometry, "Odometry")) == (
        '{"header":{"stamp":{"sec":"26","nsec":820000000},"data":[{"key":"frame_id","value":["cart/odom"]},'
        '{"key":"child_frame_id","value":["cart/base_footprint"]}]},"pose":{"position":{"x":1.5},'
        '"orientation":{"w":1}},"twist":{"linear":{},"angular":{}}}'
    )


def test_a_scan_of_several_rows_gives_its_middle_one():
    scan = bridged("LaserScan", "frame: 'f' count: 2 vertical_count: 3 ranges: [1,2,3,4,5,6]", "sensor_msgs/LaserScan")
    assert (scan.header.frame_id, scan.ranges.tolist()) == ("f", [3, 4])


def test_a_gps_fix_has_its_track_in_radians_from_east_as_the_real_bridge_gives_it():
    fix = bridged("NavSat", "latitude_deg: 5 velocity_north: 2 velocity_up: -1", "gps_msgs/GPSFix")
    assert (fix.latitude, fix.speed, fix.track, fix.climb, fix.status.status) == (5, 2, pi / 2, -1, 2)


def test_a_box_goes_from_its_corners_to_its_centre_and_size():
    text = "label: 7 box {min_corner {x: 10 y: 20} max_corner {x: 30 y: 60}}"
    found = bridged("AnnotatedAxisAligned2DBox", text, "vision_msgs/Detection2D")
    box, (result,) = found.bbox, found.results
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (20, 40, 20, 40)
    assert (result.hypothesis.class_id, result.hypothesis.score) == ("7", 1)


def test_nested_parameters_get_the_real_bridge_s_names():
    inner = "children {params {key: 'b' value {type: STRING}}}"
    text = f"param {{params {{key: 'a' value {{type: INT32 int_value: 4}}}} {inner}}}"
    flat = bridged("Param_V", text, "ros_gz_interfaces/ParamVec")
    found = [(each.name, each.value.type, each.value.integer_value) for each in flat.params]
    assert found == [("param_0/a", 2, 4), ("param_0/child_0/b", 4, 0)]
    assert as_text("Param_V", to_gz(flat, "Param_V")).count('key: "param_0/') == 2


def test_enumerations_go_by_meaning():
    cloud = messages.PointCloud2.from_array(messages.Header(), np.zeros((1, 1), [("x", "f4")]), is_dense=True)
    assert "datatype: FLOAT32" in as_text("PointCloudPacked", to_gz(cloud, "PointCloudPacked"))
    for name, encoding in (("RGB_INT8", "rgb8"), ("R_FLOAT32", "32FC1"), ("L_INT16", "mono16"), ("BGR_INT8", "bgr8")):
        assert bridged("Image", f"pixel_format_type: {name}", "sensor_msgs/Image").encoding == encoding
    assert words_of("Entity.Type").index("JOINT") == message_class("ros_gz_interfaces/msg/Entity").JOINT
