"""`Bridge`, which exchanges topics, services and actions between a simulation and a ROS 2 node."""

from contextlib import ExitStack
from time import monotonic

from bandstand.bridges.ros2.actions import OfferedAction, plugin_actions
from bandstand.bridges.ros2.description import Description
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.publishers import ClockPublisher
from bandstand.bridges.ros2.services import OfferedService, plugin_services
from bandstand.bridges.ros2.session import BridgeSession, Mirror
from bandstand.bridges.ros2.simulator import SimulatorServices
from bandstand.bridges.ros2.state_publisher import StatePublisher
from bandstand.bridges.ros2.topics import TopicBridge
from bandstand.bridges.ros2.transport import Transport
from bandstand.core.simulation import Simulation

_SURVEY_PERIOD = 0.05
"""The wall seconds between two looks at who publishes and subscribes."""

_REPORT_AFTER = 20.0
"""The wall seconds after which a topic of the bridge file is reported missing. Its robot may be spawned late."""


class Bridge:
    """Connects a simulation to ROS 2. It attaches itself, and closes with the simulation.

    Args:
        sim: The simulation, on whose thread all the work is done.
        transport: The node, which the bridge closes in the end.
        naming: The names that topics, services and actions have in ROS.
        description: A URDF to publish, with its TF tree, in place of one that is written from the model.
        publish_state: Whether to publish ``tf``, ``tf_static`` and ``robot_description`` for each robot.
    """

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
        self._state_publisher = StatePublisher(session, description, publish_state=publish_state)
        self._services: Mirror[OfferedService] = Mirror(session)
        self._actions: Mirror[OfferedAction] = Mirror(session)
        self._next_survey, self._report_at = 0.0, monotonic() + _REPORT_AFTER
        self._offered: object = None
        with ExitStack() as opened:
            for part in (transport, self._topics, self._state_publisher, self._services, self._actions):
                opened.callback(part.close)
            self._clock = ClockPublisher(session)
            opened.callback(self._clock.close)
            self._simulator = SimulatorServices(session, self._state_publisher.texts, self.survey)
            self.survey()
            self._opened = opened.pop_all()
        sim.runtime.control.attach(self)

    def between_steps(self) -> None:
        """Publish the clock, deliver the messages that have come from ROS, and answer requests."""
        self._session.transport.keep_up()
        if monotonic() >= self._next_survey:
            self.survey()
        self._clock.catch_up()
        for topic in self._topics.incoming:
            topic.deliver()
        for service in self._services:
            service.attend()
        for action in self._actions:
            action.attend()
        self._simulator.settle()

    def topics_in_use(self) -> set[str]:
        """Return the names in ROS of the bus's topics to which other nodes subscribe or publish."""
        publishers_on = self._session.transport.publishers_on
        heard = {
            each.topic for each in self._topics.outgoing if each.listeners() and each.topic not in self._topics.sent
        }
        return heard | {each.topic for each in self._topics.incoming if publishers_on(each.topic)}

    def close(self) -> None:
        """Detach from the simulation, and leave ROS."""
        self._session.sim.runtime.control.detach(self)
        self._opened.close()

    def survey(self) -> None:
        """Catch up with what has come or gone in the simulation, and with who publishes and subscribes in ROS."""
        sim, now = self._session.sim, monotonic()
        self._next_survey = now + _SURVEY_PERIOD
        self._clock.survey()
        self._topics.survey()
        self._state_publisher.survey(self._topics.published)
        if (offered := (sim.services, sim.actions)) != self._offered:
            self._offered = offered
            self._services.match(self._simulator.services() | plugin_services(self._session))
            self._actions.match(plugin_actions(self._session))
        if now > self._report_at:
            self._report_at = float("inf")
            self._topics.report_unused()
