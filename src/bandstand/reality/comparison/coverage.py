"""Measures how much of each log a comparison leaves unchecked, so that no threshold is met for want of data."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.comparison.time_alignment import Overlap, shared_times
from bandstand.reality.logs import Signal

FEWEST_SAMPLES = 10
_RAGGED = 0.05
"""The share of the real log that the simulated one may lack, as no two loggers start and stop together."""
_DROPOUTS = 0.25
"""The share of its own span that a real log may lack, as sensors and trackers drop out."""


class Recorded(NamedTuple):
    """One log's side of a signal or a path, on the simulated clock."""

    signals: Sequence[Signal]
    rows: Sequence[Array]
    """For each signal, the times of all its rows or messages, whether or not they hold a number."""

    @property
    def span(self) -> Overlap:
        """From the first row to the last."""
        return Overlap(float(min(each[0] for each in self.rows)), float(max(each[-1] for each in self.rows)))


class Coverage(NamedTuple):
    """What keeps a signal or a path from meeting a threshold. Each is 0 where no more is lacking than is usual."""

    shortfall: float
    """Seconds for which the simulated log has no value to set against the real one's."""
    unmatched: float
    """Seconds for which the real log has none to set against the simulated one's."""
    samples: int
    """How many samples were compared, if they are too few."""


def coverage(simulated: Recorded, real: Recorded, compared: Overlap, start: float, end: float) -> Coverage:
    """Return what a comparison over the time `compared` leaves out.

    `start` and `end` are the caller's choice of a part. With an `end`, only that part needs values. Without one, so
    does all of the real log after its first `start` seconds, and at least half of the simulated one.
    """
    ours, theirs = (
        Overlap(compared.start, compared.start - start + end)
        if end < inf
        else Overlap(each.span.start + start, each.span.end)
        for each in (simulated, real)
    )
    theirs = Overlap(max(theirs.start, real.span.start), min(theirs.end, real.span.end))
    both = [*simulated.signals, *real.signals]
    checked, slack = _known(both, compared), max(each.interval for each in both)

    wanted = _known(real.signals, theirs)
    # In a table that mixes rates, the slower signals of both logs may begin a sample late.
    begun = min(max(theirs.start, *(each.times[0] for each in real.signals)), theirs.start + 2 * slack)
    lapses = max(_lapses(each, rows, Overlap(begun, theirs.end)) for each, rows in zip(*simulated, strict=True))
    shortfall = max(wanted - checked, lapses) if lapses or wanted - checked > _RAGGED * wanted + slack else 0.0

    offered, inside = _known(simulated.signals, ours), Overlap(max(ours.start, theirs.start), theirs.end)
    dropouts = _known(simulated.signals, inside) - _known(both, inside)
    thin = checked + slack < offered / 2 or dropouts > _DROPOUTS * (inside.end - inside.start) + slack

    samples, enough = len(shared_times(both, compared)), min(len(shared_times(real.signals, theirs)), FEWEST_SAMPLES)
    return Coverage(shortfall, max(offered - checked, dropouts) if thin else 0.0, samples if samples < enough else 0)


def _known(signals: Sequence[Signal], span: Overlap) -> float:
    """Return the seconds of a span for which all the signals have values."""
    changes = [time for each in signals for time in (each.times[0], *np.ravel(each.gaps()), each.times[-1])]
    edges = np.unique(np.clip(changes, *span))
    middles = (edges[:-1] + edges[1:]) / 2
    return float(np.diff(edges)[np.logical_and.reduce([each.covers(middles) for each in signals])].sum())


def _lapses(signal: Signal, rows: Array, span: Overlap) -> float:
    """Return the seconds of a span in which a signal has rows without a number, however few.

    A table that mixes rates has such rows between all samples of its slower signals. So only those count at which a
    sample was due.
    """
    times, blank = signal.times, np.setdiff1d(rows, signal.times)
    blank = blank[(blank >= span.start) & (blank <= span.end)]
    if not len(blank):
        return 0.0
    steps = np.diff(times)
    usual = float(np.quantile(steps, 0.9, method="lower")) if len(steps) else 0.0
    inner = steps[np.unique(np.searchsorted(times, blank[(blank > times[0]) & (blank < times[-1])])) - 1]
    ends = np.array([times[0] - blank[0], blank[-1] - times[-1]])
    return float((inner[inner > 1.5 * usual] - usual).sum() + ends[ends >= 0.999 * usual].sum())
