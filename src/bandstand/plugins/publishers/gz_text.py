"""Messages as Gazebo's files write them: a ``gz.msgs`` type, and fields in Protocol Buffers' text format."""

import re
from collections.abc import Iterator
from typing import Any, get_args, get_origin

import numpy as np

from bandstand import messages
from bandstand.messages.base import Message
from bandstand.messages.conversion import field_types
from bandstand.messages.ros_gz_interfaces.sensing import Altimeter, Entity
from bandstand.messages.ros_gz_interfaces.wrenches import EntityWrench
from bandstand.messages.sensor_msgs.power import BatteryState
from bandstand.support.errors import InputError, suggest

_TYPES: dict[str, type[Message]] = {
    "Actuators": messages.Actuators,
    "Altimeter": Altimeter,
    "BatteryState": BatteryState,
    "Boolean": messages.Bool,
    "Double": messages.Float64,
    "Empty": messages.Empty,
    "Entity": Entity,
    "EntityWrench": EntityWrench,
    "Float": messages.Float32,
    "IMU": messages.Imu,
    "Int32": messages.Int32,
    "JointTrajectory": messages.JointTrajectory,
    "Pose": messages.Pose,
    "Quaternion": messages.Quaternion,
    "StringMsg": messages.String,
    "Twist": messages.Twist,
    "Vector3d": messages.Vector3,
    "Wrench": messages.Wrench,
}
_WORDS = {"true": True, "false": False, "t": True, "f": False, "none": 0, "light": 1, "model": 2, "link": 3}
_TOKEN = re.compile(r"""#.*|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s:,;{}<>\[\]#]+|[{}<>\[\]])""")


class UnknownNameError(InputError):
    """A type or a field that does not exist here, although it may in Gazebo."""


def message_type(name: str) -> type[Message] | None:
    """Return what stands here for a type such as ``gz.msgs.Double``, if anything does."""
    return _TYPES.get(name.rpartition(".")[2])


def field_type(kind: Any, name: str) -> tuple[str, Any, bool]:
    """Return a field's name here, the type of each of its values, and whether it repeats."""
    hints, name = field_types(kind) if issubclass(kind, Message) else {}, "nanosec" if name == "nsec" else name
    if name not in hints:
        raise UnknownNameError(f"a {kind.__name__} has no field {name!r}. {suggest(name, hints)}")
    if isinstance(getattr(kind(), name), np.ndarray):
        return name, float, True
    repeats = get_origin(hints[name]) is list
    return name, get_args(hints[name])[0] if repeats else hints[name], repeats


def parse(kind: Any, text: str) -> Any:
    """Return a message's fields as a dictionary or, for a `kind` such as `float`, one value."""
    tokens = (match[1] for match in _TOKEN.finditer(text) if match[1])
    if issubclass(kind, Message):
        return _fields(kind, tokens, "")
    return _scalar(kind, text.strip())


def _fields(kind: Any, tokens: Iterator[str], closer: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    while (word := next(tokens, "")) != closer:
        if not word:
            raise InputError(f"a {closer!r} is missing.")
        if word == "unused":
            next(tokens, "")
            continue
        name, part, repeats = field_type(kind, word)
        if (token := next(tokens, "")) == "[" and repeats:
            while (token := next(tokens, "")) != "]":
                found.setdefault(name, []).append(_value(part, token, tokens))
        elif repeats:
            found.setdefault(name, []).append(_value(part, token, tokens))
        else:
            found[name] = _value(part, token, tokens)
    return found


def _value(kind: Any, token: str, tokens: Iterator[str]) -> Any:
    if not token:
        raise InputError("it ends where a value should be.")
    if not issubclass(kind, Message):
        return _scalar(kind, token)
    if token not in ("{", "<"):
        raise InputError(f"a {kind.__name__} goes between braces, and here is {token!r}.")
    return _fields(kind, tokens, "}" if token == "{" else ">")


def _scalar(kind: Any, token: str) -> Any:
    if kind is str:
        quoted = len(token) > 1 and token[0] == token[-1] and token[0] in "'\""
        escapes = {"n": "\n", "t": "\t"}
        return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), token[1:-1]) if quoted else token
    try:
        if kind is float:
            return float(token)
        return kind(_WORDS[token.lower()] if token.lower() in _WORDS else int(token))
    except ValueError:
        wanted = {float: "a number", int: "a whole number", bool: "true or false"}[kind]
        raise InputError(f"{token!r} is not {wanted}.") from None
