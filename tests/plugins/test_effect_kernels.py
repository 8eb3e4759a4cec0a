"""Each kernel against its equation in plain NumPy, on links that are turned, moving and spinning at random.

The plugins' own tests take closed forms from physics, but in poses that are simple enough to have one.
"""

from math import cos, exp, pi

import numpy as np
import pytest
from pytest import approx

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Pose
from bandstand.physics.effect_records import LinkState, packed, read
from bandstand.plugins.environment import air_kernels as air
from bandstand.plugins.joints.kernels import Cosine, wave
from bandstand.plugins.links import kernels as on_links

TIME, STEP = 1.5, 0.002
WIND = (1.0, -2.0, 0.5)
TENSOR = np.array([[0.3, 0.01, -0.02], [0.01, 0.4, 0.03], [-0.02, 0.03, 0.5]])
BODY = Inertial.from_tensor(2.0, (0.1, -0.2, 0.05), TENSOR)
INERTIA = on_links.LinkInertia(BODY.mass, BODY.center, BODY.moments, BODY.products)


def random_links(count, seed=0):
    random = np.random.default_rng(seed)
    links = []
    for _ in range(count):
        position, velocity, spin = random.normal(size=(3, 3))
        quaternion = random.normal(size=4)
        links.append(LinkState(position, quaternion / np.linalg.norm(quaternion), 5 * velocity, spin))
    return links


def rotation(link):
    return Pose((0, 0, 0), link.orientation).rotation


def run(kernel, links, *records, axes=()):
    """Return the wrenches as links × (force, torque) × 3, and the axes and the values afterwards."""
    states, values = np.reshape(packed(links), (-1, 13)), np.array(packed(*records), float)
    wrenches, axes = np.zeros((len(links), 6)), np.array(axes, float).reshape(-1, 3)
    kernel(TIME, STEP, states, wrenches, axes, values)
    return wrenches.reshape(-1, 2, 3), axes, values


def at_point(link, force, point, torque=0.0):
    return np.array((force, np.cross(rotation(link) @ point, force) + torque))


def changes(link, wrench):
    """Return what a wrench does in a step to the velocity of a link's origin and to its spin, by Newton and Euler."""
    (force, torque), turn = wrench, rotation(link)
    centre = turn @ BODY.center
    spin = np.linalg.solve(turn @ TENSOR @ turn.T, torque - np.cross(centre, force)) * STEP
    return force / BODY.mass * STEP - np.cross(spin, centre), spin


def test_the_wind_drags_each_link_at_its_centre_of_mass():
    links, drags = random_links(2), [air.WindDrag(0.7, (0.1, 0.2, 0.3)), air.WindDrag(3.0, (-0.4, 0.0, 0.2))]
    wrenches, _, _ = run(air.blow, links, air.WindModel(steady=WIND), drags)
    for link, drag, wrench in zip(links, drags, wrenches, strict=True):
        assert wrench == approx(at_point(link, drag.coefficient * (WIND - link.linear_velocity), drag.centre_of_mass))


@pytest.mark.parametrize("seed", range(8))
def test_an_aerofoil_feels_only_the_flow_across_its_span(seed):
    (link,), flap, slopes = random_links(1, seed), 0.1, air.CoefficientSlopes
    wing = air.Aerofoil(
        wind=air.WindModel(steady=WIND),
        centre_of_pressure=(-0.2, 0.5, 0.1),
        forward=(1, 0, 0),
        upward=(0, 0, 1),
        half_density_area=0.3,
        attack_at_rest=0.05,
        stall_angle=0.6,
        lift=slopes(4.0, -1.0),
        drag=slopes(0.5, 1.5),
        moment=slopes(0.2, -0.1),
        control_lift=2.0,
        control_moment=-0.3,
        radially_symmetric=False,
        reversible=True,
    )
    turn = rotation(link)
    u, v, w = turn.T @ (link.linear_velocity + np.cross(link.angular_velocity, turn @ wing.centre_of_pressure) - WIND)
    speed = np.hypot(u, w)
    attack = (0.05 + np.arctan2(-w, u) + pi / 2) % pi - pi / 2
    attached = np.clip(attack, -0.6, 0.6)
    coefficients = np.array((wing.lift, wing.drag, wing.moment)) @ (attached, attack - attached)
    lift, drag, moment = coefficients * speed**2 / (speed**2 + v**2) + (2.0 * flap, 0, -0.3 * flap)
    force = 0.3 * speed * (lift * np.array((-w, 0, u)) - abs(drag) * np.array((u, 0, w)))
    expected = at_point(link, turn @ force, wing.centre_of_pressure, turn @ (0, -0.3 * speed**2 * moment, 0))
    assert run(air.lift_and_drag, [link], wing, axes=[(flap, 0, 0)])[0][0] == approx(expected)


@pytest.mark.parametrize(("command", "lag"), [(700.0, 0.01), (100.0, 0.03)])
def test_a_clockwise_rotor_thrusts_drags_rolls_its_parent_and_lags(command, lag):
    links = random_links(2)
    rotor = air.Rotor(
        wind=air.WindModel(steady=WIND),
        lag_up=0.01,
        lag_down=0.03,
        sense=-1,
        slowdown=10,
        thrust_constant=1e-5,
        moment_constant=0.02,
        drag_constant=1e-4,
        rolling_constant=3e-6,
        centre_of_mass=(0.01, 0.02, 0.03),
        axis=(0, 0.6, 0.8),
        commanded_speed=command,
        lagging_speed=490,
    )
    wrenches, axes, values = run(air.spin_rotor, links, rotor, axes=[(0, -50, 0)])
    turn = rotation(links[0])
    thrust, axis = 1e-5 * 500**2 * turn[:, 2], turn @ rotor.axis
    edgewise = (np.eye(3) - np.outer(axis, axis)) @ (links[0].linear_velocity - WIND)
    assert wrenches[0] == approx(at_point(links[0], thrust - 1e-4 * 500 * edgewise, rotor.centre_of_mass))
    assert wrenches[1] == approx(np.array(((0, 0, 0), 0.02 * thrust - 3e-6 * 500 * edgewise)))
    speed = command + (490 - command) * exp(-STEP / lag)
    assert (read(air.Rotor, values).lagging_speed, axes[0, 2]) == approx((speed, -speed / 10))


def test_a_held_frame_reaches_its_velocity_in_one_step_and_the_links_change_as_one_body():
    first, second = random_links(2)
    link_from_frame = Pose.from_xyz_rpy(0.3, 0.2, 0.1, 0.4, 0.5, 0.6)
    hold = on_links.VelocityHold((1, 2, 3), (0.4, -0.5, 0.6), link_from_frame.xyz, link_from_frame.wxyz, np.inf, False)
    wrenches, _, _ = run(on_links.hold_velocity, [first, first, second], hold, INERTIA, INERTIA)
    (change, spin_change), (other_change, other_spin_change) = changes(first, wrenches[1]), changes(second, wrenches[2])
    spin, world_from_frame = first.angular_velocity + spin_change, rotation(first) @ link_from_frame.rotation
    velocity = first.linear_velocity + change + np.cross(spin, rotation(first) @ link_from_frame.xyz)
    assert (*velocity @ world_from_frame, *spin @ world_from_frame) == approx((*hold.linear, *hold.angular))
    assert other_spin_change == approx(spin_change)
    assert other_change == approx(change + np.cross(spin_change, second.position - first.position))


def test_a_vacuum_pulls_what_is_near_and_one_that_carries_centres_it():
    cup, near, far = random_links(3)
    gap = np.array((0.03, 0.0, -0.04))
    links = [cup, near._replace(position=cup.position - gap), far]
    wrenches, _, values = run(on_links.suck, links, on_links.Vacuum(0.1, 0.01, 7.0, False), [INERTIA] * 3)
    assert wrenches[1] == approx(at_point(near, 7.0 * gap / 0.05, BODY.center))
    assert not wrenches[[0, 2]].any()
    assert read(on_links.Vacuum, values).grasping
    wrenches, _, _ = run(on_links.suck, links, on_links.Vacuum(0.1, 0.06, 7.0, True), [INERTIA] * 3)
    change, spin_change = changes(near, wrenches[1])
    assert near.linear_velocity + change == approx(cup.linear_velocity + gap / 2 / STEP)
    assert near.angular_velocity + spin_change == approx(cup.angular_velocity)


def test_suction_adds_no_momentum_to_the_two_links_together():
    links, press = random_links(2), on_links.PointForce((0.1, 0.2, 0.3), (4.0, -5.0, 6.0))
    wrenches, _, _ = run(on_links.press_together, links, press)
    assert wrenches[0] == approx(at_point(links[0], rotation(links[0]) @ press.force, press.point))
    forces, torques = wrenches.swapaxes(0, 1)
    about_the_origin = torques + np.cross([link.position for link in links], forces)
    assert (*forces.sum(axis=0), *about_the_origin.sum(axis=0)) == approx((0,) * 6, abs=1e-12)


@pytest.mark.parametrize(("loss", "noted"), [(6.0, [6, 0]), (4.0, [0, 0])])
def test_a_loss_of_kinetic_energy_is_noted_only_above_the_threshold(loss, noted):
    (link,) = random_links(1)
    velocity = link.linear_velocity + np.cross(link.angular_velocity, rotation(link) @ BODY.center)
    spin = link.angular_velocity @ rotation(link)
    energy = (BODY.mass * velocity @ velocity + spin @ TENSOR @ spin) / 2
    _, _, values = run(on_links.note_losses, [link], on_links.EnergyLog(5.0, INERTIA, energy + loss), [0, 0])
    log = read(on_links.EnergyLog, values)
    assert (log.last_energy, log.losses, *values[on_links.FIRST_LOSS :]) == approx((energy, int(loss > 5), *noted))


def test_each_axis_is_aimed_at_its_cosine_at_the_end_of_the_step():
    _, axes, _ = run(wave, [], Cosine(0.1, 2.0, 3.0), Cosine(-0.4, 0.5, 0.6), axes=np.zeros((2, 3)))
    assert axes[:, 2] == approx((0.1 + 2 * cos(3 * (TIME + STEP)), -0.4 + 0.5 * cos(0.6 * (TIME + STEP))))
