"""Checks on what callers pass to maps."""

from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.support.errors import InputError

MOST_DENSE_CELLS = 2**27
"""In any array that has a value for every cell of a box."""


def number(value: Any, name: str, *, above: float = -inf, at_least: float = -inf, below: float = inf) -> float:
    try:
        if above < float(value) < below and float(value) >= at_least:
            return float(value)
    except (TypeError, ValueError):
        pass
    bounds = (("above", above), ("of at least", at_least), ("below", below))
    wanted = " and".join(f" {word} {bound:g}" for word, bound in bounds if abs(bound) < inf)
    raise InputError(f"{name} must be a finite number{wanted}, not {value!r}.")


def cell_size(value: Any) -> float:
    return number(value, "the resolution, in metres,", at_least=1e-4, below=1e4)


def rows(points: ArrayLike, width: int = 3, name: str = "points") -> tuple[NDArray[Any], tuple[int, ...]]:
    """Return points as n×width floats, and the shape that an answer for each of them has."""
    try:
        array = np.asarray(points)
        array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an n×{width} array of numbers, not this {type(points).__name__}.") from None
    if array.shape == (0,):
        array = array.reshape(0, width)
    if width == 2 and array.shape[-1:] == (3,):
        array = array[..., :2]
    if array.shape[-1:] != (width,):
        raise InputError(f"{name} must be an n×{width} array, not one of shape {array.shape}.")
    return np.require(array.reshape(-1, width), requirements=("C", "W", "A")), array.shape[:-1]


def point(value: ArrayLike, name: str, width: int = 3) -> NDArray[np.float64]:
    found, _ = rows(value, width, name)
    if len(found) != 1 or not np.isfinite(found).all():
        raise InputError(f"{name} must be {width} finite numbers, not {value!r}.")
    return np.array(found[0], float)


def band(heights: Any) -> tuple[float, float]:
    try:
        lowest, highest = map(float, heights)
        if lowest < highest:
            return lowest, highest
    except (TypeError, ValueError):
        pass
    raise InputError(f"heights must be a lower and a higher one, in metres, not {heights!r}.")


def dense_shape(counts: ArrayLike) -> tuple[int, ...]:
    """Return the shape of an array over a box, or refuse one that is too large."""
    sides = np.asarray(counts, float)
    if not sides.prod() <= MOST_DENSE_CELLS:
        size = " × ".join(f"{side:,.0f}" for side in sides)
        advice = "Use a coarser resolution or a smaller region."
        raise InputError(f"this takes {size} cells, and the limit is {MOST_DENSE_CELLS:,}. {advice}")
    return tuple(int(side) for side in sides)
