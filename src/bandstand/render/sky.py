"""The sky that ``<sky>`` asks for: a picture of all directions, drawn here in the colours of each Gazebo's own."""

import io
from functools import cache

import numpy as np
from PIL import Image

from bandstand.geometry.pose import Array
from bandstand.render.surroundings import directions
from bandstand.scene.dialect import Gazebo

_SIDE = 768
_HEIGHTS = (-1.0, -0.5, -0.15, 0.0, 0.15, 0.5, 1.0)
"""The sines of the elevations at which the colours are given."""
_COLORS = {
    "gz-sim": (
        (30, 44, 84),
        (76, 82, 108),
        (140, 140, 149),
        (174, 175, 177),
        (140, 168, 187),
        (66, 112, 158),
        (42, 76, 135),
    ),
    "Classic": ((209, 224, 242),) * 4 + ((158, 187, 232), (115, 156, 224), (77, 128, 217)),
}
_CLOUD = (205, 205, 208)


@cache
def drawn_sky(look: Gazebo) -> bytes:
    """Return an image file that holds the disc of `surroundings`: a gradient, and for gz-sim a layer of clouds."""
    x, y, z = np.moveaxis(directions(_SIDE), -1, 0)
    color = np.stack([np.interp(z, _HEIGHTS, band) for band in np.transpose(_COLORS[look])], axis=-1)
    if look == "gz-sim":
        reach = 1 / (np.maximum(z, 0) + 0.15)
        noise = sum(_noise(x * reach * 2**octave, y * reach * 2**octave) * 0.6**octave for octave in range(1, 6))
        cover = np.clip(2.2 * noise - 1.45, 0, 0.9) * np.clip(5 * z, 0, 1)
        color += cover[..., None] * (_CLOUD - color)
    file = io.BytesIO()
    Image.fromarray(np.rint(color).astype(np.uint8)).save(file, "PPM")
    return file.getvalue()


def _noise(x: Array, y: Array) -> Array:
    """Value noise from 0 to 1, which is smooth between whole numbers."""
    values = np.random.RandomState(0).random_sample((65, 65))  # its stream never changes between releases of NumPy
    values[-1], values[:, -1] = values[0], values[:, 0]
    (column, right), (row, up) = ((np.floor(each).astype(int) % 64, each % 1) for each in (x, y))
    right, up = (share * share * (3 - 2 * share) for share in (right, up))
    below, above = (values[each, column] * (1 - right) + values[each, column + 1] * right for each in (row, row + 1))
    return np.asarray(below * (1 - up) + above * up)
