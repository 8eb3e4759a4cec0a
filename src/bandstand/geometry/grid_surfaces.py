"""The outer surface of a grid of points: a tube round a line, a sheet, or the six sides of a block."""

from itertools import product

import numpy as np

from bandstand.geometry.mesh import TriangleMesh, grid_faces, joined, unit
from bandstand.geometry.pose import Array

_AROUND = np.linspace(0, 2 * np.pi, 13)[:, None]
"""The angles of a tube's corners. The last is the first again."""
_ACROSS = unit(np.array([each for each in product((0.0, 1.0, -1.0), repeat=3) if each > (0, 0, 0)]))
"""Directions from which to measure those angles."""


def sheets(points: Array, radius: float) -> list[Array]:
    """Return rows×columns×3 grids that cover a body whose points have an axis for each of its sides, and then x, y, z.

    Each faces outwards along column × row. Only a line has a thickness, which is twice `radius`.
    """
    if points.ndim == 2:
        return [_tube(points, radius)]
    if points.ndim == 3:
        return [points.swapaxes(0, 1)]
    turned = (points.transpose(axis, (axis + 2) % 3, (axis + 1) % 3, 3) for axis in range(3))
    return [side for block in turned for side in (block[-1], block[0].swapaxes(0, 1))]


def points_and_normals(grids: list[Array]) -> tuple[Array, Array]:
    """Return the vertices of some sheets, one after another, and their unit normals."""
    normals = [np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0)).reshape(-1, 3) for grid in grids]
    return np.concatenate([grid.reshape(-1, 3) for grid in grids]), unit(np.concatenate(normals))


def covering(grids: list[Array]) -> TriangleMesh:
    """Return some sheets as one mesh, with the vertices of `points_and_normals`."""
    meshes = (TriangleMesh(vertices=grid.reshape(-1, 3), faces=grid_faces(*grid.shape[:2])) for grid in grids)
    vertices, faces = joined(meshes)
    return TriangleMesh(vertices=vertices, faces=faces, normals=points_and_normals(grids)[1].astype(np.float32))


def _tube(line: Array, radius: float) -> Array:
    """Put a ring round each point, and close each end with a point a radius beyond it."""
    along = unit(np.gradient(line, axis=0))
    first = unit(np.cross(along, _ACROSS[np.abs(along @ _ACROSS.T).max(axis=0).argmin()]))[:, None]
    rings = line[:, None] + radius * (np.cos(_AROUND) * first + np.sin(_AROUND) * np.cross(along[:, None], first))
    rings[:, -1] = rings[:, 0]
    tips = (np.tile(line[end] + sign * radius * along[end], (1, len(_AROUND), 1)) for end, sign in ((0, -1), (-1, 1)))
    return np.concatenate((next(tips), rings, next(tips)))
