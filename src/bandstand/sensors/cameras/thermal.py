"""The thermal camera, and the plugins that set temperatures and its range."""

import os
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path

import numpy as np

from bandstand.core.handles.appearance import HeatSignature, set_heat
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.material import Material
from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras import image_noise
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.imager import Imager, Pixels
from bandstand.sensors.cameras.labels import visuals_under
from bandstand.sensors.cameras.shared_renderer import SharedRenderer, renderer_of
from bandstand.sensors.noise.model import Noise
from bandstand.sensors.noise.parameters import ErrorSettings
from bandstand.support.errors import InputError
from bandstand.support.pictures import false_color


@dataclass(frozen=True, kw_only=True)
class TemperatureSettings:
    temperature: float | None = setting(None, unit="K", at_least=0, doc="All over.")
    heat_signature: str = setting("", doc="A texture, in which black is the least temperature and white the greatest.")
    min_temp: float | None = setting(None, unit="K", at_least=0, doc="Of the signature's black.")
    max_temp: float | None = setting(None, unit="K", at_least=0, doc="Of the signature's white.")


class Temperature(Plugin):
    """Gives a visual or a model a temperature, for thermal cameras. All else has that of the ``<atmosphere>``."""

    Settings = TemperatureSettings
    spellings = (Spelling("gz-sim", "gz-sim-thermal-system", name="Thermal"),)
    settings: TemperatureSettings

    def setup(self) -> None:
        settings = self.settings
        self._heat: float | HeatSignature | None = settings.temperature
        if not settings.heat_signature:
            if self._heat is None:
                raise InputError("it needs a <temperature> or a <heat_signature>.")
        elif not os.path.isfile(texture := Path(self.source.file).parent / settings.heat_signature):  # noqa: PTH113
            self.findings.ignored(self.source, f"the heat signature {settings.heat_signature!r} cannot be found.")
        else:
            air = self.world.atmosphere.temperature
            coldest = air if settings.min_temp is None else settings.min_temp
            hottest = coldest + 10 if settings.max_temp is None else settings.max_temp
            if None in (settings.min_temp, settings.max_temp):
                span = f"{self.name} spans {coldest:g} to {hottest:g} K"
                self.findings.approximated(self.source, f"{span}. Give it a <min_temp> and a <max_temp>.")
            self._heat = HeatSignature(texture, coldest, hottest)

    def start(self) -> None:
        if self._heat is not None:
            for visual in visuals_under(self):
                set_heat(visual, self._heat)


@dataclass(frozen=True, kw_only=True)
class RangeSettings:
    min_temp: float = setting(0.0, unit="K", doc="Anything colder reads this.")
    max_temp: float = setting(inf, unit="K", above=0, doc="Anything hotter reads this.")
    resolution: float = setting(0.01, unit="K", above=0, doc="What one count of a pixel stands for.")


class ThermalCamera(Camera):
    """Temperatures, in counts of 0.01 K unless its plugin says otherwise: `mono16`, or `mono8` for the format `L8`."""

    types = ("thermal", "thermal_camera")
    Errors = ErrorSettings
    range = RangeSettings()

    def described_noises(self) -> dict[str, Noise]:
        return {"temperature": self.settings.view.noise}

    def publish(self, outlet: Outlet, imager: Imager) -> None:
        encoding, kind = ("mono8", np.uint8) if imager.encoding == "mono8" else ("mono16", np.uint16)
        self.offer_image(
            outlet, imager, outlet.settings.topic, encoding, partial(self._counts, imager, kind), "visuals"
        )
        self.offer_info(outlet, imager, outlet.settings.info_topic)

    def preview(self, imager: Imager) -> Pixels:
        return false_color(self._kelvin(imager))

    def _counts(self, imager: Imager, kind: type[np.uint8 | np.uint16]) -> Pixels:
        counts: Pixels = np.rint(self._kelvin(imager) / self.range.resolution).clip(0, np.iinfo(kind).max).astype(kind)
        return counts

    def _kelvin(self, imager: Imager) -> Pixels:
        shared, visuals = renderer_of(self.sim), imager.layer("visuals")
        if "heat" not in shared.derived:
            shared.derived["heat"] = self._tables(shared)
        coldest, spans, signatures = shared.derived["heat"]
        kelvin = coldest.take(visuals)
        if signatures:
            unlit = self.sim.runtime.follower("heat signatures", partial(SharedRenderer, self.sim))
            unlit.show(signatures)
            shades = imager.render(unlit.renderer, imager.pose, color=True, antialias=False, supersampling=1).color
            assert shades is not None
            kelvin += spans.take(visuals) * (shades[..., 0] / np.float32(255))
        return image_noise.noisy_values(self, kelvin, "temperature").clip(self.range.min_temp, self.range.max_temp)

    def _tables(self, shared: SharedRenderer) -> tuple[Pixels, Pixels, dict[tuple[str, str], object]]:
        """Return each visual's least temperature and its span, and the edits that make a renderer show signatures."""
        looks, air = self.sim.runtime.looks, self.world.atmosphere.temperature
        coldest, spans = (
            np.full(len(shared.visuals) + 1, air, np.float32),
            np.zeros(len(shared.visuals) + 1, np.float32),
        )
        edits: dict[tuple[str, str], object] = {}
        for index, (name, _, visual) in enumerate(shared.visuals):
            heat = looks.get(("heat", name), air)
            if isinstance(heat, HeatSignature):
                coldest[index], spans[index] = heat.coldest, heat.hottest - heat.coldest
                unlit = Material(texture=heat.texture, lighting=False)
                edits["visual", name] = replace(visual, material=unlit, transparency=0.0)
            else:
                coldest[index] = heat
        if edits:
            edits = {**looks, **edits, ("ambience", ""): replace(self.world.ambience, fog=None, shadows=False)}
        return coldest, spans, edits


class ThermalRange(Plugin):
    """Sets the range and resolution of the thermal camera that it stands in."""

    Settings = RangeSettings
    spellings = (Spelling("gz-sim", "gz-sim-thermal-sensor-system", name="ThermalSensor"),)

    def setup(self) -> None:
        camera = self.sim.plugins.get(self.host)
        if self.settings.min_temp >= self.settings.max_temp:
            raise InputError("its <min_temp> must be below its <max_temp>.")
        if isinstance(camera, ThermalCamera):
            camera.range = self.settings
        else:
            self.findings.ignored(self.source, f"{self.name} does nothing: it belongs inside a thermal <sensor>.")
