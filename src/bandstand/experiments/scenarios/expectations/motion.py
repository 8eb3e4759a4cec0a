"""The expectations ``reaches``, ``stays_within`` and ``settles``, on positions and signals."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import dist, inf, isnan, remainder, tau
from numbers import Real
from typing import Any

import numpy as np

from bandstand.experiments.scenarios.events import full_name
from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError

Numbers = tuple[float, ...]
Point = float | tuple[float, ...]
Bound = float | tuple[float | None, ...]

_WHAT = "A model, link or frame, for its position, or a signal. By default, the only robot."
_PLACE = "[x, y], [x, y, z], a signal's value, or the name of something else."
_RATE = "How often it is checked."


class Observable:
    """The position of a thing, or a signal, as numbers."""

    def __init__(self, context: JudgeContext, name: str) -> None:
        sim, layout = context.timeline.sim, context.timeline.sim.runtime.layout
        frames = [*layout.models, *layout.link_index, *layout.frames, *layout.sensors]
        self.name, self.is_angle = name, ".rpy" in name
        self._read: Any
        if (full := full_name(name, frames)) in frames or not ("." in name or "/" in name or name == "energy"):
            frame = sim.frame(full) if full in frames or "::" in name else sim.model(name)
            self._read, self.size, self.unit = lambda: frame.pose.xyz, 3, " m"
        else:
            signal, self._read = context.timeline.signals.find(name), context.timeline.signals.reader(name)
            self.size, self.unit = 0 if signal.topic else len(signal.components) or 1, ""
            self.is_angle |= signal.wraps
            self.read()

    def read(self) -> Numbers | None:
        """Return its present value, or None while a topic has none."""
        value = self._read()
        if value is None or type(value) is tuple:
            return value
        if isinstance(value, Real):
            return (float(value),)
        if all(hasattr(value, axis) for axis in "xyz"):
            return value.x, value.y, value.z
        try:
            return tuple(np.asarray(value, dtype=float).ravel().tolist())
        except (TypeError, ValueError):
            raise InputError(f"{self.name} is not a number. Name one of its fields.") from None

    def fit(self, values: Sequence[object], key: str) -> None:
        """Refuse `values`, given under `key`, that are too few or too many. A position may leave out z."""
        if not values or (self.size and len(values) != self.size and (len(values), self.size) != (2, 3)):
            wanted = "one number" if self.size == 1 else f"{self.size or 'some'} numbers"
            raise InputError(f"{self.name} is {wanted}, and {key!r} has {len(values)}.")

    def distance(self, value: Numbers, target: Numbers) -> float:
        """Return the Euclidean distance over the target's components. Angles take the short way round."""
        if len(value) < len(target):
            return inf
        if self.is_angle:
            value = tuple(goal + remainder(part - goal, tau) for part, goal in zip(value, target, strict=False))
        found = dist(value[: len(target)], target)
        return inf if isnan(found) else found


class _Target:
    def __init__(self, context: JudgeContext, observable: Observable, place: Point | str, key: str) -> None:
        self._other = Observable(context, place) if isinstance(place, str) else None
        self._fixed = () if isinstance(place, str) else _listed(place)
        observable.fit([0] * (self._other.size or observable.size or 1) if self._other else self._fixed, key)
        self.words = place if isinstance(place, str) else shown(self._fixed)

    def read(self) -> Numbers | None:
        return self._other.read() if self._other else self._fixed


def _listed(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def shown(values: Sequence[float | None]) -> str:
    """Return a value for a message: one number, or up to eight in brackets."""
    size = max((abs(each) for each in values if each is not None), default=0)
    words = ["any" if each is None else f"{0 if abs(each) < 1e-4 * size < inf else each:.4g}" for each in values[:8]]
    return words[0] if len(words) == 1 else f"({', '.join(words)}{', …' if len(values) > 8 else ''})"


@dataclass(frozen=True, kw_only=True)
class Reaches(Rule):
    what: str | None = setting(None, doc=_WHAT)
    place: Point | str = setting(tag=("place", "value"), doc=_PLACE)
    within: float = setting(0.1, above=0, doc="How near is near enough.")
    until: float | None = setting(None, tag=("by", "until"), unit="s", at_least=0, doc="By default, the end.")
    rate: float = setting(100.0, unit="Hz", above=0, doc=_RATE)

    def judge_in(self, context: JudgeContext) -> Judge:
        return _ReachJudge(self, context)


class _ReachJudge(Judge):
    def __init__(self, rule: Reaches, context: JudgeContext) -> None:
        self._rule, self._sim, self._observable = (
            rule,
            context.timeline.sim,
            Observable(context, context.about(rule.what)),
        )
        self._target = _Target(context, self._observable, rule.place, "place")
        self._nearest: tuple[float, float, Numbers] = (inf, rule.start, ())
        self._arrival: float | None = None
        reach, period = f"{rule.within:g}{self._observable.unit}", rule.period().replace("until", "by")
        self.expected = f"{self._observable.name} comes within {reach} of {self._target.words}{period}"

    def look(self) -> None:
        value, target = self._observable.read(), self._target.read()
        if value and target and (distance := self._observable.distance(value, target)) < self._nearest[0]:
            self._nearest = distance, self._sim.time, value[: len(target)]
            if self._arrival is None and distance <= self._rule.within:
                self._arrival = self._sim.time

    def judge(self) -> Judgement:
        (distance, time, value), within = self._nearest, self._rule.within
        if distance == inf:
            return Judgement(False, "it never had a finite value", self._sim.time, None, -inf)
        away, margin = f"{distance:.4g}{self._observable.unit}", 1 - distance / within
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
    rate: float = setting(100.0, unit="Hz", above=0, doc=_RATE)

    lasting_failure = True

    def __post_init__(self) -> None:
        bounded = self.min is not None or self.max is not None
        if bounded == (self.distance is not None) or (bounded and self.of is not None):
            raise InputError("'stays_within' needs either 'min' and 'max', or one of them, or a 'distance'.")

    def judge_in(self, context: JudgeContext) -> Judge:
        return _BoundsJudge(self, context)


class _BoundsJudge(Judge):
    def __init__(self, rule: StaysWithin, context: JudgeContext) -> None:
        self._rule, self._sim = rule, context.timeline.sim
        observable = self._observable = Observable(context, context.about(rule.what))
        self._target = None if rule.of is None else _Target(context, observable, rule.of, "of")
        self._start: Numbers | None = None
        self._tightest: tuple[float, float, float] | None = None
        """The least margin, with the room that was left and the time."""
        self._exit: tuple[float, Numbers] | None = None
        if rule.distance is not None:
            where = (
                f"within {rule.distance:g}{observable.unit} of {self._target.words if self._target else 'its start'}"
            )
        else:
            where = self._take_bounds()
        self.expected = f"{observable.name} stays {where}{rule.period()}"

    def _take_bounds(self) -> str:
        """One number bounds every component."""
        given = {key: bound for key in ("min", "max") if (bound := getattr(self._rule, key)) is not None}
        lists = {key: bound for key, bound in given.items() if isinstance(bound, tuple)}
        for key, bound in lists.items():
            self._observable.fit(bound, key)
        if len({len(bound) for bound in lists.values()}) > 1:
            raise InputError("'min' and 'max' need as many numbers as each other.")
        self._for_all, count = not lists, max(map(len, lists.values()), default=1)
        low, high = (
            [free if part is None else part for part in lists.get(key) or [given.get(key)] * count]
            for key, free in (("min", -inf), ("max", inf))
        )
        if any(least > most for least, most in zip(low, high, strict=True)):
            raise InputError("'min' is above 'max'.")
        self._bounds = [(least, most, _scale(least, most)) for least, most in zip(low, high, strict=True)]
        words = {key: shown(_listed(bound)) for key, bound in given.items()}
        if len(words) == 2:
            return f"between {words['min']} and {words['max']}"
        return f"above {words['min']}" if "min" in words else f"below {words['max']}"

    def look(self) -> None:
        if not (value := self._observable.read()):
            return
        if (allowed := self._rule.distance) is None:
            if self._for_all and len(value) > 8:  # of a whole scan, only the extremes count
                value = float(np.min(value)), float(np.max(value))
            bounds = self._bounds * len(value) if self._for_all else self._bounds
            rooms = [(_room(part, low, high), scale) for part, (low, high, scale) in zip(value, bounds, strict=False)]
            margin, room = min((room / scale, room) for room, scale in rooms)
        else:
            self._start = self._start or value
            if not (target := self._target.read() if self._target else self._start):
                return
            room = allowed - self._observable.distance(value, target)
            margin = room / allowed
        if self._tightest is None or margin < self._tightest[0]:
            self._tightest = margin, room, self._sim.time
        if room < 0 and self._exit is None:
            self._exit = self._sim.time, value

    def judge(self) -> Judgement:
        if self._tightest is None:
            return Judgement(False, "it never had a value", self._sim.time, None, -inf)
        margin, room, time = self._tightest
        size = f"{abs(room):.4g}{self._observable.unit}"
        if self._exit is None:
            return Judgement(True, f"it stayed {size} inside", time, room, min(margin, 1.0))
        happened = f"it left at {shown(self._exit[1])}, and was as much as {size} outside"
        return Judgement(False, happened, self._exit[0], room, margin)


def margin_within(value: float, low: float | None, high: float | None) -> float:
    """Return how well a value keeps to bounds: 1 at best, 0 on a bound, and negative past it."""
    low, high = -inf if low is None else low, inf if high is None else high
    return min(_room(value, low, high) / _scale(low, high), 1.0)


def _room(value: float, low: float, high: float) -> float:
    if isnan(value):
        return -inf
    return min(inf if low == -inf else value - low, inf if high == inf else high - value)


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
    rate: float = setting(100.0, unit="Hz", above=0, doc=_RATE)

    def judge_in(self, context: JudgeContext) -> Judge:
        return _SettlingJudge(self, context)


class _SettlingJudge(Judge):
    def __init__(self, rule: Settles, context: JudgeContext) -> None:
        sim = self._sim = context.timeline.sim
        self._rule, self._observable = rule, Observable(context, context.about(rule.what))
        self._target = None if rule.to is None else _Target(context, self._observable, rule.to, "to")
        end = rule.ending(context.timeline.end * sim.step_size)
        self._by = end - (end - rule.start) / 10 if rule.by is None else rule.by
        if not rule.start <= self._by < end:
            raise InputError(f"'by' must be from {rule.start:g} s to before {end:g} s, to leave time to stay settled.")
        self._samples: list[tuple[float, Numbers | None, Numbers | None]] = []
        place, reach = (
            self._target.words if self._target else "where it ends",
            f"{rule.within:g}{self._observable.unit}",
        )
        self.expected = f"{self._observable.name} stays within {reach} of {place} from {self._by:g} s to {end:g} s"

    def look(self) -> None:
        self._samples.append((self._sim.time, self._observable.read(), self._target.read() if self._target else None))

    def judge(self) -> Judgement:
        within, unit, (end, last, _) = self._rule.within, self._observable.unit, self._samples[-1]
        aimed = ((time, value, target if self._target else last) for time, value, target in self._samples)
        errors = [
            (time, self._observable.distance(value, goal) if value and goal else inf) for time, value, goal in aimed
        ]
        outside = max((index for index, (_, error) in enumerate(errors) if error > within), default=-1)
        worst = max(error for time, error in errors if time >= self._by - 1e-9)
        margin = 1 - worst / within
        if outside == len(errors) - 1:
            happened = (
                f"it ended at {shown(last)}, which is {errors[-1][1]:.4g}{unit} away" if last else "it had no value"
            )
            return Judgement(False, happened, end, None, margin)
        settled = errors[outside + 1][0]
        if worst <= within:
            return Judgement(True, f"it settled at {shown(last or ())}", settled, settled, margin)
        return Judgement(False, f"it settled late, and was as much as {worst:.4g}{unit} away", settled, settled, margin)
