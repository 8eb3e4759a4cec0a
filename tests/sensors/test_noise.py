import pickle
from math import nan, sqrt

import numpy as np
import pytest
from helpers.sensor_rigs import errors
from helpers.small_worlds import box, lidar, plugin, sensor, tags, turntable, world
from pytest import approx

import bandstand
from bandstand import InputError


def spinning(inside="", rate=100, **options):
    """An IMU on a table whose turn rate, in rad/s, is twice the time."""
    imu = sensor("imu", inside, topic="imu", update_rate=rate)
    sim = bandstand.load(world(turntable(on_link=imu)), **options)
    sim.joint("table::pivot").command(effort=1)
    return sim, sim.model("table").sensors["sensor"]


def resting(inside="", rate=1000):
    imu = sensor("imu", inside, topic="imu", update_rate=rate)
    sim = bandstand.load(world(box("box", static=True, on_link=imu)))
    return sim, sim.sensor("box::link::sensor")


def record(sim, seconds):
    messages = []
    subscription = sim.subscribe("/imu", messages.append)
    sim.run(seconds)
    subscription.close()
    return messages


def rates(messages):
    return np.array([each.angular_velocity.z for each in messages])


def stamp(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def test_the_allan_deviation_falls_with_white_noise_and_rises_with_drift():
    """σ²(τ) = N² / τ + K² τ / 3, for the noise density N and, well within its correlation time, the drift's K."""
    density, walk, rate = 0.01, 0.05, 1000
    sim, imu = resting(rate=rate)
    imu.set_errors(stddev=density * sqrt(rate), dynamic_bias_stddev=walk, dynamic_bias_correlation_time=1e6)
    vectors = [(each.angular_velocity, each.linear_acceleration) for each in record(sim, 60)]
    angles = np.cumsum([[w.x, w.y, w.z, a.x, a.y, a.z] for w, a in vectors], axis=0) / rate
    for count in (1, 10, 100, 350, 1500):
        tau = count / rate
        changes = angles[2 * count :] - 2 * angles[count:-count] + angles[: -2 * count]
        deviation = sqrt(np.mean(changes**2) / (2 * tau**2))
        clusters = 6 * 60 / tau
        assert deviation == approx(sqrt(density**2 / tau + walk**2 * tau / 3), rel=4 / sqrt(2 * clusters))


def test_a_scale_error_multiplies_and_its_spread_is_drawn_once_a_run():
    sim, _ = resting(errors(scale_error=0.05, scale_stddev=0.01))
    assert np.ptp([each.linear_acceleration.z for each in record(sim, 0.1)]) == 0
    gains = []
    for seed in range(400):
        sim.reset(seed=seed)
        gains.append(sim.read("/imu").linear_acceleration.z / 9.8)
    assert (np.mean(gains), np.std(gains)) == approx((1.05, 0.01), abs=4 * 0.01 / 20)


def test_noise_that_grows_with_the_value_adds_in_quadrature():
    sim, _ = resting(errors(stddev=0.1, proportional_stddev=0.02, quadratic_stddev=0.003))
    messages = record(sim, 5)
    expected = sqrt(0.1**2 + (0.02 * 9.8) ** 2 + (0.003 * 9.8**2) ** 2)
    assert np.std([each.linear_acceleration.z for each in messages]) == approx(expected, rel=0.04)
    assert rates(messages).std() == approx(0.1, rel=0.04)


def test_rounding_errors_are_uniform_over_one_step():
    sim, _ = spinning(errors(precision=0.0173), rate=1000)
    messages = record(sim, 3)
    error = rates(messages) - [2 * stamp(each) for each in messages]
    assert np.abs(error).max() <= 0.0173 / 2 + 1e-9
    assert error.std() == approx(0.0173 / sqrt(12), rel=0.02)


def test_a_late_message_keeps_the_stamp_and_contents_of_its_moment():
    sim, _ = spinning(errors(latency=0.035))
    arrivals = []
    sim.subscribe("/imu", lambda message: arrivals.append((sim.time, stamp(message), message.angular_velocity.z)))
    sim.run(1)
    arrived, stamped, rate = np.transpose(arrivals)
    assert (len(arrived), arrived - stamped, rate) == (96, approx(0.035), approx(2 * stamped))


@pytest.mark.parametrize(("jitter", "most"), [(0.02, 0.02), (5, 0.024)])
def test_jitter_is_uniform_and_keeps_messages_in_order(jitter, most):
    sim, _ = resting(errors(latency=0.1, jitter=jitter), rate=40)
    arrivals = []
    sim.subscribe("/imu", lambda message: arrivals.append((stamp(message), sim.time - stamp(message) - 0.1)))
    sim.run(40)
    stamped, delays = np.transpose(arrivals)
    assert (np.diff(stamped) > 0).all()
    assert (delays.mean(), delays.std()) == approx((most / 2 + 0.0005, most / sqrt(12)), abs=0.0007)  # whole steps


def test_samples_drop_out_at_their_chance_and_independently():
    sim, _ = resting(errors(dropout=0.3))
    gaps = np.diff([round(stamp(each) * 1000) for each in record(sim, 10)])
    assert len(gaps) == approx(7000, abs=4 * sqrt(10000 * 0.3 * 0.7))
    assert np.mean(gaps == 2) == approx(0.3 * 0.7, abs=0.02)


def test_faults_follow_their_schedule():
    faults = (
        f"<fault type='stuck'>{tags(start=0.1, duration=0.1)}</fault>"
        f"<fault type='offset'>{tags(start=0.3, duration=0.1, channel='angular_velocity', value=5)}</fault>"
        f"<fault type='dead'>{tags(start=0.5, duration=0.1)}</fault>"
    )
    sim, _ = spinning(errors(faults), rate=20)
    messages = record(sim, 0.65)
    assert [round(stamp(each) * 20) for each in messages] == [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13]
    assert rates(messages) == approx([0.1, 0.2, 0.2, 0.4, 0.5, 5.6, 5.7, 0.8, 0.9, 1.2, 1.3])
    assert [each.linear_acceleration.z for each in messages] == approx([9.8] * 11)


def test_one_channel_sticks_while_the_others_go_on():
    sim, imu = spinning(errors(stddev=0.01))
    sim.run(0.5)
    imu.add_fault("stuck", channel="angular_velocity.z")
    messages = record(sim, 0.5)
    assert (np.ptp(rates(messages)), rates(messages)[0]) == (0, approx(1, abs=0.04))
    assert len({each.angular_velocity.x for each in messages}) == 50
    imu.clear_faults()
    assert sim.read("/imu").angular_velocity.z == approx(2, abs=0.04)


def troubled():
    sim, imu = spinning(errors(stddev=0.1, dynamic_bias_stddev=1, dynamic_bias_correlation_time=2, dropout=0.2))
    imu.add_fault("stuck", start=0.305, duration=0.4, channel="angular_velocity")
    imu.add_fault("stuck", start=0.8, duration=0.1)
    return sim, imu


def test_listening_late_and_resetting_change_no_result():
    everything, (sim, _) = record(troubled()[0], 1), troubled()
    for _ in range(2):
        sim.run(0.5)
        assert record(sim, 0.5) == [each for each in everything if stamp(each) > 0.5]
        sim.reset()
        sim.joint("table::pivot").command(effort=1)


def test_a_snapshot_keeps_errors_faults_and_messages_on_their_way():
    sim, imu = troubled()
    imu.set_errors(latency=0.05)
    messages = sim.collect("/imu")
    sim.run(0.5)
    snapshot = pickle.loads(pickle.dumps(sim.snapshot()))
    expected = record(sim, 0.5)
    imu.set_errors(stddev=3, latency=0)
    imu.clear_faults()
    for each in (sim, spinning()[0]):
        each.restore(snapshot)
        assert record(each, 0.5) == expected
    assert (imu.errors["latency"], stamp(messages[0]) < 0.1) == (0.05, True)


def test_a_name_covers_the_channels_beneath_it_and_later_ones_win():
    standard = "<imu><angular_velocity><x><noise type='gaussian'><mean>7</mean></noise></x></angular_velocity></imu>"
    sim, imu = resting(standard + errors("<stddev>1</stddev><angular_velocity><stddev>2</stddev></angular_velocity>"))
    imu.set_errors({"*.z.stddev": 3})
    assert [value for name, value in imu.errors.items() if name.endswith(".stddev")] == [2, 2, 3, 1, 1, 3]
    assert (imu.errors["angular_velocity.x.mean"], sim.findings) == (7, [])
    assert sim.read("/imu").angular_velocity_covariance[::4].tolist() == [4, 4, 9]


def test_all_the_topics_of_a_sensor_lose_the_same_samples():
    sim = bandstand.load(world(box("box", static=True, on_link=lidar(inside=errors(dropout=0.5)))))
    scans, clouds = sim.collect("/scan"), sim.collect("/scan/points")
    sim.run(4)
    assert 5 < len(scans) < 35
    assert list(map(stamp, scans)) == list(map(stamp, clouds))


def test_a_sensor_that_is_spelt_as_a_plugin_has_errors_too():
    imu = plugin("libgazebo_ros_imu.so", errors(mean=1), topicName="imu", bodyName="link")
    sim = bandstand.load(world(box("box", static=True, inside=imu)))
    assert sim.read("/imu").angular_velocity.z == 1
    sim.plugins["box::plugin"].add_fault("dead")
    assert sim.read("/imu") is None


def test_a_misspelt_error_in_a_file_is_a_finding_with_the_nearest_name():
    (finding,) = resting(errors("<angular_velocity><stdev>1</stdev></angular_velocity>"))[0].findings
    assert (finding.kind, finding.line) == ("ignored", 1)
    assert "Did you mean <angular_velocity/stddev>?" in finding.message


@pytest.mark.parametrize(
    ("inside", "complaint"),
    [
        (tags(dropout=30), "'dropout' .* at most 1"),
        (tags(latency="20ms"), "with no unit"),
        (tags(preset="kinect"), "no preset 'kinect'"),
        ("<fault type='broken'/>", "'stuck'"),
        ("<fault type='offset'/>", "needs a value"),
        ("<fault type='stuck'><channel>angular_velocity.w</channel></fault>", "Did you mean"),
    ],
)
def test_a_wrong_error_in_a_file_is_refused_with_its_line(inside, complaint):
    with pytest.raises(InputError, match=complaint) as raised:
        resting(errors(inside))
    assert raised.value.source.line == 1


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda imu: imu.set_errors(mean=1, latancy=1), "Did you mean 'latency'"),
        (lambda imu: imu.set_errors(mean=1, stddev=-1), "at least 0"),
        (lambda imu: imu.set_errors(mean=nan), "must be a number"),
        (lambda imu: imu.set_errors(mean="1"), "must be a number"),
        (lambda imu: imu.set_errors("hokuyo"), "use preset="),
        (lambda imu: imu.add_fault("stuk"), "Did you mean 'stuck'"),
        (lambda imu: imu.add_fault("dead", duration=0), "above 0"),
        (lambda imu: imu.add_fault("dead", channel="angular_velocity"), "as a whole"),
    ],
)
def test_a_wrong_change_from_python_changes_nothing(change, complaint):
    sim, imu = resting()
    with pytest.raises(InputError, match=complaint):
        change(imu)
    assert not any(imu.errors.values())
    assert len(record(sim, 0.01)) == 10
