"""`HeldTransport`, through which a node's messages pass only when a lock-step lets them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Any, NamedTuple

from bandstand.bridges.facts import Participant
from bandstand.bridges.ros2.routes import CLOCK
from bandstand.bridges.ros2.transport import (
    FurtherNode,
    PublisherInfo,
    Qos,
    ServiceClient,
    ServiceServer,
    TopicReader,
    TopicWriter,
    Transport,
)


class Outgoing(NamedTuple):
    """A message or a response that waits to be sent, with the endpoint that sends it."""

    endpoint: object
    topic: str
    is_clock: bool
    send: Callable[[], None]


@dataclass(slots=True)
class Traffic:
    """The endpoints of all of a simulation's nodes, and what waits to be sent.

    Attributes:
        holding: Whether what is published waits in the `outbox`. Otherwise it goes out at once.
        spared: The latest tick of the clock, if no node has needed it so far.
        untaken: The readers and servers that hold something which the simulation has yet to take.
        on_command: Is called with the reader and the CDR of each message that the simulation takes.
    """

    on_command: Callable[["HeldReader", bytes], object]
    holding: bool = False
    outbox: list[Outgoing] = field(default_factory=list)
    spared: Outgoing | None = None
    untaken: set["_Held"] = field(default_factory=set)
    transports: list["HeldTransport"] = field(default_factory=list)
    writers: list["HeldWriter"] = field(default_factory=list)
    readers: list["HeldReader"] = field(default_factory=list)
    servers: list["HeldServer"] = field(default_factory=list)

    def post(self, outgoing: Outgoing) -> None:
        """Send something, now or when its turn comes."""
        if self.holding:
            self.outbox.append(outgoing)
        else:
            outgoing.send()

    def release(self) -> None:
        """Send all that waits, and hold nothing back from now on."""
        waiting = [*filter(None, [self.spared]), *self.outbox]
        self.holding, self.spared, self.outbox = False, None, []
        for each in waiting:
            each.send()

    def flush(self, endpoint: object) -> None:
        """Send what waits for an endpoint that is about to close."""
        if self.spared and self.spared.endpoint is endpoint:
            self.outbox, self.spared = [self.spared, *self.outbox], None
        for each in self.outbox:
            if each.endpoint is endpoint:
                each.send()
        self.outbox = [each for each in self.outbox if each.endpoint is not endpoint]

    def peers(self) -> Iterator[tuple[tuple[str, str], int]]:
        """Yield how many subscribers or publishers each of our topics has."""
        yield from ((("subscribed to", each.topic), each.listeners()) for each in self.writers)
        yield from ((("began to publish", each.topic), len(each.publishers())) for each in self.readers)


class HeldTransport:
    """A `Transport` whose endpoints are part of some `Traffic`."""

    def __init__(self, inner: Transport, traffic: Traffic) -> None:
        self.inner, self._traffic = inner, traffic
        self.name, self.process, self.post = inner.name, inner.process, traffic.post
        traffic.transports.append(self)

    def writer(self, topic: str, kind: str, qos: Qos) -> "HeldWriter":
        return HeldWriter(self.inner.writer(topic, kind, qos), self._traffic, is_clock=kind == CLOCK)

    def reader(self, topic: str, kind: str, qos: Qos) -> "HeldReader":
        return HeldReader(self.inner.reader(topic, kind, qos), self._traffic, kind, lambda: self.publishers_on(topic))

    def server(self, service: str, kind: str) -> "HeldServer":
        return HeldServer(self.inner.server(service, kind), self._traffic, service)

    def client(self, service: str, kind: str) -> ServiceClient:
        return self.inner.client(service, kind)

    def further_node(self, name: str) -> FurtherNode:
        return self.inner.further_node(name)

    def publishers_on(self, topic: str) -> list[PublisherInfo]:
        return self.inner.publishers_on(topic)

    def node_names(self) -> list[str]:
        return self.inner.node_names()

    def whereabouts(self) -> Participant:
        return self.inner.whereabouts()

    def has_arrivals(self) -> bool:
        return bool(self._traffic.untaken) or self.inner.has_arrivals()

    def is_receiving(self) -> bool:
        return self.inner.is_receiving()

    def parameter(self, name: str, default: Any) -> Any:
        return self.inner.parameter(name, default)

    def keep_up(self) -> None:
        self.inner.keep_up()

    def close(self) -> None:
        if self in self._traffic.transports:
            self._traffic.transports.remove(self)
        self.inner.close()


class HeldWriter:
    """A publisher."""

    def __init__(self, inner: TopicWriter, traffic: Traffic, *, is_clock: bool) -> None:
        self._inner, self._traffic, self.is_clock = inner, traffic, is_clock
        self.topic, self.latched, self.listeners = inner.topic, inner.latched, inner.listeners
        traffic.writers.append(self)

    def send(self, data: bytes) -> None:
        self._traffic.post(Outgoing(self, self.topic, self.is_clock, partial(self._inner.send, data)))

    def send_message(self, message: Any) -> None:
        self._traffic.post(Outgoing(self, self.topic, self.is_clock, partial(self._inner.send_message, message)))

    def close(self) -> None:
        self._traffic.writers.remove(self)
        self._traffic.flush(self)
        self._inner.close()


class _Held:
    """What has arrived waits in `arrived`, where the lock-step can count it before the simulation takes it."""

    def __init__(self, inner: TopicReader | ServiceServer, peers: list[Any], traffic: Traffic) -> None:
        self._take, self._close, self._peers, self._traffic = inner.take, inner.close, peers, traffic
        self.arrived: list[Any] = []
        self.count = 0
        """Of all that has ever arrived."""
        self.limit: float = inf
        """The count beyond which what has arrived must wait."""
        peers.append(self)

    def pull(self) -> int:
        """Take in what has come, and return how much that is."""
        if new := self._take():
            self.arrived += new
            self.count += len(new)
            self._traffic.untaken.add(self)
        return len(new)

    def take(self) -> list[Any]:
        self.pull()
        if not self.arrived:
            return []
        free = len(self.arrived) - int(max(self.count - self.limit, 0))
        taken, self.arrived = self.arrived[:free], self.arrived[free:]
        if not self.arrived:
            self._traffic.untaken.discard(self)
        return taken

    def close(self) -> None:
        self._peers.remove(self)
        self._traffic.untaken.discard(self)
        self._close()


class HeldReader(_Held):
    """A subscription, with its type and a function that lists its publishers."""

    def __init__(
        self, inner: TopicReader, traffic: Traffic, kind: str, publishers: Callable[[], list[PublisherInfo]]
    ) -> None:
        super().__init__(inner, traffic.readers, traffic)
        self.topic, self.kind, self.publishers = inner.topic, kind, publishers

    def take(self) -> list[bytes]:
        taken = super().take()
        for data in taken:
            self._traffic.on_command(self, data)
        return taken


class HeldServer(_Held):
    """The serving end of a service."""

    def __init__(self, inner: ServiceServer, traffic: Traffic, service: str) -> None:
        super().__init__(inner, traffic.servers, traffic)
        self.service, self._reply = service, inner.reply

    def reply(self, ticket: Any, response: Any) -> None:
        self._traffic.post(Outgoing(self, self.service, False, partial(self._reply, ticket, response)))

    def close(self) -> None:
        self._traffic.flush(self)
        super().close()
