"""The plugin that sends a link off in a new random direction now and then."""

from dataclasses import dataclass
from math import inf

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector
from bandstand.plugins.polling import polling_rate


@dataclass(frozen=True, kw_only=True)
class RandomVelocitySettings:
    link: str = setting(doc="The link that it moves.")
    initial_velocity: Vector = setting((0.0, 0.0, 0.0), unit="m/s", doc="For the first period, in the world's axes.")
    velocity_factor: float = setting(1.0, unit="m/s", doc="The speed in each later one, before the limits.")
    update_period: float = setting(10.0, unit="s", at_least=0, doc="Between changes of direction.")
    min_x: float = setting(-inf, unit="m/s", doc="The least random velocity along the world's x.")
    max_x: float = setting(inf, unit="m/s", doc="The greatest.")
    min_y: float = setting(-inf, unit="m/s", doc="Likewise.")
    max_y: float = setting(inf, unit="m/s", doc="Likewise.")
    min_z: float = setting(-inf, unit="m/s", doc="Likewise.")
    max_z: float = setting(inf, unit="m/s", doc="Likewise.")


class RandomVelocity(Plugin):
    """Holds a link's centre of mass at a velocity, whose direction it draws anew in each period."""

    Settings = RandomVelocitySettings
    spellings = (Spelling("Classic", "libRandomVelocityPlugin.so"),)
    settings: RandomVelocitySettings
    state: Vector
    """The velocity that is held."""

    def setup(self) -> None:
        settings = self.settings
        self.state, self._link = settings.initial_velocity, self.model.link(settings.link)
        if self._link.static:
            self.findings.ignored(self.source, f"{self.name} cannot move a static model. Remove <static>.")
        self.every(polling_rate(self, 1 / settings.update_period if settings.update_period else inf), self._turn)

    def start(self) -> None:
        self._hold()

    def world_changed(self) -> None:
        self._hold()

    def _turn(self) -> None:
        settings, direction = self.settings, self.random(index=self.sim.steps).uniform(-1, 1, 3)
        limits = [(settings.min_x, settings.min_y, settings.min_z), (settings.max_x, settings.max_y, settings.max_z)]
        x, y, z = np.clip(direction * settings.velocity_factor / np.linalg.norm(direction), *np.sort(limits, axis=0))
        self.state = (float(x), float(y), float(z))
        self._hold()

    def _hold(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.guidance.kernels import HeldVelocity, drift

        if self._link.description.kinematic:  # no force moves it
            self._link.set_velocity(self.state, self._link.angular_velocity)
            return
        inertial = self._link.description.inertial
        values = packed(HeldVelocity(self.state, inertial.mass, inertial.center))
        self.set_effect("drift", drift, links=[self._link], values=values)
