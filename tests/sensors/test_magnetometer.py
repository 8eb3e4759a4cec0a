from math import pi

import numpy as np
from helpers.sensor_rigs import errors, mast, xyz
from helpers.small_worlds import sensor, turntable, world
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
