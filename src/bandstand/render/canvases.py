"""Each thread's room to draw in. Most of it is for the worst case, and the system lends it only when it is touched."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.render import tables
from bandstand.render.bvh import STACK_SIZE
from bandstand.render.simd import WIDTH


class Easel(NamedTuple):
    """One thread's canvas, with room for a tile's depths and for its fragments."""

    thread: int
    canvas: tables.Canvas
    depths: NDArray[np.float32]
    fragments: tables.Fragments


def easel(thread: int, width: int, submeshes: int) -> Easel:
    """Return room for images up to a width in pixels, of a scene with so many submeshes."""
    cells = tables.TILE // WIDTH * width
    canvas = tables.Canvas(
        owners=_aligned(cells, np.int32),
        contents=_aligned(cells, np.int32),
        planes=_aligned(cells // WIDTH * tables.CELL_SIZE, np.float32),
        values=_aligned(cells * tables.SLOT_SIZE, np.float32),
        marks=_aligned(cells * tables.SLOT_SIZE, np.int32),
        pixels=_aligned(cells * WIDTH, np.int32),
        stack=_aligned(STACK_SIZE, np.int32),
        scratch=_aligned(tables.SCRATCH_SIZE, np.float32),
        notes=_aligned(tables.NOTES_SIZE, np.int32),
    )
    records = _aligned(cells * WIDTH * tables.SAMPLES * tables.FRAGMENT_SIZE, np.int32)
    fragments = tables.Fragments(records, np.full(submeshes + 1, -1, np.int32))
    return Easel(thread, canvas, _aligned(cells * WIDTH, np.float32), fragments)


def _aligned(size: int, kind: type) -> NDArray[Any]:
    """No vector straddles two lines of the cache, and one may be loaded from the last element on."""
    array: NDArray[Any] = np.zeros(size + 16 + WIDTH, kind)
    return array[-array.ctypes.data % 64 // 4 :][:size]
