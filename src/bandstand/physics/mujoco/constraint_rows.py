"""Kernels that rewrite MuJoCo's constraint rows before they are solved.

A row applies the force D (aref − a), within its bounds, where a is the acceleration along it. With h the step and v⁺
the velocity after it, D = h c and aref = (u − v) / h make that the damper c (u − v⁺), integrated implicitly. Motors
and springs are written in this form.
"""

from math import inf
from typing import Any

from bandstand.physics.mujoco.c_api import contact_at, gains_at
from bandstand.physics.mujoco.kernel_records import (
    ROW_TYPES,
    cubic_at,
    gear_at,
    spring_at,
    surface_at,
)
from bandstand.physics.native import doubles, flags, ints
from bandstand.support.jit import inlined

_JOINT_WEIGHT = 1e3
"""The least D of a joint's rows. MuJoCo scales D by the inertia of a link, which says nothing of its load."""
_JOINT_CORRECTING_VELOCITY = 1.0


@inlined
def set_weight(data: Any, row: int, weight: float) -> None:
    """Set a row's D, and its inverse R, also in the copy that is sorted by island."""
    doubles(data.efc_D)[row], doubles(data.efc_R)[row] = weight, 1 / weight
    if data.nisland:
        sorted_row = ints(data.map_efc2iefc)[row]
        doubles(data.iefc_D)[sorted_row], doubles(data.iefc_R)[sorted_row] = weight, 1 / weight


@inlined
def is_of_file(context: Any, data: Any, row: int) -> bool:
    """Tell whether a row is that of an equality, a joint or a tendon from an MJCF file."""
    place = ROW_TYPES * ints(data.efc_id)[row] + ints(data.efc_type)[row]
    return context.own_rows != 0 and flags(context.own_rows)[place] != 0  # type: ignore[no-any-return]


@inlined
def shift_gears(context: Any, data: Any) -> None:
    """Give each equality that follows a curve the piece of it on which its leader is. Call it before rows are made."""
    for number in range(context.gear_count):
        gear = gear_at(context.gears, number)
        piece = gear.piece_count - 1
        while piece and cubic_at(gear.pieces, piece).start > doubles(data.qpos)[gear.leader]:
            piece -= 1
        for term in range(4):
            doubles(gear.coefficients)[term] = cubic_at(gear.pieces, piece).coefficients[term]


@inlined
def shape_joints(context: Any, data: Any) -> None:
    """Make equalities, dry friction and limits hold any load, and mend their errors at a bounded speed.

    The edges of soft bodies are equalities too, and become springs. The rows of MJCF files stay as they are.
    """
    for row in range(data.ne + data.nf + data.nl):
        if is_of_file(context, data, row):
            continue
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
def ease_overlaps(context: Any, data: Any) -> None:
    """On the pyramidal cone, bound the speed at which each contact pushes an overlap apart."""
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        if contact.efc_address < 0 or contact.geom[0] < 0 or contact.geom[1] < 0:
            continue
        one, other = surface_at(context.surfaces, contact.geom[0]), surface_at(context.surfaces, contact.geom[1])
        speed = inf if one.tuned or other.tuned else min(one.max_correcting_velocity, other.max_correcting_velocity)
        for row in range(contact.efc_address, contact.efc_address + max(2 * (contact.dim - 1), 1)):
            set_weight(data, row, doubles(data.efc_D)[row] * _bound_correction(data, row, speed))
