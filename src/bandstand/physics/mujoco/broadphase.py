"""The broad phase: kernels that find which geoms are near each other, and hand each such pair to the narrow phase.

MuJoCo's broad phase starts afresh on every step, which is a third of a small robot's time. This one keeps the pairs
whose boxes come within a margin, and looks again only when a geom has left its margin. Pairs stay in the order of
their geoms, so the contacts do not depend on when it last looked.
"""

from math import inf, sqrt
from typing import Any

import mujoco
import numba

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.continuous import (
    aim,
    look_ahead,
    may_swing_into,
    measure_travel,
    mover_of,
)
from bandstand.physics.mujoco.kernel_records import (
    BLOCK,
    NO_PARTS_YET,
    NO_SWINGS_YET,
    REACH,
    box_at,
    geom_at,
    surface_at,
    sweep_at,
)
from bandstand.physics.mujoco.pair_contacts import meet
from bandstand.physics.native import call_kernel, doubles, ints, longs
from bandstand.physics.vectors import dot, store, vector_at
from bandstand.support.jit import inlined, spliced

_MARGIN = 0.02
_PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)


@spliced
def collide(context: Any, address: int, model: Any, data: Any) -> bool:
    """Add this step's contacts to MuJoCo's data. Return False if there is no room, or a mesh lacks its parts."""
    stale, any_fast, any_swings = context.pair_count < 0, False, False
    for geom in range(0 if stale else context.fixed_geoms, model.ngeom):
        tight, loose = box_at(context.tight_boxes, geom), box_at(context.loose_boxes, geom)
        _bound(model, data, geom, tight)
        nowhere = geom_at(context.geoms, geom).link < 0 or geom_at(context.geoms, geom).scene
        if nowhere:  # as the part of a hollow mesh is, or for us a geom whose scene finds its contacts
            store(tight.lower, 0, (inf, inf, inf))
            store(tight.upper, 0, (-inf, -inf, -inf))
        elif geom >= context.fixed_geoms and not context.pyramidal and measure_travel(context, model, data, geom):
            any_fast = True
            _stretch(tight, vector_at(sweep_at(context.sweeps, geom).travel, 0), context.fall)
        if sweep_at(context.sweeps, geom).swing:
            any_swings = True
            _widen(tight, sweep_at(context.sweeps, geom), doubles(model.geom_rbound)[geom])
        for axis in range(3):
            stale = stale or tight.lower[axis] < loose.lower[axis] or tight.upper[axis] > loose.upper[axis]
    if stale and not _find_pairs(context, model):
        return False
    for looking_ahead in range(int(any_fast), -1, -1):  # first hits must be known before any contact is made
        for pair in range(context.pair_count):
            one, other = ints(context.pairs)[2 * pair], ints(context.pairs)[2 * pair + 1]
            near = _overlap(box_at(context.tight_boxes, one), box_at(context.tight_boxes, other))
            if not (near and _may_touch(context, one, other)):
                continue
            ghostly = surface_at(context.surfaces, one).ghost or surface_at(context.surfaces, other).ghost
            mover = mover_of(context, model, one, other) if any_fast and not ghostly else -1
            if looking_ahead and mover >= 0 and not geom_at(context.geoms, one + other - mover).hollow:
                look_ahead(context, model, data, mover, one + other - mover, False)
                aim(context, model, data, mover, one + other - mover)
            elif not looking_ahead:
                before = data.ncon
                if not meet(context, address, model, data, one, other, mover):
                    return False
                apart = any_swings and data.ncon == before and not ghostly
                if apart and may_swing_into(context, model, one, other) and not _swing(context, address, one, other):
                    return False
    return True


@inlined
def _swing(context: Any, address: int, one: int, other: int) -> bool:
    """Add the contacts that two geoms will swing into. Return False if something is lacking for that."""
    if not context.meet_swinging:
        context.part_pair_count = NO_SWINGS_YET
        return False
    context.full = False
    call_kernel(context.meet_swinging, (address, numba.int64(one), numba.int64(other)))
    return not context.full and context.part_pair_count != NO_PARTS_YET


@inlined
def _widen(box: Any, sweep: Any, radius: float) -> None:
    """Make a box hold its geom all through its turn. Nothing moves along the axis of that."""
    turn, travel = vector_at(sweep.turn, 0), vector_at(sweep.travel, 0)
    bend = sqrt(dot(travel, travel))  # the centre may go round an arc, and not straight on
    for axis in range(3):
        across = sqrt(max(dot(turn, turn) - turn[axis] ** 2, 0.0))
        margin = min(across, 1.0) * (radius + bend) + (0.0 if sweep.fast else abs(travel[axis]))
        box.lower[axis], box.upper[axis] = box.lower[axis] - margin, box.upper[axis] + margin


@inlined
def _stretch(box: Any, travel: Vector, fall: float) -> None:
    """Make a box hold its geom all along its path."""
    for axis in range(3):
        box.lower[axis] += min(travel[axis], 0.0) - fall
        box.upper[axis] += max(travel[axis], 0.0) + fall


@inlined
def _bound(model: Any, data: Any, geom: int, box: Any) -> None:
    """Write the lower and the upper corner of a box round a geom."""
    own, plane = doubles(model.geom_aabb + 48 * geom), ints(model.geom_type)[geom] == _PLANE
    for axis in range(3):
        x, y, z = row = vector_at(doubles(data.geom_xmat), 9 * geom + 3 * axis)
        origin = doubles(data.geom_xpos)[3 * geom + axis]
        centre, reach = origin + dot(row, vector_at(own, 0)), dot((abs(x), abs(y), abs(z)), vector_at(own, 3))
        lower, upper = centre - reach - REACH, centre + reach + REACH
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
    return not is_listed(context.jointed, context.jointed_count, first.link, second.link)


@inlined
def _may_touch(context: Any, one: int, other: int) -> bool:
    if not surface_at(context.surfaces, one).mask & surface_at(context.surfaces, other).mask:
        return False
    links = geom_at(context.geoms, one).link, geom_at(context.geoms, other).link
    return not is_listed(context.welds, context.weld_count, links[0], links[1])


@inlined
def is_listed(pairs: int, count: int, one: int, other: int) -> bool:
    """Tell whether two links are among so many pairs at an address, each with the lesser first."""
    for index in range(count):
        if longs(pairs)[2 * index] == min(one, other) and longs(pairs)[2 * index + 1] == max(one, other):
            return True
    return False
