"""Continuous collision detection: kernels that find what a fast geom will hit during the coming step.

A geom is fast if a step takes it further than it could sink into something and still be pushed back out the same side.
It is swept along a straight line by conservative advancement. Its contacts are then found where it first touches, and
given to the solver as gaps that may close but no more.

`swinging` follows the turning of what is still apart. But a thin thing that lands on one edge would swing the rest of
itself through a shelf within the step. So it also gets guards: contacts that keep a small ball round its centre above
the surface.
"""

from math import inf, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import pre_contact_at, spatial_at
from bandstand.physics.mujoco.effect_kernels import carried_motion
from bandstand.physics.mujoco.kernel_records import REACH, geom_at, surface_at, sweep_at
from bandstand.physics.mujoco.narrowphase import count_touches
from bandstand.physics.native import doubles, ints, measure
from bandstand.physics.vectors import cross, dot, plus, store, vector_at
from bandstand.support.jit import inlined

_PLANE, _TERRAIN = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_HFIELD)
_MESH, _SPHERE = int(mujoco.mjtGeom.mjGEOM_MESH), int(mujoco.mjtGeom.mjGEOM_SPHERE)
_OF_REVOLUTION = tuple(int(getattr(mujoco.mjtGeom, f"mjGEOM_{kind}")) for kind in ("CAPSULE", "CYLINDER", "ELLIPSOID"))
_DEEPEST = 0.005
"""The furthest, in metres, that even a thick geom may go in a step without being swept."""
_OVERSHOOT = 5e-4
"""How far past first touch contacts are found. At a seam in a floor, that makes their normals the floor's."""
_LEVEL = 0.99
"""The cosine of a slope that is surely a floor."""
_MOST_ADVANCES, _HALVINGS = 12, 12
_ZERO = (0.0, 0.0, 0.0)


@inlined
def measure_travel(context: Any, model: Any, data: Any, geom: int) -> bool:
    """Work out how far a geom goes in the coming step. Return whether that makes it fast."""
    sweep, body = sweep_at(context.sweeps, geom), ints(model.geom_bodyid)[geom]
    centre, (spin, velocity) = vector_at(doubles(data.geom_xpos), 3 * geom), spatial_at(data.cvel, body)
    arm = plus(centre, vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
    velocity = plus(velocity, cross(spin, arm), 1.0)
    if context.carried:
        linear, angular = carried_motion(context, model, data, body, centre)
        velocity, spin = plus(velocity, linear, 1.0), plus(spin, angular, 1.0)
    store(sweep.travel, 0, plus(_ZERO, velocity, context.step))
    store(sweep.turn, 0, plus(_ZERO, spin, context.step))
    rim = context.step * sqrt(dot(spin, spin)) * doubles(model.geom_rbound)[geom]
    sweep.sway, sweep.swing, least = rim + context.fall, 0.0, _least_swing(core(model, geom))
    if rim > least:
        swing = _swing(model, data, geom, vector_at(sweep.turn, 0))
        sweep.swing = swing if swing > least else 0.0
    sweep.first_hit, sweep.range, sweep.target = inf, inf, -1
    sweep.fast = _is_fast(model, geom, vector_at(sweep.travel, 0), sweep.sway)
    return sweep.fast  # type: ignore[no-any-return]


@inlined
def _swing(model: Any, data: Any, geom: int, turn: Vector) -> float:
    """Return how far a turn moves a geom's surface, other than along itself as a wheel's does."""
    kind, (x, y, _) = ints(model.geom_type)[geom], vector_at(doubles(model.geom_aabb), 6 * geom + 3)
    if kind in _OF_REVOLUTION and x == y:
        axes = doubles(data.geom_xmat + 72 * geom)
        turn = cross(turn, (axes[2], axes[5], axes[8]))
    return 0.0 if kind == _SPHERE else sqrt(dot(turn, turn)) * doubles(model.geom_rbound)[geom]


@inlined
def _least_swing(cores: float) -> float:
    return min(cores, 4 * _DEEPEST)


@inlined
def may_swing_into(context: Any, model: Any, one: int, other: int) -> bool:
    """Tell whether two geoms turn far enough in a step to need `swinging`. MuJoCo has no distance to terrain."""
    swing = sweep_at(context.sweeps, one).swing + sweep_at(context.sweeps, other).swing
    terrain = _TERRAIN in (ints(model.geom_type)[one], ints(model.geom_type)[other])
    return swing > _least_swing(core(model, one) + core(model, other)) and not terrain


@inlined
def _is_fast(model: Any, geom: int, travel: Vector, sway: float) -> bool:
    length = sqrt(dot(travel, travel))
    return length > _DEEPEST or length + sway > core(model, geom)


@inlined
def core(model: Any, geom: int) -> float:
    """Return the radius of a ball round a geom's centre that lies well inside it."""
    x, y, z = vector_at(doubles(model.geom_aabb), 6 * geom + 3)
    return min(x, y, z) / 2


@inlined
def mover_of(context: Any, model: Any, one: int, other: int) -> int:
    """Return which geom of a pair to sweep, or -1 if they are too slow against each other for that to be needed."""
    first, second = sweep_at(context.sweeps, one), sweep_at(context.sweeps, other)
    if not (first.fast or second.fast):
        return -1
    mover = _smaller(context, model, one, other)
    travel = _travel(context, mover, one + other - mover)
    return mover if _is_fast(model, mover, travel, sweep_at(context.sweeps, mover).sway) else -1


@inlined
def piercer_of(context: Any, model: Any, one: int, other: int) -> int:
    """Return which of two rigid geoms that touch is loose and sticks through the other, and so needs a guard, or -1."""
    if context.pyramidal or pre_contact_at(context.touches, 0).dist > -_OVERSHOOT:
        return -1
    for geom in (one, other):
        surface = surface_at(context.surfaces, geom)
        if surface.ghost or surface.tuned or surface.compliance:
            return -1
    smaller = _smaller(context, model, one, other)
    loose = ints(model.body_dofnum)[ints(model.body_weldid)[ints(model.geom_bodyid)[smaller]]] == 6
    thickness = 4 * core(model, one + other - smaller)
    return smaller if loose and -pre_contact_at(context.touches, 0).dist > max(thickness, core(model, smaller)) else -1


@inlined
def _smaller(context: Any, model: Any, one: int, other: int) -> int:
    """Return the smaller of those of two geoms that can move."""
    less = doubles(model.geom_rbound)[one] < doubles(model.geom_rbound)[other]
    return one if geom_at(context.geoms, one).moves and (less or not geom_at(context.geoms, other).moves) else other


@inlined
def _travel(context: Any, mover: int, obstacle: int) -> Vector:
    """Return the mover's path against the obstacle, made longer by what gravity may add."""
    own, other = sweep_at(context.sweeps, mover), sweep_at(context.sweeps, obstacle)
    travel = plus(vector_at(own.travel, 0), vector_at(other.travel, 0), -1.0)
    length = sqrt(dot(travel, travel))
    return plus(travel, travel, context.fall / length) if length else _ZERO


@inlined
def look_ahead(context: Any, model: Any, data: Any, mover: int, obstacle: int, deflected: bool) -> Vector:
    """Return how far to shift a mover so that it just overlaps an obstacle, or zero if it touches now or misses it.

    A first call for each obstacle notes the mover's first hit. With `deflected`, its path slides along that surface
    from there on, so that it meets a wall that stands on a floor, and not the next slab of the floor from beneath.
    """
    sweep, travel = sweep_at(context.sweeps, mover), _travel(context, mover, obstacle)
    start, until = _ZERO, min(sweep.first_hit, 1.0) if deflected else 1.0
    for leg in range(2):
        share, normal = _first_touch(context, model, data, mover, obstacle, start, travel, until)
        if share <= until:
            closing = -dot(travel, normal)
            if not deflected and share < sweep.first_hit and closing > _OVERSHOOT / 5:
                sweep.first_hit = share
                store(sweep.normal, 0, normal)
            if share == 0 and leg == 0:
                break
            further = min(_OVERSHOOT, core(model, mover)) / max(closing, _OVERSHOOT)
            return plus(start, travel, share + further)
        if not deflected or sweep.first_hit > 1:
            break
        start, normal, until = plus(_ZERO, travel, until), vector_at(sweep.normal, 0), 1 - until
        travel = plus(travel, normal, -min(dot(travel, normal), 0.0))
    return _ZERO


@inlined
def _first_touch(
    context: Any, model: Any, data: Any, mover: int, obstacle: int, start: Vector, travel: Vector, until: float
) -> tuple[float, Vector]:
    """Return the share of a path at which a mover touches an obstacle, or infinity, and that one's normal."""
    places = doubles(data.geom_xpos)
    home, share, normal = vector_at(places, 3 * mover), 0.0, _ZERO
    origin, ends = plus(home, start, 1.0), doubles(context.query)
    if ints(model.geom_type)[obstacle] == _TERRAIN:
        # MuJoCo has no distance to terrain. It is solid beneath, so a path into it ends in it, and can be halved.
        clear, share = 0.0, inf
        for attempt in range(_HALVINGS):
            middle = 0.0 if attempt == 0 else until if attempt == 1 else (clear + share) / 2
            store(places, 3 * mover, plus(origin, travel, middle))
            if count_touches(context, model, obstacle, mover):
                share, normal = middle, vector_at(pre_contact_at(context.touches, 0).normal, 0)
            else:
                clear = middle
            if share == 0 or (attempt and share == inf):
                break
    else:
        furthest = 2 * sqrt(dot(travel, travel)) + REACH
        for _ in range(_MOST_ADVANCES):
            store(places, 3 * mover, plus(origin, travel, share))
            gap = measure(
                context.mj_geomDistance, (context.model, context.data, obstacle, mover, furthest, context.query)
            )
            if abs(gap) > 1e-9:
                normal = plus(_ZERO, plus(vector_at(ends, 3), vector_at(ends, 0), -1.0), 1 / gap)
            if gap < REACH:
                break
            closing = -dot(travel, normal)
            share += (gap - REACH / 2) / closing if gap < furthest and closing > 0 else inf
            if share > until:
                share = inf
                break
    store(places, 3 * mover, home)
    return share, normal


@inlined
def only_grazes(context: Any, model: Any, data: Any, one: int, other: int) -> bool:
    """Tell whether the present touches are with the hidden side of a fixed geom, at a seam in a floor.

    What rests on one slab lies a hair below the top of the next. Pushed a little further, it would be on top of that.
    """
    touch, first_moves = pre_contact_at(context.touches, 0), geom_at(context.geoms, one).moves
    mover, obstacle = (one, other) if first_moves else (other, one)
    inward = plus(_ZERO, vector_at(touch.normal, 0), 1.0 if first_moves else -1.0)
    if geom_at(context.geoms, obstacle).moves or _is_ground(model, obstacle):
        return False
    depth = min(_OVERSHOOT, core(model, mover))
    if dot(inward, vector_at(context.drop, 0)) > _LEVEL * context.fall or -touch.dist > depth / 2:
        return False
    places = doubles(data.geom_xpos)
    home = vector_at(places, 3 * mover)
    store(places, 3 * mover, plus(home, inward, touch.dist + depth))
    gap = measure(context.mj_geomDistance, (context.model, context.data, obstacle, mover, REACH, 0))
    store(places, 3 * mover, home)
    return gap > -depth / 2  # type: ignore[no-any-return]


@inlined
def aim(context: Any, model: Any, data: Any, mover: int, obstacle: int) -> None:
    """Make an obstacle the mover's `target`, if it is the nearest yet in the path of its centre."""
    sweep, travel = sweep_at(context.sweeps, mover), _travel(context, mover, obstacle)
    travel = plus(travel, vector_at(context.drop, 0), 1.0)
    length = sqrt(dot(travel, travel))
    if length and not _is_ground(model, obstacle):
        direction = plus(_ZERO, travel, 1 / length)
        distance, normal = _cast(context, model, data, mover, obstacle, direction)
        closing = -dot(normal, direction)
        if distance < sweep.range and closing > 0 and closing * (distance - length) < core(model, mover) + sweep.sway:
            sweep.target, sweep.range, sweep.height = obstacle, distance, distance * closing
            store(sweep.up, 0, normal)


@inlined
def guard_centre(context: Any, model: Any, data: Any, mover: int, obstacle: int, first: bool, count: int) -> int:
    """Add a mover's guard against its target, or else against the surface that it touches. Return the new count.

    `first` tells whether the mover is the first geom of the touches, from which their normals point.
    """
    sweep, centre = sweep_at(context.sweeps, mover), vector_at(doubles(data.geom_xpos), 3 * mover)
    radius, sign = core(model, mover), -1.0 if first else 1.0
    if sweep.target == obstacle:
        up, height = vector_at(sweep.up, 0), sweep.height
    elif count:
        touch = pre_contact_at(context.touches, 0)
        up = plus(_ZERO, vector_at(touch.normal, 0), sign)
        height = dot(plus(centre, vector_at(touch.pos, 0), -1.0), up) + touch.dist / 2
        reach = radius + sweep.sway - min(dot(_travel(context, mover, obstacle), up), 0.0)
        if height < reach and not _is_ground(model, obstacle):  # the centre may be beyond the obstacle's edge
            distance, normal = _cast(context, model, data, mover, obstacle, plus(_ZERO, up, -1.0))
            height = distance if distance == inf or dot(normal, up) > 0 else min(height, 0.0)  # or inside it
        if not height < reach:
            return count
    else:
        return count
    guard = pre_contact_at(context.touches, count)
    guard.dist = height - radius
    store(guard.pos, 0, plus(centre, up, -radius))
    store(guard.normal, 0, plus(_ZERO, up, sign))
    return count + 1


@inlined
def _is_ground(model: Any, geom: int) -> bool:
    """Tell whether a geom is solid all the way down, so that nothing can pass through it."""
    return ints(model.geom_type)[geom] in (_PLANE, _TERRAIN)


@inlined
def _cast(context: Any, model: Any, data: Any, mover: int, obstacle: int, direction: Vector) -> tuple[float, Vector]:
    """Return how far a ray from a mover's centre goes to an obstacle, or infinity, and the normal there."""
    ray, kind = context.query, ints(model.geom_type)[obstacle]
    store(doubles(ray), 0, vector_at(doubles(data.geom_xpos), 3 * mover))
    store(doubles(ray), 3, direction)
    if kind == _MESH:
        met = measure(context.mj_rayMesh, (context.model, context.data, obstacle, ray, ray + 24, ray + 48))
    else:
        place, axes, size = (
            data.geom_xpos + 24 * obstacle,
            data.geom_xmat + 72 * obstacle,
            model.geom_size + 24 * obstacle,
        )
        met = measure(context.mju_rayGeom, (place, axes, size, ray, ray + 24, kind, ray + 48))
    return met if met >= 0 else inf, vector_at(doubles(ray), 6)
