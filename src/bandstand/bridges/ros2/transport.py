"""The interface to a ROS 2 node, and the choice between the relay and cyclonedds to provide it.

Nothing here waits for a peer or calls back: the bridge asks for what has arrived, on the simulation's thread.
Names are ROS's, such as ``/scan`` and ``sensor_msgs/msg/LaserScan``.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

from bandstand.bridges.facts import Participant
from bandstand.bridges.relay.surroundings import limit_discovery
from bandstand.bridges.ros2.installation import ros_python
from bandstand.support.errors import InputError, suggest
from bandstand.support.extras import missing

Backend = Literal["auto", "rclpy", "cyclonedds"]

RANGES = ("OFF", "LOCALHOST", "SUBNET", "SYSTEM_DEFAULT")
HIGHEST_DOMAIN = 232
"""Above this, DDS's port numbers pass 65535."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Qos:
    """A topic's quality of service. Only the last `depth` messages are kept, so that no peer can make that grow."""

    depth: int = 10
    reliable: bool = True
    latched: bool = False


class PublisherInfo(NamedTuple):
    """A publisher that has been discovered."""

    type: str
    reliable: bool
    node: str = ""


class MissingType(InputError):
    """The ROS installation lacks the package of a type."""


class TopicWriter(Protocol):
    """A publisher, with its `topic`'s full name in ROS, and whether it is `latched`."""

    topic: str
    latched: bool

    def send(self, data: bytes) -> None:
        """Publish CDR. It never waits for a subscriber."""

    def send_message(self, message: Any) -> None:
        """Publish a message, with any further fields that it and the installed release of its type both have."""

    def listeners(self) -> int:
        """Return how many subscribers it has matched."""

    def close(self) -> None:
        """Withdraw it."""


class TopicReader(Protocol):
    """A subscription, with its `topic`'s full name in ROS."""

    topic: str

    def take(self) -> list[bytes]:
        """Return the CDR that has arrived."""

    def close(self) -> None:
        """End it."""


class ServiceServer(Protocol):
    """The serving end of a service."""

    def take(self) -> list[tuple[Any, Any]]:
        """Return a ticket and a message for each request that has arrived, or an `InputError` if it is unreadable."""

    def reply(self, ticket: Any, response: Any) -> None:
        """Answer the request that came with `ticket`."""

    def close(self) -> None:
        """Withdraw the service."""


class ServiceClient(Protocol):
    """The calling end of a service, for one request at a time."""

    def ready(self) -> bool:
        """Return whether a server has been discovered."""

    def send(self, request: Any) -> None:
        """Send a request, without waiting for its response."""

    def take(self) -> Any:
        """Return the response to the last request, or None if it has not come."""


class FurtherNode(Protocol):
    """A node beside a transport's own."""

    def close(self) -> None:
        """Withdraw it."""


class Transport(Protocol):
    """One ROS 2 node. `name` is its back end's, and each `kind` is the name of a type."""

    name: str
    process: int | None
    """The number of a process that was started for it."""

    def writer(self, topic: str, kind: str, qos: Qos) -> TopicWriter:
        """Advertise a topic."""

    def reader(self, topic: str, kind: str, qos: Qos) -> TopicReader:
        """Subscribe to a topic."""

    def server(self, service: str, kind: str) -> ServiceServer:
        """Offer a service."""

    def client(self, service: str, kind: str) -> ServiceClient:
        """Make a client of a service."""

    def further_node(self, name: str) -> FurtherNode:
        """Show a node of this full name, which owns what is opened beneath that name from now on."""

    def publishers_on(self, topic: str) -> list[PublisherInfo]:
        """Return the publishers that other nodes have on a topic."""

    def node_names(self) -> list[str]:
        """Return the full names of the nodes that can be seen now."""

    def whereabouts(self) -> Participant:
        """Return the names of its nodes, and what decides whom they can meet."""

    def has_arrivals(self) -> bool:
        """Whether any of its endpoints may have something to take. It is cheaper than asking each."""

    def is_receiving(self) -> bool:
        """Whether something that has reached this process cannot yet be taken. Only Linux can tell."""

    def parameter(self, name: str, default: Any) -> Any:
        """Return the value of a parameter that the node was started with, or else `default`."""

    def keep_up(self) -> None:
        """Do what is due for the node itself. It must be called often."""

    def close(self) -> None:
        """Leave ROS. Closing twice is harmless."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Discovery:
    """Whom a node may meet: its domain, one of `RANGES`, and the addresses of static peers."""

    domain: int = 0
    range: str = "LOCALHOST"
    peers: tuple[str, ...] = ()

    @classmethod
    def from_environment(cls, variables: Mapping[str, str] = os.environ) -> "Discovery":
        """Read ROS's variables. Where they are silent, discovery stays on this machine."""
        domain = variables.get("ROS_DOMAIN_ID", "").strip() or "0"
        if not (domain.isascii() and domain.isdigit() and len(domain) < 9 and int(domain) <= HIGHEST_DOMAIN):
            raise InputError(f"ROS_DOMAIN_ID must be a whole number from 0 to {HIGHEST_DOMAIN}, not {domain!r}.")
        if variables.get("ROS_LOCALHOST_ONLY") == "1":
            return cls(domain=int(domain))
        unset = "SUBNET" if variables.get("ROS_LOCALHOST_ONLY") == "0" else "LOCALHOST"  # Humble's word for it
        reach = variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").strip() or unset
        if reach not in RANGES:
            raise InputError(f"ROS_AUTOMATIC_DISCOVERY_RANGE cannot be {reach!r}. {suggest(reach.upper(), RANGES)}")
        peers = tuple(filter(None, map(str.strip, variables.get("ROS_STATIC_PEERS", "").split(";"))))
        return cls(domain=int(domain), range=reach, peers=peers if reach in ("LOCALHOST", "SUBNET") else ())

    def environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Return the variables with which a node of any release discovers no further than this."""
        own = {"ROS_DOMAIN_ID": str(self.domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": self.range}
        own["ROS_STATIC_PEERS"] = ";".join(self.peers)
        limit_discovery(merged := {**variables, **own})
        return {name: value for name, value in merged.items() if value or name not in own}


def owner_among(nodes: Iterable[str], name: str) -> str:
    """Return the node beneath which a name most closely lies, or an empty name if there is none."""
    return max((node for node in nodes if name.startswith(f"{node}/")), key=len, default="")


def open_transport(
    backend: Backend, node: str, namespace: str, discovery: Discovery, ros_arguments: Sequence[str] = ()
) -> Transport:
    """Start a node through the relay if ROS is sourced, and otherwise with cyclonedds, which has no `ros_arguments`."""
    transport: Transport = backend_module(backend).open_node(node, namespace, discovery, ros_arguments)
    return transport


def backend_module(backend: Backend) -> Any:
    """Import and return the module of a back end, which has ``open_node``. Raise an `InputError` if none is there."""
    if backend != "cyclonedds" and os.name == "posix" and ros_python():
        return import_module("bandstand.bridges.ros2.with_relay")
    if backend == "rclpy":
        raise InputError("there is no ROS 2 to relay through. Source your ROS's setup file.")
    try:
        return import_module("bandstand.bridges.ros2.with_cyclonedds")
    except ImportError as error:
        reason = str(error).partition("\n")[0]
        raise missing("ros2", f"no ROS 2 is sourced, and there is nothing else to speak it with ({reason})") from None
