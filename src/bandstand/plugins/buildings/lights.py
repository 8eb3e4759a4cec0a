"""Lights and visuals that blink."""

from dataclasses import dataclass, field
from math import inf
from typing import ClassVar, NamedTuple

from bandstand.core.handles.appearance import Light, Visual
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.geometry.material import Color
from bandstand.plugins.polling import Watch, polling_rate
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


@dataclass(slots=True)
class FlashLightState:
    """The flash that each lamp shows, or None while it is dark, and whether one is about to switch."""

    shown: dict[int, int | None] = field(default_factory=dict)
    near: bool = False


class FlashLight(Plugin):
    """Switches a model's lights on and off in a repeating pattern. An LED's visual glows with its light."""

    Settings = FlashLightSettings
    spellings = (
        Spelling("Classic", "libFlashLightPlugin.so", same("light", "enable")),
        Spelling("Classic", "libLedPlugin.so", same("light", "enable"), {"glows": True}),
    )
    settings: FlashLightSettings
    state: FlashLightState

    def setup(self) -> None:
        self.state, self._lamps = FlashLightState(), [self._lamp(each) for each in self.settings.light]
        self._watch = Watch(self, self._blink)

    def start(self) -> None:
        self._watch.look()

    def restored(self) -> None:
        self._watch.restored()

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

    def _blink(self, ahead: float) -> bool:
        near, shown = False, self.state.shown
        for index, lamp in enumerate(self._lamps):
            flash, left = _flash_at(lamp.flashes, self.sim.time)
            near |= left < ahead - self.sim.step_size
            if flash == shown.get(index, -1):
                continue
            shown[index], color = flash, None if flash is None else lamp.colors[flash]
            if lamp.light:
                lamp.light.set(on=flash is not None, color=color or lamp.light_color)
            if lamp.visual and flash is None:
                lamp.visual.set(emissive=_DARK, transparency=lamp.transparency)
            elif lamp.visual:
                lamp.visual.set(color=color or lamp.visual_color, emissive=color or lamp.emissive, transparency=0.0)
        return near


def _flash_at(flashes: tuple[Flash, ...], time: float) -> tuple[int | None, float]:
    """Return the index of the flash that is lit at a time, if one is, and the seconds for which that lasts.

    A pattern of no length is steady.
    """
    if not (period := sum(each.duration + each.interval for each in flashes)):
        return 0 if flashes else None, inf
    time = (time + 1e-9) % period
    for index, flash in enumerate(flashes):
        if time < flash.duration:
            return index, flash.duration - time
        if (time := time - flash.duration - flash.interval) < 0:
            break
    return None, -time


@dataclass(frozen=True, kw_only=True)
class BlinkVisualSettings:
    color_a: Color = setting((1.0, 0.0, 0.0, 1.0), at_least=0, at_most=1, doc="Red, green, blue and opacity at first.")
    color_b: Color = setting((0.0, 0.0, 0.0, 1.0), at_least=0, at_most=1, doc="The same, half a period later.")
    period: float = setting(1.0, unit="s", above=0, doc="From the first colour to the second, and back.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {
        "use_wall_time": NoEffect("It blinks in simulated time.", only=("false", "0"))
    }


class BlinkVisual(Plugin):
    """Fades the visual that holds it from one colour to another and back."""

    Settings = BlinkVisualSettings
    spellings = (Spelling("Classic", "libBlinkVisualPlugin.so"),)
    settings: BlinkVisualSettings

    def setup(self) -> None:
        if self.host not in self.sim.visuals:
            raise InputError("it belongs inside a <visual>.")
        self.every(polling_rate(self), self.start)

    def start(self) -> None:
        settings = self.settings
        share = 1 - abs(2 * (self.sim.time / settings.period % 1) - 1)
        *color, opacity = (a + (b - a) * share for a, b in zip(settings.color_a, settings.color_b, strict=True))
        self.sim.visual(self.host).set(color=color, transparency=1 - opacity)
