"""Converts poses and points between the axes of ROS, of a camera's optical frame and of Unity.

=======  =======  =====  =======  ============
Frame    x        y      z        Handedness
=======  =======  =====  =======  ============
ROS      forward  left   up       right
Optical  right    down   forward  right
Unity    right    up     forward  left
=======  =======  =====  =======  ============

Converting a pose renames the axes of both the frame that it is in and the frame that it places, so that no turn stays
no turn.
"""

from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from bandstand.geometry.pose import Array, Pose
from bandstand.support.errors import InputError

_OPTICAL_FROM_ROS = np.array([(0, -1, 0), (0, 0, -1), (1, 0, 0)], float)
_UNITY_FROM_ROS = np.array([(0, -1, 0), (0, 0, 1), (1, 0, 0)], float)


class _Conversion:
    def __init__(self, axes: Array, doc: str) -> None:
        self._axes, self.__doc__ = axes, doc

    @overload
    def __call__(self, value: Pose) -> Pose: ...

    @overload
    def __call__(self, value: ArrayLike) -> Array: ...

    def __call__(self, value: Pose | ArrayLike) -> Pose | Array:
        axes = self._axes
        if isinstance(value, Pose):
            handedness = round(np.linalg.det(axes))  # a mirror reverses the sense of every turn
            return Pose(axes @ value.position, (value.wxyz[0], *(handedness * axes @ value.quaternion[1:])))
        try:
            return np.asarray(np.asarray(value, float) @ axes.T)
        except (TypeError, ValueError):
            raise InputError("give a Pose, a point of three numbers, or n×3 points.") from None


to_optical = _Conversion(_OPTICAL_FROM_ROS, "Convert a pose or points from ROS's axes to an optical frame's.")
from_optical = _Conversion(_OPTICAL_FROM_ROS.T, "Convert a pose or points from an optical frame's axes to ROS's.")
to_unity = _Conversion(_UNITY_FROM_ROS, "Convert a pose or points from ROS's axes to Unity's.")
from_unity = _Conversion(_UNITY_FROM_ROS.T, "Convert a pose or points from Unity's axes to ROS's.")
