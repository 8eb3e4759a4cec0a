"""Kernels that find contacts: our own broad phase, then MuJoCo's test for each pair of shapes.

MuJoCo's broad phase starts afresh on every step, which is a third of a small robot's time. This one keeps the pairs
whose boxes come within a margin, and looks again only when a geom has left its margin. Pairs stay in the order of
their geoms, so the contacts do not depend on when it last looked.
"""

from math import inf, pi, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import CONTACT, contact_at, pre_contact_at
from bandstand.physics.mujoco.contact_patch import spread
from bandstand.physics.mujoco.kernel_records import BLOCK, MOST_TOUCHES, box_at, geom_at, surface_at
from bandstand.physics.native import ask, doubles, ints, longs
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

_MARGIN = 0.02
_REACH = 1e-4
"""A gap that still makes a contact, so that what barely touches does not come and go from step to step."""
_LEAST_FRICTION = 1e-5
"""MuJoCo's own."""
_PLANE, _GEOM_TYPES = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjNGEOMTYPES)
_CONTACT_SIZE = CONTACT.itemsize
_ZERO = (0.0, 0.0, 0.0)


@inlined
def collide(context: Any, model: Any, data: Any) -> bool:
    """Add this step's contacts to MuJoCo's data. Return False if there is no room for them."""
    stale = context.pair_count < 0
    for geom in range(0 if stale else context.fixed_geoms, model.ngeom):
        tight, loose = box_at(context.tight_boxes, geom), box_at(context.loose_boxes, geom)
        _bound(model, data, geom, tight)
        for axis in range(3):
            stale = stale or tight.lower[axis] < loose.lower[axis] or tight.upper[axis] > loose.upper[axis]
    if stale and not _find_pairs(context, model):
        return False
    for pair in range(context.pair_count):
        one, other = ints(context.pairs)[2 * pair], ints(context.pairs)[2 * pair + 1]
        near = _overlap(box_at(context.tight_boxes, one), box_at(context.tight_boxes, other)) and _may_touch(
            context, one, other
        )
        if near and not _touch(context, model, data, one, other):
            return False
    return True


@inlined
def _bound(model: Any, data: Any, geom: int, box: Any) -> None:
    """Write the lower and the upper corner of a box round a geom."""
    own, plane = doubles(model.geom_aabb + 48 * geom), ints(model.geom_type)[geom] == _PLANE
    for axis in range(3):
        x, y, z = row = vector_at(doubles(data.geom_xmat), 9 * geom + 3 * axis)
        origin = doubles(data.geom_xpos)[3 * geom + axis]
        centre, reach = origin + dot(row, vector_at(own, 0)), dot((abs(x), abs(y), abs(z)), vector_at(own, 3))
        lower, upper = centre - reach - _REACH, centre + reach + _REACH
        if plane:
            lower, upper = -inf, origin if x == 0 and y == 0 and z > 0 else inf
        box.lower[axis], box.upper[axis] = lower, upper


@inlined
def _overlap(one: Any, other: Any) -> bool:
    for axis in range(3):  # noqa: SIM110  # a kernel cannot make a generator
        if one.lower[axis] > other.upper[axis] or other.lower[axis] > one.upper[axis]:
            return False
    return True


@inlined
def _find_pairs(context: Any, model: Any) -> bool:
    """Test each geom that can move against those before it, a block of neighbours at a time."""
    for geom in range(0 if context.pair_count < 0 else context.fixed_geoms // BLOCK * BLOCK, model.ngeom):
        tight, loose = box_at(context.tight_boxes, geom), box_at(context.loose_boxes, geom)
        margin, around = _MARGIN if geom >= context.fixed_geoms else 0.0, box_at(context.block_boxes, geom // BLOCK)
        for axis in range(3):
            loose.lower[axis], loose.upper[axis] = tight.lower[axis] - margin, tight.upper[axis] + margin
            around.lower[axis] = min(loose.lower[axis], around.lower[axis] if geom % BLOCK else inf)
            around.upper[axis] = max(loose.upper[axis], around.upper[axis] if geom % BLOCK else -inf)
    count, context.pair_count = 0, -1
    for other in range(context.fixed_geoms, model.ngeom):
        loose = box_at(context.loose_boxes, other)
        for block in range(other // BLOCK + 1):
            if not _overlap(box_at(context.block_boxes, block), loose):
                continue
            for one in range(block * BLOCK, min((block + 1) * BLOCK, other)):
                if _overlap(box_at(context.loose_boxes, one), loose) and _may_ever_touch(context, one, other):
                    if count == context.pair_room:
                        return False
                    ints(context.pairs)[2 * count], ints(context.pairs)[2 * count + 1] = one, other
                    count += 1
    context.pair_count = count
    return True


@inlined
def _may_ever_touch(context: Any, one: int, other: int) -> bool:
    first, second = geom_at(context.geoms, one), geom_at(context.geoms, other)
    if first.group == second.group or not (first.moves or second.moves):
        return False
    return not _is_listed(context.jointed, context.jointed_count, first.link, second.link)


@inlined
def _may_touch(context: Any, one: int, other: int) -> bool:
    if not surface_at(context.surfaces, one).mask & surface_at(context.surfaces, other).mask:
        return False
    links = geom_at(context.geoms, one).link, geom_at(context.geoms, other).link
    return not _is_listed(context.welds, context.weld_count, links[0], links[1])


@inlined
def _is_listed(pairs: int, count: int, one: int, other: int) -> bool:
    for index in range(count):
        if longs(pairs)[2 * index] == min(one, other) and longs(pairs)[2 * index + 1] == max(one, other):
            return True
    return False


@inlined
def _touch(context: Any, model: Any, data: Any, one: int, other: int) -> bool:
    types = ints(model.geom_type)
    if types[one] > types[other]:
        one, other = other, one
    test = longs(context.mjCOLLISIONFUNC)[types[one] * _GEOM_TYPES + types[other]]
    count = ask(test, (context.model, context.data, context.touches, one, other, _REACH)) if test else 0
    first, second = geom_at(context.geoms, one), geom_at(context.geoms, other)
    if count > 2 and (first.finger or second.finger) and first.moves and second.moves:
        count = spread(model, data, context.touches, count, one, other)
    if count:
        _mix(context, model, one, other)
    contact = contact_at(context.contact, 0)
    for index in range(min(count, MOST_TOUCHES)):
        touch = pre_contact_at(context.touches, index)
        normal, contact.dist = vector_at(touch.normal, 0), touch.dist
        normal = plus(_ZERO, normal, 1 / sqrt(dot(normal, normal)))
        # MuJoCo's point is half way through the overlap, which would shorten the radius of what rolls.
        shift = second.round - first.round
        store(
            contact.pos,
            0,
            plus(vector_at(touch.pos, 0), normal, shift * contact.dist / 2),
        )
        _set_friction(context, model, data, normal)
        if contact.dist < _REACH and not _add_contact(context, data):
            return False
    return True


@inlined
def _add_contact(context: Any, data: Any) -> bool:
    """Contacts are the start of MuJoCo's arena. Its own function for this clears all of the rest every time."""
    end = (data.ncon + 1) * _CONTACT_SIZE
    if end > data.narena // 16:  # the solver needs many times their room
        return False
    for word in range(_CONTACT_SIZE // 8):
        longs(data.contact + end - _CONTACT_SIZE)[word] = longs(context.contact)[word]
    data.ncon, data.parena = data.ncon + 1, end
    return True


@inlined
def _mix(context: Any, model: Any, one: int, other: int) -> None:
    """Fill in what all the contacts of two geoms share. Where only one gives solref or solimp, it decides."""
    contact, first, second = (
        contact_at(context.contact, 0),
        surface_at(context.surfaces, one),
        surface_at(context.surfaces, other),
    )
    contact.geom1 = contact.geom[0] = one
    contact.geom2 = contact.geom[1] = other
    contact.exclude = first.ghost | second.ghost
    references = doubles(model.geom_solref)
    # Of two that do, the one with the longer time constant decides, or that with the lesser stiffness.
    if first.tuned > second.tuned or (first.tuned == second.tuned and references[2 * one] >= references[2 * other]):
        other = one
    for part in range(2):
        contact.solref[part] = references[2 * other + part]
    for part in range(5):
        contact.solimp[part] = doubles(model.geom_solimp)[5 * other + part]


@inlined
def _set_friction(context: Any, model: Any, data: Any, normal: Vector) -> None:
    """Apply Gazebo's rules: the lesser of each coefficient, along the `fdir1` of the slipperier surface with one."""
    contact = contact_at(context.contact, 0)
    frame, friction = contact.frame, contact.friction
    one, other = surface_at(context.surfaces, contact.geom[0]), surface_at(context.surfaces, contact.geom[1])
    along = (0.0, 1.0, 0.0) if abs(normal[1]) < 0.5 else (0.0, 0.0, 1.0)
    leader = one if other.direction_body < 0 or (one.direction_body >= 0 and one.mu <= other.mu) else other
    if leader.direction_body >= 0:
        orientation = quaternion_at(doubles(data.xquat), 4 * leader.direction_body)
        wanted = rotated(orientation, vector_at(leader.direction, 0))
        if dot(wanted, normal) ** 2 < (1 - 1e-9) * dot(wanted, wanted):
            along = wanted
    along = plus(along, normal, -dot(along, normal))
    along = plus(_ZERO, along, 1 / sqrt(dot(along, along)))
    mu, mu2 = min(one.mu, other.mu), min(one.mu2, other.mu2)
    if mu2 > mu:  # MuJoCo scales the stiffness of friction by the first coefficient, so that must be the greater
        mu, mu2, along = mu2, mu, cross(normal, along)
    store(frame, 0, normal)
    store(frame, 3, along)
    store(frame, 6, cross(normal, along))
    # Hertz's pressure over a disc of radius a resists turning with 3π/16 a times the friction.
    pressed = sqrt(max(one.surface_radius, other.surface_radius) * max(-contact.dist, 0.0))
    torsion = 3 * pi / 16 * max(one.patch_radius, other.patch_radius, pressed) * min(one.torsion, other.torsion)
    contact.dim = 4 if torsion > 0 else 3 if mu > 0 else 1
    store(friction, 0, (max(mu, _LEAST_FRICTION), max(mu2, _LEAST_FRICTION), max(torsion, _LEAST_FRICTION)))
    friction[3] = friction[4] = _LEAST_FRICTION
