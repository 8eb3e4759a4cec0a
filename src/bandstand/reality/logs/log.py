"""The base class of tables and bags: a set of signals, each read when it is first asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.logs.signals import Signal
from bandstand.reality.logs.units import Unit
from bandstand.support.errors import Findings, InputError, Source

_LARGEST = 1e100
"""Sums of squares stay finite below this."""


class Log(ABC):
    """Signals by name. Each is read when first asked for, so a column that nobody needs can hold anything."""

    path: Path
    findings: Findings
    """What was left out or guessed, in the signals read so far."""

    def __init__(self, path: Path, findings: Findings) -> None:
        self.path, self.findings = path, findings
        self._signals: dict[str, Signal] = {}
        self._row_times: dict[str, Array] = {}

    @property
    def names(self) -> list[str]:
        """The signals that hold numbers, but for the time."""
        return [name for name, numeric in self._fields.items() if numeric]

    @property
    def fields(self) -> dict[str, bool]:
        """Every column or field but the time, each with whether it holds numbers."""
        return dict(self._fields)

    @property
    @abstractmethod
    def _fields(self) -> dict[str, bool]:
        """Each column or field, and whether it begins with numbers."""

    @property
    @abstractmethod
    def start(self) -> float:
        """The first time in it, in seconds."""

    def signal(self, name: str) -> Signal:
        """Read one signal.

        Args:
            name: One of `names`. A table's column also answers to its head without the unit, in any letter case.

        Returns:
            Its samples, with times in seconds, and values in SI if their unit is known.

        Raises:
            InputError: There is no such signal, or it holds no usable numbers.
        """
        return self.signals([name])[0]

    def signals(self, names: Iterable[str]) -> list[Signal]:
        """Read several signals, in one pass through a bag.

        Args:
            names: The signals, each named as for `signal`.

        Returns:
            The signals, in the order of `names`.
        """
        names = list(names)
        if new := [name for name in dict.fromkeys(names) if name not in self._signals]:
            self._signals.update(zip(new, self._read(new), strict=True))
        return [self._signals[name] for name in names]

    def last_time(self, name: str) -> float:
        """Return the time in seconds of the last row or message of the signal `name`, even if that held no number."""
        return float(self.row_times(name)[-1])

    def row_times(self, name: str) -> Array:
        """Return the times in seconds of all rows or messages of the signal `name`, with those that held no number."""
        self.signal(name)
        return self._row_times[name]

    @abstractmethod
    def _read(self, names: list[str]) -> list[Signal]: ...

    def _signal(self, name: str, times: Array, values: Array, unit: Unit) -> Signal:
        """Drop the samples that lack a time or a value, and all but the last of those that share a time."""
        source = Source(str(self.path))
        with np.errstate(over="ignore"):
            values = values * unit.factor + unit.offset
        known = np.isfinite(times) & np.isfinite(values)
        if not known.any():
            raise InputError(f"{name!r} has no values.", source)
        self._row_times[name] = times[np.isfinite(times)]
        times, values = times[known], values[known]
        if len(huge := np.flatnonzero(np.abs(values) > _LARGEST)):
            where = f"{values[huge[0]]:.3g} at {times[huge[0]]:.15g} s"
            raise InputError(f"{name!r} is {where}, which is no measurement. Did the run diverge?", source)
        last = np.append(np.diff(times) > 0, True)
        if 2 * last.sum() < len(times):
            raise InputError(
                f"the {len(times):,} samples of {name!r} have only {last.sum():,} different times. If the time stamps "
                "are too coarse, give the rate in their place.",
                source,
            )
        if not last.all():
            self.findings.repaired(source, "some samples share a time stamp. The last of each such group is used.")
        return Signal(name, times[last], values[last], unit.si)

    def __repr__(self) -> str:
        return f"<Log {self.path}>"
