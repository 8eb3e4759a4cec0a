"""Makes images of depth and of visuals, tile by tile, from the centre of each pixel."""

from typing import Any

import numpy as np

from bandstand.render.cells import clear, nearness_in
from bandstand.render.intersections import MESH, solid_span
from bandstand.render.rasterising import Window, copy_out, draw, next_tile
from bandstand.render.simd import (
    WIDTH,
    absolute,
    bits,
    floats,
    gather,
    integers,
    lane_numbers,
    load,
    maximum,
    minimum,
    read,
    store,
    store_where,
    where,
)
from bandstand.render.tables import (
    BOTTOM,
    EYE,
    LEFT,
    NEARNESS,
    NOTHING,
    RAYS,
    RIGHT,
    SEEN_SUBMESH,
    SPLIT,
    TOP,
    Canvas,
    DrawScene,
    View,
    cell_at,
)
from bandstand.render.tracing import shrunk, without_zeros
from bandstand.render.vectors import matrix, plus, times, triple
from bandstand.support.jit import inlined, lean_kernel


@lean_kernel
def measure_tiles(
    canvas: Canvas, depths: Any, turns: Any, scene: DrawScene, view: View, order: Any, images: Any
) -> None:
    """Make tiles until none is left. `depths` is room for one tile's, and an image that is not wanted is empty."""
    depth, visuals, visual_of = images
    while True:
        window, count = next_tile(view, turns)
        if count <= 0:
            return
        clear(canvas, view, count)
        draw(scene, view, order, canvas, window, np.int64(0))
        _unpack(view, canvas, depths, window)
        if depth.size:
            _round_off(scene, view, order, canvas, depths, window)
            copy_out(depths, depth, view, window)
        if visuals.size:
            for place in range(0, WIDTH * count, WIDTH):
                store(canvas.pixels, place, gather(visual_of, load(canvas.pixels, place) + 1))
            copy_out(canvas.pixels, visuals, view, window)


@inlined
def _unpack(view: View, canvas: Canvas, depths: Any, window: Window) -> None:
    """Write each pixel's submesh and z."""
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        v = floats(lane_numbers() + row)
        for column in range(view.width):
            cell = cell_at(view, row, column)
            if read(canvas.owners, cell) == SPLIT:
                slot = read(canvas.contents, cell)
                submeshes, nearness = load(canvas.marks, slot + SEEN_SUBMESH), load(canvas.values, slot + NEARNESS)
            else:
                submeshes, nearness = integers(read(canvas.owners, cell)), nearness_in(canvas, cell, floats(column), v)
            z = minimum(maximum(1.0 / nearness, view.near), view.far)
            store(canvas.pixels, WIDTH * cell, submeshes)
            store(depths, WIDTH * cell, where(submeshes == NOTHING, np.inf, z))


@inlined
def _round_off(scene: DrawScene, view: View, order: Any, canvas: Canvas, depths: Any, window: Window) -> None:
    """On a round solid, take z from the exact surface and not from the facets."""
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
                place = WIDTH * cell_at(view, row, column)
                here = load(canvas.pixels, place) == submesh
                if bits(here):
                    ray = without_zeros(shrunk(solid, plus(first_ray, times(rays[0], floats(column)))))
                    entry, leaving = solid_span(solid.kind, solid.stretch, eye, ray)
                    z = load(depths, place)
                    exact = where(absolute(entry - z) <= absolute(leaving - z), entry, leaving)
                    here &= (entry <= leaving) & (exact >= view.near) & (exact <= view.far)
                    store_where(here, depths, place, exact)
