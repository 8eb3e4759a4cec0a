"""The first stage of shading: where each pixel's surface is, which way it faces, and where it lies in its textures."""

from typing import Any

import numpy as np

from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C
from bandstand.render.material_columns import BAKED_APART, FIRST_LEVELS, NORMAL_MAP, REPEAT, TEXTURE_SIZE
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Mask,
    bits,
    first_lane,
    floats,
    load,
    maximum,
    read,
    reinterpret,
    store,
    store_where,
    where,
    write,
)
from bandstand.render.tables import (
    BITANGENT,
    COORDINATES,
    CORNER_NORMALS,
    CORNER_S,
    CORNER_T,
    DEPTH,
    FACET,
    GRADIENTS,
    GRADIENTS_SIZE,
    KEYS,
    NORMAL,
    PIXEL_U,
    PIXEL_V,
    PLANE,
    POSITION,
    RAYS,
    REMEMBERED,
    SECOND_COORDINATES,
    TANGENT,
    TRIANGLES,
    Canvas,
    DrawScene,
    ShadingTables,
    View,
)
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import (
    Triple,
    cross,
    dot,
    either,
    matrix,
    minus,
    normalised,
    plus,
    spread,
    store_triple,
    times,
    transposed,
    triple,
    turned,
)
from bandstand.support.jit import inlined

# A triangle's gradients. First come planes over the image, of three numbers each, for quantities that are divided by z.
# Then come the directions of its normal, and of rising s and t.
_NORMAL_X, _NORMAL_Y, _NORMAL_Z, _ONE, _S, _T, _SECOND_S, _SECOND_T, _FACET, _TANGENT, _BITANGENT = range(0, 33, 3)


@inlined
def interpolate(scene: DrawScene, shading: ShadingTables, view: View, canvas: Canvas, submesh: int, count: int) -> None:
    """Fill the planes of position, normals and texture coordinates for a batch of one submesh.

    The interpolation is perspective-correct: each quantity over z is a plane over the image.
    """
    scratch, materials, row = canvas.scratch, shading.materials, np.uint64(submesh)
    size, bumpy = (
        (materials[row, TEXTURE_SIZE], materials[row, TEXTURE_SIZE + 1]),
        materials[row, FIRST_LEVELS + NORMAL_MAP],
    )
    sets = int(size[0] > 0) + int(materials[row, BAKED_APART])
    for slot in range(0, WIDTH * count, WIDTH):
        u, v, triangles = (
            load(scratch, PIXEL_U + slot),
            load(scratch, PIXEL_V + slot),
            load(canvas.notes, TRIANGLES + slot),
        )
        normal, facet, depth, left = spread((0.0, 0.0, 0.0)), spread((0.0, 0.0, 0.0)), floats(0.0), 2**WIDTH - 1
        while left:  # once for each triangle that the cell shows
            triangle = read(canvas.notes, TRIANGLES + slot + first_lane(left))
            here = triangles == triangle
            left &= ~bits(here)
            start = _recall(scene, shading, view, canvas, submesh, triangle, (sets, bumpy > 0))
            x, y, w = (
                _three(scratch, start + _NORMAL_X),
                _three(scratch, start + _NORMAL_Y),
                _three(scratch, start + _NORMAL_Z),
            )
            normal = either(here, (_at(x, u, v), _at(y, u, v), _at(w, u, v)), normal)
            facet = either(here, _three(scratch, start + _FACET), facet)
            z = 1.0 / maximum(_at(_three(scratch, start + _ONE), u, v), 1e-7)
            depth = where(here, z, depth)
            for number in range(sets):
                place = _texture_place(scratch, start, start + _S + number * (_SECOND_S - _S), size, u, v, z)
                _merge(scratch, COORDINATES + number * (SECOND_COORDINATES - COORDINATES) + slot, here, place)
            if bumpy:
                _merge(scratch, TANGENT + slot, here, spread(_three(scratch, start + _TANGENT)))
                _merge(scratch, BITANGENT + slot, here, spread(_three(scratch, start + _BITANGENT)))
        store(scratch, DEPTH + slot, depth)
        store_triple(scratch, POSITION + slot, PLANE, times(ray_through(view, u, v), depth))
        store_triple(scratch, NORMAL + slot, PLANE, normalised(normal))
        store_triple(scratch, FACET + slot, PLANE, facet)


@inlined
def ray_through(view: View, u: Floats, v: Floats) -> Triple:
    """Return the rays through places in the image, in the world's axes and of length 1 along the optical axis."""
    return plus(times(view.rays[0], u), plus(times(view.rays[1], v), view.rays[2]))


@inlined
def _merge(scratch: Any, start: int, here: Mask, vector: Triple) -> None:
    store_where(here, scratch, start, vector[0])
    store_where(here, scratch, start + PLANE, vector[1])
    store_where(here, scratch, start + 2 * PLANE, vector[2])


@inlined
def _three(scratch: Any, start: int) -> Triple:
    return read(scratch, start), read(scratch, start + 1), read(scratch, start + 2)


@inlined
def _at(plane: Triple, u: Floats, v: Floats) -> Floats:
    return plane[0] * u + (plane[1] * v + plane[2])


@inlined
def _texture_place(scratch: Any, start: int, first: int, size: Any, u: Floats, v: Floats, z: Floats) -> Triple:
    """Return texture coordinates, and roughly the logarithm to base 2 of the texels that a step of one pixel passes."""
    over_s, over_t, nearness = _three(scratch, first), _three(scratch, first + 3), _three(scratch, start + _ONE)
    s, t, width, height = _at(over_s, u, v) * z, _at(over_t, u, v) * z, z * size[0], z * size[1]
    a, b = (over_s[0] - s * nearness[0]) * width, (over_t[0] - t * nearness[0]) * height
    c, d = (over_s[1] - s * nearness[1]) * width, (over_t[1] - t * nearness[1]) * height
    return s, t, floats(reinterpret(maximum(a * a + b * b, c * c + d * d))) * 2.0**-24 - 63.5


@inlined
def _recall(
    scene: DrawScene, shading: ShadingTables, view: View, canvas: Canvas, submesh: int, triangle: int, needs: Any
) -> Any:
    """Return where a triangle's gradients are, and work them out unless they are still there."""
    entry = (triangle + 97 * submesh) & (REMEMBERED - 1)
    key, start = KEYS + 2 * entry, GRADIENTS + GRADIENTS_SIZE * entry
    if read(canvas.notes, key) != submesh or read(canvas.notes, key + 1) != triangle:
        write(canvas.notes, key, submesh)
        write(canvas.notes, key + 1, triangle)
        _find_gradients(scene, shading, view, submesh, triangle, needs, canvas.scratch, start)
    return start


@inlined
def _find_gradients(
    scene: DrawScene,
    shading: ShadingTables,
    view: View,
    submesh: int,
    triangle: int,
    needs: Any,
    scratch: Any,
    start: int,
) -> None:
    """Write a triangle's gradients. `needs` is how many sets of texture coordinates, and whether tangents too.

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
    for axis in range(3):
        _keep(scratch, start + 3 * axis, turned(weights, times(turned(normals, world_from_shape[axis]), side)))
    _keep(scratch, start + _ONE, turned(weights, (1.0, 1.0, 1.0)))
    for index in range(2 * needs[0]):
        repeat = np.float64(shading.materials[np.uint64(submesh), np.uint64(REPEAT + (index & 1))])
        at_corners = times(triple(shading.attributes, triangle, CORNER_S + 3 * index), repeat)
        _keep(scratch, start + _S + 3 * index, turned(weights, at_corners))

    first, second = turned(world_from_shape, minus(b, a)), turned(world_from_shape, minus(c, a))
    facet = cross(first, second)
    _keep(scratch, start + _FACET, times(facet, side / np.sqrt(dot(facet, facet))))
    if needs[1]:
        s, t = triple(shading.attributes, triangle, CORNER_S), triple(shading.attributes, triangle, CORNER_T)
        area = (s[1] - s[0]) * (t[2] - t[0]) - (s[2] - s[0]) * (t[1] - t[0])
        turn = 1 / area if area else 0.0
        _keep(scratch, start + _TANGENT, times(minus(times(first, t[2] - t[0]), times(second, t[1] - t[0])), turn))
        _keep(scratch, start + _BITANGENT, times(minus(times(second, s[1] - s[0]), times(first, s[2] - s[0])), turn))


@inlined
def _keep(scratch: Any, start: int, vector: Triple) -> None:
    write(scratch, start, vector[0])
    write(scratch, start + 1, vector[1])
    write(scratch, start + 2, vector[2])


@inlined
def _corner(scene: DrawScene, triangle: int, first: int, eye: Triple) -> Triple:
    start, corners = 9 * WIDTH * (triangle >> 3) + WIDTH * first + (triangle & 7), scene.corners
    return minus((read(corners, start), read(corners, start + WIDTH), read(corners, start + 2 * WIDTH)), eye)
