"""Where our messages are known to differ from the recordings, and why. The reasons are model-labelled."""

import re
from typing import NamedTuple

from .message_comparison import Difference


class Departure(NamedTuple):
    """A reason, with patterns for the name of the world, the end of the topic and the whole field that it explains."""

    reason: str
    world: str
    topic: str
    field: str

    def explains(self, world: str, difference: Difference) -> bool:
        """Tell whether it is the reason for a difference in a world."""
        on_topic = re.search(self.world, world) and re.search(f"({self.topic})$", difference.topic)
        return bool(on_topic and re.fullmatch(self.field, difference.field))


_BLANK = "Gazebo leaves the field blank"
_UNTRUE = "Gazebo's message is untrue to its own data"
_SDF = "Gazebo ignores what SDFormat specifies"
_LOOK = "Shading and false colours are the renderer's own"

DEPARTURES = (
    Departure(_BLANK, "gz", "contact|inner", r".*frame_id|contacts\.(collision.\.type|wrenches\.body_._name\.data)"),
    Departure(_BLANK, "gz", "boundingbox", r"detections\.(id|header\.frame_id)"),
    Departure(_BLANK, "gz", "bare/imu", "orientation_covariance"),
    Departure(_BLANK, "", "navsat|gps", r"status\.service|position_covariance_type"),
    Departure(_BLANK, "classic", "sonar", "field_of_view"),
    Departure(_BLANK, "touch", "normal_forces", r"header\.frame_id"),
    Departure(_UNTRUE, "touch", "normal_forces", "encoding"),
    Departure(_UNTRUE, "gz", "(?<!calibrated)/camera_info", "k|p"),
    Departure(_UNTRUE, "gz", "(image|rgbd)/points", "is_dense"),
    Departure(_UNTRUE, "gz", "boundingbox", r"detections\.bbox\.size_."),
    Departure(_UNTRUE, "classic", "depth/image", "step"),
    Departure(
        "Gazebo's IMU or GPS turns the wrong way by the world's heading",
        "motion",
        "ned|(enu|custom)/imu",
        "orientation",
    ),
    Departure("Gazebo's IMU or GPS turns the wrong way by the world's heading", "classic", "gps", "latitude|longitude"),
    Departure(_UNTRUE, "gz", "fisheye/camera_info", "distortion_model|d"),
    Departure("gz-sim places a wide lens's flare as a pinhole would, off the light", "gz", "fisheye/image", "pixels"),
    Departure(_SDF, "gz", "cramped.*/depth_image(/points)?", "pixels|points"),
    Departure(_SDF, "classic", "named/(imu|scan)|link/outer", "topic"),
    Departure(_SDF, "classic", "magnetometer", "period"),
    Departure(_SDF, "pressure", "(lower|upper)/tactile", "period"),
    Departure(_SDF, "water", "current/.*|environmental_sensor/.*", "period"),
    Departure(
        "gz-sim's table is interpolated wrongly along y, unless its cells are 1 m", "water", "temperature", "data"
    ),
    Departure("Only releases before Jetty read `<optical_frame_id>`", "gz", "/optical_.*", r"header\.frame_id"),
    Departure(_LOOK, "", "(color|calibrated|rgbd)/image|boundingbox_image|colored_map", "pixels"),
    Departure(
        "Classic's `gpu_ray` repeats its last beam but one, and sees inside walls", "classic", "gpu/scan", "ranges"
    ),
    Departure("Not given: the numbers of entities", "gz", "contact|inner", r"contacts\.collision.\.id"),
    Departure("Not given: fixed joints among the joint states", "gz", "joint_state", "name|position|velocity|effort"),
    Departure("Not given: the lens's settings for Gazebo's window", "classic", "lens/info", "topic"),
    Departure("Not given: the frustum for Gazebo's window", "gz", "frustum", "topic"),
)


def reason_for(world: str, difference: Difference) -> str | None:
    """Return why a difference in a world is there, if that is known."""
    return next((each.reason for each in DEPARTURES if each.explains(world, difference)), None)
