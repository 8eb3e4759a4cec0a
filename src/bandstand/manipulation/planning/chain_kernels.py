"""Kernels for the kinematics of a chain. Poses are 4×4 matrices, and every joint acts along or about its own z."""

from math import atan2, cos, pi, sin, sqrt
from typing import Any, NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.vectors import cross, dot, plus
from bandstand.support.jit import inlined, lean_kernel

POSITION, AXIS, POSE = range(3)
"""What a target fixes: a point, that and the direction of one axis of the tool, or the whole pose."""

_ZERO = (0.0, 0.0, 0.0)
_MOST_ITERATIONS, _PATIENCE, _EXACT, _LONGEST_STEP = 200, 8, 1e-16, 1.0


class Stages(NamedTuple):
    """A stage is all that one joint moves and no later one does. Parents come first, and -1 is the world."""

    parents: Any
    offsets: Array
    """Of each joint at zero, in its parent stage's frame."""
    slides: Any
    gearing: Array
    """For each stage, a factor for each planned joint and then a constant. Mimic joints are stages too."""
    frames: Array
    """Where `place` puts each stage in the world. The last is the world's own."""


class Reach(NamedTuple):
    """One problem of inverse kinematics."""

    stage: int
    tool: Array
    """In that stage's frame."""
    target: Array
    mode: int
    axis: Array
    """In the tool's frame."""
    lever: float
    """The metres that count as much as a radian."""
    lower: Array
    upper: Array
    wraps: Any
    """Whether a whole turn of each joint changes nothing."""
    work: Array
    """Room for n + 7 rows of n + 1 numbers."""


@inlined
def column(matrix: Array, index: int) -> Vector:
    return matrix[0, index], matrix[1, index], matrix[2, index]


@inlined
def turned_by(matrix: Array, vector: Vector) -> Vector:
    partial = plus(plus(_ZERO, column(matrix, 0), vector[0]), column(matrix, 1), vector[1])
    return plus(partial, column(matrix, 2), vector[2])


@inlined
def carried_by(matrix: Array, point: Vector) -> Vector:
    return plus(turned_by(matrix, point), column(matrix, 3), 1.0)


@inlined
def place_stages(stages: Stages, positions: Array) -> None:
    for stage in range(len(stages.parents)):
        value = stages.gearing[stage, len(positions)]
        for joint in range(len(positions)):
            value += stages.gearing[stage, joint] * positions[joint]
        parent, offset, frame = stages.frames[stages.parents[stage]], stages.offsets[stage], stages.frames[stage]
        x, y = turned_by(parent, column(offset, 0)), turned_by(parent, column(offset, 1))
        z, origin = turned_by(parent, column(offset, 2)), carried_by(parent, column(offset, 3))
        if stages.slides[stage]:
            origin = plus(origin, z, value)
        else:
            along, across = cos(value), sin(value)
            x, y = plus(plus(_ZERO, x, along), y, across), plus(plus(_ZERO, y, along), x, -across)
        for row in range(3):
            frame[row, 0], frame[row, 1], frame[row, 2], frame[row, 3] = x[row], y[row], z[row], origin[row]


@lean_kernel
def place(stages: Stages, positions: Array) -> None:
    place_stages(stages, positions)


@lean_kernel
def descend(stages: Stages, reach: Reach, positions: Array) -> tuple[float, float]:
    """Move `positions` towards a target, and return the distance and the angle that are left.

    This is Levenberg and Marquardt's method with Sugihara's damping, which is the squared error itself.
    """
    least, stale, distance, angle = 1e300, 0, 0.0, 0.0
    for iteration in range(_MOST_ITERATIONS + 1):
        place_stages(stages, positions)
        distance, angle = _linearise(stages, reach, len(positions))
        cost = distance**2 + (reach.lever * angle) ** 2
        least, stale = (cost, 0) if cost < 0.9 * least else (least, stale + 1)
        if cost < _EXACT or stale > _PATIENCE or iteration == _MOST_ITERATIONS:
            break
        _step(reach, positions, cost / 2 + 1e-10)
    return distance, angle


@inlined
def _linearise(stages: Stages, reach: Reach, count: int) -> tuple[float, float]:
    """Write the Jacobian into the first six rows of the work, with the error as the last column."""
    frame, work = stages.frames[reach.stage], reach.work
    point = carried_by(frame, column(reach.tool, 3))
    shift, own_axis = plus(column(reach.target, 3), point, -1.0), (reach.axis[0], reach.axis[1], reach.axis[2])
    axis, turn, cosine = turned_by(frame, turned_by(reach.tool, own_axis)), _ZERO, 1.0
    if reach.mode == AXIS:
        turn, cosine = cross(axis, turned_by(reach.target, own_axis)), dot(axis, turned_by(reach.target, own_axis))
    elif reach.mode == POSE:
        cosine = -0.5
        for index in range(3):
            present, wanted = turned_by(frame, column(reach.tool, index)), column(reach.target, index)
            turn, cosine = plus(turn, cross(present, wanted), 0.5), cosine + dot(present, wanted) / 2
    sine = sqrt(dot(turn, turn))
    angle = atan2(sine, cosine)
    # Half a turn has no direction of its own, so any will do to get away from it.
    turn = plus(_ZERO, turn if sine > 1e-12 else (0.6, 0.48, 0.64), reach.lever * angle / (sine if sine > 1e-12 else 1))
    for row in range(3):
        for joint in range(count):
            work[row, joint] = work[row + 3, joint] = 0.0
        work[row, count], work[row + 3, count] = shift[row], turn[row]
    stage = reach.stage
    while stage >= 0:
        linear, angular = column(stages.frames[stage], 2), _ZERO
        if not stages.slides[stage]:
            angular = plus(_ZERO, linear, 0.0 if reach.mode == POSITION else reach.lever)
            angular = plus(angular, axis, -dot(angular, axis) if reach.mode == AXIS else 0.0)
            linear = cross(linear, plus(point, column(stages.frames[stage], 3), -1.0))
        for joint in range(count):
            for row in range(3):
                work[row, joint] += stages.gearing[stage, joint] * linear[row]
                work[row + 3, joint] += stages.gearing[stage, joint] * angular[row]
        stage = stages.parents[stage]
    return sqrt(dot(shift, shift)), angle


@inlined
def _step(reach: Reach, positions: Array, damping: float) -> None:
    """Take one step. A joint that it would push against its limit is held, and the others make up for it."""
    count, work = len(positions), reach.work
    change = work[count + 6]
    for _ in range(count):
        _solve_normal_equations(work, count, damping)
        held = False
        for joint in range(count):
            outwards = positions[joint] >= reach.upper[joint] and change[joint] > 0
            if outwards or (positions[joint] <= reach.lower[joint] and change[joint] < 0):
                held = True
                for row in range(6):
                    work[row, joint] = 0.0
        if not held:
            break
    longest = _LONGEST_STEP
    for joint in range(count):
        longest = max(longest, abs(change[joint]))
    for joint in range(count):
        value, lower, upper = positions[joint] + change[joint] / longest, reach.lower[joint], reach.upper[joint]
        if reach.wraps[joint] and value > upper and value - 2 * pi >= lower:
            value -= 2 * pi
        elif reach.wraps[joint] and value < lower and value + 2 * pi <= upper:
            value += 2 * pi
        positions[joint] = min(max(value, lower), upper)


@inlined
def _solve_normal_equations(work: Array, count: int, damping: float) -> None:
    """Solve (JᵀJ + damping) x = Jᵀe into the last row, by elimination. It is positive definite, so needs no pivots."""
    for row in range(count):
        for other in range(count + 1):
            total = damping if row == other else 0.0
            for part in range(6):
                total += work[part, row] * work[part, other]
            work[6 + row, other] = total
    for pivot in range(count):
        for row in range(pivot + 1, count):
            factor = work[6 + row, pivot] / work[6 + pivot, pivot]
            for other in range(pivot, count + 1):
                work[6 + row, other] -= factor * work[6 + pivot, other]
    for row in range(count - 1, -1, -1):
        total = work[6 + row, count]
        for other in range(row + 1, count):
            total -= work[6 + row, other] * work[count + 6, other]
        work[count + 6, row] = total / work[6 + row, row]
