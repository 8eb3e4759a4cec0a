"""Checks of the numbers that callers give to a running simulation. `what` names the argument in the error."""

from contextlib import suppress
from math import isfinite
from numbers import Integral, Real
from reprlib import repr as brief
from typing import Any

import numpy as np

from bandstand.support.errors import InputError


def finite(value: Any, what: str) -> float:
    """Return a finite number, from a Python caller. A bool or a NumPy scalar will do."""
    try:
        if isfinite(value):
            return float(value)
    except TypeError:
        pass
    raise InputError(f"{what} must be a finite number, not {value!r}.")


def vector(values: Any, what: str) -> tuple[float, float, float]:
    try:
        x, y, z = values
        if isfinite(x + y + z):
            return (float(x), float(y), float(z))
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be three finite numbers, not {values!r}.")


def number(value: Any, what: str) -> float:
    """Return a finite number, from someone who may have sent anything."""
    if type(value) is float and isfinite(value):
        return value
    with suppress(OverflowError):
        if isinstance(value, Real) and not isinstance(value, bool) and isfinite(value):
            return float(value)
    raise InputError(f"{what} must be a finite number, not {brief(value)}.")


def numbers(values: Any, count: int, what: str) -> list[float]:
    values = values.ravel().tolist() if isinstance(values, np.ndarray) and values.size == count else values
    values = [values] if count == 1 and isinstance(values, Real) else values
    if not isinstance(values, list | tuple) or len(values) != count:
        raise InputError(f"{what} must be a list of {count} numbers, not {brief(values)}.")
    return [number(value, f"each part of {what}") for value in values]


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral):
        raise InputError(f"the seed must be a whole number, not {seed!r}.")
    return int(seed)
