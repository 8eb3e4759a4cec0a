"""MuJoCo's own settings."""

from dataclasses import replace
from math import exp, pi

import numpy as np
import pytest
from physics.cases import tumble
from physics.rigs import G, Rig, at, ball, cube, ground, pendulum, rover, surface
from pytest import approx

from bandstand.geometry.inertia import Inertial
from bandstand.physics.commands import Velocity
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.support.errors import InputError

ZERO = (0.0, 0.0, 0.0)


def test_a_tumbling_box_gains_no_energy_by_default():
    before, after = tumble(MujocoEngine)
    assert 0.95 < after.kinetic_energy / before.kinetic_energy <= 1


def test_rk4_makes_free_flight_exact_and_damps_a_pendulum_as_the_default_does():
    models = ball(pose=at(z=10)), pendulum(initial_position=1.0, damping=0.1)
    fine, exact = Rig(MujocoEngine, *models, step=1e-5), Rig(MujocoEngine, *models, integrator="rk4")
    fine.run(1.0)
    exact.run(1.0)
    assert exact.position("ball")[2] == approx(10 - G / 2, abs=1e-9)
    assert exact.angle() == approx(fine.angle(), abs=1e-4)
    assert "first order" in exact.messages()


@pytest.mark.parametrize(
    "physics",
    [
        {"step": 0.01},
        {"integrator": "euler"},
        {"integrator": "implicit"},
        {"integrator": "rk4"},
        {"solver": "cg"},
        {"solver": "pgs", "iterations": 500},
        {"cone": "pyramidal"},
        {"impratio": 1.0, "tolerance": 1e-10},
        {"noslip_iterations": 3},
        {"solver": "pgs", "noslip_iterations": 3},
    ],
    ids=str,
)
def test_a_rover_drives_under_any_setting(physics):
    rig = Rig(MujocoEngine, ground(), rover(), cube(pose=at(0, 3, 0.2)), **physics)
    rig.command("left", Velocity(2.9))
    rig.command("right", Velocity(5.1))
    rig.run(1.0)
    axle = rig.state("base", at(x=0.05))
    assert (axle.linear_velocity[0], axle.angular_velocity[2]) == approx((0.2, 0.5), rel=0.02)
    assert sum(contact.force[2] for contact in rig.engine.contacts([0])) == approx(6 * G, rel=0.02)


def test_solref_and_solimp_decide_a_contact():
    rig = Rig(MujocoEngine, ground(), ball(touch=surface(solref=(0.05, 1.0), solimp=(0.9, 0.9, 0.001))))
    rig.run(2.0)
    assert 0.05 - rig.position("ball")[2] == approx(G * 0.1 * 0.05**2, rel=1e-3)  # the formula in MuJoCo's manual


def test_a_viscous_medium_slows_a_body_by_stokes_law():
    side = 0.1  # MuJoCo takes a body for a ball as wide as the box of the same inertia
    solid = ball(pose=at())
    links = (replace(solid.links[0], inertial=Inertial(mass=1.0, moments=(side**2 / 6,) * 3)),)
    rig = Rig(MujocoEngine, replace(solid, links=links), gravity=ZERO, viscosity=1.0)
    rig.engine.set_velocity([0], (1.0, 0.0, 0.0), ZERO, ZERO)
    rig.run(1.0)
    assert rig.velocity("ball")[0] == approx(exp(-3 * pi * side), rel=1e-3)


def test_what_a_pyramidal_cone_cannot_do_is_a_finding():
    rig = Rig(MujocoEngine, ball(touch=surface(kp=1e4, restitution=0.5)), cone="pyramidal")
    assert "restitution, kp need the elliptic" in rig.messages()


@pytest.mark.parametrize(
    ("physics", "words"),
    [
        ({"solver": "newtom"}, "'newton'"),
        ({"iterations": 0}, "iterations"),
        ({"density": np.nan}, "density"),
        ({"step": 0.0}, "step"),
    ],
)
def test_a_bad_setting_is_refused_by_name(physics, words):
    with pytest.raises(InputError, match=words):
        Rig(MujocoEngine, ball(), **physics)
