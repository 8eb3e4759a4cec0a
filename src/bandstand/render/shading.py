"""The materials, lights and shadow casters of a renderer, made when first wanted and again after a change."""

from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.render.draw_list import DrawList
from bandstand.render.intersections import MESH
from bandstand.render.materials import Lights, MaterialTable, sky_and_fog_of
from bandstand.render.ray_scene import RayScene
from bandstand.render.surfaces import PlacedSurface
from bandstand.render.tables import ShadingTables, SkyAndFog
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import LightDescription, VisualDescription
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings


class ShadingState:
    """Holds all that only colour needs, so that depth images never pay for it."""

    def __init__(self, layout: Layout, draw_list: DrawList, findings: Findings) -> None:
        self._draw_list, self._findings, self._source = draw_list, findings, layout.world.source
        self._world = len(layout.links)
        """The row of the poses that stands for the world."""
        self._positions, self._quaternions = np.zeros((self._world + 1, 3)), np.zeros((self._world + 1, 4))
        self._quaternions[:, 0] = 1
        self.ambience = layout.world.ambience
        self.lights = {light.name: (self._world, light) for light in layout.world.lights}
        """Each light, after the link that carries it."""
        for index, placed in enumerate(layout.links):
            self.lights |= {scoped(placed.name, light.name): (index, light) for light in placed.link.lights}

        self._materials: MaterialTable | None = None
        self._restyled = set(range(len(draw_list.visuals)))
        self._lighting: tuple[Lights, SkyAndFog] | None = None
        self._casters: RayScene | None = None
        self._lights_placed = self._casters_placed = False

    def move(self, positions: Array, quaternions: Array) -> None:
        """Note the links' poses. Lights and shadow casters are placed when they are next needed."""
        self._positions[:-1], self._quaternions[:-1] = positions, quaternions
        self._lights_placed = self._casters_placed = False

    def set_light(self, name: str, light: LightDescription) -> None:
        """Replace a light on the same link, or add one with a new name to the world."""
        self.lights[name] = (self.lights[name][0] if name in self.lights else self._world, light)
        self._lighting = None

    def set_ambience(self, ambience: Ambience) -> None:
        """Replace the ambience. Every material is worked out again, since the ambient light is part of it."""
        self.ambience, self._lighting = ambience, None
        self._restyled.update(range(len(self._draw_list.visuals)))

    def restyle(self, index: int, visual: VisualDescription) -> None:
        """Replace a visual with one of the same shape and pose."""
        before = self._draw_list.opacities(index)
        self._draw_list.restyle(index, visual)
        self._restyled.add(index)
        if self._draw_list.opacities(index) != before:
            self._casters = None

    def tables(self) -> ShadingTables:
        """Return the tables that the shading kernels read, brought up to date."""
        if self._materials is None:
            self._materials = MaterialTable(self._draw_list, self._findings)
        if self._restyled:
            self._materials.update(self._restyled, self.ambience)
            self._restyled = set()
        materials, (lights, sky) = self._materials, self._lights_and_sky()
        return ShadingTables(
            materials.table,
            materials.attributes,
            materials.levels,
            materials.texels,
            lights.records,
            lights.frames,
            sky,
        )

    def casters(self) -> Any:
        """Return the tables of what casts shadows, or None if no light does."""
        if not self._lights_and_sky()[0].cast_shadows:
            return None
        if self._casters is None:
            visuals = zip(self._draw_list.links, self._draw_list.visuals, strict=True)
            casting = [PlacedSurface(link, visual) for link, visual in visuals if visual.cast_shadows]
            self._casters, self._casters_placed = RayScene(casting, self._findings, opaque_only=True), False
            # A sheet casts a shadow whichever way it faces. A solid casts none on what is inside it, as its facets are.
            self._casters.records["two_sided"] = self._casters.records["kind"] == MESH
        if not self._casters_placed:
            self._casters.move(self._positions, self._quaternions)
            self._casters_placed = True
        return self._casters.tables

    def _lights_and_sky(self) -> tuple[Lights, SkyAndFog]:
        if self._lighting is None:
            lights = Lights(list(self.lights.values()), self.ambience, self._findings)
            self._lighting = lights, sky_and_fog_of(self.ambience, self._source, self._findings)
            self._lights_placed = False
        if not self._lights_placed:
            self._lighting[0].move(self._positions, self._quaternions)
            self._lights_placed = True
        return self._lighting
