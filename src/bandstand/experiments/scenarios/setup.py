"""A scenario's loaded world, kept from trial to trial and set up for each."""

import random
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bandstand.core.bus import Subscription
from bandstand.core.plugin import ON_REQUEST, Plugin
from bandstand.core.simulation import Simulation
from bandstand.core.snapshot import Snapshot
from bandstand.experiments.running.timeout import time_limit
from bandstand.experiments.scenarios.results import ScenarioTrial
from bandstand.experiments.scenarios.robots import moving_models
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.experiments.scenarios.timeline import located
from bandstand.experiments.scenarios.user_code import UserFunctions
from bandstand.formats import settings
from bandstand.formats.documents import Entry, parse
from bandstand.loading.engines import engine_named
from bandstand.loading.load import load
from bandstand.loading.parameters import Parameters
from bandstand.loading.solver import with_solver
from bandstand.loading.user_code import plugin_classes, start_unnamed
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

if TYPE_CHECKING:
    from bandstand.experiments.scenarios.controllers.nodes import Nodes

_MOST_KEPT = 8
_IMPORTING_SECONDS = 60.0
"""The least that the user's files get to import what they need, however short a trial's own limit is."""
_FLAT_GROUND = """<sdf version="1.9"><world name="ground">
<include><uri>model://ground_plane</uri></include><include><uri>model://sun</uri></include></world></sdf>"""


class TrialSetup(NamedTuple):
    """A trial at time zero."""

    scenario: Scenario
    """With the trial's changes."""
    sim: Simulation
    robots: list[str]
    drawn: dict[str, Any]
    nodes: "Nodes | None" = None
    """Those of its launch, if it has one."""


class _Loaded(NamedTuple):
    """A simulation that is kept between trials, and its state just after loading."""

    sim: Simulation
    start: Snapshot
    robots: list[str]


class ScenarioWorld:
    """Keeps a simulation for each engine, step and solver. No trial can tell which others came before it."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.code = scenario, UserFunctions(scenario.folder)
        self._kept: dict[str, _Loaded] = {}
        self._spoilt = False
        self.findings = Findings()
        """Of all its simulations, with those that only a trial brings out, as when a camera first looks."""

    @contextmanager
    def set_for(self, trial: ScenarioTrial, *, draw: bool = True, log: Path | None = None) -> Iterator[TrialSetup]:
        """Yield a trial at time zero, with its seed and parameters set. Without `draw`, nothing is randomised.

        A launch is started for it, and prints into `log`.
        """
        scenario = self.scenario.changed(trial.changes)
        self.code.begin_trial()  # before the plugins of a new simulation import anything
        start = self._launched(scenario, trial.seed, log) if scenario.launch else self._restored(scenario, trial.seed)
        with start as setup:
            with _seeded_globally(trial.seed):
                drawn = _set_parameters(setup.sim, scenario, trial, draw)
                with time_limit(max(scenario.time_limit, _IMPORTING_SECONDS), {"parameters": drawn}):
                    for function in scenario.functions:
                        self.code.module(function)
                yield setup._replace(drawn=drawn)
            setup.sim.runtime.refuse_if_strict(setup.sim.runtime.findings)

    @contextmanager
    def _launched(self, scenario: Scenario, seed: int, log: Path | None) -> Iterator[TrialSetup]:
        from bandstand.experiments.scenarios.launch.starting import launched

        def load_as_gazebo(world: str, physics: str | None, release: str) -> Simulation:
            options = {"download": True, "any_path": True, "activate": ON_REQUEST, "gazebo": release}
            return _load(scenario, world, seed=seed, physics=physics, **options).sim

        assert scenario.launching
        facts: dict[str, object] = {"seed": seed, "duration": scenario.duration}
        given = scenario.launching, scenario.folder, facts, scenario.goals, scenario.map_origin
        with launched(*given, load_as_gazebo, log) as (nodes, robots):
            try:
                yield TrialSetup(scenario, nodes.sim, robots, {}, nodes)
            finally:
                self.findings.extend(nodes.sim.findings)

    @contextmanager
    def _restored(self, scenario: Scenario, seed: int) -> Iterator[TrialSetup]:
        """Afterwards the simulation is kept only if a snapshot can undo all that was done to it."""
        key = repr((scenario.engine, scenario.step, dict(scenario.solver)))
        loaded = self._kept.pop(key, None) or _load(scenario, scenario.world.value if scenario.world else _FLAT_GROUND)
        sim, reusable, self._spoilt = loaded.sim, False, scenario.process is not None
        listeners, parts = _listeners(sim), _parts(sim)
        try:
            sim.restore(loaded.start)
            sim.reset(seed=seed)
            yield TrialSetup(scenario, sim, loaded.robots, {})
            reusable = not (
                self._spoilt or _has_users_plugin(sim) or sim.runtime.control.companions
            ) and parts == _parts(sim)
        finally:
            self.findings.extend(sim.findings)
            if reusable:
                for subscription in _listeners(sim) - listeners:
                    if subscription.owner not in sim.plugins:
                        subscription.close()
                self._kept[key] = loaded
            else:
                sim.close()
            if len(self._kept) > _MOST_KEPT:
                self._kept.pop(next(iter(self._kept))).sim.close()

    def discard(self) -> None:
        """Load anew for the next trial, since this one broke off half way."""
        self._spoilt = True

    def close(self) -> None:
        """Close the simulations that are kept, and let go of the user's code."""
        while self._kept:
            self._kept.popitem()[1].sim.close()
        self.code.close()


def check_loading(scenario: Scenario) -> list[type[Plugin]]:
    """Refuse options with which no world could be loaded, and return the classes of the user's plugins."""
    with located(scenario.where("engine")):
        engine_named(scenario.engine)
    for key, step, solver in (("step", scenario.step, {}), ("solver", None, scenario.solver)):
        with located(scenario.where(key)):
            with_solver(World(name=""), step, solver)
    with located(scenario.where("plugins")):
        plugins = plugin_classes(scenario.plugins)
    for folder in scenario.search:
        if not folder.is_dir():
            raise InputError(f"cannot search {folder}, which is not a folder.", scenario.where("search"))
    return list(plugins)


def _load(scenario: Scenario, world: Path | str, **options: Any) -> _Loaded:
    plugins = check_loading(scenario)
    with located(scenario.where("launch" if scenario.launch else "world")):
        sim = load(
            world,
            search=(*scenario.search, *([] if isinstance(world, Path) else [scenario.folder])),
            args=scenario.args,
            engine=scenario.engine,
            step=scenario.step,
            solver=scenario.solver,
            plugins=plugins,
            run_code=scenario.run_code,
            strict=scenario.strict,
            skip_missing=scenario.skip_missing,
            **options,
        )
    try:
        robots = [robot.spawn(sim) for robot in scenario.robots]
        start_unnamed(sim, plugins)
        return _Loaded(sim, sim.snapshot(), robots or moving_models(sim))
    except BaseException:
        sim.close()
        raise


def _set_parameters(sim: Simulation, scenario: Scenario, trial: ScenarioTrial, draw: bool) -> dict[str, Any]:
    """The file's values come first, then the draws, and last what the trial itself changes."""
    parameters = Parameters(sim)
    for name, entry in scenario.parameters.items():
        with located(entry.source):
            parameters.set({name: value_of(entry)})
    if not (draw and scenario.randomise):
        return {}
    drawn = scenario.randomise.draw(sim, trial.seed)
    held = held_by(trial.changes, scenario, sim)
    with located(scenario.where("randomise")):
        parameters.set({name: value for name, value in drawn.items() if name not in held})
    return {name: parameters.get(name) if name in held else value for name, value in drawn.items()}


def value_of(entry: Entry) -> Any:
    """Return a parameter's value. A time may be written as ``5ms``, and an angle as ``30deg``."""
    if isinstance(entry.value, list):
        return [value_of(item) for item in entry.value]
    if isinstance(entry.value, str) and (match := re.fullmatch(r"[-+.\de]+ *(ms|us|s|deg|°|Hz)", entry.value)):
        unit = {"deg": "rad", "°": "rad", "Hz": "Hz"}.get(match[1], "s")
        return parse(entry, float, "a parameter", settings.Setting("", float, 0.0, unit=unit))
    return entry.plain()


def held_by(changes: Iterable[str], scenario: Scenario, sim: Simulation) -> set[str]:
    """Return the full names, and their components, that a trial's own values keep from being drawn."""
    found = [each for pattern in changes if pattern in scenario.parameters for each in Parameters(sim).find(pattern)]
    return {each.name for each in found} | {f"{each.name}.{part}" for each in found for part in each.components}


def _listeners(sim: Simulation) -> set[Subscription]:
    return {each for channel in sim.runtime.channels.values() for each in channel.subscriptions}


def _parts(sim: Simulation) -> object:
    return sim.runtime.structure, list(sim.plugins)


def _has_users_plugin(sim: Simulation) -> bool:
    """One may remember things outside its `state`."""
    return any(not type(plugin).__module__.startswith("bandstand.") for plugin in sim.plugins.values())


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """Make a controller repeatable even if it draws from `random` or `numpy.random`."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
