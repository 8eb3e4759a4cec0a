"""Runs a scenario whose controller is ROS 2 nodes, in a domain of its own on loopback."""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bandstand.bridges.ros2.bridge import Bridge
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node_lockstep import NodeError, NodeLockstep, NodeReport
from bandstand.bridges.ros2.routes import read_bridge_file
from bandstand.bridges.ros2.transport import Discovery, backend_module, open_transport
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.experiments.scenarios.controllers.process import Process
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.support.errors import Error, Findings

_DOMAINS = range(101, 0, -1)
"""Higher ones have their ports among those that Linux hands out by itself."""
_LEADING_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")


@contextmanager
def own_domain() -> Iterator[int]:
    """Yield a domain that nothing on this machine uses. Holding a port of it that DDS leaves alone reserves it."""
    for domain in _DOMAINS:
        first_port = 7400 + 250 * domain
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind(("127.0.0.1", first_port + 9))
                for port in range(first_port + 10, first_port + 30):  # those of its first ten participants
                    with socket.socket(type=socket.SOCK_DGRAM) as probe:
                        probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            if str(domain) != os.environ.get("ROS_DOMAIN_ID"):
                yield domain
                return
    raise Error(f"all {len(_DOMAINS)} ROS domains of this machine are in use. Run fewer workers.")


def naming_of(controller: ControllerSpec, findings: Findings) -> Naming:
    """Return the ROS names that the controller's bridge files and remappings give."""
    routes = [route for file in controller.bridge for route in read_bridge_file(file, findings)]
    return Naming("", list(controller.remap), routes)


def check_ros2(controller: ControllerSpec, findings: Findings) -> None:
    """Refuse bad bridge files or remappings, or a back end that is not installed."""
    naming_of(controller, findings)
    backend_module(controller.backend)


def run_with_ros2(sim: Simulation, end: int, controller: ControllerSpec, folder: Path, log: Path | None) -> NodeReport:
    """Hold time at zero until the nodes appear, and then run in lock-step with them up to the step `end`."""
    sim.step(0)
    with ExitStack() as opened:
        domain = opened.enter_context(own_domain())
        naming = naming_of(controller, Findings())
        answers = {absolute(command): absolute(sensed) for command, sensed in controller.answers.items()}
        lockstep = NodeLockstep(sim, clock_rate=controller.clock_rate, patience=controller.patience, answers=answers)
        opened.callback(lockstep.close)
        transport = open_transport(controller.backend, "bandstand", "", Discovery(domain=domain))
        bridge = Bridge(sim, transport, naming, publish_state=controller.state_publisher)
        opened.callback(bridge.close)
        variables: dict[str, str | None] = dict.fromkeys(_LEADING_OUT)
        variables |= {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
        if controller.env.get("ROS_DISTRO", os.environ.get("ROS_DISTRO")) == "humble":
            variables["ROS_LOCALHOST_ONLY"] = "1"
        facts = {"seed": sim.seed, "duration": round(end * sim.step_size, 9)}
        process = Process(controller, folder, facts, variables, log)
        opened.callback(process.close)
        sim.runtime.jump_watchers.append((resets := list[int]()).append)
        lockstep.watch(process.pid)
        lockstep.ready = partial(_have_appeared, bridge, process, {absolute(topic) for topic in controller.wait_for})
        control = sim.runtime.control
        opened.callback(setattr, control, "rate", control.rate)
        control.rate = controller.speed
        try:
            while sim.steps < end and not resets:
                process.has_finished()
                sim.step(min(end - sim.steps, max(round(0.1 / sim.step_size), 1)))
                if control.interrupted:
                    raise process.failure("a node told the simulation to quit")
            if resets:
                raise process.failure("a node reset the simulation, and a scenario is one run")
            process.has_finished()
            return lockstep.finish()
        except NodeError as error:
            raise process.failure(error.message.rstrip(".")) from None


def _have_appeared(bridge: Bridge, process: Process, wanted: set[str]) -> bool:
    if (used := bridge.topics_in_use()) and wanted <= used:
        return True
    missing = ", ".join(sorted(wanted - used)) or "any of the simulation's topics"
    process.still_starting(f"subscribe or publish to {missing}")
    return False
