"""The simulator's side of ``parameter_bridge`` and ``image_bridge``, each a relay with a node of its own."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bandstand.bridges.connection import ConnectionLostError, LocalConnection
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node import Makers, RosNode
from bandstand.bridges.ros2.routes import CLOCK, Route, Routes, ServiceRoute
from bandstand.bridges.ros2.services import Handler, OfferedService
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.bridges.ros2.topics import has_commands, unmatched
from bandstand.bridges.ros2.with_relay import RelayNode
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.support.errors import Findings, Source
from bandstand.support.finding_lines import finding_lines

HandlerOf = Callable[[ServiceRoute], Handler]
"""Returns what answers one of Gazebo's services in ROS, or raises an `InputError`."""

_IMAGE = "sensor_msgs/msg/Image"


class TopicBridgeNode(RosNode):
    """Carries what one bridge was told to, and no more, for as long as that program runs."""

    def __init__(self, sim: Simulation, connection: LocalConnection, handler_of: HandlerOf) -> None:
        findings, greeting = Findings(), connection.greeting
        read = _image_routes if greeting["program"] == "image_bridge" else _parameter_routes
        self.listed, self.name = read(greeting, findings), greeting["node"]
        self._connection, self._handler_of = connection, handler_of
        for line in finding_lines(findings, whole=True):
            connection.say("warning", line)
        super().__init__(BridgeSession(sim, RelayNode(connection), Naming(), partial(connection.say, "warning")))
        connection.say("info", f"Bridging {len(self.listed.topics)} topics and {len(self.listed.services)} services.")

    def routes(self) -> Iterator[Route]:
        return (route for route in self.listed.topics if route.type != CLOCK or self._matches(route))

    def services(self) -> Makers:
        return {(each.name, each.type): partial(self._offer, each) for each in self.listed.services}

    def unmatched(self) -> list[Route]:
        """Return the routes whose topic nothing in the simulation publishes or hears."""
        return [route for route in self.listed.topics if not self._matches(route)]

    def report_unmatched(self) -> None:
        for route in self.unmatched():
            if route.type == CLOCK:
                self.session.warn(
                    f"{route.source.prefix()}the clock is {' or '.join(self._clocks())}, not {route.bus}."
                )
            else:
                self.session.warn(unmatched(self.session, route), route.bus)

    def between_steps(self) -> None:
        try:
            super().between_steps()
        except ConnectionLostError:
            self._connection.close()
        if self._connection.closed:
            self.close()

    def _offer(self, route: ServiceRoute) -> OfferedService:
        return OfferedService(self.session, route.name, route.type, self._handler_of(route))

    def _clocks(self) -> tuple[str, str]:
        return "/clock", f"/world/{self.session.sim.runtime.layout.world.name}/clock"

    def _matches(self, route: Route) -> bool:
        if route.type == CLOCK:
            return route.bus in self._clocks()
        channel = self.session.sim.runtime.channels.get(route.bus)
        return bool(channel and (channel.publishers or has_commands(channel)))


def _parameter_routes(greeting: Mapping[str, Any], findings: Findings) -> Routes:
    """Read a bridge's arguments, its file and its parameters."""
    routes, parameters, node = Routes(), greeting["parameters"], greeting["node"]
    if file := parameters.get("config_file"):
        routes.add_file(Path(greeting["folder"], file), findings, lenient=True)
    for name in parameters.get("bridge_names") or ():
        start = f"bridges.{name}."
        given = {key.removeprefix(start): str(value) for key, value in parameters.items() if key.startswith(start)}
        routes.add_entry(given, Source(f"the parameters {start}*"), findings)
    if _is_true(parameters.get("expand_gz_topic_names")):
        routes.topics = [replace(each, bus=_expanded(each.bus, node)) for each in routes.topics]
    for word in filter(str.strip, greeting["arguments"]):
        routes.add_argument(word)
    wall_stamps, frame = (
        _is_true(parameters.get("override_timestamps_with_wall_time")),
        parameters.get("override_frame_id"),
    )
    routes.topics = [
        _bound(each, wall_stamps=wall_stamps, frame_id=each.frame_id or frame or "", image_transport=False)
        for each in routes.topics
    ]
    return routes


def _image_routes(greeting: Mapping[str, Any], findings: Findings) -> Routes:
    profile = greeting["parameters"].get("qos", "default")
    if profile not in ("default", "system_default", "sensor_data"):
        findings.ignored(Source("the parameter qos"), f"{profile!r} is not default, system_default or sensor_data.")
    names = filter(None, map(str.strip, greeting["arguments"]))
    routes = (Route(bus=name, ros=name, type=_IMAGE, direction="GZ_TO_ROS") for name in names)
    return Routes([_bound(each, reliable=profile != "sensor_data") for each in routes])


def _bound(route: Route, **changes: Any) -> Route:
    """Gazebo's transport has no namespace here, so a relative name counts from its root."""
    return replace(route, bus=absolute(route.bus), binding=True, side="gazebo", **changes)


def _expanded(name: str, node: str) -> str:
    if name.startswith("~"):
        return absolute(node, name[1:])
    return name if name.startswith("/") else absolute(node.rpartition("/")[0], name)


def _is_true(value: object) -> bool:
    return str(value).lower() == "true"
