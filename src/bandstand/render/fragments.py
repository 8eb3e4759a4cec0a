"""Sorts what is drawn on a tile by submesh, and hands it to shading in batches.

A fragment is a run of cells that one triangle covers, or else those samples of a split cell that show one submesh, with
one triangle for each pixel. As on a graphics card, a triangle is shaded once in a pixel, not once for each sample.
"""

from typing import Any

import numpy as np

from bandstand.render.simd import (
    WIDTH,
    Mask,
    absolute,
    bits,
    first_lane,
    floats,
    from_bits,
    integers,
    lane,
    lane_numbers,
    load,
    read,
    store,
    store_where,
    where,
    write,
)
from bandstand.render.tables import (
    BATCH,
    BOTTOM,
    COVERED,
    FRAGMENT_SIZE,
    LEFT,
    NEARNESS,
    NOTHING,
    PIXEL_U,
    PIXEL_V,
    RIGHT,
    SAMPLES,
    SEEN_SUBMESH,
    SEEN_TRIANGLE,
    SPANS,
    SPLIT,
    SUMS,
    TARGETS,
    THROUGH,
    TOP,
    TRIANGLES,
    Canvas,
    Fragments,
    View,
    cell_at,
    sample_offset,
)
from bandstand.render.vectors import dot, load_triple, spread, store_triple
from bandstand.support.jit import inlined

FAINTEST = 1 / 512
"""Nothing is painted behind a sample that lets no more than this through."""

_SMOOTH_BEND = 0.04
"""As a share of a pixel's width. It is what a crease of some ten degrees gives."""

# A fragment: the one before it in its submesh's list, its place, its cells or 0 if it is split, and its triangle or
# else a bit for each of its samples.
_EARLIER, _ROW, _COLUMN, _LENGTH, _CONTENT = range(FRAGMENT_SIZE)


@inlined
def covered_lanes(covered: int, sample: int) -> Mask:
    """Return the pixels in which a fragment covers one of the samples."""
    return from_bits(covered >> WIDTH * sample)


@inlined
def collect(view: View, canvas: Canvas, fragments: Fragments, window: Any, is_first: bool) -> None:
    """List the fragments in a window. After the first layer, only samples that still show something have any."""
    end = 0
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        column = window[LEFT]
        while column <= window[RIGHT]:
            cell, length = cell_at(view, row, column), 1
            owner, content = read(canvas.owners, cell), read(canvas.contents, cell)
            if owner == SPLIT:
                if view.samples > 1:
                    _join_smooth(view, canvas, content)
                left = _unpainted(view, canvas, content, is_first)
                while left:
                    owner = read(canvas.marks, content + SEEN_SUBMESH + first_lane(left))
                    covered = _first_triangles(view, canvas, content, owner, left)
                    end = _append(fragments, end, owner, row, column, 0, covered)
                    left &= ~covered
            elif is_first:
                length = _run_length(canvas, cell, window[RIGHT] + 1 - column)
                end = _append(fragments, end, owner, row, column, length, content)
            column += length


@inlined
def _run_length(canvas: Canvas, cell: int, most: int) -> int:
    """Return how many cells, from one on, hold the same triangle."""
    owner, triangle = read(canvas.owners, cell), read(canvas.contents, cell)
    for length in range(0, most, WIDTH):
        others = bits(
            (load(canvas.owners, cell + length) != owner) | (load(canvas.contents, cell + length) != triangle)
        )
        if others:
            return min(length + int(first_lane(others)), most)
    return most


@inlined
def _join_smooth(view: View, canvas: Canvas, slot: int) -> None:
    """Give a pixel whose samples lie on one submesh, and nearly in one plane, a single triangle to be shaded.

    The first sample is opposite the last, so on a plane their nearness adds up to that of the other two.
    """
    marks, start = canvas.marks, slot + SEEN_SUBMESH
    first, second, third = load_triple(canvas.values, slot + NEARNESS, WIDTH)
    bend = absolute(first + load(canvas.values, slot + NEARNESS + 3 * WIDTH) - second - third)
    smooth = bend < first * (_SMOOTH_BEND * np.sqrt(dot(view.rays[0], view.rays[0])))
    for sample in range(1, SAMPLES):
        smooth &= load(marks, start + WIDTH * sample) == load(marks, start)
    for sample in range(1, SAMPLES):
        store_where(smooth, marks, slot + SEEN_TRIANGLE + WIDTH * sample, load(marks, slot + SEEN_TRIANGLE))


@inlined
def _unpainted(view: View, canvas: Canvas, slot: int, is_first: bool) -> int:
    """Return a bit for each sample of a slot that is still to be painted, and on the first layer make it ready."""
    left = 0
    if is_first:
        store_triple(canvas.values, slot + SUMS, WIDTH, spread((0.0, 0.0, 0.0)))
    for sample in range(view.samples):
        if is_first:
            store(canvas.values, slot + THROUGH + WIDTH * sample, 1.0)
        left |= bits(load(canvas.values, slot + THROUGH + WIDTH * sample) > FAINTEST) << WIDTH * sample
    return left


@inlined
def _first_triangles(view: View, canvas: Canvas, slot: int, submesh: int, left: int) -> int:
    """Of the samples that are left, return those on the first triangle of a submesh in their pixel."""
    chosen, covered = integers(NOTHING), 0
    for sample in range(view.samples):
        place = slot + WIDTH * sample
        here = covered_lanes(left, sample) & (load(canvas.marks, place + SEEN_SUBMESH) == submesh)
        triangles = load(canvas.marks, place + SEEN_TRIANGLE)
        chosen = where(here & (chosen == NOTHING), triangles, chosen)
        covered |= bits(here & (triangles == chosen)) << WIDTH * sample
    return covered


@inlined
def _append(fragments: Fragments, end: int, submesh: int, row: int, column: int, length: int, content: int) -> int:
    write(fragments.records, end + _EARLIER, read(fragments.latest, submesh + 1))
    write(fragments.records, end + _ROW, row)
    write(fragments.records, end + _COLUMN, column)
    write(fragments.records, end + _LENGTH, length)
    write(fragments.records, end + _CONTENT, content)
    write(fragments.latest, submesh + 1, end)
    return end + FRAGMENT_SIZE


@inlined
def next_batch(view: View, canvas: Canvas, fragments: Fragments, submesh: int, stride: int) -> int:
    """Take fragments off a submesh's list, fill the planes of places and triangles, and return how many cells that is.

    Of a run, only every `stride`-th cell and the last are taken.
    """
    records, count, start = fragments.records, 0, read(fragments.latest, submesh + 1)
    while start >= 0 and count < BATCH:
        row, column, length = (
            read(records, start + _ROW),
            read(records, start + _COLUMN),
            read(records, start + _LENGTH),
        )
        cell, content, v = cell_at(view, row, column), read(records, start + _CONTENT), floats(lane_numbers() + row)
        if length:
            taken, done = min(length, (BATCH - 1 - count) * stride + 1), 0
            while done < taken:
                span = max(min(stride, taken - 1 - done), 1)
                _enter(canvas, count, cell + done, span, 0, (floats(column + done), v, integers(content)))
                count, done = count + 1, done + span
            if taken < length:
                write(records, start + _COLUMN, column + taken)
                write(records, start + _LENGTH, length - taken)
                break
        else:
            _enter(canvas, count, cell, 1, content, _centroids(view, canvas, cell, content, column, v))
            count += 1
        start = read(records, start + _EARLIER)
    write(fragments.latest, submesh + 1, start)
    return count


@inlined
def _centroids(view: View, canvas: Canvas, cell: int, covered: int, column: int, v: Any) -> Any:
    """Return the middle of each pixel's covered samples, which lies inside its triangle, and that triangle.

    A pixel with none repeats the first that has some.
    """
    slot, right, below, number, triangles = (
        read(canvas.contents, cell),
        floats(0.0),
        floats(0.0),
        floats(0.0),
        integers(0),
    )
    for sample in range(view.samples):
        here, offset = covered_lanes(covered, sample), sample_offset(view, sample)
        right, below = right + where(here, offset[0], 0.0), below + where(here, offset[1], 0.0)
        number += where(here, 1.0, 0.0)
        triangles = where(here, load(canvas.marks, slot + SEEN_TRIANGLE + WIDTH * sample), triangles)
    share, used = 1.0 / number, number > 0.0
    u, v, first = right * share + column, below * share + v, first_lane(bits(used))
    return (
        where(used, u, lane(u, first)),
        where(used, v, lane(v, first)),
        where(used, triangles, lane(triangles, first)),
    )


@inlined
def _enter(canvas: Canvas, index: int, cell: int, span: int, covered: int, places: Any) -> None:
    write(canvas.notes, TARGETS + index, cell)
    write(canvas.notes, SPANS + index, span)
    write(canvas.notes, COVERED + index, covered)
    store(canvas.scratch, PIXEL_U + WIDTH * index, places[0])
    store(canvas.scratch, PIXEL_V + WIDTH * index, places[1])
    store(canvas.notes, TRIANGLES + WIDTH * index, places[2])
