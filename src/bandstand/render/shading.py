"""The materials, lights and shadow casters of a renderer, made when first wanted and again after a change."""

from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.render.cutouts import Holes, cutouts_of
from bandstand.render.draw_list import DrawList
from bandstand.render.lights import Lights, haze_of
from bandstand.render.material_table import MaterialTable
from bandstand.render.ray_scene import RayScene
from bandstand.render.shadows import Shadows
from bandstand.render.surfaces import PlacedSurface
from bandstand.render.tables import Haze, ShadingTables
from bandstand.scene.dialect import Gazebo, is_for_gz_sim
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import LightDescription, VisualDescription
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings


class ShadingState:
    """Holds all that only colour needs, so that depth images never pay for it."""

    def __init__(self, layout: Layout, draw_list: DrawList, look: Gazebo, threads: int, findings: Findings) -> None:
        self.look, self._threads = look, threads
        self._for_gz_sim = look == "gz-sim" and is_for_gz_sim(layout.world)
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
        self._restyled: set[int] | None = set(range(len(draw_list.visuals)))
        """The visuals whose materials are out of date, or None if the table is up to date, sky and all."""
        self._lighting: tuple[Lights, Haze] | None = None
        self._casters: RayScene | None = None
        self._shadows: Shadows | None = None
        self._holes: dict[int, Holes] = {}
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
        self._restyled = set(range(len(self._draw_list.visuals)))

    def restyle(self, index: int, visual: VisualDescription) -> None:
        """Replace a visual with one of the same shape and pose."""
        before = self._draw_list.solidity(index)
        self._draw_list.restyle(index, visual)
        self._restyled = self._restyled or set()
        self._restyled.add(index)
        if self._draw_list.solidity(index) != before:
            self._casters = self._shadows = None

    def tables(self) -> ShadingTables:
        """Return the tables that the shading kernels read, brought up to date."""
        materials, (lights, haze) = self._material_table(), self._lights_and_haze()
        return ShadingTables(
            materials.table,
            materials.attributes,
            materials.levels,
            materials.texels,
            lights.records,
            lights.frames,
            haze,
            self.look == "gz-sim",
        )

    def shadows(self) -> Any:
        """Return the tables that shadows are looked up in, or None if no light casts any."""
        lights = self._lights_and_haze()[0]
        if not lights.cast_shadows:
            return None
        holes = self._material_table().holes
        if self._casters is None or holes.keys() != self._holes.keys():
            self._casters, self._shadows = self._casters_with(holes), None
        if self._shadows is None or holes != self._holes:
            cutouts, self._holes = cutouts_of(self._casters, self._draw_list, holes), dict(holes)
            self._shadows, self._casters_placed = Shadows(self._casters, cutouts, lights, self._threads), False
        if not self._casters_placed:
            self._shadows.move(self._positions, self._quaternions)
            self._casters_placed = True
        return self._shadows.tables()

    def _casters_with(self, holes: dict[int, Holes]) -> RayScene:
        """Return the visuals that cast shadows. A solid with holes is its triangles, which have texture coordinates."""
        draw_list = self._draw_list
        casting = [index for index, visual in enumerate(draw_list.visuals) if visual.cast_shadows]
        holed = {place for place, index in enumerate(casting) if any(row in holes for row in draw_list.rows[index])}
        surfaces = [PlacedSurface(draw_list.links[index], draw_list.visuals[index]) for index in casting]
        return RayScene(surfaces, self._findings, opaque_only=self.look == "Classic", faceted=holed)

    def _material_table(self) -> MaterialTable:
        if self._materials is None:
            self._materials = MaterialTable(self._draw_list, self.look, self._findings, for_gz_sim=self._for_gz_sim)
        if self._restyled is not None:
            self._materials.update(self._restyled, self.ambience)
            self._restyled = None
        return self._materials

    def _lights_and_haze(self) -> tuple[Lights, Haze]:
        if self._lighting is None:
            if self.ambience.sky:
                message = "the sky is drawn here in the colours of Gazebo's own, with no time of day."
                self._findings.approximated(self._source, message, impact="appearance")
            lights = Lights(list(self.lights.values()), self.ambience, self.look)
            self._lighting = lights, haze_of(self.ambience, self._source, self._findings)
            self._lights_placed = self._casters_placed = False
            if self._shadows and not self._shadows.take(lights):
                self._shadows = None
        if not self._lights_placed:
            self._lighting[0].move(self._positions, self._quaternions)
            self._lights_placed = True
        return self._lighting
