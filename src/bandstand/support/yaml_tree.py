"""Reads YAML into a tree in which each value knows its file and line. All YAML is read here.

The tree is built from the parser's events, so no tag can make an object, and each limit holds before its cost is paid.
PyYAML is imported on first use, since most worlds have no YAML.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from bandstand.support.errors import NOWHERE, Findings, InputError, Source

MOST_CHARACTERS = 1 << 20
MOST_NESTING = 40
MOST_VALUES = 200_000
"""An alias counts as all that it stands for."""

_LONGEST_NUMBER = 400
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,40}", re.ASCII)
_FLOAT = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|\.inf|\.nan)", re.ASCII | re.IGNORECASE)
_STANDARD = "tag:yaml.org,2002:"
_STANDARD_TAGS = {_STANDARD + name for name in ("str", "int", "float", "bool", "null", "seq", "map")}

_PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+|(?<![ \xa0])[ \xa0]++(?=#|\r?$)", re.MULTILINE)
"""Where a no-break space, which comes with text that is copied from a web page, can only be meant as a space."""
_TRAILING_TABS = re.compile(r"(?<![ \t]) *+\t[ \t]*+(?=\r?$)", re.MULTILINE)
"""YAML allows these, and PyYAML does not."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A scalar, a list of entries, or a dictionary of them. The line of a key's value is that of the key."""

    value: Any
    source: Source = field(default=NOWHERE, compare=False)
    text: str | None = field(default=None, compare=False)
    """A scalar as it was written."""
    tag: str = field(default="", compare=False)
    """A scalar's tag, if it has one of those that the caller allowed, such as ``!degrees``."""

    @classmethod
    def of(cls, value: Any, source: Source = NOWHERE) -> "Entry":
        """Return Python's data as entries, so that it gets a file's checks."""
        if isinstance(value, Entry):
            return value
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            return cls({str(key): cls.of(item, source) for key, item in value.items()}, source)
        if isinstance(value, list | tuple):
            return cls([cls.of(item, source) for item in value], source)
        return cls(os.fspath(value) if isinstance(value, os.PathLike) else value, source)

    def plain(self, scalar: "Callable[[Entry], Any] | None" = None) -> Any:
        """Return the value as dictionaries, lists and scalars. `scalar`, if given, makes each scalar from its entry."""
        if isinstance(self.value, dict):
            return {key: item.plain(scalar) for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain(scalar) for item in self.value]
        return scalar(self) if scalar else self.value

    def error(self, message: str) -> InputError:
        """Return an error that points at this entry's line, for the caller to raise."""
        return InputError(message, self.source)

    def shown(self) -> str:
        """Return a few words for the value, to end an error with."""
        if isinstance(self.value, dict | list):
            return "keys with values" if isinstance(self.value, dict) else f"a list of {len(self.value)}"
        return "nothing" if self.value is None else repr((self.text or str(self.value))[:60])


def yaml_1_2(text: str) -> Any:
    """Read an unquoted scalar as our own files mean it: ``1e-3`` is a number, ``010`` is ten, and ``no`` is a word."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if len(text) <= _LONGEST_NUMBER and _FLOAT.fullmatch(text):
        return float(text.replace(".", "") if text[-1] in "fFnN" else text)
    return text


def yaml_1_1(text: str) -> Any:
    """Read an unquoted scalar as PyYAML does, and so xacro: ``1e-3`` is a word, ``010`` is eight, ``no`` is false."""
    import yaml

    if len(text) > _LONGEST_NUMBER:
        return text
    loader = _safe_loader()
    tag = loader.resolve(yaml.ScalarNode, text, (True, False))
    try:
        return loader.yaml_constructors[tag](loader, yaml.ScalarNode(tag, text))
    except (KeyError, ValueError, OverflowError):  # It only looks like a date or a number, or it is "=" or "<<".
        return text


def parse_yaml(
    text: str,
    file: str = "",
    *,
    findings: Findings | None = None,
    scalars: Callable[[str], Any] = yaml_1_2,
    tags: Collection[str] = (),
    typed_keys: bool = False,
    join_mappings: bool = False,
) -> Entry:
    """Read one YAML document, with its aliases and ``<<`` merge keys resolved.

    Args:
        text: The document. An empty one gives an entry whose value is None.
        file: Its name, for errors and for each entry's source.
        findings: Where to report a key that is given twice, whose last value then counts. Without it, that is an error.
        scalars: Gives an unquoted scalar its value: `yaml_1_2`, or `yaml_1_1` for a file that PyYAML would read.
        tags: The tags that scalars may have besides YAML's own. Such a scalar's value is its text.
        typed_keys: Whether keys are read as values are, so that ``1:`` is a number. Otherwise every key is text.
        join_mappings: Whether mappings under the same key add up, as in ROS's parameter files, instead of the last
            replacing the others. Only a value within them that is given twice is then reported.

    Raises:
        InputError: The text is not YAML, has another tag, or is past a limit of size, depth or number of values.
    """
    import yaml

    if len(text) > MOST_CHARACTERS:
        raise InputError(f"a YAML file may have at most {MOST_CHARACTERS:,} characters.", Source(file))
    text = _TRAILING_TABS.sub("", _PASTED_SPACES.sub(lambda found: " " * len(found[0]), text))
    events = yaml.parse(text, yaml.SafeLoader)
    try:
        return _TreeBuilder(events, file, findings, scalars, tags, typed_keys, join_mappings).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise InputError(_explain(error), Source(file, line)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError("this is not YAML: it has a control character.", Source(file, line)) from None
    except (ValueError, OverflowError):
        raise InputError("broken YAML: an escape in double quotes names no character.", Source(file)) from None


@cache
def _safe_loader() -> Any:
    import yaml

    return yaml.SafeLoader("")


def _explain(error: Any) -> str:
    if "'\\t'" in (error.problem or ""):
        return "YAML does not allow a tab here. Use spaces."
    if "alias" in (error.context or ""):
        return 'YAML takes a leading * for an alias. Put a pattern in quotes, as in "*::wheel.friction".'
    opened = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    return f"broken YAML: {error.problem}{opened}."


@dataclass
class _TreeBuilder:
    """Turns PyYAML's events into entries. The first fields are the arguments of `parse_yaml`."""

    events: Iterator[Any]
    file: str
    findings: Findings | None
    scalars: Callable[[str], Any]
    tags: Collection[str]
    typed_keys: bool
    join_mappings: bool
    anchors: dict[str, tuple[Entry, int, int]] = field(default_factory=dict)
    """Each anchor's entry, how many values that holds, and how many levels."""
    values: int = 0
    deepest: int = 0

    def document(self) -> Entry:
        found = Entry(None, Source(self.file))
        for event in self.events:
            if _kind(event) == "DocumentStart" and (entry := self._entry(next(self.events), 0)).value is not None:
                if found.value is not None:
                    raise entry.error("a second YAML document starts here. Give each a file of its own.")
                found = entry
        return found

    def _entry(self, event: Any, depth: int) -> Entry:
        source, kind = Source(self.file, event.start_mark.line + 1), _kind(event)
        if kind == "Alias":
            if event.anchor not in self.anchors:
                raise InputError(f"*{event.anchor} names no anchor above it. Put a pattern in quotes.", source)
            entry, values, levels = self.anchors[event.anchor]
            self._count(values, depth + levels, source)
            return entry
        if event.tag not in (None, "!", *_STANDARD_TAGS, *(self.tags if kind == "Scalar" else ())):
            raise InputError(f"the tag {event.tag!r} is not allowed. The file may hold only plain data.", source)
        values, deepest, self.deepest = self.values, self.deepest, depth
        self._count(1, depth, source)
        if kind == "Scalar":
            entry = Entry(self._scalar(event), source, event.value, event.tag if event.tag in self.tags else "")
        elif kind == "SequenceStart":
            entry = Entry(list(self._children(depth)), source)
        else:
            entry = Entry(self._pairs(self._children(depth)), source)
        if event.anchor:
            self.anchors[event.anchor] = entry, self.values - values, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return entry

    def _scalar(self, event: Any) -> Any:
        if event.tag == f"{_STANDARD}float":
            return float(value) if type(value := yaml_1_2(event.value)) is int else value
        is_text = event.tag in ("!", f"{_STANDARD}str", *self.tags) if event.tag else event.style
        return event.value if is_text else self.scalars(event.value)

    def _count(self, values: int, depth: int, source: Source) -> None:
        self.values, self.deepest = self.values + values, max(self.deepest, depth)
        if depth > MOST_NESTING:
            raise InputError(f"the file nests deeper than the limit of {MOST_NESTING} levels.", source)
        if self.values > MOST_VALUES:
            raise InputError(f"with its aliases, the file has more than the limit of {MOST_VALUES:,} values.", source)

    def _children(self, depth: int) -> Iterator[Entry]:
        while not _kind(event := next(self.events)).endswith("End"):
            yield self._entry(event, depth + 1)

    def _pairs(self, children: Iterator[Entry]) -> dict[Any, Entry]:
        """Make a mapping. Its own keys win over merged ones, and of a list of merged mappings the first wins."""
        own, merged = list[tuple[Any, Entry]](), list[tuple[Any, Entry]]()
        for key, value in zip(children, children, strict=True):
            if key.text is None:
                raise key.error(f"a key must be a word, not {key.shown()}.")
            if key.text != "<<":
                own.append((key.value if self.typed_keys else key.text, replace(value, source=key.source)))
                continue
            for other in reversed(value.value) if isinstance(value.value, list) else [value]:
                if not isinstance(other.value, dict):
                    raise key.error(f"<< merges keys with values, not {other.shown()}.")
                merged += other.value.items()
        mapping = self._one_each(own, report=True)
        return self._one_each([*merged, *mapping.items()], report=False) if merged else mapping

    def _one_each(self, pairs: Iterable[tuple[Any, Entry]], *, report: bool) -> dict[Any, Entry]:
        """Settle on one entry for each key."""
        given: dict[Any, list[Entry]] = {}
        for key, entry in pairs:
            given.setdefault(key, []).append(entry)
        settled = {key: entries[-1] for key, entries in given.items()}
        for key, entries in given.items():
            if len(entries) == 1:
                continue
            filled = [entry for entry in entries if entry.value is not None]
            if self.join_mappings and filled and all(isinstance(entry.value, dict) for entry in filled):
                inner = (pair for entry in filled for pair in entry.value.items())
                settled[key] = Entry(self._one_each(inner, report=report), filled[0].source)
            elif report:
                self._report_repeated(key, entries)
        return settled

    def _report_repeated(self, key: Any, entries: list[Entry]) -> None:
        if self.findings is None:
            raise entries[1].error(f"{key!r} is given twice, first on line {entries[0].source.line}. Remove one.")
        message = f"{key!r} is given again on line {entries[-1].source.line}, and that one counts. Remove one."
        for entry in entries[:-1]:
            self.findings.ignored(entry.source, message)


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")
