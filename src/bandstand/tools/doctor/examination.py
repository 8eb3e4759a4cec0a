"""Gathers the evidence: from the simulators' control sockets, from ``/proc``, and from the ROS graph."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from bandstand.bridges.facts import QUESTION, SimulatorFacts, Surroundings
from bandstand.bridges.relay import surroundings
from bandstand.bridges.relay.control_socket import UnreachableError, call, folder, try_connecting
from bandstand.bridges.ros2.installation import ros_python
from bandstand.bridges.ros2.transport import Discovery
from bandstand.bridges.stand_ins.prefix import PREFIX
from bandstand.support.errors import Error, InputError
from bandstand.tools.doctor.discovery_checks import in_reach
from bandstand.tools.doctor.graph import Graph, look
from bandstand.tools.doctor.problems import SetupProblem
from bandstand.tools.doctor.processes import RunningProcess, own_processes
from bandstand.tools.doctor.setup_checks import hidden_stand_ins

PATIENCE = 10.0
"""The wall seconds that a simulator gets to answer."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SetupEvidence:
    """All that was found. There is no `graph` if ROS does not start here, and `problems` then says why."""

    here: Surroundings
    stand_ins: bool = False
    """Whether this terminal has asked for the stand-ins."""
    simulators: list[SimulatorFacts] = field(default_factory=list)
    processes: list[RunningProcess] = field(default_factory=list)
    graph: Graph | None = None
    problems: list[SetupProblem] = field(default_factory=list)
    """Those that were met on the way."""


def examine() -> SetupEvidence:
    """Look at this terminal and at all that it should reach. Nothing is changed."""
    if os.name != "posix":
        raise InputError("the doctor needs Linux or macOS. On Windows, use WSL.")
    if os.environ.get("ROS_VERSION") == "1":
        raise InputError("the doctor knows only ROS 2, and ROS 1 is sourced here. Use roswtf.")
    processes = list(own_processes())  # before the simulators are asked, so that a bridge is not caught connecting
    answers = list(_ask_simulators())
    problems = [*hidden_stand_ins(), *(each for each in answers if isinstance(each, SetupProblem))]
    # A stand-in with --ros2 has two sockets, and the one that it has as Gazebo is kept.
    found = {
        (each.surroundings.pid, each.surroundings.network): each
        for each in answers
        if not isinstance(each, SetupProblem)
    }
    here, graph = Surroundings(**surroundings.own()), None
    try:
        graph = _look_from(here, list(found.values()))
        here = replace(here, middleware=graph.middleware)
    except Error as error:
        text, _, remedy = str(error).rpartition(". ")
        problems.append(
            SetupProblem(
                "no_ros",
                f"ROS does not start in this terminal: {text or remedy.rstrip('.')}.",
                remedy if text else "Correct that.",
            )
        )
    return SetupEvidence(
        here=here,
        stand_ins=bool(os.environ.get(PREFIX)),
        simulators=list(found.values()),
        processes=processes,
        graph=graph,
        problems=problems,
    )


def _look_from(here: Surroundings, simulators: list[SimulatorFacts]) -> Graph:
    if not ros_python():
        raise InputError("none is sourced. Source its setup file, such as /opt/ros/jazzy/setup.bash.")
    participants = [one for each in simulators for one in each.participants]
    expected = [one.nodes[0] for one in participants if in_reach(here, one.surroundings)]
    return look(Discovery.from_environment(), expected, {name for one in participants for name in one.nodes})


def _ask_simulators() -> Iterator[SimulatorFacts | SetupProblem]:
    try:
        sockets = sorted(folder().glob("*.socket"), reverse=True)
    except UnreachableError as error:
        text, _, remedy = str(error).rpartition(". ")
        yield SetupProblem("no_answer", f"No simulator can be reached: {text}.", remedy)
        return
    with ThreadPoolExecutor() as threads:
        yield from filter(None, threads.map(_ask, sockets))


def _ask(socket: Path) -> SimulatorFacts | SetupProblem | None:
    """Return None where nothing listens, as at the socket of a simulator that was killed."""
    if not (stream := try_connecting(socket, PATIENCE)):
        return None
    try:
        return msgspec.convert(call(stream, lambda *_: None, QUESTION).get("facts"), SimulatorFacts)
    except UnreachableError:
        remedy = "If it is still loading its world, try again, and if it was stopped with Ctrl-Z, resume it with fg."
        return (
            SetupProblem("no_answer", "A simulator is running but does not answer.", remedy)
            if socket.exists()
            else None
        )
    except msgspec.ValidationError:
        return SetupProblem("no_answer", "A simulator of another release of bandstand is running.", "Start it again.")
