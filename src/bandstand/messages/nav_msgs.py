"""ROS's messages for odometry and occupancy grids."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.builtin_interfaces import Time
from bandstand.messages.geometry_msgs import Pose, PoseWithCovariance, TwistWithCovariance
from bandstand.messages.std_msgs import Header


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
class OccupancyGrid(Message):
    """`bandstand.mapping.OccupancyGrid.from_message` reads it."""

    header: Header = field(default_factory=Header)
    info: MapMetaData = field(default_factory=MapMetaData)
    data: NDArray[np.int8] = array(np.int8)
