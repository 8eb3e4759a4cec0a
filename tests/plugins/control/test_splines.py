import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.interpolate import BPoly

from bandstand.plugins.control.splines import clamped, sample, spline

number = st.floats(-3, 3).map(lambda each: round(each, 3))
knots = st.lists(st.tuples(st.floats(0.1, 2), number, number, number), min_size=2, max_size=5).map(np.array)


@given(knots, st.integers(1, 3))
def test_a_spline_is_scipys_hermite_interpolant(table, known):
    times, states = np.cumsum(table[:, 0]), table[:, 1:]
    curve = BPoly.from_derivatives(times, states[:, :known])
    profile = spline(times, *np.where(np.arange(3) < known, states, np.nan).T)
    for time in times[:-1] + 0.3 * np.diff(times):
        assert sample(profile, time) == approx([float(curve(time, order)) for order in range(3)], abs=1e-7)
    assert sample(profile, times[-1] + 1) == (states[-1, 0], 0, 0)


@given(knots)
def test_a_clamped_profile_is_the_profile_clipped(table):
    times = np.cumsum(table[:, 0])
    profile = spline(times, *table[:, 1:].T)
    bounded = clamped(profile, -0.5, 1.0)
    for time in np.linspace(0, times[-1] + 1, 60):
        assert bounded.at(time) == approx(np.clip(profile.at(time), -0.5, 1.0), abs=1e-5)
