"""ROS's messages for points, poses, transforms, velocities and forces."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry import pose as geometry
from bandstand.messages.base import Message, array, message
from bandstand.messages.std_msgs import Header


@message
class Vector3(Message):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    @property
    def xyz(self) -> geometry.Vector:
        """The three numbers as a tuple."""
        return self.x, self.y, self.z


@message
class Point(Message):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    @property
    def xyz(self) -> geometry.Vector:
        """The three numbers as a tuple."""
        return (self.x, self.y, self.z)


@message
class Point32(Message):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@message
class Quaternion(Message):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0

    @classmethod
    def from_wxyz(cls, wxyz: geometry.Quaternion) -> "Quaternion":
        """Make one from w, x, y, z, which is bandstand's order and not the message's."""
        w, x, y, z = wxyz
        return cls(x, y, z, w)


@message
class Pose(Message):
    position: Point = field(default_factory=Point)
    orientation: Quaternion = field(default_factory=Quaternion)

    @classmethod
    def from_pose(cls, pose: geometry.Pose) -> "Pose":
        """Make the message for a `bandstand.Pose`."""
        return cls(Point(*pose.xyz), Quaternion.from_wxyz(pose.wxyz))


@message
class PoseWithCovariance(Message):
    pose: Pose = field(default_factory=Pose)
    covariance: NDArray[np.float64] = array(np.float64, 36)


@message
class Twist(Message):
    linear: Vector3 = field(default_factory=Vector3)
    angular: Vector3 = field(default_factory=Vector3)


@message
class TwistStamped(Message):
    header: Header = field(default_factory=Header)
    twist: Twist = field(default_factory=Twist)


@message
class TwistWithCovariance(Message):
    twist: Twist = field(default_factory=Twist)
    covariance: NDArray[np.float64] = array(np.float64, 36)


@message
class Transform(Message):
    translation: Vector3 = field(default_factory=Vector3)
    rotation: Quaternion = field(default_factory=Quaternion)

    @classmethod
    def from_pose(cls, pose: geometry.Pose) -> "Transform":
        """Make the message for a `bandstand.Pose`: the child frame's pose in its parent."""
        return cls(Vector3(*pose.xyz), Quaternion.from_wxyz(pose.wxyz))


@message
class TransformStamped(Message):
    header: Header = field(default_factory=Header)
    child_frame_id: str = ""
    transform: Transform = field(default_factory=Transform)


@message
class PoseStamped(Message):
    header: Header = field(default_factory=Header)
    pose: Pose = field(default_factory=Pose)


@message
class PoseArray(Message):
    header: Header = field(default_factory=Header)
    poses: list[Pose] = field(default_factory=list)


@message
class Vector3Stamped(Message):
    header: Header = field(default_factory=Header)
    vector: Vector3 = field(default_factory=Vector3)


@message
class Wrench(Message):
    force: Vector3 = field(default_factory=Vector3)
    torque: Vector3 = field(default_factory=Vector3)


@message
class WrenchStamped(Message):
    header: Header = field(default_factory=Header)
    wrench: Wrench = field(default_factory=Wrench)
