"""The depth test, which keeps a tile's cells up to date: eight whole ones at a time, or one by its samples."""

from typing import Any

import numpy as np

from bandstand.render.simd import (
    WIDTH,
    Floats,
    Mask,
    absolute,
    floats,
    lane_numbers,
    least,
    load,
    minimum,
    read,
    store,
    store_where,
    where,
    write,
)
from bandstand.render.tables import (
    ACROSS,
    BASE,
    CEILING,
    DOWN,
    FARTHEST,
    NEARNESS,
    NOTHING,
    SEEN_SUBMESH,
    SEEN_TRIANGLE,
    SLOT_SIZE,
    SLOTS_TAKEN,
    SPLIT,
    Canvas,
    View,
    planes_at,
    sample_offset,
)
from bandstand.render.vectors import Triple
from bandstand.support.jit import inlined

TIE = 1e-5
"""Surfaces whose depths differ by less than this share lie in each other, and the submesh listed last is seen."""

SPAN_LEFT, SPAN_RIGHT, SPAN_BASE, SPAN_SIZE = range(0, 4 * WIDTH, WIDTH)
"""For each sample and line of a band: the first and last pixel that a triangle covers, and its nearness at u = 0."""


@inlined
def clear(canvas: Canvas, view: View, count: int) -> None:
    """Empty the first cells of a tile."""
    write(canvas.notes, SLOTS_TAKEN, 0)
    for cell in range(0, count, WIDTH):
        store(canvas.owners, cell, NOTHING)
        store(canvas.contents, cell, 0)
        start = planes_at(cell)
        store(canvas.planes, start + ACROSS, 0.0)
        store(canvas.planes, start + DOWN, 0.0)
        store(canvas.planes, start + BASE, 1 / view.far)
        store(canvas.planes, start + FARTHEST, 1 / view.far)


@inlined
def bounds_in_cells(plane: Triple, view: View, row: int, u: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest value of a plane over the samples of eight cells."""
    across, down, base = floats(plane[0]), floats(plane[1]), floats(plane[2])
    middle = across * u + (down * (row + 3.5) + base)
    reach = absolute(across) * view.reach + absolute(down) * (3.5 + view.reach)
    return middle - reach, middle + reach


@inlined
def cover_cells(
    canvas: Canvas, view: View, row: int, cell: int, u: Floats, whole: Mask, plane: Triple, submesh: int, triangle: int
) -> Mask:
    """Test a triangle against those of eight cells that it covers wholly. Return the cells that this settles."""
    planes, start, owners = canvas.planes, planes_at(cell), load(canvas.owners, cell)
    across, down, base = load(planes, start + ACROSS), load(planes, start + DOWN), load(planes, start + BASE)
    favour = where(owners > submesh, 1 + TIE, 1 - TIE)
    lead = plane[0] - across * favour, plane[1] - down * favour, plane[2] - base * favour
    smallest, greatest = bounds_in_cells(lead, view, row, u)
    whole &= owners != SPLIT
    wins = whole & (smallest > 0.0)
    store_where(wins, canvas.owners, cell, submesh)
    store_where(wins, canvas.contents, cell, triangle)
    store_where(wins, planes, start + ACROSS, plane[0])
    store_where(wins, planes, start + DOWN, plane[1])
    store_where(wins, planes, start + BASE, plane[2])
    store_where(wins, planes, start + FARTHEST, bounds_in_cells(plane, view, row, u)[0])
    return wins | (whole & (greatest <= 0.0))


@inlined
def cover_samples(
    canvas: Canvas, view: View, row: int, cell: int, u: Floats, spans: int, face: Any, peeling: bool
) -> None:
    """Test a triangle against each sample of one cell, by the spans that start at a place in the scratch space.

    `face` is its submesh, its number, its nearness for each step in u, and its greatest nearness.
    """
    submesh, triangle, across, nearest = face
    if read(canvas.owners, cell) != SPLIT:
        _split(canvas, view, row, cell, u)
    slot, farthest, clip = np.int64(read(canvas.contents, cell)), floats(np.inf), floats(1 / view.near)
    for sample in range(view.samples):
        span, place = spans + SPAN_SIZE * sample, slot + WIDTH * sample
        nearness = minimum(across * u + load(canvas.scratch, span + SPAN_BASE), nearest)
        owner, before = load(canvas.marks, place + SEEN_SUBMESH), load(canvas.values, place + NEARNESS)
        wins = (u >= load(canvas.scratch, span + SPAN_LEFT)) & (u <= load(canvas.scratch, span + SPAN_RIGHT))
        wins &= (nearness <= clip) & (nearness > before * where(owner > submesh, 1 + TIE, 1 - TIE))
        if peeling:
            wins &= nearness < load(canvas.values, place + CEILING)
        store_where(wins, canvas.values, place + NEARNESS, nearness)
        store_where(wins, canvas.marks, place + SEEN_SUBMESH, submesh)
        store_where(wins, canvas.marks, place + SEEN_TRIANGLE, triangle)
        farthest = minimum(where(wins, nearness, before), farthest)
    write(canvas.planes, planes_at(cell) + FARTHEST, least(farthest))


@inlined
def _split(canvas: Canvas, view: View, row: int, cell: int, u: Floats) -> None:
    slot = SLOT_SIZE * read(canvas.notes, SLOTS_TAKEN)
    write(canvas.notes, SLOTS_TAKEN, read(canvas.notes, SLOTS_TAKEN) + 1)
    for sample in range(view.samples):
        right, below = sample_offset(view, sample)
        place = slot + WIDTH * sample
        store(
            canvas.values, place + NEARNESS, nearness_in(canvas, cell, u + right, floats(lane_numbers() + row) + below)
        )
        store(canvas.marks, place + SEEN_SUBMESH, read(canvas.owners, cell))
        store(canvas.marks, place + SEEN_TRIANGLE, read(canvas.contents, cell))
    write(canvas.owners, cell, SPLIT)
    write(canvas.contents, cell, slot)


@inlined
def nearness_in(canvas: Canvas, cell: int, u: Floats, v: Floats) -> Floats:
    """Return the nearness at places in a cell that is not split."""
    planes, start = canvas.planes, planes_at(cell)
    return read(planes, start + ACROSS) * u + (read(planes, start + DOWN) * v + read(planes, start + BASE))
