"""`GzTopics`, the simulator's side of ``gz topic``: it shows the bus as Gazebo's transport would be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.ros2.routes import Route
from bandstand.bridges.ros2.session import side_of
from bandstand.bridges.ros2.type_mappings import carried_as, gz_fields
from bandstand.bridges.stand_ins.gz_tools.client import DISCOVERY
from bandstand.bridges.stand_ins.gz_tools.echo import Echo
from bandstand.bridges.stand_ins.gz_tools.entities import Entities
from bandstand.bridges.stand_ins.gz_tools.requests import ADDRESS, Waiting, lines, parsed
from bandstand.bridges.stand_ins.gz_tools.world_topics import WorldTopics
from bandstand.core.bus import USER, Channel, Subscription
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.messages import Empty, NavSatFix
from bandstand.messages.gz.schema import Fields
from bandstand.messages.gz.translation import gz_types, ros_class, ros_types, to_ros
from bandstand.support.errors import InputError, suggest

_ANY_TYPE = "google.protobuf.Message"


@dataclass(slots=True)
class _Topic:
    """The types with which a topic is published and heard. An empty one is any."""

    publishers: list[str]
    subscribers: list[str]


@dataclass(slots=True)
class _Listener:
    topic: str
    echo: Echo
    subscription: Subscription | None = None
    due: float = 0.0


class GzTopics:
    """Lists, describes, echoes and publishes. `routes` returns what the bridges carry."""

    def __init__(
        self,
        sim: Simulation,
        entities: Entities,
        world: WorldTopics,
        waiting: Waiting,
        routes: Callable[[], Iterable[Route]],
    ) -> None:
        self._sim, self._entities, self._world, self._waiting, self._routes = sim, entities, world, waiting, routes
        self._listeners: list[_Listener] = []
        self._publishing = False

    def serve(self, connection: LocalConnection) -> None:
        """Answer ``gz topic``."""
        request = connection.greeting
        command, name = request["command"], absolute(request["topic"] or "")
        if command == "list":
            topics = self._topics()
            connection.say("out", lines(sorted(topics, key=lambda each: (not topics[each].publishers, each))))
        elif name == "/" or any(each in name for each in " @~"):
            connection.say("info", f"Topic [{request['topic']}] is not valid.")
        elif command == "info":
            connection.say("out", _info(name, self._topics().get(name) or _Topic([], []), request["package"]))
        elif command == "pub":
            publish, give_up = partial(self._publish, name, connection), partial(self._unheard, name, connection)
            self._waiting.add(connection, publish, DISCOVERY, give_up)
            return
        else:
            self._listen(name, connection)
            return
        connection.finish()

    def attend(self) -> None:
        """Give the world's own topics to those who listen, and let go of those who have had enough."""
        for listener in list(self._listeners):
            if (output := self._world.outputs.get(listener.topic)) and (now := monotonic()) >= listener.due:
                listener.due = max(listener.due + 1 / output.rate, now)
                listener.echo.hear(output.type, output.measure())
            if listener.echo.done:
                self._listeners.remove(listener)
                listener.echo.close()
                if listener.subscription:
                    listener.subscription.close()

    def close(self) -> None:
        """End the threads that print."""
        while self._listeners:
            self._listeners.pop().echo.close()

    def _topics(self) -> dict[str, _Topic]:
        topics = {name: _Topic([each.type], []) for name, each in self._world.outputs.items()}
        topics |= {name: _Topic([], [each.type]) for name, each in self._world.inputs.items()}
        for name, channel in self._sim.runtime.channels.items():
            if name not in topics and not self._is_ours_alone(channel):
                kind = channel.type.ros_type if channel.type else ""
                ends = (self._in_gazebo(each) for each in (channel.publishers, channel.subscriptions))
                topics[name] = _Topic(*([self._type(name, kind, owner) for owner in each] for each in ends))
        for route in self._routes():
            topic, kind = topics.setdefault(route.bus, _Topic([], [])), next(iter(gz_types(route.type)), "")
            topic.publishers += [kind] * (route.direction != "GZ_TO_ROS")
            topic.subscribers += [kind] * (route.direction != "ROS_TO_GZ")
        for listener in self._listeners:
            topics.setdefault(listener.topic, _Topic([], [])).subscribers.append("")
        return {name: each for name, each in topics.items() if each.publishers or each.subscribers}

    def _is_ours_alone(self, channel: Channel) -> bool:
        """Gazebo has no type for some topics, and gives a satellite receiver's velocity within its fix."""
        above = self._sim.runtime.channels.get(channel.name.removesuffix("/velocity"), channel)
        return bool(channel.type and not gz_types(channel.type.ros_type)) or (
            above is not channel and above.type is NavSatFix
        )

    def _in_gazebo(self, ends: Iterable[Any]) -> list[str]:
        """Return the plugins among some publishers or subscriptions that would use Gazebo's transport."""
        return [each.owner for each in ends if each.owner != USER and side_of(self._sim, each.owner) != "ros"]

    def _type(self, topic: str, ros_type: str, owner: str) -> str:
        """A plugin's ``gz_types`` gives the type of each of its topics that does not have the usual one."""
        kinds = carried_as(ros_type)
        stated = getattr(self._sim.plugins.get(owner), "gz_types", {}) if len(kinds) > 1 else {}
        return str(stated.get(topic) or next(iter(kinds), ""))

    def _listen(self, name: str, connection: LocalConnection) -> None:
        published = [topic for topic, each in self._topics().items() if each.publishers]
        if name not in published:
            connection.say("info", f"Nothing publishes on {name} so far. {suggest(name, published)}")
        listener, bus = _Listener(name, Echo(connection)), self._sim.runtime.bus
        if name not in self._world.outputs:
            listener.subscription = bus.subscribe(bus.channel(name), partial(self._heard, listener), USER)
        self._listeners.append(listener)
        self.attend()

    def _heard(self, listener: _Listener, message: Any) -> None:
        runtime, topic = self._sim.runtime, listener.topic
        if sender := runtime.bus.sender:
            if side_of(self._sim, sender) == "ros":
                return
        elif self._publishing or not any(
            each.bus == topic and each.direction != "GZ_TO_ROS" for each in self._routes()
        ):
            return
        if kind := self._type(topic, message.ros_type, sender):
            listener.echo.hear(kind, {} if listener.echo.counts_only else gz_fields(message, kind, runtime, topic))

    def _publish(self, name: str, connection: LocalConnection) -> bool:
        request, channel = connection.greeting, self._sim.runtime.channels.get(name)
        kind, fields = parsed("message", request["msgtype"], request["pub"])
        echoes = [each for each in self._listeners if each.topic == name]
        bridged = [each.type for each in self._routes() if each.bus == name and each.direction != "ROS_TO_GZ"]
        crossing = bool(bridged and channel and len(channel.subscriptions) > len(echoes))
        for listener in echoes:
            listener.echo.hear(kind, fields)
        if own := self._world.inputs.get(name):
            _check_type(name, kind, [own.type], request["package"])
            own.obey(fields)
        elif channel and (crossing or self._in_gazebo(channel.subscriptions)):
            self._send(channel, kind, fields, bridged, request["package"])
        else:
            return bool(echoes)
        return True

    def _send(self, channel: Channel, kind: str, fields: Fields, bridged: list[str], package: str) -> None:
        wanted = channel.type or next(map(ros_class, (*bridged, *ros_types(kind))), None)
        if wanted:
            _check_type(channel.name, kind, gz_types(wanted.ros_type), package)
        entity = fields if kind == "Entity" else fields.get("entity", {})
        if entity.get("id") and self._in_gazebo(channel.subscriptions):  # plugins know the parts only by name
            entity["name"] = self._entities.named(entity, "MODEL", "LINK").name
        self._publishing = True
        try:
            self._sim.runtime.deliver(channel, to_ros(fields, kind, wanted) if wanted else Empty())
        finally:
            self._publishing = False

    def _unheard(self, name: str, connection: LocalConnection) -> None:
        heard = [topic for topic, each in self._topics().items() if each.subscribers]
        hint = "It is bridged, but has no subscriber in ROS." if name in heard else suggest(name, heard)
        connection.say("warning", f"nothing listens on {name}. {hint}")


def _check_type(topic: str, kind: str, wanted: list[str], package: str) -> None:
    if kind not in wanted:
        carried = f"{package}.{wanted[0]}" if wanted else "a type that Gazebo lacks"
        raise InputError(f"{topic} takes {carried}, so a {package}.{kind} is not heard.")


def _info(name: str, topic: _Topic, package: str) -> str:
    found = []
    for title, kinds in (("Publishers", topic.publishers), ("Subscribers", topic.subscribers)):
        found += [f"{title} [Address, Message Type]:" if kinds else f"No {title.lower()} on topic [{name}]"]
        found += [f"  {ADDRESS}, {f'{package}.{kind}' if kind else _ANY_TYPE}" for kind in kinds]
    return lines(found)
