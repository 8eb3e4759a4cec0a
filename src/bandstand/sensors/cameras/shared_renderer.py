"""The renderer that cameras share. Nothing is built, and Numba is not loaded, until one first looks."""

from typing import Any

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array
from bandstand.scene.layout import Layout
from bandstand.sensors.ray_casting import Surfaces
from bandstand.support.errors import Findings


class SharedRenderer:
    """A renderer that follows the links, and the edits of lights and visuals. If `traced`, it is a path tracer."""

    def __init__(
        self,
        sim: Simulation,
        layout: Layout,
        findings: Findings,
        surfaces: Surfaces = "visuals",
        *,
        traced: bool = False,
    ) -> None:
        from bandstand.physics.collided import as_collided
        from bandstand.render.renderer import Renderer
        from bandstand.sensors.deformables import Deformables

        drawn = as_collided(layout) if surfaces == "collisions" else layout
        moving = Deformables.of(sim)
        deforming = [*(moving.skins if surfaces == "visuals" else ()), *moving.soft_bodies]
        kind = Renderer
        if traced:
            from bandstand.render.photo.path_tracer import PathTracer

            kind = PathTracer
        self.renderer: Renderer = kind(drawn, findings, surfaces=surfaces, deforming=deforming)
        self.layout, self.visuals = layout, self.renderer.visuals
        """The visuals are as described, in the order in which images number them."""
        self.derived: dict[str, Any] = {}
        """Tables that cameras make from the visuals and the edits. They go when an edit comes."""
        self._indices: dict[str, list[int]] = {}
        for index, placed in enumerate(self.visuals if surfaces == "visuals" else ()):
            self._indices.setdefault(placed.name, []).append(index)
        self._lights = dict(self.renderer.lights)
        self._shown: dict[tuple[str, str], Any] = {}

    def move(self, positions: Array, quaternions: Array) -> None:
        """Take every link's pose in the world, in the layout's order."""
        self.renderer.move(positions, quaternions)

    def show(self, looks: dict[tuple[str, str], Any]) -> None:
        """Apply the edits that are new, and undo those that are gone."""
        if looks == self._shown:
            return
        for key in {**self._shown, **looks}:
            if looks.get(key) != self._shown.get(key):
                self._apply(*key, looks.get(key))
        self._shown, self.derived = dict(looks), {}

    def _apply(self, kind: str, name: str, edit: Any) -> None:
        if kind == "ambience":
            self.renderer.set_ambience(edit or self.layout.world.ambience)
        elif kind == "light" and name in self._lights:
            self.renderer.set_light(name, edit or self._lights[name])
        elif kind == "visual":
            for index in self._indices.get(name, ()):
                visual = edit or self.visuals[index].visual
                self.renderer.set_material(index, visual.material, transparency=visual.transparency)


def renderer_of(sim: Simulation, surfaces: Surfaces = "visuals") -> SharedRenderer:
    """Return a simulation's renderer, with every link, light and visual as it is now."""
    found = sim.runtime.follower(
        ("renderer", surfaces), lambda layout, findings: SharedRenderer(sim, layout, findings, surfaces)
    )
    found.show(sim.runtime.looks)
    return found
