"""Writes a JSON Schema from the reader's own declarations, so that an editor completes and checks the same keys."""

from collections.abc import Mapping
from dataclasses import MISSING, is_dataclass
from math import isfinite
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from bandstand.formats.documents.sections import keys_of
from bandstand.formats.settings import Setting
from bandstand.geometry.pose import POSE_KEYS, Pose
from bandstand.support.yaml_tree import Entry

Schema = dict[str, Any]

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_SUFFIXES = {"s": "ns|us|µs|ms|s|m|min|h|d", "rad": "rad|deg|°", "rad/s": "rad/s|deg/s"}
_SIMPLE = {str: ["string", "number"], Path: "string", bool: "boolean", NoneType: "null"}


def schema_of(kind: Any, *, title: str, version: int = 1) -> Schema:
    """Describe a file whose top level is a section. Draft 7 is the newest that all common editors read."""
    definitions: Schema = {}
    schema = _of_section(kind, definitions)
    stated = {"description": "The version of this format.", "type": "integer", "minimum": 1, "maximum": version}
    schema |= {"properties": {"version": stated, **schema["properties"]}, "definitions": definitions}
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **schema}


def _of_type(kind: Any, facts: Setting, definitions: Schema) -> Schema:
    origin, parts, name = get_origin(kind), get_args(kind), getattr(kind, "__name__", "")
    if kind is Entry or kind is Any:
        return {}
    if origin in (Union, UnionType):
        return {"anyOf": [_of_type(option, facts, definitions) for option in parts]}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin is tuple and parts[-1] is Ellipsis:
        item = _of_type(parts[0], facts, definitions)
        return {"anyOf": [{"type": ["array", "null"], "items": item}, item]}
    if origin is tuple:
        items = [_of_type(part, facts, definitions) for part in parts]
        return {"type": "array", "items": items, "minItems": len(parts), "maxItems": len(parts)}
    if origin in (Mapping, dict):
        return {"type": ["object", "null"], "additionalProperties": _of_type(parts[1], facts, definitions)}
    if hasattr(kind, "from_entry"):
        return dict(kind.json_schema())
    if kind is Pose or is_dataclass(kind):
        name = name.removesuffix("Spec")  # other schemas may refer to it, so a `RobotSpec` is a ``Robot``
        if name not in definitions:
            definitions[name] = _pose() if kind is Pose else _of_section(kind, definitions)
        return {"allOf": [{"$ref": f"#/definitions/{name}"}]}  # whatever stands beside a $ref is ignored
    return _number(kind, facts) if kind in (int, float) else {"type": _SIMPLE[kind]}


def _of_section(kind: Any, definitions: Schema) -> Schema:
    keys, properties = keys_of(kind), {}
    for key, facts in keys.items():
        properties[key] = _of_type(facts.type, facts, definitions)
        if words := f"{facts.doc} {f'In {facts.unit}.' if facts.unit else ''}".strip():
            properties[key]["description"] = words
        if isinstance(facts.default, str | int) or (isinstance(facts.default, float) and isfinite(facts.default)):
            properties[key]["default"] = facts.default
    required = [key for key, facts in keys.items() if facts.default is MISSING and len(facts.tags) < 2]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _number(kind: type, facts: Setting) -> Schema:
    bounds = {"exclusiveMinimum": facts.above, "minimum": facts.at_least, "maximum": facts.at_most}
    schema: Schema = {name: bound for name, bound in bounds.items() if bound is not None}
    if kind is int:
        return {"type": "integer", **schema}
    suffix = _SUFFIXES.get(facts.unit, "".join(c if c.isalnum() else "." for c in facts.unit))
    return {"type": ["number", "string"], "pattern": rf"^{_NUMBER} *({suffix})?$", **schema}


def _pose() -> Schema:
    part = {"type": ["number", "string"], "pattern": rf"^{_NUMBER} *(m|rad|deg|°)?$"}
    listed = {"type": "array", "items": part, "minItems": 2, "maxItems": 7, "not": {"minItems": 5, "maxItems": 5}}
    named = {"type": "object", "properties": dict.fromkeys(POSE_KEYS, part), "additionalProperties": False}
    return {"anyOf": [listed, named]}
