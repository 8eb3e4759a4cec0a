"""Finds collision-free postures and paths, and checks given paths for collisions."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.clearance_kernels import CollisionPairs
from bandstand.manipulation.planning.curves import Curve, rounded
from bandstand.manipulation.planning.ik import IkSolver, Target, by_effort, sampling_bounds
from bandstand.manipulation.planning.rrt_connect import search
from bandstand.manipulation.planning.scene import PlanningScene, assured_gaps
from bandstand.manipulation.planning.upright import Upright
from bandstand.manipulation.results import ManipulationError

_CANDIDATES, _GOALS, _FEW_RESTARTS = 8, 4, 20


def postures(scene: PlanningScene, start: Array, target: Target, random: np.random.Generator) -> list[Array]:
    """Return a few clear postures for a target, the nearest first."""
    solver = IkSolver(scene, target)
    found = list(islice(filter(solver.is_clear, solver.solutions(start, random, _FEW_RESTARTS)), _CANDIDATES))
    found = found or list(islice(filter(solver.is_clear, solver.solutions(start, random)), 1))
    if not found:
        raise solver.failure()
    return by_effort(scene.robot, found, start)[:_GOALS]


def route(
    scene: PlanningScene,
    start: Array,
    goals: Sequence[Array],
    random: np.random.Generator,
    timeout: float,
    *,
    upright: bool = False,
) -> list[Curve]:
    """Return a way to one of some goals: straight through joint space to the first if that is clear, else round.

    If it is to be `upright`, the tool tilts nowhere further than it does at an end.
    """
    if collision := scene.collision(goals[0]):
        raise ManipulationError("goal_in_collision", f"at the goal, {collision}.", collision.pair)
    level = Upright(scene, start, goals) if upright else None
    goals = level.goals if level else goals

    def is_clear(spacing: CollisionPairs, path: Array) -> bool:
        taken = level.along(path) if level else path
        return taken is not None and not scene.path_collision(taken, spacing)

    spacing, corners = scene.spacing((start, *goals)), np.array((start, goals[0]))
    if not is_clear(spacing, corners):
        bounds, seed = sampling_bounds(scene.robot, start), int(random.integers(1, 2**31))
        found = search(start, goals, bounds, partial(is_clear, spacing), seed=seed, timeout=timeout)
        if found is None:
            collision = scene.path_collision(corners, spacing)
            message = (
                f"no {'upright ' * upright}path was found in {timeout:g} s. On the direct way, "
                f"{collision or 'the tool would tilt'}. A longer timeout may find one."
            )
            raise ManipulationError("no_path", message, collision.pair if collision else None)
        corners = found
    # A bend leaves a line at any point, and there the line may have less than the margin.
    closer = scene.spacing((start, *goals), assured_gaps) if len(corners) > 2 else spacing
    curves = rounded(corners, partial(is_clear, closer))
    if level is None:
        return curves
    levelled = [each for each in map(level.curve, curves) if each]
    if len(levelled) < len(curves):
        raise ManipulationError("no_path", "the path that was found cannot be kept upright. Another seed may do.")
    return checked(scene, levelled)


def require_clear_start(scene: PlanningScene, start: Array) -> None:
    """Raise a `ManipulationError` if two links overlap where a path is to start."""
    if collision := scene.collision(start):
        remedy = "To move out of it, name one of them in ignore=."
        raise ManipulationError("start_in_collision", f"at the start, {collision}. {remedy}", collision.pair)


def checked(scene: PlanningScene, curves: list[Curve]) -> list[Curve]:
    """Return curves that were not searched for, if they hit nothing. They need no margin, and may end in a touch."""
    if curves:
        points = np.vstack([curve.points for curve in curves])
        if collision := scene.collision(points[-1]):
            raise ManipulationError("goal_in_collision", f"at the goal, {collision}.", collision.pair)
        if collision := scene.collision(points[0]):
            raise ManipulationError(
                "goal_in_collision", f"where the straight part begins, {collision}.", collision.pair
            )
        if collision := scene.path_collision(points, scene.spacing((points[0], points[-1]), np.zeros_like)):
            message = f"after {collision.along / (len(points) - 1):.0%} of the way, {collision}."
            raise ManipulationError("path_in_collision", message, collision.pair)
    return curves


def end_of(curves: Sequence[Curve], start: Array) -> Array:
    """Return the positions at the end of some curves, or `start` if there are none."""
    return np.asarray(curves[-1].shape(curves[-1].knots[-1])) if curves else start
