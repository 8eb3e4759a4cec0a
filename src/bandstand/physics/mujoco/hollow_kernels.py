"""Kernels that tell whether the hull of a hollow mesh touches as the mesh does, and if not, find the parts that may."""

from math import inf, sqrt
from typing import Any

import mujoco

from bandstand.geometry.hull import BRANCHES
from bandstand.geometry.pose import Quaternion, Vector
from bandstand.physics.mujoco.c_api import data_at, model_at, pre_contact_at, versioned_kernel
from bandstand.physics.mujoco.continuous import core
from bandstand.physics.mujoco.kernel_records import (
    HULLS_WILL_DO,
    MOST_PART_PAIRS,
    NO_PARTS_YET,
    REACH,
    context_at,
    geom_at,
    hollow_at,
    surface_at,
    sweep_at,
)
from bandstand.physics.native import doubles, floats, ints
from bandstand.physics.vectors import composed, conjugate, cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

_ON_MESH = 1e-4
"""How near, in metres, a point of the hull is to the mesh to count as on it."""
_BLUR = 0.05
"""Of a mesh that spins, a recess shallower than this share of its rim's travel in a step is passed over."""
_SHALLOW = 1e-3
"""A deeper overlap with a hull may be that of something inside the mesh, pushed out through its wall."""
_MESH = int(mujoco.mjtGeom.mjGEOM_MESH)


@versioned_kernel
def open_hollows(address: int, one: int, other: int, count: int) -> None:
    """Judge so many touches of two geoms, and set ``context.part_pair_count``.

    That is `HULLS_WILL_DO`, or `NO_PARTS_YET` for the geom ``context.culprit``, or how many pairs of geoms in
    ``context.part_pairs`` stand for these two. They have been put in place.
    """
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    geoms, true, depth, sure = (one, other), True, 0.0, _SHALLOW
    for index in range(count):
        depth = max(depth, -pre_contact_at(context.touches, index).dist)
    for side in range(2):
        if geom_at(context.geoms, geoms[side]).hollow:
            true = true and _on_true_surface(context, model, data, geoms[side], geoms[1 - side], 1.0 - 2 * side, count)
        else:
            sure = _unmistakable_depth(model, geoms[side], geoms[1 - side])
    context.part_pair_count = HULLS_WILL_DO
    # A mesh sinks deep into a broad ghost, such as mud, where every one of its parts would touch.
    ghostly = surface_at(context.surfaces, one).ghost or surface_at(context.surfaces, other).ghost
    if (true and depth < sure) or (ghostly and sure == inf):
        return
    context.hulls_plausible = true and depth < 2 * min(core(model, one), core(model, other))
    travel = plus(
        vector_at(sweep_at(context.sweeps, one).travel, 0), vector_at(sweep_at(context.sweeps, other).travel, 0), -1.0
    )
    pair_parts(context, model, data, one, other, count, sqrt(dot(travel, travel)) + context.fall + 2 * REACH)


@inlined
def pair_parts(context: Any, model: Any, data: Any, one: int, other: int, count: int, margin: float) -> None:
    """Place and list the pairs of parts of two geoms that are within a margin, given so many touches of hulls."""
    geoms, near, middle, end = (one, other), ints(context.near_parts), 0, 0
    for side in range(2):
        middle, end = end, _list_near(context, model, data, geoms[side], geoms[1 - side], side, count, margin, end)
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
def _unmistakable_depth(model: Any, solid: int, hollow: int) -> float:
    """Return up to what depth a convex geom's overlap with a hull cannot be that of something inside the mesh."""
    if is_broad(model, solid, hollow):
        return inf
    # A mesh may have a tip so sharp that the shortest way out is through the wall. A primitive has none.
    return _SHALLOW if ints(model.geom_type)[solid] == _MESH else max(_SHALLOW, core(model, solid))


@inlined
def is_broad(model: Any, solid: int, hollow: int) -> bool:
    """Tell whether a convex geom is as broad as a floor is to a hollow mesh, and so cannot enter it."""
    x, y, z = vector_at(doubles(model.geom_aabb), 6 * solid + 3)
    return max(min(x, y), min(max(x, y), z)) > doubles(model.geom_rbound)[hollow]  # type: ignore[no-any-return]


@inlined
def _frame(context: Any, model: Any, data: Any, geom: int) -> tuple[Vector, Quaternion]:
    """Return the pose of a hollow mesh in the world."""
    hollow, body = hollow_at(geom_at(context.geoms, geom).hollow, 0), ints(model.geom_bodyid)[geom]
    turn = quaternion_at(doubles(data.xquat), 4 * body)
    origin = plus(vector_at(doubles(data.xpos), 3 * body), rotated(turn, vector_at(hollow.position, 0)), 1.0)
    return origin, composed(turn, quaternion_at(hollow.quaternion, 0))


@inlined
def _on_true_surface(context: Any, model: Any, data: Any, geom: int, other: int, outward: float, count: int) -> bool:
    """Tell whether each touch is where a hull lies on its mesh. The normals, times `outward`, point out of it."""
    hollow, (origin, turn) = hollow_at(geom_at(context.geoms, geom).hollow, 0), _frame(context, model, data, geom)
    near = max(_ON_MESH, _BLUR * sweep_at(context.sweeps, geom).sway)
    for index in range(count):
        point = _own_point(context, pre_contact_at(context.touches, index), other, outward)
        if not _on_mesh(hollow, rotated(conjugate(turn), plus(point, origin, -1.0)), near):
            return False
    return True


@inlined
def _own_point(context: Any, touch: Any, other: int, outward: float) -> Vector:
    """Return where a touch is on one geom. Its point is half way to the `other`, or on that if it is round."""
    share = 1.0 if geom_at(context.geoms, other).round else 0.5
    point, normal, gap = vector_at(touch.pos, 0), vector_at(touch.normal, 0), touch.dist
    if context.mover >= 0:  # the point went back with the mover, and the gap grew
        shift, still = vector_at(context.shift, 0), 1.0 * (context.mover == other)
        point, gap = plus(point, shift, still), gap - outward * (1 - 2 * still) * dot(shift, normal)
    return plus(point, normal, -outward * share * gap)


@inlined
def _on_mesh(hollow: Any, point: Vector, near: float) -> bool:
    for large in range(hollow.large_count):
        for small in range(large * BRANCHES, (large + _holds(hollow.large_boxes, large, point, near)) * BRANCHES):
            for face in range(small * BRANCHES, (small + _holds(hollow.small_boxes, small, point, near)) * BRANCHES):
                if _on_triangle(floats(hollow.triangles + 36 * face), point, near):
                    return True
    return False


@inlined
def _holds(boxes: int, index: int, point: Vector, near: float) -> int:
    box, inside = floats(boxes + 24 * index), 1
    for axis in range(3):
        inside &= (box[axis] - near < point[axis]) & (point[axis] < box[axis + 3] + near)
    return inside


@inlined
def _on_triangle(corners: Any, point: Vector, near: float) -> bool:
    a = point[0] - corners[0], point[1] - corners[1], point[2] - corners[2]
    b = point[0] - corners[3], point[1] - corners[4], point[2] - corners[5]
    c = point[0] - corners[6], point[1] - corners[7], point[2] - corners[8]
    normal = cross(plus(b, a, -1.0), plus(c, a, -1.0))
    if not dot(normal, a) ** 2 < near**2 * dot(normal, normal):
        return False
    inside = True
    for _ in range(3):
        edge = plus(a, b, -1.0)
        across = plus(a, edge, -min(max(dot(a, edge) / dot(edge, edge), 0.0), 1.0))
        if dot(across, across) < near**2:
            return True
        inside, a, b, c = inside and dot(cross(a, b), normal) > 0, b, c, a
    return inside


@inlined
def _list_near(
    context: Any, model: Any, data: Any, geom: int, other: int, side: int, count: int, margin: float, end: int
) -> int:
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
    first, sweep = hollow.first_spare if side else hollow.first_part, sweep_at(context.sweeps, geom)
    # The other geom lies wholly beyond a plane, which only a few parts reach while the overlap is shallow.
    touch, sign, nearest = pre_contact_at(context.touches, 0), 1.0 - 2 * side, inf if count else -inf
    towards = plus((0.0, 0.0, 0.0), vector_at(touch.normal, 0), sign)
    for index in range(count):
        touch = pre_contact_at(context.touches, index)
        nearest = min(nearest, dot(plus(vector_at(touch.pos, 0), origin, -1.0), towards) - abs(touch.dist))
    nearest, towards = nearest - margin, rotated(conjugate(turn), towards)
    for part in range(first, first + hollow.part_count):
        place, box = vector_at(doubles(model.geom_pos), 3 * part), doubles(model.geom_aabb + 48 * part)
        if dot(place, towards) + doubles(model.geom_rbound)[part] < nearest:
            continue
        own_turn = quaternion_at(doubles(model.geom_quat), 4 * part)
        x, y, z = along = rotated(conjugate(own_turn), towards)
        reach = dot(along, vector_at(box, 0)) + dot((abs(x), abs(y), abs(z)), vector_at(box, 3))
        store(doubles(data.geom_xpos), 3 * part, plus(origin, rotated(turn, place), 1.0))
        if dot(place, towards) + reach < nearest or not _reaches(model, data, part, other, margin):
            continue
        back = conjugate(composed(turn, own_turn))
        for row in range(3):
            unit = 1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2)
            store(doubles(data.geom_xmat), 9 * part + 3 * row, rotated(back, unit))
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
