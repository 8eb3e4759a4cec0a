"""Checks of simulated time: that it runs, that it has one source in ROS, and that nodes follow it."""

from collections.abc import Collection, Iterator

from bandstand.bridges.facts import SimulatorFacts
from bandstand.messages.definitions import definitions_of
from bandstand.support.errors import InputError
from bandstand.support.phrases import first_few, in_words
from bandstand.tools.doctor.graph import Graph, Topic
from bandstand.tools.doctor.problems import SetupProblem


def paused(simulator: SimulatorFacts) -> Iterator[SetupProblem]:
    """Report a paused world, with the way to start it that goes with its Gazebo."""
    if not simulator.paused:
        return
    if simulator.gazebo == "gz-sim":
        remedy = "Press play in the viewer, or start it with -r among gz_args."
    else:
        remedy = "Press play in the viewer, or run 'ros2 service call /unpause_physics std_srvs/srv/Empty'."
    text = f"The world {simulator.world} is paused at {simulator.time:g} s, so nothing moves and no sensor publishes."
    yield SetupProblem("paused", text, remedy)


def clocks(simulator: SimulatorFacts | None, graph: Graph, simulators: Collection[str]) -> Iterator[SetupProblem]:
    """Report a clock with several publishers, and one with none for which nodes wait. `simulators` are nodes."""
    clock = graph.topics.get("/clock", Topic())
    if len(clock.publishers) > 1:
        nodes = in_words(sorted(each.node for each in clock.publishers))
        remedy = "Keep one, and end the other bridge of the clock, simulator or 'ros2 bag play --clock'."
        yield SetupProblem("two_clocks", f"/clock is published by {nodes}, so time jumps back and forth.", remedy)
    listening = {each.node for each in clock.subscriptions}
    waiting = [name for name in graph.users_nodes(simulators) if graph.sim_time.get(name, name in listening)]
    if waiting and not clock.publishers:
        if not simulator:
            remedy = "Start a simulator, or set use_sim_time to false."
        elif simulator.clock:
            remedy = "The simulator's clock is out of reach or has another name in ROS, so mend that."
        elif simulator.gazebo == "Classic":
            remedy = "Start gzserver with -s libgazebo_ros_init.so."
        else:
            remedy = "Add '/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock' to a parameter_bridge."
        yield SetupProblem(
            "no_clock", f"Nobody publishes /clock, so time stands still for {first_few(waiting, 5)}.", remedy
        )


def on_wall_time(simulator: SimulatorFacts, graph: Graph) -> Iterator[SetupProblem]:
    """Report the nodes that keep wall time, and whose stamps meet the simulator's."""
    stamping = [
        name for name, follows in graph.sim_time.items() if not follows and _uses_stamps(name, simulator, graph)
    ]
    if stamping and simulator.clock:
        yield SetupProblem(
            "use_sim_time",
            f"use_sim_time is false in {first_few(sorted(stamping), 8)}, whose stamps and transforms will not agree "
            "with the simulator's.",
            "Launch with use_sim_time:=true, or give each node '--ros-args -p use_sim_time:=true'.",
        )


def _uses_stamps(node: str, simulator: SimulatorFacts, graph: Graph) -> bool:
    """A keyboard's teleop has no use for the clock, and robot_state_publisher only copies the stamps that it gets."""
    own = simulator.nodes
    publishes = {name: each for name, each in graph.topics.items() if node in {end.node for end in each.publishers}}
    if {"robot_description", "tf"} <= {name.rpartition("/")[2] for name in publishes}:
        return False
    for name, topic in graph.topics.items():
        for ends, peers in ((topic.publishers, topic.subscriptions), (topic.subscriptions, topic.publishers)):
            kinds = [end.type for end in ends if end.node == node]
            if kinds and (name.endswith("/tf") or (any(peer.node in own for peer in peers) and _stamped(kinds[0]))):
                return True
    return False


def _stamped(kind: str) -> bool:
    try:
        return any(each.name == "header" for each in definitions_of(kind)[kind].fields)
    except InputError:  # a type of the user's own
        return False
