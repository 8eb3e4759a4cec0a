"""Bridges the bus's topics to ROS: what sensors and plugins publish goes out, and what plugins hear comes in."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from bandstand.bridges.ros2.publishers import ClockPublisher
from bandstand.bridges.ros2.routes import CLOCK, Route
from bandstand.bridges.ros2.session import BridgeSession, Mirror, check_magnitudes
from bandstand.bridges.ros2.transport import Qos, TopicReader, TopicWriter
from bandstand.bridges.ros2.type_mappings import OTHER_FORM, conversion, with_ros_frames
from bandstand.core.bus import USER, Channel, Subscription
from bandstand.messages import CompressedImage, Header, Image, JointState, TFMessage, Time
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.messages.definitions import type_name
from bandstand.messages.sensor_msgs.compression import TRANSPORTS
from bandstand.support.errors import InputError, suggest

LARGEST_COMMAND = 16 * 2**20
"""In bytes."""

_ACTIVITY = "controller_manager_msgs/msg/ControllerManagerActivity"
_LATCHED = (_ACTIVITY, "control_msgs/msg/Keys")
"""These are published only at a change, so they are latched, and begin with the present state."""

_DEPTHS = {"tf2_msgs/msg/TFMessage": 100, "sensor_msgs/msg/Image": 30, _ACTIVITY: 1}
"""An image overflows a socket's default buffer, and must stay until its lost parts have been sent again."""


class TopicBridge:
    """Keeps an `OutgoingTopic` or an `IncomingTopic`, or both, for each of the `routes` between the bus and ROS."""

    def __init__(self, session: BridgeSession, routes: Callable[[], Iterable[Route]]) -> None:
        self.session, self._routes = session, routes
        self.outgoing: Mirror[OutgoingTopic] = Mirror(session)
        self.incoming: Mirror[IncomingTopic] = Mirror(session)
        self.clocks: Mirror[ClockPublisher] = Mirror(session)
        self.arriving: str | None = None
        """The topic of the bus on which a message from ROS is being delivered. That one must not go back."""
        self.sent: dict[str, deque[bytes]] = {}
        """The latest messages on each topic that goes both ways, which some middleware hands back to us."""
        self.published: set[str] = set()
        """The names in ROS of all that goes out."""
        self._shape: object = None

    def survey(self) -> None:
        """Follow the bus's topics, and ROS's publishers and subscribers."""
        channels = self.session.sim.runtime.channels.values()
        shape = [(each, each.type, len(each.publishers), len(each.subscriptions)) for each in channels]
        if shape != self._shape:
            self._shape = shape
            self.mirror()
        for part in (*self.clocks, *self.outgoing, *self.incoming):
            part.survey()

    def close(self) -> None:
        """Withdraw every topic from ROS."""
        for parts in (self.outgoing, self.incoming, self.clocks):
            parts.close()

    def mirror(self) -> None:
        """Open and close topics in ROS, as the routes and the bus now call for."""
        outgoing: dict[tuple[Any, ...], Callable[[], OutgoingTopic]] = {}
        incoming: dict[tuple[Any, ...], Callable[[], IncomingTopic]] = {}
        clocks: dict[tuple[Any, ...], Callable[[], ClockPublisher]] = {}
        for route in self._routes():
            channel = self.session.sim.runtime.channels.get(route.bus) or Channel(route.bus)
            key = (route.ros, route, None if route.binding else channel.type)
            if route.type == CLOCK:
                clocks[key] = partial(ClockPublisher, self.session, route)
                continue
            published = any(self.session.carries(route, each.owner) for each in channel.publishers)
            if route.direction != "ROS_TO_GZ" and (route.binding or (published and channel.type)):
                outgoing[key] = partial(OutgoingTopic, self, route, channel)
            commands = any(
                each.owner != USER and self.session.carries(route, each.owner) for each in channel.subscriptions
            )
            # A sensor's topic that is bridged both ways would hear itself, and so never rest.
            unasked = route.binding and (route.direction == "ROS_TO_GZ" or not published)
            if route.direction != "GZ_TO_ROS" and (commands or unasked):
                incoming[key] = partial(IncomingTopic, self, route, channel)
        self.published = {key[0] for key in outgoing}
        both = self.published & {key[0] for key in incoming}
        self.sent = {name: self.sent.get(name) or deque(maxlen=100) for name in both}
        self.clocks.match(clocks)
        self.outgoing.match(outgoing)
        self.incoming.match(incoming)

    def publishes(self, bus: str, ros: str) -> bool:
        """Whether a plugin publishes on a topic of the bus, which goes out under this name in ROS."""
        channel = self.session.sim.runtime.channels.get(bus)
        return bool(channel and channel.publishers) and (bus, ros) in ((each.bus, each.ros) for each in self._routes())

    def stated_type(self, channel: Channel, route: Route) -> str:
        """Return the type that the route gives a topic, if the topic can have it."""
        own = type_name(channel.type) if channel.type else route.type
        if route.binding or not route.type or conversion(own, route.type) or conversion(route.type, own):
            return route.type
        self.session.warn(f"{route.source.prefix()}{route.bus} carries {own}, and appears as that, not {route.type}.")
        return ""

    def as_type(self, message: Any, kind: str, topic: str) -> Any:
        """Return a message on one of the bus's topics as another type. One that it cannot become is an `InputError`."""
        if message.ros_type == kind:
            return message
        given = type_name(type(message))
        if not (convert := conversion(given, kind)):
            raise InputError(f"it is a {given}, which cannot be given as {kind}.")
        return convert(message, self.session.sim.runtime, topic)


def unmatched(session: BridgeSession, route: Route) -> str:
    """Return the warning for a route whose topic no plugin has."""
    channels = session.sim.runtime.channels
    others = [name for name, each in channels.items() if each.publishers or has_commands(each)]
    remedy = suggest(route.bus, others) if others else "It has none at all: has the robot been spawned?"
    return f"{route.source.prefix()}the simulation has no topic {route.bus} so far. {remedy}"


def has_commands(channel: Channel) -> bool:
    """Whether a plugin listens to a topic."""
    return any(each.owner != USER for each in channel.subscriptions)


class OutgoingTopic:
    """Publishes one of the bus's topics in ROS.

    Listens on the bus only while ROS does, so that a sensor without subscribers costs nothing. An image also goes out
    in each compressed form that has a subscriber.
    """

    def __init__(self, topics: TopicBridge, route: Route, channel: Channel) -> None:
        self._topics, self.route, self._runtime = topics, route, topics.session.sim.runtime
        self._type = topics.stated_type(channel, route) or (type_name(channel.type) if channel.type else "")
        depth = route.publisher_queue or _DEPTHS.get(self._type, 10)
        latched = (route.ros.endswith("/tf_static") and not route.binding) or self._type in _LATCHED
        qos = Qos(depth=depth, reliable=route.reliable is not False, latched=latched)
        self._writer = topics.session.transport.writer(route.ros, self._type, qos)
        self._subscription: Subscription | None = None
        self._sent_at = -1
        self.topic = self._writer.topic
        self._compressing: dict[str, TopicWriter] = {}
        for form in TRANSPORTS if route.image_transport and self._type == Image.ros_type else ():
            name = f"{self.topic}/{form}"
            if not topics.publishes(f"{route.bus}/{form}", name):
                self._compressing[form] = topics.session.transport.writer(name, CompressedImage.ros_type, qos)

    def listeners(self) -> int:
        """Return how many subscribers it has in ROS, in all its forms."""
        return sum(each.listeners() for each in (self._writer, *self._compressing.values()))

    def survey(self) -> None:
        """Subscribe on the bus if ROS has a subscriber or the topic is latched, and otherwise stop."""
        wanted = self._writer.latched or self.listeners() > 0
        if wanted and not self._subscription:
            channel = self._runtime.bus.channel(self.route.bus)
            self._subscription = self._runtime.bus.subscribe(channel, self._heard, USER)
            if self._type in _LATCHED and (present := self._runtime.bus.read(channel)):
                self._send(present)
        elif not wanted:
            self._stop_listening()

    def catch_up(self) -> None:
        """Send the present transforms or joint states, if the last ones are older than the clock.

        A node that looks up a transform for now waits in simulated time, and so for the whole of a pause.
        """
        channel = self._runtime.channels.get(self.route.bus)
        if self._subscription and channel and channel.type in (TFMessage, JointState):
            measuring = [each.measure for each in channel.publishers if self._carries(each.owner) and each.measure]
            if self._sent_at != self._runtime.time_ns or len(measuring) > 1:
                for message in filter(None, (measure() for measure in measuring)):
                    self._send(message)

    def close(self) -> None:
        """Stop listening on the bus, and withdraw the publisher."""
        self._stop_listening()
        for writer in (self._writer, *self._compressing.values()):
            writer.close()

    def _carries(self, owner: str) -> bool:
        return self._topics.session.carries(self.route, owner)

    def _stop_listening(self) -> None:
        if self._subscription:
            self._subscription.close()
            self._subscription = None

    def _heard(self, message: Any) -> None:
        bus = self._runtime.bus
        if bus.sender:
            if self._carries(bus.sender):
                self._send(message)
        elif self._topics.arriving != self.route.bus and self.route.side != "ros":
            self._send(message)

    def _send(self, message: Any) -> None:
        topics, route = self._topics, self.route
        try:
            message = self._dressed(topics.as_type(message, self._type, route.bus))
            if self._send_compressed(message) and not self._writer.listeners():
                return
            data = encode(message)
        except InputError as error:
            topics.session.warn(f"{route.source.prefix()}a message on {route.bus} cannot go to ROS: {error}", route)
            return
        if route.ros in topics.sent:
            topics.sent[route.ros].append(_content(data))
        self._writer.send(data)
        self._sent_at = self._runtime.time_ns

    def _send_compressed(self, image: Image) -> bool:
        """Send each compressed form that is heard, and return whether any is."""
        heard = {form: writer for form, writer in self._compressing.items() if writer.listeners()}
        for form, writer in heard.items():
            with self._topics.session.surviving(writer.topic):
                writer.send(encode(TRANSPORTS[form](image)))
        return bool(heard)

    def _dressed(self, message: Any) -> Any:
        """Return a message with the frame and the stamp that its route asks for."""
        route = self.route
        message = message if route.side == "ros" else with_ros_frames(message)
        if not ((route.frame_id or route.wall_stamps) and hasattr(message, "header")):
            return message
        stamp = Time(*divmod(time.time_ns(), 10**9)) if route.wall_stamps else message.header.stamp
        return replace(message, header=Header(stamp, route.frame_id or message.header.frame_id))


class IncomingTopic:
    """Delivers the messages of one ROS topic on the bus.

    Subscribes with the type and the reliability of the publishers that it finds, unless the route says.
    """

    def __init__(self, topics: TopicBridge, route: Route, channel: Channel) -> None:
        self._topics, self.route = topics, route
        self._stated = topics.stated_type(channel, route)
        self._own = type_name(channel.type) if channel.type else ""
        self._type, self._reliable = self._stated or self._own, route.reliable is not False
        self._reader: TopicReader | None = None
        self.topic = route.ros
        if self._type:
            self._subscribe()

    def survey(self) -> None:
        """Subscribe anew if the publishers' type or reliability calls for it, and warn of those not heard."""
        session, route = self._topics.session, self.route
        found = session.transport.publishers_on(route.ros)
        fixed = self._stated or route.ros in self._topics.sent
        allowed = (self._type,) if fixed else (self._own, OTHER_FORM.get(self._own))
        usable = [each.type for each in found if each.type in allowed or not self._type]
        kind = self._type if self._type in usable or not usable else usable[0]
        reliable = route.reliable is not False and all(each.reliable for each in found if each.type == kind)
        if usable and (kind, reliable) != (self._type, self._reliable):
            self.deliver()
            self._type, self._reliable = kind, reliable
            with session.surviving(self.topic):
                self._subscribe()
        for other in {each.type for each in found} - {kind}:
            session.warn(f"a publisher of {other} on {self.topic} is not heard: {self._why_not(other)}")

    def deliver(self) -> None:
        """Check each message that has arrived and send it on the bus, but for echoes of our own."""
        topics, route, runtime = self._topics, self.route, self._topics.session.sim.runtime
        for data in self._reader.take() if self._reader else ():
            if route.ros in topics.sent and _content(data) in topics.sent[route.ros]:
                topics.sent[route.ros].remove(_content(data))
            elif channel := runtime.channels.get(route.bus):
                with topics.session.surviving(f"a message on {self.topic}"):
                    message = self._checked(data, channel)
                    topics.arriving = route.bus
                    runtime.deliver(channel, message)
                topics.arriving = None

    def close(self) -> None:
        """End the subscription in ROS."""
        if self._reader:
            self._reader.close()
            self._reader = None

    def _checked(self, data: bytes, channel: Channel) -> Any:
        if len(data) > LARGEST_COMMAND:
            raise InputError(f"it is larger than {LARGEST_COMMAND // 2**20} MiB.")
        message = decode(message_class(self._type), data)
        message = self._topics.as_type(message, type_name(channel.type), channel.name) if channel.type else message
        if has_commands(channel):
            check_magnitudes(message)
        return message

    def _why_not(self, other: str) -> str:
        if not self._stated:
            return f"it takes {self._type}, and a topic has one type. Have all its publishers send the same."
        where = self.route.source.prefix()[:-2] or "the bridge's argument"
        remedy = f"Write {other} there, or have the publisher send {self._type}"
        if OTHER_FORM.get(other) == self._type and "Twist" in other:
            stamped = str(self._type.endswith("Stamped")).lower()
            remedy += f" (in Nav2, enable_stamped_cmd_vel: {stamped}; in teleop_twist_keyboard, stamped:={stamped})"
        return f"it takes {self._type}, as {where} says. {remedy}."

    def _subscribe(self) -> None:
        self.close()
        latched = self.route.side == "ros" and self.route.bus.endswith("/robot_description")
        qos = Qos(depth=self.route.subscriber_queue or 10, reliable=self._reliable, latched=latched)
        self._reader = self._topics.session.transport.reader(self.route.ros, self._type, qos)
        self.topic = self._reader.topic


def _content(data: bytes) -> bytes:
    """Return CDR without its header, and without the padding that middleware may add."""
    return data[4:].rstrip(b"\0")
