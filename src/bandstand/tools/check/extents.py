"""Bounding boxes of shapes and links, against which masses and overlaps are judged."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.scene.model import Collision, VisualDescription
from bandstand.scene.shapes import Plane
from bandstand.scene.triangles import support
from bandstand.support.errors import Findings, InputError


class Extent(NamedTuple):
    """A box along the axes of some frame."""

    lower: Array
    upper: Array

    @property
    def size(self) -> Array:
        """Its lengths along x, y and z, in metres."""
        return self.upper - self.lower

    @property
    def longest(self) -> float:
        """The length of its longest side, in metres."""
        return float(self.size.max())

    def farthest_from(self, point: Iterable[float]) -> float:
        """Return the distance from a point to its farthest corner."""
        place = np.array(tuple(point))
        return float(np.linalg.norm(np.maximum(np.abs(self.lower - place), np.abs(self.upper - place))))

    def distance_to(self, point: Iterable[float]) -> float:
        """Return the distance from a point to the box, which is zero inside it."""
        place = np.array(tuple(point))
        return float(np.linalg.norm(place - np.clip(place, self.lower, self.upper)))


def extent_of(part: Collision | VisualDescription, frame_from_link: Pose = IDENTITY) -> Extent | None:
    """Return the box round a part, or None for a plane and for a file that cannot be read."""
    if isinstance(part.shape, Plane):
        return None
    pose = frame_from_link @ part.pose
    try:
        lower, upper = (
            pose.position + [sign * support(part.shape, sign * axis, part.source, Findings()) for axis in pose.rotation]
            for sign in (-1, 1)
        )
    except InputError:
        return None
    return Extent(lower, upper)


def around(extents: Iterable[Extent | None]) -> Extent | None:
    """Return the least box that holds all of some boxes in one frame, or None if there are none."""
    known = [extent for extent in extents if extent is not None]
    if not known:
        return None
    return Extent(np.min([one.lower for one in known], axis=0), np.max([one.upper for one in known], axis=0))


def length(metres: float) -> str:
    """Spell a length for a person."""
    if metres < 0.01:
        return f"{metres * 1000:.2g} mm"
    return f"{metres * 100:.2g} cm" if metres < 0.995 else f"{metres:.3g} m" if metres < 999 else f"{metres:,.0f} m"
