"""ROS's messages for joint trajectories."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.builtin_interfaces import Duration
from bandstand.messages.geometry_msgs import Transform, Twist
from bandstand.messages.std_msgs import Header


@message
class JointTrajectoryPoint(Message):
    positions: NDArray[np.float64] = array(np.float64)
    velocities: NDArray[np.float64] = array(np.float64)
    accelerations: NDArray[np.float64] = array(np.float64)
    effort: NDArray[np.float64] = array(np.float64)
    time_from_start: Duration = field(default_factory=Duration)


@message
class JointTrajectory(Message):
    header: Header = field(default_factory=Header)
    joint_names: list[str] = field(default_factory=list)
    points: list[JointTrajectoryPoint] = field(default_factory=list)


@message
class MultiDOFJointTrajectoryPoint(Message):
    transforms: list[Transform] = field(default_factory=list)
    velocities: list[Twist] = field(default_factory=list)
    accelerations: list[Twist] = field(default_factory=list)
    time_from_start: Duration = field(default_factory=Duration)


@message
class MultiDOFJointTrajectory(Message):
    header: Header = field(default_factory=Header)
    joint_names: list[str] = field(default_factory=list)
    points: list[MultiDOFJointTrajectoryPoint] = field(default_factory=list)
