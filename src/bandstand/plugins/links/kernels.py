"""Compiled effects on links, which are imported only when a world needs one.

Gazebo sets a link's velocity before a step. Here it gets the wrench that changes its velocity by as much in the step.
"""

from collections.abc import Iterable
from math import atan2, cos, sin, sqrt

from bandstand.core.handles.link import Link
from bandstand.geometry.pose import Array, Quaternion, Vector
from bandstand.physics.effects import ANGULAR_VELOCITY, FORCE, LINEAR_VELOCITY, POSITION, QUATERNION, TORQUE
from bandstand.physics.vectors import composed, cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_INERTIAL = 10
_HOLD_HEADER, _SUCTION_HEADER, _LOSSES_HEADER = 15, 5, 3


def inertials(links: Iterable[Link]) -> list[float]:
    """Return each link's mass, centre, moments and products, as the kernels read them."""
    parts = (link.description.inertial for link in links)
    return [number for each in parts for number in (each.mass, *each.center, *each.moments, *each.products)]


@lean_kernel
def hold_velocity(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Give the other links the one rigid change of motion that brings a frame on the first to a velocity in its axes.

    The values are the linear and angular velocity, the frame's position and quaternion on the link, the time at which
    it stops, whether the velocity is level and leaves falling free, and the others' `inertials`.
    """
    first, going = states[0], 1.0 if time < values[13] - step / 2 else 0.0
    arm = rotated(quaternion_at(first, QUATERNION), vector_at(values, 6))
    world_from_frame = composed(quaternion_at(first, QUATERNION), quaternion_at(values, 9))
    if values[14]:
        ahead = rotated(world_from_frame, (1.0, 0.0, 0.0))
        half = atan2(ahead[1], ahead[0]) / 2
        world_from_frame = (cos(half), 0.0, 0.0, sin(half))
    spin = vector_at(first, ANGULAR_VELOCITY)
    velocity = plus(vector_at(first, LINEAR_VELOCITY), cross(spin, arm), 1.0)
    change = plus(plus(_ZERO, velocity, -1.0), rotated(world_from_frame, vector_at(values, 0)), going)
    spin_change = plus(plus(_ZERO, spin, -1.0), rotated(world_from_frame, vector_at(values, 3)), going)
    if values[14]:
        change = (change[0], change[1], 0.0)
    origin = plus(vector_at(first, POSITION), arm, 1.0)
    for row in range(1, len(states)):
        start = _HOLD_HEADER + (row - 1) * _INERTIAL
        at_link = plus(change, cross(spin_change, plus(vector_at(states[row], POSITION), origin, -1.0)), 1.0)
        _accelerate(states[row], wrenches[row], values, start, at_link, spin_change, step)


@lean_kernel
def suck(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Pull each link that is near the first towards it.

    The values are whether any is near, the greatest distance, that within which links are centred, the greatest force,
    whether links are carried along, and the `inertials`.
    """
    cup, values[0] = states[0], 0.0
    for row in range(1, len(states)):
        state, start = states[row], _SUCTION_HEADER + row * _INERTIAL
        gap = plus(vector_at(cup, POSITION), vector_at(state, POSITION), -1.0)
        distance = max(sqrt(dot(gap, gap)), 1e-9)
        if distance > values[1]:
            continue
        values[0], pull = 1.0, values[3]
        if values[4]:
            change = plus(vector_at(cup, LINEAR_VELOCITY), vector_at(state, LINEAR_VELOCITY), -1.0)
            spin_change = plus(vector_at(cup, ANGULAR_VELOCITY), vector_at(state, ANGULAR_VELOCITY), -1.0)
            pull = min(1 / distance, pull)
            if distance <= values[2]:
                change, pull = plus(change, gap, 0.5 / step), 0.0
            _accelerate(state, wrenches[row], values, start, change, spin_change, step)
        centre = rotated(quaternion_at(state, QUATERNION), vector_at(values, start + 1))
        store(wrenches[row], FORCE, plus(vector_at(wrenches[row], FORCE), gap, pull / distance))
        store(wrenches[row], TORQUE, plus(vector_at(wrenches[row], TORQUE), cross(centre, gap), pull / distance))


@lean_kernel
def press_together(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Push the first link with a force and the second with its opposite, both at one point.

    The values are that point and the force, in the first link's frame.
    """
    orientation = quaternion_at(states[0], QUATERNION)
    point = plus(vector_at(states[0], POSITION), rotated(orientation, vector_at(values, 0)), 1.0)
    for row in range(2):
        force = plus(_ZERO, rotated(orientation, vector_at(values, 3)), 1.0 - 2 * row)
        store(wrenches[row], FORCE, force)
        store(wrenches[row], TORQUE, cross(plus(point, vector_at(states[row], POSITION), -1.0), force))


@lean_kernel
def note_losses(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Note each step in which a link lost more kinetic energy than a threshold.

    The values are the number of losses noted, the last energy, the threshold, the `inertials`, and the losses.
    """
    state = states[0]
    orientation, spin = quaternion_at(state, QUATERNION), vector_at(state, ANGULAR_VELOCITY)
    centre = rotated(orientation, vector_at(values, _LOSSES_HEADER + 1))
    velocity = plus(vector_at(state, LINEAR_VELOCITY), cross(spin, centre), 1.0)
    turning = dot(spin, _momentum(values, _LOSSES_HEADER, orientation, spin))
    energy = (values[_LOSSES_HEADER] * dot(velocity, velocity) + turning) / 2
    place = _LOSSES_HEADER + _INERTIAL + int(values[0])
    if values[1] - energy > values[2] and place < len(values):
        values[place] = values[1] - energy
        values[0] += 1
    values[1] = energy


@inlined
def _accelerate(
    state: Array, wrench: Array, values: Array, start: int, change: Vector, spin_change: Vector, step: float
) -> None:
    """Write the wrench that changes the velocity of a link's origin, and its spin, by so much in a step."""
    orientation = quaternion_at(state, QUATERNION)
    centre = rotated(orientation, vector_at(values, start + 1))
    force = plus(_ZERO, plus(change, cross(spin_change, centre), 1.0), values[start] / step)
    store(wrench, FORCE, force)
    store(wrench, TORQUE, plus(cross(centre, force), _momentum(values, start, orientation, spin_change), 1 / step))


@inlined
def _momentum(values: Array, start: int, orientation: Quaternion, spin: Vector) -> Vector:
    """Return a link's inertia times a spin, in the world's axes."""
    own = rotated((orientation[0], -orientation[1], -orientation[2], -orientation[3]), spin)
    xx, yy, zz = vector_at(values, start + 4)
    xy, xz, yz = vector_at(values, start + 7)
    return rotated(orientation, (dot((xx, xy, xz), own), dot((xy, yy, yz), own), dot((xz, yz, zz), own)))
