"""Finds the confidence interval of each fitted value, and which parameters the logs cannot tell apart.

An interval starts as the usual one of least squares, with the windows' initial states as unknowns too. Where what is
left over is not white noise, it is the wider of two that do not assume so: one from the spectrum of the errors, and one
from leaving out each run or window in turn. Last, it is stretched to where the value would go with a finer step, or
with the inputs filled in the other way, where that fits as well.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_toeplitz
from scipy.special import chdtri, stdtrit

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.least_squares import Linearised, central_slopes
from bandstand.reality.calibration.problem import UNDECIDED, Candidate, ErrorBlock, Problem

_LAGS = 20
_FLAT = 1e-6
"""A blend of unknowns that has less than this share of their effect, squared, has none."""
_TWINS = 0.99
"""Two unknowns whose estimates correlate more than this can hardly be told apart."""
_LEAST_GROUPS = 4


@dataclass(frozen=True, slots=True)
class Uncertainty:
    """The intervals and correlations of the unknowns, and which of them the logs leave open."""

    low: Array
    """The ends of the 95% intervals, as places between the bounds."""
    high: Array
    correlation: Array
    idle: tuple[int, ...]
    """The unknowns that change nothing."""
    tangled: tuple[tuple[int, ...], ...]
    """Sets of unknowns of which the logs fix only a blend."""
    twins: tuple[tuple[int, int], ...]
    white: bool
    """Whether the errors that are left look like noise."""


def assess(problem: Problem, point: Candidate, errors: Array, *, either_way: bool) -> Uncertainty:
    """Return the uncertainty of the fit at `point`, whose residuals are `errors`.

    `either_way` says that the fit chose between holding the inputs and joining them.
    """
    weights = problem.weights(errors)
    linear = Linearised(problem, point, central_slopes(problem, point, errors), weights)
    # Take out of the Jacobian what the initial states can make up for.
    follows = np.linalg.solve(linear.own, linear.mixed)
    slopes, weighted = linear.by_place.copy(), errors * weights
    for rows, follow in zip(problem.windows, follows, strict=True):
        slopes[rows] -= linear.by_shift[rows] @ follow
    normal = slopes.T @ slopes + np.einsum("wsp,wsq->pq", follows, follows)
    # Across its whole range, an idle unknown moves the errors by far less than their noise.
    idle = np.diag(linear.normal) < 1e-4
    inverse, tangled = _invert(normal, idle)

    # The degrees of freedom count each initial state only as far as the errors decide it.
    taken = point.shifts.size - np.trace(np.linalg.inv(linear.own), axis1=1, axis2=2).sum() + np.sum(~idle)
    freedom = max(len(errors) - taken, 1.0)
    finer = problem.errors([replace(point, finer=True)])[0]
    # The integrator's error is in proportion to the step, so halving the step shows half of it.
    stepping = np.zeros(len(errors)) if finer is None else 2 * (errors - finer) * weights
    drift = inverse @ (slopes.T @ stepping)
    # The sandwich estimate of the covariance, which holds for coloured errors too.
    scatter, white = _scatter(problem, slopes, weighted)
    if not white:  # perhaps only the step is to blame
        without = _scatter(problem, slopes, weighted - _unexplained(linear, stepping - slopes @ drift))
        scatter, white = without if without[1] else (scatter, white)
    scatter = scatter * len(errors) / freedom + np.einsum("wsp,wsq->pq", follows, follows)
    covariance = inverse @ scatter @ inverse
    reach = stdtrit(freedom, 0.975) * np.sqrt(np.maximum(np.diag(covariance), 0.0))
    if not white:
        reach = np.maximum(reach, _jackknife(problem, point, slopes, follows, weighted, idle))

    low, high = point.places - reach + np.minimum(drift, 0), point.places + reach + np.maximum(drift, 0)
    # Stretch the intervals to the fit with the inputs filled in the other way, if the logs allow that.
    other = problem.errors([replace(point, held=not point.held)])[0] if either_way else None
    if other is not None:
        change = (other - errors) * weights
        move = -inverse @ (slopes.T @ change)
        left = weighted + _unexplained(linear, change + slopes @ move)
        if np.sum(left**2) < np.sum(weighted**2) * (1 + UNDECIDED / len(errors)):
            low, high = low + np.minimum(move, 0), high + np.maximum(move, 0)
    # What the logs do not determine may be anywhere within its bounds.
    free = [*np.flatnonzero(idle).tolist(), *(index for group in tangled for index in group)]
    low[free], high[free] = 0.0, 1.0
    if len(errors) - taken < 1:  # no sample is left over to show the noise
        low[:], high[:] = 0.0, 1.0

    deviations = np.sqrt(np.maximum(np.diag(inverse), 1e-300))
    correlation = inverse / np.outer(deviations, deviations)
    for group in tangled:
        correlation[np.ix_(group, group)] = np.nan
    np.fill_diagonal(correlation, 1.0)
    pairs = np.argwhere(np.triu(np.abs(correlation) > _TWINS, 1)).tolist()
    twins = tuple((first, second) for first, second in pairs if first not in free and second not in free)
    unmoved = tuple(np.flatnonzero(idle).tolist())
    return Uncertainty(np.clip(low, 0, 1), np.clip(high, 0, 1), correlation, unmoved, tangled, twins, white)


def _invert(normal: Array, idle: NDArray[np.bool_]) -> tuple[Array, tuple[tuple[int, ...], ...]]:
    """Invert the normal matrix in the directions that have an effect, and group the unknowns that span the others."""
    sizes = np.where(idle, np.inf, np.sqrt(np.maximum(np.diag(normal), 1e-300)))
    strengths, directions = np.linalg.eigh(normal / np.outer(sizes, sizes) + np.diag(idle))
    firm = strengths > _FLAT
    inverse = (directions[:, firm] / strengths[firm]) @ directions[:, firm].T / np.outer(sizes, sizes)
    # Linked unknowns can trade against each other, in their own units, over a good part of their ranges.
    loose = directions[:, ~firm] / sizes[:, None]
    share = np.abs(directions[:, ~firm] @ directions[:, ~firm].T)
    member = (np.diag(share) > 1e-3) | (np.abs(loose) > 0.05 * np.abs(loose).max(axis=0, initial=0)).any(axis=1)
    groups: list[set[int]] = []
    for index in np.flatnonzero(member).tolist():
        linked = set(
            np.flatnonzero(member & (share[index] > 0.1 * np.sqrt(share[index, index] * np.diag(share)))).tolist()
        )
        groups = [
            *(each for each in groups if not each & linked),
            linked.union(*(each for each in groups if each & linked)),
        ]
    return inverse, tuple(tuple(sorted(group)) for group in groups if group)


def _unexplained(linear: Linearised, errors: Array) -> Array:
    """Return what is left of some errors once the initial states have made up for what they can."""
    left = errors.copy()
    for rows, own in zip(linear.problem.windows, linear.own, strict=True):
        left[rows] -= linear.by_shift[rows] @ np.linalg.solve(own, linear.by_shift[rows].T @ errors[rows])
    return left


def _scatter(problem: Problem, slopes: Array, errors: Array) -> tuple[Array, bool]:
    outputs = sorted({block.output for block in problem.blocks})
    parts = [_scatter_of([each for each in problem.blocks if each.output == one], slopes, errors) for one in outputs]
    return np.sum([scatter for scatter, _ in parts], axis=0), all(white for _, white in parts)


def _scatter_of(blocks: list[ErrorBlock], slopes: Array, errors: Array) -> tuple[Array, bool]:
    """Return the covariance of the gradient that one output's errors cause, and whether they are white."""
    scatter, white = np.zeros((slopes.shape[1],) * 2), True
    for part in range(blocks[0].width):
        series = [errors[block.rows][part :: block.width] for block in blocks]
        columns = [slopes[block.rows][part :: block.width] for block in blocks]
        count = sum(map(len, series))
        lags = np.arange(min(_LAGS, max(map(len, series)) // 4) + 1)
        products = (
            np.array([sum(each[lag:] @ each[: max(len(each) - lag, 0)] for each in series) for lag in lags]) / count
        )
        if len(lags) == 1 or products[0] < 1e-12 or _is_white(products, count, len(series)):
            scatter += products[0] * sum(each.T @ each for each in columns)
            continue
        white = False
        terms, innovation = _autoregression(products, count)
        for each in columns:
            size = 2 * max(len(each), 4 * _LAGS)
            spectrum = innovation / np.abs(np.fft.fft(np.r_[1.0, -terms], size)) ** 2
            waves = np.fft.fft(each, size, axis=0)
            scatter += ((waves.conj().T * spectrum) @ waves).real / size
    return scatter, white


def _autoregression(products: Array, count: int) -> tuple[Array, float]:
    """Solve Yule and Walker's equations at the order that Schwarz's criterion picks. Return terms and variance."""
    steadied, fits = np.r_[products[0] * (1 + 1e-9), products[1:]], []
    for order in range(1, len(products)):
        terms = solve_toeplitz(steadied[:order], steadied[1 : order + 1])
        fits.append((terms, max(float(steadied[0] - terms @ steadied[1 : order + 1]), 1e-300)))
    return min(fits, key=lambda fit: count * np.log(fit[1]) + len(fit[0]) * np.log(count))


def _is_white(products: Array, count: int, windows: int) -> bool:
    """Box and Pierce's test at the 0.1% level, allowing for the correlation that fitting each window's start leaves."""
    excess = np.maximum(np.abs(products[1:] / products[0]) - 2 * windows / count, 0.0)
    return bool(count * np.sum(excess**2) < chdtri(len(excess), 1e-3))


def _jackknife(
    problem: Problem, point: Candidate, slopes: Array, follows: Array, errors: Array, idle: NDArray[np.bool_]
) -> Array:
    """Return the reach of the intervals from how the fit, taken as linear, moves without each run or window."""
    groups = np.array(problem.runs if len(set(problem.runs)) >= _LEAST_GROUPS else range(len(problem.runs)))
    count = len(set(groups.tolist()))
    if count < _LEAST_GROUPS:
        return np.zeros(len(point.places))
    normals = np.array([slopes[rows].T @ slopes[rows] for rows in problem.windows])
    normals += np.einsum("wsp,wsq->wpq", follows, follows)
    gradients = np.array([slopes[rows].T @ errors[rows] for rows in problem.windows])
    gradients -= np.einsum("wsp,ws->wp", follows, point.shifts)
    inverse = _invert(normals.sum(axis=0), idle)[0]
    gradients -= normals @ (inverse @ gradients.sum(axis=0))  # on a bound, the gradient is not zero
    moves = [
        _invert(normals[groups != group].sum(axis=0), idle)[0] @ gradients[groups == group].sum(axis=0)
        for group in np.unique(groups)
    ]
    reach: Array = stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * np.var(moves, axis=0))
    return reach
