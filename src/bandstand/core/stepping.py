"""How a simulation moves on: the engine takes steps in batches, and Python runs only when a task is due."""

from collections.abc import Callable, Sized
from time import perf_counter

from bandstand.core.client import UserClient
from bandstand.core.live_world import LiveWorld
from bandstand.core.plugin_manager import PluginManager
from bandstand.core.run_control import RunControl, Stop
from bandstand.core.scheduler import Scheduler
from bandstand.support.errors import InputError
from bandstand.support.interruption import abandonable, call_each, checkpoint, this_thread, uninterrupted

_BATCH_TIME = 0.05
"""The wall seconds for which the engine should step without a return to Python, where Ctrl-C is noticed."""
_LONGEST_BATCH, _GROWTH = 1000, 8
_FEW_STEPS = 10
"""So many steps are taken without a look at the wall clock."""


class Stepper:
    """Alternates between batches of the engine's steps and the tasks that fall due."""

    def __init__(
        self, world: LiveWorld, scheduler: Scheduler, plugins: PluginManager, client: UserClient, control: RunControl
    ) -> None:
        self._world, self._scheduler, self._plugins = world, scheduler, plugins
        self._client, self._control = client, control
        self._stepping, self._hooks_called, self._batch = False, False, _FEW_STEPS
        self._owed_ns = 0
        """What runs have asked for beyond the steps that they took. It may be negative."""

    @uninterrupted
    def run(self, seconds: float, rate: float | None) -> None:
        """Advance to the step nearest to a time from now, at a `rate` if one is given."""
        step_ns, owed_ns = self._world.step_ns, self._owed_ns + round(seconds * 1e9)
        steps, control = max((owed_ns + step_ns // 2) // step_ns, 0), self._control
        usual_rate, control.rate = control.rate, control.rate if rate is None else rate
        try:
            self._advance(steps)
        finally:
            if rate is not None:
                control.rate = usual_rate
        self._owed_ns = owed_ns - steps * step_ns

    def _advance(self, steps: int, stop: Stop = None) -> None:
        """Take steps, or fewer if `stop` says so, with the pace, pauses and companions that are in force."""
        if self._stepping:
            self.refuse_from_callback("run or step")
        if self._client.unchecked:
            self._client.check_subscriptions()
        control = self._control
        if (control.companions or control.rate) and not control.driving:
            control.drive(steps, self._take, stop)
        else:
            self._take(steps, stop)

    @abandonable
    def _take(self, steps: int, stop: Stop = None) -> None:
        """Take steps at once, even in a pause. Each batch goes up to the next task that is due.

        Ctrl-C and the errors of callbacks end it only when all that is due on a step has been done.
        """
        engine, scheduler, plugins = self._world.engine, self._scheduler, self._plugins
        now, postponed = engine.steps, this_thread.postponed
        end = now + steps
        self._stepping = True
        try:
            while True:
                due = scheduler.next_due()
                if due <= now:
                    scheduler.run_due(now)
                    due = scheduler.next_due()
                if postponed.due:
                    checkpoint()
                if now >= end or (stop and stop()):
                    break
                if plugins.before_step or self._hooks_called:
                    now += self._step_after_hooks()
                elif (batch := due - now if due < end else end - now) <= _FEW_STEPS:
                    engine.advance(batch)
                    now += batch
                else:
                    now += self._take_batch(min(batch, self._batch))
        finally:
            self._stepping = False

    advance, take = uninterrupted(_advance), uninterrupted(_take)

    def _take_batch(self, steps: int) -> int:
        """Take steps in one call, and fit the next batch to the time that they took. No result depends on that."""
        began = perf_counter()
        self._world.engine.advance(steps)
        fitting = int(steps * _BATCH_TIME / max(perf_counter() - began, 1e-6))
        self._batch = max(min(fitting, _GROWTH * self._batch, _LONGEST_BATCH), 1)
        return steps

    def _step_after_hooks(self) -> int:
        """Call the plugins' `before_step`, once for each step whatever comes between. Return the steps taken."""
        if not self._hooks_called:
            errors = this_thread.postponed.errors
            self._hooks_called, earlier = True, len(errors)
            call_each(self._plugins.before_step)
            if len(errors) > earlier:
                return 0
        self._world.engine.advance(1)
        self._hooks_called = False
        return 1

    def in_parts(self, steps: int) -> Callable[[int], None]:
        """Return what takes the next so many steps in parts: the engine itself, if nothing else has a part in them."""
        return self._world.engine.advance if self.steps_alone() > steps else self.advance

    def steps_alone(self) -> int:
        """Return how many steps the engine may take before a task is due, or zero if more than tasks has a part."""
        control = self._control
        if self._plugins.before_step or self._hooks_called or self._stepping or control.companions or control.rate:
            return 0
        return self._scheduler.next_due() - self._world.engine.steps

    def duties(self) -> list[Sized]:
        """Return the collections, which are never replaced, of all but the engine that may have a part in a step."""
        return [self._scheduler._queue, self._plugins._hooks, self._control.companions, self._client.unchecked]

    def save(self) -> tuple[int, bool]:
        return self._owed_ns, self._hooks_called

    def load(self, saved: tuple[int, bool]) -> None:
        """Follow an engine whose clock has jumped. When each periodic task is due follows from the clock."""
        self._owed_ns, self._hooks_called = saved
        self._scheduler.rewind()

    def reset(self) -> None:
        self.load((0, False))

    def refuse_from_callback(self, what: str) -> None:
        """Raise if steps are being taken. `what` names the thing that cannot be done then."""
        if self._stepping:
            raise InputError(f"cannot {what} from a callback, in the middle of a run. Do it between two calls of run.")
