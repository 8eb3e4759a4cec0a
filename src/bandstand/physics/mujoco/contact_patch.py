"""Kernels that spread a finger's pressure over its pad.

MuJoCo touches a flat face at the corners of the overlap. A pad would then resist turning as if all its pressure were
there, nearly twice too well, and of a mesh's many corners it keeps four that may all be at one end. These kernels find
the whole overlap, by Sutherland and Hodgman's clipping, and put four points at its Gauss points: they have the centre
and the second moments of its area. As a pad tilts they move outwards, and are at its edges when one side lifts off.

A polygon is a run of vertices in the contact's frame: two coordinates along the faces, and one along the normal.
"""

from math import copysign, inf, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import PRE_CONTACT, pre_contact_at
from bandstand.physics.native import doubles, floats, ints
from bandstand.physics.vectors import cross, dot, plus, store, vector_at
from bandstand.support.jit import inlined

_BOX, _MESH = int(mujoco.mjtGeom.mjGEOM_BOX), int(mujoco.mjtGeom.mjGEOM_MESH)
_MOST_CORNERS = 64
_POLYGON = 3 * (2 * _MOST_CORNERS + 2)
"""The numbers in a clipped polygon. Three of them fit in the second half of the array of touches."""
_SCRATCH = 128 * PRE_CONTACT.itemsize
_PARALLEL = 0.9995
"""The cosine of 1.8°."""
_ZERO = (0.0, 0.0, 0.0)

Axes = tuple[Vector, Vector, Vector]


@inlined
def spread(model: Any, data: Any, touches: int, count: int, one: int, other: int) -> int:
    """Replace the touches of two geoms if they meet face to face. Return how many there are then."""
    normal, origin = vector_at(pre_contact_at(touches, 0).normal, 0), vector_at(pre_contact_at(touches, 0).pos, 0)
    normal = plus(_ZERO, normal, 1 / sqrt(dot(normal, normal)))
    along = cross(normal, (0.0, 1.0, 0.0) if abs(normal[1]) < 0.5 else (0.0, 0.0, 1.0))
    along = plus(_ZERO, along, 1 / sqrt(dot(along, along)))
    axes = along, cross(normal, along), normal
    window = touches + _SCRATCH
    patch, spare = window + 8 * _POLYGON, window + 16 * _POLYGON
    sides, lower = _face(model, data, one, 1.0, origin, axes, window)
    corners, upper = _face(model, data, other, -1.0, origin, axes, patch)
    if not (sides and corners):
        return count
    turn = copysign(1.0, _moments(window, sides)[0])
    for side in range(sides):
        start, end = _side(window, sides, side)
        a, b = turn * (end[1] - start[1]), turn * (start[0] - end[0])
        corners = _clip(patch, corners, (a, b, -a * start[0] - b * start[1]), spare)
        patch, spare = spare, patch
    area, x, y, xx, xy, yy = _moments(patch, corners)
    if abs(area) < 1e-8:
        return count
    gap = plus(upper, lower, -1.0)
    depth, rise = -dot(gap, (x, y, 1.0)), 0.0
    for corner in range(corners):
        place = vector_at(doubles(patch), 3 * corner)
        rise = max(rise, gap[0] * (place[0] - x) + gap[1] * (place[1] - y))
    widening = 1 + (sqrt(3.0) - 1) * ((rise / depth) ** 2 if rise < depth else 1.0)
    # The symmetric square root of the covariance carries the corners of a square to the four points.
    root = sqrt(max(xx * yy - xy * xy, 0.0))
    p, q = _diagonal(patch, corners, 1 / sqrt(xx + yy + 2 * root))
    for index in range(4):
        p, q = -q, p
        dx, dy = (xx + root) * p + xy * q, xy * p + (yy + root) * q
        scale = min(widening, _room(patch, corners, (x, y, 0.0), (dx, dy, 0.0)))
        place = (x + scale * dx, y + scale * dy, 1.0)
        touch = pre_contact_at(touches, index)
        touch.dist = dot(gap, place)
        point = plus(plus(origin, axes[0], place[0]), axes[1], place[1])
        store(touch.pos, 0, plus(point, normal, (dot(lower, place) + dot(upper, place)) / 2))
        store(touch.normal, 0, normal)
    return 4


@inlined
def _side(polygon: int, count: int, corner: int) -> tuple[Vector, Vector]:
    return vector_at(doubles(polygon), 3 * corner), vector_at(doubles(polygon), 3 * ((corner + 1) % count))


@inlined
def _diagonal(polygon: int, count: int, half: float) -> tuple[float, float]:
    """Return a corner of a centred square, of a given half side, that lies along a polygon's longest side."""
    x = y = 0.0
    for corner in range(count):
        start, end = _side(polygon, count, corner)
        if (end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2 > x * x + y * y:
            x, y = end[0] - start[0], end[1] - start[1]
    scale = half / sqrt(x * x + y * y)
    return scale * (x - y), scale * (x + y)


@inlined
def _room(polygon: int, count: int, inside: Vector, step: Vector) -> float:
    """Return how many steps from a point inside a convex polygon lead to its edge."""
    room = inf
    for corner in range(count):
        start, end = _side(polygon, count, corner)
        edge = plus(end, start, -1.0)
        distance, rate = cross(plus(start, inside, -1.0), edge)[2], cross(step, edge)[2]
        if distance * rate > 0 and edge[0] ** 2 + edge[1] ** 2 > 1e-16:
            room = min(room, distance / rate)
    return room


@inlined
def _into(axes: Axes, vector: Vector) -> Vector:
    return dot(axes[0], vector), dot(axes[1], vector), dot(axes[2], vector)


@inlined
def _face(
    model: Any, data: Any, geom: int, sign: float, origin: Vector, axes: Axes, polygon: int
) -> tuple[int, Vector]:
    """Write the face of a geom that looks along the normal, or with a negative sign against it.

    Return its count of corners, zero if it has no such face, and (a, b, c) such that its height is a x + b y + c.
    """
    matrix = doubles(data.geom_xmat + 72 * geom)
    columns = (matrix[0], matrix[3], matrix[6]), (matrix[1], matrix[4], matrix[7]), (matrix[2], matrix[5], matrix[8])
    own = _into(columns, axes[0]), _into(columns, axes[1]), _into(columns, axes[2])
    count, outward, wanted = 0, _ZERO, plus(_ZERO, own[2], sign)
    if ints(model.geom_type)[geom] == _BOX:
        count, outward = _box_face(doubles(model.geom_size + 24 * geom), wanted, doubles(polygon))
    elif ints(model.geom_type)[geom] == _MESH:
        count, outward = _mesh_face(model, ints(model.geom_dataid)[geom], wanted, doubles(polygon))
    if not count or dot(outward, wanted) < _PARALLEL:
        return 0, _ZERO
    shift, middle = _into(axes, plus(vector_at(doubles(data.geom_xpos), 3 * geom), origin, -1.0)), _ZERO
    for corner in range(count):
        placed = plus(shift, _into(own, vector_at(doubles(polygon), 3 * corner)), 1.0)
        store(doubles(polygon), 3 * corner, placed)
        middle = plus(middle, placed, 1 / count)
    tilt = _into(own, outward)
    return count, (-tilt[0] / tilt[2], -tilt[1] / tilt[2], dot(tilt, middle) / tilt[2])


@inlined
def _box_face(size: Any, wanted: Vector, polygon: Any) -> tuple[int, Vector]:
    axis = 0 if abs(wanted[0]) > 0.7 else 1 if abs(wanted[1]) > 0.7 else 2
    side, first, second = copysign(1.0, wanted[axis]), (axis + 1) % 3, (axis + 2) % 3
    for corner in range(4):
        polygon[3 * corner + axis] = side * size[axis]
        polygon[3 * corner + first] = size[first] if corner in (0, 3) else -size[first]
        polygon[3 * corner + second] = size[second] if corner < 2 else -size[second]
    return 4, (side * (axis == 0), side * (axis == 1), side * (axis == 2))


@inlined
def _mesh_face(model: Any, mesh: int, wanted: Vector, polygon: Any) -> tuple[int, Vector]:
    normals, best, nearest = doubles(model.mesh_polynormal), -1, 0.0
    first = ints(model.mesh_polyadr)[mesh]
    for index in range(ints(model.mesh_polynum)[mesh]):
        face = first + index
        cosine = dot(vector_at(normals, 3 * face), wanted)
        if cosine > nearest:
            best, nearest = face, cosine
    if best < 0 or ints(model.mesh_polyvertnum)[best] > _MOST_CORNERS:
        return 0, _ZERO
    count = int(ints(model.mesh_polyvertnum)[best])
    for corner in range(count):
        vertex = ints(model.mesh_polyvert)[ints(model.mesh_polyvertadr)[best] + corner] + ints(model.mesh_vertadr)[mesh]
        for axis in range(3):
            polygon[3 * corner + axis] = floats(model.mesh_vert)[3 * vertex + axis]
    return count, vector_at(normals, 3 * best)


@inlined
def _clip(polygon: int, count: int, line: Vector, clipped: int) -> int:
    """Write the part of a polygon where a x + b y + c ≤ 0, and return its count of corners."""
    kept = 0
    for corner in range(count):
        start, end = _side(polygon, count, corner)
        before, after = dot(line, (start[0], start[1], 1.0)), dot(line, (end[0], end[1], 1.0))
        if 3 * kept + 6 > _POLYGON:  # only rounding could add so many
            return 0
        if before <= 0:
            store(doubles(clipped), 3 * kept, start)
            kept += 1
        if before * after < 0:
            store(doubles(clipped), 3 * kept, plus(start, plus(end, start, -1.0), before / (before - after)))
            kept += 1
    return kept


@inlined
def _moments(polygon: int, count: int) -> tuple[float, float, float, float, float, float]:
    """Return a polygon's signed area, its centre, and its covariances xx, xy and yy, by the shoelace formulas."""
    area = x = y = xx = xy = yy = 0.0
    for corner in range(count):
        a, b, _ = vector_at(doubles(polygon), 3 * corner)
        c, d, _ = vector_at(doubles(polygon), 3 * ((corner + 1) % count))
        part = (a * d - b * c) / 2
        area, x, y = area + part, x + part * (a + c) / 3, y + part * (b + d) / 3
        xx, yy = xx + part * (a * a + a * c + c * c) / 6, yy + part * (b * b + b * d + d * d) / 6
        xy += part * (2 * a * b + a * d + c * b + 2 * c * d) / 12
    if not area:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    x, y = x / area, y / area
    return area, x, y, xx / area - x * x, xy / area - x * y, yy / area - y * y
