"""Contacts, wrenches, energy, kinematics and dynamics, and edits to a running world."""

import pickle
from dataclasses import replace
from math import cos, pi, sin

import numpy as np
import pytest
from physics.rigs import (
    PENDULUM_INERTIA,
    G,
    Rig,
    X,
    Y,
    at,
    ball,
    cube,
    ground,
    is_dart,
    joint,
    link,
    pendulum,
    rover,
    surface,
)
from pytest import approx

from bandstand.geometry.inertia import Inertial
from bandstand.physics.commands import Effort, Position, Velocity
from bandstand.physics.editing import edited
from bandstand.physics.energy import totals
from bandstand.scene.model import Axis, Mimic, ModelDescription
from bandstand.support.errors import InputError

BOTH = ((0, 0), (1, 0))
ZERO = (0.0, 0.0, 0.0)


def two_link_arm(**elbow):
    """2 kg and 1 kg at the ends of two links of 1 m, which lie along x and turn about -y, so upwards."""
    up = (0.0, -1.0, 0.0)
    links = (link("base", mass=5.0), link("upper", mass=2.0, center=X), link("fore", pose=at(x=1), center=X))
    joints = (
        joint("shoulder", "base", "upper", direction=up),
        joint("elbow", "upper", "fore", direction=up, **elbow),
        joint("bolt", "world", "base", "fixed"),
    )
    return ModelDescription(name="arm", links=links, joints=joints)


def test_a_resting_box_reports_its_weight_on_its_corners(engine_class):
    rig = Rig(engine_class, ground(), cube(mass=2.0), ball(pose=at(1, 0, 0.05)))
    assert rig.engine.contacts() == []
    rig.run(0.5)
    contacts = rig.engine.contacts([rig.link("cube")])
    assert {contact.links for contact in contacts} == {(rig.link("cube"), rig.link("ground"))}
    assert np.sum([contact.force for contact in contacts], axis=0) == approx((0, 0, -2 * G), abs=1e-3)
    for contact in contacts:
        assert np.abs(contact.position) == approx((0.05, 0.05, 0), abs=1e-4)
        assert contact.normal == approx((0, 0, -1))
        assert 0 <= contact.depth < 1e-4
    assert len(rig.engine.contacts()) == len(contacts) + 1


def test_forces_outlast_a_rebuild_a_displacement_and_a_load(engine_class):
    rig = Rig(engine_class, ground(), cube(), pendulum(initial_position=0.3))
    rig.run(0.2)
    contacts, wrench, saved = rig.engine.contacts(), rig.engine.joint_wrench(0), rig.engine.save()
    rig.run(0.1)
    rig.engine.load(pickle.loads(pickle.dumps(saved)))
    assert (rig.engine.contacts(), rig.engine.joint_wrench(0)) == (contacts, wrench)
    rig.run(0.1)
    rig.engine.displace([rig.link("bob")], at(x=4, roll=1))
    rig.rebuild(ball(pose=at(z=5)), *rig.layout.world.models)
    assert sum(contact.force[2] for contact in rig.engine.contacts([rig.link("ground")])) == approx(G, rel=1e-3)
    assert rig.engine.joint_wrench(0).force[2] == approx(G, rel=0.1)


def test_joints_bear_the_weight_beyond_them_in_their_own_frames(engine_class):
    rig = Rig(engine_class, two_link_arm())
    rig.engine.command_joints(BOTH, Position, np.array((0, pi / 2)))
    rig.run(0.1)
    bolt, elbow = rig.engine.joint_wrench(rig.joint("bolt")), rig.engine.joint_wrench(rig.joint("elbow"))
    assert (*bolt.force, *bolt.torque) == approx((0, 0, 8 * G, 0, -3 * G, 0), abs=0.01)
    assert (*elbow.force, *elbow.torque) == approx((G, 0, 0, 0, 0, 0), abs=0.01)
    assert rig.engine.joint_efforts(BOTH) == approx((3 * G, 0), abs=0.01)


def test_a_swinging_pendulum_pulls_on_its_pivot(engine_class):
    rig = Rig(engine_class, pendulum())
    rig.engine.set_joint_state(0, 0.0, 4.0)
    rig.run(0.001)
    assert rig.engine.joint_wrench(0).force == approx((0, 0, G + 0.5 * 4**2), abs=0.05)


def test_a_link_without_gravity_weighs_nothing(engine_class):
    arm = two_link_arm(friction=100)
    rig = Rig(engine_class, replace(arm, links=tuple(replace(each, gravity=each.name == "base") for each in arm.links)))
    rig.run(0.5)
    assert rig.angle("shoulder") == approx(0, abs=1e-9)
    assert rig.engine.joint_wrench(rig.joint("bolt")).force == approx((0, 0, 5 * G), abs=1e-6)


def test_reading_forces_and_dynamics_changes_no_bit(engine_class):
    quiet, read = (Rig(engine_class, two_link_arm(), rover(pose=at(y=3, z=-3)), ground(at(z=-3))) for _ in range(2))
    quiet.run(0.3)
    for _ in range(300):
        read.run(0.001)
        read.engine.contacts(), read.engine.joint_wrench(2), read.engine.mass_matrix(BOTH, np.ones(2))
        read.engine.inverse_dynamics(BOTH, np.ones(2), np.ones(2), np.ones(2))
    assert read.bits() == quiet.bits()


def test_the_textbook_two_link_arm(engine_class):
    engine = Rig(engine_class, two_link_arm(damping=0.3)).engine
    (a, b), (u, v), accelerations = (0.4, 0.9), (1.5, -0.7), np.array((0.2, 2.0))
    positions = np.array((a, b))
    tip = engine.forward_kinematics(BOTH, positions, 2).apply(X)
    assert tip == approx((cos(a) + cos(a + b), 0, sin(a) + sin(a + b)))
    assert engine.link_pose(2).position == approx(X)
    jacobian = [(-tip[2], -sin(a + b)), (0, 0), (tip[0], cos(a + b)), (0, 0), (-1, -1), (0, 0)]
    assert engine.jacobian(BOTH, positions, 2, X) == approx(np.array(jacobian))
    mass = np.array([(4 + 2 * cos(b) + 0.003, 1 + cos(b) + 0.001), (1 + cos(b) + 0.001, 1.001)])
    assert engine.mass_matrix(BOTH, positions) == approx(mass)
    coriolis = sin(b) * np.array((-2 * u * v - v * v, u * u))
    gravity = G * np.array((3 * cos(a) + cos(a + b), cos(a + b)))
    efforts = engine.inverse_dynamics(BOTH, positions, np.array((u, v)), accelerations)
    assert efforts == approx(mass @ accelerations + coriolis + gravity + (0, 0.3 * v))


def test_inverse_dynamics_gives_the_acceleration_that_it_is_asked_for(engine_class):
    engine = Rig(engine_class, two_link_arm(spring_stiffness=3, spring_reference=1)).engine
    wanted = np.array((1.0, -2.0))
    for _ in range(500):
        efforts = engine.inverse_dynamics(BOTH, engine.joint_positions(BOTH), engine.joint_velocities(BOTH), wanted)
        engine.command_joints(BOTH, Effort, efforts)
        engine.advance(1)
    tolerance = 0.005 if is_dart(engine_class) else 1e-6  # DART takes a spring's force at the end of the step
    assert engine.joint_accelerations(BOTH) == approx(wanted, rel=tolerance)
    assert engine.joint_velocities(BOTH) == approx(wanted / 2, rel=tolerance)


def test_a_mimic_joint_follows_in_kinematics_and_dynamics(engine_class):
    engine = Rig(engine_class, two_link_arm(mimic=Mimic(joint="shoulder", multiplier=-1.0))).engine
    shoulder, angle = ((0, 0),), np.array([0.5])
    assert engine.forward_kinematics(shoulder, angle, 2).rpy == approx(0)
    assert engine.mass_matrix(shoulder, angle)[0, 0] == approx(3.002)  # the forearm stays level, so it only travels
    assert engine.inverse_dynamics(shoulder, angle, np.zeros(1), np.zeros(1)) == approx(3 * G * cos(0.5))


def test_arrays_of_the_wrong_length_or_with_nan_are_refused(engine_class):
    engine = Rig(engine_class, two_link_arm()).engine
    with pytest.raises(InputError, match="2 joints"):
        engine.command_joints(BOTH, Velocity, np.zeros(3))
    with pytest.raises(InputError, match="arm::elbow"):
        engine.command_joints(BOTH, Velocity, np.array((0, np.nan)))


def test_a_pendulum_on_a_spring_keeps_its_energy(engine_class):
    rig = Rig(engine_class, pendulum(initial_position=1.0, spring_stiffness=2.0))
    start = G * (1 - 0.5 * cos(1)) + 1.0
    rig.run(0.3)
    total = totals(rig.engine, rig.layout, [0])
    assert total.kinetic_energy == approx(PENDULUM_INERTIA * rig.rate() ** 2 / 2)
    assert total.kinetic_energy + total.potential_energy == approx(start, abs=0.01)


def test_a_model_is_given_a_velocity_about_a_point(engine_class):
    rig = Rig(engine_class, rover(pose=at(yaw=1)), gravity=ZERO)
    rig.engine.set_velocity(range(4), (1.0, 0.0, 0.0), (0.0, 0.0, 2.0), (0.0, 1.0, 0.0))
    assert rig.velocity("caster") == approx(np.cross((0, 0, 2), rig.position("caster") - Y) + X)


def test_friction_mass_damping_and_gravity_change_while_running(engine_class):
    rig = Rig(engine_class, ground(), cube(), pendulum(), gravity=(3.0, 0.0, -G))
    rig.run(0.2)
    assert rig.velocity("cube")[0] == approx(0, abs=1e-3)
    box = rig.link("cube")
    heavier = Inertial(mass=3.0, moments=(0.005,) * 3)
    changes = {
        "inertials": {box: heavier},
        "surfaces": {(box, 0): surface(0.1)},
        "axes": {(0, 0): Axis(direction=Y, damping=1e4)},
    }
    rig.engine.rebuild(edited(rig.layout, gravity=(4.0, 0.0, -G), **changes), rig.findings)
    loads = rig.trace(0.5, lambda: -sum(contact.force[2] for contact in rig.engine.contacts([box])))
    assert rig.velocity("cube")[0] == approx(0.5 * (4 - 0.1 * G), rel=0.01)
    assert loads.mean() == approx(3 * G, rel=0.02)
    assert rig.rate() == approx(0, abs=1e-3)


@pytest.mark.parametrize("center", [ZERO, (0.01, 0.02, 0.0)])
def test_an_edited_engine_gives_the_bits_of_one_built_that_way(engine_class, center):
    rig = Rig(
        engine_class, ground(), rover(), cube(pose=at(0.2, 0, 0.1, 0.2)), replace(two_link_arm(), pose=at(5, 5, 3))
    )
    rig.engine.displace(rig.layout.models["arm"].links, at(x=0.3, yaw=0.7))
    rig.command("left", Velocity(5))
    rig.run(0.1)
    inertial = Inertial(mass=2.0, center=center, moments=(0.02, 0.03, 0.04))
    layout = edited(
        rig.layout,
        inertials={rig.link("rover::base"): inertial, rig.link("cube"): inertial},
        surfaces={(rig.link("caster"), 0): surface(0.3), (rig.link("cube"), 0): surface(0, kp=1e4)},
        axes={(rig.joint("elbow"), 0): Axis(direction=(0.0, -1.0, 0.0), damping=1.0, friction=0.1)},
    )
    rig.engine.rebuild(layout, rig.findings)
    other = Rig(engine_class, layout)
    other.engine.load(rig.engine.save())
    rig.run(0.5)
    other.run(0.5)
    assert rig.bits() == other.bits()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"inertials": {1: Inertial(mass=-1.0)}}, "mass of link 'cube::link'"),
        ({"inertials": {1: Inertial(mass=1.0, moments=(1.0, 1.0, 3.0))}}, "no body has the inertia"),
        ({"surfaces": {(1, 0): surface(-0.5)}}, "mu of link"),
        ({"axes": {(0, 0): Axis(damping=np.nan)}}, "damping of joint 'pendulum::pivot'"),
        ({"axes": {(0, 0): Axis(lower=1, upper=0)}}, "lower limit"),
        ({"axes": {(0, 0): Axis(direction=ZERO)}}, "unit vector"),
        ({"gravity": (0, 0, np.inf)}, "gravity"),
    ],
)
def test_an_edit_that_is_not_physical_is_refused_by_name(engine_class, change, words):
    with pytest.raises(InputError, match=words):
        edited(Rig(engine_class, ground(), cube(), pendulum()).layout, **change)
