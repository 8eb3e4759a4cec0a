"""`Relay`, which carries out a simulator's orders in ROS. It knows no message by name."""

from __future__ import annotations

import json
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.utilities import get_rmw_implementation_identifier

from . import surroundings
from .endpoints import ROLES, Endpoint
from .interfaces import definition
from .nodes import SpinningNode
from .stream import ORDERS, Stream

_SURVEY_PERIOD = 0.05
_LONGEST_TRUST = 1.0
"""The wall seconds after which a topic's publishers are looked at again, although their number is the same."""


class Relay:
    """Serves one connection with a program's `main` node. Each order is the method of its name."""

    def __init__(self, main: SpinningNode, stream: Stream) -> None:
        self._main, self._stream = main, stream
        self._nodes: dict[str, SpinningNode] = {}
        self._endpoints: dict[int, Endpoint] = {}
        self._watched: dict[str, _WatchedTopic] = {}
        self._changing, self._ended = threading.Lock(), threading.Event()
        self._status: int | None = None

    def serve(self) -> int | None:
        """Return the exit status that the simulator gives, or None once it has gone. Only the main node remains."""
        surveyor = threading.Thread(target=self._survey, daemon=True)
        surveyor.start()
        try:
            with suppress(OSError):
                while self._status is None:
                    number, ticket, data = self._stream.receive()
                    if number == ORDERS:
                        self._obey(json.loads(data))
                    elif number in self._endpoints:
                        self._pass_on(self._endpoints[number], data, ticket)
        finally:
            self._ended.set()
            self._stream.hang_up()
            surveyor.join()
            for number in list(self._endpoints):
                self.close(number)
            for name in list(self._nodes):
                self.drop_node(name)
            self._stream.close()
        return self._status

    def define(self, type: str) -> str:
        """Return the installed definition of a message type."""
        return definition(type)

    def open(self, number: int, role: str, node: str, **order: Any) -> dict[str, Any]:
        """Make an endpoint, and return its full name in ROS and whether it keeps messages for late subscribers."""
        owner = self._nodes.get(node, self._main).node
        endpoint = self._endpoints[number] = ROLES[role](owner, order, partial(self._forward, number))
        return {"name": endpoint.name, "latched": endpoint.latched, "peers": endpoint.peers()}

    def close(self, number: int) -> None:
        """Withdraw an endpoint."""
        self._endpoints.pop(number).close()

    def add_node(self, name: str) -> None:
        """Start a further node, by its full name."""
        namespace, _, own = name.rpartition("/")
        self._nodes[name] = SpinningNode(own, namespace, main=False)

    def drop_node(self, name: str) -> None:
        """End a further node, whose endpoints have been closed."""
        self._nodes.pop(name).close()

    def watch(self, topic: str) -> list[list[Any]]:
        """Return the type, reliability and node of others' publishers on a topic, and tell of each change from now."""
        watched = self._watched[topic] = _WatchedTopic(self._main.node, topic)
        watched.changed(self._own_names())
        return watched.publishers

    def whereabouts(self) -> dict[str, Any]:
        """Return the names of this program's nodes, the main one first, and its surroundings."""
        nodes = [self._main.node.get_fully_qualified_name(), *self._nodes]
        return {"nodes": nodes, "surroundings": surroundings.own(get_rmw_implementation_identifier())}

    def node_names(self) -> list[str]:
        """Return the full names of the nodes that can be seen."""
        return [_full_name(namespace, name) for name, namespace in self._main.node.get_node_names_and_namespaces()]

    def graph(self) -> dict[str, Any]:
        """Return the middleware, the nodes and services that can be seen, and each topic's endpoints."""
        node = self._main.node
        return {
            "middleware": get_rmw_implementation_identifier(),
            "nodes": self.node_names(),
            "own_nodes": sorted(self._own_names()),
            "services": [name for name, _ in node.get_service_names_and_types()],
            "topics": {
                topic: {
                    "publishers": list(map(_described, node.get_publishers_info_by_topic(topic))),
                    "subscriptions": list(map(_described, node.get_subscriptions_info_by_topic(topic))),
                }
                for topic, _ in node.get_topic_names_and_types()
            },
        }

    def parameter(self, name: str, default: Any) -> Any:
        """Return the value of one of the main node's parameters, which is declared if it was not given."""
        node = self._main.node
        return (node.get_parameter(name) if node.has_parameter(name) else node.declare_parameter(name, default)).value

    def say(self, level: str, text: str) -> None:
        """Log a text as the main node."""
        self._main.say(level, text)

    def exit(self, status: int) -> None:
        """End the program."""
        self._status = status

    def _obey(self, order: dict[str, Any]) -> None:
        asked = order.pop("asked", 0)
        try:
            with self._changing:
                answer = {"answer": getattr(self, order.pop("order"))(**order)}
        except LookupError as error:
            answer = {"missing": str(error)}
        except Exception as error:
            answer = {"refusal": str(error).strip() or type(error).__name__}
        if asked:
            self._stream.tell(asked=asked, **answer)

    def _pass_on(self, endpoint: Endpoint, data: bytes, ticket: int) -> None:
        try:
            endpoint.accept(data, ticket)
        except Exception as error:  # the middleware is out of room, or a client has gone
            self._main.node.get_logger().warning(f"{endpoint.name}: {error}", throttle_duration_sec=60)

    def _forward(self, number: int, data: bytes, ticket: int) -> None:
        with suppress(OSError):
            self._stream.send(number, data, ticket)

    def _own_names(self) -> set[str]:
        return {self._main.node.get_fully_qualified_name(), *self._nodes}

    def _survey(self) -> None:
        """Tell the simulator of each change in who listens and who publishes."""
        told: dict[int, int] = {}
        with suppress(OSError):
            while not self._ended.wait(_SURVEY_PERIOD):
                with self._changing:
                    peers = {number: each.peers() for number, each in self._endpoints.items()}
                    own = self._own_names()
                    topics = {name: each.publishers for name, each in self._watched.items() if each.changed(own)}
                    if peers != told or topics:
                        self._stream.tell(peers=list(peers.items()), publishers=topics)
                        told = peers


class _WatchedTopic:
    """Counting a topic's publishers is cheap, and describing them is not."""

    def __init__(self, node: Any, topic: str) -> None:
        self._node, self._topic, self._resolved = node, topic, node.resolve_topic_name(topic)
        self._count, self._trusted_until = -1, 0.0
        self.publishers: list[list[Any]] = []

    def changed(self, own_nodes: set[str]) -> bool:
        number, now, before = self._node.count_publishers(self._resolved), time.monotonic(), self.publishers
        if number != self._count or (number and now > self._trusted_until):
            self._count, self._trusted_until = number, now + _LONGEST_TRUST
            found = map(_described, self._node.get_publishers_info_by_topic(self._topic))
            others = (each for each in found if each["node"] not in own_nodes)
            self.publishers = [[each["type"], each["reliable"], each["node"]] for each in others]
            for publisher in self.publishers:
                if "_NODE_NAME_UNKNOWN_" in publisher[2]:  # a node is announced some time after its publishers
                    publisher[2], self._trusted_until = "", now
        return self.publishers != before


def _described(endpoint: Any) -> dict[str, Any]:
    return {
        "node": _full_name(endpoint.node_namespace, endpoint.node_name),
        "type": endpoint.topic_type,
        "reliable": endpoint.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
        "latched": endpoint.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        "deadline": endpoint.qos_profile.deadline.nanoseconds / 1e9,
        "vendor": bytes(endpoint.endpoint_gid[:2]).hex(),
    }


def _full_name(namespace: str, name: str) -> str:
    return f"{namespace.rstrip('/')}/{name}"
