"""Maps as ROS's ``map_server`` reads them, an image with a YAML file beside it, and images of floor plans."""

import os
import warnings
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.support.errors import InputError, Source
from bandstand.support.reach import Reach
from bandstand.support.storage import unreadable
from bandstand.support.text import decode
from bandstand.support.yaml_tree import parse_yaml

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MOST_PIXELS = 64_000_000
_LONGEST_YAML = 2**16


@dataclass(frozen=True, slots=True, eq=False)
class RosMap:
    """An occupancy grid with its place in the world. `resolution` is the side of a cell, in metres."""

    cells: NDArray[np.int8]
    """As in ``nav_msgs/OccupancyGrid``: from `FREE` to `OCCUPIED`, or `UNKNOWN`. Row 0 has the lowest y."""
    resolution: float
    origin: tuple[float, float, float]
    """The x, y and yaw of the outer corner of the first cell."""


def read_ros_map(path: Path) -> RosMap:
    """Read a map by its YAML file, in any of the modes ``trinary``, ``scale`` and ``raw``."""
    entries, source = _entries(path), Source(str(path))

    def number(value: Any, name: str) -> float:
        try:
            if isinstance(value, str) and isfinite(result := float(value)):
                return result
        except ValueError:
            pass
        raise InputError(f"the map's {name} must be a number, not {_brief(value)}.", source)

    resolution = number(entries["resolution"], "resolution")
    if resolution <= 0:
        raise InputError(f"the map's resolution, in metres a pixel, must be above zero, not {resolution:g}.", source)
    origin = entries.get("origin", ["0", "0", "0"])
    if not isinstance(origin, list) or len(origin) != 3:
        raise InputError("the map's origin must be [x, y, yaw].", source)
    # Old releases of map_saver write a yaw that they never set as nan.
    x, y, yaw = (number(each, "origin") for each in (*origin[:2], "0" if origin[2] in ("nan", "-nan") else origin[2]))
    free, occupied = (number(entries.get(key, usual), key) for key, usual in _THRESHOLDS.items())
    mode, negate = entries.get("mode", "trinary"), entries.get("negate", "0")
    if mode not in ("trinary", "scale", "raw"):
        raise InputError(f"the map's mode must be trinary, scale or raw, not {_brief(mode)}.", source)
    if not isinstance(negate, str) or negate.lower() not in ("0", "1", "true", "false"):
        raise InputError(f"the map's negate must be 0 or 1, not {_brief(negate)}.", source)
    if not 0 <= free <= occupied <= 1:
        raise InputError("the map needs 0 ≤ free_thresh ≤ occupied_thresh ≤ 1.", source)

    image = path.parent / entries["image"]
    if os.path.exists(image) and not Reach((path.parent,)).allows(image, path):  # noqa: PTH110 - never raises
        raise InputError(
            f"the image {image} is not part of this map's project. Put both in a folder of their own.", source
        )
    grey, opaque = read_grey(image, source)
    levels = np.arange(256)
    chance = levels / 255 if negate.lower() in ("1", "true") else 1 - levels / 255
    if mode == "raw":
        table = np.where(levels <= OCCUPIED, levels, UNKNOWN)
    else:
        between = np.rint(OCCUPIED * (chance - free) / (occupied - free or 1)) if mode == "scale" else UNKNOWN
        table = np.where(chance > occupied, OCCUPIED, np.where(chance < free, FREE, between))
    cells = table.astype(np.int8)[grey]
    cells[~opaque] = UNKNOWN
    return RosMap(cells, resolution, (x, y, yaw))


def read_grey(path: Path, source: Source) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return the mean of each pixel's colours, and whether it is mostly opaque. Row 0 is the bottom of the picture."""
    from PIL import Image, ImageOps

    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as file,
        ):
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(file) or file
            if image.mode.startswith("I"):
                grey = (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
                return grey[::-1], np.ones(grey.shape, bool)
            pixels = np.asarray(image.convert("RGBA"))[::-1]
    except Image.DecompressionBombError:
        raise InputError(f"the image {path} has over {MOST_PIXELS:,} pixels. Scale it down.", source) from None
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is cut short, or not an image"
        raise InputError(f"cannot read the image {path}: {reason}.", source) from None
    return (pixels[..., :3].sum(axis=2, dtype=np.uint16) // 3).astype(np.uint8), pixels[..., 3] >= 128


_THRESHOLDS = {"free_thresh": "0.196", "occupied_thresh": "0.65"}


def _entries(path: Path) -> dict[str, Any]:
    """Return the file's keys, with every scalar as it was written."""
    source = Source(str(path))
    try:
        with path.open("rb") as file:
            data = file.read(_LONGEST_YAML + 1)
        if len(data) > _LONGEST_YAML:
            raise InputError(f"this is over {_LONGEST_YAML // 1024} KiB, too long for a map's YAML file.", source)
    except OSError as error:
        raise unreadable(path, error) from None
    entries = parse_yaml(decode(data), str(path), scalars=str).plain(lambda entry: entry.text)
    if not (isinstance(entries, dict) and isinstance(entries.get("image"), str) and "resolution" in entries):
        raise InputError("this is no ROS map, which has lines such as 'image: map.pgm' and 'resolution: 0.05'.", source)
    return entries


def _brief(value: Any) -> str:
    return repr(value[:40]) if isinstance(value, str) else "a list or a table"
