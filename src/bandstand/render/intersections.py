"""Where eight rays meet a shape.

Solids are met in a frame scaled so that they have unit size, in which a ray's direction is no unit vector and distances
along it stay what they are in the world. Each solid is convex, so a ray is inside it from an entry to an exit. A ray
that misses has its entry after its exit.
"""

from typing import Any

import numpy as np

from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C
from bandstand.render.simd import Floats, Mask, absolute, bits, floats, maximum, minimum, sqrt, where
from bandstand.render.vectors import Triple, cross, dot, minus, plus, times, triple
from bandstand.support.jit import inlined

MESH = 0
BOX = 1
"""From −1 to 1 along each axis."""
SPHERE = 2
CYLINDER = 3
"""Of radius 1, from z = −1 to 1."""
CAPSULE = 4
"""Of radius 1, with the centres of its caps at z = ± `stretch`."""
CONE = 5
"""With a base of radius 1 at z = −1, and its tip at z = 1."""
HALF_SPACE = 6
"""All that is below z = 0."""

Span = tuple[Floats, Floats]


@inlined
def solid_span(kind: int, stretch: float, origin: Triple, direction: Triple) -> Span:
    """Return the distances at which rays enter and leave a solid. No part of a direction may be zero."""
    if kind == BOX:
        sides = _overlap(_slab(origin[0], direction[0], 1.0), _slab(origin[1], direction[1], 1.0))
        return _overlap(sides, _slab(origin[2], direction[2], 1.0))
    if kind == SPHERE:
        return _ball(origin, direction)
    if kind == HALF_SPACE:
        surface, descending = -origin[2] / direction[2], direction[2] < 0.0
        return where(descending, surface, -np.inf), where(descending, np.inf, surface)
    height = _slab(origin[2], direction[2], stretch)
    if kind == CONE:
        return _overlap(height, _cone(origin, direction))
    entry, leaving = _overlap(height, _ball((origin[0], origin[1], 0.0), (direction[0], direction[1], floats(0.0))))
    if kind == CAPSULE:
        entry, leaving = where(entry <= leaving, entry, np.inf), where(entry <= leaving, leaving, -np.inf)
        for end in (-stretch, stretch):
            cap = _ball((origin[0], origin[1], origin[2] - end), direction)
            entry, leaving = minimum(entry, cap[0]), maximum(leaving, cap[1])
    return entry, leaving


@inlined
def _overlap(a: Span, b: Span) -> Span:
    return maximum(a[0], b[0]), minimum(a[1], b[1])


@inlined
def _slab(origin: float, direction: Floats, half_width: float) -> Span:
    inverse = 1.0 / direction
    a, b = (-half_width - origin) * inverse, (half_width - origin) * inverse
    return minimum(a, b), maximum(a, b)


@inlined
def _ball(origin: Triple, direction: Triple) -> Span:
    """Measure from the point nearest to the centre, which stays accurate for a small ball far away."""
    inverse = 1.0 / dot(direction, direction)
    middle = -dot(origin, direction) * inverse
    nearest = plus(origin, times(direction, middle))
    depth = 1.0 - dot(nearest, nearest)
    half = where(depth >= 0.0, sqrt(maximum(depth, 0.0) * inverse), -np.inf)
    return middle - half, middle + half


@inlined
def _cone(origin: Triple, direction: Triple) -> Span:
    """Solve x² + y² = r², where r = (1 − z) / 2, from the point nearest to the centre. The caller cuts off z > 1."""
    middle = -dot(origin, direction) / dot(direction, direction)
    x, y, z = plus(origin, times(direction, middle))
    radius, widening = 0.5 - 0.5 * z, -0.5 * direction[2]
    a = dot(direction, (direction[0], direction[1], -0.25 * direction[2]))
    b = x * direction[0] + y * direction[1] - radius * widening
    c = x * x + y * y - radius * radius
    discriminant = b * b - a * c
    root = sqrt(maximum(discriminant, 0.0))
    q = where(b < 0.0, root - b, -root - b)
    one, other = q / a, where(q == 0.0, 0.0, c / q)
    first, second = middle + minimum(one, other), middle + maximum(one, other)
    # A ray steeper than the side stays inside for ever, on one side of the tip.
    entry = where(a < 0.0, where(widening > 0.0, second, -np.inf), where(discriminant < 0.0, np.inf, first))
    return entry, where(a < 0.0, where(widening > 0.0, np.inf, first), second)


@inlined
def solid_normal(kind: int, stretch: float, point: Triple) -> Triple:
    """Return a vector that points out of a solid at a point of its surface."""
    x, y, z = point
    if kind == BOX:
        largest = max(abs(x), abs(y), abs(z))
        return (x, 0.0, 0.0) if abs(x) == largest else (0.0, y, 0.0) if abs(y) == largest else (0.0, 0.0, z)
    if kind == SPHERE:
        return point
    if kind == CAPSULE:
        return x, y, z - max(-stretch, min(z, stretch))
    radius = np.sqrt(x * x + y * y)
    if kind == CYLINDER:
        return (x, y, 0.0) if radius > abs(z) else (0.0, 0.0, z)
    if kind == CONE and abs(z + 1) < abs(radius - (1 - z) / 2):
        return 0.0, 0.0, -1.0
    return (x, y, radius / 2) if kind == CONE and radius > 0 else (0.0, 0.0, 1.0)


@inlined
def across(direction: Triple) -> tuple[Triple, Triple]:
    """Return two axes at right angles to each ray, which make a right-handed frame with it."""
    x, y, z = direction
    level = absolute(x) > absolute(z)
    first = where(level, -y, 0.0), where(level, x, -z), where(level, 0.0, y)
    return first, cross(direction, first)


@inlined
def triangle_distance(
    corners: Any, index: Any, origin: Triple, direction: Triple, axes: tuple[Triple, Triple], two_sided: bool
) -> tuple[Mask, Floats]:
    """Return which rays meet a triangle, and how far away. The directions are unit vectors.

    The corners are projected along each ray, and the test is made in that plane, as in Woop, Benthin and Wald (2013).
    A corner projects to the same point for all its triangles and rounding cannot flip an edge's sign, so no ray
    slips through an edge or a corner.
    """
    a, b, c = (
        minus(triple(corners, index, CORNER_A), origin),
        minus(triple(corners, index, CORNER_B), origin),
        minus(triple(corners, index, CORNER_C), origin),
    )
    ax, bx, cx = dot(a, axes[0]), dot(b, axes[0]), dot(c, axes[0])
    ay, by, cy = dot(a, axes[1]), dot(b, axes[1]), dot(c, axes[1])
    u, v, w = cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax
    inside = minimum(u, minimum(v, w)) >= 0.0
    if two_sided:
        inside |= maximum(u, maximum(v, w)) <= 0.0
    if not bits(inside):
        return inside, u
    return inside, (u * dot(a, direction) + v * dot(b, direction) + w * dot(c, direction)) / (u + v + w)
