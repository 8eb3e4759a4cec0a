"""The fields of the ``gz.msgs`` types, as far as bandstand fills or reads them.

``types.txt`` gives each message as ``Name: TYPE FIELD…, TYPE[] FIELD…`` in the order in which Gazebo prints them, and
each enumeration as ``Name = WORD…`` counting from zero. An indented line continues the one before.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.support.errors import InputError, suggest

Fields = dict[str, Any]
"""A message by field name: dictionaries, lists, numbers, text and bytes. An enumeration is its number.

As in Protocol Buffers, a field that is left out is zero or empty.
"""

_PACKAGE = re.compile(r"\.?(gz|ign|ignition)[._]msgs\.")


class UnknownNameError(InputError):
    """A type or a field that does not exist here, although it may in Gazebo."""


class GzField(NamedTuple):
    """The type of one field's values, and whether it has any number of them."""

    type: str
    repeats: bool = False


def type_named(name: str) -> str:
    """Return the short name of a type such as ``gz.msgs.Double`` or ``ignition.msgs.Double``."""
    if not is_message(short := _PACKAGE.sub("", name.strip())):
        raise UnknownNameError(f"no message here stands for {name!r}. {suggest(short, _schema()[0])}")
    return short


def is_message(kind: str) -> bool:
    """Whether a type has fields, and is neither an enumeration nor a scalar."""
    return kind in _schema()[0]


def fields_of(kind: str) -> dict[str, GzField]:
    """Return the fields of a type by name. Only a message has any."""
    return _schema()[0].get(kind, {})


def field_of(kind: str, name: str) -> GzField:
    """Return one field of a type, or raise an `UnknownNameError`."""
    if name not in (fields := fields_of(kind)):
        raise UnknownNameError(f"a {kind} has no field {name!r}. {suggest(name, fields)}")
    return fields[name]


def words_of(kind: str) -> list[str]:
    """Return the names of an enumeration's values, from zero. Other types have none."""
    return _schema()[1].get(kind, [])


def value_of(kind: str, fields: Fields, name: str) -> Any:
    """Return a field of a message, or what stands for it when it is left out."""
    field = field_of(kind, name)
    if field.repeats or is_message(field.type):
        return fields.get(name, [] if field.repeats else {})
    return fields.get(name, {"string": "", "bytes": b""}.get(field.type, 0))


@cache
def _schema() -> tuple[dict[str, dict[str, GzField]], dict[str, list[str]]]:
    messages: dict[str, dict[str, GzField]] = {}
    enumerations: dict[str, list[str]] = {}
    text = Path(__file__).with_name("types.txt").read_text("utf-8").replace("\n ", " ")
    for name, sign, rest in re.findall(r"^([\w.]+) ?([:=]) (.*)", text, re.MULTILINE):
        if sign == "=":
            enumerations[name] = rest.split()
            continue
        groups = (["Header", "header"] if each == "header" else each.split() for each in rest.split(","))
        messages[name] = {
            each: GzField(kind.removesuffix("[]"), kind.endswith("[]")) for kind, *names in groups for each in names
        }
    return messages, enumerations
