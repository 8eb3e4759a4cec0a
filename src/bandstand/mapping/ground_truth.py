"""Makes the true map of some solids, and scores another map against it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.geometry.pose import Array
from bandstand.mapping import arguments
from bandstand.mapping.grid import OccupancyGrid
from bandstand.mapping.log_odds import FREE, OCCUPIED
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.mapping.voxelisation import SolidMesh, bounds_of, filled
from bandstand.support.errors import InputError

Region = tuple[ArrayLike, ArrayLike]

_MARGIN = 2
"""Cells round the solids, where no region is given."""


@dataclass(frozen=True, slots=True)
class Score:
    """A map beside the truth, within the truth's bounds. Cells count as near if they touch, even at a corner."""

    coverage: float
    """The share of the true surface, where it borders free space, that is near an occupied cell."""
    occupied: int
    false_occupied: int
    """Occupied cells that are near nothing solid."""
    false_free: int
    """Free cells that are near no true free space."""


def map_of(solids: list[SolidMesh], resolution: float, region: Region | None) -> OccupancyMap:
    """Return the 3D map of solids, in a region or else in the box round them. `true_map` has the rules."""
    resolution = arguments.cell_size(resolution)
    first, shape = _cells(solids, resolution, region, 3)
    solid = filled(solids, first.astype(float) * resolution, resolution, shape)
    return OccupancyMap.from_array(solid, resolution, first * resolution)


def grid_of(
    solids: list[SolidMesh],
    resolution: float,
    heights: tuple[float, float],
    region: Region | None,
    start: ArrayLike | None,
) -> OccupancyGrid:
    """Return the 2D map of what solids fill between two heights. `true_grid` has the rules."""
    from scipy import ndimage

    resolution, (lowest, highest) = arguments.cell_size(resolution), np.clip(arguments.band(heights), -1e3, 1e3)
    within = [each for each in solids if each.vertices[:, 2].min() < highest and each.vertices[:, 2].max() > lowest]
    first, shape = _cells(within if bounds_of(within) else solids, resolution, region, 2)
    origin, cell = first * resolution, np.array([resolution, resolution, highest - lowest])
    solid = filled(within, np.append(origin, lowest), cell, (*shape, 1))[..., 0].T
    grid = OccupancyGrid(solid, resolution, origin)
    if start is not None:
        place = arguments.point(start, "the start", 2)
        if (state := grid.state(place)) != FREE:
            where = "inside an obstacle" if state == OCCUPIED else "outside the map"
            raise InputError(f"the start, {place.tolist()}, is {where}. Give a place where a robot could stand.")
        areas = ndimage.label(~solid)[0]
        reached = areas == areas[tuple(((place - origin) / resolution).astype(int)[::-1])]
        grid.probabilities[~_near(reached)] = np.nan
        grid.probabilities[~reached & ~solid] = np.nan
    return grid


def score(found: OccupancyMap | OccupancyGrid, truth: OccupancyMap | OccupancyGrid) -> Score:
    """Compare a map with the true one. Both are 3D and of one resolution, or both are 2D.

    Args:
        found: The map to judge.
        truth: In the same frame, as `true_map` or `true_grid` makes it.

    Returns:
        How much of the true surface was found, and how many cells are wrong.
    """
    from scipy import ndimage

    states: NDArray[np.int8]
    if isinstance(found, OccupancyGrid) and isinstance(truth, OccupancyGrid):
        true_states = truth.states
        centres = OccupancyGrid(np.zeros(true_states.shape), truth.resolution, truth.origin, yaw=truth.yaw).free()
        states = found.state(centres).reshape(true_states.shape)
    elif isinstance(found, OccupancyMap) and isinstance(truth, OccupancyMap) and found.resolution == truth.resolution:
        states = true_states = np.empty((0, 0, 0), np.int8)
        if bounds := truth.bounds:
            first, last = bounds[0] + truth.resolution / 2, bounds[1] - truth.resolution / 2  # the centres of cells
            states, true_states = (each.state_field(np.minimum(first, last), last) for each in (found, truth))
    else:
        raise InputError(f"cannot score {found!r} by {truth!r}. Give two 3D maps of one resolution, or two grids.")
    occupied, solid, open_space = states == OCCUPIED, true_states == OCCUPIED, true_states == FREE
    exposed = solid & ndimage.binary_dilation(open_space)
    return Score(
        coverage=float(_near(occupied)[exposed].mean()) if exposed.any() else 1.0,
        occupied=int(occupied.sum()),
        false_occupied=int((occupied & ~_near(solid)).sum()),
        false_free=int(((states == FREE) & solid & ~_near(open_space)).sum()),
    )


def _near(cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    from scipy import ndimage

    return np.asarray(ndimage.maximum_filter(cells, 3))


def _cells(
    solids: list[SolidMesh], resolution: float, region: Region | None, width: int
) -> tuple[NDArray[np.int64], tuple[int, ...]]:
    """Return the first cell of a region, or of the box round the solids, and how many it spans."""
    box: tuple[ArrayLike | Array, ...] | None = bounds_of(solids) if region is None else region
    if box is None:
        raise InputError("the world has no shapes to map, or only planes. Give a region, or map other surfaces.")
    if len(box) != 2:
        raise InputError(f"a region is a lower and an upper corner, not {region!r}.")
    lower, upper = (arguments.point(corner, "a corner of the region", width) / resolution for corner in box)
    margin = _MARGIN if region is None else 0
    first, stop = np.floor(lower + 1e-6) - margin, np.ceil(upper - 1e-6) + margin
    if (first >= stop).any():
        raise InputError(f"a region's first corner must be below its second on every axis, unlike in {region!r}.")
    shape = arguments.dense_shape(stop - first)
    return first.astype(np.int64), shape
