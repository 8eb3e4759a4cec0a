"""`CallingNode`, which publishes, calls services and sends goals of any type that the sourced ROS has installed."""

from collections.abc import Callable
from functools import partial
from hashlib import blake2b
from itertools import count
from typing import Any

from bandstand.bridges.ros2.held_transport import HeldTransport, Outgoing
from bandstand.bridges.ros2.node_lockstep import NodeLockstep
from bandstand.bridges.ros2.transport import Discovery, Qos, open_transport
from bandstand.bridges.ros2.with_relay import RelayEndpoint, RelayNode
from bandstand.messages.cdr import stored_decoder, stored_encoder
from bandstand.messages.classes import classes_for
from bandstand.messages.conversion import to_message
from bandstand.messages.definitions import parse_definitions

_STATUSES = {4: "succeeded", 5: "canceled", 6: "aborted"}
"""The codes of ``action_msgs/GoalStatus`` with which a goal ends."""


class CallingNode:
    """A node whose messages and requests pass through a lock-step.

    Args:
        name: The node's.
        discovery: Whom it may meet.
        lockstep: What sends its messages, and waits for whatever they provoke.
        attend: Is called whenever the nodes have come to rest, to look at responses and to send more.
    """

    def __init__(self, name: str, discovery: Discovery, lockstep: NodeLockstep, attend: Callable[[], object]) -> None:
        relay = open_transport("rclpy", name, "", discovery)
        held = lockstep.admit(relay, attend)
        assert isinstance(relay, RelayNode) and isinstance(held, HeldTransport)
        self.relay, self.post, self.close = relay, held.post, held.close
        self._senders: dict[tuple[str, str], Sender] = {}
        self._goals = count()

    def publisher(self, topic: str, kind: str) -> "Sender":
        """Return the publisher on a topic. It is latched, which suits every subscriber."""
        if (topic, kind) not in self._senders:
            self._senders[topic, kind] = Sender(self, "publisher", topic, kind, Qos(depth=1, latched=True), kind)
        return self._senders[topic, kind]

    def client(self, service: str, kind: str) -> "Sender":
        """Return the client of a service."""
        if (service, kind) not in self._senders:
            types = f"{kind}_Request", f"{kind}_Response"
            self._senders[service, kind] = Sender(self, "client", service, kind, Qos(depth=100), *types)
        return self._senders[service, kind]

    def next_goal_id(self) -> dict[str, list[int]]:
        """Return the fields of a goal's id. They are the same in every run."""
        return {"uuid": list(blake2b(str(next(self._goals)).encode(), digest_size=16).digest())}

    def services(self) -> list[str]:
        """Return the names of the services that can be seen, or that something calls."""
        return list(self.relay.ask("graph")["services"])


class Sender(RelayEndpoint):
    """A publisher or a client, whose messages have the layout that the installed ROS gives their type."""

    def __init__(self, node: CallingNode, role: str, name: str, kind: str, qos: Qos, sends: str, takes: str = ""):
        text = node.relay.ask("define", type=sends)
        self.sent_class = classes_for(parse_definitions(sends, text))[sends]
        self._encode = stored_encoder(sends, text)
        if takes:
            text = node.relay.ask("define", type=takes)
            self.taken_class = classes_for(parse_definitions(takes, text))[takes]
            self._decode = stored_decoder(takes, text)
        self._post, self._tickets, self._responses = node.post, count(1), dict[int, bytes]()
        super().__init__(node.relay, role, name, kind, qos)

    def is_heard(self) -> bool:
        """Whether a subscriber or a server has been discovered."""
        return bool(self._connection.peers.get(self._number))

    def encoded(self, fields: Any) -> bytes:
        """Return the CDR of a message with these fields. One that does not fit its type is an `InputError`."""
        return self._encode(to_message(self.sent_class, fields))

    def send(self, fields: Any) -> int:
        """Send a message when the lock-step lets it go, and return the ticket of its response."""
        ticket = next(self._tickets)
        send = partial(self._connection.send, self._number, self.encoded(fields), ticket)
        self._post(Outgoing(self, self.topic, False, send))
        return ticket

    def response(self, ticket: int) -> Any:
        """Return the response to a request, or None if it has not come."""
        self._responses.update(self._arrived())
        return self._decode(self._responses[ticket]) if ticket in self._responses else None


class ActionCaller:
    """Follows one goal at a time through the services of an action. It takes no feedback."""

    def __init__(self, node: CallingNode, name: str, kind: str) -> None:
        self.goals = node.client(f"{name}/_action/send_goal", f"{kind}_SendGoal")
        self.results = node.client(f"{name}/_action/get_result", f"{kind}_GetResult")
        self._cancels = node.client(f"{name}/_action/cancel_goal", "action_msgs/srv/CancelGoal")
        self._node, self._id = node, dict[str, list[int]]()
        self._goal_ticket = self._result_ticket = 0

    def is_heard(self) -> bool:
        """Whether its server has been discovered."""
        return self.goals.is_heard() and self.results.is_heard()

    @property
    def accepted(self) -> bool:
        """Whether the server has been seen to accept the last goal."""
        return bool(self._result_ticket)

    def send(self, goal: Any) -> None:
        """Send a goal with these fields."""
        self._id, self._result_ticket = self._node.next_goal_id(), 0
        self._goal_ticket = self.goals.send({"goal_id": self._id, "goal": goal})

    def cancel(self) -> None:
        """Ask the server to give up the last goal."""
        self._cancels.send({"goal_info": {"goal_id": self._id}})

    def outcome(self) -> tuple[str, Any] | None:
        """Return how the goal has ended, with its result, or None while it goes on.

        It has ``succeeded``, or been ``aborted``, ``canceled``, ``rejected`` or ``lost``.
        """
        if not self._result_ticket and (answer := self.goals.response(self._goal_ticket)) is not None:
            if not answer.accepted:
                return "rejected", None
            self._result_ticket = self.results.send({"goal_id": self._id})
        answer = self.results.response(self._result_ticket)
        return None if answer is None else (_STATUSES.get(answer.status, "lost"), answer.result)
