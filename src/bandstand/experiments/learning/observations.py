"""The observations of a task: their space, and their values for every copy."""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import inf
from typing import Any

import numpy as np
from gymnasium import spaces

from bandstand.experiments.learning.actions import bounds_of
from bandstand.experiments.learning.batch_stepper import BatchStepper
from bandstand.experiments.learning.copies import Copies
from bandstand.experiments.learning.height_scan import HeightScan
from bandstand.experiments.learning.reader import Reader, ReadField, Wanted, WholeArray
from bandstand.support.arguments import brief
from bandstand.support.errors import InputError

Observed = str | HeightScan | Callable[[Any], Any]


class Observations:
    """One vector of all the signals in turn or, if one is a picture, a dictionary of them.

    Attributes:
        space: That of one copy.
        names: Those of a vector's numbers, or the keys of a dictionary.
        reader: Has the latest values, which `of_all` hands out.
    """

    def __init__(
        self,
        stepper: BatchStepper,
        copies: Copies,
        given: Sequence[Observed] | Mapping[Observed, Any],
        *,
        whole_arrays: bool,
    ) -> None:
        if isinstance(given, str) or not (isinstance(given, Collection) and len(given)):
            raise InputError(f"observations must be a list of signals, such as ['pivot.position'], not {given!r}.")
        wanted = [_wanted(each, index, copies, whole_arrays=whole_arrays) for index, each in enumerate(given)]
        self.reader = Reader(stepper, wanted)
        fields, bounds = self.reader.fields, given if isinstance(given, Mapping) else {}
        self._boxes = [_box(field, bounds.get(each)) for field, each in zip(fields, given, strict=True)]
        self._apart = any(field.image for field in fields)
        self._bounded = any(each is not None for each in bounds.values())
        self.space: Any
        if self._apart:
            self.names = [field.name for field in fields]
            self.space = spaces.Dict(list(zip(self.names, self._boxes, strict=True)))
        else:
            self.names = [label for field in fields for label in field.labels]
            low, high = (np.concatenate([getattr(box, end).ravel() for box in self._boxes]) for end in ("low", "high"))
            self.space = spaces.Box(low, high, dtype=np.float64)

    def of_all(self) -> Any:
        """Return new arrays of the latest observations, clipped to any bounds, with a row for each copy."""
        if self._apart:
            return {
                field.name: _within(field.rows.reshape(-1, *box.shape), box)
                for field, box in zip(self.reader.fields, self._boxes, strict=True)
            }
        return _within(self.reader.numbers, self.space) if self._bounded else self.reader.numbers.copy()


def one_of(observations: Any, index: int) -> Any:
    """Return one copy's part of what `Observations.of_all` gave."""
    if type(observations) is dict:
        return {name: rows[index] for name, rows in observations.items()}
    return observations[index]


def _wanted(given: Any, index: int, copies: Copies, *, whole_arrays: bool) -> tuple[str, Wanted | WholeArray]:
    if isinstance(given, str):
        return given, WholeArray(lambda: copies.actions) if given == "action" else given
    if isinstance(given, HeightScan):
        return f"heights_{index}", given
    if not callable(given):
        raise InputError(f"an observation is a signal's name, a HeightScan or a function, not {brief(given)}.")
    return f"function_{index}", WholeArray(lambda: given(copies)) if whole_arrays else given


def _box(field: ReadField, bounds: Any) -> spaces.Box:
    if field.rows.dtype == np.uint8:
        return spaces.Box(0, 255, field.shape, np.uint8)
    low, high = bounds_of(field.name, (-inf, inf) if bounds is None else bounds, field.shape or (1,))
    return spaces.Box(low, high, dtype=np.float64)


def _within(values: Any, box: Any) -> Any:
    """NaN, which is a depth camera's word for nothing seen, becomes the greatest value."""
    return np.fmax(np.fmin(values, box.high), box.low)
