"""What one run of a scenario came to. It is plain data, fit for a journal."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import inf
from typing import Any, Literal

from bandstand.experiments.running import TrialOutcome
from bandstand.support.errors import Source

Status = Literal["passed", "failed", "diverged", "error", "hung", "crashed"]


@dataclass(frozen=True, slots=True)
class ScenarioTrial:
    """All that decides a run, beside the scenario's own file."""

    seed: int
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Values in place of the file's: of the engine, step, solver, controller's options or parameters."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """Whether one expectation was met."""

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
    """One run of a scenario."""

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

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def margin(self) -> float:
        """That of the expectation which came nearest to failing, or failed worst."""
        if self.status not in ("passed", "failed"):
            return -inf
        return min((verdict.margin for verdict in self.verdicts), default=1.0)

    def reason(self) -> str:
        """Say in a line why it did not pass."""
        unmet = (f"{each.name}: {each.happened}" for each in self.verdicts if not each.passed)
        return self.message.partition("\n")[0] or "; ".join(unmet)

    def explain(self, file: str = "") -> str:
        """Say what was expected, what happened and when."""
        when = "" if self.time is None else f" at {self.time:g} s"
        words = "broke off" if self.status == "error" else self.status
        lines = [f"The run {words}{when}: {self.message}"] if self.message else []
        for each in self.verdicts:
            if not each.passed:
                lines += [
                    f"{Source(file, each.line).prefix()}{each.name}",
                    f"  expected  {each.expected}",
                    f"  happened  {each.happened}",
                    f"  at        {each.time:g} s",
                ]
        return "\n".join(lines)

    def plain(self) -> dict[str, Any]:
        return asdict(self)


def result_of(outcome: TrialOutcome, seed: int) -> Result:
    """Read an outcome whose value has a result under "result" or, if the trial was lost, only its parameters."""
    value = outcome.value or {}
    if outcome.failure:
        drawn = value.get("parameters", {})
        return Result(status=outcome.failure, seed=seed, message=outcome.message, parameters=drawn, wall=outcome.wall)
    found = value["result"]
    return Result(**{**found, "verdicts": tuple(Verdict(**each) for each in found["verdicts"])})
