from math import erfc, log10, sqrt

import pytest
from helpers.small_worlds import box, plugin, tags, world
from pytest import approx

from bandstand import Pose, load
from bandstand.messages import Dataframe
from bandstand.messages.gz.translation import to_gz, to_ros


def network(kind, inside="", *, distance=10, **values):
    def station(name, x):
        endpoint = plugin("gz-sim-comms-endpoint-system", address=name, topic=f"{name}/rx")
        return box(name, f"{x} 0 0 0 0 0", static=True, inside=endpoint)

    sim = load(world(plugin(f"gz-sim-{kind}-comms-system", inside, **values), station("a", 0), station("b", distance)))
    return sim, sim.collect("/b/rx")


def send(sim, size=5, *, to="b", times=1):
    for _ in range(times):
        sim.publish("/broker/msgs", {"src_address": "a", "dst_address": to, "data": [7] * size})


def test_a_perfect_network_delivers_to_the_address_alone():
    sim, heard = network("perfect", distance=1000)
    own = sim.collect("/a/rx")
    send(sim)
    send(sim, to="nobody")
    sim.step()
    assert ([(each.src_address, each.data.tolist()) for each in heard], own) == ([("a", [7] * 5)], [])
    assert any("'nobody'" in each.message for each in sim.findings)


@pytest.mark.parametrize(("distance", "powers"), [(10, [27 - 40 - 25]), (51, [])])
def test_a_radio_fades_with_distance_and_ends_at_its_range(distance, powers):
    sim, heard = network("rf", range_config=tags(sigma=0), distance=distance)
    send(sim)
    sim.step()
    assert [each.rssi for each in heard] == approx(powers)
    assert [to_ros(to_gz(each, "Dataframe"), "Dataframe", Dataframe).rssi for each in heard] == approx(powers)


def test_a_radio_carries_only_its_capacity_in_a_second():
    sim, heard = network("rf", range_config=tags(sigma=0), radio_config=tags(capacity=80))
    for wait, total in ((0.9, 2), (0.2, 2), (0.1, 4)):
        send(sim, times=3)
        sim.run(wait)
        assert len(heard) == total


def test_a_radio_near_the_noise_loses_packets_as_qpsk_does():
    sim, heard = network("rf", range_config=tags(sigma=0), radio_config=tags(noise_floor=-38 - 10 * log10(2)))
    send(sim, 10, times=400)
    sim.step()
    assert len(heard) / 400 == approx((1 - erfc(sqrt(2))) ** 10, abs=0.075)  # three standard deviations


def test_sound_takes_its_time_also_across_a_snapshot():
    sim, heard = network("acoustic", speed_of_sound=100)
    send(sim)
    sim.run(0.05)
    saved = sim.snapshot()
    for total in (0, 1):
        sim.run(0.049)
        assert len(heard) == total
        sim.run(0.002)
        assert len(heard) == total + 1
        sim.restore(saved)


def test_sound_misses_a_receiver_that_has_left_its_range():
    sim, heard = network("acoustic", speed_of_sound=100, max_range=20)
    send(sim)
    sim.model("b").set_pose(Pose((21, 0, 0)))
    sim.run(0.5)
    assert heard == []


def test_a_packet_deafens_its_receiver_for_as_long_as_it_lasts():
    sim, heard = network("acoustic", collision_time_per_byte=0.02)
    for size in (5, 6, 7):
        send(sim, size)
        sim.run(0.06)
    assert [len(each.data) for each in heard] == [5, 7]


@pytest.mark.parametrize(("noise", "count"), [(100, 1), (200, 0)])
def test_sound_is_lost_below_the_noise(noise, count):
    sim, heard = network("acoustic", propagation_model=tags(source_power=1, noise_level=noise))  # it arrives at 151 dB
    send(sim)
    sim.run(0.05)
    assert len(heard) == count
