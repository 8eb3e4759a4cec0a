"""Error metrics of a fit, and warnings about parameters that the logs do not determine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf, isfinite

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.channels import LoggedChannel
from bandstand.reality.calibration.replay import error_width
from bandstand.reality.calibration.result import Change, Errors, Estimate, Gap
from bandstand.reality.calibration.uncertainty import Uncertainty
from bandstand.reality.calibration.unknowns import Unknown
from bandstand.reality.calibration.windows import Window
from bandstand.support.phrases import first_few, in_words


@dataclass(frozen=True, slots=True)
class Replayed:
    """A window, with the errors of each output. They are infinite if it diverged."""

    window: Window
    before: list[Array]
    after: list[Array]


@dataclass(frozen=True, slots=True)
class Evidence:
    """Some runs, replayed open loop before and after the fit."""

    outputs: tuple[LoggedChannel, ...]
    runs: dict[str, list[Replayed]]

    @classmethod
    def of(
        cls,
        outputs: tuple[LoggedChannel, ...],
        names: Sequence[str],
        windows: Sequence[Window],
        errors: list[list[Array | None]],
    ) -> "Evidence":
        """Gather windows by the name of their run. `errors` has those of each window before the fit, and after."""
        runs: dict[str, list[Replayed]] = {}
        for window, before, after in zip(windows, *errors, strict=True):
            parts = (_by_output(outputs, window, each) for each in (before, after))
            runs.setdefault(names[window.run], []).append(Replayed(window, *parts))
        return cls(outputs, runs)

    def spread(self) -> float:
        """Return the standard deviation of the first output's log, against which an error is large or small."""
        return float(
            np.mean([each.window.outputs[0].values.std(axis=0).max() for run in self.runs.values() for each in run])
        )

    def gap(self) -> Gap:
        """Return the errors before and after the fit: in all, for each output and for each run."""
        groups: dict[str, list[int]] = {}
        for number, channel in enumerate(self.outputs):
            groups.setdefault(channel.group, []).append(number)
        first = self.outputs[0]
        leading = [numbers for numbers in groups.values() if self.outputs[numbers[0]].kind == first.kind]

        def headline(runs: list[list[Replayed]]) -> dict[str, float]:
            sizes = {side: [_errors(runs, side, numbers).rms for numbers in leading] for side in ("before", "after")}
            return {side: float(np.sqrt(np.mean(np.square(each)))) for side, each in sizes.items()}

        runs = list(self.runs.values())
        outputs = {
            group if numbers[1:] else self.outputs[numbers[0]].name: Change(
                self.outputs[numbers[0]].unit, _errors(runs, "before", numbers), _errors(runs, "after", numbers)
            )
            for group, numbers in groups.items()
        }
        whole = headline(runs)
        return Gap(
            whole["before"],
            whole["after"],
            first.unit,
            outputs,
            {name: headline([run]) for name, run in self.runs.items()},
        )


def _by_output(outputs: tuple[LoggedChannel, ...], window: Window, errors: Array | None) -> list[Array]:
    sizes = [error_width(channel) * len(series.times) for channel, series in zip(outputs, window.outputs, strict=True)]
    parts = np.split(np.full(sum(sizes), inf) if errors is None else errors, np.cumsum(sizes)[:-1])
    return [part.reshape(-1, error_width(channel)) for part, channel in zip(parts, outputs, strict=True)]


def _errors(runs: list[list[Replayed]], side: str, numbers: list[int]) -> Errors:
    distances = [np.concatenate([_distances(each, side, numbers) for each in run]) for run in runs]
    whole = np.concatenate(distances)
    return Errors(
        float(np.sqrt(np.mean(whole**2))), float(np.mean([each.mean() for each in distances])), float(whole.max())
    )


def _distances(replayed: Replayed, side: str, numbers: list[int]) -> Array:
    """Return the length of the error at the times of a vector's first component."""
    series, errors = replayed.window.outputs, getattr(replayed, side)
    squares = (
        np.interp(series[numbers[0]].times, series[each].times, np.sum(errors[each] ** 2, axis=1)) for each in numbers
    )
    return np.asarray(np.sqrt(sum(squares)))


def estimates(unknowns: Sequence[Unknown], places: Array, low: Array, high: Array) -> dict[str, Estimate]:
    """Return the fitted values and their intervals, from places between the bounds.

    Values have seven digits, so that what is written to a file is just what is validated.
    """
    found = {}
    for each, *three in zip(unknowns, places.tolist(), low.tolist(), high.tolist(), strict=True):
        value, least, most = map(each.value_at, three)
        value = min(max(float(f"{value:.7g}"), each.low), each.high)
        found[each.name] = Estimate(
            value, min(least, value), max(most, value), each.given, each.unit, (each.low, each.high)
        )
    return found


def on_bounds(unknowns: Sequence[Unknown], places: Array, but: Sequence[int] = ()) -> Iterator[str]:
    """Yield a warning for each unknown that sits on a bound, but for those whose indices are in `but`."""
    for index, (each, place) in enumerate(zip(unknowns, places.tolist(), strict=True)):
        if index not in but and min(place, 1 - place) < each.nudge(place):
            side, bound = ("lower", each.low) if place < 0.5 else ("upper", each.high)
            remedy = "The truth may lie beyond it, or it may be making up for something that is not fitted."
            yield f"{each.name} sits on its {side} bound, {bound:g}. {remedy}"


def doubts(unknowns: Sequence[Unknown], places: Array, uncertainty: Uncertainty) -> Iterator[str]:
    """Yield warnings about what the logs do not determine, and about errors that are more than noise."""
    names = [each.name for each in unknowns]
    for index in uncertainty.idle:
        yield f"{names[index]} has no effect on the outputs in these runs, so the data cannot identify it."
    for group in uncertainty.tangled:
        listed = in_words([names[index] for index in group])
        if group[1:]:
            yield f"the data cannot tell {listed} apart: other blends fit as well. Fix one, or log more signals."
        else:
            yield f"the data cannot tell {listed} apart from the initial state. Fix it, or log more signals."
    for first, second in uncertainty.twins:
        correlation = f"their estimates have a correlation of {uncertainty.correlation[first, second]:.3f}"
        yield f"the data can hardly tell {names[first]} and {names[second]} apart: {correlation}."
    free = [*uncertainty.idle, *(index for group in uncertainty.tangled for index in group)]
    for index in np.flatnonzero(uncertainty.high - uncertainty.low > 0.5).tolist():
        if index not in free:
            yield f"{names[index]} is poorly determined: its interval spans over half of its bounds."
    yield from on_bounds(unknowns, places, uncertainty.idle)
    if not uncertainty.white:
        yield (
            "the errors that are left are more than noise, so the model lacks something that the real system has. "
            "The intervals are widened for that, but the values may be making up for it."
        )


def failures(fit: Gap, validation: Gap | None, negligible: float) -> Iterator[str]:
    """Yield a sentence if the fitted model diverges on a run, or is twice as far off on those that are held out.

    `negligible` is an error so small that a rise by it tells nothing.
    """
    for gap in filter(None, (fit, validation)):
        if lost := [name for name, each in gap.runs.items() if not isfinite(each["after"])]:
            yield f"the fitted model diverges or gives no output on {first_few(lost, 3)}. Try a shorter 'step'."
    if validation and inf > validation.after > 2 * validation.before + negligible:
        change = f"from {validation.before:.3g} to {validation.after:.3g} {validation.unit}".rstrip()
        yield f"the fit makes the held-out runs worse: their error rises {change}."


def verdict(validation: Gap | None) -> Iterator[str]:
    """Yield a warning if no run is held out, or if the fit does no better on those that are."""
    if validation is None:
        yield "no run is held out, so nothing shows that the fit holds on other data. List some under 'validate'."
    elif not validation.after < validation.before:
        yield "the fitted model does no better on the held-out runs than the model as it was."
