"""Makes smooth curves in joint space: paths with blended corners, and Cartesian lines and arcs of the tool."""

from collections.abc import Callable
from contextlib import suppress
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline, PPoly
from scipy.spatial.transform import Rotation

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.chain_kernels import POSITION
from bandstand.manipulation.planning.ik import IkSolver, Target
from bandstand.manipulation.planning.scene import PlanningScene
from bandstand.manipulation.results import ManipulationError

STILL = 1e-7
"""A change of position that is no motion."""

_KNOTS, _CORNER_KNOTS = 60, 12
_LINE_STEP, _TURN_STEP, _JUMP = 0.005, 0.02, 0.25
"""In metres and radians of the tool, and in radians of a joint from one such step to the next."""


class CutShortError(ManipulationError):
    """The tool can be at the start of a line, and cannot follow it."""


class Curve(NamedTuple):
    """A motion from rest to rest, with no corner."""

    shape: Any
    """SciPy's piecewise polynomial."""
    knots: Array
    """Its parameter at the points that a controller will get."""

    @property
    def points(self) -> Array:
        """The joints' positions at each of `knots`."""
        return np.asarray(self.shape(self.knots))


def rounded(corners: Array, is_clear: Callable[[Array], bool]) -> list[Curve]:
    """Round each corner of a path with the widest parabola that is clear. Where none is, a curve ends."""
    corners = corners[np.append(True, np.abs(np.diff(corners, axis=0)).max(axis=1) > STILL)]
    lengths = np.linalg.norm(np.diff(corners, axis=0), axis=1)
    headings = np.diff(corners, axis=0) / lengths[:, None]
    curves, before = [], 0.0
    pieces: list[tuple[float, Array]] = []
    for index, (length, heading) in enumerate(zip(lengths.tolist(), headings, strict=True)):
        radius, bend = 0.0, np.empty(0)
        if index + 1 < len(lengths) and heading @ headings[index + 1] > -0.95:
            widest = 0.48 * min(length, lengths[index + 1])
            radius, bend = _widest_bend(corners[index + 1], heading, headings[index + 1], widest, is_clear)
        pieces.append((length - before - radius, np.array((0 * heading, heading, corners[index] + before * heading))))
        if before := radius:
            pieces.append((2 * radius, bend))
        else:
            curves.append(_joined(pieces))
            pieces = []
    return curves


def _widest_bend(
    corner: Array, inwards: Array, outwards: Array, radius: float, is_clear: Callable[[Array], bool]
) -> tuple[float, Array]:
    for _ in range(5):
        bend = np.array(((outwards - inwards) / (4 * radius), inwards, corner - radius * inwards))
        if is_clear(np.vander(np.linspace(0, 2 * radius, 2 * _CORNER_KNOTS + 1), 3) @ bend):
            return radius, bend
        radius /= 2
    return 0.0, bend


def _joined(pieces: list[tuple[float, Array]]) -> Curve:
    breaks = np.cumsum([0.0, *(length for length, _ in pieces)])
    knots = [
        np.linspace(start, start + length, max(ceil(_KNOTS * length / breaks[-1]), least), endpoint=False)
        for start, (length, terms) in zip(breaks[:-1], pieces, strict=True)
        for least in [_CORNER_KNOTS if terms[0].any() else 1]
    ]
    return Curve(PPoly(np.stack([terms for _, terms in pieces], axis=1), breaks), np.concatenate((*knots, breaks[-1:])))


def straight(scene: PlanningScene, start: Array, target: Target, *, loosely: bool = False) -> list[Curve]:
    """Return the motion that takes the tool along a line, turning evenly.

    `loosely` lets an arm of under six joints turn the tool if it must: about the vertical, or with three anyhow.
    """
    first = scene.tool_at(start)
    shift = target.matrix[:3, 3] - first[:3, 3]
    turn = Rotation.from_matrix(target.matrix[:3, :3] @ first[:3, :3].T).as_rotvec()
    shares = _shares(float(np.linalg.norm(shift)), float(np.linalg.norm(turn)))
    poses = np.tile(first, (len(shares), 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(shares[:, None] * turn).as_matrix() @ first[:3, :3]
    poses[:, :3, 3] += shares[:, None] * shift
    way = f"in a straight line to {target}"
    if loosely and len(start) < 6:
        for stricter in (target, target.turning_about(np.array((0.0, 0.0, 1.0)))):
            with suppress(ManipulationError):
                return _following(scene, start, stricter, poses, way)
        if len(start) <= 3:
            target = Target(target.matrix, POSITION)
    return _following(scene, start, target, poses, way)


def arc(scene: PlanningScene, start: Array, centre: Array, axis: Array, angle: float) -> list[Curve]:
    """Return the motion that turns the tool about a line in the world."""
    first = scene.tool_at(start)
    shares = _shares(abs(angle) * float(np.linalg.norm(first[:3, 3] - centre)), abs(angle))
    turns = np.tile(np.eye(4), (len(shares), 1, 1))
    turns[:, :3, :3] = Rotation.from_rotvec(shares[:, None] * angle * axis).as_matrix()
    turns[:, :3, 3] = centre - turns[:, :3, :3] @ centre
    return _following(scene, start, Target(first), turns @ first, f"through a turn of {np.degrees(angle):.0f}°")


def backwards(curves: list[Curve]) -> list[Curve]:
    """Return the way back along lines and arcs."""
    return [Curve(CubicSpline(each.knots, each.points[::-1]), each.knots) for each in curves[::-1]]


def _shares(distance: float, angle: float) -> Array:
    return np.linspace(0, 1, min(max(ceil(distance / _LINE_STEP), ceil(angle / _TURN_STEP), 20), 2000) + 1)


def _following(scene: PlanningScene, start: Array, target: Target, poses: Array, way: str) -> list[Curve]:
    solver, postures = IkSolver(scene, target), [start]
    for pose in poses[1:]:
        solver.aim(pose)
        positions = solver.near(postures[-1])
        if positions is None or np.abs(positions - postures[-1]).max() > _JUMP:
            raise CutShortError(
                "unreachable",
                f"the tool cannot go {way}: after {(len(postures) - 1) / (len(poses) - 1):.0%} of the way it meets the "
                "end of its reach, a joint's limit or a singularity.",
            )
        postures.append(positions)
    knots = np.linspace(0, 1, len(postures))
    return [Curve(CubicSpline(knots, postures), knots)] if np.ptp(postures, axis=0).max() > STILL else []
