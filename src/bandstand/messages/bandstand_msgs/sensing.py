"""Messages of wireless, RFID and tactile sensors."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.geometry_msgs import Point, Vector3
from bandstand.messages.std_msgs import Header


@message
class WirelessNode(Message):
    """A network that is heard, with its frequency in MHz and its level in dBm."""

    essid: str = ""
    frequency: float = 0.0
    signal_level: float = 0.0


@message
class WirelessNodes(Message):
    header: Header = field(default_factory=Header)
    node: list[WirelessNode] = field(default_factory=list)


@message
class RfidTag(Message):
    name: str = ""
    distance: float = 0.0


@message
class RfidTags(Message):
    header: Header = field(default_factory=Header)
    tags: list[RfidTag] = field(default_factory=list)


@message
class Tactile(Message):
    """What a pad feels, in its own frame. Stresses are in pascals, and are means over the pad or over one cell."""

    header: Header = field(default_factory=Header)
    pressure: float = 0.0
    shear: Vector3 = field(default_factory=Vector3)
    center_of_pressure: Point = field(default_factory=Point)
    slip: Vector3 = field(default_factory=Vector3)
    """How fast what it touches slides over it, in m/s."""
    slipping: bool = False
    rows: int = 0
    columns: int = 0
    pressures: NDArray[np.float64] = array(np.float64)
    """Of each cell, row after row. Columns go along x, and rows along y."""


@message
class Pressures(Message):
    """The mean pressure, in pascals, on each collision that is pressed, by its scoped name."""

    header: Header = field(default_factory=Header)
    collision_name: list[str] = field(default_factory=list)
    pressure: NDArray[np.float64] = array(np.float64)
