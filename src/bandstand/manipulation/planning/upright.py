"""Paths on which the tool does not tilt, so that what it holds stays upright.

Every posture is projected to a near one that has no tilt. The search then goes on as usual, among straight lines in
joint space, and each line stands for its projection.
"""

from collections.abc import Sequence
from math import acos, ceil, degrees, radians

import numpy as np
from scipy.interpolate import CubicSpline

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.curves import Curve
from bandstand.manipulation.planning.scene import PlanningScene
from bandstand.manipulation.results import ManipulationError

MOST_TILT = radians(15)
"""By how much the tilt at the end of an upright path may differ from that at its start."""

_SPACING, _JUMP = 0.04, 0.16
"""In radians of a joint: between the postures that are projected, and at most between their projections."""
_LEVEL, _LONGEST_STEP, _MOST_ITERATIONS = 1e-3, 0.4, 16


class Upright:
    """Keeps up whatever direction of the tool is up at both ends of a path, or between the two if they differ."""

    def __init__(self, scene: PlanningScene, start: Array, goals: Sequence[Array]) -> None:
        self._scene = scene
        first = scene.tool_at(start)[2, :3]
        tilts = [acos(min(float(first @ scene.tool_at(goal)[2, :3]), 1.0)) for goal in goals]
        if tilts[0] > MOST_TILT:
            problem = f"the goal tilts the tool by {degrees(tilts[0]):.0f}°, so it cannot be reached upright."
            raise ManipulationError("unreachable", f"{problem} Give one that only turns it about the vertical.")
        last = scene.tool_at(goals[0])[2, :3]
        self.goals = [goal for goal in goals if np.linalg.norm(scene.tool_at(goal)[2, :3] - last) < _LEVEL]
        """Those that have the first one's tilt."""
        self._cone = tilts[0] / 2 + _LEVEL
        self._axis = scene.tool[1][:3, :3] @ (first + last) / np.linalg.norm(first + last)

    def along(self, path: Array) -> Array | None:
        """Return the projection of the line through some rows of positions, or None if it has a gap or a jump."""
        dense = self._projected(_subdivided(path))
        return None if dense is None or np.abs(np.diff(dense, axis=0)).max(initial=0) > _JUMP else dense

    def curve(self, curve: Curve) -> Curve | None:
        """Return the projection of a curve, or None if it has a gap."""
        travel = np.abs(np.diff(curve.points, axis=0)).max(axis=1).sum()
        knots = np.linspace(0, curve.knots[-1], max(ceil(travel / _SPACING), 30) + 1)
        points = self._projected(np.asarray(curve.shape(knots)))
        return None if points is None else Curve(CubicSpline(knots, points), knots)

    def _projected(self, postures: Array) -> Array | None:
        """Take Gauss-Newton steps of least length towards no tilt, for all postures at once and within the limits."""
        limits = self._scene.robot.limits
        for _ in range(_MOST_ITERATIONS):
            axes, jacobians = self._linearised(postures)
            tilts = np.arctan2(np.hypot(axes[:, 0], axes[:, 1]), axes[:, 2])
            if tilts.max() <= self._cone + _LEVEL:
                return postures
            # The turn that rights an axis is about axis × up, which is level.
            turns = np.column_stack((axes[:, 1], -axes[:, 0]))
            wanted = np.clip(tilts - self._cone, 0, _LONGEST_STEP)
            turns *= (wanted / np.maximum(np.linalg.norm(turns, axis=1), 1e-12))[:, None]
            normal = jacobians @ jacobians.transpose(0, 2, 1) + 1e-3 * np.eye(2)
            steps = (jacobians.transpose(0, 2, 1) @ np.linalg.solve(normal, turns[..., None]))[..., 0]
            postures = np.clip(postures + steps, limits.lower, limits.upper)
        return None

    def _linearised(self, postures: Array) -> tuple[Array, Array]:
        """Return the kept axis in the world, and how each joint turns the tool about the world's x and y."""
        segments = self._scene.segments
        angles = postures @ segments.gearing[:, :-1].T + segments.gearing[:, -1]
        rotations = np.tile(np.eye(3), (len(postures), 1, 1))
        jacobians = np.zeros((len(postures), 2, postures.shape[1]))
        for segment in self._scene.robot.chain.ancestry(self._scene.tool[0])[::-1]:
            rotations = rotations @ segments.offsets[segment, :3, :3]
            if not segments.slides[segment]:
                jacobians += rotations[:, :2, 2:] * segments.gearing[segment, :-1]
                cosines, sines = np.cos(angles[:, segment, None]), np.sin(angles[:, segment, None])
                x, y = rotations[..., 0], rotations[..., 1]
                rotations[..., 0], rotations[..., 1] = cosines * x + sines * y, cosines * y - sines * x
        return rotations @ self._axis, jacobians


def _subdivided(path: Array) -> Array:
    counts = np.ceil(np.abs(np.diff(path, axis=0)).max(axis=1) / _SPACING).astype(int)
    lines = [np.linspace(path[row], path[row + 1], count, endpoint=False) for row, count in enumerate(counts)]
    return np.vstack((*lines, path[-1:]))
