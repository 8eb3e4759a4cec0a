"""The wind plugin, and the base class of the plugins that feel the wind."""

from contextlib import suppress
from dataclasses import dataclass
from math import atan2, exp, hypot, isfinite, radians
from typing import TYPE_CHECKING, Literal

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import own_parameters, setting
from bandstand.geometry.pose import Vector
from bandstand.messages import Vector3
from bandstand.messages.bandstand_msgs.wind import Wind
from bandstand.scene.node import Node
from bandstand.sensors.air import WindSource
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.plugins.environment.air_kernels import WindModel

_SPEED, _DIRECTION, _FACTOR = "horizontal/magnitude", "horizontal/direction", "force_approximation_scaling_factor"


@dataclass(frozen=True, kw_only=True)
class Gusts:
    """A ``<noise>`` element of the wind."""

    type: Literal["none", "gaussian"] = setting("gaussian", tag="@type", doc="Whether there is any.")
    mean: float = setting(0.0, doc="What it adds on average.")
    stddev: float = setting(0.0, at_least=0, doc="Of a number that is drawn on every step.")

    def moments(self) -> tuple[float, float]:
        """Return the mean and the standard deviation, which are zero if there is no noise."""
        return (0.0, 0.0) if self.type == "none" else (self.mean, self.stddev)


@dataclass(frozen=True, kw_only=True)
class WindSettings:
    factor: float = setting(1.0, tag=_FACTOR, unit="1/s", at_least=0, doc="k, in the force m k (wind − velocity).")
    regions: Node | None = setting(None, tag=f"{_FACTOR}/when", doc="A k that varies with place is not simulated.")
    speed_rise: float = setting(1.0, tag=f"{_SPEED}/time_for_rise", unit="s", above=0, doc="The level speed's lag.")
    speed_swing: float = setting(0.0, tag=f"{_SPEED}/sin/amplitude_percent", doc="Its swing, as a share: 0.05 is 5%.")
    speed_period: float = setting(1.0, tag=f"{_SPEED}/sin/period", unit="s", above=0, doc="Of that swing.")
    speed_noise: Gusts = setting(Gusts(), tag=f"{_SPEED}/noise", doc="On the level speed, in m/s.")
    turn_rise: float = setting(1.0, tag=f"{_DIRECTION}/time_for_rise", unit="s", above=0, doc="The direction's lag.")
    turn_swing: float = setting(0.0, tag=f"{_DIRECTION}/sin/amplitude", unit="degrees", doc="The direction's swing.")
    turn_period: float = setting(1.0, tag=f"{_DIRECTION}/sin/period", unit="s", above=0, doc="Of that swing.")
    turn_noise: Gusts = setting(Gusts(), tag=f"{_DIRECTION}/noise", doc="On the direction, in degrees.")
    vertical_rise: float = setting(
        1.0, tag="vertical/time_for_rise", unit="s", above=0, doc="The vertical speed's lag."
    )
    vertical_noise: Gusts = setting(Gusts(), tag="vertical/noise", doc="On the vertical speed, in m/s.")
    rises_from_x: bool = setting(False, doc="Whether its direction starts along the x axis, and not at its goal.")
    lags_shared: bool = setting(False, doc="Whether each lag is divided by the number of links that feel the wind.")
    topic: str = setting("/world/{world}/wind", doc="Where it takes a `Wind`.")


@dataclass(slots=True)
class WindState:
    """What a snapshot keeps of the wind: what it is rising from and towards."""

    goal: Vector
    """The velocity that the file or the last message asked for."""
    start: Vector
    """The level speed, its direction and the vertical speed, at the time `since`."""
    since: float = 0.0
    enabled: bool = True


_BY_SPELLING = ("topic", "rises_from_x", "lags_shared")
_CLASSIC = {"factor": 0.0, "topic": "/gazebo/{world}/wind", "rises_from_x": True, "lags_shared": True}
_PARAMETERS = {path: meaning for path, meaning in own_parameters(WindSettings).items() if path not in _BY_SPELLING}


class WindEffects(WindSource):
    """Raises the world's `<wind>` from a calm, adds swings and gusts, and drags links that have `<enable_wind>`."""

    Settings = WindSettings
    spellings = (
        Spelling("gz-sim", "gz-sim-wind-effects-system", _PARAMETERS, name="WindEffects"),
        Spelling("Classic", "libWindPlugin.so", _PARAMETERS, _CLASSIC),
    )
    needs_model = False
    settings: WindSettings
    state: WindState

    def setup(self) -> None:
        if self.settings.regions:
            message = (
                f"{self.name} has a <{_FACTOR}> that varies with place. It is {self.settings.factor:g} everywhere."
            )
            self.findings.ignored(self.settings.regions.source, message)
        self.state = WindState(self.world.wind, self._calm(self.world.wind))
        self.subscribe(self.settings.topic, Wind, self._on_wind)
        self.provide(f"{self.settings.topic}_info", Wind, self._info, rate=1.0)

    def start(self) -> None:
        self.world_changed()
        for plugin in self.sim.plugins.values():
            if isinstance(plugin, InWind):
                plugin.wind_changed()

    def world_changed(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.air_kernels import WindDrag, blow

        links = self._blown() if self.state.enabled else []
        inertials = (link.description.inertial for link in links)
        drags = [WindDrag(each.mass * self.settings.factor, each.center) for each in inertials]
        values = packed(self.wind_model(), drags)
        self.set_effect("drag", blow if links else None, links=links, values=values)

    def velocity(self) -> Vector:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.air_kernels import wind_at

        return wind_at(np.array(packed(self.wind_model()), float), self.sim.time, self.sim.step_size)

    def wind_model(self) -> "WindModel":
        """Return the wind as the kernels read it."""
        from bandstand.plugins.environment.air_kernels import WindComponent, WindModel

        settings, state = self.settings, self.state
        if not state.enabled:
            return WindModel()
        speed, direction, vertical = self._rises()
        turn_noise = map(radians, settings.turn_noise.moments())
        return WindModel(
            varies=True,
            since=state.since,
            noise_key=float(self.random().integers(2**52)),
            level_speed=WindComponent(
                *speed, settings.speed_swing, settings.speed_period, *settings.speed_noise.moments()
            ),
            direction=WindComponent(*direction, radians(settings.turn_swing), settings.turn_period, *turn_noise),
            vertical_speed=WindComponent(*vertical, 0.0, 1.0, *settings.vertical_noise.moments()),
        )

    def _blown(self) -> list[Link]:
        every = (link for model in self.sim.models.values() for link in model.links.values())
        return [link for link in every if link.description.enable_wind and not link.static]

    def _calm(self, goal: Vector) -> Vector:
        """Return the level speed, direction and vertical speed from which the wind rises towards a velocity."""
        return 0.0, 0.0 if self.settings.rises_from_x else _polar(goal)[1], 0.0

    def _rises(self) -> list[Vector]:
        """Return the start, goal and rise time of the level speed, the direction and the vertical speed."""
        settings = self.settings
        shares = (len(self._blown()) or 1) if settings.lags_shared else 1
        times = (each / shares for each in (settings.speed_rise, settings.turn_rise, settings.vertical_rise))
        return list(zip(self.state.start, _polar(self.state.goal), times, strict=True))

    def _on_wind(self, wind: Wind) -> None:
        state, now = self.state, self.sim.time
        if not all(map(isfinite, wind.linear_velocity.xyz)):
            raise InputError(f"a wind's velocity must be finite, not {wind.linear_velocity.xyz}.")
        speed, direction, vertical = (
            goal + (start - goal) * exp((state.since - now) / rise) for start, goal, rise in self._rises()
        )
        start = (speed, direction, vertical) if state.enabled else self._calm(wind.linear_velocity.xyz)
        self.state = WindState(wind.linear_velocity.xyz, start, now, wind.enable_wind)
        self.start()

    def _info(self) -> Wind:
        return Wind(self.header(), Vector3(*self.state.goal), self.state.enabled)


class InWind(Plugin):
    """A plugin with an effect named ``air``, whose values begin with a `WindModel`."""

    def wind_model(self) -> "WindModel":
        """Return the wind that it feels: that of the world's wind plugin, or without one the steady `<wind>`."""
        from bandstand.plugins.environment.air_kernels import WindModel

        source = next((each for each in self.sim.plugins.values() if isinstance(each, WindEffects)), None)
        return source.wind_model() if source else WindModel(steady=self.world.wind)

    def wind_changed(self) -> None:
        """Write the present wind into the running effect."""
        from bandstand.physics.effect_records import packed

        values = packed(self.wind_model())
        with suppress(InputError):  # one that has yet to start has no effect, and will ask for itself
            self.effect_values("air")[: len(values)] = values


def _polar(velocity: Vector) -> Vector:
    x, y, z = velocity
    return hypot(x, y), atan2(y, x), z
