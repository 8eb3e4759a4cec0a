"""The convex hull of a mesh, and a tree of boxes that tells whether a point of the hull is on the mesh."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.cache import Entry, cached
from bandstand.geometry.mesh import Indices
from bandstand.geometry.pose import Array

_VERSION = b"3"
_THINNEST = 0.001
"""The thickness, in metres, that a flat mesh is given."""
BRANCHES = 16
"""How many triangles a small box holds, and how many small boxes a large one."""


@dataclass(frozen=True, slots=True, eq=False)
class Hull:
    """The smallest convex solid round a mesh."""

    corners: Array
    """There are none if the mesh has no area."""
    hollow: bool
    """Whether it fills space that the mesh leaves free."""
    triangles: NDArray[np.float32]
    """If it is hollow, the corners of the mesh's faces, with neighbours together. Repeats fill the last large box."""
    small_boxes: NDArray[np.float32]
    """The lower and the upper corner of a box round each run of triangles."""
    large_boxes: NDArray[np.float32]


def hull_of_mesh(vertices: Array, faces: Indices) -> Hull:
    """Return the hull of a mesh. It is worked out once, and kept in the cache."""
    hollow, arrays = cached("hulls", (_VERSION, vertices.tobytes(), faces.tobytes()), lambda: _wrap(vertices, faces))
    return Hull(arrays[0], hollow, *arrays[1:])


def _wrap(vertices: Array, faces: Indices) -> Entry:
    from bandstand.geometry.solid import hull_of, shells

    centred, none = vertices - vertices.mean(axis=0), np.empty((0, 3))
    _, directions = np.linalg.eigh(centred.T @ centred)
    thinnest, narrowest, _ = np.ptp(centred @ directions, axis=0)
    points = vertices
    if thinnest < _THINNEST / 10 < narrowest:
        points = np.concatenate([vertices + side * _THINNEST * directions[:, 0] for side in (-0.5, 0.5)])
    if (hull := hull_of(points - vertices.mean(axis=0))) is None:
        return False, [none] * 4
    parts = shells(centred, faces)
    if not parts or (len(parts) == 1 and (parts[0] if parts[0].volume > 0 else parts[0].flipped()).is_convex):
        return False, [points[hull.vertices], none, none, none]
    return True, [points[hull.vertices], *_boxed(vertices[faces].astype(np.float32))]


def _boxed(triangles: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    from scipy.spatial import KDTree

    order = KDTree(triangles.mean(axis=1), leafsize=BRANCHES // 2).indices
    levels = [triangles[np.pad(order, (0, -len(order) % BRANCHES**2), "edge")]]
    for _ in range(2):
        runs = levels[-1].reshape(len(levels[-1]) // BRANCHES, -1, 3)
        levels.append(np.stack([runs.min(axis=1), runs.max(axis=1)], axis=1))
    return levels
