"""Continuous collision detection for geoms that turn fast, as a bat, a paddle or a tumbling stick does.

Both geoms are moved through the coming step by conservative advancement, each turning about its pivot. Where they first
overlap, they get contacts with the gaps that their present velocities close at that moment.
"""

from math import inf, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import data_at, model_at, pre_contact_at, versioned_kernel
from bandstand.physics.mujoco.continuous import core
from bandstand.physics.mujoco.hollow_kernels import is_broad, pair_parts
from bandstand.physics.mujoco.kernel_records import (
    HULLS_WILL_DO,
    NO_PARTS_YET,
    REACH,
    context_at,
    geom_at,
    sweep_at,
)
from bandstand.physics.mujoco.narrowphase import add_contacts, find_touches
from bandstand.physics.native import copy_doubles, doubles, ints, measure
from bandstand.physics.vectors import cross, dot, plus, rotated, store, turned, vector_at
from bandstand.support.jit import inlined

_DEEPEST = 0.005
"""The most, in metres, by which the two overlap where their contacts are found."""
_SEAM = 2e-4
"""A shallower overlap is that of a thing that slides over a seam in a floor."""
_MOST_ADVANCES = 200
_FREE = int(mujoco.mjtJoint.mjJNT_FREE)

Motion = tuple[Vector, Vector, Vector]
"""A pivot, how far it travels in the step, and the rotation vector of the turn about it."""


@versioned_kernel
def meet_swinging(address: int, one: int, other: int) -> None:
    """Add the contacts of two geoms that are apart now, but may swing into each other in this step.

    A hollow mesh whose hull is hit is swept again, part by part, and ``context.part_pair_count`` tells if it has no
    parts yet. ``context.full`` tells if there was no room.
    """
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    motions = _motion(context, model, data, one), _motion(context, model, data, other)
    index, earliest, pair = -1, inf, (one, other)
    context.part_pair_count = HULLS_WILL_DO
    while index < max(context.part_pair_count, 0):
        geoms = one, other
        if index >= 0:
            geoms = int(ints(context.part_pairs)[2 * index]), int(ints(context.part_pairs)[2 * index + 1])
        share = _first_overlap(context, model, data, geoms, motions, min(earliest, 1.0))
        if index < 0 and share <= 1 and _may_enter(context, model, one, other):
            path = _path(model, data, one, motions[0]) + _path(model, data, other, motions[1])
            pair_parts(context, model, data, one, other, 0, path + 2 * REACH)
        elif 0 < share < earliest:
            earliest, pair = share, geoms
        index += 1
    if earliest <= 1 and context.part_pair_count != NO_PARTS_YET:
        if ints(model.geom_type)[pair[0]] > ints(model.geom_type)[pair[1]]:
            one, other, pair, motions = other, one, (pair[1], pair[0]), (motions[1], motions[0])
        count = _touch_at(context, model, data, pair, motions, earliest)
        context.full = count > 0 and not add_contacts(context, model, data, one, other, count)


@inlined
def _may_enter(context: Any, model: Any, one: int, other: int) -> bool:
    """Tell whether one of two geoms may pass through a hollow of the other."""
    first, second = geom_at(context.geoms, one).hollow != 0, geom_at(context.geoms, other).hollow != 0
    if first == second:
        return first  # type: ignore[no-any-return]
    return not (is_broad(model, other, one) if first else is_broad(model, one, other))


@inlined
def _motion(context: Any, model: Any, data: Any, geom: int) -> Motion:
    """Return how a geom moves. Its pivot is its last joint, or else the centre of mass, since that goes straight on."""
    sweep, body = sweep_at(context.sweeps, geom), ints(model.body_weldid)[ints(model.geom_bodyid)[geom]]
    pivot, last = vector_at(doubles(data.xpos), 3 * body), ints(model.body_jntnum)[body] - 1
    if last >= 0:
        joint = ints(model.body_jntadr)[body] + last
        loose = ints(model.jnt_type)[joint] == _FREE
        pivot = vector_at(doubles(data.subtree_com), 3 * body) if loose else vector_at(doubles(data.xanchor), 3 * joint)
    turn, arm = vector_at(sweep.turn, 0), plus(pivot, vector_at(doubles(data.geom_xpos), 3 * geom), -1.0)
    return pivot, plus(vector_at(sweep.travel, 0), cross(turn, arm), 1.0), turn


@inlined
def _arc(model: Any, data: Any, geom: int, motion: Motion) -> float:
    """Return the furthest that turning takes a point of a geom in the step."""
    pivot, _, turn = motion
    around = cross(turn, plus(vector_at(doubles(data.geom_xpos), 3 * geom), pivot, -1.0))
    return sqrt(dot(around, around)) + sqrt(dot(turn, turn)) * doubles(model.geom_rbound)[geom]  # type: ignore[no-any-return]


@inlined
def _path(model: Any, data: Any, geom: int, motion: Motion) -> float:
    """Return the furthest that a point of a geom goes in the step."""
    return sqrt(dot(motion[1], motion[1])) + _arc(model, data, geom, motion)


@inlined
def _first_overlap(
    context: Any, model: Any, data: Any, geoms: tuple[int, int], motions: tuple[Motion, Motion], until: float
) -> float:
    """Return the share of the step at which two geoms first overlap, or infinity if that is after `until`."""
    one, other = geoms
    travel = plus(motions[0][1], motions[1][1], -1.0)
    path = sqrt(dot(travel, travel)) + _arc(model, data, one, motions[0]) + _arc(model, data, other, motions[1])
    depth = min(core(model, one) + core(model, other), _DEEPEST)
    stride, share = max(depth, path / _MOST_ADVANCES), 0.0
    while True:
        _move(context, data, geoms, motions, share)
        gap = measure(context.mj_geomDistance, (context.model, context.data, one, other, path + REACH, 0))
        _put_back(context, data, geoms)
        if gap < -min(_SEAM, depth / 2):
            return share
        if share == until:
            return inf
        share = min(share + (max(gap, 0.0) + stride) / path, until)


@inlined
def _touch_at(
    context: Any, model: Any, data: Any, geoms: tuple[int, int], motions: tuple[Motion, Motion], share: float
) -> int:
    """Find and count the touches that two geoms will have at a share of the step, as the solver needs them now.

    Each point goes back with the pivot of the smaller geom that moves, so that its arm on that one is right.
    """
    _move(context, data, geoms, motions, share)
    count = find_touches(context, model, data, geoms[0], geoms[1])
    _put_back(context, data, geoms)
    first_moves, second_moves = geom_at(context.geoms, geoms[0]).moves, geom_at(context.geoms, geoms[1]).moves
    less = doubles(model.geom_rbound)[geoms[0]] < doubles(model.geom_rbound)[geoms[1]]
    back = motions[0][1] if first_moves and (less or not second_moves) else motions[1][1]
    for index in range(count):
        touch = pre_contact_at(context.touches, index)
        point = plus(vector_at(touch.pos, 0), back, -share)
        closing = dot(plus(_travel(motions[0], point), _travel(motions[1], point), -1.0), vector_at(touch.normal, 0))
        store(touch.pos, 0, point)
        touch.dist = max(touch.dist + share * closing, 0.0)
    return count


@inlined
def _travel(motion: Motion, point: Vector) -> Vector:
    """Return a point's present velocity times the step."""
    pivot, travel, turn = motion
    return plus(travel, cross(turn, plus(point, pivot, -1.0)), 1.0)


@inlined
def _move(context: Any, data: Any, geoms: tuple[int, int], motions: tuple[Motion, Motion], share: float) -> None:
    """Put two geoms where they will be at a share of the step, and keep their poses in ``context.homes``."""
    for side in range(2):
        place, axes, home = _memory(context, data, geoms[side], side)
        copy_doubles(place, home, 3)
        copy_doubles(axes, home + 24, 9)
        pivot, travel, turn = motions[side]
        rotation = turned((1.0, 0.0, 0.0, 0.0), turn, share)
        arm = rotated(rotation, plus(vector_at(doubles(place), 0), pivot, -1.0))
        store(doubles(place), 0, plus(plus(pivot, travel, share), arm, 1.0))
        for column in range(3):
            axis = doubles(axes + 8 * column)
            axis[0], axis[3], axis[6] = rotated(rotation, (axis[0], axis[3], axis[6]))


@inlined
def _put_back(context: Any, data: Any, geoms: tuple[int, int]) -> None:
    for side in range(2):
        place, axes, home = _memory(context, data, geoms[side], side)
        copy_doubles(home, place, 3)
        copy_doubles(home + 24, axes, 9)


@inlined
def _memory(context: Any, data: Any, geom: int, side: int) -> tuple[int, int, int]:
    """Return the addresses of a geom's place and axes, and of where they are kept meanwhile."""
    return data.geom_xpos + 24 * geom, data.geom_xmat + 72 * geom, context.homes + 96 * side
