"""The ray caster: how far rays go before they meet a surface, and what they meet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Pose
from bandstand.render import bvh
from bandstand.render.ray_scene import RayScene
from bandstand.render.simd import WIDTH
from bandstand.render.surfaces import ALL_FLAGS, PlacedSurface, Surfaces, placed_surfaces
from bandstand.render.tracing import HIT_TARGET, find_normals, trace
from bandstand.render.transforms import checked_poses, described_poses
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings, InputError

NO_LINK = -1
_NO_HITS = np.empty((2, 0), np.int32)


class Hits(NamedTuple):
    """What each of n rays met."""

    distances: NDArray[np.float32]
    """In metres, and infinite for a ray that met nothing."""
    links: NDArray[np.int32]
    """Indices in the layout, or `NO_LINK` for nothing and for a soft body."""
    retro: NDArray[np.float32]
    """The surface's ``laser_retro``, or zero."""
    normals: NDArray[np.float32]
    """n×3 unit vectors in the sensor's frame, on the side from which the ray came, or zero."""


class RayCaster:
    """Casts rays at a world's collisions or at its visuals, with the links where the layout has them until moved.

    Collisions are seen from both sides. Visuals are seen from outside only, unless their material is double-sided, and
    not at all if they are fully transparent. A ray caster belongs to one thread.
    """

    def __init__(
        self, layout: Layout, findings: Findings, *, surfaces: Surfaces, deforming: Sequence[PlacedSurface] = ()
    ) -> None:
        self._scene = scene = RayScene(placed_surfaces(layout, surfaces, deforming), findings)
        self._link_count = len(layout.links)
        self._stack = np.empty(bvh.STACK_SIZE, np.int32)
        self._links = np.append(scene.links, np.int32(NO_LINK))
        self._retro = np.append(scene.retro, np.float32(0))
        self.move(*described_poses(layout))

    def move(self, positions: Array, quaternions: Array) -> None:
        """Take every link's pose in the world, in the layout's order: n×3, and n×4 as w, x, y, z."""
        self._scene.move(*checked_poses(positions, quaternions, self._link_count))

    def cast(
        self,
        world_from_sensor: Pose,
        directions: NDArray[np.float32],
        near: float,
        far: float,
        *,
        visibility_mask: int = ALL_FLAGS,
    ) -> NDArray[np.float32]:
        """Return the distance along each ray to the first surface between `near` and `far`, or infinity.

        `directions` are n×3 unit vectors in the sensor's frame. Each eight in a row are traced together, so it is
        fastest if they point alike. A visual is seen if its ``visibility_flags`` share a bit with the mask.
        """
        return self._trace(world_from_sensor, _checked(directions), near, far, visibility_mask, _NO_HITS)

    def hits(
        self,
        world_from_sensor: Pose,
        directions: NDArray[np.float32],
        near: float,
        far: float,
        *,
        visibility_mask: int = ALL_FLAGS,
    ) -> Hits:
        """Cast rays as `cast` does, and also tell what they met."""
        directions = _checked(directions)
        found = np.empty((2, len(directions) + WIDTH), np.int32)
        distances = self._trace(world_from_sensor, directions, near, far, visibility_mask, found)
        normals = np.zeros_like(directions)
        sensor = world_from_sensor.xyz, world_from_sensor.wxyz
        find_normals(self._scene.tables, sensor, directions, distances, found, normals)
        targets = found[HIT_TARGET, : len(directions)]
        return Hits(distances, self._links.take(targets), self._retro.take(targets), normals)

    def _trace(
        self, pose: Pose, directions: NDArray[np.float32], near: float, far: float, mask: int, found: NDArray[np.int32]
    ) -> NDArray[np.float32]:
        distances = np.empty(len(directions) + WIDTH, np.float32)
        trace(
            self._scene.tables,
            self._stack,
            (pose.xyz, pose.wxyz),
            directions,
            float(near),
            min(float(far), 1e7),  # past this, a ray along an endless plane would meet it
            int(mask) & ALL_FLAGS,
            distances,
            found,
        )
        return distances[: len(directions)]


def _checked(directions: NDArray[np.float32]) -> NDArray[np.float32]:
    directions = np.ascontiguousarray(directions, np.float32)
    if directions.ndim != 2 or directions.shape[1] != 3:
        raise InputError(f"the directions of rays must be an n×3 array, not one of shape {directions.shape}.")
    return directions if directions.flags.writeable else directions.copy()  # else Numba compiles everything again
