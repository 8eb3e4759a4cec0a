"""The base of plugins that decide, a few times a second, where an actor walks next."""

from bandstand.core.plugin import Plugin
from bandstand.geometry.pose import Pose
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError

_RATE = 50.0


class Walker(Plugin):
    """Carries an actor in short straight strides. The engine moves it along each, in place of any script."""

    def setup(self) -> None:
        if not self.model.static:
            raise InputError("it belongs inside an <actor>, or a static <model>.")
        self._period = 1 / polling_rate(self, _RATE)
        self.every(1 / self._period, self._walk)

    def start(self) -> None:
        self.model.follow([], [])
        self._walk()

    def stride(self, pose: Pose, duration: float) -> tuple[Pose, Pose] | None:
        """Return the poses between which the actor moves in the next `duration` seconds, or None if it stands."""
        raise NotImplementedError

    def _walk(self) -> None:
        if ends := self.stride(self.model.pose, self._period):
            self.model.follow([self.sim.time, self.sim.time + self._period], ends)
