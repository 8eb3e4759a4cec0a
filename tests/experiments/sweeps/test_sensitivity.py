import numpy as np
from pytest import approx
from scipy.stats import kruskal

from bandstand.experiments.sweeps.sensitivity import influences, kruskal_wallis


def test_the_statistic_is_scipys_also_with_ties():
    random = np.random.default_rng(0)
    scores, groups = random.integers(6, size=80).astype(float), random.integers(4, size=80)
    assert kruskal_wallis(scores, groups) == approx(kruskal(*(scores[groups == n] for n in range(4))).statistic)


def test_a_parameter_that_is_bad_at_both_ends_matters():
    values = dict(zip("abcd", np.random.default_rng(0).uniform(-1, 1, (4, 200)), strict=True))
    margins = 0.5 - abs(values["c"])
    first, *rest = influences({**values, "fixed": np.ones(200)}, {}, margins, margins > 0)
    assert (first.name, first.matters, [each.matters for each in rest]) == ("c", True, [False] * 3)
    assert [group.passed for group in first.groups][::2] == [0, 40, 0]


def test_pure_noise_seldom_seems_to_matter():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        margins, *columns = random.normal(size=(9, 50))
        alarms += influences(dict(zip("abcdefgh", columns, strict=True)), {}, margins, margins > 0)[0].matters
    assert alarms <= 16  # 5% of 200 is 10, with a deviation of 3


def test_a_draw_that_a_grid_repeats_is_no_more_evidence():
    margins, column = np.random.default_rng(1).normal(size=(2, 40))
    once = influences({"a": column}, {}, margins, margins > 0)[0]
    repeated = influences({"a": column.repeat(9)}, {}, margins.repeat(9), margins.repeat(9) > 0, {"a": 9})[0]
    assert repeated.p == approx(once.p) and not repeated.matters
