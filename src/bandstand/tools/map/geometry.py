"""Makes the true map of a world from its geometry, with no sensor."""

from collections.abc import Iterable, Sequence

from numpy.typing import ArrayLike

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array, Pose
from bandstand.mapping import ground_truth
from bandstand.mapping.grid import OccupancyGrid
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.mapping.voxelisation import SolidMesh, Surfaces, solids_of
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings
from bandstand.support.finding_lines import log_findings

HEIGHTS = (0.05, 0.5)


def true_map(
    sim: Simulation,
    resolution: float = 0.05,
    *,
    region: ground_truth.Region | None = None,
    surfaces: Surfaces = "collisions",
    without: Sequence[str] | None = None,
) -> OccupancyMap:
    """Map the world as it stands now: a cell is occupied if a surface passes through it or encloses it, and else free.

    Args:
        sim: The simulation. The map is in its world's frame.
        resolution: The width of a cell, in metres.
        region: A lower and an upper corner, in metres. By default, the box round all shapes but planes.
        surfaces: ``collisions``, ``visuals`` or ``both``.
        without: The models to leave out. By default, robots and actors.
    """
    solids = present_solids(sim, surfaces, without)
    log_findings(sim.runtime.findings.take_unshown())
    return ground_truth.map_of(solids, resolution, region)


def true_grid(
    sim: Simulation,
    resolution: float = 0.05,
    *,
    heights: tuple[float, float] = HEIGHTS,
    start: ArrayLike | None = None,
    region: ground_truth.Region | None = None,
    surfaces: Surfaces = "collisions",
    without: Sequence[str] | None = None,
) -> OccupancyGrid:
    """Make the 2D map of all that lies between two heights in the world as it stands now.

    Args:
        sim: The simulation. The map is in its world's frame.
        resolution: The width of a cell, in metres.
        heights: The lowest and the highest z of an obstacle, in metres.
        start: An x and a y, in metres. Whatever cannot be reached from there is unknown, as in a robot's own map.
        region: As for `true_map`. Any z is ignored.
        surfaces: As for `true_map`.
        without: As for `true_map`.
    """
    solids = present_solids(sim, surfaces, without)
    log_findings(sim.runtime.findings.take_unshown())
    return ground_truth.grid_of(solids, resolution, heights, region, start)


def present_solids(sim: Simulation, surfaces: Surfaces, without: Sequence[str] | None) -> list[SolidMesh]:
    """Return the shapes of the world as it stands now, but for some models, by default robots and actors."""
    runtime = sim.runtime
    names = robots(runtime.layout) if without is None else [without] if isinstance(without, str) else without
    left_out = [sim.model(name).name for name in names]
    return solids_at(runtime.layout, runtime.engine.link_poses(), surfaces, left_out, runtime.findings)


def solids_at(
    layout: Layout, poses: tuple[Array, Array], surfaces: Surfaces, without: Iterable[str], findings: Findings
) -> list[SolidMesh]:
    """Return the shapes of all links in the world, given their positions and quaternions, but for some models."""
    left_out = {index for name in without for index in layout.models[name].links}
    return [
        solid
        for index, placed in enumerate(layout.links)
        if index not in left_out
        for solid in solids_of(placed.link, surfaces, findings, Pose(poses[0][index], poses[1][index]))
    ]


def robots(layout: Layout) -> list[str]:
    """Name the models that move by themselves: scripted actors, and any not static with a sensor or a plugin."""
    sensing = {name.partition("::")[0] for name in layout.sensors}
    return [
        model.name
        for model in layout.world.models
        if (not model.static and (model.plugins or model.name in sensing))
        or any(plugin.filename == "bandstand-script" for plugin in model.plugins)
    ]
