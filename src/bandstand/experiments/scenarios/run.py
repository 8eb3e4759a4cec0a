"""Runs one trial of a scenario: its events, its controllers and its expectations."""

import hashlib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.experiments.running.jobs import describe, failure_of
from bandstand.experiments.running.timeout import time_limit
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.experiments.scenarios.events import Events
from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Rule
from bandstand.experiments.scenarios.results import Result, ScenarioTrial, Status, Verdict
from bandstand.experiments.scenarios.setup import ScenarioWorld, TrialSetup
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.experiments.scenarios.timeline import Timeline, located
from bandstand.formats.documents import parse
from bandstand.geometry.pose import Array
from bandstand.messages import Image, PointCloud2
from bandstand.support.arguments import brief
from bandstand.support.errors import Error, InputError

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
    kind = process.kind if process else "python" if controllers else None
    removes = any(event.remove for event in setup.scenario.events)
    return JudgeContext(timeline, world.code, robot, kind, removes, setup.scenario.engine)


def run_trial(
    world: ScenarioWorld, trial: ScenarioTrial, *, recording: Path | None = None, log: Path | None = None
) -> TrialRun:
    """Run a trial. `recording` is an MCAP file to write, and `log` takes what a controller's process prints."""
    with world.set_for(trial) as setup, ExitStack() as opened:
        scenario, sim = setup.scenario, setup.sim
        timeline = Timeline(sim, scenario.duration)
        opened.callback(timeline.close)
        sim.runtime.jump_watchers.append(timeline.plan_again)
        opened.callback(sim.runtime.jump_watchers.remove, timeline.plan_again)
        if recording:
            opened.callback(_record(sim, scenario, recording).close)
        judging, sampler = _Judging(scenario, judge_context(world, setup, timeline)), _MotionSampler(sim, setup.robots)
        status: Status | None = None
        message, measures, nodes = "", {}, {}
        with time_limit(scenario.time_limit, {"parameters": setup.drawn}) as stopwatch:
            try:
                Events(timeline, others_listen=bool(scenario.controller)).plan(scenario.events)
                for controller in scenario.controllers:
                    _plan_function(world, controller, timeline, scenario.duration)
                judging.plan()
                timeline.every(SAMPLES / scenario.duration, sampler.sample, 0, scenario.duration)
                nodes = _run(scenario, timeline, log)
                if sim.runtime.failure:  # only the controller was told, in the answer to a request
                    raise sim.runtime.failure
                measures = measure(scenario, timeline)
            except (Exception, SystemExit) as error:
                status, message = failure_of(error), describe(error)
                world.discard()
            wall = stopwatch.seconds
        verdicts = judging.verdicts(broke_off=status is not None)
        result = Result(
            status=status or ("passed" if all(each.passed for each in verdicts) else "failed"),
            seed=trial.seed,
            message=message,
            verdicts=verdicts,
            parameters=setup.drawn,
            measures=measures,
            time=sim.time,
            fingerprint=sampler.digest.hexdigest()[:16],
            wall=wall,
            ros=nodes,
        )
        return TrialRun(result, np.array(sampler.rows))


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


def _run(scenario: Scenario, timeline: Timeline, log: Path | None) -> dict[str, Any]:
    """Run to the end, and return how it went with ROS nodes, if it had any."""
    sim, process = timeline.sim, scenario.process
    if process is None:
        sim.step(timeline.end)
    elif process.lockstep:
        from bandstand.experiments.scenarios.controllers.lockstep import run_in_lockstep

        run_in_lockstep(timeline, process, scenario.folder, log)
    else:
        from bandstand.experiments.scenarios.controllers.ros2 import run_with_ros2

        return asdict(run_with_ros2(sim, timeline.end, process, scenario.folder, log))
    return {}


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
