"""The result of comparing two logs, and the thresholds that it can be held to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.reality.comparison.differences import PathError, ResponseError, SignalError
from bandstand.support.errors import Finding, InputError, suggest
from bandstand.support.json_text import for_json

JSON_VERSION = 1
_SHORTFALL = ".shortfall"


class Breach(NamedTuple):
    """A figure that is beyond its threshold or, with a value of None, could not be measured."""

    name: str
    value: float | None
    threshold: float

    def __str__(self) -> str:
        if self.name.endswith(_SHORTFALL):
            return (
                f"the simulated {self.name.removesuffix(_SHORTFALL)} stops {self.value:.4g} s before the real one, so "
                "it meets no threshold. If that is meant, say where to stop with --to."
            )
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
    """For each simulated signal or path that ends early or turns to NaN, the seconds of the real one that it lacks."""
    warnings: list[str]
    findings: list[Finding]

    def breaches(self, thresholds: float | Mapping[str, float]) -> list[Breach]:
        """Return each figure whose size is beyond its threshold.

        Args:
            thresholds: The most that each figure may be, in its own unit. A key is a signal or a path (its ``rmse`` or
                ``ape``), a measure such as ``lag`` (wherever it was measured), or both, as in ``angle.lag``. The key
                ``""``, or a bare number, holds every ``rmse`` and ``ape``. Where several keys name one figure, the most
                particular holds.

        Returns:
            The name, the value and the threshold of each. What has a shortfall meets no threshold.
        """
        limits = dict(thresholds) if isinstance(thresholds, Mapping) else {"": thresholds}
        figures = list(self._figures())
        known = list(dict.fromkeys(key for keys, _ in figures for key in keys))
        for key, limit in limits.items():
            if key not in known:
                raise InputError(f"no figure is called {key!r}. {suggest(key, filter(None, known))}")
            if not 0 <= limit < inf:
                raise InputError(f"a threshold must be a number of 0 or more, not {limit}.")
        found = []
        for keys, value in figures:
            for key in [each for each in keys if each in limits][:1]:
                measured = any(other is not None for names, other in figures if key in names)
                if not measured or (value is not None and not abs(value) <= limits[key]):
                    found.append(Breach(keys[0], value, limits[key]))
        for name, seconds in self.shortfalls.items():
            if any(keys[0].rpartition(".")[0] == name and limits.keys() & keys for keys, _ in figures):
                found.append(Breach(name + _SHORTFALL, seconds, 0.0))
        return found

    def to_dict(self) -> dict[str, Any]:
        """Return what ``bandstand compare --json`` prints. What is not finite is None."""
        return {"version": JSON_VERSION, **for_json(self)}

    def plot(self, path: str | Path) -> None:
        """Draw the signals with their errors, the paths and the frequency responses in `path`, a PNG or SVG file."""
        from bandstand.reality.comparison.drawing import draw

        title = f"{Path(self.simulated).name} against {Path(self.real).name}"
        draw(Path(path), title, self.signals, self.paths, self.responses, self.start)

    def _figures(self) -> Iterator[tuple[list[str], float | None]]:
        """Yield each figure with the keys that name it, the most particular first."""
        for name, error in (*self.signals.items(), *self.paths.items(), *self.responses.items()):
            for measure in _MEASURES[type(error)]:
                keys = [name, measure, ""] if measure in ("rmse", "ape") else [measure]
                yield [f"{name}.{measure}", *keys], getattr(error, measure)
