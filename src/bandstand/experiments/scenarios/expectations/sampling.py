"""Gathers an observable's value on every step of a run, and hands a judge many steps at a time.

The engine's compiled loop logs the poses and velocities of links and joints. Anything else is read from Python after
each step, and a topic also on each of its messages.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np

from bandstand.core.bus import USER, Subscription
from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.experiments.scenarios.expectations.observables import Numbers, Observable, Setpoint
from bandstand.experiments.scenarios.timeline import located
from bandstand.geometry.pose import Array
from bandstand.messages import Image, LaserScan, PointCloud2
from bandstand.physics.state_log import STEPS_KEPT, read_log, state_log
from bandstand.support.errors import InputError

_MOST_PENDING = 20_000
"""How many numbers are read from Python before they are judged."""
_RENDERED = (Image, LaserScan, PointCloud2)
"""These exist only at their sensor's rate, and rendering one for each step would take many times as long as the run."""
_serial = count()


class Samples(NamedTuple):
    """Rows in order of time. An array has no columns where there was no value, or there is no target."""

    times: Array
    values: Array
    targets: Array


class SamplingJudge(Judge):
    """A judge of one observable, perhaps against a target. Subclasses define `take` and `conclude`."""

    def __init__(self, rule: Rule, context: JudgeContext, observable: Observable, target: Setpoint | None) -> None:
        self.sim, self.observable, self.target = context.timeline.sim, observable, target
        self.dead_at: float | None = None
        """When a sensor that it reads was first found dead."""
        self._rule, self._context = rule, context
        self._watched = [observable, *([target.other] if target and target.other else [])]
        self._readers: list[Callable[[], Numbers]] = [each.read for each in self._watched]
        self._subscriptions: list[Subscription] = []
        self._log: _Log | None = None
        self._pending: list[tuple[int, list[Numbers]]] = []
        self._pending_size, self._last_step = 0, 0

    def take(self, samples: Samples) -> None:
        """Judge some more samples."""
        raise NotImplementedError

    def conclude(self) -> Judgement:
        """Return what all the samples show."""
        raise NotImplementedError

    def look(self) -> bool:
        """Begin to sample, on a schedule that goes on by itself to the rule's end."""
        timeline, rate = self._context.timeline, self._rule.sampling()
        until = self._rule.ending(timeline.end * self.sim.step_size)
        self._last_step = timeline.step_at(until)
        if rate is None and not self._context.removes and (log := _Log.start(self._context, self._watched)):
            self._log, rate = log, 2 / (STEPS_KEPT * self.sim.step_size)
            timeline.before_setting.append(self._sample_unlogged)
        elif rate is None:
            rate = self._listen()
        timeline.every(rate, self._sample, self.sim.time, until)
        return True

    def judge(self) -> Judgement:
        with suppress(InputError):  # a run that broke off leaves steps in the log, unless the log went first
            self._read_log()
        self._hand_over()
        return self.conclude()

    def _listen(self) -> float | None:
        """Subscribe to the topics, and return how often to read besides: None for on every step."""
        bus, rates = self.sim.runtime.bus, list[float | None]()
        for index, each in enumerate(self._watched):
            rates.append(None)
            if each.topic:
                channel = bus.channel(each.topic)
                if not any(publisher.measure for publisher in channel.publishers):
                    self._readers[index] = _LastValue(each.read())
                self._subscriptions.append(bus.subscribe(channel, partial(self._hear, index), USER))
                rates[-1] = self.sim.topics[each.topic].rate if channel.type in _RENDERED else None
        return None if None in rates else max(filter(None, rates))

    def _hear(self, index: int, message: Any) -> None:
        if self.sim.steps > self._last_step:
            for subscription in self._subscriptions:
                subscription.close()
            return
        with located(self._rule.source):
            value = self._watched[index].in_message(message)
            if isinstance(last := self._readers[index], _LastValue):
                last.value = value
            if len(value):
                self._keep([value if other == index else read() for other, read in enumerate(self._readers)])

    def _sample(self) -> None:
        try:
            values = [read() for read in self._readers]
            if self._log:
                self._read_log()
                self._log.skip(finished=self.sim.steps >= self._last_step)
        except InputError:
            with located(self._rule.source):
                raise
        if self.dead_at is None and not all(map(len, values)) and any(map(self._is_dead, self._watched)):
            self.dead_at = self.sim.time
        self._keep(values)

    def _sample_unlogged(self) -> None:
        """Read the present state, which the log would only get once the next step has begun."""
        if self.sim.steps < self._last_step:
            with located(self._rule.source):
                self._read_log()
                self._keep([read() for read in self._readers])

    def _is_dead(self, observable: Observable) -> bool:
        channel = self.sim.runtime.channels.get(observable.topic)
        owners = (self.sim.plugins.get(each.owner) for each in (channel.publishers if channel else ()))
        return any(getattr(owner, "dead", False) for owner in owners)

    def _keep(self, values: list[Numbers]) -> None:
        self._pending.append((self.sim.steps, values))
        self._pending_size += len(values[0]) + 1
        if self._pending_size > _MOST_PENDING:
            self._hand_over()

    def _read_log(self) -> None:
        if self._log and (logged := self._log.read()):
            self._hand_over()
            self._give(*logged)

    def _hand_over(self) -> None:
        pending, self._pending, self._pending_size = self._pending, [], 0
        for _, alike in groupby(pending, lambda each: (len(each[1][0]), len(each[1][-1]))):
            steps, rows = zip(*alike, strict=True)
            self._give(np.array(steps), [np.array(each, float) for each in zip(*rows, strict=True)])

    def _give(self, steps: Any, arrays: list[Array]) -> None:
        fixed = self.target.fixed if self.target else ()
        targets = arrays[1] if len(arrays) > 1 else np.broadcast_to(fixed, (len(steps), len(fixed)))
        self.take(Samples(steps * self.sim.runtime.step_ns / 1e9, arrays[0], targets))


class _LastValue:
    """Reads a topic that cannot be measured, without copying its last message on each step."""

    def __init__(self, value: Numbers) -> None:
        self.value = value

    def __call__(self) -> Numbers:
        return self.value


class _Log:
    """The engine's log of some observables. A step is in it once the step after that has begun."""

    def __init__(self, context: JudgeContext, watched: list[Observable], name: str) -> None:
        self._engine, self._watched, self._name = context.timeline.sim.runtime.engine, watched, name
        self._next: int | None = self._engine.steps

    @classmethod
    def start(cls, context: JudgeContext, watched: list[Observable]) -> "_Log | None":
        """Have the engine log the observables, or return None if it cannot log them all."""
        runtime, links, axes = context.timeline.sim.runtime, [], []
        for each in watched:
            if each.frame:
                links.append(runtime.placement_of(each.frame).link)
            elif each.axis_column is not None and each.signal and each.signal.joint:
                axes.append((runtime.index_of(each.signal.joint), each.signal.axis))
            else:
                return None
        try:
            runtime.engine.set_effect(name := f"expectation {next(_serial)}", state_log(links, axes))
        except InputError:  # an axis that cannot be driven, such as a ball joint's
            return None
        return cls(context, watched, name)

    def read(self) -> tuple[Any, list[Array]] | None:
        """Return the steps before the present one that have not been read, with each observable's values on them."""
        if self._next is None or not (steps := range(self._next, self._engine.steps)):
            return None
        logged = None
        with suppress(InputError):  # an effect goes with its links
            logged = read_log(self._engine.effect_values(self._name), sum(bool(e.frame) for e in self._watched), steps)
        if logged is None:
            raise InputError(f"{self._watched[0].name} was removed or reset while this was being checked.")
        self._next = steps.stop
        states, axes = iter(logged.states.swapaxes(0, 1)), iter(logged.axes.swapaxes(0, 1))
        return np.arange(steps.start, steps.stop), [
            each.in_states(next(states)) if each.frame else next(axes)[:, [each.axis_column or 0]]
            for each in self._watched
        ]

    def skip(self, *, finished: bool) -> None:
        """Leave out the present step, which has been read from Python. If it is the last, stop logging."""
        self._next = None if finished else self._engine.steps + 1
        if finished:
            self._engine.set_effect(self._name, None)
