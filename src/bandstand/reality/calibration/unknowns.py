"""The parameters to fit, and the unit box in which optimisers search for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log

from bandstand.geometry.pose import Array

_DECADES = 100.0
"""Positive bounds that are further apart than this factor are searched by the logarithm."""


@dataclass(frozen=True, slots=True)
class Unknown:
    """A parameter to fit, between the bounds `low` and `high`."""

    name: str
    low: float
    high: float
    given: float | None
    """What the model has now, if anything. It may lie outside the bounds."""
    start: float | None = None
    unit: str = ""
    grain: float = 0.0
    """The least change that has an effect, as a step is for a delay."""

    @property
    def logarithmic(self) -> bool:
        """Whether its bounds are so far apart that it is searched by its logarithm."""
        return self.low > 0 and self.high > _DECADES * self.low

    def value_at(self, place: float) -> float:
        """Return the value at a place from 0, the lower bound, to 1."""
        if not 0 < place < 1:
            return self.low if place <= 0 else self.high
        if self.logarithmic:
            return self.low * exp(place * log(self.high / self.low))
        return float(self.low + place * (self.high - self.low))

    def place_of(self, value: float) -> float:
        """Return where a value lies, from 0 at the lower bound to 1 at the upper."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return log(value / self.low) / log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def nudge(self, place: float) -> float:
        """Return a step for differences: a thousandth of the range, or of the value if the range dwarfs it."""
        size = abs(self.value_at(place)) / (self.high - self.low)
        step = 1e-4 if self.logarithmic else 1e-3 * min(max(size, 0.01), 1.0)
        return min(max(step, self.place_of(self.value_at(place) + self.grain) - place), 0.25)

    @property
    def first_place(self) -> float:
        """Where a search begins: at the model's own value if that is within bounds, or else in the middle."""
        value = self.given if self.start is None else self.start
        return self.place_of(value) if value is not None and self.low <= value <= self.high else 0.5


def values_at(unknowns: Sequence[Unknown], places: Array) -> dict[str, float]:
    """Return each unknown's value, by its name, at a point of the unit box."""
    return {each.name: each.value_at(place) for each, place in zip(unknowns, places.tolist(), strict=True)}
