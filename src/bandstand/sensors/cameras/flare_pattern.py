"""The pattern of a lens flare, with the shapes and strengths that both Gazebos give it.

Places are measured from the image's centre, in heights of the image. With the light at p, the pixel at u gains

    glow     1 / (1 + 16 |u − p| / size)
    halo     strength / (1 + 32 |u |u| − along × p|²)
    ghost    strength × (0.01 − |u (1 + bend − bend |u|) − along × p| ^ sharpness), where that is positive

The glow is white. The others differ a little for red, green and blue, which gives them coloured fringes.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Vector

Plane = NDArray[np.complex64]
"""A place for each pixel, with x to the right as its real part and y downward as its imaginary part."""


class _Ghost(NamedTuple):
    """A reflection of the light between two surfaces of the lens. `along` and `strength` are for each colour."""

    bend: float
    sharpness: float
    along: Vector
    strength: Vector


_GHOSTS = (
    _Ghost(0.5, 2.4, (-0.4, -0.45, -0.5), (6, 5, 3)),
    _Ghost(0.4, 5.5, (-0.2, -0.4, -0.6), (2, 2, 2)),
    _Ghost(0.5, 1.6, (0.3, 0.325, 0.35), (6, 3, 5)),
)
_GHOST_PEAK = 0.01
_HALO_ALONG, _HALO_STRENGTH = (-0.8, -0.85, -0.9), (0.25, 0.23, 0.21)
_FULL_SIZE = 0.2
"""Below this size, the halo and the ghosts fade in proportion."""


class FlarePattern:
    """Adds a flare to images of one size: with `srgb` to their light, as in gz-sim, and else to their levels."""

    def __init__(self, width: int, height: int, color: Vector, *, srgb: bool) -> None:
        self._width, self._height, self._color, self._srgb = width, height, color, srgb

    def added_to(self, pixels: NDArray[np.uint8], place: Array, size: float) -> NDArray[np.uint8]:
        """Return an RGB image with the flare of a light at a column and a row, which may lie outside it."""
        from bandstand.render.textures import light_tables

        if size <= 0:
            return pixels
        light, result = complex(self._centred(place[0], place[1])), np.empty_like(pixels)
        glow = 1 / (1 + abs(self._places - light) * (16 / size))
        for channel, tint in enumerate(self._color):
            flare = tint * (glow + min(size / _FULL_SIZE, 1.0) * self._reflections(light, channel))
            if self._srgb:
                to_light, to_level = light_tables()
                total = np.array(to_light, np.float32).take(pixels[..., channel]) + 65535 * flare
                result[..., channel] = to_level.take(np.minimum(total + 0.5, 65535).astype(np.uint16))
            else:
                result[..., channel] = np.minimum(pixels[..., channel] + 255 * flare + 0.5, 255)
        return result

    def _reflections(self, light: complex, channel: int) -> NDArray[np.float32]:
        """Return the halo and the ghosts in one colour."""
        gaps = abs(self._squared - _HALO_ALONG[channel] * light)
        total = _HALO_STRENGTH[channel] / (1 + 32 * gaps * gaps)
        for ghost in _GHOSTS:
            gaps = abs(self._bent[ghost.bend] - ghost.along[channel] * light)
            inside = gaps < _GHOST_PEAK ** (1 / ghost.sharpness)
            total[inside] += ghost.strength[channel] * (_GHOST_PEAK - gaps[inside] ** ghost.sharpness)
        return np.asarray(total, np.float32)

    def _centred(self, column: Array, row: Array) -> NDArray[np.complex128]:
        return np.asarray((column - (self._width - 1) / 2 + 1j * (row - (self._height - 1) / 2)) / self._height)

    @cached_property
    def _places(self) -> Plane:
        rows, columns = np.indices((self._height, self._width), float)
        return self._centred(columns, rows).astype(np.complex64)

    @cached_property
    def _squared(self) -> Plane:
        return np.asarray(self._places * abs(self._places), np.complex64)

    @cached_property
    def _bent(self) -> dict[float, Plane]:
        bends = {ghost.bend for ghost in _GHOSTS}
        return {bend: np.asarray((1 + bend) * self._places - bend * self._squared, np.complex64) for bend in bends}
