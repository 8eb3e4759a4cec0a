"""The demo's run: a rover follows the wall on its right, round the furniture, by its lidar alone."""

from math import atan, cos, pi, tau
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.bundled import ROOM, ROVER
from bandstand.geometry.pose import Array, Pose
from bandstand.loading.load import load
from bandstand.messages import LaserScan, Twist, Vector3

LAP = 70.0
"""About how long one lap takes, in seconds."""

_CLEARANCE = 0.5
_SPEED = 0.4
_LOOK_AHEAD = 0.3
_CAMERA_MOMENTS = (0.094, 0.595, 0.645)
"""When the camera is read, as shares of the run."""


class Tour:
    """The simulation, with the path that the rover takes and the points that it sees on the way."""

    def __init__(self, *, seed: int, seconds: float = LAP) -> None:
        self.sim = load(ROOM, seed=seed)
        self.rover = self.sim.spawn(ROVER, pose=Pose.from_xyz_rpy(-1.0, -2.4))
        self.path: list[Pose] = [self.rover.pose]
        self.scans: list[Array] = []
        """Each scan's returns, as points in the world."""
        self.camera_images: list[tuple[NDArray[Any], NDArray[Any]]] = []
        """What the camera saw at a few moments of a run of so many seconds."""
        self._moments = [share * seconds for share in _CAMERA_MOMENTS]
        self._lidar = self.rover.sensors["lidar"]
        self.sim.subscribe("/scan", self._on_scan)

    def read_camera(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the colour and the depth that the camera sees now."""
        return self.sim.read("/camera/image").to_array(), self.sim.read("/camera/depth_image").to_array()

    def _on_scan(self, scan: LaserScan) -> None:
        if self._moments and self.sim.time >= self._moments[0]:
            del self._moments[0]
            self.camera_images.append(self.read_camera())
        points = returns(scan)
        self.sim.publish("/cmd_vel", follow_wall(points))
        self.path.append(self.rover.pose)
        self.scans.append(self._lidar.pose.apply(points))


def returns(scan: LaserScan) -> Array:
    """Return the points that a scan hit, in the lidar's frame."""
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    hit = np.isfinite(scan.ranges)
    points: Array = scan.ranges[hit, None] * np.stack((np.cos(angles), np.sin(angles), 0 * angles), axis=1)[hit]
    return points


def follow_wall(points: Array) -> Twist:
    """Steer to keep the nearest thing on the right, a clearance away. Looking ahead turns it before a corner."""
    ahead = points[points[:, 1] < _CLEARANCE / 2, :2] - (_LOOK_AHEAD, 0)
    if not len(ahead):
        return Twist(Vector3(x=_SPEED))
    x, y = ahead[np.hypot(*ahead.T).argmin()]
    heading = np.arctan2(y, x) + pi / 2 - atan(2 * (np.hypot(x, y) - _CLEARANCE))
    heading = (heading + pi) % tau - pi
    return Twist(Vector3(x=_SPEED * max(cos(heading), 0) ** 2), Vector3(z=float(np.clip(2 * heading, -1.5, 1.5))))
