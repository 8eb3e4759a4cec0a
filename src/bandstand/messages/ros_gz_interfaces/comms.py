"""Packets that models send to one another."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.std_msgs import Header


@message
class Dataframe(Message):
    """Bytes from one address to another. A radio gives the power at which they arrived as `rssi`, in dBm."""

    header: Header = field(default_factory=Header)
    src_address: str = ""
    dst_address: str = ""
    data: NDArray[np.uint8] = array(np.uint8)
    rssi: float = 0.0
