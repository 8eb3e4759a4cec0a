"""Starts a scenario's controller that is ROS 2 nodes, and the bridge that shows them the simulation."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from bandstand.bridges.ros2.bridge import Bridge
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.routes import read_bridge_file
from bandstand.bridges.ros2.transport import Discovery, backend_module, open_transport
from bandstand.core.simulation import Simulation
from bandstand.experiments.scenarios.controllers.nodes import Nodes, isolating, own_domain, timing
from bandstand.experiments.scenarios.controllers.process import Process
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.geometry.pose import Pose
from bandstand.support.errors import Findings


def naming_of(controller: ControllerSpec, findings: Findings) -> Naming:
    """Return the ROS names that the controller's bridge files and remappings give."""
    routes = [route for file in controller.bridge for route in read_bridge_file(file, findings)]
    return Naming("", list(controller.remap), routes)


def check_ros2(controller: ControllerSpec, findings: Findings) -> None:
    """Refuse bad bridge files or remappings, or a back end that is not installed."""
    naming_of(controller, findings)
    backend_module(controller.backend)


@contextmanager
def controlling(
    sim: Simulation,
    controller: ControllerSpec,
    folder: Path,
    facts: dict[str, object],
    goals: Sequence[GoalSpec],
    map_origin: Pose,
    log: Path | None,
) -> Iterator[Nodes]:
    """Yield a controller's nodes, which have just been started. The arguments are those of `launched`."""
    sim.step(0)
    with ExitStack() as opened:
        domain = opened.enter_context(own_domain())
        naming = naming_of(controller, Findings())
        timed = opened.enter_context(timing(controller, {}))
        nodes = opened.enter_context(closing(Nodes(sim, controller, timed)))
        transport = open_transport(controller.backend, "bandstand", "", Discovery(domain=domain))
        opened.callback(Bridge(sim, transport, naming, publish_state=controller.state_publisher).close)
        variables = {**isolating(controller, domain), **timed}
        process = opened.enter_context(closing(Process(controller, folder, facts, variables, log)))

        def lacking() -> str:
            has_more_to_wait_for = controller.wait_for or goals
            used = has_more_to_wait_for or nodes.topics_in_use()
            return "" if used else "subscribe or publish to any of the simulation's topics"

        nodes.follow(process, domain, goals, map_origin, lacking)
        yield nodes
