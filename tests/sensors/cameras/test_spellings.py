from io import BytesIO

import numpy as np
import pytest
from helpers.small_worlds import plugin, sensor, tags
from helpers.studio import RED, camera, studio, view, wall
from PIL import Image

import bandstand

GZ = "/world/test/model/rig/link/link/sensor/sensor/"
PAIR = view(name="left_eye") + view(name="right_eye")


def ros(library, **values):
    return plugin(f"libgazebo_ros_{library}.so", **values)


def color(folder):
    return [f"{folder}/{end}" for end in ("image_raw", "image_raw/compressed", "camera_info")]


def depth(folder):
    return color(folder) + [f"{folder}/{end}" for end in ("depth/image_raw", "depth/camera_info", "points")]


@pytest.mark.parametrize(
    ("element", "topics", "frame_id"),
    [
        (camera(topic=""), [GZ + "image", GZ + "camera_info"], "rig::link::sensor"),
        (camera("depth", topic=""), [GZ + end for end in ("depth_image", "depth_image/points", "camera_info")], None),
        (camera("rgbd", topic=""), [GZ + end for end in ("image", "depth_image", "points", "camera_info")], None),
        (camera("segmentation"), ["/cam/labels_map", "/cam/colored_map", "/cam/camera_info"], None),
        (camera("boundingbox_camera"), ["/cam", "/cam_image", "/camera_info"], None),
        (camera(inside=tags(camera_info_topic="k"), beside=tags(gz_frame_id="f")), ["/cam", "/k"], "f"),
        (camera(beside=ros("camera")), color("/sensor"), "link"),
        (camera("depth", beside=ros("camera", camera_name="c", frame_name="f")), depth("/c"), "f"),
        (camera(beside=ros("camera", cameraName="c", robotNamespace="n")), color("/n/c"), "world"),
        (camera("depth", beside=ros("openni_kinect", cameraName="c", frameName="f")), depth("/c"), "f"),
        (sensor("multicamera", PAIR + ros("multicamera", cameraName="c")), color("/c/left") + color("/c/right"), None),
        (sensor("multicamera", PAIR + ros("camera")), color("/sensor/left_eye") + color("/sensor/right_eye"), None),
    ],
)
def test_each_spelling_has_gazebos_topics_and_frames(element, topics, frame_id):
    sim = studio(element)
    assert (sorted(sim.topics), sim.findings) == (sorted(topics), [])
    assert {sim.read(topic).header.frame_id for topic in topics} == {frame_id} or frame_id is None


@pytest.mark.parametrize(
    "outlet", [ros("camera", camera_name="c", triggered=True), ros("triggered_camera", cameraName="c")]
)
def test_a_ros_camera_waits_for_its_trigger(outlet):
    sim = studio(camera(beside=outlet))
    images = sim.collect("/c/image_raw")
    sim.run(0.5)
    sim.publish("/c/image_trigger", {})
    sim.run(0.5)
    assert len(images) == 1


def test_the_compressed_topic_is_the_image_as_jpeg():
    message = studio(camera(beside=ros("camera")), wall(2, RED)).read("/sensor/image_raw/compressed")
    assert np.abs(np.array(Image.open(BytesIO(message.data.tobytes()))) - (255, 0, 0)).max() <= 2


def test_a_plugin_that_misstates_the_intrinsics_is_a_finding():
    (finding,) = studio(camera(beside=ros("camera", cameraName="c", focalLength=300, Cx=80.5))).findings
    assert "focal_length as 300" in finding.message


def test_no_camera_in_the_corpus_is_ignored(corpus):
    findings = bandstand.load(corpus / "sdformat/test/sdf/sensors.sdf", any_path=True).findings
    assert [each for each in findings if each.kind == "ignored" and "custom_sensor" not in each.message] == []


def test_the_ros_2_plugin_states_the_rectified_image():
    stated = {"P_fx": 300, "P_fy": 301, "P_cx": 70, "P_cy": 50, "Tx": -21, "Ty": 1}
    sim = studio(camera(beside=ros("camera", rectification_matrix="0 1 0 -1 0 0 0 0 1", **stated)))
    info = sim.read("/sensor/camera_info")
    assert info.p.tolist() == [300, 0, 70, -21, 0, 301, 50, 1, 0, 0, 1, 0]
    assert (info.r.tolist(), sim.findings) == ([0, 1, 0, -1, 0, 0, 0, 0, 1], [])
