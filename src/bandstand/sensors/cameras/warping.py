"""Images through a lens that bends rays, resampled from one pinhole image or from the faces of a cube."""

from dataclasses import replace
from math import ceil, pi
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Pose
from bandstand.render.pinhole import Pinhole
from bandstand.sensors.cameras.lenses import PlainLens

if TYPE_CHECKING:
    from bandstand.render.renderer import Images, Renderer

_FLATTEST = 2.0
"""The greatest tangent, across or down, for which one pinhole image serves."""
_TURNS = (
    *(Pose.from_xyz_rpy(yaw=quarter * pi / 2) for quarter in range(4)),
    *(Pose.from_xyz_rpy(pitch=sign * pi / 2) for sign in (-1, 1)),
)
OPTICAL = Pose.from_xyz_rpy(roll=-pi / 2, yaw=-pi / 2)
"""The optical frame, in a frame that looks along x with z up."""


class _Face(NamedTuple):
    turn: Pose
    camera: Pinhole
    pixels: NDArray[np.int32]
    """The pixels of the result that it gives, counted row after row."""
    places: NDArray[np.float32]
    """n×2: where each lies in the face."""
    stretch: NDArray[np.float32]
    """From depth in the face to depth in the result."""


class Warp:
    """The map from a lens's pixels to places in the pinhole images that are rendered for it."""

    def __init__(self, lens: PlainLens) -> None:
        self._camera = lens.pinhole
        rays = lens.rays().reshape(-1, 3)
        pixels = np.flatnonzero(np.isfinite(rays[:, 0])).astype(np.int32)
        rays = rays[pixels] @ OPTICAL.rotation.T
        sides = np.zeros(len(rays), int)
        if (np.abs(rays[:, 1:]) > _FLATTEST * rays[:, :1]).any():
            sides = np.argmax(rays @ np.transpose([turn.rotation[:, 0] for turn in _TURNS]), axis=1)
        self._faces = [
            self._face(turn, pixels[chosen], rays[chosen])
            for side, turn in enumerate(_TURNS)
            if (chosen := sides == side).any()
        ]

    def _face(self, turn: Pose, pixels: NDArray[np.int32], rays: NDArray[Any]) -> _Face:
        ahead, left, up = (rays @ turn.rotation).T
        tangents = np.stack((-left / ahead, -up / ahead), axis=1)
        low, span = tangents.min(axis=0), np.ptp(tangents, axis=0)
        longest = min(2 * max(self._camera.width, self._camera.height), 4000)
        focal = min(max(self._camera.fx, self._camera.fy), longest / max(span.max(), 1e-9))
        (width, height), (cx, cy) = (ceil(side) + 3 for side in span * focal), 1 - low * focal
        camera = replace(self._camera, width=width, height=height, fx=focal, fy=focal, cx=cx, cy=cy, skew=0.0)
        places = (tangents * focal + (cx, cy)).astype(np.float32)
        return _Face(turn, camera, pixels, places, (rays[:, 0] / ahead).astype(np.float32))

    def render(self, renderer: "Renderer", world_from_camera: Pose, **options: Any) -> "Images":
        """Do as `Renderer.render` does. A pixel that sees nothing through the lens is black."""
        from bandstand.render.renderer import NO_VISUAL, Images
        from bandstand.sensors.cameras import kernels

        shape = (self._camera.height, self._camera.width)
        color = np.zeros((*shape, 3), np.uint8) if options.get("color") else None
        depth = np.full(shape, np.inf, np.float32) if options.get("depth") else None
        visuals = np.full(shape, NO_VISUAL, np.int32) if options.get("visuals") else None
        for face in self._faces:
            seen = renderer.render(world_from_camera @ face.turn, face.camera, **options)
            if color is not None and seen.color is not None:
                kernels.resample_color(seen.color, face.places, face.pixels, color.reshape(-1, 3))
            if depth is not None and seen.depth is not None:
                kernels.resample_depth(seen.depth, face.places, face.stretch, face.pixels, depth.ravel())
            if visuals is not None and seen.visuals is not None:
                columns, rows = (face.places + 0.5).astype(np.int32).T
                visuals.ravel()[face.pixels] = seen.visuals[rows, columns]
        return Images(color, depth, visuals)
