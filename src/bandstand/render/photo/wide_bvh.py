"""The kernels that put triangles into a tree with eight children to a node, for rays that go their own ways.

A node is six rows of eight floats, its children's low x, high x, low y and so on, with eight links beside it. A link is
a node's number, or the complement of a packet's. A packet is a corner and two edges of each of eight triangles.
"""

from typing import Any

import numpy as np

from bandstand.render.bvh import COUNT, FIRST, LOW, MINUS_HIGH
from bandstand.render.simd import WIDTH
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import cross, dot, matrix, minus, plus, transposed, triple, turned
from bandstand.support.jit import inlined, lean_kernel

NODE_SIZE, PACKET_SIZE = 6 * WIDTH, 9 * WIDTH
CORNER, EDGE_B, EDGE_C = 0, 3 * WIDTH, 6 * WIDTH
OWNER_SUBMESH, OWNER_TRIANGLE = 0, 1
"""The columns that tell where a triangle came from: its submesh, and its row of the attributes."""


@lean_kernel
def place_triangles(packets: Any, spans: Any, frames: Any, origin: Any, corners: Any, boxes: Any, owners: Any) -> int:
    """List the triangles of some submeshes, measured from `origin` in the world's axes. Return how many have an area.

    Each row of `spans` is a submesh, and the first and the end of its `packets`.
    """
    count = 0
    for span in range(len(spans)):
        submesh = spans[span, 0]
        turn, shift = transposed(matrix(frames, submesh, 0)), minus(triple(frames, submesh, ORIGIN), origin)
        for triangle in range(WIDTH * spans[span, 1], WIDTH * spans[span, 2]):
            a = plus(turned(turn, _corner(packets, triangle, 0)), shift)
            b = plus(turned(turn, _corner(packets, triangle, 3)), shift)
            c = plus(turned(turn, _corner(packets, triangle, 6)), shift)
            normal = cross(minus(b, a), minus(c, a))
            if not dot(normal, normal) > 0:
                continue
            for axis in range(3):
                corners[count, axis] = a[axis]
                corners[count, 3 + axis], corners[count, 6 + axis] = b[axis] - a[axis], c[axis] - a[axis]
                low, high = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
                margin = 1e-5 + 1e-6 * max(abs(low), abs(high))  # more than rounding to 32 bits can take away
                boxes[count, LOW + axis], boxes[count, MINUS_HIGH + axis] = low - margin, -high - margin
            owners[count, OWNER_SUBMESH], owners[count, OWNER_TRIANGLE] = submesh, triangle
            count += 1
    return count


@inlined
def _corner(packets: Any, triangle: int, column: int) -> tuple[float, float, float]:
    row, start = triangle // WIDTH, WIDTH * column + triangle % WIDTH
    return packets[row, start], packets[row, start + WIDTH], packets[row, start + 2 * WIDTH]


@lean_kernel
def widen(boxes: Any, branches: Any, packet_of: Any, first_node: int, sources: Any, nodes: Any, links: Any) -> int:
    """Gather a binary tree's nodes in eights, always opening the largest child. Return how many nodes that makes.

    `packet_of` numbers the leaves. `sources` is scratch space, for the binary node that each new one stands for.
    """
    sources[0], node, count = 0, 0, 1
    while node < count:
        links[node, 0], children = sources[node], 1
        while children < WIDTH:
            largest, most = -1, -1.0
            for child in range(children):
                x, y, z = plus(triple(boxes, links[node, child], LOW), triple(boxes, links[node, child], MINUS_HIGH))
                if branches[links[node, child], COUNT] <= 0 and x * y + y * z + z * x > most:
                    largest, most = child, x * y + y * z + z * x
            if largest < 0:
                break
            first = branches[links[node, largest], FIRST]
            links[node, largest], links[node, children] = first, first + 1
            children += 1
        for child in range(WIDTH):
            source = links[node, child] if child < children else 0
            for axis in range(3):
                low, high = boxes[source, LOW + axis], -boxes[source, MINUS_HIGH + axis]
                nodes[node, 2 * axis * WIDTH + child] = low if child < children else np.inf
                nodes[node, (2 * axis + 1) * WIDTH + child] = high if child < children else -np.inf
            if child >= children or branches[source, COUNT] > 0:
                links[node, child] = ~packet_of[source]
            else:
                links[node, child], sources[count] = first_node + count, source
                count += 1
        node += 1
    return count
