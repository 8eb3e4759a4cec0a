"""Shadows, from virtual shadow maps.

What a light sees is cut into small square pages, at any power of two of fineness. A pixel takes the fineness that suits
its distance, and a page is traced with rays when one first needs it. It is kept until something that it sees moves. A
page depends only on where things are now, so neither the threads nor the images before change a result.

A directional light sees along its direction. A point or spot light sees through the six faces of a cube.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.render.bvh import LOW, MINUS_HIGH
from bandstand.render.cutouts import in_holes
from bandstand.render.material_columns import CLEARANCE
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Integers,
    absolute,
    acquire,
    bits,
    first_lane,
    floats,
    floor,
    gather,
    gather_pairs,
    integers,
    lane,
    lane_numbers,
    load,
    maximum,
    minimum,
    reinterpret,
    release,
    sqrt,
    store,
    take_turn,
    where,
)
from bandstand.render.tables import DEPTH, DIRECTIONAL, FACET, PLANE, POSITION, STRENGTH, Canvas, ShadingTables, View
from bandstand.render.tracing import follow
from bandstand.render.vectors import (
    Triple,
    dot,
    either,
    load_triple,
    matrix,
    minus,
    plus,
    spread,
    taxicab,
    times,
    triple,
    turned,
)
from bandstand.support.jit import inlined, lean_kernel

SIDE = 32
"""The texels along a page. The outer ones repeat its neighbours', so that a filter never leaves it."""
_INNER = SIDE - 2
FREE = -1

KEY_LIGHT, KEY_MASK, KEY_VIEW, KEY_TEXEL, KEY_X, KEY_Y, KEY_SIZE = range(7)
"""A page's name: its light, the camera's mask, a face or an anchor, the bits of its texels' size, and its place."""
BEAM_ORIGIN, BEAM_AXIS, BEAM_RADIUS, BEAM_SPREAD, BEAM_SIZE = 0, 3, 6, 7, 8
"""A cone that holds all of a page's rays, in the world."""
LIGHT_ORIGIN = 9
"""The column of `Pages.frames` that follows its three axes."""

_ANCHOR = 64.0
"""A directional light's pages are measured from the camera's nearest corner in a grid of this size."""
_CLOSEST = 0.7
"""Texels get no finer nearer than this, in metres. A robot's own shadow moves, and is traced anew for each image."""
_MOST_STRETCH = 4.0
"""Texels are larger on a surface that is seen at a slant, so that they cover as many pixels, up to this factor."""
_LIFT = 0.6
"""How many texels a point is lifted off its surface, so that it does not shadow itself."""
_LEAD = 2.0
"""How many texels nearer to the light a caster must be, so that the two sides of a crease do not shadow each other."""
_BEND = 0.25
"""Neighbours that bend by less than this share of a texel lie in a plane."""
_MOST_HOLES = 12
"""A ray ends at the next surface after it has passed so many holes in textures."""
_NEAREST_CASTER = 0.01
_FARTHEST_CASTER = 1e7


class Pages(NamedTuple):
    """The pages of all lights, which the threads share."""

    texels: NDArray[np.float32]
    """Greater for what is nearer to the light: minus its distance, or on a cube's face 1 / z.

    The last bit of each is set if it lies in a plane with its eight neighbours.
    """
    keys: NDArray[np.int32]
    beams: NDArray[np.float64]
    table: NDArray[np.int32]
    """A hash table of pages, with linear probing."""
    unused: NDArray[np.int32]
    """The pages that are free, and then `FREE`."""
    taken: NDArray[np.int64]
    """How many of those have been given out."""
    wanted: NDArray[np.bool_]
    """Whether each page has been looked up lately."""
    frames: NDArray[np.float64]
    """For each light, the axes along which it sees x, y and depth, and where its rays start."""


@inlined
def cast_shadows(
    shadows: Any, shading: ShadingTables, view: View, canvas: Canvas, material: int, index: int, spare: int, count: int
) -> None:
    """Dim a light's strength where it is shadowed. `spare` is this thread's page for when all others are taken."""
    (pages, casters, cutouts), scratch, light = shadows, canvas.scratch, shading.lights[index]
    parallel, axes = light.kind == DIRECTIONAL, matrix(pages.frames, index, 0)
    eye = turned(axes, minus(view.eye, triple(pages.frames, index, LIGHT_ORIGIN)))
    anchor = (np.rint(eye[0] / _ANCHOR) * parallel, np.rint(eye[1] / _ANCHOR) * parallel)
    eye, anchor_code = (
        minus(eye, (anchor[0] * _ANCHOR, anchor[1] * _ANCHOR, 0.0)),
        int(anchor[0]) * 40_503 + int(anchor[1]),
    )
    clearance = shading.materials[np.uint64(material), CLEARANCE] + 2e-4
    page, last = 0, (np.int32(0), np.int32(0), np.int32(0), np.int32(0))
    for slot in range(0, WIDTH * count, WIDTH):
        strength = load(scratch, STRENGTH + slot)
        left = bits(strength > 0.0)
        if not left:
            continue
        position, facet, z = (
            load_triple(scratch, POSITION + slot, PLANE),
            load_triple(scratch, FACET + slot, PLANE),
            load(scratch, DEPTH + slot),
        )
        stretch = minimum(sqrt(maximum(0.5 * z / absolute(dot(position, facet)), 1.0)), _MOST_STRETCH)
        size = maximum(z * stretch, _CLOSEST) * view.grain
        facet, point = turned(axes, facet), plus(turned(axes, position), eye)
        point = plus(point, times(facet, _LIFT * size + clearance + 4e-6 * taxicab(point)))
        if parallel:
            faces, slant = integers(anchor_code), 1.0 / minimum(facet[2], -0.02)
            x, y, nearness = point[0], point[1], -point[2]
            clear_of = nearness + _LEAD * size
        else:
            faces, point, facet = _on_cube(point, facet)
            nearness, slant = 1.0 / point[2], 1.0 / minimum(dot(point, facet), -0.02 * point[2])
            x, y, size = point[0] * nearness, point[1] * nearness, minimum(size * nearness, 1 / 64)
            clear_of = nearness * (1.0 + _LEAD * size)
        texel = reinterpret(maximum(size, 2.0**-16) * 1.414) & 0x7F800000
        per_texel, slant = reinterpret(0x7F000000 - texel), slant * reinterpret(texel)
        (page_x, column, right), (page_y, row, up) = _in_pages(x * per_texel), _in_pages(y * per_texel)

        corners = integers(0)
        while left:  # once for each page that the cell needs
            first = first_lane(left)
            key = lane(faces, first), lane(texel, first), lane(page_x, first), lane(page_y, first)
            here = (faces == key[0]) & (texel == key[1]) & (page_x == key[2]) & (page_y == key[3])
            left &= ~bits(here)
            if key != last:
                last, (page, entry) = key, _find(pages, (np.int32(index), np.int32(view.mask), *key))
                if page == FREE:
                    page = _trace(
                        pages,
                        casters,
                        (cutouts, shading.levels, shading.texels),
                        canvas,
                        (np.int32(index), np.int32(view.mask), *key),
                        entry,
                        (parallel, anchor, spare),
                    )
                pages.wanted[np.uint64(page)] = True
            corners = where(here, page * SIDE * SIDE + row * SIDE + column, corners)
            if page == spare or not left:  # the next page may take its place
                clear = _filtered(
                    pages.texels, corners, (nearness, clear_of), (facet[0] * slant, facet[1] * slant), right, up
                )
                strength *= where(corners > 0, light.in_shadow + (1 - light.in_shadow) * clear, 1.0)
                corners = integers(0)
        store(scratch, STRENGTH + slot, strength)


@inlined
def _on_cube(point: Triple, normal: Triple) -> tuple[Integers, Triple, Triple]:
    """Return the face through which each point is seen, and it and its normal with that face's axis last."""
    x, y, z = absolute(point[0]), absolute(point[1]), absolute(point[2])
    by_x, by_y = (x > y) & (x > z), y > z
    point = either(by_x, (point[1], point[2], point[0]), either(by_y, (point[2], point[0], point[1]), point))
    normal = either(by_x, (normal[1], normal[2], normal[0]), either(by_y, (normal[2], normal[0], normal[1]), normal))
    back = point[2] < 0.0
    faces = where(by_x, 0, where(by_y, 2, 4)) + where(back, 1, 0)
    return faces, (point[0], point[1], absolute(point[2])), (normal[0], normal[1], where(back, -normal[2], normal[2]))


@inlined
def _in_pages(place: Floats) -> tuple[Integers, Integers, Floats]:
    """Return the page of a place in texels, the first of three texels round it there, and how far it is off centre."""
    place = minimum(maximum(place, -1e6), 1e6)
    nearest = floor(place + 0.5)
    page = floor((nearest + 0.5) * (1 / _INNER))
    return integers(page), integers(nearest - page * _INNER), place - nearest


@inlined
def _filtered(texels: Any, corners: Integers, limits: Any, slopes: Any, right: Floats, up: Floats) -> Floats:
    """Return the share of 3×3 texels, by a quadratic B-spline, that hold no caster.

    `limits` are the point's nearness and the least that a caster has. A caster also lies before the surface's plane.
    """
    (nearness, least), centre = limits, gather(texels, corners + (SIDE + 1))
    middle, clear = nearness - slopes[0] * right - slopes[1] * up, floats(0.0)
    if not bits((reinterpret(centre) & 1 == 0) & (corners > 0)):
        return where(centre > maximum(middle, least), 0.0, 1.0)
    across, along, middle = _spline(right), _spline(up), middle - slopes[1]
    for row in range(3):
        start = corners + SIDE * row
        (a, b), c = gather_pairs(texels, start), gather(texels, start + 2)
        lit = where(a > maximum(middle - slopes[0], least), 0.0, across[0])
        lit += where(b > maximum(middle, least), 0.0, across[1])
        clear += along[row] * (lit + where(c > maximum(middle + slopes[0], least), 0.0, across[2]))
        middle += slopes[1]
    return clear


@inlined
def _spline(offset: Floats) -> Triple:
    return 0.5 * (0.5 - offset) * (0.5 - offset), 0.75 - offset * offset, 0.5 * (0.5 + offset) * (0.5 + offset)


@inlined
def _find(pages: Pages, key: Any) -> tuple[Any, int]:
    """Return the page that has a key, or else `FREE`, and the entry of the table where it belongs."""
    entry = 0
    for part in key:
        entry = (entry + part) * 0x2545F4914F6CDD1D
        entry ^= entry >> 29
    while True:
        entry &= len(pages.table) - 1
        page, same = np.int64(acquire(pages.table, entry)), True
        if page == FREE:
            return page, entry
        for column in range(KEY_SIZE):
            same &= pages.keys[np.uint64(page), column] == key[column]
        if same:
            return page, entry
        entry += 1


@inlined
def _trace(pages: Pages, casters: Any, holes: Any, canvas: Canvas, key: Any, entry: int, setting: Any) -> Any:
    """Make a page, enter it in the table, and return it. If two threads make the same at once, either will do."""
    parallel, anchor, spare = setting
    page: Any = np.int64(pages.unused[min(take_turn(pages.taken), len(pages.unused) - 1)])
    page = spare if page == FREE else page
    texel = np.float64(lane(reinterpret(integers(key[KEY_TEXEL])), 0))
    left, bottom = (key[KEY_X] * _INNER - 1) * texel, (key[KEY_Y] * _INNER - 1) * texel
    (x_axis, y_axis, axis), origin = (
        matrix(pages.frames, key[KEY_LIGHT], 0),
        triple(pages.frames, key[KEY_LIGHT], LIGHT_ORIGIN),
    )
    if parallel:
        origin = plus(
            origin, plus(times(x_axis, left + anchor[0] * _ANCHOR), times(y_axis, bottom + anchor[1] * _ANCHOR))
        )
        corner = axis
    else:
        axes, turn = (x_axis, y_axis, axis), key[KEY_VIEW] >> 1
        x_axis, y_axis, axis = (
            axes[(turn + 1) % 3],
            axes[(turn + 2) % 3],
            times(axes[turn], 1.0 - 2.0 * (key[KEY_VIEW] & 1)),
        )
        corner = plus(axis, plus(times(x_axis, left), times(y_axis, bottom)))

    for start in range(0, SIDE * SIDE, WIDTH):
        x, y = floats(lane_numbers() + (start & (SIDE - 1))) * texel, start // SIDE * texel
        offset = plus(times(x_axis, x), times(y_axis, y))
        direction = spread(corner) if parallel else plus(corner, offset)
        length = sqrt(dot(direction, direction))
        offset = offset if parallel else spread((0.0, 0.0, 0.0))
        distance = _first_hit(casters, holes, canvas, origin, offset, times(direction, 1.0 / length), key[KEY_MASK])
        store(pages.texels, page * SIDE * SIDE + start, -distance if parallel else length / distance)
    _mark_planes(pages.texels, page * SIDE * SIDE, _BEND * texel, parallel)

    if page != spare:
        half = (SIDE - 1) / 2 * texel
        middle = times(plus(x_axis, y_axis), half)
        origin, axis = (plus(origin, middle), axis) if parallel else (origin, plus(corner, middle))
        beam = *origin, *times(axis, 1 / np.sqrt(dot(axis, axis))), 1.5 * half * parallel, 1.6 * half * (not parallel)
        for column in range(BEAM_SIZE):
            pages.beams[page, column] = beam[column]
        for column in range(KEY_SIZE):
            pages.keys[page, column] = key[column]
        release(pages.table, entry, page)
    return page


@inlined
def _first_hit(
    casters: Any, holes: Any, canvas: Canvas, origin: Triple, offset: Triple, direction: Triple, mask: int
) -> Floats:
    """Return how far rays go before they meet anything but a hole in a texture."""
    distance, far = floats(0.0), floats(_FARTHEST_CASTER)
    for _ in range(_MOST_HOLES + 1):
        start = plus(offset, times(direction, distance))
        step, targets, triangles = follow(
            casters, canvas.stack, origin, start, direction, _NEAREST_CASTER, far, mask, False
        )
        distance += maximum(step, 0.0)
        passing = in_holes(casters, holes, origin, plus(offset, times(direction, distance)), targets, triangles)
        if not bits(passing):
            break
        far = where(passing, _FARTHEST_CASTER, -1.0)
    return distance


@inlined
def _mark_planes(texels: Any, first: int, bend: float, parallel: bool) -> None:
    """Set the last bit of each inner texel of a page whose second differences are all small, and clear the others'."""
    for start in range(SIDE, SIDE * (SIDE - 1), WIDTH):
        centre, columns = load(texels, first + start), lane_numbers() + (start & (SIDE - 1))
        flat, most = (columns > 0) & (columns < SIDE - 1), floats(bend) if parallel else centre * bend
        for step in (1, SIDE - 1, SIDE, SIDE + 1):
            flat &= (
                absolute(load(texels, first + start - step) + load(texels, first + start + step) - 2.0 * centre) < most
            )
        store(texels, first + start, reinterpret(reinterpret(centre) & -2 | where(flat, 1, 0)))


@lean_kernel
def forget(pages: Pages, first: int, stale: Any, moved: Any, crowded: bool) -> None:
    """Free the pages of `stale` lights and those that may see some boxes, and if `crowded` those not lately wanted.

    `moved` has a column for each box, in whole packets, and the rows of `bvh`'s. The pages before `first` are spares.
    """
    for entry in range(0, len(pages.table), WIDTH):
        store(pages.table, entry, FREE)
    free = 0
    for page in range(first, len(pages.keys)):
        keys = pages.keys
        light = keys[page, KEY_LIGHT]
        if light == FREE or stale[light] or (crowded and not pages.wanted[page]) or _sees(pages.beams, page, moved):
            keys[page, KEY_LIGHT], pages.unused[free] = FREE, page
            free += 1
        else:
            key = light, keys[page, 1], keys[page, 2], keys[page, 3], keys[page, 4], keys[page, 5]
            pages.table[_find(pages, key)[1]] = page
        pages.wanted[page] &= not crowded
    for index in range(free, len(pages.unused)):
        pages.unused[index] = FREE
    pages.taken[0] = 0


@inlined
def _sees(beams: Any, page: int, moved: Any) -> bool:
    """Tell whether a page's cone may touch any box. The separating axis runs from its own to the box's centre."""
    origin, axis, stride = triple(beams, page, BEAM_ORIGIN), spread(triple(beams, page, BEAM_AXIS)), moved.shape[1]
    for start in range(0, stride, WIDTH):
        low, minus_high = (
            load_triple(moved, LOW * stride + start, stride),
            load_triple(moved, MINUS_HIGH * stride + start, stride),
        )
        half, centre = times(plus(low, minus_high), -0.5), minus(times(minus(low, minus_high), 0.5), origin)
        along = dot(centre, axis)
        aside = minus(centre, times(axis, along))
        distance = sqrt(dot(aside, aside))
        radius = beams[page, BEAM_RADIUS] + beams[page, BEAM_SPREAD] * maximum(along + taxicab(half), 0.0)
        radius += 1e-5 * (taxicab(centre) + taxicab(low))
        extent = dot(half, (absolute(aside[0]), absolute(aside[1]), absolute(aside[2])))
        if bits(~(distance * (distance - radius) > extent)):
            return True
    return False
