"""JSON as bandstand writes it."""

from math import isfinite
from typing import Any


def for_json(value: Any) -> Any:
    """Return nested values with None for each NaN and infinity, for which JSON has no word."""
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
