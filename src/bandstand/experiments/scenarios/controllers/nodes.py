"""`Nodes`: the ROS 2 nodes of one trial, in a domain of their own on loopback, and the run in lock-step with them."""

import os
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from bandstand.bridges.node_clocks import NodeClocks, share_clock
from bandstand.bridges.node_timers import reporting_timers
from bandstand.bridges.ros2.node import RosNode
from bandstand.bridges.ros2.node_lockstep import NodeError, NodeLockstep, NodeReport
from bandstand.bridges.ros2.transport import Discovery
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.experiments.scenarios.controllers.process import Process
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.experiments.scenarios.expectations.base import JudgeContext
from bandstand.experiments.scenarios.goals.sending import GoalSender
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.geometry.pose import Pose
from bandstand.support.errors import Error

_DOMAINS = range(101, 0, -1)
"""Higher ones have their ports among those that Linux hands out by itself."""
_LEADING_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
_CHUNK, _LOOK_PERIOD = 0.1, 0.005
"""The simulated seconds between two looks at the process, and the wall seconds between two before time starts."""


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


def isolating(spec: ControllerSpec, domain: int) -> dict[str, str | None]:
    """Return the variables that keep nodes to a domain on loopback. None stands for one that must not be set."""
    variables: dict[str, str | None] = dict.fromkeys(_LEADING_OUT)
    variables |= {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if spec.env.get("ROS_DISTRO", os.environ.get("ROS_DISTRO")) == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables


def timing(spec: ControllerSpec, variables: Mapping[str, str]) -> AbstractContextManager[dict[str, str]]:
    """Return a context that yields what to add to the nodes' `variables`, to pace them or learn their timers."""
    environment = {**os.environ, **spec.env, **variables}
    return share_clock(environment) if spec.pace_nodes else nullcontext(reporting_timers(environment))


class Nodes:
    """Make it before the simulation's own nodes, which then pass through its lock-step, and then call `follow`.

    It takes what `timing` has yielded as `timed`.

    Attributes:
        sender: What sends the scenario's goals, if it has any.
        doubt: A further reason for which the run may not repeat.
        awaits_discovery: Whether time also waits for the nodes to meet, as it must where not all of them are named.
        has_left: Says whether the nodes have ended the simulator that they think they have.
    """

    def __init__(self, sim: Simulation, spec: ControllerSpec, timed: Mapping[str, str]) -> None:
        self.sim, self._spec = sim, spec
        answers = {absolute(command): absolute(sensed) for command, sensed in spec.answers.items()}
        self._lockstep = NodeLockstep(
            sim,
            clock_rate=spec.clock_rate,
            patience=spec.patience,
            answers=answers,
            clocks=NodeClocks(timed) if spec.pace_nodes else None,
        )
        self._report: NodeReport | None = None
        self.sender: GoalSender | None = None
        self.doubt, self.awaits_discovery = "", False
        self.has_left: Callable[[], bool] = lambda: False

    def follow(
        self, process: Process, domain: int, goals: Sequence[GoalSpec], map_origin: Pose, lacking: Callable[[], str]
    ) -> None:
        """Have time wait for a process, and for the server of the first of some goals.

        `lacking` says what else it has yet to do, as in "spawn a robot", or returns an empty text.
        """
        self._process, self._lacking, settling = process, lacking, self._lockstep.settling
        settling.ready, settling.awaits_discovery = self._have_appeared, self.awaits_discovery or bool(goals)
        if goals:
            self.sender = GoalSender(self.sim, goals, map_origin, Discovery(domain=domain), self._lockstep)
        self.sim.runtime.control.rate = self._spec.speed or (None if self._spec.pace_nodes else 1.0)
        self._lockstep.watch(process.pid)

    def topics_in_use(self) -> set[str]:
        """Return the simulation's topics to which the nodes subscribe or publish, by their names in ROS."""
        return {topic for node in self._own_nodes() for topic in node.topics_in_use()}

    def wait_until_ready(self) -> None:
        """Serve the nodes at time zero, until time may start."""
        with self._quoting_the_process():
            while not self._lockstep.is_open():
                self.sim.runtime.control.attend(_LOOK_PERIOD)

    def run(self, context: JudgeContext, earliest_end: Callable[[float], float]) -> None:
        """Run in lock-step to the end, which `earliest_end` gives from the time at which the last goal has ended."""
        sim, timeline, control = self.sim, context.timeline, self.sim.runtime.control
        sim.runtime.jump_watchers.append((resets := list[int]()).append)
        if self.sender:
            self.sender.begin(context)
        with self._quoting_the_process():
            while sim.steps < timeline.end and not resets:
                sim.step(min(timeline.end - sim.steps, max(round(_CHUNK / sim.step_size), 1)))
                self._check_process()
                if control.interrupted:
                    raise self._process.failure("a node told the simulation to quit")
                if self.sender and (ended := self.sender.ended_at()) is not None:
                    timeline.end_early(earliest_end(ended))
            if resets:
                raise self._process.failure("a node reset the simulation, and a scenario is one run")
            self._report = self._lockstep.finish()
            if self.sender:
                self.sender.finish()

    def report(self) -> NodeReport:
        """Return how the run has gone."""
        report = self._report or self._lockstep.report()
        doubt = report.doubt or self.doubt or (self.sender.doubt() if self.sender else "")
        return replace(report, repeatable=not doubt, doubt=doubt)

    def close(self) -> None:
        """Send no more goals, and let time pass freely."""
        if self.sender:
            self.sender.close()
        self._lockstep.close()

    @contextmanager
    def _quoting_the_process(self) -> Iterator[None]:
        try:
            yield
        except NodeError as error:
            if error.source.line:
                raise
            raise self._process.failure(error.message.rstrip("."), NodeError) from None

    def _check_process(self) -> None:
        self._process.has_finished()
        if self.has_left():
            raise self._process.failure("the launch has ended Gazebo's server")

    def _have_appeared(self) -> bool:
        self._check_process()
        wanted, goal = {absolute(topic) for topic in self._spec.wait_for}, self.sender and self.sender.awaited()
        lacking = self._lacking()
        if not lacking and wanted and (unused := wanted - self.topics_in_use()):
            lacking = f"subscribe or publish to {', '.join(sorted(unused))}"
        if not lacking and self.sender and goal:
            hint = self.sender.hint(goal) if self._process.is_late() else ""
            lacking = f"{'subscribe to' if goal.spec.publish else 'serve'} {goal.request.name}. {hint}".rstrip(". ")
        if lacking:
            self._process.still_starting(lacking, NodeError)
        return not lacking

    def _own_nodes(self) -> list[RosNode]:
        return [each for each in self.sim.runtime.control.companions if isinstance(each, RosNode)]
