"""Levenberg and Marquardt's method within bounds, with each window's initial state as further unknowns.

Windows do not affect each other. So one replay gives the derivative by a part of the initial state for all of them,
and the states drop out of the normal equations window by window, as a Schur complement.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import lsq_linear

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.problem import Candidate, Problem

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-8, 1e3
_SETTLED = 5e-4
"""A step that takes less than this share off the sum of squares is the last."""
_ROUGH = 0.3
"""Where the second difference is this share of the first, errors are too ragged for so short a step."""


@dataclass(frozen=True, slots=True)
class Slopes:
    """The derivatives of the errors."""

    by_place: Array
    """Rows × unknowns."""
    by_shift: Array
    """Rows × parts of the initial state of each row's own window."""


@dataclass(frozen=True, slots=True)
class Descent:
    """How far a fit has got, which is all that it takes to go on."""

    point: Candidate
    damping: float = _FIRST_DAMPING
    iterations: int = 0
    settled: bool = False


class Linearised:
    """The weighted problem near a point. Each shift also costs its own square, for straying from the log."""

    def __init__(self, problem: Problem, point: Candidate, slopes: Slopes, weights: Array) -> None:
        self.problem, self.point, self.weights = problem, point, weights
        self.by_place, self.by_shift = slopes.by_place * weights[:, None], slopes.by_shift * weights[:, None]
        windows = problem.windows
        self.normal = self.by_place.T @ self.by_place
        self.own = np.array([self.by_shift[rows].T @ self.by_shift[rows] for rows in windows])
        self.own += np.eye(point.shifts.shape[1])
        self.mixed = np.array([self.by_shift[rows].T @ self.by_place[rows] for rows in windows])

    def squares(self, point: Candidate, errors: Array | None) -> float:
        """Return the weighted sum of squares of a candidate, or infinity if it diverged."""
        if errors is None:
            return np.inf
        return float(np.sum((errors * self.weights) ** 2) + np.sum(point.shifts**2))

    def step(self, errors: Array, damping: float) -> tuple[Candidate, float]:
        """Return the best point within bounds for errors that are linear, and its sum of squares."""
        weighted, point, windows = errors * self.weights, self.point, self.problem.windows
        # Eliminate each window's initial state from the damped normal equations.
        pulls = np.array([self.by_shift[rows].T @ weighted[rows] for rows in windows]) + point.shifts
        inverse = np.linalg.inv(self.own * (1 + damping * np.eye(point.shifts.shape[1])))
        follows = inverse @ self.mixed
        normal = self.normal - np.einsum("wsp,wsq->pq", self.mixed, follows)
        gradient = self.by_place.T @ weighted - np.einsum("wsp,ws->p", follows, pulls)
        # Scale the unknowns, and factor what is left as a least-squares problem that can take bounds.
        sizes = np.sqrt(np.diag(self.normal) + 1.0)
        strengths, directions = np.linalg.eigh(normal / np.outer(sizes, sizes))
        roots = np.sqrt(np.maximum(strengths, 0.0) + damping)
        bounds = (-point.places * sizes, (1 - point.places) * sizes)
        target = -(directions.T @ (gradient / sizes)) / roots
        move = lsq_linear(roots[:, None] * directions.T, target, bounds, method="bvls").x / sizes
        # Substitute back for the initial states, and predict the errors at the new point.
        shifts = -np.einsum("wst,wt->ws", inverse, pulls) - follows @ move
        weighted = weighted + self.by_place @ move
        for rows, shift in zip(windows, shifts, strict=True):
            weighted[rows] += self.by_shift[rows] @ shift
        moved = replace(point, places=np.clip(point.places + move, 0.0, 1.0), shifts=point.shifts + shifts)
        return moved, float(weighted @ weighted + np.sum(moved.shifts**2))


def descend(
    problem: Problem,
    descent: Descent,
    *,
    iterations: int,
    horizon: float = 1.0,
    either_way: bool = False,
    on_step: Callable[[Descent], object] = lambda descent: None,
) -> tuple[Descent, Array | None]:
    """Go downhill until nothing is gained. Return the end, and the errors there.

    Only the share `horizon` of each window counts. With `either_way`, inputs are held or joined, as fits better.
    """
    errors, counted = problem.errors([descent.point])[0], problem.elapsed <= horizon
    while errors is not None and not descent.settled and descent.iterations < iterations:
        weights = counted * problem.weights(errors * counted)
        linear = Linearised(problem, descent.point, forward_slopes(problem, descent.point, errors), weights)
        descent, errors = _iterate(linear, descent, errors)
        if descent.settled and either_way:
            descent, errors = _reconsider(linear, descent, errors)
        on_step(descent)
    return descent, errors


def _iterate(linear: Linearised, descent: Descent, errors: Array) -> tuple[Descent, Array]:
    now, damping, count = linear.squares(descent.point, errors), descent.damping, descent.iterations + 1
    while damping <= _MOST_DAMPING:
        point, hoped = linear.step(errors, damping)
        if now - hoped < 1e-7 * now:
            break
        found = linear.problem.errors([point])[0]
        gain = now - linear.squares(point, found)
        if found is not None and gain > 0:
            still = np.max(np.abs(point.places - descent.point.places)) < 1e-8 and gain < now / 2
            free = now - linear.step(errors, _LEAST_DAMPING)[1] < 4 * _SETTLED * now
            easy = gain > (now - hoped) / 2
            settled = still or (gain < _SETTLED * now and (free or not easy))
            return Descent(point, max(damping / (30 if easy else 1), _LEAST_DAMPING), count, bool(settled)), found
        damping = max(10 * damping, 1e-4)
    return replace(descent, iterations=count, settled=True), errors


def _reconsider(linear: Linearised, descent: Descent, errors: Array) -> tuple[Descent, Array]:
    """Fill in the inputs the other way, and go on from there if that leads lower."""
    other = replace(descent.point, held=not descent.point.held)
    found = linear.problem.errors([other])[0]
    if found is not None:
        linear.point = other
        point = linear.step(found, _LEAST_DAMPING)[0]
        found = linear.problem.errors([point])[0]
        if found is not None and linear.squares(point, found) < linear.squares(descent.point, errors):
            return Descent(point, _LEAST_DAMPING, descent.iterations), found
    return descent, errors


def forward_slopes(problem: Problem, point: Candidate, errors: Array) -> Slopes:
    """Return the Jacobian by forward differences, which step backwards at a bound or where a replay diverges."""
    steps = np.array([each.nudge(place) for each, place in zip(problem.unknowns, point.places, strict=True)])
    steps = np.where(point.places + steps > 1, -steps, steps)
    count = len(steps)
    found = problem.errors([*(_moved(point, index, steps[index]) for index in range(count)), *_shifted(problem, point)])
    for index in range(count):
        if found[index] is None and 0 <= point.places[index] - steps[index] <= 1:
            steps[index] *= -1
            found[index] = problem.errors([_moved(point, index, steps[index])])[0]
    return Slopes(_differences(found[:count], errors) / steps, _by_shift(problem, found[count:], errors))


def central_slopes(problem: Problem, point: Candidate, errors: Array) -> Slopes:
    """Return the Jacobian by central differences, good enough to tell which unknowns do the same thing.

    Ragged errors get longer steps.
    """
    steps = np.array([each.nudge(place) for each, place in zip(problem.unknowns, point.places, strict=True)])
    by_place, waiting = np.zeros((len(errors), len(steps))), list(range(len(steps)))
    for growth in (1.0, 30.0):
        # Beside a bound, both points lie on one side. The parabola through the three has the slope either way.
        pairs = [_either_side(point.places[index], min(steps[index] * growth, 0.25)) for index in waiting]
        found = problem.errors(
            [_moved(point, index, step) for index, pair in zip(waiting, pairs, strict=True) for step in pair]
        )
        ragged = []
        for number, (index, (near, far)) in enumerate(zip(waiting, pairs, strict=True)):
            both = found[2 * number : 2 * number + 2]
            first, second = (_differences(both, errors) / (near, far)).T
            if both[0] is None or both[1] is None:
                by_place[:, index] = first + second
                continue
            by_place[:, index] = (first * far - second * near) / (far - near)
            if np.linalg.norm(first - second) > _ROUGH * np.linalg.norm(first + second):
                ragged.append(index)
        waiting = ragged
    return Slopes(by_place, _by_shift(problem, problem.errors(_shifted(problem, point)), errors))


def _either_side(place: float, step: float) -> tuple[float, float]:
    if step <= place <= 1 - step:
        return step, -step
    return (step, 2 * step) if place < step else (-step, -2 * step)


def _moved(point: Candidate, index: int, step: float) -> Candidate:
    return replace(point, places=point.places + step * np.eye(len(point.places))[index])


def _shifted(problem: Problem, point: Candidate) -> list[Candidate]:
    return [replace(point, shifts=point.shifts + problem.nudges * part) for part in np.eye(point.shifts.shape[1])]


def _differences(found: Sequence[Array | None], errors: Array) -> Array:
    """Return a column for each replay. One that diverged tells nothing."""
    columns = np.zeros((len(errors), len(found)))
    for index, each in enumerate(found):
        if each is not None:
            columns[:, index] = each - errors
    return columns


def _by_shift(problem: Problem, found: Sequence[Array | None], errors: Array) -> Array:
    columns = _differences(found, errors)
    for rows, nudges in zip(problem.windows, problem.nudges, strict=True):
        columns[rows] /= nudges
    return columns
