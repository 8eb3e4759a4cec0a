import csv

import pytest
from pytest import approx

from bandstand import InputError
from bandstand.experiments.grasp.score import PUBLISHED, published_scores
from bandstand.reality import grasp_score

STILL = (0,) * 6
TOTALS = {  # the thesis's, and the same figures read as metres
    "centre": (0.999958, 0.9585),
    "left": (0.999941, 0.9418),
    "right": (0.999916, 0.9168),
    "shake": (0.999933, 0.9332),
    "collide": (0.828289, 0.5978),
}


@pytest.mark.parametrize("name", TOTALS)
def test_the_published_totals_come_back(name):
    real, simulated = PUBLISHED[name]
    assert grasp_score(simulated, real) == approx(TOTALS[name][0], abs=2e-6)
    scores = published_scores(name, STILL)
    assert scores.study_as_mm == approx(TOTALS[name][0], abs=2e-6)
    assert scores.study_as_metres == approx(TOTALS[name][1], abs=5.1e-5)  # given to four places


def test_the_published_weighted_total_comes_back():
    real, simulated = PUBLISHED["collide"]
    assert grasp_score(simulated, real, weights=(1.5, 0.5, 1, 1, 1, 1)) == approx(0.909592, abs=2e-6)


def test_the_figures_are_those_of_the_tables(shared):
    with (shared / "real/grasp/bar_experiments.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    assert len(rows) == 2 * len(PUBLISHED)
    for name, source, *figures, _ in rows:
        assert PUBLISHED[name][source == "simulation"] == tuple(map(float, figures))


@pytest.mark.parametrize(
    ("axis", "difference", "score"),
    [(0, 1, 1), (0, 45.5, 0.5), (0, 120, 0), (1, 1, 1), (2, 1.001, 0), (3, 0.25, 0.75), (4, 6, 0.5), (5, -51, 0.5)],
)
def test_each_axis_falls_between_its_own_limits(axis, difference, score):
    moved = [difference * (each == axis) for each in range(6)]
    assert grasp_score(moved, STILL, size_mm=(5, 11, 101)) == approx((5 + score) / 6)


def test_a_drop_in_one_world_alone_scores_nothing():
    drops = [(False, False), (True, False), (False, True), (True, True)]
    assert [grasp_score(STILL, STILL, dropped=each) for each in drops] == [1, 0, 0, 1]
    assert published_scores("left", STILL, dropped=True)[:2] == (0, 0)


@pytest.mark.parametrize("name", TOTALS)
def test_a_simulation_that_moves_as_the_studys_does_gets_the_studys_scores(name):
    simulated = PUBLISHED[name].simulated
    in_millimetres = (*simulated[:3], *(1000 * each for each in simulated[3:]))
    assert published_scores(name, in_millimetres)[:2] == approx(TOTALS[name], abs=5.1e-5)


def test_a_simulation_in_millimetres_meets_the_figures_read_as_metres():
    assert published_scores("centre", (0, 0, 0, 0.249, 0, 0.198)).as_metres == approx(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"real": (0, 0, 0)}, "real must be a list of 6 finite"),
        ({"real": [float("nan")] * 6}, "real must be a list of 6 finite"),
        ({"weights": [2] * 6}, "sum to 12"),
        ({"size_mm": (20, 0, 225)}, "above 0"),
        ({"dropped": True}, "dropped must be two flags"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        grasp_score(**{"simulated": STILL, "real": STILL} | arguments)
