import pickle
from math import erfc, log10, sqrt

import pytest
from helpers.small_worlds import box, plugin, tags, world
from pytest import approx

from bandstand import InputError, Pose, load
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


def test_services_bind_and_unbind_addresses_which_a_snapshot_keeps():
    sim, heard = network("rf", range_config=tags(sigma=0))
    before = pickle.loads(pickle.dumps(sim.snapshot()))
    assert sim.call("/broker/bind", {"data": ["c", "b", "c/rx"]}).success
    sim.call("/broker/unbind", {"data": ["b", "b/rx"]})
    extra, after = sim.collect("/c/rx"), pickle.loads(pickle.dumps(sim.snapshot()))
    for snapshot, counts in ((before, (1, 0)), (after, (1, 1))):
        sim.restore(snapshot)
        for address in "bc":
            send(sim, to=address)
        sim.step()
        assert (len(heard), len(extra)) == counts
    assert extra[0].rssi == approx(27 - 40 - 25)  # at the model b
    sim.remove("b")
    assert sim.call("/broker/bind", {"data": ["c", "a", "c/rx"]}).success


@pytest.mark.parametrize(
    ("service", "words", "cause"),
    [
        ("bind", ["a", "b", "rx"], "belongs to 'a'"),
        ("bind", ["c", "nobody", "rx"], "nobody"),
        ("bind", ["c"], "an address, a model and a topic"),
        ("unbind", ["a", "b/rx"], "not bound"),
    ],
)
def test_a_binding_that_cannot_be_is_refused(service, words, cause):
    with pytest.raises(InputError, match=cause):
        network("perfect")[0].call(f"/broker/{service}", {"data": words})
