"""`Bridge`, which shows all of a simulation in ROS 2: every topic, service and action, and each robot's state."""

from collections.abc import Iterator
from contextlib import ExitStack

from bandstand.bridges.ros2.actions import plugin_actions
from bandstand.bridges.ros2.description import Description
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node import Makers, RosNode
from bandstand.bridges.ros2.routes import CLOCK, Route
from bandstand.bridges.ros2.services import plugin_nodes, plugin_services
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.bridges.ros2.simulator import SimulatorServices
from bandstand.bridges.ros2.state_publisher import StatePublisher
from bandstand.bridges.ros2.topics import unmatched
from bandstand.bridges.ros2.transport import Transport
from bandstand.core.simulation import Simulation


class Bridge(RosNode):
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
        session = BridgeSession(sim, transport, naming)
        self._state_publisher = StatePublisher(session, description, publish_state=publish_state)
        self._used: set[object] = set()
        super().__init__(session)

    def open(self, opened: ExitStack) -> None:
        opened.callback(self._state_publisher.close)
        self._simulator = SimulatorServices(self.session, self._state_publisher.texts, self.survey)

    def routes(self) -> Iterator[Route]:
        runtime, naming = self.session.sim.runtime, self.session.naming
        namespaces = {member.options.namespace for member in runtime.members}
        yield Route(bus="/clock", ros=naming.remapped("/clock"), type=CLOCK, binding=True)
        for name in list(runtime.channels):
            for route in naming.routes(name, namespaces) if name != "/clock" else ():
                self._used.add(route.source)
                yield route

    def services(self) -> Makers:
        return self._simulator.services() | plugin_services(self.session)

    def actions(self) -> Makers:
        return plugin_actions(self.session)

    def further_nodes(self) -> Makers:
        return plugin_nodes(self.session)

    def unmatched(self) -> list[Route]:
        return [each for each in self.session.naming.listed if each.source not in self._used and each.type != CLOCK]

    def report_unmatched(self) -> None:
        for route in self.unmatched():
            self.session.warn(unmatched(self.session, route))

    def catch_up(self) -> None:
        super().catch_up()
        self._state_publisher.catch_up()

    def between_steps(self) -> None:
        super().between_steps()
        self._simulator.settle()

    def survey(self) -> None:
        super().survey()
        self._state_publisher.survey(self.topics.published)
