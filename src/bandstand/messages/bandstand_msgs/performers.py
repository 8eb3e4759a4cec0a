"""What gz-sim's performer detector reports, for which ROS has no message."""

from dataclasses import field

from bandstand.messages.base import Message, message
from bandstand.messages.geometry_msgs import Point, Quaternion
from bandstand.messages.std_msgs import Header


@message
class PerformerDetection(Message):
    """A model that has entered or left a region, with its pose in the detector's frame.

    `count` is how many are now inside. `keys` and `values` are the detector's ``<header_data>``.
    """

    header: Header = field(default_factory=Header)
    name: str = ""
    position: Point = field(default_factory=Point)
    orientation: Quaternion = field(default_factory=Quaternion)
    inside: bool = False
    count: int = 0
    keys: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
