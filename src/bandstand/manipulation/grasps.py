"""Generates candidate grasps from an object's shape."""

from dataclasses import dataclass
from itertools import groupby
from math import inf, tau

import numpy as np
from scipy.spatial import ConvexHull

from bandstand.geometry.pose import Array
from bandstand.manipulation.gripper_geometry import Fingers

_TURNS = 12
_ALIKE = 0.002
"""Widths that differ by less, in metres, are as good as one another."""


class ObjectShape:
    """An object as convex parts, in the world."""

    def __init__(self, parts: list[Array], axes: Array) -> None:
        self.points, self.axes = np.vstack(parts), axes
        self._faces = [ConvexHull(part).equations for part in parts]

    def exit(self, point: Array, direction: Array) -> float:
        """Return how far along a line it leaves the object for good, or if it misses, passes its furthest point."""
        furthest = -inf
        for faces in self._faces:
            heights, slopes = faces[:, :3] @ point + faces[:, 3], faces[:, :3] @ direction
            level = np.abs(slopes) < 1e-9
            crossings = -heights[~level] / slopes[~level]
            enters, leaves = crossings[slopes[~level] < 0].max(), crossings[slopes[~level] > 0].min()
            if enters <= leaves and not (heights[level] > 1e-9).any():
                furthest = max(furthest, float(leaves))
        return furthest if furthest > -inf else self.extent(point, direction)

    def extent(self, point: Array, direction: Array) -> float:
        """Return how far the object reaches beyond a point, along a unit direction."""
        return float(np.max((self.points - point) @ direction))


@dataclass(frozen=True, slots=True, eq=False)
class Grasp:
    """A pose of the gripper at which it can close on the object."""

    matrix: Array
    """Of the gripper's frame, in the world."""
    width: float = 0.0
    """How far the fingers must open."""
    turns: bool = False
    """Whether it may turn about the approach."""


def facing(point: Array, approach: Array, across: Array) -> Array:
    """Return the matrix of a frame with z along the approach, and y as near to `across` as that allows."""
    sideways = np.cross(across, approach)
    if np.linalg.norm(sideways) < 1e-6:
        sideways = np.cross(np.eye(3)[np.abs(approach).argmin()], approach)
    sideways /= np.linalg.norm(sideways)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack((sideways, np.cross(approach, sideways), approach, point))
    return matrix


def on_surface(shape: ObjectShape, point: Array, approach: Array) -> Grasp:
    """Return a suction cup's grasp, where the approach through a point meets the object."""
    return Grasp(facing(point - shape.exit(point, -approach) * approach, approach, approach), turns=True)


def between_fingers(
    hand: Fingers, shape: ObjectShape, point: Array, approach: Array, across: Array | None
) -> list[list[Grasp]]:
    """Return grasps in tiers, the narrowest first. Two fingers close along an axis of what is not round."""
    directions = [across] if across is not None else list(shape.axes[np.argsort(np.abs(shape.axes @ approach))[:2]])
    first = facing(point, approach, directions[0])
    ring = [first[:3, :2] @ (np.sin(angle), np.cos(angle)) for angle in np.arange(_TURNS) * tau / _TURNS]
    spans = [shape.extent(point, each) + shape.extent(point, -each) for each in ring]
    if across is None and (len(hand.directions) > 2 or np.ptp(spans) < 0.03 * max(spans)):
        directions = ring
    elif len(hand.directions) <= 2:
        directions += [-each for each in directions]
    grasps = [measured(hand, shape, facing(point, approach, each)) for each in directions]

    def tier(grasp: Grasp) -> int:
        return int((grasp.width - min(each.width for each in grasps)) / _ALIKE)

    return [list(alike) for _, alike in groupby(sorted(grasps, key=tier), tier)]


def measured(hand: Fingers, shape: ObjectShape, matrix: Array) -> Grasp:
    """Return the grasp at a pose, moved sideways so that two fingers arrive together, or a fixed jaw touches."""
    point, across, moved = matrix[:3, 3], matrix[:3, 1], matrix.copy()
    if len(hand.directions) > 2:
        return Grasp(matrix, 2 * max(shape.exit(point, matrix[:3, :3] @ each) for each in hand.directions))
    near, far = shape.exit(point, -across), shape.exit(point, across)
    moved[:3, 3] += across * ((far - near) / 2 if len(hand.directions) == 2 else -near - 2 * _ALIKE)
    return Grasp(moved, near + far)
