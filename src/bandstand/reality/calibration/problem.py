"""A calibration as an optimiser sees it: a candidate goes in, and one long vector of residuals comes out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.unknowns import Unknown

UNDECIDED = 3.84
"""The rise in χ² within which the logs do not rule out another way to replay them."""
_AT_REST = 1e-3
"""An output that never changes in the log has no spread to judge by, and may be off by this much in SI units."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """One point of the search: the unknowns, and each window's initial state."""

    places: Array
    """Of each unknown, from 0 to 1."""
    shifts: Array
    """For each window, how far each part of its initial state is from the log's, in units of that part's doubt."""
    held: bool = True
    """Whether inputs that leave it open are held between samples, or else joined by straight lines."""
    finer: bool = False
    """Whether to simulate with half the step."""


@dataclass(frozen=True, slots=True)
class ErrorBlock:
    """The errors of one output in one window: a sample after another, each `width` numbers."""

    rows: slice
    width: int
    window: int
    output: int
    kind: int
    """Outputs of one kind, such as all joints' angles, are weighed alike."""


@dataclass(frozen=True)
class Problem:
    """The residuals of a calibration as a function of a candidate, with how they are laid out and weighed."""

    unknowns: tuple[Unknown, ...]
    blocks: tuple[ErrorBlock, ...]
    runs: tuple[int, ...]
    """The run that each window is cut from."""
    nudges: Array
    """For each window and each part of its initial state that is fitted, a step for differences."""
    elapsed: Array
    """For each row, the share of its window that has passed."""
    spreads: Array
    """For each kind, the standard deviation of the log."""
    errors: Callable[[Sequence[Candidate]], list[Array | None]]
    """Simulation less log, or None for a point that diverges or is not physical."""

    @cached_property
    def kinds(self) -> NDArray[np.intp]:
        """The kind of each row."""
        return np.concatenate([np.full(each.rows.stop - each.rows.start, each.kind, np.intp) for each in self.blocks])

    @cached_property
    def windows(self) -> list[slice]:
        """The rows of each window."""
        ends = {each.window: each.rows.stop for each in self.blocks}
        return [slice(ends.get(index - 1, 0), end) for index, end in ends.items()]

    def point(self, places: Array, *, held: bool = True) -> Candidate:
        """Return the point at which every window starts as logged."""
        return Candidate(places, np.zeros(self.nudges.shape), held)

    def scales(self, errors: Array) -> Array:
        """Return the RMS error of each kind, by which its rows are divided so that units do not matter."""
        rms = np.sqrt(np.bincount(self.kinds, errors**2) / np.bincount(self.kinds))
        scales: Array = np.maximum(rms, 1e-9 * self.spreads + 1e-15)
        return scales

    def noises(self, errors: Array) -> Array:
        """Return the part of each kind's RMS error that changes from one sample to the next, as white noise does."""
        changes = np.zeros(len(errors))
        for block in self.blocks:
            own = errors[block.rows]
            changes[block.rows][block.width :] = own[block.width :] - own[: -block.width]
        return self.scales(changes / np.sqrt(2))

    def fits_poorly(self, errors: Array) -> bool:
        """Tell whether an output's error is over half of the log's own spread, and well above its noise."""
        allowed = np.where(self.spreads > 1e-9, 0.5 * self.spreads, _AT_REST)
        return bool(np.any(self.scales(errors) > np.maximum(allowed, 1.5 * self.noises(errors))))

    def fits_as_well(self, errors: Array, best: Array) -> bool:
        """Tell whether some errors exceed the least that were found by no more than chance would make them."""
        independent = float(np.sum((best * self.weights(best)) ** 2))
        return independent * ((self.cost(errors) / self.cost(best)) ** 2 - 1) < UNDECIDED

    def weights(self, errors: Array) -> Array:
        """Return the weight of each row, against that of a logged initial state.

        Errors that run smoothly tell no more than a few samples would. To count them all would let the initial states
        stray far from the log, to make up for a wrong model.
        """
        scales, per_window = self.scales(errors), len(errors) / sum(each.width for each in self.blocks)
        alike = np.clip(np.min(scales / self.noises(errors)) ** 2, 1.0, per_window)
        weights: Array = 1 / (scales * np.sqrt(alike))[self.kinds]
        return weights

    def cost(self, errors: Array | None) -> float:
        """Return the geometric mean of the kinds' RMS errors, which is least where Gaussian noise is likeliest."""
        if errors is None:
            return inf
        return float(np.exp(np.average(np.log(self.scales(errors)), weights=np.bincount(self.kinds))))
