"""Filters a sensor's scan and inserts what is left into a map."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from math import cos, inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Pose
from bandstand.mapping.blocks import LONGEST_RAY
from bandstand.mapping.bodies import LinkVolume
from bandstand.mapping.occupancy import OccupancyMap

_GROUND_BAND, _GROUND_TILT = 0.15, 0.15
"""How far from zero, in metres, and from level, in radians, the ground may be."""
_CORNERS = np.array(list(product((0, 1), repeat=3)))


class Scan(NamedTuple):
    """Point i is ``rays[i] * depths[i]`` in the sensor's frame. An infinite depth is a ray with no return."""

    rays: NDArray[np.float32]
    depths: NDArray[np.float32]
    reach: float = inf
    """How far the sensor sees."""


@dataclass(frozen=True, kw_only=True)
class Filters:
    """The limits on what a scan may mark as occupied, in metres. `MapperSettings` describes each."""

    min_range: float = 0.0
    max_range: float = inf
    min_height: float = -inf
    max_height: float = inf
    voxel_size: float = 0.0
    ground_distance: float = 0.0

    def fuse(
        self, space: OccupancyMap, scan: Scan, map_from_sensor: Pose, bodies: Iterable[tuple[LinkVolume, Pose]] = ()
    ) -> None:
        """Insert a scan. What lies outside the heights, on the ground or on a body only clears the space before it."""
        from bandstand.mapping import filter_kernels

        rays, depths = (np.require(each, np.float32, ("C", "W", "A")) for each in scan[:2])
        reach = min(self.max_range, scan.reach)
        if reach < inf:
            reach = min(reach, (LONGEST_RAY - 2) * space.resolution)
        points, (hits, through) = np.empty((len(depths), 3)), np.empty((2, len(depths)), np.bool_)
        limits = tuple(map(float, (self.min_range, reach, self.min_height, self.max_height, space.resolution)))
        # Of the rays that end in one cell only the first is traced, so every other scan starts from the far corner.
        backwards, placing = space.revision % 2 == 1, _transform(map_from_sensor.matrix)
        count = filter_kernels.place(rays, depths, placing, limits, backwards, points, hits, through)
        points, hits, through = points[:count], hits[:count], through[:count]
        if self.ground_distance:
            normal, offset = _ground(points, hits, self.ground_distance)
            hits &= np.abs(np.einsum("ij,j->i", points, normal) - offset) > self.ground_distance
        for body, map_from_link in bodies:
            map_from_corner = map_from_link @ Pose(body.corner)
            corners = map_from_corner.apply(_CORNERS * body.shape * body.pitch)
            box = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
            grid_from_map = _transform(map_from_corner.inverse().matrix / body.pitch)
            filter_kernels.spare_body(points, hits, box, grid_from_map, body.padded)
        if self.voxel_size and count:
            kept = _one_of_each_voxel(points, hits, self.voxel_size)
            points, hits, through = points[kept], hits[kept], through[kept]
        space.insert(points, map_from_sensor.xyz, hits=hits, through=through, discretize=False)


def _transform(matrix: Array) -> tuple[tuple[float, ...], ...]:
    """Return a 4×4 matrix as the kernels take it: the rows of its rotation, and then its translation."""
    return (*map(tuple, matrix[:3, :3].tolist()), tuple(matrix[:3, 3].tolist()))


def _one_of_each_voxel(points: Array, hits: NDArray[np.bool_], size: float) -> NDArray[np.intp]:
    cells = np.floor(points / size).astype(np.int64) & (2**20 - 1)
    keys = cells[:, 0] << 41 | cells[:, 1] << 21 | cells[:, 2] << 1 | hits
    runs = np.flatnonzero(np.diff(keys, prepend=-1))
    return runs[np.unique(keys[runs], return_index=True)[1]]


def _ground(points: Array, hits: NDArray[np.bool_], distance: float) -> tuple[Array, float]:
    """Return the normal and offset of the nearly level plane near zero that holds most hits, by RANSAC."""
    stride = len(points) // 2000 + 1
    sample = points[::stride][hits[::stride]]
    sample = sample[np.abs(sample[:, 2]) < _GROUND_BAND]
    normals, offsets = np.array([[0.0, 0.0, 1.0]]), np.zeros(1)
    if len(sample):
        a, b, c = sample[np.random.default_rng(0).integers(len(sample), size=(3, 50))]
        crossed = np.cross(b - a, c - a)
        lengths = np.linalg.norm(crossed, axis=1, keepdims=True)
        level = np.abs(crossed[:, 2]) > cos(_GROUND_TILT) * lengths[:, 0]
        normals = np.vstack((normals, crossed[level] / lengths[level]))
        offsets = np.append(offsets, (normals[1:] * a[level]).sum(axis=1))
    best = np.minimum(np.abs(sample @ normals.T - offsets), distance).sum(axis=0).argmin()
    return normals[best], float(offsets[best])
