"""Reads a recording of bandstand's back: besides its messages, the scene and where its links were."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from math import inf, prod
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.recording.bags import Bag
from bandstand.recording.scenes import RecordedScene, SceneReader
from bandstand.support.errors import InputError

FORMAT = 2
"""The version of all that a recording holds beyond ROS's own topics. Version 1 had 32-bit poses, and no soft bodies."""

ABOUT, INPUTS = "bandstand", "bandstand.inputs"
SCENE, POSES, JUMPS = "/bandstand/scene", "/bandstand/poses", "/bandstand/jumps"
SOFT_POINTS = "/bandstand/soft_points"


class Recording(Bag):
    """A bag, with the scene and the links' poses if bandstand recorded it.

    Its times count simulated seconds, and go on through a reset or a restore, where ``/clock`` jumps.
    """

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.about = self.metadata.get(ABOUT, {})
        """Versions, seed, step and the like. Empty for a bag that bandstand did not write."""
        self.inputs = self.metadata.get(INPUTS, {})
        """The SHA-256 of each file that the run read."""
        if self.about.get("format", str(FORMAT)) not in map(str, range(1, FORMAT + 1)):
            self.close()
            made = f"this was recorded by bandstand {self.about.get('bandstand')}, in format {self.about['format']}."
            raise InputError(f"{made} Upgrade bandstand to read it.", self.source)
        self._scene = lru_cache(4)(SceneReader(self.attachment, self.source).read)

    @property
    def has_scene(self) -> bool:
        """Whether it holds a scene and poses, as a bag that another program wrote does not."""
        return SCENE in self.topics and POSES in self.topics

    @cached_property
    def pose_times(self) -> list[float]:
        """The times at which poses were recorded."""
        return list(dict.fromkeys(self.times(POSES))) if self.has_scene else []

    @property
    def scene_times(self) -> list[float]:
        """The times at which the scene began or changed."""
        return [time for time, _ in self._scenes] if self.has_scene else []

    @cached_property
    def jumps(self) -> list[tuple[float, dict[str, Any]]]:
        """The time of each reset and restore, with the clock's ``from`` and ``to``, and the ``seed``."""
        with self._reading():
            found = self.messages(JUMPS) if JUMPS in self.topics else ()
            return [(entry.time, json.loads(entry.message.data)) for entry in found]

    def scene_at(self, time: float) -> RecordedScene:
        """Return the scene at a time. It is the same object for as long as nothing in it changes."""
        return self._scene_at(time)[0]

    def poses_at(self, time: float) -> tuple[Array, Array]:
        """Return the last positions (n×3) and quaternions (n×4, w first) of the links of `scene_at` that time."""
        time = max(time, self._scenes[0][0])
        return self._poses(time, self.latest(POSES, time))

    def soft_points_at(self, time: float) -> dict[str, Array]:
        """Return the last points of each soft body, with an axis for each of its sides and then x, y and z."""
        time = max(time, self._scenes[0][0])
        if not (counts := self.scene_at(time).soft_bodies):
            return {}
        try:
            points = np.asarray(self.latest(SOFT_POINTS, time).data, float).reshape(-1, 3)
            parts = np.split(points, np.cumsum([prod(count) for count in counts.values()])[:-1])
            return {name: part.reshape(*count, 3) for (name, count), part in zip(counts.items(), parts, strict=True)}
        except (ValueError, AttributeError):
            raise InputError(f"the soft bodies at {time:g} s do not fit the scene.", self.source) from None

    def frames(self, *, start: float = -inf, end: float = inf) -> Iterator[tuple[float, RecordedScene, Array, Array]]:
        """Yield each of `pose_times`, with the scene and the poses then."""
        entries = chain(self.messages(POSES, start=start, end=end) if self.has_scene else (), [None])
        for entry, following in pairwise(entries):
            if entry and not (following and following.time == entry.time):  # the last at a time holds
                yield entry.time, self.scene_at(entry.time), *self._poses(entry.time, entry.message)

    def _poses(self, time: float, message: Any) -> tuple[Array, Array]:
        rows = self._scene_at(time)[1]
        try:
            poses = np.asarray(message.data, float).reshape(-1, 7)[rows]
        except (ValueError, IndexError, AttributeError):
            raise InputError(f"the poses at {time:g} s do not fit the scene.", self.source) from None
        return poses[:, :3], poses[:, 3:]

    @cached_property
    def _scenes(self) -> list[tuple[float, str]]:
        scenes = [(entry.time, entry.message.data) for entry in self.messages(SCENE)] if self.has_scene else []
        if not scenes:
            raise InputError("this holds no scene to show. Record one with bandstand run --record.", self.source)
        return scenes

    def _scene_at(self, time: float) -> tuple[RecordedScene, list[int]]:
        after = bisect_right(self._scenes, time + 5e-10, key=lambda scene: scene[0])
        return self._scene(self._scenes[max(after - 1, 0)][1])
