"""Shares a fixed part of one core among the viewer's panels, by deciding how often each is refreshed."""

from collections.abc import Hashable
from typing import Generic, TypeVar

SHARE = 0.11
"""Of one core, for all refreshes together. Sending what they queue takes about a quarter as much again."""
LONGEST_REST = 2.0
"""In wall seconds. A panel is refreshed this often, whatever it costs."""
_SMOOTHING = 0.3

Key = TypeVar("Key", bound=Hashable)


class RefreshBudget(Generic[Key]):
    """Max-min fairness: a panel that wants less than an equal part gets it all, and the others split the rest."""

    def __init__(self) -> None:
        self._demands: dict[Key, float] = {}
        """The share of a core that each would take if it were refreshed as often as it likes."""

    def rest_after(self, key: Key, period: float, cost: float) -> float:
        """Return the wall seconds until the next refresh of a panel.

        Args:
            key: The panel.
            period: The wall seconds between two refreshes that it would like.
            cost: The CPU seconds that the last one took.
        """
        earlier = self._demands.get(key, 0.0)
        self._demands[key] = earlier + _SMOOTHING * (cost / period - earlier)
        left, others = SHARE, sorted(demand for other, demand in self._demands.items() if other != key)
        while others and others[0] < left / (len(others) + 1):
            left -= others.pop(0)
        return max(period, min(cost * (len(others) + 1) / left, LONGEST_REST))
