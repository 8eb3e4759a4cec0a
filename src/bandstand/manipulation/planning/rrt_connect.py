"""Searches for paths round obstacles, by OMPL's RRT-Connect."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from time import thread_time
from typing import Any

import numpy as np
from ompl import base, geometric, util

from bandstand.geometry.pose import Array

_RANGE = 0.04
"""The longest edge of a tree, as a share of the space's diagonal."""
_SHORTCUTS = 15

_one_at_a_time = Lock()


def search(
    start: Array,
    goals: Sequence[Array],
    bounds: tuple[Array, Array],
    is_clear: Callable[[Array], bool],
    *,
    seed: int,
    timeout: float,
) -> Array | None:
    """Return the corners of a short path to one of some goals, or None after so many seconds of processor time.

    `is_clear` judges the line through rows of positions. The time decides only whether a path is found, never which.
    """
    count, deadline = len(start), thread_time() + timeout

    class Motions(base.MotionValidator):  # type: ignore[misc]
        def checkMotion(self, one: Any, other: Any) -> bool:
            ends = np.array((one[0:count], other[0:count]))
            return is_clear(ends[1:]) and is_clear(ends)  # most that fail do so at the end, which is quick to see

    with _seeded(seed):
        space, box = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
        box.low, box.high = (
            np.min([bounds[0], start, *goals], 0).tolist(),
            np.max([bounds[1], start, *goals], 0).tolist(),
        )
        space.setBounds(box)
        information = base.SpaceInformation(space)
        information.setStateValidityChecker(lambda state: is_clear(np.array([state[0:count]])))
        information.setMotionValidator(Motions(information))
        information.setup()
        problem, ends = base.ProblemDefinition(information), base.GoalStates(information)
        state = space.allocState()
        for index, positions in enumerate((start, *goals)):
            state[0:count] = positions.tolist()
            (ends.addState if index else problem.addStartState)(state)
        problem.setGoal(ends)
        planner = geometric.RRTConnect(information)
        planner.setRange(_RANGE * space.getMaximumExtent())
        planner.setProblemDefinition(problem)
        planner.setup()
        planner.solve(base.PlannerTerminationCondition(lambda: thread_time() > deadline))
        if not problem.hasExactSolution():
            return None
        # The trees' path zigzags: drop the corners that it does not need, and cut across the others.
        path, simplifier = problem.getSolutionPath(), geometric.PathSimplifier(information)
        simplifier.reduceVertices(path, _SHORTCUTS, _SHORTCUTS // 3, 1.0)
        simplifier.partialShortcutPath(path, _SHORTCUTS, _SHORTCUTS // 2, 1.0)
        simplifier.reduceVertices(path, _SHORTCUTS, _SHORTCUTS // 3, 1.0)
        return np.array([path.getState(index)[0:count] for index in range(path.getStateCount())])


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """OMPL seeds each new object from one generator for the whole process, so a search has that to itself.

    It complains of a second seed because older objects keep theirs. None of those is used here.
    """
    with _one_at_a_time:
        level = util.getLogLevel()
        util.setLogLevel(util.LOG_NONE)
        try:
            util.RNG.setSeed(seed)
            yield
        finally:
            util.setLogLevel(level)
