"""Lens models, which give each pixel's direction in the optical frame: x right, y down, z ahead."""

from dataclasses import replace
from functools import cached_property
from math import inf, pi

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.render.pinhole import Pinhole
from bandstand.sensors.cameras.settings import CameraElement, LensFunction
from bandstand.support.errors import InputError

_NEAREST = 1e-3
"""Stands in for a near plane at zero, in metres."""


class PlainLens:
    """A pinhole. Subclasses bend its rays."""

    model = "plumb_bob"
    ideal = True

    def __init__(self, pinhole: Pinhole) -> None:
        self.pinhole = pinhole

    @cached_property
    def coefficients(self) -> Array:
        """`CameraInfo.d`."""
        return np.zeros(5)

    def rays(self) -> Array:
        """Return height×width×3: each pixel's direction, with z = 1 unless it is wide, or NaN if it sees nothing."""
        return self.pinhole.rays()

    def project(self, points: Array) -> Array:
        """Return the pixels, n×2, at which points ahead of it are seen."""
        x, y = self._bent(points[:, 0] / points[:, 2], points[:, 1] / points[:, 2])
        camera = self.pinhole
        return np.stack((camera.fx * x + camera.skew * y + camera.cx, camera.fy * y + camera.cy), axis=1)

    def _bent(self, x: Array, y: Array) -> tuple[Array, Array]:
        return x, y


class BrownLens(PlainLens):
    """Radial and tangential distortion, as OpenCV and ROS's ``plumb_bob`` define it."""

    ideal = False

    def __init__(self, pinhole: Pinhole, coefficients: tuple[float, ...]) -> None:
        super().__init__(pinhole)
        self.coefficients = np.array(coefficients)

    def rays(self) -> Array:
        """Undo the distortion: the radial part from a table, and then all of it by Newton's method."""
        seen = self.pinhole.rays()
        goal_x, goal_y = seen[..., 0], seen[..., 1]
        radii, bent = self._radial_table()
        radius = np.maximum(np.hypot(goal_x, goal_y), 1e-12)
        scale = np.interp(radius, bent, radii) / radius
        x, y, step = goal_x * scale, goal_y * scale, 1e-7
        with np.errstate(all="ignore"):
            for _ in range(8):
                now_x, now_y = self._bent(x, y)
                miss_x, miss_y = goal_x - now_x, goal_y - now_y
                if (found := np.hypot(miss_x, miss_y) < 1e-7).all():
                    break
                a, c = (np.array(self._bent(x + step, y)) - (now_x, now_y)) / step
                b, d = (np.array(self._bent(x, y + step)) - (now_x, now_y)) / step
                determinant = a * d - b * c
                x, y = x + (d * miss_x - b * miss_y) / determinant, y + (a * miss_y - c * miss_x) / determinant
            found &= np.hypot(x, y) <= radii[-1]
        return np.where(found[..., None], np.stack((x, y, np.ones_like(x)), axis=-1), np.nan)

    def _radial_table(self) -> tuple[Array, Array]:
        """Return radii and where they are seen, as far out as the polynomial does not fold back."""
        k1, k2, _, _, k3 = self.coefficients
        radii = np.tan(np.linspace(0, 1.55, 8192))
        bent = radii * (1 + radii**2 * (k1 + radii**2 * (k2 + radii**2 * k3)))
        end = int(np.argmax(np.diff(bent, append=-inf) <= 0)) + 1
        return radii[:end], bent[:end]

    def project(self, points: Array) -> Array:
        reach = np.maximum(np.hypot(points[:, 0], points[:, 1]) / self._radial_table()[0][-1], points[:, 2])
        return super().project(np.column_stack((points[:, :2], reach)))

    def _bent(self, x: Array, y: Array) -> tuple[Array, Array]:
        k1, k2, p1, p2, k3 = self.coefficients
        square = x * x + y * y
        radial = 1 + square * (k1 + square * (k2 + square * k3))
        return (
            x * radial + 2 * p1 * x * y + p2 * (square + 2 * x * x),
            y * radial + p1 * (square + 2 * y * y) + 2 * p2 * x * y,
        )


_PROJECTIONS = {
    "gnomonical": LensFunction(function="tan"),
    "stereographic": LensFunction(c1=2, c2=2, function="tan"),
    "equidistant": LensFunction(function="id"),
    "equisolid_angle": LensFunction(c1=2, c2=2, function="sin"),
    "orthographic": LensFunction(function="sin"),
}
_FUNCTIONS = {"sin": (np.sin, np.arcsin), "tan": (np.tan, np.arctan), "id": (np.positive, np.positive)}


class WideLens(PlainLens):
    """A ray at an angle θ from the axis is seen c1 f function(θ / c2 + c3) half widths from the image's centre."""

    model = "equidistant"
    ideal = False

    def __init__(self, view: CameraElement) -> None:
        law = self._law = _PROJECTIONS.get(view.lens.type, view.lens.custom)
        self._forward, self._backward = _FUNCTIONS[law.function]
        self._cutoff = view.lens.cutoff_angle
        self._scale = law.c1 * law.f * view.width / 2
        if view.lens.scale_to_hfov:
            edge = view.horizontal_fov / 2 / law.c2 + law.c3
            if not 0 < edge <= {"sin": pi / 2 + 1e-3, "tan": pi / 2 - 1e-4, "id": inf}[law.function]:
                span = f"a <horizontal_fov> of {view.horizontal_fov:g} rad"
                raise InputError(f"its {view.lens.type} lens cannot span {span}. Narrow that, or make it equidistant.")
            self._scale = view.width / 2 / float(self._forward(edge))
        focal = self._scale / law.c2
        super().__init__(replace(_centred(view, 1.0), fx=focal, fy=focal))

    @cached_property
    def coefficients(self) -> Array:
        """OpenCV's fisheye model, r = f θ (1 + k1 θ² + … + k4 θ⁸), fitted by least squares."""
        radii = np.linspace(0, np.hypot(self.pinhole.width, self.pinhole.height) / 2, 200)
        angles = self._angles(radii)
        radii, angles = radii[angles >= 0], angles[angles >= 0]
        return np.array(np.linalg.lstsq(angles[:, None] ** (3, 5, 7, 9), radii / self.pinhole.fx - angles)[0], float)

    def rays(self) -> Array:
        offsets = self.pinhole.rays()[..., :2] * self.pinhole.fx
        radii = np.maximum(np.hypot(offsets[..., :1], offsets[..., 1:]), 1e-12)
        angles = self._angles(radii)
        return np.concatenate((offsets / radii * np.sin(angles), np.cos(angles)), axis=-1)

    def project(self, points: Array) -> Array:
        """A point may also lie beside or behind it. One that its function does not reach is NaN."""
        aside = np.maximum(np.hypot(points[:, :1], points[:, 1:2]), 1e-12)
        argument = np.arctan2(aside, points[:, 2:]) / self._law.c2 + self._law.c3
        reached = argument < (inf if self._law.function == "id" else pi / 2)
        radii = np.where(reached, self._scale * self._forward(argument), np.nan)
        return np.asarray(points[:, :2] / aside * radii + (self.pinhole.cx, self.pinhole.cy))

    def _angles(self, radii: Array) -> Array:
        with np.errstate(invalid="ignore"):
            angles = (self._backward(radii / self._scale) - self._law.c3) * self._law.c2
        return np.where(angles <= min(self._cutoff, pi), angles, np.nan)


def _centred(view: CameraElement, horizontal_fov: float) -> Pinhole:
    if view.near >= view.far:
        raise InputError(f"its <clip/near>, {view.near:g} m, must be below its <clip/far>, {view.far:g} m.")
    return Pinhole.from_fov(view.width, view.height, horizontal_fov, near=view.near or _NEAREST, far=view.far)


def lens_of(view: CameraElement) -> PlainLens:
    """Return the lens of any camera but a wide-angle one."""
    intrinsics, projection, distortion = view.lens.intrinsics, view.lens.projection, view.distortion
    distorts = any(distortion.coefficients)
    # Without distortion, the image is its own rectified image: as SDF says, the projection then overrides.
    order = (projection, intrinsics) if distorts else (intrinsics, projection)
    names = ("fx", "fy", "cx", "cy")
    stated = {name: value for each in order for name in names if (value := getattr(each, name)) is not None}
    if view.horizontal_fov >= pi and "fx" not in stated:
        fault = f"its <horizontal_fov> of {view.horizontal_fov:g} rad must be below π"
        raise InputError(f"{fault}. It is in radians, and only a 'wideanglecamera' sees more.")
    camera = _centred(view, 1.0 if "fx" in stated else view.horizontal_fov)
    if distorts:
        across, down = distortion.center
        camera = replace(camera, cx=across * view.width - 0.5, cy=down * view.height - 0.5)
    camera = replace(camera, **{"fy": stated.get("fx", camera.fy), "skew": intrinsics.skew, **stated})
    return BrownLens(camera, distortion.coefficients) if distorts else PlainLens(camera)
