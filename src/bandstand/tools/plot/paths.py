"""Reads paths from a recording, and cuts the outlines of what stands round them, for a plot from above."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.messages.field_paths import follow
from bandstand.recording.reading import Recording
from bandstand.scene.triangles import surface
from bandstand.support.errors import NOWHERE, Findings, InputError
from bandstand.tools.plot.fields import Series, samples, split

_TOWARDS_A_POINT = ("pose", "position", "transform", "translation", "point")
_ABOVE_THE_PATH = 0.1
"""How far above the start of a path the world is cut, in metres."""


@dataclass(frozen=True, slots=True)
class PlottedPath:
    """The positions of one model, link or topic, in metres, at times in seconds."""

    name: str
    times: Array
    points: Array
    """n×3."""
    true: bool
    """Whether it is a model's or a link's own, and so in the world's frame."""

    def columns(self) -> list[Series]:
        """Return x, y and z as series, for a table."""
        times = self.times.tolist()
        return [
            Series(f"{self.name}.{axis}", self.name, times, each)
            for axis, each in zip("xyz", self.points.T.tolist(), strict=True)
        ]


def read_path(recording: Recording, name: str, start: float, end: float) -> PlottedPath:
    """Return the path of a model, a link, or a topic or field that holds a position, between two times."""
    origin, field = split(recording, name)
    rows, reason = [], f"The recording runs from {recording.start:g} to {recording.end:g} s."
    for time, message in samples(recording, origin, start, end):
        try:
            rows.append((time, *_point(follow(message, field), name)))
        except LookupError as error:
            reason = error.args[0]
    if not rows:
        raise InputError(f"{name} has no positions. {reason}", recording.source)
    table = np.array(rows)
    return PlottedPath(name, table[:, 0], table[:, 1:], origin not in recording.topics)


def outlines(recording: Recording, paths: Sequence[PlottedPath]) -> Array:
    """Return, as n×2×2 line segments, where a level plane just above a true path cuts the other models at its start."""
    cuts = [np.empty((0, 2, 2))]
    for path in [each for each in paths if each.true][:1]:
        layout, (positions, quaternions) = recording.scene_at(path.times[0]).layout, recording.poses_at(path.times[0])
        tracked = {split(recording, each.name)[0].partition("::")[0] for each in paths}
        for link, position, quaternion in zip(layout.links, positions, quaternions, strict=True):
            for part in () if link.name.partition("::")[0] in tracked else link.link.collisions or link.link.visuals:
                vertices, faces = surface(part.shape, NOWHERE, Findings())
                corners = (Pose(position, quaternion) @ part.pose).apply(vertices)[faces]
                cuts.append(_cut(corners, path.points[0, 2] + _ABOVE_THE_PATH))
    return np.concatenate(cuts)


def _cut(corners: Array, level: float) -> Array:
    """A triangle that a plane cuts has exactly two edges that cross it."""
    following = np.roll(corners, -1, axis=1)
    crossing = (corners[..., 2] > level) != (following[..., 2] > level)
    starts, ends = corners[crossing], following[crossing]
    points: Array = starts + (ends - starts) * ((level - starts[:, 2]) / (ends[:, 2] - starts[:, 2]))[:, None]
    return points[:, :2].reshape(-1, 2, 2)


def _point(value: Any, name: str) -> tuple[float, float, float]:
    while not (hasattr(value, "x") and hasattr(value, "y")):
        inner = next((each for each in _TOWARDS_A_POINT if hasattr(value, each)), None)
        if inner is None:
            raise InputError(f"{name} holds no position. Give a model, a link, or a topic or field such as /odom.")
        value = getattr(value, inner)
    return value.x, value.y, getattr(value, "z", 0.0)
