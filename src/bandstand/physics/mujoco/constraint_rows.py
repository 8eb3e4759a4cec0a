"""Kernels that rewrite MuJoCo's constraint rows before it solves them.

A row applies the force D (aref − a), within its bounds, where a is the acceleration along it. With h the step and v⁺
the velocity after it, D = h c and aref = (u − v) / h make that the damper c (u − v⁺), integrated implicitly. Motors,
springs, slip and bounce are all written in this form.
"""

from math import inf, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import contact_at, gains_at
from bandstand.physics.mujoco.effect_kernels import carried_motion
from bandstand.physics.mujoco.grip_creep import squeeze, swerve
from bandstand.physics.mujoco.kernel_records import (
    MOST_SLIDING_FRICTION,
    MOST_SLIP_RATIO,
    geom_at,
    spring_at,
    surface_at,
)
from bandstand.physics.native import call, doubles, ints
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

_JOINT_WEIGHT = 1e3
"""The least D of a joint's rows. MuJoCo scales D by the inertia of a link, which says nothing of its load."""
_JOINT_CORRECTING_VELOCITY = 1.0
_SLIDING = 0.01
"""The speed, in m/s, from which a contact is taken to slide."""
_HOP = 0.02
"""A sliding contact that parts this fast, in m/s, is solved again. At this speed it would rise 0.02 mm."""
_ON_THE_CONE = int(mujoco.mjtConstraintState.mjCNSTRSTATE_CONE)
_RIGID = 100.0
"""A contact spring counts as rigid when its period is this much, squared, below the step."""


@inlined
def set_weight(data: Any, row: int, weight: float) -> None:
    """Set a row's D, and its inverse R, also in the copy that is sorted by island."""
    doubles(data.efc_D)[row], doubles(data.efc_R)[row] = weight, 1 / weight
    if data.nisland:
        sorted_row = ints(data.map_efc2iefc)[row]
        doubles(data.iefc_D)[sorted_row], doubles(data.iefc_R)[sorted_row] = weight, 1 / weight


@inlined
def shape_joints(context: Any, data: Any) -> None:
    """Make equalities, dry friction and limits hold any load, and mend their errors at a bounded speed.

    The edges of soft bodies are equalities too, and become springs.
    """
    for row in range(data.ne + data.nf + data.nl):
        spring = spring_at(context.springs, ints(data.efc_id)[row])
        if row < data.ne and spring.stiffness:
            damping = spring.damping + context.step * spring.stiffness
            set_weight(data, row, context.step * damping)
            wanted = -spring.stiffness * doubles(data.efc_pos)[row] / damping
            doubles(data.efc_aref)[row] = (wanted - doubles(data.efc_vel)[row]) / context.step
            continue
        weight = max(doubles(data.efc_D)[row], _JOINT_WEIGHT)
        set_weight(data, row, weight * _bound_correction(data, row, _JOINT_CORRECTING_VELOCITY))


@inlined
def _bound_correction(data: Any, row: int, speed: float) -> float:
    """Bound the speed at which a row mends its error. Return the factor on D that keeps its force at rest."""
    damping = gains_at(data.efc_KBIP, row).damping
    push = doubles(data.efc_aref)[row] + damping * doubles(data.efc_vel)[row]
    if not abs(push) > damping * speed > 0:
        return 1.0
    excess = abs(push) / (damping * speed)
    doubles(data.efc_aref)[row] += push / excess - push
    return min(excess, 1e3)


@inlined
def shape_contacts(context: Any, model: Any, data: Any) -> None:
    """Give each contact's rows the stiffness, bounce, slip and surface velocity that Gazebo's rules ask for."""
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        first = contact.efc_address
        if first < 0 or contact.geom[0] < 0 or contact.geom[1] < 0:
            continue
        one, other = surface_at(context.surfaces, contact.geom[0]), surface_at(context.surfaces, contact.geom[1])
        rows = contact.dim if context.elliptic or contact.dim == 1 else 2 * (contact.dim - 1)
        speed = inf if one.tuned or other.tuned else min(one.max_correcting_velocity, other.max_correcting_velocity)
        factor = _bound_correction(data, first, speed)
        if factor > 1:
            for row in range(first, first + rows):
                set_weight(data, row, doubles(data.efc_D)[row] * factor)
                if row > first and not context.elliptic:
                    _bound_correction(data, row, speed)
        if not context.elliptic:
            continue
        drift = bend = (0.0, 0.0, 0.0)
        if rows > 1 and geom_at(context.geoms, contact.geom[0]).moves and geom_at(context.geoms, contact.geom[1]).moves:
            point = vector_at(contact.pos, 0)
            bend = plus(swerve(model, data, contact.geom[1], point), swerve(model, data, contact.geom[0], point), -1.0)
            if not (one.tuned or other.tuned):
                factor = squeeze(data, first)
                for row in range(first + 1, first + rows):
                    set_weight(data, row, doubles(data.efc_D)[row] * factor)
        if (
            context.carried
            or geom_at(context.geoms, contact.geom[0]).slides
            or geom_at(context.geoms, contact.geom[1]).slides
        ):
            drift, parting = _drift(context, model, data, index)
            doubles(data.efc_vel)[first] += parting
            doubles(data.efc_aref)[first] -= gains_at(data.efc_KBIP, first).damping * parting
        if (one.special or other.special) and max(one.tuned, other.tuned) < 2:
            _shape_normal(data, contact, one, other, speed, context.step)
        if rows > 1:
            # The last step left the surfaces' velocities half a step's bend apart, and this one must too.
            _shape_friction(data, index, one, other, plus(drift, bend, -context.step / 2), context.step)
            for row in range(1, 3):
                tangent = vector_at(contact.frame, 3 * row)
                doubles(data.efc_aref)[first + row] -= dot(bend, tangent)


@inlined
def _shape_normal(data: Any, contact: Any, one: Any, other: Any, speed: float, step: float) -> None:
    """Apply ODE's rules: springs in series, dampers side by side, and the lesser bounce."""
    row = contact.efc_address
    velocity, aref = doubles(data.efc_vel)[row], doubles(data.efc_aref)
    compliance = one.compliance + other.compliance
    if compliance * _RIGID > step * step * doubles(data.efc_diagA)[row]:
        force = max(-contact.dist - min(one.min_depth, other.min_depth), 0.0) / compliance
        damping = max(one.kd + other.kd + step / compliance, force / speed)
        set_weight(data, row, step * damping)
        aref[row] = (force / damping - max(contact.dist, 0.0) / step - velocity) / step
    restitution = min(one.restitution, other.restitution)
    if restitution > 0 and -velocity > min(one.bounce_threshold, other.bounce_threshold):
        set_weight(data, row, max(doubles(data.efc_D)[row], 1e4 / doubles(data.efc_diagA)[row]))
        aref[row] = max(aref[row], -(1 + restitution) * velocity / step)


@inlined
def _shape_friction(data: Any, index: int, one: Any, other: Any, drift: Vector, step: float) -> None:
    """Have friction stop the surfaces within a step, if it can, and keep a sliding contact on the ground."""
    contact = contact_at(data.contact, index)
    first, weights, aref = contact.efc_address, doubles(data.efc_D), doubles(data.efc_aref)
    friction = contact.friction
    for row in range(1, contact.dim):
        sliding = doubles(data.efc_vel)[first + row]
        if row < 3:
            sliding += dot(drift, vector_at(contact.frame, 3 * row))
        aref[first + row] = -sliding / step
    slips = (one.slip1 + other.slip1, one.slip2 + other.slip2)
    if max(slips) * weights[first + 1] > step:
        swapped = min(one.mu2, other.mu2) > min(one.mu, other.mu)
        _let_slip(data, contact, (slips[1], slips[0]) if swapped else slips, step)
    elif friction[0] <= MOST_SLIDING_FRICTION or max(abs(aref[first + 1]), abs(aref[first + 2])) * step > _SLIDING:
        _limit_friction(contact, friction)
        _hold_down(data, index, 0)
    contact.mu = friction[0] * sqrt(weights[first] / weights[first + 1])


@inlined
def _limit_friction(contact: Any, friction: Any) -> bool:
    """Give a contact the friction of one that slides. Return whether that is less than it had."""
    share = MOST_SLIDING_FRICTION / friction[0]
    if share < 1 - 1e-9:
        contact.mu *= share
        store(friction, 0, plus((0.0, 0.0, 0.0), vector_at(friction, 0), share))
    return share < 1 - 1e-9  # type: ignore[no-any-return]


@inlined
def _hold_down(data: Any, index: int, accelerations: int) -> float:
    """Apply De Saxcé's correction, given the rows' accelerations or 0 for none, and return how much it changed.

    MuJoCo's convex cone parts two surfaces at mu times the speed at which they slide, so what slides would hop. This
    takes as much off the normal row. The amount is kept in the position of the first friction row, which has none.
    """
    contact = contact_at(data.contact, index)
    friction = contact.friction
    first, aref, square = contact.efc_address, doubles(data.efc_aref), 0.0
    for row in range(first + 1, first + contact.dim):
        sliding = -aref[row]
        if accelerations:
            sliding += doubles(accelerations)[row] + doubles(data.efc_R)[row] * doubles(data.efc_force)[row]
        square += (friction[row - first - 1] * sliding) ** 2
    change: float = sqrt(square) - doubles(data.efc_pos)[first + 1]
    doubles(data.efc_pos)[first + 1] += change
    aref[first] -= change
    return abs(change)


@inlined
def mend_sliding(context: Any, data: Any) -> bool:
    """After a solve, correct the contacts that slide for their new speeds. Return whether to solve again."""
    again = measured = False
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        if contact.efc_address < 0 or ints(data.efc_state)[contact.efc_address] != _ON_THE_CONE:
            continue
        if not measured:
            call(context.mj_mulJacVec, (context.model, context.data, data.efc_b, data.qacc))
            measured = True
        again |= _limit_friction(contact, contact.friction)
        again |= _hold_down(data, index, data.efc_b) * context.step > _HOP
    return again


@inlined
def _let_slip(data: Any, contact: Any, slips: tuple[float, float], step: float) -> None:
    """Make each tangent a damper. The cone needs their D scaled alike, so the softer one keeps some of its velocity."""
    first, weights = contact.efc_address, doubles(data.efc_D)
    factor = min(step / (max(min(slips), max(slips) / MOST_SLIP_RATIO) * weights[first + 1]), 1.0)
    for row in range(first + 1, first + contact.dim):
        set_weight(data, row, weights[row] * factor)
    for tangent in range(2):
        row = first + 1 + tangent
        doubles(data.efc_aref)[row] /= max(slips[tangent] * weights[row] / step, 1.0)


@inlined
def _drift(context: Any, model: Any, data: Any, index: int) -> tuple[Vector, float]:
    """Return how much faster than MuJoCo knows the second surface of a contact moves against the first.

    That is a velocity, of which the part along the tangents counts, and a speed along the normal.
    """
    contact = contact_at(data.contact, index)
    point, normal = vector_at(contact.pos, 0), vector_at(contact.frame, 0)
    drift, parting = (0.0, 0.0, 0.0), 0.0
    for number, sign in ((contact.geom[0], -1.0), (contact.geom[1], 1.0)):
        geom, body = geom_at(context.geoms, number), ints(model.geom_bodyid)[number]
        if geom.slides:
            orientation = quaternion_at(doubles(data.xquat), 4 * body)
            arm = plus(point, vector_at(doubles(data.xpos), 3 * body), -1.0)
            drift = plus(drift, rotated(orientation, vector_at(geom.linear, 0)), sign)
            drift = plus(drift, cross(rotated(orientation, vector_at(geom.angular, 0)), arm), sign)
            drift = plus(drift, cross(rotated(orientation, vector_at(geom.belt, 0)), normal), -1.0)
        if context.carried:
            carried, _ = carried_motion(context, model, data, body, point)
            drift, parting = plus(drift, carried, sign), parting + sign * dot(carried, normal)
    return drift, parting
