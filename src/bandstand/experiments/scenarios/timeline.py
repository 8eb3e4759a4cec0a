"""Schedules what a scenario does during one run, as tasks of the simulation's own scheduler.

So it all happens on the same steps whoever moves time: the scenario itself, a lock-step client, or a paced run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil

from bandstand.core.scheduler import Cadence, Phase, Task
from bandstand.core.signals import Signals
from bandstand.core.simulation import Simulation
from bandstand.support.errors import InputError, Source

Action = Callable[[], object]


class Timeline:
    """The schedule of one run. Of the things that fall on one step, that which was planned first happens first."""

    def __init__(self, sim: Simulation, duration: float) -> None:
        self.sim, self.signals = sim, Signals(sim)
        self.end = max(self.step_at(duration), 1)
        """The last step."""
        self.before_setting: list[Action] = []
        """Called before a client overwrites the state between two steps."""
        self._tasks: list[Task] = []
        self._once: list[tuple[Task, int]] = []
        self._last_calls: list[Action] = []

    def step_at(self, seconds: float) -> int:
        """Return the first step at or after a time."""
        return ceil(round(seconds / self.sim.step_size, 6))

    def at(self, seconds: float, action: Action) -> None:
        """Call once, on the first step at or after a time."""
        self._once.append((self._task(action, None), self.step_at(seconds)))
        self.sim.runtime.scheduler.once(*self._once[-1])

    def every(self, rate: float | None, action: Callable[[], bool | None], start: float, until: float) -> None:
        """Call at `start`, at a rate or on every step, and at `until`, but no more once it returns True."""
        scheduler, last, over = self.sim.runtime.scheduler, -1, False

        def call() -> None:
            nonlocal last, over
            if not over and last != (last := self.sim.steps) and action():
                stop()

        def begin() -> None:
            scheduler.start(repeating)
            call()

        def stop() -> None:
            nonlocal over
            over = True
            scheduler.stop(repeating)

        repeating = self._task(call, Cadence(rate, self.sim.runtime.step_ns))
        self.at(start, begin)
        self.at(until, call)
        self.at(until, stop)
        self._last_calls.append(call)

    def end_early(self, seconds: float) -> None:
        """Bring the end forward to a time, or to the next step. All that repeats is called then for the last time."""
        if (step := max(self.step_at(seconds), self.sim.steps + 1)) < self.end:
            self.end = step
            for call in self._last_calls:
                self.at(step * self.sim.step_size, call)

    def close(self) -> None:
        """Cancel all that was planned."""
        for task in self._tasks:
            self.sim.runtime.scheduler.stop(task)

    def plan_again(self, _: int) -> None:
        """Follow a restore, by which a refused request is undone. It drops all that was to happen once."""
        for task, step in self._once:
            if task.running:
                self.sim.runtime.scheduler.stop(task)
                self.sim.runtime.scheduler.once(task, step)

    def _task(self, action: Action, cadence: Cadence | None) -> Task:
        self._tasks.append(self.sim.runtime.scheduler.task(action, cadence, Phase.COMMAND))
        return self._tasks[-1]


@contextmanager
def located(source: Source) -> Iterator[None]:
    """Give a line of the scenario to an error that has no line of its own."""
    try:
        yield
    except InputError as error:
        if error.source.line:
            raise
        raise InputError(str(error), source) from None
