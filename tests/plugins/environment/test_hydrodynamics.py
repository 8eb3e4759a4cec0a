"""Damping and added mass."""

from math import exp, sqrt, tanh

import pytest
from helpers.small_worlds import box, plugin, world
from pytest import approx

import bandstand


def hull(pose="0 0 0 0 0 0", *, gravity=0, ground=False, **values):
    """A box of 1 kg and 0.01 kg m²."""
    water = plugin("gz-sim-hydrodynamics-system", link_name="link", **values)
    sim = bandstand.load(world(box("hull", pose, inside=water), gravity=gravity, ground=ground))
    return sim, sim.link("hull::link")


@pytest.mark.parametrize("added", [0, 0.5, 3, 100])
def test_it_sinks_as_its_whole_inertia_and_its_drag_say(added):
    sim, link = hull(gravity=-10, zDotW=-added, zWabsW=-40)
    for time in 2, 4:
        sim.run(2)
        assert link.linear_velocity[2] == approx(-0.5 * tanh(time * sqrt(400) / (1 + added)), rel=0.01)
    assert sim.findings == []


def test_damping_that_would_diverge_on_the_bare_body_is_stable_with_its_added_mass():
    sim, link = hull(nDotR=-50, nR=-50)  # the step times the damping is five times the body's own inertia
    link.set_velocity(angular=(0, 0, 1))
    sim.run(1)
    assert link.angular_velocity[2] == approx(exp(-50 / 50.01), rel=0.01)


def test_a_velocity_that_is_set_is_kept_and_a_snapshot_goes_on_alike():
    sim, link = hull(xDotU=-9, xU=-10)
    sim.run(0.1)
    link.set_velocity((1, 0, 0))
    sim.run(0.5)
    saved = sim.snapshot()
    sim.run(0.5)
    assert (first := link.linear_velocity[0]) == approx(exp(-1), rel=0.01)
    sim.restore(saved)
    sim.run(0.5)
    assert link.linear_velocity[0] == first


def test_it_comes_to_rest_on_the_bottom_under_far_more_added_mass_than_its_own():
    sim, link = hull("0 0 0.3 0 0 0", gravity=-10, ground=True, xDotU=-20, yDotV=-20, zDotW=-20, kDotP=-1, mDotQ=-1)
    sim.run(4)
    assert link.pose.xyz == approx((0, 0, 0.1), abs=2e-3)
    assert link.linear_velocity == approx((0, 0, 0), abs=1e-4)


def test_a_current_carries_it_along_whichever_way_it_points():
    sim, link = hull("0 0 0 0 0 1", xU=-2, yV=-2, default_current="1 0 0", namespace="hull")
    sim.run(1)
    assert link.linear_velocity == approx((1 - exp(-2), 0, 0), abs=1e-3)
    sim.publish("/model/hull/ocean_current", {"y": -1})
    sim.run(5)
    assert link.linear_velocity == approx((0, -1, 0), abs=1e-3)


def test_cross_terms_couple_the_axes_that_they_name():
    sim, link = hull(zU=0.1, yUU=0.2, nUabsU=0.001)
    link.set_velocity((-2, 0, 0))
    sim.step(1)
    assert (*link.linear_velocity[1:], link.angular_velocity[2]) == approx((0.8e-3, -0.2e-3, -0.4e-3), rel=1e-3)


def test_mistakes_are_named():
    with pytest.raises(bandstand.InputError, match="negative inertia"):
        hull(xDotU=5)
    with pytest.raises(bandstand.InputError, match="<xU>"):
        hull(xU="much")
    sim, _ = hull(xDotX=-1)
    assert "no parameter <xDotX>" in sim.findings[0].message
