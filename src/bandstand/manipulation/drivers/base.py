"""What skills need of a robot, and how its controllers are found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from bandstand.core.handles.model import Model
from bandstand.messages.base import Action
from bandstand.messages.control_msgs import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from bandstand.messages.controller_manager_msgs import ControllerState


@dataclass(frozen=True, slots=True)
class ControllerAction:
    action: str
    kind: type[Action]
    joints: dict[str, str]
    """For each joint's name in the model, the controller's name for it."""


class PendingGoal(Protocol):
    """A goal that has been accepted."""

    result: Any

    @property
    def status(self) -> str: ...

    @property
    def done(self) -> bool: ...

    def cancel(self) -> None: ...


class Driver(Protocol):
    """Commands go only through actions. The simulation shows where the robot is, whether or not it is the robot."""

    simulated: bool
    """Whether the simulation is the robot, so that its contacts are the robot's."""
    on_joint_state: Callable[[], None]
    """Called when a robot elsewhere has told where its joints are."""

    @property
    def time(self) -> float: ...

    def controllers(self) -> list[ControllerAction]:
        """Return the active trajectory and gripper controllers."""

    def send(self, controller: ControllerAction, goal: Any) -> PendingGoal: ...

    def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> None: ...

    def refresh(self) -> None:
        """Bring the simulation up to date."""

    def close(self) -> None: ...


def usable(listed: Iterable[ControllerState], namespace: str, model: Model, scope: str = "") -> list[ControllerAction]:
    """Return those of a manager's controllers that are active, take goals, and move joints of a model."""
    found, joints = [], model.joints
    for each in listed:
        names = dict.fromkeys(interface.rpartition("/")[0].rpartition("/")[2] for interface in each.claimed_interfaces)
        own = {scope + name: name for name in names if scope + name in joints}
        if each.state != "active" or not own or len(own) < len(names):
            continue
        if each.type.endswith("JointTrajectoryController"):
            found.append(
                ControllerAction(f"{namespace}/{each.name}/follow_joint_trajectory", FollowJointTrajectory, own)
            )
        elif each.type.endswith("GripperActionController"):
            kind = ParallelGripperCommand if each.type.startswith("parallel_") else GripperCommand
            found.append(ControllerAction(f"{namespace}/{each.name}/gripper_cmd", kind, own))
    return found
