"""Finds the objects in a point cloud: removes the plane that they rest on, clusters the rest, and fits boxes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.results import SeenObject

FEWEST_POINTS = 10
_BAND = 0.003
"""In metres: how far from a plane its points may lie, if noise does not spread them further."""
_STEEPEST = 0.35
"""The slope of a plane on which things can still rest."""
_LEAST_SHARE = 0.25
"""Of the points, that must be on a plane for it to be a support."""
_HYPOTHESES, _SAMPLE = 120, 2000
_STRAYS = 0.005
"""The share of an object's points that may be outside its box, on each side."""
_MOST_LEVELS = 3


class _Plane(NamedTuple):
    """z = a x + b y + c, and the metres to either side in which its points lie."""

    terms: Array
    band: float

    def heights(self, points: Array) -> Array:
        return np.asarray(points[:, 2] - points[:, :2] @ self.terms[:2] - self.terms[2])


def find_boxes(points: Array, widest: float) -> list[SeenObject]:
    """Return an upright box round each object among n×3 finite points, in a frame with z up.

    What is over `widest` metres across is taken for a support if anything stands on it, as a table or a tray is.
    Objects that touch count as one. Points that show no support give a box that ends where they do.
    """
    return _boxes(points, None, widest, _MOST_LEVELS) if len(points) >= FEWEST_POINTS else []


def _boxes(points: Array, floor: _Plane | None, widest: float, levels: int) -> list[SeenObject]:
    whole = _fitted(points, floor)
    if whole.size[1] <= widest or not levels or (plane := _lowest_plane(points)) is None:
        return [whole]
    parts = _clusters(points[plane.heights(points) > plane.band])
    standing = (part for part in parts if np.quantile(plane.heights(part), 0.8) > 1.5 * plane.band)
    boxes = (box for part in standing for box in _boxes(part, plane, widest, levels - 1))
    # What is no thicker than the noise is one face of something, such as a wall at the edge of the view.
    return [box for box in boxes if box.size[1] > min(1.5 * plane.band, box.size[2] / 3)] or [whole]


def _lowest_plane(points: Array) -> _Plane | None:
    """Return the plane with most points, or one beneath it that has a fair share too."""
    plane, rest = None, points
    while len(rest) >= max(0.05 * len(points), FEWEST_POINTS) and (lower := _dominant_plane(rest)):
        plane, rest = lower, rest[lower.heights(rest) < -2 * lower.band]
    return plane


def _dominant_plane(points: Array) -> _Plane | None:
    """Find a nearly level plane by RANSAC, and refine it and its band by least squares and the median deviation."""
    random = np.random.default_rng(0)
    sample = points[random.integers(len(points), size=_SAMPLE)]
    rows = np.column_stack((sample[:, :2], np.ones(_SAMPLE)))
    triples = np.arange(3 * _HYPOTHESES).reshape(-1, 3)
    terms = (np.linalg.pinv(rows[triples]) @ sample[triples, 2:])[..., 0]
    terms = terms[np.hypot(terms[:, 0], terms[:, 1]) < _STEEPEST]
    if not len(terms):
        return None
    plane = _Plane(terms[(np.abs(rows @ terms.T - sample[:, 2:]) < _BAND).sum(axis=0).argmax()], _BAND)
    if np.mean(np.abs(plane.heights(sample)) < 3 * _BAND) < _LEAST_SHARE:
        return None
    for _ in range(3):
        near = np.abs(plane.heights(sample)) < plane.band
        fitted = np.asarray(np.linalg.lstsq(rows[near], sample[near, 2], rcond=None)[0], float)
        deviation = 1.4826 * float(np.median(np.abs(rows[near] @ fitted - sample[near, 2])))
        plane = _Plane(fitted, max(_BAND, 4 * deviation))
    return plane


def _clusters(points: Array) -> Iterator[Array]:
    """Yield the groups of points that are joined when seen from above, where a box's sides fall on its outline."""
    if len(points) < FEWEST_POINTS:
        return
    distances = KDTree(points).query(points[:: len(points) // _SAMPLE + 1], 5)[0][:, -1]
    flat = points[:, :2] - points[:, :2].min(axis=0)
    cell = max(float(np.median(distances)), 0.004, float(flat.max()) / 2000)
    cells = tuple((flat / cell).astype(int).T)
    occupied = np.zeros([each.max() + 1 for each in cells], bool)
    occupied[cells] = True
    labels = ndimage.label(occupied, np.ones((3, 3)))[0][cells]
    for label in np.flatnonzero(np.bincount(labels) >= FEWEST_POINTS):
        yield points[labels == label]


def _fitted(points: Array, floor: _Plane | None) -> SeenObject:
    """Return the upright box of least area round nearly all the points, from their top down to the floor."""
    points = points[:: len(points) // _SAMPLE + 1]
    angles = np.radians(np.arange(180))
    axes = np.array((np.cos(angles), np.sin(angles)))
    lower, upper = np.quantile(points[:, :2] @ axes, (_STRAYS, 1 - _STRAYS), axis=0)
    spans = upper - lower
    first = int(np.argmin(spans[:90] * spans[90:]))
    long, short = sorted((first, first + 90), key=lambda each: -spans[each])
    centre = axes[:, [long, short]] @ ((lower + upper)[[long, short]] / 2)
    bottom, highest = np.quantile(points[:, 2], (_STRAYS, 0.98))
    top = float(np.median(points[points[:, 2] >= highest - (floor.band if floor else _BAND), 2]))
    bottom = min(float(floor.terms @ (*centre, 1.0) if floor else bottom), top)
    pose = Pose.from_xyz_rpy(centre[0], centre[1], (top + bottom) / 2, yaw=angles[long])
    return SeenObject(pose, (float(spans[long]), float(spans[short]), float(top - bottom)))
