"""Decides on which steps Python runs, so that the engine can take all the steps between in one call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from fractions import Fraction
from heapq import heapify, heappop, heappush, heapreplace
from itertools import count

from bandstand.support.interruption import calls_back, postpone

NEVER = 2**62
_ROOM = 2**16
"""Between the places of two tasks, for those that `inserting` makes."""


class Phase(IntEnum):
    """The order of tasks that fall due together. Within a phase, the older task runs first."""

    UPDATE = 0
    MEASURE = 1
    DELIVER = 2
    COMMAND = 3


class Cadence:
    """The steps on which something at a rate happens: the first at or after each k / rate, for k = 1, 2, …

    The arithmetic is exact, so that 30 Hz never drifts. A rate of None, or above the physics rate, is every step.
    """

    __slots__ = ("_samples", "_steps", "period")

    def __init__(self, rate: float | None, step_ns: int) -> None:
        steps_a_sample = Fraction(1)
        if rate:
            steps_a_sample = max(Fraction(10**9, step_ns) / Fraction(str(rate)), steps_a_sample)
        self._steps, self._samples = steps_a_sample.as_integer_ratio()
        self.period = float(steps_a_sample * step_ns / 10**9)
        """The mean time between samples, in seconds."""

    def index(self, step: int) -> int:
        """Return the k of the latest sample at or before a step."""
        return step * self._samples // self._steps

    def after(self, step: int) -> int:
        """Return the step of the first sample after a step."""
        return -((step * self._samples // self._steps + 1) * self._steps // -self._samples)


class Unfinished(BaseException):
    """Is raised, with the reason, by a task that was interrupted before it did anything and is to run again."""


class Task:
    """A function for the scheduler to call, once or at a cadence. `order` decides among those due together."""

    __slots__ = ("action", "cadence", "order", "running")

    def __init__(self, action: Callable[[], object], cadence: Cadence | None, order: int) -> None:
        self.action = action
        self.cadence = cadence
        self.order = order
        self.running = False


class Scheduler:
    """A queue of tasks. When a periodic one is due follows from the clock alone, so snapshots need not keep it."""

    def __init__(self, now: Callable[[], int]) -> None:
        self._now = now
        self._queue: list[tuple[int, int, Task]] = []
        self._serial = count(0, _ROOM)

    def task(self, action: Callable[[], object], cadence: Cadence | None, phase: Phase) -> Task:
        """Make a task that waits for `start`, or without a cadence for `once`."""
        return Task(action, cadence, (phase << 58) + next(self._serial))

    def reserve(self) -> int:
        """Return a place in the order of tasks, for `inserting`."""
        return next(self._serial)

    @contextmanager
    def inserting(self, place: int) -> Iterator[None]:
        """Make tasks as old as a place, so that a plugin which is set up again keeps its turn."""
        usual, self._serial = self._serial, count(place)
        try:
            yield
        finally:
            self._serial = usual

    def start(self, task: Task) -> None:
        """Run a periodic task from its next sample on."""
        if task.cadence is not None and not task.running:
            self.once(task, task.cadence.after(self._now()))

    def once(self, task: Task, step: int) -> None:
        """Run a task on a given step."""
        task.running = True
        heappush(self._queue, (step, task.order, task))

    def stop(self, task: Task) -> None:
        """Take a task out of the queue, if it is there."""
        if task.running:
            task.running = False
            self._queue[:] = [entry for entry in self._queue if entry[2] is not task]
            heapify(self._queue)

    def rewind(self) -> None:
        """Plan the periodic tasks anew after the clock has jumped, and drop the others."""
        now = self._now()
        self._queue[:] = [(task.cadence.after(now), order, task) for _, order, task in self._queue if task.cadence]
        heapify(self._queue)

    def clear(self) -> None:
        """Drop all tasks."""
        self._queue.clear()

    def next_due(self) -> int:
        """Return the step on which the next task is due, or `NEVER`."""
        return self._queue[0][0] if self._queue else NEVER

    @calls_back
    def run_due(self, step: int) -> None:
        """Run all that is due, and postpone the errors. A task that is `Unfinished` stays due, with those after it."""
        queue = self._queue
        while queue and queue[0][0] <= step:
            _, order, task = queue[0]
            if task.cadence is None:
                heappop(queue)
                task.running = False
            else:
                heapreplace(queue, (task.cadence.after(step), order, task))
            try:
                task.action()
            except Unfinished as unfinished:
                self.stop(task)
                self.once(task, step)
                postpone(unfinished.args[0])
                return
            except BaseException as error:
                postpone(error)
