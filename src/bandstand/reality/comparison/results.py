"""What a comparison finds, and the thresholds that it can be held to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.support.errors import Finding, InputError, suggest

JSON_VERSION = 1
_DRAWN = {"drawn": True}
"""Marks what is kept for plots, and left out of JSON."""
_SHORTFALL = ".shortfall"


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class SignalError:
    """An error is the simulated value less the real one."""

    unit: str
    rmse: float
    max_error: float
    max_error_time: float
    bias: float
    lag: float | None
    """Seconds by which the real signal comes later. None if their shapes do not fix it, as with a ramp."""
    samples: int
    times: Array = field(repr=False, metadata=_DRAWN)
    simulated: Array = field(repr=False, metadata=_DRAWN)
    real: Array = field(repr=False, metadata=_DRAWN)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class PathError:
    """Metres and radians. Those of rotation are None unless both paths have an orientation."""

    ape: float
    """Absolute pose error: the root mean square of the distance between the two at one time."""
    ape_max: float
    ape_rotation: float | None
    rpe: float | None
    """Relative pose error: that of the difference between their moves over `rpe_interval` seconds."""
    rpe_rotation: float | None
    rpe_interval: float
    dtw: float
    """The mean distance between them once dynamic time warping has matched them point to point."""
    length: float
    """Of the real path."""
    frame: str
    """How the frames were aligned."""
    translation: tuple[float, ...]
    quaternion: tuple[float, ...]
    """With `translation`, the simulated path's frame in the real one's."""
    simulated: Array = field(repr=False, metadata=_DRAWN)
    real: Array = field(repr=False, metadata=_DRAWN)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Response:
    """Of one system, at each frequency."""

    gain_db: Array
    phase: Array
    bandwidth: float | None
    """Hz, where the gain first lies 3 dB below that at the lowest frequency."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ResponseError:
    input: str
    frequencies: Array
    simulated: Response
    real: Response
    gain_error: float
    """The root mean square over the frequencies, in dB."""
    phase_error: float


class Breach(NamedTuple):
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

        A key is a signal or a path (its ``rmse`` or ``ape``), a measure such as ``lag`` (wherever it was measured), or
        both, as in ``angle.lag``. The key ``""``, or a bare number, holds every ``rmse`` and ``ape``. Where several
        keys name one figure, the most particular holds. What has a shortfall meets no threshold.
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
        """Return what ``bandstand compare --json`` prints."""
        return {"version": JSON_VERSION, **plain(self)}

    def plot(self, path: str | Path) -> None:
        """Draw the signals with their errors, the paths and the frequency responses, as PNG or SVG."""
        from bandstand.reality.comparison.drawing import draw

        draw(self, Path(path))

    def _figures(self) -> Iterator[tuple[list[str], float | None]]:
        """Yield each figure with the keys that name it, the most particular first."""
        for name, error in (*self.signals.items(), *self.paths.items(), *self.responses.items()):
            for measure in _MEASURES[type(error)]:
                keys = [name, measure, ""] if measure in ("rmse", "ape") else [measure]
                yield [f"{name}.{measure}", *keys], getattr(error, measure)


def plain(value: Any) -> Any:
    """Return a result as dictionaries, lists and numbers."""
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value) if each.metadata != _DRAWN}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
