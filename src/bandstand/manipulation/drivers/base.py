"""The interface of a driver, and the choice of the controllers that an arm can use."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from bandstand.core.handles.model import Model
from bandstand.messages.base import Action
from bandstand.messages.control_msgs import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from bandstand.messages.controller_manager_msgs import ControllerState


@dataclass(frozen=True, slots=True)
class ControllerAction:
    """The action by which a trajectory or gripper controller takes goals."""

    action: str
    kind: type[Action]
    joints: dict[str, str]
    """For each joint's name in the model, the controller's name for it."""


class PendingGoal(Protocol):
    """A goal that has been accepted."""

    result: Any

    @property
    def status(self) -> str:
        """Such as ``executing``, and at the end ``succeeded``, ``canceled`` or ``aborted``."""

    @property
    def done(self) -> bool:
        """Whether it has ended, in any way."""

    def cancel(self) -> None:
        """Stop it, unless it has ended."""


class Driver(Protocol):
    """Sends goals to a robot's controllers, and keeps the simulation's joints where the robot's are."""

    simulated: bool
    """Whether the simulation is the robot, so that its contacts are the robot's."""
    on_joint_state: Callable[[], None]
    """Called when a remote robot has told where its joints are."""

    @property
    def time(self) -> float:
        """The seconds on the robot's clock."""

    def controllers(self) -> list[ControllerAction]:
        """Return the active trajectory and gripper controllers."""

    def send(self, controller: ControllerAction, goal: Any) -> PendingGoal:
        """Send a goal, or raise an `InputError` if the controller rejects it."""

    def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> None:
        """Let so many of the robot's seconds pass, or fewer if `until` becomes true."""

    def refresh(self) -> None:
        """Bring the simulation up to date."""

    def close(self) -> None:
        """Let go of the connection to the robot, if there is one."""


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
