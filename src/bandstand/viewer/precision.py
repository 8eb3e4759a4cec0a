"""Keeps what is far from the origin exact in the browser, which holds vertices in 32 bits and nodes' poses in 64."""

import numpy as np

from bandstand.geometry.pose import Array

_SPACING = 1024.0
"""In metres. Within half of it, 32 bits are good to 0.03 mm."""


def anchor_of(points: Array) -> Array:
    """Return where to put a node whose vertices are these points less the result. Near the origin, that is zero."""
    first = np.nan_to_num(np.reshape(points, (-1, 3))[0], posinf=0, neginf=0)
    return np.asarray(np.round(first / _SPACING) * _SPACING + 0.0, float)
