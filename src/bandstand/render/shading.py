"""Keeps what only colour needs. Each part is made when it is first wanted, and again after a change."""

from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.render.draw_list import Pieces
from bandstand.render.intersections import MESH
from bandstand.render.materials import Lights, Looks, air_of
from bandstand.render.ray_scene import Targets
from bandstand.render.surfaces import PlacedSurface
from bandstand.render.tables import Air, Paints
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import LightDescription, VisualDescription
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings


class Painter:
    def __init__(self, layout: Layout, pieces: Pieces, findings: Findings) -> None:
        self._pieces, self._findings, self._source = pieces, findings, layout.world.source
        self._world = len(layout.links)
        """The row of the poses that stands for the world."""
        self._positions, self._quaternions = np.zeros((self._world + 1, 3)), np.zeros((self._world + 1, 4))
        self._quaternions[:, 0] = 1
        self.ambience = layout.world.ambience
        self.lights = {light.name: (self._world, light) for light in layout.world.lights}
        """Each light, after the link that carries it."""
        for index, placed in enumerate(layout.links):
            self.lights |= {scoped(placed.name, light.name): (index, light) for light in placed.link.lights}

        self._looks: Looks | None = None
        self._restyled = set(range(len(pieces.visuals)))
        self._lighting: tuple[Lights, Air] | None = None
        self._casters: Targets | None = None
        self._lights_placed = self._casters_placed = False

    def move(self, positions: Array, quaternions: Array) -> None:
        self._positions[:-1], self._quaternions[:-1] = positions, quaternions
        self._lights_placed = self._casters_placed = False

    def set_light(self, name: str, light: LightDescription) -> None:
        self.lights[name] = (self.lights[name][0] if name in self.lights else self._world, light)
        self._lighting = None

    def set_ambience(self, ambience: Ambience) -> None:
        self.ambience, self._lighting = ambience, None
        self._restyled.update(range(len(self._pieces.visuals)))

    def restyle(self, index: int, visual: VisualDescription) -> None:
        before = self._pieces.opacities(index)
        self._pieces.restyle(index, visual)
        self._restyled.add(index)
        if self._pieces.opacities(index) != before:
            self._casters = None

    def paints(self) -> Paints:
        if self._looks is None:
            self._looks = Looks(self._pieces, self._findings)
        if self._restyled:
            self._looks.update(self._restyled, self.ambience)
            self._restyled = set()
        looks, (lights, air) = self._looks, self._lights_and_air()
        return Paints(looks.table, looks.attributes, looks.levels, looks.texels, lights.records, lights.frames, air)

    def casters(self) -> Any:
        """Return the tables of what casts shadows, or None if no light does."""
        if not self._lights_and_air()[0].cast_shadows:
            return None
        if self._casters is None:
            visuals = zip(self._pieces.links, self._pieces.visuals, strict=True)
            casting = [PlacedSurface(link, visual) for link, visual in visuals if visual.cast_shadows]
            self._casters, self._casters_placed = Targets(casting, self._findings, opaque_only=True), False
            # A sheet casts a shadow whichever way it faces. A solid casts none on what is inside it, as its facets are.
            self._casters.records["two_sided"] = self._casters.records["kind"] == MESH
        if not self._casters_placed:
            self._casters.move(self._positions, self._quaternions)
            self._casters_placed = True
        return self._casters.tables

    def _lights_and_air(self) -> tuple[Lights, Air]:
        if self._lighting is None:
            lights = Lights(list(self.lights.values()), self.ambience, self._findings)
            self._lighting, self._lights_placed = (lights, air_of(self.ambience, self._source, self._findings)), False
        if not self._lights_placed:
            self._lighting[0].move(self._positions, self._quaternions)
            self._lights_placed = True
        return self._lighting
