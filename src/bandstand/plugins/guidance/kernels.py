"""Kernels that push a link along waypoints or hold its velocity, which are imported only when a world needs one."""

from math import atan2, copysign, sqrt
from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, index_of, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import conjugate, cross, dot, plus, rotated, store
from bandstand.support.jit import lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class Course(NamedTuple):
    """A trajectory follower's settings and progress. The x and y of each waypoint follow."""

    force: float
    torque: float
    range_tolerance: float
    bearing_tolerance: float
    """In radians."""
    loops: float
    stopping_inertia: float
    """The moment about the link's z with which its turn is stopped once it is well aimed, or zero to let it turn on."""
    paused: float = False
    goal: float = 0
    """The index of the waypoint that it makes for."""
    aimed: float = False


class HeldVelocity(NamedTuple):
    """The velocity in the world at which a link's centre of mass is held."""

    velocity: Vector
    mass: float
    centre: Vector


_COURSE = size_of(Course)
PAUSED, _GOAL, _AIMED = (index_of(Course, name) for name in ("paused", "goal", "aimed"))


@lean_kernel
def follow_course(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Bang-bang steering on a `Course`: full force along x while the goal is ahead, or else full torque about z."""
    course, link = read(Course, values), read(LinkState, states[0])
    if course.paused:
        return
    goal, count = int(course.goal), (len(values) - _COURSE) // 2
    way = (values[_COURSE + 2 * goal] - link.position[0], values[_COURSE + 2 * goal + 1] - link.position[1], 0.0)
    if sqrt(dot(way, way)) <= course.range_tolerance:
        if count == 1 or (goal == count - 1 and not course.loops):
            return
        values[_GOAL] = (goal + 1) % count

    ahead, left, _ = rotated(conjugate(link.orientation), way)
    bearing, up = atan2(left, ahead), rotated(link.orientation, (0.0, 0.0, 1.0))
    if abs(bearing) > course.bearing_tolerance:
        values[_AIMED] = 0.0
        store(wrenches[0], TORQUE, plus(_ZERO, up, copysign(1.0, bearing) * course.torque))
        return
    store(wrenches[0], FORCE, rotated(link.orientation, (course.force, 0.0, 0.0)))
    if not course.aimed and abs(bearing) <= course.bearing_tolerance / 2:
        values[_AIMED] = 1.0
        store(wrenches[0], TORQUE, plus(_ZERO, up, -course.stopping_inertia * dot(up, link.angular_velocity) / step))


@lean_kernel
def drift(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Push a link at its centre of mass with m Δv / step, where Δv is what it lacks of a `HeldVelocity`."""
    held, link = read(HeldVelocity, values), read(LinkState, states[0])
    arm = rotated(link.orientation, held.centre)
    velocity = plus(link.linear_velocity, cross(link.angular_velocity, arm), 1.0)
    force = plus(_ZERO, plus(held.velocity, velocity, -1.0), held.mass / step)
    store(wrenches[0], FORCE, force)
    store(wrenches[0], TORQUE, cross(arm, force))
