"""The result of comparing two logs, and the thresholds that it can be held to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.reality.comparison.coverage import FEWEST_SAMPLES
from bandstand.reality.comparison.differences import PathError, ResponseError, SignalError
from bandstand.support.errors import Finding, InputError, suggest
from bandstand.support.html_report import bullets
from bandstand.support.json_text import for_json
from bandstand.support.notebook import cell_output, record_table

JSON_VERSION = 1
_UNCHECKED = {
    "shortfall": "the simulated {name} has no value for {value:.4g} s of the real one, so it meets no threshold. If "
    "that is meant, choose a part with --from and --to, or allow so many seconds with --threshold shortfall=SECONDS.",
    "unmatched": "the real log has no {name} for {value:.4g} s of the simulated one, so it meets no threshold. If that "
    "is meant, choose a part with --from and --to, or allow so many seconds with --threshold unmatched=SECONDS.",
    "samples": "only {value:g} samples of {name} are compared, which is too few to meet a threshold.",
    "missing": "the simulated log lacks the real one's {name}, so that is not checked. Name what to compare with "
    "--signal, or a path's columns with --path.",
    "offset": "the logs were only taken to start together, so no threshold is met. If they do, give --align start.",
}
"""Why there may be too little behind a figure, by how the name of that breach ends."""
_ALLOWANCES = ("shortfall", "unmatched")


class Breach(NamedTuple):
    """A figure that is beyond its threshold or, with a value of None, could not be measured.

    A name that ends in ``shortfall``, ``unmatched``, ``samples``, ``missing`` or ``offset`` tells what was not checked.
    """

    name: str
    value: float | None
    threshold: float

    def __str__(self) -> str:
        name, _, measure = self.name.rpartition(".")
        if measure in _UNCHECKED:
            return _UNCHECKED[measure].format(name=name, value=self.value)
        if self.value is None:
            return f"{self.name} cannot be measured, and has a threshold of {self.threshold:g}."
        return f"{self.name} is {self.value:.4g}, beyond the threshold of {self.threshold:g}."


_MEASURES: dict[type, tuple[str, ...]] = {
    SignalError: ("rmse", "max_error", "bias", "lag"),
    PathError: ("ape", "ape_max", "ape_rotation", "rpe", "rpe_rotation", "dtw"),
    ResponseError: ("gain_error", "phase_error"),
}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Comparison:
    """What `compare` found: the errors of each signal, path and frequency response, by its simulated name.

    `simulated` and `real` are the logs' files. Times are in seconds.
    """

    simulated: str
    real: str
    offset: float
    """What the real log's clock reads when the simulated one's reads 0."""
    start: float
    end: float
    """With `start`, the time that was compared, on the simulated log's clock."""
    signals: dict[str, SignalError]
    paths: dict[str, PathError]
    responses: dict[str, ResponseError]
    shortfalls: dict[str, float]
    """For each simulated signal or path that has NaN or lacks over 5% of the real one, the seconds that it lacks."""
    unmatched: dict[str, float]
    """For each whose real one is too short or has too many gaps, the simulated seconds that are left unchecked."""
    too_few: dict[str, int]
    """For each that is compared at fewer than ten samples where the real log has more, that number."""
    missing: list[str]
    """The real log's signals that were to be compared, and that the simulated one does not have."""
    unmeasured: list[str]
    """The figures, such as ``angle.lag``, that would have a value if the simulation were more like the real log."""
    offset_guessed: bool
    """Whether the logs were taken to start together, without that being asked for."""
    warnings: list[str]
    findings: list[Finding]

    def breaches(self, thresholds: float | Mapping[str, float]) -> list[Breach]:
        """Return each figure whose size is beyond its threshold.

        Args:
            thresholds: The most that each figure may be, in its own unit. A key is a signal or a path (its ``rmse`` or
                ``ape``), a measure such as ``lag`` (wherever it was measured), or both, as in ``angle.lag``. The key
                ``""``, or a bare number, holds every ``rmse`` and ``ape``. Where several keys name one figure, the most
                particular holds. ``shortfall`` and ``unmatched`` allow so many seconds of those.

        Returns:
            The name, the value and the threshold of each. What was not fully checked meets no threshold, and is
            listed too.
        """
        limits = dict(thresholds) if isinstance(thresholds, Mapping) else {"": thresholds}
        figures = list(self._figures())
        known = list(dict.fromkeys(key for keys, _ in figures for key in (*keys, *_ALLOWANCES)))
        for key, limit in limits.items():
            if key not in known:
                raise InputError(f"no figure is called {key!r}. {suggest(key, filter(None, known))}")
            if not 0 <= limit < inf:
                raise InputError(f"a threshold must be a number of 0 or more, not {limit}.")
        found = []
        for keys, value in figures:
            for key in [each for each in keys if each in limits][:1]:
                measured = any(other is not None for names, other in figures if key in names)
                measured = measured and keys[0] not in self.unmeasured
                if not measured or (value is not None and not abs(value) <= limits[key]):
                    found.append(Breach(keys[0], value, limits[key]))
        return [*found, *self._unchecked(limits)] if limits else []

    def to_dict(self) -> dict[str, Any]:
        """Return what ``bandstand compare --json`` prints. What is not finite is None."""
        return {"version": JSON_VERSION, **for_json(self)}

    def plot(self, path: str | Path) -> None:
        """Draw the signals with their errors, the paths and the frequency responses in `path`, a PNG or SVG file."""
        from bandstand.reality.comparison.drawing import draw

        title = f"{Path(self.simulated).name} against {Path(self.real).name}"
        draw(Path(path), title, self.signals, self.paths, self.responses, self.start)

    def _unchecked(self, limits: Mapping[str, float]) -> Iterator[Breach]:
        """Yield what is lacking in the data behind the figures that have thresholds."""
        held = {keys[0].rpartition(".")[0] for keys, _ in self._figures() if limits.keys() & keys}
        for kind, lacking in (("shortfall", self.shortfalls), ("unmatched", self.unmatched)):
            for name, seconds in lacking.items():
                if (name in held or kind in limits) and seconds > (allowed := limits.get(kind, 0.0)):
                    yield Breach(f"{name}.{kind}", seconds, allowed)
        yield from (Breach(f"{name}.samples", n, FEWEST_SAMPLES) for name, n in self.too_few.items() if name in held)
        if limits.keys() & {"", *(measure for each in _MEASURES.values() for measure in each)}:
            yield from (Breach(f"{name}.missing", None, 0.0) for name in self.missing)
        if self.offset_guessed:
            yield Breach("offset", self.offset, 0.0)

    def _figures(self) -> Iterator[tuple[list[str], float | None]]:
        """Yield each figure with the keys that name it, the most particular first."""
        for figure in self.unmeasured:
            if (measure := figure.rpartition(".")[2]) in _MEASURES[ResponseError]:  # it has no response to list it
                yield [figure, measure], None
        for name, error in (*self.signals.items(), *self.paths.items(), *self.responses.items()):
            for measure in _MEASURES[type(error)]:
                keys = [name, measure, ""] if measure in ("rmse", "ape") else [measure]
                yield [f"{name}.{measure}", *keys], getattr(error, measure)

    def _repr_html_(self) -> str:
        return cell_output(
            f"{self.simulated} against {self.real}, from {self.start:g} to {self.end:g} s",
            record_table("Signal", self.signals, "unit rmse max_error bias lag"),
            record_table("Path", self.paths, "ape ape_max rpe dtw length"),
            record_table("Response", self.responses, "input gain_error phase_error"),
            bullets(self.warnings),
        )
