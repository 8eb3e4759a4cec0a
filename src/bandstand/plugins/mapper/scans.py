"""Turns depth images, point clouds and laser scans into rays and depths."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.mapping.filters import Scan
from bandstand.messages import CameraInfo, Image, LaserScan, PointCloud, PointCloud2
from bandstand.support.errors import InputError

DEPTH_ENCODINGS = ("32FC1", "16UC1")
KINDS = (Image, LaserScan, PointCloud2, PointCloud)


def scan_of(message: Any, info: CameraInfo | None = None) -> Scan:
    """Read a message by its own fields. A depth image needs its camera's `info`, and is in the optical frame."""
    if isinstance(message, LaserScan):
        angles = message.angle_min + message.angle_increment * np.arange(len(message.ranges))
        rays = np.stack((np.cos(angles), np.sin(angles), np.zeros_like(angles)), axis=1).astype(np.float32)
        ranges = np.where(message.ranges >= message.range_min, message.ranges, np.nan)
        return Scan(rays, ranges, message.range_max or np.inf)
    if isinstance(message, Image) and info:
        if (info.width, info.height) != (message.width, message.height) or not (info.k[0] > 0 and info.k[4] > 0):
            raise InputError("a depth image needs a CameraInfo of its own size, with focal lengths in k.")
        if info.d.any() and (info.distortion_model != "plumb_bob" or len(info.d) != 5):
            raise InputError(f"cannot undo the distortion {info.distortion_model!r}. Map the camera's cloud instead.")
        return Scan(_pixel_rays(info.width, info.height, tuple(info.k), tuple(info.d)), depths_of(message))
    if isinstance(message, PointCloud):
        points = np.array([(each.x, each.y, each.z) for each in message.points], np.float32).reshape(-1, 3)
    elif isinstance(message, PointCloud2):
        points = message.xyz() if message.data.size else np.empty((0, 3), np.float32)
    else:
        raise InputError(f"cannot map a {message.ros_type}. Give a depth image, a point cloud or a laser scan.")
    return Scan(points, np.ones(len(points), np.float32))


def depths_of(image: Image) -> NDArray[np.float32]:
    """Return the depth of each pixel in metres, row after row."""
    if image.encoding not in DEPTH_ENCODINGS:
        raise InputError(f"cannot map an image encoded as {image.encoding!r}. Give a depth image: 32FC1 or 16UC1.")
    depths = image.to_array().astype(np.float32).ravel()
    return depths if image.encoding == "32FC1" else depths / np.float32(1000)


def info_topics(topic: str) -> list[str]:
    """Return where an image's `CameraInfo` may be: beside it, or one level up."""
    folder = topic.rpartition("/")[0]
    return list(dict.fromkeys(f"{each}/camera_info" for each in (folder, folder.rpartition("/")[0])))


@lru_cache(8)
def _pixel_rays(width: int, height: int, k: tuple[float, ...], d: tuple[float, ...]) -> NDArray[np.float32]:
    from bandstand.render.pinhole import Pinhole
    from bandstand.sensors.cameras.lenses import BrownLens, PlainLens

    pinhole = Pinhole(width=width, height=height, fx=k[0], fy=k[4], cx=k[2], cy=k[5], skew=k[1], near=0.01, far=1e3)
    return (BrownLens(pinhole, d) if any(d) else PlainLens(pinhole)).rays().reshape(-1, 3).astype(np.float32)
