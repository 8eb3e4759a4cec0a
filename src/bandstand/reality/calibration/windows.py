"""Cuts runs into windows for multiple shooting, and estimates the initial state from which each is replayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.channels import Channels, Start
from bandstand.reality.calibration.runs import ChannelSamples, Run
from bandstand.support.errors import InputError, Source

MOST_WINDOWS = 20_000
_LONGEST_DELAY = 2.0
_SPANS = (5, 7, 11, 17, 25, 41, 65)
_LOOSE = 10.0
"""How much doubt is widened for a state whose samples count already, as an output's."""


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """A part of a run that is replayed from its own initial state. Its times are from its own start."""

    run: int
    start: float
    """In the run."""
    duration: float
    inputs: tuple[ChannelSamples, ...]
    outputs: tuple[ChannelSamples, ...]
    state: Array
    """The numbers of all `Channels.starts`, one after another."""
    doubt: Array
    """The standard deviation of each. Zero is for one that is not fitted."""


def windows_of(runs: Sequence[Run], channels: Channels, length: float | None, source: Source) -> list[Window]:
    """Cut runs into even windows of about a length, which begin on samples of the first output."""
    if length and sum(run.end - run.start for run in runs) / length > MOST_WINDOWS:
        raise InputError(f"windows of {length:g} s would be more than the limit of {MOST_WINDOWS:,}.", source)
    windows: list[Window] = []
    for index, run in enumerate(runs):
        times = run.series[channels.outputs[0].column].times
        count = max(round((run.end - run.start) / length), 1) if length else 1
        firsts = np.unique(np.searchsorted(times, np.linspace(run.start, run.end, count + 1)[:-1] - 1e-9))
        edges = [*times[firsts[firsts < len(times)]].tolist(), inf]
        if not channels.starts:
            edges[0] = run.start
        noises = {each: noise_of(run.series[each.channel.column]) for each in channels.starts}
        cut = [_window(index, run, channels, noises, start, end) for start, end in pairwise(edges)]
        if not any(cut):
            remedy = "Make the windows longer." if count > 1 else "Each output needs three or more."
            raise InputError(f"{run.name} has too few samples to replay. {remedy}", source if count > 1 else run.source)
        windows += filter(None, cut)
    return windows


def noise_of(series: ChannelSamples) -> Array:
    """Estimate the noise of each component from third differences, to which a smooth signal adds little."""
    if len(series.times) < 5:
        return np.zeros(series.values.shape[1])
    differences = np.abs(np.diff(series.values, 3, axis=0)) / np.sqrt(20)
    # Of the sizes of Gaussian noise, three quarters are below 1.15 σ. The rest may be jolts.
    noise: Array = np.quantile(differences, 0.75, axis=0) / 1.15
    return noise


def _window(
    index: int, run: Run, channels: Channels, noises: dict[Start, Array], start: float, end: float
) -> Window | None:
    end = min(end - 1e-9, run.end + 1e-9)
    outputs = tuple(_between(run.series[each.column], start, start - 1e-9, end, 0) for each in channels.outputs)
    if min(len(each.times) for each in outputs) < 3:
        return None
    inputs = tuple(_between(run.series[each.column], start, start - _LONGEST_DELAY, end, 3) for each in channels.inputs)
    parts = [_initial(each, run.series[each.channel.column], noises[each], start) for each in channels.starts]
    state, doubt = (np.concatenate([np.zeros(0), *(part[side] for part in parts)]) for side in (0, 1))
    return Window(index, start, max(float(each.times[-1]) for each in outputs), inputs, outputs, state, doubt)


def _between(series: ChannelSamples, zero: float, first: float, last: float, margin: int) -> ChannelSamples:
    begin, end = np.searchsorted(series.times, (first, last)).tolist()
    rows = slice(max(begin - margin, 0), end + margin)
    return ChannelSamples(series.times[rows] - zero, series.values[rows])


def _initial(start: Start, series: ChannelSamples, noise: Array, time: float) -> tuple[Array, Array]:
    logged = np.array([np.interp(time, series.times, part) for part in series.values.T])
    if start.origin == "commanded":
        return logged, np.zeros(len(logged))
    noise = np.maximum(noise, 1e-6 * np.std(series.values, axis=0) + 1e-9)
    widening = _LOOSE if start.compared else 1.0
    if start.origin == "logged":
        return logged, noise * widening
    (value, slope), (value_doubt, slope_doubt) = _local_curve(series, float(noise[0]), time)
    if start.origin == "smoothed":
        return np.array([value]), np.array([value_doubt * widening])
    # A slope that cannot be told from zero at the start of a log is that of a thing at rest.
    resting = time <= series.times[0] and abs(slope) < 3 * slope_doubt
    return np.array([0.0 if resting else slope]), np.array([slope_doubt * widening])


def _local_curve(series: ChannelSamples, noise: float, time: float) -> tuple[Array, Array]:
    """Return the value and slope at a time, and their doubts, by Lepski's rule.

    Cubics are fitted to more and more samples, for as long as each agrees with all before it within their noise.
    """
    middle, count = int(np.searchsorted(series.times, time)), len(series.times)
    fits: list[tuple[Array, Array]] = []
    for span in _SPANS:
        first = max(min(middle - span // 2, count - span), 0)
        offsets, values = series.times[first : first + span] - time, series.values[first : first + span, 0]
        reach = np.abs(offsets).max()
        solver = np.linalg.pinv(np.vander(offsets / reach, min(4, len(offsets)), increasing=True))[:2]
        solver /= np.array([[1.0], [reach]])
        found = solver @ values
        if any(np.any(np.abs(found - earlier) > 2.5 * doubt) for earlier, doubt in fits):
            break
        fits.append((found, noise * np.linalg.norm(solver, axis=1)))
    else:
        return fits[-1]
    return fits[max(len(fits) - 2, 0)]  # the last to agree may be off by nearly as much as the next
