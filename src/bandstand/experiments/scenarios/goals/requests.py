"""What each kind of goal sends to the nodes, and what it makes of their answer."""

from collections.abc import Iterator, Mapping
from math import isclose
from typing import Any, NamedTuple

from bandstand.bridges.ros2.callers import ActionCaller, CallingNode
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.geometry.pose import Pose
from bandstand.messages.conversion import to_message, to_plain

_RETRY = 1.0
"""The simulated seconds between two tries of a Nav2 that is not yet active."""
_VARIANCE = 0.05**2
"""Of x, y and yaw in an initial pose."""
_PAST = {"succeeded": "succeeded", "aborted": "was aborted", "canceled": "was canceled", "rejected": "was rejected"}


class Answer(NamedTuple):
    """The nodes' own word on a goal: whether it is the one that was expected, and what it is."""

    as_expected: bool
    words: str


class Request:
    """A goal's way to its server, or its subscriber. Making one refuses fields that its type lacks.

    Attributes:
        name: Of the action, service or topic.
        expected: What the nodes must answer, in words.
        is_taken_up: Whether the nodes have begun on it.
        was_early: Whether they were not yet ready when it was first due.
    """

    name: str
    expected: str
    is_taken_up = was_early = False

    def is_heard(self) -> bool:
        """Whether its server or subscriber has been discovered."""
        raise NotImplementedError

    def send(self) -> None:
        """Send it."""
        raise NotImplementedError

    def answer(self) -> Answer | None:
        """Return how it has ended, or None while it goes on."""
        raise NotImplementedError

    def cancel(self) -> None:
        """Withdraw it, if that can be done."""


class Publication(Request):
    def __init__(self, node: CallingNode, spec: GoalSpec) -> None:
        self.name, self._fields = absolute(spec.publish or ""), {} if spec.message is None else spec.message
        self._publisher, self.expected = node.publisher(self.name, spec.type), f"{self.name} is published"
        self._publisher.encoded(self._fields)

    def is_heard(self) -> bool:
        return self._publisher.is_heard()

    def send(self) -> None:
        self._publisher.send(self._fields)
        self.is_taken_up = True

    def answer(self) -> Answer:
        return Answer(True, "it was published")


class ServiceCall(Request):
    """A response must have ``success`` or ``ok`` set, if it has such a field and the goal does not say otherwise."""

    def __init__(self, node: CallingNode, spec: GoalSpec) -> None:
        self.name, self._fields = absolute(spec.call or ""), {} if spec.request is None else spec.request
        self._client, self._ticket = node.client(self.name, spec.type), 0
        self._client.encoded(self._fields)
        blank = self._client.taken_class()
        given = {**{name: True for name in ("success", "ok") if getattr(blank, name, None) is False}, **spec.result}
        self._wanted = _Wanted(self._client.taken_class, given)
        self.expected = f"{self.name} answers{self._wanted.words}"

    def is_heard(self) -> bool:
        return self._client.is_heard()

    def send(self) -> None:
        self._ticket, self.is_taken_up = self._client.send(self._fields), True

    def answer(self) -> Answer | None:
        response = self._client.response(self._ticket)
        return None if response is None else self._wanted.answer(True, "it answered", response)


class ActionGoal(Request):
    def __init__(self, node: CallingNode, spec: GoalSpec, name: str, kind: str, fields: Any) -> None:
        self.name, self._fields, self._outcome = name, fields, spec.outcome
        self._caller = ActionCaller(node, name, kind)
        self._caller.goals.encoded({"goal": fields})
        self._wanted = _Wanted(type(self._caller.results.taken_class().result), spec.result)
        ending = "succeeds" if spec.outcome == "succeeded" else f"is {spec.outcome}"
        self.expected = f"the goal to {name} {ending}{self._wanted.words}"

    def is_heard(self) -> bool:
        return self._caller.is_heard()

    def send(self) -> None:
        self._caller.send(self._fields)

    def answer(self) -> Answer | None:
        ended = self._caller.outcome()
        self.is_taken_up = self._caller.accepted
        if ended is None:
            return None
        outcome, result = ended
        words = f"it {_PAST.get(outcome, 'was lost by its server')}"
        return self._wanted.answer(outcome == self._outcome, words, result)

    def cancel(self) -> None:
        self._caller.cancel()


class Navigation(ActionGoal):
    """Nav2 rejects goals until it is active, for which it needs time to pass and an initial pose. So this tries again.

    Args:
        node, spec, sim: Those of the trial.
        map_origin: The pose of the map's frame in the world.
        localises: Whether each try first gives the localiser the robot's true pose.
    """

    robot: Any
    """The robot's frame, which is known only once the run begins."""

    def __init__(self, node: CallingNode, spec: GoalSpec, sim: Simulation, map_origin: Pose, localises: bool) -> None:
        self._sim, self._map_from_world, self._again_at = sim, map_origin.inverse(), 0.0
        x, y, yaw = (*(spec.navigate_to or ()), 0.0)[:3]
        goal = {"pose": {"header": {"frame_id": "map"}, "pose": self._on_the_map(Pose.from_xyz_rpy(x, y, yaw=yaw))}}
        name, topic = (absolute(spec.namespace, each) for each in ("navigate_to_pose", "initialpose"))
        super().__init__(node, spec, name, "nav2_msgs/action/NavigateToPose", goal)
        self._localiser = node.publisher(topic, "geometry_msgs/msg/PoseWithCovarianceStamped") if localises else None

    def send(self) -> None:
        if self._localiser:
            covariance = [_VARIANCE if index in (0, 7, 35) else 0.0 for index in range(36)]
            pose = {"pose": self._on_the_map(self.robot.pose), "covariance": covariance}
            self._localiser.send({"header": {"frame_id": "map", "stamp": self._sim.time}, "pose": pose})
        super().send()
        self._again_at = self._sim.time + _RETRY

    def answer(self) -> Answer | None:
        answer = super().answer()
        if answer is None or answer.as_expected or self.is_taken_up:
            return answer
        self.was_early = True
        if self._sim.time >= self._again_at:
            self.send()
        return None

    def _on_the_map(self, world_from_robot: Pose) -> dict[str, Any]:
        map_from_robot = self._map_from_world @ world_from_robot
        (x, y, _), flat = map_from_robot.xyz, Pose.from_xyz_rpy(yaw=float(map_from_robot.rpy[2]))
        return {"position": {"x": x, "y": y}, "orientation": dict(zip("wxyz", flat.wxyz, strict=True))}


def joint_motion(node: CallingNode, spec: GoalSpec) -> ActionGoal:
    """Return the goal of a trajectory with one point, at which the joints come to rest."""
    positions = spec.move_joints or {}
    point = {"positions": list(positions.values()), "velocities": [0.0] * len(positions)}
    trajectory = {"joint_names": list(positions), "points": [{**point, "time_from_start": spec.seconds}]}
    name = absolute(spec.controller, "follow_joint_trajectory")
    return ActionGoal(node, spec, name, "control_msgs/action/FollowJointTrajectory", {"trajectory": trajectory})


class _Wanted:
    """The fields that a result or a response must have."""

    def __init__(self, kind: Any, given: Mapping[str, Any]) -> None:
        self._fields = dict(_leaves(to_plain(to_message(kind, given)), given))
        self.words = f" with {_listed(self._fields)}" if self._fields else ""

    def answer(self, as_expected: bool, words: str, message: Any) -> Answer:
        found = {} if message is None else dict(_leaves(plain := to_plain(message), plain))
        if as_expected and all(_same(value, found.get(name)) for name, value in self._fields.items()):
            return Answer(True, words)
        telling = {name: value for name, value in found.items() if value or name in self._fields}
        return Answer(False, f"{words} with {_listed(telling)}" if telling else words)


def _leaves(value: Any, given: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the path and the value of each field of a plain message that `given` mentions."""
    if not isinstance(value, dict):
        yield path, value
        return
    for name, item in value.items():
        if not isinstance(given, Mapping) or name in given:
            yield from _leaves(item, given[name] if isinstance(given, Mapping) else None, f"{path}.{name}".lstrip("."))


def _same(wanted: Any, found: Any) -> bool:
    """A number may have been through a float32."""
    if isinstance(wanted, list) and isinstance(found, list):
        return len(wanted) == len(found) and all(map(_same, wanted, found))
    if isinstance(wanted, float) and isinstance(found, float):
        return isclose(wanted, found, rel_tol=1e-6)
    return bool(wanted == found)


def _listed(fields: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value!r:.200}" for name, value in list(fields.items())[:6])
