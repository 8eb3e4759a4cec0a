from math import log10

import numpy as np
import pytest
from helpers.sensor_rigs import errors, mast, slab
from helpers.small_worlds import sensor, tags, world
from pytest import approx

import bandstand


def transmitter(name, x, **values):
    inside = f"<transceiver>{tags(essid=name, **values)}</transceiver>"
    return mast(sensor("wireless_transmitter", inside), f"{x} 0 1 0 0 0", name)


def listening(*others, inside=""):
    return bandstand.load(world(mast(sensor("wireless_receiver", inside, topic="wifi", update_rate=500)), *others))


def levels(sim):
    return {node.essid: node.signal_level for node in sim.read("/wifi").node}


def friis(distance):
    """With the usual constant for metres and megahertz."""
    return 14.5 + 2.5 + 2.5 - (20 * log10(distance) + 20 * log10(2442) - 27.55)


@pytest.mark.parametrize("walls", [0, 1, 3])
def test_the_level_follows_free_space_less_each_wall_in_the_way(walls):
    between = [slab(f"wall_{x}", x + 2, 0, 1, "0.1 4 2") for x in range(walls)]
    sim = listening(transmitter("ahead", 10), transmitter("behind", -20), *between)
    assert levels(sim) == approx({"ahead": friis(10) - 6 * walls, "behind": friis(20)}, abs=0.01)


def test_it_does_not_hear_what_is_faint_out_of_band_or_dead():
    sim = listening(transmitter("faint", 5, power=-60), transmitter("high", -5, frequency=5180), transmitter("good", 2))
    assert list(levels(sim)) == ["good"]
    sim.sensor("good::link::sensor").add_fault("dead")
    assert levels(sim) == {}


def test_each_network_fades_by_itself():
    sim = listening(transmitter("a", 10), transmitter("b", -10), inside=errors(stddev=4, path_loss_exponent=3))
    messages = sim.collect("/wifi")
    sim.run(2)
    heard = np.array([[node.signal_level for node in each.node] for each in messages])
    assert (heard.mean(), heard.std(), np.corrcoef(heard.T)[0, 1]) == approx((friis(10) - 10, 4, 0), abs=0.3)


def test_an_rfid_reader_lists_the_tags_within_five_metres_nearest_first():
    tagged = [mast(sensor("rfidtag"), f"{x} 0 1 0 0 0", name) for name, x in (("a", 4.9), ("b", -2), ("c", -5.1))]
    sim = bandstand.load(world(mast(sensor("rfid", topic="tags")), *tagged))
    found = [(tag.name, tag.distance) for tag in sim.read("/tags").tags]
    assert found == [("b::link::sensor", approx(2)), ("a::link::sensor", approx(4.9))]
    sim.remove("b")
    assert len(sim.read("/tags").tags) == 1
