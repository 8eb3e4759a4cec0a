"""Bridges the bus's topics to ROS: what sensors and plugins publish goes out, and what plugins hear comes in."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from bandstand.bridges.ros2.naming import CLOCK, Route
from bandstand.bridges.ros2.session import BridgeSession, Mirror, check_magnitudes
from bandstand.bridges.ros2.transport import Qos, TopicReader
from bandstand.core.bus import USER, Channel, Subscription
from bandstand.messages import Header, Time
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.messages.definitions import type_name
from bandstand.support.errors import InputError, suggest

LARGEST_COMMAND = 16 * 2**20
"""In bytes."""

_DEPTHS = {"tf2_msgs/msg/TFMessage": 100, "sensor_msgs/msg/Image": 30}
"""An image overflows a socket's default buffer, and must stay until its lost parts have been sent again."""
_STAMPED = {"Twist": "twist", "Pose": "pose", "Wrench": "wrench", "Vector3": "vector", "Point": "point"}
"""The types that also come with a header, and their field in that."""

_OTHER_FORM = {f"geometry_msgs/msg/{name}": f"geometry_msgs/msg/{name}Stamped" for name in _STAMPED}
_OTHER_FORM |= {stamped: plain for plain, stamped in _OTHER_FORM.items()}


class TopicBridge:
    """Keeps an `OutgoingTopic` or an `IncomingTopic`, or both, for each route between the bus and ROS."""

    def __init__(self, session: BridgeSession) -> None:
        self.session = session
        self.outgoing: Mirror[OutgoingTopic] = Mirror(session)
        self.incoming: Mirror[IncomingTopic] = Mirror(session)
        self.arriving: Channel | None = None
        """The topic on which a message from ROS is being delivered. That one must not go back."""
        self.sent: dict[str, deque[bytes]] = {}
        """The latest messages on each topic that goes both ways, which some middleware hands back to us."""
        self.published: set[str] = set()
        """The names in ROS of all that goes out."""
        self._shape: object = None
        self._used: set[object] = set()

    def survey(self) -> None:
        """Follow the bus's topics, and ROS's publishers and subscribers."""
        channels = self.session.sim.runtime.channels.values()
        shape = [(each, each.type, bool(each.publishers), _commands(each)) for each in channels]
        if shape != self._shape:
            self._shape = shape
            self._mirror()
        for outgoing in self.outgoing:
            outgoing.survey()
        for incoming in self.incoming:
            incoming.survey()

    def report_unused(self) -> None:
        """Warn of each entry of the bridge file that no topic of the simulation has matched so far."""
        sim = self.session.sim
        for route in self.session.naming.listed:
            if route.source not in self._used and route.type != CLOCK:
                others = suggest(route.bus, sim.runtime.channels)
                self.session.warn(f"{route.source.prefix()}the simulation has no topic {route.bus} so far. {others}")

    def close(self) -> None:
        """Withdraw every topic from ROS."""
        self.outgoing.close()
        self.incoming.close()

    def _mirror(self) -> None:
        sim = self.session.sim
        namespaces = {member.options.namespace for member in sim.runtime.members}
        outgoing: dict[tuple[Any, ...], Callable[[], OutgoingTopic]] = {}
        incoming: dict[tuple[Any, ...], Callable[[], IncomingTopic]] = {}
        for name, channel in sim.runtime.channels.items():
            for route in self.session.naming.routes(name, namespaces):
                self._used.add(route.source)
                key = (route.ros, route, channel, channel.type)
                if channel.publishers and channel.type and route.direction != "ROS_TO_GZ":
                    outgoing[key] = partial(OutgoingTopic, self, channel, route)
                if _commands(channel) and route.direction != "GZ_TO_ROS":
                    incoming[key] = partial(IncomingTopic, self, channel, route)
        self.outgoing.match(outgoing)
        self.incoming.match(incoming)
        self.published = {key[0] for key in outgoing}
        both = self.published & {key[0] for key in incoming}
        self.sent = {name: self.sent.get(name) or deque(maxlen=100) for name in both}

    def stated_type(self, channel: Channel, route: Route) -> str:
        """Return the type that the bridge file gives a topic, if the topic can have it."""
        own = type_name(channel.type) if channel.type else route.type
        if route.type in ("", own, _OTHER_FORM.get(own)):
            return route.type
        self.session.warn(f"{route.source.prefix()}{route.bus} carries {own}, and appears as that, not {route.type}.")
        return ""

    def with_type(self, message: Any, kind: str) -> Any:
        """Return a message with a header or without, as `kind` has it."""
        name = type(message).__name__
        if _OTHER_FORM.get(message.ros_type) != kind:
            return message
        if name not in _STAMPED:
            return getattr(message, _STAMPED[name.removesuffix("Stamped")])
        return message_class(kind)(Header(Time.from_seconds(self.session.sim.time)), message)


def _commands(channel: Channel) -> bool:
    return any(each.owner != USER for each in channel.subscriptions)


class OutgoingTopic:
    """Publishes one of the bus's topics in ROS.

    Listens on the bus only while ROS does, so that a sensor without subscribers costs nothing.
    """

    def __init__(self, topics: TopicBridge, channel: Channel, route: Route) -> None:
        assert channel.type
        self._topics, self._channel, self._route = topics, channel, route
        self._type = topics.stated_type(channel, route) or type_name(channel.type)
        self._latched = route.ros.endswith("/tf_static")
        depth = route.publisher_queue or _DEPTHS.get(self._type, 10)
        qos = Qos(depth=depth, reliable=route.reliable is not False, latched=self._latched)
        self._writer = topics.session.transport.writer(route.ros, self._type, qos)
        self._subscription: Subscription | None = None
        self.topic, self.listeners = route.ros, self._writer.listeners

    def survey(self) -> None:
        """Subscribe on the bus if ROS has a subscriber or the topic is latched, and otherwise stop."""
        wanted = self._latched or self.listeners() > 0
        if wanted and not self._subscription:
            self._subscription = self._topics.session.sim.runtime.bus.subscribe(self._channel, self._send, USER)
        elif not wanted:
            self._stop_listening()

    def close(self) -> None:
        """Stop listening on the bus, and withdraw the publisher."""
        self._stop_listening()
        self._writer.close()

    def _stop_listening(self) -> None:
        if self._subscription:
            self._subscription.close()
            self._subscription = None

    def _send(self, message: Any) -> None:
        topics, route = self._topics, self._route
        if topics.arriving is self._channel:
            topics.arriving = None
            return
        try:
            message = topics.with_type(message, self._type)
            if route.frame_id and hasattr(message, "header"):
                message = replace(message, header=Header(message.header.stamp, route.frame_id))
            data = encode(message)
        except InputError as error:
            topics.session.warn(f"a message on {route.bus} cannot go to ROS: {error}", route.bus)
            return
        if route.ros in topics.sent:
            topics.sent[route.ros].append(_content(data))
        self._writer.send(data)


class IncomingTopic:
    """Delivers the messages of one ROS topic on the bus.

    Subscribes with the type and the reliability of the publishers that it finds, unless the bridge file says.
    """

    def __init__(self, topics: TopicBridge, channel: Channel, route: Route) -> None:
        self._topics, self._channel, self._route = topics, channel, route
        self._stated = topics.stated_type(channel, route)
        self._own = type_name(channel.type) if channel.type else ""
        self._type, self._reliable = self._stated or self._own, route.reliable is not False
        self._reader: TopicReader | None = None
        self.topic = route.ros
        if self._type:
            self._subscribe()

    def survey(self) -> None:
        """Subscribe anew if the publishers' type or reliability calls for it, and warn of those not heard."""
        session, topic = self._topics.session, self._route.ros
        found = session.transport.publishers_on(topic)
        fixed = self._stated or topic in self._topics.sent
        allowed = (self._type,) if fixed else (self._own, _OTHER_FORM.get(self._own))
        usable = [each.type for each in found if each.type in allowed or not self._type]
        kind = self._type if self._type in usable or not usable else usable[0]
        reliable = self._route.reliable is not False and all(each.reliable for each in found if each.type == kind)
        if usable and (kind, reliable) != (self._type, self._reliable):
            self.deliver()
            self._type, self._reliable = kind, reliable
            with session.surviving(topic):
                self._subscribe()
        for other in {each.type for each in found} - {kind}:
            why = f"as {self._route.source.prefix()[:-2]} says" if self._stated else "and a topic has one type"
            session.warn(f"a publisher of {other} on {topic} is not heard: it takes {kind}, {why}.")

    def deliver(self) -> None:
        """Check each message that has arrived and send it on the bus, but for echoes of our own."""
        topics, topic = self._topics, self._route.ros
        for data in self._reader.take() if self._reader else ():
            if topic in topics.sent and _content(data) in topics.sent[topic]:
                topics.sent[topic].remove(_content(data))
                continue
            with topics.session.surviving(f"a message on {topic}"):
                if len(data) > LARGEST_COMMAND:
                    raise InputError(f"it is larger than {LARGEST_COMMAND // 2**20} MiB.")
                message = topics.with_type(decode(message_class(self._type), data), self._own)
                check_magnitudes(message)
                topics.arriving = self._channel
                topics.session.sim.runtime.deliver(self._channel, message)
            topics.arriving = None

    def close(self) -> None:
        """End the subscription in ROS."""
        if self._reader:
            self._reader.close()
            self._reader = None

    def _subscribe(self) -> None:
        self.close()
        qos = Qos(depth=self._route.subscriber_queue or 10, reliable=self._reliable)
        self._reader = self._topics.session.transport.reader(self._route.ros, self._type, qos)


def _content(data: bytes) -> bytes:
    """Return CDR without its header, and without the padding that middleware may add."""
    return data[4:].rstrip(b"\0")
