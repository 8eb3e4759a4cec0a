"""The kernels that follow rays through two levels of trees: one over all shapes, and one inside each mesh."""

from typing import Any

import numpy as np

from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C, COUNT, FIRST, aim, next_leaf
from bandstand.render.intersections import MESH, across, solid_normal, solid_span, triangle_distance
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Integers,
    Mask,
    absolute,
    bits,
    floats,
    gather,
    integers,
    lane_numbers,
    minimum,
    store,
    where,
)
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import (
    Triple,
    cross,
    dot,
    matrix,
    minus,
    plus,
    rotation,
    spread,
    taxicab,
    times,
    transposed,
    triple,
    turned,
)
from bandstand.support.jit import inlined, lean_kernel

TARGET = np.dtype(
    [
        ("kind", np.int32),
        ("root", np.int32),  # of a mesh's tree
        ("flags", np.uint32),
        ("two_sided", np.bool_),
        ("shrink_x", np.float64),  # these three scale a solid to unit size
        ("shrink_y", np.float64),
        ("shrink_z", np.float64),
        ("stretch", np.float64),  # half a solid's straight length after that, or the distance to a mesh's far corner
    ],
    align=True,
)
"""A shape that rays can hit."""

Nearest = tuple[Floats, Integers, Integers]
"""For each ray, the distance, target and triangle of the nearest hit so far."""
_DISTANCE, _TARGET, _TRIANGLE = range(3)
HIT_TARGET, HIT_TRIANGLE = 0, 1
"""The rows of `hits`."""

_ROUNDING = 1e-6
"""A share of a coordinate that is safely more than a few roundings to 32 bits."""


@lean_kernel
def trace(
    tables: Any, stack: Any, sensor: Any, directions: Any, near: float, far: float, mask: int, distances: Any, hits: Any
) -> None:
    """Find each ray's nearest hit: its distance, and in the two rows of `hits`, unless empty, its target and triangle.

    `tables` are those of `RayScene`. The results have room for a whole number of packets.
    """
    (targets, _, _, _), (origin, quaternion) = tables, sensor
    world_from_sensor = rotation(*quaternion)
    for start in range(0, len(directions), WIDTH):
        ray = minimum(lane_numbers() + start, len(directions) - 1) * 3
        local = gather(directions, ray), gather(directions, ray + 1), gather(directions, ray + 2)
        direction = turned(world_from_sensor, local)
        nearest = follow(tables, stack, origin, (0.0, 0.0, 0.0), direction, near, floats(far), mask, False)
        store(distances, start, where(nearest[_TARGET] < len(targets), nearest[_DISTANCE], np.inf))
        if hits.shape[1]:
            store(hits, HIT_TARGET * hits.shape[1] + start, nearest[_TARGET])
            store(hits, HIT_TRIANGLE * hits.shape[1] + start, nearest[_TRIANGLE])


@inlined
def follow(
    tables: Any,
    stack: Any,
    origin: Triple,
    offset: Triple,
    direction: Triple,
    near: float,
    far: Floats,
    mask: int,
    any_hit: bool,
) -> Nearest:
    """Follow eight rays that start at `origin` + `offset`. One that hits nothing names the target after the last.

    The origin has 64 bits, so rays are as exact far from the world's origin as near it. With `any_hit`, a ray stops
    at the first hit found, and its distance is negative.
    """
    targets, frames, (boxes, branches, order), meshes = tables
    start = plus(origin, offset)
    rays = aim(start, without_zeros(direction), _ROUNDING * (taxicab(origin) + taxicab(offset)))
    nearest = far, integers(len(targets)), integers(0)
    stack[0], stack[1] = -1, 0
    top, endless = 2 if len(order) else 1, len(order)
    while True:
        if endless < len(targets):  # those that the tree does not hold come last
            index = endless
            endless += 1
        else:
            leaf, top = next_leaf(boxes, branches, stack, top, rays, near, nearest[_DISTANCE])
            if leaf < 0:
                return nearest
            index = order[branches[leaf, FIRST]]
        if targets[index].flags & mask:
            target, shape_from_world = targets[index], matrix(frames, index, 0)
            start_in_shape = turned(shape_from_world, plus(minus(origin, triple(frames, index, ORIGIN)), offset))
            ray = shrunk(target, start_in_shape), without_zeros(shrunk(target, turned(shape_from_world, direction)))
            nearest = _meet(target, index, meshes, stack, top, ray[0], ray[1], near, nearest)
            if any_hit:
                nearest = (
                    where(nearest[_TARGET] < len(targets), -1.0, nearest[_DISTANCE]),
                    nearest[_TARGET],
                    nearest[_TRIANGLE],
                )
                if not bits(nearest[_DISTANCE] > 0.0):
                    return nearest


@inlined
def _meet(
    target: Any,
    index: int,
    meshes: Any,
    stack: Any,
    top: int,
    origin: Triple,
    direction: Triple,
    near: float,
    nearest: Nearest,
) -> Nearest:
    """Keep the hits on one target that are the nearest yet. The rays are in its frame."""
    if target.kind != MESH:
        entry, leaving = solid_span(target.kind, target.stretch, origin, direction)
        distance = where((entry < near) & target.two_sided, leaving, entry)
        return _keep(nearest, (entry <= leaving) & (distance >= near), distance, index, 0)

    boxes, branches, corners = meshes
    start = spread(origin)
    rays = aim(start, direction, _ROUNDING * (taxicab(start) + target.stretch))
    axes = across(direction)
    stack[top], stack[top + 1] = -1, target.root
    top += 2
    while True:
        leaf, top = next_leaf(boxes, branches, stack, top, rays, near, nearest[_DISTANCE])
        if leaf < 0:
            return nearest
        for triangle in range(branches[leaf, FIRST], branches[leaf, FIRST] + branches[leaf, COUNT]):
            inside, distance = triangle_distance(corners, np.uint64(triangle), start, direction, axes, target.two_sided)
            if bits(inside):
                nearest = _keep(nearest, inside & (distance >= near), distance, index, triangle)


@inlined
def _keep(nearest: Nearest, hit: Mask, distance: Floats, target: int, triangle: int) -> Nearest:
    """Of two targets at the same distance the first wins, so that the shape of the tree does not matter."""
    hit &= (distance < nearest[_DISTANCE]) | ((distance == nearest[_DISTANCE]) & (target < nearest[_TARGET]))
    return (
        where(hit, distance, nearest[_DISTANCE]),
        where(hit, target, nearest[_TARGET]),
        where(hit, triangle, nearest[_TRIANGLE]),
    )


@inlined
def shrunk(target: Any, vector: Triple) -> Triple:
    """Scale a vector in a solid's frame as the solid is scaled to unit size."""
    return vector[0] * target.shrink_x, vector[1] * target.shrink_y, vector[2] * target.shrink_z


@inlined
def without_zeros(direction: Triple) -> Triple:
    """Replace parts of a direction that are nearly zero by a tiny number, so that they can divide."""
    x, y, z = direction
    tiny = 1e-15
    return where(absolute(x) < tiny, tiny, x), where(absolute(y) < tiny, tiny, y), where(absolute(z) < tiny, tiny, z)


@lean_kernel
def find_normals(tables: Any, sensor: Any, directions: Any, distances: Any, hits: Any, normals: Any) -> None:
    """Fill in the unit normal at each hit that `trace` found, in the sensor's frame and facing the sensor."""
    targets, frames, _, (_, _, corners) = tables
    origin, quaternion = sensor
    world_from_sensor = rotation(*quaternion)
    for ray in range(len(directions)):
        index, triangle = hits[HIT_TARGET, ray], hits[HIT_TRIANGLE, ray]
        if index == len(targets):
            continue
        target, shape_from_world = targets[index], matrix(frames, index, 0)
        direction = turned(world_from_sensor, triple(directions, ray, 0))
        if target.kind == MESH:
            corner = triple(corners, triangle, CORNER_A)
            second, third = triple(corners, triangle, CORNER_B), triple(corners, triangle, CORNER_C)
            x, y, z = cross(minus(second, corner), minus(third, corner))
            normal = np.float64(x), np.float64(y), np.float64(z)
        else:
            offset = minus(plus(origin, times(direction, distances[ray])), triple(frames, index, ORIGIN))
            point = shrunk(target, turned(shape_from_world, offset))
            normal = shrunk(target, solid_normal(target.kind, target.stretch, point))
        normal = turned(transposed(shape_from_world), normal)
        if dot(normal, normal) == 0:
            normal = direction
        length = np.sqrt(dot(normal, normal))
        normal = times(normal, (-1 if dot(normal, direction) > 0 else 1) / length)
        normals[ray, 0], normals[ray, 1], normals[ray, 2] = turned(transposed(world_from_sensor), normal)
