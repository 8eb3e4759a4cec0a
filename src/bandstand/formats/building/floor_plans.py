"""Makes walls from a picture: a ROS map, or a floor plan whose walls are dark."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import ColorLike, PathLike
from bandstand.formats.building.models import model
from bandstand.formats.building.parts import box
from bandstand.formats.building.walls import COLOR, HEIGHT
from bandstand.formats.file_formats import ROS_MAP
from bandstand.geometry.files.ros_map import OCCUPIED, read_grey, read_ros_map
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import ModelDescription
from bandstand.support import arguments as check
from bandstand.support.errors import InputError, Source

MOST_BOXES = 20_000

Mask = NDArray[np.bool_]


def floor_plan(
    path: PathLike,
    *,
    resolution: float | None = None,
    height: float = HEIGHT,
    thinnest: float = 0.0,
    name: str = "walls",
    color: ColorLike = COLOR,
) -> ModelDescription:
    """A static model with a wall on each occupied cell of a ROS map (its YAML file), or each dark pixel of an image.

    Args:
        path: The map's YAML file, or an image. An image has its lower left corner at the origin, with x to the right.
        resolution: An image's metres a pixel. A ROS map states its own.
        height: Of the walls, in metres.
        thinnest: Lines thinner than so many metres, such as lettering and the arcs of doors, are left out.
        name: The model's name.
        color: A CSS colour, or red, green, blue and perhaps opacity from 0 to 1.
    """
    file, source = given.file(path, "the plan"), Source(str(path))
    height = check.bounded(height, "the height of the walls", above=0)
    thinnest = check.bounded(thinnest, "the thinnest wall", at_least=0)
    solid, cell, pose = _read(file, resolution, source)
    if (side := round(min(thinnest / cell, 1e6))) > 1:
        from scipy.ndimage import grey_opening

        solid = grey_opening(solid, size=side, mode="constant") if side <= min(solid.shape) else solid & False
    if not solid.any():
        least = f" at least {thinnest:g} m thick" if side > 1 else ""
        raise InputError(f"this plan has no wall{least}. Walls must be dark, on a light ground.", source)
    rectangles = min(_rectangles(solid), _rectangles(solid.T)[:, [2, 3, 0, 1]], key=len)
    if len(rectangles) > MOST_BOXES:
        raise InputError(
            f"this plan needs {len(rectangles):,} boxes, and the most is {MOST_BOXES:,}. Leave out specks and thin "
            "lines with --thinnest, or scale the image down.",
            source,
        )
    parts = [
        box(
            right - left,
            far - near,
            height,
            name=f"wall_{number}",
            pose=((left + right) / 2, (near + far) / 2, height / 2),
            color=color,
        )
        for number, (left, right, near, far) in enumerate((rectangles * cell).tolist(), 1)
    ]
    return replace(model(name, parts, pose=pose, static=True), source=source)


def _read(file: Path, resolution: float | None, source: Source) -> tuple[Mask, float, Pose]:
    if file.suffix.lower() in ROS_MAP.endings:
        if resolution is not None:
            raise InputError("a ROS map states its own resolution. Leave out --resolution.", source)
        ros = read_ros_map(file)
        x, y, yaw = ros.origin
        return ros.cells == OCCUPIED, ros.resolution, Pose.from_xyz_rpy(x, y, yaw=yaw)
    if resolution is None:
        beside = f", or give {file.stem}.yaml instead" if file.with_suffix(".yaml").is_file() else ""
        raise InputError(f"an image has no scale. Give metres a pixel with --resolution, such as 0.05{beside}.", source)
    cell = check.bounded(resolution, "the resolution, in metres a pixel,", above=0)
    grey, opaque = read_grey(file, source)
    return (grey < 128) & opaque, cell, IDENTITY


def _rectangles(solid: Mask) -> NDArray[np.intp]:
    """Cover the cells exactly, as rows of left, right, near and far: each run joins an equal one in the row before."""
    rows, columns = np.nonzero(np.diff(solid, axis=1, prepend=False, append=False))
    rows, lefts, rights = rows[::2], columns[::2], columns[1::2]
    order = np.lexsort((rows, rights, lefts))
    rows, lefts, rights = rows[order], lefts[order], rights[order]
    first = np.flatnonzero(np.r_[True, (np.diff(lefts) != 0) | (np.diff(rights) != 0) | (np.diff(rows) != 1)])
    last = np.r_[first[1:], len(rows)] - 1
    return np.column_stack((lefts[first], rights[first], rows[first], rows[last] + 1))
