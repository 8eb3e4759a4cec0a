"""Runs one trial of a scenario: its events, its controllers and its expectations."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.experiments.running.jobs import describe, failure_of
from bandstand.experiments.running.timeout import time_limit
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.experiments.scenarios.events import Events
from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Rule
from bandstand.experiments.scenarios.expectations.contacts import NeverTouches, collision_names
from bandstand.experiments.scenarios.results import Result, ScenarioTrial, Status, Verdict
from bandstand.experiments.scenarios.setup import ScenarioWorld, TrialSetup
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.experiments.scenarios.timeline import Timeline, located
from bandstand.formats.documents import parse
from bandstand.geometry.pose import Array
from bandstand.messages import Image, PointCloud2
from bandstand.support.arguments import brief
from bandstand.support.errors import Error, InputError

if TYPE_CHECKING:
    from bandstand.experiments.scenarios.controllers.nodes import Nodes

SAMPLES = 100
"""How many times the motion is sampled after the start, for the fingerprint and for comparing simulators."""
MOST_TRACKED = 64


@dataclass(frozen=True, slots=True)
class TrialRun:
    """A trial's result, with the motion by which a sweep compares simulators."""

    result: Result
    track: Array
    """A row for each sample: the time, and x, y and z of each link that is followed."""


def judge_context(world: ScenarioWorld, setup: TrialSetup, timeline: Timeline) -> JudgeContext:
    """Return what the judges of one trial work with."""
    controllers, process = setup.scenario.controllers, setup.scenario.process
    robot = setup.robots[0] if len(setup.robots) == 1 else None
    kind = "launch" if setup.nodes else process.kind if process else "python" if controllers else None
    removes = any(event.remove for event in setup.scenario.events)
    return JudgeContext(timeline, world.code, robot, kind, removes, setup.scenario.engine)


def run_trial(
    world: ScenarioWorld, trial: ScenarioTrial, *, recording: Path | None = None, log: Path | None = None
) -> TrialRun:
    """Run a trial. `recording` is an MCAP file to write, and `log` takes what a launch or a controller prints."""
    with ExitStack() as opened:
        try:
            setup = opened.enter_context(world.set_for(trial, log=log))
        except Error as error:
            if not world.scenario.launch:  # any other world has been through a dry run
                raise
            fault = _is_the_tests_fault(world.scenario, error)
            lost = Result(status=failure_of(error), seed=trial.seed, message=describe(error), inconclusive=fault)
            return TrialRun(lost, np.zeros((0, 1)))
        scenario, sim = setup.scenario, setup.sim
        timeline = Timeline(sim, scenario.duration)
        opened.callback(timeline.close)
        sim.runtime.jump_watchers.append(timeline.plan_again)
        opened.callback(sim.runtime.jump_watchers.remove, timeline.plan_again)
        if recording:
            opened.callback(_record(sim, scenario, recording).close)
        context = judge_context(world, setup, timeline)
        judging, sampler = _Judging(scenario, context), _MotionSampler(sim, setup.robots)
        status: Status | None = None
        message, measures, nodes, inconclusive = "", {}, None, False
        with time_limit(scenario.time_limit, {"parameters": setup.drawn}) as stopwatch:
            try:
                if setup.nodes and not any(event.spawn for event in scenario.events):
                    check_contact_names(scenario, context, collision_names(sim.runtime.layout).values())
                Events(timeline, others_listen=bool(scenario.controller)).plan(scenario.events)
                for controller in scenario.controllers:
                    _plan_function(world, controller, timeline, scenario.duration)
                judging.plan()
                timeline.every(SAMPLES / scenario.duration, sampler.sample, 0, scenario.duration)
                nodes = _nodes_of(setup, timeline, log, opened)
                _run(scenario, context, nodes, log)
                if sim.runtime.failure:  # only the controller was told, in the answer to a request
                    raise sim.runtime.failure
                measures = measure(scenario, timeline)
            except (Exception, SystemExit) as error:
                status, message = failure_of(error), describe(error)
                inconclusive = _is_the_tests_fault(scenario, error)
                world.discard()
            wall = stopwatch.seconds
        broke_off = status is not None
        verdicts = (*_goal_verdicts(scenario, nodes, broke_off=broke_off), *judging.verdicts(broke_off=broke_off))
        result = Result(
            status=status or ("passed" if all(each.passed for each in verdicts) else "failed"),
            seed=trial.seed,
            message=message,
            verdicts=() if inconclusive else verdicts,
            parameters=setup.drawn,
            measures=measures,
            time=sim.time,
            fingerprint=sampler.digest.hexdigest()[:16],
            wall=wall,
            ros=_facts(nodes, inconclusive=inconclusive),
            inconclusive=inconclusive,
        )
        return TrialRun(result, np.array(sampler.rows))


def check_contact_names(scenario: Scenario, context: JudgeContext, collisions: Collection[str]) -> None:
    """Refuse a name in ``never_touches`` that matches none of the collisions that the run ever has."""
    for rule in (each.rule for each in scenario.expect):
        if isinstance(rule, NeverTouches):
            with located(rule.source):
                rule.check_names(context, collisions)


def measure(scenario: Scenario, timeline: Timeline) -> dict[str, float | None]:
    """Return the present value of each signal that the scenario lists under ``measure``."""
    values = {}
    for name, entry in scenario.measure.items():
        with located(entry.source):
            value = timeline.signals.reader(signal := parse(entry, str, repr(name)))()
            if not isinstance(value, Real | None):
                raise InputError(f"{signal} is not one number. Name a part of it, as in 'rover.position.x'.")
        values[name] = None if value is None else float(value)
    return values


def _record(sim: Simulation, scenario: Scenario, path: Path) -> Any:
    from bandstand.recording.recorder import record

    bulky = [name for name, topic in sim.topics.items() if topic.type in (Image, PointCloud2)]
    skip = bulky if scenario.record is None else []
    return record(sim, path, topics=scenario.record, skip=skip, notes={"scenario": scenario.title}, force=True)


def _plan_function(world: ScenarioWorld, controller: ControllerSpec, timeline: Timeline, duration: float) -> None:
    if (function := controller.python) is None:
        return
    call = world.code.caller(function, timeline.sim, controller.options)

    def turn() -> None:
        try:
            if isinstance(commands := call(), Mapping):
                for change in timeline.signals.commands(commands):
                    change()
            elif commands is not None:
                raise InputError(f"{function.name} must return signals with values, or None, not {brief(commands)}.")
        except InputError as error:
            raise InputError(f"in {function.name}: {error}", function.source) from None

    timeline.every(controller.rate, turn, 0, duration)


def _nodes_of(setup: TrialSetup, timeline: Timeline, log: Path | None, opened: ExitStack) -> "Nodes | None":
    """Return the ROS nodes of a trial, if it has any. Those of a controller are started here."""
    scenario, sim, process = setup.scenario, setup.sim, setup.scenario.process
    if setup.nodes or not (process and process.ros2):
        return setup.nodes
    from bandstand.experiments.scenarios.controllers.ros2 import controlling

    facts: dict[str, object] = {"seed": sim.seed, "duration": round(timeline.end * sim.step_size, 9)}
    started = controlling(sim, process, scenario.folder, facts, scenario.goals, scenario.map_origin, log)
    return opened.enter_context(started)


def _run(scenario: Scenario, context: JudgeContext, nodes: "Nodes | None", log: Path | None) -> None:
    if nodes:
        nodes.run(context, scenario.earliest_end)
    elif scenario.process:
        from bandstand.experiments.scenarios.controllers.lockstep import run_in_lockstep

        run_in_lockstep(context.timeline, scenario.process, scenario.folder, log)
    else:
        context.timeline.sim.step(context.timeline.end)


def _facts(nodes: "Nodes | None", *, inconclusive: bool) -> dict[str, Any]:
    """Return how a run with nodes went. One that is inconclusive does not repeat."""
    facts = asdict(nodes.report()) if nodes else {}
    if facts and inconclusive:
        facts |= {"repeatable": False, "doubt": facts["doubt"] or "the nodes were late"}
    return facts


def _is_the_tests_fault(scenario: Scenario, error: BaseException) -> bool:
    if not scenario.has_nodes:
        return False
    from bandstand.bridges.ros2.node_lockstep import NodeError

    return isinstance(error, NodeError)


def _goal_verdicts(scenario: Scenario, nodes: "Nodes | None", *, broke_off: bool) -> Iterator[Verdict]:
    for name, goal in zip(scenario.verdict_names, nodes.sender.goals if nodes and nodes.sender else (), strict=False):
        if goal.judgement and not (broke_off and goal.judgement.passed):
            yield Verdict(name=name, line=goal.spec.source.line, expected=goal.expected, **goal.judgement._asdict())


class _Judging:
    """Makes each expectation's judge when its time comes, and gathers the verdicts."""

    def __init__(self, scenario: Scenario, context: JudgeContext) -> None:
        self._scenario, self._context = scenario, context
        self._rules = [each.rule for each in scenario.expect]
        self._judges: dict[int, Judge] = {}

    def plan(self) -> None:
        timeline = self._context.timeline
        for index, rule in enumerate(self._rules):
            timeline.every(
                rule.sampling(), partial(self._look, index, rule), rule.start, rule.ending(self._scenario.duration)
            )

    def _look(self, index: int, rule: Rule) -> bool | None:
        try:
            if index not in self._judges:
                self._judges[index] = rule.judge_in(self._context)
            return self._judges[index].look()
        except InputError:
            with located(rule.source):
                raise

    def verdicts(self, *, broke_off: bool) -> tuple[Verdict, ...]:
        """Of a run that broke off, only failures that were already certain count."""
        found, names = [], self._scenario.expectation_names
        for index, rule in enumerate(self._rules):
            if broke_off and not (rule.lasting_failure and index in self._judges):
                continue
            if index not in self._judges:
                raise Error("the run ended before this was checked.", rule.source)
            judge, line = self._judges[index], self._scenario.expect[index].source.line
            verdict = Verdict(name=names[index], line=line, expected=judge.expected, **judge.judge()._asdict())
            if not (broke_off and verdict.passed):
                found.append(verdict)
        return tuple(found)


class _MotionSampler:
    """Digests the poses of all links, and keeps the positions of those that can move: the robots' first."""

    def __init__(self, sim: Simulation, robots: list[str]) -> None:
        self._sim, self.digest = sim, hashlib.sha256()
        self.rows: list[Array] = []
        moving = [each.name for each in sim.runtime.layout.links if not sim.link(each.name).static]
        self._followed = sorted(moving, key=lambda name: name.partition("::")[0] not in robots)[:MOST_TRACKED]

    def sample(self) -> None:
        runtime = self._sim.runtime
        positions, quaternions = runtime.engine.link_poses()
        self.digest.update(positions.tobytes() + quaternions.tobytes())
        padded = np.vstack((positions, np.full(3, np.nan)))  # for links that have been removed
        followed = padded[[runtime.layout.link_index.get(name, -1) for name in self._followed]]
        self.rows.append(np.append(self._sim.time, followed))
