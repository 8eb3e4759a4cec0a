"""The relay's publishers, subscriptions and services. Each passes bytes between rospy and the simulator."""

from __future__ import annotations

import queue
import struct
from itertools import count
from typing import Any

import rospy

from ..relay import Forward
from .interfaces import native, serialised, serialised_service

_SEQUENCE_NUMBER = struct.Struct("<I")
_RECEIVING_BUFFER = 2**20


class RospyPublisher:
    """Numbers the headers of its messages, as rospy would."""

    def __init__(self, order: dict[str, Any], _: Forward) -> None:
        self._kind, self.latched, self._sent = serialised(native(order["type"])), order["qos"]["latched"], 0
        self._entity = rospy.Publisher(
            order["name"], self._kind, tcp_nodelay=True, latch=self.latched, queue_size=order["qos"]["depth"]
        )
        self.name = self._entity.resolved_name

    def accept(self, data: bytes, ticket: int) -> None:
        """Publish what the simulator has sent."""
        if self._kind.numbered:
            message = self._kind(_SEQUENCE_NUMBER.pack(self._sent % 2**32), memoryview(data)[_SEQUENCE_NUMBER.size :])
        else:
            message = self._kind(data)
        self._sent += 1
        self._entity.publish(message)

    def peers(self) -> int:
        """Return how many subscribers are connected."""
        return int(self._entity.get_num_connections())

    def close(self) -> None:
        """Withdraw it from ROS."""
        self._entity.unregister()


class RospySubscription:
    """Passes on the messages of other nodes."""

    latched = False

    def __init__(self, order: dict[str, Any], forward: Forward) -> None:
        def heard(message: Any) -> None:
            if message.sender != rospy.get_name():
                forward(message.parts[0], 0)

        kind = serialised(native(order["type"]))
        self._entity = rospy.Subscriber(order["name"], kind, heard, buff_size=_RECEIVING_BUFFER, tcp_nodelay=True)
        self.name, self.peers, self.close = self._entity.resolved_name, int, self._entity.unregister


class RospyService:
    """rospy gives each caller a thread, which waits here until the simulator answers."""

    latched = False

    def __init__(self, order: dict[str, Any], forward: Forward) -> None:
        self._forward, self._tickets, self._open = forward, count(1), True
        self._waiting: dict[int, queue.Queue[bytes | None]] = {}
        self._response = serialised(native(f"{order['type']}_Response"))
        self._entity = rospy.Service(order["name"], serialised_service(native(order["type"], "srv")), self._asked)
        self.name, self.peers = self._entity.resolved_name, int

    def accept(self, data: bytes, ticket: int) -> None:
        """Answer the caller with this ticket."""
        self._waiting[ticket].put(data)

    def close(self) -> None:
        """Withdraw it from ROS, and fail the calls that are waiting."""
        self._open = False
        for answers in list(self._waiting.values()):
            answers.put(None)
        self._entity.shutdown()

    def _asked(self, request: Any) -> Any:
        ticket = next(self._tickets)
        answers = self._waiting[ticket] = queue.Queue()
        self._forward(request.parts[0], ticket)
        data = answers.get() if self._open else None
        del self._waiting[ticket]
        if data is None:
            raise rospy.ServiceException("the simulator has withdrawn the service")
        return self._response(data)


ROLES = {"publisher": RospyPublisher, "subscription": RospySubscription, "service": RospyService}
