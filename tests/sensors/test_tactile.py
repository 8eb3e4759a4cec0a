from math import cos, sin

import numpy as np
import pytest
from helpers.sensor_rigs import xyz
from helpers.small_worlds import box, inertial, sensor, solid, tags, world
from pytest import approx

import bandstand


def pad(tilt=0.0, window=0.0):
    """The top of a plate, 0.4 m square, centred a metre up. It slopes down towards +x."""
    inside = f"<tactile>{tags(size='0.4 0.4', rows=4, columns=4, window=window)}</tactile>"
    tactile = sensor("tactile", inside, topic="pad", pose="0 0 0.05 0 0 0")
    return box("plate", f"0 0 1 0 {tilt} 0", size="0.4 0.4 0.1", static=True, on_link=tactile)


def test_a_ball_presses_on_the_cell_beneath_it():
    link = f"<link name='link'>{inertial(1, 0.01)}{solid('<sphere><radius>0.05</radius></sphere>')}</link>"
    sim = bandstand.load(world(pad(), f"<model name='ball'><pose>0.15 -0.05 1.11 0 0 0</pose>{link}</model>"))
    assert (sim.read("/pad").pressure, sim.read("/pad").slipping) == (0, False)
    sim.run(0.5)
    reading, expected = sim.read("/pad"), np.zeros((4, 4))
    expected[1, 3] = 9.8 / 0.1**2
    assert reading.pressures.reshape(4, 4) == approx(expected, abs=0.5)
    assert (reading.pressure, *xyz(reading.center_of_pressure)) == approx((9.8 / 0.16, 0.15, -0.05, 0), rel=1e-3)


@pytest.mark.parametrize("mu", [0.8, 0.1])
@pytest.mark.parametrize("window", [0, 0.1])
def test_a_block_on_a_slope_shears_it_and_slips_if_friction_cannot_hold(mu, window):
    tilt = 0.3
    block = box("block", f"{0.06 * sin(tilt)} 0 {1 + 0.06 * cos(tilt)} 0 {tilt} 0", size="0.05 0.05 0.02", mu=mu)
    sim = bandstand.load(world(pad(tilt, window), block))
    sim.run(0.2)
    reading, normal = sim.read("/pad"), 9.8 * cos(tilt)
    friction = min(9.8 * sin(tilt), mu * normal)
    assert (reading.pressure, reading.shear.x) == approx((normal / 0.16, friction / 0.16), rel=0.02)
    assert (reading.slip.x, reading.slipping) == (
        approx((9.8 * sin(tilt) - friction) * (0.2 - window / 2), abs=0.01),
        mu == 0.1,
    )
