"""An occupancy map as obstacles."""

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.clearance_kernels import Bodies, Cells, mark_cells_on
from bandstand.manipulation.planning.collision_geoms import DIRECTIONS, Solids
from bandstand.mapping.occupancy import OccupancyMap

_BLOCK = 4
"""Cells along each side."""

NO_CELLS = Cells(np.empty((0, 3)), np.zeros(1, np.intp), np.empty((0, 4)), 0.0, DIRECTIONS, np.empty((0, 0)))


def unexplained(space: OccupancyMap, solids: Solids, bodies: Bodies) -> Cells:
    """Return the occupied cells, but for those within half a cell of a geom, whose exact shape stands for them.

    Otherwise the cells of a table would bury whatever lies on it, and those of an object would keep the gripper off.
    """
    cells = _blocked(space.occupied(), space.resolution, solids)
    marks = np.zeros(len(cells.centres), bool)
    mark_cells_on(bodies, cells, np.flatnonzero(~solids.terrains), space.resolution / 2, marks)
    return _blocked(cells.centres[~marks], space.resolution, solids)


def _blocked(centres: Array, resolution: float, solids: Solids) -> Cells:
    if not len(centres):
        return NO_CELLS
    side = _BLOCK * resolution
    blocks = np.floor(centres / side)
    order = np.lexsort(blocks.T)
    centres, blocks = centres[order], blocks[order]
    starts = np.flatnonzero(np.append(True, np.diff(blocks, axis=0).any(axis=1)))
    lower, upper = np.minimum.reduceat(centres, starts), np.maximum.reduceat(centres, starts)
    spheres = np.column_stack(((lower + upper) / 2, np.linalg.norm(upper - lower + resolution, axis=1) / 2))
    return Cells(centres, np.append(starts, len(centres)), spheres, resolution / 2, DIRECTIONS, solids.supports)
