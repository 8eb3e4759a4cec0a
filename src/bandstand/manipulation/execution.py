"""Executes trajectories through the trajectory controller's action, and brakes when the way is blocked."""

from collections.abc import Callable

import numpy as np

from bandstand.manipulation.drivers.base import ControllerAction, Driver
from bandstand.manipulation.move_group import MoveGroup
from bandstand.manipulation.planning.scene import PlanningScene, assured_gaps
from bandstand.manipulation.planning.time_parameterisation import braking
from bandstand.manipulation.results import ManipulationError, Trajectory
from bandstand.messages.control_msgs import FollowJointTrajectory
from bandstand.support.errors import InputError

TOLERANCE = 0.02
"""How far a joint may be from a trajectory's start and end, in radians or metres."""
WATCH_EVERY = 0.1

_LOOK_AHEAD = 3.0
"""The seconds of a path that must stay clear while the arm watches."""
_LATE, _SLOWED = 5.0, 20.0
"""The seconds by which an arm may arrive late, and the factor by which a real one's speed slider may slow it."""


def controllers_of(move_group: MoveGroup, driver: Driver) -> list[ControllerAction]:
    """Return the active controllers that move the arm."""
    active = [each for each in driver.controllers() if each.kind is FollowJointTrajectory]
    if idle := [name for name in move_group.joints if not any(name in each.joints for each in active)]:
        raise InputError(
            f"no active trajectory controller moves the joint {idle[0]!r} of {move_group.model.name!r}, so the arm "
            f"can plan and not move. {move_group.advice()}"
        )
    return [each for each in active if each.joints.keys() & move_group.joints]


def follow(
    move_group: MoveGroup,
    driver: Driver,
    trajectory: Trajectory,
    instead: Callable[[float], Trajectory | None] | None = None,
) -> bool:
    """Run a trajectory to its end, and return True.

    `instead` is asked now and then with the time along it. If it returns another, that takes over, and this is False.
    """
    controllers = controllers_of(move_group, driver)
    goals = [driver.send(each, _goal(move_group, each, trajectory)) for each in controllers]
    began = driver.time
    end = began + trajectory.duration * (1 if driver.simulated else _SLOWED) + _LATE

    def ended() -> bool:
        return all(goal.done for goal in goals) or any(goal.status in ("aborted", "canceled") for goal in goals)

    try:
        while not ended() and driver.time < end:
            driver.wait(WATCH_EVERY if instead else end - driver.time, ended)
            if instead and not ended() and (other := instead(driver.time - began)):
                follow(move_group, driver, other)
                return False
    finally:
        late = not ended()
        for goal in goals:
            goal.cancel()
    errors = np.abs(move_group.joint_group.positions - trajectory.positions[-1])
    worst = f"{move_group.joints[errors.argmax()]!r} is {errors.max():.3g} from its goal"
    for goal, controller in zip(goals, controllers, strict=True):
        if goal.status == "aborted":
            reason = goal.result.error_string
            raise ManipulationError("not_followed", f"{controller.action} gave up, and {worst}. {reason}".strip())
    if late or errors.max() > TOLERANCE:
        raise ManipulationError("not_followed", f"the arm has not come to rest at the path's end: {worst}.")
    return True


def braking_if_blocked(look: Callable[[], PlanningScene], trajectory: Trajectory, time: float) -> Trajectory | None:
    """Return how to brake from a time along a trajectory, if the way ahead is no longer clear."""
    scene = look()
    halt = braking(trajectory, time, scene.robot.limits.acceleration)
    ahead = trajectory.at(np.linspace(time, time + halt.duration + _LOOK_AHEAD, 120))
    # Less than even a bend is sure to have, so that a world which has barely changed never stops the arm.
    spacing = scene.spacing(
        list(trajectory.positions[[0, -1]]), lambda margins: 0.7 * assured_gaps(assured_gaps(margins))
    )
    return halt if scene.path_collision(ahead, spacing) else None


def _goal(move_group: MoveGroup, controller: ControllerAction, trajectory: Trajectory) -> FollowJointTrajectory.Goal:
    """Return a controller's part of a trajectory. Those of its joints that are not the arm's stay where they are."""
    positions, velocities = np.zeros((2, len(trajectory.times), len(controller.joints)))
    for index, name in enumerate(controller.joints):
        if name in trajectory.joints:
            column = trajectory.joints.index(name)
            positions[:, index], velocities[:, index] = (
                trajectory.positions[:, column],
                trajectory.velocities[:, column],
            )
        else:
            positions[:, index] = move_group.model.joint(name).position
    own = Trajectory(tuple(controller.joints.values()), trajectory.times, positions, velocities)
    return FollowJointTrajectory.Goal(own.to_message())
