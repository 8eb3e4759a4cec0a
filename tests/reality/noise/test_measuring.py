from math import radians
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers.tables import table
from pytest import approx
from scipy.signal import lfilter

import bandstand
from bandstand import InputError
from bandstand.reality import measure_noise
from bandstand.reality.noise.allan import Fit, allan_variance, fit

T = np.arange(20_000) / 100
WORLD = """<sdf version="1.9"><world name="w"><physics><max_step_size>0.02</max_step_size></physics>
<model name="m"><static>true</static><link name="l">{}</link></model></world></sdf>"""
SENSOR = '<sensor name="imu" type="imu"><update_rate>50</update_rate></sensor>'
TRUE = {
    "angular_velocity.stddev": 0.002,
    "angular_velocity.x.mean": 0.01,
    "angular_velocity.z.dynamic_bias_stddev": 0.001,
    "angular_velocity.z.dynamic_bias_correlation_time": 2.0,
    "linear_acceleration.stddev": 0.02,
    "linear_acceleration.z.precision": 0.03,
}


def normal(deviation, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, len(T))


def at_rest(folder, sensor, errors, seed):
    (folder / "rest.sdf").write_text(WORLD.format(sensor), encoding="utf-8")
    sim = bandstand.load(folder / "rest.sdf", seed=seed)
    sim.sensor("m::l::imu").set_errors(errors)
    messages = sim.collect(next(name for name in sim.topics if name.endswith("imu")))
    sim.run(600)
    columns = {
        f"{quantity}.{axis}": [getattr(getattr(each, quantity), axis) for each in messages]
        for quantity in ("angular_velocity", "linear_acceleration")
        for axis in "xyz"
    }
    assert not sim.findings
    return measure_noise(table(folder / "rest.csv", time=[each.header.stamp.seconds for each in messages], **columns))


def test_the_noise_of_a_simulated_imu_comes_back_and_its_sdf_makes_the_same_imu(tmp_path):
    first = at_rest(tmp_path, SENSOR, TRUE, seed=1)
    second = at_rest(tmp_path, first.sdf(), {}, seed=2)
    for measured, slack in ((first, 1), (second, 1.5)):  # the second has the scatter of both
        errors = measured.errors
        assert not measured.warnings
        for name, each in measured.signals.items():  # 30,000 samples fix white noise to 1%
            assert each.stddev == approx(TRUE[f"{name[:-2]}.stddev"], rel=0.03 * slack)
            assert bool(each.dynamic_bias_stddev) == (name == "angular_velocity.z")
        assert errors["angular_velocity.x.mean"] == approx(0.01, abs=5e-5)
        assert errors["linear_acceleration.z.mean"] == 0 and errors["linear_acceleration.z.precision"] == approx(0.03)
        drift = measured.signals["angular_velocity.z"]  # 300 correlation times fix the drift to 4%, and its time to 13%
        assert drift.dynamic_bias_stddev == approx(0.001, rel=0.12 * slack)
        assert drift.dynamic_bias_correlation_time == approx(2, rel=0.35 * slack)


def test_the_allan_variance_is_that_of_its_definition():
    values = normal(1)[:200]
    for count, variance in zip(*allan_variance(values), strict=True):
        means = np.convolve(values, np.ones(count) / count, "valid")
        assert variance == approx(np.mean((means[count:] - means[:-count]) ** 2) / 2)


def test_an_exact_curve_is_fitted_exactly():
    times = np.geomspace(0.01, 2000, 50)
    x = times / 30  # IEEE 952's curve for a Gauss-Markov process
    variances = 1e-4**2 / times + (2e-5 * 30) ** 2 / times * (1 - (3 - 4 * np.exp(-x) + np.exp(-2 * x)) / (2 * x))
    assert fit(times, variances, 1e4) == approx(Fit(1e-4, 2e-5, 30), rel=0.01)


def test_a_random_walk_is_given_a_long_correlation_time(tmp_path):
    walk = np.cumsum(normal(0.003 * 0.1, 1))
    measured = measure_noise(table(tmp_path / "a.csv", time=T, **{"height--<1>": 5 + normal(0.01) + walk}))
    (noise,) = measured.signals.values()
    assert (noise.density, noise.dynamic_bias_stddev) == (approx(0.001, rel=0.03), approx(0.003, rel=0.2))
    assert noise.dynamic_bias_correlation_time == approx(2000) and "too short" in measured.warnings[0]
    assert ElementTree.fromstring(measured.sdf()).tag == "noise"


def test_a_sensors_own_filter_does_not_hide_its_density(tmp_path):
    measured = measure_noise(table(tmp_path / "a.csv", time=T, a=lfilter([0.5], [1, -0.5], normal(0.01))))
    assert measured.signals["a"].density == approx(0.001, rel=0.08) and "filtered" in measured.warnings[0]


def test_channels_are_known_by_name_or_unit_and_converted(tmp_path):
    columns = {"Gyro X (deg/s)": normal(0.1), "Y (g)": normal(0.002), "mag_z (uT)": normal(0.5), "temperature": T}
    signals = measure_noise(table(tmp_path / "a.csv", time=T, **columns)).signals.values()
    expected = {"angular_velocity.x": radians(0.1), "linear_acceleration.y": 0.0196, "magnetic_field.z": 5e-7}
    assert {each.channel: each.stddev for each in signals} == approx(expected, rel=0.03)


def test_motion_is_left_out_and_vibration_is_refused(tmp_path):
    path = table(tmp_path / "a.csv", time=T, gx=normal(0.01) + (T > 190) * np.sin(9 * T))
    measured = measure_noise(path)
    assert "gx does not look at rest at 190 s" in measured.warnings[0]
    assert measured.signals["gx"].stddev == approx(0.01, rel=0.03)
    assert not measure_noise(path, end=189).warnings
    shaken = table(tmp_path / "b.csv", time=T, gx=normal(0.01) + np.sin(3 * T))
    with pytest.raises(InputError, match="Was it at rest"):
        measure_noise(shaken)


def test_a_unit_tells_the_sensor_better_than_a_name_does(tmp_path):
    columns = {"gx (g)": normal(0.002), "force_y (g)": normal(1)}
    signals = measure_noise(table(tmp_path / "a.csv", time=T, **columns)).signals
    assert {name: each.channel for name, each in signals.items()} == {"gx (g)": "linear_acceleration.x"}


def test_logs_that_show_no_noise_or_the_wrong_unit_say_so(tmp_path):
    assert "ax never changes" in measure_noise(table(tmp_path / "a.csv", time=T, ax=0)).warnings[0]
    with pytest.raises(InputError, match="reads 1 at rest"):
        measure_noise(table(tmp_path / "a.csv", time=T, ax=0, ay=normal(0.002), az=1 + normal(0.002)))
    with pytest.raises(InputError, match="has 50 samples"):
        measure_noise(table(tmp_path / "a.csv", time=T[:50], a=normal(1)[:50]))
    with pytest.raises(InputError, match="Name one sensor's signals"):
        measure_noise(table(tmp_path / "a.csv", time=T, gyro1_x=normal(1), gyro2_x=normal(1)))
