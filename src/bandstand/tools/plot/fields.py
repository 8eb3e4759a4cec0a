"""What a name such as ``/imu.angular_velocity.z`` stands for in a recording, and its values over time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf, isfinite, nan
from typing import Any

import numpy as np

from bandstand import messages
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import Message
from bandstand.messages.conversion import field_types
from bandstand.recording.reading import Recording
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedFrame
from bandstand.support.errors import InputError, suggest

MOST_COLUMNS = 4096
_ANGLES = ("roll", "pitch", "yaw")
_STEP = re.compile(r"\.(\w+)|\[([^\]]+)\]")

Step = tuple[str, str]
"""A field's name, or else what stands in brackets."""


@dataclass(slots=True)
class Series:
    name: str
    group: str
    """What was asked for. It differs from the name where that has several numbers in it."""
    times: list[float] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)


def read_series(recording: Recording, names: Sequence[str], start: float = -inf, end: float = inf) -> list[Series]:
    """Return the numbers and texts that some names stand for. Each topic is read once."""
    wanted: dict[str, list[tuple[str, list[Step]]]] = {}
    for name in dict.fromkeys(names):
        origin, steps = split(recording, name)
        wanted.setdefault(origin, []).append((name, steps))
    found: dict[str, dict[str, Series]] = {name: {} for name in names}
    missed: dict[str, str] = {}
    for origin, asked in wanted.items():
        for time, message in samples(recording, origin, start, end):
            for name, steps in asked:
                try:
                    value = follow(message, steps)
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


def split(recording: Recording, name: str) -> tuple[str, list[Step]]:
    """Return the topic, model or link that a name begins with, and the steps from there."""
    known = list(recording.topics) if name.startswith("/") else [*bodies(recording), *recording.topics]
    for spelt in (name, f"/{name}"):
        starts = [each for each in known if spelt.startswith(each) and spelt[len(each) :][:1] in ("", ".", "[")]
        if origin := max(starts, key=len, default=""):
            rest = spelt[len(origin) :]
            if _STEP.sub("", rest):
                raise InputError(
                    f"cannot read {name!r}. Write a field as in /imu.angular_velocity.z or /scan.ranges[0]."
                )
            return origin, _STEP.findall(rest)
    first = re.split(r"[.\[]", name)[0]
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


def follow(message: Any, steps: list[Step]) -> Any:
    """Take steps into a message. An item that this one lacks is a `LookupError`, since another may have it."""
    value = holder = message
    for name, key in steps:
        value, holder = (_member(value, name), value) if name else (_item(value, key, holder), holder)
    return value


def _frame(layout: Layout, name: str) -> PlacedFrame | None:
    if name in layout.models:
        return layout.models[name].frame
    return PlacedFrame(layout.link_index[name], IDENTITY) if name in layout.link_index else None


def _member(value: Any, name: str) -> Any:
    if not isinstance(value, Message):
        advice = "Choose an item first, as in [0]." if isinstance(value, list | np.ndarray) else "Leave that off."
        raise InputError(f"only a message has a field such as {name!r}. {advice}")
    names = list(field_types(type(value)))
    if name in names:
        return getattr(value, name)
    if isinstance(value, messages.Quaternion):
        names += _ANGLES
        if name in _ANGLES:
            wxyz = (value.w, value.x, value.y, value.z)
            usable = all(map(isfinite, wxyz)) and max(map(abs, wxyz)) > 1e-9
            return float(Pose(quaternion=wxyz).rpy[_ANGLES.index(name)]) if usable else nan
    raise InputError(f"a {type(value).__name__} has no field {name!r}. {suggest(name, names)}")


def _item(value: Any, key: str, holder: Any) -> Any:
    if not isinstance(value, list | np.ndarray):
        raise InputError(f"[{key}] picks from a list, and this field is none.")
    if re.fullmatch(r"-?[0-9]{1,18}", key):
        if not -len(value) <= int(key) < len(value):
            raise LookupError(f"It has {len(value)} items, counted from 0.")
        return value[int(key)]
    if key not in (keys := _keys(value, holder)):
        raise LookupError(f"Nothing in it is named {key!r}. {suggest(key, keys)}")
    return value[keys.index(key)]


def _keys(items: Any, holder: Any) -> list[str]:
    """Return what the items of a list are called: joints' names from beside it, or their own frames or names."""
    beside = getattr(holder, "name", None) or getattr(holder, "joint_names", None)
    if isinstance(beside, list) and len(beside) == len(items) and beside is not items:
        return beside
    own = [
        getattr(each, "child_frame_id", None) or getattr(each, "name", None)
        for each in items
        if isinstance(each, Message)
    ]
    return [each for each in own if isinstance(each, str)] if all(own) and len(own) == len(items) else []


def leaves(value: Any, label: str, holder: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, messages.Time):
        yield label, value.seconds
    elif isinstance(value, Message):
        for name in field_types(type(value)):
            yield from leaves(getattr(value, name), f"{label}.{name}", value)
    elif isinstance(value, list | np.ndarray):
        keys = _keys(value[: MOST_COLUMNS + 1], holder)
        distinct = len(set(keys)) == len(value)
        for index, item in enumerate(value):
            yield from leaves(item, f"{label}[{keys[index] if distinct else index}]", None)
    else:
        yield label, value
