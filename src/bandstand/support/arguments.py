"""Checks of the arguments that users pass: numbers, lists of numbers, flags and choices.

Each check returns the value as plain Python, or raises an `InputError`. `what` names the argument, and begins the
error's sentence: "the mass of link 'base'".

A number is an int, a float, a fraction, a decimal, a NumPy scalar or an array of no dimensions. A bool, a text, NaN and
an int that is too large for a float are not numbers.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from itertools import islice
from math import hypot, inf, isfinite, isnan, nan
from numbers import Integral, Real
from reprlib import Repr
from typing import Any

import numpy as np

from bandstand.support.errors import InputError, suggest


def number(value: Any, what: str) -> float:
    """Return a finite number as a float."""
    # Commands come here on every step, which is why the bounds are left to `bounded`.
    if type(value) is float and isfinite(value):
        return value
    if isfinite(result := _as_float(value)):
        return result
    raise _refusal(what, "a finite number", value)


def bounded(
    value: Any,
    what: str,
    *,
    above: float = -inf,
    at_least: float = -inf,
    at_most: float = inf,
    below: float = inf,
    infinite: bool = False,
) -> float:
    """Return a finite number within bounds as a float. `infinite` admits an infinity that no bound rules out."""
    result = _as_float(value) if infinite else number(value, what)
    if isnan(result):
        raise _refusal(what, "a number", value)
    if at_least <= result <= at_most and (above < result or above == -inf) and (result < below or below == inf):
        return result
    raise _refusal(what, _bounds_in_words(above, at_least, at_most, below), value)


def whole_number(value: Any, what: str, *, at_least: float = -inf, at_most: float = inf) -> int:
    """Return a count, an index or a seed as an int. A float is refused, even 3.0, as `range` refuses it."""
    plain = value if type(value) is int else _unwrapped(value)
    if not isinstance(plain, (int, Integral)) or isnan(_as_float(plain)):
        raise _refusal(what, "a whole number", value)
    if not at_least <= int(plain) <= at_most:
        raise _refusal(what, _bounds_in_words(-inf, at_least, at_most, inf), value)
    return int(plain)


def numbers(values: Any, count: int | tuple[int, ...], what: str, *, infinite: bool = False) -> list[float]:
    """Return `count` finite numbers as floats, or any one of several counts.

    An array may have any shape, such as a column. Where `count` is 1, the number may stand alone. With `infinite`,
    infinities will do too.
    """
    counts = count if isinstance(count, tuple) else (count,)
    parts = [part if type(part) is float else _as_float(part) for part in _parts(values, max(counts))]
    if len(parts) in counts and (not any(map(isnan, parts)) if infinite else all(map(isfinite, parts))):
        return parts
    noun = "number" if counts == (1,) else "numbers"
    raise _refusal(what, f"a list of {' or '.join(map(str, counts))} {'' if infinite else 'finite '}{noun}", values)


def vector(values: Any, what: str) -> tuple[float, float, float]:
    """Return three finite numbers as a tuple of floats."""
    parts = values if type(values) is tuple else _parts(values, 3)
    if len(parts) == 3:
        x, y, z = parts
        if type(x) is not float or type(y) is not float or type(z) is not float:
            x, y, z = _as_float(x), _as_float(y), _as_float(z)
        if isfinite(x + y + z):
            return (x, y, z)
    raise _refusal(what, "a list of 3 finite numbers", values)


def direction(values: Any, what: str) -> tuple[float, float, float]:
    """Return three numbers, which must not all be zero, scaled to a length of 1."""
    x, y, z = vector(values, what)
    if not (length := hypot(x, y, z)):
        raise InputError(f"{what} is a direction, and cannot be zero. Up is (0, 0, 1).")
    return (x / length, y / length, z / length)


def flag(value: Any, what: str) -> bool:
    """Return True or False, which may be NumPy's. Nothing else stands for them."""
    if not isinstance(plain := _unwrapped(value), bool):
        raise _refusal(what, "True or False", value)
    return plain


def choice(value: Any, what: str, choices: Iterable[str]) -> str:
    """Return a text that is one of `choices`. The error suggests the nearest."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        raise InputError(f"{what} cannot be {brief(value)}. {suggest(str(value), known)}")
    return value


def is_list(value: Any) -> bool:
    """Return whether an argument that may be one number or several is several: a list, an array or the like."""
    return not isinstance(value, str | bytes | Mapping | Set) and np.iterable(value)


class _Brief(Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to write out an int of some thousands of digits.
        return "an int too large for a float" if isnan(_as_float(x)) else super().repr_int(x, level)


def brief(value: object) -> str:
    """Return a value's `repr`, cut short enough to quote in an error."""
    return _Brief().repr(value.tolist() if isinstance(value, np.ndarray) and value.size <= 16 else value)


def _unwrapped(value: Any) -> Any:
    """Return what a NumPy scalar or an array of no dimensions holds, and anything else as it is."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _as_float(value: Any) -> float:
    """Return a number as a float, and NaN for whatever is not a number."""
    if type(value) is not int and not isinstance(value, float):
        value = _unwrapped(value)
        if isinstance(value, bool) or not isinstance(value, Real | Decimal):
            return nan
    try:
        return float(value)
    except (OverflowError, ValueError):
        return nan


def _parts(values: Any, most: int) -> Sequence[Any]:
    """Return the items of a list or the like. No more are read than it takes to tell that there are over `most`."""
    if isinstance(values, (list, tuple)):
        return values[: most + 1]
    if isinstance(values, np.ndarray):
        return list(values.ravel()[: most + 1].tolist())
    if is_list(values):
        return list(islice(values, most + 1))
    # A vector's or a quaternion's message, which may be ROS's own.
    return [getattr(values, name) for name in "wxyz" if hasattr(values, name)] or [values]


def _bounds_in_words(above: float, at_least: float, at_most: float, below: float) -> str:
    if isfinite(at_least) and isfinite(at_most):
        return f"from {at_least:g} to {at_most:g}"
    bounds = {"more than": above, "at least": at_least, "at most": at_most, "less than": below}
    return " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if isfinite(bound))


def _refusal(what: str, wanted: str, value: object) -> InputError:
    return InputError(f"{what} must be {wanted}, not {brief(_unwrapped(value))}.")
