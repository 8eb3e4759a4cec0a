"""The kernels that follow a batch's rays, each alone, testing eight boxes or eight triangles at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.render.material_columns import (
    ALBEDO_MAP,
    ALPHA_CUTOFF,
    FIRST_LEVELS,
    FIRST_TEXEL,
    LEVEL_SIZE,
    NORMAL_MAP,
    OPACITY,
    REPEAT,
)
from bandstand.render.photo.planes import (
    ALONG_S,
    ALONG_T,
    DIRECTION,
    FLAT,
    ORIGIN,
    PLANE,
    REACH,
    SHADOW_DIRECTION,
    SHADOW_LIGHT,
    SHADOW_REACH,
    SMOOTH,
    STRETCH,
    SUBMESH,
    TEXTURE_S,
    TEXTURE_T,
    THRESHOLD,
)
from bandstand.render.photo.wide_bvh import (
    CORNER,
    EDGE_B,
    EDGE_C,
    NODE_SIZE,
    OWNER_SUBMESH,
    OWNER_TRIANGLE,
    PACKET_SIZE,
)
from bandstand.render.simd import WIDTH, bits, first_lane, lane, load, maximum, minimum
from bandstand.render.vectors import (
    Triple,
    cross,
    dot,
    load_triple,
    matrix,
    minus,
    plus,
    spread,
    times,
    transposed,
    triple,
    turned,
)
from bandstand.support.jit import inlined, lean_kernel

FRONT, BACK, TRANSLUCENT = 1, 2, 4
"""Bits that tell of a submesh from which sides a kind of ray meets it, and whether it may let one through."""
STACK_SIZE = 1024
"""Seven nodes wait at each level at most, and `bvh` makes fewer than a hundred levels."""
NO_HIT = -1

_TIE = np.float32(1e-5)
"""As in the rasteriser, of surfaces whose distances differ by less than this share, the one listed last is seen."""
_SEAM = 2e-6
"""Triangles are taken to be larger by this share, so that rays do not slip between them."""
_CORNER_S, _CORNER_T = 9, 12


class Surfaces(NamedTuple):
    """The submeshes' frames and materials, and the tables of the renderer that go with them."""

    frames: NDArray[np.float64]
    materials: NDArray[np.float32]
    attributes: NDArray[np.float32]
    levels: NDArray[np.int32]
    texels: NDArray[np.int32]


@lean_kernel
def find_hits(tree: Any, surfaces: Surfaces, sides: Any, paths: Any, marks: Any, count: int, stacks: Any) -> int:
    """Take each path to the next surface, and describe that. Return how many met one."""
    met = 0
    for path in range(count):
        marks[SUBMESH + path] = NO_HIT
        if paths[REACH + path] > 0:
            direction = _vector(paths, DIRECTION + path)
            ray = _vector(paths, ORIGIN + path), direction, paths[REACH + path], paths[THRESHOLD + path]
            slot, distance, u, v = _follow(tree, surfaces, sides, ray, stacks, False)
            if slot != NO_HIT:
                paths[REACH + path], marks[SUBMESH + path] = distance, tree.owners[slot, OWNER_SUBMESH]
                _describe(tree, surfaces, slot, direction, u, v, paths, path)
                met += 1
    return met


@lean_kernel
def add_unblocked(tree: Any, surfaces: Surfaces, sides: Any, paths: Any, planes: Any, count: int, stacks: Any) -> None:
    """Add the light of each shadow ray that nothing blocks. `planes` are those of the rays and those of the sum."""
    rays, total = planes
    for path in range(count):
        reach = paths[rays + SHADOW_REACH + path]
        if reach > 0:
            direction = _vector(paths, rays + SHADOW_DIRECTION + path)
            ray = _vector(paths, ORIGIN + path), direction, reach, paths[THRESHOLD + path]
            if _follow(tree, surfaces, sides, ray, stacks, True)[0] == NO_HIT:
                light = _vector(paths, rays + SHADOW_LIGHT + path)
                _put(paths, total + path, plus(_vector(paths, total + path), light))


@inlined
def _vector(paths: Any, start: int) -> Triple:
    return paths[np.uint64(start)], paths[np.uint64(start + PLANE)], paths[np.uint64(start + 2 * PLANE)]


@inlined
def _put(paths: Any, start: int, vector: Triple) -> None:
    paths[np.uint64(start)], paths[np.uint64(start + PLANE)], paths[np.uint64(start + 2 * PLANE)] = vector


@inlined
def _follow(tree: Any, surfaces: Surfaces, sides: Any, ray: Any, stacks: Any, any_hit: bool) -> Any:
    """Return the nearest triangle that a ray meets, or with `any_hit` any, how far away, and where on it."""
    (origin, direction, reach, threshold), (waiting, entries) = ray, stacks
    start, heading = spread(origin), spread(direction)
    inverse = 1.0 / heading[0], 1.0 / heading[1], 1.0 / heading[2]
    x, y, z = (
        WIDTH * (bits(inverse[0] < 0.0) & 1),
        WIDTH * (bits(inverse[1] < 0.0) & 1),
        WIDTH * (bits(inverse[2] < 0.0) & 1),
    )
    found, owner, distance, found_u, found_v = np.int64(NO_HIT), np.int32(NO_HIT), reach, np.float32(0), np.float32(0)
    top = np.int64(0)
    for root in tree.roots:
        waiting[np.uint64(top)], entries[np.uint64(top)] = root, 0
        top += 1
    while top:
        top -= 1
        if entries[np.uint64(top)] > reach:
            continue
        link = np.int64(waiting[np.uint64(top)])
        while link >= 0:
            # The slab test. A product of zero and infinity is passed over, as the first argument of each extreme.
            at, nodes = int(NODE_SIZE * link), tree.nodes
            entry = maximum((load(nodes, at + x) - start[0]) * inverse[0], 0.0)
            entry = maximum((load(nodes, at + 2 * WIDTH + y) - start[1]) * inverse[1], entry)
            entry = maximum((load(nodes, at + 4 * WIDTH + z) - start[2]) * inverse[2], entry)
            leaving = minimum((load(nodes, at + WIDTH - x) - start[0]) * inverse[0], reach)
            leaving = minimum((load(nodes, at + 3 * WIDTH - y) - start[1]) * inverse[1], leaving)
            leaving = minimum((load(nodes, at + 5 * WIDTH - z) - start[2]) * inverse[2], leaving)
            entered, node = bits(entry <= leaving), np.uint64(link)
            if not entered:
                break
            # Go on with the nearest child, and leave the others on the stack with the nearer ones on top.
            child, bottom = first_lane(entered), top
            link, nearest = np.int64(tree.links[node, np.uint64(child)]), lane(entry, child)
            entered &= entered - 1
            while entered:
                child = first_lane(entered)
                other, further = np.int64(tree.links[node, np.uint64(child)]), lane(entry, child)
                entered &= entered - 1
                if further < nearest:
                    link, nearest, other, further = other, further, link, nearest
                place = top
                while not any_hit and place > bottom and entries[np.uint64(place - 1)] < further:
                    waiting[np.uint64(place)] = waiting[np.uint64(place - 1)]
                    entries[np.uint64(place)] = entries[np.uint64(place - 1)]
                    place -= 1
                waiting[np.uint64(place)], entries[np.uint64(place)] = other, further
                top += 1
        if link >= 0:
            continue

        # Möller and Trumbore's test.
        at = int(PACKET_SIZE * ~link)
        edge_b, edge_c = load_triple(tree.packets, at + EDGE_B, WIDTH), load_triple(tree.packets, at + EDGE_C, WIDTH)
        offset, across = minus(start, load_triple(tree.packets, at + CORNER, WIDTH)), cross(heading, edge_c)
        facing, up = dot(edge_b, across), cross(offset, edge_b)
        scale = 1.0 / facing
        u, v, t = dot(offset, across) * scale, dot(heading, up) * scale, dot(edge_c, up) * scale
        inside = bits((u >= -_SEAM) & (v >= -_SEAM) & (u + v <= 1 + _SEAM) & (t > 0.0) & (t <= reach))
        while inside:
            number = first_lane(inside)
            inside &= inside - 1
            slot = WIDTH * ~link + number
            submesh = tree.owners[np.uint64(slot), OWNER_SUBMESH]
            kind, here = sides[np.uint64(submesh)], lane(t, number)
            if not kind & (FRONT if lane(facing, number) > 0 else BACK):
                continue
            if owner != NO_HIT and here > distance * (1 + _TIE if submesh > owner else 1 - _TIE):
                continue
            if kind & TRANSLUCENT:
                shifted = threshold + 0.618034 * submesh  # else what passed one pane would pass all
                triangle = tree.owners[np.uint64(slot), OWNER_TRIANGLE]
                if _opacity(surfaces, submesh, triangle, lane(u, number), lane(v, number)) <= shifted - int(shifted):
                    continue
            found, owner, distance, found_u, found_v = slot, submesh, here, lane(u, number), lane(v, number)
            reach = here * (np.float32(1) + _TIE)
            if any_hit:
                return found, distance, found_u, found_v
    return found, distance, found_u, found_v


@inlined
def _coordinates(surfaces: Surfaces, submesh: int, triangle: int) -> tuple[Triple, Triple]:
    """Return s, and then t, at a triangle's first corner and along each of its two edges."""
    a, b, c = times(triple(surfaces.attributes, triangle, _CORNER_S), surfaces.materials[np.uint64(submesh), REPEAT])
    d, e, f = times(
        triple(surfaces.attributes, triangle, _CORNER_T), surfaces.materials[np.uint64(submesh), REPEAT + 1]
    )
    return (a, b - a, c - a), (d, e - d, f - d)


@inlined
def _opacity(surfaces: Surfaces, submesh: int, triangle: int, u: float, v: float) -> float:
    material = surfaces.materials[np.uint64(submesh)]
    level, (along_s, along_t) = int(material[FIRST_LEVELS + ALBEDO_MAP]), _coordinates(surfaces, submesh, triangle)
    width, height = surfaces.levels[level, LEVEL_SIZE] & 0xFFFF, surfaces.levels[level, LEVEL_SIZE] >> 16
    s, t = dot(along_s, (1.0, u, v)), dot(along_t, (1.0, u, v))
    x, y = min(int((s - np.floor(s)) * width), width), min(int((t - np.floor(t)) * height), height)
    alpha = (
        surfaces.texels[surfaces.levels[level, FIRST_TEXEL] + max(y, 0) * (width + 1) + max(x, 0)] >> 24 & 255
    ) / 255
    if material[ALPHA_CUTOFF] >= 0:
        alpha = 1.0 if alpha >= material[ALPHA_CUTOFF] else 0.0
    opacity: float = material[OPACITY] * alpha
    return opacity


@inlined
def _edge(packets: Any, slot: int, column: int) -> Triple:
    row, start = np.uint64(slot >> 3), column + (slot & WIDTH - 1)
    return (
        packets[row, np.uint64(start)],
        packets[row, np.uint64(start + WIDTH)],
        packets[row, np.uint64(start + 2 * WIDTH)],
    )


@inlined
def _describe(
    tree: Any, surfaces: Surfaces, slot: int, direction: Triple, u: Any, v: Any, paths: Any, path: int
) -> None:
    """Write the normals at a hit, not yet of unit length, and its place in the textures."""
    submesh, triangle = tree.owners[np.uint64(slot), OWNER_SUBMESH], tree.owners[np.uint64(slot), OWNER_TRIANGLE]
    edge_b, edge_c = _edge(tree.packets, slot, EDGE_B), _edge(tree.packets, slot, EDGE_C)
    flat = cross(edge_b, edge_c)
    area = np.sqrt(dot(flat, flat)) + np.float32(1e-30)
    flat = times(flat, np.float32(-1 if dot(flat, direction) > 0 else 1) / area)
    weighed = turned(transposed(matrix(surfaces.attributes, triangle, 0)), (np.float32(1) - u - v, u, v))
    smooth = turned(transposed(matrix(surfaces.frames, submesh, 0)), weighed)
    _put(paths, FLAT + path, flat)
    _put(paths, SMOOTH + path, times(smooth, -1.0 if dot(smooth, flat) < 0 else 1.0))

    (s, s_b, s_c), (t, t_b, t_c) = _coordinates(surfaces, submesh, triangle)
    spanned = s_b * t_c - s_c * t_b
    paths[TEXTURE_S + path], paths[TEXTURE_T + path] = s + u * s_b + v * s_c, t + u * t_b + v * t_c
    paths[STRETCH + path] = abs(spanned) / area
    if surfaces.materials[np.uint64(submesh), FIRST_LEVELS + NORMAL_MAP]:
        sign = np.float32(np.sign(spanned))
        _put(paths, ALONG_S + path, times(minus(times(edge_b, t_c), times(edge_c, t_b)), sign))
        _put(paths, ALONG_T + path, times(minus(times(edge_c, s_b), times(edge_b, s_c)), sign))
