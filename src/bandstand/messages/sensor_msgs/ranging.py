"""ROS's messages for laser scans, ranges and point clouds."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, Numeric, array, message
from bandstand.messages.geometry_msgs import Point32
from bandstand.messages.std_msgs import Header


@message
class LaserScan(Message, Numeric):
    header: Header = field(default_factory=Header)
    angle_min: float = 0.0
    angle_max: float = 0.0
    angle_increment: float = 0.0
    time_increment: float = 0.0
    scan_time: float = 0.0
    range_min: float = 0.0
    range_max: float = 0.0
    ranges: NDArray[np.float32] = array(np.float32)
    intensities: NDArray[np.float32] = array(np.float32)

    def to_array(self) -> NDArray[np.float32]:
        """Return the ranges, in metres."""
        return self.ranges


@message
class Range(Message):
    ULTRASOUND: ClassVar[int] = 0
    INFRARED: ClassVar[int] = 1

    header: Header = field(default_factory=Header)
    radiation_type: int = 0
    field_of_view: float = 0.0
    min_range: float = 0.0
    max_range: float = 0.0
    range: float = 0.0
    variance: float = 0.0


@message
class ChannelFloat32(Message):
    name: str = ""
    values: NDArray[np.float32] = array(np.float32)


@message
class PointCloud(Message, Numeric):
    header: Header = field(default_factory=Header)
    points: list[Point32] = field(default_factory=list)
    channels: list[ChannelFloat32] = field(default_factory=list)

    def to_array(self) -> NDArray[np.float32]:
        """Return the points as an n×3 array."""
        return np.array([point.xyz for point in self.points], np.float32).reshape(-1, 3)


@message
class PointField(Message):
    name: str = ""
    offset: int = 0
    datatype: int = 0
    count: int = 1


_DATATYPES = ("", "<i1", "<u1", "<i2", "<u2", "<i4", "<u4", "<f4", "<f8")
"""NumPy's name for each value of `PointField.datatype`."""


@message
class PointCloud2(Message):
    header: Header = field(default_factory=Header)
    height: int = 0
    width: int = 0
    fields: list[PointField] = field(default_factory=list)
    is_bigendian: bool = False
    point_step: int = 0
    row_step: int = 0
    data: NDArray[np.uint8] = array(np.uint8)
    is_dense: bool = False

    @classmethod
    def from_array(cls, header: Header, points: NDArray[Any], *, is_dense: bool) -> "PointCloud2":
        """Wrap a structured array of height × width points, without copying it."""
        layout: Any = points.dtype.fields
        fields = [PointField(name, at, _DATATYPES.index(f"<{kind.str[1:]}")) for name, (kind, at) in layout.items()]
        (height, width), size = points.shape, points.itemsize
        return cls(header, height, width, fields, False, size, size * width, points.ravel().view(np.uint8), is_dense)

    def to_array(self) -> NDArray[Any]:
        """View the data as a structured array of height × width points: ``cloud.to_array()["x"]``."""
        layout: Any = {
            "names": [part.name for part in self.fields],
            "formats": [_DATATYPES[part.datatype] for part in self.fields],
            "offsets": [part.offset for part in self.fields],
            "itemsize": self.point_step,
        }
        points: NDArray[Any] = self.data.view(np.dtype(layout))
        return points.reshape(self.height, self.width)

    def xyz(self) -> NDArray[np.float32]:
        """Return the points as an n×3 array, row after row. A point with no return is not finite."""
        points = self.to_array().ravel()
        return np.stack([points["x"], points["y"], points["z"]], axis=1)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.xyz(), dtype, copy=copy)
