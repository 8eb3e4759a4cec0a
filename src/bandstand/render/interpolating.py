"""The first stages of shading: where each pixel's surface is, which way it faces, and its texture's colour there."""

from typing import Any

import numpy as np

from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Integers,
    bits,
    copy_pair,
    first_lane,
    floats,
    floor,
    integers,
    lane_numbers,
    load,
    load_pairs,
    maximum,
    minimum,
    mix_halves,
    reinterpret,
    sqrt,
    store,
    where,
)
from bandstand.render.tables import (
    COLUMNS,
    CORNER_NORMALS,
    CORNER_S,
    CORNER_T,
    EXPONENT,
    FIRST_LEVEL,
    FIRST_TEXEL,
    GRADIENTS,
    GRADIENTS_SIZE,
    KEYS,
    LAST_LEVEL,
    LEVEL,
    LEVEL_SIZE,
    NORMAL,
    NORMAL_X,
    NORMAL_Y,
    NORMAL_Z,
    NOTHING,
    ONE_OVER_Z,
    PAIRS,
    PLANE,
    POSITION,
    RAYS,
    REMEMBERED,
    REPEAT,
    S_OVER_Z,
    SHININESS,
    T_OVER_Z,
    TEXEL,
    TEXTURE_SIZE,
    TEXTURE_U,
    TEXTURE_V,
    Canvas,
    DrawScene,
    ShadingTables,
    View,
    column_at,
)
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import (
    Triple,
    cross,
    dot,
    either,
    matrix,
    minus,
    plus,
    spread,
    store_triple,
    times,
    transposed,
    triple,
    turned,
)
from bandstand.support.jit import inlined, lean_kernel


@lean_kernel
def interpolate(scene: DrawScene, shading: ShadingTables, view: View, canvas: Canvas, row: int, count: int) -> bool:
    """Fill the planes of position, normal, texture coordinates, mip-map level and shininess for a batch of a band.

    The interpolation is perspective-correct: each quantity over z is a plane over the image. Return whether any of the
    batch has a texture.
    """
    scratch, notes, materials = canvas.scratch, canvas.notes, shading.materials
    v, textured = floats(lane_numbers() + row), False
    first_ray = plus(times(view.rays[1], v), view.rays[2])
    for index in range(count):
        column, slot = notes[COLUMNS + index], WIDTH * index
        place, u = column_at(view, row, column), floats(column)
        submeshes, triangles = load(canvas.submeshes, place), load(canvas.triangles, place)
        z = where(submeshes != NOTHING, 1.0 / load(canvas.nearness, place), 1.0)
        normal, s, t, level, exponent = spread((0.0, 0.0, 1.0)), floats(0.0), floats(0.0), integers(0), floats(-1.0)
        left = bits(submeshes != NOTHING)
        while left:  # once for each triangle that the column shows
            pixel = np.uint64(place + first_lane(left))
            submesh, triangle = np.uint64(canvas.submeshes[pixel]), canvas.triangles[pixel]
            here = (submeshes == submesh) & (triangles == triangle)
            left &= ~bits(here)
            start = _recall(scene, shading, view, canvas, np.int64(submesh), triangle)
            x, y, w = (
                _plane(scratch, start + NORMAL_X),
                _plane(scratch, start + NORMAL_Y),
                _plane(scratch, start + NORMAL_Z),
            )
            normal = either(here, (_at(x, u, v), _at(y, u, v), _at(w, u, v)), normal)
            exponent = where(here, materials[submesh, SHININESS], exponent)
            if materials[submesh, FIRST_LEVEL]:
                textured = True
                new_s, new_t, new_level = _texture_place(scratch, start, materials, submesh, u, v, z)
                s, t, level = where(here, new_s, s), where(here, new_t, t), where(here, new_level, level)
        store_triple(scratch, POSITION + slot, PLANE, times(plus(times(view.rays[0], u), first_ray), z))
        store_triple(scratch, NORMAL + slot, PLANE, times(normal, 1.0 / sqrt(dot(normal, normal) + 1e-30)))
        store(scratch, TEXTURE_U + slot, s)
        store(scratch, TEXTURE_V + slot, t)
        store(scratch, EXPONENT + slot, exponent)
        store(notes, LEVEL + slot, level)
    return textured


@inlined
def _plane(scratch: Any, start: int) -> Triple:
    return scratch[np.uint64(start)], scratch[np.uint64(start + 1)], scratch[np.uint64(start + 2)]


@inlined
def _at(plane: Triple, u: Floats, v: Floats) -> Floats:
    return plane[0] * u + (plane[1] * v + plane[2])


@inlined
def _texture_place(scratch: Any, start: int, materials: Any, submesh: Any, u: Floats, v: Floats, z: Floats) -> Triple:
    """Return texture coordinates, and the finest level at which a step of one pixel passes less than two texels."""
    over_s, over_t = _plane(scratch, start + S_OVER_Z), _plane(scratch, start + T_OVER_Z)
    nearness = _plane(scratch, start + ONE_OVER_Z)
    s, t = _at(over_s, u, v) * z, _at(over_t, u, v) * z
    width, height = z * materials[submesh, TEXTURE_SIZE], z * materials[submesh, TEXTURE_SIZE + 1]
    a, b = (over_s[0] - s * nearness[0]) * width, (over_t[0] - t * nearness[0]) * height
    c, d = (over_s[1] - s * nearness[1]) * width, (over_t[1] - t * nearness[1]) * height
    step_squared = maximum(maximum(a * a + b * b, c * c + d * d), 1.0)
    halvings = (reinterpret(step_squared) - (127 << 23)) >> 24
    return s, t, minimum(halvings + int(materials[submesh, FIRST_LEVEL]), int(materials[submesh, LAST_LEVEL]))


@inlined
def _recall(scene: DrawScene, shading: ShadingTables, view: View, canvas: Canvas, submesh: Any, triangle: int) -> Any:
    """Return where a triangle's gradients are, and work them out unless they are still there."""
    entry = (triangle + 97 * submesh) & (REMEMBERED - 1)
    key, start = np.uint64(KEYS + 2 * entry), GRADIENTS + GRADIENTS_SIZE * entry
    second = np.uint64(KEYS + 2 * entry + 1)
    if canvas.notes[key] != submesh or canvas.notes[second] != triangle:
        canvas.notes[key], canvas.notes[second] = submesh, triangle
        _find_gradients(scene, shading, view, submesh, triangle, canvas.scratch, start)
    return start


@inlined
def _find_gradients(
    scene: DrawScene, shading: ShadingTables, view: View, submesh: int, triangle: int, scratch: Any, start: int
) -> None:
    """Write six planes over the image: the normal's three parts, s and t, each divided by z, and 1 / z itself.

    A corner's weight is the volume that a pixel's ray spans with the other two, so the ray gives it linearly.
    """
    shape_from_world, rays = matrix(scene.frames, submesh, 0), matrix(scene.projections, submesh, RAYS)
    eye = turned(shape_from_world, minus(view.eye, triple(scene.frames, submesh, ORIGIN)))
    a, b, c = (
        _corner(scene, triangle, CORNER_A, eye),
        _corner(scene, triangle, CORNER_B, eye),
        _corner(scene, triangle, CORNER_C, eye),
    )
    volume = dot(a, cross(b, c))
    scale = 1 / volume
    weights = transposed(
        (
            turned(rays, times(cross(b, c), scale)),
            turned(rays, times(cross(c, a), scale)),
            turned(rays, times(cross(a, b), scale)),
        )
    )
    world_from_shape, side = transposed(shape_from_world), -1.0 if volume > 0 else 1.0
    normals = matrix(shading.attributes, triangle, CORNER_NORMALS)
    s, t = triple(shading.attributes, triangle, CORNER_S), triple(shading.attributes, triangle, CORNER_T)
    at_corners = (
        times(turned(normals, world_from_shape[0]), side),
        times(turned(normals, world_from_shape[1]), side),
        times(turned(normals, world_from_shape[2]), side),
        times(s, np.float64(shading.materials[submesh, REPEAT])),
        times(t, np.float64(shading.materials[submesh, REPEAT + 1])),
        (1.0, 1.0, 1.0),
    )
    for index in range(6):
        x, y, constant = turned(weights, at_corners[index])
        scratch[start + 3 * index], scratch[start + 3 * index + 1], scratch[start + 3 * index + 2] = x, y, constant


@inlined
def _corner(scene: DrawScene, triangle: int, first: int, eye: Triple) -> Triple:
    packet, start = np.uint64(triangle >> 3), WIDTH * first + (triangle & 7)
    corners = scene.corners
    return minus((corners[packet, start], corners[packet, start + WIDTH], corners[packet, start + 2 * WIDTH]), eye)


@lean_kernel
def sample(shading: ShadingTables, canvas: Canvas, count: int) -> None:
    """Fill the plane of texels by bilinear filtering. Each level has its first row and column again after its last."""
    notes, texels, end = canvas.notes, shading.texels, WIDTH * count
    for slot in range(0, end, WIDTH):
        levels, first, size = load(notes, LEVEL + slot), integers(0), integers(0)
        left = 2**WIDTH - 1
        while left:  # once for each level that the column shows
            level = np.uint64(notes[np.uint64(LEVEL + slot + first_lane(left))])
            here = levels == level
            left &= ~bits(here)
            first = where(here, shading.levels[level, FIRST_TEXEL], first)
            size = where(here, shading.levels[level, LEVEL_SIZE], size)
        width, height = size & 0xFFFF, size >> 16
        x = _in_texels(load(canvas.scratch, TEXTURE_U + slot), width)
        y = _in_texels(load(canvas.scratch, TEXTURE_V + slot), height)
        below = first + (y >> 8) * (width + 1) + (x >> 8)
        store_triple(notes, TEXEL + slot, PLANE, (below, below + width + 1, (x & 255) | (y & 255) << 16))
    for pixel in range(end):  # a loop of its own lets the processor wait for many texels at once
        copy_pair(texels, notes[np.uint64(TEXEL + pixel)], notes, PAIRS + 2 * pixel)
        copy_pair(texels, notes[np.uint64(TEXEL + PLANE + pixel)], notes, PAIRS + 2 * (PLANE + pixel))
    for slot in range(0, end, WIDTH):
        shares = load(notes, TEXEL + 2 * PLANE + slot)
        right, up = (shares & 255) | shares << 16, (shares >> 16) | (shares & -65536)
        (a, b), (c, d) = load_pairs(notes, PAIRS + 2 * slot), load_pairs(notes, PAIRS + 2 * (PLANE + slot))
        even, odd = _bilinear(a, b, c, d, right, up), _bilinear(a >> 8, b >> 8, c >> 8, d >> 8, right, up)
        store(notes, TEXEL + slot, even | odd << 8)


@inlined
def _in_texels(coordinate: Floats, size: Integers) -> Integers:
    """Return how far a coordinate lies past the first texel's centre, in 256ths of a texel and wrapped round."""
    fixed = integers(maximum(coordinate - floor(coordinate), 0.0) * floats(size << 8) + 0.5) - 128
    return where(fixed < 0, fixed + (size << 8), fixed)


@inlined
def _bilinear(a: Integers, b: Integers, c: Integers, d: Integers, right: Integers, up: Integers) -> Integers:
    """Mix the first and the third bytes of four texels."""
    bytes_ = 0x00FF00FF
    return mix_halves(mix_halves(a & bytes_, b & bytes_, right), mix_halves(c & bytes_, d & bytes_, right), up)
