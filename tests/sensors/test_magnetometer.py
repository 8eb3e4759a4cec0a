from math import pi

import numpy as np
import pytest
from helpers.sensor_rigs import errors, mast, xyz
from helpers.small_worlds import plugin, sensor, tags, turntable, world
from pytest import approx

import bandstand

FIELD = "<magnetic_field>0 2e-5 -4e-5</magnetic_field>"


def test_facing_north_the_field_is_ahead_and_down():
    sim = bandstand.load(world(FIELD, mast(sensor("magnetometer", topic="field"), f"0 0 1 0 0 {pi / 2}")))
    assert xyz(sim.read("/field").magnetic_field) == approx([2e-5, 0, -4e-5])


def test_hard_iron_moves_the_circle_of_a_turn_and_soft_iron_stretches_it():
    iron = errors(hard_iron="5e-6 -3e-6 1e-6", soft_iron="1.2 0 0  0 0.9 0  0 0 1")
    sim = bandstand.load(world(FIELD, turntable(on_link=sensor("magnetometer", iron, topic="field", update_rate=200))))
    sim.joint("table::pivot").command(velocity=2 * pi)
    messages = sim.collect("/field")
    sim.run(1)
    fields = np.array([xyz(each.magnetic_field) for each in messages])
    assert fields.mean(axis=0) == approx([5e-6, -3e-6, -39e-6], rel=1e-3)
    assert np.ptp(fields, axis=0) / 2 == approx([2.4e-5, 1.8e-5, 0], rel=1e-3)
    sim.sensor("table::disc::sensor").set_errors(hard_iron=(0, 0, 0), soft_iron=np.eye(3))
    assert np.linalg.norm(xyz(sim.read("/field").magnetic_field)) == approx(np.hypot(2e-5, 4e-5))


ZURICH = f"<spherical_coordinates>{tags(latitude_deg=47.4, longitude_deg=8.5)}</spherical_coordinates>"
NOISE = "<noise type='gaussian'><stddev>0.0001</stddev></noise>"
AS_PX4 = sensor("magnetometer", f"<magnetometer>{tags(x=NOISE, y=NOISE, z=NOISE)}</magnetometer>", topic="field")


@pytest.mark.parametrize(("place", "strength", "findings"), [(ZURICH, 0.48, 0), (FIELD, np.hypot(2e-5, 4e-5), 1)])
def test_noise_in_gauss_is_small_beside_the_field(place, strength, findings):
    sim = bandstand.load(world(place, mast(AS_PX4)))
    messages = sim.collect("/field")
    sim.run(0.2)
    fields = np.array([xyz(each.magnetic_field) for each in messages])
    assert np.linalg.norm(fields.mean(axis=0)) == approx(strength, rel=0.02)
    assert 0 < np.degrees(np.arctan2(fields[:, 1], fields[:, 0]).std()) < 0.1
    assert len(sim.findings) == findings


@pytest.mark.parametrize("system", ["libignition-gazebo-magnetometer-system.so", "libgazebo_ros_state.so"])
def test_fortress_and_classic_read_the_worlds_field_wherever_it_is(system):
    sim = bandstand.load(world(FIELD, ZURICH, plugin(system), mast(sensor("magnetometer", topic="field"))))
    assert xyz(sim.read("/field").magnetic_field) == approx([0, 2e-5, -4e-5])
