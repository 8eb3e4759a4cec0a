"""The ``goals`` section of a scenario."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bandstand.formats.documents import EMPTY, Section
from bandstand.formats.documents.sections import one_of
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError

_OF_ACTIONS = ("outcome", "result", "timeout")
_KINDS = {
    "navigate_to": ("namespace", "initial_pose", "yaw_within", *_OF_ACTIONS),
    "move_joints": ("controller", "in", *_OF_ACTIONS),
    "send_goal": ("type", "goal", "place", *_OF_ACTIONS),
    "call": ("type", "request", "result", "place", "timeout"),
    "publish": ("type", "message", "place"),
}
"""The key that says what a goal is, and the keys that go with it."""

_FOLDERS = {"send_goal": "action", "call": "srv", "publish": "msg"}
_EXAMPLES = {"send_goal": "nav2_msgs/action/Spin", "call": "std_srvs/srv/Trigger", "publish": "std_msgs/msg/String"}


@dataclass(frozen=True, kw_only=True)
class GoalSpec(Section):
    name: str = setting("", doc="What tables call it. By default, 'goal' with its number.")
    at: float | None = setting(None, unit="s", at_least=0, doc="When it is sent. By default, once the one before ends.")
    navigate_to: tuple[float, ...] | None = setting(None, unit="rad", doc="For Nav2: [x, y] or [x, y, yaw].")
    namespace: str = setting("", doc="That of the robot's Nav2.")
    initial_pose: bool = setting(True, doc="Whether the robot's first goal also gives its localiser the true pose.")
    yaw_within: float = setting(0.35, unit="rad", above=0, doc="How near the true heading must be, if one is given.")
    move_joints: Mapping[str, float] | None = setting(None, unit="rad", doc="For a trajectory controller: positions.")
    controller: str = setting("joint_trajectory_controller", doc="The name of that controller.")
    seconds: float = setting(3.0, tag="in", unit="s", above=0, doc="How long the motion is to take.")
    send_goal: str | None = setting(None, doc="Any action, to which to send 'goal'.")
    goal: Any = setting(None, doc="The fields of the goal.")
    call: str | None = setting(None, doc="Any service, to which to send 'request'.")
    request: Any = setting(None, doc="The fields of the request.")
    publish: str | None = setting(None, doc="Any topic, on which to send 'message' once.")
    message: Any = setting(None, doc="The fields of the message.")
    type: str = setting("", doc="The type of that action, service or topic.")
    outcome: Literal["succeeded", "aborted", "rejected"] = setting("succeeded", doc="How the action must end.")
    result: Mapping[str, Any] = setting(EMPTY, doc="Fields that the result or the response must have.")
    timeout: float | None = setting(None, unit="s", above=0, doc="The simulated time after which it has failed.")
    settle: float = setting(0.0, unit="s", at_least=0, doc="How long after its end the truth is checked.")
    what: str | None = setting(None, doc="The model, link or signal that is checked. By default, the only robot.")
    place: float | tuple[float, ...] | str | None = setting(None, tag=("place", "value"), doc="Where that must end.")
    within: float | None = setting(None, above=0, doc="By default 0.35 for Nav2, 0.01 for joints, and otherwise 0.1.")

    def __post_init__(self) -> None:
        kind = self.kind
        if self.navigate_to is not None and len(self.navigate_to) not in (2, 3):
            raise InputError("'navigate_to' needs [x, y] or [x, y, yaw].", self.where(kind))
        if "yaw_within" in self.lines and len(self.navigate_to or ()) < 3:
            raise InputError("'yaw_within' needs a yaw in 'navigate_to', as in [1, 2, 90deg].", self.where(kind))
        if kind == "move_joints" and not self.move_joints:
            raise InputError("'move_joints' needs joints with positions, as in {elbow: 1.2}.", self.where(kind))
        if kind in _FOLDERS and self.place is None and {"what", "within"} & self.lines.keys():
            raise InputError("'what' and 'within' need a 'place' or a 'value' to check.")
        if self.result and self.outcome == "rejected":
            raise InputError("a goal that is rejected has no 'result'.", self.where("result"))
        if kind in _FOLDERS:
            package, *folder, name = self.type.split("/") if "/" in self.type else ("", "")
            if not (package and name) or folder not in ([], [_FOLDERS[kind]]):
                raise InputError(f"{kind!r} needs a 'type', such as {_EXAMPLES[kind]}.", self.where("type"))
            object.__setattr__(self, "type", f"{package}/{_FOLDERS[kind]}/{name}")

    @property
    def kind(self) -> str:
        """The key that says what is sent, such as ``navigate_to``."""
        return one_of(self, _KINDS, "a goal")
