"""The kernel that picks, from the contacts between the parts of two meshes, the few that the solver gets."""

from math import inf, sqrt
from typing import Any

from bandstand.physics.mujoco.c_api import CONTACT, contact_at, data_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import context_at
from bandstand.physics.native import longs
from bandstand.physics.vectors import dot, plus, vector_at
from bandstand.support.jit import inlined

_MOST_CONTACTS = 32
_CROSSED = 0.002
"""Parts that overlap by so many metres have crossed each other's surfaces, and would hold the meshes together."""
_TURN = 0.02
"""How many metres apart a radian between two normals counts as."""
_DEEPER = 1e-4
"""A contact this deep counts as twice as far from the others."""
_SIZE = CONTACT.itemsize


@versioned_kernel
def choose_contacts(address: int, of_hulls: int, of_parts: int) -> None:
    """Thin out the last contacts, of which those of two hulls and then those of their parts start at these numbers.

    The parts' are taken by farthest-point sampling. The hulls' are kept only to part meshes that cross.
    """
    context = context_at(address, 0)
    data, deepest = data_at(context.data, 0), 0.0
    for index in range(of_parts, data.ncon):
        deepest = max(deepest, -contact_at(data.contact, index).dist)
    end = of_parts
    if not (context.hulls_plausible and deepest > _CROSSED):
        end = of_hulls + min(data.ncon - of_parts, _MOST_CONTACTS)
        if data.ncon - of_parts > _MOST_CONTACTS:
            _sample(data, of_parts)
        for word in range((end - of_hulls) * _SIZE // 8):
            longs(data.contact + of_hulls * _SIZE)[word] = longs(data.contact + of_parts * _SIZE)[word]
        for index in range(of_hulls, end):
            contact_at(data.contact, index).mu = end - of_hulls  # see `narrowphase.add_contacts`
    data.ncon, data.parena = end, end * _SIZE


@inlined
def _sample(data: Any, first: int) -> None:
    """Move the chosen contacts to the front. Meanwhile each one's `mu` is its distance from the nearest of those."""
    for index in range(first, data.ncon):
        contact_at(data.contact, index).mu = 1e3
    for chosen in range(first, first + _MOST_CONTACTS):
        best, highest = chosen, -inf
        for index in range(chosen, data.ncon):
            contact = contact_at(data.contact, index)
            if chosen > first:
                last = contact_at(data.contact, chosen - 1)
                offset = plus(vector_at(contact.pos, 0), vector_at(last.pos, 0), -1.0)
                turn = plus(_onto_later(contact), _onto_later(last), -1.0)
                contact.mu = min(contact.mu, sqrt(dot(offset, offset) + _TURN**2 * dot(turn, turn)))
            score = contact.mu * (1 + max(-contact.dist, 0.0) / _DEEPER)
            if score > highest:
                best, highest = index, score
        one, other = longs(data.contact + chosen * _SIZE), longs(data.contact + best * _SIZE)
        for word in range(_SIZE // 8):
            one[word], other[word] = other[word], one[word]


@inlined
def _onto_later(contact: Any) -> tuple[float, float, float]:
    return plus((0.0, 0.0, 0.0), vector_at(contact.frame, 0), 1.0 if contact.geom[1] > contact.geom[0] else -1.0)
