"""The curve that a gearbox of variable ratio follows, from its input's position to its output's."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from bandstand.geometry.pose import Vector


class Cubic(NamedTuple):
    """The polynomial y = a + b x + c x² + d x³, which holds from x = `start` until the next one's."""

    start: float
    a: float
    b: float
    c: float = 0.0
    d: float = 0.0


def hermite_pieces(knots: Sequence[Vector]) -> tuple[Cubic, ...]:
    """Return the cubic Hermite spline through knots of x, y and dy/dx, by rising x. It goes straight on at its ends."""
    (first_x, first_y, first_slope), (last_x, last_y, last_slope) = knots[0], knots[-1]
    pieces = [Cubic(-inf, first_y - first_slope * first_x, first_slope)]
    for (x, y, slope), (next_x, next_y, next_slope) in pairwise(knots):
        # With u measured from this knot, the piece is y + slope u + c u² + d u³.
        width = next_x - x
        mean = (next_y - y) / width
        c, d = (3 * mean - 2 * slope - next_slope) / width, (slope + next_slope - 2 * mean) / width**2
        pieces.append(Cubic(x, y - x * (slope - x * (c - x * d)), slope - x * (2 * c - 3 * x * d), c - 3 * x * d, d))
    return (*pieces, Cubic(last_x, last_y - last_slope * last_x, last_slope))


def value_and_slope(pieces: Sequence[Cubic], x: float) -> tuple[float, float]:
    """Return y and dy/dx of a curve at x."""
    _, a, b, c, d = next((each for each in reversed(pieces) if each.start <= x), pieces[0])
    return a + x * (b + x * (c + x * d)), b + x * (2 * c + 3 * x * d)
