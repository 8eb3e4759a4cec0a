"""Skeletons, the clips of key frames that move them, and the weights that bind a skin to one."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array
from bandstand.geometry.pose_arrays import matrices, slerp

NO_BONE = -1


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A tree of bones, listed depth first from its root."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    """The index of each one's parent. The root's is `NO_BONE`."""
    rest: Array
    """n×4×4: each bone's pose in its parent, when the skin has the shape that it was modelled in."""

    def chained(self, local: Array) -> Array:
        """Return each bone's pose in the skeleton's frame, given its pose in its parent."""
        placed = local.copy()
        for bone, parent in enumerate(self.parents[1:], 1):
            placed[bone] = placed[parent] @ local[bone]
        return placed

    def children(self, bone: int) -> list[int]:
        """Return the bones that hang directly from one."""
        return [child for child, parent in enumerate(self.parents) if parent == bone]


@dataclass(frozen=True, eq=False)
class Clip:
    """Key frames: every bone's pose in its parent at each of some times."""

    times: Array
    """In seconds, rising."""
    positions: Array
    """keys×bones×3."""
    quaternions: Array
    """keys×bones×4."""

    @property
    def duration(self) -> float:
        """The time of the last key, in seconds."""
        return float(self.times[-1])

    def at(self, time: float) -> Array:
        """Return the bones' 4×4 poses at a time. The clip repeats, and holds its first key until that is due."""
        if time > self.duration > 0:
            time = time % self.duration or self.duration
        positions, quaternions = self.sampled(np.array([time]))
        return matrices(positions[0], quaternions[0])

    def sampled(self, times: Array) -> tuple[Array, Array]:
        """Return the positions and quaternions at some times, moving evenly from each key to the next."""
        places = np.interp(times, self.times, np.arange(len(self.times)))
        before = places.astype(int)
        after, shares = np.minimum(before + 1, len(self.times) - 1), (places - before)[:, None, None]
        positions = self.positions[before] * (1 - shares) + self.positions[after] * shares
        return positions, slerp(self.quaternions[before], self.quaternions[after], shares)

    def time_at(self, distance: float) -> float | None:
        """Return when the root first comes so far along x, counting repeats, or None if the clip does not advance."""
        along, furthest = self.positions[:, 0, 0], self._furthest
        if along[-1] < max(along[0], 0.0) + 1e-6:
            return None
        if distance > along[-1]:
            distance = distance % along[-1] or along[-1]
        if (key := int(np.searchsorted(furthest, distance))) == 0:
            return float(self.times[0])
        return float(np.interp(distance, along[key - 1 : key + 1], self.times[key - 1 : key + 1]))

    @cached_property
    def _furthest(self) -> Array:
        return np.maximum.accumulate(self.positions[:, 0, 0])


class Binding(NamedTuple):
    """How the vertices of one part of a mesh follow a skeleton."""

    bound_from_placed: Array
    """4×4: from the part as the mesh's reader places it to the frame in which the skeleton rests."""
    bones: NDArray[np.int32]
    """n×4."""
    weights: NDArray[np.float32]
    """n×4, in falling order. Each row adds up to 1."""


class Rig(NamedTuple):
    """What a file of skeletal animation holds."""

    skeleton: Skeleton
    clip: Clip | None
    bindings: tuple[Binding, ...] = ()
    """One for each part of its mesh, if it was read as a skin."""
