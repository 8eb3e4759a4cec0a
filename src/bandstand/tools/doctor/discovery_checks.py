"""Checks of whether this terminal and this user's nodes can meet a simulator at all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bandstand.bridges.facts import SimulatorFacts, Surroundings
from bandstand.bridges.relay.surroundings import CONFIGURATIONS, PARTITIONS, partition
from bandstand.support.phrases import first_few, in_words
from bandstand.tools.doctor.graph import Graph, family
from bandstand.tools.doctor.problems import SetupProblem
from bandstand.tools.doctor.processes import RunningProcess

TERMINAL = "This terminal"

_WHERE = "{where}"
"""Stands in a remedy for the place of the change, until the subject is known."""
_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def barriers(ours: Surroundings, simulator: Surroundings, party: str = "the simulator") -> list[SetupProblem]:
    """Return what keeps a process from one of a simulator's, which `party` names. Each text lacks its subject."""
    found = []
    if ours.network != simulator.network and {ours.range, simulator.range} != {"SUBNET"}:
        text = f"is in another network namespace than {party}, and discovery does not leave it"
        remedy = f"Run both in one container or give it the host's network, or export {_RANGE}=SUBNET for both."
        found.append(SetupProblem("network", text, remedy))
    if ours.domain != simulator.domain:
        text = f"is in ROS domain {ours.domain}, but {party} is in domain {simulator.domain}"
        found.append(SetupProblem("domain", text, _alike("ROS_DOMAIN_ID", simulator.domain)))
    if "OFF" in (ours.range, simulator.range):
        text = "has discovery turned off" if ours.range == "OFF" else f"cannot find {party}, whose discovery is off"
        found.append(SetupProblem("range", text, f"Export {_RANGE}=LOCALHOST in place of OFF, and start it again."))
    elif ours.range != simulator.range and _humble_on_cyclone(ours) and _humble_on_cyclone(simulator):
        text = f"differs from {party} in ROS_LOCALHOST_ONLY, which on Humble keeps Cyclone's nodes apart"
        found.append(
            SetupProblem("range", text, _alike("ROS_LOCALHOST_ONLY", str(int(simulator.range == "LOCALHOST"))))
        )
    server, its_server = (each.variables.get("ROS_DISCOVERY_SERVER", "") for each in (ours, simulator))
    if bool(server) != bool(its_server) and "fastrtps" in (ours if server else simulator).middleware:
        text = f"uses {'a' if server else 'no'} discovery server, but {party} {'does not' if server else 'does'}"
        found.append(SetupProblem("discovery_server", text, _alike("ROS_DISCOVERY_SERVER", its_server)))
    release, its_release = (each.variables.get("ROS_DISTRO") for each in (ours, simulator))
    if release and its_release and release != its_release:
        text = f"is on ROS {release}, but {party} is on {its_release}, and releases do not work together"
        found.append(SetupProblem("release", text, "Source the same release for both."))
    return found + _other_middleware(ours.middleware, simulator.middleware, party)


def _other_middleware(ours: str, simulators: str, party: str) -> list[SetupProblem]:
    if not (ours and simulators) or family(ours) == family(simulators):
        return []
    lost = "nothing passes" if "zenoh" in ours + simulators else "services and actions get no answer"
    remedy = f"Export RMW_IMPLEMENTATION={simulators} {_WHERE}, or start the simulator with ROS sourced and on {ours}."
    return [SetupProblem("middleware", f"is on {ours}, but {party} is on {simulators}, so {lost}", remedy)]


def _humble_on_cyclone(process: Surroundings) -> bool:
    return process.variables.get("ROS_DISTRO") == "humble" and "cyclonedds" in process.middleware


def _alike(name: str, value: str) -> str:
    change = f"Export {name}={value}" if value else f"Unset {name}"
    return f"{change} {_WHERE}, or start the simulator with the same {name}."


def in_reach(ours: Surroundings, simulator: Surroundings) -> bool:
    """Whether two processes should see each other's nodes, as even those of different DDS vendors do."""
    one_protocol = not ours.middleware or ("zenoh" in ours.middleware) == ("zenoh" in simulator.middleware)
    return one_protocol and all(each.kind in ("middleware", "release") for each in barriers(ours, simulator))


def barriers_to(ours: Surroundings, simulator: SimulatorFacts) -> list[SetupProblem]:
    """Return the barriers to each of a simulator's participants. One that holds for them all is given once."""
    if not simulator.participants:
        return barriers(ours, simulator.surroundings)
    each = [barriers(ours, one.surroundings) for one in simulator.participants]
    common = [problem for problem in each[0] if all(problem in others for others in each)]
    return common + [
        replace(problem, remedy=f"Start {one.nodes[0]} again, with the same ROS settings as the simulator's others.")
        for one in simulator.participants
        for problem in barriers(ours, one.surroundings, f"the simulator's node {one.nodes[0]}")
        if problem.kind not in {shared.kind for shared in common}
    ]


def other_partition(ours: Surroundings, simulator: SimulatorFacts) -> list[SetupProblem]:
    """Return what keeps Gazebo's programs from a simulator's control socket. The text lacks its subject."""
    theirs = simulator.surroundings
    if ours.network != theirs.network:
        text = "is in another network namespace than the simulator, so Gazebo's programs do not find it"
        return [SetupProblem("partition", text, "Start them where the simulator runs.")]
    if partition(ours.variables) == partition(theirs.variables):
        return []
    name = next(each for each in PARTITIONS if _partition_by(each, ours) != _partition_by(each, theirs))
    value, its_value = (each.variables.get(name, "") for each in (ours, theirs))
    text = f"has {_stated(name, value)}, but the simulator has {_stated(name, its_value)}"
    return [SetupProblem("partition", f"{text}, so Gazebo's programs do not find it", _alike(name, its_value))]


def _partition_by(name: str, process: Surroundings) -> list[str]:
    return partition({name: process.variables.get(name, "")})


def _stated(name: str, value: str) -> str:
    return f"{name}={value}" if value else f"no {name}"


def with_subjects(parties: Sequence[tuple[str, Sequence[SetupProblem]]]) -> Iterator[SetupProblem]:
    """Make sentences of each party's barriers. Parties that share one share its sentence."""
    sharing: dict[SetupProblem, list[str]] = defaultdict(list)
    for name, problems in parties:
        for problem in dict.fromkeys(problems):
            sharing[problem].append(name)
    for problem, (first, *others) in sharing.items():
        also = f" (and the same goes for {first_few(others, 4)})" if others else ""
        subject, where = (first, "here") if first == TERMINAL else (f"The node {first}", "for that node")
        yield SetupProblem(problem.kind, f"{subject} {problem.text}{also}.", problem.remedy.replace(_WHERE, where))


def stray_processes(
    here: Surroundings,
    simulator: SimulatorFacts,
    running: Sequence[SimulatorFacts],
    processes: Sequence[RunningProcess],
) -> Iterator[tuple[str, list[SetupProblem]]]:
    """Yield the processes that reach none of the `running` simulators, each with its barriers to this `simulator`."""
    connected = {one.surroundings.pid for each in running for one in each.participants}
    for process in processes:
        ours = process.surroundings
        if ours.pid in connected or ours.network not in (here.network, simulator.surroundings.network):
            continue
        if process.role == "stand-in":
            if all(other_partition(ours, each) for each in running if each.gazebo):
                yield str(process), other_partition(ours, simulator) if simulator.gazebo else []
        elif process.role == "node" and not any(_belongs(ours, each) for each in running):
            yield str(process), barriers_to(ours, simulator)


def _belongs(ours: Surroundings, simulator: SimulatorFacts) -> bool:
    return any(not barriers(ours, each.surroundings) for each in simulator.participants)


def foreign_nodes(graph: Graph, simulator: SimulatorFacts) -> Iterator[tuple[str, list[SetupProblem]]]:
    """Yield the nodes of the graph with any barrier of middleware. It finds those of other machines and users."""
    middlewares = {family(each.surroundings.middleware) for each in simulator.participants}
    for node in graph.users_nodes(simulator.nodes) if len(middlewares) == 1 else ():
        yield node, _other_middleware(graph.middleware_of(node), min(middlewares), "the simulator")


def unseen(
    here: Surroundings, simulator: SimulatorFacts, graph: Graph, processes: Sequence[RunningProcess]
) -> Iterator[SetupProblem]:
    """Report a simulator's nodes that are not in the graph, although no setting that is understood keeps them out."""
    lost = [
        one for one in simulator.participants if in_reach(here, one.surroundings) and one.nodes[0] not in graph.nodes
    ]
    if not lost:
        return
    theirs = lost[0].surroundings.variables
    names = (*CONFIGURATIONS, "ROS_DISCOVERY_SERVER")
    if differing := [name for name in names if here.variables.get(name) != theirs.get(name)]:
        remedy = f"The two differ in {in_words(differing)}: make that the same."
    elif "zenoh" in here.middleware and not any(each.role == "router" for each in processes):
        remedy = "Start Zenoh's router with 'ros2 run rmw_zenoh_cpp rmw_zenohd'."
    elif "ROS_DISCOVERY_SERVER" in theirs:
        remedy = "Check that the discovery server is running, and export ROS_SUPER_CLIENT=true here to see all nodes."
    else:
        tuned = [name for name in CONFIGURATIONS if name in theirs]
        remedy = f"Check {in_words([*tuned, 'that no firewall or VPN blocks UDP between them'])}."
    nodes = first_few([one.nodes[0] for one in lost], 3)
    yield SetupProblem("unseen", f"The simulator is in this domain as {nodes}, but cannot be seen from here.", remedy)
