"""Inverse kinematics within the joints' limits, with seeded restarts."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import degrees, inf, pi, tau

import numpy as np

from bandstand.geometry.pose import Array, Vector
from bandstand.manipulation.planning.chain_kernels import AXIS, POSE, POSITION, IkProblem, descend
from bandstand.manipulation.planning.scene import PathCollision, PlanningScene, RobotModel
from bandstand.manipulation.results import ManipulationError

RESTARTS = 100
NEAR_ENOUGH = 1e-4, 1e-3
"""In metres and radians. An arm with six joints or more does far better, but one with fewer rarely can."""

_SAME = 0.01


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """Where the tool is wanted."""

    matrix: Array
    mode: int = POSE
    axis: Vector = (0.0, 0.0, 1.0)
    """In the tool's frame. With the mode `AXIS`, the tool may turn about it."""

    @classmethod
    def point(cls, point: Vector) -> "Target":
        """Return the target that fixes the tool's position and leaves its orientation free."""
        matrix = np.eye(4)
        matrix[:3, 3] = point
        return cls(matrix, POSITION)

    def turning_about(self, direction: Array) -> "Target":
        """Return the same target, free to turn about a direction in the world."""
        x, y, z = (direction @ self.matrix[:3, :3]).tolist()
        return Target(self.matrix, AXIS, (x, y, z))

    def __str__(self) -> str:
        return f"({', '.join(f'{round(value, 4) + 0.0:g}' for value in self.matrix[:3, 3].tolist())})"


class IkSolver:
    """Solves for one target, and remembers its nearest miss."""

    def __init__(self, scene: PlanningScene, target: Target) -> None:
        self._scene, self._target, self._miss = scene, target, (inf, 0.0)
        self._collision: PathCollision | None = None
        robot, count = scene.robot, len(scene.robot.limits.lower)
        segment, tool = scene.tool
        self._problem = IkProblem(
            segment=segment,
            tool=tool,
            target=np.array(target.matrix, order="C"),
            mode=target.mode,
            axis=np.array(target.axis),
            lever=scene.reach / 4,
            lower=robot.limits.lower,
            upper=robot.limits.upper,
            wraps=robot.chain.wraps,
            jacobian=np.empty((6, count + 1)),
            normal=np.empty((count, count + 1)),
            change=np.empty(count),
        )

    def aim(self, matrix: Array) -> None:
        """Move the target to another pose in the world, and keep its mode."""
        self._problem.target[:] = matrix

    def near(self, start: Array) -> Array | None:
        """Return the solution to which a descent from some positions leads, if it finds one."""
        positions = start.copy()
        miss = descend(self._scene.segments, self._problem, positions)
        if miss[0] <= NEAR_ENOUGH[0] and miss[1] <= NEAR_ENOUGH[1]:
            return positions
        self._miss = min(self._miss, miss, key=lambda each: each[0] + self._problem.lever * each[1])
        return None

    def solutions(self, start: Array, random: np.random.Generator, restarts: int = RESTARTS) -> Iterator[Array]:
        """Yield distinct solutions: that nearest to `start`, then those from random postures."""
        robot = self._scene.robot
        found = np.empty((0, len(start)))
        lower, upper = sampling_bounds(robot, start)
        for attempt in range(restarts + 1):
            if (positions := self.near(random.uniform(lower, upper) if attempt else start)) is not None:
                positions = unwound(robot, positions, start)
                if not (np.abs(found - positions).max(axis=1) < _SAME).any():
                    found = np.vstack((found, positions))
                    yield positions

    def is_clear(self, positions: Array) -> bool:
        """Return whether a posture hits nothing, and remember the first collision for `failure`."""
        collision = self._scene.collision(positions)
        self._collision = self._collision or collision
        return collision is None

    def failure(self) -> ManipulationError:
        """Return why no solution was both found and clear."""
        if self._collision:
            return ManipulationError(
                "goal_in_collision", f"at the goal {self._target}, {self._collision}.", self._collision.pair
            )
        distance, angle = self._miss
        turn = f" and {degrees(angle):.1f}°" * (self._target.mode != POSITION)
        message = f"the tool cannot reach {self._target}: at best it is off by {1000 * distance:,.1f} mm{turn}."
        if self._target.mode == POSE and (count := len(self._problem.lower)) < 6:
            message += f" With {count} joints few orientations can be had. Give a position alone."
        return ManipulationError("unreachable", message)


def sampling_bounds(robot: RobotModel, around: Array) -> tuple[Array, Array]:
    """Return the limits, with half a turn or π metres to either side for a joint that has none."""
    lower, upper = robot.limits.lower, robot.limits.upper
    return np.where(np.isfinite(lower), lower, around - pi), np.where(np.isfinite(upper), upper, around + pi)


def unwound(robot: RobotModel, positions: Array, start: Array) -> Array:
    """Return the same posture, with each joint as few whole turns from `start` as its limits allow."""
    least, most = np.ceil((robot.limits.lower - positions) / tau), np.floor((robot.limits.upper - positions) / tau)
    return np.asarray(positions + tau * robot.chain.wraps * np.clip(np.round((start - positions) / tau), least, most))


def windings(robot: RobotModel, positions: Array, start: Array) -> Iterator[Array]:
    """Yield a posture, and then the same with each joint in turn going the long way round, if its limits allow."""
    yield positions
    for joint in np.flatnonzero(robot.chain.wraps):
        other = positions.copy()
        other[joint] -= tau * np.sign(positions[joint] - start[joint])
        if robot.limits.lower[joint] <= other[joint] <= robot.limits.upper[joint]:
            yield other


def by_effort(robot: RobotModel, postures: list[Array], start: Array) -> list[Array]:
    """Return postures in the order of how long the joints need to get there."""
    return sorted(postures, key=lambda each: float(np.sum(((each - start) / robot.limits.velocity) ** 2)))
