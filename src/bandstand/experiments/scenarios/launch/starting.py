"""Starts a scenario's launch under the stand-ins, and simulates the world that it asks of Gazebo in this process."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.idleness import command_line, process_tree
from bandstand.bridges.relay.control_socket import address
from bandstand.bridges.ros2.node_lockstep import NodeError
from bandstand.bridges.stand_ins import prefix
from bandstand.bridges.stand_ins.arguments import GazeboCommand, read_command
from bandstand.bridges.stand_ins.hosting import Host
from bandstand.bridges.stand_ins.resources import add_exported_paths, find_resource, find_world
from bandstand.bridges.stand_ins.simulator import StandIn
from bandstand.core.simulation import Simulation
from bandstand.experiments.scenarios.controllers.nodes import Nodes, isolating, own_domain, timing
from bandstand.experiments.scenarios.controllers.process import Process
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.experiments.scenarios.launch.checking import environment_of
from bandstand.experiments.scenarios.launch.spec import LaunchSpec
from bandstand.experiments.scenarios.robots import moving_models
from bandstand.geometry.pose import Pose
from bandstand.support.errors import InputError, suggest
from bandstand.support.interruption import checkpoint

Load = Callable[[str, str | None, str], Simulation]
"""Loads a world, with the name of a physics profile or None, as a release of Gazebo would."""

_FIRST_MASTER_PORT, _FIRST_ROS_MASTER_PORT = 11400, 11600
_LOOK_PERIOD = 0.02
_SPAWNERS, _STAYING = {"spawner", "create", "spawn_entity"}, {"-u", "--unload-on-kill", "-b"}
_ROS_1_SPAWNERS = {"spawn_model"}
"""That of ``ros_control`` stays for as long as its controllers do."""


@contextmanager
def launched(
    launch: LaunchSpec,
    folder: Path,
    facts: dict[str, object],
    goals: Sequence[GoalSpec],
    map_origin: Pose,
    load: Load,
    log: Path | None,
) -> Iterator[tuple[Nodes, list[str]]]:
    """Yield a launch's nodes and the names of its robots, at time zero, once those are spawned and the nodes rest.

    Meanwhile this process has the environment that the launch gave Gazebo.

    Args:
        launch: What to start.
        folder: The scenario's, in which it runs.
        facts: What the command's {NAME}s stand for.
        goals, map_origin: The scenario's.
        load: Makes the simulation, which is closed in the end.
        log: A file for all that the launch prints.
    """
    with ExitStack() as opened:
        domain = opened.enter_context(own_domain())
        host, home = opened.enter_context(closing(Host())), opened.enter_context(_own_home())
        with environment_of({**os.environ, **launch.env}):
            spec, stand_ins = launch.process(folder), prefix.environment()
        variables = {**stand_ins, **isolating(spec, domain), **host.variables, "ROS_HOME": home}
        variables |= dict.fromkeys(("GZ_PARTITION", "IGN_PARTITION"), uuid4().hex)
        variables["GAZEBO_MASTER_URI"] = f"http://localhost:{_FIRST_MASTER_PORT + domain}"
        variables["ROS_MASTER_URI"] = master = f"http://127.0.0.1:{_FIRST_ROS_MASTER_PORT + domain}"
        variables |= dict.fromkeys(("ROS_IP", "ROS_HOSTNAME"), "127.0.0.1")
        variables |= (timed := opened.enter_context(timing(spec, stand_ins)))
        process = opened.enter_context(closing(Process(spec, folder, facts, variables, log, "the launch")))
        server = _server(host, process)
        if (theirs := server.greeting["environment"].get("ROS_DOMAIN_ID")) != str(domain):
            problem = f"the launch sets ROS_DOMAIN_ID to {theirs}, so tests would hear each other. Leave it as it is"
            raise InputError(f"{problem}.", spec.source)
        opened.enter_context(environment_of(server.greeting["environment"]))
        add_exported_paths()
        command = read_command(server.greeting["words"])
        if command.ros_1 and goals:
            raise InputError("goals are sent only in ROS 2. Have a node of the launch send them.", goals[0].source)
        if command.ros_1 and (theirs := server.greeting["environment"].get("ROS_MASTER_URI", "")).rstrip("/") != master:
            problem = f"the launch sets ROS_MASTER_URI to {theirs}, so tests would hear each other. Leave it as it is"
            raise InputError(f"{problem}.", spec.source)
        opened.callback(address().with_suffix(".lock").unlink, missing_ok=True)
        stand_in = opened.enter_context(closing(StandIn(command)))
        world = _world(command, Path(server.greeting["folder"]))
        sim = opened.enter_context(closing(load(world, command.profile, command.release)))
        for sentence in command.unmet:
            sim.runtime.findings.ignored(spec.source, sentence)
        loaded, nodes = set(sim.models), opened.enter_context(closing(Nodes(sim, spec, timed)))
        stand_in.attach(sim, lambda window: window.say("info", "A test opens no window."))
        sim.runtime.control.paused = False
        nodes.has_left, nodes.awaits_discovery = lambda: server.closed, not command.ros_1
        spawners = _ROS_1_SPAWNERS if command.ros_1 else _SPAWNERS
        nodes.follow(process, domain, goals, map_origin, lambda: _lacking(sim, launch.robots, process, spawners))
        nodes.wait_until_ready()
        if len(spawned := sim.models.keys() - loaded) > 1:
            nodes.doubt = f"the launch spawns {len(spawned)} models, in an order that may change"
        moving = moving_models(sim)
        yield nodes, list(launch.robots) or [name for name in moving if name in spawned] or moving


def _own_home() -> tempfile.TemporaryDirectory[str]:
    """Controllers' spawners take turns by a lock in ROS_HOME, and every node leaves a log there."""
    return tempfile.TemporaryDirectory(prefix="bandstand-ros-", ignore_cleanup_errors=True)


def _server(host: Host, process: Process) -> LocalConnection:
    while host.server is None:
        checkpoint()
        process.still_starting("start Gazebo's server", NodeError)
        time.sleep(_LOOK_PERIOD)
    return host.server


def _world(command: GazeboCommand, folder: Path) -> str:
    return (command.world and find_resource(command.world, folder)) or find_world(command.world, command.gazebo)


def _lacking(sim: Simulation, robots: Sequence[str], process: Process, spawners: set[str]) -> str:
    """Return what the launch has still to do about its robots, or an empty text."""
    if missing := [name for name in robots if name not in sim.models]:
        return f"spawn {missing[0]!r}. {suggest(missing[0], sim.models)}".rstrip(". ")
    if not (robots or moving_models(sim)):
        return "spawn a robot"
    running = (command_line(each) for each, _ in process_tree([process.pid]))
    spawner = next((words for words in running if _is_spawning(words, spawners)), None)
    return f"see the end of {' '.join(takewhile('--ros-args'.__ne__, spawner))[:200]!r}" if spawner else ""


def _is_spawning(words: list[str], spawners: set[str]) -> bool:
    """A spawner seems to rest for seconds while it looks for its service. Some are told to stay."""
    return bool(spawners & {Path(word).name for word in words[:3]}) and not _STAYING & set(words)
