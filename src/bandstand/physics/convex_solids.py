"""Meshes, cones and polylines as convex solids, for engines that collide with nothing else."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from bandstand.geometry.cache import Entry, cached
from bandstand.geometry.decomposition import convex_parts
from bandstand.geometry.memo import Memo
from bandstand.geometry.patches import convex_patches
from bandstand.geometry.pose import Array, Pose
from bandstand.scene.shapes import Box, Mesh, Polyline, Shape
from bandstand.scene.triangles import surface, triangles
from bandstand.support.errors import NOWHERE, Findings, InputError, Source

_HULL_VERSION = b"1"
_THINNEST = 0.001
"""The thickness, in metres, that a flat mesh is given."""
_NOTICEABLE_HOLLOW = 0.01
"""As a share of a mesh's size."""


@dataclass(frozen=True, slots=True, eq=False)
class ConvexSolid:
    """One convex part of a shape."""

    pose: Pose
    """Of its centre, in the shape's frame."""
    vertices: Array
    """In its own frame."""
    box: Box | None
    """The same solid, if it is a box. Boxes compile and collide faster."""


@dataclass(frozen=True, slots=True)
class _Made:
    solids: list[ConvexSolid]
    findings: Findings
    origin: object
    """The triangles, kept so that their identity stays a valid key."""


_MADE: Memo[_Made] = Memo(2**26, lambda made: sum(solid.vertices.nbytes + 500 for solid in made.solids))


def convex_solids(shape: Shape, *, moves: bool, source: Source, findings: Findings) -> list[ConvexSolid]:
    """Return the solids that stand for a shape, in its frame. Equal requests give the same objects."""
    parts = triangles(shape, source, findings)

    def make(_: object) -> _Made:
        found = Findings()
        hulls = _cut(shape, moves, *surface(shape, source, found), found)
        return _Made([_solid(hull) for hull in hulls], found, parts)

    made = _MADE.get((shape, moves, id(parts)), make)
    for finding in made.findings:
        if not finding.file:  # the others are about the mesh's own file, and `triangles` has reported them
            getattr(findings, finding.kind)(source, finding.message)
    return made.solids


def _cut(shape: Shape, moves: bool, vertices: Array, faces: np.ndarray, findings: Findings) -> list[Array]:
    request = shape.optimization if isinstance(shape, Mesh) else ""
    if request == "convex_decomposition" and moves:
        try:
            return convex_parts(vertices, faces)
        except InputError as error:
            findings.approximated(NOWHERE, f"this mesh collides as its convex hull, since {error.message}")
    if isinstance(shape, Polyline) or (isinstance(shape, Mesh) and not moves and request != "convex_hull"):
        return convex_patches(vertices, faces, NOWHERE, findings)
    (hollow,), (hull,) = cached("hulls", (_HULL_VERSION, vertices.tobytes()), lambda: _hull(vertices, faces))
    if not len(hull):
        findings.ignored(NOWHERE, "this mesh has no area, so nothing collides with it.")
        return []
    if isinstance(shape, Mesh) and not request and hollow > _NOTICEABLE_HOLLOW * np.ptp(hull, axis=0).max():
        findings.approximated(
            NOWHERE,
            f"{shape.path.name} moves, so it collides as its convex hull, which fills hollows {hollow * 1000:,.0f} mm "
            'deep. To keep them, write <mesh optimization="convex_decomposition">.',
        )
    return [hull]


def _hull(vertices: Array, faces: np.ndarray) -> Entry:
    """Return the depth of a mesh's deepest hollow, and the corners of its convex hull."""
    from bandstand.geometry.solid import hull_of

    centred = vertices - vertices.mean(axis=0)
    _, directions = np.linalg.eigh(centred.T @ centred)
    thinnest, narrowest, _ = np.ptp(centred @ directions, axis=0)
    points = vertices
    if thinnest < _THINNEST / 10 < narrowest:
        points = np.concatenate([vertices + side * _THINNEST * directions[:, 0] for side in (-0.5, 0.5)])
    if (hull := hull_of(points)) is None:
        return (0.0,), [np.empty((0, 3))]
    samples = vertices[faces[:: len(faces) // 500 + 1]].mean(axis=1)
    depths = -(samples @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
    return (float(depths.max()),), [points[hull.vertices]]


def _solid(corners: Array) -> ConvexSolid:
    box, pose = _as_box(corners) or (None, Pose(corners.mean(axis=0).tolist()))
    return ConvexSolid(pose, pose.inverse().apply(corners) if box else corners - pose.xyz, box)


def _as_box(corners: Array) -> tuple[Box, Pose] | None:
    if len(corners) != 8:
        return None
    spokes = corners[1:] - corners[0]
    lengths = np.linalg.norm(spokes, axis=1)
    square = (np.abs(spokes @ spokes.T) < 1e-4 * np.outer(lengths, lengths)).tolist()
    for a, b, c in combinations(range(7), 3):
        if square[a][b] and square[a][c] and square[b][c]:
            edges = spokes[[a, b, c]]
            ideal = corners[0] + _CUBE @ edges
            if np.abs(ideal[:, None] - corners).max(axis=2).min(axis=1).max() < 1e-5:
                return _box(corners.mean(axis=0), edges)
    return None


_CUBE = np.array(list(product((0.0, 1.0), repeat=3)))


def _box(centre: Array, edges: Array) -> tuple[Box, Pose]:
    """Orient a box by its longest edges, whose directions are the most exact."""
    sizes = np.linalg.norm(edges, axis=1)
    order = np.argsort(-sizes, kind="stable")
    axes, _ = np.linalg.qr(edges[order].T)
    axes[:, 2] *= np.linalg.det(axes)
    length, width, height = sizes[order].tolist()
    return Box((length, width, height)), Pose(centre, Pose.from_matrix(axes).wxyz)
