"""Kernels that measure distances between geoms, and prove by conservative advancement that a motion is clear."""

from math import inf, sqrt
from typing import Any, NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.manipulation.planning.chain_kernels import (
    ORIGIN,
    Segments,
    Z,
    carried_by,
    column,
    place_segments,
    turned_by,
)
from bandstand.physics.native import ask_address, measure
from bandstand.physics.vectors import dot, plus, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

MAP = -1
"""Stands for the occupied cells of a map where the second geom of a pair is expected."""
WIDE = 0.005
"""A gap, in metres, that need not be known exactly even where there is no margin."""
GIVE = 0.01
FINEST_STEP = 0.0005
"""The least that anything moves between two looks, in metres."""


class PlacedGeoms(NamedTuple):
    """The collision geoms and the segments that carry them, with a row for each geom."""

    segments: Any
    poses: Array
    """In the segment's frame."""
    box_centres: Array
    """Of the box round it, in its own frame."""
    half_sizes: Array
    """Of that box."""
    radii: Array
    """Of the sphere round that box."""
    planes: Any
    moving: Any
    """The indices of those that are on a segment."""
    positions: Array
    """MuJoCo's own array, as is `rotations`."""
    rotations: Array
    function: int
    """The address of ``mj_geomDistance``, which takes the next two."""
    model: int
    data: int
    set_log_handler: int
    """The address of the function that keeps MuJoCo quiet while it measures, given the next."""
    log_handler: int


class MapCells(NamedTuple):
    """Occupied cells, in blocks of neighbours."""

    centres: Array
    starts: Any
    """The first cell of each block, and then the number of cells."""
    block_centres: Array
    """Of the sphere round each block."""
    block_radii: Array
    half: float
    """Half the width of a cell."""
    directions: Array
    supports: Array
    """How far each geom reaches in each of `directions`, in its own frame."""


class CollisionPairs(NamedTuple):
    """A row for each two things that must stay apart."""

    geoms: Any
    levers: Array
    """The most that the gap can change for a unit of each joint's motion."""
    margins: Array
    eased: Array
    """The lesser margins that hold within `easing` of the `ends`, which may themselves be tight."""
    ends: Array
    easing: float
    slack: Array
    """Room for how much nearer each pair may come before it is measured again."""
    rates: Array
    """Room for how fast each gap can close along the present line."""
    positions: Array
    """Room for a position of each joint."""


@lean_kernel
def measure_gaps(
    segments: Segments, bodies: PlacedGeoms, cells: MapCells, pairs: CollisionPairs, positions: Array, gaps: Array
) -> None:
    """Write the gap of each pair, negative for an overlap. One above `WIDE` and twice the margin may be too small."""
    _place(segments, bodies, positions)
    for pair in range(len(gaps)):
        gaps[pair] = _gap(bodies, cells, pairs, pair)


@lean_kernel
def first_collision(
    segments: Segments, bodies: PlacedGeoms, cells: MapCells, pairs: CollisionPairs, path: Array
) -> tuple[int, float]:
    """Follow a line through rows of positions. Return the first pair that is too near and the row at which, or -1.

    This is conservative advancement: a pair is measured again before it can have used up its gap. It must have its
    margin at each look, and in between loses at most half of it, and at most `GIVE`.
    """
    count, joints = len(pairs.margins), path.shape[1]
    slack, rates, positions = pairs.slack, pairs.rates, pairs.positions
    for pair in range(count):
        slack[pair] = 0.0
    for row in range(max(len(path) - 1, 1)):
        here, there, along = path[row], path[min(row + 1, len(path) - 1)], 0.0
        for pair in range(count):
            rates[pair] = _sweep(pairs.levers[pair], here, there)
        while True:
            for joint in range(joints):
                positions[joint] = here[joint] + along * (there[joint] - here[joint])
            _place(segments, bodies, positions)
            # Measure the pairs whose slack is used up, and go on as far as the tightest pair allows.
            step = inf
            for pair in range(count):
                if slack[pair] <= 1e-12:
                    gap = _gap(bodies, cells, pairs, pair)
                    margin = pairs.margins[pair]
                    if gap < margin and _is_near_an_end(pairs, pair, positions):
                        margin = pairs.eased[pair]
                    if gap < margin:
                        return pair, row + along
                    slack[pair] = max(gap - max(margin / 2, margin - GIVE, 0.0), FINEST_STEP)
                step = min(step, slack[pair] / rates[pair])
            for pair in range(count):
                slack[pair] -= rates[pair] * min(step, 1 - along)
            along += step
            if along >= 1:
                break
    return -1, 0.0


@lean_kernel
def mark_cells_on(bodies: PlacedGeoms, cells: MapCells, geoms: Any, within: float, marks: Any) -> None:
    """Mark each cell that comes within a distance of one of some geoms, which must have been placed."""
    for geom in geoms:
        for block in range(len(cells.block_radii)):
            if _from_block(bodies, cells, geom, block) < within:
                for cell in range(cells.starts[block], cells.starts[block + 1]):
                    if not marks[cell] and _from_cell(bodies, cells, geom, cell, within) < within:
                        marks[cell] = True


@inlined
def _sweep(levers: Array, here: Array, there: Array) -> float:
    total = 0.0
    for joint in range(len(here)):
        total += levers[joint] * abs(there[joint] - here[joint])
    return total


@inlined
def _is_near_an_end(pairs: CollisionPairs, pair: int, positions: Array) -> bool:
    near = False
    for end in range(len(pairs.ends)):
        near = near or _sweep(pairs.levers[pair], positions, pairs.ends[end]) <= pairs.easing
    return near


@inlined
def _place(segments: Segments, bodies: PlacedGeoms, positions: Array) -> None:
    place_segments(segments, positions)
    for geom in bodies.moving:
        frame, pose = segments.frames[bodies.segments[geom]], bodies.poses[geom]
        store(bodies.positions[geom], 0, carried_by(frame, column(pose, ORIGIN)))
        for index in range(3):
            axis = turned_by(frame, column(pose, index))
            for row in range(3):
                bodies.rotations[geom, row, index] = axis[row]


@inlined
def _gap(bodies: PlacedGeoms, cells: MapCells, pairs: CollisionPairs, pair: int) -> float:
    """Return the distance between two things, or a lower bound of it where that is wide enough."""
    one, other, enough = pairs.geoms[pair, 0], pairs.geoms[pair, 1], max(2 * pairs.margins[pair], WIDE)
    if other == MAP:
        return _from_map(bodies, cells, one, 1.5 * enough)
    # Cheap bounds come first: bounding spheres, then separating axes of the boxes. MuJoCo measures what is left.
    if bodies.planes[other]:
        normal = column(bodies.rotations[other], Z)
        bound = dot(normal, plus(_centre(bodies, one), _origin(bodies, other), -1.0)) - _extent(bodies, one, normal)
    else:
        offset = plus(_centre(bodies, one), _centre(bodies, other), -1.0)
        length = sqrt(dot(offset, offset))
        bound = length - bodies.radii[one] - bodies.radii[other]
        if bound < 8 * enough and length > 0:
            bound = _separation(bodies, one, other, offset, plus((0.0, 0.0, 0.0), offset, 1 / length))
            for axis in range(3):
                bound = max(bound, _separation(bodies, one, other, offset, column(bodies.rotations[one], axis)))
                bound = max(bound, _separation(bodies, one, other, offset, column(bodies.rotations[other], axis)))
    if bound >= enough:
        return bound
    users_handler = ask_address(bodies.set_log_handler, (bodies.log_handler,))
    distance: float = measure(bodies.function, (bodies.model, bodies.data, one, other, 4 * enough, 0))
    ask_address(bodies.set_log_handler, (users_handler,))
    return distance


@inlined
def _separation(bodies: PlacedGeoms, one: int, other: int, offset: Vector, direction: Vector) -> float:
    """Return the gap between the shadows that the boxes round two geoms cast on a line."""
    return abs(dot(offset, direction)) - _extent(bodies, one, direction) - _extent(bodies, other, direction)


@inlined
def _extent(bodies: PlacedGeoms, geom: int, direction: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += bodies.half_sizes[geom, axis] * abs(dot(direction, column(bodies.rotations[geom], axis)))
    return total


@inlined
def _centre(bodies: PlacedGeoms, geom: int) -> Vector:
    return plus(turned_by(bodies.rotations[geom], vector_at(bodies.box_centres[geom], 0)), _origin(bodies, geom), 1.0)


@inlined
def _origin(bodies: PlacedGeoms, geom: int) -> Vector:
    return vector_at(bodies.positions[geom], 0)


@inlined
def _from_box(bodies: PlacedGeoms, geom: int, point: Vector) -> float:
    """Return a point's distance from the box round a geom."""
    offset, rotation = plus(point, _origin(bodies, geom), -1.0), bodies.rotations[geom]
    if bodies.planes[geom]:
        return dot(offset, column(rotation, Z))
    total = 0.0
    for axis in range(3):
        along = dot(offset, column(rotation, axis)) - bodies.box_centres[geom, axis]
        total += max(abs(along) - bodies.half_sizes[geom, axis], 0.0) ** 2
    return sqrt(total)


@inlined
def _from_block(bodies: PlacedGeoms, cells: MapCells, geom: int, block: int) -> float:
    """Return a lower bound of the distance between a geom and any cell of a block."""
    radius: float = cells.block_radii[block]
    return _from_box(bodies, geom, vector_at(cells.block_centres[block], 0)) - radius


@inlined
def _from_map(bodies: PlacedGeoms, cells: MapCells, geom: int, horizon: float) -> float:
    least = horizon
    for block in range(len(cells.block_radii)):
        if _from_block(bodies, cells, geom, block) < max(least, 0.0):
            for cell in range(cells.starts[block], cells.starts[block + 1]):
                least = min(least, _from_cell(bodies, cells, geom, cell, least))
    return least


@inlined
def _from_cell(bodies: PlacedGeoms, cells: MapCells, geom: int, cell: int, enough: float) -> float:
    """Return the widest gap between a geom and a cube along any of the directions, or the first that is enough."""
    offset, widest = plus(vector_at(cells.centres[cell], 0), _origin(bodies, geom), -1.0), -inf
    for index in range(len(cells.directions)):
        x, y, z = normal = turned_by(bodies.rotations[geom], vector_at(cells.directions[index], 0))
        widest = max(
            widest, dot(normal, offset) - cells.supports[geom, index] - cells.half * (abs(x) + abs(y) + abs(z))
        )
        if widest >= enough:
            break
    return widest
