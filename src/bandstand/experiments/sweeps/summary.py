"""Sums up a sweep in one pass over its journal, keeping a few numbers for each trial."""

from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.experiments.running import Journal
from bandstand.experiments.scenarios.suite import as_yaml, repeat_command
from bandstand.experiments.statistics import wilson_interval
from bandstand.experiments.sweeps.comparison import SimulatorVariant, compare
from bandstand.experiments.sweeps.failures import replay_of
from bandstand.experiments.sweeps.sensitivity import Influence, influences
from bandstand.experiments.sweeps.tables import ResultsTable
from bandstand.support.json_text import for_json
from bandstand.support.notebook import cell_output, record_table, short_table

VERSION = 1
WORST = 10
_MOST_DOUBTS = 10
_MOST_LEVELS = 12
"""A grid's axis of numbers that has more values is grouped, as a drawn parameter is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Worst:
    """One of the trials with the least margin, and the command that repeats it."""

    trial: int
    status: str
    margin: float
    reason: str
    """What went wrong or, of one that passed, what came nearest to it."""
    values: dict[str, Any]
    """Of the grid's axes, and of the drawn parameters that matter."""
    repeat: str
    replay: str = ""
    """With ROS nodes, the page that plays a trial which has not passed, from the sweep's folder."""


@dataclass(frozen=True, slots=True, kw_only=True)
class NodesSummary:
    """How a sweep's trials went with ROS nodes.

    Attributes:
        rates: The least, the median and the greatest of their rates, where 1 is real time.
        lags: For each command topic, the longest lag of any trial, in simulated seconds.
        repeatable: How many trials repeat to the bit.
        doubts: Why the others may not, with how many trials gave each reason.
    """

    rates: tuple[float, float, float]
    lags: dict[str, float]
    repeatable: int
    doubts: dict[str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """What a sweep found: its success rate, the parameters that matter, and its worst trials.

    ``summary.json`` has the same. `duration` is that of one trial in simulated seconds, `success_rate` is from 0 to 1,
    and `statuses` counts the trials that ended in each way. Those that are `inconclusive`, since ROS nodes fell behind
    or were not ready, are left out of the success rate and of what the parameters explain.
    """

    scenario: str
    duration: float
    trials: int
    cells: int
    """Of the grid. All have the same seeds."""
    passed: int
    success_rate: float
    interval: tuple[float, float]
    """Wilson's, at 95%."""
    statuses: dict[str, int]
    unmet: dict[str, int]
    """For each expectation, how many trials failed it."""
    parameters: list[Influence]
    worst: list[Worst]
    simulators: list[SimulatorVariant]
    inconclusive: int = 0
    ros: NodesSummary | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return what ``bandstand sweep --json`` prints. What is not finite is None."""
        return {"version": VERSION, **for_json(self)}

    def _repr_html_(self) -> str:
        low, high = self.interval
        return cell_output(
            f"{self.scenario}: {self.passed:,} of {self.trials:,} passed, {self.success_rate:.1%} "
            f"({low:.1%} to {high:.1%} at 95% confidence)",
            short_table(("Status", "Trials"), self.statuses.items()),
            short_table(("Expectation", "Trials that failed it"), self.unmet.items()),
            record_table("Worst trial", {str(each.trial): each for each in self.worst}, "status margin reason"),
        )


def summarise(table: ResultsTable, journal: Journal) -> Summary:
    """Return the summary of a sweep, all of whose trials are in the journal."""
    plan, scenario = table.plan, table.scenario
    columns = {name: array("d") for name in (*plan.axes, *table.drawn)}
    labels = {name: [as_yaml(each.plain()) for each in values] for name, values in plan.axes.items()}
    labels = {name: each for name, each in labels.items() if not _is_long_range(plan.axes[name])}
    choices: dict[str, dict[str, int]] = {}
    margins, passes, statuses = array("d"), array("b"), Counter[str]()
    unmet = dict.fromkeys(scenario.verdict_names, 0)
    inconclusive, of_nodes = np.zeros(plan.count, bool), []
    for index in range(plan.count):
        result = table.result(journal[index])
        inconclusive[index] = result.inconclusive
        of_nodes += [result.ros] if result.ros else []
        margins.append(result.margin)
        passes.append(result.passed)
        statuses[result.status] += 1
        for verdict in result.verdicts:
            unmet[verdict.name] += not verdict.passed
        for name, place in plan.places(index).items():
            columns[name].append(place if name in labels else plan.axes[name][place].value)
        for name in table.drawn:
            if isinstance(value := result.parameters.get(name, nan), str):
                seen = choices.setdefault(name, {})
                value = seen.setdefault(value, len(seen))
            columns[name].append(value)
    labels |= {name: [Path(each).name for each in seen] for name, seen in choices.items()}
    passed, scores = np.array(passes, dtype=bool), np.array(margins)
    found = influences(
        {name: np.where(inconclusive, nan, each) for name, each in columns.items()},
        labels,
        scores,
        passed,
        dict.fromkeys(table.drawn, plan.cells),
    )
    shown = [each.name for each in found if each.matters and each.name in table.drawn][:3]
    counted = plan.count - int(inconclusive.sum())
    order = np.lexsort((scores, np.where(inconclusive, 0.5, passed)))  # the robot's own failures come first
    return Summary(
        scenario=scenario.title,
        duration=scenario.duration,
        trials=plan.count,
        cells=plan.cells,
        passed=statuses["passed"],
        success_rate=statuses["passed"] / counted if counted else 0.0,
        interval=wilson_interval(statuses["passed"], counted),
        statuses=dict(statuses.most_common()),
        unmet=unmet,
        parameters=found,
        worst=[_worst(table, journal, int(index), shown) for index in order[:WORST]],
        simulators=compare(table, journal),
        inconclusive=plan.count - counted,
        ros=_nodes_summary(of_nodes) if of_nodes else None,
    )


def _nodes_summary(reports: list[Mapping[str, Any]]) -> NodesSummary:
    least, median, greatest = np.percentile([each["rate"] for each in reports], (0, 50, 100)).tolist()
    topics = sorted({topic for each in reports for topic in each["lags"]})
    return NodesSummary(
        rates=(least, median, greatest),
        lags={topic: max(each["lags"].get(topic, 0.0) for each in reports) for topic in topics},
        repeatable=sum(each["repeatable"] for each in reports),
        doubts=dict(Counter(each["doubt"] for each in reports if each["doubt"]).most_common(_MOST_DOUBTS)),
    )


def _is_long_range(values: tuple[Any, ...]) -> bool:
    return len(values) > _MOST_LEVELS and all(type(each.value) in (int, float) for each in values)


def _worst(table: ResultsTable, journal: Journal, index: int, shown: list[str]) -> Worst:
    result = table.result(journal[index])
    tightest = sorted(result.verdicts, key=lambda each: each.margin)[:1]
    return Worst(
        trial=index,
        status=result.status,
        margin=result.margin,
        reason=result.reason() or "".join(f"{each.name}: {each.happened}" for each in tightest),
        values=table.plan.cell(index) | {name: result.parameters[name] for name in shown if name in result.parameters},
        repeat=repeat_command(table.scenario, table.plan.trial(index)),
        replay=replay_of(journal.path.parent, index),
    )
