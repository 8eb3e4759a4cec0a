"""LU factoring of an island's matrix, without pivoting, in skyline storage.

Row i of the lower half and column i of the upper half both start at the column's `first`, and no fill appears before
that. The diagonal is kept in the upper half.
"""

from typing import Any

from bandstand.physics.mujoco.solver.records import column_at
from bandstand.physics.mujoco.solver.rows import NONE, added, load, times, totals
from bandstand.physics.native import doubles
from bandstand.support.jit import inlined


@inlined
def factor(worker: Any) -> None:
    """Replace the matrix by its factors, by Doolittle's method. The diagonal is left as its inverse."""
    lower, upper = doubles(worker.lower), doubles(worker.upper)
    for i in range(worker.size):
        own = column_at(worker.columns, i)
        first, start, pivot = own.first, own.start, upper[own.start + i]
        for j in range(first, i):
            other = column_at(worker.columns, j)
            before, left, above = other.start, lower[start + j], upper[start + j]
            k = max(first, other.first)
            if k + 4 <= j:
                lefts = aboves = load(NONE)
                while k + 4 <= j:
                    lefts = added(lefts, times(worker.lower + 8 * (start + k), worker.upper + 8 * (before + k)), 1.0)
                    aboves = added(aboves, times(worker.lower + 8 * (before + k), worker.upper + 8 * (start + k)), 1.0)
                    k += 4
                less_left, less_above = totals(lefts, aboves)
                left, above = left - less_left, above - less_above
            while k < j:
                left -= lower[start + k] * upper[before + k]
                above -= lower[before + k] * upper[start + k]
                k += 1
            left *= upper[before + j]
            lower[start + j], upper[start + j] = left, above
            pivot -= left * above
        upper[start + i] = 1 / pivot


@inlined
def substitute(worker: Any, vector: int) -> None:
    """Multiply the vector at an address by the inverse of the factored matrix."""
    lower, upper, values = doubles(worker.lower), doubles(worker.upper), doubles(vector)
    for i in range(worker.size):
        own, value = column_at(worker.columns, i), values[i]
        for k in range(own.first, i):
            value -= lower[own.start + k] * values[k]
        values[i] = value
    for i in range(worker.size - 1, -1, -1):
        own = column_at(worker.columns, i)
        values[i] = value = values[i] * upper[own.start + i]
        for k in range(own.first, i):
            values[k] -= upper[own.start + k] * value
