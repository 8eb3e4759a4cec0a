"""Describes ROS's types to Cyclone DDS, which checks each sample against the description, in C."""

from functools import cache
from typing import Any

from cyclonedds.idl import make_idl_struct, types

from bandstand.messages.definitions import Field, attribute, definitions_of

_BASIC = {"bool": bool, "string": str, "char": types.uint8}
_KEEPING_CDR = {
    "__init__": lambda sample, data: setattr(sample, "data", data),
    "serialize": lambda sample, **_: sample.data,
    "deserialize": classmethod(lambda kind, data, **_: kind(data)),
    "deserialize_key": classmethod(lambda kind, data, **_: None),
}
"""A sample stays CDR, in its `data`. Cyclone's own Python serialiser takes 36 ms for an image."""


def dds_name(kind: str) -> str:
    """Return a ROS type's name in DDS: ``sensor_msgs/msg/Imu`` is ``sensor_msgs::msg::dds_::Imu_``."""
    package, folder, name = kind.split("/")
    return f"{package}::{folder}::dds_::{name}_"


def ros_name(name: str) -> str:
    """Return a DDS type's name in ROS, which undoes `dds_name`."""
    return name.replace("::dds_::", "/").replace("::", "/").removesuffix("_")


@cache
def raw_type(kind: str, layout: str = "") -> Any:
    """Return the DDS type of a ROS type, with the fields of `layout` if that is given.

    A request or a response begins with the client's number and the request's.
    """
    layout = layout or kind
    fields = {"guid_": types.uint64, "seq_": types.int64} if kind.endswith(("_Request", "_Response")) else {}
    members = definitions_of(layout)[layout].fields
    fields |= {attribute(each): _member(each) for each in members} or {
        "structure_needs_at_least_one_member": types.uint8
    }
    made = make_idl_struct("Raw", dds_name(kind).replace("::", "."), fields, dataclassify=False)
    for name, method in _KEEPING_CDR.items():
        setattr(made, name, method)
    return made


def _member(field: Field) -> Any:
    one = raw_type(field.type) if "/" in field.type else _BASIC.get(field.type) or getattr(types, field.type)
    if field.longest_string:
        one = types.bounded_str[field.longest_string]
    if field.length is None:
        return one
    if not field.sequence:
        return types.array[one, field.length]
    return types.sequence[one, field.length] if field.length else types.sequence[one]
