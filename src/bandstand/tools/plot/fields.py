"""Reads from a recording the values over time of a name such as ``/imu.angular_velocity.z``."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from bandstand import messages
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages.field_paths import FieldPath, first_word, follow, leaves, split_name
from bandstand.recording.reading import Recording
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedFrame
from bandstand.support.errors import InputError, suggest

MOST_COLUMNS = 4096


@dataclass(slots=True)
class Series:
    """One number or text over time, with its times in seconds."""

    name: str
    group: str
    """What was asked for. It differs from the name where that has several numbers in it."""
    times: list[float] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)


def read_series(recording: Recording, names: Sequence[str], start: float = -inf, end: float = inf) -> list[Series]:
    """Return the numbers and texts that some names stand for. Each topic is read once."""
    wanted: dict[str, list[tuple[str, FieldPath]]] = {}
    for name in dict.fromkeys(names):
        origin, path = split(recording, name)
        wanted.setdefault(origin, []).append((name, path))
    found: dict[str, dict[str, Series]] = {name: {} for name in names}
    missed: dict[str, str] = {}
    for origin, asked in wanted.items():
        for time, message in samples(recording, origin, start, end):
            for name, path in asked:
                try:
                    value = follow(message, path)
                except LookupError as error:
                    missed[name] = error.args[0]
                    continue
                _extend(found[name], name, time, leaves(value, name, message))
    for name, columns in found.items():
        if not columns:
            span = f"The recording runs from {recording.start:g} to {recording.end:g} s."
            raise InputError(f"{name} has no values. {missed.get(name, span)}", recording.source)
    return [series for columns in found.values() for series in columns.values()]


def _extend(columns: dict[str, Series], name: str, time: float, values: Iterable[tuple[str, Any]]) -> None:
    """Add one moment to the columns of a name. A label that is new starts a column."""
    for label, value in values:
        if label not in columns:
            if len(columns) == MOST_COLUMNS:
                raise InputError(f"{name} holds over {MOST_COLUMNS} numbers. Choose one, as in [0].")
            columns[label] = Series(label, name)
        columns[label].times.append(time)
        columns[label].values.append(value)


def split(recording: Recording, name: str) -> tuple[str, FieldPath]:
    """Return the topic, model or link that a name begins with, and the path from there. A topic's slash is optional."""
    known = list(recording.topics) if name.startswith("/") else [*bodies(recording), *recording.topics]
    for spelt in (name, f"/{name}"):
        if found := split_name(spelt, known.__contains__):
            return found
    first = first_word(name)
    kind = "topic" if name.startswith("/") else "topic, model or link"
    raise InputError(f"there is no {kind} {first!r}. {suggest(first, known)}", recording.source)


def bodies(recording: Recording) -> list[str]:
    """Return the names of the models and links that were ever there."""
    layouts = (recording.scene_at(time).layout for time in recording.scene_times)
    return list(dict.fromkeys(name for layout in layouts for name in (*layout.models, *layout.link_index)))


def samples(recording: Recording, origin: str, start: float, end: float) -> Iterator[tuple[float, Any]]:
    """Yield a topic's messages, or the true poses of a model or a link."""
    if origin in recording.topics:
        yield from (entry[1:] for entry in recording.messages(origin, start=start, end=end))
        return
    for time, scene, positions, quaternions in recording.frames(start=start, end=end):
        if frame := _frame(scene.layout, origin):
            link = IDENTITY
            if frame.link != WORLD_INDEX:
                if not (np.isfinite(positions[frame.link]).all() and np.isfinite(quaternions[frame.link]).all()):
                    continue
                link = Pose(positions[frame.link], quaternions[frame.link])
            yield time, messages.Pose.from_pose(link @ frame.pose)


def _frame(layout: Layout, name: str) -> PlacedFrame | None:
    if name in layout.models:
        return layout.models[name].frame
    return PlacedFrame(layout.link_index[name], IDENTITY) if name in layout.link_index else None
