import re
from math import pi, sqrt

import numpy as np
import pytest
from helpers.tables import table
from pytest import approx
from scipy import signal
from scipy.spatial.transform import Rotation

from bandstand import InputError
from bandstand.reality import compare
from bandstand.reality.comparison.paths import warped_distance

T = np.arange(2000) / 100


def wavy(times):
    return np.sin(1.3 * times) + 0.5 * np.sin(0.31 * times**1.3 + 1)


@pytest.fixture
def compared(tmp_path):
    def run(simulated, real, **options):
        files = [table(tmp_path / name, **{"time": T} | each) for name, each in (("s.csv", simulated), ("r.csv", real))]
        return compare(*files, **options)

    return run


def test_the_errors_of_an_offset_and_a_ripple_are_those_of_the_formulae(compared):
    error = compared({"a": wavy(T) + 0.03 + 0.04 * np.sin(2 * pi * T)}, {"a": wavy(T)}).signals["a"]
    assert (error.bias, error.rmse, error.max_error) == approx((0.03, sqrt(0.03**2 + 0.04**2 / 2), 0.07))
    assert error.samples == 2000 and error.max_error_time % 1 == approx(0.25)


@pytest.mark.parametrize("delay", [0.0, 0.0137, -0.2])
@pytest.mark.parametrize(
    "shape",
    [
        lambda t: wavy(t + 1),
        lambda t: np.sin(7 * t),
        lambda t: np.exp(-t / 4) * np.cos(5 * t),
        lambda t: np.tanh(4 * t - 30),
    ],
)
def test_lag_is_found_between_samples_through_noise_gain_and_uneven_times(compared, shape, delay):
    random = np.random.default_rng(0)
    times = np.cumsum(random.uniform(0.004, 0.01, 2800))
    real = {"time": times, "a": 1.3 * shape(times - delay) + 0.2 + random.normal(0, 0.01, 2800)}
    assert compared({"a": shape(T)}, real).signals["a"].lag == approx(delay, abs=0.001)  # a tenth of a sample


def test_no_lag_is_claimed_where_the_shapes_do_not_fix_one(compared):
    noise = np.random.default_rng(0).normal(size=(4, len(T)))
    simulated = {"ramp": T, "rough": T + noise[2] / 9, "flat": 1, "noise": noise[0]}
    result = compared(simulated, {"ramp": T - 1, "rough": T + noise[3] / 9, "flat": 1, "noise": noise[1]})
    assert [each.lag for each in result.signals.values()] == [None] * 4


def test_a_gap_is_left_out_and_not_bridged(compared):
    kept = np.abs(T - 7) > 2
    result = compared({"a": wavy(T)}, {"time": T[kept], "a": wavy(T[kept])})
    assert (result.signals["a"].rmse, result.signals["a"].samples) == (0, kept.sum())
    assert "the real log has gaps of 4.02 s" in result.warnings[0]


@pytest.mark.parametrize(
    ("clock", "first", "align"), [(1.7e9, 0, "auto"), (500, 0, "start"), (500, 300, "signal"), (-3.5, 300, -3.5)]
)
def test_the_clocks_are_aligned(compared, clock, first, align):
    result = compared({"a": wavy(T)}, {"time": T[first:] + clock, "a": wavy(T[first:])}, align=align)
    assert result.offset == approx(clock, abs=1e-5) and result.signals["a"].rmse < 1e-4
    assert (result.start, result.end) == approx((T[first], T[-1]), abs=1e-4)


def test_a_simulation_that_diverged_does_not_pass_in_silence(compared):
    result = compared({"a": np.where(T < 5, T, np.nan), "b": T, "c": np.nan}, {"a": T, "b": T, "c": np.nan, "d": T})
    assert "only the real log has them: 'd'" in result.warnings[0]
    assert "a is compared only from 0 to 4.99 s" in result.warnings[1]
    with pytest.raises(InputError, match=r"s\.csv: 'a' has no values"):
        compared({"a": np.nan, "b": T}, {"a": T, "b": T})


def test_a_part_can_be_chosen(compared):
    assert compared({"a": T}, {"a": 0}, start=2, end=4).signals["a"].bias == approx(3)


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (180 / pi, "real a is 57.3 times .* degrees"),
        (1.1e-3, "simulated a .* millimetres"),
        (9.81, "against g"),
        (-1, "negative"),
    ],
)
def test_a_factor_that_looks_like_a_unit_is_named(compared, factor, words):
    (warning,) = compared({"a": wavy(T)}, {"a": factor * wavy(T)}).warnings
    assert re.search(words, warning)


@pytest.mark.parametrize("factor", [1, 1.4, 2, 17, 300])
def test_other_factors_are_not(compared, factor):
    assert not compared({"a": wavy(T)}, {"a": factor * wavy(T)}).warnings


def test_noise_and_constants_are_no_evidence_of_a_unit_but_gravity_is(compared):
    simulated, real = {"a": 1e-9 * wavy(T), "b": 1, "c": 1}, {"a": 1e-6 * wavy(T), "b": 3.6, "c": 9.8}
    (warning,) = compared(simulated, real).warnings
    assert "real c" in warning


def test_units_that_are_given_are_converted_and_times_in_milliseconds_are_noticed(compared):
    result = compared({"a": wavy(T)}, {"A (deg)": np.degrees(wavy(T))})
    assert result.signals["a"].rmse < 1e-12 and not result.warnings
    assert "real log look like milliseconds" in compared({"a": wavy(T)}, {"time": 1000 * T, "a": wavy(T)}).warnings[0]
    third = T[: len(T) // 3]
    assert "like milliseconds" in compared({"a": wavy(T)}, {"time": 1000 * third, "a": wavy(third)}).warnings[0]


def test_a_wrapped_angle_equals_one_that_counts_turns(compared):
    assert compared({"yaw": T + 4}, {"yaw": np.angle(np.exp(1j * (T + 4.01)))}).signals["yaw"].max_error == approx(0.01)


def circle(radius, turned=0.0, shift=0j):
    points = radius * (np.exp(1j * pi * T / 10) - 1) * -1j * np.exp(1j * turned) + shift
    return {"x": points.real, "y": points.imag, "yaw": pi * T / 10 + turned}


def test_a_circle_that_is_too_wide_has_the_errors_of_its_geometry_in_any_frame(compared):
    result = compared(circle(1.1), circle(1, 2.0, 5 - 3j), frame="auto")
    path, chord = result.paths["path"], 2 * np.sin(pi / 20)
    assert (path.ape, path.ape_max, path.rpe) == approx((0.1 * sqrt(2), 0.2, 0.1 * chord))
    assert (path.ape_rotation, path.rpe_rotation, result.signals["yaw"].rmse) == approx((0, 0, 0), abs=1e-9)
    assert path.translation == approx((5, -3, 0)) and path.length == approx(2 * pi, rel=1e-3)
    assert np.hypot(result.signals["x"].rmse, result.signals["y"].rmse) == approx(path.ape)
    fitted = compared(circle(1.1), circle(1, 2.0, 5 - 3j), frame="fit").paths["path"]
    assert (fitted.ape, fitted.dtw) == approx((0.1, 0.1))
    assert compared(circle(1), circle(1, 0, 3j), frame="none").paths["path"].ape == approx(3)


@pytest.mark.parametrize("frame", ["start", "fit"])
def test_poses_in_space_align_whatever_the_sign_of_their_quaternions(compared, frame):
    points, turns = np.column_stack([np.cos(T), np.sin(T), T / 9]), Rotation.from_rotvec(np.outer(T, (0.1, 0.2, 0.3)))
    other, names = Rotation.from_rotvec((0.4, -1, 2)), ("x", "y", "z", "qx", "qy", "qz", "qw")
    simulated = np.hstack([points, turns.as_quat()])
    real = np.hstack([other.apply(points) + 4, (other * turns).as_quat() * (-1) ** np.arange(len(T))[:, None]])
    result = compared(*(dict(zip(names, each.T, strict=True)) for each in (simulated, real)), frame=frame)
    path = result.paths["path"]
    assert (path.ape, path.ape_rotation, path.rpe, path.dtw) == approx((0, 0, 0, 0), abs=1e-7)
    assert list(result.signals) == ["x", "y", "z"]


def test_warping_forgives_timing_and_paths_can_be_paired_by_name(compared):
    along = T + 2 * np.sin(pi * T / T[-1])
    result = compared({"x": T, "y": 0}, {"east": along, "north": 0}, paths={"x,y": "east,north"}, frame="none")
    assert result.paths["x,y"].ape == approx(sqrt(2), rel=1e-3) and result.paths["x,y"].dtw < 0.005  # half a sample


def test_warping_equals_the_plain_recurrence():
    first, second = np.split(np.random.default_rng(0).normal(size=(50, 3)), [20])
    totals = np.full((21, 31), np.inf)
    totals[0, 0] = 0
    for i, j in np.ndindex(20, 30):
        cost = np.linalg.norm(first[i] - second[j])
        totals[i + 1, j + 1] = min(totals[i, j] + 2 * cost, totals[i, j + 1] + cost, totals[i + 1, j] + cost)
    assert warped_distance(first, second) == approx(totals[-1, -1] / 50)


@pytest.mark.parametrize("method", ["linear", "logarithmic"])
def test_a_chirp_is_noticed_and_gives_each_lags_response(compared, method):
    sweep = signal.chirp(T, 0.1, 20, 6, method, phi=-90)
    logs = [{"y": signal.lsim(([1], [lag, 1]), sweep, T)[1], "u": sweep} for lag in (0.05, 0.1)]
    error = compared(*logs).responses["y"]
    assert error.input == "u" and error.frequencies[0] < 0.3 and error.frequencies[-1] > 4
    for response, lag in ((error.simulated, 0.05), (error.real, 0.1)):
        exact = 1 / (1 + 2j * pi * error.frequencies * lag)
        assert response.gain_db == approx(20 * np.log10(abs(exact)), abs=0.3)  # 17 samples a period lose 0.1 dB
        assert response.phase == approx(np.angle(exact), abs=0.03)
        assert response.bandwidth == approx(1 / (2 * pi * lag), rel=0.04)
    assert not compared({"y": wavy(T), "u": np.sin(9 * T)}, {"y": wavy(T), "u": np.sin(9 * T)}).responses


def test_the_most_particular_threshold_holds(compared):
    result = compared({"a": wavy(T), "b": 0}, {"a": wavy(T) + 0.2, "b": 0.05})

    def breached(thresholds):
        return [each.name for each in result.breaches(thresholds)]

    assert (breached(0.3), breached(0.1), breached({"": 0.01, "a": 0.3})) == ([], ["a.rmse"], ["b.rmse"])
    assert (breached({"bias": 0.1}), breached({"lag": 0.1}), breached({"b.lag": 0.1})) == (["a.bias"], [], ["b.lag"])
    with pytest.raises(InputError, match=r"Did you mean 'a\.bias'"):
        result.breaches({"a.bais": 1})


def without(start, end):
    return np.where((start <= T) & (end > T), np.nan, wavy(T))


def rows(kept):
    return {"time": T[kept], "a": wavy(T[kept])}


WHOLE = rows(T >= 0)


@pytest.mark.parametrize(
    ("simulated", "real", "options", "breach"),
    [
        ({"a": without(2, 18)}, WHOLE, {}, "a.shortfall"),
        ({"a": without(0, 16)}, WHOLE, {}, "a.shortfall"),
        ({"a": without(0, 16)}, WHOLE, {"start": 1}, "a.shortfall"),
        ({"a": without(4.995, 5.005)}, WHOLE, {}, "a.shortfall"),
        ({"a": without(0, 0.995)}, WHOLE, {"start": 1}, ""),
        ({"a": without(12, 14)}, WHOLE, {"end": 10}, ""),
        ({"a": np.where(np.arange(2000) % 7, np.nan, wavy(T))}, WHOLE, {}, ""),  # a slower signal in a faster table
        ({"a": without(0, 5), "b": T}, {"a": without(0, 5), "b": T}, {}, "a.shortfall"),
        (rows(T > 3), WHOLE, {}, "a.shortfall"),
        (rows(T > 0.5), WHOLE, {}, ""),
        (rows(T > 3), WHOLE, {"end": 16}, ""),
        (rows(abs(T - 9) > 2), WHOLE, {}, "a.shortfall"),
        (rows([0, 1000, -1]), WHOLE, {}, "a.samples"),
        (WHOLE, rows([0, 1000, -1]), {}, ""),
        (WHOLE, rows(T < 2), {}, "a.unmatched"),
        (WHOLE, rows(T < 2), {"end": 2}, ""),
        (WHOLE, {"a": without(3, 11)}, {}, "a.unmatched"),
        (WHOLE, {"a": without(3, 5)}, {}, ""),
        (WHOLE, WHOLE | {"b": T}, {}, "b.missing"),
        (WHOLE, WHOLE | {"b": T}, {"signals": "a"}, ""),
        (WHOLE | {"b": T}, WHOLE, {}, ""),
        (WHOLE, WHOLE | {"time": T + 1.7e9}, {}, "offset"),
        (WHOLE, WHOLE | {"time": T + 1.7e9}, {"align": "start"}, ""),
        ({"x": T + 5, "y": 3}, {"x": T, "y": 0}, {"paths": "x,y"}, "x,y.ape"),
        ({"x": T + 5, "y": 3}, {"x": T, "y": 0}, {"paths": "x,y", "frame": "fit"}, ""),
        ({"p.x": T, "p.y": 0}, {"p.x": T, "p.y": 0, "p.z": T}, {"paths": "p"}, "p.z.missing"),
        ({"x": wavy(T), "y": without(5, 6)}, {"x": wavy(T), "y": wavy(T)}, {"paths": "x,y"}, "x,y.shortfall"),
    ],
)
def test_a_threshold_is_met_only_by_what_was_checked(compared, simulated, real, options, breach):
    result = compared(simulated, real, **options)
    assert " ".join(each.name for each in result.breaches(0.01)) == breach
    assert all(map(str, result.breaches(0.01))) and not result.breaches({})


def test_so_many_seconds_may_be_allowed_to_lack(compared):
    result = compared({"a": without(2, 4)}, WHOLE)
    assert result.shortfalls == approx({"a": 2}, abs=0.02)
    assert result.breaches({"": 0.01, "shortfall": 1}) and not result.breaches({"": 0.01, "shortfall": 3})


def test_a_figure_is_not_passed_over_because_the_simulation_is_too_wrong_to_have_it(compared):
    sweep = signal.chirp(T, 0.1, 20, 6, phi=-90)
    real = {"u": sweep, "y": sweep * np.exp(-T / 9), "dead": sweep * np.exp(-T / 5)}
    found = compared(real | {"dead": 0}, real).breaches({"lag": 0.1, "gain_error": 1})
    assert {each.name for each in found} == {"dead.lag", "dead.gain_error"}


def test_unlike_quantities_are_not_compared(compared):
    with pytest.raises(InputError, match=r"in N and the real .* in kg"):
        compared({"load (N)": T}, {"load (kg)": T})


@pytest.mark.parametrize(
    ("real", "options", "message"),
    [
        ({"time": T + 100, "a": T}, {}, "do not overlap in time: .* 0 to 19.99 s, .* 100 to 119.99 s"),
        ({"b": T}, {}, "name no signal alike.*'a'.*'b'"),
        ({"aa": T}, {"signals": "a"}, "r.csv:1: there is no column 'a'. Did you mean 'aa'"),
        ({"a": 1}, {"align": "signal"}, "do not fix an offset"),
        ({"a": T}, {"align": "strat"}, "Did you mean 'start'"),
        ({"a": T}, {"start": 30}, "overlap for 19.99 s"),
        ({"time": T[:900], "a": 0}, {"end": 20}, "overlap for only 8.99 s"),
        ({"a": T}, {"paths": "odom"}, "there is no path 'odom'"),
        ({"a": T}, {"chirp": "a"}, "no other signal"),
    ],
)
def test_bad_input_names_its_cause(compared, real, options, message):
    with pytest.raises(InputError, match=message):
        compared({"a": T}, real, **options)


def test_nominal_odometry_misses_the_real_path_by_the_published_figure(shared, tmp_path):
    path = shared / "real/diff_drive/free_020120212354_run-01.csv"
    time, _, _, _, *ticks = np.loadtxt(path, delimiter=",", skiprows=1).T
    right, left = np.array(ticks) * pi * 0.084 / (43.7 * 64)
    yaw = np.cumsum(right - left) / 0.2
    points = np.cumsum((right + left) / 2 * np.exp(1j * (yaw - (right - left) / 0.4)))
    result = compare(table(tmp_path / "odometry.csv", time=time, x=points.real, y=points.imag, yaw=yaw), path)
    assert result.paths["path"].ape_max == approx(0.277397, abs=2e-6)
