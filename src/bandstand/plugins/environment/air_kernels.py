"""Compiled effects of the air, which are imported only when a world needs one.

The wind is a closed function of time, so every effect works it out for itself from the first `WIND_VALUES` of its
values: whether it varies, the time since which it has been rising, the key of its noise, and then three parts. In a
steady wind each part is just a component of the velocity. Otherwise they are the level speed, its direction and the
vertical speed, each with a start, a goal, a rise time, a swing's size and period, and a noise's mean and deviation.
"""

from math import atan2, copysign, cos, exp, log, pi, sin, sqrt

import numpy as np

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effects import (
    ANGULAR_VELOCITY,
    AXIS_POSITION,
    AXIS_TARGET,
    AXIS_VELOCITY,
    FORCE,
    LINEAR_VELOCITY,
    QUATERNION,
    TORQUE,
)
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_WIND_HEADER, _PART = 3, 7
WIND_VALUES = _WIND_HEADER + 3 * _PART
_SLOWEST = 0.01
"""The airspeed in m/s below which, as in Gazebo, a surface makes no force."""


@lean_kernel
def wind_at(values: Array, time: float, step: float) -> Vector:
    if not values[0]:
        return values[_WIND_HEADER], values[_WIND_HEADER + _PART], values[_WIND_HEADER + 2 * _PART]
    speed, direction = _wind_part(values, 0, time, step), _wind_part(values, 1, time, step)
    return speed * cos(direction), speed * sin(direction), _wind_part(values, 2, time, step)


@inlined
def _wind_part(values: Array, part: int, time: float, step: float) -> float:
    """The speed swings by a share of itself, and the direction by an angle."""
    first = _WIND_HEADER + part * _PART
    start, goal, rise_time = vector_at(values, first)
    value = goal + (start - goal) * exp((values[1] - time) / rise_time)
    value += values[first + 3] * (value if part == 0 else 1.0) * sin(2 * pi * time / values[first + 4])
    if values[first + 6]:
        draw = int(values[2]) + 6 * round(time / step) + 2 * part
        value += values[first + 6] * sqrt(-2 * log(_uniform(draw))) * cos(2 * pi * _uniform(draw + 1))
    return float(value + values[first + 5])


@inlined
def _uniform(draw: int) -> float:
    """Return a number of SplitMix64's sequence, above 0 and up to 1."""
    bits = np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) + 1.0) / 2.0**53


@lean_kernel
def blow(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Drag each link towards the wind's velocity. After the wind come each link's N s/m and its centre of mass."""
    wind = wind_at(values, time, step)
    for row in range(len(states)):
        first = WIND_VALUES + 4 * row
        force = plus(_ZERO, plus(wind, vector_at(states[row], LINEAR_VELOCITY), -1.0), values[first])
        _push(states[row], wrenches[row], force, vector_at(values, first + 1))


@lean_kernel
def lift_and_drag(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply an aerofoil's lift, drag and pitching moment, from coefficients that are linear on each side of a stall.

    After the wind come the centre of pressure, forward and upward; the slopes of lift, drag and moment, and then the
    same in a stall; ρ A / 2, the angle of attack at rest and that of the stall; the lift and moment for each radian of
    the control joint; and whether it is radially symmetric, and works backwards.
    """
    state, own = states[0], WIND_VALUES
    orientation, centre = quaternion_at(state, QUATERNION), vector_at(values, own)
    turning = cross(vector_at(state, ANGULAR_VELOCITY), rotated(orientation, centre))
    velocity = plus(plus(vector_at(state, LINEAR_VELOCITY), turning, 1.0), wind_at(values, time, step), -1.0)
    forward = rotated(orientation, vector_at(values, own + 3))
    upward = rotated(orientation, vector_at(values, own + 6))
    if dot(velocity, velocity) <= _SLOWEST**2 or (dot(forward, velocity) <= 0 and not values[own + 21]):
        return
    if values[own + 20]:
        upward = _unit(cross(forward, cross(forward, velocity)))
    span = _unit(cross(forward, upward))
    across = plus(velocity, span, -dot(velocity, span))
    lifting = _unit(cross(span, across))
    tilt = atan2(sqrt(dot(cross(lifting, upward), cross(lifting, upward))), dot(lifting, upward))
    attack = values[own + 16] + (tilt if dot(lifting, forward) >= 0 else -tilt)
    attack -= pi * round(attack / pi)
    unswept, stall = dot(across, across) / dot(velocity, velocity), values[own + 17]
    lift = _coefficient(attack, stall, values[own + 9], values[own + 12], True) * unswept
    drag = abs(_coefficient(attack, stall, values[own + 10], values[own + 13], False)) * unswept
    moment = _coefficient(attack, stall, values[own + 11], values[own + 14], True) * unswept
    if len(axes):
        lift += values[own + 18] * axes[0, AXIS_POSITION]
        moment += values[own + 19] * axes[0, AXIS_POSITION]
    load = values[own + 15] * dot(across, across)
    _push(state, wrenches[0], plus(plus(_ZERO, lifting, lift * load), _unit(across), -drag * load), centre)
    store(wrenches[0], TORQUE, plus(vector_at(wrenches[0], TORQUE), span, moment * load))


@inlined
def _coefficient(attack: float, stall: float, slope: float, stalled_slope: float, keeps_sign: bool) -> float:
    if abs(attack) <= stall:
        return slope * attack
    size = slope * stall + stalled_slope * (abs(attack) - stall)
    return copysign(1.0, attack) * (max(size, 0.0) if keeps_sign else size)


@lean_kernel
def spin_rotor(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply a rotor's thrust and drag to the first link and its moments to the second, and set its joint's speed.

    After the wind come the commanded speed and the lagging one; the times of the lag up and down; the sense of turning
    and the slowdown; the constants of thrust, moment, drag and rolling; and the rotor's centre of mass and axis.
    """
    state, own = states[0], WIND_VALUES
    orientation, sense, slowdown = quaternion_at(state, QUATERNION), values[own + 4], values[own + 5]
    speed = axes[0, AXIS_VELOCITY] * slowdown
    thrust = plus(_ZERO, rotated(orientation, (0.0, 0.0, 1.0)), sense * speed * abs(speed) * values[own + 6])
    axis = rotated(orientation, vector_at(values, own + 13))
    airspeed = plus(vector_at(state, LINEAR_VELOCITY), wind_at(values, time, step), -1.0)
    edgewise = plus(airspeed, axis, -dot(airspeed, axis))
    _push(state, wrenches[0], plus(thrust, edgewise, -abs(speed) * values[own + 8]), vector_at(values, own + 10))
    if len(states) > 1:
        reaction = plus(_ZERO, thrust, -sense * values[own + 7])
        store(wrenches[1], TORQUE, plus(reaction, edgewise, -abs(speed) * values[own + 9]))
    lag = values[own + 2] if values[own] > values[own + 1] else values[own + 3]
    values[own + 1] = values[own] + (values[own + 1] - values[own]) * (exp(-step / lag) if lag else 0.0)
    axes[0, AXIS_TARGET] = sense * values[own + 1] / slowdown


@inlined
def _push(state: Array, wrench: Array, force: Vector, point: Vector) -> None:
    """Write a force in the world's axes, at a point in the link's frame."""
    store(wrench, FORCE, force)
    store(wrench, TORQUE, cross(rotated(quaternion_at(state, QUATERNION), point), force))


@inlined
def _unit(vector: Vector) -> Vector:
    length = sqrt(dot(vector, vector))
    return plus(_ZERO, vector, 1 / length if length > 1e-12 else 0.0)
