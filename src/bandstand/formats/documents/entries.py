"""YAML as a tree in which each value knows its line.

The tree is built from the parser's events, so no tag can make an object, and each limit holds before its cost is paid.
Plain words are read as YAML 1.2 reads them: ``1e-3`` is a number, ``010`` is ten, and ``no`` is a word.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from bandstand.support.errors import NOWHERE, InputError, Source, nearest
from bandstand.support.text import wide_encoding

MOST_BYTES = 1 << 20
MOST_NESTING = 40
MOST_VALUES = 200_000
"""An alias counts as all that it stands for."""

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,40}", re.ASCII)
_FLOAT = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|\.inf|\.nan)", re.ASCII | re.IGNORECASE)
_STANDARD_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}

_PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+|[ \xa0]+(?=#|\r?$)", re.MULTILINE)
"""Where a no-break space, which comes with text that is copied from a web page, can only be meant as a space."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A scalar, a list of entries, or a dictionary of them. The line of a key's value is that of the key."""

    value: Any
    source: Source = field(default=NOWHERE, compare=False)
    text: str | None = field(default=None, compare=False)
    """A scalar as it was written."""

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

    def plain(self) -> Any:
        """Return the value as dictionaries, lists and scalars."""
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return [item.plain() for item in self.value] if isinstance(self.value, list) else self.value

    def error(self, message: str) -> InputError:
        return InputError(message, self.source)

    def shown(self) -> str:
        """Return a few words for the value, to end an error with."""
        if isinstance(self.value, dict | list):
            return "keys with values" if isinstance(self.value, dict) else f"a list of {len(self.value)}"
        return "nothing" if self.value is None else repr((self.text or str(self.value))[:60])


def read_entry(path: str | os.PathLike[str]) -> Entry:
    """Read a file of one YAML document."""
    file = os.fspath(path)
    return entry_from_text(_text_of(Path(file)), file)


def entry_from_text(text: str, file: str = "") -> Entry:
    text = _PASTED_SPACES.sub(lambda found: " " * len(found[0]), text)
    try:
        return _Builder(yaml.parse(text, yaml.SafeLoader), file).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise InputError(_explain(error), Source(file, line)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError("this is not YAML: it has a control character.", Source(file, line)) from None


def _explain(error: yaml.MarkedYAMLError) -> str:
    if "'\\t'" in (error.problem or ""):
        return "YAML does not allow a tab here. Use spaces."
    if "alias" in (error.context or ""):
        return 'YAML takes a leading * for an alias. Put a pattern in quotes, as in "*::wheel.friction".'
    opened = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    return f"this is not valid YAML: {error.problem}{opened}."


def _text_of(path: Path) -> str:
    source = Source(str(path))
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is a folder." if path.is_dir() else "this is not an ordinary file.", source)
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        close = nearest(path.name, (other.name for other in path.parent.glob("*.y*ml")))
        remedy = f" Did you mean {str(path.with_name(close[0]))!r}?" if close else ""
        raise InputError(f"there is no such file.{remedy}", source) from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', error)}.", source) from None
    if len(data) > MOST_BYTES:
        raise InputError(f"the file is larger than the limit of {MOST_BYTES >> 20} MiB.", source)
    try:
        text = data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return re.sub(r"(?m)[ \t]+(?=\r?$)", "", text) if re.search(r"(?m)\t ?\r?$", text) else text


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text.replace(".", "") if text[-1] in "fFnN" else text)
    return text


class _Builder:
    def __init__(self, events: Iterator[Any], file: str) -> None:
        self._events, self._file = events, file
        self._anchors: dict[str, tuple[Entry, int, int]] = {}
        """Each anchor's entry, how many values that holds, and how many levels."""
        self._values = self._deepest = 0

    def document(self) -> Entry:
        found = Entry(None, Source(self._file))
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (entry := self._entry(event, 0)).value is not None:
                if found.value is not None:
                    raise entry.error("a second YAML document starts here. Give each a file of its own.")
                found = entry
        return found

    def _entry(self, event: Any, depth: int) -> Entry:
        source = Source(self._file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"*{event.anchor} names no anchor above it. Put a pattern in quotes.", source)
            entry, values, levels = self._anchors[event.anchor]
            self._count(values, depth + levels, source)
            return entry
        if event.tag not in (None, "!", *_STANDARD_TAGS):
            raise InputError(f"the tag {event.tag!r} is not allowed. The file may hold only plain data.", source)
        values, deepest, self._deepest = self._values, self._deepest, depth
        self._count(1, depth, source)
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.tag.endswith(("str", "!")) if event.tag else bool(event.style)
            entry = Entry(event.value if is_text else _scalar(event.value), source, event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            entry = Entry(list(self._children(depth)), source)
        else:
            entry = Entry(self._pairs(self._children(depth)), source)
        if event.anchor:
            self._anchors[event.anchor] = entry, self._values - values, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return entry

    def _count(self, values: int, depth: int, source: Source) -> None:
        self._values, self._deepest = self._values + values, max(self._deepest, depth)
        if depth > MOST_NESTING:
            raise InputError(f"the file nests deeper than the limit of {MOST_NESTING} levels.", source)
        if self._values > MOST_VALUES:
            raise InputError(f"with its aliases, the file has more than the limit of {MOST_VALUES:,} values.", source)

    def _children(self, depth: int) -> Iterator[Entry]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._entry(event, depth + 1)

    def _pairs(self, children: Iterator[Entry]) -> dict[str, Entry]:
        own: dict[str, Entry] = {}
        merged: dict[str, Entry] = {}
        for key, value in zip(children, children, strict=True):
            if key.text is None:
                raise key.error(f"a key must be a word, not {key.shown()}.")
            if key.text == "<<":
                for other in value.value if isinstance(value.value, list) else [value]:
                    if not isinstance(other.value, dict):
                        raise key.error(f"<< merges keys with values, not {other.shown()}.")
                    merged = {**other.value, **merged}
            elif key.text in own:
                raise key.error(f"{key.text!r} is given twice, first on line {own[key.text].source.line}. Remove one.")
            else:
                own[key.text] = replace(value, source=key.source)
        return {**merged, **own}
