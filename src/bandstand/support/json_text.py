"""Results as strict JSON: NumPy values, paths and dataclasses become plain data, and NaN becomes null."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from typing import Any

NOT_IN_JSON = {"json": False}
"""The `metadata` of a dataclass's field that JSON leaves out, such as the samples that are kept for a plot."""


def to_json(value: Any, indent: int | None = None) -> str:
    """Return a value as JSON that ends in a newline. Without `indent`, it is one line."""
    return json.dumps(for_json(value), indent=indent) + "\n"


def for_json(value: Any) -> Any:
    """Return a value as dictionaries, lists and scalars, with None for NaN and infinity, for which JSON has no word."""
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(item) for item in value]
    return for_json(unwrapped(value))


def unwrapped(value: Any) -> Any:
    """Return the built-in form of a NumPy value, a path, a mapping or a dataclass, one level deep.

    It suits the `default` of `json.dumps`, for a file that only bandstand reads and that must keep NaN and infinity.

    Raises:
        TypeError: It is none of those.
    """
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return plain
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value) if each.metadata.get("json", True)}
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
