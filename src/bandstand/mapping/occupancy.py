"""A sparse map of which space is occupied, free or unknown."""

from copy import deepcopy
from math import ceil, inf, log
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.mapping import arguments, files
from bandstand.mapping.blocks import FURTHEST_CELL, SIDE, Blocks, Cells, Values
from bandstand.support.arguments import bounded, numbers
from bandstand.support.errors import InputError, Source

if TYPE_CHECKING:
    from bandstand.mapping.grid import OccupancyGrid
    from bandstand.messages.octomap_msgs import Octomap

Array = NDArray[np.float64]

OCCUPIED, FREE, UNKNOWN = 1, 0, -1
_OCTOMAP_REACH = 32_768
_ALL_HITS = np.empty(0, np.bool_)


class OccupancyMap:
    """Cubic cells, `resolution` metres wide, each with the log-odds that it is occupied.

    `hit` and `miss` are the probabilities that a scan gives to a cell in which a ray ends and to one that it crosses.
    A cell stays within `clamp`, and is occupied from `threshold` up. The defaults are OctoMap's. Whatever would take
    more than `max_bytes` is refused.

    A query takes one point or an array of them, with x, y and z along its last axis.
    """

    def __init__(
        self,
        resolution: float,
        *,
        hit: float = 0.7,
        miss: float = 0.4,
        clamp: tuple[float, float] = (0.1192, 0.971),
        threshold: float = 0.5,
        max_bytes: float = 2**30,
    ) -> None:
        self._resolution = arguments.cell_size(resolution)
        threshold = bounded(threshold, "threshold", above=0, below=1)
        least, most = numbers(clamp, 2, "clamp")
        chances = (
            bounded(hit, "hit", above=0.5, below=1),
            bounded(miss, "miss", above=0, below=0.5),
            bounded(least, "the lower clamp", above=0, below=threshold),
            bounded(most, "the upper clamp", above=threshold, below=1),
        )
        self._odds = np.array([log(chance / (1 - chance)) for chance in chances], np.float32)
        self._threshold = np.float32(log(threshold / (1 - threshold)))
        self._blocks = Blocks(bounded(max_bytes, "max_bytes", above=0))
        self._revision = 0
        self._derived: dict[str, Any] = {}

    @property
    def resolution(self) -> float:
        return self._resolution

    @property
    def revision(self) -> int:
        """A count of the changes so far."""
        return self._revision

    @property
    def nbytes(self) -> int:
        """The memory that its cells take."""
        return 5 * self._blocks.marks.size

    @property
    def bounds(self) -> tuple[Array, Array] | None:
        """The lower and upper corner of the box round all known cells, or None if there are none."""
        extent = self._blocks.extent()
        return extent and (extent[0].astype(float) * self._resolution, extent[1].astype(float) * self._resolution)

    def insert(
        self, points: ArrayLike, origin: ArrayLike, max_range: float | None = None, *, hits: ArrayLike | None = None
    ) -> None:
        """Add a scan: points that a sensor saw from `origin`, both in the map's frame.

        A ray clears the cells before its point, and marks that of its point as occupied. One that is longer than
        `max_range` only clears, up to that range. So does one for which `hits`, a boolean for each point, is false.
        Points that are not finite are skipped. If the scan is refused, nothing changes.
        """
        from bandstand.mapping import kernels, ray_insertion

        points, origin = arguments.point_array(points)[0], arguments.point(origin, "the origin")
        reach = inf if max_range is None else bounded(max_range, "max_range", above=0, infinite=True)
        flags = _ALL_HITS if hits is None else np.require(np.ravel(hits), np.bool_, ("C", "W"))
        if hits is not None and len(flags) != len(points):
            raise InputError(f"hits needs a boolean for each of the {len(points)} points, and has {len(flags)}.")
        resolution, blocks, anchor = self._resolution, self._blocks, self._cells_within_reach(origin)
        if np.abs(anchor).max() < _OCTOMAP_REACH:
            anchor[:] = 0
        anchor &= -SIDE  # further out, 32-bit floats are only fine enough when measured from close by
        shift, ends = anchor * resolution, np.empty((len(points), 4), np.float32)
        seen = np.full(min(2 << len(points).bit_length(), 1 << 16), -1, np.int64)
        ends = ends[: kernels.find_ends(points, flags, shift, resolution, seen, ends)]
        ray_insertion.mark(blocks, ends, (origin - shift).astype(np.float32), anchor, resolution, reach)
        kernels.apply_marks(blocks.values.reshape(-1), blocks.marks, blocks.touched, self._odds)
        self._changed()

    def state(self, points: ArrayLike) -> NDArray[np.int8]:
        """Return 1 where a point's cell is occupied, 0 where it is free and -1 where it is unknown."""
        return self._states(self._read(points))[()]

    def probability(self, points: ArrayLike) -> Array:
        """Return the chance that each point's cell is occupied. That of an unknown cell is 0.5."""
        return np.nan_to_num(chance_of(self._read(points)), nan=0.5)[()]

    def distance(self, points: ArrayLike) -> Array:
        """Return the distance from each point to the centre of the nearest occupied cell, or infinity."""
        return self._nearest(points)[0][()]

    def nearest(self, points: ArrayLike) -> Array:
        """Return the centre of the nearest occupied cell to each point, or NaN."""
        return np.vstack((self.occupied(), np.full(3, np.nan)))[self._nearest(points)[1]]

    def box_state(self, lower: ArrayLike, upper: ArrayLike) -> int:
        """Return 1 if any cell that a box overlaps is occupied, 0 if all are free, and otherwise -1."""
        first, stop = self._box(lower, upper)
        free = 0
        for _, values in self._blocks.parts_within(first, stop):
            if (values >= self._threshold).any():
                return OCCUPIED
            free += int(np.count_nonzero(values < self._threshold))
        return FREE if free == (stop - first).prod(dtype=float) else UNKNOWN

    def cast(
        self, origins: ArrayLike, directions: ArrayLike, max_range: float, *, unknown_stops: bool = False
    ) -> Array:
        """Return how far each ray goes before it enters an occupied cell, or infinity if none is within range."""
        from bandstand.mapping import kernels

        reach = bounded(max_range, "max_range", above=0, below=2**20 * self._resolution)
        given = [arguments.point_array(origins, name="origins"), arguments.point_array(directions, name="directions")]
        try:
            starts, ways = np.broadcast_arrays(*(each.reshape(*shape, 3).astype(float) for each, shape in given))
        except ValueError:
            raise InputError("give one origin or one direction for all rays, or one of each for every ray.") from None
        lengths = np.linalg.norm(ways, axis=-1, keepdims=True)
        if not ((lengths > 0) & (lengths < inf)).all():
            raise InputError("every direction must be finite, and not zero.")
        self._cells_within_reach(starts)
        rays = np.concatenate((starts / self._resolution, ways / lengths), axis=-1).reshape(-1, 6)
        found, blocks, limits = np.empty(len(rays)), self._blocks, (reach / self._resolution, float(self._threshold))
        kernels.cast(blocks.table, blocks.values, rays, *limits, bool(unknown_stops), found)
        return (found * self._resolution).reshape(starts.shape[:-1])[()]

    def occupied(self) -> Array:
        """Return the centres of the occupied cells, n×3. The array is shared, and read-only."""
        if "occupied" not in self._derived:
            self._derived["occupied"] = self._centres(self._blocks.values >= self._threshold)
            self._derived["occupied"].flags.writeable = False
        centres: Array = self._derived["occupied"]
        return centres

    def free(self) -> Array:
        """Return the centres of the free cells, n×3."""
        return self._centres(self._blocks.values < self._threshold)

    def distance_field(self, lower: ArrayLike, upper: ArrayLike, max_distance: float) -> Array:
        """Return `distance`, up to `max_distance`, at the centre of each cell that a box overlaps, indexed x, y, z."""
        from scipy.ndimage import distance_transform_edt

        most = bounded(max_distance, "max_distance", above=0, below=2**20 * self._resolution)
        first, stop = self._box(lower, upper)
        margin = ceil(most / self._resolution)
        clear = ~(self._blocks.read_box(first - margin, stop + margin) >= self._threshold)
        field = np.full(clear.shape, inf) if clear.all() else distance_transform_edt(clear, self._resolution)
        return np.asarray(np.minimum(field[(slice(margin, -margin),) * 3], most))

    def inflated(self, radius: float) -> Self:
        """Return a copy in which every cell is occupied whose centre is within `radius` of an occupied one's."""
        from scipy.ndimage import distance_transform_edt

        reach = bounded(radius, "the radius", at_least=0) / self._resolution + 1e-9
        grown, margin, tile = self.copy(), int(reach), 4 * SIDE
        arguments.dense_shape((tile + 2 * margin,) * 3)
        occupied = self._blocks.places[(self._blocks.values >= self._threshold).any(axis=(1, 2, 3))]
        for corner in np.unique(occupied * SIDE // tile, axis=0) * tile:
            solid = self._blocks.read_box(corner, corner + tile) >= self._threshold
            cells = np.argwhere(distance_transform_edt(~np.pad(solid, margin)) <= reach) + corner - margin
            grown._blocks.write(cells, np.full(len(cells), self._odds[3]))
        grown._changed()
        return grown

    def project(self, heights: tuple[float, float] = (-inf, inf)) -> "OccupancyGrid":
        """Return a 2D grid with the highest probability of each column, among cells that reach between two heights."""
        from bandstand.mapping.grid import OccupancyGrid

        lowest, highest = np.clip(np.array(arguments.band(heights)) / self._resolution, -FURTHEST_CELL, FURTHEST_CELL)
        lower, upper = self._blocks.extent() or (np.zeros(3, np.int64), np.zeros(3, np.int64))
        columns = np.full(arguments.dense_shape((upper - lower)[:2]), np.nan, np.float32)
        lower[2], upper[2] = np.floor(lowest + 1e-9), np.ceil(highest - 1e-9)
        for start, values in self._blocks.parts_within(lower, upper):
            part = columns[tuple(map(slice, start - lower, (start - lower)[:2] + values.shape[:2]))]
            np.fmax(part, np.fmax.reduce(values, axis=2), out=part)
        threshold = float(chance_of(self._threshold))
        return OccupancyGrid(chance_of(columns.T), self._resolution, lower[:2] * self._resolution, threshold=threshold)

    def copy(self) -> Self:
        return deepcopy(self)

    def save(self, path: str | Path) -> None:
        """Write OctoMap's ``.bt`` (states) or ``.ot`` (probabilities), a ``.ply`` of points, or a ``.png``."""
        from bandstand.mapping import octree

        suffix = files.suffix(path, (".bt", ".ot", ".ply", ".png"), "a 3D map")
        if suffix == ".png":
            from bandstand.mapping.pictures import voxel_picture

            files.write_image(path, voxel_picture(self.occupied(), self._resolution))
        elif suffix == ".ply":
            files.write(path, files.ply(self.occupied(), self._resolution))
        else:
            binary = suffix == ".bt"
            data, nodes = octree.encode(self._blocks, self._threshold if binary else None)
            files.write(path, octree.header(binary, nodes, self._resolution) + data)

    @classmethod
    def load(cls, path: str | Path, **parameters: Any) -> Self:
        """Read a ``.bt`` or ``.ot`` file. The keywords are the constructor's."""
        from bandstand.mapping import octree

        content = files.read(path)
        try:
            return cls._decoded(*octree.parse(content), parameters)
        except InputError as error:
            raise InputError(error.message, Source(str(path))) from None

    def to_message(self, *, binary: bool = True) -> "Octomap":
        """Return an ``octomap_msgs/Octomap`` with an empty header: of states, or else of probabilities."""
        from bandstand.mapping import octree
        from bandstand.messages.octomap_msgs import Octomap

        data, _ = octree.encode(self._blocks, self._threshold if binary else None)
        return Octomap(binary=binary, id="OcTree", resolution=self._resolution, data=np.frombuffer(data, np.int8))

    @classmethod
    def from_message(cls, message: "Octomap", **parameters: Any) -> Self:
        data = np.asarray(message.data, np.int8).tobytes()
        return cls._decoded(message.binary, message.id, message.resolution, data, parameters)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_derived": {}}

    def __repr__(self) -> str:
        return f"<OccupancyMap at {self._resolution:g} m, with {len(self.occupied()):,} occupied cells>"

    @classmethod
    def _decoded(cls, binary: bool, kind: str, resolution: float, data: bytes, parameters: dict[str, Any]) -> Self:
        from bandstand.mapping import octree

        loaded = cls(resolution, **parameters)
        octree.decode(data, kind, loaded._odds[2:] if binary else None, loaded._blocks)
        return loaded

    @classmethod
    def _of_box(cls, solid: NDArray[np.bool_], lower: Cells, resolution: float) -> Self:
        """Make a map that is certain of every cell of a box."""
        made = cls(resolution)
        made._blocks.write_box(lower, np.where(solid, made._odds[3], made._odds[2]))
        return made

    def _changed(self) -> None:
        self._revision, self._derived = self._revision + 1, {}

    def _centres(self, chosen: NDArray[np.bool_]) -> Array:
        return (self._blocks.cells(chosen) + 0.5) * self._resolution

    def _states(self, values: Values) -> NDArray[np.int8]:
        return np.where(np.isnan(values), UNKNOWN, values >= self._threshold).astype(np.int8)

    def _read(self, points: ArrayLike) -> Values:
        points, shape = arguments.point_array(points)
        cells = np.floor(points.astype(float) * (1 / self._resolution))
        cells = np.where(np.abs(cells) < FURTHEST_CELL, cells, 2 * FURTHEST_CELL)
        return self._blocks.read(cells.astype(np.int64)).reshape(shape)

    def _cells_within_reach(self, points: Array) -> Cells:
        if not (np.abs(points) < FURTHEST_CELL * self._resolution).all():
            raise InputError(f"a position must be finite, and within {FURTHEST_CELL * self._resolution:.3g} m of zero.")
        return np.floor(points / self._resolution).astype(np.int64)

    def _box(self, lower: ArrayLike, upper: ArrayLike) -> tuple[Cells, Cells]:
        low, high = arguments.point(lower, "the lower corner"), arguments.point(upper, "the upper corner")
        if (low > high).any():
            raise InputError(f"the box's lower corner, {low.tolist()}, lies beyond its upper one, {high.tolist()}.")
        slack = 1e-9 * self._resolution  # a face on a border does not reach into the next cell
        first = self._cells_within_reach(low + slack)
        return first, np.maximum(self._cells_within_reach(high - slack), first) + 1

    def _nearest(self, points: ArrayLike) -> tuple[Array, Cells]:
        from scipy.spatial import KDTree

        points, shape = arguments.point_array(points)
        if "tree" not in self._derived:
            self._derived["tree"] = KDTree(self.occupied(), balanced_tree=False)
        distances, indices = np.full(len(points), np.nan), np.full(len(points), -1)
        finite = np.isfinite(points).all(axis=1)
        distances[finite], indices[finite] = self._derived["tree"].query(points[finite])
        return distances.reshape(shape), indices.reshape(shape)


def chance_of(log_odds: ArrayLike) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds, float) / 2))
