"""Draws soft bodies, live or in a replay: a rope as a line, and any other as its outer surface."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.mesh import grid_faces
from bandstand.geometry.pose import Array
from bandstand.viewer.markers import COLORS, MarkerGroup


def draw_soft_bodies(markers: MarkerGroup, grids: Mapping[str, Array]) -> None:
    """Draw each body from its points in the world, which have an axis for each of its sides and then x, y and z."""
    with markers.frame():
        for number, (name, grid) in enumerate(grids.items()):
            points, color = grid.reshape(-1, 3), COLORS[number % len(COLORS)]
            if (faces := skin(grid.shape[:-1])) is None:
                markers.path(name, points, color, 4.0)
            else:
                markers.surface(name, points, faces, color)


@lru_cache(64)
def skin(count: tuple[int, ...]) -> NDArray[np.intp] | None:
    """Return the outer triangles of a grid of points, or None for a rope."""
    if len(count) == 1:
        return None
    numbers = np.arange(np.prod(count)).reshape(count)
    sides = [numbers] if len(count) == 2 else [numbers.take(end, axis) for axis in range(3) for end in (0, -1)]
    return np.concatenate([side.ravel()[grid_faces(*side.shape)] for side in sides])
