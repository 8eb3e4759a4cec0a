"""The kernels that move the vertices of a deforming mesh, and fit its tree to them."""

from typing import Any

import numpy as np

from bandstand.render.bvh import COUNT, FIRST, LOW, MINUS_HIGH
from bandstand.render.simd import WIDTH, load, minimum, store
from bandstand.render.transforms import CENTRE, HALF_SIZE
from bandstand.support.jit import lean_kernel


@lean_kernel
def refit(points: Any, indices: Any, place: tuple[int, int, int], tree: Any, bounds: Any) -> None:
    """Copy points to the corners of a tree's triangles, and fit its boxes to them from the leaves up.

    `place` is the tree's first node, the end of its nodes and its first item. `bounds` gets the root's box.
    """
    (root, end, first_item), (boxes, branches, corners) = place, tree
    lanes = corners.shape[1] // 9
    for node in range(end - 1, root - 1, -1):  # a child always comes after its parent
        first, count = branches[node, FIRST], branches[node, COUNT]
        if count <= 0:
            store(boxes, WIDTH * node, minimum(load(boxes, WIDTH * first), load(boxes, WIDTH * (first + 1))))
            continue
        for axis in range(3):
            low, high = np.float32(np.inf), np.float32(-np.inf)
            for item in range(first, first + count):
                for lane in range(lanes):
                    triangle = np.uint64((item - first_item) * lanes + lane)
                    for corner in range(3):
                        value = points[np.uint64(indices[triangle, corner]), axis]
                        corners[np.uint64(item), np.uint64((3 * corner + axis) * lanes + lane)] = value
                        low, high = min(low, value), max(high, value)
            boxes[node, LOW + axis], boxes[node, MINUS_HIGH + axis] = low, -high
    for axis in range(3):
        least, most = np.float64(boxes[root, LOW + axis]), -np.float64(boxes[root, MINUS_HIGH + axis])
        bounds[CENTRE + axis], bounds[HALF_SIZE + axis] = (least + most) / 2, (most - least) / 2


@lean_kernel
def spread_normals(normals: Any, indices: Any, attributes: Any) -> None:
    """Copy the vertices' normals to the corners of triangles."""
    for triangle in range(len(indices)):
        for corner in range(3):
            for axis in range(3):
                attributes[triangle, 3 * corner + axis] = normals[np.uint64(indices[triangle, corner]), axis]


@lean_kernel
def blend(rest: Any, bones: Any, weights: Any, matrices: Any, posed: Any) -> None:
    """Move points and normals by the weighted sum of their bones' 3×4 matrices: linear blend skinning."""
    (points, normals), (new_points, new_normals) = rest, posed
    for vertex in range(len(points)):
        for axis in range(3):
            x = y = z = shift = 0.0
            for slot in range(weights.shape[1]):
                weight, bone = weights[vertex, slot], np.uint64(bones[vertex, slot])
                if weight == 0:  # they come in falling order
                    break
                x += weight * matrices[bone, axis, 0]
                y += weight * matrices[bone, axis, 1]
                z += weight * matrices[bone, axis, 2]
                shift += weight * matrices[bone, axis, 3]
            new_points[vertex, axis] = x * points[vertex, 0] + y * points[vertex, 1] + z * points[vertex, 2] + shift
            new_normals[vertex, axis] = x * normals[vertex, 0] + y * normals[vertex, 1] + z * normals[vertex, 2]
