"""Lights that blink."""

from dataclasses import dataclass
from typing import NamedTuple

from bandstand.core.handles.appearance import Light, Visual
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.plugins.polling import polling_rate
from bandstand.scene.node import Node
from bandstand.scene.values import parse_numbers
from bandstand.support.errors import InputError, suggest

_Color = tuple[float, ...]
_DARK = (0.0, 0.0, 0.0)


def _color(node: Node) -> _Color:
    return tuple(parse_numbers(node.text, 4 if len(node.text.split()) > 3 else 3, "<color>", node.source)[:3])


@dataclass(frozen=True, kw_only=True)
class Flash:
    """A ``<block>`` element."""

    duration: float = setting(0.0, unit="s", at_least=0, doc="For which the light is on.")
    interval: float = setting(0.0, unit="s", at_least=0, doc="For which it is then off.")
    color: Node | None = setting(None, doc="Red, green and blue, from 0 to 1. By default, its own.")


@dataclass(frozen=True, kw_only=True)
class FlashingLight(Flash):
    """A ``<light>`` element."""

    id: str = setting(doc="Its link and its name, as `LINK/LIGHT`.")
    enable: bool | None = setting(None, doc="Whether it flashes, or stays dark. By default, as the plugin says.")
    block: tuple[Flash, ...] = setting((), doc="One flash of several, in place of the light's own. It may repeat.")


@dataclass(frozen=True, kw_only=True)
class FlashLightSettings:
    light: tuple[FlashingLight, ...] = setting((), doc="It may repeat.")
    enable: bool = setting(True, doc="Whether the lights flash, or stay dark.")
    glows: bool = setting(False, doc="Whether a visual with the light's name glows with it.")


class _Lamp(NamedTuple):
    light: Light | None
    visual: Visual | None
    flashes: tuple[Flash, ...]
    colors: list[_Color | None]
    light_color: _Color
    visual_color: _Color
    emissive: _Color
    transparency: float


class FlashLight(Plugin):
    """Switches a model's lights on and off in a repeating pattern. An LED's visual glows with its light."""

    Settings = FlashLightSettings
    spellings = (
        Spelling("Classic", "libFlashLightPlugin.so", same("light", "enable")),
        Spelling("Classic", "libLedPlugin.so", same("light", "enable"), {"glows": True}),
    )
    settings: FlashLightSettings
    state: dict[int, int | None]
    """The flash that each lamp shows, or None while it is dark."""

    def setup(self) -> None:
        self.state, self._lamps = {}, [self._lamp(each) for each in self.settings.light]
        self.every(polling_rate(self), self._blink)

    def start(self) -> None:
        self._blink()

    def _lamp(self, described: FlashingLight) -> _Lamp:
        link, _, name = described.id.rpartition("/")
        name = f"{self.model.link(link.replace('/', '::')).name}::{name}"
        light, visual = self.sim.lights.get(name), self.sim.visuals.get(name) if self.settings.glows else None
        if light is None and visual is None:
            raise InputError(f"there is no light {name!r}. {suggest(name, self.sim.lights)}")
        enabled = self.settings.enable if described.enable is None else described.enable
        flashes = (described.block or (described,)) if enabled else ()
        colors = [_color(each.color) if each.color else None for each in flashes]
        looks = (visual.color, visual.emissive, visual.transparency) if visual else (_DARK, _DARK, 0.0)
        return _Lamp(light, visual, flashes, colors, light.color if light else _DARK, *looks)

    def _blink(self) -> None:
        for index, lamp in enumerate(self._lamps):
            if (flash := _flash_at(lamp.flashes, self.sim.time)) == self.state.get(index, -1):
                continue
            self.state[index], color = flash, None if flash is None else lamp.colors[flash]
            if lamp.light:
                lamp.light.set(on=flash is not None, color=color or lamp.light_color)
            if lamp.visual and flash is None:
                lamp.visual.set(emissive=_DARK, transparency=lamp.transparency)
            elif lamp.visual:
                lamp.visual.set(color=color or lamp.visual_color, emissive=color or lamp.emissive, transparency=0.0)


def _flash_at(flashes: tuple[Flash, ...], time: float) -> int | None:
    """Return the index of the flash that is lit at a time, if one is. A pattern of no length is steady."""
    if not (period := sum(each.duration + each.interval for each in flashes)):
        return 0 if flashes else None
    time = (time + 1e-9) % period
    for index, flash in enumerate(flashes):
        if 0 <= time < flash.duration:
            return index
        time -= flash.duration + flash.interval
    return None
