"""Renders an image tile by tile: rasterises, reads off depth and visuals, and shades.

Translucent surfaces are painted by depth peeling (Everitt 2001), which needs no sorting: wherever something still shows
through, the tile is drawn again behind what has been painted.
"""

from typing import Any

import numpy as np

from bandstand.render.interpolating import interpolate, sample
from bandstand.render.intersections import MESH, solid_span
from bandstand.render.lighting import cast_shadows, finish, paint_sky, shine
from bandstand.render.rasterising import LAYERS, TIE, Window, draw
from bandstand.render.simd import (
    WIDTH,
    absolute,
    bits,
    floats,
    gather,
    lane_numbers,
    load,
    maximum,
    minimum,
    store,
    take_turn,
    transpose,
    where,
)
from bandstand.render.tables import (
    BATCH,
    BOTTOM,
    COLUMNS,
    EYE,
    KEYS,
    LEFT,
    LIT,
    NOTES_SIZE,
    NOTHING,
    PLANE,
    RAYS,
    RIGHT,
    TILE,
    TOP,
    Canvas,
    DrawScene,
    ShadingTables,
    View,
    column_at,
)
from bandstand.render.tracing import shrunk, without_zeros
from bandstand.render.vectors import matrix, plus, times, triple
from bandstand.support.jit import inlined, lean_kernel

_UNPAINTED = -(1 << 24)


@lean_kernel
def render_tiles(
    canvas: Canvas, turns: Any, scene: DrawScene, view: View, order: Any, images: Any, shading: Any, casters: Any
) -> None:
    """Make tiles until none is left. An image that is not wanted is empty.

    Without `shading` there is no colour and without `casters` no shadow, and the code for them is not even compiled.
    """
    color, depth, visuals, visual_of = images
    for key in range(KEYS, NOTES_SIZE, WIDTH):
        store(canvas.notes, key, NOTHING)
    while True:
        top = TILE * take_turn(turns)
        if top >= view.height:
            return
        window = (np.int64(0), view.width - 1, top, min(top + TILE, view.height) - 1)
        size = view.width * (window[BOTTOM] + 1 - top)
        for place in range(0, size, WIDTH):
            store(canvas.nearness, place, 1 / view.far)
            store(canvas.submeshes, place, NOTHING)
        draw(scene, view, order, canvas, window, np.int64(0))
        if depth.size:
            _measure(scene, view, order, canvas, window)
            _copy_out(canvas.ceilings, depth, view, window)
        if visuals.size:
            for place in range(0, size, WIDTH):
                store(canvas.colors, place, gather(visual_of, load(canvas.submeshes, place) + 1))
            _copy_out(canvas.colors, visuals, view, window)
        if shading is not None:
            for place in range(0, size, WIDTH):
                store(canvas.colors, place, _UNPAINTED)
            open_window = window
            for layer in range(1, LAYERS + 2):
                _paint(scene, shading, casters, view, canvas, open_window)
                open_window = _peel(view, canvas, open_window)
                if open_window[LEFT] > open_window[RIGHT]:
                    break
                draw(scene, view, order, canvas, open_window, layer)
            _copy_out(canvas.colors, color, view, window)


@inlined
def _copy_out(plane: Any, image: Any, view: View, window: Window) -> None:
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        for column in range(0, view.width, WIDTH):
            transpose(plane, column_at(view, row, column), image, row * view.width + column, view.width)


@lean_kernel
def _measure(scene: DrawScene, view: View, order: Any, canvas: Canvas, window: Window) -> None:
    """Put z into the plane of ceilings. On a round solid, take it from the exact surface and not from the facets."""
    for place in range(0, view.width * (window[BOTTOM] + 1 - window[TOP]), WIDTH):
        z = minimum(maximum(1.0 / load(canvas.nearness, place), view.near), view.far)
        store(canvas.ceilings, place, where(load(canvas.submeshes, place) == NOTHING, np.inf, z))
    for submesh in order:
        solid, covered = scene.submeshes[submesh], scene.windows
        if solid.kind == MESH:
            continue
        eye, rays = shrunk(solid, triple(scene.projections, submesh, EYE)), matrix(scene.projections, submesh, RAYS)
        for row in range(
            max(covered[submesh, TOP] & -WIDTH, window[TOP]), min(covered[submesh, BOTTOM], window[BOTTOM]) + 1, WIDTH
        ):
            first_ray = plus(times(rays[1], floats(lane_numbers() + row)), rays[2])
            for column in range(covered[submesh, LEFT], covered[submesh, RIGHT] + 1):
                place = column_at(view, row, column)
                here = load(canvas.submeshes, place) == submesh
                if bits(here):
                    ray = without_zeros(shrunk(solid, plus(first_ray, times(rays[0], floats(column)))))
                    entry, leaving = solid_span(solid.kind, solid.stretch, eye, ray)
                    z = load(canvas.ceilings, place)
                    exact = where(absolute(entry - z) <= absolute(leaving - z), entry, leaving)
                    here &= (entry <= leaving) & (exact >= view.near) & (exact <= view.far)
                    store(canvas.ceilings, place, where(here, exact, z))


@inlined
def _paint(scene: DrawScene, shading: ShadingTables, casters: Any, view: View, canvas: Canvas, window: Window) -> None:
    """Blend in what is drawn, and the sky where nothing is."""
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        count = np.int64(0)
        for column in range(window[LEFT], window[RIGHT] + 1):
            empty = load(canvas.submeshes, column_at(view, row, column)) == NOTHING
            if bits(empty):
                paint_sky(shading.sky, view, canvas, row, column, empty)
            if bits(~empty):
                canvas.notes[COLUMNS + count] = column
                count += 1
            if count == BATCH or column == window[RIGHT]:
                _shade(scene, shading, casters, view, canvas, row, count)
                count = np.int64(0)


@inlined
def _shade(
    scene: DrawScene, shading: ShadingTables, casters: Any, view: View, canvas: Canvas, row: int, count: Any
) -> None:
    textured = interpolate(scene, shading, view, canvas, row, count)
    if textured:
        sample(shading, canvas, count)
    for place in range(LIT, LIT + 6 * PLANE, WIDTH):  # the planes of gloss follow
        store(canvas.scratch, place, 0.0)
    for light in range(len(shading.lights)):
        shadowed = shading.lights[light].shadows
        if casters is not None:  # noqa: SIM102 (Numba prunes only a test that stands alone)
            if shadowed:
                cast_shadows(casters, shading, view, canvas, light, row, count)
        shine(shading, view, canvas, light, shadowed, count)
    finish(shading, view, canvas, row, textured, count)


@inlined
def _peel(view: View, canvas: Canvas, window: Window) -> Window:
    """Return the part of a window in which something still shows through, and clear it for the next layer."""
    left, right = window[RIGHT] + 1, window[LEFT] - 1
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        for column in range(window[LEFT], window[RIGHT] + 1):
            if bits(load(canvas.colors, column_at(view, row, column)) >> 24 != 0):
                left, right = min(left, column), max(right, column)
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        for place in range(column_at(view, row, left), column_at(view, row, right + 1), WIDTH):
            store(canvas.ceilings, place, load(canvas.nearness, place) * (1 - 3 * TIE))
            store(canvas.nearness, place, where(load(canvas.colors, place) >> 24 != 0, 1 / view.far, np.inf))
            store(canvas.submeshes, place, NOTHING)
    return left, right, window[TOP], window[BOTTOM]
