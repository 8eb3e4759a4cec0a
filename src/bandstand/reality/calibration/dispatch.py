"""Hands replays to the workers, and gathers their errors into a `Problem`."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import ceil, inf
from typing import Self

import numpy as np

from bandstand.experiments.running import Pool
from bandstand.geometry.pose import Array
from bandstand.reality.calibration.model import ParameterSelection
from bandstand.reality.calibration.problem import Candidate, ErrorBlock, Problem
from bandstand.reality.calibration.replay import Replayer, ReplayRequest, Setup, error_width
from bandstand.reality.calibration.unknowns import values_at
from bandstand.support.progress import Progress
from bandstand.support.threads import core_count

_WORTH_WORKERS = 2.0
"""Once the work done and the work at hand come to so many seconds, starting processes pays."""


class Dispatcher:
    """Replays candidates, in this process at first and on workers once that pays.

    The first `fitted` of a setup's windows are those to fit. The results do not depend on the number of workers.
    """

    def __init__(
        self,
        setup: Setup,
        selection: ParameterSelection,
        fitted: int,
        *,
        fit_initial: bool,
        workers: int | None,
        progress: Progress,
    ) -> None:
        self._setup, self._selection, self._fitted, self._progress = setup, selection, range(fitted), progress
        self._closing, self._may_grow = ExitStack(), workers is None and core_count() > 1
        self._pool = self._start(0 if workers in (None, 1) else workers)
        self._seconds = self._seconds_each = 0.0
        self.replays = self.failures = 0
        self.last_failure, self._least = "", inf
        windows = setup.windows[:fitted]
        self._states, self._doubts = (
            np.array([each.state for each in windows]),
            np.array([each.doubt for each in windows]),
        )
        self._free = np.flatnonzero(self._doubts.all(axis=0) & fit_initial)

    def problem(self, held_joints: tuple[str, ...]) -> Problem:
        """Return the windows to fit as a least-squares problem, in which some joints are held still."""
        outputs, windows = self._setup.channels.outputs, self._setup.windows[: len(self._fitted)]
        kinds = list(dict.fromkeys(each.kind for each in outputs))
        blocks, elapsed, rows = [], [], 0
        variances: list[list[float]] = [[] for _ in kinds]
        for index, window in enumerate(windows):
            for number, (channel, series) in enumerate(zip(outputs, window.outputs, strict=True)):
                width, kind = error_width(channel), kinds.index(channel.kind)
                blocks.append(ErrorBlock(slice(rows, rows + width * len(series.times)), width, index, number, kind))
                elapsed.append(np.repeat((series.times - series.times[0]) / np.ptp(series.times), width))
                variances[kind].append(float(np.var(series.values, axis=0).mean()))
                rows = blocks[-1].rows.stop
        doubts = self._doubts[:, self._free]
        return Problem(
            unknowns=self._selection.unknowns,
            blocks=tuple(blocks),
            runs=tuple(each.run for each in windows),
            nudges=np.clip(0.01 * doubts, 1e-5, 1e-3) / doubts,
            elapsed=np.concatenate(elapsed),
            spreads=np.sqrt([np.mean(each) for each in variances]),
            errors=partial(self._errors, held_joints),
        )

    def open_loop(
        self, windows: range, candidates: Sequence[dict[str, float]], *, held: bool, held_joints: tuple[str, ...]
    ) -> list[list[Array | None]]:
        """Return, for each set of values, the errors of windows that start as logged."""
        states = np.array([self._setup.windows[index].state for index in windows])
        of_model, of_log = self._selection.of_model, self._selection.of_log
        request = partial(ReplayRequest, windows=windows, states=states, held=held, held_joints=held_joints)
        return self._play([request(of_model(each), of_log(each)) for each in candidates])

    def _errors(self, held_joints: tuple[str, ...], points: Sequence[Candidate]) -> list[Array | None]:
        requests = []
        for point in points:
            values, states = values_at(self._selection.unknowns, point.places), self._states.copy()
            states[:, self._free] += point.shifts * self._doubts[:, self._free]
            of_model, of_log = self._selection.of_model(values), self._selection.of_log(values)
            requests.append(ReplayRequest(of_model, of_log, self._fitted, states, point.held, point.finer, held_joints))
        found: list[Array | None] = []
        for errors in self._play(requests):
            whole = [each for each in errors if each is not None]
            found.append(np.concatenate(whole) if len(whole) == len(errors) else None)
        self.failures += sum(each is None for each in found)
        self._least = min([self._least, *(float(np.sqrt(np.mean(each**2))) for each in found if each is not None)])
        self._progress.note = f"least RMS error {self._least:.4g}"
        return found

    def _play(self, requests: Sequence[ReplayRequest]) -> list[list[Array | None]]:
        if self._may_grow and self._seconds + self._seconds_each * len(requests) > _WORTH_WORKERS:
            self._pool, self._may_grow = self._start(None), False
        shares = ceil(2 * self._pool.workers / max(len(requests), 1)) if self._pool.workers else 1
        parts = [(index, part) for index, request in enumerate(requests) for part in _split(request, shares)]
        found: list[list[Array | None]] = [[] for _ in requests]
        began = time.perf_counter()
        for (index, part), outcome in zip(parts, self._pool.map(part for _, part in parts), strict=True):
            found[index] += [None] * len(part.windows) if outcome.failure else outcome.value
            if outcome.failure or any(each is None for each in outcome.value):
                self.last_failure = outcome.message or "the simulation diverged, or an output had no value."
        if self.replays and requests:  # the first loads the model
            self._seconds_each = (time.perf_counter() - began) / len(requests)
            self._seconds += self._seconds_each * len(requests)
        self.replays += len(requests)
        self._progress.advance(len(requests))
        return found

    def _start(self, workers: int | None) -> Pool:
        return self._closing.enter_context(Pool(Replayer.play, self._setup, setup=Replayer, workers=workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()


def _split(request: ReplayRequest, shares: int) -> list[ReplayRequest]:
    count = len(request.windows)
    edges = np.linspace(0, count, min(shares, count) + 1).astype(int).tolist()
    return [
        replace(request, windows=request.windows[first:last], states=request.states[first:last])
        for first, last in pairwise(edges)
    ]
