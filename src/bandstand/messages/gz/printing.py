"""Writes Gazebo's messages as ``gz topic -e`` does: in Protocol Buffers' text format, or as its JSON."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from math import isfinite, isnan
from typing import Any

import numpy as np

from bandstand.messages.gz.schema import Fields, GzField, fields_of, is_message, words_of

_ESCAPES = [chr(code) if 32 <= code < 127 else f"\\{code:03o}" for code in range(256)]
for _letter, _escape in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True):
    _ESCAPES[ord(_letter)] = f"\\{_escape}"


def as_text(kind: str, fields: Fields) -> str:
    """Return a message with one value a line. Fields that are zero or empty are left out."""
    return "".join(_lines(kind, fields, ""))


def as_json(kind: str, fields: Fields) -> str:
    """Return a message on one line, with its names in camel case and its 64-bit integers as text."""
    members = []
    for name, field, values in _present(kind, fields):
        text = ",".join(_json_value(field.type, each) for each in values)
        key = re.sub(r"_(.)", lambda match: match[1].upper(), name)
        members.append(f'"{key}":[{text}]' if field.repeats else f'"{key}":{text}')
    return f"{{{','.join(members)}}}"


def _present(kind: str, fields: Fields) -> Iterator[tuple[str, GzField, list[Any]]]:
    for name, field in fields_of(kind).items():
        if (value := fields.get(name)) or value == {}:
            yield name, field, value if field.repeats else [value]


def _lines(kind: str, fields: Fields, indent: str) -> Iterator[str]:
    for name, field, values in _present(kind, fields):
        for value in values:
            if is_message(field.type):
                yield f"{indent}{name} {{\n"
                yield from _lines(field.type, value, f"{indent}  ")
                yield f"{indent}}}\n"
            else:
                yield f"{indent}{name}: {_scalar(field.type, value)}\n"


def _scalar(kind: str, value: Any) -> str:
    if kind == "double":
        return short if float(short := f"{value:.15g}") == value else f"{value:.17g}"
    if kind == "float":
        with np.errstate(over="ignore"):
            single = np.float32(value)
        return short if np.float32(short := f"{single:.6g}") == single else f"{single:.9g}"
    if kind in ("string", "bytes"):
        data = value.encode(errors="replace") if kind == "string" else value
        return f'"{data.decode("latin-1").translate(_ESCAPES)}"'
    if kind == "bool":
        return "true" if value else "false"
    return words[value] if value in range(len(words := words_of(kind))) else str(value)


def _json_value(kind: str, value: Any) -> str:
    if is_message(kind):
        return as_json(kind, value)
    if kind in ("string", "bytes"):
        return json.dumps(value if kind == "string" else b64encode(value).decode(), ensure_ascii=False)
    if kind in ("double", "float") and not isfinite(value):
        return '"NaN"' if isnan(value) else '"Infinity"' if value > 0 else '"-Infinity"'
    return f'"{_scalar(kind, value)}"' if kind.endswith("int64") or words_of(kind) else _scalar(kind, value)
