"""Reads a recording or a bag as a log, in which each number of each message is a signal."""

import re
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cached_property
from itertools import filterfalse, islice
from math import inf, isfinite
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.messages.field_paths import FieldPath, follow, leaves
from bandstand.reality.logs.ambiguous_units import settled
from bandstand.reality.logs.log import Log
from bandstand.reality.logs.signals import Signal
from bandstand.reality.logs.units import Unit, parse_unit
from bandstand.support.errors import NOWHERE, Findings, InputError
from bandstand.tools.plot.fields import samples, split

CLOCKS = ("header", "received")
_MOST_LISTED = 256
"""A message with more numbers than this, as a scan or an image has, is read only where it is named."""
_LOOKED_AT = 50
"""The messages of a topic from which its names are taken. Those on /tf differ from one to the next."""
_UNLISTED = re.compile(r"^/(bandstand/|clock\b|rosout|parameter_events|tf_static)|\bheader\.|covariance|\.layout\.")
_LATEST = 5.0
"""Seconds. A stamp that is further than this from its message's arrival is on another clock."""


class BagLog(Log):
    """A log whose signals are named by a topic and a field path, or by a recorded model's pose."""

    def __init__(self, path: Path, opener: Callable[[], Any], clock: str | None, units: Mapping[str, str]) -> None:
        """`opener` gives a `Recording` or a `RosBag`. It is called for each pass, so that no file stays open."""
        super().__init__(path, Findings())
        self._open, self._clock = opener, clock
        self._units = {name: parse_unit(settled(unit, name, NOWHERE, given=True)) for name, unit in units.items()}
        with closing(opener()) as bag:
            self._start = float(bag.start)
            for name in units:
                split(bag, name)
            if not bag.finished:
                self.findings.repaired(bag.source, f"this was not closed, and holds what came up to {bag.end:g} s.")

    @property
    def start(self) -> float:
        return self._start

    @cached_property
    def _fields(self) -> dict[str, bool]:
        fields, faults = dict[str, bool](), list[InputError]()
        with closing(self._open()) as bag:
            models = [name for time in bag.scene_times for name in bag.scene_at(time).layout.models]
            for origin in filterfalse(_UNLISTED.search, dict.fromkeys([*bag.topics, *models])):
                try:
                    fields |= _fields_of(bag, origin)
                except InputError as error:
                    faults.append(error)
                    self.findings.ignored(bag.source, f"{origin} is left out: {error.message}")
        if faults and not fields:
            raise faults[0]
        return fields

    def _read(self, names: list[str]) -> list[Signal]:
        signals = {}
        with closing(self._open()) as bag:
            wanted: dict[str, dict[str, FieldPath]] = {}
            for name in names:
                origin, path = split(bag, name)
                wanted.setdefault(origin, {})[name] = path
            for origin, fields in wanted.items():
                rows, missed = [], dict[str, str]()
                for time, message in samples(bag, origin, -inf, inf):
                    values = [_value(message, path, name, missed) for name, path in fields.items()]
                    rows.append((time, _stamp(message), *values))
                table = np.array(rows, float).reshape(-1, 2 + len(fields))
                for index, (name, column) in enumerate(zip(fields, table.T[2:], strict=True), 2):
                    known = np.isfinite(column)
                    if not known.any():
                        raise InputError(f"{name} has no values. {missed.get(name, '')}".strip(), bag.source)
                    times = self._times(origin, table[known, 0], table[known, 1], bag)
                    signals[name] = self._signal(name, times, column[known], self._units.get(name, Unit("")))
                    blank = table[[row for row in np.flatnonzero(~known) if rows[row][index] is not None], 0]
                    blank = blank + np.interp(blank, table[known, 0], times - table[known, 0])
                    self._row_times[name] = np.union1d(times, blank)
        return [signals[name] for name in names]

    def _times(self, topic: str, received: Array, stamps: Array, bag: Any) -> Array:
        """A header's stamp says when the thing was measured, and so comes first where it can be believed."""
        if self._clock == "received" or not stamps.any():
            return received
        if len(back := np.flatnonzero(np.diff(stamps) < 0)):
            fault = f"time runs backwards in the stamps of {topic}, after {stamps[back[0]]:.15g} s"
            if self._clock == "header":
                raise InputError(f"{fault}.", bag.source)
        elif self._clock == "header" or (abs(np.median(received - stamps)) < _LATEST and stamps[-1] > stamps[0]):
            return stamps
        else:
            fault = f"the stamps of {topic} do not follow the bag's clock"
        if len(stamps) > 1:
            self.findings.repaired(bag.source, f"{fault}. The times at which its messages were received are used.")
        return received


def _fields_of(bag: Any, origin: str) -> dict[str, bool]:
    numeric: dict[str, bool] = {}
    for _, message in islice(samples(bag, origin, -inf, inf), _LOOKED_AT):
        if len(found := list(islice(leaves(message, origin), _MOST_LISTED + 1))) > _MOST_LISTED:
            break
        numeric |= {name: numeric.get(name) or (_is_number(value) and isfinite(value)) for name, value in found}
    return {name: each for name, each in numeric.items() if not _UNLISTED.search(name)}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def _stamp(message: Any) -> float:
    return float(getattr(getattr(getattr(message, "header", None), "stamp", None), "seconds", 0.0))


def _value(message: Any, path: FieldPath, name: str, missed: dict[str, str]) -> float | None:
    """Return a field's number, or None if this message has no such field."""
    try:
        value = follow(message, path)
    except LookupError as error:
        missed[name] = error.args[0]
        return None
    if not _is_number(value := getattr(value, "seconds", value)):
        inside = (label for label, each in islice(leaves(value, name), 100) if _is_number(each))
        example = next((f" Name one in it, such as {each}." for each in inside if not _UNLISTED.search(each)), "")
        raise InputError(f"{name} is not a number.{example}")
    return float(value)
