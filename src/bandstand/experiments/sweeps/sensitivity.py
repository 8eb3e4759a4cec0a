"""Sensitivity analysis: finds which parameters a sweep's outcome depends on.

Trials are ranked by their margin, which tells more than passing or failing does, and sorted into a few groups by a
parameter's value. The Kruskal-Wallis test then asks whether the groups' ranks differ by more than chance. It assumes no
straight line, so a parameter that is bad at both ends shows too. One that acts only together with another may not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.experiments.statistics import wilson_interval
from bandstand.geometry.pose import Array

GROUPS = 5
SIGNIFICANCE = 0.05
"""The chance that any parameter at all is said to matter when none does."""
_SMALLEST_GROUP = 5
_DECIMALS = 2
"""Margins that agree to so many are a tie. Ranks would make much of a difference of a nanometre."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialGroup:
    """The trials in which a parameter had one value, or lay in one range."""

    label: str
    trials: int
    passed: int
    interval: tuple[float, float]
    margin: float
    """The median."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Influence:
    """How much the trials' margins depend on one parameter."""

    name: str
    share: float
    """Of the variance of the ranks, how much it explains beyond chance."""
    p: float
    """Multiplied by the number of parameters, since each is a chance to be fooled."""
    matters: bool
    groups: tuple[TrialGroup, ...]


def influences(
    values: Mapping[str, Array],
    labels: Mapping[str, Sequence[str]],
    margins: Array,
    passed: NDArray[np.bool_],
    repeats: Mapping[str, int] = {},
) -> list[Influence]:
    """Return each parameter that varies, the weightiest first. One with `labels` has their indices as its values.

    `repeats` says for how many trials in a row a parameter keeps one draw. Those count as one, with their mean rank.
    """
    from scipy.special import chdtrc

    varying = {name: each for name, each in values.items() if len(np.unique(each[~np.isnan(each)])) > 1}
    found = []
    for name, column in varying.items():
        known = ~np.isnan(column)
        membership, names = _grouped(column[known], labels.get(name))
        own_margins, own_passed = margins[known], passed[known]
        _, firsts, draws = np.unique(np.flatnonzero(known) // repeats.get(name, 1), True, True)
        scores = np.bincount(draws, _ranks(own_margins.round(_DECIMALS))) / np.bincount(draws)
        statistic, freedom = kruskal_wallis(scores, membership[firsts]), len(names) - 1
        p = min(float(chdtrc(freedom, statistic)) * len(varying), 1.0) if freedom else 1.0
        share = max((statistic - freedom) / max(len(scores) - len(names), 1), 0.0)
        groups = tuple(
            _group(label, own_passed[membership == index], own_margins[membership == index])
            for index, label in enumerate(names)
        )
        found.append(Influence(name=name, share=share, p=p, matters=p < SIGNIFICANCE, groups=groups))
    return sorted(found, key=lambda each: (not each.matters, -each.share))


def kruskal_wallis(scores: Array, membership: NDArray[Any]) -> float:
    """Return H = (n − 1) Σ nᵢ (mean rank of group i − mean rank)² / Σ (rank − mean rank)²."""
    ranks, membership = _ranks(scores), np.unique(membership, return_inverse=True)[1]
    between = np.sum(np.bincount(membership, ranks) ** 2 / np.bincount(membership))
    return float((len(scores) - 1) * between / total) if (total := np.sum(ranks**2)) else 0.0


def _ranks(scores: Array) -> Array:
    """Return ranks about a mean of zero. Ties share theirs."""
    _, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks: Array = (np.cumsum(counts) - (counts - 1) / 2)[inverse] - (len(scores) + 1) / 2
    return ranks


def _grouped(column: Array, labels: Sequence[str] | None) -> tuple[NDArray[Any], list[str]]:
    distinct, membership = np.unique(column, return_inverse=True)
    if labels is not None or len(distinct) <= min(GROUPS, len(column) / 2):
        return membership, [f"{value:.4g}" if labels is None else labels[int(value)] for value in distinct]
    count = min(max(len(column) // _SMALLEST_GROUP, 2), GROUPS)
    edges = np.quantile(column, np.arange(1, count) / count)
    _, membership = np.unique(np.searchsorted(edges, column), return_inverse=True)
    parts = [column[membership == index] for index in range(membership.max() + 1)]
    return membership, [f"{part.min():.3g} to {part.max():.3g}" for part in parts]


def _group(label: str, passed: NDArray[np.bool_], margins: Array) -> TrialGroup:
    count, interval = int(passed.sum()), wilson_interval(int(passed.sum()), len(passed))
    median = float(np.sort(margins)[(len(margins) - 1) // 2])
    return TrialGroup(label=label, trials=len(passed), passed=count, interval=interval, margin=median)
