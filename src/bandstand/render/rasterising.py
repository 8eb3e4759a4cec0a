"""The rasteriser, which finds the nearest triangle at each pixel of a tile.

Triangles are set up eight at a time in homogeneous coordinates (Olano and Greer 1997), which need no clipping, and are
then filled along scan lines, eight rows at a time. Each mesh's tree is walked from front to back, and a box that is out
of sight or behind all that is drawn so far is passed over.
"""

from typing import Any

import numpy as np

from bandstand.render.bvh import CORNER_A, CORNER_B, CORNER_C, COUNT, FIRST, LOW, MINUS_HIGH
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
    store,
    where,
)
from bandstand.render.tables import (
    BOTTOM,
    EYE,
    LEFT,
    PIXEL_FROM_SHAPE,
    RAYS,
    RIGHT,
    TOP,
    Canvas,
    DrawScene,
    View,
    column_at,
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

TIE = 1e-5
"""Surfaces whose depths differ by less than this share lie in each other, and the submesh listed last is seen."""
LAYERS = 16
"""How many translucent surfaces are painted behind each other. One more layer has only opaque ones."""
_ALL = 2**WIDTH - 1
_SLACK = 0.05
"""Pixels by which the bounds of a box or a triangle are widened, against rounding."""

# Where a packet's set-up lies in the scratch space, with eight lanes for each number: what `_edge` gives for each edge,
# the plane of 1 / z over the image, its greatest value, and the triangle's window.
_EDGE_AB, _EDGE_BC, _EDGE_CA, _PLANE, _NEAREST = range(0, 13 * WIDTH, 3 * WIDTH)
_LEFT, _RIGHT, _TOP, _BOTTOM = range(13 * WIDTH, 17 * WIDTH, WIDTH)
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


@lean_kernel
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
                    _fill(canvas, view, submesh, packet, first_lane(left), translucent and layer > 0)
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
    left, right = _pixels_between(floats(least(u)), floats(-least(-u)), bounds[LEFT], bounds[RIGHT])
    top, bottom = _pixels_between(floats(least(v)), floats(-least(-v)), bounds[TOP], bounds[BOTTOM])
    return (int(lane(left, 0)), int(lane(right, 0)), int(lane(top, 0)), int(lane(bottom, 0))), least(z)


@inlined
def _pixels_between(low: Floats, high: Floats, first: int, last: int) -> tuple[Floats, Floats]:
    """Return the first and last pixel whose centre lies in a range. Neither is ever far past the limits."""
    low, high = -floor(_SLACK - low), floor(high + _SLACK)
    return minimum(maximum(low, first), last + 1), maximum(minimum(high, last), first - 1)


@inlined
def _shows(canvas: Canvas, view: View, window: Window, nearest: float) -> bool:
    """Tell whether something at a distance of `nearest` would be seen at any pixel of a window."""
    nearness = (1 + 3 * TIE) / nearest
    for row in range(window[TOP] & -WIDTH, window[BOTTOM] + 1, WIDTH):
        rows = lane_numbers() + row
        limit = where((rows >= window[TOP]) & (rows <= window[BOTTOM]), nearness, 0.0)
        for place in range(column_at(view, row, window[LEFT]), column_at(view, row, window[RIGHT] + 1), WIDTH):
            if bits(load(canvas.nearness, place) < limit):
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

    # Cull those that cover no pixel's centre.
    cut = p[4] | q[4] | r[4]  # by the near plane, so that its corners do not bound its image
    nearness = 1.0 / a[2], 1.0 / b[2], 1.0 / c[2]
    left, right = _extent(product((a[0], b[0], c[0]), nearness), cut, bounds[LEFT], bounds[RIGHT])
    top, bottom = _extent(product((a[1], b[1], c[1]), nearness), cut, bounds[TOP], bounds[BOTTOM])
    seen &= (left <= right) & (top <= bottom)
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
def _extent(corners: Triple, cut: Mask, first: int, last: int) -> tuple[Floats, Floats]:
    a, b, c = corners
    low, high = where(cut, -np.inf, minimum(a, minimum(b, c))), where(cut, np.inf, maximum(a, maximum(b, c)))
    return _pixels_between(low, high, first, last)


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
def _fill(canvas: Canvas, view: View, submesh: int, packet: int, number: int, peeling: bool) -> None:
    """Draw one of the triangles that `_set_up` prepared."""
    scratch, slot = canvas.scratch, np.uint64(number)
    across, down, base = (
        _read(scratch, _PLANE, slot),
        _read(scratch, _PLANE + WIDTH, slot),
        _read(scratch, _PLANE + 2 * WIDTH, slot),
    )
    nearest, clip = _read(scratch, _NEAREST, slot), floats(1 / view.near)
    top, bottom = _read(scratch, _TOP, slot), _read(scratch, _BOTTOM, slot)
    for row in range(int(top) & -WIDTH, int(bottom) + 1, WIDTH):
        # Each lane is a scan line, whose span the three edges narrow.
        v = floats(lane_numbers() + row)
        left, right = floats(_read(scratch, _LEFT, slot)), floats(_read(scratch, _RIGHT, slot))
        for edge in (_EDGE_AB, _EDGE_BC, _EDGE_CA):
            crossing = _read(scratch, edge + _SLOPE, slot) * v + _read(scratch, edge + _OFFSET, slot)
            is_left = floats(_read(scratch, edge + _SIDE, slot)) > 0.0
            left, right = where(is_left, maximum(crossing, left), left), where(is_left, right, minimum(crossing, right))
        left, right = -floor(-left), floor(right)
        spans = (left <= right) & (v >= top) & (v <= bottom)
        if not bits(spans):
            continue

        # Walk the columns that any span covers, with the depth test.
        left = where(spans, left, np.inf)
        first, last = least(left), -least(where(spans, -right, np.inf))
        u, at_left_edge = floats(first), down * v + base
        for place in range(column_at(view, row, int(first)), column_at(view, row, int(last) + 1), WIDTH):
            nearness = minimum(across * u + at_left_edge, nearest)
            owner, before = load(canvas.submeshes, place), load(canvas.nearness, place)
            wins = (u >= left) & (u <= right) & (nearness <= clip)
            wins &= nearness > before * where(owner > submesh, 1 + TIE, 1 - TIE)
            if peeling:
                wins &= nearness < load(canvas.ceilings, place)
            store(canvas.nearness, place, where(wins, nearness, before))
            store(canvas.submeshes, place, where(wins, submesh, owner))
            store(canvas.triangles, place, where(wins, WIDTH * packet + number, load(canvas.triangles, place)))
            u += 1.0


@inlined
def _read(scratch: Any, start: int, slot: Any) -> Any:
    return scratch[np.uint64(start) + slot]
