"""Gives a message of the bus as another ROS type, by way of the Gazebo type that ``ros_gz_bridge`` maps to both."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from bandstand.core.runtime import Runtime
from bandstand.messages import Header, NavSatFix, TFMessage, Time, Vector3Stamped
from bandstand.messages.classes import message_class
from bandstand.messages.gz.schema import Fields
from bandstand.messages.gz.translation import gz_types, to_gz, to_ros
from bandstand.support.errors import InputError

M = TypeVar("M", bound=Any)

Conversion = Callable[[Any, Runtime, str], Any]
"""Takes a message, with the simulation and the topic that it is on."""

_STAMPED = {"Twist": "twist", "Pose": "pose", "Wrench": "wrench", "Vector3": "vector", "Point": "point"}
"""The types that also come with a header, and their field in that."""

OTHER_FORM = {f"geometry_msgs/msg/{name}": f"geometry_msgs/msg/{name}Stamped" for name in _STAMPED}
OTHER_FORM |= {stamped: plain for plain, stamped in OTHER_FORM.items()}
"""Each of those types with its header, and each stamped one without."""


@cache
def conversion(given: str, wanted: str) -> Conversion | None:
    """Return what turns a message of one type into another, or None if nothing does.

    A header that the first lacks gets the present time.
    """
    if given == wanted:
        return lambda message, *_: message
    if not (shared := next((each for each in carried_as(given) if each in gz_types(wanted)), None)):
        return None

    def convert(message: Any, runtime: Runtime, topic: str) -> Any:
        converted = to_ros(gz_fields(message, shared, runtime, topic), shared, message_class(wanted))
        if hasattr(converted, "header") and not hasattr(message, "header") and not isinstance(message, TFMessage):
            converted.header.stamp = Time(*divmod(runtime.time_ns, 10**9))
        return converted

    return convert


def carried_as(ros_type: str) -> list[str]:
    """Return the types that a topic of the bus may have in Gazebo, where some plugins send poses one by one."""
    return gz_types(ros_type) + ["Pose"] * (ros_type == TFMessage.ros_type)


def gz_fields(message: Any, gz_type: str, runtime: Runtime, topic: str) -> Fields:
    """Return a message on a topic as one of the types that it is `carried_as`, with what Gazebo's has besides."""
    if isinstance(message, TFMessage) and gz_type == "Pose":
        if len(message.transforms) != 1:
            raise InputError(f"it holds {len(message.transforms)} poses. Bridge it as a TFMessage or a PoseArray.")
        return to_gz(message.transforms[0], gz_type) | {"name": message.transforms[0].child_frame_id}
    fields = to_gz(message, gz_type)
    if isinstance(message, NavSatFix) and (beside := runtime.channels.get(f"{topic}/velocity")):
        velocity = runtime.bus.read(beside)
        if isinstance(velocity, Vector3Stamped):
            fields |= zip(("velocity_east", "velocity_north", "velocity_up"), velocity.vector.xyz, strict=True)
    return fields


def with_ros_frames(message: M) -> M:
    """Return a message with ``/`` for each ``::`` in the names of its frames, as the real bridge passes them."""
    changes: dict[str, Any] = {}
    if isinstance(header := getattr(message, "header", None), Header) and "::" in header.frame_id:
        changes["header"] = Header(header.stamp, header.frame_id.replace("::", "/"))
    if "::" in (child := getattr(message, "child_frame_id", "")):
        changes["child_frame_id"] = child.replace("::", "/")
    for name in ("transforms", "detections"):
        if isinstance(parts := getattr(message, name, None), list):
            changes[name] = list(map(with_ros_frames, parts))
    return replace(message, **changes) if changes else message
