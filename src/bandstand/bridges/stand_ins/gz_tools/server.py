"""`GzTools`, which answers the tools for one simulation."""

from collections.abc import Callable, Iterable

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.ros2.routes import Route
from bandstand.bridges.stand_ins.control import Program
from bandstand.bridges.stand_ins.gz_tools.classic import ClassicTool, pose_line
from bandstand.bridges.stand_ins.gz_tools.classic_client import PROGRAM
from bandstand.bridges.stand_ins.gz_tools.entities import Entities
from bandstand.bridges.stand_ins.gz_tools.models import describe_models
from bandstand.bridges.stand_ins.gz_tools.requests import Waiting
from bandstand.bridges.stand_ins.gz_tools.services import GzServices
from bandstand.bridges.stand_ins.gz_tools.topics import GzTopics
from bandstand.bridges.stand_ins.gz_tools.world_control import WorldControl
from bandstand.bridges.stand_ins.gz_tools.world_topics import WorldTopics
from bandstand.core.simulation import Simulation


class GzTools:
    """Attaches itself to a simulation, which must be at its start.

    Args:
        sim: The simulation.
        routes: Returns the topics that the bridges carry.
        changed: Is called when models may have come or gone, before the caller hears of it.
        classic: Whether it stands in for Classic, whose ``gz model`` prints a pose in its own way.

    Attributes:
        programs: What serves each tool on the control socket.
        services: The world's services, which a bridge may show in ROS.
    """

    def __init__(
        self,
        sim: Simulation,
        routes: Callable[[], Iterable[Route]],
        changed: Callable[[], object],
        *,
        classic: bool = False,
    ) -> None:
        self._classic = classic
        self._sim, self._routes, self._entities, self._waiting = sim, routes, Entities(sim), Waiting()
        self._control = WorldControl(sim)
        self._world = WorldTopics(sim, self._entities, self._control)
        self._topics = GzTopics(sim, self._entities, self._world, self._waiting, routes)
        self.services = GzServices(sim, self._entities, self._control, self._waiting, changed)
        self.programs: dict[str, Program] = {
            "gz topic": self._topics.serve,
            "gz service": self.services.serve,
            "gz model": self._describe,
            PROGRAM: ClassicTool(sim, self._control, changed).serve,
        }
        sim.runtime.control.attach(self)

    def between_steps(self) -> None:
        """Take the steps that were asked for, and serve those who listen or wait."""
        self._control.attend()
        self._world.follow({route.bus for route in self._routes()})
        self._waiting.attend()
        self._topics.attend()

    def close(self) -> None:
        """Let go of those who listen."""
        self._topics.close()

    def _describe(self, connection: LocalConnection) -> None:
        request = connection.greeting
        if self._classic and request["pose"]:
            connection.say("out", pose_line(self._sim, request["model"]))
        else:
            connection.say("out", describe_models(self._sim, self._entities, request))
        connection.finish()
