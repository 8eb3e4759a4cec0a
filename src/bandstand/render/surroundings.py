"""Pictures of all directions, for skies and reflections, as one disc.

The disc is Lambert's equal-area projection about the zenith, so it has no seam, and a mip-map's texels all cover the
same solid angle. A unit vector (x, y, z) lies at s, t = ½ + `RADIUS` × (x, y) / √(2 + 2 z).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array

RADIUS = 0.49
"""Of the disc, whose rim is the nadir, as a share of the image's side."""

Texels = NDArray[np.uint8]

_FACE_AXES = np.array(
    [
        [(0, 0, -1), (0, -1, 0)],
        [(0, 0, 1), (0, -1, 0)],
        [(1, 0, 0), (0, 0, 1)],
        [(1, 0, 0), (0, 0, -1)],
        [(1, 0, 0), (0, -1, 0)],
        [(-1, 0, 0), (0, -1, 0)],
    ]
)
"""Right and down in the faces +x, −x, +y, −y, +z and −z of a cube map, as OpenGL and Direct3D lay them out."""


def directions(side: int) -> Array:
    """Return side×side×3: the unit vector at each texel, with the top row first."""
    steps = ((np.arange(side) + 0.5) / side - 0.5) / RADIUS
    x, y = np.meshgrid(steps, -steps)
    squared = np.minimum(x * x + y * y, 1.0)
    spread = 2 * np.sqrt(1 - squared)
    return np.stack((x * spread, y * spread, 1 - 2 * squared), axis=-1)


def from_cube(faces: Sequence[Texels], side: int) -> Texels:
    """Return the disc of a cube map. Cube maps are left-handed, so gz-sim takes the last face as the zenith."""
    vectors = directions(side) * (1, 1, -1)
    axis = np.abs(vectors).argmax(axis=-1)
    major = np.take_along_axis(vectors, axis[..., None], axis=-1)
    face = 2 * axis + (major[..., 0] < 0)
    place = np.einsum("ijkl,ijl->ijk", _FACE_AXES[face], vectors / np.abs(major))
    stack = np.stack(faces)
    column, row = np.moveaxis(_index((place + 1) / 2, min(stack.shape[1:3])), -1, 0)
    disc: Texels = stack[face, row, column]
    return disc


def in_panorama(side: int) -> tuple[Array, Array]:
    """Return how far down and across an equirectangular image each texel of a disc lies, from 0 to 1."""
    x, y, z = np.moveaxis(directions(side), -1, 0)
    return np.arccos(z) / np.pi, 0.5 - np.arctan2(y, x) / (2 * np.pi)


def from_panorama(image: NDArray[Any], side: int) -> NDArray[Any]:
    """Return the disc of an equirectangular image, whose middle lies along x and whose top is the zenith."""
    down, across = in_panorama(side)
    disc: NDArray[Any] = image[_index(down, len(image)), _index(across, image.shape[1])]
    return disc


def _index(share: Array, count: int) -> NDArray[np.intp]:
    return np.clip((share * count).astype(np.intp), 0, count - 1)
