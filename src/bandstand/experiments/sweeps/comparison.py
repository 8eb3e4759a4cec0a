"""Compares a sweep's engines, steps, solver settings and sensor rates with one another, on the same seeds."""

import base64
from array import array
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean, stdev
from typing import Any

import numpy as np

from bandstand.experiments.running import Journal, TrialOutcome
from bandstand.experiments.scenarios.run import SAMPLES
from bandstand.experiments.statistics import wilson_interval
from bandstand.experiments.sweeps.tables import ResultsTable
from bandstand.geometry.pose import Array


@dataclass(frozen=True, slots=True, kw_only=True)
class SimulatorVariant:
    """One combination of the grid's simulator axes. It is compared with the first, trial by trial.

    The difference at a moment is the greatest distance between where the two have any one link, in metres.
    """

    settings: dict[str, Any]
    trials: int
    passed: int
    interval: tuple[float, float]
    disagreements: int
    """The trials that pass on only one of the two."""
    compared: int
    """The trials that ran to their end on both. The differences are of those alone."""
    rms_difference: float | None
    """Over time and trials."""
    greatest_difference: float | None
    final_difference: float | None
    """The mean over trials."""
    wall_mean: float | None
    """Of the trials that ran to their end, in seconds, without loading."""
    wall_deviation: float | None
    difference_over_time: tuple[float, ...]
    """The mean over trials, at even times from the start to the end."""


@dataclass(slots=True)
class _Sums:
    trials: int = 0
    passed: int = 0
    disagreements: int = 0
    pairs: int = 0
    squares: float = 0.0
    greatest: float = 0.0
    over_time: Array = field(default_factory=lambda: np.zeros(SAMPLES + 1))
    walls: "array[float]" = field(default_factory=lambda: array("d"))


def compare(table: ResultsTable, journal: Journal) -> list[SimulatorVariant]:
    """Return each combination of the grid's simulator axes, or nothing if it has no such axis."""
    plan, axes = table.plan, table.plan.simulator_axes
    if not axes:
        return []
    times = np.linspace(0, table.scenario.duration, SAMPLES + 1)
    sums = {key: _Sums() for key in product(*(range(len(plan.axes[name])) for name in axes))}
    for index in range(plan.count):
        places, outcome = plan.places(index), journal[index]
        reference = journal[plan.index_of(index // plan.cells, {**places, **dict.fromkeys(axes, 0)})]
        own, result = sums[tuple(places[name] for name in axes)], table.result(outcome)
        if result.inconclusive:
            continue
        own.trials += 1
        own.passed += result.passed
        own.disagreements += not (first := table.result(reference)).inconclusive and result.passed != first.passed
        ours, theirs = _track(outcome, times), _track(reference, times)
        if ours is not None:
            own.walls.append(result.wall)
        if ours is not None and theirs is not None:
            apart = np.nan_to_num(np.linalg.norm(ours - theirs, axis=2)).max(axis=1, initial=0.0)
            own.pairs += 1
            own.squares += float(np.mean(apart**2))
            own.greatest = max(own.greatest, float(apart.max()))
            own.over_time += apart
    return [
        _simulator({name: plan.axes[name][place].plain() for name, place in zip(axes, key, strict=True)}, own)
        for key, own in sums.items()
    ]


def _track(outcome: TrialOutcome, times: Array) -> Array | None:
    """Return times × links × 3 of a trial that ran to its end. Different steps sample at slightly different times."""
    if outcome.failure or outcome.value["result"]["status"] not in ("passed", "failed"):
        return None
    rows = np.frombuffer(base64.b64decode(outcome.value["track"]), "<f8").reshape(outcome.value["samples"], -1)
    columns = np.array([np.interp(times, rows[:, 0], column) for column in rows.T[1:]])
    return columns.T.reshape(len(times), len(columns) // 3, 3)


def _simulator(settings: dict[str, Any], sums: _Sums) -> SimulatorVariant:
    pairs = sums.pairs
    return SimulatorVariant(
        settings=settings,
        trials=sums.trials,
        passed=sums.passed,
        interval=wilson_interval(sums.passed, sums.trials),
        disagreements=sums.disagreements,
        compared=pairs,
        rms_difference=(sums.squares / pairs) ** 0.5 if pairs else None,
        greatest_difference=sums.greatest if pairs else None,
        final_difference=float(sums.over_time[-1] / pairs) if pairs else None,
        wall_mean=fmean(sums.walls) if sums.walls else None,
        wall_deviation=stdev(sums.walls) if len(sums.walls) > 1 else None,
        difference_over_time=tuple((sums.over_time / pairs).tolist()) if pairs else (),
    )
