"""The sparse 3D map of which space is occupied, free or unknown."""

from copy import deepcopy
from math import ceil, inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.mapping import arguments, files
from bandstand.mapping.blocks import FURTHEST_CELL, SIDE, Cells, Values
from bandstand.mapping.grid import OccupancyGrid
from bandstand.mapping.log_odds import (
    CLAMP,
    FREE,
    HIT,
    MAX_BYTES,
    MISS,
    OCCUPIED,
    THRESHOLD,
    UNKNOWN,
    Array,
    LogOdds,
    chance_of,
)
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError, Source

if TYPE_CHECKING:
    from bandstand.messages.octomap_msgs import Octomap


class OccupancyMap:
    """Cubic cells, `resolution` metres wide, each with the log-odds that it is occupied.

    The defaults are OctoMap's. A query takes one point or an array of them, with x, y and z along its last axis, in
    metres in the map's frame.

    Args:
        resolution: The width of a cell, in metres.
        hit: The probability that a scan gives to a cell in which a ray ends.
        miss: The probability that it gives to one that a ray crosses.
        clamp: The least and the greatest probability that a cell can reach.
        threshold: The probability from which a cell is occupied.
        max_bytes: Whatever would take more memory is refused.
    """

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
        self._cells = LogOdds(resolution, hit=hit, miss=miss, clamp=clamp, threshold=threshold, max_bytes=max_bytes)
        self._blocks, self._threshold = self._cells.blocks, self._cells.threshold
        self._revision = 0
        self._derived: dict[str, Any] = {}

    @classmethod
    def from_array(cls, occupied: ArrayLike, resolution: float, origin: ArrayLike = (0, 0, 0)) -> Self:
        """Make a map that is certain of every cell of a box.

        Args:
            occupied: A boolean for each cell, indexed x, y, z. The others are free.
            resolution: The width of a cell, in metres.
            origin: The box's lower corner, in metres. It is rounded to a whole number of cells.
        """
        if (solid := np.asarray(occupied)).dtype != np.bool_ or solid.ndim != 3:
            raise InputError(f"occupied must be a 3D array of booleans, not a {solid.ndim}D one of {solid.dtype}.")
        made = cls(resolution)
        cells = made._cells
        first = cells.cells_within_reach(arguments.point(origin, "the origin") + cells.resolution / 2)
        cells.blocks.write_box(first, np.where(solid, cells.model.most, cells.model.least))
        return made

    @property
    def resolution(self) -> float:
        """The width of a cell, in metres."""
        return self._cells.resolution

    @property
    def revision(self) -> int:
        """A count of the changes so far."""
        return self._revision

    @property
    def nbytes(self) -> int:
        """The memory that its cells take, in bytes."""
        return 5 * self._blocks.marks.size

    @property
    def bounds(self) -> tuple[Array, Array] | None:
        """The lower and upper corner of the box round all known cells, or None if there are none."""
        extent = self._blocks.extent()
        return extent and (extent[0].astype(float) * self.resolution, extent[1].astype(float) * self.resolution)

    def insert(
        self,
        points: ArrayLike,
        origin: ArrayLike,
        max_range: float | None = None,
        *,
        hits: ArrayLike | None = None,
        through: ArrayLike | None = None,
        discretize: bool = True,
    ) -> None:
        """Add a scan: points that a sensor saw from `origin`, both in the map's frame.

        A ray clears the cells before its point, and marks that of its point as occupied. If the scan is refused,
        nothing changes.

        Args:
            points: n×3, in metres. Those that are not finite are skipped.
            origin: Where the sensor was, in metres.
            max_range: A longer ray, in metres, only clears, up to this range.
            hits: A boolean for each point. A ray for which it is false only clears.
            through: A boolean for each point, true where you have cut a ray short that went on through the point's
                cell. Unless the scan hits that cell, an obstacle in it is cleared too.
            discretize: Whether the one ray for each cell that has points goes to its centre, or to the first of them.
        """
        self._cells.insert(points, origin, max_range, hits, through, bool(discretize))
        self._changed()

    def state(self, points: ArrayLike) -> NDArray[np.int8]:
        """Return 1 where a point's cell is occupied, 0 where it is free and -1 where it is unknown."""
        return self._states(self._read(points))[()]

    def probability(self, points: ArrayLike) -> Array:
        """Return the chance that each point's cell is occupied. That of an unknown cell is 0.5."""
        return np.nan_to_num(chance_of(self._read(points)), nan=0.5)[()]

    def distance(self, points: ArrayLike) -> Array:
        """Return the metres from each point to the centre of the nearest occupied cell, or infinity."""
        return self._nearest(points)[0][()]

    def nearest(self, points: ArrayLike) -> Array:
        """Return the centre of the nearest occupied cell to each point, or NaN."""
        return np.vstack((self.occupied(), np.full(3, np.nan)))[self._nearest(points)[1]]

    def box_state(self, lower: ArrayLike, upper: ArrayLike) -> int:
        """Return 1 if any cell that a box overlaps is occupied, 0 if all are free, and otherwise -1.

        Args:
            lower: The box's corner with the least x, y and z, in metres.
            upper: The opposite corner.
        """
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
        """Return how far each ray goes before it enters an occupied cell, or infinity if none is within range.

        Args:
            origins: Where the rays start, in metres: one point for all, or one for each.
            directions: One for all, or one for each, of any length but zero.
            max_range: How far to look, in metres.
            unknown_stops: Whether an unknown cell ends a ray too.

        Returns:
            A distance in metres for each ray.
        """
        from bandstand.mapping import kernels

        reach = bounded(max_range, "max_range", above=0, below=2**20 * self.resolution)
        given = [arguments.point_array(origins, name="origins"), arguments.point_array(directions, name="directions")]
        try:
            starts, ways = np.broadcast_arrays(*(each.reshape(*shape, 3).astype(float) for each, shape in given))
        except ValueError:
            raise InputError("give one origin or one direction for all rays, or one of each for every ray.") from None
        lengths = np.linalg.norm(ways, axis=-1, keepdims=True)
        if not ((lengths > 0) & (lengths < inf)).all():
            raise InputError("every direction must be finite, and not zero.")
        self._cells.cells_within_reach(starts)
        in_cells, units = (
            np.ascontiguousarray(each.reshape(-1, 3)) for each in (starts / self.resolution, ways / lengths)
        )
        found, blocks, limits = np.empty(len(units)), self._blocks, (reach / self.resolution, float(self._threshold))
        kernels.cast(blocks.table, blocks.values, in_cells, units, *limits, bool(unknown_stops), found)
        return (found * self.resolution).reshape(starts.shape[:-1])[()]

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

    def state_field(self, lower: ArrayLike, upper: ArrayLike) -> NDArray[np.int8]:
        """Return `state` for each cell that a box overlaps, indexed x, y, z.

        Args:
            lower: The box's corner with the least x, y and z, in metres.
            upper: The opposite corner.
        """
        return self._states(self._blocks.read_box(*self._box(lower, upper)))

    def distance_field(self, lower: ArrayLike, upper: ArrayLike, max_distance: float) -> Array:
        """Return `distance`, up to `max_distance`, at the centre of each cell that a box overlaps, indexed x, y, z.

        Args:
            lower: The box's corner with the least x, y and z, in metres.
            upper: The opposite corner.
            max_distance: In metres. Obstacles this far outside the box count too.
        """
        from scipy.ndimage import distance_transform_edt

        most = bounded(max_distance, "max_distance", above=0, below=2**20 * self.resolution)
        first, stop = self._box(lower, upper)
        margin = ceil(most / self.resolution)
        clear = ~(self._blocks.read_box(first - margin, stop + margin) >= self._threshold)
        field = np.full(clear.shape, inf) if clear.all() else distance_transform_edt(clear, self.resolution)
        return np.asarray(np.minimum(field[(slice(margin, -margin),) * 3], most))

    def inflated(self, radius: float) -> Self:
        """Return a copy in which every cell is occupied whose centre is within `radius` metres of an occupied one's."""
        from scipy.ndimage import distance_transform_edt

        reach = bounded(radius, "the radius", at_least=0) / self.resolution + 1e-9
        margin, tile = int(reach), 4 * SIDE
        arguments.dense_shape((tile + 2 * margin,) * 3)
        grown: Self = self.copy()
        # The map is sparse, so the distance transform runs on each tile that holds an occupied cell.
        occupied = self._blocks.places[(self._blocks.values >= self._threshold).any(axis=(1, 2, 3))]
        for corner in np.unique(occupied * SIDE // tile, axis=0) * tile:
            solid = self._blocks.read_box(corner, corner + tile) >= self._threshold
            cells = np.argwhere(distance_transform_edt(~np.pad(solid, margin)) <= reach) + corner - margin
            grown._blocks.write(cells, np.full(len(cells), self._cells.model.most))
        grown._changed()
        return grown

    def project(self, heights: tuple[float, float] = (-inf, inf)) -> OccupancyGrid:
        """Return a 2D grid with the highest probability of each column, among cells that reach between two heights.

        Args:
            heights: The lowest and the highest z, in metres.
        """
        probabilities, origin = self._cells.projected(heights)
        return OccupancyGrid(probabilities, self.resolution, origin, threshold=float(chance_of(self._threshold)))

    def copy(self) -> Self:
        """Return a map with the same cells, which later scans change separately."""
        return deepcopy(self)

    def save(self, path: str | Path) -> None:
        """Write OctoMap's ``.bt`` (states) or ``.ot`` (probabilities), a ``.ply`` of points, or a ``.png``."""
        from bandstand.mapping import octree

        suffix = files.suffix(path, (".bt", ".ot", ".ply", ".png"), "a 3D map")
        if suffix == ".png":
            from bandstand.mapping.pictures import voxel_picture

            files.write_image(path, voxel_picture(self.occupied(), self.resolution))
        elif suffix == ".ply":
            files.write(path, files.ply(self.occupied(), self.resolution))
        else:
            binary = suffix == ".bt"
            data, nodes = octree.encode(self._blocks, self._threshold if binary else None)
            files.write(path, octree.header(binary, nodes, self.resolution) + data)

    @classmethod
    def load(cls, path: str | Path, **parameters: Any) -> Self:
        """Read a ``.bt`` or ``.ot`` file.

        Args:
            path: The file, which also gives the resolution.
            **parameters: The constructor's keywords, such as `threshold`.
        """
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
        return Octomap(binary=binary, id="OcTree", resolution=self.resolution, data=np.frombuffer(data, np.int8))

    @classmethod
    def from_message(cls, message: "Octomap", **parameters: Any) -> Self:
        """Make a map from an ``octomap_msgs/Octomap``.

        Args:
            message: A binary or a full map, which also gives the resolution.
            **parameters: The constructor's keywords, such as `threshold`.
        """
        data = np.asarray(message.data, np.int8).tobytes()
        return cls._decoded(message.binary, message.id, message.resolution, data, parameters)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_derived": {}}

    def __repr__(self) -> str:
        return f"<OccupancyMap at {self.resolution:g} m, with {len(self.occupied()):,} occupied cells>"

    @classmethod
    def _decoded(cls, binary: bool, kind: str, resolution: float, data: bytes, parameters: dict[str, Any]) -> Self:
        from bandstand.mapping import octree

        loaded = cls(resolution, **parameters)
        model = loaded._cells.model
        octree.decode(data, kind, np.array((model.least, model.most)) if binary else None, loaded._blocks)
        return loaded

    def _changed(self) -> None:
        self._revision, self._derived = self._revision + 1, {}

    def _centres(self, chosen: NDArray[np.bool_]) -> Array:
        return (self._blocks.cells(chosen) + 0.5) * self.resolution

    def _states(self, values: Values) -> NDArray[np.int8]:
        return np.where(np.isnan(values), UNKNOWN, values >= self._threshold).astype(np.int8)

    def _read(self, points: ArrayLike) -> Values:
        points, shape = arguments.point_array(points)
        cells = np.floor(points.astype(float) * (1 / self.resolution))
        cells = np.where(np.abs(cells) < FURTHEST_CELL, cells, 2 * FURTHEST_CELL)
        return self._blocks.read(cells.astype(np.int64)).reshape(shape)

    def _box(self, lower: ArrayLike, upper: ArrayLike) -> tuple[Cells, Cells]:
        low, high = arguments.point(lower, "the lower corner"), arguments.point(upper, "the upper corner")
        if (low > high).any():
            raise InputError(f"the box's lower corner, {low.tolist()}, lies beyond its upper one, {high.tolist()}.")
        slack = 1e-9 * self.resolution  # a face on a border does not reach into the next cell
        first = self._cells.cells_within_reach(low + slack)
        return first, np.maximum(self._cells.cells_within_reach(high - slack), first) + 1

    def _nearest(self, points: ArrayLike) -> tuple[Array, Cells]:
        from scipy.spatial import KDTree

        points, shape = arguments.point_array(points)
        if "tree" not in self._derived:
            self._derived["tree"] = KDTree(self.occupied(), balanced_tree=False)
        distances, indices = np.full(len(points), np.nan), np.full(len(points), -1)
        finite = np.isfinite(points).all(axis=1)
        distances[finite], indices[finite] = self._derived["tree"].query(points[finite])
        return distances.reshape(shape), indices.reshape(shape)
