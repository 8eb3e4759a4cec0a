"""The last stage of shading: fog, the texture, and the blending of a batch into its tile."""

import numpy as np

from bandstand.render.fragments import covered_lanes
from bandstand.render.material_columns import ALBEDO_MAP, ALPHA_CUTOFF, FIRST_LEVELS, OPACITY
from bandstand.render.sampling import texels_at
from bandstand.render.simd import WIDTH, Floats, Integers, floats, integers, load, read, store, where
from bandstand.render.simd_pow import exp2
from bandstand.render.srgb import channel, encoded, linear_color, stored_color
from bandstand.render.tables import (
    CLEAR,
    COVERED,
    DEPTH,
    GLOSS,
    LINEAR_FOG,
    LIT,
    PLANE,
    SPANS,
    SQUARED_FOG,
    SUMS,
    TARGETS,
    THROUGH,
    Canvas,
    Haze,
    ShadingTables,
    View,
)
from bandstand.render.vectors import Triple, load_triple, minus, plus, product, share_of, store_triple, times
from bandstand.support.jit import inlined

_LOG2_E = 1.442695


@inlined
def paint(shading: ShadingTables, view: View, canvas: Canvas, material: int, foggy: bool, count: int) -> None:
    """Colour the cells of a batch. Between those of a run that were lit, the light is interpolated."""
    scratch, notes, materials, row = canvas.scratch, canvas.notes, shading.materials, np.uint64(material)
    textured, opacity, cutoff = (
        materials[row, FIRST_LEVELS + ALBEDO_MAP] > 0,
        materials[row, OPACITY],
        materials[row, ALPHA_CUTOFF],
    )
    if foggy and shading.haze.kind != CLEAR:
        for slot in range(0, WIDTH * count, WIDTH):
            clearness = clearness_at(shading.haze, load(scratch, DEPTH + slot))
            shiny, fog = load_triple(scratch, GLOSS + slot, PLANE), times(shading.haze.color, 1.0 - clearness)
            store_triple(scratch, LIT + slot, PLANE, times(load_triple(scratch, LIT + slot, PLANE), clearness))
            store_triple(scratch, GLOSS + slot, PLANE, plus(times(shiny, clearness), fog))

    texel = 0
    for index in range(count):
        slot, cell, span = WIDTH * index, read(notes, TARGETS + index), read(notes, SPANS + index)
        matt, shiny = load_triple(scratch, LIT + slot, PLANE), load_triple(scratch, GLOSS + slot, PLANE)
        per_cell, covered = np.float32(1) / np.float32(span), read(notes, COVERED + index)
        matt_step = times(minus(load_triple(scratch, LIT + slot + WIDTH, PLANE), matt), per_cell)
        shiny_step = times(minus(load_triple(scratch, GLOSS + slot + WIDTH, PLANE), shiny), per_cell)
        for target in range(cell, cell + span):
            color, texels = matt, integers(-1)
            if textured:
                texels = texels_at(canvas, ALBEDO_MAP, texel)
                color = product(matt, linear_color(texels) if shading.physical else stored_color(texels))
            color = _clamped(plus(color, shiny))
            if covered:
                alpha = channel(texels, 3) if cutoff < 0 else where(channel(texels, 3) >= cutoff, 1.0, 0.0)
                _blend(view, canvas, read(canvas.contents, target), covered, color, alpha * opacity)
            else:
                store(canvas.pixels, WIDTH * target, packed(color, shading.physical))
            matt, shiny, texel = plus(matt, matt_step), plus(shiny, shiny_step), texel + WIDTH


@inlined
def packed(color: Triple, physical: bool) -> Integers:
    """Return colours from 0 to 1 as a byte each of red, green and blue. Linear light is made sRGB."""
    red, green, blue = (encoded(color[0]), encoded(color[1]), encoded(color[2])) if physical else color
    return integers(red * 255.0 + 0.5) | integers(green * 255.0 + 0.5) << 8 | integers(blue * 255.0 + 0.5) << 16


@inlined
def _clamped(color: Triple) -> Triple:
    return share_of(color[0]), share_of(color[1]), share_of(color[2])


@inlined
def clearness_at(haze: Haze, z: Floats) -> Floats:
    """Return the share of a surface's colour that comes through so many metres of fog."""
    thickness = (z - haze.start) * haze.rate
    if haze.kind == LINEAR_FOG:
        return share_of(1.0 - thickness)
    return share_of(exp2(-_LOG2_E * (thickness * thickness if haze.kind == SQUARED_FOG else thickness)))


@inlined
def _blend(view: View, canvas: Canvas, slot: int, covered: int, color: Triple, opacity: Floats) -> None:
    """Give a colour its share of what still shows through the samples that it covers."""
    weight = floats(0.0)
    for sample in range(view.samples):
        place = slot + THROUGH + WIDTH * sample
        taken = where(covered_lanes(covered, sample), load(canvas.values, place) * opacity, 0.0)
        store(canvas.values, place, load(canvas.values, place) - taken)
        weight += taken
    sums = load_triple(canvas.values, slot + SUMS, WIDTH)
    store_triple(canvas.values, slot + SUMS, WIDTH, plus(sums, times(color, weight * (1 / view.samples))))
