"""Where to put a camera so that it sees all of something."""

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.render.pinhole import Pinhole
from bandstand.support.errors import InputError

_MARGIN = 0.05
"""The share of the way from the principal point to each edge of the image that stays free."""


def framing(points: Array, camera: Pinhole, azimuth: float, elevation: float) -> Pose:
    """Return the nearest level pose, in a direction from n×3 points, from which all of them are in the image."""
    if not (0 < camera.cx + 0.5 < camera.width and 0 < camera.cy + 0.5 < camera.height):
        raise InputError("a camera can be framed only if its principal point (cx, cy) lies in its image.")
    turn = Pose.from_xyz_rpy(pitch=elevation, yaw=azimuth + np.pi)
    ahead, left, up = (points @ turn.rotation).T
    down = -up
    right = -left + camera.skew / camera.fx * down
    x, back_for_x = _fit(right, ahead, camera.cx + 0.5, camera.width, camera.fx)
    y, back_for_y = _fit(down, ahead, camera.cy + 0.5, camera.height, camera.fy)
    back = min(back_for_x, back_for_y, ahead.min() - 1.1 * camera.near)
    return Pose(turn.apply((back, camera.skew / camera.fx * y - x, -y)), turn.wxyz)


def _fit(sideways: Array, ahead: Array, centre: float, size: int, focal: float) -> tuple[float, float]:
    """Slide two opposite sides of the frustum until they touch the points, and return where they meet."""
    low, high = -(1 - _MARGIN) * centre / focal, (1 - _MARGIN) * (size - centre) / focal
    on_low, on_high = float(np.min(sideways - low * ahead)), float(np.max(sideways - high * ahead))
    back = (on_low - on_high) / (high - low)
    return on_low + low * back, back
