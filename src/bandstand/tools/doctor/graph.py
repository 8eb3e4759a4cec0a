"""Looks at the ROS graph from this terminal, through a hidden node that only reads."""

import os
import time
from collections.abc import Collection
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import msgspec

from bandstand.bridges.ros2.transport import Discovery
from bandstand.bridges.ros2.with_relay import RelayNode, open_node
from bandstand.messages.classes import message_class

PATIENCE = 10.0
"""The wall seconds to wait for nodes that should appear, and then for their answers."""

_SHORTEST_LOOK, _QUIET = 3.5, 1.0
"""The wall seconds for which to look, and for which the graph must then have stayed the same. Fast DDS repeats a lost
announcement only after three."""
_LOOK_PERIOD = 0.1
_GET_PARAMETERS, _BOOLEAN = "rcl_interfaces/srv/GetParameters", 1
_VENDORS = {"010f": "rmw_fastrtps_cpp", "0110": "rmw_cyclonedds_cpp", "0101": "rmw_connextdds"}


@dataclass(frozen=True, slots=True, kw_only=True)
class GraphEndpoint:
    """A publisher or a subscription. Its `deadline` is in seconds, and `vendor` is how a DDS GUID begins."""

    node: str
    type: str
    reliable: bool = True
    latched: bool = False
    deadline: float = 0.0
    vendor: str = ""


@dataclass(frozen=True, slots=True)
class Topic:
    """Those who use one name."""

    publishers: list[GraphEndpoint] = field(default_factory=list)
    subscriptions: list[GraphEndpoint] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Graph:
    """What a node in this terminal sees. `sim_time` has ``use_sim_time`` for each node that has answered."""

    middleware: str = ""
    nodes: list[str] = field(default_factory=list)
    own_nodes: list[str] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    topics: dict[str, Topic] = field(default_factory=dict)
    sim_time: dict[str, bool] = field(default_factory=dict)

    def users_nodes(self, simulators: Collection[str]) -> list[str]:
        """Return the nodes that are neither hidden nor among the simulators' own."""
        return sorted({name for name in self.nodes if "/_" not in name and name not in simulators})

    def middleware_of(self, node: str) -> str:
        """Return a node's middleware. Only DDS lets those of another vendor into the graph."""
        ends = (end for topic in self.topics.values() for end in (*topic.publishers, *topic.subscriptions))
        vendor = next((end.vendor for end in ends if end.node == node), "")
        return self.middleware if "zenoh" in self.middleware else _VENDORS.get(vendor, self.middleware)


def family(middleware: str) -> str:
    """Return what is the same in middlewares that work together fully, as Fast DDS's two do."""
    return middleware.replace("_dynamic", "")


def look(discovery: Discovery, expected: Collection[str], simulators: Collection[str]) -> Graph:
    """Return the graph, or raise an `Error` that says why ROS does not start.

    Args:
        discovery: Where to look.
        expected: The nodes to wait for.
        simulators: The nodes that are not asked for ``use_sim_time``.
    """
    with closing(open_node(f"_bandstand_doctor_{os.getpid()}", "", discovery)) as relay:
        assert isinstance(relay, RelayNode)
        graph = _settled(relay, set(expected))
        # A request from another vendor's DDS is misread, which can bring a node down.
        asked = [
            name
            for name in graph.users_nodes(simulators)
            if f"{name}/get_parameters" in graph.services
            and family(graph.middleware_of(name)) == family(graph.middleware)
        ]
        graph.sim_time.update(_ask_for_sim_time(relay, asked))
        return graph


def _settled(relay: RelayNode, expected: set[str]) -> Graph:
    graph = msgspec.convert(relay.ask("graph"), Graph)
    began = changed = time.monotonic()
    while (now := time.monotonic()) < began + PATIENCE:
        if now > max(began + _SHORTEST_LOOK, changed + _QUIET) and expected <= set(graph.nodes):
            break
        time.sleep(_LOOK_PERIOD)
        before, graph = graph, msgspec.convert(relay.ask("graph"), Graph)
        changed = changed if graph == before else time.monotonic()
    return graph


def _ask_for_sim_time(relay: RelayNode, nodes: Collection[str]) -> dict[str, bool]:
    request, answers = message_class(f"{_GET_PARAMETERS}_Request")(names=["use_sim_time"]), {}
    with ExitStack() as opened:
        waiting = {
            name: opened.enter_context(closing(relay.client(f"{name}/get_parameters", _GET_PARAMETERS)))
            for name in nodes
        }
        unsent, deadline = set(waiting), time.monotonic() + PATIENCE / 2
        while waiting and time.monotonic() < deadline:
            time.sleep(_LOOK_PERIOD)
            for name, client in list(waiting.items()):
                if name in unsent and client.ready():
                    unsent.remove(name)
                    client.send(request)
                elif response := client.take():
                    del waiting[name]
                    if response.values and response.values[0].type == _BOOLEAN:
                        answers[name] = response.values[0].bool_value
    return answers
