"""Finds the flat regions of a shell and cuts each into convex polygons, however it was cut into triangles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bandstand.geometry.mesh import Indices, area_vectors, unit
from bandstand.geometry.polygons import cross2, plane_axes
from bandstand.geometry.pose import Array
from bandstand.geometry.solid import FLATNESS, hull_of, neighbours, rim

_ON_LINE = 1e-5


class Patch(NamedTuple):
    """A flat convex piece of a shell's surface, with its unit normal."""

    outline: Array
    """A convex polygon in space, anticlockwise about `normal`."""
    normal: Array


def flat_patches(vertices: Array, faces: Indices, limit: int) -> list[Patch] | None:
    """Return convex patches that cover the faces, or None if that takes more than `limit`."""
    regions = []
    for region in _regions(vertices, faces):
        regions.append(region)
        if len(regions) > limit:
            return None
    patches = []
    for members in regions:
        corners = vertices[faces[members]]
        normal, origin = unit(area_vectors(corners[:1]))[0], corners[0, 0]
        axes = plane_axes(normal)
        flat = (corners - origin) @ axes.T
        pieces = (
            [flat[0]] if len(flat) == 1 else _convex_pieces(flat, (vertices[rim(faces[members])[0]] - origin) @ axes.T)
        )
        patches += [Patch(origin + piece @ axes, normal) for piece in pieces if _width(piece) > FLATNESS]
        if len(patches) > limit:
            return None
    return patches


def clipped(polygon: Array, heights: Array) -> Array:
    """Return the part of a convex polygon where a linear function, given at its corners, is not positive."""
    points, levels = [], heights.tolist()
    for index, level in enumerate(levels):
        before = levels[index - 1]
        if before * level < 0:
            points.append(polygon[index] + (polygon[index - 1] - polygon[index]) * (level / (level - before)))
        if level <= 0:
            points.append(polygon[index])
    return np.array(points).reshape(-1, polygon.shape[1])


def _regions(vertices: Array, faces: Indices) -> Iterator[list[int]]:
    """Grow a region from each face not yet taken, largest first, over neighbours that lie in that face's plane."""
    vectors = area_vectors(vertices[faces])
    areas, normals = np.linalg.norm(vectors, axis=1), unit(vectors)
    first, second, _ = neighbours(faces)
    here, there = np.concatenate((first, second)), np.concatenate((second, first))
    order = np.argsort(here, kind="stable")
    adjacent, starts = there[order].tolist(), np.searchsorted(here[order], np.arange(len(faces) + 1)).tolist()
    points, corners, directions = vertices.tolist(), faces.tolist(), normals.tolist()
    is_sliver = (2 * areas < FLATNESS * np.ptp(vertices[faces], axis=1).max(axis=1) / 10).tolist()
    taken = [False] * len(faces)
    for seed in np.argsort(-areas, kind="stable").tolist():
        if taken[seed] or areas[seed] < FLATNESS**2 / 100:
            continue
        x, y, z = directions[seed]
        level = float(normals[seed] @ points[corners[seed][0]])
        taken[seed], members = True, [seed]
        for face in members:
            for other in adjacent[starts[face] : starts[face + 1]]:
                if taken[other]:
                    continue
                a, b, c = directions[other]
                if a * x + b * y + c * z < 0.5 and not is_sliver[other]:
                    continue
                for corner in corners[other]:
                    a, b, c = points[corner]
                    if abs(a * x + b * y + c * z - level) > FLATNESS:
                        break
                else:
                    taken[other] = True
                    members.append(other)
        yield members


def _convex_pieces(triangles: Array, edges: Array) -> list[Array]:
    """Partition a region's hull by the lines of its rim, longest first, and keep the cells that its triangles cover."""
    hull = hull_of(triangles.reshape(-1, 2))
    if hull is None:
        return []
    outline = hull.points[hull.vertices]
    covered = np.abs(cross2(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])).sum() / 2
    if abs(hull.volume - covered) < _ON_LINE * hull.area / 10:
        return [outline]
    pieces, cells = [], [(outline, edges[~_on_outline(edges, hull.equations)])]
    while cells:
        cell, edges = cells.pop()
        if len(cell) < 3 or _width(cell) <= FLATNESS:
            continue
        lengths = np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)
        if lengths.max(initial=0) < _ON_LINE:
            if _covers(triangles, cell.mean(axis=0)):
                pieces.append(cell)
                if len(pieces) > len(triangles):
                    return list(triangles)
            continue
        start, end = edges[lengths.argmax()]
        along = (end - start) / lengths.max()
        of_cell, of_edges = (_snapped(cross2(along, points - start)) for points in (cell, edges))
        cells += [(clipped(cell, side * of_cell), _clipped_edges(edges, side * of_edges)) for side in (1, -1)]
    return pieces


def _snapped(heights: Array) -> Array:
    return np.where(np.abs(heights) < _ON_LINE, 0.0, heights)


def _on_outline(edges: Array, lines: Array) -> np.ndarray:
    middles = edges.mean(axis=1)
    return np.asarray(np.max([middles @ line[:2] + line[2] for line in lines], axis=0) > -_ON_LINE)


def _clipped_edges(edges: Array, heights: Array) -> Array:
    """Return the parts of edges where a linear function, given at their ends, is negative."""
    kept = (heights < 0).any(axis=1)
    edges, heights = edges[kept], heights[kept]
    rows, ends = np.nonzero(heights > 0)
    share = heights[rows, ends] / (heights[rows, ends] - heights[rows, 1 - ends])
    edges[rows, ends] += (edges[rows, 1 - ends] - edges[rows, ends]) * share[:, None]
    return edges


def _covers(triangles: Array, point: Array) -> bool:
    sides = np.roll(triangles, -1, axis=1) - triangles
    turns = cross2(sides, point - triangles)
    return bool(((turns >= -1e-9 * np.abs(sides).sum(axis=2)).all(axis=1) & (turns.sum(axis=1) > 1e-12)).any())


def _width(polygon: Array) -> float:
    """Return four times the area over the perimeter: between the least width of a convex polygon and twice that."""
    sides = np.concatenate((polygon[1:], polygon[:1])) - polygon
    perimeter = np.hypot(sides[:, 0], sides[:, 1]).sum()
    return float(2 * cross2(polygon - polygon[0], sides).sum() / perimeter) if perimeter else 0.0
