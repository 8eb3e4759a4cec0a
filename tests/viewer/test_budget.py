from pytest import approx

from bandstand.viewer.budget import SHARE, RefreshBudget


def shares(costs, period=0.1):
    """Return the part of a core that panels with these CPU seconds a refresh settle at."""
    budget = RefreshBudget()
    for _ in range(50):
        taken = [cost / budget.rest_after(index, period, cost) for index, cost in enumerate(costs)]
    return taken


def test_cheap_panels_keep_their_pace_and_costly_ones_split_the_rest():
    assert shares([0.001, 0.002]) == approx([0.01, 0.02])
    assert shares([0.001, 0.05]) == approx([0.01, SHARE - 0.01], rel=1e-4)
    assert shares([0.001, 0.02, 0.05]) == approx([0.01, (SHARE - 0.01) / 2, (SHARE - 0.01) / 2], rel=1e-4)
