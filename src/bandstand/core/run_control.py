"""What steers a run from outside: pacing, pausing, and work that other threads hand in.

All of it happens between steps. It changes when steps are taken, never what they give.
"""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue
from time import monotonic
from typing import Any, Protocol

from bandstand.core.live_world import LiveWorld
from bandstand.support.arguments import bounded
from bandstand.support.errors import SimulationError
from bandstand.support.interruption import call_each, calls_back, checkpoint, uninterrupted

SLICE = 0.02
"""The wall seconds for which a steered run goes on between two looks around."""

_MOST_CATCHING_UP = 0.25
"""After a longer hold-up, in wall seconds, a run takes up its pace again instead of racing to make up for it."""

Stop = Callable[[], bool] | None


class Companion(Protocol):
    """Something that lives beside a simulation, such as a viewer, a bridge or a recorder."""

    def between_steps(self) -> None:
        """Runs on the simulation's thread about once a `SLICE` during a run, also while it is paused."""

    def close(self) -> None:
        """Runs when the simulation closes."""


class Gate(Protocol):
    """Something that time must wait for, on steps that it chooses, such as the nodes of a lock-step with ROS."""

    def is_open(self) -> bool:
        """Whether time may pass."""

    def is_due(self) -> bool:
        """Whether `exchange` must follow the step that has just been taken."""

    def exchange(self) -> None:
        """Runs between two steps, for as long as it needs."""


class RunControl:
    """Paces and pauses a simulation, visits its companions, and does the work that other threads hand in."""

    def __init__(self, world: LiveWorld) -> None:
        self._world = world
        self.companions: list[Companion] = []
        self.gate: Gate | None = None
        self.paused = False
        self.interrupted = False
        """Set from anywhere to end the present run after its slice. Whoever sets it clears it."""
        self.driving = False
        self.steps_driven = 0
        """Unlike the clock, this never jumps back."""
        self._rate: float | None = None
        self._inbox: Queue[tuple[Callable[[], Any], Future[Any]]] = Queue()
        self._slice_steps, self._next_visit, self._next_due = 1, 0.0, 0.0

    @property
    def rate(self) -> float | None:
        """The multiple of real time to which runs are held, or None for as fast as possible."""
        return self._rate

    @rate.setter
    def rate(self, rate: float | None) -> None:
        self._rate = None if rate is None else bounded(rate, "the rate, where 1 is real time,", above=0)

    def attach(self, companion: Companion) -> None:
        """Have a companion visited between steps, and closed with the simulation."""
        self.companions.append(companion)

    def detach(self, companion: Companion) -> None:
        """Forget a companion, without closing it."""
        with suppress(ValueError):
            self.companions.remove(companion)

    def submit(self, function: Callable[[], Any]) -> Future[Any]:
        """From any thread, have a function called between steps. It may step, spawn, reset and restore."""
        future: Future[Any] = Future()
        self._inbox.put((function, future))
        if self._world.closed:
            self._refuse_waiting()
        return future

    @uninterrupted
    def attend(self, wait: float = 0.0) -> None:
        """Do the work that has been handed in, waiting up to some wall seconds for any, and visit the companions."""
        driving, self.driving = self.driving, True  # so that steps which the work takes are not paused or paced
        try:
            self._attend(wait)
        finally:
            self.driving = driving

    def _attend(self, wait: float) -> None:
        if wait > 0 and self._inbox.empty():
            with suppress(Empty):
                _carry_out(*self._inbox.get(timeout=wait))
        for _ in range(self._inbox.qsize()):
            with suppress(Empty):
                _carry_out(*self._inbox.get_nowait())
        if (now := monotonic()) >= self._next_visit:
            self._next_visit = now + SLICE / 2
            for companion in list(self.companions):
                companion.between_steps()
        checkpoint()

    @uninterrupted
    def drive(self, steps: int, take: Callable[[int, Stop], None], stop: Stop) -> None:
        """Have steps taken in slices, attending to all else between them."""
        self.driving = True
        try:
            while steps > 0 and not (self.interrupted or (stop and stop())):
                self._attend(SLICE if self.paused else 0.0)
                if self.paused:
                    continue
                if self.gate and not self.gate.is_open():
                    self._attend(SLICE / 4)
                else:
                    steps -= self._take_slice(steps, take, stop)
        finally:
            self.driving = False

    def close(self) -> None:
        """Close all companions, and cancel the work that is waiting."""
        while self.companions:
            call_each([self.companions.pop().close])
        self._refuse_waiting()

    def _take_slice(self, most: int, take: Callable[[int, Stop], None], stop: Stop) -> int:
        rate, step_size, began = self._rate, self._world.step_ns / 1e9, monotonic()
        steps = min(most, self._slice_steps, max(round(SLICE * rate / step_size), 1) if rate else most)
        steps = self._take_through(self.gate, steps, take, stop) if self.gate else self._take_counted(steps, take, stop)
        self._slice_steps = max(steps // 2, 1) if monotonic() - began > SLICE else max(self._slice_steps, 2 * steps)
        if rate:
            on_time = began - self._next_due < _MOST_CATCHING_UP
            self._next_due = (self._next_due if on_time else began) + steps * step_size / rate
            while (ahead := self._next_due - monotonic()) > 0 and self._rate == rate and not self.interrupted:
                self._attend(min(ahead, SLICE))
            self._next_due = min(self._next_due, monotonic())
        return steps

    def _take_counted(self, steps: int, take: Callable[[int, Stop], None], stop: Stop) -> int:
        first, before = self._world.engine.steps, self.steps_driven
        try:
            take(steps, stop)
        finally:
            self.steps_driven += 0 if self._world.closed else self._world.engine.steps - first
        return self.steps_driven - before

    def _take_through(self, gate: Gate, steps: int, take: Callable[[int, Stop], None], stop: Stop) -> int:
        left = steps
        while left and not (self.paused or (stop and stop())):
            left -= self._take_counted(left, take, lambda: gate.is_due() or bool(stop and stop()))
            if gate.is_due():
                gate.exchange()
        return steps - left

    def _refuse_waiting(self) -> None:
        with suppress(Empty):
            while True:
                self._inbox.get_nowait()[1].cancel()


@calls_back
def _carry_out(function: Callable[[], Any], future: Future[Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)
        except BaseException:
            future.set_exception(SimulationError("the simulation was interrupted."))
            raise
