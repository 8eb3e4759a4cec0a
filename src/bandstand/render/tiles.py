"""Makes a colour image tile by tile: rasterises, sorts the fragments by submesh, and shades them in batches.

Translucent surfaces are painted by depth peeling (Everitt 2001), which needs no sorting: wherever something still shows
through, the tile is drawn again behind what has been painted.
"""

from typing import Any

import numpy as np

from bandstand.render.cells import TIE, clear
from bandstand.render.fragments import FAINTEST, collect, next_batch
from bandstand.render.interpolating import interpolate, ray_through
from bandstand.render.lighting import glow, illuminate, shine
from bandstand.render.material_columns import ALBEDO_MAP, BAKED_APART, DETAILED, ENVIRONMENT_MAP, LIGHT_MAP, LIGHTING
from bandstand.render.painting import packed, paint
from bandstand.render.physical_lighting import IRRADIANCE, has_map, mirror, prepare, shine_physically
from bandstand.render.rasterising import LAYERS, Window, copy_out, draw, next_tile
from bandstand.render.sampling import in_surroundings, sample
from bandstand.render.shadow_pages import cast_shadows
from bandstand.render.simd import WIDTH, bits, first_lane, floats, load, read, store, where, write
from bandstand.render.tables import (
    BOTTOM,
    CEILING,
    COORDINATES,
    FARTHEST,
    KEYS,
    LEFT,
    NEARNESS,
    NOTHING,
    PIXEL_U,
    PIXEL_V,
    PLANE,
    RIGHT,
    SECOND_COORDINATES,
    SEEN_SUBMESH,
    SEEN_TRIANGLE,
    SPLIT,
    SUMS,
    TEXELS,
    THIRD_COORDINATES,
    THROUGH,
    TOP,
    Canvas,
    DrawScene,
    Fragments,
    ShadingTables,
    View,
    cell_at,
    planes_at,
)
from bandstand.render.vectors import load_triple, normalised, store_triple
from bandstand.support.jit import inlined, lean_kernel, spliced


@lean_kernel
def paint_tiles(
    canvas: Canvas,
    fragments: Fragments,
    thread: int,
    turns: Any,
    scene: DrawScene,
    view: View,
    order: Any,
    image: Any,
    shading: ShadingTables,
    shadows: Any,
) -> None:
    """Make tiles until none is left. Without `shadows`, the code for them is not even compiled."""
    for key in range(KEYS, TEXELS, WIDTH):
        store(canvas.notes, key, NOTHING)
    while True:
        window, cells = next_tile(view, turns)
        if cells <= 0:
            return
        clear(canvas, view, cells)
        open_window = window
        for layer in range(LAYERS + 1):
            draw(scene, view, order, canvas, open_window, layer)
            collect(view, canvas, fragments, open_window, layer == 0)
            for rank in range(-1, len(order)):
                submesh = order[rank] if rank >= 0 else NOTHING
                material = submesh if rank >= 0 else len(shading.materials) - 1
                while read(fragments.latest, submesh + 1) >= 0:
                    stride = 1 if shading.materials[material, DETAILED] else view.stride
                    count = next_batch(view, canvas, fragments, submesh, stride)
                    lit = _start_batch(scene, shading, view, canvas, submesh, material, count)
                    for light in range(len(shading.lights) if lit else 0):
                        if not illuminate(shading, view, canvas, light, count):
                            continue
                        if shadows is not None:  # noqa: SIM102 (Numba prunes only a test that stands alone)
                            if shading.lights[light].shadows:
                                cast_shadows(shadows, shading, view, canvas, material, light, 1 + thread, count)
                        if shading.physical:
                            shine_physically(shading, canvas, material, light, count)
                        else:
                            shine(shading, canvas, material, light, count)
                    paint(shading, view, canvas, material, rank >= 0, count)
            open_window = _resolve(view, canvas, open_window, shading.physical)
            if open_window[LEFT] > open_window[RIGHT]:
                break
        copy_out(canvas.pixels, image, view, window)


@spliced
def _start_batch(
    scene: DrawScene, shading: ShadingTables, view: View, canvas: Canvas, submesh: int, material: int, count: int
) -> bool:
    """Do all for a batch that needs no lamp, and return whether lamps light it."""
    scratch, lit = canvas.scratch, shading.materials[material, LIGHTING] > 0
    if submesh != NOTHING:
        interpolate(scene, shading, view, canvas, submesh, count)
    elif has_map(shading, material, ALBEDO_MAP):
        for slot in range(0, WIDTH * count, WIDTH):
            ray = normalised(ray_through(view, load(scratch, PIXEL_U + slot), load(scratch, PIXEL_V + slot)))
            store_triple(scratch, COORDINATES + slot, PLANE, in_surroundings(ray, floats(0.0)))
    for number in range(ENVIRONMENT_MAP):
        if has_map(shading, material, number):
            apart = number == LIGHT_MAP and shading.materials[material, BAKED_APART] > 0
            sample(shading, canvas, material, number, SECOND_COORDINATES if apart else COORDINATES, number, count)
    if not (lit and shading.physical):
        glow(shading, canvas, material, count)
        return bool(lit)
    prepare(shading, canvas, material, count)
    if has_map(shading, material, ENVIRONMENT_MAP):
        for plane, source in (ENVIRONMENT_MAP, SECOND_COORDINATES), (IRRADIANCE, THIRD_COORDINATES):
            sample(shading, canvas, material, ENVIRONMENT_MAP, source, plane, count)
        mirror(shading, canvas, material, count)
    return True


@inlined
def _resolve(view: View, canvas: Canvas, window: Window, physical: bool) -> Window:
    """Give the split cells of a window their colours so far, and return the part in which something shows through.

    Those samples are cleared for the next layer, and all others are closed to it.
    """
    left, right = window[RIGHT] + 1, window[LEFT] - 1
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        for column in range(window[LEFT] & -WIDTH, window[RIGHT] + 1, WIDTH):
            cell = cell_at(view, row, column)
            store(canvas.planes, planes_at(cell) + FARTHEST, np.inf)
            split = bits(load(canvas.owners, cell) == SPLIT)
            while split:
                step = first_lane(split)
                split &= split - 1
                slot = read(canvas.contents, cell + step)
                store(
                    canvas.pixels,
                    WIDTH * (cell + step),
                    packed(load_triple(canvas.values, slot + SUMS, WIDTH), physical),
                )
                if _reopen(view, canvas, slot):
                    left, right = min(left, column + step), max(right, column + step)
                    write(canvas.planes, planes_at(cell + step) + FARTHEST, 1 / view.far)
    return left, right, window[TOP], window[BOTTOM]


@inlined
def _reopen(view: View, canvas: Canvas, slot: int) -> bool:
    """Tell whether anything shows through a slot's samples, and if so make it ready for the next layer."""
    places, showing = range(slot, slot + WIDTH * view.samples, WIDTH), 0
    for place in places:
        showing |= bits(load(canvas.values, place + THROUGH) > FAINTEST)
    if showing:
        for place in places:
            shows = load(canvas.values, place + THROUGH) > FAINTEST
            store(canvas.values, place + CEILING, load(canvas.values, place + NEARNESS) * (1 - 3 * TIE))
            store(canvas.values, place + NEARNESS, where(shows, 1 / view.far, np.inf))
            store(canvas.marks, place + SEEN_SUBMESH, NOTHING)
            store(canvas.marks, place + SEEN_TRIANGLE, 0)
    return showing != 0
