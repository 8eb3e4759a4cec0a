"""`RclpyRelay`, which carries out a simulator's orders in ROS 2."""

from __future__ import annotations

import time
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.utilities import get_rmw_implementation_identifier

from . import surroundings
from .endpoints import ROLES
from .interfaces import definition
from .nodes import SpinningNode
from .relay import Forward, Relay
from .stream import Stream

_LONGEST_TRUST = 1.0
"""The wall seconds after which a topic's publishers are looked at again, although their number is the same."""


class RclpyRelay(Relay):
    """Serves one connection with a program's `main` node, which alone remains afterwards."""

    def __init__(self, main: SpinningNode, stream: Stream) -> None:
        super().__init__(stream)
        self._main = main
        self._nodes: dict[str, SpinningNode] = {}
        self._topics: dict[str, _WatchedTopic] = {}

    def serve(self) -> int | None:
        try:
            return super().serve()
        finally:
            for name in list(self._nodes):
                self.drop_node(name)

    def define(self, type: str) -> str:
        return definition(type)

    def say(self, level: str, text: str) -> None:
        self._main.say(level, text)

    def add_node(self, name: str) -> None:
        """Start a further node, by its full name."""
        namespace, _, own = name.rpartition("/")
        self._nodes[name] = SpinningNode(own, namespace, main=False)

    def drop_node(self, name: str) -> None:
        """End a further node, whose endpoints have been closed."""
        self._nodes.pop(name).close()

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

    def _endpoint(self, role: str, node: str, order: dict[str, Any], forward: Forward) -> Any:
        return ROLES[role](self._nodes.get(node, self._main), order, forward)

    def _publishers(self, topic: str) -> list[list[Any]]:
        if topic not in self._topics:
            self._topics[topic] = _WatchedTopic(self._main.node, topic)
        return self._topics[topic].look(self._own_names())

    def _own_names(self) -> set[str]:
        return {self._main.node.get_fully_qualified_name(), *self._nodes}


class _WatchedTopic:
    """Counting a topic's publishers is cheap, and describing them is not."""

    def __init__(self, node: Any, topic: str) -> None:
        self._node, self._topic, self._resolved = node, topic, node.resolve_topic_name(topic)
        self._count, self._trusted_until = -1, 0.0
        self.publishers: list[list[Any]] = []

    def look(self, own_nodes: set[str]) -> list[list[Any]]:
        number, now = self._node.count_publishers(self._resolved), time.monotonic()
        if number != self._count or (number and now > self._trusted_until):
            self._count, self._trusted_until = number, now + _LONGEST_TRUST
            found = map(_described, self._node.get_publishers_info_by_topic(self._topic))
            others = (each for each in found if each["node"] not in own_nodes)
            self.publishers = [[each["type"], each["reliable"], each["node"]] for each in others]
            for publisher in self.publishers:
                if "_NODE_NAME_UNKNOWN_" in publisher[2]:  # a node is announced some time after its publishers
                    publisher[2], self._trusted_until = "", now
        return self.publishers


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
