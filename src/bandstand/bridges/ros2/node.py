"""`RosNode`, which keeps one ROS 2 node's topics, services and actions in step with a simulation."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from time import monotonic
from typing import Any

from bandstand.bridges.ros2.actions import OfferedAction
from bandstand.bridges.ros2.routes import Route
from bandstand.bridges.ros2.services import OfferedService
from bandstand.bridges.ros2.session import BridgeSession, Mirror
from bandstand.bridges.ros2.topics import TopicBridge
from bandstand.bridges.ros2.transport import FurtherNode

Makers = dict[tuple[Any, ...], Callable[[], Any]]
"""What a `Mirror` takes."""

_SURVEY_PERIOD = 0.05
"""The wall seconds between two looks at who publishes and subscribes."""

_REPORT_AFTER = 20.0
"""The wall seconds after which a bridged topic is reported missing. Its robot may be spawned late."""


class RosNode:
    """A subclass says what the node shows. It attaches itself, and closes the transport in the end."""

    def __init__(self, session: BridgeSession) -> None:
        if session.lockstep:
            session.transport = session.lockstep.admit(session.transport, self.serve)
        self.session, self.topics = session, TopicBridge(session, self.routes)
        self._nodes: Mirror[FurtherNode] = Mirror(session)
        self._services: Mirror[Any] = Mirror(session)
        self._actions: Mirror[OfferedAction] = Mirror(session)
        self._next_survey, self._report_at, self._paused_at = 0.0, monotonic() + _REPORT_AFTER, -1
        self._offered: object = None
        with ExitStack() as opened:
            for part in (session.transport, self._nodes, self.topics, self._services, self._actions):
                opened.callback(part.close)
            self.open(opened)
            self.survey()
            self._opened = opened.pop_all()
        session.sim.runtime.control.attach(self)

    def open(self, opened: ExitStack) -> None:
        """Make a subclass's own parts before the first survey, and say on `opened` how they close."""

    def routes(self) -> Iterable[Route]:
        """Return the topics that cross. It is asked again whenever those of the bus change."""
        return ()

    def services(self) -> Makers:
        """Return what offers each service. It is asked again whenever the plugins' services change."""
        return {}

    def actions(self) -> Makers:
        """Return what offers each action."""
        return {}

    def further_nodes(self) -> Makers:
        """Return what shows each node beside this one."""
        return {}

    def unmatched(self) -> list[Route]:
        """Return the routes that the user has given, and that have matched nothing so far."""
        return []

    def report_unmatched(self) -> None:
        """Warn of the routes that have matched nothing."""

    def topics_in_use(self) -> set[str]:
        """Return the names in ROS of the bus's topics to which other nodes subscribe or publish."""
        publishers_on, topics = self.session.transport.publishers_on, self.topics
        heard = {each.topic for each in topics.outgoing if each.listeners() and each.topic not in topics.sent}
        return heard | {each.topic for each in topics.incoming if publishers_on(each.topic)}

    def catch_up(self) -> None:
        """Publish the state of the moment at which the simulation has paused."""
        for topic in self.topics.outgoing:
            topic.catch_up()

    def between_steps(self) -> None:
        """Publish the clock, and `serve`, unless a lock-step decides when."""
        runtime = self.session.sim.runtime
        self.session.transport.keep_up()
        if monotonic() >= self._next_survey:
            self.survey()
        if self.session.lockstep and self.session.lockstep.running:
            return
        for clock in self.topics.clocks:
            clock.catch_up()
        self.serve()
        if runtime.control.paused and self._paused_at != runtime.time_ns:
            self._paused_at = runtime.time_ns
            self.catch_up()

    def serve(self) -> None:
        """Deliver the messages that have come from ROS, and answer requests."""
        has_arrivals = self.session.transport.has_arrivals()
        for topic in self.topics.incoming if has_arrivals else ():
            topic.deliver()
        for service in self._services:
            if has_arrivals or not isinstance(service, OfferedService) or service.owes:
                service.attend()
        for action in self._actions:
            action.attend()

    def survey(self) -> None:
        """Catch up with what has come or gone in the simulation, and with who publishes and subscribes in ROS."""
        sim, now = self.session.sim, monotonic()
        self._next_survey = now + _SURVEY_PERIOD
        if (offered := (sim.services, sim.actions)) != self._offered:
            self._offered = offered
            self._nodes.match(self.further_nodes())
            self.topics.survey()  # so that whoever has waited for a service finds the topics too
            self._actions.match(self.actions())
            self._services.match(self.services())
        self.topics.survey()
        if now > self._report_at:
            self._report_at = float("inf")
            self.report_unmatched()

    def close(self) -> None:
        """Detach from the simulation, and leave ROS."""
        self.session.sim.runtime.control.detach(self)
        self._opened.close()
