"""Kernels that find blocks in their hash table, and trace rays through their cells.

A `table` is (slots, places, count): open addressing from a block's place to its number, each block's place, and how
many there are. A scan's arithmetic is OctoMap's, rounding for rounding, so that both visit the same cells.
"""

from math import floor, inf, sqrt
from typing import Any

import numpy as np

from bandstand.support.jit import inlined, lean_kernel

FREE, HIT = 1, 2
"""What a scan says of a cell."""

_OUTCOME, END_COLUMNS = 3, 4
_HITS, _STOPS, _GOES_ON = 1, 0, -1
"""The row of a ray's end is x, y, z, and whether it hits something there, only stops, or was cut short."""

_MIDDLE = 1 << 20
"""A cell near the scan is one integer: 21 bits an axis, each counted from this."""
_AXIS = (1 << 21) - 1
_BLOCK_BITS = ~(15 << 42 | 15 << 21 | 15)

LANES = 64
"""How many rays step together, in the lanes of the processor's SIMD instructions."""
_CELL, _END, _LENGTH, _X, _Y, _Z, LANE_NUMBERS = (row * LANES for row in (0, 1, 2, 3, 6, 9, 12))
_GAP, _STEP = LANES, 2 * LANES
"""Rows of numbers, a ray in each column: its cell, end and length, and an axis's next border, gap and step."""


@inlined
def _block(table: Any, x: int, y: int, z: int, create: bool) -> Any:
    """Return the number of a block, or -1 if there is none and none is to be made, or there is no room."""
    slots, places, count = table
    slot = ((x * 73856093 + y * 19349663 + z * 83492791) * 2654435761 >> 20) & (len(slots) - 1)
    while slots[slot] >= 0:
        block = slots[slot]
        if places[block, 0] == x and places[block, 1] == y and places[block, 2] == z:
            return np.int64(block)
        slot = (slot + 1) & (len(slots) - 1)
    if not create or count[0] == len(places):
        return -1
    new = count[0]
    slots[slot], places[new, 0], places[new, 1], places[new, 2] = new, x, y, z
    count[0] += 1
    return new


@lean_kernel
def find_blocks(table: Any, places: Any, create: bool, found: Any) -> None:
    """Write the number of the block at each place, or -1, by linear probing. `create` adds those that are missing."""
    for row in range(len(places)):
        found[row] = _block(table, places[row, 0], places[row, 1], places[row, 2], create)


@inlined
def _packed(x: int, y: int, z: int) -> int:
    return (x + _MIDDLE) << 42 | (y + _MIDDLE) << 21 | (z + _MIDDLE)


@inlined
def _within_block(cell: int) -> Any:
    return np.uint64((cell >> 34 & 0xF00) | (cell >> 17 & 0xF0) | (cell & 15))


@inlined
def _block_of(table: Any, cell: int, anchor: Any) -> Any:
    x, y, z = (cell >> 42) - _MIDDLE, (cell >> 21 & _AXIS) - _MIDDLE, (cell & _AXIS) - _MIDDLE
    return _block(table, (x + anchor[0]) >> 4, (y + anchor[1]) >> 4, (z + anchor[2]) >> 4, True)


@inlined
def _length(x: Any, y: Any, z: Any) -> float:
    return sqrt(np.float64(x * x + y * y + z * z))


@lean_kernel
def find_ends(
    points: Any, hits: Any, through: Any, centred: bool, shift: Any, resolution: float, seen: Any, ends: Any
) -> int:
    """List an end for each cell in which points lie, and count them. It is the cell's first point, unless `centred`.

    `seen` forgets a cell when another takes its slot. That lets few through twice, and twice does no harm.
    """
    factor, count = 1.0 / resolution, 0
    shift_x, shift_y, shift_z = shift[0], shift[1], shift[2]
    for row in range(len(points)):
        x = np.floor(factor * np.float32(points[row, 0] - shift_x))
        y = np.floor(factor * np.float32(points[row, 1] - shift_y))
        z = np.floor(factor * np.float32(points[row, 2] - shift_z))
        hit, size = len(hits) == 0 or hits[row], abs(x) + abs(y) + abs(z)
        outcome = _HITS if hit else _GOES_ON if len(through) and through[row] else _STOPS
        if size < _MIDDLE:
            key = _packed(int(x), int(y), int(z))
            key = key if hit else ~key if outcome == _STOPS else ~key ^ 1 << 62
            slot = np.uint64(key * 0x2545F4914F6CDD1D >> 40 & (len(seen) - 1))
            if seen[slot] == key:
                continue
            seen[slot] = key
        elif size < inf:
            shrink = min(1e12 / size, 1.0)  # its square must fit in 32 bits
            x, y, z = x * shrink, y * shrink, z * shrink
        else:
            continue
        ends[count, 0], ends[count, 1] = (x + 0.5) * resolution, (y + 0.5) * resolution
        ends[count, 2], ends[count, _OUTCOME] = (z + 0.5) * resolution, outcome
        for axis in range(0 if centred or size >= _MIDDLE else 3):
            ends[count, axis] = points[row, axis] - shift[axis]
        count += 1
    return count


@lean_kernel
def shorten(ends: Any, origin: Any, max_range: float, lower: Any, upper: Any) -> tuple[float, float]:
    """Cut rays to the greatest range, where they hit nothing, and widen `lower` and `upper` to their ends.

    Return the length of the longest, and of them all.
    """
    longest, total = 0.0, 0.0
    for row in range(len(ends)):
        length = _length(ends[row, 0] - origin[0], ends[row, 1] - origin[1], ends[row, 2] - origin[2])
        if length > max_range:
            for axis in range(3):
                direction = (ends[row, axis] - origin[axis]) / np.float32(length)
                ends[row, axis] = origin[axis] + direction * np.float32(max_range)
            ends[row, _OUTCOME], length = _STOPS, max_range
        longest, total = max(longest, length), total + length
        for axis in range(3):
            lower[axis], upper[axis] = min(lower[axis], ends[row, axis]), max(upper[axis], ends[row, axis])
    return longest, total


@inlined
def _crossings(start: Any, direction: Any, cell: int, resolution: float) -> tuple[int, float, float]:
    """Return a ray's step along an axis, its distance to the first border between cells, and that between borders."""
    if direction == 0:
        return 0, inf, inf
    step = 1 if direction > 0 else -1
    border = (cell + 0.5) * resolution + np.float32(step * resolution * 0.5)
    return step, (border - start) / direction, resolution / abs(direction)


@lean_kernel
def carve(table: Any, marks: Any, touched: Any, ends: Any, origin: Any, anchor: Any, resolution: float) -> int:
    """Mark the cells that rays cross, by Amanatides and Woo's traversal. Return how many rays there was room for."""
    factor = 1.0 / resolution
    x, y, z = floor(factor * origin[0]), floor(factor * origin[1]), floor(factor * origin[2])
    for ray in range(len(ends)):
        end = _packed(floor(factor * ends[ray, 0]), floor(factor * ends[ray, 1]), floor(factor * ends[ray, 2]))
        cell = _packed(x, y, z)
        along_x, along_y, along_z = ends[ray, 0] - origin[0], ends[ray, 1] - origin[1], ends[ray, 2] - origin[2]
        length = np.float32(_length(along_x, along_y, along_z))
        step_x, next_x, gap_x = _crossings(origin[0], along_x / length, x, resolution)
        step_y, next_y, gap_y = _crossings(origin[1], along_y / length, y, resolution)
        step_z, next_z, gap_z = _crossings(origin[2], along_z / length, z, resolution)
        step_x, step_y = step_x << 42, step_y << 21
        going: Any = cell != end
        while going:
            # Look a block up once, and step within it until the ray leaves it.
            block, entered = _block_of(table, cell, anchor), cell
            if block < 0:
                return ray
            touched[block], first = True, np.uint64(block << 12)
            while going and not (cell ^ entered) & _BLOCK_BITS:
                marks[first + _within_block(cell)] |= FREE
                if next_z <= next_x and next_z <= next_y:
                    cell, next_z = cell + step_z, next_z + gap_z
                elif next_x < next_y:
                    cell, next_x = cell + step_x, next_x + gap_x
                else:
                    cell, next_y = cell + step_y, next_y + gap_y
                going = cell != end and (next_z <= length or next_x <= length or next_y <= length)
        if ends[ray, _OUTCOME] == _HITS:
            block = _block_of(table, end, anchor)
            if block < 0:
                return ray
            touched[block] = True
            marks[np.uint64(block << 12) + _within_block(end)] |= HIT
    return len(ends)


@lean_kernel
def carve_box(cells: Any, shape: Any, corner: Any, ends: Any, origin: Any, resolution: float, lanes: Any) -> None:
    """Do what `carve` does for free cells, in a dense box whose first cell, `corner`, is crossed by no ray.

    `LANES` rays step together without a branch, so that the processor's vector units take them. A ray that has ended
    waits in the box's first cell.
    """
    factor, stride_x, stride_y = 1.0 / resolution, shape[1] * shape[2], shape[2]
    zero = -(corner[0] * stride_x + corner[1] * stride_y + corner[2])
    x, y, z = floor(factor * origin[0]), floor(factor * origin[1]), floor(factor * origin[2])
    start = zero + x * stride_x + y * stride_y + z
    for first in range(0, len(ends), LANES):
        for lane in range(LANES):
            ray = min(first + lane, len(ends) - 1)
            end = floor(factor * ends[ray, 0]) * stride_x + floor(factor * ends[ray, 1]) * stride_y
            end += floor(factor * ends[ray, 2]) + zero
            along_x, along_y, along_z = ends[ray, 0] - origin[0], ends[ray, 1] - origin[1], ends[ray, 2] - origin[2]
            length = np.float32(_length(along_x, along_y, along_z))
            _aim(lanes, _X + lane, _crossings(origin[0], along_x / length, x, resolution), stride_x)
            _aim(lanes, _Y + lane, _crossings(origin[1], along_y / length, y, resolution), stride_y)
            _aim(lanes, _Z + lane, _crossings(origin[2], along_z / length, z, resolution), 1)
            lanes[_CELL + lane], lanes[_END + lane], lanes[_LENGTH + lane] = start if start != end else 0, end, length
        going = 1
        while going:
            going = 0
            for lane in range(0, LANES, 8):  # loads before stores, behind whose addresses they might have to wait
                for cell in _four_cells(lanes, lane) + _four_cells(lanes, lane + 4):
                    cells[np.uint64(cell)] = FREE
                    going |= cell
            for lane in range(LANES):
                _step_lane(lanes, lane)


@inlined
def _four_cells(lanes: Any, lane: int) -> tuple[int, int, int, int]:
    return (
        int(lanes[_CELL + lane]),
        int(lanes[_CELL + lane + 1]),
        int(lanes[_CELL + lane + 2]),
        int(lanes[_CELL + lane + 3]),
    )


@inlined
def _aim(lanes: Any, at: int, crossings: tuple[int, float, float], stride: int) -> None:
    lanes[at + _STEP], lanes[at], lanes[at + _GAP] = crossings[0] * stride, crossings[1], crossings[2]


@inlined
def _step_lane(lanes: Any, lane: int) -> None:
    x, y, z, cell = lanes[_X + lane], lanes[_Y + lane], lanes[_Z + lane], lanes[_CELL + lane]
    step_x, step_y, step_z = lanes[_X + _STEP + lane], lanes[_Y + _STEP + lane], lanes[_Z + _STEP + lane]
    later_x, later_y, later_z = x + lanes[_X + _GAP + lane], y + lanes[_Y + _GAP + lane], z + lanes[_Z + _GAP + lane]
    length, by_z, x_first = lanes[_LENGTH + lane], (z <= x) & (z <= y), x < y
    moved = cell + (step_z if by_z else step_x if x_first else step_y)
    x, y = later_x if x_first & ~by_z else x, y if x_first | by_z else later_y
    z = later_z if by_z else z
    going = (cell != 0) & (moved != lanes[_END + lane]) & ((x <= length) | (y <= length) | (z <= length))
    lanes[_X + lane], lanes[_Y + lane], lanes[_Z + lane], lanes[_CELL + lane] = x, y, z, moved if going else 0.0


@lean_kernel
def take_box(table: Any, marks: Any, touched: Any, box: Any, place: Any) -> bool:
    """Copy a box's marks into the blocks, from the block at `place` on. Return whether there was room.

    The box and the marks come as 64-bit words, two to a block's side.
    """
    for i in range(box.shape[0] >> 4):
        for j in range(box.shape[1] >> 4):
            for k in range(box.shape[2] >> 1):
                marked = 0
                for row in range(256):
                    x, y = i << 4 | row >> 4, j << 4 | row & 15
                    marked |= box[x, y, 2 * k] | box[x, y, 2 * k + 1]
                if marked:
                    block = _block(table, place[0] + i, place[1] + j, place[2] + k, True)
                    if block < 0:
                        return False
                    touched[block] = True
                    for row in range(256):
                        x, y, word = i << 4 | row >> 4, j << 4 | row & 15, block << 9 | row << 1
                        marks[word], marks[word + 1] = box[x, y, 2 * k], box[x, y, 2 * k + 1]
    return True


@lean_kernel
def mark_hits(box: Any, corner: Any, ends: Any, resolution: float) -> None:
    """Mark the cell at the end of each ray that hit something, in a dense box whose first cell is `corner`."""
    factor = 1.0 / resolution
    for ray in range(len(ends)):
        if ends[ray, _OUTCOME] == _HITS:
            x, y, z = floor(factor * ends[ray, 0]), floor(factor * ends[ray, 1]), floor(factor * ends[ray, 2])
            box[x - corner[0], y - corner[1], z - corner[2]] = HIT


@lean_kernel
def mark_passed(
    table: Any, values: Any, marks: Any, touched: Any, ends: Any, anchor: Any, resolution: float, threshold: float
) -> None:
    """Mark as crossed the occupied cells in which rays were cut short.

    A ray marks no miss in its last cell, so an obstacle at the greatest range would otherwise stay for ever.
    """
    factor = 1.0 / resolution
    for ray in range(len(ends)):
        if ends[ray, _OUTCOME] == _GOES_ON:
            x, y, z = floor(factor * ends[ray, 0]), floor(factor * ends[ray, 1]), floor(factor * ends[ray, 2])
            x, y, z = x + anchor[0], y + anchor[1], z + anchor[2]
            block = _block(table, x >> 4, y >> 4, z >> 4, False)
            if block >= 0 and values[block, x & 15, y & 15, z & 15] >= threshold:
                touched[block] = True
                marks[block << 12 | (x & 15) << 8 | (y & 15) << 4 | z & 15] |= FREE


@lean_kernel
def apply_marks(values: Any, marks: Any, touched: Any, model: Any) -> None:
    """Add a scan's log-odds, a hit before a miss, and wipe its marks. `model` is a `SensorModel`."""
    hit, miss, least, most = model.hit, model.miss, model.least, model.most
    for block in range(len(touched)):
        if touched[block]:
            touched[block] = False
            for offset in range(4096):
                cell = np.uint64(block * 4096 + offset)
                old, mark = values[cell], marks[cell]
                new = (old if old == old else np.float32(0)) + (hit if mark >= HIT else miss)
                values[cell], marks[cell] = min(max(new, least), most) if mark else old, 0


@lean_kernel
def cast(
    table: Any,
    values: Any,
    starts: Any,
    directions: Any,
    reach: float,
    threshold: float,
    unknown_stops: bool,
    found: Any,
) -> None:
    """Find how far each ray goes before it enters an occupied cell. Lengths are in cells.

    This is Amanatides and Woo's traversal.
    """
    for ray in range(len(starts)):
        x, y, z = floor(starts[ray, 0]), floor(starts[ray, 1]), floor(starts[ray, 2])
        step_x, next_x, gap_x = _crossings(starts[ray, 0], directions[ray, 0], x, 1.0)
        step_y, next_y, gap_y = _crossings(starts[ray, 1], directions[ray, 1], y, 1.0)
        step_z, next_z, gap_z = _crossings(starts[ray, 2], directions[ray, 2], z, 1.0)
        distance, found[ray] = 0.0, inf
        while distance <= reach:
            block = _block(table, x >> 4, y >> 4, z >> 4, False)
            value = values[block, x & 15, y & 15, z & 15] if block >= 0 else np.nan
            if value >= threshold or (unknown_stops and value != value):
                found[ray] = distance
                break
            if next_z <= next_x and next_z <= next_y:
                z, distance, next_z = z + step_z, next_z, next_z + gap_z
            elif next_x < next_y:
                x, distance, next_x = x + step_x, next_x, next_x + gap_x
            else:
                y, distance, next_y = y + step_y, next_y, next_y + gap_y
