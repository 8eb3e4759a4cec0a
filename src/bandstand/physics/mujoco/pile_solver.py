"""A solver for piles of loose bodies: projected Gauss-Seidel, started from the impulses of the step before.

Newton's method factors a pile's whole matrix several times a step. Sweeps over its contacts cost far less, and at
short steps they converge, as long as the bodies are of like mass.
"""

from math import sqrt
from typing import Any

from bandstand.geometry.pose import Vector
from bandstand.physics import atomics
from bandstand.physics.mujoco.c_api import contact_at, data_at, model_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import (
    SWEPT,
    context_at,
    geom_at,
    impulse_at,
    pile_body_at,
    pile_contact_at,
    surface_at,
)
from bandstand.physics.native import doubles, ints
from bandstand.physics.vectors import cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

NEXT, DONE, WANTED, COUNTERS_SIZE = 0, 16, 32, 48
"""Integers that the threads share, each in a cache line of its own: the next body whose pile is on offer, how many are
done, and whether help is wanted."""

_BODIES_AT_A_TIME = 4
_MOST_SWEEPS = 20
_SETTLED = 1e-5
"""Sweeps end when none changes a contact's velocity by this many m/s."""
_MOST_MASS_RATIO = 10.0
_SAME_POINT = 0.005
_MENDED = 0.02
"""The share of an overlap that a step takes away. With more, a stack whose sweeps have not converged would rock."""
_SOFTNESS = 0.01
"""As a share of the bodies' own inverse masses. It spreads a load evenly over the points of a face."""
_ZERO = (0.0, 0.0, 0.0)
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@versioned_kernel
def claim_piles(address: int) -> None:
    """Group the bodies that touch, and take from MuJoCo the contacts of each group that is a plain pile."""
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    for index in range(model.nbody):
        body = pile_body_at(context.pile_bodies, index)
        body.group, body.first, body.plain = index, -1, body.loose
        body.lightest = body.heaviest = doubles(model.body_mass)[index]
    for index in range(2 * context.weld_count):
        pile_body_at(context.pile_bodies, ints(context.weld_bodies)[index]).plain = False
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        one, other = _group(context, model, contact.geom[0]), _group(context, model, contact.geom[1])
        root, joined = (
            pile_body_at(context.pile_bodies, max(one, other)),
            pile_body_at(context.pile_bodies, min(one, other)),
        )
        root.plain &= contact.dim < 4 and _is_plain(context, contact.geom[0]) and _is_plain(context, contact.geom[1])
        friction = contact.friction
        root.plain &= friction[1] == friction[0]
        if min(one, other):
            joined.group, root.plain = root.group, root.plain & joined.plain
            root.lightest, root.heaviest = min(root.lightest, joined.lightest), max(root.heaviest, joined.heaviest)
    for index in range(min(data.ncon, context.pile_room) - 1, -1, -1):
        contact = contact_at(data.contact, index)
        group = max(_group(context, model, contact.geom[0]), _group(context, model, contact.geom[1]))
        root = pile_body_at(context.pile_bodies, group)
        plain = root.plain and root.heaviest <= _MOST_MASS_RATIO * root.lightest and data.ncon <= context.pile_room
        if plain and not contact.exclude:
            contact.exclude, pile_contact_at(context.pile_contacts, index).next, root.first = SWEPT, root.first, index


@inlined
def _group(context: Any, model: Any, geom: int) -> int:
    """Return the body that stands for all that a geom's body touches. The world's, 0, joins nothing."""
    index = ints(model.geom_bodyid)[geom] if geom_at(context.geoms, geom).moves or context.carried else 0
    body = pile_body_at(context.pile_bodies, index)
    while pile_body_at(context.pile_bodies, body.group).group != body.group:
        body.group = pile_body_at(context.pile_bodies, body.group).group
    return body.group  # type: ignore[no-any-return]


@inlined
def _is_plain(context: Any, geom: int) -> bool:
    return not (surface_at(context.surfaces, geom).special or geom_at(context.geoms, geom).slides)


@versioned_kernel
def solve_piles(address: int) -> None:
    """Add the piles' contacts to accelerations that have every other force in them."""
    context = context_at(address, 0)
    model, data, step = model_at(context.model, 0), data_at(context.data, 0), context.step
    qvel, qacc = doubles(data.qvel), doubles(data.qacc)
    for index in range(model.nbody):
        body, dof = pile_body_at(context.pile_bodies, index), ints(model.body_dofadr)[index]
        if body.loose:
            spin = plus(vector_at(qvel, dof + 3), vector_at(qacc, dof + 3), step)
            _set_motion(body, plus(vector_at(qvel, dof), vector_at(qacc, dof), step), _to_world(data, index, spin))
    remembered = 0
    for index in range(data.ncon):
        if contact_at(data.contact, index).exclude == SWEPT:
            remembered = _prepare(context, model, data, index, remembered)
    atomics.exchange(context.counters + 8 * DONE, 0)
    atomics.exchange(context.counters + 8 * NEXT, 0)
    while atomics.load(context.counters + 8 * DONE) < model.nbody:
        _sweep_those_on_offer(context, model.nbody)
    for index in range(model.nbody):
        body, dof = pile_body_at(context.pile_bodies, index), ints(model.body_dofadr)[index]
        if body.loose:
            velocity, spin = _motion(body)
            store(qacc, dof, plus(_ZERO, plus(velocity, vector_at(qvel, dof), -1.0), 1 / step))
            store(
                qacc, dof + 3, plus(_ZERO, plus(_to_body(data, index, spin), vector_at(qvel, dof + 3), -1.0), 1 / step)
            )
    _remember(context, data)


@versioned_kernel
def help_with_piles(address: int) -> None:
    """Take a share of each step's piles, on another thread, for as long as that is wanted."""
    context = context_at(address, 0)
    while atomics.load(context.counters + 8 * WANTED):
        _sweep_those_on_offer(context, model_at(context.model, 0).nbody)


@inlined
def _sweep_those_on_offer(context: Any, bodies: int) -> None:
    while atomics.load(context.counters + 8 * NEXT) < bodies:
        first = atomics.add(context.counters + 8 * NEXT, _BODIES_AT_A_TIME)
        if first >= bodies:
            return
        for index in range(first, min(first + _BODIES_AT_A_TIME, bodies)):
            _sweep(context, pile_body_at(context.pile_bodies, index).first)
        atomics.add(context.counters + 8 * DONE, min(_BODIES_AT_A_TIME, bodies - first))


@inlined
def _sweep(context: Any, first: int) -> None:
    for _ in range(_MOST_SWEEPS):
        change, contact = 0.0, first
        while contact >= 0:
            own = pile_contact_at(context.pile_contacts, contact)
            change, contact = max(change, _relax(context, own)), own.next
        if change < _SETTLED:
            break


@inlined
def _to_world(data: Any, body: int, vector: Vector) -> Vector:
    return rotated(quaternion_at(doubles(data.xquat), 4 * body), vector)


@inlined
def _to_body(data: Any, body: int, vector: Vector) -> Vector:
    w, x, y, z = quaternion_at(doubles(data.xquat), 4 * body)
    return rotated((w, -x, -y, -z), vector)


@inlined
def _motion(body: Any) -> tuple[Vector, Vector]:
    return vector_at(body.velocity, 0), vector_at(body.spin, 0)


@inlined
def _set_motion(body: Any, velocity: Vector, spin: Vector) -> None:
    store(body.velocity, 0, velocity)
    store(body.spin, 0, spin)


@inlined
def _pair(contact: Any) -> int:
    """Number a contact's pair of geoms in the order in which pairs are found."""
    return int(max(contact.geom[0], contact.geom[1]) * 2**24 + min(contact.geom[0], contact.geom[1]))


@inlined
def _prepare(context: Any, model: Any, data: Any, index: int, remembered: int) -> int:
    """Work out a contact's rows, and apply its impulse of the last step. Return where the search for that stands."""
    contact, step = contact_at(data.contact, index), context.step
    own, point, frame = (
        pile_contact_at(context.pile_contacts, index),
        vector_at(contact.pos, 0),
        contact.frame,
    )
    mobility, give = _ZERO, 0.0
    for side, geom in enumerate((contact.geom[0], contact.geom[1])):
        body, sign = ints(model.geom_bodyid)[geom], 2.0 * side - 1
        loose = pile_body_at(context.pile_bodies, body).loose
        own.bodies[side], own.inverse_masses[side] = body if loose else 0, 0.0
        inverse_inertia = _ZERO
        if loose:
            x, y, z = vector_at(doubles(model.body_inertia), 3 * body)
            own.inverse_masses[side], inverse_inertia = 1 / doubles(model.body_mass)[body], (1 / x, 1 / y, 1 / z)
        arm, give = plus(point, vector_at(doubles(data.xpos), 3 * body), -1.0), give + own.inverse_masses[side]
        for axis in range(3):
            lever = plus(_ZERO, cross(arm, vector_at(frame, 3 * axis)), sign)
            x, y, z = _to_body(data, body, lever)
            turn = _to_world(data, body, (x * inverse_inertia[0], y * inverse_inertia[1], z * inverse_inertia[2]))
            store(own.levers, 9 * side + 3 * axis, lever)
            store(own.turns, 9 * side + 3 * axis, turn)
            mobility = plus(mobility, _AXES[axis], dot(lever, turn))
    for part in range(9):
        own.frame[part] = frame[part]
    coupling = plus(
        _along_rows(own.levers, 0, vector_at(own.turns, 0)), _along_rows(own.levers, 9, vector_at(own.turns, 9)), 1.0
    )
    own.coupling[0], own.coupling[1] = coupling[1:]

    one, other = surface_at(context.surfaces, contact.geom[0]), surface_at(context.surfaces, contact.geom[1])
    own.goal = -contact.dist / step
    if contact.dist < 0:
        own.goal = min(_MENDED * own.goal, one.max_correcting_velocity, other.max_correcting_velocity)
    own.softness = _SOFTNESS * give
    own.mu = contact.friction[1] if contact.dim > 1 else 0.0
    own.normal_mass, own.tangent_mass = (
        1 / (give + mobility[0] + own.softness),
        1 / (give + max(mobility[1], mobility[2])),
    )

    pair, impulse, nearest = _pair(contact), _ZERO, _SAME_POINT**2
    while remembered < context.impulse_count and impulse_at(context.impulses, remembered).pair < pair:
        remembered += 1
    row, found = remembered, -1
    while row < context.impulse_count and impulse_at(context.impulses, row).pair == pair:
        offset = plus(vector_at(impulse_at(context.impulses, row).point, 0), point, -1.0)
        if dot(offset, offset) < nearest:
            found, nearest = row, dot(offset, offset)
        row += 1
    if found >= 0:
        impulse = vector_at(impulse_at(context.impulses, found).impulse, 0)
        store(impulse_at(context.impulses, found).impulse, 0, _ZERO)
    store(own.impulse, 0, _along_rows(frame, 0, impulse))
    _push(context, own, vector_at(own.impulse, 0))
    return remembered


@inlined
def _along_rows(matrix: Any, start: int, vector: Vector) -> Vector:
    first, second, third = vector_at(matrix, start), vector_at(matrix, start + 3), vector_at(matrix, start + 6)
    return dot(first, vector), dot(second, vector), dot(third, vector)


@inlined
def _sum_of_rows(matrix: Any, start: int, weights: Vector) -> Vector:
    x, y, z = vector_at(matrix, start)
    total = plus((weights[0] * x, weights[0] * y, weights[0] * z), vector_at(matrix, start + 3), weights[1])
    return plus(total, vector_at(matrix, start + 6), weights[2])


@inlined
def _push(context: Any, own: Any, impulse: Vector) -> None:
    """Apply an impulse that is in a contact's own axes."""
    one, other = pile_body_at(context.pile_bodies, own.bodies[0]), pile_body_at(context.pile_bodies, own.bodies[1])
    (velocity, spin), (other_velocity, other_spin) = _motion(one), _motion(other)
    in_world = _sum_of_rows(own.frame, 0, impulse)
    velocity, spin = (
        plus(velocity, in_world, -own.inverse_masses[0]),
        plus(spin, _sum_of_rows(own.turns, 0, impulse), 1.0),
    )
    other_velocity = plus(other_velocity, in_world, own.inverse_masses[1])
    other_spin = plus(other_spin, _sum_of_rows(own.turns, 9, impulse), 1.0)
    if own.bodies[0]:  # the world's record is every thread's
        _set_motion(one, velocity, spin)
    if own.bodies[1]:
        _set_motion(other, other_velocity, other_spin)


@inlined
def _relax(context: Any, own: Any) -> float:
    """Give one contact the impulse that it needs while the others keep theirs. Return how much that changed it."""
    velocity, spin = _motion(pile_body_at(context.pile_bodies, own.bodies[0]))
    other_velocity, other_spin = _motion(pile_body_at(context.pile_bodies, own.bodies[1]))
    turning = plus(_along_rows(own.levers, 0, spin), _along_rows(own.levers, 9, other_spin), 1.0)
    opening, first, second = plus(_along_rows(own.frame, 0, plus(other_velocity, velocity, -1.0)), turning, 1.0)
    normal, along, across = vector_at(own.impulse, 0)
    pushed = max(normal + (own.goal - own.softness * normal - opening) * own.normal_mass, 0.0)
    if not (pushed or normal):
        return 0.0
    first = along - (first + own.coupling[0] * (pushed - normal)) * own.tangent_mass
    second = across - (second + own.coupling[1] * (pushed - normal)) * own.tangent_mass
    if first * first + second * second > (own.mu * pushed) ** 2:
        share = own.mu * pushed / sqrt(first * first + second * second)
        first, second = first * share, second * share
    store(own.impulse, 0, (pushed, first, second))
    _push(context, own, (pushed - normal, first - along, second - across))
    return max(abs(pushed - normal), abs(first - along), abs(second - across)) / own.normal_mass  # type: ignore[no-any-return]


@inlined
def _remember(context: Any, data: Any) -> None:
    context.impulse_count = 0
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        if contact.exclude == SWEPT:
            own = pile_contact_at(context.pile_contacts, index)
            kept = impulse_at(context.impulses, context.impulse_count)
            kept.pair = _pair(contact)
            store(kept.point, 0, vector_at(contact.pos, 0))
            store(kept.impulse, 0, _sum_of_rows(own.frame, 0, vector_at(own.impulse, 0)))
            context.impulse_count += 1
