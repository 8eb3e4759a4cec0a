"""Turns a user's goals into targets for the tool and positions of joints."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeGuard

import numpy as np

from bandstand.geometry.pose import POSE_KEYS, Array, Pose, PoseLike, as_pose
from bandstand.manipulation.move_group import MoveGroup
from bandstand.manipulation.planning.ik import Target, unwound
from bandstand.manipulation.results import ManipulationError
from bandstand.support.arguments import brief, is_list, number, vector
from bandstand.support.errors import InputError, suggest

Place = PoseLike | Iterable[float]
"""A pose in any form, or a point."""
Goal = Place | Mapping[str, float] | str

_ROUNDING = 1e-3
"""By how much a position may pass a limit, as 3.142 does π."""


def is_posture(goal: Any, joints: Sequence[str]) -> TypeGuard[str | Mapping[str, float]]:
    """Return whether a goal is a named pose or positions by joint. Keys that are no `joints` may be those of a pose."""
    if isinstance(goal, Mapping):
        return not goal or any(key in joints or key not in POSE_KEYS for key in goal)
    return isinstance(goal, str)


def pose_or_point(goal: Any, joints: int = 0) -> Pose | Array:
    """Return two or three numbers as a point, and any other form of a pose as a `Pose`.

    As many numbers as the arm has `joints` are refused, since they may as well be meant as their positions.
    """
    goal = list(goal) if isinstance(goal, Iterator) else goal
    with suppress(InputError):
        return np.array(vector(goal, "a goal"))
    if is_list(goal) and len(goal) == joints and np.ndim(goal[0]) == 0:
        raise InputError(
            f"a goal of {joints} numbers, {brief(goal)}, may be meant for the tool or for the joints. Give a Pose, or "
            "for positions of joints name them: dict(zip(arm.joints, positions))."
        )
    pose = as_pose(goal, "a goal")
    return pose.position if is_list(goal) and len(goal) == 2 else pose


def target_of(goal: Pose | Array) -> Target:
    """Return the target for a `Pose`, or for a point at which the tool may have any orientation."""
    return Target(goal.matrix) if isinstance(goal, Pose) else Target.point(vector(goal, "a goal"))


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
