"""Joint trajectories: checking them, and turning them into profiles that the engine follows by itself."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np
from numpy.polynomial import polynomial

from bandstand.geometry.pose import Array
from bandstand.messages import JointTrajectory
from bandstand.physics.commands import Profile
from bandstand.support.errors import InputError, suggest

MOST_POINTS = 100_000
QUANTITIES = ("positions", "velocities", "accelerations", "effort")


@dataclass(frozen=True, slots=True)
class Waypoints:
    """A row for each point and a column for each joint. What a point does not give is NaN."""

    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    effort: Array


def waypoints(trajectory: JointTrajectory, joints: Sequence[str], *, ordered: bool = True) -> Waypoints:
    """Check a trajectory, and return its points in the order of its own joint names."""
    names, points = trajectory.joint_names, trajectory.points
    if not names:
        raise InputError(f"the trajectory has no joint_names. {suggest('', joints)}")
    for name in names:
        if name not in joints:
            raise InputError(f"the trajectory names the joint {name!r}, which it cannot move. {suggest(name, joints)}")
        if names.count(name) > 1:
            raise InputError(f"the trajectory names the joint {name!r} more than once.")
    if not 0 < len(points) <= MOST_POINTS:
        raise InputError(f"a trajectory needs from 1 to {MOST_POINTS:,} points, and this has {len(points):,}.")
    tables = np.full((len(QUANTITIES), len(points), len(names)), np.nan)
    for index, point in enumerate(points):
        for table, quantity in zip(tables, QUANTITIES, strict=True):
            if not len(values := getattr(point, quantity)):
                continue
            if len(values) != len(names):
                raise InputError(f"points[{index}] has {len(values)} {quantity} for {len(names)} joints.")
            if not np.isfinite(values).all():
                raise InputError(f"points[{index}].{quantity} is not a finite number.")
            table[index] = values
    times = [point.time_from_start.seconds for point in points]
    if min(times) < 0:
        raise InputError(f"time_from_start cannot be negative, and is {min(times):g} s.")
    for index, (before, time) in enumerate(pairwise(times), 1):
        if ordered and time <= before:
            raise InputError(f"points[{index}] is at {time:g} s, after one at {before:g} s. Times must rise.")
    return Waypoints(np.array(times), *tables)


def integrate(times: Array, positions: Array, velocities: Array, accelerations: Array) -> None:
    """Fill in missing positions from velocities, and those from accelerations, by the trapezoidal rule."""
    for row in np.flatnonzero(np.isnan(positions[:, 0])).tolist():
        half = (times[row] - times[row - 1]) / 2
        speed, acceleration = np.nan_to_num(velocities[row - 1]), np.nan_to_num(accelerations[row - 1])
        if np.isnan(velocities[row, 0]):
            velocities[row] = speed + (acceleration + accelerations[row]) * half
        positions[row] = positions[row - 1] + (speed + velocities[row]) * half


def spline(times: Array, positions: Array, velocities: Array, accelerations: Array) -> Profile:
    """Return the Hermite spline through one joint's points, which holds the last.

    A piece is linear, cubic if both its ends have velocities, and quintic if they have accelerations too.
    """
    span, v0, v1, a0, a1 = np.diff(times), velocities[:-1], velocities[1:], accelerations[:-1], accelerations[1:]
    with np.errstate(all="ignore"):
        p0, mean, zero = positions[:-1], np.diff(positions) / span, np.zeros(len(span))
        linear = (p0, mean, zero, zero, zero, zero)
        cubic = (p0, v0, (3 * mean - 2 * v0 - v1) / span, (v0 + v1 - 2 * mean) / span**2, zero, zero)
        third = (10 * mean - 6 * v0 - 4 * v1 + (a1 - 3 * a0) * span / 2) / span**2
        fourth = (-15 * mean + 8 * v0 + 7 * v1 + (3 * a0 - 2 * a1) * span / 2) / span**3
        fifth = (6 * mean - 3 * v0 - 3 * v1 + (a1 - a0) * span / 2) / span**4
        smooth = np.where(np.isnan(a0) | np.isnan(a1), cubic, (p0, v0, a0 / 2, third, fourth, fifth))
        pieces = np.where(np.isnan(v0) | np.isnan(v1), linear, smooth)
    if not (np.abs(pieces) < 1e100).all():
        raise InputError("the trajectory's numbers are too large to follow.")
    return Profile(tuple(times.tolist()), (*map(tuple, pieces.T.tolist()), (float(positions[-1]),)))


def stairs(starts: Sequence[float], values: Sequence[float]) -> Profile:
    """Return a profile that jumps to each value at its start."""
    return Profile(tuple(map(float, starts)), tuple((float(value),) for value in values))


def sample(profile: Profile, time: float) -> tuple[float, float, float]:
    """Return a profile's value and its first two derivatives."""
    index = bisect_right(profile.starts, time) - 1
    if index < 0:
        return profile.pieces[0][0], 0.0, 0.0
    elapsed, value, slope, bend = time - profile.starts[index], 0.0, 0.0, 0.0
    for coefficient in reversed(profile.pieces[index]):
        value, slope, bend = value * elapsed + coefficient, slope * elapsed + value, bend * elapsed + 2 * slope
    return value, slope, bend


def clamped(profile: Profile, least: float, most: float) -> Profile:
    """Return a profile that keeps between two bounds, by cutting its pieces where they cross one."""
    starts, pieces = [], []
    for start, end, piece in zip(profile.starts, (*profile.starts[1:], inf), profile.pieces, strict=True):
        curve = polynomial.Polynomial(piece)
        roots = [complex(root) for bound in (least, most) if abs(bound) < inf for root in (curve - bound).roots()]
        cuts = sorted({0.0, *(float(root.real) for root in roots if not root.imag and 0 < root.real < end - start)})
        for cut, following in pairwise((*cuts, min(end - start, cuts[-1] + 1))):
            inside = float(curve((cut + following) / 2))
            bounded = min(max(inside, least), most)
            shifted = curve(polynomial.Polynomial((cut, 1.0)))
            starts.append(start + cut)
            pieces.append(tuple(map(float, shifted.coef)) if bounded == inside else (bounded,))
    return Profile(tuple(starts), tuple(pieces))
