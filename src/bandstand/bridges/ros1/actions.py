"""Serves plugins' actions in ROS 1, where each is five topics of ``actionlib``."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from time import monotonic
from types import SimpleNamespace
from typing import Any

from bandstand.bridges.ros1.with_rospy import Ros1Publisher, Ros1Subscription
from bandstand.bridges.ros2.message_conversion import convert_message
from bandstand.bridges.ros2.publishers import now
from bandstand.bridges.ros2.session import BridgeSession, check_magnitudes, reason
from bandstand.bridges.ros2.transport import Qos
from bandstand.core.actions import Goal
from bandstand.messages import Header
from bandstand.messages.base import Action
from bandstand.support.errors import InputError

ACTIVE, PREEMPTED, SUCCEEDED, ABORTED, REJECTED, PREEMPTING, _, RECALLED = range(1, 9)

_ENDINGS = {"succeeded": SUCCEEDED, "canceled": PREEMPTED, "aborted": ABORTED}
_STATUS_PERIOD, _LISTED_FOR = 0.2, 5.0
"""In wall seconds: between two lists of the goals' status, and for which a goal that has ended stays in them."""
_MOST_LISTED = 100


@dataclass(slots=True)
class _ListedGoal:
    status: Any
    """Its ``GoalStatus``."""
    goal: Goal | None = None
    """None once it has ended."""
    ended: float = float("inf")


class ActionlibServer:
    """The ``actionlib`` server of one action. As with ros_control's, a goal that a newer one ends is preempted."""

    def __init__(self, session: BridgeSession, name: str, kind: type[Action]) -> None:
        self._session, self._name, self._kind = session, name, kind
        self._goals: dict[str, _ListedGoal] = {}
        self._cancels: dict[str, None] = {}
        """The ids of goals that were cancelled before they came."""
        self._next_status, self._cancelled_until, self._numbers = 0.0, 0.0, count(1)
        base, carrier = session.naming.ros(name), kind.ros_type.replace("/action/", "/")
        with ExitStack() as opened:
            self._result, self._feedback, self._status = (
                opened.enter_context(closing(Ros1Publisher(session, f"{base}/{topic}", carried, qos)))
                for topic, carried, qos in (
                    ("result", f"{carrier}ActionResult", Qos(depth=50)),
                    ("feedback", f"{carrier}ActionFeedback", Qos(depth=50)),
                    ("status", "actionlib_msgs/GoalStatusArray", Qos(depth=50, latched=True)),
                )
            )
            self._subscriptions = [
                opened.enter_context(closing(Ros1Subscription(session, f"{base}/{topic}", carried, callback)))
                for topic, carried, callback in (
                    ("goal", f"{carrier}ActionGoal", self._accept),
                    ("cancel", "actionlib_msgs/GoalID", self._cancel),
                )
            ]
            self._opened = opened.pop_all()

    def attend(self) -> None:
        """Take the goals and cancellations that have arrived, and publish what has ended, and the status."""
        for subscription in self._subscriptions:
            subscription.attend()
        self._report_ended()
        if (moment := monotonic()) >= self._next_status:
            self._next_status = moment + _STATUS_PERIOD
            ended = [key for key, each in self._goals.items() if not each.goal]
            for key in {
                *ended[:-_MOST_LISTED],
                *(key for key in ended if self._goals[key].ended < moment - _LISTED_FOR),
            }:
                del self._goals[key]
            self._status.publish(self._status.type.make(self._header(), [each.status for each in self._goals.values()]))

    def close(self) -> None:
        """Send the results that are ready, and withdraw the action."""
        self._report_ended()
        self._opened.close()

    def _accept(self, message: Any) -> None:
        identifier, sim = message.goal_id, self._session.sim
        if identifier.id in self._goals:
            return
        early = identifier.id in self._cancels or 0 < identifier.stamp.seconds <= self._cancelled_until
        identifier.id = identifier.id or f"{self._name}-{next(self._numbers)}"
        identifier.stamp = identifier.stamp if identifier.stamp.seconds else now(self._session)
        self._report_ended()
        listed = self._goals[identifier.id] = _ListedGoal(self._status.type.inner["GoalStatus"](identifier, ACTIVE))
        if early:
            self._end(listed, RECALLED, self._kind.Result())
            return
        try:
            check_magnitudes(goal := convert_message(self._kind.Goal, message.goal))
            listed.goal = sim.send_goal(self._name, goal, on_feedback=partial(self._send_feedback, listed))
        except InputError as error:
            self._session.warn(text := reason(error))
            code = getattr(self._kind.Result, "INVALID_GOAL", 0)
            self._end(listed, REJECTED, SimpleNamespace(error_code=code, error_string=text))
            return
        for other in self._goals.values():
            if other is not listed and other.goal and other.goal.done:
                self._end(other, PREEMPTED, self._kind.Result())
        self._next_status = 0.0

    def _cancel(self, identifier: Any) -> None:
        """An id names one goal, a stamp all that were sent by then, and neither of them all goals."""
        before = identifier.stamp.seconds
        self._cancelled_until = max(self._cancelled_until, before)
        if identifier.id and identifier.id not in self._goals:
            self._cancels = dict.fromkeys([*self._cancels, identifier.id][-_MOST_LISTED:])
        for key, listed in self._goals.items():
            in_time = listed.status.goal_id.stamp.seconds <= before if before else not identifier.id
            if listed.goal and not listed.goal.done and (key == identifier.id or in_time):
                listed.status.status, self._next_status = PREEMPTING, 0.0
                listed.goal.cancel()

    def _report_ended(self) -> None:
        if self._cancelled_until > self._session.sim.time + _LISTED_FOR:  # The clock has been reset.
            self._cancelled_until = 0.0
        for listed in self._goals.values():
            if listed.goal and listed.goal.done:
                self._end(listed, _ENDINGS[listed.goal.status], listed.goal.result)

    def _end(self, listed: _ListedGoal, status: int, result: Any) -> None:
        listed.status.status, listed.status.text = status, getattr(result, "error_string", "")
        listed.goal, listed.ended, self._next_status = None, monotonic(), 0.0
        self._send(self._result, listed, "Result", result)

    def _send_feedback(self, listed: _ListedGoal, feedback: Any) -> None:
        if listed.goal and self._feedback.listeners():
            self._send(self._feedback, listed, "Feedback", feedback)

    def _send(self, publisher: Ros1Publisher, listed: _ListedGoal, part: str, content: Any) -> None:
        carried = publisher.type.inner[self._kind.ros_type.rpartition("/")[2] + part]
        publisher.publish(publisher.type.make(self._header(), listed.status, convert_message(carried, content)))

    def _header(self) -> Header:
        return Header(now(self._session))


def actionlib_servers(session: BridgeSession) -> dict[tuple[Any, ...], Callable[[], ActionlibServer]]:
    """Return what offers each action of the plugins, for a `Mirror`."""
    return {
        (session.naming.ros(name), kind): partial(ActionlibServer, session, name, kind)
        for name, kind in session.sim.actions.items()
    }
