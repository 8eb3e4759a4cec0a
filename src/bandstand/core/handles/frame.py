"""Handles on frames: anything with a pose that moves with a link."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bandstand.core.handles.base import Handle
from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose, rotate
from bandstand.physics.engine import FrameState
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedFrame

_STILL = ((0.0, 0.0, 0.0),) * 4


class RelativeMotion(NamedTuple):
    """One frame as seen from another: its pose there, and how fast that pose changes."""

    pose: Pose
    linear_velocity: Array
    angular_velocity: Array
    linear_acceleration: Array
    angular_acceleration: Array


class Frame(Handle):
    """A frame that moves with a link. Its pose, velocities and accelerations are in the world's frame.

    Accelerations are the means over the last step, and do not include gravity.
    """

    _kind = "frame"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return layout.frames

    def _frame(self) -> PlacedFrame:
        frame: PlacedFrame = self._place
        return frame

    @property
    def pose(self) -> Pose:
        """Its pose in the world."""
        frame = self._frame()
        return frame.pose if frame.link == WORLD_INDEX else self._engine.link_pose(frame.link) @ frame.pose

    @property
    def linear_velocity(self) -> Array:
        """The velocity of its origin, in m/s."""
        return _in_world(self).linear_velocity

    @property
    def angular_velocity(self) -> Array:
        """Its angular velocity, in rad/s."""
        return _in_world(self).angular_velocity

    @property
    def linear_acceleration(self) -> Array:
        """The acceleration of its origin, in m/s²."""
        return _in_world(self).linear_acceleration

    @property
    def angular_acceleration(self) -> Array:
        """Its angular acceleration, in rad/s²."""
        return _in_world(self).angular_acceleration

    def motion(self, offset: PoseLike = IDENTITY) -> FrameState:
        """Measure this frame, or one at an offset from it: its pose in the world, and its motion in its own axes.

        Args:
            offset: The pose, in this frame, of the frame to measure, in any form that `Pose.of` takes.

        Returns:
            Its ``position`` and ``quaternion``, and its ``linear_velocity``, ``angular_velocity``,
            ``linear_acceleration`` and ``angular_acceleration``, in metres, radians and seconds.
        """
        frame = self._frame()
        link_from_frame = frame.pose if offset is IDENTITY else frame.pose @ as_pose(offset, "the offset")
        if frame.link == WORLD_INDEX:
            return FrameState(link_from_frame.xyz, link_from_frame.wxyz, *_STILL)
        return self._engine.frame_state(frame.link, link_from_frame)

    def relative_to(self, other: "Frame | None", *, expressed_in: "Frame | None" = None) -> RelativeMotion:
        """Measure this frame as an observer who rides on another sees it, with Coriolis and centrifugal terms.

        Args:
            other: The observer's frame. None is the world.
            expressed_in: The frame in whose axes the vectors are given. The default is `other`.

        Returns:
            Its ``pose`` in `other`, and its ``linear_velocity``, ``angular_velocity``, ``linear_acceleration`` and
            ``angular_acceleration`` against it, in metres, radians and seconds.
        """
        own, base = _in_world(self), _in_world(other)
        arm, spin = own.pose.position - base.pose.position, base.angular_velocity
        velocity = own.linear_velocity - base.linear_velocity - np.cross(spin, arm)
        carried = np.cross(base.angular_acceleration, arm) + np.cross(spin, np.cross(spin, arm) + 2 * velocity)
        vectors = (
            velocity,
            own.angular_velocity - spin,
            own.linear_acceleration - base.linear_acceleration - carried,
            own.angular_acceleration - base.angular_acceleration - np.cross(spin, own.angular_velocity),
        )
        world_from_axes = (expressed_in.pose if expressed_in else base.pose).rotation
        return RelativeMotion(base.pose.inverse() @ own.pose, *(vector @ world_from_axes for vector in vectors))


def _in_world(frame: Frame | None) -> RelativeMotion:
    state = frame.motion() if frame else FrameState(IDENTITY.xyz, IDENTITY.wxyz, *_STILL)
    vectors = (np.array(rotate(state.quaternion, vector)) for vector in state[2:])
    return RelativeMotion(Pose.unchecked(state.position, state.quaternion), *vectors)
