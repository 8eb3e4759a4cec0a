"""How often a plugin looks at what the engine cannot follow by itself."""

from collections.abc import Callable

from bandstand.core.plugin import Plugin
from bandstand.core.plugin_errors import guarded
from bandstand.core.scheduler import Phase


def polling_rate(plugin: Plugin, wanted: float = 100.0) -> float:
    """Return a rate in Hz that is no more than once a step."""
    return min(wanted, 1 / plugin.sim.step_size)


class EachStep:
    """Calls `action` after every step, but only while `wanted` holds. Call `update` when that may have changed."""

    def __init__(self, plugin: Plugin, action: Callable[[], object], wanted: Callable[[], bool]) -> None:
        def act() -> None:
            action()
            self.update()

        self._scheduler, self._wanted = plugin.sim.runtime.scheduler, wanted
        self._task = self._scheduler.task(guarded(plugin, act), plugin.cadence_of(None), Phase.UPDATE)
        plugin.add_cleanup(lambda: self._scheduler.stop(self._task))

    def update(self) -> None:
        """Start or stop the calls."""
        (self._scheduler.start if self._wanted() else self._scheduler.stop)(self._task)
