"""A signal: the samples of one quantity over time, with interpolation and the finding of gaps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bandstand.geometry.pose import Array

GAP = 5
"""A pause of more than this many usual intervals is a gap."""


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """The samples of one quantity: `values` in `unit`, at `times` in seconds."""

    name: str
    times: Array
    """Seconds on the log's own clock, strictly increasing."""
    values: Array
    """Finite, and in SI if the log or its reader gave a unit."""
    unit: str = ""
    """The SI unit of the values, or empty if none was given."""

    @property
    def interval(self) -> float:
        """The median time in seconds from one sample to the next, or 0 for a single sample."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    def at(self, times: ArrayLike, hold: bool = False) -> Array:
        """Return the signal's values at some times. Beyond either end, that end's value holds.

        Args:
            times: Seconds on the log's own clock.
            hold: Whether to take the last sample at or before each time, instead of interpolating linearly.

        Returns:
            The values in `unit`, in the shape of `times`.
        """
        times = np.asarray(times, float)
        if hold:
            return self.values[np.maximum(np.searchsorted(self.times, times, "right") - 1, 0)]
        return np.asarray(np.interp(times, self.times, self.values))

    def gaps(self) -> list[tuple[float, float]]:
        """Return the times, in seconds, on either side of each pause of more than five usual intervals."""
        starts = np.flatnonzero(np.diff(self.times) > GAP * self.interval)
        return list(zip(self.times[starts].tolist(), self.times[starts + 1].tolist(), strict=True))

    def covers(self, times: Array) -> np.ndarray:
        """Return, for each of `times` in seconds, whether it lies between the first and last sample and in no gap."""
        slack = 1e-6 * self.interval + 2 * np.spacing(np.abs(self.times[[0, -1]]).max())
        edges = np.array([self.times[0], *np.ravel(self.gaps()), self.times[-1]])
        edges[0::2] -= slack
        edges[1::2] += slack
        return np.asarray(np.searchsorted(edges, times) % 2 == 1)
