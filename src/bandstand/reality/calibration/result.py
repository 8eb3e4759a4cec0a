"""The result of a calibration: the fitted values, and the errors before and after."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from pathlib import Path
from typing import Any

from bandstand.support.errors import Finding
from bandstand.support.html_report import bullets
from bandstand.support.json_text import for_json
from bandstand.support.notebook import cell_output, record_table

VERSION = 1


@dataclass(frozen=True, slots=True)
class Estimate:
    """A fitted value in its `unit`, with its interval and the bounds within which it was sought."""

    value: float
    low: float
    """With `high`, the 95% confidence interval."""
    high: float
    before: float | None
    """What the model had, if anything."""
    unit: str
    bounds: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Errors:
    """The sizes of an output's error, or of the distance if it is a vector. They are infinite if a run diverged."""

    rms: float
    mean: float
    """Over each run, and then over the runs."""
    largest: float


@dataclass(frozen=True, slots=True)
class Change:
    """One output's errors before and after the fit."""

    unit: str
    before: Errors
    after: Errors


@dataclass(frozen=True, slots=True)
class Gap:
    """How far the simulation is from some runs, with the model as it was and as it is fitted."""

    before: float
    """The RMS error of the first output and of those in the same unit. For a grasp, one less the score."""
    after: float
    unit: str
    outputs: Mapping[str, Change] = field(default_factory=dict)
    runs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The same `before` and `after` for each run."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    """What `calibrate` found.

    `parameters` has each fitted value with its 95% interval, in the parameter's own unit. `fit` has the errors on the
    fitted runs, before and after, and `validation` those on the held-out runs, if there are any.
    """

    parameters: Mapping[str, Estimate]
    fit: Gap
    validation: Gap | None
    warnings: tuple[str, ...]
    failures: tuple[str, ...] = ()
    """Those of the warnings for which the values cannot be trusted. With any, no model and no ranges are written."""
    method: str
    evaluations: int
    """How many times the runs were simulated. What was done before a resumption is not counted."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """`corrected` is the one to load: the `overlay` if there is one, or else the changed `model`."""
    findings: tuple[Finding, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether the fit succeeded: it has no `failures`."""
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """Return what ``bandstand calibrate --json`` prints. What is infinite or was not measured is None."""
        whole = replace(self, validation=self.validation or Gap(nan, nan, self.fit.unit))
        return {"version": VERSION, "passed": self.passed, **for_json(whole)}

    def _repr_html_(self) -> str:
        gaps = {"fit": self.fit} | ({"validation": self.validation} if self.validation else {})
        return cell_output(
            f"The calibration has {'passed' if self.passed else 'FAILED'}",
            bullets((*self.failures, *self.warnings)),
            record_table("Parameter", self.parameters, "unit before value low high"),
            record_table("Error", gaps, "unit before after"),
        )


def shown(value: float | None, digits: int = 4) -> str:
    """Return a number with so many significant digits, or "none" or "diverged"."""
    if value is None:
        return "none"
    return f"{value:.{digits}g}" if isfinite(value) else "diverged"


def digits_of(estimate: Estimate) -> int:
    """Return how many digits it takes to tell the ends of an interval apart."""
    width, size = estimate.high - estimate.low, max(abs(estimate.low), abs(estimate.high))
    return next((digits for digits in range(3, 7) if width > size * 10 ** (2 - digits)), 7)
