"""Kernels that put a scan's points in the map's frame, and filter them by range, height and the robot's body."""

from math import floor, inf, sqrt
from typing import Any

from bandstand.support.jit import inlined, lean_kernel


@inlined
def _dot(row: Any, x: float, y: float, z: float) -> Any:
    return row[0] * x + row[1] * y + row[2] * z


@inlined
def _apart(one: float, other: float, width: float) -> bool:
    """Tell whether two places along an axis lie in different cells."""
    return abs(one - other) > width or floor(one / width) != floor(other / width)


@lean_kernel
def place(
    rays: Any, depths: Any, map_from_sensor: Any, limits: Any, backwards: bool, points: Any, hits: Any, through: Any
) -> int:
    """List the ends of rays in the map's frame, and count them.

    `hits` gets whether each is an obstacle, and `through` whether the ray was cut there and goes on beyond that cell.

    A transform is the three rows of its rotation, and then its translation. `limits` are the least and greatest range
    and height, and the width of a cell.
    """
    row_x, row_y, row_z, (shift_x, shift_y, shift_z) = map_from_sensor
    nearest, furthest, lowest, highest, width = limits
    count = 0
    for turn in range(len(depths)):
        ray = len(depths) - 1 - turn if backwards else turn
        a, b, c, depth = rays[ray, 0], rays[ray, 1], rays[ray, 2], depths[ray] * 1.0
        x, y, z = _dot(row_x, a, b, c), _dot(row_y, a, b, c), _dot(row_z, a, b, c)
        square = x * x + y * y + z * z
        if not (depth > 0 and 0 < square < inf and square * depth * depth >= nearest * nearest):
            continue
        hit = depth < inf and square * depth * depth <= furthest * furthest
        through[count] = False
        if not hit:  # it clears the space out to the greatest range
            if furthest == inf:
                continue
            whole, depth = depth, furthest / sqrt(square)
            through[count] = whole == inf or (
                _apart(shift_x + x * depth, shift_x + x * whole, width)
                or _apart(shift_y + y * depth, shift_y + y * whole, width)
                or _apart(shift_z + z * depth, shift_z + z * whole, width)
            )
        height = shift_z + z * depth
        points[count, 0], points[count, 1], points[count, 2] = shift_x + x * depth, shift_y + y * depth, height
        hits[count] = hit and lowest <= height <= highest
        count += 1
    return count


@lean_kernel
def spare_body(points: Any, hits: Any, box: Any, grid_from_map: Any, cells: Any) -> None:
    """Turn the hits that lie in a body's cells into misses. `box` holds the grid, by its lower and upper corner."""
    low_x, low_y, low_z, high_x, high_y, high_z = box
    row_x, row_y, row_z, (shift_x, shift_y, shift_z) = grid_from_map
    for row in range(len(hits)):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        if low_z <= z <= high_z and low_x <= x <= high_x and low_y <= y <= high_y and hits[row]:
            i = floor(_dot(row_x, x, y, z) + shift_x)
            j = floor(_dot(row_y, x, y, z) + shift_y)
            k = floor(_dot(row_z, x, y, z) + shift_z)
            if 0 <= i < cells.shape[0] and 0 <= j < cells.shape[1] and 0 <= k < cells.shape[2] and cells[i, j, k]:
                hits[row] = False
