"""Reads YAML entries into dataclasses, with errors that name the line.

A field's annotation says how it is read, and `setting` gives its unit, range and key.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, is_dataclass
from math import isnan, radians
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Never, TypeVar, Union, get_args, get_origin

from bandstand.formats.documents.entries import read_entry
from bandstand.formats.settings import Setting, check_range, declared
from bandstand.geometry.pose import POSE_FORMS, POSE_KEYS, POSE_LISTS, Pose, as_pose
from bandstand.scene.values import parse_duration, parse_integer, parse_number
from bandstand.support.errors import NOWHERE, InputError, Source, nearest, suggest
from bandstand.support.yaml_tree import Entry

S = TypeVar("S")

NO_KEY = "-"
"""The tag of a field that no file gives."""
NO_FACTS = Setting("", Any, None)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _Empty(Mapping[str, Never]):
    """An empty mapping that can be hashed."""

    def __getitem__(self, key: str) -> Never:
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "{}"


EMPTY: Mapping[str, Any] = _Empty()
"""The default of a `Mapping` field. Unlike a dictionary, a dataclass accepts it."""


@dataclass(frozen=True, kw_only=True)
class Section:
    """A part of a file, which remembers where it and its keys are."""

    source: Source = field(default=NOWHERE, compare=False, repr=False)
    lines: Mapping[str, Source] = field(default=EMPTY, compare=False, repr=False)

    def where(self, name: str) -> Source:
        """Return the place of a field, or of the section if the file leaves the field out."""
        return self.lines.get(name, self.source)


def read_document(path: str | os.PathLike[str], kind: type[S], *, what: str, version: int = 1) -> S:
    """Read a file into a section. `what` is its name in errors, such as "a scenario". `version` is the newest."""
    return parse_document(read_entry(path), kind, what=what, version=version)


def parse_document(entry: Entry, kind: type[S], *, what: str, version: int = 1) -> S:
    """Check the version, which is 1 if it is left out, and read the other keys."""
    if not isinstance(entry.value, dict):
        raise entry.error(f"{what} is keys with values, and this file holds {entry.shown()}.")
    if (stated := entry.value.get("version")) is not None:
        number = parse(stated, int, "'version'", Setting("version", int, 1, at_least=1))
        if number > version:
            raise stated.error(f"this is version {number} of {what}, and bandstand reads up to {version}. Upgrade it.")
    rest = Entry({key: item for key, item in entry.value.items() if key != "version"}, entry.source)
    section: S = _section(rest, kind, what, also=("version",))
    return section


def keys_of(kind: Any) -> dict[str, Setting]:
    """Return a section's settings by the keys that files use. A setting with several tags has several keys."""
    hidden = ("source", "lines") if issubclass(kind, Section) else ()
    shown = [each for name, each in declared(kind).items() if name not in hidden and each.tags != (NO_KEY,)]
    return {key: each for each in shown for key in each.tags or (each.name,)}


def parse(entry: Entry, kind: Any, what: str = "this", facts: Setting = NO_FACTS) -> Any:
    """Read an entry as a type. `what` is its name in errors, and `facts` has the unit and range of its numbers."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Entry or kind is Any:
        return entry if kind is Entry else entry.plain()
    if origin in (Union, UnionType):
        if entry.value is None and NoneType in parts:
            return None
        return parse(entry, max(parts, key=lambda option: _fit(entry, option)), what, facts)
    if origin is tuple:
        return _tuple(entry, parts, what, facts)
    if origin in (Mapping, dict):
        return {key: parse(item, parts[1], repr(key), facts) for key, item in _items(entry, what).items()}
    if origin is None and isinstance(entry.value, kind) and kind not in (float, int, str, bool):
        return entry.value
    if hasattr(kind, "from_entry"):
        return kind.from_entry(entry)
    if kind is Pose:
        return _pose(entry, what)
    return _section(entry, kind, what) if is_dataclass(kind) else _scalar(entry, kind, what, facts)


def _fit(entry: Entry, kind: Any) -> float:
    """Say how well an entry's shape suits one type of a union."""
    origin, value = get_origin(kind), entry.value
    if kind is NoneType:
        return -1
    if kind in (Entry, Any) or hasattr(kind, "from_entry"):
        return 0.75
    if isinstance(value, dict):
        if is_dataclass(kind) and kind is not Pose:
            return 1 + len(value.keys() & keys_of(kind).keys())
        return 1 if origin in (Mapping, dict) or kind is Pose else 0
    if isinstance(value, list):
        return 1 if origin is tuple or kind is Pose else 0
    if origin is Literal:
        return 2 if value in get_args(kind) else 0.25
    if kind in (float, int, bool, str, Path):
        return 1 if type(value) is kind or (type(value), kind) in ((int, float), (str, Path)) else 0.5
    return 0


def _items(entry: Entry, what: str) -> dict[str, Entry]:
    if entry.value is not None and not isinstance(entry.value, dict):
        raise entry.error(f"{what} needs keys with values, not {entry.shown()}.")
    return entry.value or {}


def _section(entry: Entry, kind: Any, what: str, also: tuple[str, ...] = ()) -> Any:
    keys, values, lines = keys_of(kind), dict[str, Any](), dict[str, Source]()
    items = _items(entry, what)
    for above, (key, item) in zip([None, *items], items.items(), strict=False):
        if key not in keys:
            remedy = "Put a space after the colon." if key.partition(":")[0] in keys else ""
            if above and items[above].value is None and not (remedy or nearest(key, keys)):
                remedy = f"If it belongs to {above!r}, indent it further."
            raise item.error(f"{what} has no key {key!r}. {remedy or suggest(key, [*keys, *also], shown=30)}")
        if (facts := keys[key]).name in values:
            raise item.error(f"{key!r} is another spelling of a key on line {lines[facts.name].line}. Remove one.")
        values[facts.name], lines[facts.name] = parse(item, facts.type, repr(key), facts), item.source
    for key, facts in keys.items():
        if facts.name not in values and facts.default is MISSING:
            raise entry.error(f"{what} needs {key!r}. {facts.doc}".strip())
    try:
        return kind(**values, **({"source": entry.source, "lines": lines} if issubclass(kind, Section) else {}))
    except InputError as error:
        raise InputError(error.message, error.source if error.source.line else entry.source) from None


def _tuple(entry: Entry, parts: tuple[Any, ...], what: str, facts: Setting) -> tuple[Any, ...]:
    if parts[-1] is Ellipsis:
        items = entry.value if isinstance(entry.value, list) else [] if entry.value is None else [entry]
        return tuple(parse(item, parts[0], f"an item of {what}", facts) for item in items)
    if not isinstance(entry.value, list) or len(entry.value) != len(parts):
        raise entry.error(f"{what} needs a list of {len(parts)}, in [ ] with commas between, not {entry.shown()}.")
    return tuple(parse(item, part, f"each of {what}", facts) for item, part in zip(entry.value, parts, strict=True))


def _pose(entry: Entry, what: str) -> Pose:
    if isinstance(entry.value, list) and len(entry.value) in POSE_LISTS:
        parts = dict(zip(POSE_LISTS[len(entry.value)], entry.value, strict=True))
    elif isinstance(entry.value, dict):
        parts = entry.value
        for key in (key for key in parts if key not in POSE_KEYS):
            raise parts[key].error(f"{what} has no key {key!r}. {suggest(key, POSE_KEYS)}")
    else:
        raise entry.error(f"{what} needs a list of {POSE_FORMS}, not {entry.shown()}.")
    units = dict.fromkeys(POSE_KEYS[:3], "m") | dict.fromkeys(POSE_KEYS[3:], "rad")
    numbers = {
        key: parse(item, float, f"{key} of {what}", Setting(key, float, 0, unit=units.get(key, "")))
        for key, item in parts.items()
    }
    try:
        return as_pose(numbers if isinstance(entry.value, dict) else list(numbers.values()), what)
    except InputError as error:
        raise entry.error(error.message) from None


def _scalar(entry: Entry, kind: Any, what: str, facts: Setting) -> Any:
    if entry.value is None or isinstance(entry.value, dict | list):
        wanted = {float: "a number", int: "a whole number", bool: "true or false", Path: "a path"}.get(kind, "a word")
        raise entry.error(f"{what} needs {wanted}, not {entry.shown()}.")
    text = str(entry.value) if entry.text is None else entry.text
    if kind is str:
        return text
    if kind is Path:
        return Path(entry.source.file).parent / os.path.expanduser(text)  # noqa: PTH111  # Path's raises for ~unknown
    if kind is bool:
        if text.lower() not in _BOOLEANS:
            raise entry.error(f"{what} must be true or false, not {entry.shown()}.")
        return _BOOLEANS[text.lower()]
    if get_origin(kind) is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(kind)}
        if text.lower() not in choices:
            raise entry.error(f"{what} cannot be {entry.shown()}. {suggest(text, choices, shown=30)}")
        return choices[text.lower()]
    number = _integer(entry, text, what) if kind is int else _float(entry, text, what, facts.unit)
    check_range(facts, number, what, entry.source)
    return number


def _integer(entry: Entry, text: str, what: str) -> int:
    return entry.value if type(entry.value) is int else parse_integer(text, what, entry.source)


def _float(entry: Entry, text: str, what: str, unit: str) -> float:
    if type(entry.value) in (int, float) and not isnan(entry.value):
        return float(entry.value)
    if unit == "s":
        return parse_duration(text, what, entry.source)
    if unit.startswith("rad") and (match := re.fullmatch(r"(.*)(deg|°)(/s)?", text)):
        return radians(parse_number(match[1], what, entry.source))
    return parse_number(text.removesuffix(unit) if unit else text, what, entry.source, infinite=True)


def one_of(section: Section, kinds: Mapping[str, tuple[str, ...]], what: str) -> str:
    """Return the one key of `kinds` that a section has. Keys that go only with other kinds are refused."""
    names = {key: facts.name for key, facts in keys_of(type(section)).items()}
    given = [kind for kind in kinds if getattr(section, names[kind]) is not None]
    if len(given) > 1:
        remedy = "Give each an item of its own, starting with '- '."
        raise InputError(f"{what} has both {given[0]!r} and {given[1]!r}. {remedy}", section.where(names[given[1]]))
    if not given:
        raise InputError(f"{what} needs one of {', '.join(map(repr, kinds))}, with a value.", section.source)
    for key in dict.fromkeys(key for keys in kinds.values() for key in keys if key not in kinds[given[0]]):
        if names[key] in section.lines:
            owners = " or ".join(repr(kind) for kind, keys in kinds.items() if key in keys)
            raise InputError(f"{key!r} goes with {owners}, and not with {given[0]!r}.", section.lines[names[key]])
    return given[0]
