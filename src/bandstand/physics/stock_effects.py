"""Two effects that any engine can run: a wrench that holds, and links that follow a path."""

from collections.abc import Sequence
from math import atan2, inf, sin, sqrt

import numpy as np

from bandstand.geometry.pose import Array, Pose, Quaternion, Vector
from bandstand.physics.effects import ANGULAR_VELOCITY, FORCE, LINEAR_VELOCITY, POSITION, QUATERNION, TORQUE, Effect
from bandstand.physics.vectors import composed, cross, dot, plus, quaternion_at, rotated, store, turned, vector_at
from bandstand.support.errors import InputError
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_POSE, _WAYPOINT, _PATH_HEADER = 7, 8, 2


def held_wrench(
    link: int,
    force: Vector = _ZERO,
    torque: Vector = _ZERO,
    *,
    point: Vector = _ZERO,
    in_link_axes: bool = False,
    until: float = inf,
) -> Effect:
    """Push a link at a point in its frame, on every step that starts before the time `until`.

    The effect's first six values are the force and the torque, in the world's axes or else the link's.
    """
    values = np.array((*force, *torque, *point, in_link_axes, until), float)
    if values.shape != (11,) or not np.isfinite(values[:-1]).all() or np.isnan(until):
        raise InputError(f"a force, torque and point are three finite numbers each, not {force}, {torque} and {point}.")
    return Effect(kernel=_push, links=(link,), values=values)


def following_path(
    links: Sequence[int],
    frame_from_links: Sequence[Pose],
    times: Sequence[float],
    poses: Sequence[Pose],
    *,
    loop: bool = False,
) -> Effect:
    """Carry static or kinematic links on a frame that goes evenly from each pose in the world to the next.

    It waits at the first pose until the first time. After the last it stays there, or with `loop` starts again.
    """
    if not (len(times) == len(poses) > 0 and np.isfinite(times).all() and (np.diff(times) >= 0).all()):
        raise InputError("a path needs one or more poses, each with a time, and no time before the one ahead of it.")
    waypoints = [number for time, pose in zip(times, poses, strict=True) for number in (time, *pose.xyz, *pose.wxyz)]
    offsets = [number for _, pose in zip(links, frame_from_links, strict=True) for number in (*pose.xyz, *pose.wxyz)]
    values = np.array((len(times), loop and times[-1] > times[0], *waypoints, *offsets), float)
    return Effect(kernel=_follow, links=tuple(links), values=values, moves=True)


@lean_kernel
def _push(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    if time < values[10] - step / 2:
        orientation = quaternion_at(states[0], QUATERNION)
        force, torque = vector_at(values, 0), vector_at(values, 3)
        if values[9]:
            force, torque = rotated(orientation, force), rotated(orientation, torque)
        store(wrenches[0], FORCE, force)
        store(wrenches[0], TORQUE, plus(torque, cross(rotated(orientation, vector_at(values, 6)), force), 1.0))


@lean_kernel
def _follow(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    count = int(values[0])
    start, end = values[_PATH_HEADER], values[_PATH_HEADER + (count - 1) * _WAYPOINT]
    if values[1] and time > start:
        time = start + (time - start) % (end - start)
    index, beyond = 0, count
    while beyond - index > 1:
        middle = (index + beyond) // 2
        index, beyond = (middle, beyond) if values[_PATH_HEADER + middle * _WAYPOINT] <= time else (index, middle)
    here = _PATH_HEADER + index * _WAYPOINT
    position, orientation, velocity, spin = vector_at(values, here + 1), quaternion_at(values, here + 4), _ZERO, _ZERO
    if start <= time < end:
        there = here + _WAYPOINT
        rate, elapsed = 1 / (values[there] - values[here]), time - values[here]
        velocity = plus(_ZERO, plus(vector_at(values, there + 1), position, -1.0), rate)
        spin = plus(_ZERO, _turn_between(orientation, quaternion_at(values, there + 4)), rate)
        position, orientation = plus(position, velocity, elapsed), turned(orientation, spin, elapsed)
    for link in range(len(states)):
        offset = _PATH_HEADER + count * _WAYPOINT + link * _POSE
        arm = rotated(orientation, vector_at(values, offset))
        w, x, y, z = composed(orientation, quaternion_at(values, offset + 3))
        states[link, QUATERNION] = w
        store(states[link], QUATERNION + 1, (x, y, z))
        store(states[link], POSITION, plus(position, arm, 1.0))
        store(states[link], LINEAR_VELOCITY, plus(velocity, cross(spin, arm), 1.0))
        store(states[link], ANGULAR_VELOCITY, spin)


@inlined
def _turn_between(first: Quaternion, second: Quaternion) -> Vector:
    """Return the shortest rotation vector, in the world's axes, from one orientation to another."""
    w, x, y, z = composed(second, (first[0], -first[1], -first[2], -first[3]))
    half = atan2(sqrt(dot((x, y, z), (x, y, z))), abs(w))
    return plus(_ZERO, (x, y, z), (2 * half / sin(half) if half else 0.0) * (1 if w >= 0 else -1))
