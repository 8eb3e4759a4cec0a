"""The kernel for buoyancy, which is imported only when a world needs it."""

from math import pi
from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import cross, dot, plus, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class Fluid(NamedTuple):
    """The start of the values. Each `FluidSurface` follows, and then each `DisplacingSolid` with its triangles."""

    gravity: Vector
    top_density: float
    """Above the highest surface, in kg/m³."""
    surfaces: float


class FluidSurface(NamedTuple):
    """A level plane between two layers of the fluid."""

    height: float
    density_step: float
    """How much denser the fluid is below it than above."""


class DisplacingSolid(NamedTuple):
    """A solid on a link. One with no triangles is a ball of the radius `reach`."""

    link: float
    """The link's row in the effect's states."""
    volume: float
    centre: Vector
    """Of its volume, in the link's frame."""
    reach: float
    """The distance from there to its farthest point."""
    triangles: float


class HullTriangle(NamedTuple):
    """Corners measured from a solid's centre in its link's axes, anticlockwise as seen from outside."""

    a: Vector
    b: Vector
    c: Vector


_FLUID, _SURFACE, _SOLID, _TRIANGLE = map(size_of, (Fluid, FluidSurface, DisplacingSolid, HullTriangle))


@lean_kernel
def buoy(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply Archimedes' principle: the weight of the fluid that solids displace, upwards, at its centre of mass."""
    fluid = read(Fluid, values)
    start = first_solid = _FLUID + _SURFACE * int(fluid.surfaces)
    while start < len(values):
        solid = read(DisplacingSolid, values, start)
        row = int(solid.link)
        link = read(LinkState, states[row])
        w, x, y, z = link.orientation
        upward = rotated((w, -x, -y, -z), (0.0, 0.0, 1.0))
        height = link.position[2] + dot(upward, solid.centre)

        # The topmost fluid fills the whole solid, and each surface adds its step of density to the part below it.
        mass, moment = fluid.top_density * solid.volume, _ZERO
        for place in range(_FLUID, first_solid, _SURFACE):
            surface = read(FluidSurface, values, place)
            sunk, sunk_moment = _below(solid, values, start + _SOLID, upward, surface.height - height)
            mass, moment = mass + surface.density_step * sunk, plus(moment, sunk_moment, surface.density_step)

        moment = rotated(link.orientation, plus(moment, solid.centre, mass))
        store(wrenches[row], FORCE, plus(vector_at(wrenches[row], FORCE), fluid.gravity, -mass))
        store(wrenches[row], TORQUE, plus(vector_at(wrenches[row], TORQUE), cross(moment, fluid.gravity), -1.0))
        start += _SOLID + _TRIANGLE * int(solid.triangles)


@inlined
def _below(solid: DisplacingSolid, values: Array, first: int, upward: Vector, level: float) -> tuple[float, Vector]:
    """Return the volume of a solid below a level, and its first moment, both measured from the solid's centre.

    Its triangles begin at `values[first]`. The volume is a sum of signed tetrahedra from each of them to a point on the
    level, so the cut face adds nothing.
    """
    reach = solid.reach
    if abs(level) >= reach:
        return solid.volume if level > 0 else 0.0, _ZERO
    if not solid.triangles:
        cap = pi * (reach + level) ** 2 * (2 * reach - level) / 3
        return cap, plus(_ZERO, upward, -pi * (reach**2 - level**2) ** 2 / 4)
    volume, moment = 0.0, _ZERO
    for place in range(first, first + _TRIANGLE * int(solid.triangles), _TRIANGLE):
        a, b, c = read(HullTriangle, values, place)
        a, b, c = plus(a, upward, -level), plus(b, upward, -level), plus(c, upward, -level)
        wet_a, wet_b, wet_c = dot(a, upward) < 0, dot(b, upward) < 0, dot(c, upward) < 0
        wet = int(wet_a) + int(wet_b) + int(wet_c)
        if wet >= 2:
            volume, moment = _with_tetrahedron(volume, moment, a, b, c, 1.0)
        if 0 < wet < 3:  # the level cuts off one corner: add it if it is wet, and take it away if it is dry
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
