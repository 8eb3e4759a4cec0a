"""The convex hull of a mesh, and where it is the mesh's own surface."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bandstand.geometry.cache import Entry, cached
from bandstand.geometry.mesh import Indices, area_vectors, distinct_rows
from bandstand.geometry.pose import Array

_VERSION = b"2"
_THINNEST = 0.001
"""The thickness, in metres, that a flat mesh is given."""
_ANGLE, _OFFSET = 1e-3, 1e-4
"""Two planes are one if they differ by less than these radians and metres."""
_PINHOLE = 1e-6
"""An area, in m², that may be missing from a face that is whole."""


@dataclass(frozen=True, slots=True, eq=False)
class Hull:
    """The smallest convex solid round a mesh."""

    corners: Array
    """None if the mesh has no area."""
    hollow: bool
    """Whether it fills space that the mesh leaves free."""
    whole_faces: Array
    """If it is hollow, the outward normals of those of its faces that the mesh covers wholly."""


def hull_of_mesh(vertices: Array, faces: Indices) -> Hull:
    """Return the hull of a mesh. It is worked out once, and kept in the cache."""
    hollow, arrays = cached("hulls", (_VERSION, vertices.tobytes(), faces.tobytes()), lambda: _wrap(vertices, faces))
    return Hull(arrays[0], hollow, arrays[1])


def hull_triangles(corners: Array) -> Indices:
    """Return the faces of the hull of some points, wound anticlockwise seen from outside."""
    from bandstand.geometry.solid import hull_of

    hull = hull_of(corners)
    inward = (area_vectors(corners[hull.simplices]) * hull.equations[:, :3]).sum(axis=1) < 0
    return np.asarray(np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices))


def _wrap(vertices: Array, faces: Indices) -> Entry:
    from bandstand.geometry.solid import hull_of, shells

    centred, none = vertices - vertices.mean(axis=0), np.empty((0, 3))
    _, directions = np.linalg.eigh(centred.T @ centred)
    thinnest, narrowest, _ = np.ptp(centred @ directions, axis=0)
    points = vertices
    if thinnest < _THINNEST / 10 < narrowest:
        points = np.concatenate([vertices + side * _THINNEST * directions[:, 0] for side in (-0.5, 0.5)])
    if (hull := hull_of(points - vertices.mean(axis=0))) is None:
        return False, [none, none]
    parts = shells(centred, faces)
    if not parts or (len(parts) == 1 and (parts[0] if parts[0].volume > 0 else parts[0].flipped()).is_convex):
        return False, [points[hull.vertices], none]
    return True, [points[hull.vertices], _whole_faces(hull, np.concatenate([part.corners for part in parts]))]


def _whole_faces(hull: Any, triangles: Array) -> Array:
    """Return the normals of the hull's planes in which the triangles have as much area as the hull has."""
    from scipy.spatial import KDTree

    planes = _planes(hull.points[hull.simplices])[0]
    leaders = planes[distinct_rows(np.round(planes))[0]]
    tree, missing = KDTree(leaders), np.zeros(len(leaders) + 1)
    for sign, corners in ((1.0, hull.points[hull.simplices]), (-1.0, triangles)):
        planes, areas = _planes(corners)
        missing += sign * np.bincount(tree.query(planes, distance_upper_bound=2.0)[1], areas, len(missing))
    covered = np.bincount(tree.query(_planes(hull.points[hull.simplices])[0])[1], minlength=len(leaders)) > 0
    return np.asarray(leaders[covered & (np.abs(missing[:-1]) < _PINHOLE), :3] * _ANGLE)


def _planes(corners: Array) -> tuple[Array, Array]:
    """Return the planes of triangles, facing away from the origin and in units of the tolerances, and their areas."""
    vectors = area_vectors(corners)
    areas = np.linalg.norm(vectors, axis=1)
    normals = vectors / np.maximum(areas, 1e-30)[:, None]
    offsets = (normals * corners[:, 0]).sum(axis=1, keepdims=True)
    return np.hstack([normals / _ANGLE, offsets / _OFFSET]) * np.where(offsets < 0, -1.0, 1.0), areas
