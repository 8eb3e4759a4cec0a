"""Turns a user's goals into targets for the tool and positions of joints."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.move_group import MoveGroup
from bandstand.manipulation.planning.ik import Target, unwound
from bandstand.manipulation.results import ManipulationError
from bandstand.support.arguments import brief, number, vector
from bandstand.support.errors import InputError, suggest

Goal = Pose | Iterable[float] | Mapping[str, float] | str

_ROUNDING = 1e-3
"""By how much a position may pass a limit, as 3.142 does π."""


def target_of(goal: Any) -> Target:
    """Return the target for a `Pose`, or for a point at which the tool may have any orientation."""
    if isinstance(goal, Pose):
        return Target(goal.matrix)
    try:
        return Target.point(vector(goal, "a goal"))
    except InputError:
        raise InputError(
            f"a goal for the tool is a Pose or a list of 3 finite numbers, not {brief(goal)}. "
            "To give positions of joints, name them: dict(zip(arm.joints, positions))."
        ) from None


def posture_of(move_group: MoveGroup, goal: str | Mapping[str, float], start: Array) -> Array:
    """Return the positions that a named pose or a dictionary gives. Joints that it leaves out stay."""
    if isinstance(goal, str):
        poses = named_poses(move_group)
        if goal not in poses:
            hint = suggest(goal, poses) if poses else "Named poses come from an SRDF's <group_state>."
            raise InputError(f"the arm has no pose {goal!r}. {hint}")
        goal = poses[goal]
    positions, limits = start.copy(), move_group.limits
    for name, value in goal.items():
        if name not in move_group.joints:
            raise InputError(f"the arm has no joint {name!r}. {suggest(str(name), move_group.joints)}")
        index, value = move_group.joints.index(name), number(value, f"the position of {name!r}")
        lower, upper = limits.lower[index], limits.upper[index]
        if not lower - _ROUNDING <= value <= upper + _ROUNDING:
            raise ManipulationError("unreachable", f"{name!r} goes from {lower:.4g} to {upper:.4g}, not to {value:g}.")
        positions[index] = min(max(value, lower), upper)
    endless = np.isinf(limits.lower) & np.isinf(limits.upper)
    return np.where(endless, unwound(move_group.robot, positions, start), positions)


def named_poses(move_group: MoveGroup) -> dict[str, dict[str, float]]:
    """Return the SRDF's poses, as far as they are the arm's."""
    poses = {
        name: {joint: value for state in states for joint, value in state.items() if joint in move_group.joints}
        for name, states in move_group.semantics.poses.items()
    }
    return {name: values for name, values in poses.items() if values}


def direction(value: Any, what: str) -> Array:
    """Return three numbers as a unit vector."""
    found = np.array(vector(value, what))
    if not (length := np.linalg.norm(found)) > 1e-9:
        raise InputError(f"{what} is a direction, and cannot be zero.")
    return np.asarray(found / length)
