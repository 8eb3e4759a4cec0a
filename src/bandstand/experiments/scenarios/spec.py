"""Declares the keys of a scenario's file, and reads and checks one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bandstand.experiments.randomisation import Randomisation
from bandstand.experiments.running.journal import MOST_TRIALS
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.experiments.scenarios.events import Event
from bandstand.experiments.scenarios.expectations import Expectation
from bandstand.experiments.scenarios.expectations.functions import Holds
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.experiments.scenarios.launch.spec import LaunchSpec
from bandstand.experiments.scenarios.robots import ModelSource, RobotSpec
from bandstand.experiments.scenarios.timeline import located
from bandstand.experiments.scenarios.user_code import Function
from bandstand.formats.documents import EMPTY, Entry, Section, parse, read_document, schema_of
from bandstand.formats.documents.sections import NO_KEY
from bandstand.formats.settings import Setting, setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.support.consent import may_run_code
from bandstand.support.errors import InputError, suggest
from bandstand.support.storage import absolute

VERSION = 1
LONGEST = 1e7
"""In simulated seconds."""

_STEP = Setting("step", float, None, unit="s", above=0)


@dataclass(frozen=True, kw_only=True)
class Scenario(Section):
    """A world, what is done in it and what must hold, as a scenario's file gives them."""

    name: str = setting("", doc="What tables call it. By default, the file's name.")
    description: str = setting("", doc="What it shows, for its readers.")
    world: ModelSource | None = setting(None, doc="A world's file, or a lone robot's. By default, flat ground.")
    launch: LaunchSpec | str | None = setting(None, doc="In place of a world: a launch file that starts Gazebo.")
    robots: tuple[RobotSpec, ...] = setting((), doc="The models to add to the world.")
    duration: float = setting(unit="s", above=0, at_most=LONGEST, doc="How long it runs, in simulated time.")
    commands: tuple[Event, ...] = setting((), doc="What is done, and when.")
    faults: tuple[Event, ...] = setting((), doc="What goes wrong, and when. They are written as commands are.")
    controller: tuple[ControllerSpec | Function, ...] = setting((), doc="Your code. There may be several functions.")
    goals: tuple[GoalSpec, ...] = setting((), doc="What the ROS nodes are asked to do. Each must truly come about.")
    after_goals: float | None = setting(None, unit="s", at_least=0, doc="End the run so long after the last goal.")
    map_origin: Pose = setting(IDENTITY, doc="Where the origin of Nav2's map is in the world.")
    expect: tuple[Expectation, ...] = setting((), doc="What must hold for it to pass.")
    measure: Mapping[str, Entry] = setting(EMPTY, doc="Signals to note at the end, each under a name of yours.")
    seed: int = setting(0, at_least=0, doc="Decides all noise, and the randomisation.")
    parameters: Mapping[str, Entry] = setting(EMPTY, doc="Values in place of the files', by name or pattern.")
    randomise: Randomisation | None = setting(None, tag=("randomise", "randomize"), doc="Distributions of parameters.")
    grid: Mapping[str, tuple[Entry, ...]] = setting(EMPTY, doc="For a sweep: values to try in every combination.")
    trials: int | None = setting(None, at_least=1, at_most=MOST_TRIALS, doc="For a sweep: the draws of each cell.")
    engine: str = setting("mujoco", doc="The physics engine.")
    step: float | None = setting(None, unit="s", above=0, doc="The length of a step, in place of the world's.")
    solver: Mapping[str, Any] = setting(EMPTY, doc="Solver settings in place of the world's.")
    search: tuple[Path, ...] = setting((), doc="Folders in which to look first for models and packages.")
    args: Mapping[str, str] = setting(EMPTY, doc="Values for the xacro arguments of the world.")
    plugins: tuple[Path, ...] = setting((), doc="Python files of plugins, as for 'bandstand run --plugin'.")
    skip_missing: bool = setting(False, doc="Leave out includes and collision meshes that cannot be found.")
    strict: bool = setting(False, doc="Refuse files that have any finding.")
    timeout: float | None = setting(None, unit="s", above=0, doc="The wall time after which a run counts as hung.")
    record: tuple[str, ...] | None = setting(None, doc="Topics for a failure's recording. By default, no pictures.")
    files: tuple[Path, ...] = setting((), doc="More files or folders that your code reads, for resuming and clusters.")
    folder: Path = setting(Path(), tag=NO_KEY)
    """Where its file is. Unlike `source`, it is moved to where a cluster's worker has its copy."""
    run_code: bool | None = setting(None, tag=NO_KEY)
    """Whether the code that its models name runs. The user says so, and never the file."""

    def __post_init__(self) -> None:
        if self.world is None and self.launch is None and not self.robots:
            raise InputError("a scenario needs a 'world', or 'robots' to put on flat ground, or a 'launch'.")
        if isinstance(self.launch, str):
            with located(self.where("launch")):
                object.__setattr__(self, "launch", LaunchSpec(file=self.launch, source=self.where("launch")))
        for name in ("search", "plugins", "files"):
            object.__setattr__(self, name, tuple(map(absolute, getattr(self, name))))
        if len(processes := [each for each in self.controllers if each.kind != "python"]) > 1:
            raise InputError("only one controller can be a process. Start the rest from it.", processes[1].source)
        if self.launch and processes:
            raise InputError("the launch is a scenario's one process. Start this from it.", processes[0].source)
        self._check_launch_and_goals()
        if any(goal.navigate_to for goal in self.goals):
            object.__setattr__(self, "launch", _paced(self.launch))
            object.__setattr__(self, "controller", tuple(map(_paced, self.controller)))
        if "expect" in self.lines and not self.expect:
            raise InputError(
                "'expect' lists nothing. Leave it out to check only that the run ends.", self.where("expect")
            )
        late = f"is after the scenario's end at {self.duration:g} s."
        timed: list[Event | GoalSpec] = [*self.events, *self.goals]
        for event in timed:
            if (event.at or 0.0) > self.duration:
                raise InputError(f"{event.at:g} s {late}", event.where("at"))
        for rule in (each.rule for each in self.expect):
            if (last := max(rule.start, rule.ending(self.duration))) > self.duration:
                raise InputError(f"{last:g} s {late}", rule.source)
            if rule.start > rule.ending(self.duration):
                raise InputError("'from' is after the expectation's end.", rule.where("start"))
        names = self.verdict_names
        for index, each in enumerate((*self.goals, *self.expect)):
            if names[index] in names[:index]:
                raise InputError(f"another expectation is called {names[index]!r} too.", each.where("name"))

    def _check_launch_and_goals(self) -> None:
        if self.launch and self.world:
            raise InputError("the launch chooses the world. Remove 'world'.", self.where("world"))
        if self.launch and self.args:
            raise InputError("these are a world's xacro arguments. Indent them under 'launch'.", self.where("args"))
        if "goals" in self.lines and not self.goals:
            raise InputError("'goals' lists nothing.", self.where("goals"))
        if self.goals and not self.has_nodes:
            problem = "goals go to ROS nodes, so they need a 'launch' or a 'ros2' controller. Use 'commands' without."
            raise InputError(problem, self.where("goals"))
        if not self.goals and (keys := sorted({"after_goals", "map_origin"} & self.lines.keys())):
            raise InputError(f"{keys[0]!r} goes with 'goals', and there are none.", self.where(keys[0]))

    @property
    def title(self) -> str:
        """Its name, or else its file's."""
        return self.name or Path(self.source.file).stem

    @property
    def events(self) -> list[Event]:
        """Its commands and faults, in order of time."""
        return sorted((*self.commands, *self.faults), key=lambda event: event.at)

    @property
    def controllers(self) -> list[ControllerSpec]:
        """Its controllers, with each bare function made into one."""
        return [
            ControllerSpec(python=each, source=each.source) if isinstance(each, Function) else each
            for each in self.controller
        ]

    @property
    def functions(self) -> list[Function]:
        """The user's Python functions that its controllers and expectations name."""
        checks = [each.rule.python for each in self.expect if isinstance(each.rule, Holds)]
        return [*(each.python for each in self.controllers if each.python), *checks]

    @property
    def process(self) -> ControllerSpec | None:
        """The launch or the controller that runs as a process of its own, if one does."""
        if self.launching:
            return self.launching.process(self.folder)
        return next((each for each in self.controllers if each.kind != "python"), None)

    @property
    def launching(self) -> LaunchSpec | None:
        """Its launch, in whichever form the file gives that."""
        return self.launch if isinstance(self.launch, LaunchSpec) else None

    @property
    def has_nodes(self) -> bool:
        """Whether it runs with ROS nodes."""
        return bool(self.process and self.process.ros2)

    @property
    def verdict_names(self) -> list[str]:
        """The name of each goal, and then of each expectation."""
        goals = [each.name or f"goal_{number}" for number, each in enumerate(self.goals, 1)]
        return goals + self.expectation_names

    def earliest_end(self, goals_ended: float) -> float:
        """Return when a run may end whose last goal has ended at a time. All that the file times is waited for."""
        events = (each.at + (each.lasting or 0.0) for each in self.events)
        rules = (each.rule.least_duration(self.duration) for each in self.expect)
        return self.duration if self.after_goals is None else max(goals_ended + self.after_goals, *events, *rules, 0)

    @property
    def expectation_names(self) -> list[str]:
        """The name of each expectation.

        Those that have no name go by their kind, with a number if there are several.
        """
        kinds = [each.kind if not each.name else "" for each in self.expect]
        return [
            each.name or (kind if kinds.count(kind) == 1 else f"{kind}_{kinds[: index + 1].count(kind)}")
            for index, (each, kind) in enumerate(zip(self.expect, kinds, strict=True))
        ]

    @property
    def time_limit(self) -> float:
        """The wall seconds after which a run counts as hung.

        By default it allows for a tenth of real time. With ROS nodes it allows for a hundredth, since a slow machine
        must give only a slower run, and `patience` finds a node that hangs.
        """
        process = self.process
        slowness = max(100.0 if self.has_nodes else 10.0, 2 / process.speed if process and process.speed else 0.0)
        return self.timeout or 60 + slowness * self.duration + (process.startup if process else 0)

    def with_timeout(self, seconds: float | None) -> "Scenario":
        """Return it with a time limit that is not from its file, if one is given."""
        if seconds is None:
            return self
        if not seconds > 0:
            raise InputError(f"the time limit of a run must be above 0 s, not {seconds!r}.")
        return replace(self, timeout=seconds, lines={key: at for key, at in self.lines.items() if key != "timeout"})

    def changed(self, changes: Mapping[str, Any]) -> "Scenario":
        """Return it with another engine, step, solver setting, controller's option, launch argument or parameter."""
        scenario = self
        for name, value in changes.items():
            scenario = scenario._with(name, Entry.of(value))
        return scenario

    def _with(self, name: str, entry: Entry) -> "Scenario":
        group, _, key = name.partition(".")
        if name in ("engine", "step"):
            value = parse(entry, str, "the engine") if name == "engine" else parse(entry, float, "the step", _STEP)
            return replace(self, lines={**self.lines, name: entry.source}, **{name: value})
        if group == "solver" and key:
            lines = {**self.lines, "solver": entry.source}
            return replace(self, lines=lines, solver={**self.solver, key: entry.plain()})
        if group == "launch" and key and self.launching:
            return replace(self, launch=self.launching.with_argument(key, entry))
        if group == "controller" and key:
            return replace(self, controller=_with_option(self.controllers, key, entry))
        return replace(self, parameters={**{k: v for k, v in self.parameters.items() if k != name}, name: entry})


def _paced(section: Any) -> Any:
    """Nav2's loops never rest while their clocks run, so its nodes are paced unless the file says otherwise."""
    starts_nodes = isinstance(section, LaunchSpec) or (isinstance(section, ControllerSpec) and section.ros2)
    return replace(section, pace_nodes=True) if starts_nodes and "pace_nodes" not in section.lines else section


def _with_option(controllers: list[ControllerSpec], key: str, entry: Entry) -> tuple[ControllerSpec, ...]:
    def changed(each: ControllerSpec) -> ControllerSpec:
        if key in each.options:
            return replace(each, options={**each.options, key: entry.plain()})
        if key == "rate" and each.python:
            return replace(each, rate=parse(entry, float, "a rate", Setting("rate", float, 0, unit="Hz", above=0)))
        return each

    known = [name for each in controllers for name in (*each.options, *(["rate"] if each.python else []))]
    if key not in known:
        raise entry.error(f"no controller has an option {key!r} under 'with'. {suggest(key, known)}")
    return tuple(map(changed, controllers))


def read_scenario(path: str | os.PathLike[str], run_code: bool | None = None) -> Scenario:
    """Read and check a scenario's YAML file. Bad input is an `InputError` with its line."""
    scenario = read_document(path, Scenario, what="a scenario", version=VERSION)
    return replace(scenario, folder=absolute(path).parent, run_code=may_run_code(run_code))


def scenario_schema() -> dict[str, Any]:
    """Return the JSON Schema of scenario files, for editors."""
    return schema_of(Scenario, title="A bandstand scenario", version=VERSION)
