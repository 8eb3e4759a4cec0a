"""Lights of the world that ride on links."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import suggest


@dataclass(frozen=True, kw_only=True)
class RidingLight:
    """A ``<light>`` element."""

    light_name: str = setting(doc="A light of the world.")
    pose: Pose = setting(IDENTITY, doc="In the link's frame.")


@dataclass(frozen=True, kw_only=True)
class LightCarrier:
    """A ``<link>`` element."""

    link_name: str = setting(doc="A link of its model.")
    light: tuple[RidingLight, ...] = setting((), doc="It may repeat.")


@dataclass(frozen=True, kw_only=True)
class AttachLightSettings:
    link: tuple[LightCarrier, ...] = setting(doc="It may repeat.")


class AttachLight(Plugin):
    """Moves lights of the world with a model's links: a hundred times a second, and for each frame of a camera."""

    Settings = AttachLightSettings
    spellings = (Spelling("Classic", "libAttachLightPlugin.so"),)
    settings: AttachLightSettings
    state: dict[str, Pose]
    """Where it last put each light."""

    def setup(self) -> None:
        self.state, self._riders = {}, []
        links, lights = self.model.links, [light.name for light in self.world.lights]
        for carrier in self.settings.link:
            name = carrier.link_name
            name = name if name in links else name.removeprefix(f"{self.model.name}::")
            for rider in carrier.light:
                if name not in links:
                    lack = f"its model has no link {name!r}. {suggest(name, links)}"
                elif rider.light_name not in lights:
                    lack = f"the world has no such light. {suggest(rider.light_name, lights)}"
                else:
                    self._riders.append((links[name], rider))
                    continue
                self.findings.ignored(self.source, f"{self.name} does not move {rider.light_name!r}: {lack}")
        self._rates: set[float] = set()
        self.world_changed()

    def world_changed(self) -> None:
        sensors, plugins = self.sim.runtime.layout.sensors, self.sim.plugins
        cameras = (plugins[name] for name, each in sensors.items() if name in plugins and _sees(each.sensor.type))
        rates = {polling_rate(self), *(camera.settings.update_rate for camera in cameras)}
        for rate in sorted(rates - self._rates):
            self.every(rate, self.start)
        self._rates |= rates

    def start(self) -> None:
        for link, rider in self._riders:
            if (pose := link.pose @ rider.pose) != self.state.get(rider.light_name):
                self.state[rider.light_name] = pose
                self.sim.light(rider.light_name).set(pose=pose)


def _sees(sensor_type: str) -> bool:
    return "camera" in sensor_type or sensor_type in ("depth", "rgbd")
