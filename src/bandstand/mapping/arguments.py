"""Checks of the arguments that only maps take: clouds of points, resolutions, heights and sizes of arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandstand.support.arguments import bounded, numbers
from bandstand.support.errors import InputError

MOST_DENSE_CELLS = 2**27
"""In any array that has a value for every cell of a box."""


def cell_size(value: Any) -> float:
    """Return a resolution in metres, from 0.1 mm up to 10 km."""
    return bounded(value, "the resolution, in metres,", at_least=1e-4, below=1e4)


def point_array(points: ArrayLike, width: int = 3, name: str = "points") -> tuple[NDArray[Any], tuple[int, ...]]:
    """Return points as n×width floats, and the shape that an answer for each of them has."""
    try:
        array = np.asarray(points)
        if array.dtype.kind not in "fiuO":
            raise TypeError
        array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an n×{width} array of numbers, not this {type(points).__name__}.") from None
    if array.shape == (0,):
        array = array.reshape(0, width)
    if width == 2 and array.shape[-1:] == (3,):
        array = array[..., :2]
    if array.shape[-1:] != (width,):
        raise InputError(f"{name} must be an n×{width} array, not one of shape {array.shape}.")
    return np.require(array.reshape(-1, width), requirements=("C", "W", "A")), array.shape[:-1]


def point(value: ArrayLike, name: str, width: int = 3) -> NDArray[np.float64]:
    """Return one finite point of `width` numbers. Where that is 2, a z may follow and is dropped."""
    return np.array(numbers(value, (2, 3) if width == 2 else width, name)[:width])


def band(heights: Any) -> tuple[float, float]:
    """Return a lower and a higher height, in metres. Either may be infinite."""
    lowest, highest = numbers(heights, 2, "heights", infinite=True)
    if lowest >= highest:
        raise InputError(f"heights must be a lower and a higher one, in metres, not {heights!r}.")
    return lowest, highest


def dense_shape(counts: ArrayLike) -> tuple[int, ...]:
    """Return the shape of an array over a box, or refuse one that is too large."""
    sides = np.asarray(counts, float)
    if not sides.prod() <= MOST_DENSE_CELLS:
        size = " × ".join(f"{side:,.0f}" for side in sides)
        advice = "Use a coarser resolution or a smaller region."
        raise InputError(f"this takes {size} cells, and the limit is {MOST_DENSE_CELLS:,}. {advice}")
    return tuple(int(side) for side in sides)
