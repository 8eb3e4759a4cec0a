"""Measures how far apart two surfaces lie."""

import numpy as np
from scipy.spatial import KDTree

from bandstand.geometry.mesh import area_vectors, distinct_rows, unit
from bandstand.geometry.pose import Array

_SAMPLES = 50_000
_CLOSER_LOOKS = 5000


def deviation(one: Array, other: Array) -> float:
    """Return a bound on the distance from either set of triangles to the other, over their corners and middles."""
    if not len(one) or not len(other):
        return float(np.linalg.norm(np.ptp(np.concatenate((one, other)), axis=(0, 1))))
    return max(_farthest(one, other), _farthest(other, one))


def _farthest(corners: Array, triangles: Array) -> float:
    """Any triangle gives a point a bound, and those with a sample nearby give a good one. The worst then try all."""
    points = corners.reshape(-1, 3)
    points = np.concatenate((points[distinct_rows(points)[0]], corners.mean(axis=1)))
    # Scatter samples over the triangles, by area, so that a k-d tree finds those that are near a point.
    areas = np.linalg.norm(area_vectors(triangles), axis=1)
    owners = np.repeat(np.arange(len(triangles)), 1 + (areas * _SAMPLES / (areas.sum() or 1)).astype(int))
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), len(owners))
    tree = KDTree(np.einsum("sc,sci->si", weights, triangles[owners]))
    distances = np.full(len(points), np.inf)
    doubtful = np.arange(len(points))
    # Tighten the bounds with the next nearest sample, each time for the points that are still the farthest.
    for rank in range(1, min(len(owners), 8) + 1):
        nearby = triangles[owners[tree.query(points[doubtful], [rank])[1][:, 0]]]
        distances[doubtful] = np.minimum(distances[doubtful], _distances(points[doubtful], nearby))
        doubtful = np.argsort(-distances, kind="stable")[: len(points) // 2**rank + 1000]
    # Measure exactly, from the farthest point down, until no bound that is left exceeds the worst distance.
    lower, upper = triangles.min(axis=1).T.copy(), triangles.max(axis=1).T.copy()
    worst = 0.0
    for tried, index in enumerate(np.argsort(-distances, kind="stable")):
        point, bound = points[index, :, None], float(distances[index])
        if bound <= worst or tried == _CLOSER_LOOKS:
            return max(worst, bound)
        within = ((lower <= point + bound) & (upper >= point - bound)).all(axis=0)
        worst = max(worst, float(_distances(point.T, triangles[within]).min(initial=bound)))
    return worst


def _distances(points: Array, triangles: Array) -> Array:
    """Return the distance from each point to its triangle."""
    offsets, sides = points[:, None] - triangles, np.roll(triangles, -1, axis=1) - triangles
    shares = np.clip((offsets * sides).sum(axis=2) / np.maximum((sides * sides).sum(axis=2), 1e-30), 0, 1)
    to_sides = np.linalg.norm(offsets - shares[..., None] * sides, axis=2).min(axis=1)
    normals = unit(area_vectors(triangles))
    above = ((np.cross(sides, offsets) * normals[:, None]).sum(axis=2) > 0).all(axis=1)
    return np.asarray(np.where(above, np.abs((offsets[:, 0] * normals).sum(axis=1)), to_sides))
