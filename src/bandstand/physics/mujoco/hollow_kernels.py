"""Kernels that tell whether the hull of a hollow mesh touches as the mesh does, and if not, find the parts that may."""

from math import sqrt
from typing import Any

from bandstand.geometry.pose import Quaternion, Vector
from bandstand.physics.mujoco.c_api import data_at, model_at, pre_contact_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import (
    HULLS_WILL_DO,
    MOST_PART_PAIRS,
    NO_PARTS_YET,
    REACH,
    context_at,
    geom_at,
    hollow_at,
    sweep_at,
)
from bandstand.physics.native import doubles, ints
from bandstand.physics.vectors import composed, conjugate, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

_AT_CORNER = 2e-4
"""How near, in metres, a point is to a corner of the hull to count as on it."""
_PARALLEL = 1 - 1e-5
_SHALLOW = 1e-3
"""A deeper overlap with a face of the hull may be that of something inside the mesh."""


@versioned_kernel
def open_hollows(address: int, one: int, other: int, count: int) -> None:
    """Judge so many touches of two geoms, and set ``context.part_pair_count``.

    That is `HULLS_WILL_DO`, or `NO_PARTS_YET` for the geom ``context.culprit``, or how many pairs of geoms in
    ``context.part_pairs`` stand for these two. They have been put in place.
    """
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    geoms, true = (one, other), True
    for side in range(2):
        if geom_at(context.geoms, geoms[side]).hollow:
            true = true and _on_true_surface(context, model, data, geoms[side], 1.0 - 2 * side, count)
    context.part_pair_count = HULLS_WILL_DO
    if true:
        return
    travel = plus(
        vector_at(sweep_at(context.sweeps, one).travel, 0), vector_at(sweep_at(context.sweeps, other).travel, 0), -1.0
    )
    margin, near, middle, end = sqrt(dot(travel, travel)) + context.fall + 2 * REACH, ints(context.near_parts), 0, 0
    for side in range(2):
        middle, end = end, _list_near(context, model, data, geoms[side], geoms[1 - side], side, margin, end)
        if end < 0:
            context.part_pair_count, context.culprit = NO_PARTS_YET, geoms[side]
            return
    pairs, found = ints(context.part_pairs), 0
    for first in range(middle):
        for second in range(middle, end):
            if found < MOST_PART_PAIRS and _may_meet(model, data, near[first], near[second], margin):
                pairs[2 * found], pairs[2 * found + 1], found = near[first], near[second], found + 1
    context.part_pair_count = found


@inlined
def _frame(context: Any, model: Any, data: Any, geom: int) -> tuple[Vector, Quaternion]:
    """Return the pose of a hollow mesh in the world."""
    hollow, body = hollow_at(geom_at(context.geoms, geom).hollow, 0), ints(model.geom_bodyid)[geom]
    turn = quaternion_at(doubles(data.xquat), 4 * body)
    origin = plus(vector_at(doubles(data.xpos), 3 * body), rotated(turn, vector_at(hollow.position, 0)), 1.0)
    return origin, composed(turn, quaternion_at(hollow.quaternion, 0))


@inlined
def _on_true_surface(context: Any, model: Any, data: Any, geom: int, outward: float, count: int) -> bool:
    """Tell whether each touch is at a corner of a hull, or on a face of it that is whole. The mesh has both."""
    hollow, (origin, turn) = hollow_at(geom_at(context.geoms, geom).hollow, 0), _frame(context, model, data, geom)
    for index in range(count):
        touch, true = pre_contact_at(context.touches, index), False
        point = rotated(conjugate(turn), plus(vector_at(touch.pos, 0), origin, -1.0))
        normal = rotated(conjugate(turn), plus((0.0, 0.0, 0.0), vector_at(touch.normal, 0), outward))
        reach = abs(touch.dist) / 2 + _AT_CORNER  # the point is somewhere between the two surfaces
        for corner in range(hollow.corner_count):
            offset = plus(vector_at(doubles(hollow.corners), 3 * corner), point, -1.0)
            along = dot(offset, normal)
            true |= (abs(along + touch.dist / 2) < reach) & (dot(offset, offset) - along * along < _AT_CORNER**2)
        for face in range(hollow.normal_count if touch.dist > -_SHALLOW and not true else 0):
            true |= dot(normal, vector_at(doubles(hollow.normals), 3 * face)) > _PARALLEL
        if not true:
            return False
    return True


@inlined
def _list_near(context: Any, model: Any, data: Any, geom: int, other: int, side: int, margin: float, end: int) -> int:
    """Add to ``context.near_parts`` the parts of a geom that are near another, or the geom itself if it is solid.

    Return the list's new `end`, or -1 if the parts have not been compiled.
    """
    own, near = geom_at(context.geoms, geom), ints(context.near_parts)
    if not own.hollow:
        near[end] = geom
        return end + 1
    hollow, (origin, turn) = hollow_at(own.hollow, 0), _frame(context, model, data, geom)
    if hollow.part_count < 0:
        return -1
    first, places, sweep = (
        hollow.first_spare if side else hollow.first_part,
        doubles(data.geom_xpos),
        sweep_at(context.sweeps, geom),
    )
    for part in range(first, first + hollow.part_count):
        store(places, 3 * part, plus(origin, rotated(turn, vector_at(doubles(model.geom_pos), 3 * part)), 1.0))
        if not _reaches(model, data, part, other, margin):
            continue
        back = conjugate(composed(turn, quaternion_at(doubles(model.geom_quat), 4 * part)))
        for row in range(3):
            store(
                doubles(data.geom_xmat),
                9 * part + 3 * row,
                rotated(back, (1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2))),
            )
        record, copy = geom_at(context.geoms, part), sweep_at(context.sweeps, part)
        record.moves, record.finger, copy.first_hit, copy.sway = own.moves, own.finger, sweep.first_hit, sweep.sway
        copy.target = -1
        store(copy.travel, 0, vector_at(sweep.travel, 0))
        store(copy.normal, 0, vector_at(sweep.normal, 0))
        near[end], end = part, end + 1
    return end


@inlined
def _may_meet(model: Any, data: Any, one: int, other: int, margin: float) -> bool:
    """Tell whether the boxes round two geoms come within a margin along each of their axes."""
    places = doubles(data.geom_xpos)
    offset = plus(vector_at(places, 3 * other), vector_at(places, 3 * one), -1.0)
    if dot(offset, offset) > (doubles(model.geom_rbound)[one] + doubles(model.geom_rbound)[other] + margin) ** 2:
        return False
    for side in range(2):
        own, far = (other, one) if side else (one, other)
        box, far_box = doubles(model.geom_aabb + 48 * own), doubles(model.geom_aabb + 48 * far)
        for axis in range(3):
            direction = _axis(data, own, axis)
            apart, reach = (1 - 2 * side) * dot(offset, direction) - box[axis], box[axis + 3] + margin
            for far_axis in range(3):
                cosine = dot(direction, _axis(data, far, far_axis))
                apart, reach = apart + cosine * far_box[far_axis], reach + abs(cosine) * far_box[far_axis + 3]
            if abs(apart) > reach:
                return False
    return True


@inlined
def _axis(data: Any, geom: int, axis: int) -> Vector:
    axes = doubles(data.geom_xmat + 72 * geom)
    return axes[axis], axes[axis + 3], axes[axis + 6]


@inlined
def _reaches(model: Any, data: Any, one: int, other: int, margin: float) -> bool:
    """Tell whether the ball round one geom comes within a margin of the box round another, along that one's axes."""
    offset = plus(vector_at(doubles(data.geom_xpos), 3 * one), vector_at(doubles(data.geom_xpos), 3 * other), -1.0)
    box, square = doubles(model.geom_aabb + 48 * other), 0.0
    for axis in range(3):
        along = dot(offset, _axis(data, other, axis))
        square += max(abs(along - box[axis]) - box[axis + 3], 0.0) ** 2
    return square <= (doubles(model.geom_rbound)[one] + margin) ** 2  # type: ignore[no-any-return]
