"""The companion that keeps a simulation and a ROS 2 node in step."""

from contextlib import ExitStack
from time import monotonic

from bandstand.bridges.ros2.actions import OfferedAction, plugin_actions
from bandstand.bridges.ros2.description import Description
from bandstand.bridges.ros2.feeds import ClockFeed
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.services import Offered, plugin_services
from bandstand.bridges.ros2.session import BridgeSession, Mirror
from bandstand.bridges.ros2.simulator import SimulatorServices
from bandstand.bridges.ros2.state_publisher import Robots
from bandstand.bridges.ros2.topics import TopicBridge
from bandstand.bridges.ros2.transport import Transport
from bandstand.core.simulation import Simulation

_SURVEY_PERIOD = 0.05
"""The wall seconds between two looks at who publishes and subscribes."""

_PATIENCE = 20.0
"""The wall seconds after which a topic of the bridge file is reported missing. Its robot may be spawned late."""


class Bridge:
    """It attaches itself, and closes with the simulation. The transport is then its to close."""

    def __init__(
        self,
        sim: Simulation,
        transport: Transport,
        naming: Naming,
        *,
        description: Description | None = None,
        publish_state: bool = True,
    ) -> None:
        session = self._session = BridgeSession(sim, transport, naming)
        self._topics = TopicBridge(session)
        self._robots = Robots(session, description, publish_state=publish_state)
        self._services: Mirror[Offered] = Mirror(session)
        self._actions: Mirror[OfferedAction] = Mirror(session)
        self._next_survey, self._report_at = 0.0, monotonic() + _PATIENCE
        self._offered: object = None
        with ExitStack() as opened:
            for part in (transport, self._topics, self._robots, self._services, self._actions):
                opened.callback(part.close)
            self._clock = ClockFeed(session)
            opened.callback(self._clock.close)
            self._simulator = SimulatorServices(session, self._robots.texts, self._survey)
            self._survey()
            self._opened = opened.pop_all()
        sim.runtime.control.attach(self)

    def between_steps(self) -> None:
        self._session.transport.keep_up()
        if monotonic() >= self._next_survey:
            self._survey()
        self._clock.catch_up()
        for inlet in self._topics.inlets:
            inlet.deliver()
        for service in self._services:
            service.attend()
        for action in self._actions:
            action.attend()
        self._simulator.settle()

    def topics_in_use(self) -> set[str]:
        """Return the names in ROS of the bus's topics to which other nodes subscribe or publish."""
        offers = self._session.transport.offers
        heard = {
            each.topic for each in self._topics.outlets if each.listeners() and each.topic not in self._topics.sent
        }
        return heard | {each.topic for each in self._topics.inlets if offers(each.topic)}

    def close(self) -> None:
        self._session.sim.runtime.control.detach(self)
        self._opened.close()

    def _survey(self) -> None:
        sim, now = self._session.sim, monotonic()
        self._next_survey = now + _SURVEY_PERIOD
        self._clock.survey()
        self._topics.survey()
        self._robots.survey(self._topics.published)
        if (offered := (sim.services, sim.actions)) != self._offered:
            self._offered = offered
            self._services.match(self._simulator.services() | plugin_services(self._session))
            self._actions.match(plugin_actions(self._session))
        if now > self._report_at:
            self._report_at = float("inf")
            self._topics.report_unused()
