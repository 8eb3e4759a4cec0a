"""Backs a flat patch with a convex slab that no face of its shell passes through."""

import numpy as np

from bandstand.geometry.mesh import area_vectors, unit
from bandstand.geometry.patches.flats import Patch, clipped
from bandstand.geometry.pose import Array
from bandstand.geometry.solid import FLATNESS

LEAST_DEPTH = 2 * FLATNESS
"""Engines need some volume, so a slab is this deep even where the shell is thinner."""
_TOUCHING = 1.5 * FLATNESS


class SlabMaker:
    """Makes the slabs of one shell, given the corners of its faces."""

    def __init__(self, corners: Array) -> None:
        self._corners = corners
        self._normals = unit(area_vectors(corners))
        self._lower, self._upper = corners.min(axis=1).T.copy(), corners.max(axis=1).T.copy()

    def slab(self, patch: Patch, depth: float) -> Array:
        """Return the outline, and a copy of it up to `depth` behind that is drawn in wherever a face is in the way.

        A face whose plane has the whole outline on one side, as the far side of a wall or the other side of an acute
        edge has, bounds the slab by that plane. Any other face limits the depth.
        """
        outline, normal = patch
        center = outline.mean(axis=0)
        top = outline - center
        walls = unit(np.cross(np.roll(top, -1, axis=0) - top, normal))
        walls, reaches = walls[walls.any(axis=1)], (walls * top).sum(axis=1)[walls.any(axis=1)]
        # Keep the faces that reach into the prism behind the outline.
        corners, normals = self._near(np.concatenate((outline, outline - depth * normal)))
        corners = corners - center
        depths, beyond = -corners @ normal, corners @ walls.T - reaches
        inside = (depths.max(axis=1) > _TOUCHING) & (depths.min(axis=1) < depth)
        inside &= (beyond.min(axis=1) < -FLATNESS / 10).all(axis=1) & normals.any(axis=1)
        corners, normals = corners[inside], normals[inside]
        # A face whose plane clears the outline bounds the slab. Each of the others limits its depth.
        clearances = (normals * corners[:, 0]).sum(axis=1)
        normals, clearances = normals * np.sign(clearances)[:, None], np.abs(clearances)
        bounding = ((normals @ top.T).max(axis=1) < clearances + _TOUCHING) & (clearances > FLATNESS / 10)
        for triangle in corners[~bounding]:
            for wall, reach in zip(walls, reaches, strict=True):
                triangle = clipped(triangle, triangle @ wall - reach + FLATNESS / 10)
            if len(triangle) and (-triangle @ normal).max() > _TOUCHING:
                depth = min(depth, float((-triangle @ normal).min()))
        # Draw the back of the slab in, towards the middle of the outline, until it is inside the bounding planes.
        normals, clearances = normals[bounding], clearances[bounding]
        depth = max(depth / max(1.0, (-depth * normals @ normal / clearances).max(initial=0)), LEAST_DEPTH)
        bottom = top - depth * normal
        bottom /= np.maximum((bottom @ normals.T / clearances).max(axis=1, initial=0), 1.0)[:, None]
        apex = [-depth * normal] if (bottom @ normal).min() > -depth / 2 else top[:0]
        return np.asarray(center + np.concatenate((top, bottom, apex)))

    def _near(self, points: Array) -> tuple[Array, Array]:
        """Return the corners and normals of the faces whose boxes meet that of `points`."""
        meets = ((self._lower <= points.max(axis=0)[:, None]) & (self._upper >= points.min(axis=0)[:, None])).all(
            axis=0
        )
        return self._corners[meets], self._normals[meets]
