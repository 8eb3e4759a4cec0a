"""Kernels of forward and inverse kinematics. Poses are 4×4 matrices, and every joint acts along or about its own z."""

from math import atan2, cos, pi, sin, sqrt
from typing import Any, NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.vectors import cross, dot, plus
from bandstand.support.jit import inlined, lean_kernel

POSITION, AXIS, POSE = range(3)
"""What a target fixes: a point, that and the direction of one axis of the tool, or the whole pose."""

X, Y, Z, ORIGIN = range(4)
"""The columns of a pose."""

_LINEAR, _ANGULAR, _TWIST = 0, 3, 6
"""The first rows of the two halves of a Jacobian or an error, and how many rows there are."""
_ZERO = (0.0, 0.0, 0.0)
_MOST_ITERATIONS, _PATIENCE, _EXACT, _LONGEST_STEP = 200, 8, 1e-16, 1.0


class Segments(NamedTuple):
    """A segment is all that one joint moves and no later one does. Parents come first, and -1 is the world."""

    parents: Any
    offsets: Array
    """Of each joint at zero, in its parent segment's frame."""
    slides: Any
    gearing: Array
    """For each segment, a factor for each planned joint and then a constant. Mimic joints are segments too."""
    frames: Array
    """Where `place` puts each segment in the world. The last is the world's own."""


class IkProblem(NamedTuple):
    """One problem of inverse kinematics."""

    segment: int
    tool: Array
    """In that segment's frame."""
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
    jacobian: Array
    """Room for the 6×n Jacobian J, with the error e as one more column."""
    normal: Array
    """Room for the n×n normal equations, with their right-hand side as one more column."""
    change: Array
    """Room for their solution: the step of each of the n joints."""


@inlined
def column(matrix: Array, index: int) -> Vector:
    """Return the first three numbers of a matrix's column: an axis, or the origin."""
    return matrix[0, index], matrix[1, index], matrix[2, index]


@inlined
def turned_by(matrix: Array, vector: Vector) -> Vector:
    """Return a vector rotated by a matrix."""
    partial = plus(plus(_ZERO, column(matrix, X), vector[0]), column(matrix, Y), vector[1])
    return plus(partial, column(matrix, Z), vector[2])


@inlined
def carried_by(matrix: Array, point: Vector) -> Vector:
    """Return a point rotated and then translated by a pose."""
    return plus(turned_by(matrix, point), column(matrix, ORIGIN), 1.0)


@inlined
def place_segments(segments: Segments, positions: Array) -> None:
    """Write each segment's pose in the world, by forward kinematics from the base outwards."""
    for segment in range(len(segments.parents)):
        value = segments.gearing[segment, len(positions)]
        for joint in range(len(positions)):
            value += segments.gearing[segment, joint] * positions[joint]
        parent, offset, frame = (
            segments.frames[segments.parents[segment]],
            segments.offsets[segment],
            segments.frames[segment],
        )
        x, y = turned_by(parent, column(offset, X)), turned_by(parent, column(offset, Y))
        z, origin = turned_by(parent, column(offset, Z)), carried_by(parent, column(offset, ORIGIN))
        if segments.slides[segment]:
            origin = plus(origin, z, value)
        else:
            along, across = cos(value), sin(value)
            x, y = plus(plus(_ZERO, x, along), y, across), plus(plus(_ZERO, y, along), x, -across)
        for row in range(3):
            frame[row, X], frame[row, Y], frame[row, Z], frame[row, ORIGIN] = x[row], y[row], z[row], origin[row]


@lean_kernel
def place(segments: Segments, positions: Array) -> None:
    """Run `place_segments` compiled, for callers in Python."""
    place_segments(segments, positions)


@lean_kernel
def descend(segments: Segments, problem: IkProblem, positions: Array) -> tuple[float, float]:
    """Move `positions` towards a target, and return the distance and the angle that are left.

    This is Levenberg and Marquardt's method with Sugihara's damping, which is the squared error itself.
    """
    least, stale, distance, angle = 1e300, 0, 0.0, 0.0
    for iteration in range(_MOST_ITERATIONS + 1):
        place_segments(segments, positions)
        distance, angle = _linearise(segments, problem, len(positions))
        cost = distance**2 + (problem.lever * angle) ** 2
        least, stale = (cost, 0) if cost < 0.9 * least else (least, stale + 1)
        if cost < _EXACT or stale > _PATIENCE or iteration == _MOST_ITERATIONS:
            break
        _step(problem, positions, cost / 2 + 1e-10)
    return distance, angle


@inlined
def _linearise(segments: Segments, problem: IkProblem, count: int) -> tuple[float, float]:
    """Write the geometric Jacobian and the error, and return the distance and the angle to the target."""
    frame, jacobian = segments.frames[problem.segment], problem.jacobian
    # The error: how far the tool is from the target, and the rotation vector that would turn it there.
    point = carried_by(frame, column(problem.tool, ORIGIN))
    shift, own_axis = (
        plus(column(problem.target, ORIGIN), point, -1.0),
        (problem.axis[0], problem.axis[1], problem.axis[2]),
    )
    axis, turn, cosine = turned_by(frame, turned_by(problem.tool, own_axis)), _ZERO, 1.0
    if problem.mode == AXIS:
        turn, cosine = cross(axis, turned_by(problem.target, own_axis)), dot(axis, turned_by(problem.target, own_axis))
    elif problem.mode == POSE:
        cosine = -0.5
        for index in range(3):
            present, wanted = turned_by(frame, column(problem.tool, index)), column(problem.target, index)
            turn, cosine = plus(turn, cross(present, wanted), 0.5), cosine + dot(present, wanted) / 2
    sine = sqrt(dot(turn, turn))
    angle = atan2(sine, cosine)
    # Half a turn has no direction of its own, so any will do to get away from it.
    turn = plus(
        _ZERO, turn if sine > 1e-12 else (0.6, 0.48, 0.64), problem.lever * angle / (sine if sine > 1e-12 else 1)
    )
    for row in range(3):
        for joint in range(count):
            jacobian[_LINEAR + row, joint] = jacobian[_ANGULAR + row, joint] = 0.0
        jacobian[_LINEAR + row, count], jacobian[_ANGULAR + row, count] = shift[row], turn[row]
    # Each joint between the tool and the base adds its twist to the columns of the planned joints that drive it.
    segment = problem.segment
    while segment >= 0:
        linear, angular = column(segments.frames[segment], Z), _ZERO
        if not segments.slides[segment]:
            angular = plus(_ZERO, linear, 0.0 if problem.mode == POSITION else problem.lever)
            angular = plus(angular, axis, -dot(angular, axis) if problem.mode == AXIS else 0.0)
            linear = cross(linear, plus(point, column(segments.frames[segment], ORIGIN), -1.0))
        for joint in range(count):
            for row in range(3):
                jacobian[_LINEAR + row, joint] += segments.gearing[segment, joint] * linear[row]
                jacobian[_ANGULAR + row, joint] += segments.gearing[segment, joint] * angular[row]
        segment = segments.parents[segment]
    return sqrt(dot(shift, shift)), angle


@inlined
def _step(problem: IkProblem, positions: Array, damping: float) -> None:
    """Take one step. A joint that it would push against its limit is held, and the others make up for it."""
    count, jacobian, change = len(positions), problem.jacobian, problem.change
    for _ in range(count):
        _solve_normal_equations(jacobian, problem.normal, change, damping)
        held = False
        for joint in range(count):
            outwards = positions[joint] >= problem.upper[joint] and change[joint] > 0
            if outwards or (positions[joint] <= problem.lower[joint] and change[joint] < 0):
                held = True
                for row in range(_TWIST):
                    jacobian[row, joint] = 0.0
        if not held:
            break
    # Shorten a long step, and go round by a whole turn where that avoids a limit.
    longest = _LONGEST_STEP
    for joint in range(count):
        longest = max(longest, abs(change[joint]))
    for joint in range(count):
        value, lower, upper = positions[joint] + change[joint] / longest, problem.lower[joint], problem.upper[joint]
        if problem.wraps[joint] and value > upper and value - 2 * pi >= lower:
            value -= 2 * pi
        elif problem.wraps[joint] and value < lower and value + 2 * pi <= upper:
            value += 2 * pi
        positions[joint] = min(max(value, lower), upper)


@inlined
def _solve_normal_equations(jacobian: Array, normal: Array, change: Array, damping: float) -> None:
    """Solve (JᵀJ + damping) change = Jᵀe by Gaussian elimination. It is positive definite, so needs no pivoting."""
    count = len(change)
    for row in range(count):
        for other in range(count + 1):
            total = damping if row == other else 0.0
            for part in range(_TWIST):
                total += jacobian[part, row] * jacobian[part, other]
            normal[row, other] = total
    for pivot in range(count):
        for row in range(pivot + 1, count):
            factor = normal[row, pivot] / normal[pivot, pivot]
            for other in range(pivot, count + 1):
                normal[row, other] -= factor * normal[pivot, other]
    for row in range(count - 1, -1, -1):
        total = normal[row, count]
        for other in range(row + 1, count):
            total -= normal[row, other] * change[other]
        change[row] = total / normal[row, row]
