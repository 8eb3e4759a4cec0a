"""Kernels that find where two geoms touch, by MuJoCo's test for their shapes, and make contacts of those points."""

from math import pi, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import CONTACT, PRE_CONTACT, contact_at, pre_contact_at
from bandstand.physics.mujoco.contact_patch import spread
from bandstand.physics.mujoco.effect_kernels import surface_velocity
from bandstand.physics.mujoco.kernel_records import MOST_TOUCHES, OWN_SOLVER, REACH, geom_at, surface_at
from bandstand.physics.mujoco.tyre_kernels import tyre_torsion
from bandstand.physics.native import ask, copy_doubles, doubles, ints, longs
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

_LEAST_FRICTION = 1e-5
"""MuJoCo's own."""
_GEOM_TYPES = int(mujoco.mjtGeom.mjNGEOMTYPES)
_BOX = int(mujoco.mjtGeom.mjGEOM_BOX)
_CONTACT_SIZE, _TOUCH_SIZE = CONTACT.itemsize, PRE_CONTACT.itemsize
_ZERO = (0.0, 0.0, 0.0)


@inlined
def count_touches(context: Any, model: Any, one: int, other: int) -> int:
    """Fill ``context.touches`` for two geoms, of which the first has the lesser type. Normals point to the second."""
    test = longs(context.mjCOLLISIONFUNC)[ints(model.geom_type)[one] * _GEOM_TYPES + ints(model.geom_type)[other]]
    count = ask(test, (context.model, context.data, context.touches, one, other, REACH)) if test else 0
    return min(count, MOST_TOUCHES - 1)


@inlined
def find_touches(context: Any, model: Any, data: Any, one: int, other: int) -> int:
    """Do as `count_touches` does, but keep only the points in reach, and spread a finger's pressure over its pad."""
    count, kept = count_touches(context, model, one, other), 0
    first, second = geom_at(context.geoms, one), geom_at(context.geoms, other)
    # Where boxes lie face to face across each other's edges, MuJoCo may give one crossing alone, and they would rock.
    lone = count == 1 and ints(model.geom_type)[one] == ints(model.geom_type)[other] == _BOX
    if lone or (count > 2 and (first.finger or second.finger) and first.moves and second.moves):
        copy_doubles(context.touches, context.touches + 4 * _TOUCH_SIZE, _TOUCH_SIZE // 8 * lone)
        count = spread(model, data, context.touches, count, one, other)
        count += lone and count == 4  # it may be the deepest, so it stays
    for index in range(count):
        touch, into = pre_contact_at(context.touches, index), pre_contact_at(context.touches, kept)
        if touch.dist < REACH:
            normal = vector_at(touch.normal, 0)
            normal = plus(_ZERO, normal, 1 / sqrt(dot(normal, normal)))
            # MuJoCo's point is half way through the overlap, which would shorten the radius of what rolls.
            store(into.pos, 0, plus(vector_at(touch.pos, 0), normal, (second.round - first.round) * touch.dist / 2))
            store(into.normal, 0, normal)
            into.dist, kept = touch.dist, kept + 1
    return kept


@inlined
def add_contacts(context: Any, model: Any, data: Any, one: int, other: int, count: int) -> bool:
    """Make a contact of each of so many touches. Return False if there is no room for them."""
    _mix(context, model, one, other)
    contact = contact_at(context.contact, 0)
    contact.mu = count  # a field that only MuJoCo's solver uses otherwise, and sets for itself
    for index in range(count):
        touch = pre_contact_at(context.touches, index)
        contact.dist = touch.dist
        store(contact.pos, 0, vector_at(touch.pos, 0))
        _set_friction(context, model, data, vector_at(touch.normal, 0))
        if not _add_contact(context, data):
            return False
    return True


@inlined
def _add_contact(context: Any, data: Any) -> bool:
    """Contacts are the start of MuJoCo's arena. Its own function for this clears all of the rest every time."""
    end = (data.ncon + 1) * _CONTACT_SIZE
    if data.ncon >= context.contact_room:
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
    contact.exclude = 1 if first.ghost or second.ghost else 0 if context.pyramidal else OWN_SOLVER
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
    wanted = _ZERO
    if leader.direction_body >= 0:
        wanted = rotated(quaternion_at(doubles(data.xquat), 4 * leader.direction_body), vector_at(leader.direction, 0))
    for side in range(2):
        geom, body = geom_at(context.geoms, contact.geom[side]), ints(model.geom_bodyid)[contact.geom[side]]
        if geom.belted:  # both Gazebos put a track's `mu` along its run, whatever its `fdir1`
            wanted = surface_velocity(data, geom, body, vector_at(contact.pos, 0), plus(_ZERO, normal, 1.0 - 2 * side))
    if dot(wanted, normal) ** 2 < (1 - 1e-9) * dot(wanted, wanted):
        along = wanted
    along = plus(along, normal, -dot(along, normal))
    along = plus(_ZERO, along, 1 / sqrt(dot(along, along)))
    mu, mu2 = min(one.mu, other.mu), min(one.mu2, other.mu2)
    if mu2 > mu and context.pyramidal:  # MuJoCo scales the stiffness of friction by the first coefficient
        mu, mu2, along = mu2, mu, cross(normal, along)
    store(frame, 0, normal)
    store(frame, 3, along)
    store(frame, 6, cross(normal, along))
    # Hertz's pressure over a disc of radius a resists turning with 3π/16 a times the friction.
    pressed = sqrt(max(one.surface_radius, other.surface_radius) * max(-contact.dist, 0.0))
    torsion = 3 * pi / 16 * max(one.patch_radius, other.patch_radius, pressed) * min(one.torsion, other.torsion)
    if not (torsion or context.pyramidal):  # a mu above 1 stands for a tyre that never slips, not one that cannot steer
        torsion = tyre_torsion(context, data, contact, min(mu, 1.0), min(mu2, 1.0))
    contact.dim = 4 if torsion > 0 else 3 if max(mu, mu2) > 0 else 1
    store(friction, 0, (max(mu, _LEAST_FRICTION), max(mu2, _LEAST_FRICTION), max(torsion, _LEAST_FRICTION)))
    friction[3] = friction[4] = _LEAST_FRICTION
