import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bandstand.plugins.control.ramps import (
    AT_REST,
    RampLimits,
    integral,
    lagged,
    linear_map,
    ramp,
    sampled_map,
    timed_out,
)


def test_without_limits_the_target_holds_at_once():
    assert ramp(AT_REST, 2.0, 0.7, RampLimits()).at(2.0) == 0.7


def test_speeding_up_and_braking_each_have_their_own_limit():
    limits = RampLimits(velocity=(-1, 2), acceleration=(-4, 1))
    up = ramp(AT_REST, 1.0, 5.0, limits)
    assert [up.at(time) for time in (1, 2, 3, 9)] == approx([0, 1, 2, 2])
    down = ramp(up, 2.0, -5.0, limits)
    assert [down.at(time) for time in (2, 2.25, 2.5, 9)] == approx([1, 0, -1, -1])


def test_an_s_curve_takes_the_time_that_theory_gives():
    plan = ramp(AT_REST, 0.0, 3.0, RampLimits(acceleration=(-1, 1), jerk=(-2, 2)))
    assert plan.starts[-1] == approx(3 / 1 + 1 / 2)  # v / a + a / j
    assert plan.at(0.5) == approx(2 * 0.5**2 / 2)


speeds, sizes = st.floats(-3, 3), st.floats(0.5, 5)


@given(speeds, speeds, st.floats(0, 2), sizes, sizes, sizes, sizes)
def test_a_change_of_mind_keeps_within_every_limit(first, second, moment, brake, push, fall, rise):
    limits = RampLimits(acceleration=(-brake, push), jerk=(-fall, rise))
    before = ramp(AT_REST, 0.0, first, limits)
    after = ramp(before, moment, second, limits)
    step = 0.02
    speed = [(before if time < moment else after).at(time) for time in np.arange(0, after.starts[-1] + 0.1, step)]
    acceleration = np.diff(speed) / step
    jerk = np.diff(acceleration) / step
    assert speed[-1] == approx(second)
    assert -brake - 1e-6 <= acceleration.min() <= acceleration.max() <= push + 1e-6
    assert -fall - 1e-5 <= jerk.min() <= jerk.max() <= rise + 1e-5


@given(speeds, speeds, st.floats(0, 8))
def test_a_sum_of_profiles_is_the_sum_of_their_values(first, second, time):
    a = ramp(AT_REST, 0.0, first, RampLimits(acceleration=(-1, 1)))
    b = ramp(AT_REST, 0.0, second, RampLimits(jerk=(-2, 3)))
    (mixed,) = linear_map(lambda x, y: (2 * x - 0.5 * y,), a, b)
    assert mixed.at(time) == approx(2 * a.at(time) - 0.5 * b.at(time), abs=1e-9)


@given(st.floats(0, 4))
def test_any_function_of_a_ramp_is_followed_closely(time):
    plan = ramp(AT_REST, 0.0, 2.0, RampLimits(acceleration=(-1, 1)))
    (square,) = sampled_map(lambda x: (x * x,), plan)
    assert square.at(time) == approx(min(time, 2) ** 2, abs=(2 / 16) ** 2 / 4)  # a chord's sag


def test_a_plan_that_times_out_brakes_from_where_it_has_got_to():
    limits = RampLimits(acceleration=(-2, 1))
    plan = timed_out(ramp(AT_REST, 0.0, 3.0, limits), 1.0, limits)
    assert [plan.at(time) for time in (0.5, 1, 1.25, 1.5, 9)] == approx([0.5, 1, 0.5, 0, 0])


@given(st.floats(0, 9))
def test_a_lag_behind_a_ramp_is_that_of_theory(time):
    plan = lagged(ramp(AT_REST, 0.0, 2.0, RampLimits(acceleration=(-1, 1))), 0.0, 0.0, 3.0)
    rising, falling = (each - (1 - np.exp(-3 * each)) / 3 for each in (time, max(time - 2, 0)))
    assert plan.at(time) == approx(rising - falling, abs=1e-4)


def test_the_integral_of_a_speed_is_a_distance():
    assert integral(ramp(AT_REST, 0.0, 2.0, RampLimits(acceleration=(-1, 1))), 1.0, 3.0) == approx(1.5 + 2)
