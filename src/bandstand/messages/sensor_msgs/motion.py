"""ROS's messages for inertial measurements and joint states."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.geometry_msgs import Quaternion, Vector3
from bandstand.messages.std_msgs import Header


@message
class Imu(Message):
    header: Header = field(default_factory=Header)
    orientation: Quaternion = field(default_factory=Quaternion)
    orientation_covariance: NDArray[np.float64] = array(np.float64, 9)
    angular_velocity: Vector3 = field(default_factory=Vector3)
    angular_velocity_covariance: NDArray[np.float64] = array(np.float64, 9)
    linear_acceleration: Vector3 = field(default_factory=Vector3)
    linear_acceleration_covariance: NDArray[np.float64] = array(np.float64, 9)


@message
class JointState(Message):
    header: Header = field(default_factory=Header)
    name: list[str] = field(default_factory=list)
    position: NDArray[np.float64] = array(np.float64)
    velocity: NDArray[np.float64] = array(np.float64)
    effort: NDArray[np.float64] = array(np.float64)
