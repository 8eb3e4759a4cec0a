"""Covers a concave mesh with a few convex hulls, by cutting it where that leaves most empty space out."""

from itertools import product
from typing import NamedTuple

import numpy as np

from bandstand.geometry.cache import cached_solids
from bandstand.geometry.mesh import distinct_rows
from bandstand.geometry.pose import Array
from bandstand.geometry.solid import hull_of

_VERSION = b"1"
_MOST_PARTS = 8
_LEAST_GAIN = 0.04
"""The share of the whole hull's volume that a cut must save."""
_CUTS = np.arange(1, 6) / 6


class _HullPart(NamedTuple):
    triangles: Array
    corners: Array
    volume: float


def split_hull(triangles: Array) -> list[Array]:
    """Return the corners of some hulls that together hold all of m×3×3 triangles. They are kept in the cache.

    It takes about a second, where a true decomposition takes a minute, and never leaves any of the surface out.
    """
    return cached_solids("split_hulls", (_VERSION, triangles.tobytes()), lambda: (None, _split(triangles)))[1]


def _split(triangles: Array) -> list[Array]:
    if (whole := _part(triangles.astype(float))) is None:
        return []
    parts = [(whole, _best_cut(whole))]
    while len(parts) < _MOST_PARTS:
        gains = [part.volume - sum(half.volume for half in halves) for part, halves in parts]
        if max(gains) < _LEAST_GAIN * whole.volume:
            break
        halves = parts.pop(int(np.argmax(gains)))[1]
        parts += [(half, _best_cut(half)) for half in halves]
    return [part.corners for part, _ in parts]


def _best_cut(part: _HullPart) -> list[_HullPart]:
    """Return the two halves of least volume, among cuts across the mesh's own axes, or else the part itself."""
    options = [[part]]
    for axis, share in product(range(3), _CUTS):
        level = part.corners[:, axis].min() + share * np.ptp(part.corners[:, axis])
        heights = part.triangles[..., axis] - level
        halves = [_part(_beneath(part.triangles, side * heights)) for side in (1, -1)]
        if halves[0] and halves[1]:
            options.append([halves[0], halves[1]])
    return min(options, key=lambda halves: sum(each.volume for each in halves))


def _part(triangles: Array) -> _HullPart | None:
    points = triangles.reshape(-1, 3)
    points = points[distinct_rows(points)[0]] if len(points) else points
    if len(points) < 4 or (hull := hull_of(points)) is None:
        return None
    # What is as thin as paper is no solid.
    thick = hull.volume > 1e-4 * hull.area
    return _HullPart(triangles, points[hull.vertices], hull.volume) if thick else None


def _beneath(triangles: Array, heights: Array) -> Array:
    """Return what is left of triangles where the height, given at their corners, is below zero."""
    counts = (heights < 0).sum(axis=1)
    kept = [triangles[counts == 3]]
    for count in (1, 2):
        # Turn each so that the corner that is alone on its side comes first.
        order = (((heights[counts == count] < 0) == (count == 1)).argmax(axis=1)[:, None] + np.arange(3)) % 3
        corners = np.take_along_axis(triangles[counts == count], order[..., None], axis=1)
        levels = np.take_along_axis(heights[counts == count], order, axis=1)[..., None]
        crossings = corners[:, :1] + (corners[:, 1:] - corners[:, :1]) * levels[:, :1] / (levels[:, :1] - levels[:, 1:])
        five = np.concatenate((corners, crossings), axis=1)
        kept += [five[:, each] for each in ([(0, 3, 4)] if count == 1 else [(3, 1, 2), (3, 2, 4)])]
    return np.concatenate(kept)
