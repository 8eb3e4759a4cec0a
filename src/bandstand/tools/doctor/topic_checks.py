"""Checks of the topics between a simulator and the nodes that can meet it: their names, types and QoS."""

from collections.abc import Iterator
from itertools import product

from bandstand.bridges.facts import SimulatorFacts, TopicFacts
from bandstand.bridges.ros2.type_mappings import OTHER_FORM
from bandstand.support.errors import suggest
from bandstand.tools.doctor.graph import Graph, GraphEndpoint
from bandstand.tools.doctor.problems import SetupProblem

_TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_NO_DEADLINE = 1e9
"""Middlewares give the lack of a deadline as 0, or as some number of seconds above this."""


def unmatched_names(simulator: SimulatorFacts) -> Iterator[SetupProblem]:
    """Report each bridged topic that the simulation lacks."""
    names = list(dict.fromkeys(each.name for each in simulator.topics))
    for each in dict.fromkeys(simulator.unmatched):
        if each.clock:
            remedy = f"Bridge /clock or /world/{simulator.world}/clock."
        else:
            remedy = suggest(each.name, names) if names else "It has no topic at all, so spawn the robot."
        place = f" ({each.place})" if each.place else ""
        yield SetupProblem(
            "unmatched", f"The bridged name {each.name}{place} matches no topic of the simulation.", remedy
        )


def mismatched_endpoints(simulator: SimulatorFacts, graph: Graph) -> Iterator[SetupProblem]:
    """Report each publisher and subscription, one of them the simulator's, that ROS does not connect."""
    own = simulator.nodes
    for name, topic in graph.topics.items():
        for sender, hearer in product(topic.publishers, topic.subscriptions):
            if (sender.node in own) == (hearer.node in own):
                continue
            sends, hears = (
                f"the simulator's {end.node}" if end.node in own else f"the node {end.node}" for end in (sender, hearer)
            )
            start = f"On {name}, {sends}"
            if sender.type != hearer.type:
                ours, theirs = (sender, hearer) if sender.node in own else (hearer, sender)
                text = f"{start} publishes {sender.type}, but {hears} takes {hearer.type}."
                yield SetupProblem("type", text, _type_remedy(ours, theirs))
            elif clash := _qos_clash(sender, hearer):
                offer, demand, remedy = clash
                yield SetupProblem("qos", f"{start} publishes {offer}, but {hears} asks for {demand}.", remedy)


def _type_remedy(ours: GraphEndpoint, theirs: GraphEndpoint) -> str:
    remedy = f"Have {theirs.node} use {ours.type}"
    if {ours.type, theirs.type} == set(_TWISTS):
        stamped = str(ours.type.endswith("Stamped")).lower()
        remedy += f" (Nav2's enable_stamped_cmd_vel: {stamped}, or teleop's stamped:={stamped})"
    return f"{remedy}, or change the type where the topic is bridged."


def _qos_clash(sender: GraphEndpoint, hearer: GraphEndpoint) -> tuple[str, str, str] | None:
    """Return what is offered, what is asked and the remedy, if a subscription asks for more than is offered."""
    if hearer.reliable and not sender.reliable:
        return "best effort", "reliable delivery", "Make the subscription best effort, or the publisher reliable."
    if hearer.latched and not sender.latched:
        remedy = "Make the subscription volatile, or the publisher transient local."
        return "as volatile", "transient local durability", remedy
    if 0 < hearer.deadline < min(sender.deadline or _NO_DEADLINE, _NO_DEADLINE):
        remedy = "Take the deadline out of the subscription, or give the publisher one that is no longer."
        return "with no such promise", f"a deadline of {hearer.deadline:g} s", remedy
    return None


def loose_ends(simulator: SimulatorFacts, graph: Graph) -> Iterator[SetupProblem]:
    """Report the topics of nodes that lead nowhere, where the simulation has one that seems meant."""
    own, reported = simulator.nodes, set()
    loose = list(_without_peers(graph))
    for name, end, command in loose:
        if end.node in own:
            continue
        start = f"The node {end.node} {'publishes' if command else 'waits for'} {name}"
        start += f", which nobody {'hears' if command else 'publishes'}"
        ours = (
            other
            for other, its, publishes in loose
            if its.node in own and publishes != command and _alike(name, end.type, other, its.type)
        )
        unbridged = (each for each in _unbridged(simulator) if each.command == command)
        if meant := next((each for each in unbridged if _alike(name, end.type, each.name, each.type)), None):
            reported.add(meant)
            text = f"{start}, since no bridge carries the simulation's {meant.name}."
            yield SetupProblem("unbridged", text, _bridging(meant, name, end.type))
        elif other := next(ours, None):
            text = f"{start}, while the simulator {'listens' if command else 'publishes'} on {other}."
            yield SetupProblem("name", text, f"Remap it with '--ros-args -r {name}:={other}'.")
    drives = [each for each in simulator.topics if each.command and each.type in _TWISTS]
    if simulator.participants and drives and all(each in _unbridged(simulator) for each in drives):
        for each in (each for each in drives if each not in reported):
            text = f"No bridge carries commands to {each.name}, so no node can drive the robot."
            yield SetupProblem("unbridged", text, _bridging(each, each.name, each.type))


def _without_peers(graph: Graph) -> Iterator[tuple[str, GraphEndpoint, bool]]:
    """Yield the endpoints that no other node answers, each with its topic and whether it publishes."""
    for name, topic in graph.topics.items():
        for ends, peers in ((topic.publishers, topic.subscriptions), (topic.subscriptions, topic.publishers)):
            for end in ends if name.rpartition("/")[2] not in ("clock", "parameter_events", "rosout") else ():
                if all(peer.node == end.node for peer in peers):
                    yield name, end, ends is topic.publishers


def _unbridged(simulator: SimulatorFacts) -> list[TopicFacts]:
    return [each for each in simulator.topics if simulator.gazebo and not each.carried]


def _alike(name: str, kind: str, other_name: str, other_kind: str) -> bool:
    return name.rpartition("/")[2] == other_name.rpartition("/")[2] and other_kind in (kind, OTHER_FORM.get(kind))


def _bridging(topic: TopicFacts, name: str, kind: str) -> str:
    direction = "ROS_TO_GZ" if topic.command else "GZ_TO_ROS"
    return (
        f"Bridge it, with gz_topic_name {topic.name}, ros_topic_name {name}, the type {kind} and direction {direction}."
    )
