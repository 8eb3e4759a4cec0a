"""Meshes, cones and polylines as convex solids, for engines that collide with nothing else."""

from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from bandstand.geometry.decomposition import convex_parts
from bandstand.geometry.hull import Hull, hull_of_mesh
from bandstand.geometry.memo import Memo
from bandstand.geometry.patches import convex_patches
from bandstand.geometry.pose import Array, Pose
from bandstand.scene.shapes import Box, Mesh, Polyline, Shape
from bandstand.scene.triangles import surface, triangles
from bandstand.support.errors import NOWHERE, Findings, InputError, Source


@dataclass(frozen=True, slots=True, eq=False)
class ConvexSolid:
    """One convex part of a shape."""

    pose: Pose
    """Of its centre, in the shape's frame."""
    vertices: Array
    """In its own frame."""
    box: Box | None
    """The same solid, if it is a box. Boxes compile and collide faster."""
    hull: Hull | None = None
    """Given if the solid is only the hull of a mesh whose hollows are to be kept."""


@dataclass(frozen=True, slots=True)
class _Made:
    solids: list[ConvexSolid]
    findings: Findings
    origin: object
    """The triangles, kept so that their identity stays a valid key."""


_MADE: Memo[_Made] = Memo(2**26, lambda made: sum(solid.vertices.nbytes + 500 for solid in made.solids))


def convex_solids(shape: Shape, *, moves: bool, source: Source, findings: Findings) -> list[ConvexSolid]:
    """Return the solids that stand for a shape, in its frame. Equal requests give the same objects.

    A mesh that `moves` is one solid. Its true surface is what it would be if it did not.
    """
    parts = triangles(shape, source, findings, materials=False)

    def make(_: object) -> _Made:
        found = Findings()
        return _Made(_cut(shape, moves, *surface(shape, source, found), found), found, parts)

    made = _MADE.get((shape, moves, id(parts)), make)
    for finding in made.findings:
        if not finding.file:  # the others are about the mesh's own file, and `triangles` has reported them
            getattr(findings, finding.kind)(source, finding.message, finding.impact)
    return made.solids


def _cut(shape: Shape, moves: bool, vertices: Array, faces: np.ndarray, findings: Findings) -> list[ConvexSolid]:
    request = shape.optimization if isinstance(shape, Mesh) else ""
    if request == "convex_decomposition" and moves:
        try:
            return [_solid(part) for part in convex_parts(vertices, faces)]
        except InputError as error:
            findings.approximated(NOWHERE, f"this mesh collides as it is, not decomposed, since {error.message}")
    exact = isinstance(shape, Mesh) and request != "convex_hull"
    if isinstance(shape, Polyline) or (exact and not moves):
        return [_solid(patch) for patch in convex_patches(vertices, faces, NOWHERE, findings)]
    hull = hull_of_mesh(vertices, faces)
    if not len(hull.corners):
        findings.ignored(NOWHERE, "this mesh has no area, so nothing collides with it.")
        return []
    return [replace(_solid(hull.corners), hull=hull if exact and hull.hollow else None)]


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
