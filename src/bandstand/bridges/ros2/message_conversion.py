"""Copies a message into another class of the same type, field by field, since ROS's releases add and drop fields."""

from typing import Any, get_args

import numpy as np

from bandstand.messages.base import Message
from bandstand.messages.conversion import field_types

_GROUPING = "entity_resource"
"""simulation_interfaces 2 moved two fields into a message of this name."""

_OTHER_NAMES = {
    **{"desired": "reference", "actual": "feedback"},
    **{"multi_dof_desired": "multi_dof_reference", "multi_dof_actual": "multi_dof_feedback"},
    **{"traction_command": "linear_velocity_command"},
    **{"activate_controllers": "start_controllers", "deactivate_controllers": "stop_controllers"},
}
"""Where a field's value is, if the sender lacks that field or leaves it empty. Humble has both names."""


def convert_message(kind: Any, other: Any) -> Any:
    """Return a message of a class from one of another release. A field of which `other` has no form stays at zero."""
    message, holders = kind(), (other, getattr(other, _GROUPING, None))
    for name, hint in field_types(kind).items():
        default, value = getattr(message, name), _value(holders, name)
        if isinstance(default, Message):
            value = other if value is None and name == _GROUPING else value
            value = convert_message(hint, value) if isinstance(value, Message) else None
        elif isinstance(default, np.ndarray | list) != isinstance(value, np.ndarray | list):
            value = None
        elif isinstance(default, np.ndarray):
            value = np.array(value, default.dtype)
        elif isinstance(default, list):
            (inner,) = get_args(hint)
            value = [convert_message(inner, each) if issubclass(inner, Message) else inner(each) for each in value]
        elif isinstance(value, Message) or isinstance(default, str) != isinstance(value, str):
            value = None
        if value is not None:
            setattr(message, name, hint(value) if hint in (int, float, bool) else value)
    return message


def _value(holders: tuple[Any, ...], name: str) -> Any:
    found = next((getattr(each, name) for each in holders if hasattr(each, name)), None)
    return getattr(holders[0], _OTHER_NAMES[name], found) if name in _OTHER_NAMES and not found else found
