"""Bounding volume hierarchies: building one over boxes, and walking it with a packet of rays.

A box is eight floats: its low corner, a spare, its high corner negated, and a spare. So the union of two boxes is one
`minimum`. A tree is two tables with a row for each node: `boxes`, and `branches`, which holds (first child, −axis of
the split) for an inner node, whose second child follows its first, and (first item, number of items) for a leaf.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.render.simd import WIDTH, Floats, bits, floats, lane, load, maximum, minimum, store
from bandstand.render.vectors import Triple
from bandstand.support.jit import inlined, lean_kernel

LOW, MINUS_HIGH = 0, 4
"""The columns of a box at which its corners start."""
FIRST, COUNT = 0, 1
"""The columns of `branches`."""
CORNER_A, CORNER_B, CORNER_C = 0, 3, 6
"""The columns at which the corners start, where the items are triangles."""

_HALVING_DEPTH = 60
"""Below this, nodes are cut in half whatever that costs, so no tree is more than 32 levels deeper."""
STACK_SIZE = 2 * (_HALVING_DEPTH + 32) + 8
"""Enough to walk one tree inside another."""
_BINS = 12


def build(
    items: NDArray[np.float32], leaf_size: int
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]:
    """Return the boxes and branches of a tree over some boxes, and the order in which its leaves count them."""
    boxes, branches, order = room_for(len(items))
    nodes = grow(items, leaf_size, boxes, branches, order)
    return boxes[:nodes].copy(), branches[:nodes].copy(), order


def room_for(count: int) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]:
    """Return the tables that `grow` fills. The last rows of the boxes are its scratch space."""
    return (
        np.empty((2 * count + 2 * _BINS, WIDTH), np.float32),
        np.zeros((2 * count + 2 * _BINS, 2), np.int32),
        np.empty(count, np.int32),
    )


@lean_kernel
def grow(items: Any, leaf_size: int, boxes: Any, branches: Any, order: Any) -> int:
    """Build a tree top down, by the binned surface area heuristic (Wald 2007), and return the number of its nodes."""
    for item in range(len(order)):
        order[item] = item
    branches[0, FIRST], branches[0, COUNT] = 0, len(order)
    node, nodes, depth, level_end = 0, 1, 0, 1
    while node < nodes:
        if node == level_end:
            depth, level_end = depth + 1, nodes
        first, count = branches[node, FIRST], branches[node, COUNT]
        box = floats(np.inf)
        for slot in range(first, first + count):
            box = minimum(load(items, WIDTH * order[slot]), box)  # in this order, NaN is passed over
        store(boxes, WIDTH * node, box)
        if count > leaf_size:
            axis, left = _split(items, order, first, first + count, boxes, branches)
            if left == 0 or left == count or depth > _HALVING_DEPTH:
                left = count // 2
            branches[node, FIRST], branches[node, COUNT] = nodes, -axis
            branches[nodes, FIRST], branches[nodes, COUNT] = first, left
            branches[nodes + 1, FIRST], branches[nodes + 1, COUNT] = first + left, count - left
            nodes += 2
        node += 1
    return nodes


@inlined
def _split(items: Any, order: Any, first: int, end: int, boxes: Any, branches: Any) -> tuple[int, int]:
    """Partition items along the axis on which their centres spread most. Return it and the first part's size."""
    axis, low, spread = 0, 0.0, 0.0
    for candidate in range(3):
        least, most = floats(np.inf), floats(-np.inf)
        for slot in range(first, end):
            centre = _centre(items, order[slot], candidate)
            least, most = minimum(least, centre), maximum(most, centre)
        if lane(most - least, 0) > spread:
            axis, low, spread = candidate, lane(least, 0), lane(most - least, 0)
    if not 0 < spread < np.inf:
        return 0, 0

    # Each bin gets the box round its items, and their number.
    bins = len(boxes) - 2 * _BINS
    scale = 0.999 * _BINS / spread
    for row in range(bins, bins + _BINS):
        store(boxes, WIDTH * row, np.inf)
        branches[row, COUNT] = 0
    for slot in range(first, end):
        row = bins + _bin((_centre(items, order[slot], axis) - low) * scale)
        store(boxes, WIDTH * row, minimum(load(boxes, WIDTH * row), load(items, WIDTH * order[slot])))
        branches[row, COUNT] += 1
    last_bin = _cheapest_cut(boxes, branches, bins, end - first)

    middle = first + 0
    for slot in range(first, end):
        item = order[slot]
        order[slot], order[middle] = order[middle], item
        goes_first = _bin((_centre(items, item, axis) - low) * scale) <= last_bin
        middle += goes_first
    return axis, middle - first


@inlined
def _cheapest_cut(boxes: Any, branches: Any, bins: int, count: int) -> int:
    """Return the bin after which a cut gives the least sum of area × items."""
    box = floats(np.inf)
    for index in range(_BINS - 1, 0, -1):
        box = minimum(box, load(boxes, WIDTH * (bins + index)))
        store(boxes, WIDTH * (bins + _BINS + index), box)
    box, before, best, least = floats(np.inf), 0, 0, np.inf
    for index in range(_BINS - 1):
        if branches[bins + index, COUNT]:
            box = minimum(box, load(boxes, WIDTH * (bins + index)))
            before += branches[bins + index, COUNT]
            cost = _area(box) * before + _area(load(boxes, WIDTH * (bins + _BINS + index + 1))) * (count - before)
            if cost < least:
                best, least = index, cost
    return best


@inlined
def _bin(position: float) -> int:
    return int(position) if 0 < position < _BINS else 0


@inlined
def _centre(items: Any, item: int, axis: int) -> Any:
    """Return twice a box's centre along an axis."""
    return items[item, LOW + axis] - items[item, MINUS_HIGH + axis]


@inlined
def _area(box: Floats) -> Any:
    """Return half of a box's surface area."""
    x = lane(box, LOW) + lane(box, MINUS_HIGH)
    y = lane(box, LOW + 1) + lane(box, MINUS_HIGH + 1)
    z = lane(box, LOW + 2) + lane(box, MINUS_HIGH + 2)
    return x * y + y * z + z * x


@inlined
def aim(origin: Triple, direction: Triple, margin: Floats) -> Any:
    """Prepare rays for `next_leaf`, which will take every box to be larger by `margin`."""
    x, y, z = origin
    inverse = 1.0 / direction[0], 1.0 / direction[1], 1.0 / direction[2]
    backwards = (bits(inverse[0] < 0.0) & 1) | (bits(inverse[1] < 0.0) & 1) << 1 | (bits(inverse[2] < 0.0) & 1) << 2
    return (x + margin, y + margin, z + margin), (margin - x, margin - y, margin - z), inverse, backwards


@inlined
def next_leaf(boxes: Any, branches: Any, stack: Any, top: int, rays: Any, near: float, far: Floats) -> tuple[Any, int]:
    """Walk on to the next leaf that any ray enters between `near` and its `far`, nearer children first.

    `stack[:top]` are the nodes still to visit, and a −1 among them ends the walk. Return the leaf or −1, and `top`.
    """
    above, below, inverse, backwards = rays
    top -= 1
    node = np.int64(stack[np.uint64(top)])
    while node >= 0:
        row = np.uint64(node)
        # The slab test: a ray is in the box where it is between each pair of its planes.
        x0, x1 = (boxes[row, LOW] - above[0]) * inverse[0], (below[0] - boxes[row, MINUS_HIGH]) * inverse[0]
        y0, y1 = (boxes[row, LOW + 1] - above[1]) * inverse[1], (below[1] - boxes[row, MINUS_HIGH + 1]) * inverse[1]
        z0, z1 = (boxes[row, LOW + 2] - above[2]) * inverse[2], (below[2] - boxes[row, MINUS_HIGH + 2]) * inverse[2]
        entry = maximum(maximum(minimum(x0, x1), minimum(y0, y1)), maximum(minimum(z0, z1), near))
        leaving = minimum(minimum(maximum(x0, x1), maximum(y0, y1)), minimum(maximum(z0, z1), far))
        if not bits(entry <= leaving):
            top -= 1
            node = np.int64(stack[np.uint64(top)])
        elif branches[row, COUNT] > 0:
            break
        else:
            flip = (backwards >> -branches[row, COUNT]) & 1
            stack[np.uint64(top)] = branches[row, FIRST] + 1 - flip
            top += 1
            node = branches[row, FIRST] + flip
    return node, top
