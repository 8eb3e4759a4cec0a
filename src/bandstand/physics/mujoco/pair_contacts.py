"""Kernels that make the contacts of one pair of geoms: swept if they are fast, and by parts if one is hollow."""

from typing import Any

import mujoco
import numba

from bandstand.physics.mujoco.c_api import pre_contact_at
from bandstand.physics.mujoco.continuous import (
    guard_centre,
    look_ahead,
    only_grazes,
    piercer_of,
)
from bandstand.physics.mujoco.kernel_records import (
    HULLS_WILL_DO,
    NO_PARTS_YET,
    geom_at,
)
from bandstand.physics.mujoco.narrowphase import add_contacts, find_touches
from bandstand.physics.native import call_kernel, doubles, ints
from bandstand.physics.vectors import dot, plus, store, vector_at
from bandstand.support.jit import inlined, spliced

_PLANE, _TERRAIN = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_HFIELD)
_ZERO = (0.0, 0.0, 0.0)


@inlined
def _may_enter(context: Any, model: Any, one: int, other: int) -> bool:
    """Tell whether one of two geoms may be in a hollow of the other. Planes and terrain are taken not to be."""
    hollow = geom_at(context.geoms, one).hollow or geom_at(context.geoms, other).hollow
    return hollow != 0 and min(ints(model.geom_type)[one], ints(model.geom_type)[other]) not in (_PLANE, _TERRAIN)


@spliced
def meet(context: Any, address: int, model: Any, data: Any, one: int, other: int, mover: int) -> bool:
    """Add the contacts of two geoms: their own, or if those are of a hull and may be wrong, those of its parts."""
    index, part_pairs, types = -1, HULLS_WILL_DO, ints(model.geom_type)
    of_hulls = of_parts = data.ncon
    while index < max(part_pairs, 0):
        first, second = one, other
        if index >= 0:
            first, second = ints(context.part_pairs)[2 * index], ints(context.part_pairs)[2 * index + 1]
        moving, whole, rest = -1 if mover < 0 else first if mover == one else second, one, other
        if types[first] > types[second]:
            first, second, whole, rest = second, first, other, one
        count = _touch(context, model, data, first, second, moving)
        if count and index < 0 and _may_enter(context, model, one, other):
            one, other, context.mover = whole, rest, mover
            call_kernel(context.open_hollows, (address, numba.int64(one), numba.int64(other), numba.int64(count)))
            if context.part_pair_count == NO_PARTS_YET:
                return False
            part_pairs, of_parts = context.part_pair_count, of_hulls + count
        if count and moving < 0 and index < 0:
            moving = piercer_of(context, model, first, second)
        if moving >= 0 and (index >= 0 or part_pairs == HULLS_WILL_DO):
            count = guard_centre(context, model, data, moving, first + second - moving, moving == first, count)
        if count and not add_contacts(context, model, data, whole, rest, count):
            return False
        index += 1
    if part_pairs != HULLS_WILL_DO:
        call_kernel(context.choose_contacts, (address, numba.int64(of_hulls), numba.int64(of_parts)))
    return True


@spliced
def _touch(context: Any, model: Any, data: Any, one: int, other: int, mover: int) -> int:
    """Find and count the touches of two geoms. If one is a fast `mover`, they are those of where it first touches."""
    places, shift, home = doubles(data.geom_xpos), _ZERO, _ZERO
    if mover >= 0:
        shift, home = look_ahead(context, model, data, mover, one + other - mover, True), vector_at(places, 3 * mover)
        store(places, 3 * mover, plus(home, shift, 1.0))
    count = find_touches(context, model, data, one, other)
    if count and shift == _ZERO and only_grazes(context, model, data, one, other):
        count = 0
    if mover >= 0:
        store(places, 3 * mover, home)
        store(context.shift, 0, shift)
        for index in range(count):
            touch = pre_contact_at(context.touches, index)
            touch.dist += dot(shift, vector_at(touch.normal, 0)) * (1.0 if mover == one else -1.0)
            store(touch.pos, 0, plus(vector_at(touch.pos, 0), shift, -1.0))
    return count
