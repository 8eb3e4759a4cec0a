"""`PluginNode`: what Gazebo's own process would show in ROS, for its ``gazebo_ros`` and ros2_control plugins."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from math import inf

from bandstand.bridges.ros2.actions import plugin_actions
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node import Makers, RosNode
from bandstand.bridges.ros2.routes import CLOCK, Route
from bandstand.bridges.ros2.services import plugin_nodes, plugin_services
from bandstand.bridges.ros2.session import BridgeSession, side_of
from bandstand.bridges.ros2.simulator import SimulatorServices
from bandstand.bridges.ros2.transport import Transport
from bandstand.core.bus import USER
from bandstand.core.simulation import Simulation

_PUBLISH_RATE = 10.0
"""Of Classic's clock, in hertz, unless its node is given another."""


def ros_topics(sim: Simulation, bridged: Collection[str]) -> Iterator[str]:
    """Yield the topics that are in ROS without a bridge.

    Those of a plugin that Gazebo lacks, such as the user's own in Python, are too, unless they are among `bridged`.
    """
    for name, channel in list(sim.runtime.channels.items()):
        owners = {each.owner for each in channel.publishers} | {each.owner for each in channel.subscriptions}
        sides = {side_of(sim, owner) for owner in owners - {USER}}
        if "ros" in sides or ("any" in sides and name not in bridged):
            yield name


def is_ros_service(sim: Simulation, name: str) -> bool:
    """Whether a plugin's service is in ROS, and not on Gazebo's transport."""
    return side_of(sim, sim.runtime.service_owner(name)) != "gazebo"


def _publish_rate(session: BridgeSession) -> float:
    rate = session.transport.parameter("publish_rate", _PUBLISH_RATE)
    if isinstance(rate, int | float) and 0 < rate < inf:
        return float(rate)
    session.warn(f"publish_rate must be a number above zero, not {rate!r}. The clock gets {_PUBLISH_RATE:g} Hz.")
    return _PUBLISH_RATE


class PluginNode(RosNode):
    """Shows the plugins that speak ROS themselves, and some of the simulator's own services.

    Args:
        sim: The simulation.
        transport: The node, which it closes in the end.
        groups: Which of the simulator's services, as `SimulatorServices` names them. With ``init``, the clock too.
        bridged: Returns the topics of the bus that a bridge carries.
    """

    def __init__(
        self, sim: Simulation, transport: Transport, groups: Collection[str], bridged: Callable[[], Collection[str]]
    ) -> None:
        self._groups, self._bridged = groups, bridged
        session = BridgeSession(sim, transport, Naming(), as_gazebo=True)
        session.clock_rate = _publish_rate(session) if "init" in groups else None
        super().__init__(session)

    def open(self, opened: ExitStack) -> None:
        self._simulator = SimulatorServices(self.session, {}, self.survey, self._groups) if self._groups else None

    def routes(self) -> Iterator[Route]:
        if "init" in self._groups:
            yield Route(bus="/clock", ros="/clock", type=CLOCK, binding=True)
        for name in ros_topics(self.session.sim, self._bridged()):
            yield Route(bus=name, ros=self.session.naming.ros(name), side="ros")

    def services(self) -> Makers:
        own = self._simulator.services() if self._simulator else {}
        return own | plugin_services(self.session, lambda name: is_ros_service(self.session.sim, name))

    def actions(self) -> Makers:
        return plugin_actions(self.session)

    def further_nodes(self) -> Makers:
        return plugin_nodes(self.session)

    def between_steps(self) -> None:
        super().between_steps()
        if self._simulator:
            self._simulator.settle()
