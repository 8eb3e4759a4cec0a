"""Finds what is wrong with a scenario, and which files it reads, without running it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bandstand.core.simulation import Simulation
from bandstand.experiments.scenarios.controllers.process import command_files
from bandstand.experiments.scenarios.events import Events
from bandstand.experiments.scenarios.expectations.contacts import collision_names
from bandstand.experiments.scenarios.expectations.functions import Holds
from bandstand.experiments.scenarios.inputs import noting_reads
from bandstand.experiments.scenarios.results import ScenarioTrial
from bandstand.experiments.scenarios.run import check_contact_names, judge_context, measure
from bandstand.experiments.scenarios.setup import ScenarioWorld, check_loading, held_by
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.experiments.scenarios.timeline import Action, Timeline, located
from bandstand.recording.provenance import described_files
from bandstand.support.errors import Finding, Findings, InputError, Source
from bandstand.support.file_guard import note_inputs


@dataclass(frozen=True, slots=True)
class DryRun:
    """What a dry run found: the findings, the parameters that are drawn, and the files that are read."""

    findings: list[Finding]
    drawn: list[str]
    """The full names of the parameters that are drawn."""
    files: list[Path]


def dry_run(world: ScenarioWorld, changes: Mapping[str, Any], *, list_files: bool = False) -> DryRun:
    """Carry out every event at time zero, and set each expectation up where it would begin among them.

    A scenario's launch is not started, so the names in its world are left for the trial to check.
    """
    scenario, findings = world.scenario.changed(changes), Findings()
    if scenario.launch:
        return _without_launching(scenario, world)
    with (
        noting_reads(wanted=list_files) as files,
        world.set_for(ScenarioTrial(scenario.seed, changes), draw=False) as setup,
    ):
        sim, timeline = setup.sim, Timeline(setup.sim, scenario.duration)
        drawn = _drawn(scenario, sim, changes)
        files += _check_controllers(scenario, world, findings)
        events, context = (
            Events(timeline, others_listen=bool(scenario.controller)),
            judge_context(world, setup, timeline),
        )
        steps: list[tuple[float, Source, Action]]
        steps = [(event.at, event.source, partial(events.dry_run, event)) for event in scenario.events]
        rules = [each.rule for each in scenario.expect]
        steps += [(rule.start, rule.source, partial(rule.judge_in, context)) for rule in rules]
        collisions = set(collision_names(sim.runtime.layout).values())
        for _, source, step in sorted(steps, key=lambda each: each[0]):
            files += described_files(sim) if list_files and any(event.remove for event in scenario.events) else []
            with located(source):
                step()
            collisions.update(collision_names(sim.runtime.layout).values())
        check_contact_names(scenario, context, collisions)
        measure(scenario, timeline)
        findings.extend(sim.findings)
        note_inputs(files)
        if list_files:
            files += [*described_files(sim), *world.code.files(), *_listed(scenario)]
    return DryRun(list(findings), drawn, sorted(set(files)))


def drawn_in_launch(world: ScenarioWorld, changes: Mapping[str, Any]) -> list[str]:
    """Return the full names of the parameters that a scenario draws in its launch's world, which is started for it."""
    with world.set_for(ScenarioTrial(world.scenario.seed, changes), draw=False) as setup:
        return _drawn(setup.scenario, setup.sim, changes)


def _drawn(scenario: Scenario, sim: Simulation, changes: Mapping[str, Any]) -> list[str]:
    if not scenario.randomise:
        return []
    scenario.randomise.check(sim)
    held = held_by(changes, scenario, sim)
    return [name for name in scenario.randomise.draw(sim, scenario.seed) if name not in held]


def _without_launching(scenario: Scenario, world: ScenarioWorld) -> DryRun:
    from bandstand.experiments.scenarios.launch.checking import environment_of, launch_files

    assert scenario.launching
    world.code.begin_trial()
    check_loading(scenario)
    with located(scenario.where("launch")):
        files = launch_files(scenario.launching, scenario.folder)
    with environment_of({**os.environ, **scenario.launching.env}):
        files += _check_controllers(scenario, world, Findings())
    for rule in (each.rule for each in scenario.expect):
        if isinstance(rule, Holds):
            world.code.find(rule.python, rule.options)
    files += [*scenario.plugins, *world.code.files(), *_listed(scenario)]
    note_inputs(files)
    return DryRun([], [], sorted(set(files)))


def _check_controllers(scenario: Scenario, world: ScenarioWorld, findings: Findings) -> list[Path]:
    files = []
    if scenario.process and scenario.process.pace_nodes:
        from bandstand.bridges.node_clocks import preloaded_library

        with located(scenario.process.source):
            preloaded_library()
    if scenario.goals:
        from bandstand.bridges.ros2.transport import backend_module

        with located(scenario.where("goals")):
            backend_module("rclpy")
    for controller in scenario.controllers:
        if controller.python:
            world.code.find(controller.python, controller.options)
        else:
            files += command_files(controller, scenario.folder)
        if controller.ros2:
            from bandstand.experiments.scenarios.controllers.ros2 import check_ros2

            with located(controller.source):
                check_ros2(controller, findings)
    return files


def _listed(scenario: Scenario) -> list[Path]:
    found = list(scenario.randomise.files) if scenario.randomise else []
    for path in scenario.files:
        if not path.exists():
            raise InputError(f"there is no file or folder {path}.", scenario.where("files"))
        found += [each for each in (path, *path.rglob("*")) if each.is_file() and "__pycache__" not in each.parts]
    return found
