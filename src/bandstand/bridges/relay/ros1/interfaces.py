"""The installed ROS 1's classes for the names of types, their definitions, and classes that leave bytes as they are."""

# genpy gives the public facts of a message names that begin with an underscore.
# ruff: noqa: SLF001

from __future__ import annotations

import re
from functools import lru_cache
from importlib import import_module
from typing import Any

import genpy

_AS_IN_ROS_2 = {"time": "builtin_interfaces/Time", "duration": "builtin_interfaces/Duration", "byte": "int8"}
_HEADER = "std_msgs/Header"


def native(kind: str, folder: str = "msg") -> Any:
    """Return the class of ``std_msgs/Bool``, ``std_msgs/msg/Bool`` or ``std_srvs/srv/Empty_Request``.

    One that ROS lacks is a `LookupError`.
    """
    package, name = kind.partition("/")[0], kind.rpartition("/")[2]
    part = re.fullmatch(r"(.+)_(Request|Response)", name)
    try:
        module = import_module(f"{package}.{'srv' if part else folder}")
        return getattr(module, part[1] + part[2] if part else name)
    except ImportError:
        raise LookupError(f"ROS lacks the package {package}") from None
    except AttributeError:
        raise LookupError(f"ROS lacks the type {package}/{name}") from None


def definition(kind: str) -> str:
    """Return the fields of a message type and of those inside it, in ROS 2's spelling. Headers are left undefined."""
    names, sections = [kind], []
    for name in names:
        lines, message = [], native(name)
        for field, slot in zip(message.__slots__, message._slot_types):
            item, bracket, length = slot.partition("[")
            lines.append(f"{_AS_IN_ROS_2.get(item, item)}{bracket}{length} {_snake_case(field)}\n")
            if "/" in item and item not in (_HEADER, *names):
                names.append(item)
        sections.append(("" if name == kind else f"===\nMSG: {name}\n") + "".join(lines))
    return "".join(sections)


def own_text(kind: str) -> str:
    """Return the ``.msg`` text of an installed type, which an installation need not have as a file."""
    return str(re.split(r"^={80}\nMSG: ", native(kind)._full_text, flags=re.MULTILINE)[0])


def _snake_case(field: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field).lower()


class Serialised(genpy.Message):  # type: ignore[misc]
    """A message that stays as its bytes."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def serialize(self, buffer: Any) -> None:
        """Write the bytes for rospy."""
        for part in self.parts:
            buffer.write(part)

    def deserialize(self, data: bytes) -> Serialised:
        """Keep the bytes that rospy has read."""
        self.parts = (data,)
        return self

    @property
    def sender(self) -> str:
        """The name of the node that it came from."""
        return str(self._connection_header.get("callerid", ""))


@lru_cache(maxsize=None)
def serialised(real: Any) -> Any:
    """Return a `Serialised` class that passes for a real one. `numbered` says whether it begins with a header."""
    facts = {name: getattr(real, name) for name in ("_type", "_md5sum", "_full_text")}
    return type(real.__name__, (Serialised,), {**facts, "numbered": real._has_header})


def serialised_service(real: Any) -> Any:
    """Return a class that passes for a real service's, and whose request and response are `Serialised`."""
    parts = {name: serialised(getattr(real, name)) for name in ("_request_class", "_response_class")}
    return type(real.__name__, (), {"_type": real._type, "_md5sum": real._md5sum, **parts})
