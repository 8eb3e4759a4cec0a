"""The aerodynamics of whole aeroplanes and airships."""

from math import cos, pi, sin

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, world
from pytest import approx

import bandstand

WING = {"AR": 8, "eff": 0.9, "area": 0.5, "air_density": 1, "alpha_stall": 0.9}
"""Its span is 2 m and its chord 0.25 m. At 10 m/s, a coefficient of 1 gives 25 N."""


def wrench(filename, velocity, spin=(0, 0, 0), **values):
    """Return the force and the torque on a box of 1 kg and 0.01 kg m², from one step."""
    model = box("craft", inside=plugin(filename, link_name="link", **values))
    sim = bandstand.load(world(model, gravity=0, ground=False))
    link = sim.link("craft::link")
    link.set_velocity(velocity, spin)
    sim.step(1)
    return (link.linear_velocity - velocity) * 1000, (link.angular_velocity - spin) * 10


def aeroplane(*motion, **values):
    return wrench("gz-sim-advanced-lift-drag-system", *motion, **{**WING, **values})


@pytest.mark.parametrize("attack", [0, 0.1])
def test_an_aeroplane_has_lift_induced_drag_and_a_pitching_moment(attack):
    ahead, up = np.array((cos(attack), 0, -sin(attack))), np.array((sin(attack), 0, cos(attack)))
    force, torque = aeroplane(10 * ahead, CL0=0.2, CLa=5, CD0=0.03, Cem0=0.01, Cema=-0.5)
    lift = 0.2 + 5 * attack
    assert force == approx(25 * (lift * up - (0.03 + lift**2 / (pi * 8 * 0.9)) * ahead), abs=1e-3)
    assert torque == approx((0, -25 * 0.25 * (0.01 - 0.5 * attack), 0), abs=1e-6)  # nose up is about −y


def test_a_stalled_wing_lifts_as_a_flat_plate():
    force, _ = aeroplane((10 * cos(1), 0, -10 * sin(1)), CLa=5, alpha_stall=0.2)
    assert force @ (sin(1), 0, cos(1)) == approx(25 * 2 * sin(1) ** 2 * cos(1), rel=1e-3)


def test_rolling_is_damped_and_the_nose_turns_into_a_sideslip():
    assert aeroplane((10, 0, 0), (1, 0, 0), Cellp=-0.5)[1] == approx((25 * 2 * -0.5 * 2 / 20, 0, 0), abs=1e-6)
    assert aeroplane((10, 0.1, 0), Cenb=0.1)[1] == approx((0, 0, 25 * 2 * 0.1 * 0.01), abs=1e-4)


def test_an_aeroplane_that_counts_more_surfaces_than_it_has_is_refused():
    with pytest.raises(bandstand.InputError, match="num_ctrl_surfaces"):
        aeroplane((10, 0, 0), num_ctrl_surfaces=1)


@pytest.mark.parametrize(
    ("velocity", "force", "torque"),
    [((2, 0, 0), (-1, 0, 0), (0, 0, 0)), ((-2, 0, 0), (1, 0, 0), (0, 0, 0)), ((0, 2, 0), (0, -6, 0), (0, 0, -0.2))],
)
def test_an_airships_drag_opposes_its_motion(velocity, force, torque):
    hull = {"air_density": 1, "eps_v": 1, "axial_drag_coeff": 0.5, "force_inviscid_coeff": 1}
    hull |= {"force_viscous_coeff": 3, "moment_viscous_coeff": 0.1}
    found = wrench("gz-sim-lighter_than_air_dynamics-system", velocity, **hull)
    assert np.concatenate(found) == approx((*force, *torque), abs=1e-6)
