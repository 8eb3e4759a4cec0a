"""The expectations ``reaches``, ``stays_within`` and ``settles``, on positions and signals."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.experiments.scenarios.expectations.observables import Observable, Point, Setpoint, listed, shown
from bandstand.experiments.scenarios.expectations.sampling import Samples, SamplingJudge
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array
from bandstand.support.errors import InputError

Bound = float | tuple[float | None, ...]

_WHAT = "A model, link or frame, for its position, or a signal. By default, the only robot."
_PLACE = "[x, y], [x, y, z], a signal's value, or the name of something else."
_RATE = "How often it is checked. By default, on every step."


@dataclass(frozen=True, kw_only=True)
class Reaches(Rule):
    what: str | None = setting(None, doc=_WHAT)
    place: Point | str = setting(tag=("place", "value"), doc=_PLACE)
    within: float = setting(0.1, above=0, doc="How near is near enough.")
    until: float | None = setting(None, tag=("by", "until"), unit="s", at_least=0, doc="By default, the end.")
    rate: float | None = setting(None, unit="Hz", above=0, doc=_RATE)

    def judge_in(self, context: JudgeContext) -> Judge:
        return _ReachJudge(self, context)


class _ReachJudge(SamplingJudge):
    def __init__(self, rule: Reaches, context: JudgeContext) -> None:
        observable = Observable(context, context.about(rule.what))
        super().__init__(rule, context, observable, target := Setpoint(context, observable, rule.place, "place"))
        self._within = rule.within
        self._nearest: tuple[float, float, Array] = (inf, rule.start, np.zeros(0))
        self._arrival: float | None = None
        reach, period = f"{rule.within:g}{observable.unit}", rule.period().replace("until", "by")
        self.expected = f"{observable.name} comes within {reach} of {target.words}{period}"

    def take(self, samples: Samples) -> None:
        times, values, targets = samples
        distances = self.observable.distances(values, targets)
        if distances[nearest := distances.argmin()] < self._nearest[0]:
            self._nearest = float(distances[nearest]), float(times[nearest]), values[nearest, : targets.shape[1]]
        if self._arrival is None and (near := distances <= self._within).any():
            self._arrival = float(times[near.argmax()])

    def conclude(self) -> Judgement:
        (distance, time, value), within = self._nearest, self._within
        if distance == inf:
            return Judgement(False, "it never had a finite value", self.sim.time, None, -inf)
        away, margin = f"{distance:.4g}{self.observable.unit}", 1 - distance / within
        if self._arrival is None:
            return Judgement(False, f"it came no nearer than {away}, at {shown(value)}", time, distance, margin)
        return Judgement(True, f"it arrived, and came as near as {away}", self._arrival, distance, margin)


@dataclass(frozen=True, kw_only=True)
class StaysWithin(Rule):
    what: str | None = setting(None, doc=_WHAT)
    min: Bound | None = setting(None, doc="The least of each component. A null leaves one free.")
    max: Bound | None = setting(None, doc="The most of each component. A null leaves one free.")
    distance: float | None = setting(None, above=0, doc="In place of bounds: how far it may be from 'of'.")
    of: Point | str | None = setting(None, doc=f"{_PLACE} By default, where it starts.")
    rate: float | None = setting(None, unit="Hz", above=0, doc=_RATE)

    lasting_failure = True

    def __post_init__(self) -> None:
        bounded = self.min is not None or self.max is not None
        if bounded == (self.distance is not None) or (bounded and self.of is not None):
            raise InputError("'stays_within' needs either 'min' and 'max', or one of them, or a 'distance'.")

    def judge_in(self, context: JudgeContext) -> Judge:
        return _BoundsJudge(self, context)


class _BoundsJudge(SamplingJudge):
    def __init__(self, rule: StaysWithin, context: JudgeContext) -> None:
        observable = Observable(context, context.about(rule.what))
        target = None if rule.of is None else Setpoint(context, observable, rule.of, "of")
        super().__init__(rule, context, observable, target)
        self._allowed = rule.distance
        self._start: Array | None = None
        self._tightest: tuple[float, float, float] | None = None
        """The least margin, with the room that was left and the time."""
        self._exit: tuple[float, Array] | None = None
        if rule.distance is not None:
            where = f"within {rule.distance:g}{observable.unit} of {target.words if target else 'its start'}"
        else:
            where = self._take_bounds(rule)
        self.expected = f"{observable.name} stays {where}{rule.period()}"

    def _take_bounds(self, rule: StaysWithin) -> str:
        """One number bounds every component."""
        given = {key: bound for key in ("min", "max") if (bound := getattr(rule, key)) is not None}
        lists = {key: bound for key, bound in given.items() if isinstance(bound, tuple)}
        for key, bound in lists.items():
            self.observable.fit(bound, key)
        if len({len(bound) for bound in lists.values()}) > 1:
            raise InputError("'min' and 'max' need as many numbers as each other.")
        self._needed = count = max(map(len, lists.values()), default=1)
        low, high = (
            [free if part is None else part for part in lists.get(key) or [given.get(key)] * count]
            for key, free in (("min", -inf), ("max", inf))
        )
        if any(least > most for least, most in zip(low, high, strict=True)):
            raise InputError("'min' is above 'max'.")
        if max(low) == -inf and min(high) == inf:
            raise InputError("'min' and 'max' bound nothing, so this could not fail.")
        self._bounds = np.array([(least, most, _scale(least, most)) for least, most in zip(low, high, strict=True)]).T
        self._columns = slice(count if lists else None)
        words = {key: shown(listed(bound)) for key, bound in given.items()}
        if len(words) == 2:
            return f"between {words['min']} and {words['max']}"
        return f"above {words['min']}" if "min" in words else f"below {words['max']}"

    def take(self, samples: Samples) -> None:
        times, values, targets = samples
        if not values.size or (self.target and not targets.size):
            return
        if self._allowed is None:
            margins, rooms = self._against_bounds(values)
        else:
            self._start = values[:1] if self._start is None else self._start
            rooms = self._allowed - self.observable.distances(values, targets if self.target else self._start)
            margins = rooms / self._allowed
        row = margins.argmin()
        if self._tightest is None or margins[row] < self._tightest[0]:
            self._tightest = float(margins[row]), float(rooms[row]), float(times[row])
        if self._exit is None and (outside := rooms < 0).any():
            value = values[row := outside.argmax()]
            extremes = self._allowed is None and len(value) > 8 and self._columns.stop is None  # as of a whole scan
            self._exit = float(times[row]), np.array((value.min(), value.max())) if extremes else value

    def _against_bounds(self, values: Array) -> tuple[Array, Array]:
        """Return each row's least margin, and the room of that component. One that lacks a component has none."""
        if values.shape[1] < self._needed:
            return np.full(len(values), -inf), np.full(len(values), -inf)
        low, high, scale = self._bounds
        rooms = _room(values[:, self._columns], low, high)
        margins = rooms / scale
        tightest = np.arange(len(values)), margins.argmin(axis=1)
        return margins[tightest], rooms[tightest]

    def conclude(self) -> Judgement:
        if self._tightest is None:
            return Judgement(False, "it never had a value", self.sim.time, None, -inf)
        if self.dead_at is not None and self._exit is None:
            return Judgement(False, "its sensor was dead, so it could not be checked", self.dead_at, None, -inf)
        margin, room, time = self._tightest
        size = f"{abs(room):.4g}{self.observable.unit}"
        if self._exit is None:
            return Judgement(True, f"it stayed {size} inside", time, room, min(margin, 1.0))
        happened = f"it left at {shown(self._exit[1])}, and was as much as {size} outside"
        return Judgement(False, happened, self._exit[0], room, margin)


def margin_within(value: float, low: float | None, high: float | None) -> float:
    """Return how well a value keeps to bounds: 1 at best, 0 on a bound, and negative past it."""
    low, high = -inf if low is None else low, inf if high is None else high
    return min(float(_room(value, low, high)) / _scale(low, high), 1.0)


def _room(values: Any, low: Any, high: Any) -> Array:
    """Return how far inside their bounds some values are. NaN is outside any, and infinity inside an open end."""
    with np.errstate(invalid="ignore"):
        room = np.minimum(np.where(low == -inf, inf, values - low), np.where(high == inf, inf, high - values))
    return np.where(np.isnan(values) | np.isnan(room), -inf, room)


def _scale(low: float, high: float) -> float:
    """Return the room that counts as a full margin: half the range, or else the size of its one bound."""
    if low > -inf and high < inf:
        return (high - low) / 2 or 1.0
    return min(abs(low), abs(high)) if 0 < min(abs(low), abs(high)) < inf else 1.0


@dataclass(frozen=True, kw_only=True)
class Settles(Rule):
    what: str | None = setting(None, doc=_WHAT)
    to: Point | str | None = setting(None, doc=f"{_PLACE} By default, wherever it ends.")
    within: float = setting(0.01, above=0, doc="How near it must stay.")
    by: float | None = setting(None, unit="s", at_least=0, doc="When it must have. By default, for the last tenth.")
    rate: float | None = setting(None, unit="Hz", above=0, doc=_RATE)

    def least_duration(self, duration: float) -> float:
        return self.ending(duration)

    def judge_in(self, context: JudgeContext) -> Judge:
        return _SettlingJudge(self, context)


class _SettlingJudge(SamplingJudge):
    def __init__(self, rule: Settles, context: JudgeContext) -> None:
        observable = Observable(context, context.about(rule.what))
        target = None if rule.to is None else Setpoint(context, observable, rule.to, "to")
        super().__init__(rule, context, observable, target)
        end = rule.ending(context.timeline.end * self.sim.step_size)
        self._within, self._by = rule.within, end - (end - rule.start) / 10 if rule.by is None else rule.by
        if not rule.start <= self._by < end:
            raise InputError(f"'by' must be from {rule.start:g} s to before {end:g} s, to leave time to stay settled.")
        self._kept: list[Samples] = []
        """All samples if where it ends is the target, and otherwise the last."""
        self._worst, self._error = 0.0, inf
        """The greatest distance from `by` on, and the latest."""
        self._settled: float | None = None
        """Since when it has been near enough."""
        place, reach = target.words if target else "where it ends", f"{rule.within:g}{observable.unit}"
        self.expected = f"{observable.name} stays within {reach} of {place} from {self._by:g} s to {end:g} s"

    def take(self, samples: Samples) -> None:
        if self.target:
            self._kept.clear()
            self._measure(*samples)
        self._kept.append(samples)

    def _measure(self, times: Array, values: Array, targets: Array) -> None:
        errors = self.observable.distances(values, targets)
        if (outside := np.flatnonzero(errors > self._within)).size:
            self._settled = float(times[outside[-1] + 1]) if outside[-1] + 1 < len(times) else None
        elif self._settled is None:
            self._settled = float(times[0])
        self._worst = float(errors.max(initial=self._worst, where=times >= self._by - 1e-9))
        self._error = float(errors[-1])

    def conclude(self) -> Judgement:
        end, last = float(self._kept[-1].times[-1]), self._kept[-1].values[-1]
        for times, values, _ in () if self.target else self._kept:
            self._measure(times, values, last[None])
        worst, settled, unit = self._worst, self._settled, self.observable.unit
        margin = 1 - worst / self._within
        if settled is None:
            happened = f"it ended at {shown(last)}, which is {self._error:.4g}{unit} away"
            return Judgement(False, happened if last.size else "it had no value", end, None, margin)
        if worst <= self._within:
            return Judgement(True, f"it settled at {shown(last)}", settled, settled, margin)
        return Judgement(False, f"it settled late, and was as much as {worst:.4g}{unit} away", settled, settled, margin)
