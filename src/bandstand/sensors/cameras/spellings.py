"""The ``gazebo_ros`` plugins that publish cameras."""

from dataclasses import dataclass
from math import inf
from typing import Any

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.sensors.base import IDENTITY_MATRIX, Matrix, OutletSettings

_CLAIM = "Gazebo only reports it. Here `CameraInfo` is true to the image, and a value that differs is a finding."
_RECTIFIED = "Of the rectified image, for `CameraInfo.p`."


@dataclass(frozen=True, kw_only=True)
class CameraOutlet(OutletSettings):
    """A topic that is empty is not published."""

    camera_name: str = setting("", doc="Its topics go beneath this.")
    topic: str = setting("image_raw", doc="The image. `/compressed` beneath it has the same as JPEG.")
    info_topic: str = setting("camera_info", doc="The intrinsics.")
    depth_topic: str = setting("", doc="The depth image.")
    depth_info_topic: str = setting("", doc="The intrinsics again.")
    points_topic: str = setting("", doc="The coloured point cloud.")
    trigger_topic: str = setting("image_trigger", doc="If it is triggered, each message here takes a frame.")
    triggered: bool = setting(False, doc="Take frames only when asked.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Publish no faster than this. Zero is no limit.")
    baseline: float = setting(0.0, unit="m", doc="From the left camera of a pair, for `CameraInfo.p`.")
    min_depth: float = setting(0.0, unit="m", doc="Nearer readings are not valid.")
    max_depth: float = setting(inf, unit="m", above=0, doc="Further readings are not valid.")
    millimetres: bool = setting(False, doc="Publish depth as `16UC1`, with zero where it is not valid.")
    focal_length: float = setting(0.0, unit="px", doc=_CLAIM)
    cx: float = setting(0.0, unit="px", doc=_CLAIM)
    cx_prime: float = setting(0.0, unit="px", doc=_CLAIM)
    cy: float = setting(0.0, unit="px", doc=_CLAIM)
    k1: float = setting(0.0, doc=_CLAIM)
    k2: float = setting(0.0, doc=_CLAIM)
    k3: float = setting(0.0, doc=_CLAIM)
    p1: float = setting(0.0, doc=_CLAIM)
    p2: float = setting(0.0, doc=_CLAIM)
    p_fx: float | None = setting(None, unit="px", above=0, doc=_RECTIFIED)
    p_fy: float | None = setting(None, unit="px", above=0, doc=_RECTIFIED)
    p_cx: float | None = setting(None, unit="px", doc=_RECTIFIED)
    p_cy: float | None = setting(None, unit="px", doc=_RECTIFIED)
    tx: float | None = setting(None, doc=f"{_RECTIFIED} It takes the place of −fx × baseline.")
    ty: float | None = setting(None, doc=_RECTIFIED)
    rectification_matrix: Matrix = setting(IDENTITY_MATRIX, doc="`CameraInfo.r`, by rows.")


_NO_BORDER = NoEffect("A distorted image has no black border to crop.")
_UNREAD = NoEffect("Gazebo does not read it either.")

_ROS_2: dict[str, Meaning] = {
    **same("camera_name", "triggered", "focal_length", "cx", "cy", "rectification_matrix"),
    **{tag: tag.lower() for tag in ("P_fx", "P_fy", "P_cx", "P_cy", "Tx", "Ty")},
    "frame_name": "frame_id",
    "hack_baseline": "baseline",
    "border_crop": _NO_BORDER,
}
_ROS_2_DEFAULTS = {"camera_name": "{sensor}"}
_ROS_1: dict[str, Meaning] = {
    "cameraName": "camera_name",
    "imageTopicName": "topic",
    "cameraInfoTopicName": "info_topic",
    "frameName": "frame_id",
    "updateRate": "update_rate",
    "hackBaseline": "baseline",
    "focalLength": "focal_length",
    "Cx": "cx",
    "CxPrime": "cx_prime",
    "Cy": "cy",
    "distortionK1": "k1",
    "distortionK2": "k2",
    "distortionK3": "k3",
    "distortionT1": "p1",
    "distortionT2": "p2",
    "borderCrop": _NO_BORDER,
    "autoDistortion": NoEffect("`CameraInfo` always has the camera's own distortion."),
}
_ROS_1_DEFAULTS = {"frame_id": "world"}
_ROS_1_TRIGGERED = {**_ROS_1, "triggerTopicName": "trigger_topic"}, {**_ROS_1_DEFAULTS, "triggered": True}
_ROS_1_DEPTH: dict[str, Meaning] = {
    **_ROS_1,
    "depthImageTopicName": "depth_topic",
    "depthImageCameraInfoTopicName": "depth_info_topic",
    "pointCloudTopicName": "points_topic",
    "pointCloudCutoff": "min_depth",
    "pointCloudCutoffMax": "max_depth",
    "useDepth16UC1Format": "millimetres",
    "baseline": _UNREAD,
    "depthImageInfoTopicName": _UNREAD,
}
_DEPTH_DEFAULTS: dict[str, Any] = {
    "depth_topic": "depth/image_raw",
    "depth_info_topic": "depth/camera_info",
    "points_topic": "points",
    "min_depth": 0.4,
}
_CAMERA = "libgazebo_ros_camera.so"

COLOR = (
    Spelling("ROS 2", _CAMERA, _ROS_2, _ROS_2_DEFAULTS),
    Spelling("ROS 1", _CAMERA, _ROS_1, _ROS_1_DEFAULTS),
    Spelling("ROS 1", "libgazebo_ros_triggered_camera.so", *_ROS_1_TRIGGERED),
    Spelling("ROS 1", "libgazebo_ros_prosilica.so", _ROS_1 | {"pollServiceName": _UNREAD}, _ROS_1_DEFAULTS),
)
MULTIPLE = (
    COLOR[0],
    Spelling("ROS 1", "libgazebo_ros_multicamera.so", _ROS_1, _ROS_1_DEFAULTS),
    Spelling("ROS 1", "libgazebo_ros_triggered_multicamera.so", *_ROS_1_TRIGGERED),
)
DEPTH = (
    Spelling("ROS 2", _CAMERA, {**_ROS_2, **same("min_depth", "max_depth")}, _ROS_2_DEFAULTS | _DEPTH_DEFAULTS),
    COLOR[1],
    Spelling("ROS 1", "libgazebo_ros_depth_camera.so", _ROS_1_DEPTH, _ROS_1_DEFAULTS | _DEPTH_DEFAULTS),
    Spelling(
        "ROS 1", "libgazebo_ros_openni_kinect.so", _ROS_1_DEPTH, _ROS_1_DEFAULTS | _DEPTH_DEFAULTS | {"max_depth": 5.0}
    ),
)
