import json
from pathlib import Path

import numpy as np
import pytest
from helpers.ros1 import in_ros_1, needs_ros_1, probe

from bandstand import messages
from bandstand.bridges.ros1.supplied_types import supplied_packages, type_files
from bandstand.bridges.ros2.installed_types import translations
from bandstand.messages import CameraInfo, Duration, Header, Image, JointTrajectoryPoint, Time
from bandstand.messages.cdr import decode, encode
from bandstand.messages.std_srvs import Empty, SetBool

pytestmark = needs_ros_1

REAL_SUMS = json.loads(Path(__file__).with_name("md5_sums.json").read_text())
"""What genmsg computes from Noetic's own files of each package."""

HEADER, FIELDS = Header(Time(3, 500), "größe"), {"header": {"stamp": {"secs": 3, "nsecs": 500}, "frame_id": "größe"}}
SAMPLES = [
    (
        Image(HEADER, 1, 3, "mono8", 0, 3, np.array([7, 8, 9], np.uint8)),
        FIELDS | {"height": 1, "width": 3, "encoding": "mono8", "step": 3, "data": [7, 8, 9]},
    ),
    (
        CameraInfo(HEADER, distortion_model="x", d=np.array([0.5]), k=np.arange(9.0), binning_x=2),
        FIELDS | {"distortion_model": "x", "D": [0.5], "K": list(range(9)), "binning_x": 2},
    ),
    (messages.Range(HEADER, 1, 0.5, range=2.25), FIELDS | {"radiation_type": 1, "field_of_view": 0.5, "range": 2.25}),
    (
        messages.JointTrajectory(
            HEADER, ["a", "bc"], [JointTrajectoryPoint(np.ones(2), time_from_start=Duration(-1, 5))]
        ),
        FIELDS
        | {"joint_names": ["a", "bc"], "points": [{"positions": [1, 1], "time_from_start": {"secs": -1, "nsecs": 5}}]},
    ),
    (
        messages.TFMessage([messages.TransformStamped(HEADER, "c")] * 2),
        {"transforms": [FIELDS | {"child_frame_id": "c", "transform": {"rotation": {"w": 1}}}] * 2},
    ),
    (SetBool.Response(True, "done"), {"success": True, "message": "done"}),
    (Empty.Request(), {}),
]


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    with in_ros_1(tmp_path_factory.mktemp("types")) as started:
        yield started


def test_every_supplied_type_has_the_real_md5_sum(launch):
    supplied = [f"{each}/{path.partition('.')[0]}" for each in supplied_packages() for path, _ in type_files(each)]
    assert dict(zip(supplied, probe(launch, "sums", supplied), strict=True)) == REAL_SUMS


def test_messages_are_serialised_as_genpy_does_it(launch):
    real = probe(launch, "serialise", [[message.ros_type, fields] for message, fields in SAMPLES])
    for (message, _), (definition, data) in zip(SAMPLES, real, strict=True):
        to_ros, from_ros = translations(message.ros_type, definition, ros_1=True)
        assert to_ros(encode(message)).hex() == data, message.ros_type
        assert decode(type(message), from_ros(bytes.fromhex(data))) == message
