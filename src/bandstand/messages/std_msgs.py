"""Headers and single values."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.builtin_interfaces import Time


@message
class Header(Message):
    stamp: Time = field(default_factory=Time)
    frame_id: str = ""


@message
class ColorRGBA(Message):
    r: float = 0.0
    g: float = 0.0
    b: float = 0.0
    a: float = 0.0


@message
class Bool(Message):
    data: bool = False


@message
class Float64(Message):
    data: float = 0.0


@message
class String(Message):
    data: str = ""


@message
class Empty(Message):
    """Says only that something happened."""


@message
class Int32(Message):
    data: int = 0


@message
class UInt32(Message):
    data: int = 0


@message
class Float32(Message):
    data: float = 0.0


@message
class MultiArrayDimension(Message):
    label: str = ""
    size: int = 0
    stride: int = 0


@message
class MultiArrayLayout(Message):
    dim: list[MultiArrayDimension] = field(default_factory=list)
    data_offset: int = 0


@message
class Float64MultiArray(Message):
    layout: MultiArrayLayout = field(default_factory=MultiArrayLayout)
    data: NDArray[np.float64] = array(np.float64)


@message
class Int8MultiArray(Message):
    layout: MultiArrayLayout = field(default_factory=MultiArrayLayout)
    data: NDArray[np.int8] = array(np.int8)
