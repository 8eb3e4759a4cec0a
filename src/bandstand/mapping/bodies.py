"""The space that a robot's link takes up in a map, and the distance from it to the nearest obstacle."""

from functools import cached_property
from math import ceil, inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Pose
from bandstand.mapping.voxelisation import SolidMesh, bounds_of, filled

_FINEST = 0.01
_MOST_CELLS = 2_000_000


class Clearance(NamedTuple):
    """How near a link is to the centre of the nearest occupied cell."""

    distance: float
    """From its surface, in metres. Infinite if nothing is in range, and then the vectors are NaN."""
    direction: Array
    """A unit vector from the link to the obstacle, in the map's frame."""
    obstacle: Array


class LinkVolume:
    """A link's solids, sampled in its own frame on a grid of 1 cm, or a coarser one for a large link."""

    def __init__(self, solids: list[SolidMesh], padding: float) -> None:
        self._solids, self._padding = solids, padding
        self._lower, self._upper = bounds_of(solids) or (np.zeros(3), np.zeros(3))
        size = self._upper - self._lower + 2 * (padding + _FINEST)
        self.pitch = max(_FINEST, float(size.prod() / _MOST_CELLS) ** (1 / 3))
        margin = (ceil(padding / self.pitch) + 1.5) * self.pitch
        self.corner = self._lower - margin
        self.shape = tuple(np.ceil((self._upper + margin - self.corner) / self.pitch).astype(int).tolist())

    @cached_property
    def padded(self) -> NDArray[np.bool_]:
        """The cells that are inside it or within its padding, which is rounded up."""
        from scipy.ndimage import distance_transform_edt

        clear = ~filled(self._solids, self.corner, self.pitch, self.shape)
        return np.asarray(distance_transform_edt(clear) <= self._padding / self.pitch + 1)

    @cached_property
    def _skin(self) -> Any:
        from scipy.spatial import KDTree

        cells = np.argwhere(filled(self._solids, self.corner, self.pitch, self.shape, hollow=True))
        points = np.clip(self.corner + (cells + 0.5) * self.pitch, self._lower, self._upper)
        return KDTree(points, leafsize=64, balanced_tree=False)

    def clearance(self, map_from_link: Pose, obstacles: Array, within: float) -> Clearance:
        """Return the nearest of n×3 obstacles in the map's frame, if one is `within` so many metres.

        They are tried in order of their distance to the link's box, until none can be nearer than the best.
        """
        local = map_from_link.inverse().apply(obstacles)
        outside = local - np.clip(local, self._lower, self._upper)
        bounds = np.sqrt(np.einsum("ij,ij->i", outside, outside))
        order = np.flatnonzero(bounds < within)
        order = order[np.argsort(bounds[order], kind="stable")]
        found, count = Clearance(inf, np.full(3, np.nan), np.full(3, np.nan)), 16
        while len(order) and bounds[order[0]] < within:
            batch, order, count = order[:count], order[count:], 2 * count
            distances, samples = self._skin.query(local[batch], distance_upper_bound=within)
            if distances[best := distances.argmin()] < within:
                within, obstacle = float(distances[best]), obstacles[batch[best]].copy()
                offset = obstacle - map_from_link.apply(self._skin.data[samples[best]])
                found = Clearance(within, offset / max(within, 1e-12), obstacle)
        return found
