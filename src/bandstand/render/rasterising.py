"""The rasteriser, which finds the nearest triangle at each sample of a tile.

Triangles are set up eight at a time in homogeneous coordinates (Olano and Greer 1997), which need no clipping, and are
then filled along scan lines, eight rows at a time. Each mesh's tree is walked from front to back, and a box that is out
of sight or behind all that is drawn so far is passed over.
"""

from typing import Any

import numpy as np

from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C, COUNT, FIRST, LOW, MINUS_HIGH
from bandstand.render.cells import (
    SPAN_BASE,
    SPAN_LEFT,
    SPAN_RIGHT,
    SPAN_SIZE,
    TIE,
    bounds_in_cells,
    cover_cells,
    cover_samples,
)
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Mask,
    absolute,
    bits,
    first_lane,
    floats,
    floor,
    lane,
    lane_numbers,
    least,
    load,
    maximum,
    minimum,
    read,
    store,
    take_turn,
    transpose,
    where,
)
from bandstand.render.tables import (
    BOTTOM,
    EYE,
    FARTHEST,
    LEFT,
    PIXEL_FROM_SHAPE,
    RAYS,
    RIGHT,
    TILE,
    TOP,
    Canvas,
    DrawScene,
    View,
    cell_at,
    planes_at,
    sample_offset,
)
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import (
    Triple,
    cross,
    dot,
    load_triple,
    matrix,
    minus,
    plus,
    product,
    store_triple,
    taxicab,
    times,
    triple,
    turned,
)
from bandstand.support.jit import inlined, lean_kernel

Window = tuple[Any, Any, Any, Any]

LAYERS = 16
"""How many translucent surfaces are painted behind each other. One more layer has only opaque ones."""
_ALL = 2**WIDTH - 1
_SLACK = 0.05
"""Pixels by which the bounds of a box or a triangle are widened, against rounding."""

# Where a packet's set-up lies in the scratch space, with eight lanes for each number: what `_edge` gives for each edge,
# the plane of 1 / z over the image, its greatest value, and the triangle's window.
_EDGE_AB, _EDGE_BC, _EDGE_CA, _PLANE, _NEAREST = range(0, 13 * WIDTH, 3 * WIDTH)
_LEFT, _RIGHT, _TOP, _BOTTOM = range(13 * WIDTH, 17 * WIDTH, WIDTH)
_SPANS = 17 * WIDTH
_SLOPE, _OFFSET, _SIDE = range(0, 3 * WIDTH, WIDTH)


@lean_kernel
def project(scene: DrawScene, view: View, distances: Any) -> None:
    """Fill in each submesh's projection and window, and its least depth, which is infinite if the frustum culls it."""
    projections, whole = scene.projections, (np.int64(0), view.width - 1, np.int64(0), view.height - 1)
    for submesh in range(len(distances)):
        distances[submesh] = np.inf
        if scene.submeshes[submesh].flags & view.mask:
            shape_from_world = matrix(scene.frames, submesh, 0)
            eye = minus(view.eye, triple(scene.frames, submesh, ORIGIN))
            for row, vector in enumerate((*view.pixel_from_world, *view.rays, eye)):
                for axis, value in enumerate(turned(shape_from_world, vector)):
                    projections[submesh, 3 * row + axis] = value
            window, nearest = _box_window(scene, submesh, scene.submeshes[submesh].root, view, whole)
            if window[LEFT] <= window[RIGHT] and window[TOP] <= window[BOTTOM]:
                distances[submesh] = nearest
                for side in range(4):
                    scene.windows[submesh, side] = window[side]


@inlined
def next_tile(view: View, turns: Any) -> tuple[Window, int]:
    """Return the window of a tile that no other thread has taken, and its number of cells: none if no tile is left."""
    top = TILE * take_turn(turns)
    bottom = min(top + TILE, view.height) - 1
    return (np.int64(0), view.width - 1, top, bottom), view.width * (bottom + 1 - top) // WIDTH


@inlined
def copy_out(pixels: Any, image: Any, view: View, window: Window) -> None:
    """Copy a tile's pixels, which lie cell by cell, into an image."""
    for row in range(window[TOP], window[BOTTOM], WIDTH):
        for column in range(0, view.width, WIDTH):
            transpose(pixels, WIDTH * cell_at(view, row, column), image, row * view.width + column, view.width)


@inlined
def draw(scene: DrawScene, view: View, order: Any, canvas: Canvas, bounds: Window, layer: Any) -> None:
    """Draw submeshes in a window of one tile. After the first layer, translucent ones are drawn behind the ceilings."""
    branches, stack = scene.branches, canvas.stack
    for submesh in order:
        translucent = scene.submeshes[submesh].translucent
        if (
            scene.windows[submesh, TOP] > bounds[BOTTOM]
            or scene.windows[submesh, BOTTOM] < bounds[TOP]
            or (translucent and layer == LAYERS)
        ):
            continue
        stack[0], top = scene.submeshes[submesh].root, 1
        while top:
            top -= 1
            node = stack[top]
            window, nearest = _box_window(scene, submesh, node, view, bounds)
            if not _shows(canvas, view, window, nearest):
                continue
            first, count = branches[node, FIRST], branches[node, COUNT]
            if count <= 0:  # an inner node: visit the child on the eye's side first
                axis = -count
                middle = (scene.boxes[node, LOW + axis] - scene.boxes[node, MINUS_HIGH + axis]) / 2
                flip = scene.projections[submesh, EYE + axis] > middle
                stack[top], stack[top + 1] = first + 1 - flip, first + flip
                top += 2
                continue
            for packet in range(first, first + count):
                left = _set_up(scene, submesh, packet, view, bounds, canvas.scratch)
                while left:
                    _fill(canvas, view, submesh, packet, first_lane(left), translucent, translucent and layer > 0)
                    left &= left - 1


@inlined
def _outside(point: Triple, view: View, bounds: Window) -> tuple[Mask, Mask, Mask, Mask, Mask, Mask]:
    """Tell for each side of a window's frustum whether projected points lie beyond it."""
    x, y, z = point
    left, right, top, bottom = bounds[LEFT] - 0.5, bounds[RIGHT] + 0.5, bounds[TOP] - 0.5, bounds[BOTTOM] + 0.5
    return x < left * z, x > right * z, y < top * z, y > bottom * z, z < view.near, z > view.far


@inlined
def _box_window(scene: DrawScene, submesh: int, node: int, view: View, bounds: Window) -> tuple[Window, float]:
    """Return the part of a window that a node's box may cover, and its least z. The lanes are its corners."""
    low, high, number = triple(scene.boxes, node, LOW), triple(scene.boxes, node, MINUS_HIGH), lane_numbers()
    corner = (
        where((number & 1) == 0, low[0], -high[0]),
        where((number & 2) == 0, low[1], -high[1]),
        where((number & 4) == 0, low[2], -high[2]),
    )
    x, y, z = turned(
        matrix(scene.projections, submesh, PIXEL_FROM_SHAPE), minus(corner, triple(scene.projections, submesh, EYE))
    )
    a, b, c, d, e, f = _outside((x, y, z), view, bounds)
    if max(bits(a), bits(b), bits(c), bits(d), bits(e), bits(f)) == _ALL:
        return (0, -1, 0, -1), 0.0
    if bits(z >= view.near) != _ALL:
        return bounds, 0.0
    u, v = x / z, y / z
    left, right = _pixels_between(
        floats(least(u) - view.reach), floats(view.reach - least(-u)), bounds[LEFT], bounds[RIGHT]
    )
    top, bottom = _pixels_between(
        floats(least(v) - view.reach), floats(view.reach - least(-v)), bounds[TOP], bounds[BOTTOM]
    )
    return (int(lane(left, 0)), int(lane(right, 0)), int(lane(top, 0)), int(lane(bottom, 0))), least(z)


@inlined
def _pixels_between(low: Floats, high: Floats, first: int, last: int) -> tuple[Floats, Floats]:
    """Return the first and last pixel whose centre lies in a range. Neither is ever far past the limits."""
    low, high = -floor(_SLACK - low), floor(high + _SLACK)
    return minimum(maximum(low, first), last + 1), maximum(minimum(high, last), first - 1)


@inlined
def _shows(canvas: Canvas, view: View, window: Window, nearest: float) -> bool:
    """Tell whether something at a distance of `nearest` may be seen in any cell of a window."""
    nearness = (1 + 3 * TIE) / nearest
    for row in range(window[TOP] & -WIDTH, window[BOTTOM] + 1, WIDTH):
        for column in range(window[LEFT] & -WIDTH, window[RIGHT] + 1, WIDTH):
            u, farthest = lane_numbers() + column, load(canvas.planes, planes_at(cell_at(view, row, column)) + FARTHEST)
            if bits((u >= window[LEFT]) & (u <= window[RIGHT]) & (farthest < nearness)):
                return True
    return False


@inlined
def _set_up(scene: DrawScene, submesh: int, packet: int, view: View, bounds: Window, scratch: Any) -> int:
    """Prepare a packet's triangles for `_fill`, and return a bit for each that faces the eye and may cover a pixel."""
    start, eye = 9 * WIDTH * packet, triple(scene.projections, submesh, EYE)
    a = load_triple(scene.corners, start + CORNER_A * WIDTH, WIDTH)
    b = load_triple(scene.corners, start + CORNER_B * WIDTH, WIDTH)
    c = load_triple(scene.corners, start + CORNER_C * WIDTH, WIDTH)

    # Cull those that face away or are seen edge on.
    normal, offset = cross(minus(b, a), minus(c, a)), minus(a, eye)
    height, edge_on = dot(normal, offset), 1e-7 * taxicab(normal) * taxicab(offset)
    seen = where(scene.submeshes[submesh].two_sided, absolute(height), -height) > edge_on
    if not bits(seen):
        return 0

    # Cull those whose corners all lie beyond one side of the frustum.
    projection = matrix(scene.projections, submesh, PIXEL_FROM_SHAPE)
    a, b, c = turned(projection, offset), turned(projection, minus(b, eye)), turned(projection, minus(c, eye))
    p, q, r = _outside(a, view, bounds), _outside(b, view, bounds), _outside(c, view, bounds)
    seen &= ~((p[0] & q[0] & r[0]) | (p[1] & q[1] & r[1]) | (p[2] & q[2] & r[2]) | (p[3] & q[3] & r[3]))
    seen &= ~((p[4] & q[4] & r[4]) | (p[5] & q[5] & r[5]))
    if not bits(seen):
        return 0

    # Cull those that cover no sample.
    cut = p[4] | q[4] | r[4]  # by the near plane, so that its corners do not bound its image
    nearness = 1.0 / a[2], 1.0 / b[2], 1.0 / c[2]
    u, v = _extent(product((a[0], b[0], c[0]), nearness), cut), _extent(product((a[1], b[1], c[1]), nearness), cut)
    left, right, top, bottom = floats(np.inf), floats(-np.inf), floats(np.inf), floats(-np.inf)
    for sample in range(view.samples):
        across, down = sample_offset(view, sample)
        columns = _pixels_between(u[0] - across, u[1] - across, bounds[LEFT], bounds[RIGHT])
        rows = _pixels_between(v[0] - down, v[1] - down, bounds[TOP], bounds[BOTTOM])
        some = (columns[0] <= columns[1]) & (rows[0] <= rows[1])
        left, right = where(some, minimum(columns[0], left), left), where(some, maximum(columns[1], right), right)
        top, bottom = where(some, minimum(rows[0], top), top), where(some, maximum(rows[1], bottom), bottom)
    seen &= left <= right
    if not bits(seen):
        return 0

    side, growth = where(height < 0.0, -1.0, 1.0), 1e-6 * (view.width + view.height)
    store_triple(scratch, _EDGE_AB, WIDTH, _edge(a, b, side, growth))
    store_triple(scratch, _EDGE_BC, WIDTH, _edge(b, c, side, growth))
    store_triple(scratch, _EDGE_CA, WIDTH, _edge(c, a, side, growth))
    store_triple(scratch, _PLANE, WIDTH, times(turned(matrix(scene.projections, submesh, RAYS), normal), 1.0 / height))
    store(scratch, _NEAREST, where(cut, np.inf, maximum(nearness[0], maximum(nearness[1], nearness[2]))))
    store_triple(scratch, _LEFT, WIDTH, (left, right, top))
    store(scratch, _BOTTOM, bottom)
    mask: int = bits(seen)
    return mask


@inlined
def _extent(corners: Triple, cut: Mask) -> tuple[Floats, Floats]:
    a, b, c = corners
    return where(cut, -np.inf, minimum(a, minimum(b, c))), where(cut, np.inf, maximum(a, maximum(b, c)))


@inlined
def _edge(start: Triple, end: Triple, side: Floats, growth: float) -> Triple:
    """Return where an edge crosses row v, as slope × v + offset, and a number that is positive if it is a left edge.

    The triangle on its other side computes the same line. Each moves it outwards by `growth` pixels, which is more than
    rounding can undo, so that no pixel is left out where edges meet.
    """
    a, b, c = times(cross(plus(start, end), minus(end, start)), side)
    c += growth * (absolute(a) + absolute(b))
    flat = 1e-9 * absolute(b) + 1e-12 * absolute(c) + 1e-30
    a = where(absolute(a) < flat, flat, a)
    inverse = -1.0 / a
    return b * inverse, c * inverse, a


@inlined
def _fill(canvas: Canvas, view: View, submesh: int, packet: int, number: int, translucent: bool, peeling: bool) -> None:
    """Draw one of the triangles that `_set_up` prepared. A translucent one splits every cell that it is seen in."""
    scratch, triangle = canvas.scratch, WIDTH * packet + number
    plane = (
        read(scratch, _PLANE + number),
        read(scratch, _PLANE + WIDTH + number),
        read(scratch, _PLANE + 2 * WIDTH + number),
    )
    nearest = read(scratch, _NEAREST + number)
    for row in range(int(read(scratch, _TOP + number)) & -WIDTH, int(read(scratch, _BOTTOM + number)) + 1, WIDTH):
        touched, covered = _spans(scratch, view, number, plane, row)
        if not bits(touched[0] <= touched[1]):
            continue
        first, last = least(touched[0]), -least(-touched[1])
        inner = (np.float32(1), np.float32(0))
        if not translucent and bits(covered[0] <= covered[1]) == _ALL:
            inner = -least(-covered[0]), least(covered[1])
        for column in range(int(first) & -WIDTH, int(last) + 1, WIDTH):
            u, cell = floats(lane_numbers() + column), cell_at(view, row, column)
            greatest = bounds_in_cells(plane, view, row, u)[1]
            shown = minimum(greatest, nearest) * (1 + 3 * TIE) > load(canvas.planes, planes_at(cell) + FARTHEST)
            shown &= (u >= first) & (u <= last)
            whole = shown & (u >= inner[0]) & (u <= inner[1]) & (greatest <= 1 / view.near)
            if bits(whole):
                shown &= ~cover_cells(canvas, view, row, cell, u, whole, plane, submesh, triangle)
            left = bits(shown)
            while left:
                step, face = first_lane(left), (submesh, triangle, plane[0], nearest)
                cover_samples(canvas, view, row, cell + step, floats(column + step), _SPANS, face, peeling)
                left &= left - 1


@inlined
def _spans(scratch: Any, view: View, number: int, plane: Triple, row: int) -> Any:
    """Write a triangle's spans in a band. Each lane is a scan line, whose span the three edges narrow.

    Return the first and last pixel in each line of which it covers any sample, and those of which it covers all.
    """
    rows = floats(lane_numbers() + row)
    inside = (rows >= read(scratch, _TOP + number)) & (rows <= read(scratch, _BOTTOM + number))
    touched, covered = (floats(np.inf), floats(-np.inf)), (floats(-np.inf), floats(np.inf))
    for sample in range(view.samples):
        across, down = sample_offset(view, sample)
        v, left, right = rows + down, floats(read(scratch, _LEFT + number)), floats(read(scratch, _RIGHT + number))
        for edge in (_EDGE_AB, _EDGE_BC, _EDGE_CA):
            crossing = read(scratch, edge + _SLOPE + number) * v + read(scratch, edge + _OFFSET + number) - across
            is_left = floats(read(scratch, edge + _SIDE + number)) > 0.0
            left, right = where(is_left, maximum(crossing, left), left), where(is_left, right, minimum(crossing, right))
        left, right = -floor(-left), floor(right)
        some, start = (left <= right) & inside, _SPANS + SPAN_SIZE * sample
        left, right = where(some, left, np.inf), where(some, right, -np.inf)
        store(scratch, start + SPAN_LEFT, left)
        store(scratch, start + SPAN_RIGHT, right)
        store(scratch, start + SPAN_BASE, plane[1] * v + plane[2] + plane[0] * across)
        touched = minimum(left, touched[0]), maximum(right, touched[1])
        covered = maximum(left, covered[0]), minimum(right, covered[1])
    return touched, covered
