"""Messages to and from plain dictionaries, as YAML and JSON hold them."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from math import isfinite
from numbers import Integral, Real
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from bandstand.geometry.pose import POSE_KEYS, Pose, as_pose
from bandstand.messages.base import Message
from bandstand.messages.builtin_interfaces import Time
from bandstand.messages.geometry_msgs import Point, Point32, Transform, Vector3
from bandstand.messages.geometry_msgs import Pose as PoseMessage
from bandstand.support.arguments import is_list, numbers
from bandstand.support.errors import InputError, suggest

M = TypeVar("M", bound=Message)


def to_message(kind: type[M], value: object, path: str = "") -> M:
    """Return a new message of type `kind` from a message or a dictionary, with every field checked.

    A stamped message stands for the one inside it, and a bare value for a message whose only field is ``data``.
    Three numbers stand for a vector or a point, and any form of a pose for a ``Pose`` or a ``Transform``.
    """
    hints = field_types(kind)
    if kind in (PoseMessage, Transform) and _is_plain_pose(value):
        value = cast(Any, kind).from_pose(as_pose(value, path or "the message"))
    if isinstance(value, Message):
        if not isinstance(value, kind) and type(value).__name__ != f"{kind.__name__}Stamped":
            raise InputError(f"{path or 'the message'} must be a {kind.__name__}, not a {type(value).__name__}.")
        value = {name: getattr(value, name) for name in field_types(type(value))}
    elif issubclass(kind, Time) and isinstance(value, Real) and isfinite(_convert(float, 0.0, value, path)):
        return kind.from_seconds(float(value))
    elif kind in (Vector3, Point, Point32) and is_list(value):
        value = dict(zip("xyz", numbers(value, 3, path or "the message", infinite=True), strict=True))
    elif not isinstance(value, Mapping) and "data" in hints:
        value = {"data": value}
    if not isinstance(value, Mapping):
        raise InputError(f"{path or 'the message'} must be a {kind.__name__} with {', '.join(hints)}, not {value!r}.")
    if (inner := kind.__name__.lower()) in value and inner not in hints and set(value) <= {"header", inner}:
        return to_message(kind, value[inner], path)
    message = kind()
    for name, item in value.items():
        if name not in hints:
            raise InputError(f"a {kind.__name__} has no field {name!r}. {suggest(str(name), hints)}")
        setattr(message, name, _convert(hints[name], getattr(message, name), item, f"{path}.{name}".lstrip(".")))
    return message


def _is_plain_pose(value: object) -> bool:
    """Return whether a value gives a pose in some other way than by a message's fields."""
    if isinstance(value, Mapping):
        return bool(value) and value.keys() <= set(POSE_KEYS)
    return isinstance(value, Pose) or is_list(value)


def to_command(kind: type[M], value: object, refusal: str) -> M:
    """Return a message that a plugin will act on, in which every number is finite. `refusal` begins any error."""
    try:
        message = to_message(kind, value)
    except InputError as error:
        raise InputError(f"{refusal}: {error.message}") from None
    if path := next(not_finite(message), None):
        raise InputError(f"{refusal}: {path} is not a finite number.")
    return message


def to_plain(value: Any) -> Any:
    """Return a message as dictionaries, lists and numbers."""
    if isinstance(value, Message):
        return {name: to_plain(getattr(value, name)) for name in field_types(type(value))}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [to_plain(item) for item in value] if isinstance(value, list) else value


def not_finite(value: Any, path: str = "") -> Iterator[str]:
    """Yield the path of each field that holds NaN or an infinity."""
    if isinstance(value, Message):
        for name in () if takes_any_number(value) else field_types(type(value)):
            yield from not_finite(getattr(value, name), f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from not_finite(item, f"{path}[{index}]")
    elif isinstance(value, float):
        if not isfinite(value):
            yield path
    elif isinstance(value, np.ndarray) and not np.isfinite(value).all():
        yield path


def takes_any_number(message: Message) -> bool:
    """Return whether NaN and the infinities mean something in a message, as they do in a parameter's value."""
    return message.ros_type == "rcl_interfaces/msg/ParameterValue"


def field_types(kind: Any) -> dict[str, Any]:
    """Return the annotation of each field of a message class, by name and in order."""
    return _field_types(kind)


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _convert(hint: Any, default: Any, value: Any, path: str) -> Any:
    if isinstance(default, Message):
        return to_message(hint, value, path)
    if isinstance(default, np.ndarray):
        return _array(default, value, path)
    if get_origin(hint) is list:
        if not isinstance(value, list | tuple):
            raise InputError(f"{path} must be a list, not {value!r}.")
        (item_hint,) = get_args(hint)
        return [_convert(item_hint, item_hint(), item, f"{path}[{index}]") for index, item in enumerate(value)]
    accepted, wanted = _SCALARS[hint]
    if not isinstance(value, accepted) or (hint is float and isinstance(value, bool)):
        raise InputError(f"{path} must be {wanted}, not {value!r}.")
    try:
        return hint(value)
    except OverflowError:
        raise InputError(f"{path} is too large a number.") from None


_SCALARS: dict[type, tuple[Any, str]] = {
    float: (float | Real, "a number"),
    int: (Integral, "a whole number"),
    bool: (bool | np.bool_, "true or false"),
    str: (str, "text"),
}


def _array(default: Any, value: Any, path: str) -> Any:
    try:
        converted = np.array(value, default.dtype)
    except (TypeError, ValueError, OverflowError):
        converted = np.array(0)
    if converted.ndim == 0 or (default.size and converted.size != default.size):
        raise InputError(
            f"{path} must be a list of {f'{default.size} ' if default.size else ''}numbers, not {value!r}."
        )
    return converted.ravel()
