"""Writes a sweep's ``results.csv``, which is the same whatever ran it, and ``timings.csv``, which is not."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from bandstand.experiments.running import TrialOutcome
from bandstand.experiments.scenarios.results import Result, result_of
from bandstand.experiments.scenarios.setup import value_of
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.experiments.scenarios.suite import as_yaml
from bandstand.experiments.sweeps.plan import SweepPlan
from bandstand.support.errors import InputError
from bandstand.support.storage import replacing, together
from bandstand.tools.plot.tables import cell

RESULTS, TIMINGS = "results.csv", "timings.csv"

_OF_NODES = ("inconclusive", "ros.repeatable", "ros.lag", "ros.doubt")


class ResultsTable:
    """The columns of a sweep's results, and how an outcome fills them."""

    def __init__(self, scenario: Scenario, plan: SweepPlan, drawn: Sequence[str]) -> None:
        self.scenario, self.plan = scenario, plan
        self.drawn = list(drawn)
        self._expectations = scenario.verdict_names
        checks = [f"{name}.{part}" for name in self._expectations for part in ("passed", "value")]
        start = ["trial", "seed", "status", "success", "margin", *plan.axes, *self.drawn, *checks]
        self._has_nodes = scenario.has_nodes
        self.columns = [*start, *scenario.measure, *(_OF_NODES if self._has_nodes else ()), "fingerprint", "message"]
        for name, entry in scenario.measure.items():
            if self.columns.count(name) > 1:
                raise entry.error(f"the results have another column called {name!r}. Give this one another name.")
        if len(set(self.columns)) < len(self.columns):
            raise InputError(
                "two columns of the results have one name. Rename an expectation.", scenario.where("expect")
            )

    def result(self, outcome: TrialOutcome) -> Result:
        """Return the result that an outcome holds."""
        return result_of(outcome, self.plan.trial(outcome.index).seed)

    def row(self, outcome: TrialOutcome) -> list[str]:
        """Return an outcome's cells."""
        result, axes = self.result(outcome), self.plan.axes
        verdicts = {each.name: (each.passed, each.value) for each in result.verdicts}
        values = [
            *(outcome.index, result.seed, result.status, None if result.inconclusive else result.passed),
            result.margin if result.status in ("passed", "failed") else None,
            *(value_of(axes[name][place]) for name, place in self.plan.places(outcome.index).items()),
            *map(result.parameters.get, self.drawn),
            *(part for name in self._expectations for part in verdicts.get(name, (None, None))),
            *map(result.measures.get, self.scenario.measure),
            *(_of_nodes(result) if self._has_nodes else ()),
            *(result.fingerprint, result.reason()),
        ]
        return [_text(value) for value in values]

    def write(self, folder: Path, outcomes: Iterable[TrialOutcome]) -> None:
        """Write both files afresh, with a row for each outcome."""
        with (
            together(),
            replacing(folder / RESULTS) as results,
            replacing(folder / TIMINGS) as timings,
            _opened(results, "w") as results_file,
            _opened(timings, "w") as timings_file,
        ):
            rows, times = csv.writer(results_file), csv.writer(timings_file)
            rows.writerow(map(cell, self.columns))
            times.writerow(["trial", "wall_seconds", *["ros.rate"] * self._has_nodes])
            for outcome in outcomes:
                rows.writerow(self.row(outcome))
                result = self.result(outcome)
                times.writerow(
                    [outcome.index, f"{result.wall:.6f}", *[_text(result.ros.get("rate"))] * self._has_nodes]
                )

    @contextmanager
    def growing(self, folder: Path) -> Iterator[Callable[[TrialOutcome], None]]:
        """Yield what adds a row at once, for whoever watches. The journal is the record, so a failure here is none."""

        def add(outcome: TrialOutcome) -> None:
            with suppress(OSError):
                csv.writer(file).writerow(self.row(outcome))
                file.flush()

        file = _opened(folder / RESULTS, "a")
        try:
            yield add
        finally:
            with suppress(OSError):
                file.close()


def _of_nodes(result: Result) -> tuple[Any, ...]:
    lag = max(result.ros.get("lags", {}).values(), default=None)
    return result.inconclusive, result.ros.get("repeatable"), lag, result.ros.get("doubt")


def _opened(path: Path, mode: Any) -> TextIO:
    file: Any = path.open(mode, encoding="utf-8", errors="replace", newline="")
    return file  # type: ignore[no-any-return]


def _text(value: Any) -> str:
    return "" if value is None else cell(as_yaml(value) if isinstance(value, list | dict) else value)
