"""The log-odds of occupancy in each cell, and how a scan changes them. Both 3D maps and 2D grids are made by this."""

from math import inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.mapping import arguments
from bandstand.mapping.blocks import FURTHEST_CELL, SIDE, Blocks, Cells
from bandstand.support.arguments import bounded, numbers
from bandstand.support.errors import InputError

Array = NDArray[np.float64]

OCCUPIED, FREE, UNKNOWN = 1, 0, -1
HIT, MISS, CLAMP, THRESHOLD = 0.7, 0.4, (0.1192, 0.971), 0.5
"""OctoMap's defaults, as probabilities."""
MAX_BYTES = 2**30

_OCTOMAP_REACH = 32_768


class SensorModel(NamedTuple):
    """In log-odds: what a hit and a miss add to a cell, and the bounds that it stays within."""

    hit: np.float32
    miss: np.float32
    least: np.float32
    most: np.float32


class LogOdds:
    """Cells, with the rule by which scans update them. The arguments are those of `OccupancyMap`."""

    def __init__(
        self,
        resolution: float,
        *,
        hit: float = HIT,
        miss: float = MISS,
        clamp: tuple[float, float] = CLAMP,
        threshold: float = THRESHOLD,
        max_bytes: float = MAX_BYTES,
    ) -> None:
        self.resolution = arguments.cell_size(resolution)
        threshold = bounded(threshold, "threshold", above=0, below=1)
        least, most = numbers(clamp, 2, "clamp")
        self.model = SensorModel(
            hit=_log_odds(bounded(hit, "hit", above=0.5, below=1)),
            miss=_log_odds(bounded(miss, "miss", above=0, below=0.5)),
            least=_log_odds(bounded(least, "the lower clamp", above=0, below=threshold)),
            most=_log_odds(bounded(most, "the upper clamp", above=threshold, below=1)),
        )
        self.threshold = _log_odds(threshold)
        self.blocks = Blocks(bounded(max_bytes, "max_bytes", above=0))

    def insert(
        self,
        points: ArrayLike,
        origin: ArrayLike,
        max_range: float | None,
        hits: ArrayLike | None = None,
        through: ArrayLike | None = None,
        discretize: bool = True,
    ) -> None:
        """Add a scan, as `OccupancyMap.insert` describes: find the end cells, mark the rays, update each cell."""
        from bandstand.mapping import kernels, ray_insertion

        points, origin = arguments.point_array(points)[0], arguments.point(origin, "the origin")
        reach = inf if max_range is None else bounded(max_range, "max_range", above=0, infinite=True)
        flags, passed = _flags(hits, "hits", len(points)), _flags(through, "through", len(points))
        resolution, blocks, anchor = self.resolution, self.blocks, self.cells_within_reach(origin)
        if np.abs(anchor).max() < _OCTOMAP_REACH:
            anchor[:] = 0
        anchor &= -SIDE  # further out, 32-bit floats are only fine enough when measured from close by
        shift, ends = anchor * resolution, np.empty((len(points), kernels.END_COLUMNS), np.float32)
        seen = np.full(min(2 << len(points).bit_length(), 1 << 16), -1, np.int64)
        ends = ends[: kernels.find_ends(points, flags, passed, discretize, shift, resolution, seen, ends)]
        ray_insertion.mark(blocks, ends, (origin - shift).astype(np.float32), anchor, resolution, reach)
        if len(passed):
            table, values, threshold = blocks.table, blocks.values, float(self.threshold)
            kernels.mark_passed(table, values, blocks.marks, blocks.touched, ends, anchor, resolution, threshold)
        kernels.apply_marks(blocks.values.reshape(-1), blocks.marks, blocks.touched, self.model)

    def cells_within_reach(self, points: Array) -> Cells:
        """Return the cell of each point, or refuse a point that no cell can hold."""
        if not (np.abs(points) < FURTHEST_CELL * self.resolution).all():
            raise InputError(f"a position must be finite, and within {FURTHEST_CELL * self.resolution:.3g} m of zero.")
        return np.floor(points / self.resolution).astype(np.int64)

    def projected(self, heights: tuple[float, float] = (-inf, inf)) -> tuple[Array, Array]:
        """Return the highest probability in each column between two heights, a row for each y, and their origin."""
        lowest, highest = np.clip(np.array(arguments.band(heights)) / self.resolution, -FURTHEST_CELL, FURTHEST_CELL)
        lower, upper = self.blocks.extent() or (np.zeros(3, np.int64), np.zeros(3, np.int64))
        columns = np.full(arguments.dense_shape((upper - lower)[:2]), np.nan, np.float32)
        lower[2], upper[2] = np.floor(lowest + 1e-9), np.ceil(highest - 1e-9)
        for start, values in self.blocks.parts_within(lower, upper):
            part = columns[tuple(map(slice, start - lower, (start - lower)[:2] + values.shape[:2]))]
            np.fmax(part, np.fmax.reduce(values, axis=2), out=part)
        return chance_of(columns.T), lower[:2].astype(float) * self.resolution


def chance_of(log_odds: ArrayLike) -> Array:
    """Return the probabilities that log-odds stand for."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds, float) / 2))


def _flags(given: ArrayLike | None, name: str, count: int) -> NDArray[np.bool_]:
    """Return a boolean for each of so many points, or none if none are given."""
    flags = np.require(np.ravel(() if given is None else given), np.bool_, ("C", "W"))
    if given is not None and len(flags) != count:
        raise InputError(f"{name} needs a boolean for each of the {count} points, and has {len(flags)}.")
    return flags


def _log_odds(chance: float) -> np.float32:
    return np.float32(log(chance / (1 - chance)))
