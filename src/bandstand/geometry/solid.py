"""Finds what a triangle soup encloses: its connected shells, which are closed, and where their outside is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull, QhullError

from bandstand.geometry.mesh import Indices, area_vectors, distinct_rows
from bandstand.geometry.pose import Array

WELD = 1e-6
"""Vertices that round to the same multiple of this, in metres, are one."""
FLATNESS = 1e-4
"""Dents and bends shallower than this, in metres, do not count, nor do patches that are narrower."""


@dataclass(frozen=True, eq=False)
class Shell:
    """Triangles that hang together, all wound the way that most of their area was."""

    vertices: Array
    faces: Indices
    closed: bool

    @cached_property
    def corners(self) -> Array:
        """The corners of its m faces, m×3×3."""
        return self.vertices[self.faces]

    @cached_property
    def area(self) -> float:
        """Its surface, in m²."""
        return float(np.linalg.norm(area_vectors(self.corners), axis=1).sum())

    @cached_property
    def volume(self) -> float:
        """What a closed shell encloses, in m³. It is negative if the shell faces inward."""
        return float(np.linalg.det(self.corners - self.vertices.mean(axis=0)).sum() / 6)

    @cached_property
    def is_convex(self) -> bool:
        """Whether it is closed round the volume of its hull, with the middle of every face on that.

        Of a very fine shell, a sample of the faces is tried.
        """
        hull = hull_of(self.vertices) if self.closed else None
        if hull is None or hull.volume - self.volume > FLATNESS * hull.area or hull.volume < FLATNESS / 4 * hull.area:
            return False
        middles = self.corners.mean(axis=1)[:: len(self.faces) * len(hull.equations) // 200_000_000 + 1]
        return all(
            (batch @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1).min() > -2 * FLATNESS
            for batch in np.array_split(middles, len(middles) * len(hull.equations) // 2_000_000 + 1)
        )

    def hull_vertices(self) -> Array:
        """Return those of its vertices that are corners of its convex hull."""
        return np.asarray(self.vertices[np.sort(hull_of(self.vertices).vertices)])

    def flipped(self) -> "Shell":
        """Return the shell with its faces wound the other way."""
        return replace(self, faces=self.faces[:, ::-1])

    def holds(self, point: Array) -> bool:
        """Whether a closed shell winds round a point, by the solid angles of Van Oosterom and Strackee."""
        rays = self.corners - point
        lengths = np.linalg.norm(rays, axis=2)
        dots = (np.roll(rays, 1, axis=1) * np.roll(rays, 2, axis=1)).sum(axis=2)
        angle = 2 * np.arctan2(np.linalg.det(rays), lengths.prod(axis=1) + (dots * lengths).sum(axis=1)).sum()
        return bool(abs(angle) > 3 * np.pi)


def hull_of(points: Array) -> Any:
    """Return SciPy's convex hull of points in two or three dimensions, or None if they span fewer."""
    try:
        return ConvexHull(points)
    except (QhullError, ValueError):
        return None


def outward_faces(hull: Any) -> Indices:
    """Return the faces of one of SciPy's hulls, wound anticlockwise seen from outside."""
    inward = (area_vectors(hull.points[hull.simplices]) * hull.equations[:, :3]).sum(axis=1) < 0
    return np.asarray(np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices))


def welded(vertices: Array, faces: Indices) -> tuple[Array, Indices]:
    """Return a mesh with the vertices that coincide, by `WELD`, made one, and without collapsed or repeated faces."""
    kept, labels = distinct_rows(np.round(vertices / WELD))
    return vertices[kept], without_repeats(labels[faces].astype(np.int64))


def without_repeats(faces: Indices) -> Indices:
    """Drop faces that repeat a vertex or another face. Two-sided exports list each face twice."""
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return np.asarray(faces[np.sort(distinct_rows(np.sort(faces, axis=1))[0])])


def shells(vertices: Array, faces: Indices) -> list[Shell]:
    """Split triangles into shells, whatever their winding, and however their vertices are shared."""
    vertices, faces = welded(vertices, faces)
    if not len(faces):
        return []
    count = len(faces)
    first, second, agree = neighbours(faces)
    # Each face appears as it is and flipped. A shell is then two mirrored components, each wound one way.
    links = np.concatenate(((first, second + count * ~agree), (first + count, second + count * agree)), axis=1)
    sides = components(2 * count, *links).reshape(2, count)
    areas = np.linalg.norm(area_vectors(vertices[faces]), axis=1)
    votes = np.bincount(sides[0], areas, 2 * count)[sides]
    flip = (votes[1] > votes[0]) | ((votes[1] == votes[0]) & (sides[1] < sides[0]))
    faces = np.where(flip[:, None], faces[:, ::-1], faces)
    found = []
    for members in groups(sides.min(axis=0)):
        used, own = np.unique(faces[members], return_inverse=True)
        own = own.reshape(-1, 3)
        found.append(Shell(vertices[used], own, _is_closed(vertices[used], own)))
    return found


def neighbours(faces: Indices) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    """Return the pairs of faces that share an edge with no third, and whether each pair is wound alike."""
    start, end = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(start, end) * (start.max() + 1) + np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    _, at, uses = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[at[uses == 2]], order[at[uses == 2] + 1]
    return one // 3, other // 3, start[one] != start[other]


def rim(faces: Indices) -> tuple[Indices, Indices]:
    """Return the edges, as pairs of vertices, that no face runs along the other way, and the face of each."""
    start, end = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel().astype(np.int64)
    size = start.max(initial=0) + 1
    keys, reverses = start * size + end, np.sort(end * size + start)
    alone = np.flatnonzero(reverses[np.searchsorted(reverses, keys) % max(len(keys), 1)] != keys)
    return np.column_stack((start[alone], end[alone])), alone // 3


def components(count: int, first: Indices, second: Indices) -> Indices:
    """Label `count` nodes by the connected component that links between `first` and `second` put them in."""
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def groups(labels: Indices) -> list[Indices]:
    """Return the indices that have each label."""
    order = np.argsort(labels, kind="stable")
    return list(np.split(order, np.flatnonzero(np.diff(labels[order])) + 1))


def _is_closed(vertices: Array, faces: Indices) -> bool:
    """Whether there are no gaps but cracks without area, as where a vertex lies on another face's edge."""
    edges, _ = rim(faces)
    if not len(edges):
        return True
    loops = components(len(vertices), edges[:, 0], edges[:, 1])[edges[:, 0]]
    for members in groups(loops):
        ends = vertices[edges[members]] - vertices[edges[members[0], 0]]
        gap = np.linalg.norm(np.cross(ends[:, 0], ends[:, 1]).sum(axis=0)) / 2
        if gap > 10 * WELD * np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).sum():
            return False
    return len(faces) >= 4


def holders(found: list[Shell]) -> list[Shell | None]:
    """Return for each shell the smallest closed one that it lies inside."""
    lower = np.array([shell.vertices.min(axis=0) for shell in found])
    upper = np.array([shell.vertices.max(axis=0) for shell in found])
    result: list[Shell | None] = [None] * len(found)
    for index in np.argsort((upper - lower).prod(axis=1), kind="stable")[-1000:]:
        if (outer := found[index]).closed:
            for inner in np.flatnonzero(((lower > lower[index]) & (upper < upper[index])).all(axis=1)):
                points = found[inner].vertices
                if result[inner] is None and all(map(outer.holds, points[:: len(points) // 4 + 1])):
                    result[inner] = outer
    return result


def enclosing_triangles(vertices: Array, faces: Indices) -> tuple[Array, bool]:
    """Return the corners of triangles that face away from a mesh's material, and whether they are its own.

    A mesh with gaps gives those of its convex hull, and a flat one gives none.
    """
    hull = hull_of(vertices)
    if hull is None:
        return np.empty((0, 3, 3)), False
    found = shells(vertices, faces)
    if found and sum(shell.area for shell in found if not shell.closed) <= 1e-3 * sum(shell.area for shell in found):
        found = [shell for shell in found if shell.closed]
        outer = dict(zip(found, holders(found), strict=True))
        corners = []
        for shell in found:
            outermost = shell
            while (holder := outer[outermost]) is not None:
                outermost = holder
            corners.append(shell.corners if outermost.volume > 0 else shell.flipped().corners)
        own = np.concatenate(corners)
        if np.linalg.det(own - vertices.mean(axis=0)).sum() / 6 > 1e-9 * hull.volume:
            return own, True
    return vertices[outward_faces(hull)], False
