"""`StandIn`, which makes a simulation answer as the Gazebo whose program was run."""

import logging
from contextlib import ExitStack
from functools import partial
from time import monotonic

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.facts import QUESTION
from bandstand.bridges.relay.control_socket import UnreachableError, address
from bandstand.bridges.ros1.with_rospy import RospyNode, open_rospy_node
from bandstand.bridges.ros2.node import RosNode
from bandstand.bridges.ros2.routes import Route
from bandstand.bridges.ros2.transport import Discovery, Transport, open_transport
from bandstand.bridges.stand_ins.arguments import GazeboCommand
from bandstand.bridges.stand_ins.control import ControlSocket, Program
from bandstand.bridges.stand_ins.factory import Factory
from bandstand.bridges.stand_ins.gz_tools.server import GzTools
from bandstand.bridges.stand_ins.plugin_node import PluginNode, is_ros_service, ros_topics
from bandstand.bridges.stand_ins.reporting import report
from bandstand.bridges.stand_ins.ros1_node import Ros1Node
from bandstand.bridges.stand_ins.topic_bridges import TopicBridgeNode
from bandstand.core.simulation import Simulation
from bandstand.scene.dialect import library_name
from bandstand.scene.dynamics import Physics
from bandstand.support.errors import InputError

_SYSTEM_PLUGINS = ("init", "factory", "force_system")
"""The libraries of ``gazebo_ros`` that Classic loads with ``-s``, by the ends of their names."""

_WORLD_PLUGINS = ("state", "properties")

_LOOK_PERIOD = 0.25
"""The wall seconds between two looks for a plugin that speaks ROS, for as long as there is none."""

log = logging.getLogger("bandstand")


class StandIn:
    """Takes Gazebo's place as soon as it is made, so that its callers and ROS start while the world loads.

    Args:
        command: What Gazebo's program was asked to do.
        whole_bridge: Whether something else shows all of the simulation in ROS, so that no plugin needs a node here.
    """

    def __init__(self, command: GazeboCommand, *, whole_bridge: bool = False) -> None:
        self.command, self._wants_ros, self._next_look = command, not whole_bridge, 0.0
        self.plugin_node: RosNode | None = None
        self._groups = _service_groups(command)
        with ExitStack() as opened:
            try:
                self._socket = ControlSocket(address())
            except UnreachableError as error:
                raise InputError(str(error)) from None
            opened.callback(self._socket.close)
            self._transport = self._start_node() if (self._groups or command.ros_1) and self._wants_ros else None
            if self._transport:
                opened.callback(self._transport.close)
            self._opened = opened.pop_all()

    def attach(self, sim: Simulation, window: Program, **more: Program) -> None:
        """Pace the simulation as Gazebo would, and answer callers from now on.

        `window` serves ``gzclient``, and `more` the programs of those names.
        """
        self.sim, control = sim, sim.runtime.control
        control.rate, control.paused = _pace(sim.runtime.layout.world.physics, self.command), self.command.paused
        self._factory = Factory(sim, self._follow_plugins)
        self._tools = GzTools(sim, self._routes, self._follow_plugins, classic=self.command.gazebo == "Classic")
        control.attach(self)
        self._follow_plugins()
        self._socket.serve(sim, self._programs() | {"window": window} | more)

    @property
    def bridges(self) -> list[TopicBridgeNode]:
        """The stand-ins for ``parameter_bridge`` and ``image_bridge`` that are connected."""
        return [each for each in self.sim.runtime.control.companions if isinstance(each, TopicBridgeNode)]

    def between_steps(self) -> None:
        """Spawn what has waited, and join ROS once a plugin needs it."""
        self._factory.attend()
        if self._wants_ros and monotonic() > self._next_look:
            self._follow_plugins()

    def close(self) -> None:
        """Hang up on every caller. Closing twice is harmless."""
        self._opened.close()

    def _programs(self) -> dict[str, Program]:
        programs: dict[str, Program] = dict.fromkeys(("parameter_bridge", "bridge_node", "image_bridge"), self._bridge)
        programs[QUESTION] = partial(report, self.sim, self.command.gazebo)
        factory = self._factory
        programs |= self._tools.programs
        return programs | {"create": factory.create, "spawn_entity": factory.spawn_entity, "remove": factory.remove}

    def _bridge(self, connection: LocalConnection) -> None:
        TopicBridgeNode(self.sim, connection, self._tools.services.handler_of)
        if self.plugin_node:
            self.plugin_node.topics.mirror()

    def _routes(self) -> list[Route]:
        return [route for bridge in self.bridges for route in bridge.listed.topics]

    def _bridged(self) -> set[str]:
        return {route.bus for route in self._routes()}

    def _follow_plugins(self) -> None:
        sim, self._next_look = self.sim, monotonic() + _LOOK_PERIOD
        if self.plugin_node:
            self.plugin_node.survey()
        elif self._wants_ros and (self._transport or self._speaks_ros()):
            self._wants_ros = False
            try:
                if isinstance(self._transport, RospyNode):
                    self.plugin_node = Ros1Node(sim, self._transport)
                elif transport := self._transport or self._start_node():
                    self.plugin_node = PluginNode(sim, transport, self._groups, self._bridged)
            except InputError as error:
                log.warning(f"the plugins that speak ROS are not heard: {error}")

    def _speaks_ros(self) -> bool:
        sim = self.sim
        return any(ros_topics(sim, self._bridged())) or any(is_ros_service(sim, name) for name in sim.services)

    def _start_node(self) -> Transport | None:
        usual = "/gazebo" if self.command.gazebo == "Classic" else "/gz_ros_control"
        namespace, _, name = (self.command.ros_node or usual).rpartition("/")
        try:
            if self.command.ros_1:
                return open_rospy_node(name, self.command.ros_arguments)
            return open_transport("auto", name, namespace, Discovery.from_environment(), self.command.ros_arguments)
        except InputError as error:
            log.warning(f"the plugins that speak ROS are not heard: {error}")
            self._wants_ros = False
            return None


def _service_groups(command: GazeboCommand) -> set[str]:
    """Return which of the simulator's own services the command asks for, and report the libraries that do not run."""
    groups = {"simulation_interfaces"} if command.ros_node else set()
    for library in command.system_plugins:
        if (name := library_name(library).removeprefix("gazebo_ros_")) in _SYSTEM_PLUGINS:
            groups.add(name)
        elif name in _WORLD_PLUGINS:
            element = f'<plugin name="gazebo_ros_{name}" filename="{library}"/>'
            log.warning(f"Gazebo ignores -s {library} too, as it is a world's plugin. Put {element} in the <world>.")
        else:
            log.warning(
                f"the system plugin {library} does not run: it is compiled for Gazebo, and is not built in here."
            )
    return groups


def _pace(physics: Physics, command: GazeboCommand) -> float | None:
    """Return the multiple of real time to which this Gazebo holds a world, or None for as fast as it can go."""
    if command.update_rate:
        return command.update_rate * physics.step
    rate = physics.real_time_factor if command.gazebo == "gz-sim" else physics.real_time_update_rate * physics.step
    return rate if 0 < rate < float("inf") else None
