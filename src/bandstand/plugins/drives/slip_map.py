"""Lookup wheel slip, by which a picture of the ground changes the wheels' slip and friction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandstand.core.own_files import find_own_file
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.plugins.drives.slip import WheelSlip
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError

_NEUTRAL = 128


@dataclass(frozen=True, kw_only=True)
class SlipMapSettings:
    slip_map: str = setting(doc="A picture beside this file or on the search path. Its centre is the world's origin.")
    size_x: float = setting(unit="m", above=0, doc="Its width, along x.")
    size_y: float = setting(unit="m", above=0, doc="Its height, with y upwards.")
    wheel_link_name: tuple[str, ...] = setting(doc="A wheel of the model's wheel slip plugin. It may repeat.")
    slip_compliance_lateral_delta: float = setting(0.05, doc="For each level of red above 128.")
    slip_compliance_longitudinal_delta: float = setting(0.005, doc="For each level of green above 128.")
    friction_delta: float = setting(0.5, doc="Added to `mu` and `mu2` for each level of blue above 128.")


class LookupWheelSlip(Plugin):
    """Changes each wheel's slip compliance and friction by the colour of a map beneath it. Off the map they stay."""

    Settings = SlipMapSettings
    spellings = (Spelling("gz-sim", "gz-sim-lookup-wheel-slip-system", name="LookupWheelSlip"),)
    settings: SlipMapSettings
    state: dict[str, list[int]]
    """By how much the red, green and blue beneath each wheel were last above 128."""

    def setup(self) -> None:
        self.state, self._pixels = {}, self._read_map()
        self._wheels = {name: self.model.link(name) for name in self.settings.wheel_link_name}
        self._collisions = {name: link.description.collisions for name, link in self._wheels.items()}
        if self._pixels is not None:
            self.every(polling_rate(self), self._look)

    def _read_map(self) -> NDArray[np.uint8] | None:
        from PIL import Image

        name = self.settings.slip_map
        if (path := find_own_file(self, name)) is None:
            return None
        try:
            with Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF")) as image:
                if image.mode.startswith("I;16"):  # which Pillow would clip, and not scale
                    return np.dstack([(np.array(image) >> 8).astype(np.uint8)] * 3)
                return np.array(image.convert("RGB"))
        except Exception as error:  # Pillow's decoders raise errors of many kinds
            raise InputError(f"the slip map {name!r} is damaged, too large or no picture. Save it as a PNG.") from error

    def _look(self) -> None:
        assert self._pixels is not None
        settings, (height, width, _) = self.settings, self._pixels.shape
        for name, link in self._wheels.items():
            x, y, _ = link.pose.xyz
            column, row = round((0.5 + x / settings.size_x) * width), round((0.5 - y / settings.size_y) * height)
            if 0 <= column < width and 0 <= row < height:
                levels = [int(level) - _NEUTRAL for level in self._pixels[row, column]]
                if levels != self.state.get(name):
                    self.state[name] = levels
                    self._apply(name, *levels)

    def _apply(self, wheel: str, red: int, green: int, blue: int) -> None:
        settings, more = self.settings, blue * self.settings.friction_delta
        own = [each for each in self.sim.plugins.values() if isinstance(each, WheelSlip) and each.model is self.model]
        slip = next((each for each in own if any(one.link_name == wheel for one in each.settings.wheel)), None)
        if slip is None:
            self.findings.ignored(self.source, f"{self.name} leaves out {wheel!r}, which no wheel slip plugin names.")
            return
        deltas = red * settings.slip_compliance_lateral_delta, green * settings.slip_compliance_longitudinal_delta
        slip.add_compliance(wheel, *deltas)
        for each in self._collisions[wheel]:
            mu, mu2 = max(each.surface.mu + more, 0.0), max(each.surface.mu2 + more, 0.0)
            self._wheels[wheel].set_surface(collision=each.name, mu=mu, mu2=mu2)
