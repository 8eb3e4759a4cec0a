"""Computes the Allan variance of a signal, and fits white noise and a drift to it."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from bandstand.geometry.pose import Array

_POINTS_AN_OCTAVE = 3
_MODEL_ERROR = 0.03
"""No point counts as known to better than this share, or the shortest times alone would decide the fit."""
_SIGNIFICANT = 6.0
"""How much the deviance must fall for a further parameter to be believed."""


class Fit(NamedTuple):
    """A model of noise: white noise, and a first-order Gauss-Markov drift."""

    density: float
    """Of the white noise, in the signal's unit × √s."""
    drift: float
    """The density of the noise that drives the drift, in the signal's unit / √s."""
    correlation_time: float
    """Infinite for a random walk, which is all that a short log can show of a slow drift."""

    def variance(self, times: Array) -> Array:
        """Return the model's Allan variance at some averaging times, in seconds."""
        return self.density**2 / times + self.drift**2 * _drift_variance(times, self.correlation_time)


def allan_variance(values: Array) -> tuple[np.ndarray, Array]:
    """Return some counts of samples, and the overlapping Allan variance of the means of so many."""
    longest = len(values) // 5
    counts = np.unique(np.rint(2 ** np.arange(0, np.log2(longest) + 1e-9, 1 / _POINTS_AN_OCTAVE)).astype(int))
    sums = np.concatenate([[0], np.cumsum(values - values.mean())])
    variances = [np.mean((sums[2 * m :] - 2 * sums[m:-m] + sums[: -2 * m]) ** 2) / (2 * m * m) for m in counts.tolist()]
    return counts, np.array(variances)


def uncertainty(times: Array, duration: float) -> Array:
    """Return the share by which each Allan variance is uncertain, from how many separate means the log holds."""
    return np.asarray(np.sqrt(2 / (duration / times - 1) + _MODEL_ERROR**2))


def fit(times: Array, variances: Array, duration: float, filtered: bool = False) -> Fit:
    """Return the simplest of white noise, that with a random walk, and that with a Gauss-Markov drift, that fits.

    Well past the time constant of a low-pass filter, what it takes from the variance falls as 1 / τ². With `filtered`,
    that is allowed for.
    """
    errors, scale = uncertainty(times, duration), float(variances.max())
    variances = np.maximum(variances / scale, 1e-30)

    def attempt(correlation_time: float) -> tuple[float, Fit]:
        """A correlation time of 0 leaves the drift out."""
        drift = [_drift_variance(times, correlation_time)] if correlation_time else []
        deviance, sizes = _fit_sizes(
            np.column_stack([1 / times, *drift, *[-1 / times**2] * filtered]), variances, errors
        )
        return deviance, Fit(sqrt(sizes[0] * scale), sqrt(sizes[1] * scale) if drift else 0.0, correlation_time or inf)

    # Search the correlation time on a coarse grid and then a fine one. Each further parameter has a price.
    candidates = np.geomspace(2 * times[0], max(times[-1], 2 * times[0]), 30)
    coarse = min(map(attempt, candidates.tolist()))[1].correlation_time
    markov = min(map(attempt, (coarse * (candidates[1] / candidates[0]) ** np.linspace(-1, 1, 41)).tolist()))
    models = (attempt(0), attempt(inf), markov)
    return min((deviance + _SIGNIFICANT * extra, found) for extra, (deviance, found) in enumerate(models))[1]


def _fit_sizes(shapes: Array, variances: Array, errors: Array) -> tuple[float, Array]:
    """Return the deviance, and the likeliest size of each shape if each variance has a gamma distribution."""
    model = variances
    # Iteratively reweighted non-negative least squares.
    for _ in range(8):
        weighted = shapes / (model * errors)[:, None]
        norms = np.linalg.norm(weighted, axis=0)
        sizes = nnls(weighted / norms, variances / (model * errors))[0] / norms
        model = np.maximum(shapes @ sizes, 1e-30)
    ratios = variances / model
    return float(np.sum(2 * (ratios - 1 - np.log(ratios)) / errors**2)) / _POINTS_AN_OCTAVE, sizes


def _drift_variance(times: Array, correlation_time: float) -> Array:
    """The Allan variance of a first-order Gauss-Markov process of density 1. At short times it is a random walk's."""
    if correlation_time == inf:
        return times / 3
    x = times / correlation_time
    exact = (1 + (4 * np.expm1(-x) - np.expm1(-2 * x)) / (2 * x)) / x**2
    return times * np.where(x < 1e-3, 1 / 3 - x / 4, exact)
