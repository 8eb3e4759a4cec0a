"""ROS's messages for odometry and occupancy grids."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, Numeric, array, message
from bandstand.messages.builtin_interfaces import Time
from bandstand.messages.geometry_msgs import Pose, PoseWithCovariance, TwistWithCovariance
from bandstand.messages.std_msgs import Header
from bandstand.support.pictures import image_file

_UNKNOWN_GREY = 205


@message
class Odometry(Message):
    header: Header = field(default_factory=Header)
    child_frame_id: str = ""
    pose: PoseWithCovariance = field(default_factory=PoseWithCovariance)
    twist: TwistWithCovariance = field(default_factory=TwistWithCovariance)


@message
class MapMetaData(Message):
    map_load_time: Time = field(default_factory=Time)
    resolution: float = 0.0
    width: int = 0
    height: int = 0
    origin: Pose = field(default_factory=Pose)


@message
class OccupancyGrid(Message, Numeric):
    """`bandstand.mapping.OccupancyGrid.from_message` reads it."""

    header: Header = field(default_factory=Header)
    info: MapMetaData = field(default_factory=MapMetaData)
    data: NDArray[np.int8] = array(np.int8)

    def to_array(self) -> NDArray[np.int8]:
        """View the cells as height × width, with the origin's row first."""
        return self.data.reshape(self.info.height, self.info.width)

    def _repr_png_(self) -> bytes | None:
        if not self.data.size or self.data.size != self.info.height * self.info.width:
            return None
        cells = self.to_array()[::-1].astype(int)
        return image_file(np.where(cells < 0, _UNKNOWN_GREY, 255 - 255 * cells.clip(0, 100) // 100).astype(np.uint8))
