"""Turns messages into the fields of Gazebo's types and back, by the table of mappings."""

from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple, get_args

import numpy as np

from bandstand.messages.base import Message
from bandstand.messages.classes import message_class, stock_classes
from bandstand.messages.conversion import field_types
from bandstand.messages.gz.mappings import MAPPINGS, TypeMapping
from bandstand.messages.gz.schema import Fields, GzField, fields_of, is_message
from bandstand.messages.std_msgs import Header
from bandstand.support.errors import InputError

_BY_TYPES = {(each.ros_type, each.gz): each for each in MAPPINGS}


class _Pair(NamedTuple):
    gz: tuple[str, ...]
    ros: str
    field: GzField


def gz_types(ros_type: str) -> list[str]:
    """Return the types of Gazebo's for which a ROS type stands, the usual one first."""
    return [each.gz for each in MAPPINGS if each.ros_type == ros_type]


def ros_types(gz_type: str) -> list[str]:
    """Return the ROS types that stand for one of Gazebo's, the usual one first."""
    return [each.ros_type for each in MAPPINGS if each.gz == gz_type]


def ros_class(ros_type: str) -> Any:
    """Return the class for a ROS type. One that bandstand has itself is found without loading ROS's definitions."""
    return stock_classes(ros_type.partition("/")[0]).get(ros_type) or message_class(ros_type)


def to_gz(message: Any, gz_type: str) -> Fields:
    """Return a message as the fields of one of its `gz_types`."""
    if isinstance(message, Header):
        frame = [{"key": "frame_id", "value": [message.frame_id]}] if message.frame_id else []
        return {"stamp": to_gz(message.stamp, "Time"), "data": frame}
    mapping = _mapping(message.ros_type, gz_type)
    fields: Fields = {}
    for path, source, field in _pairs(message.ros_type, gz_type):
        value = attrgetter(source)(message)
        if not path:
            fields |= to_gz(value, gz_type)
            continue
        holder = fields
        for name in path[:-1]:
            holder = holder.setdefault(name, {})
        if choices := mapping.choices.get(".".join(path)):
            value = choices.index(value) if value in choices else 0
        holder[path[-1]] = _gz_value(value, field)
    if child := getattr(message, "child_frame_id", ""):
        fields["header"]["data"].append({"key": "child_frame_id", "value": [child]})
    if mapping.to_gz:
        mapping.to_gz(message, fields)
    return fields


def to_ros(fields: Fields, gz_type: str, kind: Any) -> Any:
    """Return the fields of one of Gazebo's types as a message of the class `kind`, which is among its `ros_types`."""
    if kind is Header:
        return Header(to_ros(fields.get("stamp", {}), "Time", field_types(Header)["stamp"]), _noted(fields, "frame_id"))
    mapping, message = _mapping(kind.ros_type, gz_type), kind()
    if gz_type == "Quaternion":  # Gazebo takes all zeros for no rotation
        return kind(*(parts if any(parts := [fields.get(axis, 0.0) for axis in "xyzw"]) else ()))
    fields = mapping.reshaped(fields)
    for path, target, field in _pairs(kind.ros_type, gz_type):
        value: Any = fields
        for name in path:
            value = None if value is None else value.get(name)
        if choices := mapping.choices.get(".".join(path)):
            value = choices[value or 0]
        if value is not None:
            outer, _, name = target.rpartition(".")
            _assign(attrgetter(outer)(message) if outer else message, name, value, field)
    if hasattr(message, "child_frame_id"):
        message.child_frame_id = _noted(fields.get("header", {}), "child_frame_id") or fields.get("name", "")
    if mapping.to_ros:
        mapping.to_ros(message, fields)
    return message


def _mapping(ros_type: str, gz_type: str) -> TypeMapping:
    if (ros_type, gz_type) not in _BY_TYPES:
        raise InputError(f"{ros_type} does not stand for gz.msgs.{gz_type}.")
    return _BY_TYPES[ros_type, gz_type]


@cache
def _pairs(ros_type: str, gz_type: str) -> list[_Pair]:
    """Return the fields that go together: those that the mapping states, and then those of one name."""
    stated = dict(word.split("=") for word in _BY_TYPES[ros_type, gz_type].paths.split())
    taken, own = {path.partition(".")[0] for path in stated}, field_types(ros_class(ros_type))
    alike = {name: name for name in fields_of(gz_type) if name in own and name not in taken}
    pairs = []
    for path, source in (stated | alike).items():
        names, field = tuple(filter(None, path.split("."))), GzField(gz_type)
        for name in names:
            field = fields_of(field.type)[name]
        if source:
            pairs.append(_Pair(names, source, field))
    return pairs


def _gz_value(value: Any, field: GzField) -> Any:
    if isinstance(value, np.ndarray):
        if field.type == "bytes":
            return value.tobytes()
        return {"data": value.tolist()} if field.type == "Float_V" else value.tolist()
    if isinstance(value, list):
        return [_gz_value(each, field) for each in value]
    return to_gz(value, field.type) if isinstance(value, Message) else value


def _assign(message: Any, name: str, value: Any, field: GzField) -> None:
    hint, default = field_types(type(message))[name], getattr(message, name)
    if isinstance(default, np.ndarray):
        numbers = value.get("data", []) if field.type == "Float_V" else value
        value = np.frombuffer(value, np.uint8) if field.type == "bytes" else np.array(numbers, default.dtype)
        if default.size and value.size != default.size:  # the real bridge leaves such a covariance at zero
            return
    elif field.repeats and is_message(field.type):
        value = [to_ros(each, field.type, get_args(hint)[0]) for each in value]
    elif not field.repeats:
        value = to_ros(value, field.type, hint) if is_message(field.type) else hint(value)
    setattr(message, name, value)


def _noted(header: Fields, key: str) -> str:
    entries = (each for each in header.get("data", ()) if each.get("key") == key)
    return next((value for each in entries for value in each.get("value", ())), "")
