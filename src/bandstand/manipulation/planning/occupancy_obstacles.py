"""Turns the occupied cells of a map into obstacles for the planner."""

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.clearance_kernels import MapCells, PlacedGeoms, mark_cells_on
from bandstand.manipulation.planning.collision_geoms import DIRECTIONS, CollisionGeometry
from bandstand.mapping.occupancy import OccupancyMap

_BLOCK = 4
"""MapCells along each side."""

NO_CELLS = MapCells(
    np.empty((0, 3)), np.zeros(1, np.intp), np.empty((0, 3)), np.empty(0), 0.0, DIRECTIONS, np.empty((0, 0))
)


def unexplained(space: OccupancyMap, geometry: CollisionGeometry, bodies: PlacedGeoms, *, seen: bool) -> MapCells:
    """Return the occupied cells, but for those within half a cell of a geom, whose exact shape stands for them.

    Otherwise the cells of a table would bury whatever lies on it, and those of an object would keep the gripper off.
    The box of a seen object counts only if there is one.
    """
    cells = _blocked(space.occupied(), space.resolution, geometry)
    marks = np.zeros(len(cells.centres), bool)
    solid = ~geometry.terrains & (seen | (geometry.links != geometry.seen_link))
    mark_cells_on(bodies, cells, np.flatnonzero(solid), space.resolution / 2, marks)
    return _blocked(cells.centres[~marks], space.resolution, geometry)


def _blocked(centres: Array, resolution: float, geometry: CollisionGeometry) -> MapCells:
    if not len(centres):
        return NO_CELLS
    side = _BLOCK * resolution
    blocks = np.floor(centres / side)
    order = np.lexsort(blocks.T)
    centres, blocks = centres[order], blocks[order]
    starts = np.flatnonzero(np.append(True, np.diff(blocks, axis=0).any(axis=1)))
    lower, upper = np.minimum.reduceat(centres, starts), np.maximum.reduceat(centres, starts)
    middles, radii = (lower + upper) / 2, np.linalg.norm(upper - lower + resolution, axis=1) / 2
    return MapCells(
        centres, np.append(starts, len(centres)), middles, radii, resolution / 2, DIRECTIONS, geometry.supports
    )
