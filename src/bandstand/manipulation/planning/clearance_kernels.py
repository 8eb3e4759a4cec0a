"""Kernels that measure how near things come, and prove that a motion keeps them apart."""

from math import inf, sqrt
from typing import Any, NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.manipulation.planning.chain_kernels import Stages, carried_by, column, place_stages, turned_by
from bandstand.physics.native import measure
from bandstand.physics.vectors import dot, plus, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

MAP = -1
"""Stands for the occupied cells of a map where the second geom of a pair is expected."""
WIDE = 0.005
"""A gap, in metres, that need not be known exactly even where there is no margin."""
GIVE = 0.01
FINEST_STEP = 0.0005
"""The least that anything moves between two looks, in metres."""


class Bodies(NamedTuple):
    """A row for each geom."""

    stages: Any
    poses: Array
    """In the stage's frame."""
    boxes: Array
    radii: Array
    planes: Any
    moving: Any
    """The indices of those that are on a stage."""
    positions: Array
    """MuJoCo's own array, as is `rotations`."""
    rotations: Array
    function: int
    """The address of ``mj_geomDistance``, which takes the next two."""
    model: int
    data: int


class Cells(NamedTuple):
    """Occupied cells, in blocks of neighbours."""

    centres: Array
    starts: Any
    """The first cell of each block, and then the number of cells."""
    spheres: Array
    """The centre and the radius of each block."""
    half: float
    directions: Array
    supports: Array


class Pairs(NamedTuple):
    """A row for each two things that must stay apart."""

    geoms: Any
    levers: Array
    """The most that the gap can change for a unit of each joint's motion."""
    margins: Array
    eased: Array
    """The lesser margins that hold within `easing` of the `ends`, which may themselves be tight."""
    ends: Array
    easing: float
    work: Array
    """Three rows, with room for a number for each pair and for each joint."""


@lean_kernel
def measure_gaps(stages: Stages, bodies: Bodies, cells: Cells, pairs: Pairs, positions: Array, gaps: Array) -> None:
    """Write the gap of each pair, negative for an overlap. One above `WIDE` and twice the margin may be too small."""
    _place(stages, bodies, positions)
    for pair in range(len(gaps)):
        gaps[pair] = _gap(bodies, cells, pairs, pair)


@lean_kernel
def first_fault(stages: Stages, bodies: Bodies, cells: Cells, pairs: Pairs, path: Array) -> tuple[int, float]:
    """Follow a line through rows of positions. Return the first pair that is too near and the row at which, or -1.

    This is conservative advancement: a pair is measured again before it can have used up its gap. It must have its
    margin at each look, and in between loses at most half of it, and at most `GIVE`.
    """
    count, joints = len(pairs.margins), path.shape[1]
    slack, rates, positions = pairs.work[0], pairs.work[1], pairs.work[2, :joints]
    for pair in range(count):
        slack[pair] = 0.0
    for row in range(max(len(path) - 1, 1)):
        here, there, along = path[row], path[min(row + 1, len(path) - 1)], 0.0
        for pair in range(count):
            rates[pair] = _sweep(pairs.levers[pair], here, there)
        while True:
            for joint in range(joints):
                positions[joint] = here[joint] + along * (there[joint] - here[joint])
            _place(stages, bodies, positions)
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
def mark_cells_on(bodies: Bodies, cells: Cells, geoms: Any, within: float, marks: Any) -> None:
    """Mark each cell that comes within a distance of one of some geoms, which must have been placed."""
    for geom in geoms:
        for block in range(len(cells.spheres)):
            if _from_box(bodies, geom, vector_at(cells.spheres[block], 0)) - cells.spheres[block, 3] < within:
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
def _is_near_an_end(pairs: Pairs, pair: int, positions: Array) -> bool:
    near = False
    for end in range(len(pairs.ends)):
        near = near or _sweep(pairs.levers[pair], positions, pairs.ends[end]) <= pairs.easing
    return near


@inlined
def _place(stages: Stages, bodies: Bodies, positions: Array) -> None:
    place_stages(stages, positions)
    for geom in bodies.moving:
        frame, pose = stages.frames[bodies.stages[geom]], bodies.poses[geom]
        store(bodies.positions[geom], 0, carried_by(frame, column(pose, 3)))
        for index in range(3):
            axis = turned_by(frame, column(pose, index))
            for row in range(3):
                bodies.rotations[geom, row, index] = axis[row]


@inlined
def _gap(bodies: Bodies, cells: Cells, pairs: Pairs, pair: int) -> float:
    """Return the distance between two things, or a lower bound of it where that is wide enough."""
    one, other, enough = pairs.geoms[pair, 0], pairs.geoms[pair, 1], max(2 * pairs.margins[pair], WIDE)
    if other == MAP:
        return _from_map(bodies, cells, one, 1.5 * enough)
    if bodies.planes[other]:
        normal = column(bodies.rotations[other], 2)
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
    return (
        bound if bound >= enough else measure(bodies.function, (bodies.model, bodies.data, one, other, 4 * enough, 0))
    )


@inlined
def _separation(bodies: Bodies, one: int, other: int, offset: Vector, direction: Vector) -> float:
    """Return the gap between the shadows that the boxes round two geoms cast on a line."""
    return abs(dot(offset, direction)) - _extent(bodies, one, direction) - _extent(bodies, other, direction)


@inlined
def _extent(bodies: Bodies, geom: int, direction: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += bodies.boxes[geom, 3 + axis] * abs(dot(direction, column(bodies.rotations[geom], axis)))
    return total


@inlined
def _centre(bodies: Bodies, geom: int) -> Vector:
    return plus(turned_by(bodies.rotations[geom], vector_at(bodies.boxes[geom], 0)), _origin(bodies, geom), 1.0)


@inlined
def _origin(bodies: Bodies, geom: int) -> Vector:
    return vector_at(bodies.positions[geom], 0)


@inlined
def _from_box(bodies: Bodies, geom: int, point: Vector) -> float:
    """Return a point's distance from the box round a geom."""
    offset, rotation, box = plus(point, _origin(bodies, geom), -1.0), bodies.rotations[geom], bodies.boxes[geom]
    if bodies.planes[geom]:
        return dot(offset, column(rotation, 2))
    total = 0.0
    for axis in range(3):
        total += max(abs(dot(offset, column(rotation, axis)) - box[axis]) - box[3 + axis], 0.0) ** 2
    return sqrt(total)


@inlined
def _from_map(bodies: Bodies, cells: Cells, geom: int, horizon: float) -> float:
    least = horizon
    for block in range(len(cells.spheres)):
        if _from_box(bodies, geom, vector_at(cells.spheres[block], 0)) - cells.spheres[block, 3] < max(least, 0.0):
            for cell in range(cells.starts[block], cells.starts[block + 1]):
                least = min(least, _from_cell(bodies, cells, geom, cell, least))
    return least


@inlined
def _from_cell(bodies: Bodies, cells: Cells, geom: int, cell: int, enough: float) -> float:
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
