"""Hands each contact's impulse on to the next step, in which the same two geoms touch at nearly the same points."""

from math import inf
from typing import Any

from bandstand.physics.mujoco.c_api import contact_at
from bandstand.physics.mujoco.solver.records import IMPULSE, impulse_at
from bandstand.physics.native import copy_doubles
from bandstand.physics.vectors import dot, plus, store, vector_at
from bandstand.support.jit import inlined

GEOMS = 2**24
"""More than any model has. A pair is numbered as the later geom times this, plus the earlier."""
_WORDS = IMPULSE.itemsize // 8


@inlined
def recall(context: Any, data: Any) -> None:
    """Give each of the last step's impulses to the nearest contact of its pair. Both lists are in the pairs' order."""
    for index in range(data.ncon):
        contact, own = contact_at(data.contact, index), impulse_at(context.impulses, index)
        earlier, later = min(contact.geom[0], contact.geom[1]), max(contact.geom[0], contact.geom[1])
        own.pair, own.twist = later * GEOMS + earlier if earlier >= 0 else -1, 0.0
        store(own.point, 0, vector_at(contact.pos, 0))
        store(own.impulse, 0, (0.0, 0.0, 0.0))
    first = 0
    for number in range(context.remembered_count):
        old = impulse_at(context.remembered, number)
        while first < data.ncon and impulse_at(context.impulses, first).pair < old.pair:
            first += 1
        index, found, nearest = first, -1, inf
        while index < data.ncon and impulse_at(context.impulses, index).pair == old.pair:
            offset = plus(vector_at(impulse_at(context.impulses, index).point, 0), vector_at(old.point, 0), -1.0)
            if dot(offset, offset) < nearest:
                found, nearest = index, dot(offset, offset)
            index += 1
        if found >= 0:
            own = impulse_at(context.impulses, found)
            store(own.impulse, 0, plus(vector_at(own.impulse, 0), vector_at(old.impulse, 0), 1.0))
            own.twist += old.twist


@inlined
def remember(context: Any, data: Any) -> None:
    """Keep the impulses of the contacts that bore a load, but for those of soft bodies, which have no pair."""
    context.remembered_count = 0
    for index in range(data.ncon):
        own = impulse_at(context.impulses, index)
        if own.pair >= 0 and 0 < dot(vector_at(own.impulse, 0), vector_at(own.impulse, 0)) < inf:
            kept = context.remembered + 8 * _WORDS * context.remembered_count
            copy_doubles(context.impulses + 8 * _WORDS * index, kept, _WORDS)
            context.remembered_count += 1
