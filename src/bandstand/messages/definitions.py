"""The exact ROS 2 definitions of message types, which our classes leave open: a Python float may be a float32.

The standard ones are Jazzy's, from ``rosbags``. The rest are in ``interfaces/PACKAGE.txt`` or
``interfaces/PACKAGE.ANYTHING.txt``, where a line such as ``msg/Name``, ``srv/Name`` or ``action/Name`` begins what
ROS keeps in a file of that name. A user's own class is defined by its annotations.
"""

import keyword
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from bandstand.messages.base import Message
from bandstand.messages.conversion import field_types
from bandstand.support.errors import InputError

NUMBERS = {
    "bool": "?",
    "byte": "B",
    "char": "B",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}
"""The code of each type of number, in `struct` and NumPy alike."""

MOST_NESTING = 32
_FILLER = "structure_needs_at_least_one_member"
_PARTS = {"msg": ("",), "srv": ("_Request", "_Response"), "action": ("_Goal", "_Result", "_Feedback")}
_LINE = re.compile(r"([\w/]+)(?:<=(\d{1,9}))?(?:\[(<=)?(\d{0,9})\])?\s+([A-Za-z]\w*)(?:\s*(=).*|(\s.*))?", re.ASCII)
_OF_PYTHON = {float: "float64", int: "int64", bool: "bool", str: "string"}


@dataclass(frozen=True, slots=True)
class Field:
    """One field of a message, as a line of its ``.msg`` file declares it."""

    name: str
    type: str
    """One of `NUMBERS`, ``string``, or a message's full name such as ``std_msgs/msg/Header``."""
    length: int | None = None
    """None for one value. For an array its length; for a sequence its bound, or zero if it has none."""
    sequence: bool = False
    longest_string: int = 0

    def __str__(self) -> str:
        kind = self.type.replace("/msg/", "/") + (f"<={self.longest_string}" if self.longest_string else "")
        if self.length is not None:
            kind += f"[{'<=' if self.sequence and self.length else ''}{self.length or ''}]"
        return f"{kind} {self.name}"


@dataclass(frozen=True, slots=True)
class Definition:
    """One message type, under its full name."""

    name: str
    fields: tuple[Field, ...]
    """Empty for a message with none. On the wire, that is one byte."""
    constants: tuple[str, ...] = ()
    """Each as its line of text."""


Definitions = dict[str, Definition]
"""A type first, and then every type that it holds."""


def definitions_of(kind: type[Message] | str) -> Definitions:
    """Return the definitions that make up a class, or a type of that name."""
    key: Any = kind
    return dict(_definitions_of(key))


def definition_text(kind: type[Message] | str) -> str:
    """Return a type's ``.msg`` text with that of the types that it holds, as rosbag2 stores it."""
    sections = [
        (each.name, "".join(f"{line}\n" for line in (*each.constants, *each.fields)))
        for each in definitions_of(kind).values()
    ]
    held = (f"{'=' * 80}\nMSG: {name.replace('/msg/', '/')}\n{text}" for name, text in sections[1:])
    return sections[0][1] + "".join(held)


def parse_definitions(name: str, text: str) -> Definitions:
    """Read what `definition_text` or rosbag2 wrote."""
    first, *rest = re.split(r"^={3,}\s*\nMSG:\s*(\S+)\s*$", text, flags=re.MULTILINE)
    name = _full_name(name, "")
    texts = {_full_name(held, ""): body for held, body in zip(rest[::2], rest[1::2], strict=True)} | {name: first}
    return _gathered(name, lambda each: _parse(each, texts[each]) if each in texts else _known(each))


@cache
def _definitions_of(kind: Any) -> Definitions:
    if isinstance(kind, str):
        return _gathered(kind, _known)
    annotated = {each.name: each for each in _annotated(kind, 0)}
    return _gathered(type_name(kind), lambda name: _known(name) or annotated.get(name))


def type_name(kind: type[Message]) -> str:
    """Return a class's ROS name. A user's class is named for its module, which may need mending to be a package."""
    package, _, rest = kind.ros_type.partition("/")
    package = re.sub(r"[^a-z0-9]+", "_", package.lower()).strip("_")
    return f"{package if package[:1].isalpha() else 'user' + package}/{rest}"


def _gathered(name: str, find: Callable[[str], Definition | None]) -> Definitions:
    found: Definitions = {}
    depths: dict[str, int] = {}

    def gather(name: str, path: tuple[str, ...]) -> int:
        if name in path or len(path) + depths.get(name, 0) > MOST_NESTING:
            raise InputError(f"the type {path[0]} holds itself, or nests more than {MOST_NESTING} types deep.")
        if name not in found:
            if (definition := find(name)) is None:
                raise InputError(f"there is no definition of the message type {name}.")
            found[name] = definition
            held = [gather(field.type, (*path, name)) for field in definition.fields if "/" in field.type]
            depths[name] = 1 + max(held, default=0)
        return depths[name]

    gather(name, ())
    return found


def _full_name(name: str, package: str) -> str:
    if name in NUMBERS or name == "string" or name.count("/") == 2:
        return name
    given, _, name = name.rpartition("/")
    return f"{given or ('std_msgs' if name == 'Header' else package)}/msg/{name}"


def _parse(name: str, text: str) -> Definition:
    fields: dict[str, Field] = {}
    constants = []
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        match = _LINE.fullmatch(line)
        if not match or match[1] == "wstring" or match[5] in fields:
            raise InputError(f"cannot read the line {line[:80]!r} in the definition of {name}.")
        kind, longest, bounded, length, field, constant, _ = match.groups()
        if constant:
            constants.append(line)
        elif field != _FILLER:
            size = None if length is None else int(length or 0)
            kind = _full_name(kind, name.partition("/")[0])
            fields[field] = Field(field, kind, size, bool(bounded) or size == 0, int(longest or 0))
    return Definition(name, tuple(fields.values()), tuple(constants))


def attribute(field: Field) -> str:
    """Return what a field is called in Python."""
    return f"{field.name}_" if keyword.iskeyword(field.name) else field.name


def interfaces_in(file: Path) -> Iterator[tuple[str, str, str]]:
    """Return the folder (``msg``, ``srv`` or ``action``), the name and the text of each type in a package's file."""
    _, *rest = re.split(r"^(msg|srv|action)/(\w+)$", file.read_text("utf-8"), flags=re.MULTILINE)
    return zip(rest[::3], rest[1::3], rest[2::3], strict=True)


def _known(name: str) -> Definition | None:
    return _listed().get(name) or _standard(name)


@cache
def _listed() -> Definitions:
    texts: dict[str, str] = {}
    for file in sorted(Path(__file__).with_name("interfaces").glob("*.txt")):
        for folder, name, text in interfaces_in(file):
            full = f"{file.name.partition('.')[0]}/{folder}/{name}"
            parts = re.split(r"^---$", text, flags=re.MULTILINE)
            texts |= {full + suffix: part for suffix, part in zip(_PARTS[folder], parts, strict=True)}
            texts |= _action_wrappers(full) if folder == "action" else {}
    return {name: _parse(name, text) for name, text in texts.items()}


def _action_wrappers(action: str) -> dict[str, str]:
    """Return the messages in which ROS carries the parts of an action."""
    identifier = "unique_identifier_msgs/UUID goal_id\n"
    return {
        f"{action}_SendGoal_Request": f"{identifier}{action}_Goal goal",
        f"{action}_SendGoal_Response": "bool accepted\nbuiltin_interfaces/Time stamp",
        f"{action}_GetResult_Request": identifier,
        f"{action}_GetResult_Response": f"int8 status\n{action}_Result result",
        f"{action}_FeedbackMessage": f"{identifier}{action}_Feedback feedback",
    }


@cache
def _standard(name: str) -> Definition | None:
    from rosbags.typesys.stores.ros2_jazzy import FIELDDEFS

    if name not in FIELDDEFS:
        return None
    constants, fields = FIELDDEFS[name]
    return Definition(
        name,
        tuple(_standard_field(*field) for field in fields if field[0] != _FILLER),
        tuple(f"{kind} {constant}={value}" for constant, kind, value in constants),
    )


def _standard_field(name: str, description: Any) -> Field:
    node, details = description
    many, length = node.name in ("ARRAY", "SEQUENCE"), None
    if many:
        (_, details), length = details
    kind, longest = (details, 0) if isinstance(details, str) else details
    return Field(name, kind, length, node.name == "SEQUENCE", longest)


def _annotated(kind: type[Message], depth: int) -> Iterator[Definition]:
    """Yield the definitions that the annotations of a class, and of those inside it, imply."""
    if depth > MOST_NESTING or _known(type_name(kind)):
        return
    fields = []
    for name, hint in field_types(kind).items():
        length = None
        if get_origin(hint) is list:
            (hint,), length = get_args(hint), 0
        if isinstance(hint, type) and issubclass(hint, Message):
            yield from _annotated(hint, depth + 1)
            fields.append(Field(name, type_name(hint), length, length == 0))
        elif hint in _OF_PYTHON:
            fields.append(Field(name, _OF_PYTHON[hint], length, length == 0))
        elif isinstance(default := getattr(kind(), name), np.ndarray) and default.dtype.name in NUMBERS:
            fields.append(Field(name, default.dtype.name, default.size, not default.size))
        else:
            raise InputError(
                f"{kind.__name__}.{name} has no ROS 2 type. Make it a number, text, a message, a list of one of these, "
                "or an array."
            )
    yield Definition(type_name(kind), tuple(fields))
