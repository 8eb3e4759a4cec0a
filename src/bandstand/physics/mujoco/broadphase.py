"""Kernels that find contacts: our own broad phase, then MuJoCo's test for each pair of shapes.

MuJoCo's broad phase starts afresh on every step, which is a third of a small robot's time. This one keeps the pairs
whose boxes come within a margin, and looks again only when a geom has left its margin. Pairs stay in the order of
their geoms, so the contacts do not depend on when it last looked.
"""

from math import inf, pi, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import CONTACT_ARRAYS, CONTACT_SIZE, contact_at
from bandstand.physics.mujoco.contact_patch import spread
from bandstand.physics.mujoco.kernel_records import (
    BLOCK,
    MOST_TOUCHES,
    TOUCH_DISTANCE,
    TOUCH_NORMAL,
    TOUCH_POINT,
    TOUCH_SIZE,
    geom_at,
    surface_at,
)
from bandstand.physics.native import ask, doubles, ints, longs
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

_MARGIN = 0.02
_REACH = 1e-4
"""A gap that still makes a contact, so that what barely touches does not come and go from step to step."""
_LEAST_FRICTION = 1e-5
"""MuJoCo's own."""
_PLANE, _GEOM_TYPES = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjNGEOMTYPES)
_POSITION, _FRAME, _FRICTION, _SOLREF, _SOLIMP = CONTACT_ARRAYS
_ZERO = (0.0, 0.0, 0.0)


@inlined
def collide(machine: Any, model: Any, data: Any) -> bool:
    """Add this step's contacts to MuJoCo's data. Return False if there is no room for them."""
    tight, loose = doubles(machine.tight_boxes), doubles(machine.loose_boxes)
    stale = machine.pair_count < 0
    for geom in range(0 if stale else machine.fixed_geoms, model.ngeom):
        _bound(model, data, geom, tight)
        for side in range(6 * geom, 6 * geom + 3):
            stale = stale or tight[side] < loose[side] or tight[side + 3] > loose[side + 3]
    if stale and not _find_pairs(machine, model):
        return False
    for pair in range(machine.pair_count):
        one, other = ints(machine.pairs)[2 * pair], ints(machine.pairs)[2 * pair + 1]
        near = _overlap(tight, one, tight, other) and _may_touch(machine, one, other)
        if near and not _touch(machine, model, data, one, other):
            return False
    return True


@inlined
def _bound(model: Any, data: Any, geom: int, boxes: Any) -> None:
    """Write the lower and the upper corner of a box round a geom."""
    own, plane = doubles(model.geom_aabb + 48 * geom), ints(model.geom_type)[geom] == _PLANE
    for axis in range(3):
        x, y, z = row = vector_at(doubles(data.geom_xmat), 9 * geom + 3 * axis)
        origin = doubles(data.geom_xpos)[3 * geom + axis]
        centre, reach = origin + dot(row, vector_at(own, 0)), dot((abs(x), abs(y), abs(z)), vector_at(own, 3))
        lower, upper = centre - reach - _REACH, centre + reach + _REACH
        if plane:
            lower, upper = -inf, origin if x == 0 and y == 0 and z > 0 else inf
        boxes[6 * geom + axis], boxes[6 * geom + 3 + axis] = lower, upper


@inlined
def _overlap(boxes: Any, one: int, others: Any, other: int) -> bool:
    for axis in range(3):
        if boxes[6 * one + axis] > others[6 * other + 3 + axis] or others[6 * other + axis] > boxes[6 * one + 3 + axis]:
            return False
    return True


@inlined
def _find_pairs(machine: Any, model: Any) -> bool:
    """Test each geom that can move against those before it, a block of neighbours at a time."""
    tight, loose, blocks = doubles(machine.tight_boxes), doubles(machine.loose_boxes), doubles(machine.block_boxes)
    for geom in range(0 if machine.pair_count < 0 else machine.fixed_geoms // BLOCK * BLOCK, model.ngeom):
        margin, block = _MARGIN if geom >= machine.fixed_geoms else 0.0, 6 * (geom // BLOCK)
        for axis in range(3):
            lower, upper = tight[6 * geom + axis] - margin, tight[6 * geom + 3 + axis] + margin
            loose[6 * geom + axis], loose[6 * geom + 3 + axis] = lower, upper
            blocks[block + axis] = min(lower, blocks[block + axis] if geom % BLOCK else inf)
            blocks[block + 3 + axis] = max(upper, blocks[block + 3 + axis] if geom % BLOCK else -inf)
    count, machine.pair_count = 0, -1
    for other in range(machine.fixed_geoms, model.ngeom):
        for block in range(other // BLOCK + 1):
            if not _overlap(blocks, block, loose, other):
                continue
            for one in range(block * BLOCK, min((block + 1) * BLOCK, other)):
                if _overlap(loose, one, loose, other) and _may_ever_touch(machine, one, other):
                    if count == machine.pair_room:
                        return False
                    ints(machine.pairs)[2 * count], ints(machine.pairs)[2 * count + 1] = one, other
                    count += 1
    machine.pair_count = count
    return True


@inlined
def _may_ever_touch(machine: Any, one: int, other: int) -> bool:
    first, second = geom_at(machine.geoms, one), geom_at(machine.geoms, other)
    if first.group == second.group or not (first.moves or second.moves):
        return False
    return not _is_listed(machine.jointed, machine.jointed_count, first.link, second.link)


@inlined
def _may_touch(machine: Any, one: int, other: int) -> bool:
    if not surface_at(machine.surfaces, one).mask & surface_at(machine.surfaces, other).mask:
        return False
    links = geom_at(machine.geoms, one).link, geom_at(machine.geoms, other).link
    return not _is_listed(machine.welds, machine.weld_count, links[0], links[1])


@inlined
def _is_listed(pairs: int, count: int, one: int, other: int) -> bool:
    for index in range(count):
        if longs(pairs)[2 * index] == min(one, other) and longs(pairs)[2 * index + 1] == max(one, other):
            return True
    return False


@inlined
def _touch(machine: Any, model: Any, data: Any, one: int, other: int) -> bool:
    types = ints(model.geom_type)
    if types[one] > types[other]:
        one, other = other, one
    test = longs(machine.mjCOLLISIONFUNC)[types[one] * _GEOM_TYPES + types[other]]
    count = ask(test, (machine.model, machine.data, machine.touches, one, other, _REACH)) if test else 0
    first, second = geom_at(machine.geoms, one), geom_at(machine.geoms, other)
    if count > 2 and (first.finger or second.finger) and first.moves and second.moves:
        count = spread(model, data, machine.touches, count, one, other)
    if count:
        _mix(machine, model, one, other)
    contact = contact_at(machine.contact, 0)
    for index in range(min(count, MOST_TOUCHES)):
        touch = doubles(machine.touches + 8 * TOUCH_SIZE * index)
        normal, contact.dist = vector_at(touch, TOUCH_NORMAL), touch[TOUCH_DISTANCE]
        normal = plus(_ZERO, normal, 1 / sqrt(dot(normal, normal)))
        # MuJoCo's point is half way through the overlap, which would shorten the radius of what rolls.
        shift = second.round - first.round
        store(
            doubles(machine.contact + _POSITION),
            0,
            plus(vector_at(touch, TOUCH_POINT), normal, shift * contact.dist / 2),
        )
        _set_friction(machine, model, data, normal)
        if contact.dist < _REACH and not _add_contact(machine, data):
            return False
    return True


@inlined
def _add_contact(machine: Any, data: Any) -> bool:
    """Contacts are the start of MuJoCo's arena. Its own function for this clears all of the rest every time."""
    end = (data.ncon + 1) * CONTACT_SIZE
    if end > data.narena // 16:  # the solver needs many times their room
        return False
    for word in range(CONTACT_SIZE // 8):
        longs(data.contact + end - CONTACT_SIZE)[word] = longs(machine.contact)[word]
    data.ncon, data.parena = data.ncon + 1, end
    return True


@inlined
def _mix(machine: Any, model: Any, one: int, other: int) -> None:
    """Fill in what all the contacts of two geoms share. Where only one gives solref or solimp, it decides."""
    contact, first, second = (
        contact_at(machine.contact, 0),
        surface_at(machine.surfaces, one),
        surface_at(machine.surfaces, other),
    )
    contact.geom1 = contact.geom_0 = one
    contact.geom2 = contact.geom_1 = other
    contact.exclude = first.ghost | second.ghost
    references = doubles(model.geom_solref)
    # Of two that do, the one with the longer time constant decides, or that with the lesser stiffness.
    if first.tuned > second.tuned or (first.tuned == second.tuned and references[2 * one] >= references[2 * other]):
        other = one
    for part in range(2):
        doubles(machine.contact + _SOLREF)[part] = references[2 * other + part]
    for part in range(5):
        doubles(machine.contact + _SOLIMP)[part] = doubles(model.geom_solimp)[5 * other + part]


@inlined
def _set_friction(machine: Any, model: Any, data: Any, normal: Vector) -> None:
    """Apply Gazebo's rules: the lesser of each coefficient, along the `fdir1` of the slipperier surface with one."""
    contact, frame, friction = (
        contact_at(machine.contact, 0),
        doubles(machine.contact + _FRAME),
        doubles(machine.contact + _FRICTION),
    )
    one, other = surface_at(machine.surfaces, contact.geom_0), surface_at(machine.surfaces, contact.geom_1)
    along = (0.0, 1.0, 0.0) if abs(normal[1]) < 0.5 else (0.0, 0.0, 1.0)
    leader = one if other.direction_body < 0 or (one.direction_body >= 0 and one.mu <= other.mu) else other
    if leader.direction_body >= 0:
        orientation = quaternion_at(doubles(data.xquat), 4 * leader.direction_body)
        wanted = rotated(orientation, (leader.direction_x, leader.direction_y, leader.direction_z))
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
