"""Gives a message of the bus as another ROS type, where ``ros_gz_bridge`` maps one Gazebo type to both."""

from collections.abc import Callable
from typing import Any

from bandstand.messages import Header, Time
from bandstand.messages.classes import message_class

Conversion = Callable[[Any, Time], Any]
"""Takes a message, and the present time for a header that it lacks."""

_STAMPED = {"Twist": "twist", "Pose": "pose", "Wrench": "wrench", "Vector3": "vector", "Point": "point"}
"""The types that also come with a header, and their field in that."""

OTHER_FORM = {f"geometry_msgs/msg/{name}": f"geometry_msgs/msg/{name}Stamped" for name in _STAMPED}
OTHER_FORM |= {stamped: plain for plain, stamped in OTHER_FORM.items()}
"""Each of those types with its header, and each stamped one without."""


def conversion(given: str, wanted: str) -> Conversion | None:
    """Return what turns a message of one type into another, or None if nothing does."""
    if given == wanted:
        return lambda message, _: message
    if OTHER_FORM.get(given) != wanted:
        return None
    if (name := given.rpartition("/")[2]) in _STAMPED:
        return lambda message, now: message_class(wanted)(Header(now), message)
    return lambda message, _: getattr(message, _STAMPED[name.removesuffix("Stamped")])
