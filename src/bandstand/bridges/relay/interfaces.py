"""The installed ROS's classes for the names of types, and their fields as the text of a definition."""

from __future__ import annotations

from importlib import import_module
from typing import Any

_FROM_IDL = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}
_OF_AN_ACTION = {"SendGoal": "SendGoalService", "GetResult": "GetResultService", "FeedbackMessage": "FeedbackMessage"}


def native(kind: str) -> Any:
    """Return the class of a type such as ``std_srvs/srv/Empty_Request``. One that ROS lacks is a `LookupError`."""
    try:
        package, folder, whole = kind.split("/")
        name, *parts = whole.split("_")
        found = getattr(import_module(f"{package}.{folder}"), name)
        for part in parts:
            found = getattr(found.Impl, _OF_AN_ACTION[part]) if part in _OF_AN_ACTION else getattr(found, part)
    except ImportError:
        raise LookupError(f"ROS lacks the package {kind.partition('/')[0]}") from None
    except (AttributeError, ValueError):
        raise LookupError(f"ROS lacks the type {kind}") from None
    return found


def definition(kind: str) -> str:
    """Return the fields of a message type and of those inside it, as rosbag2 would store them."""
    names, sections = [kind], []
    for name in names:
        lines, message = [], native(name)
        for field, slot in zip(message.get_fields_and_field_types(), message.SLOT_TYPES):
            item = getattr(slot, "value_type", slot)
            lines.append(f"{_name_of(item)}{'' if item is slot else _brackets(slot)} {field}\n")
            if hasattr(item, "namespaces") and _name_of(item) not in names:
                names.append(_name_of(item))
        sections.append(("" if name == kind else f"===\nMSG: {name}\n") + "".join(lines))
    return "".join(sections)


def _name_of(item: Any) -> str:
    if hasattr(item, "namespaces"):
        return "/".join((*item.namespaces, item.name))
    if hasattr(item, "typename"):
        return str(_FROM_IDL.get(item.typename, item.typename))
    return "wstring" if "WString" in type(item).__name__ else "string"


def _brackets(slot: Any) -> str:
    return f"[{getattr(slot, 'size', '')}]"
