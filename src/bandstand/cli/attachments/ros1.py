"""The plugins that a simulation needs in order to stand in for ROS 1's Gazebo."""

from functools import partial

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.ros1.gazebo_api import PROPERTIES, STATE
from bandstand.bridges.stand_ins.control import Program
from bandstand.core.simulation import Simulation
from bandstand.plugins.classic.properties import WorldProperties
from bandstand.plugins.classic.state import WorldState


def equip_for_ros_1(sim: Simulation) -> dict[str, Program]:
    """Add the plugins behind ``/gazebo``, and return what serves the stand-ins that need more plugins than those."""
    sim.add_plugin(WorldState(), name=STATE)
    sim.add_plugin(WorldProperties(), name=PROPERTIES)
    return {"octomap_server_node": partial(_keep_map, sim)}


def _keep_map(sim: Simulation, connection: LocalConnection) -> None:
    from bandstand.plugins.mapper.octomap_server import OctomapServer

    OctomapServer(sim, connection)
