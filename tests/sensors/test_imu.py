from math import pi, sqrt

import numpy as np
import pytest
from helpers.sensor_rigs import xyz
from helpers.small_worlds import box, drive, plugin, rover, sensor, tags, turntable, twist, world
from pytest import approx

import bandstand


def imu(inside="", **values):
    return sensor("imu", inside, **{"topic": "imu", "update_rate": 100, **values})


def wxyz(quaternion):
    return [quaternion.w, *xyz(quaternion)]


def noisy(rate=1000, seed=0, **noise):
    axis = f"<z><noise type='{noise.pop('type', 'gaussian')}'>{tags(**noise)}</noise></z>"
    sensor = imu(f"<imu><angular_velocity>{axis}</angular_velocity></imu>", update_rate=rate)
    return bandstand.load(world(box("box", static=True, on_link=sensor)), seed=seed)


def yaw_rates(sim, seconds):
    messages = sim.collect("/imu")
    sim.run(seconds)
    return np.array([each.angular_velocity.z for each in messages])


def test_a_robot_that_speeds_up_at_one_metre_a_second_squared_reads_that():
    sim = bandstand.load(world(rover(drive(max_linear_acceleration=1), on_base=imu())))
    sim.run(0.5)
    sim.publish("/cmd_vel", twist(1.0))
    sim.run(0.2)
    messages = sim.collect("/imu")
    sim.run(0.7)
    assert np.array([xyz(each.linear_acceleration) for each in messages]) == approx(
        np.tile([1, 0, 9.8], (70, 1)), abs=0.02
    )


def test_off_the_axis_of_a_turntable_it_reads_the_centripetal_and_tangential_accelerations():
    sim = bandstand.load(world(turntable(on_link=imu(pose="0.5 0 0 0 0 0"))))
    sim.joint("table::pivot").command(effort=1)
    sim.run(1.5)
    reading = sim.read("/imu")
    assert xyz(reading.angular_velocity) == approx([0, 0, 3])
    assert xyz(reading.linear_acceleration) == approx([-(3**2) * 0.5, 2 * 0.5, 9.8], rel=1e-3)


HALF = sqrt(0.5)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("", [1, 0, 0, 0]),
        ("<localization>ENU</localization>", [HALF, 0, 0, HALF]),
        ("<localization>NWU</localization>", [1, 0, 0, 0]),
        ("<localization>NED</localization>", [0, 1, 0, 0]),
        ("<localization>GRAV_DOWN</localization>", [0, 1, 0, 0]),
        ("<custom_rpy parent_frame='world'>0 0 0</custom_rpy>", [HALF, 0, 0, HALF]),
        (f"<custom_rpy>0 0 {pi / 2}</custom_rpy>", [HALF, 0, 0, -HALF]),
    ],
)
def test_facing_north_its_orientation_is_against_the_reference_that_the_file_names(reference, expected):
    sensor = imu(f"<imu><orientation_reference_frame>{reference}</orientation_reference_frame></imu>")
    sim = bandstand.load(world(box("box", f"0 0 0.1 0 0 {pi / 2}", on_link=sensor)))
    assert abs(np.dot(wxyz(sim.read("/imu").orientation), expected)) == approx(1)


def test_the_ros_2_plugin_names_the_topic_and_frame_and_measures_against_the_world():
    ros = plugin(
        "libgazebo_ros_imu_sensor.so", "<ros><namespace>/a</namespace><remapping>~/out:=data</remapping></ros>"
    )
    reading = bandstand.load(world(box("box", f"0 0 0.1 0 0 {pi / 2}", on_link=imu(ros)))).read("/a/data")
    assert (reading.header.frame_id, wxyz(reading.orientation)) == ("link", approx([HALF, 0, 0, HALF]))


def test_the_ros_1_plugins_publish_at_their_own_rates():
    in_sensor = plugin("libgazebo_ros_imu_sensor.so", topicName="one", frameName="imu_link", updateRateHZ=20)
    in_model = plugin("libgazebo_ros_imu.so", topicName="two", bodyName="link", updateRate=50)
    sim = bandstand.load(world(box("box", on_link=imu(in_sensor), inside=in_model)))
    one, two = sim.collect("/one"), sim.collect("/two")
    sim.run(1)
    assert (len(one), len(two), one[0].header.frame_id, sim.findings) == (20, 50, "imu_link", [])
    assert two[-1].linear_acceleration.z == approx(9.8, rel=1e-4)


def test_white_noise_has_its_mean_and_deviation_and_no_memory():
    sim = noisy(mean=0.3, stddev=0.1)
    rates = yaw_rates(sim, 10)
    tolerance = 4 / sqrt(len(rates))  # four standard errors
    assert rates.mean() == approx(0.3, abs=0.1 * tolerance)
    assert rates.std() == approx(0.1, rel=tolerance)
    assert np.corrcoef(rates[1:], rates[:-1])[0, 1] == approx(0, abs=tolerance)
    assert sim.read("/imu").angular_velocity_covariance[8] == approx(0.01)


def test_the_bias_is_drawn_once_a_run_with_either_sign():
    sim, biases = noisy(bias_mean=1.0, bias_stddev=0.1), []
    assert np.ptp(yaw_rates(sim, 1)) == 0
    for seed in range(400):
        sim.reset(seed=seed)
        biases.append(sim.read("/imu").angular_velocity.z)
    assert np.mean(np.sign(biases)) == approx(0, abs=0.2)
    assert (np.abs(biases).mean(), np.abs(biases).std()) == approx((1, 0.1), abs=0.02)


def test_drift_is_a_gauss_markov_process_whoever_listens():
    drift = {"dynamic_bias_stddev": 2.0, "dynamic_bias_correlation_time": 0.02}
    rates, late = yaw_rates(noisy(**drift), 30), noisy(**drift)
    assert rates.std() == approx(2 * sqrt(0.02 / 2), rel=0.1)  # 1,500 correlation times
    assert np.corrcoef(rates[20:], rates[:-20])[0, 1] == approx(np.exp(-1), abs=0.08)
    late.run(29)
    assert yaw_rates(late, 1).tolist() == rates[-1000:].tolist()


def test_quantized_noise_takes_whole_steps():
    rates = yaw_rates(noisy(type="gaussian_quantized", stddev=1, precision=0.25), 0.2)
    assert set(rates % 0.25) == {0}
    assert len(set(rates)) > 8
