from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import CubicHermiteSpline

from bandstand import InputError, load

WORLD = (Path(__file__).parents[3] / "benchmarks/gazebo/stage/gearboxes.sdf").read_text(encoding="utf-8")
SPLINE = CubicHermiteSpline([0.2, 1, 2], [0.1, 1.2, 1.5], [0.5, 2, -1])


def curve(x):
    within = np.clip(x, 0.2, 2)
    return SPLINE(within) + SPLINE(within, 1) * (x - within)


def test_the_output_follows_the_spline_and_its_straight_ends(engine_name):
    sim = load(WORLD, engine=engine_name)
    driver, driven = sim.joint("bevel::in"), sim.joint("bevel::out")
    for position in (-1, 0.5, 1.7, 3):
        driver.set_position(position)
        assert driven.position == approx(curve(position))
    driver.command(velocity=-2)
    for _ in range(20):
        sim.run(0.1)
        assert driven.position == approx(curve(driver.position), abs=2e-3)
    assert driver.position == approx(-1, abs=0.01)


def test_the_work_on_the_input_is_the_energy_of_both_wheels_and_a_snapshot_runs_on_alike():
    sim = load(WORLD)
    driver, driven = sim.joint("spur::in"), sim.joint("spur::out")
    driver.command(effort=1)
    sim.run(0.8)
    before, ends = sim.snapshot(), []
    for _ in range(2):
        sim.restore(before)
        sim.run(0.4)
        assert (0.5 * driver.velocity**2 + 0.2 * driven.velocity**2) / 2 == approx(driver.position, rel=0.01)
        ends.append(driven.position)
        sim.run(1)
    assert ends[0] == ends[1]


@pytest.mark.parametrize(
    ("old", "new", "words"), [("2 1.5 -1", "1 1.5 -1", "must rise"), ("name>gears<", "name>in<", "must name a gearbox")]
)
def test_knots_out_of_order_and_another_joint_are_refused(old, new, words):
    with pytest.raises(InputError, match=words):
        load(WORLD.replace(old, new))


def test_a_gearbox_whose_input_does_not_turn_says_so():
    sim = load(WORLD.replace('"in" type="revolute"', '"in" type="prismatic"'))
    assert any("keeps its fixed ratio" in each.message for each in sim.findings)
