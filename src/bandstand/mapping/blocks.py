"""Sparse storage: a float for each cell, in hashed blocks of 16³. NaN is a cell of which nothing is known."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.mapping.arguments import dense_shape
from bandstand.support.errors import InputError

SIDE = 16
BLOCK_BYTES = 5 * SIDE**3
"""Four bytes of log-odds and one of marks for each cell."""
FURTHEST_CELL = 2**40
LONGEST_RAY = 16_384
"""In cells."""

Cells = NDArray[np.int64]
Values = NDArray[np.float32]


class Blocks:
    """A growing set of blocks, found by their places through a hash table, within a limit on memory.

    Cells and places are integer x, y, z. `marks` holds what the present scan says of each cell, and `touched` which
    blocks have a mark.
    """

    def __init__(self, most_bytes: float) -> None:
        self.most = max(int(most_bytes // BLOCK_BYTES), 1)
        self._count = np.zeros(1, np.int64)
        self._places, self._values = np.empty((0, 3), np.int64), np.empty((0, SIDE, SIDE, SIDE), np.float32)
        self._resize(0)

    def __len__(self) -> int:
        return int(self._count[0])

    def __getstate__(self) -> tuple[int, Cells, Values]:
        return self.most, self.places, self.values

    def __setstate__(self, state: tuple[int, Cells, Values]) -> None:
        self.most, self._places, self._values = state
        self._count = np.array([len(self._places)], np.int64)
        self._resize(len(self))

    @property
    def places(self) -> Cells:
        """The x, y and z of each block, counted in blocks."""
        return self._places[: len(self)]

    @property
    def values(self) -> Values:
        """The cells of each block, n×16×16×16, as a view."""
        return self._values[: len(self)]

    @property
    def table(self) -> tuple[Any, ...]:
        """The hash table as the kernels take it."""
        return self._slots, self._places, self._count

    def grow(self, needed: float = 0) -> None:
        """Make room for more blocks, and for at least `needed` in all."""
        if max(needed, len(self._places) + 1) > self.most:
            raise InputError(
                f"the map would take more than its limit of {self.most * BLOCK_BYTES / 2**20:,.0f} MiB. "
                "Use a coarser resolution, a shorter max_range or a higher max_bytes."
            )
        self._resize(min(max(2 * len(self._places), int(needed), 64), self.most))

    @contextmanager
    def whole_or_not_at_all(self) -> Iterator[None]:
        """Forget new blocks and all marks if something fails before values change."""
        count, room = len(self), len(self._places)
        try:
            yield
        except BaseException:
            self._count[0] = count
            self._resize(room)
            self.marks[:], self.touched[:] = 0, False
            raise

    def find(self, places: Cells, *, create: bool = False) -> Cells:
        """Return the number of the block at each place, or -1."""
        from bandstand.mapping.kernels import find_blocks

        found, places = np.empty(len(places), np.int64), np.ascontiguousarray(places, np.int64)
        find_blocks(self.table, places, create, found)
        while create and (found < 0).any():
            self.grow()
            find_blocks(self.table, places, create, found)
        return found

    def read(self, cells: Cells) -> Values:
        """Return the value of each of n×3 cells."""
        blocks, values = self.find(cells >> 4), np.full(len(cells), np.nan, np.float32)
        there = blocks >= 0
        values[there] = self._values[blocks[there], *(cells[there] & 15).T]
        return values

    def write(self, corners: Cells, values: Values, side: int = 1) -> None:
        """Fill cubes of `side` cells, a power of two, each of which starts at a multiple of that."""
        if side > SIDE:
            if (needed := len(corners) * (side // SIDE) ** 3) > len(self._places):
                self.grow(needed)
            offsets = np.indices((side // SIDE,) * 3).reshape(3, -1).T * SIDE
            corners, values, side = (corners[:, None] + offsets).reshape(-1, 3), values.repeat(len(offsets)), SIDE
        with self.whole_or_not_at_all():
            blocks = self.find(corners >> 4, create=True)
        x, y, z = ((corners & 15) // side).T
        self._values.reshape(-1, *(SIDE // side, side) * 3)[blocks, x, :, y, :, z, :] = values[:, None, None, None]

    def read_box(self, lower: Cells, upper: Cells) -> Values:
        """Return the cells from `lower` up to, but without, `upper`."""
        box = np.full(dense_shape(upper - lower), np.nan, np.float32)
        for start, values in self.parts_within(lower, upper):
            box[tuple(map(slice, start - lower, start - lower + values.shape))] = values
        return box

    def write_box(self, lower: Cells, box: Values) -> None:
        """Fill the cells from `lower` on with a dense array."""
        upper = lower + box.shape
        counts = ((upper - 1) >> 4) - (lower >> 4) + 1
        with self.whole_or_not_at_all():
            self.find(np.indices(tuple(counts)).reshape(3, -1).T + (lower >> 4), create=True)
        for start, values in self.parts_within(lower, upper):
            values[...] = box[tuple(map(slice, start - lower, start - lower + values.shape))]

    def parts_within(self, lower: Cells, upper: Cells) -> Iterator[tuple[Cells, Values]]:
        """Yield each block's share of a box: its first cell, and a view of its values."""
        corners = self.places * SIDE
        starts, stops = np.maximum(lower - corners, 0), np.minimum(upper - corners, SIDE)
        for block in np.flatnonzero((starts < stops).all(axis=1)):
            yield corners[block] + starts[block], self._values[block][tuple(map(slice, starts[block], stops[block]))]

    def cells(self, chosen: NDArray[np.bool_]) -> Cells:
        """Return the cells that a mask over `values` picks, ordered block by block."""
        index = np.flatnonzero(chosen)
        within = np.stack((index >> 8 & 15, index >> 4 & 15, index & 15), axis=1)
        return np.asarray(self._places[index >> 12] * SIDE + within)

    def extent(self) -> tuple[Cells, Cells] | None:
        """Return the box round all known cells, as `read_box` takes it."""
        known, ends = ~np.isnan(self.values), []
        if not known.any():
            return None
        for axis, others in enumerate(((2, 3), (1, 3), (1, 2))):
            blocks, offsets = np.nonzero(known.any(axis=others))
            cells = self._places[blocks, axis] * SIDE + offsets
            ends.append((cells.min(), cells.max() + 1))
        lower, upper = np.array(ends).T
        return lower, upper

    def _resize(self, room: int) -> None:
        count, places = len(self), self.places
        values = np.full((room, SIDE, SIDE, SIDE), np.nan, np.float32)
        marks, touched = np.zeros(values.size, np.uint8), np.zeros(room, np.bool_)
        values[:count] = self.values
        if hasattr(self, "marks"):
            marks[: count * SIDE**3], touched[:count] = self.marks[: count * SIDE**3], self.touched[:count]
        self._values, self._places = values, np.empty((room, 3), np.int64)
        self.marks: NDArray[np.uint8] = marks
        self.touched: NDArray[np.bool_] = touched
        self._slots = np.full(4 << room.bit_length(), -1, np.int32)
        self._count[0] = 0
        if count:
            self.find(places, create=True)
