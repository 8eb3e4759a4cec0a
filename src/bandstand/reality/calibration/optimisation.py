"""Chooses which optimiser runs from where, and what is tried when the first attempt ends badly."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.checkpoint import Checkpoint
from bandstand.reality.calibration.evolution import SEARCHES, Costs
from bandstand.reality.calibration.least_squares import Descent, descend
from bandstand.reality.calibration.problem import Candidate, Problem
from bandstand.reality.calibration.spec import CalibrationSpec
from bandstand.support.progress import Progress

_POOR = 0.25
"""An error above this share of the log's own spread may be that of a false minimum."""
_HORIZONS = (1 / 16, 1 / 4)
_SHORT_ITERATIONS, _POLISHING_ITERATIONS = 6, 8

Fit = tuple[Descent, Array | None]


def evolved(
    spec: CalibrationSpec, start: Array, costs: Costs, checkpoint: Checkpoint, method: str
) -> list[tuple[float, Array]]:
    """Run a search that needs no slopes. Return every candidate with its cost, the best first."""
    tried: list[tuple[float, Array]] = []

    def remembered(candidates: Sequence[Array]) -> list[float]:
        if new := [each for each in candidates if checkpoint.cost(each) is None]:
            checkpoint.keep_costs(zip(new, costs(new), strict=True))
        found = [float(checkpoint.cost(each) or 0.0) for each in candidates]
        tried.extend((cost, each.copy()) for cost, each in zip(found, candidates, strict=True))
        return found

    remembered([start])
    SEARCHES[method](remembered, start, evaluations=spec.evaluations, seed=spec.seed)
    return sorted(tried, key=lambda each: each[0])


class SearchResult(NamedTuple):
    """A search's fit, with its errors."""

    search: "Search"
    descent: Descent
    errors: Array


def best_of(searches: Sequence["Search"]) -> list[SearchResult]:
    """Fit the same data by rival models. Return the best fit, and then the others that the data do not rule out.

    Each gets one descent, and only the most promising the whole search. The list is empty if nothing could be replayed.
    """
    firsts = [each.direct() for each in searches] if searches[1:] else []
    cost = searches[0].cost
    leader = int(np.argmin([cost(each) for each in firsts] or [0]))
    best = searches[leader].best()
    fits = [
        best if index == leader else min(firsts[index], each.direct(best[0].point.places), key=cost)
        for index, each in enumerate(searches)
    ]
    found = [SearchResult(each, fit[0], fit[1]) for each, fit in zip(searches, fits, strict=True) if fit[1] is not None]
    found.sort(key=lambda each: cost((each.descent, each.errors)))
    return [each for each in found if each.search.problem.fits_as_well(each.errors, found[0].errors)]


class Search:
    """The search for the best fit to logs, which saves its progress in a checkpoint."""

    def __init__(
        self,
        spec: CalibrationSpec,
        problem: Problem,
        checkpoint: Checkpoint,
        *,
        name: str,
        either_way: bool,
        progress: Progress,
    ) -> None:
        """`name` tells its descents from those of other searches in the same checkpoint."""
        self.problem, self._spec, self._memory, self._name = problem, spec, checkpoint, name
        self._either_way, self._progress = either_way, progress

    def direct(self, places: Array | None = None) -> Fit:
        """Return where least squares leads from some places, or else from the model's own values."""
        start = self._start() if places is None else places
        return self._descend("direct" if places is None else "again", self.problem.point(start), self._spec.iterations)

    def best(self) -> Fit:
        """Return the best fit that is found, and its errors. They are None if no candidate could be replayed."""
        spec, problem = self._spec, self.problem
        start = self._start()
        if spec.method in SEARCHES:
            self._progress.update(label=f"Searching by {spec.method}")
            places = evolved(spec, start, self._costs, self._memory, spec.method)[0][1]
            descent, errors = self._descend(
                "polish", problem.point(places), min(spec.iterations, _POLISHING_ITERATIONS)
            )
            return replace(descent, settled=True), errors
        fits = [self.direct()]
        for attempt, begin in enumerate((lambda: start, self._scouted)):
            descent, errors = min(fits, key=self.cost)
            if errors is not None and (not descent.settled or self._is_good(errors)):
                break
            fits.append(self._by_horizons(f"attempt {attempt}", problem.point(begin())))
        return min(fits, key=self.cost)

    def _start(self) -> Array:
        return np.array([each.first_place for each in self.problem.unknowns])

    def _by_horizons(self, stage: str, point: Candidate) -> Fit:
        """Fit the beginnings of the windows first, where a wrong frequency has not yet become a wrong cycle."""
        for horizon in _HORIZONS:
            point = self._descend(f"{stage} at {horizon}", point, _SHORT_ITERATIONS, horizon)[0].point
        return self._descend(stage, point, self._spec.iterations)

    def _scouted(self) -> Array:
        """Return the best of some places that are spread over the bounds, as a Latin hypercube."""
        self._progress.update(label="Looking for a better start")
        count, generator = len(self.problem.unknowns), np.random.default_rng(self._spec.seed)
        size = 8 + 4 * count
        places = (np.array([generator.permutation(size) for _ in range(count)]).T + 0.5) / size
        best: Array = places[np.argmin(self._costs(list(places)))]
        return best

    def _descend(self, stage: str, point: Candidate, iterations: int, horizon: float = 1.0) -> Fit:
        self._progress.update(label="Fitting by least squares")
        return descend(
            self.problem,
            self._memory.descent(self._name + stage) or Descent(point),
            iterations=iterations,
            horizon=horizon,
            either_way=self._either_way and horizon == 1,
            on_step=partial(self._memory.keep_descent, self._name + stage),
        )

    def _costs(self, candidates: Sequence[Array]) -> list[float]:
        problem = self.problem
        return [problem.cost(errors) for errors in problem.errors([problem.point(each) for each in candidates])]

    def cost(self, fit: Fit) -> float:
        """Return how badly a fit matches the log."""
        return self.problem.cost(fit[1])

    def _is_good(self, errors: Array) -> bool:
        """Tell whether the errors are small, or else as ragged as noise, of which no other start would leave less."""
        problem = self.problem
        return bool(np.all(problem.scales(errors) < np.maximum(_POOR * problem.spreads, 1.2 * problem.noises(errors))))
