"""The effects behind `Link.apply_wrench` and `Model.follow`: a constant wrench, and links carried along a path."""

from collections.abc import Sequence
from math import atan2, inf, sin, sqrt
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array, Pose, Quaternion, Vector
from bandstand.physics.effect_records import LinkState, packed, read, size_of
from bandstand.physics.effects import ANGULAR_VELOCITY, FORCE, LINEAR_VELOCITY, POSITION, QUATERNION, TORQUE, Effect
from bandstand.physics.vectors import composed, cross, dot, plus, rotated, store, turned
from bandstand.support.arguments import bounded, vector
from bandstand.support.errors import InputError
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class HeldWrench(NamedTuple):
    """The arguments of `held_wrench`, as its kernel reads them."""

    force: Vector
    torque: Vector
    point: Vector
    in_link_axes: float
    until: float


class PathHeader(NamedTuple):
    """The start of a path's values. A `TimedPose` for each waypoint follows, and then a `LinkOffset` for each link."""

    waypoints: float
    loops: float


class TimedPose(NamedTuple):
    """A waypoint: the pose in the world that the moving frame has at a time."""

    time: float
    position: Vector
    orientation: Quaternion


class LinkOffset(NamedTuple):
    """A link's pose in the moving frame."""

    position: Vector
    orientation: Quaternion


_HEADER, _WAYPOINT, _OFFSET = size_of(PathHeader), size_of(TimedPose), size_of(LinkOffset)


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

    The force in N and the torque in N m are in the world's axes, or with `in_link_axes` in the link's.
    """
    force, torque, point = vector(force, "a force"), vector(torque, "a torque"), vector(point, "the point of a force")
    until = bounded(until, "the end of a wrench", infinite=True)
    values = packed(HeldWrench(force, torque, point, in_link_axes, until))
    return Effect(kernel=_push, links=(link,), values=np.array(values, float))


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
    waypoints = [TimedPose(time, pose.xyz, pose.wxyz) for time, pose in zip(times, poses, strict=True)]
    offsets = [LinkOffset(pose.xyz, pose.wxyz) for _, pose in zip(links, frame_from_links, strict=True)]
    values = packed(PathHeader(len(times), loop and times[-1] > times[0]), waypoints, offsets)
    return Effect(kernel=_follow, links=tuple(links), values=np.array(values, float), moves=True)


@lean_kernel
def _push(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply a `HeldWrench`. A force f at the point r adds r × f to the torque about the link's origin."""
    held = read(HeldWrench, values)
    if time < held.until - step / 2:
        orientation, force, torque = read(LinkState, states[0]).orientation, held.force, held.torque
        if held.in_link_axes:
            force, torque = rotated(orientation, force), rotated(orientation, torque)
        store(wrenches[0], FORCE, force)
        store(wrenches[0], TORQUE, plus(torque, cross(rotated(orientation, held.point), force), 1.0))


@lean_kernel
def _follow(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Move links with a frame whose position is interpolated linearly between waypoints, and its rotation by slerp."""
    path = read(PathHeader, values)
    count = int(path.waypoints)
    start, end = _waypoint(values, 0).time, _waypoint(values, count - 1).time
    if path.loops and time > start:
        time = start + (time - start) % (end - start)

    # Bisect for the last waypoint that has been reached.
    index, beyond = 0, count
    while beyond - index > 1:
        middle = (index + beyond) // 2
        index, beyond = (middle, beyond) if _waypoint(values, middle).time <= time else (index, middle)

    # Go on from there at the constant velocity that reaches the next one on time.
    here = _waypoint(values, index)
    position, orientation, velocity, spin = here.position, here.orientation, _ZERO, _ZERO
    if start <= time < end:
        there = _waypoint(values, index + 1)
        rate, elapsed = 1 / (there.time - here.time), time - here.time
        velocity = plus(_ZERO, plus(there.position, position, -1.0), rate)
        spin = plus(_ZERO, _turn_between(orientation, there.orientation), rate)
        position, orientation = plus(position, velocity, elapsed), turned(orientation, spin, elapsed)

    # The links ride on the frame as one rigid body.
    for link in range(len(states)):
        offset = read(LinkOffset, values, _HEADER + count * _WAYPOINT + link * _OFFSET)
        arm = rotated(orientation, offset.position)
        w, x, y, z = composed(orientation, offset.orientation)
        states[link, QUATERNION] = w
        store(states[link], QUATERNION + 1, (x, y, z))
        store(states[link], POSITION, plus(position, arm, 1.0))
        store(states[link], LINEAR_VELOCITY, plus(velocity, cross(spin, arm), 1.0))
        store(states[link], ANGULAR_VELOCITY, spin)


@inlined
def _waypoint(values: Array, index: int) -> TimedPose:
    return read(TimedPose, values, _HEADER + index * _WAYPOINT)


@inlined
def _turn_between(first: Quaternion, second: Quaternion) -> Vector:
    """Return the shortest rotation vector, in the world's axes, from one orientation to another."""
    w, x, y, z = composed(second, (first[0], -first[1], -first[2], -first[3]))
    half = atan2(sqrt(dot((x, y, z), (x, y, z))), abs(w))
    return plus(_ZERO, (x, y, z), (2 * half / sin(half) if half else 0.0) * (1 if w >= 0 else -1))
