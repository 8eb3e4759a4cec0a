"""The back end for those who have ROS: a relay on ROS's own Python, and so on whichever middleware ROS uses."""

import os
import socket
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, cast

from bandstand.bridges.connection import ConnectionLostError, LocalConnection
from bandstand.bridges.facts import Participant, Surroundings
from bandstand.bridges.ros2.installation import VARIABLE, ros_python
from bandstand.bridges.ros2.installed_types import Translate, installed_encoder, translations
from bandstand.bridges.ros2.transport import Discovery, MissingType, PublisherInfo, Qos, Transport, owner_among
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.support.errors import InputError, SimulationError

START = Path(__file__).parents[1] / "relay" / "start.py"

Codec = tuple[Callable[[Any], bytes], Callable[[bytes], Any]]
"""What turns a message into the bytes that the installed ROS sends, and what turns those back."""

_REQUESTS = Qos(depth=100)
_TIME_TO_LEAVE = 5.0


def open_node(node: str, namespace: str, discovery: Discovery, ros_arguments: Sequence[str] = ()) -> Transport:
    """Start a relay as a process of our own. It starts while the caller goes on, until it is first needed."""
    python = ros_python()
    assert python
    return RelayNode(
        *start_relay(python, ["relay", node, namespace, *ros_arguments], discovery.environment(os.environ))
    )


def start_relay(
    python: str, words: Sequence[str], variables: Mapping[str, str]
) -> tuple[LocalConnection, "subprocess.Popen[bytes]"]:
    """Run a relay on ROS's `python`. `words` are the name of its program, and then that one's arguments."""
    ours, theirs = socket.socketpair()
    command = [python, str(START), words[0], str(theirs.fileno()), *words[1:]]
    with theirs:
        try:  # in a session of its own, so that it leaves ROS when we hang up, and not at a terminal's Ctrl-C
            process = subprocess.Popen(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        except OSError as error:
            ours.close()
            raise InputError(f"cannot run {python}, which is taken for ROS's Python: {error.strerror}.") from None
    return LocalConnection(ours), process


class RelayNode:
    """A `Transport` through a relay. Without a `process`, it is a stand-in that has connected by itself."""

    name, ros_1 = "rclpy", False

    def __init__(self, connection: LocalConnection, process: "subprocess.Popen[bytes] | None" = None) -> None:
        self.connection, self._process = connection, process
        self.nodes: dict[str, _FurtherNode] = {}
        self.numbers, self.process = count(1), process.pid if process else None
        self._translations: dict[str, tuple[Translate, Translate]] = {}

    def writer(self, topic: str, kind: str, qos: Qos) -> "_RelayWriter":
        return _RelayWriter(self, topic, kind, qos)

    def reader(self, topic: str, kind: str, qos: Qos) -> "_RelayReader":
        return _RelayReader(self, "subscription", topic, kind, qos, takes=kind)

    def server(self, service: str, kind: str) -> "_RelayServer":
        return _RelayServer(self, "service", service, kind, _REQUESTS, f"{kind}_Response", f"{kind}_Request")

    def client(self, service: str, kind: str) -> "_RelayClient":
        return _RelayClient(self, "client", service, kind, _REQUESTS, f"{kind}_Request", f"{kind}_Response")

    def further_node(self, name: str) -> "_FurtherNode":
        return _FurtherNode(self, name)

    def publishers_on(self, topic: str) -> list[PublisherInfo]:
        if topic not in self.connection.publishers:
            self.connection.publishers.setdefault(topic, self.ask("watch", topic=topic))
        return [PublisherInfo(*each) for each in self.connection.publishers[topic]]

    def node_names(self) -> list[str]:
        return list(self.ask("node_names"))

    def whereabouts(self) -> Participant:
        answer = self.ask("whereabouts")
        return Participant(nodes=answer["nodes"], surroundings=Surroundings(**answer["surroundings"]))

    def has_arrivals(self) -> bool:
        return any(self.connection.inboxes.values())

    def is_receiving(self) -> bool:
        return self.connection.is_receiving()

    def parameter(self, name: str, default: Any) -> Any:
        return self.ask("parameter", name=name, default=default)

    def keep_up(self) -> None:
        if self._process and self.connection.closed:
            self.ask("whereabouts")  # which says how it ended

    def close(self) -> None:
        self.connection.close()
        if self._process:
            try:
                self._process.wait(_TIME_TO_LEAVE)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def ask(self, order: str, **fields: Any) -> Any:
        """Return the relay's answer to an order, or raise its reason for having none."""
        try:
            outcome = self.connection.ask(order, **fields)
        except ConnectionLostError as error:
            if not self._process:
                raise
            if self.connection.greeting:
                raise ConnectionLostError(f"the relay to ROS is lost: {error}.") from None
            remedy = f"Source ROS's setup file, or name ROS's Python in {VARIABLE}"
            python = cast(list[str], self._process.args)[0]
            raise InputError(f"{self.name} cannot start on {python}: {str(error).rstrip('.')}. {remedy}.") from None
        if "missing" in outcome:
            raise MissingType(outcome["missing"])
        if "refusal" in outcome:
            raise InputError(outcome["refusal"])
        return outcome["answer"]

    def translations_of(self, kind: str) -> tuple[Translate, Translate]:
        """Return what turns a type's CDR into the installed release's, and back."""
        if kind not in self._translations:
            self._translations[kind] = translations(kind, self.ask("define", type=kind), ros_1=self.ros_1)
        return self._translations[kind]

    def codec_of(self, kind: str) -> Codec:
        """Return what turns a type's messages into the installed release's bytes, and back."""
        to_ros, from_ros = self.translations_of(kind)
        return lambda message: to_ros(encode(message)), lambda data: decode(message_class(kind), from_ros(data))


class _FurtherNode:
    """It leaves ROS once it has been closed, and its endpoints have too."""

    def __init__(self, relay: RelayNode, name: str) -> None:
        self._relay, self.name = relay, name
        if name in relay.nodes:
            self.users: set[object] = relay.nodes[name].users
        else:
            relay.ask("add_node", name=name)
            self.users = set()
        relay.nodes[name] = self
        self.users.add(self)

    def release(self, user: object) -> None:
        self.users.discard(user)
        if not self.users and self.name in self._relay.nodes:
            del self._relay.nodes[self.name]
            self._relay.connection.tell("drop_node", name=self.name)

    def close(self) -> None:
        self.release(self)


class RelayEndpoint:
    """An entity in the relay, which `sends` one type, or `takes` one, or both."""

    def __init__(
        self, relay: RelayNode, role: str, name: str, kind: str, qos: Qos, sends: str = "", takes: str = ""
    ) -> None:
        connection, number = self._connection, self._number = relay.connection, next(relay.numbers)
        self._relay, self._sends, self._takes = relay, sends, takes
        self._inbox = deque[tuple[int, bytes]](maxlen=qos.depth)
        self._to_ros = relay.translations_of(sends)[0] if sends else bytes
        self._from_ros = relay.translations_of(takes)[1] if takes else bytes
        owner = owner_among(relay.nodes, name)
        policies = {"depth": qos.depth, "reliable": qos.reliable, "latched": qos.latched}
        connection.inboxes[number] = self._inbox
        try:
            made = relay.ask("open", number=number, role=role, node=owner, name=name, type=kind, qos=policies)
        except (InputError, SimulationError):
            del connection.inboxes[number]
            raise
        connection.peers.setdefault(number, made["peers"])
        self.topic, self.latched, self._node = made["name"], made["latched"], relay.nodes.get(owner)
        if self._node:
            self._node.users.add(self)

    def close(self) -> None:
        if self._connection.inboxes.pop(self._number, None) is not None:
            self._connection.tell("close", number=self._number)
            if self._node:
                self._node.release(self)

    def _arrived(self) -> list[tuple[int, bytes]]:
        return [self._inbox.popleft() for _ in range(len(self._inbox))] if self._inbox else []

    def _message(self, data: bytes) -> Any:
        return self._relay.codec_of(self._takes)[1](data)

    def _send(self, message: Any, ticket: int) -> None:
        self._connection.send(self._number, self._relay.codec_of(self._sends)[0](message), ticket)


class _RelayWriter(RelayEndpoint):
    def __init__(self, relay: RelayNode, topic: str, kind: str, qos: Qos) -> None:
        super().__init__(relay, "publisher", topic, kind, qos, sends=kind)
        self._encoder = cache(lambda: installed_encoder(kind, relay.ask("define", type=kind)))

    def send_message(self, message: Any) -> None:
        self._connection.send(self._number, self._encoder()(message))

    def send(self, data: bytes) -> None:
        self._connection.send(self._number, self._to_ros(data))

    def listeners(self) -> int:
        return self._connection.peers.get(self._number, 0)


class _RelayReader(RelayEndpoint):
    def take(self) -> list[bytes]:
        taken = []
        for _, data in self._arrived():
            try:
                taken.append(self._from_ros(data))
            except InputError:  # whoever decodes it says so
                taken.append(b"")
        return taken


class _RelayServer(RelayEndpoint):
    def take(self) -> list[tuple[Any, Any]]:
        return [(ticket, self._message(data)) for ticket, data in self._arrived()]

    def reply(self, ticket: int, response: Any) -> None:
        self._send(response, ticket)


class _RelayClient(RelayEndpoint):
    _ticket = 0

    def ready(self) -> bool:
        return bool(self._connection.peers.get(self._number))

    def send(self, request: Any) -> None:
        self._ticket += 1
        self._send(request, self._ticket)

    def take(self) -> Any:
        return next((self._message(data) for ticket, data in self._arrived() if ticket == self._ticket), None)
