"""Three-vectors inside kernels: tuples of scalars, or of lanes for eight vectors at once."""

from typing import Any, TypeAlias

import numpy as np

from bandstand.render.simd import Floats, Mask, absolute, floats, load, maximum, minimum, sqrt, store, where
from bandstand.support.jit import inlined

Triple: TypeAlias = tuple[Any, Any, Any]


@inlined
def plus(a: Triple, b: Triple) -> Triple:
    """Return a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def minus(a: Triple, b: Triple) -> Triple:
    """Return a − b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def times(a: Triple, factor: Any) -> Triple:
    """Multiply a vector by a number."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def dot(a: Triple, b: Triple) -> Any:
    """Return the scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Triple, b: Triple) -> Triple:
    """Return a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def triple(table: Any, row: Any, column: Any) -> Triple:
    """Return three neighbouring numbers of a table's row."""
    row = np.uint64(row)  # spares the test for a negative index
    return table[row, column], table[row, column + 1], table[row, column + 2]


@inlined
def turned(rows: tuple[Triple, Triple, Triple], vector: Triple) -> Triple:
    """Multiply a vector by a matrix."""
    return dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)


@inlined
def transposed(rows: tuple[Triple, Triple, Triple]) -> tuple[Triple, Triple, Triple]:
    """Return a matrix's columns as rows."""
    a, b, c = rows
    return (a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2])


@inlined
def matrix(table: Any, row: Any, column: Any) -> tuple[Triple, Triple, Triple]:
    """Return nine neighbouring numbers of a table's row as a matrix."""
    return triple(table, row, column), triple(table, row, column + 3), triple(table, row, column + 6)


@inlined
def rotation(w: float, x: float, y: float, z: float) -> tuple[Triple, Triple, Triple]:
    """Return the rows of a unit quaternion's matrix."""
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


@inlined
def product(a: Triple, b: Triple) -> Triple:
    """Multiply part by part."""
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def spread(vector: Triple) -> Triple:
    """Repeat a vector across the lanes."""
    return floats(vector[0]), floats(vector[1]), floats(vector[2])


@inlined
def either(mask: Mask, a: Triple, b: Triple) -> Triple:
    """Return `a` in the lanes of the mask, and `b` in the others."""
    return where(mask, a[0], b[0]), where(mask, a[1], b[1]), where(mask, a[2], b[2])


@inlined
def taxicab(vector: Triple) -> Floats:
    """Return, in lanes, a cheap length that is never too short."""
    return absolute(vector[0]) + absolute(vector[1]) + absolute(vector[2])


@inlined
def normalised(vector: Triple) -> Triple:
    """Scale eight vectors to length 1. One of no length stays as it is."""
    return times(vector, 1.0 / sqrt(dot(vector, vector) + 1e-30))


@inlined
def share_of(value: Floats) -> Floats:
    """Clamp lanes to between 0 and 1. NaN gives 0."""
    return minimum(maximum(value, 0.0), 1.0)


@inlined
def load_triple(array: Any, start: int, stride: int) -> Triple:
    """Return eight vectors from an array in which their x, y and z are `stride` apart."""
    return load(array, start), load(array, start + stride), load(array, start + 2 * stride)


@inlined
def store_triple(array: Any, start: int, stride: int, vector: Triple) -> None:
    """Write eight vectors as `load_triple` reads them."""
    store(array, start, vector[0])
    store(array, start + stride, vector[1])
    store(array, start + 2 * stride, vector[2])
