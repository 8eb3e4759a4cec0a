"""`Ros1Node`: what Gazebo's own process would show in ROS 1."""

from collections.abc import Iterator
from contextlib import ExitStack
from math import inf

from bandstand.bridges.ros1.actions import actionlib_servers
from bandstand.bridges.ros1.controllers import RosControlServices
from bandstand.bridges.ros1.gazebo_api import PROPERTIES, STATE, STATE_TOPICS, GazeboApi
from bandstand.bridges.ros1.with_rospy import RospyNode
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node import Makers, RosNode
from bandstand.bridges.ros2.routes import CLOCK, Route
from bandstand.bridges.ros2.services import plugin_services
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.bridges.stand_ins.plugin_node import is_ros_service, ros_topics
from bandstand.core.simulation import Simulation
from bandstand.messages.controller_manager_msgs import ControllerManagerActivity, ListControllerTypes
from bandstand.messages.gazebo_grasp_plugin_ros import GazeboGraspEvent

_ONLY_IN_ROS_2 = ("rcl_interfaces/", "controller_manager_msgs/")
_GRASP_EVENTS = "/gazebo_grasp_plugin_event_republisher/grasp_events"
"""Where a node of ``gazebo_grasp_plugin_ros``, which needs Gazebo's own transport, would publish them."""


class Ros1Node(RosNode):
    """Shows the clock, Gazebo's own services, each controller manager and the plugins that speak ROS."""

    def __init__(self, sim: Simulation, node: RospyNode) -> None:
        self._node = node
        self._managers: dict[tuple[str, object], RosControlServices] = {}
        super().__init__(BridgeSession(sim, node, Naming(), as_gazebo=True))

    def open(self, opened: ExitStack) -> None:
        node = self._node
        if node.parameter("/use_sim_time") is None:
            node.ask("set_parameter", name="/use_sim_time", value=True)
        wanted = node.parameter("~enable_ros_network") is not False
        self._api = GazeboApi(self.session, self.survey) if wanted else None
        if isinstance(rate := node.parameter("~pub_clock_frequency"), int | float) and 0 < rate < inf:
            self.session.clock_rate = float(rate)

    def routes(self) -> Iterator[Route]:
        sim = self.session.sim
        yield Route(bus="/clock", ros="/clock", type=CLOCK, binding=True)
        yield from self._api.routes() if self._api else ()
        for name in (name for name, channel in list(sim.runtime.channels.items()) if channel.type is GazeboGraspEvent):
            yield Route(bus=name, ros=name.rpartition("/gazebo/")[0] + _GRASP_EVENTS, direction="GZ_TO_ROS")
        for name in ros_topics(sim, STATE_TOPICS):
            if sim.runtime.channels[name].type is not ControllerManagerActivity and not name.endswith("_unstamped"):
                yield Route(bus=name, ros=self.session.naming.ros(name), side="ros")

    def services(self) -> Makers:
        sim, owner = self.session.sim, self.session.sim.runtime.service_owner
        kinds = sim.services
        managers = (
            (name.rpartition("/")[0], sim.plugins[owner(name)])
            for name, kind in kinds.items()
            if kind is ListControllerTypes
        )
        self._managers = {
            key: self._managers.get(key) or RosControlServices(self.session, key[0], self.survey) for key in managers
        }

        def shown(name: str) -> bool:
            own = owner(name) in (STATE, PROPERTIES) or kinds[name].ros_type.startswith(_ONLY_IN_ROS_2)
            return not own and is_ros_service(sim, name)

        offered: Makers = plugin_services(self.session, shown)
        for (_, plugin), manager in self._managers.items():
            offered |= {(*key, plugin): make for key, make in manager.services().items()}
        return offered | (self._api.services() if self._api else {})

    def actions(self) -> Makers:
        return actionlib_servers(self.session)

    def between_steps(self) -> None:
        if self._node.was_shut_down():
            self.session.sim.runtime.control.interrupted = True
        else:
            super().between_steps()
