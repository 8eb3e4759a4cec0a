"""Aligns two signals in time: where both are known, and their lag or offset by cross-correlation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

from bandstand.geometry.pose import Array
from bandstand.reality.logs import Signal

_MOST_SAMPLES = 400_000
_ALIKE = 0.5
"""The least correlation at which two signals have one shape."""


class Overlap(NamedTuple):
    """A span of time, in seconds."""

    start: float
    end: float


def shared_times(signals: Sequence[Signal], overlap: Overlap) -> Array:
    """Return the times of the sparsest signal at which all are known. The denser ones interpolate better."""
    times = max(reversed(signals), key=lambda each: each.interval).times
    slack = 1e-9 + 1e-6 * min(each.interval for each in signals)
    times = times[(times >= overlap.start - slack) & (times <= overlap.end + slack)]
    return times[np.logical_and.reduce([each.covers(times) for each in signals])]


def lag(simulated: Signal, real: Signal, overlap: Overlap) -> float | None:
    """Return how much later the real signal comes, up to a quarter of the window."""
    step = _step([simulated, real], overlap.end - overlap.start)
    times = np.arange(overlap.start, overlap.end + step / 2, step)
    shifts, scores = _correlations(_sampled(simulated, times), _sampled(real, times))
    near = np.abs(shifts) <= len(times) / 4
    best = _peak(shifts[near], scores[near])
    return None if best is None else best * step


def best_offset(pairs: Sequence[tuple[Signal, Signal]]) -> float | None:
    """Return the offset of the real clock at which all the pairs agree best, with half of the shorter log shared."""
    sides = list(zip(*pairs, strict=True))
    spans = [Overlap(min(each.times[0] for each in side), max(each.times[-1] for each in side)) for side in sides]
    step = _step([*sides[0], *sides[1]], max(end - start for start, end in spans))
    first, second = (np.arange(start, end + step / 2, step) for start, end in spans)
    found = [_correlations(_sampled(simulated, first), _sampled(real, second)) for simulated, real in pairs]
    telling = [scores for _, scores in found if scores.max() > _ALIKE]
    best = _peak(found[0][0], np.mean(telling, axis=0)) if telling else None
    return None if best is None else float(best * step + second[0] - first[0])


def _step(signals: Sequence[Signal], span: float) -> float:
    return max(*(each.interval for each in signals), span / _MOST_SAMPLES, 1e-9)


def _sampled(signal: Signal, times: Array) -> Array:
    """Return it on a grid, scaled to about 1, with NaN where it is not known."""
    values = signal.at(times)
    values -= values.mean()
    return np.where(signal.covers(times), values / (np.abs(values).max() or 1), np.nan)


def _correlations(first: Array, second: Array) -> tuple[Array, Array]:
    """Return each shift of `second`, and Pearson's correlation over just the samples that the two then share."""

    def sums(of_first: int, of_second: int) -> Array:
        a, b = (np.where(np.isnan(each), 0, each**power) for each, power in ((first, of_first), (second, of_second)))
        return np.asarray(fftconvolve(b, a[::-1]))

    count = np.maximum(np.rint(sums(0, 0)), 1)
    a, b = sums(1, 0), sums(0, 1)
    spreads = sums(2, 0) - a * a / count, sums(0, 2) - b * b / count
    usable = (count >= max(count.max() / 2, 4)) & (np.minimum(*spreads) > 1e-9 * count)
    scores = (sums(1, 1) - a * b / count) / np.sqrt(np.where(usable, spreads[0] * spreads[1], 1))
    return np.arange(1.0 - len(first), len(second)), np.where(usable, scores, -np.inf)


def _peak(shifts: Array, scores: Array) -> float | None:
    """Return the best shift, between samples. Of peaks that are about as good, as a sine's are, take the nearest."""
    inner, known = np.arange(1, len(scores) - 1), np.isfinite(scores)
    inner = inner[known[inner - 1] & known[inner] & known[inner + 1]]
    peaks = inner[(scores[inner] >= scores[inner - 1]) & (scores[inner] > scores[inner + 1])]
    if not len(peaks):
        return None
    # A parabola through each peak and its neighbours gives its place and height between samples.
    before, at, after = scores[peaks - 1], scores[peaks], scores[peaks + 1]
    between = np.where(at > 1 - 1e-12, 0, (before - after) / (2 * (before - 2 * at + after)))
    misses = 1 - np.minimum(at - (before - after) * between / 4, 1)
    least = misses.min()
    # No shift is told if the shapes differ, if all shifts fit alike, or if the best lies at an edge.
    if least > 1 - _ALIKE or 1 - scores[known].min() < 2 * least + 1e-9 or 1 - scores.max() < least / 2 - 1e-4:
        return None
    best = int(np.argmin(misses))
    good = np.flatnonzero(misses <= 1.25 * least + 1e-4)
    nearest = int(good[np.argmin(np.abs(shifts[peaks[good]]))])
    low, high = sorted((peaks[best], peaks[nearest]))
    chosen = nearest if scores[low : high + 1].min() < _ALIKE * (1 - least) else best  # else noise splits one peak
    return float(shifts[peaks[chosen]] + between[chosen])
