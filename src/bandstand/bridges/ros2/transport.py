"""The interface to a ROS 2 node, and the choice between rclpy and cyclonedds to provide it.

Nothing here waits or calls back: the bridge asks for what has arrived, on the simulation's thread.
Names are ROS's, such as ``/scan`` and ``sensor_msgs/msg/LaserScan``.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol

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


class MissingType(InputError):
    """The ROS installation lacks the package of a type."""


class TopicWriter(Protocol):
    """A publisher."""

    def send(self, data: bytes) -> None:
        """Publish CDR. It never waits for a subscriber."""

    def listeners(self) -> int:
        """Return how many subscribers it has matched."""

    def close(self) -> None:
        """Withdraw it."""


class TopicReader(Protocol):
    """A subscription."""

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


class Transport(Protocol):
    """One ROS 2 node. `name` is its back end's, and each `kind` is the name of a type."""

    name: str

    def writer(self, topic: str, kind: str, qos: Qos) -> TopicWriter:
        """Advertise a topic."""

    def reader(self, topic: str, kind: str, qos: Qos) -> TopicReader:
        """Subscribe to a topic."""

    def server(self, service: str, kind: str) -> ServiceServer:
        """Offer a service."""

    def client(self, service: str, kind: str) -> ServiceClient:
        """Make a client of a service."""

    def publishers_on(self, topic: str) -> list[PublisherInfo]:
        """Return the publishers that other nodes have on a topic."""

    def keep_up(self) -> None:
        """Do what is due for the node itself. It must be called often."""

    def close(self) -> None:
        """Leave ROS."""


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
        reach = variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").strip() or "LOCALHOST"
        if reach not in RANGES:
            raise InputError(f"ROS_AUTOMATIC_DISCOVERY_RANGE cannot be {reach!r}. {suggest(reach.upper(), RANGES)}")
        peers = tuple(filter(None, map(str.strip, variables.get("ROS_STATIC_PEERS", "").split(";"))))
        return cls(domain=int(domain), range=reach, peers=peers if reach in ("LOCALHOST", "SUBNET") else ())


def open_transport(backend: Backend, node: str, namespace: str, discovery: Discovery) -> Transport:
    """Start a node with rclpy if that can be imported, and otherwise with cyclonedds."""
    transport: Transport = backend_module(backend).open_node(node, namespace, discovery)
    return transport


def backend_module(backend: Backend) -> Any:
    """Import and return the module of a back end, which has ``open_node``. Raise an `InputError` if none imports."""
    reasons = []
    for name in ("rclpy", "cyclonedds") if backend == "auto" else (backend,):
        try:
            return import_module(f"bandstand.bridges.ros2.with_{name}")
        except ImportError as error:  # also where ROS was built for another Python
            reasons.append(f"{name}: {str(error).partition(chr(10))[0]}")
    problem = f"there is nothing to speak ROS 2 with ({'; '.join(reasons)})"
    raise InputError(f"{problem}. Source your ROS's setup file.") if backend == "rclpy" else missing("ros2", problem)
