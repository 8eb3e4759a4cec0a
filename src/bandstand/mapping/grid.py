"""The 2D occupancy grid, as navigation uses it."""

from collections.abc import Iterable
from math import cos, inf, sin
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.geometry.pose import Array, Pose
from bandstand.mapping import arguments, files, pictures, ros_maps
from bandstand.mapping.log_odds import FREE, OCCUPIED, UNKNOWN, LogOdds, chance_of
from bandstand.messages import geometry_msgs, nav_msgs
from bandstand.support.arguments import bounded, number
from bandstand.support.errors import InputError


class OccupancyGrid:
    """Square cells, each with the probability that it is occupied, or NaN if that is unknown.

    A query takes one point or an array of them, in metres in the map's frame, and ignores any z.

    Args:
        probabilities: A row for each y and a column for each x, both ascending. Booleans make a binary grid.
        resolution: The width of a cell, in metres.
        origin: The x and y of the outer corner of the first cell, in metres.
        yaw: The turn of the grid about that corner, in radians.
        threshold: The probability from which a cell is occupied.
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        resolution: float,
        origin: ArrayLike = (0, 0),
        *,
        yaw: float = 0.0,
        threshold: float = 0.5,
    ) -> None:
        try:
            self.probabilities: Array = np.array(probabilities, float)
        except (TypeError, ValueError, OverflowError):
            raise InputError("a grid needs rows of numbers, all of one length.") from None
        if self.probabilities.ndim != 2 or (self.probabilities < 0).any() or (self.probabilities > 1).any():
            raise InputError("a grid needs a 2D array of probabilities from 0 to 1, with NaN for what is unknown.")
        self.resolution, self.origin = arguments.cell_size(resolution), arguments.point(origin, "the origin", 2)
        self.yaw = number(yaw, "yaw")
        self.threshold = bounded(threshold, "threshold", above=0, below=1)

    @classmethod
    def from_scans(
        cls,
        scans: Iterable[tuple[ArrayLike, ArrayLike]],
        resolution: float,
        max_range: float | None = None,
        **parameters: Any,
    ) -> Self:
        """Make a grid from a lidar's scans.

        Args:
            scans: For each scan, its n×2 points and the sensor's x and y, in metres in the map's frame.
            resolution: The width of a cell, in metres.
            max_range: A longer ray, in metres, only clears, up to this range.
            **parameters: The keywords of `OccupancyMap`.
        """
        layer = LogOdds(resolution, **parameters)
        for points, origin in scans:
            flat, start = arguments.point_array(points, 2)[0], arguments.point(origin, "the origin", 2)
            middle = layer.resolution / 2
            layer.insert(np.column_stack((flat, np.full(len(flat), middle))), (*start, middle), max_range)
        probabilities, corner = layer.projected()
        return cls(probabilities, layer.resolution, corner, threshold=float(chance_of(layer.threshold)))

    @classmethod
    def from_points(cls, points: ArrayLike, resolution: float, heights: tuple[float, float] = (0.05, inf)) -> Self:
        """Make a binary grid of a view from above, such as a ceiling camera's.

        A cell is occupied if it has a point between the two heights, and free if it has only lower ones.

        Args:
            points: n×3, in metres in the map's frame.
            resolution: The width of a cell, in metres.
            heights: The lowest and the highest z of an obstacle, in metres.
        """
        cloud, resolution = arguments.point_array(points)[0], arguments.cell_size(resolution)
        lowest, highest = arguments.band(heights)
        cloud = cloud[np.isfinite(cloud).all(axis=1) & (cloud[:, 2] <= highest)].astype(float)
        if not len(cloud):
            return cls(np.empty((0, 0)), resolution)
        cells = np.floor(cloud[:, :2] / resolution)
        first = cells.min(axis=0)
        grid = np.full(arguments.dense_shape(cells.max(axis=0) - first + 1)[::-1], np.nan)
        np.fmax.at(grid, tuple((cells - first).astype(int).T[::-1]), (cloud[:, 2] >= lowest).astype(float))
        return cls(grid, resolution, first * resolution)

    @property
    def states(self) -> NDArray[np.int8]:
        """For each cell: 1 occupied, 0 free, -1 unknown."""
        return self._states(self.probabilities)

    def state(self, points: ArrayLike) -> NDArray[np.int8]:
        """Return 1 where a point's cell is occupied, 0 where it is free and -1 where it is unknown or outside."""
        return self._states(self._read(points))[()]

    def probability(self, points: ArrayLike) -> Array:
        """Return the chance that each point's cell is occupied. That of an unknown cell is 0.5."""
        return np.nan_to_num(self._read(points), nan=0.5)[()]

    def distance(self, points: ArrayLike) -> Array:
        """Return the metres from each point to the centre of the nearest occupied cell, or infinity."""
        from scipy.spatial import KDTree

        flat, shape = arguments.point_array(points, 2)
        distances, finite = np.full(len(flat), np.nan), np.isfinite(flat).all(axis=1)
        distances[finite] = KDTree(self.occupied()).query(flat[finite])[0]
        return distances.reshape(shape)[()]

    def distance_field(self) -> Array:
        """Return `distance` at the centre of every cell."""
        from scipy.ndimage import distance_transform_edt

        clear = self.states != OCCUPIED
        return np.full(clear.shape, inf) if clear.all() else np.asarray(distance_transform_edt(clear, self.resolution))

    def occupied(self) -> Array:
        """Return the centres of the occupied cells, n×2."""
        return self._centres(OCCUPIED)

    def free(self) -> Array:
        """Return the centres of the free cells, n×2."""
        return self._centres(FREE)

    def binary(self) -> Self:
        """Return a copy whose known cells are all 0 or 1."""
        return self._with(np.where(self.states == UNKNOWN, np.nan, self.states))

    def inflated(self, radius: float) -> Self:
        """Return a copy in which every cell is occupied whose centre is within `radius` metres of an occupied one's."""
        reach = bounded(radius, "the radius", at_least=0) + 1e-9 * self.resolution
        return self._with(np.where(self.distance_field() <= reach, 1, self.probabilities))

    def save(self, path: str | Path) -> None:
        """Write ROS's ``.pgm`` with its ``.yaml``, given either name, or a ``.png`` to look at."""
        suffix = files.suffix(path, (".yaml", ".yml", ".pgm", ".png"), "a 2D map")
        if not self.probabilities.size:
            raise InputError(f"cannot save {path}: the map has no cells yet.")
        if suffix == ".png":
            files.write_image(path, pictures.enlarged(ros_maps.pixels(self.states)))
        else:
            ros_maps.write(Path(path), self.states, self.resolution, (*self.origin.tolist(), self.yaw))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a map as ROS's map server does, from its ``.yaml`` or from the image of the same name."""
        from bandstand.geometry.files.ros_map import read_ros_map

        path = Path(path)
        found = read_ros_map(path if path.suffix.lower() in ros_maps.YAML else path.with_suffix(".yaml"))
        x, y, yaw = found.origin
        return cls(np.where(found.cells < 0, np.nan, found.cells / 100), found.resolution, (x, y), yaw=yaw)

    def to_message(self) -> nav_msgs.OccupancyGrid:
        """Return a ``nav_msgs/OccupancyGrid`` with an empty header: percentages, and -1 for what is unknown."""
        height, width = self.probabilities.shape
        origin = geometry_msgs.Pose.from_pose(Pose.from_xyz_rpy(self.origin[0], self.origin[1], yaw=self.yaw))
        info = nav_msgs.MapMetaData(resolution=self.resolution, width=width, height=height, origin=origin)
        data = np.nan_to_num(np.rint(100 * self.probabilities), nan=-1).astype(np.int8).ravel()
        return nav_msgs.OccupancyGrid(info=info, data=data)

    @classmethod
    def from_message(cls, message: nav_msgs.OccupancyGrid) -> Self:
        """Make a grid from a ``nav_msgs/OccupancyGrid``, in the frame of its header."""
        info, data = message.info, np.asarray(message.data, float)
        if data.size != info.height * info.width:
            raise InputError(f"a grid of {info.width} × {info.height} cells cannot have {data.size} values.")
        corner, turn = info.origin.position, info.origin.orientation
        probabilities = np.where(data < 0, np.nan, data / 100).reshape(info.height, info.width)
        return cls(probabilities, info.resolution, (corner.x, corner.y), yaw=2 * np.arctan2(turn.z, turn.w))

    def __repr__(self) -> str:
        height, width = self.probabilities.shape
        return f"<OccupancyGrid of {width} × {height} cells at {self.resolution:g} m>"

    def _repr_png_(self) -> bytes | None:
        return self.to_message()._repr_png_()  # IPython's protocol, and no private name

    @property
    def _axes(self) -> Array:
        return np.array([[cos(self.yaw), sin(self.yaw)], [-sin(self.yaw), cos(self.yaw)]])

    def _with(self, probabilities: Array) -> Self:
        return type(self)(probabilities, self.resolution, self.origin, yaw=self.yaw, threshold=self.threshold)

    def _states(self, probabilities: Array) -> NDArray[np.int8]:
        return np.where(np.isnan(probabilities), UNKNOWN, probabilities >= self.threshold).astype(np.int8)

    def _centres(self, state: int) -> Array:
        return self.origin + (np.argwhere(self.states == state)[:, ::-1] + 0.5) * self.resolution @ self._axes

    def _read(self, points: ArrayLike) -> Array:
        flat, shape = arguments.point_array(points, 2)
        with np.errstate(invalid="ignore"):
            cells = np.floor((flat - self.origin) @ self._axes.T / self.resolution)[:, ::-1]
        inside = ((cells >= 0) & (cells < self.probabilities.shape)).all(axis=1)
        found = np.full(len(flat), np.nan)
        found[inside] = self.probabilities[tuple(cells[inside].astype(int).T)]
        return found.reshape(shape)
