"""The parameters of one controller or of the manager: flat dotted names with their lines, types and defaults."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, replace
from math import nan
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from bandstand.formats.settings import NoEffect, Setting, declared, own_parameters, read_settings, without_none
from bandstand.scene.node import Node
from bandstand.scene.values import parse_boolean, parse_integer, parse_number
from bandstand.support.errors import NOWHERE, Findings, InputError, Source

S = TypeVar("S")

Value = Any
"""A bool, an int, a float or a text, or a tuple of one of those."""

MANAGER = "controller_manager"

_HOUSEKEEPING = {
    **dict.fromkeys(
        ("type", "use_sim_time", "is_async", "thread_priority", "cpu_affinity", "lock_memory"),
        NoEffect("Everything runs on simulated time, in one thread."),
    ),
    "fallback_controllers": NoEffect("The manager has read it."),
}
_NOT_IN_ROS_2 = ("topic", "quantity")


class Declaration(NamedTuple):
    """A parameter as a node shows it. `item` is the type of its value, or of each of its values."""

    value: Value
    item: type
    doc: str = ""

    @classmethod
    def of(cls, value: Value) -> "Declaration":
        """Return a value with the type that ROS gives it. A list of mixed types is of numbers, or else of texts."""
        if not isinstance(value, tuple):
            return cls(value, type(value))
        kinds = set(map(type, value))
        item = kinds.pop() if len(kinds) == 1 else float if kinds == {int, float} else str
        return cls(tuple(map(item, value)), item)


@dataclass(slots=True)
class RosParameters:
    """The parameters of a controller or the manager. Each is a node for its value, or for each item of its list."""

    name: str
    source: Source
    values: dict[str, tuple[Node, ...]] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """The names that were given to every node, which any one need not know."""
    given: dict[str, Value] = field(default_factory=dict)
    """Each value with the type that it was written in."""
    private: set[str] = field(default_factory=set)
    """The names from a file that a client has named. Of these, a node shows only those that it has declared."""
    declared: dict[str, Declaration] = field(default_factory=dict, compare=False)
    """What `read` has looked for, given or not. The parts that are taken out add to it too."""
    affixes: tuple[str, str] = ("", "")
    """What stands before and after each name, in a part that was taken out."""

    def text(self, name: str) -> str:
        """Return a parameter's value, or the first of its list, or nothing if it is not given."""
        return next(iter(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        """Return the items of a parameter's list."""
        return [node.text for node in self.values.get(name, ())]

    def source_of(self, text: str) -> Source:
        """Return where a value is written."""
        return next((node.source for nodes in self.values.values() for node in nodes if node.text == text), self.source)

    def copy(self) -> "RosParameters":
        """Return the same values, for a reader to take apart. Nothing is declared in it yet."""
        return self.overlaid(RosParameters(self.name, NOWHERE))

    def overlaid(self, later: "RosParameters") -> "RosParameters":
        """Return these with some `later` ones, which win."""
        return RosParameters(
            self.name,
            later.source if self.source == NOWHERE else self.source,
            self.values | later.values,
            self.shared.difference(later.values) | later.shared,
            self.given | later.given,
            self.private.difference(later.values) | later.private,
        )

    def with_values(self, changes: Mapping[str, Value], source: Source = NOWHERE) -> "RosParameters":
        """Return these with some values set from Python, which count as written at `source`."""
        lists = {name: value if isinstance(value, tuple) else (value,) for name, value in changes.items()}
        values = {
            name: tuple(Node(name, text, source=source) for text in map(_spelt, items) if text)
            for name, items in lists.items()
        }
        return self.overlaid(RosParameters(self.name, source, values, given=dict(changes)))

    def take(self, prefix: str = "", *, suffix: str = "") -> "RosParameters":
        """Remove and return those whose names begin with a prefix and a dot, or end with a dot and a `suffix`."""
        before, after = prefix and f"{prefix}.", suffix and f".{suffix}"
        names = [name for name in self.values if name.startswith(before) and name.endswith(after)]
        values = {name.removeprefix(before).removesuffix(after): self.values.pop(name) for name in names}
        name = f"{self.name}.{prefix or suffix}"
        return replace(self, name=name, values=values, shared=set(), affixes=(before, after))

    def read(self, kind: type[S], findings: Findings, defaults: Mapping[str, Any] | None = None) -> S:
        """Fill a settings class. Parameters that it does not know become findings."""
        self.declare(kind, defaults)
        children = tuple(replace(node, tag=name) for name, nodes in self.values.items() for node in nodes)
        table, owner, found = {**_HOUSEKEEPING, **own_parameters(kind)}, repr(self.name), Findings()
        used = [node for node in children if node.tag in self.shared]
        node = Node(self.name, children=children, source=self.source)
        try:
            settings = read_settings(kind, node, found, owner=owner, parameters=table, defaults=defaults, used=used)
        except InputError as error:
            raise InputError(_unbracketed(error.message), error.source) from None
        first = {each.message: each for each in reversed(list(found))}
        findings.extend(replace(each, message=_unbracketed(each.message)) for each in reversed(first.values()))
        return settings

    def declare(self, kind: type, defaults: Mapping[str, Any] | None = None) -> None:
        """Add the fields of a settings class to `declared`, each with the value that is given or else its default."""
        self.declared.update((name.join(self.affixes), each) for name, each in self._declarations(kind, defaults or {}))

    def shown(self) -> dict[str, Declaration]:
        """Return the parameters that the node answers for."""
        public = {name: Declaration.of(value) for name, value in self.given.items() if name not in self.private}
        return public | self.declared

    def _declarations(self, kind: type, defaults: Mapping[str, Any]) -> Iterator[tuple[str, Declaration]]:
        for name in getattr(kind, "extra_parameters", ()):
            if name in self.values and (full := name.join(self.affixes)) in self.given:
                yield name, Declaration.of(self.given[full])
        for facts in declared(kind).values():
            tags = facts.tags or (facts.name,)
            written = [tag for tag in tags if self.values.get(tag)]
            declaration = _declaration(facts, self.texts(written[-1]) if written else [], defaults)
            for tag in written if facts.name in _NOT_IN_ROS_2 else (*written, tags[-1]):
                yield tag, declaration


def _declaration(facts: Setting, texts: list[str], defaults: Mapping[str, Any]) -> Declaration:
    kind = without_none(facts.type)
    many = get_origin(kind) is tuple
    item = get_args(kind)[0] if many else kind
    item = item if item in (bool, int, float) else str
    default = defaults.get(facts.name, facts.default)
    if default is MISSING or default is None:
        default = () if many else nan if item is float and default is None else item()
    try:
        values = [_parsed(item, text) for text in texts] or (list(default) if many else [default])
    except InputError:  # Configuring reports it.
        values = list(default) if many else [default]
    if facts.name == "update_rate" or facts.unit == "ms":  # ROS has these as whole numbers.
        item, values = int, [round(min(each, 2.0**31)) if each > 0 else 0 for each in values]
    doc = f"{facts.doc} In {facts.unit}.".strip() if facts.unit else facts.doc
    return Declaration(tuple(map(item, values)) if many else item(values[0]), item, doc)


def _parsed(item: type, text: str) -> Value:
    if item is float:
        return parse_number(text, "", NOWHERE, infinite=True)
    return (
        parse_boolean(text, "", NOWHERE) if item is bool else parse_integer(text, "", NOWHERE) if item is int else text
    )


def _spelt(value: Value) -> str:
    """Return a value as the settings reader spells it. NaN, which ROS uses for 'not set', is empty."""
    return "" if value != value else str(value).lower() if isinstance(value, bool) else str(value)


def _unbracketed(message: str) -> str:
    return re.sub(r"<([^<>]+)>", r"'\1'", message)
