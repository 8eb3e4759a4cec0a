from math import pi

import pytest
from helpers.sensor_rigs import bracket, wrench
from helpers.small_worlds import box, plugin, sensor, tags, world
from pytest import approx

import bandstand

WEIGHT = 2 * 9.8


def load_cell(pose="0 0 0 0 0 0", **values):
    return sensor("force_torque", f"<force_torque>{tags(**values)}</force_torque>", topic="load", pose=pose)


def read(model):
    sim = bandstand.load(world(model))
    sim.run(0.3)
    return wrench(sim.read("/load").wrench), sim.findings


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0, -1, 0, 0, 0, -0.5]),
        ({"frame": "parent"}, [0, 0, -1, 0, 0.5, 0]),
        ({"frame": "parent", "measure_direction": "parent_to_child"}, [0, 0, 1, 0, -0.5, 0]),
        ({"frame": "sensor", "pose": f"0.2 0 0 0 0 {pi / 2}"}, [-1, 0, 0, 0, 0, -0.3]),
    ],
)
def test_a_bracket_weighs_on_its_joint(options, expected):
    assert read(bracket(load_cell(**options))) == (approx([WEIGHT * each for each in expected], abs=1e-6), [])


def test_in_gazebo_classic_the_torque_is_about_the_joint():
    reading, _ = read(bracket(load_cell(pose="0.2 0 0 0 0 0"), inside=plugin("libForceTorquePlugin.so")))
    assert reading[5] == approx(-0.5 * WEIGHT)


def test_one_that_is_put_on_a_link_measures_what_holds_the_link():
    (held, findings), (resting, _) = read(bracket(on_link=load_cell())), read(box("box", on_link=load_cell()))
    assert (held[1], resting[2], findings[0].kind) == (approx(-WEIGHT), approx(-9.8, rel=1e-4), "repaired")


def test_the_scales_of_gz_sims_own_test_read_what_they_read_there(corpus):
    sim = bandstand.load(corpus / "gz_sim/test/worlds/force_torque.sdf")
    sim.run(1.5)
    for number, torque in ((1, 0), (2, 9.996), (3, 0)):
        assert wrench(sim.read(f"/force_torque{number}").wrench) == approx([0, 0, 99.96, 0, torque, 0], abs=0.02)
