"""The contact messages of Gazebo Classic's bumper plugin."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.geometry_msgs import Vector3, Wrench
from bandstand.messages.std_msgs import Header


@message
class ContactState(Message):
    info: str = ""
    collision1_name: str = ""
    collision2_name: str = ""
    wrenches: list[Wrench] = field(default_factory=list)
    total_wrench: Wrench = field(default_factory=Wrench)
    contact_positions: list[Vector3] = field(default_factory=list)
    contact_normals: list[Vector3] = field(default_factory=list)
    depths: NDArray[np.float64] = array(np.float64)


@message
class ContactsState(Message):
    header: Header = field(default_factory=Header)
    states: list[ContactState] = field(default_factory=list)
