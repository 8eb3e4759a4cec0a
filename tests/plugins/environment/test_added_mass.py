"""A link's ``<fluid_added_mass>``."""

import numpy as np
import pytest
from helpers.small_worlds import box, inertial, sdf, tags, world
from pytest import approx

import bandstand


def hull(inside="", **terms):
    """A box of 1 kg and 0.01 kg m²."""
    return box("hull", inside=inside).replace("</inertial>", f"{tags(fluid_added_mass=tags(**terms))}</inertial>", 1)


@pytest.mark.parametrize("added", [0.3, 4, 50])
def test_it_has_inertia_and_no_weight_in_a_spawned_model_too(added):
    sim = bandstand.load(world(gravity=-10, ground=False))
    model = sim.spawn(sdf(hull(zz=added)))
    sim.run(3)
    assert model.linear_velocity == approx((0, 0, -30 / (1 + added)), rel=1e-4, abs=1e-9)
    assert sim.findings == []


def test_it_follows_a_change_of_the_links_mass_and_counts_what_is_fixed_to_it():
    ballast = f"<link name='ballast'>{inertial(3, 0.01)}</link>"
    ballast += f"<joint name='bolt' type='fixed'>{tags(parent='link', child='ballast')}</joint>"
    sim = bandstand.load(world(hull(ballast, zz=20), gravity=-10, ground=False))
    sim.link("hull::link").set_mass(0.01)
    sim.run(2)
    assert sim.model("hull").linear_velocity[2] == approx(-20 * 3.01 / 23.01, rel=1e-4)


def test_a_tumbling_hull_keeps_the_momentum_that_it_shares_with_the_fluid():
    sim = bandstand.load(world(hull(xx=1, yy=3, zz=5, pp=0.2, qq=0.5, rr=0.4), gravity=0, ground=False))
    link = sim.link("hull::link")
    link.set_velocity((0.3, 0.1, 0.05), (0.6, 0, 0.3))
    sim.run(3)
    turn = link.pose.rotation
    assert np.trace(turn) < 2  # it has turned by over 60°
    assert turn @ ((2, 4, 6) * (link.linear_velocity @ turn)) == approx((0.6, 0.4, 0.3), abs=5e-3)


def test_a_slender_hull_is_turned_broadside_by_munks_moment():
    sim = bandstand.load(world(hull(yy=2, rr=0.99), gravity=0, ground=False))
    sim.model("hull").set_velocity((1, 0.1, 0))
    sim.run(0.05)
    assert sim.model("hull").angular_velocity[2] == approx(-2 * 1 * 0.1 * 0.05, rel=0.01)


@pytest.mark.parametrize("suffix", ["sdf", "urdf"])
def test_it_is_written_out(suffix, tmp_path):
    from bandstand.cli.main import main

    (tmp_path / "in.sdf").write_text(sdf(hull(xx=1, yr=0.01, zz=3)))
    assert main(["convert", str(tmp_path / "in.sdf"), str(tmp_path / f"out.{suffix}")]) == 0
    terms = bandstand.load(tmp_path / f"out.{suffix}").link("hull::link").description.added_mass
    assert {index: term for index, term in enumerate(terms) if term} == {0: 1, 10: 0.01, 11: 3}
