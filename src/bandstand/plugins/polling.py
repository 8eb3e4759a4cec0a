"""How often a plugin looks at what the engine cannot follow by itself."""

from collections.abc import Callable
from math import hypot

from bandstand.core.handles.frame import Frame
from bandstand.core.plugin import Plugin
from bandstand.core.plugin_errors import guarded
from bandstand.core.scheduler import Phase
from bandstand.geometry.pose import IDENTITY, Array, Pose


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


class Watch:
    """Looks for a change a hundred times a second, and after every step while one is near.

    Args:
        plugin: Its `state` has a field `near`, so that a snapshot goes on with the same looks.
        look: Acts on any change, and returns whether another could come within so many seconds.
    """

    def __init__(self, plugin: Plugin, look: Callable[[float], bool]) -> None:
        self._plugin, self._look, self._period = plugin, look, 1 / polling_rate(plugin)
        self._closely = EachStep(plugin, self.look, lambda: plugin.state.near)
        plugin.every(1 / self._period, lambda: None if plugin.state.near else self.look())

    def look(self) -> None:
        """Look now."""
        self._plugin.state.near = self._look(self._period)
        self._closely.update()

    def look_next_step(self) -> None:
        """Look after the coming step. Call it in the plugin's `start`."""
        self._plugin.state.near = True
        self._closely.update()

    def restored(self) -> None:
        """Follow the `state` that a snapshot has brought."""
        self._closely.update()


def reach(frame: Frame, seconds: float, arm: float = 0.0, axes: Pose = IDENTITY) -> Array:
    """Return twice the metres that a point within `arm` of a frame would travel in so long, along each of `axes`."""
    speeds = abs(frame.linear_velocity @ axes.rotation)
    return 2 * seconds * (speeds + arm * hypot(*frame.angular_velocity) if arm else speeds)


def may_cross(gaps: Array, travel: Array) -> bool:
    """Tell whether a point may enter or leave a box, from how far outside it is and can travel along each axis."""
    return bool((gaps - travel).max() <= 0 < (gaps + travel).max())
