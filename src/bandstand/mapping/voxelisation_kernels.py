"""Kernels that voxelise triangles. Vertices are measured in cells, from the corner of the grid."""

from math import ceil, floor, sqrt
from typing import Any

from bandstand.support.jit import inlined, lean_kernel

_SLACK = 1e-4
"""A triangle must reach this far into a cell. Faces sink twice as far, so one on a border marks the cell behind it."""


@inlined
def _corners(vertices: Any, faces: Any, face: int, u: int, v: int, w: int) -> Any:
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    return (
        (vertices[a, u], vertices[b, u], vertices[c, u]),
        (vertices[a, v], vertices[b, v], vertices[c, v]),
        (vertices[a, w], vertices[b, w], vertices[c, w]),
    )


@inlined
def _twice_area(u: Any, v: Any) -> Any:
    return (u[1] - u[0]) * (v[2] - v[0]) - (u[2] - u[0]) * (v[1] - v[0])


@inlined
def _overlaps(u: Any, v: Any, area: float, at_u: float, at_v: float, half: float) -> bool:
    """Whether no edge of a flat triangle parts it from a square."""
    side, overlaps = 1.0 if area >= 0 else -1.0, True
    for first, second in ((0, 1), (1, 2), (2, 0)):
        along_u, along_v = u[second] - u[first], v[second] - v[first]
        inward = side * (along_u * (at_v - v[first]) - along_v * (at_u - u[first]))
        overlaps &= inward + half * (abs(along_u) + abs(along_v)) >= 0
    return overlaps


@inlined
def _span(least: float, most: float, count: int) -> Any:
    return floor(min(max(least + _SLACK, 0.0), count)), ceil(min(max(most - _SLACK, 0.0), count))


@inlined
def _sunk(values: Any, depth: float) -> Any:
    return values[0] - depth, values[1] - depth, values[2] - depth


@lean_kernel
def mark_surface(vertices: Any, faces: Any, shape: Any, cells: Any) -> None:
    """Mark each cell that a triangle overlaps, by Schwarz and Seidel's test along the axis that it faces most."""
    strides = (shape[1] * shape[2], shape[2], 1)
    for face in range(len(faces)):
        x, y, z = _corners(vertices, faces, face, 0, 1, 2)
        facing = (abs(_twice_area(y, z)), abs(_twice_area(z, x)), abs(_twice_area(x, y)))
        third = 0 if facing[0] >= max(facing[1], facing[2]) else 1 if facing[1] >= facing[2] else 2
        if not facing[third] > 0:
            continue
        first, second = (third + 1) % 3, (third + 2) % 3
        u, v, w = _corners(vertices, faces, face, first, second, third)
        normal_u, normal_v, normal_w = _twice_area(v, w), _twice_area(w, u), _twice_area(u, v)
        sink = 2 * _SLACK / sqrt(normal_u**2 + normal_v**2 + normal_w**2)
        u, v, w = _sunk(u, sink * normal_u), _sunk(v, sink * normal_v), _sunk(w, sink * normal_w)
        # For each column over the triangle, try only the cells that its plane passes through.
        half, (least, most) = 0.5 - _SLACK, (min(w), max(w))
        spread = 0.5 * (abs(normal_u) + abs(normal_v)) / abs(normal_w)
        start_u, stop_u = _span(min(u), max(u), shape[first])
        start_v, stop_v = _span(min(v), max(v), shape[second])
        for i in range(start_u, stop_u):
            for j in range(start_v, stop_v):
                if not _overlaps(u, v, normal_w, i + 0.5, j + 0.5, half):
                    continue
                middle = w[0] - (normal_u * (i + 0.5 - u[0]) + normal_v * (j + 0.5 - v[0])) / normal_w
                start_w, stop_w = _span(max(middle - spread, least), min(middle + spread, most), shape[third])
                for k in range(start_w, stop_w):
                    if _overlaps(v, w, normal_u, j + 0.5, k + 0.5, half) and _overlaps(
                        w, u, normal_v, k + 0.5, i + 0.5, half
                    ):
                        cells[i * strides[first] + j * strides[second] + k * strides[third]] = True


@lean_kernel
def count_crossings(vertices: Any, faces: Any, crossings: Any) -> None:
    """Going up each column, add one where it enters the surface and take one where it leaves.

    Each goes to the first cell whose centre is above it, or to one more layer on top.
    """
    for face in range(len(faces)):
        x, y, z = _corners(vertices, faces, face, 0, 1, 2)
        normal_x, normal_y, normal_z = _twice_area(y, z), _twice_area(z, x), _twice_area(x, y)
        if not abs(normal_z) > 0:
            continue
        start_x, stop_x = _span(min(x), max(x), crossings.shape[0])
        start_y, stop_y = _span(min(y), max(y), crossings.shape[1])
        for i in range(start_x, stop_x):
            for j in range(start_y, stop_y):
                at_x, at_y = i + 0.5001414, j + 0.5003142  # off the centre, through which edges often pass
                if _overlaps(x, y, normal_z, at_x, at_y, 0.0):
                    height = z[0] - (normal_x * (at_x - x[0]) + normal_y * (at_y - y[0])) / normal_z
                    layer = floor(min(max(height + 0.5, 0.0), crossings.shape[2] - 1))
                    crossings[i, j, layer] += 1 if normal_z < 0 else -1
