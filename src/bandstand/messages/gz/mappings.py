"""The table of which ROS type stands for which of Gazebo's, as in ``ros_gz_bridge``, and where their fields differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import atan2, cos, hypot, nan, sin
from typing import Any

import numpy as np

from bandstand.messages.gz.schema import Fields
from bandstand.messages.vision_msgs import ObjectHypothesis, ObjectHypothesisWithPose

Adjustment = Callable[[Any, Fields], object]
"""Takes the ROS message and Gazebo's fields, and completes the one that is being made."""

_GROUND_AUGMENTED_FIX = 2
_ENCODINGS = (
    *("", "mono8", "mono16", "rgb8", "rgba8", "bgra8", "rgb16", None, "bgr8", "bgr16", None, None, None, "32FC1"),
    *("32FC3", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8"),
)


@dataclass(frozen=True, slots=True)
class TypeMapping:
    """One pair of types. Fields that have one name in both need no mention.

    Attributes:
        gz: Gazebo's type.
        ros: ROS's, as ``package/Name``.
        paths: Words of the form ``GZ_FIELD=ROS_FIELD``, with dots for inner fields. Without Gazebo's field, that
            part of the ROS message holds the whole of Gazebo's. Without ROS's, the field does not cross.
        choices: For an enumeration of Gazebo's, the value in ROS of each of its numbers.
        to_gz, to_ros: Whatever else each direction needs.
        reshaped: Returns Gazebo's fields as `paths` expects them on the way to ROS.
    """

    gz: str
    ros: str
    paths: str = ""
    choices: Mapping[str, Sequence[object]] = field(default_factory=dict)
    to_gz: Adjustment | None = None
    to_ros: Adjustment | None = None
    reshaped: Callable[[Fields], Fields] = dict

    @property
    def ros_type(self) -> str:
        """The full name of ROS's type."""
        return self.ros.replace("/", "/msg/")


def _joints_to_gz(state: Any, model: Fields) -> None:
    columns = {"position": state.position, "velocity": state.velocity, "force": state.effort}
    model["joint"] = [
        {"name": name, "axis1": {key: float(each[index]) for key, each in columns.items() if index < len(each)}}
        for index, name in enumerate(state.name)
    ]


def _joints_to_ros(state: Any, model: Fields) -> None:
    joints = model.get("joint", [])
    state.name = [each.get("name", "") for each in joints]
    state.position, state.velocity, state.effort = (
        np.array([each.get("axis1", {}).get(key, 0.0) for each in joints]) for key in ("position", "velocity", "force")
    )


def _transforms_to_gz(_: Any, poses: Fields) -> None:
    if poses["pose"]:
        header = poses["pose"][0]["header"]
        poses["header"] = header | {"data": [each for each in header["data"] if each["key"] == "frame_id"]}


def _scan_to_gz(scan: Any, fields: Fields) -> None:
    fields |= {"frame": scan.header.frame_id, "count": len(scan.ranges), "vertical_count": 1}


def _scan_to_ros(scan: Any, fields: Fields) -> None:
    """ROS gets the middle row of a scan that has several."""
    count = fields.get("count") or len(scan.ranges)
    start = fields.get("vertical_count", 0) // 2 * count
    scan.ranges, scan.intensities = scan.ranges[start : start + count], scan.intensities[start : start + count]
    scan.header.frame_id = fields.get("frame") or scan.header.frame_id


def _fix_to_gz(fix: Any, fields: Fields) -> None:
    fields["frame_id"] = fix.header.frame_id
    if hasattr(fix, "track"):
        fields |= {"velocity_east": fix.speed * cos(fix.track), "velocity_north": fix.speed * sin(fix.track)}


def _fix_to_ros(fix: Any, fields: Fields) -> None:
    """The real bridge gives the track in radians from east, whatever ``GPSFix`` says of it."""
    fix.header.frame_id = fields.get("frame_id") or fix.header.frame_id
    if hasattr(fix, "track"):
        east, north = fields.get("velocity_east", 0.0), fields.get("velocity_north", 0.0)
        fix.speed, fix.track, fix.status.status = hypot(east, north), atan2(north, east), _GROUND_AUGMENTED_FIX
    if np.isnan(fix.latitude):
        fix.status.status = -1


def _battery_to_ros(battery: Any, _: Fields) -> None:
    battery.design_capacity, battery.present = nan, True


def _label_to_gz(detection: Any, fields: Fields) -> None:
    label = detection.results[0].hypothesis.class_id if detection.results else ""
    fields["label"] = int(label) if label.isdecimal() else 0


def _label_to_ros(detection: Any, fields: Fields) -> None:
    detection.results = [ObjectHypothesisWithPose(ObjectHypothesis(str(fields.get("label", 0)), 1.0))]


def _box_to_gz(detection: Any, fields: Fields) -> None:
    _label_to_gz(detection, fields)
    box, center = detection.bbox, detection.bbox.center.position
    fields["box"] = {
        corner: {"x": center.x + side * box.size_x, "y": center.y + side * box.size_y}
        for corner, side in (("min_corner", -0.5), ("max_corner", 0.5))
    }


def _box_to_ros(detection: Any, fields: Fields) -> None:
    _label_to_ros(detection, fields)
    corners = (fields.get("box", {}).get(each, {}) for each in ("min_corner", "max_corner"))
    (left, top), (right, bottom) = ((each.get("x", 0.0), each.get("y", 0.0)) for each in corners)
    box, center = detection.bbox, detection.bbox.center.position
    center.x, center.y, box.size_x, box.size_y = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def _note(fields: Fields, notes: Iterable[tuple[str, str]]) -> None:
    fields["header"]["data"] += [{"key": key, "value": [value]} for key, value in notes]


def _rssi_to_gz(frame: Any, fields: Fields) -> None:
    _note(fields, [("rssi", f"{frame.rssi:f}")] if frame.rssi else [])


def _rssi_to_ros(frame: Any, fields: Fields) -> None:
    for entry in fields.get("header", {}).get("data", ()):
        if entry.get("key") == "rssi" and entry.get("value"):
            with suppress(ValueError):
                frame.rssi = float(entry["value"][0])


def _detection_to_gz(seen: Any, fields: Fields) -> None:
    _note(
        fields,
        [("state", str(int(seen.inside))), ("count", str(seen.count)), *zip(seen.keys, seen.values, strict=False)],
    )


def _flat_parameters(holder: Fields, prefix: str = "") -> Iterator[Fields]:
    """Yield the entries of a ``Param`` or a ``Param_V``, with those inside it under names such as ``child_0/key``."""
    yield from (each | {"key": prefix + each.get("key", "")} for each in holder.get("params", ()))
    for name, word in (("children", "child"), ("param", "param")):
        for index, inner in enumerate(holder.get(name, ())):
            yield from _flat_parameters(inner, f"{prefix}{word}_{index}/")


def _alike(package: str, names: str) -> list[TypeMapping]:
    """Return the mappings whose fields all agree. Each word is ``NAME``, or ``GZ_NAME=ROS_NAME``."""
    pairs = (word.partition("=") for word in names.split())
    return [TypeMapping(gz, f"{package}/{ros or gz}") for gz, _, ros in pairs]


_PARAMETERS = "ros_gz_interfaces/ParamVec"
_FIX = "latitude_deg=latitude longitude_deg=longitude"

MAPPINGS = (
    *_alike("std_msgs", "Boolean=Bool Color=ColorRGBA Double=Float64 Empty Float=Float32 Header Int32 UInt32"),
    *_alike("std_msgs", "StringMsg=String"),
    *(TypeMapping(name, f"builtin_interfaces/{name}", "nsec=nanosec") for name in ("Time", "Duration")),
    TypeMapping("Clock", "rosgraph_msgs/Clock", "sim=clock"),
    *_alike("geometry_msgs", "Vector3d=Vector3 Vector3d=Point Quaternion Pose Twist Wrench"),
    *_alike("geometry_msgs", "PoseWithCovariance TwistWithCovariance"),
    TypeMapping("Vector3d", "geometry_msgs/Vector3Stamped", "=vector"),
    TypeMapping("Vector3d", "geometry_msgs/PointStamped", "=point"),
    *(TypeMapping(name, f"geometry_msgs/{name}Stamped", f"={name.lower()}") for name in ("Pose", "Twist", "Wrench")),
    TypeMapping("Pose", "geometry_msgs/Transform", "position=translation orientation=rotation"),
    TypeMapping("Pose", "geometry_msgs/TransformStamped", "=transform"),
    TypeMapping("PoseWithCovariance", "geometry_msgs/PoseWithCovarianceStamped", "=pose pose.header=header"),
    TypeMapping("TwistWithCovariance", "geometry_msgs/TwistWithCovarianceStamped", "=twist twist.header=header"),
    TypeMapping("Pose_V", "tf2_msgs/TFMessage", "pose=transforms", to_gz=_transforms_to_gz),
    TypeMapping("Pose_V", "geometry_msgs/PoseArray", "pose=poses"),
    TypeMapping("Odometry", "nav_msgs/Odometry", "pose=pose.pose twist=twist.twist"),
    TypeMapping("OdometryWithCovariance", "nav_msgs/Odometry", "pose_with_covariance=pose twist_with_covariance=twist"),
    *_alike("actuator_msgs", "Actuators"),
    *_alike("trajectory_msgs", "JointTrajectory JointTrajectoryPoint"),
    *_alike("bandstand_msgs", "Wind"),
    *_alike("bandstand_msgs", "DVLVelocityTracking DVLTrackingTarget DVLBeamState"),
    *_alike("bandstand_msgs", "DVLKinematicEstimate DVLRangeEstimate"),
    *_alike("sensor_msgs", "Joy"),
    TypeMapping("BatteryState", "sensor_msgs/BatteryState", to_ros=_battery_to_ros),
    TypeMapping("FluidPressure", "sensor_msgs/FluidPressure", "pressure=fluid_pressure"),
    TypeMapping("IMU", "sensor_msgs/Imu", to_gz=lambda imu, fields: fields.update(entity_name=imu.header.frame_id)),
    TypeMapping("Model", "sensor_msgs/JointState", "name=", to_gz=_joints_to_gz, to_ros=_joints_to_ros),
    TypeMapping("LaserScan", "sensor_msgs/LaserScan", "angle_step=angle_increment", {}, _scan_to_gz, _scan_to_ros),
    TypeMapping("Magnetometer", "sensor_msgs/MagneticField", "field_tesla=magnetic_field"),
    TypeMapping("NavSat", "sensor_msgs/NavSatFix", _FIX, {}, _fix_to_gz, _fix_to_ros),
    TypeMapping("NavSat", "gps_msgs/GPSFix", f"{_FIX} velocity_up=climb", {}, _fix_to_gz, _fix_to_ros),
    TypeMapping("PointCloudPacked", "sensor_msgs/PointCloud2", "field=fields"),
    TypeMapping("PointCloudPacked.Field", "sensor_msgs/PointField", choices={"datatype": range(1, 9)}),
    TypeMapping("Image", "sensor_msgs/Image", "pixel_format_type=encoding", {"pixel_format_type": _ENCODINGS}),
    TypeMapping(
        "CameraInfo",
        "sensor_msgs/CameraInfo",
        "distortion.model=distortion_model distortion.k=d intrinsics.k=k projection.p=p rectification_matrix=r",
        {"distortion.model": ("plumb_bob", "rational_polynomial", "equidistant")},
    ),
    TypeMapping("AnnotatedAxisAligned2DBox", "vision_msgs/Detection2D", to_gz=_box_to_gz, to_ros=_box_to_ros),
    TypeMapping("AnnotatedAxisAligned2DBox_V", "vision_msgs/Detection2DArray", "annotated_box=detections"),
    TypeMapping(
        "AnnotatedOriented3DBox",
        "vision_msgs/Detection3D",
        "box.center=bbox.center.position box.orientation=bbox.center.orientation box.boxSize=bbox.size",
        to_gz=_label_to_gz,
        to_ros=_label_to_ros,
    ),
    TypeMapping("AnnotatedOriented3DBox_V", "vision_msgs/Detection3DArray", "annotated_box=detections"),
    *_alike("ros_gz_interfaces", "AirSpeed Altimeter Entity EntityWrench Light MaterialColor SensorNoise"),
    *_alike("ros_gz_interfaces", "Float_V=Float32Array StringMsg_V=StringVec GUICamera=GuiCamera VideoRecord"),
    *_alike("ros_gz_interfaces", "LogicalCameraImage LogicalCameraImage.Model=LogicalCameraImageModel"),
    *_alike("ros_gz_interfaces", "EntityFactory WorldControl WorldReset"),
    TypeMapping("Dataframe", "ros_gz_interfaces/Dataframe", to_gz=_rssi_to_gz, to_ros=_rssi_to_ros),
    TypeMapping("Pose", "bandstand_msgs/PerformerDetection", to_gz=_detection_to_gz),
    TypeMapping("Any", "rcl_interfaces/ParameterValue", "int_value=integer_value", {"type": (0, 3, 2, 4, 1)}),
    TypeMapping("Param.Entry", "rcl_interfaces/Parameter", "key=name"),
    TypeMapping("Param", _PARAMETERS, reshaped=lambda fields: fields | {"params": list(_flat_parameters(fields))}),
    TypeMapping(
        "Param_V",
        _PARAMETERS,
        "param.params=params",
        to_gz=lambda _, fields: fields.update(param=[fields["param"]]),
        reshaped=lambda fields: fields | {"param": {"params": list(_flat_parameters(fields))}},
    ),
    TypeMapping("TrackVisual", "ros_gz_interfaces/TrackVisual", "static=is_static"),
    TypeMapping("Contacts", "ros_gz_interfaces/Contacts", "contact=contacts"),
    TypeMapping(
        "Contact", "ros_gz_interfaces/Contact", "position=positions normal=normals depth=depths wrench=wrenches"
    ),
    TypeMapping(
        "JointWrench",
        "ros_gz_interfaces/JointWrench",
        " ".join(f"body_{side}_{part}=body_{side}_{part}.data" for side in "12" for part in ("name", "id")),
    ),
)
"""Where a type has several partners, the first is its usual one."""
