"""Turns messages into what the viewer displays: points, small images and numbers to plot."""

from collections.abc import Iterator
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array
from bandstand.messages.base import Message
from bandstand.messages.conversion import field_types
from bandstand.messages.field_paths import FieldPath, follow, split_name
from bandstand.support.errors import InputError

Colors = NDArray[np.uint8]

POINT_TYPES = tuple(f"sensor_msgs/msg/{name}" for name in ("PointCloud2", "PointCloud", "LaserScan", "Range"))
"""Those that `points` reads, the fullest first."""
IMAGE = "sensor_msgs/msg/Image"
MOST_POINTS = 30_000
ANY_INDEX = "[i]"
_WIDEST_PICTURE = 480
_LONGEST_LISTED = 36
_RAMP = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])


def points(message: Any) -> tuple[Array, Colors | None]:
    """Return up to `MOST_POINTS` returns in the message's frame, and their colours if it has any."""
    colors = None
    match message.ros_type.rpartition("/")[2]:
        case "LaserScan":
            angles = message.angle_min + message.angle_increment * np.arange(len(message.ranges))
            ranges = np.where(np.isfinite(message.ranges), message.ranges, np.nan)
            found = np.stack((ranges * np.cos(angles), ranges * np.sin(angles), 0 * angles), axis=1)
        case "Range":
            found = np.array([[message.range if message.range < message.max_range else np.nan, 0.0, 0.0]])
        case "PointCloud":
            found = np.array([(each.x, each.y, each.z) for each in message.points]).reshape(-1, 3)
        case _:
            cloud = message.to_array().ravel()
            cloud = cloud[:: (len(cloud) // MOST_POINTS + 1) | 1]  # an odd stride leaves no empty columns
            found = np.stack([cloud[axis] for axis in "xyz"], axis=1)
            if "rgb" in cloud.dtype.names:
                colors = np.ascontiguousarray(cloud["rgb"]).view(np.uint8).reshape(-1, 4)[:, 2::-1]
    kept = np.flatnonzero(np.isfinite(found).all(1))[:MOST_POINTS]
    return found[kept].astype(float), None if colors is None or (colors == 255).all() else colors[kept]


def ramp(values: NDArray[Any]) -> Colors:
    """Colour numbers from dark violet for the least to yellow for the greatest. What is not finite is black."""
    finite = np.isfinite(values)
    known = values[finite].astype(float)
    shares = (known - known.min()) / (np.ptp(known) or 1.0) * (len(_RAMP) - 1) if len(known) else known
    colors = np.zeros((*values.shape, 3), np.uint8)
    colors[finite] = np.stack([np.interp(shares, np.arange(len(_RAMP)), part) for part in _RAMP.T], axis=-1)
    return colors


def picture(image: Any) -> Colors:
    """Return an `Image` as small RGB pixels. Depth and temperature become colours."""
    stride = -(-image.width // _WIDEST_PICTURE)
    pixels = image.to_array()[::stride, ::stride]
    if pixels.ndim == 2:
        return np.repeat(pixels[..., None], 3, axis=2) if pixels.dtype == np.uint8 else ramp(pixels)
    pixels = pixels[..., 2::-1] if image.encoding.startswith("bgr") else pixels[..., :3]
    return np.ascontiguousarray(pixels if pixels.dtype == np.uint8 else pixels >> 8, np.uint8)


def numeric_fields(value: Any, path: str = "") -> Iterator[str]:
    """Yield the path of each number in a message, such as ``twist.linear.x``. A long array is given as `ANY_INDEX`."""
    if isinstance(value, Real | np.bool_):
        yield path
    elif isinstance(value, Message):
        for name in sorted(field_types(type(value)), key=lambda name: name == "header"):
            yield from numeric_fields(getattr(value, name), f"{path}.{name}".lstrip("."))
    elif isinstance(value, list | tuple | np.ndarray):
        if 0 < len(value) <= _LONGEST_LISTED:
            for index, entry in enumerate(value):
                yield from numeric_fields(entry, f"{path}[{index}]")
        elif len(value) or isinstance(value, np.ndarray):
            yield from numeric_fields(value[0] if len(value) else 0.0, path + ANY_INDEX)


def number_at(message: Any, path: str) -> float:
    """Return the number at a path, or NaN if this message has none there."""
    try:
        return float(follow(message, _steps(path)))
    except (InputError, LookupError, TypeError, ValueError):
        return float("nan")


@lru_cache(256)
def _steps(path: str) -> FieldPath:
    """A plot asks for the same path in every message."""
    found = split_name(f".{path}", lambda start: not start)
    return found[1] if found else ()


def envelope(samples: Array, most: int) -> Array:
    """Thin n×2 times and values to about `most`, keeping the least and greatest of each stretch, so spikes show."""
    if len(samples) <= most:
        return samples
    size = -(-2 * len(samples) // most)
    starts = np.arange(0, len(samples), size)
    stretches = np.pad(samples[:, 1], (0, -len(samples) % size), "edge").reshape(-1, size)
    return np.asarray(samples[np.unique([starts + stretches.argmin(1), starts + stretches.argmax(1)])])
