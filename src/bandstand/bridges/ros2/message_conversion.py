"""Copies a message into another class of the same type, field by field, since ROS's releases add and drop fields."""

from typing import Any, get_args

import numpy as np

from bandstand.messages.base import Message
from bandstand.messages.conversion import field_types


def convert_message(kind: Any, other: Any) -> Any:
    """Return a message of one of bandstand's classes from rclpy's, or from that of another release."""
    message = kind()
    # simulation_interfaces 2 moved two fields into a message of their own, which changed no byte on the wire.
    holders = (other, getattr(other, "entity_resource", None))
    for name, hint in field_types(kind).items():
        holder = next((each for each in holders if hasattr(each, name)), None)
        if holder is None:
            continue
        default, value = getattr(message, name), getattr(holder, name)
        if isinstance(default, Message):
            value = convert_message(hint, value)
        elif isinstance(default, np.ndarray):
            value = np.array([ord(each) if isinstance(each, bytes) else each for each in value], default.dtype)
        elif isinstance(default, list):
            (inner,) = get_args(hint)
            value = [convert_message(inner, each) if issubclass(inner, Message) else each for each in value]
        setattr(message, name, value)
    return message
