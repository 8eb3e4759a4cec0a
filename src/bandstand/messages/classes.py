"""Finds the class for a message definition: bandstand's own where the fields agree, or else one made for it."""

import importlib
import pkgutil
from collections.abc import Iterator
from dataclasses import field, make_dataclass
from functools import cache, partial
from typing import Any, get_args

import numpy as np

import bandstand.messages
from bandstand.messages.base import Action, Message, Service, equal
from bandstand.messages.conversion import field_types
from bandstand.messages.definitions import NUMBERS, Definitions, Field, attribute, definitions_of, type_name

_LONGEST_DEFAULT = 4096
"""Fixed arrays longer than this start empty, so that a definition alone cannot ask for much memory."""


def message_class(name: str) -> Any:
    """Return the class for a ROS 2 type such as ``sensor_msgs/msg/Imu``, whether or not bandstand has one itself."""
    return _named(name)


@cache
def _named(name: str) -> Any:
    return classes_for(definitions_of(name))[name]


def classes_for(definitions: Definitions, kind: type[Message] | None = None, *, stock: bool = True) -> dict[str, Any]:
    """Return a class for each definition. `kind` and the classes inside it come before any others.

    Without `stock`, none is bandstand's own, so that each holds exactly the classes that the definitions say.
    """
    given = {type_name(each): each for each in _inside(kind)} if kind else {}
    chosen: dict[str, Any] = {}

    def choose(name: str) -> Any:
        if name not in chosen:
            fields = definitions[name].fields
            held = tuple(choose(each.type) if "/" in each.type else None for each in fields)
            ours = given.get(name) or (stock_classes(name.partition("/")[0]).get(name) if stock else None)
            chosen[name] = ours if ours and _agrees(ours, fields, held) else _made(name, fields, held)
        return chosen[name]

    for name in definitions:
        choose(name)
    return chosen


@cache
def stock_classes(package: str) -> dict[str, type[Message]]:
    """Return bandstand's message classes of one ROS package, with the parts of its services and actions.

    Only classes whose type is in that package count. So a user's package that shares its name with another module here,
    such as ``base`` or ``interfaces``, has none.
    """
    if package not in {each.name for each in pkgutil.iter_modules(bandstand.messages.__path__)}:
        return {}
    top = importlib.import_module(f"bandstand.messages.{package}")
    inner = pkgutil.iter_modules(getattr(top, "__path__", []), f"{top.__name__}.")
    modules = [top, *(importlib.import_module(each.name) for each in inner)]
    found = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
    found += [part for each in found if issubclass(each, Service | Action) for part in vars(each).values()]
    messages = [each for each in found if isinstance(each, type) and issubclass(each, Message)]
    return {each.ros_type: each for each in messages if each.ros_type.startswith(f"{package}/")}


def _inside(kind: Any) -> Iterator[type[Message]]:
    if isinstance(kind, type) and issubclass(kind, Message):
        yield kind
        for hint in field_types(kind).values():
            for each in (hint, *get_args(hint)):
                yield from _inside(each)


def _agrees(kind: type[Message], fields: tuple[Field, ...], held: tuple[Any, ...]) -> bool:
    hints = field_types(kind)
    return list(hints) == [attribute(each) for each in fields] and all(
        inner is None or inner.ros_type == next(iter(get_args(hint)), hint).__dict__.get("ros_type")
        for hint, inner in zip(hints.values(), held, strict=True)
    )


@cache
def _made(name: str, fields: tuple[Field, ...], held: tuple[Any, ...]) -> Any:
    members = [(attribute(each), *_member(each, inner)) for each, inner in zip(fields, held, strict=True)]
    namespace = {"ros_type": name, "__eq__": equal, "__hash__": None}
    return make_dataclass(name.rpartition("/")[2], members, bases=(Message,), namespace=namespace, eq=False, slots=True)


def _member(each: Field, inner: Any) -> tuple[Any, Any]:
    """Return a field's annotation and its default."""
    one: Any = inner or {"string": str, "bool": bool, "float32": float, "float64": float}.get(each.type, int)
    if each.length is None:
        return one, field(default_factory=one)
    length = 0 if each.sequence or each.length > _LONGEST_DEFAULT else each.length
    if each.type in NUMBERS:
        return np.ndarray, field(default_factory=partial(np.zeros, length, NUMBERS[each.type]))
    return list[one], field(default_factory=lambda: [one() for _ in range(length)])
