"""The ROS plugins that publish a lidar."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Converted, Meaning, NoEffect, same, setting
from bandstand.sensors.base import OutletSettings

Output = Literal["sensor_msgs/LaserScan", "sensor_msgs/PointCloud2", "sensor_msgs/PointCloud", "sensor_msgs/Range"]


@dataclass(frozen=True, kw_only=True)
class LidarOutletSettings(OutletSettings):
    output_type: Output = setting("sensor_msgs/LaserScan", doc="A `LaserScan` of a 3D lidar is its middle ring.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="A rate below the sensor's own.")
    stddev: float = setting(0.0, unit="m", at_least=0, doc="White noise on ranges, on top of the sensor's.")
    offset: float = setting(0.0, unit="m", doc="Added to every range.")
    drift: float = setting(0.0, unit="m", at_least=0, doc="The spread of a bias that is drawn once a run.")
    gain: float = setting(1.0, doc="Multiplies every range.")
    min_intensity: float = setting(0.0, doc="Weaker returns are raised to it.")
    misses_at_max: bool = setting(False, doc="Whether a `Range` or `PointCloud` puts a miss at the greatest range.")
    radiation_type: Literal["ultrasound", "infrared"] = setting("infrared", doc="Reported in a `Range`.")
    field_of_view: float = setting(0.0, unit="rad", at_least=0, doc="Reported in a `Range`. By default, the beams'.")
    narrow: bool = setting(False, doc="Whether that is the narrower of their two fans, and not the wider.")
    velodyne: bool = setting(False, doc="Whether a `PointCloud2` has a Velodyne's fields, and its order of firing.")
    organize_cloud: bool = setting(False, doc="Whether a Velodyne's cloud keeps a point for every beam.")
    min_range: float = setting(0.0, unit="m", at_least=0, doc="A Velodyne leaves out nearer points.")
    max_range: float = setting(inf, unit="m", above=0, doc="And further ones.")
    faintest: float = setting(-inf, doc="And those of less intensity.")
    frame_prefix: str = setting("", doc="Put before the frame's name, with a slash.")


def _radiation(name: str) -> str:
    return "ultrasound" if name.lower() == "ultrasound" else "infrared"


_ROS_1: dict[str, Meaning] = {"topicName": "topic", "frameName": "frame_id"}
_ROS_1_DEFAULTS = {"topic": "world", "frame_id": "world"}
_ROS_1_NOISY: dict[str, Meaning] = {**_ROS_1, "gaussianNoise": "stddev", "updateRate": "update_rate"}
_VELODYNE: dict[str, Meaning] = {"min_intensity": "faintest", **same("organize_cloud", "min_range", "max_range")}
_VELODYNE_DEFAULTS = {"output_type": "sensor_msgs/PointCloud2", "velodyne": True}
_VELODYNES = ("libgazebo_ros_velodyne_laser.so", "libgazebo_ros_velodyne_gpu_laser.so")

SPELLINGS = (
    Spelling(
        "ROS 2",
        "libgazebo_ros_ray_sensor.so",
        {"frame_name": "frame_id", **same("output_type", "min_intensity", "radiation_type")},
        {"output_type": "sensor_msgs/PointCloud2"},
    ),
    Spelling("ROS 1", "libgazebo_ros_laser.so", _ROS_1, _ROS_1_DEFAULTS),
    Spelling("ROS 1", "libgazebo_ros_gpu_laser.so", _ROS_1, _ROS_1_DEFAULTS),
    Spelling(
        "ROS 1",
        "libgazebo_ros_block_laser.so",
        {**_ROS_1_NOISY, "hokuyoMinIntensity": NoEffect("Gazebo does not use it.")},
        {**_ROS_1_DEFAULTS, "output_type": "sensor_msgs/PointCloud", "misses_at_max": True},
    ),
    Spelling(
        "ROS 1",
        "libgazebo_ros_range.so",
        {
            **_ROS_1_NOISY,
            "radiation": Converted("radiation_type", _radiation, "Any other is infrared.", str),
            "fov": "field_of_view",
        },
        {
            **_ROS_1_DEFAULTS,
            "topic": "/range",
            "output_type": "sensor_msgs/Range",
            "radiation_type": "ultrasound",
            "field_of_view": 0.05,
            "misses_at_max": True,
        },
    ),
    Spelling(
        "ROS 1",
        "libhector_gazebo_ros_sonar.so",
        {
            "topicName": "topic",
            "frameId": "frame_id",
            "updateRate": "update_rate",
            "gaussianNoise": "stddev",
            "scaleError": "gain",
            **same("offset", "drift"),
        },
        {
            "topic": "sonar",
            "frame_id": "sonar_link",
            "update_rate": 10.0,
            "output_type": "sensor_msgs/Range",
            "radiation_type": "ultrasound",
            "misses_at_max": True,
            "narrow": True,
        },
    ),
    *(
        Spelling(
            "ROS 2",
            filename,
            {**_VELODYNE, "frame_name": "frame_id", "tf_prefix": "frame_prefix", "gaussian_noise": "stddev"},
            _VELODYNE_DEFAULTS,
        )
        for filename in _VELODYNES
    ),
    *(
        Spelling(
            "ROS 1",
            filename,
            {**_VELODYNE, **_ROS_1, "gaussianNoise": "stddev"},
            {**_ROS_1_DEFAULTS, **_VELODYNE_DEFAULTS, "topic": "/points"},
        )
        for filename in _VELODYNES
    ),
)
