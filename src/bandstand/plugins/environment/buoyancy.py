"""The buoyancy plugins, which float links in a fluid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector
from bandstand.scene.mass import inertial_of
from bandstand.scene.model import Collision
from bandstand.scene.shapes import Heightmap, Mesh, Plane, Polyline, Sphere
from bandstand.scene.triangles import surface
from bandstand.support.errors import Findings, suggest


@dataclass(frozen=True, kw_only=True)
class Layer:
    """A ``<density_change>`` element."""

    above_depth: float = setting(0.0, unit="m", doc="The world's z at which it begins.")
    density: float = setting(0.0, unit="kg/m³", at_least=0, doc="Of the fluid above that.")


@dataclass(frozen=True, kw_only=True)
class BuoyancySettings:
    density: float = setting(
        1000.0,
        tag=("uniform_fluid_density", "graded_buoyancy/default_density"),
        unit="kg/m³",
        at_least=0,
        doc="Of the fluid, below any layer.",
    )
    layers: tuple[Layer, ...] = setting((), tag="graded_buoyancy/density_change", doc="A level layer. It may repeat.")
    enable: tuple[str, ...] = setting((), doc="The scoped name of a model or link that floats. Without any, all do.")


class Buoyancy(Plugin):
    """Fills the world with a fluid, uniform or in layers, which each link displaces with its collisions."""

    Settings = BuoyancySettings
    spellings = (Spelling("gz-sim", "gz-sim-buoyancy-system", name="Buoyancy"),)
    needs_model = False
    settings: BuoyancySettings

    def setup(self) -> None:
        names = [link.name for link in self._links()]
        for wanted in self.settings.enable:
            if not any(_within(name, [wanted]) for name in names):
                message = f"{self.name} enables {wanted!r}, which is not in the world unless it is spawned."
                self.findings.ignored(self.source, f"{message} {suggest(wanted, [*self.sim.models, *names])}")

    def start(self) -> None:
        self.world_changed()

    def world_changed(self) -> None:
        enabled = self.settings.enable
        links = [link for link in self._links() if not enabled or _within(link.name, enabled)]
        _float(self, links, self.settings.density, self.settings.layers, {})

    def _links(self) -> list[Link]:
        return [link for model in self.sim.models.values() for link in model.links.values()]


@dataclass(frozen=True, kw_only=True)
class Displacement:
    """A ``<link>`` element, which gives a link's volume outright."""

    name: str = setting(tag="@name", doc="The link's.")
    volume: float = setting(unit="m³", above=0, doc="What it displaces.")
    center_of_volume: Vector = setting(unit="m", doc="In the link's frame.")


@dataclass(frozen=True, kw_only=True)
class ModelBuoyancySettings:
    fluid_density: float = setting(999.1026, unit="kg/m³", at_least=0, doc="Of the fluid.")
    link: tuple[Displacement, ...] = setting((), doc="A link's volume, in place of its collisions'. It may repeat.")


class ModelBuoyancy(Plugin):
    """Immerses one model in a uniform fluid."""

    Settings = ModelBuoyancySettings
    spellings = (Spelling("Classic", "libBuoyancyPlugin.so"),)
    settings: ModelBuoyancySettings

    def start(self) -> None:
        self.world_changed()

    def world_changed(self) -> None:
        given = {self.model.link(each.name).name: each for each in self.settings.link}
        _float(self, self.model.links.values(), self.settings.fluid_density, (), given)


def _within(name: str, scopes: Iterable[str]) -> bool:
    return any(f"{name}::".startswith(f"{scope}::") for scope in scopes)


def _float(
    plugin: Plugin, links: Iterable[Link], density: float, layers: Sequence[Layer], given: Mapping[str, Displacement]
) -> None:
    from bandstand.physics.effect_records import packed
    from bandstand.plugins.environment.water_kernels import DisplacingSolid, Fluid, FluidSurface, buoy

    surfaces = []
    for layer in sorted(layers, key=lambda each: each.above_depth):
        surfaces.append(FluidSurface(layer.above_depth, density - layer.density))
        density = layer.density
    values = packed(Fluid(plugin.world.gravity, density, len(surfaces)), surfaces)
    moving = [link for link in links if not link.static]
    for row, link in enumerate(moving):
        if own := given.get(link.name):
            values += packed(DisplacingSolid(row, own.volume, own.center_of_volume, reach=0.0, triangles=0))
        else:
            for collision in link.description.collisions:
                values += _solid(row, collision, plugin.findings, cut=bool(layers))
    plugin.set_effect("buoyancy", buoy if moving else None, links=moving, values=values)


def _solid(row: int, collision: Collision, findings: Findings, *, cut: bool) -> list[float]:
    """Return a collision as the kernel reads it, or nothing if it has no volume. To be `cut`, it has triangles."""
    from bandstand.physics.effect_records import packed
    from bandstand.plugins.environment.water_kernels import DisplacingSolid

    shape, source, pose = collision.shape, collision.source, collision.pose
    if isinstance(shape, Plane | Heightmap):
        return []
    exact = None if isinstance(shape, Mesh | Polyline) else inertial_of(shape, 1.0, source, findings)
    if exact and (not cut or isinstance(shape, Sphere)):
        radius = shape.radius if isinstance(shape, Sphere) else 0.0
        return packed(DisplacingSolid(row, exact.mass, tuple(pose.apply(exact.center)), radius, triangles=0))

    from bandstand.geometry.solid import enclosing_triangles

    corners, closed = enclosing_triangles(*surface(shape, source, findings))
    volumes = np.linalg.det(corners) / 6
    if not (volume := float(volumes.sum())) > 0:
        return []
    if not closed:
        findings.approximated(source, f"collision {collision.name!r} is not closed, so it displaces its convex hull.")
    centre = volumes @ corners.sum(axis=1) / (4 * volume)
    true_volume = exact.mass if exact else volume  # a round shape's facets hold a little less than it does
    corners = (corners - centre) @ pose.rotation.T * (true_volume / volume) ** (1 / 3)
    kept = corners if cut else corners[:0]
    reach = np.linalg.norm(corners, axis=2).max()
    return [*packed(DisplacingSolid(row, true_volume, tuple(pose.apply(centre)), reach, len(kept))), *kept.ravel()]
