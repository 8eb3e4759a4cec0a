"""The result of one run of a scenario, as plain data that a journal can keep."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import inf
from typing import Any, Literal

from bandstand.experiments.running import TrialOutcome
from bandstand.support.errors import Source
from bandstand.support.html_report import bullets
from bandstand.support.notebook import cell_output, short_table

Status = Literal["passed", "failed", "diverged", "error", "hung", "crashed"]


@dataclass(frozen=True, slots=True)
class ScenarioTrial:
    """All that decides a run, beside the scenario's own file."""

    seed: int
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Values in place of the file's: of engine, step, solver, controller's options, launch or parameters."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """Whether one expectation was met, with what was expected and what happened in words.

    `name` and `line` are the expectation's, in the scenario's file.
    """

    name: str
    line: int
    passed: bool
    expected: str
    happened: str
    time: float
    """When it happened, in simulated seconds."""
    value: float | None
    """What was measured, such as the nearest distance."""
    margin: float
    """1 at best, 0 at the very limit, and negative past it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """The result of one run of a scenario.

    Its `status` is ``passed`` or ``failed`` if it ran to its end, and otherwise ``diverged``, ``error``, ``hung`` or
    ``crashed``. It has a verdict for each expectation, and `measures` has the final value of each signal that the file
    lists under ``measure``.
    """

    status: Status
    seed: int
    message: str = ""
    """Why it broke off, if it did."""
    verdicts: tuple[Verdict, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What the randomisation drew."""
    measures: Mapping[str, float | None] = field(default_factory=dict)
    time: float | None = None
    """The simulated seconds that it lasted, which are not known of one that hung or crashed."""
    fingerprint: str = ""
    """A digest of the motion. Runs that agree in every bit have the same."""
    wall: float = field(default=0.0, compare=False)
    """The wall seconds that it took, without loading."""
    ros: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """With ROS nodes: the ``rate`` reached, commands' ``lags``, whether it is ``repeatable``, and any ``doubt``."""
    inconclusive: bool = False
    """Whether it broke off because nodes fell behind or were not ready in time. It says nothing of the robot then."""

    @property
    def passed(self) -> bool:
        """Whether it ran to its end and met every expectation."""
        return self.status == "passed"

    @property
    def margin(self) -> float:
        """The least margin of its expectations: 1 at best, 0 at a limit, and −inf if the run broke off."""
        if self.status not in ("passed", "failed"):
            return -inf
        return min((verdict.margin for verdict in self.verdicts), default=1.0)

    def reason(self) -> str:
        """Return in a line why it did not pass, or an empty text if it did."""
        unmet = (f"{each.name}: {each.happened}" for each in self.verdicts if not each.passed)
        return self.message.partition("\n")[0] or "; ".join(unmet)

    def explain(self, file: str = "") -> str:
        """Return what each unmet expectation expected, what happened and when.

        `file` is the scenario's name, to put before each expectation's line number.
        """
        when = "" if self.time is None else f" at {self.time:g} s"
        words = "broke off" if self.status == "error" else self.status
        lines = [f"The run {words}{when}: {self.message}"] if self.message else []
        lines += ["That is an error of the test, and no failure of the robot."] if self.inconclusive else []
        for each in self.verdicts:
            if not each.passed:
                lines += [
                    f"{Source(file, each.line).prefix()}{each.name}",
                    f"  expected  {each.expected}",
                    f"  happened  {each.happened}",
                    f"  at        {each.time:g} s",
                ]
        return "\n".join((*lines, *([self.about_nodes()] if lines and self.ros else ())))

    def about_nodes(self) -> str:
        """Return in a line how a run with ROS nodes went, or an empty text if it had none."""
        if not self.ros:
            return ""
        from bandstand.bridges.ros2.node_lockstep import NodeReport

        return str(NodeReport(**self.ros))

    def properties(self) -> dict[str, str]:
        """Return the facts under `ros` as JUnit's properties, such as ``ros.rate`` and ``ros.lag./cmd_vel``."""
        facts = {**self.ros, **{f"lag.{topic}": lag for topic, lag in self.ros.get("lags", {}).items()}}
        texts = {name: str(each).lower() if isinstance(each, bool) else str(each) for name, each in facts.items()}
        return {f"ros.{name}": text for name, text in texts.items() if name != "lags"}

    def plain(self) -> dict[str, Any]:
        """Return it as a dictionary."""
        return asdict(self)

    def _repr_html_(self) -> str:
        rows = (
            (each.name, "met" if each.passed else "NOT MET", each.expected, each.happened, each.time)
            for each in self.verdicts
        )
        return cell_output(
            f"Seed {self.seed}: {self.status}",
            bullets(filter(None, (self.message, self.about_nodes()))),
            short_table(("Expectation", "Verdict", "Expected", "Happened", "At (s)"), rows),
            short_table(("Measure", "Value"), self.measures.items()),
            short_table(("Parameter", "Value"), self.parameters.items()),
        )


def result_of(outcome: TrialOutcome, seed: int) -> Result:
    """Read an outcome whose value has a result under "result" or, if the trial was lost, only its parameters."""
    value = outcome.value or {}
    if outcome.failure:
        drawn = value.get("parameters", {})
        return Result(status=outcome.failure, seed=seed, message=outcome.message, parameters=drawn, wall=outcome.wall)
    found = value["result"]
    return Result(**{**found, "verdicts": tuple(Verdict(**each) for each in found["verdicts"])})
