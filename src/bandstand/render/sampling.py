"""Looks textures up for a batch: bilinearly, in the nearest level of a mip-map or between two."""

from typing import Any

import numpy as np

from bandstand.render.material_columns import FIRST_LEVELS, FIRST_TEXEL, LAST_LEVELS, LEVEL_BIASES, LEVEL_SIZE
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Integers,
    absolute,
    bits,
    first_lane,
    floats,
    floor,
    gather_pairs,
    integers,
    lane,
    least,
    load,
    maximum,
    minimum,
    mix_halves,
    read,
    sqrt,
    store,
    where,
)
from bandstand.render.surroundings import RADIUS
from bandstand.render.tables import MAX_STRIDE, PLANE, SPANS, TEXEL_PLANE, TEXELS, Canvas, ShadingTables
from bandstand.render.vectors import Triple, load_triple
from bandstand.support.jit import inlined

_EVEN_BYTES = 0x00FF00FF
_SHARES = np.array([0, *(256 // gap * 0x10001 for gap in range(1, MAX_STRIDE))])
"""For each gap between two look-ups, what a step across it adds to both halves of a share."""
_SKIPPED_TEXELS = 0.75
"""Over this share of a texel, a straight line stands for the bilinear filter."""


@inlined
def sample(
    shading: ShadingTables, canvas: Canvas, material: int, number: int, source: int, plane: int, count: int
) -> None:
    """Fill a plane of texels from one of a material's maps, for each cell that the batch colours.

    `source` is where its coordinates are. Two levels are mixed over the middle half of the way between them, as most
    graphics cards do.
    """
    row, scratch, notes, place = np.uint64(material), canvas.scratch, canvas.notes, TEXELS + TEXEL_PLANE * plane
    first, last = shading.materials[row, FIRST_LEVELS + number], shading.materials[row, LAST_LEVELS + number]
    bias = first + shading.materials[row, LEVEL_BIASES + number] + np.float32(0.25)
    for index in range(count):
        slot, span = source + WIDTH * index, read(notes, SPANS + index)
        s, t, halvings = load_triple(scratch, slot, PLANE)
        per_cell = np.float32(1) / np.float32(span)
        step = (load(scratch, slot + WIDTH) - s) * per_cell, (load(scratch, slot + PLANE + WIDTH) - t) * per_cell
        level = minimum(maximum(halvings + bias, first), last)
        coarser = maximum(integers((level - floor(level)) * 510.0) - 255, 0)
        for layer in range(1 + (bits(coarser > 0) != 0)):
            start, size = _levels(shading.levels, integers(minimum(floor(level) + layer, last)))
            gap = _gap(step, size, span) if span > 2 else 1
            before, done, cell = (integers(0), integers(0)), -1, 0
            while done < span - 1:
                found = _bilinear(shading.texels, start, size, s + step[0] * cell, t + step[1] * cell)
                for between in range(done + 1, cell + 1):
                    even, odd = found
                    if between < cell:
                        share = integers((between - done) * _SHARES[np.uint64(cell - done)])
                        even, odd = mix_halves(before[0], even, share), mix_halves(before[1], odd, share)
                    if layer:
                        finer, share = load(notes, place + WIDTH * between), coarser | coarser << 16
                        even = mix_halves(finer & _EVEN_BYTES, even, share)
                        odd = mix_halves(finer >> 8 & _EVEN_BYTES, odd, share)
                    store(notes, place + WIDTH * between, even | odd << 8)
                before, done, cell = found, cell, min(cell + gap, span - 1)
        place += WIDTH * span


@inlined
def _gap(step: Any, size: Integers, span: int) -> int:
    """Return how many cells apart a run may be looked up, where its texels are many pixels wide."""
    texels = maximum(absolute(step[0]) * (size & 0xFFFF), absolute(step[1]) * (size >> 16))
    return int(least(minimum(maximum(_SKIPPED_TEXELS / texels, 1.0), span)))


@inlined
def texels_at(canvas: Canvas, plane: int, slot: int) -> Integers:
    """Return eight texels that `sample` found."""
    return load(canvas.notes, TEXELS + TEXEL_PLANE * plane + slot)


@inlined
def in_surroundings(direction: Triple, halvings: Floats) -> Triple:
    """Return the texture coordinates of unit vectors in a picture of all directions."""
    scale = RADIUS / sqrt(maximum(2.0 + 2.0 * direction[2], 1e-12))
    return 0.5 + direction[0] * scale, 0.5 + direction[1] * scale, halvings


@inlined
def _levels(levels: Any, wanted: Integers) -> tuple[Integers, Integers]:
    start, size, left = integers(0), integers(0), 2**WIDTH - 1
    while left:  # once for each level that the cell shows
        level = lane(wanted, first_lane(left))
        here = wanted == level
        left &= ~bits(here)
        start = where(here, read(levels, 2 * level + FIRST_TEXEL), start)
        size = where(here, read(levels, 2 * level + LEVEL_SIZE), size)
    return start, size


@inlined
def _bilinear(texels: Any, start: Integers, size: Integers, s: Floats, t: Floats) -> tuple[Integers, Integers]:
    """Return the even and the odd bytes of a level. Each has its first row and column again after its last."""
    width = size & 0xFFFF
    x, y = _in_texels(s, width), _in_texels(t, size >> 16)
    below = start + (y >> 8) * (width + 1) + (x >> 8)
    (a, b), (c, d) = gather_pairs(texels, below), gather_pairs(texels, below + width + 1)
    right, up = (x & 255) | (x & 255) << 16, (y & 255) | (y & 255) << 16
    return _mixed(a, b, c, d, right, up), _mixed(a >> 8, b >> 8, c >> 8, d >> 8, right, up)


@inlined
def _in_texels(coordinate: Floats, size: Integers) -> Integers:
    """Return how far a coordinate lies past the first texel's centre, in 256ths of a texel and wrapped round."""
    fixed = integers(maximum(coordinate - floor(coordinate), 0.0) * floats(size << 8) + 0.5) - 128
    return where(fixed < 0, fixed + (size << 8), fixed)


@inlined
def _mixed(a: Integers, b: Integers, c: Integers, d: Integers, right: Integers, up: Integers) -> Integers:
    """Mix the first and the third bytes of four texels."""
    below, above = (
        mix_halves(a & _EVEN_BYTES, b & _EVEN_BYTES, right),
        mix_halves(c & _EVEN_BYTES, d & _EVEN_BYTES, right),
    )
    return mix_halves(below, above, up)
