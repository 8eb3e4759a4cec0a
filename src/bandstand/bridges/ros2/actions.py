"""Serves plugins' actions in ROS, where each is three services and two topics beneath ``NAME/_action``."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from bandstand.bridges.ros2.services import OfferedService
from bandstand.bridges.ros2.session import BridgeSession, check_magnitudes
from bandstand.bridges.ros2.transport import Qos
from bandstand.core.actions import Goal
from bandstand.messages import Time
from bandstand.messages.cdr import encode
from bandstand.messages.classes import message_class
from bandstand.support.errors import InputError

RESULTS_KEPT = 100

_UNKNOWN, _CANCELING = 0, 3
_STATUS = {"executing": 2, "succeeded": 4, "canceled": 5, "aborted": 6}
_NO_ERROR, _UNKNOWN_GOAL, _TERMINATED = 0, 2, 3


@dataclass(slots=True)
class _AcceptedGoal:
    goal: Goal
    info: Any
    """Its id, and when it was accepted."""
    canceling: bool = False

    @property
    def status(self) -> int:
        """The goal's code in ``action_msgs/GoalStatus``."""
        return _CANCELING if self.canceling and not self.goal.done else _STATUS[self.goal.status]


class OfferedAction:
    """The ROS action server of one action. It keeps the results of the last `RESULTS_KEPT` finished goals."""

    def __init__(self, session: BridgeSession, name: str, kind: str) -> None:
        self._session, self._name, self._kind = session, name, kind
        self._goals: dict[bytes, _AcceptedGoal] = {}
        self._shown: object = None
        base, transport = f"{session.naming.ros(name)}/_action", session.transport
        with ExitStack() as opened:
            self._feedback = transport.writer(f"{base}/feedback", f"{kind}_FeedbackMessage", Qos())
            opened.callback(self._feedback.close)
            self._status = transport.writer(
                f"{base}/status", "action_msgs/msg/GoalStatusArray", Qos(depth=1, latched=True)
            )
            opened.callback(self._status.close)
            self._services = []
            for service, part, handler in (
                ("send_goal", f"{kind}_SendGoal", self._send_goal),
                ("cancel_goal", "action_msgs/srv/CancelGoal", self._cancel),
                ("get_result", f"{kind}_GetResult", self._get_result),
            ):
                self._services.append(OfferedService(session, f"{base}/{service}", part, handler))
                opened.callback(self._services[-1].close)
            self._opened = opened.pop_all()

    def attend(self) -> None:
        """Answer the requests that have arrived, and publish the goals' status if it has changed."""
        for service in self._services:
            service.attend()
        if (states := [(key, entry.status) for key, entry in self._goals.items()]) != self._shown:
            self._shown, status = states, message_class("action_msgs/msg/GoalStatus")
            listed = [status(entry.info, entry.status) for entry in self._goals.values()]
            self._status.send(encode(message_class("action_msgs/msg/GoalStatusArray")(listed)))

    def close(self) -> None:
        """Send the results that are ready, and withdraw the action."""
        self._services[-1].finish()
        self._opened.close()

    def _send_goal(self, request: Any) -> Any:
        sim, key = self._session.sim, bytes(request.goal_id.uuid)
        if key in self._goals:
            raise InputError("another goal has the same id.")
        check_magnitudes(request.goal)
        goal = sim.send_goal(self._name, request.goal, on_feedback=partial(self._send_feedback, request.goal_id))
        stamp = Time.from_seconds(sim.time)
        self._goals[key] = _AcceptedGoal(goal, message_class("action_msgs/msg/GoalInfo")(request.goal_id, stamp))
        for old in [key for key, entry in self._goals.items() if entry.goal.done][:-RESULTS_KEPT]:
            del self._goals[old]
        return message_class(f"{self._kind}_SendGoal_Response")(True, stamp)

    def _send_feedback(self, identifier: Any, feedback: Any) -> None:
        if self._name in self._session.sim.runtime.action_servers and self._feedback.listeners():
            self._feedback.send_message(message_class(f"{self._kind}_FeedbackMessage")(identifier, feedback))

    def _cancel(self, request: Any) -> Any:
        """An id names one goal, a stamp all that were accepted by then, and neither of them all goals."""
        key, before = bytes(request.goal_info.goal_id.uuid), request.goal_info.stamp.seconds
        chosen = [
            entry
            for own, entry in self._goals.items()
            if not entry.goal.done and (own == key or (entry.info.stamp.seconds <= before if before else not any(key)))
        ]
        for entry in chosen:
            entry.canceling = True
            entry.goal.cancel()
        code = _NO_ERROR if chosen or before or not any(key) else _TERMINATED if key in self._goals else _UNKNOWN_GOAL
        return message_class("action_msgs/srv/CancelGoal_Response")(code, [entry.info for entry in chosen])

    def _get_result(self, request: Any) -> Any:
        response, entry = (
            message_class(f"{self._kind}_GetResult_Response"),
            self._goals.get(bytes(request.goal_id.uuid)),
        )
        if entry is None:
            return response(_UNKNOWN)
        return lambda: response(entry.status, entry.goal.result) if entry.goal.done else None


def plugin_actions(session: BridgeSession) -> dict[tuple[Any, ...], Callable[[], OfferedAction]]:
    """Return what offers each action of the plugins, for a `Mirror`."""
    return {
        (session.naming.ros(name), kind): partial(OfferedAction, session, name, kind.ros_type)
        for name, kind in session.sim.actions.items()
    }
