"""The relay's publishers, subscriptions, services and clients. Each passes CDR between rclpy and the simulator.

They use only the part of rclpy that is the same from Humble on.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import count
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message, serialize_message

from .interfaces import native
from .nodes import SpinningNode
from .relay import Forward

_READER_POLICIES = (QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY)
_WRITER_POLICIES = (*_READER_POLICIES, QoSPolicyKind.DURABILITY, QoSPolicyKind.DEADLINE, QoSPolicyKind.LIVELINESS)
"""Those that the real bridge lets ``qos_overrides`` parameters change."""

_MOST_UNANSWERED = 10_000


class Endpoint:
    """One of a node's entities, made from an order's ``name``, ``type`` and ``qos``."""

    role: str
    latched = False

    def __init__(self, owner: SpinningNode, order: dict[str, Any], forward: Forward) -> None:
        self._owner, self.node, self._kind, self._forward = owner, owner.node, native(order["type"]), forward
        qos = order["qos"]
        profile = QoSProfile(
            depth=qos["depth"],
            reliability=ReliabilityPolicy.RELIABLE if qos["reliable"] else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if qos["latched"] else DurabilityPolicy.VOLATILE,
        )
        self._entity = self._create(order["name"], profile)
        self.name = str(getattr(self._entity, "topic_name", None) or self._entity.srv_name)

    def _create(self, name: str, profile: Any) -> Any:
        raise NotImplementedError

    def _overriding(self, policies: tuple[Any, ...]) -> Any:
        """Only a node that was given overrides pays for declaring them."""
        return QoSOverridingOptions(policies) if self.node.get_parameters_by_prefix("qos_overrides") else None

    def accept(self, data: bytes, ticket: int) -> None:
        """Pass on what the simulator has sent."""

    def peers(self) -> int:
        """Return how many subscribers, publishers or servers it has found."""
        return 0

    def close(self) -> None:
        """Withdraw it from ROS."""
        getattr(self.node, f"destroy_{self.role}")(self._entity)


class RclpyPublisher(Endpoint):
    role = "publisher"

    def _create(self, name: str, profile: Any) -> Any:
        options = self._overriding(_WRITER_POLICIES)
        publisher = self.node.create_publisher(self._kind, name, profile, qos_overriding_options=options)
        self.latched = publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
        return publisher

    def accept(self, data: bytes, ticket: int) -> None:
        self._entity.publish(data)

    def peers(self) -> int:
        return int(self._entity.get_subscription_count())


class RclpySubscription(Endpoint):
    role = "subscription"

    def _create(self, name: str, profile: Any) -> Any:
        options, listener = self._overriding(_READER_POLICIES), self._owner.listener
        subscription = self.node.create_subscription(
            self._kind, name, self._heard, profile, raw=True, qos_overriding_options=options, callback_group=listener
        )
        listener.add(subscription)
        return subscription

    def close(self) -> None:
        self._owner.listener.remove(self._entity)
        super().close()

    def _heard(self, data: bytes) -> None:
        self._forward(data, 0)


class RclpyService(Endpoint):
    """Answers when the simulator does, which may be after later requests.

    rclpy sends whatever a callback returns, at once. So the callback returns the request, and the service's
    `send_response` is replaced by one that hands it to the simulator.
    """

    role = "service"

    def _create(self, name: str, profile: Any) -> Any:
        self._headers: dict[int, Any] = {}
        self._tickets = count(1)
        service = self.node.create_service(self._kind, name, lambda request, _: request, qos_profile=profile)
        self._respond, service.send_response = service.send_response, self._asked
        return service

    def _asked(self, request: Any, header: Any) -> None:
        ticket = next(self._tickets)
        self._headers[ticket] = header
        self._headers.pop(ticket - _MOST_UNANSWERED, None)
        self._forward(serialize_message(request), ticket)

    def accept(self, data: bytes, ticket: int) -> None:
        with suppress(KeyError):
            self._respond(deserialize_message(data, self._kind.Response), self._headers.pop(ticket))


class RclpyClient(Endpoint):
    role = "client"

    def _create(self, name: str, profile: Any) -> Any:
        return self.node.create_client(self._kind, name, qos_profile=profile)

    def accept(self, data: bytes, ticket: int) -> None:
        future = self._entity.call_async(deserialize_message(data, self._kind.Request))
        future.add_done_callback(lambda done: self._forward(serialize_message(done.result()), ticket))

    def peers(self) -> int:
        return int(self._entity.service_is_ready())


ROLES = {each.role: each for each in (RclpyPublisher, RclpySubscription, RclpyService, RclpyClient)}
