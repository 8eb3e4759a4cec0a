"""Keeps a renderer's shadow casters in place, and its shadow pages valid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.mesh import unit
from bandstand.geometry.pose import Array
from bandstand.render.bvh import LOW, MINUS_HIGH
from bandstand.render.cutouts import Cutouts
from bandstand.render.lights import Lights
from bandstand.render.ray_scene import RayScene
from bandstand.render.shadow_pages import BEAM_SIZE, FREE, KEY_LIGHT, KEY_SIZE, LIGHT_ORIGIN, SIDE, Pages, forget
from bandstand.render.simd import WIDTH
from bandstand.render.tables import DIRECTIONAL
from bandstand.render.transforms import ORIGIN

_PAGES_A_LIGHT = 4096
_MOST_PAGES = 65536
_START_STEP = 16.0
"""A directional light's rays start at a multiple of this many metres, so that most moves leave that as it is."""


class Shadows:
    """The casters and pages for some lights. `threads` is how many may draw at once."""

    def __init__(self, casters: RayScene, cutouts: Cutouts, lights: Lights, threads: int) -> None:
        self._casters, self._cutouts, self._lights = casters, cutouts, lights
        self._first = 1 + threads
        """Page 0 is never used, and each thread has one to spare."""
        self._room = min(_PAGES_A_LIGHT * int(lights.records["shadows"].sum()), _MOST_PAGES)
        count = self._first + self._room
        self._pages = Pages(
            texels=np.zeros(count * SIDE * SIDE + WIDTH, np.float32),
            keys=np.full((count, KEY_SIZE), FREE, np.int32),
            beams=np.zeros((count, BEAM_SIZE)),
            table=np.zeros(2 ** (2 * count).bit_length(), np.int32),
            unused=np.zeros(self._room + 1, np.int32),
            taken=np.zeros(1, np.int64),
            wanted=np.zeros(count, bool),
            frames=np.full((len(lights.records), 12), np.nan),
        )
        self._frames, self._boxes = np.full_like(casters.frames, np.nan), np.zeros_like(casters.boxes)
        self._kept = 0

    def take(self, lights: Lights) -> bool:
        """Take edited lights in the place of the old ones, if they are of the same kinds. Return whether they are."""
        alike = all(np.array_equal(lights.records[key], self._lights.records[key]) for key in ("kind", "shadows"))
        if alike:
            self._lights = lights
        return alike

    def move(self, positions: Array, quaternions: Array) -> None:
        """Follow the links and the lights, and forget the pages that this may change."""
        casters = self._casters
        casters.move(positions, quaternions)
        moved = (casters.frames != self._frames).any(axis=1) | casters.deforming
        boxes = np.concatenate((self._boxes[moved], casters.boxes[moved]))
        self._frames[:], self._boxes[:] = casters.frames, casters.boxes
        frames = self._light_frames()
        stale = (frames != self._pages.frames).any(axis=1)
        self._pages.frames[:] = frames
        if len(boxes) or stale.any():
            self._forget(stale, boxes, crowded=False)

    def tables(self) -> Any:
        """Return what `cast_shadows` needs, with room for another image's pages if any can be made."""
        if self._kept + self._pages.taken[0] > 0.75 * self._room:
            self._forget(np.zeros(len(self._pages.frames), bool), self._boxes[:0], crowded=True)
        return self._pages, self._casters.tables, self._cutouts

    def _forget(self, stale: NDArray[np.bool_], boxes: NDArray[np.float32], *, crowded: bool) -> None:
        packets = np.resize(boxes, (-(-len(boxes) // WIDTH) * WIDTH, WIDTH))
        forget(self._pages, self._first, stale, np.ascontiguousarray(packets.T), crowded)
        self._kept = int(np.count_nonzero(self._pages.keys[:, KEY_LIGHT] != FREE))

    def _light_frames(self) -> Array:
        """A directional light's rays start on a plane before every caster, and any other's at the light."""
        lights = self._lights
        frames = np.empty_like(lights.frames)
        frames[:, :LIGHT_ORIGIN], frames[:, LIGHT_ORIGIN:] = np.eye(3).ravel(), lights.frames[:, ORIGIN:]
        for index in np.flatnonzero((lights.records["kind"] == DIRECTIONAL) & lights.records["shadows"]):
            along = lights.frames[index, :3]
            x, y, z = along
            across = unit(np.array((-y, x, 0.0) if abs(z) < 0.9 else (z, 0.0, -x)))
            ends = self._boxes[:, LOW : LOW + 3] @ along.clip(0) + self._boxes[:, MINUS_HIGH : MINUS_HIGH + 3] @ (
                -along
            ).clip(0)
            start = (np.fmin.reduce(ends) // _START_STEP - 1) * _START_STEP if len(ends) else 0.0
            frames[index] = *across, *np.cross(along, across), *along, *(start * along)
        return frames
