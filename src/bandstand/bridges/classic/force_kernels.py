"""The kernels of `ForceSystem`, which push a link or a joint between given times."""

from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, read, size_of
from bandstand.physics.effects import AXIS_VELOCITY, FORCE, TORQUE
from bandstand.physics.vectors import cross, plus, rotated, store
from bandstand.support.jit import lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class TimedWrench(NamedTuple):
    """A force at a link's centre of mass, and a torque, both in the world's axes, from one time until another."""

    start: float
    end: float
    force: Vector
    torque: Vector


class TimedEffort(NamedTuple):
    """An effort on a joint, from one time until another."""

    start: float
    end: float
    effort: float


class JointAxis(NamedTuple):
    """The force at a point, and the torque, that a unit of a joint's effort is, all in its child's frame."""

    point: Vector
    force: Vector
    torque: Vector
    fastest: float
    """The speed beyond which no effort makes it faster."""


_CENTRE, _WRENCH, _EFFORT, _AXIS = 3, size_of(TimedWrench), size_of(TimedEffort), size_of(JointAxis)


@lean_kernel
def push_link(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply the last `TimedWrench` whose time it is. The link's centre of mass, in its frame, comes before them."""
    arm = rotated(read(LinkState, states[0]).orientation, (values[0], values[1], values[2]))
    for place in range(_CENTRE, len(values), _WRENCH):
        wrench = read(TimedWrench, values, place)
        if wrench.start <= time + step / 2 < wrench.end:
            store(wrenches[0], FORCE, wrench.force)
            store(wrenches[0], TORQUE, plus(wrench.torque, cross(arm, wrench.force), 1.0))


@lean_kernel
def push_joint(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Push a child along a `JointAxis` with the sum of each `TimedEffort` whose time it is, and any parent back."""
    axis, child, speed, total = read(JointAxis, values), read(LinkState, states[0]), axes[0, AXIS_VELOCITY], 0.0
    for place in range(_AXIS, len(values), _EFFORT):
        timed = read(TimedEffort, values, place)
        if timed.start <= time + step / 2 < timed.end and (abs(speed) <= axis.fastest or timed.effort * speed < 0):
            total += timed.effort
    point = plus(child.position, rotated(child.orientation, axis.point), 1.0)
    for row in range(len(states)):
        share = total * (1.0 - 2 * row)
        force = plus(_ZERO, rotated(child.orientation, axis.force), share)
        moment = cross(plus(point, read(LinkState, states[row]).position, -1.0), force)
        store(wrenches[row], FORCE, force)
        store(wrenches[row], TORQUE, plus(moment, rotated(child.orientation, axis.torque), share))
