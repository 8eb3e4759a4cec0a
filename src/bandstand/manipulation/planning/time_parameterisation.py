"""Times a path as fast as the limits of velocity and acceleration allow, by TOPP-RA."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from toppra import algorithm, constraint
from toppra.interpolator import AbstractGeometricPath

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.curves import Curve
from bandstand.manipulation.results import Trajectory

_MOMENT = 0.001
"""The seconds that a trajectory lasts which goes nowhere."""


def time_parameterised(
    joints: Sequence[str], start: Array, curves: Sequence[Curve], velocity: Array, acceleration: Array
) -> Trajectory:
    """Return the trajectory along some curves, which stops for an instant between them."""
    times, positions, velocities = [np.zeros(1)], [start[None]], [np.zeros((1, len(start)))]
    for curve in curves:
        own, points, rates = _quickest(curve, velocity, acceleration)
        stretch = _excess(own, points, rates, velocity, acceleration)
        times.append(times[-1][-1] + own[1:] * stretch)
        positions.append(points[1:])
        velocities.append(rates[1:] / stretch)
    if not curves:
        times, positions, velocities = [np.array((0.0, _MOMENT))], positions * 2, velocities * 2
    return Trajectory(tuple(joints), np.concatenate(times), np.vstack(positions), np.vstack(velocities))


def braking(trajectory: Trajectory, time: float, acceleration: Array) -> Trajectory:
    """Return a trajectory that keeps to the same path from some time on, while its clock slows evenly to a halt."""
    duration = max(float(np.max(np.abs(trajectory.at(time, 1)) / acceleration)), _MOMENT)
    times = np.linspace(0, duration, 12)
    along, pace = time + times - times**2 / (2 * duration), 1 - times / duration
    return Trajectory(trajectory.joints, times, trajectory.at(along), trajectory.at(along, 1) * pace[:, None])


class _Scaled(AbstractGeometricPath):  # type: ignore[misc]
    """A curve from 0 to 1, in units of its own size. The solver's tolerances are absolute."""

    def __init__(self, curve: Curve, size: float) -> None:
        self._curve, self._size = curve, size

    def __call__(self, share: Any, order: int = 0) -> Any:
        length = self._curve.knots[-1]
        return self._curve.shape(np.multiply(share, length), order) * length**order / self._size

    @property
    def dof(self) -> int:
        return int(self._curve.shape.c.shape[2])

    @property
    def path_interval(self) -> Array:
        return np.array((0.0, 1.0))


def _quickest(curve: Curve, velocity: Array, acceleration: Array) -> tuple[Array, Array, Array]:
    points, shares = curve.points, curve.knots / curve.knots[-1]
    travel = np.abs(np.diff(points, axis=0)).sum(axis=0)
    # Scale positions and time to about 1, solve for the pace at each knot, and integrate that to get the times.
    size, unit = travel.max(), max((travel / velocity).max(), np.sqrt(travel / acceleration).max())
    bounds = [
        constraint.JointVelocityConstraint(np.outer(velocity * unit / size, (-1, 1))),
        constraint.JointAccelerationConstraint(np.outer(acceleration * unit**2 / size, (-1, 1))),
    ]
    solver = algorithm.TOPPRA(bounds, _Scaled(curve, size), shares, solver_wrapper="seidel")
    paces = solver.compute_parameterization(0, 0)[1]
    if paces is None or not np.all(paces[1:-1] > 0):  # slower, but `_excess` makes it as safe
        paces = np.sqrt(shares * (1 - shares))
    paces = np.concatenate(([0.0], paces[1:-1], [0.0])) * curve.knots[-1] / unit
    times = np.append(0.0, np.cumsum(2 * np.diff(curve.knots) / (paces[:-1] + paces[1:])))
    return times, points, curve.shape(curve.knots, 1) * paces[:, None]


def _excess(times: Array, points: Array, rates: Array, velocity: Array, acceleration: Array) -> float:
    """Return the factor on time that makes the cubics between the points just meet the limits.

    TOPP-RA holds them only at the points. A cubic's acceleration peaks at an end, and its velocity where that is zero.
    """
    spans = np.diff(times)[:, None]
    mean, before, after = np.diff(points, axis=0) / spans, rates[:-1], rates[1:]
    first, last = (6 * mean - 4 * before - 2 * after) / spans, (4 * after + 2 * before - 6 * mean) / spans
    turning = np.divide(first, first - last, out=np.zeros_like(first), where=first * last < 0)
    peaks = before + first * turning * spans / 2
    hardest = np.max(np.maximum(np.abs(first), np.abs(last)) / acceleration)
    return float(max(np.max(np.maximum(np.abs(peaks), np.abs(after)) / velocity), np.sqrt(hardest)))
