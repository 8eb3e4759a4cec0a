"""Lens flare, which a light adds to a camera's image once the scene is rendered."""

from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from bandstand.core.handles.appearance import current
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Array, Pose, Vector, rotate
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.flare_pattern import FlarePattern
from bandstand.sensors.cameras.imager import Imager, Pixels
from bandstand.sensors.cameras.lenses import WideLens
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.sensors.ray_casting import ray_caster
from bandstand.support.errors import suggest

_FAR_AWAY = 1e5
"""The metres to a directional light."""
_GLARE = 0.05
"""How far to each side of a light things dim its flare, in half images, at a scale of 1."""
_BEYOND_THE_EDGE = 1.75
"""In half widths from the centre: how far outside a wide lens's image a light still flares."""


@dataclass(frozen=True, kw_only=True)
class LensFlareSettings:
    light_name: str = setting("", doc="By default the first light, or in Classic the first directional one.")
    scale: float = setting(1.0, at_least=0, doc="The size of the glow about the light.")
    color: Vector = setting((1.4, 1.2, 1.0), at_least=0, doc="Multiplies the flare's red, green and blue.")
    occlusion_steps: float = setting(
        10.0, at_least=0, at_most=100, doc="The rays, each way, that find how much of the light is hidden."
    )


class LensFlare(Plugin):
    """Adds a light's glow, and its reflections within the lens, to the images of the camera that holds it."""

    Settings = LensFlareSettings
    spellings = (
        Spelling("gz-sim", "gz-sim-lens-flare-system", name="LensFlare"),
        Spelling("Classic", "libLensFlareSensorPlugin.so"),
    )
    settings: LensFlareSettings

    def setup(self) -> None:
        if not self._imagers():
            self.findings.ignored(self.source, f"{self.name} does not run: it belongs inside a camera's <sensor>.")
            return
        self._classic = self.sim.runtime.dialect_of(self.name) == "Classic"
        if self._light() is None:
            named = self.settings.light_name
            wanted = f"light {named!r}" if named else "directional light" if self._classic else "light"
            message = f"{self.name} adds no flare while the world has no {wanted}."
            self.findings.ignored(self.source, f"{message} {suggest(named, self.sim.lights) if named else ''}".strip())
        self.world_changed()

    def world_changed(self) -> None:
        """A camera whose settings change is made anew, with new imagers."""
        for imager in self._imagers():
            if self.name not in imager.overlays:
                pattern = FlarePattern(
                    imager.view.width, imager.view.height, self.settings.color, srgb=not self._classic
                )
                imager.overlays[self.name] = partial(self._flared, imager, pattern)

    def close(self) -> None:
        for imager in self._imagers():
            imager.overlays.pop(self.name, None)

    def _imagers(self) -> list[Imager]:
        camera = self.sim.plugins.get(self.host)
        return camera.imagers if isinstance(camera, Camera) else []

    def _light(self) -> str | None:
        lights, named = self.sim.lights, self.settings.light_name
        if named:
            return next((name for name in (named, f"{self.model.name}::{named}") if name in lights), None)
        return next((name for name in lights if not self._classic or current(lights[name]).type == "directional"), None)

    def _flared(self, imager: Imager, pattern: FlarePattern, pixels: Pixels) -> Pixels:
        if (point := self._point(imager)) is None:
            return pixels
        lens = imager.lens
        if not isinstance(lens, WideLens) and point[2] < lens.pinhole.near:
            return pixels
        place = lens.project(point[None])[0]
        if isinstance(lens, WideLens):
            reach = np.hypot(place[0] - lens.pinhole.cx, place[1] - lens.pinhole.cy)
            if not reach <= _BEYOND_THE_EDGE * lens.pinhole.width / 2:
                return pixels
        return pattern.added_to(pixels, place, self.settings.scale * self._share_in_sight(imager, point))

    def _point(self, imager: Imager) -> Array | None:
        """Return where the light is in an imager's optical frame, if there is one and it is on."""
        if (name := self._light()) is None or not (light := current(self.sim.lights[name])).on:
            return None
        link = name.rpartition("::")[0]
        carrier = self.sim.link(link).pose if link in self.sim.runtime.layout.link_index else IDENTITY
        optical_from_light: Pose = (imager.pose @ OPTICAL).inverse() @ carrier @ light.pose
        if light.type != "directional":
            return optical_from_light.position
        way = np.array(rotate(optical_from_light.wxyz, light.direction))
        return np.asarray(-_FAR_AWAY / float(np.linalg.norm(way) or 1.0) * way)

    def _share_in_sight(self, imager: Imager, point: Array) -> float:
        """Return the share of a grid of rays about a light that pass all visuals, or 0 if its centre is hidden."""
        steps, camera, distance = self.settings.occlusion_steps, imager.lens.pinhole, float(np.linalg.norm(point))
        if not (steps and distance):
            return 1.0
        if isinstance(imager.lens, WideLens):
            centre = point / distance
            sides = np.linalg.svd(centre[None])[2][1:]
        else:
            centre = point / point[2]
            sides = np.array([(camera.width / 2 / camera.fx, 0, 0), (0, -camera.height / 2 / camera.fy, 0)])
        offsets = _GLARE * self.settings.scale * (2 * np.arange(ceil(steps)) / steps - 1)
        grid = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
        rays = np.vstack([centre, centre + grid @ sides])
        rays = (rays / np.linalg.norm(rays, axis=1, keepdims=True)).astype(np.float32)
        caster, mask = ray_caster(self.sim, "visuals"), imager.view.visibility_mask
        clear = np.isinf(caster.cast(imager.pose @ OPTICAL, rays, camera.near, distance, visibility_mask=mask))
        return float(clear[0] * clear[1:].mean())
