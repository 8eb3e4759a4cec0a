"""A peer on Cyclone DDS that speaks as `rmw_cyclonedds` does, written apart from the bridge's own client."""

import struct
from contextlib import contextmanager
from itertools import count

from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from helpers.waiting import until

from bandstand.bridges.ros2 import transport
from bandstand.bridges.ros2.dds_types import raw_type
from bandstand.bridges.ros2.with_cyclonedds import CycloneNode
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.messages.conversion import to_message

_clients = count(1)


def service_qos(identity):
    return Qos(Policy.Reliability.Reliable(10**9), Policy.History.KeepLast(10), Policy.Userdata(identity))


class Caller:
    """A request is CDR's header, the client's number and the request's, and then the message. So is its reply."""

    def __init__(self, node, name, kind, *, listening=True):
        self.node, self.participant = node, node.participant
        self.name, self.kind, self.number, self.sent = name, kind, next(_clients), 0
        self.qos, self.replies = service_qos(f"clientid={self.number:x};".encode()), {}
        self.writer = DataWriter(self.participant, self.topic("rq", "Request", "Request"), self.qos)
        until(self.writer.get_matched_subscriptions)
        if listening:
            self.listen()

    def topic(self, prefix, suffix, part):
        kind = f"{self.kind}_{part}"
        return Topic(self.participant, f"{prefix}{self.name}{suffix}", raw_type(kind, self.node.on_the_wire(kind)))

    def listen(self):
        self.reader = DataReader(self.participant, self.topic("rr", "Reply", "Response"), self.qos)
        until(self.reader.get_matched_publications)

    def send(self, request):
        """Return a function that waits for the response. Bytes stand for the message as they are."""
        if not isinstance(request, bytes):
            request = encode(to_message(message_class(f"{self.kind}_Request"), request))[4:]
        self.sent += 1
        header = struct.pack("<Qq", self.number, self.sent)
        self.writer.write(self.writer.data_type(b"\0\1\0\0" + header + request))

        def poll():
            self.replies |= {each.data[4:20]: each.data for each in self.reader.take(10) if hasattr(each, "data")}
            return self.replies.get(header)

        return lambda: decode(message_class(f"{self.kind}_Response"), (data := until(poll))[:4] + data[20:])


class Peer:
    def __init__(self, node):
        self.node, self._callers = node, {}

    def caller(self, name, kind):
        if name not in self._callers:
            self._callers[name] = Caller(self.node, name, kind)
        return self._callers[name]

    def call(self, service, kind, /, **fields):
        return self.caller(service, kind).send(fields)()

    def ask(self, service, /, **fields):
        """Call one of `simulation_interfaces`."""
        kind = f"simulation_interfaces/srv/{service.title().replace('_', '')}"
        return self.call(f"/gzserver/{service}", kind, **fields)

    def listen(self, topic, kind, **qos):
        """Return a function that returns all messages so far."""
        reader, messages = self.node.reader(topic, kind, transport.Qos(depth=100, **qos)), []
        until(reader.entity.get_matched_publications)
        return lambda: messages.extend(decode(message_class(kind), data) for data in reader.take()) or messages

    def speaker(self, topic, kind, **qos):
        writer = self.node.writer(topic, kind, transport.Qos(**qos))
        until(writer.listeners)
        return writer


@contextmanager
def peer_in(domain):
    node = CycloneNode("peer", "", transport.Discovery(domain=int(domain["ROS_DOMAIN_ID"]), range="LOCALHOST"))
    try:
        yield Peer(node)
    finally:
        node.close()
