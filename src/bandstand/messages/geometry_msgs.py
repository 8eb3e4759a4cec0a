"""ROS's messages for points, poses, transforms, velocities and forces."""

from collections.abc import Iterator
from dataclasses import field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry import pose as geometry
from bandstand.messages.base import Message, Numeric, array, message
from bandstand.messages.std_msgs import Header


class _Triple(Numeric):
    """What points and vectors share. They unpack, and convert to arrays, as x, y and z."""

    __slots__ = ()
    if TYPE_CHECKING:
        x: float
        y: float
        z: float

    @property
    def xyz(self) -> geometry.Vector:
        """The three numbers as a tuple."""
        return self.x, self.y, self.z

    def to_array(self) -> NDArray[np.float64]:
        """Return x, y and z."""
        return np.array(self.xyz, float)

    def __iter__(self) -> Iterator[float]:
        return iter(self.xyz)


@message
class Vector3(Message, _Triple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@message
class Point(Message, _Triple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@message
class Point32(Message, _Triple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@message
class Quaternion(Message, Numeric):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0

    @classmethod
    def from_wxyz(cls, wxyz: geometry.Quaternion) -> "Quaternion":
        """Make one from w, x, y, z, which is bandstand's order and not the message's."""
        w, x, y, z = wxyz
        return cls(x, y, z, w)

    def to_array(self) -> NDArray[np.float64]:
        """Return w, x, y, z, which is bandstand's order and not the message's."""
        return np.array((self.w, self.x, self.y, self.z), float)


@message
class Pose(Message, Numeric):
    position: Point = field(default_factory=Point)
    orientation: Quaternion = field(default_factory=Quaternion)

    @classmethod
    def from_pose(cls, pose: geometry.Pose) -> "Pose":
        """Make the message for a `bandstand.Pose`."""
        return cls(Point(*pose.xyz), Quaternion.from_wxyz(pose.wxyz))

    def to_array(self) -> NDArray[np.float64]:
        """Return it as a 4×4 homogeneous transform."""
        return geometry.Pose.of(self).matrix


@message
class PoseWithCovariance(Message):
    pose: Pose = field(default_factory=Pose)
    covariance: NDArray[np.float64] = array(np.float64, 36)


@message
class Twist(Message, Numeric):
    linear: Vector3 = field(default_factory=Vector3)
    angular: Vector3 = field(default_factory=Vector3)

    def to_array(self) -> NDArray[np.float64]:
        """Return six numbers: the linear velocity, then the angular."""
        return np.array(self.linear.xyz + self.angular.xyz, float)


@message
class TwistStamped(Message):
    header: Header = field(default_factory=Header)
    twist: Twist = field(default_factory=Twist)


@message
class TwistWithCovariance(Message):
    twist: Twist = field(default_factory=Twist)
    covariance: NDArray[np.float64] = array(np.float64, 36)


@message
class Transform(Message, Numeric):
    translation: Vector3 = field(default_factory=Vector3)
    rotation: Quaternion = field(default_factory=Quaternion)

    @classmethod
    def from_pose(cls, pose: geometry.Pose) -> "Transform":
        """Make the message for a `bandstand.Pose`: the child frame's pose in its parent."""
        return cls(Vector3(*pose.xyz), Quaternion.from_wxyz(pose.wxyz))

    def to_array(self) -> NDArray[np.float64]:
        """Return it as a 4×4 homogeneous transform."""
        return geometry.Pose.of(self).matrix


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
class Wrench(Message, Numeric):
    force: Vector3 = field(default_factory=Vector3)
    torque: Vector3 = field(default_factory=Vector3)

    def to_array(self) -> NDArray[np.float64]:
        """Return six numbers: the force, then the torque."""
        return np.array(self.force.xyz + self.torque.xyz, float)


@message
class WrenchStamped(Message):
    header: Header = field(default_factory=Header)
    wrench: Wrench = field(default_factory=Wrench)
