"""Odometry for any vehicle: dead reckoning in the plane, and the messages that report it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import cos, sin
from operator import sub

import numpy as np

from bandstand import messages
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint
from bandstand.core.plugin import Plugin
from bandstand.geometry.pose import Array, Pose
from bandstand.messages import Odometry, TFMessage, Transform, TransformStamped, Twist, Vector3
from bandstand.plugins.control.vehicle_kinematics import Planar

RECKONING_RATE = 50.0
"""How often encoders are integrated, in Hz, whoever listens. Each piece is an arc, so a steady turn is exact."""

Motion = tuple[Pose, Planar]
"""A vehicle's pose, and its velocity in its own frame."""

Drift = Callable[[float, float, float, int | None], tuple[float, float, float]]


def _exact(forward: float, sideways: float, turn: float, index: int | None) -> tuple[float, float, float]:
    return forward, sideways, turn


@dataclass(slots=True)
class Reckoning:
    """The part of a plugin's state that dead reckoning keeps."""

    angles: Sequence[float]
    """Of the wheels, when `pose` was reckoned."""
    pose: Planar = Planar()  # noqa: RUF009
    pieces: int = 0
    """How many motions have been added up."""


class Encoders:
    """Dead reckoning. `motion` is as in `vehicle_kinematics`: it takes each wheel, and may read steering.

    `drifted` is an `Odometer`'s: it turns a true motion, with the number of its piece, into the one that is counted.
    """

    def __init__(self, wheels: Sequence[Joint], motion: Callable[..., Planar], drifted: Drift = _exact) -> None:
        self._wheels, self._motion, self._drifted = wheels, motion, drifted

    def begin(self) -> Reckoning:
        """Return a reckoning that starts at the origin, with the wheels as they are now."""
        return Reckoning([wheel.position for wheel in self._wheels])

    def integrate(self, reckoning: Reckoning) -> None:
        """Bring a reckoning up to the present. Call it at `RECKONING_RATE`, or more often."""
        angles = [wheel.position for wheel in self._wheels]
        forward, sideways, turn = self._drifted(*self._motion(*map(sub, angles, reckoning.angles)), reckoning.pieces)
        reckoning.pieces += 1
        reckoning.pose, reckoning.angles = reckoning.pose.moved(forward, sideways, turn), angles

    def read(self, reckoning: Reckoning) -> Motion:
        """Return the present pose and velocity, and change nothing."""
        turned = map(sub, [wheel.position for wheel in self._wheels], reckoning.angles)
        x, y, yaw = reckoning.pose.moved(*self._drifted(*self._motion(*turned), reckoning.pieces))
        velocity = self._drifted(*self._motion(*[wheel.velocity for wheel in self._wheels]), None)
        return planar_pose(x, y, yaw), Planar(*velocity)


def planar_pose(x: float, y: float, yaw: float) -> Pose:
    """Return the pose at a point of the plane z = 0, in metres, with a heading in radians."""
    return Pose.unchecked((x, y, 0.0), (cos(yaw / 2), 0.0, 0.0, sin(yaw / 2)))


def true_motion(frame: Frame) -> Motion:
    """Return a frame's true pose in the world, and its planar velocity in its own axes."""
    state = frame.motion()
    return Pose(state.position, state.quaternion), Planar(*state.linear_velocity[:2], state.angular_velocity[2])


def diagonal(variances: Sequence[float]) -> Array:
    """Return a message's 36 covariances from six variances, read-only so that messages can share them."""
    covariance: Array = np.diag(np.array(variances, float)).ravel()
    covariance.flags.writeable = False
    return covariance


class OdometryWriter:
    """Puts a `Motion` into messages, stamped with the present time."""

    def __init__(
        self,
        plugin: Plugin,
        frame_id: str,
        child_frame_id: str,
        pose_variances: Sequence[float] = (0,) * 6,
        twist_variances: Sequence[float] = (0,) * 6,
    ) -> None:
        self._header = plugin.header
        self._frame_id, self._child_frame_id = plugin.expand(frame_id), plugin.expand(child_frame_id)
        self._pose_covariance, self._twist_covariance = diagonal(pose_variances), diagonal(twist_variances)

    def odometry(self, pose: Pose, velocity: Planar | Twist) -> Odometry:
        """Return the message for a pose, and a velocity in the child frame's axes."""
        if isinstance(velocity, Planar):
            velocity = Twist(Vector3(velocity.x, velocity.y), Vector3(z=velocity.yaw))
        return Odometry(
            self._header(self._frame_id),
            self._child_frame_id,
            messages.PoseWithCovariance(messages.Pose.from_pose(pose), self._pose_covariance),
            messages.TwistWithCovariance(velocity, self._twist_covariance),
        )

    def transform(self, pose: Pose) -> TFMessage:
        """Return the message that places the child frame at a pose."""
        return TFMessage(
            [TransformStamped(self._header(self._frame_id), self._child_frame_id, Transform.from_pose(pose))]
        )
