"""Declares the settings of plugins and sensors once, for the parser, the checker and the reference, and reads them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from fnmatch import fnmatchcase
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.scene.node import Node
from bandstand.scene.values import parse_boolean, parse_integer, parse_number, parse_numbers
from bandstand.support.errors import Findings, InputError, Source, nearest, suggest

S = TypeVar("S")


@dataclass(frozen=True, slots=True)
class Setting:
    """What `setting` declared about a field."""

    name: str
    type: Any
    default: Any
    doc: str = ""
    unit: str = ""
    tags: tuple[str, ...] = ()
    above: float | None = None
    at_least: float | None = None
    at_most: float | None = None


def setting(
    default: Any = MISSING,
    *,
    doc: str = "",
    unit: str = "",
    tag: str | tuple[str, ...] = (),
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Any:
    """Declare a field of a settings dataclass.

    The field's annotation says how it is read: `float`, `int`, `bool`, `str`, a `Literal`, a `Pose`, a tuple of so many
    floats, another settings class, or a raw `Node`; ``tuple[X, ...]`` for an element that repeats; ``X | None``.

    Args:
        default: Its value where a file leaves it out. Without one, a file must give it.
        doc: What it means, for the reference and for the error when it is missing.
        unit: Its unit, such as ``m/s``, for the reference and for errors.
        tag: Its path in the file, such as ``range/min`` or ``noise/@type``, or several paths, if that is not the
            field's name. ``x[UVW]`` stands for a family of tags, which are best read as ``tuple[Node, ...]``.
        above: A number that each value must exceed.
        at_least: The least value allowed.
        at_most: The greatest value allowed.

    Returns:
        A dataclass field, to assign to the annotated name.
    """
    tags = (tag,) if isinstance(tag, str) else tag
    facts = {"doc": doc, "unit": unit, "tags": tags, "above": above, "at_least": at_least, "at_most": at_most}
    return field(default=default, metadata=facts)


@dataclass(frozen=True, slots=True)
class Converted:
    """A parameter that gives a setting in another form, as a diameter gives a radius."""

    setting: str
    convert: Callable[[Any], Any]
    doc: str
    read_as: Any = None
    """The type of the file's value, if it is not the setting's."""


@dataclass(frozen=True, slots=True)
class NoEffect:
    """A parameter that is accepted quietly, because it changes nothing in Gazebo or asks for what happens anyway."""

    reason: str
    only: tuple[str, ...] = ()
    """If given, the only values of which that is true."""


@dataclass(frozen=True, slots=True)
class Unread(NoEffect):
    """A parameter that files often give and that Gazebo never reads. Any value but the `only` ones is a finding."""


Meaning = str | tuple[str, ...] | Converted | NoEffect
"""What a parameter in a file stands for: a setting, several, a converted one, or none."""


def declared(kind: Any) -> dict[str, Setting]:
    """Return what a settings class declares about each of its fields, by name."""
    return _declared(kind)


@cache
def _declared(kind: Any) -> dict[str, Setting]:
    hints = get_type_hints(kind)
    defaults = {part.name: part.default_factory() for part in fields(kind) if part.default_factory is not MISSING}
    return {
        part.name: Setting(part.name, hints[part.name], defaults.get(part.name, part.default), **part.metadata)
        for part in fields(kind)
    }


def own_parameters(kind: Any) -> dict[str, Meaning]:
    """Return the table that reads each setting from its own tags, after the class's ``extra_parameters``."""
    own: dict[str, Meaning] = {tag: name for name, each in declared(kind).items() for tag in each.tags or (name,)}
    return {**getattr(kind, "extra_parameters", {}), **own}


def same(*names: str) -> dict[str, Meaning]:
    """Return table rows for parameters that are spelt as their settings are."""
    return {name: name for name in names}


def read_settings(
    kind: type[S],
    node: Node,
    findings: Findings,
    *,
    owner: str,
    parameters: Mapping[str, Meaning] | None = None,
    defaults: Mapping[str, Any] | None = None,
    used: Iterable[Node] = (),
) -> S:
    """Fill a settings class from a node. Where two rows of `parameters` give one setting, the later wins.

    Whatever is neither in the table nor in `used` becomes a finding.
    """
    table = own_parameters(kind) if parameters is None else parameters
    values = dict(defaults or {})
    taken = {id(each) for each in used}
    for path, meaning in table.items():
        if not (matches := _find(node, path)):
            continue
        if isinstance(meaning, NoEffect):
            always = not (meaning.only or isinstance(meaning, Unread))
            taken.update(id(each) for each in matches if always or each.text.strip().lower() in meaning.only)
            continue
        converted = meaning if isinstance(meaning, Converted) else None
        names = (meaning.setting,) if isinstance(meaning, Converted) else meaning
        for name in (names,) if isinstance(names, str) else names:
            value, read = _read(declared(kind)[name], converted, matches, f"<{path}> of {owner}", owner, findings)
            taken.update(map(id, read))
            if value is not MISSING:
                values[name] = value
    _report_unread(node, "", taken, table, owner, findings)
    for name, each in declared(kind).items():
        if name not in values and each.default is MISSING:
            tag = next((path for path, meaning in table.items() if meaning == name), name)
            raise InputError(f"{owner} needs <{tag}>. {each.doc}".strip(), node.source)
    return kind(**values)


def settings_from(
    kind: type[S], values: Mapping[str, Any], *, owner: str, parameters: Mapping[str, Meaning] | None = None
) -> S:
    """Fill a settings class from Python values or typed text, by the settings' own names and with a file's checks."""
    facts, nodes, ready = declared(kind), [], {}
    for name, value in values.items():
        if name not in facts:
            raise InputError(f"{owner} has no setting {name!r}. {suggest(str(name), facts, shown=30)}")
        parts = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
        if not parts or any(part is None or isinstance(part, Pose) or is_dataclass(part) for part in parts):
            ready[name] = tuple(value) if isinstance(value, list) else value
        elif Ellipsis in get_args(without_none(facts[name].type)):
            nodes += [Node(name, str(part)) for part in parts]
        else:
            nodes.append(Node(name, " ".join(map(str, parts))))
    node = Node("", children=tuple(nodes))
    return read_settings(kind, node, Findings(), owner=owner, parameters=parameters or same(*facts), defaults=ready)


def _find(node: Node, path: str) -> list[Node]:
    if "[" in path:
        return [child for child in node.children if fnmatchcase(child.tag, path)]
    parent, at, attribute = path.partition("@")
    if not at:
        return node.find_all(path)
    holders = node.find_all(parent.rstrip("/")) if parent else [node]
    return [
        Node(path, each.attributes[attribute], source=each.source) for each in holders if attribute in each.attributes
    ]


def _read(
    facts: Setting, converted: Converted | None, matches: list[Node], what: str, owner: str, findings: Findings
) -> tuple[Any, list[Node]]:
    """Return a setting's value, and the nodes that gave it. Of a parameter that cannot repeat, the first counts."""
    kind = converted.read_as if converted and converted.read_as else without_none(facts.type)
    repeats = get_origin(kind) is tuple and get_args(kind)[-1] is Ellipsis
    kind, matches = (get_args(kind)[0], matches) if repeats else (kind, matches[:1])
    if not (repeats or matches[0].text.strip() or kind in (str, Node) or is_dataclass(kind)):
        return MISSING, matches  # an empty element stands for the default
    values = [_parse(kind, each, what, owner, findings) for each in matches]
    value = tuple(values) if repeats else values[0]
    try:
        value = converted.convert(value) if converted else value
    except InputError as error:
        raise InputError(f"{what}: {error.message}", matches[0].source) from None
    for number in value if isinstance(value, tuple) else (value,):
        check_range(facts, number, what, matches[0].source)
    return value, matches


def without_none(kind: Any) -> Any:
    """Return ``X`` for the annotation ``X | None``, and any other that is no union as it is."""
    if get_origin(kind) in (Union, UnionType):
        return next(option for option in get_args(kind) if option is not NoneType)
    return kind


def _parse(kind: Any, node: Node, what: str, owner: str, findings: Findings) -> Any:
    text, source = node.text.strip(), node.source
    if kind is Node:
        return node
    if kind is str:
        return text
    if kind is float:
        return parse_number(text, what, source, infinite=True)
    if kind is int:
        return parse_integer(text, what, source)
    if kind is bool:
        return parse_boolean(text, what, source)
    if kind is Pose:
        return Pose.from_xyz_rpy(*parse_numbers(text, 6, what, source))
    if get_origin(kind) is tuple:
        return parse_numbers(text, len(get_args(kind)), what, source)
    if get_origin(kind) is Literal:
        choices = {choice.lower(): choice for choice in get_args(kind)}
        if text.lower() not in choices:
            raise InputError(f"{what} cannot be {text!r}. {suggest(text, get_args(kind))}", source)
        return choices[text.lower()]
    return read_settings(kind, node, findings, owner=owner)


def check_range(facts: Setting, value: Any, what: str, source: Source) -> None:
    """Refuse a number outside its setting's bounds, or an infinite one unless the default is infinite too."""
    if not isinstance(value, int | float):
        return
    bounds = (
        ("above", facts.above, facts.above is None or value > facts.above),
        ("at least", facts.at_least, facts.at_least is None or value >= facts.at_least),
        ("at most", facts.at_most, facts.at_most is None or value <= facts.at_most),
    )
    for words, bound, holds in bounds:
        if not holds:
            raise InputError(f"{what} must be {words} {f'{bound:,.10g} {facts.unit}'.strip()}, not {value:g}.", source)
    if abs(value) == float("inf") and not (isinstance(facts.default, float) and abs(facts.default) == abs(value)):
        raise InputError(f"{what} must be finite.", source)


def _report_unread(
    node: Node, prefix: str, taken: set[int], table: Mapping[str, Meaning], owner: str, findings: Findings
) -> None:
    for child in node.children:
        path = prefix + child.tag
        if id(child) in taken:
            continue
        if any(known.startswith(f"{path}/") for known in table) or any(id(each) in taken for each in child.children):
            _report_unread(child, f"{path}/", taken, table, owner, findings)
        elif isinstance(unread := table.get(path), Unread):
            findings.ignored(child.source, f"Gazebo never reads <{path}> of {owner}. {unread.reason}", "none")
        elif isinstance(table.get(path), NoEffect):
            findings.ignored(child.source, f"<{path}> of {owner} is {child.text.strip()!r}, which has no effect here.")
        elif path in table:
            findings.ignored(child.source, f"{owner} has <{path}> more than once. The first counts; remove the rest.")
        elif child.children or child.text.strip() or child.attributes:
            close = nearest(path, table)
            remedy = f"Did you mean <{close[0]}>?" if close else "It has no effect."
            findings.ignored(child.source, f"{owner} has no parameter <{path}>. {remedy}")
