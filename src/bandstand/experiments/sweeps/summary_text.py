"""Words a sweep's summary as sentences and tables of text, for the terminal and the report alike."""

from math import isfinite
from typing import Any, NamedTuple

from bandstand.experiments.sweeps.sensitivity import TrialGroup
from bandstand.experiments.sweeps.summary import Summary


class Listing(NamedTuple):
    """A table of text, with its title and a note."""

    title: str
    note: str
    columns: list[str]
    rows: list[list[str]]


def headline(summary: Summary) -> str:
    """Return the sentence that gives the success rate and its interval."""
    if not (counted := summary.trials - summary.inconclusive):
        return f"None of the {summary.trials:,} trials says anything of the robot, so there is no success rate."
    low, high = summary.interval
    rate = f"{summary.success_rate:.1%} (95% confidence interval {low:.1%} to {high:.1%})"
    pooled = f" That pools {summary.cells:,} cells with the same seeds, so the interval is only a guide."
    counts = f"{summary.passed:,} of {counted:,} trials passed"
    return f"{counts}: a success rate of {rate}.{pooled if summary.cells > 1 else ''}"


def shortfalls(summary: Summary) -> list[str]:
    """Return a phrase for each way in which trials did not pass, with their count."""
    unmet = [f"{count:,} failed {name!r}" for name, count in summary.unmet.items() if count]
    lost = {status: count for status, count in summary.statuses.items() if status not in ("passed", "failed")}
    lost["error"] = lost.get("error", 0) - summary.inconclusive
    unmet += [f"{count:,} {'broke off' if status == 'error' else status}" for status, count in lost.items() if count]
    left_out = f"{summary.inconclusive:,} not counted, since the nodes fell behind or were not ready"
    return [*unmet, left_out] if summary.inconclusive else unmet


def about_nodes(summary: Summary) -> list[str]:
    """Return sentences on how the trials went with ROS nodes, or none if they had no nodes."""
    if not (nodes := summary.ros):
        return []
    least, median, greatest = nodes.rates
    lags = ", ".join(f"{topic} {lag * 1000:.3g} ms" for topic, lag in nodes.lags.items()) or "no commands"
    pace = f"{median:.3g}× real time with the nodes ({least:.3g} to {greatest:.3g})"
    first = f"{pace}; longest lag: {lags}; {nodes.repeatable:,} of {summary.trials:,} trials are repeatable."
    return [first, *(f"{count:,} not repeatable, since {doubt}." for doubt, count in list(nodes.doubts.items())[:3])]


def values_text(values: dict[str, Any]) -> str:
    """Return values as "name=value, name=value"."""
    return ", ".join(
        f"{name}={f'{value:.4g}' if isinstance(value, float) else value}" for name, value in values.items()
    )


def parameters(summary: Summary, *, only_those_that_matter: bool) -> Listing:
    """Return the table of how much each parameter matters."""
    rows = [
        [
            each.name,
            "yes" if each.matters else "unproven",
            f"{each.share:.0%}",
            "<0.001" if each.p < 0.001 else f"{each.p:.2g}",
            _group(min(each.groups, key=_standing)),
            _group(max(each.groups, key=_standing)),
        ]
        for each in summary.parameters
        if each.matters or not only_those_that_matter
    ]
    if not summary.parameters:
        note = "No parameter varies: the trials differ only in their noise."
    elif not summary.parameters[0].matters:
        note = f"None of the {len(summary.parameters)} that vary has an effect beyond chance in these trials."
    else:
        names = sum(each.matters for each in summary.parameters)
        note = f"The trials' margins depend, beyond chance, on {names} of the {len(summary.parameters)} that vary."
    return Listing(
        "Parameters that matter", note, ["parameter", "matters", "explains", "p", "worst at", "best at"], rows
    )


def _standing(group: TrialGroup) -> tuple[float, float]:
    return group.passed / group.trials, group.margin


def _group(group: TrialGroup) -> str:
    return f"{group.label} ({group.passed / group.trials:.0%} pass)"


def simulators(summary: Summary) -> Listing:
    """Return the table that compares the simulators."""
    rows = [
        [
            values_text(each.settings),
            f"{each.passed}/{each.trials}",
            str(each.disagreements) if index else "-",
            *(
                length(metres) if index else "-"
                for metres in (each.rms_difference, each.greatest_difference, each.final_difference)
            ),
            _figure(each.wall_mean, " s"),
            _figure(each.wall_deviation, " s"),
        ]
        for index, each in enumerate(summary.simulators)
    ]
    note = "How far the trajectories differ from those of the first, on the same seeds, and the wall time of a trial."
    for each in summary.simulators[1:]:
        if lost := each.trials - each.compared:
            note += f" Those of {values_text(each.settings)} leave out {lost:,} that broke off on either."
    columns = ["simulator", "passed", "disagree", "rms", "greatest", "at the end", "wall mean", "wall deviation"]
    return Listing("Simulators", note, columns, rows)


def worst(summary: Summary) -> Listing:
    """Return the table of the worst trials."""
    rows = [
        [str(each.trial), each.status, _figure(each.margin), values_text(each.values), each.reason]
        for each in summary.worst
    ]
    note = "A margin is 1 at best, 0 at an expectation's limit, and negative past it."
    return Listing("Worst trials", note, ["trial", "status", "margin", "values", "what happened"], rows)


def _figure(value: float | None, unit: str = "") -> str:
    return f"{value:.3g}{unit}" if value is not None and isfinite(value) else "-"


def length(metres: float | None) -> str:
    """Return a length in millimetres or, from one metre up, in metres."""
    return _figure(metres * 1000, " mm") if metres is not None and metres < 0.9995 else _figure(metres, " m")
