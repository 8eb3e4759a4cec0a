from math import pi

import pytest
from helpers.sensor_rigs import bracket, mast
from helpers.small_worlds import rover, sensor, world
from pytest import approx

import bandstand

ENCODER = sensor("encoder", "<encoder><resolution>100</resolution></encoder>", topic="wheel")


@pytest.mark.parametrize(
    ("kind", "position", "ticks", "tick"), [("revolute", -7.0, -111, 2 * pi / 100), ("prismatic", 0.123, 12, 0.01)]
)
def test_it_counts_whole_ticks_past_a_full_turn(kind, position, ticks, tick):
    sim = bandstand.load(world(bracket(ENCODER, kind=kind)))
    sim.joint("bracket::mount").set_position(position, velocity=2)
    state = sim.read("/wheel")
    assert (state.name, sim.read("/wheel/ticks").data) == (["mount"], ticks)
    assert (state.position[0], state.velocity[0]) == approx((ticks * tick, 2))


def test_it_needs_a_joint_that_moves():
    with pytest.raises(bandstand.InputError, match="belongs inside a revolute"):
        bandstand.load(world(mast(ENCODER)))


def test_one_that_is_attached_to_a_wheel_counts_the_turns_of_its_joint():
    sim = bandstand.load(world(rover()))
    sim.add_sensor("rover::left", bandstand.build.sensor("encoder", "encoder", topic="wheel"))
    sim.joint("rover::left_joint").set_position(pi)
    assert sim.read("/wheel/ticks").data == 2048
