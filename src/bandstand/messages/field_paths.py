"""Paths to a part of a message, such as ``.position[elbow]`` or ``.pose.pose.orientation.yaw``.

Live signals, plots and logs all read them here. docs/signals.md gives the grammar.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import isfinite, nan
from typing import Any, get_args, get_origin

import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.messages.base import Message
from bandstand.messages.builtin_interfaces import Time
from bandstand.messages.conversion import field_types
from bandstand.messages.geometry_msgs import Quaternion
from bandstand.support.errors import InputError, suggest

ANGLES = ("roll", "pitch", "yaw")
"""What a quaternion offers beside its fields, in radians."""

_STEP = re.compile(r"\.(\w+)|\[(-?[0-9]{1,18})\]|\[([^\]]+)\]")
_LISTS = (list, tuple, np.ndarray)


class Angle(float):
    """The type of a quaternion's roll, pitch and yaw, which jump by a whole turn at ±π."""


@dataclass(frozen=True, slots=True)
class NamedItem:
    """The item of a list that belongs to a joint or a frame, as in ``[elbow]``."""

    name: str


FieldPath = tuple[str | int | NamedItem, ...]
"""The steps into a message: a field's name, an index (from the end, if it is negative), or a named item."""


def split_name(name: str, exists: Callable[[str], bool]) -> tuple[str, FieldPath] | None:
    """Return the longest start of `name` that `exists`, such as a topic, and the path after it. None if none does."""
    ends = [found.start() for found in re.finditer(r"[.\[]|\Z", name)]
    end = next((end for end in reversed(ends) if exists(name[:end])), None)
    if end is None:
        return None
    if _STEP.sub("", name[end:]):
        raise InputError(f"cannot understand {name!r}. Write a field as in /imu.angular_velocity.z or /scan.ranges[0].")
    steps = _STEP.findall(name[end:])
    return name[:end], tuple(field or (int(index) if index else NamedItem(item)) for field, index, item in steps)


def first_word(name: str) -> str:
    """Return what comes before any dot or bracket: the topic that a name most likely meant."""
    return re.split(r"[.\[]", name)[0]


def type_at(kind: Any, path: FieldPath) -> Any:
    """Return the type that a path leads to in messages of the class `kind`, or raise an `InputError` if none has it."""
    for step in path:
        if isinstance(step, str):
            kind = _field_type(kind, step)
        elif not _is_list(kind):
            raise _not_a_list(step)
        elif kind is not _Pixels:
            kind = get_args(kind)[0] if get_origin(kind) is list else float
    return kind


def follow(message: Any, path: FieldPath) -> Any:
    """Return the part of a message at a path.

    Raises:
        LookupError: A list in this message lacks the item. Another message may have it.
        InputError: No message of this type has the path.
    """
    value = holder = message
    for step in path:
        if isinstance(step, str):
            value, holder = _field(value, step), value
        else:
            value = _item(value, step, holder)
    return value


def leaves(value: Any, label: str, holder: Any = None) -> Iterator[tuple[str, Any]]:
    """Yield each number and text in a value, with its path after `label`. A time is one number, in seconds.

    `holder` is the message that has the value as a field, which may name its items.
    """
    if isinstance(value, Time):
        yield label, value.seconds
    elif isinstance(value, Message):
        for name in field_types(type(value)):
            yield from leaves(getattr(value, name), f"{label}.{name}", value)
    elif isinstance(value, _LISTS):
        names = _item_names(value, holder)
        distinct = len(set(names)) == len(value)
        for index, item in enumerate(value):
            yield from leaves(item, f"{label}[{names[index] if distinct else index}]")
    else:
        yield label, value


class _Pixels:
    """Stands for the type of an image's `pixels`, whose number of dimensions depends on the encoding."""


def _is_list(kind: Any) -> bool:
    return not isinstance(kind, type) or issubclass(kind, (*_LISTS, _Pixels))


def _field_type(kind: Any, name: str) -> Any:
    if not (isinstance(kind, type) and issubclass(kind, Message)):
        advice = "Choose an item first, as in [0]." if _is_list(kind) else "Leave that off."
        raise InputError(f"there is no field {name!r} here, since only a message has fields. {advice}")
    offered = field_types(kind)
    if issubclass(kind, Quaternion):
        offered = offered | dict.fromkeys(ANGLES, Angle)
    elif "encoding" in offered and hasattr(kind, "to_array"):
        offered = offered | {"pixels": _Pixels}
    if name not in offered:
        raise InputError(f"a {kind.__name__} has no field {name!r}. {suggest(name, offered)}")
    return offered[name]


def _field(value: Any, name: str) -> Any:
    if isinstance(value, Message) and name in field_types(type(value)):
        return getattr(value, name)
    if _field_type(type(value), name) is _Pixels:
        return value.to_array()
    wxyz = (value.w, value.x, value.y, value.z)
    is_rotation = all(map(isfinite, wxyz)) and max(map(abs, wxyz)) > 1e-9
    return float(Pose(quaternion=wxyz).rpy[ANGLES.index(name)]) if is_rotation else nan


def _not_a_list(step: int | NamedItem) -> InputError:
    return InputError(f"[{step if isinstance(step, int) else step.name}] comes after something that is no list.")


def _item(items: Any, step: int | NamedItem, holder: Any) -> Any:
    if not isinstance(items, _LISTS):
        raise _not_a_list(step)
    if isinstance(step, int):
        if not -len(items) <= step < len(items):
            raise LookupError(f"It has {len(items)} items, counted from 0.")
        return items[step]
    if step.name not in (names := _item_names(items, holder)):
        raise LookupError(f"Nothing in it is named {step.name!r}. {suggest(step.name, names)}")
    return items[names.index(step.name)]


def _item_names(items: Any, holder: Any) -> list[str]:
    """Return what the items of a list are called: joints' names from beside it, or their own frames or names."""
    beside = getattr(holder, "name", None) or getattr(holder, "joint_names", None)
    if isinstance(beside, list) and len(beside) == len(items) and beside is not items:
        return beside
    names = []
    for each in items:
        name = isinstance(each, Message) and (getattr(each, "child_frame_id", None) or getattr(each, "name", None))
        if not (name and isinstance(name, str)):
            return []
        names.append(name)
    return names
