"""Marks the cells that a scan's rays cross and end in."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from bandstand.mapping import kernels
from bandstand.mapping.blocks import LONGEST_RAY, SIDE, Blocks, Cells
from bandstand.support.errors import InputError
from bandstand.support.threads import share, thread_count

Floats = NDArray[np.float32]

_LARGEST_BOX, _MOST_BOXES = 2**26, 4
_CELLS_A_CROSSING = 4
"""A box pays where it has at most this many cells for each one that a ray crosses."""
_CROSSINGS_A_PART = 500_000
_SKEW = (0, 1, 8)
"""Spare cells, so that neighbours do not lie a power of two apart, and evict each other from the cache."""


def mark(blocks: Blocks, ends: Floats, start: Floats, anchor: Cells, resolution: float, reach: float) -> None:
    """Mark in `blocks` the rays from `start` to `ends`, which are measured from the cell `anchor`."""
    bounds = np.stack((start, start))
    longest, total = kernels.shorten(ends, start, reach, *bounds)
    if longest > LONGEST_RAY * resolution:
        raise InputError(
            f"a ray is {longest:.6g} m long, and the limit is {LONGEST_RAY:,} cells: "
            f"{LONGEST_RAY * resolution:g} m at this resolution. Give a shorter max_range or a coarser resolution."
        )
    lowest, highest = np.floor(bounds.astype(float) / resolution).astype(np.int64)
    corner = (lowest - 2) & -SIDE
    shape, crossings = ((highest + 2 - corner) & -SIDE) + SIDE + _SKEW, total / resolution
    with blocks.whole_or_not_at_all():
        # Many rays close together are carved into a dense box, and sparse ones straight into the blocks.
        if prod(shape.tolist()) <= min(_LARGEST_BOX, _CELLS_A_CROSSING * crossings):
            box = _carved_box(shape, corner, ends, start, resolution, crossings).view(np.int64)
            place = (corner + anchor) // SIDE
            while not kernels.take_box(blocks.table, blocks.marks.view(np.int64), blocks.touched, box, place):
                blocks.grow()
            return
        while len(ends):
            ends = ends[kernels.carve(blocks.table, blocks.marks, blocks.touched, ends, start, anchor, resolution) :]
            if len(ends):
                blocks.grow()


def _carved_box(
    shape: Cells, corner: Cells, ends: Floats, start: Floats, resolution: float, crossings: float
) -> NDArray[np.uint8]:
    """Each thread has a box of its own. In a shared one they would fight over the cache lines near the sensor."""
    parts = np.array_split(ends, int(crossings // _CROSSINGS_A_PART) + 1)
    waiting, boxes = iter(parts), []

    def carve(_: int) -> None:
        boxes.append(own := np.zeros(shape, np.uint8))
        lanes = np.empty(kernels.LANE_NUMBERS)
        for part in waiting:
            kernels.carve_box(own.ravel(), shape, corner, part, start, resolution, lanes)

    share(carve, range(min(thread_count(None), len(parts), _MOST_BOXES, _LARGEST_BOX // prod(shape.tolist()))))
    box = boxes.pop()
    for other in boxes:
        box |= other
    box[0, 0, 0] = 0
    kernels.mark_hits(box, corner, ends, resolution)
    return box
