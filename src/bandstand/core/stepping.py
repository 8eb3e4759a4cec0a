"""How a simulation moves on: the engine takes steps in batches, and Python runs only when a task is due."""

from collections.abc import Callable

from bandstand.core.client import UserClient
from bandstand.core.live_world import LiveWorld
from bandstand.core.plugin_manager import PluginManager
from bandstand.core.run_control import RunControl, Stop
from bandstand.core.scheduler import Scheduler
from bandstand.support.errors import InputError

_LONGEST_BATCH = 1000
"""The most steps taken without a return to Python, where Ctrl-C is noticed."""


class Stepper:
    """Alternates between batches of the engine's steps and the tasks that fall due."""

    def __init__(
        self, world: LiveWorld, scheduler: Scheduler, plugins: PluginManager, client: UserClient, control: RunControl
    ) -> None:
        self._world, self._scheduler, self._plugins = world, scheduler, plugins
        self._client, self._control = client, control
        self._stepping = False
        self._owed_ns = 0
        """What runs have asked for beyond the steps that they took. It may be negative."""

    def run(self, seconds: float, rate: float | None) -> None:
        """Advance to the step nearest to a time from now, at a `rate` if one is given."""
        step_ns, owed_ns = self._world.step_ns, self._owed_ns + round(seconds * 1e9)
        steps, control = max((owed_ns + step_ns // 2) // step_ns, 0), self._control
        usual_rate, control.rate = control.rate, control.rate if rate is None else rate
        try:
            self.advance(steps)
        finally:
            if rate is not None:
                control.rate = usual_rate
        self._owed_ns = owed_ns - steps * step_ns

    def advance(self, steps: int, stop: Stop = None) -> None:
        """Take steps, or fewer if `stop` says so, with the pace, pauses and companions that are in force."""
        if self._stepping:
            self.refuse_from_callback("run or step")
        if self._client.unchecked:
            self._client.check_subscriptions()
        control = self._control
        if (control.companions or control.rate) and not control.driving:
            control.drive(steps, self.take, stop)
        else:
            self.take(steps, stop)

    def take(self, steps: int, stop: Stop = None) -> None:
        """Take steps at once, even in a pause. Each batch goes up to the next task that is due."""
        engine, scheduler, plugins = self._world.engine, self._scheduler, self._plugins
        now = engine.steps
        end = now + steps
        self._stepping = True
        try:
            while True:
                due = scheduler.next_due()
                if due <= now:
                    scheduler.run_due(now)
                    due = scheduler.next_due()
                if now >= end or (stop and stop()):
                    break
                batch = 1
                if plugins.before_step:
                    for hook in plugins.before_step:
                        hook()
                else:
                    batch = min(due - now, end - now, _LONGEST_BATCH)
                engine.advance(batch)
                now += batch
        finally:
            self._stepping = False

    def in_parts(self, steps: int) -> Callable[[int], None]:
        """Return what takes the next so many steps in parts: the engine itself, if nothing else has a part in them."""
        engine, control = self._world.engine, self._control
        idle = self._scheduler.next_due() > engine.steps + steps and not self._plugins.before_step
        return engine.advance if idle and not (control.companions or control.rate) else self.advance

    def save(self) -> int:
        return self._owed_ns

    def load(self, saved: int) -> None:
        """Follow an engine whose clock has jumped. When each periodic task is due follows from the clock."""
        self._owed_ns = saved
        self._scheduler.rewind()

    def reset(self) -> None:
        self.load(0)

    def refuse_from_callback(self, what: str) -> None:
        """Raise if steps are being taken. `what` names the thing that cannot be done then."""
        if self._stepping:
            raise InputError(f"cannot {what} from a callback, in the middle of a run. Do it between two calls of run.")
