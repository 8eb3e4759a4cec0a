"""Lights the browser's scene with a world's own lights, or evenly."""

from collections.abc import Sequence
from math import log, pi
from typing import Any, NamedTuple

import numpy as np
from viser import SceneApi

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import LightDescription
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings

MOST_LIGHTS, MOST_SHADOWS = 16, 4
"""Every light is a term in every shader, and a shadow takes one to three of a shader's sixteen textures."""
_FULL = 2.6
"""The browser's intensity for a light of 1. It would be π, but for the browser's tone mapping."""


class Lamp(NamedTuple):
    """A light, with the name of the node that carries it, which is empty for the world, and that node's first pose."""

    light: LightDescription
    node: str = ""
    world_from_node: Pose = IDENTITY


def _even(direction: tuple[float, float, float], intensity: float, *, shadows: bool) -> Lamp:
    return Lamp(
        LightDescription(name="", type="directional", direction=direction, intensity=intensity, cast_shadows=shadows)
    )


_EVEN_LAMPS = (_even((2, 4, -7), 0.65, shadows=True), _even((-3, -2, -1), 0.2, shadows=False))
_EVEN_AMBIENCE = Ambience(ambient=(0.52, 0.52, 0.52, 1.0))


class Lighting:
    """The light nodes of a scene. A world that has no light is lit evenly."""

    def __init__(self, scene: SceneApi, findings: Findings) -> None:
        self._scene, self._findings = scene, findings
        self._world: tuple[Sequence[Lamp], Ambience] = ((), _EVEN_AMBIENCE)
        self._own, self._shadows = True, False
        self._drawn: dict[str, tuple[Lamp, bool]] = {}
        scene.configure_environment_map(None)  # this and shadows are most of the work of a browser with no GPU
        scene.configure_default_lights(False, cast_shadow=False)
        self._ambient = scene.add_light_ambient("/ambient")

    def show(self, lamps: Sequence[Lamp], ambience: Ambience) -> None:
        """Take a world's lights as they now are. Only those that have changed are sent."""
        lamps = sorted(lamps, key=lambda lamp: lamp.light.type != "directional")
        for lamp in lamps[MOST_LIGHTS : MOST_LIGHTS + 1]:
            message = f"the viewer draws {MOST_LIGHTS} lights, and none from {lamp.light.name!r} on. Cameras see all."
            self._findings.ignored(lamp.light.source, message, impact="appearance")
        self._world = (lamps[:MOST_LIGHTS], ambience)
        self._draw()

    def choose(self, *, own: bool, shadows: bool) -> None:
        """Say whether to use the world's `own` lights, and whether those that cast `shadows` do."""
        self._own, self._shadows = own, shadows
        self._draw()

    def _draw(self) -> None:
        lamps, ambience = self._world if self._own and self._world[0] else (_EVEN_LAMPS, _EVEN_AMBIENCE)
        self._ambient.color, self._ambient.intensity = _color_and_intensity(ambience.ambient)
        earlier, self._drawn = self._drawn, {}
        shadows_left = MOST_SHADOWS if self._shadows else 0
        for number, lamp in enumerate(lamps):
            # The browser aims a directional light from its node at the origin, so that hangs on no link.
            name = f"{'' if lamp.light.type == 'directional' else lamp.node}/light_{number}"
            self._drawn[name] = (lamp, casts := lamp.light.cast_shadows and shadows_left > 0)
            shadows_left -= casts
            if earlier.pop(name, None) != self._drawn[name]:
                self._add(name, lamp, casts)
        for name in earlier:
            if node := self._scene.get_handle_by_name(name):  # otherwise it has gone with its link
                node.remove()

    def _add(self, name: str, lamp: Lamp, casts: bool) -> None:
        """A light that is off stays, with no intensity, or each blink would have every shader compiled again."""
        light, (color, intensity) = lamp.light, _color_and_intensity(lamp.light.diffuse)
        options: dict[str, Any] = {
            "color": color,
            "intensity": intensity * light.intensity * light.on,
            "cast_shadow": casts,
        }
        if light.type == "directional":
            x, y, z = -(lamp.world_from_node @ light.pose).rotation @ light.direction
            self._scene.add_light_directional(name, position=(x, y, z), **options)
            return
        # The browser's lights fade by a power of the distance. Take the one that agrees at 1 m and at `far`.
        far = min(max(light.range / 2, 2.0), 5.0)
        near_loss, far_loss = (max(float(np.polyval(light.attenuation[::-1], at)), 1e-3) for at in (1.0, far))
        options["intensity"] /= near_loss
        options |= {"distance": min(light.range, 1e6), "decay": log(far_loss / near_loss, far)}
        options |= {"position": light.pose.xyz, "wxyz": light.pose.wxyz}
        if light.type == "point":
            self._scene.add_light_point(name, **options)
        else:
            inner, outer = (min(abs(angle), pi) / 2 for angle in light.spot[:2])  # each is the angle of a whole cone
            penumbra = max(1 - inner / outer, 0.0) if outer else 0.0
            self._scene.add_light_spot(name, angle=outer, penumbra=penumbra, direction=light.direction, **options)


def _color_and_intensity(color: Sequence[float]) -> tuple[tuple[int, int, int], float]:
    brightest = max(*color[:3], 0.0)
    red, green, blue = (round(255 * max(part, 0.0) / (brightest or 1.0)) for part in color[:3])
    return (red, green, blue), _FULL * brightest
