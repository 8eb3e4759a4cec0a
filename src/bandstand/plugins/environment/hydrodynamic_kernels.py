"""The kernel for added mass and damping in a fluid, which is imported only when a world needs it.

Velocities and wrenches have six parts, linear and then angular, in a link's axes and about its origin.
"""

from typing import NamedTuple

from bandstand.geometry.pose import Array, Quaternion, Vector
from bandstand.physics.effect_records import LinkState, index_of, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import composed, conjugate, cross, dot, plus, rotated, store, store_quaternion
from bandstand.support.jit import inlined, lean_kernel

Six = tuple[float, float, float, float, float, float]
Matrix = tuple[Six, Six, Six, Six, Six, Six]

_ZERO, _STILL = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_LEAST_JUMP = 0.01
"""The change of velocity in one step, in m/s and rad/s, below which nothing is taken to have been set from outside."""


class HullConstants(NamedTuple):
    """The start of the values. A `HullMemory` follows, and then each `DampingTerm`."""

    added_mass: Matrix
    own_share: Matrix
    """M (M + A)⁻¹, of the added mass A and a rigid inertia M that is no more than the link's real one."""
    relative_coriolis: Matrix
    """The mass whose Coriolis forces act, at the velocity through the fluid."""
    absolute_coriolis: Matrix
    """The same at the velocity through the world."""


class HullMemory(NamedTuple):
    """The current in the world's axes, and what the last step leaves for the next."""

    current: Vector
    started: float = False
    position: Vector = _ZERO
    orientation: Quaternion = (1.0, 0.0, 0.0, 0.0)
    absolute: Six = _STILL
    relative: Six = _STILL
    flow: Six = _STILL
    """The wrench of damping and Coriolis forces."""
    applied: Six = _STILL
    excess: Six = _STILL
    """The sum, over all steps, of what was applied beyond what was due."""


class DampingTerm(NamedTuple):
    """Adds to one part of the wrench: ν[first] × (linear + signed × ν[second] + absolute × |ν[second]|)."""

    part: float
    first: float
    second: float
    linear: float = 0.0
    signed: float = 0.0
    absolute: float = 0.0


HULL, _MEMORY, _TERM = map(size_of, (HullConstants, HullMemory, DampingTerm))
_ADDED_MASS, _OWN_SHARE, _RELATIVE_CORIOLIS, _ABSOLUTE_CORIOLIS = (
    index_of(HullConstants, name) for name in HullConstants._fields
)
CURRENT, _STARTED, _POSITION, _ORIENTATION, _ABSOLUTE, _RELATIVE, _FLOW, _APPLIED, _EXCESS = (
    HULL + index_of(HullMemory, name) for name in HullMemory._fields
)


@lean_kernel
def resist(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply Fossen's wrench on a body in a fluid, −A ν̇ − C(ν) ν − D(ν) ν.

    The acceleration ν̇ is known only once the step is over, and using the last one diverges where A exceeds the body's
    own inertia M. So each step corrects the wrench by the share N = M (M + A)⁻¹ of the last step's error, which
    settles a free body at once, and converges for any A. N² / 4 of the summed errors repays the impulse that was
    missed, as fast as is possible without ringing where the body is held.
    """
    last, link = read(HullMemory, values, HULL), read(LinkState, states[0])
    to_link = conjugate(link.orientation)
    spin = rotated(to_link, link.angular_velocity)
    absolute = rotated(to_link, link.linear_velocity) + spin
    relative = rotated(to_link, plus(link.linear_velocity, last.current, -1.0)) + spin

    flow = _sum(_coriolis(values, _RELATIVE_CORIOLIS, relative), _coriolis(values, _ABSOLUTE_CORIOLIS, absolute), 1.0)
    _keep(values, _FLOW, flow)
    for start in range(HULL + _MEMORY, len(values), _TERM):
        term = read(DampingTerm, values, start)
        second = relative[int(term.second)]
        slope = term.linear + term.signed * second + term.absolute * abs(second)
        values[_FLOW + int(term.part)] += slope * relative[int(term.first)]
    flow = read(HullMemory, values, HULL).flow

    error = _STILL
    if last.started and not _was_set(last, link, absolute, step):
        inertial = _times(values, _ADDED_MASS, _sum(relative, last.relative, -1.0))
        error = _sum(_sum(last.applied, last.flow, -1.0), inertial, 1 / step)
    excess = _sum(last.excess, error, 1.0)
    change = _sum(_sum(_sum(flow, last.flow, -1.0), error, -1.0), _times(values, _OWN_SHARE, excess), -0.25)
    applied = _sum(last.applied, _times(values, _OWN_SHARE, change), 1.0)
    store(wrenches[0], FORCE, rotated(link.orientation, applied[:3]))
    store(wrenches[0], TORQUE, rotated(link.orientation, applied[3:]))

    values[_STARTED] = 1.0
    store(values, _POSITION, link.position)
    store_quaternion(values, _ORIENTATION, link.orientation)
    _keep(values, _ABSOLUTE, absolute)
    _keep(values, _RELATIVE, relative)
    _keep(values, _APPLIED, applied)
    _keep(values, _EXCESS, excess)


@inlined
def _was_set(last: HullMemory, link: LinkState, velocity: Six, step: float) -> bool:
    """Tell a velocity that was set from one that forces gave: the link has not travelled at it since the last step."""
    w, x, y, z = composed(conjugate(last.orientation), link.orientation)
    turn = plus(_ZERO, (x, y, z), 2.0 if w > 0 else -2.0)
    travel = rotated(conjugate(link.orientation), plus(link.position, last.position, -1.0)) + turn
    jump = _squared(_sum(velocity, last.absolute, -1.0))
    return jump > _LEAST_JUMP**2 and _squared(_sum(velocity, travel, -1 / step)) > jump / 2


@inlined
def _coriolis(values: Array, matrix: int, velocity: Six) -> Six:
    """Return the wrench that keeps the momentum of a mass steady in the world, by Kirchhoff's equations."""
    momentum = _times(values, matrix, velocity)
    torque = plus(cross(momentum[3:], velocity[3:]), cross(momentum[:3], velocity[:3]), 1.0)
    return cross(momentum[:3], velocity[3:]) + torque


@inlined
def _times(values: Array, matrix: int, six: Six) -> Six:
    first = _row(values, matrix, six), _row(values, matrix + 6, six), _row(values, matrix + 12, six)
    return (*first, _row(values, matrix + 18, six), _row(values, matrix + 24, six), _row(values, matrix + 30, six))


@inlined
def _row(values: Array, start: int, six: Six) -> float:
    total = 0.0
    for column in range(6):
        total += values[start + column] * six[column]
    return total


@inlined
def _sum(a: Six, b: Six, scale: float) -> Six:
    return plus(a[:3], b[:3], scale) + plus(a[3:], b[3:], scale)


@inlined
def _squared(six: Six) -> float:
    return dot(six[:3], six[:3]) + dot(six[3:], six[3:])


@inlined
def _keep(values: Array, start: int, six: Six) -> None:
    store(values, start, six[:3])
    store(values, start + 3, six[3:])
