"""Compares paths in two logs: finds their signals, aligns their frames, and measures APE, RPE and DTW."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from bandstand.geometry.pose import Array
from bandstand.reality.comparison.differences import PathError
from bandstand.reality.comparison.metrics import rms
from bandstand.reality.comparison.time_alignment import Overlap, shared_times
from bandstand.reality.logs import Log, Signal
from bandstand.reality.logs.units import split_unit
from bandstand.support.errors import InputError, Source, suggest

FRAMES = ("auto", "start", "fit", "none")
_MOST_WARPED = 3000
"""Longer paths are thinned to this many points for dynamic time warping."""
_POSITION = re.compile(r"(|t|p|pos[_.]?|position[_.]|.*\.(position|translation)\.)x")
_INSIDE = ("", ".", "_", ".position.", ".pose.position.", ".pose.pose.position.", ".transform.translation.")


def key_of(name: str) -> str:
    """Return a signal's name without its case and unit, by which two logs name it alike."""
    return split_unit(name)[0].casefold()


@dataclass(frozen=True, slots=True)
class PathNames:
    """The names of the signals that make a path in one log."""

    position: tuple[str, ...]
    """x, y and perhaps z."""
    orientation: tuple[str, ...]
    """Nothing, a yaw, or a quaternion's w, x, y, z."""

    @property
    def all(self) -> tuple[str, ...]:
        """Those of the position, and then those of the orientation."""
        return self.position + self.orientation


def path_prefixes(names: Iterable[str]) -> dict[str, str]:
    """Return what comes before the x of each position among some signals, by a name for its path."""
    keys = [key_of(name) for name in names]
    prefixes = [key[:-1] for key in keys if _POSITION.fullmatch(key) and f"{key[:-1]}y" in keys]
    spelt = {key_of(name)[:-1]: split_unit(name)[0][:-1] for name in names}
    label = re.compile(r"(\.pose)*\.position\.$|(\.transform)?\.translation\.$")
    return {label.sub("", spelt[each]) if label.search(each) else "path": each for each in reversed(prefixes)}


def path_names(log: Log, text: str) -> PathNames:
    """Read ``x,y,yaw`` and the like, or what the names of a path's signals begin with, such as ``/odom``."""
    if "," in text:
        parts = tuple(part.strip() for part in text.split(","))
        if len(parts) not in (2, 3, 4, 7):
            raise InputError(f"a path is x,y or x,y,z or x,y,yaw or x,y,z,yaw or x,y,z,qw,qx,qy,qz, and not {text!r}.")
        planar = len(parts) == 2 or (len(parts) == 3 and bool(re.search("yaw|theta|head|psi|ang", parts[2].lower())))
        return PathNames(parts[: 3 - planar], parts[3 - planar :])
    known = {key_of(name): name for name in log.names}
    prefix = next((each for inside in _INSIDE if f"{(each := text.casefold() + inside)}x" in known), None)
    if prefix is None and "::" in text:  # a recording's links are too many to list
        return PathNames(*(tuple(f"{text}.{part}.{axis}" for axis in axes) for part, axes in _POSE))
    if prefix is None or f"{prefix}y" not in known:
        advice = suggest(text, paths) if (paths := path_prefixes(log.names)) else "Name its columns, as in x,y,yaw."
        raise InputError(f"there is no path {text!r}. {advice}", Source(str(log.path)))
    turned = prefix.replace("position", "orientation").replace("translation", "rotation")
    stems = [prefix, ""] if prefix.isalpha() or prefix.startswith("pos") else [prefix]
    options = [
        *([f"{turned}{axis}" for axis in "wxyz"] for _ in range(turned != prefix)),
        *([f"{stem}{letter}{axis}" for axis in "wxyz"] for stem in stems for letter in ("q", "q_", "quat_")),
        *([f"{stem}{word}"] for stem in stems for word in ("yaw", "theta", "heading")),
    ]
    orientation = next((each for each in options if all(name in known for name in each)), [])
    position = tuple(known[prefix + axis] for axis in "xyz" if prefix + axis in known)
    return PathNames(position, tuple(known[name] for name in orientation))


_POSE = (("position", "xyz"), ("orientation", "wxyz"))


@dataclass(frozen=True, slots=True)
class _Poses:
    points: Array
    turns: Rotation | None

    @classmethod
    def at(cls, times: Array, position: Sequence[Signal], orientation: Sequence[Signal], planar: bool) -> Self:
        points = np.zeros((len(times), 3))
        for axis, signal in enumerate(position[: 3 - planar]):
            points[:, axis] = signal.at(times)
        if not orientation:
            return cls(points, None)
        own = orientation[0].times
        if len(orientation) == 1:
            return cls(points, _about_z(np.interp(times, own, np.unwrap(orientation[0].values))))
        quaternions = np.column_stack([orientation[index].at(own) for index in (1, 2, 3, 0)])
        usable = np.linalg.norm(quaternions, axis=1) > 0.5  # trackers write zeros where they see nothing
        if usable.sum() < 2:
            return cls(points, None)
        own = own[usable]
        return cls(points, Slerp(own, Rotation.from_quat(quaternions[usable]))(times.clip(own[0], own[-1])))


def path_error(
    name: str,
    names: tuple[PathNames, PathNames],
    signals: tuple[Sequence[Signal], Sequence[Signal]],
    overlap: Overlap,
    frame: str,
    interval: float,
) -> tuple[PathError, list[Signal]]:
    """Return the error, and the simulated position and yaw in the real path's frame."""
    times = shared_times([*signals[0], *signals[1]], overlap)
    if len(times) < 2:
        raise InputError(f"the two logs do not overlap in {name!r}: there are no two times at which both have it.")
    planar = min(len(each.position) for each in names) == 2
    level = planar or 1 in [len(each.orientation) for each in names]
    ours, theirs = (
        _Poses.at(times, each[: len(parts.position)], each[len(parts.position) :], planar)
        for parts, each in zip(names, signals, strict=True)
    )
    oriented = ours.turns is not None and theirs.turns is not None
    ours, theirs = (
        replace(each, turns=(_about_z(_yaws(each.turns)) if level else each.turns) if oriented else None)
        for each in (ours, theirs)
    )
    frame = ("start" if oriented else "fit") if frame == "auto" else frame
    turn, shift = _alignment(ours, theirs, frame, level)
    ours = _Poses(turn.apply(ours.points) + shift, None if ours.turns is None else turn * ours.turns)
    distances = np.linalg.norm(ours.points - theirs.points, axis=1)
    interval = min(interval, (times[-1] - times[0]) / 2)
    rpe, rpe_rotation = _relative(times, ours, theirs, interval)
    error = PathError(
        ape=rms(distances),
        ape_max=float(distances.max()),
        ape_rotation=_angle_between(ours.turns, theirs.turns),
        rpe=rpe,
        rpe_rotation=rpe_rotation,
        rpe_interval=float(interval),
        dtw=warped_distance(ours.points, theirs.points),
        length=float(np.linalg.norm(np.diff(theirs.points, axis=0), axis=1).sum()),
        frame=frame,
        translation=tuple(shift.tolist()),
        quaternion=tuple(np.roll(turn.as_quat(canonical=True), 1).tolist()),
        simulated=ours.points,
        real=theirs.points,
    )
    moved = [
        replace(each, times=times, values=ours.points[:, axis]) for axis, each in enumerate(signals[0][: 3 - planar])
    ]
    if len(names[0].orientation) == 1:
        moved.append(replace(signals[0][-1], values=signals[0][-1].values + float(_yaws(turn))))
    return error, moved


def warped_distance(first: Array, second: Array) -> float:
    """Dynamic time warping by Sakoe and Chiba's symmetric steps, in which a diagonal counts twice.

    Every warping then weighs as much as both paths have points, so the least total gives a mean. A running minimum
    settles the steps along each row.
    """
    first, second = (each[:: -(-len(each) // _MOST_WARPED)] for each in (first, second))
    totals = np.concatenate([[0], np.full(len(second), np.inf)])
    across = np.ascontiguousarray(second.T)
    for point in first:
        costs = np.sqrt(np.square(across - point[:, None]).sum(axis=0))
        sums = np.cumsum(costs)
        entering = np.minimum(totals[1:] + costs, totals[:-1] + 2 * costs)
        totals[0], totals[1:] = np.inf, sums + np.minimum.accumulate(entering - sums)
    return max(float(totals[-1]), 0.0) / (len(first) + len(second))


def _about_z(angles: Array | float) -> Rotation:
    return Rotation.from_rotvec(np.multiply.outer(angles, (0, 0, 1)))


def _yaws(turns: Rotation) -> Array:
    ahead = turns.apply((1, 0, 0))
    return np.asarray(np.arctan2(ahead[..., 1], ahead[..., 0]))


def _alignment(ours: _Poses, theirs: _Poses, frame: str, level: bool) -> tuple[Rotation, Array]:
    """Return the rigid move that brings the simulated path to the real one. A level one turns about z alone."""
    if frame == "none":
        return Rotation.identity(), np.zeros(3)
    if frame == "start":
        turn = (
            Rotation.identity() if ours.turns is None or theirs.turns is None else theirs.turns[0] * ours.turns[0].inv()
        )
        return turn, theirs.points[0] - turn.apply(ours.points[0])
    # Kabsch's method: the rotation that best maps one centred set of points on the other.
    centres = ours.points.mean(axis=0), theirs.points.mean(axis=0)
    products = (theirs.points - centres[1]).T @ (ours.points - centres[0])
    left, sizes, right = np.linalg.svd(products)
    if level or sizes[1] <= 1e-6 * sizes[0]:  # a straight line leaves the turn about itself open
        turn = _about_z(np.arctan2(products[1, 0] - products[0, 1], products[0, 0] + products[1, 1]))
    else:
        turn = Rotation.from_matrix(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)
    return turn, centres[1] - turn.apply(centres[0])


def _relative(times: Array, ours: _Poses, theirs: _Poses, interval: float) -> tuple[float | None, float | None]:
    """Compare the moves from each sample to the one `interval` later, each in its own starting frame if it has one."""
    usual = float(np.median(np.diff(times)))
    ends = np.maximum(np.searchsorted(times, times + interval - usual / 2), np.arange(len(times)) + 1)
    starts = np.flatnonzero(ends < len(times))
    starts = starts[times[ends[starts]] - times[starts] < interval + 3 * usual]
    if not len(starts):
        return None, None
    moves, turns = [], []
    for each in (ours, theirs):
        move = each.points[ends[starts]] - each.points[starts]
        moves.append(move if each.turns is None else each.turns[starts].inv().apply(move))
        turns.append(None if each.turns is None else each.turns[starts].inv() * each.turns[ends[starts]])
    return rms(np.linalg.norm(moves[0] - moves[1], axis=1)), _angle_between(*turns)


def _angle_between(first: Rotation | None, second: Rotation | None) -> float | None:
    return None if first is None or second is None else rms((first.inv() * second).magnitude())
