"""The pinhole camera model: an image's size, its intrinsics and its clipping planes."""

from dataclasses import dataclass, replace
from math import inf, pi, tan

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.support.arguments import bounded, number, whole_number
from bandstand.support.errors import InputError

MAX_SIDE = 16384
MAX_PIXELS = 2**26


@dataclass(frozen=True, slots=True, kw_only=True)
class Pinhole:
    """Intrinsics as OpenCV has them: a point (x right, y down, z ahead) is seen at

        u = (fx x + skew y) / z + cx,    v = fy y / z + cy,

    where the centre of the top left pixel is (0, 0). `near` and `far` limit z, in metres.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    near: float = 0.01
    far: float = inf

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            whole_number(getattr(self, name), f"an image's {name}", at_least=1, at_most=MAX_SIDE)
        if self.width * self.height > MAX_PIXELS:
            raise InputError(f"an image of {self.width}×{self.height} has more than {MAX_PIXELS} pixels. Use fewer.")
        for name in ("fx", "fy", "near"):
            bounded(getattr(self, name), f"a camera's {name}", above=0)
        for name in ("cx", "cy", "skew"):
            number(getattr(self, name), f"a camera's {name}")
        if not self.far > self.near:
            raise InputError(f"a camera's far ({self.far!r}) must be greater than its near ({self.near!r}).")

    @classmethod
    def from_fov(
        cls, width: int, height: int, horizontal_fov: float, *, near: float = 0.01, far: float = inf
    ) -> "Pinhole":
        """Make a centred camera with square pixels, whose image is `horizontal_fov` radians from edge to edge."""
        if not 0 < horizontal_fov < pi:
            raise InputError(f"a pinhole camera's field of view must be between 0 and π rad, not {horizontal_fov!r}.")
        focal = width / (2 * tan(horizontal_fov / 2))
        cx, cy = (width - 1) / 2, (height - 1) / 2
        return cls(width=width, height=height, fx=focal, fy=focal, cx=cx, cy=cy, near=near, far=far)

    def rays(self) -> Array:
        """Return height×width×3: the point at z = 1 that each pixel sees, with x right and y down."""
        y = (np.arange(self.height)[:, None] - self.cy) / self.fy
        x = (np.arange(self.width) - self.cx - self.skew * y) / self.fx
        return np.stack(np.broadcast_arrays(x, y, 1.0), axis=-1)

    def finer(self, factor: int) -> "Pinhole":
        """Return the camera that has factor×factor pixels in the place of each of these."""
        cx, cy = (self.cx + 0.5) * factor - 0.5, (self.cy + 0.5) * factor - 0.5
        width, height, fx, fy = self.width * factor, self.height * factor, self.fx * factor, self.fy * factor
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy, skew=self.skew * factor)
