"""Turns the evidence into problems, worst first, and a short summary."""

from collections.abc import Iterator

from bandstand.bridges.facts import SimulatorFacts
from bandstand.bridges.relay.surroundings import partition
from bandstand.support.phrases import counted, first_few
from bandstand.tools.doctor import discovery_checks, setup_checks, time_checks, topic_checks
from bandstand.tools.doctor.discovery_checks import TERMINAL, barriers_to, in_reach, other_partition
from bandstand.tools.doctor.examination import SetupEvidence
from bandstand.tools.doctor.graph import Graph
from bandstand.tools.doctor.problems import SetupProblem


def diagnose(evidence: SetupEvidence) -> list[SetupProblem]:
    """Return all that is wrong, worst first."""
    here, processes, chosen = evidence.here, evidence.processes, _meant(evidence)
    found = [
        *evidence.problems,
        *setup_checks.real_gazebos(here, processes),
        *setup_checks.stale_daemons(here, processes),
        *_missing_simulator(evidence),
        *(problem for simulator in chosen for problem in _of_simulator(evidence, simulator)),
    ]
    if evidence.graph:
        found += time_checks.clocks(next(iter(chosen), None), evidence.graph, _simulators_nodes(evidence))
    return sorted(dict.fromkeys(found), key=lambda each: each.rank)


def summary(evidence: SetupEvidence) -> list[str]:
    """Return a few sentences on this terminal, each simulator, and the nodes."""
    here, graph, chosen = evidence.here, evidence.graph, _meant(evidence)
    ros = f"ROS {here.variables.get('ROS_DISTRO', '2')} on {here.middleware}" if graph else "no working ROS"
    stand_ins = "with" if evidence.stand_ins else "without"
    lines = [f"This terminal has {ros}, in domain {here.domain}, {stand_ins} the stand-ins."]
    for each in evidence.simulators:
        lines += _describe(each) if each in chosen else [f"{_title(each)} is set apart, and was not examined."]
    if not evidence.simulators:
        lines.append("No simulator answers.")
    if graph:
        nodes = graph.users_nodes(_simulators_nodes(evidence))
        lines.append(f"Other nodes in sight: {first_few(nodes, 8) or 'none'}.")
        if chosen and (wall := sorted(name for name, follows in graph.sim_time.items() if not follows)):
            lines.append(f"On wall time: {first_few(wall, 8)}.")
    return lines


def _title(simulator: SimulatorFacts) -> str:
    return f"The world {simulator.world} (process {simulator.surroundings.pid})"


def _describe(simulator: SimulatorFacts) -> Iterator[str]:
    carried = counted(sum(each.carried for each in simulator.topics), "topic")
    state = f"{'is paused' if simulator.paused else 'runs'} at {simulator.time:.1f} s"
    yield f"{_title(simulator)} {state}, with {carried} and {'the' if simulator.clock else 'no'} clock in ROS."
    if commands := [each.name for each in simulator.topics if each.command and not each.carried]:
        yield f"No bridge carries commands to {first_few(commands, 5)}."
    if any(each.surroundings.range == "LOCALHOST" for each in simulator.participants):
        yield "Its discovery range is LOCALHOST, so nodes on other machines or in containers do not see it."


def _simulators_nodes(evidence: SetupEvidence) -> set[str]:
    return {name for each in evidence.simulators for name in each.nodes}


def _meant(evidence: SetupEvidence) -> list[SimulatorFacts]:
    """Return the simulators that this terminal can meet, or else the one that it comes nearest to."""
    here, simulators = evidence.here, evidence.simulators
    met = [each for each in simulators if any(in_reach(here, one.surroundings) for one in each.participants)]
    return met or sorted(simulators, key=lambda each: len(barriers_to(here, each) + other_partition(here, each)))[:1]


def _missing_simulator(evidence: SetupEvidence) -> Iterator[SetupProblem]:
    """Report a simulator whose socket is in another folder, or else the stand-ins that wait for none."""
    here, answering = evidence.here, {each.surroundings.pid for each in evidence.simulators}
    near = [each for each in evidence.processes if each.surroundings.network == here.network]
    name = "XDG_RUNTIME_DIR"
    unheard = [
        each.surroundings
        for each in near
        if each.role in ("simulator", "stand-in") and each.surroundings.pid not in answering
    ]
    astray = {each.variables.get(name, "") for each in unheard if each.domain == here.domain}
    astray -= {here.variables.get(name, "")}
    for value in sorted(astray):
        remedy = f"Export {name}={value} here." if value else f"Unset {name} here."
        yield SetupProblem("partition", f"Some of the stand-ins have another {name}, and so are not found.", remedy)
    waiting = [each for each in near if each.role == "stand-in"]
    started = any(each.gazebo for each in evidence.simulators) or any(each.role == "simulator" for each in near)
    if waiting and not (started or astray):
        text = f"No simulator runs in Gazebo's place, so there is none for {first_few(waiting, 3)}."
        yield SetupProblem("no_simulator", text, "Start one, or read in your launch's output why it has ended.")


def _of_simulator(evidence: SetupEvidence, simulator: SimulatorFacts) -> Iterator[SetupProblem]:
    here, graph, processes = evidence.here, evidence.graph, evidence.processes
    barriers = barriers_to(here, simulator)
    uses_gazebo = simulator.gazebo and (evidence.stand_ins or partition(here.variables))
    if uses_gazebo and all(each.kind != "network" for each in barriers):
        barriers += other_partition(here, simulator)
    strays = list(discovery_checks.stray_processes(here, simulator, evidence.simulators, processes))
    if graph and not any(each.kind == "middleware" for _, found in strays for each in found):
        strays += discovery_checks.foreign_nodes(graph, simulator)
    yield from discovery_checks.with_subjects([(TERMINAL, barriers), *strays])
    if not simulator.participants:
        classic = simulator.gazebo == "Classic"
        remedy = "Start it with gazebo_ros's launch file." if classic else "Start ros_gz_bridge under the stand-ins."
        yield SetupProblem(
            "no_bridge", f"Nothing of the world {simulator.world} is in ROS, since no bridge is connected.", remedy
        )
    yield from time_checks.paused(simulator)
    yield from topic_checks.unmatched_names(simulator)
    yield from topic_checks.loose_ends(simulator, graph or Graph())
    if graph:
        yield from discovery_checks.unseen(here, simulator, graph, processes)
        yield from topic_checks.mismatched_endpoints(simulator, graph)
        yield from time_checks.on_wall_time(simulator, graph)
