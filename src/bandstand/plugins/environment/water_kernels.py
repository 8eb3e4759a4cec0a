"""Compiled buoyancy, which is imported only when a world needs it."""

from math import pi

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effects import FORCE, POSITION, QUATERNION, TORQUE
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_HEADER, _SOLID = 5, 7


@lean_kernel
def buoy(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply the weight of the fluid that solids displace, upwards, at that fluid's centre of mass.

    The values are gravity, the topmost density and the number of level surfaces; for each of those, its height and how
    much denser the fluid is below it; and the solids. Each has its link's row, its volume, its centre on the link, its
    reach from there, and a count of triangles about that centre, which follow. One without triangles is a ball.
    """
    surfaces = int(values[4])
    solid = _HEADER + 2 * surfaces
    while solid < len(values):
        row, volume, centre = int(values[solid]), values[solid + 1], vector_at(values, solid + 2)
        orientation = quaternion_at(states[row], QUATERNION)
        upward = rotated((orientation[0], -orientation[1], -orientation[2], -orientation[3]), (0.0, 0.0, 1.0))
        height = states[row, POSITION + 2] + dot(upward, centre)
        mass, moment = values[3] * volume, _ZERO
        for surface in range(_HEADER, _HEADER + 2 * surfaces, 2):
            sunk, sunk_moment = _below(values, solid, upward, values[surface] - height)
            mass, moment = mass + values[surface + 1] * sunk, plus(moment, sunk_moment, values[surface + 1])
        gravity, moment = vector_at(values, 0), rotated(orientation, plus(moment, centre, mass))
        store(wrenches[row], FORCE, plus(vector_at(wrenches[row], FORCE), gravity, -mass))
        store(wrenches[row], TORQUE, plus(vector_at(wrenches[row], TORQUE), cross(moment, gravity), -1.0))
        solid += _SOLID + 9 * int(values[solid + 6])


@inlined
def _below(values: Array, solid: int, upward: Vector, level: float) -> tuple[float, Vector]:
    """Return the volume of a solid below a level, and its first moment, both measured from the solid's centre.

    It is a sum of signed tetrahedra from each triangle to a point on the level, so the cut face adds nothing.
    """
    reach, count = values[solid + 5], int(values[solid + 6])
    if abs(level) >= reach:
        return values[solid + 1] if level > 0 else 0.0, _ZERO
    if not count:
        cap = pi * (reach + level) ** 2 * (2 * reach - level) / 3
        return cap, plus(_ZERO, upward, -pi * (reach**2 - level**2) ** 2 / 4)
    volume, moment = 0.0, _ZERO
    for first in range(solid + _SOLID, solid + _SOLID + 9 * count, 9):
        a = plus(vector_at(values, first), upward, -level)
        b = plus(vector_at(values, first + 3), upward, -level)
        c = plus(vector_at(values, first + 6), upward, -level)
        wet_a, wet_b, wet_c = dot(a, upward) < 0, dot(b, upward) < 0, dot(c, upward) < 0
        wet = int(wet_a) + int(wet_b) + int(wet_c)
        if wet >= 2:
            volume, moment = _with_tetrahedron(volume, moment, a, b, c, 1.0)
        if 0 < wet < 3:
            lone, second, third = (a, b, c) if wet_b == wet_c else (b, c, a) if wet_a == wet_c else (c, a, b)
            second, third = _crossing(lone, second, upward), _crossing(lone, third, upward)
            volume, moment = _with_tetrahedron(volume, moment, lone, second, third, 1.0 if wet == 1 else -1.0)
    return volume, plus(moment, upward, level * volume)


@inlined
def _crossing(start: Vector, end: Vector, upward: Vector) -> Vector:
    return plus(start, plus(end, start, -1.0), dot(start, upward) / (dot(start, upward) - dot(end, upward)))


@inlined
def _with_tetrahedron(
    volume: float, moment: Vector, a: Vector, b: Vector, c: Vector, sign: float
) -> tuple[float, Vector]:
    added = sign * dot(a, cross(b, c)) / 6
    return volume + added, plus(moment, plus(plus(a, b, 1.0), c, 1.0), added / 4)
