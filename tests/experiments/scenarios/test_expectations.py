from math import log, tau

import pytest
from helpers.scenario_files import COASTING, IN_SPACE, write
from pytest import approx

from bandstand.experiments import run_scenario


@pytest.fixture
def verdicts(tmp_path):
    def verdicts(start, text, **files):
        result = run_scenario(write(tmp_path, start, text, **files))
        assert not result.message
        assert result.passed == all(each.passed for each in result.verdicts)
        return result.verdicts

    return verdicts


def test_reaching_is_judged_by_the_nearest_approach(verdicts):
    met, beside, late, value, other = verdicts(
        COASTING,
        """
        duration: 1.5s
        expect:
          - reaches: {place: [1, 0], within: 0.2055}
          - reaches: {what: puck::body, place: [1, 0.3, 0.4], within: 0.25}
          - reaches: {place: [1, 0], by: 500ms}
          - reaches: {what: puck.position.x, value: 1.2, within: 0.0005}
          - reaches: {place: wall, within: 0.7}
        """,
    )
    assert (met.passed, met.time, met.margin) == (True, 0.795, approx(1))
    assert (beside.passed, beside.time, beside.value, beside.margin) == (False, 1.0, approx(0.5), approx(-1))
    assert (late.passed, late.time, late.value) == (False, 0.5, approx(0.5))
    assert (value.passed, value.time, other.passed, other.value) == (True, 1.2, True, approx(0.65))
    assert (met.name, met.line) == ("reaches_1", 6)


def test_leaving_bounds_is_timed_from_the_first_step_outside(verdicts):
    box, early, radius, free = verdicts(
        COASTING,
        """
        duration: 1s
        expect:
          - stays_within: {min: [-1, -1], max: [0.5955, 1]}
          - stays_within: {what: puck.position.x, max: 0.6, until: 0.5s}
          - stays_within: {distance: 0.3055, from: 0.5s}
          - stays_within: {max: [null, 0.1, 0.1]}
        """,
    )
    assert (box.passed, box.time, box.value) == (False, 0.596, approx(-0.4045))
    assert (early.passed, early.value, free.passed) == (True, approx(0.1), True)
    assert (radius.passed, radius.time) == (False, 0.806)


def test_a_touch_is_found_on_its_step(verdicts):
    touch, before, allowed = verdicts(
        COASTING,
        """
        duration: 2.2s
        expect:
          - never_touches:
          - never_touches: {others: wall, until: 1.99s}
          - never_touches: {what: body, except: "wall::link::f*"}
        """,
    )
    assert (touch.passed, touch.time) == (
        False,
        approx(2.0, abs=0.0021),
    )  # it overlaps after one step, is felt in the next
    assert "puck::body::skin touched wall::link::face" in touch.happened
    assert before.passed and allowed.passed


def test_the_ground_may_be_touched_unless_it_is_named(verdicts):
    text = "duration: 1s\nexpect: [{never_touches: {}}, {never_touches: ground_plane}]"
    anything, ground = verdicts("robots: {file: puck.sdf, pose: [0, 0, 1.325]}\n", text)
    assert anything.passed
    assert (ground.passed, ground.time) == (False, approx(0.5, abs=0.003))  # 1.225 m at 9.8 m/s²


def test_settling_takes_the_time_that_a_damper_needs(verdicts):
    soon, late, never, rest = verdicts(
        COASTING,
        """
        duration: 2s
        controller: {python: code.py:damp, rate: 1000}
        expect:
          - settles: {what: puck.linear_velocity.x, to: 0, within: 0.05, by: 1s}
          - settles: {what: puck.linear_velocity.x, to: 0, within: 0.05, by: 0.5s}
          - settles: {to: [1, 0]}
          - settles: {within: 0.001}
        """,
        code_py="def damp(sim):\n    return {'puck::body.force.x': -8 * sim.link('puck::body').linear_velocity[0]}",
    )
    assert (soon.passed, late.passed, never.passed, rest.passed) == (True, False, False, True)
    assert soon.value == late.value == approx(log(20) / 4, abs=0.003)  # v = exp(-4 t)
    assert "0.75" in never.happened  # it stops after 1/4 m


def test_a_dead_sensor_lowers_its_rate_and_leaves_a_gap(verdicts):
    before, whole, least, gap = verdicts(
        IN_SPACE,
        """
        duration: 2s
        faults: {at: 1.01s, for: 0.5s, sensor: imu}
        expect:
          - publishes: {topic: imu, rate: 50, tolerance: 0.001, from: 0.5s, until: 1s}
          - publishes: {topic: /imu, rate: 50}
          - publishes: {topic: /imu, at_least: 30}
          - publishes: {topic: /imu, longest_gap: 100ms}
        """,
    )
    assert [each.passed for each in (before, whole, least, gap)] == [True, False, True, False]
    assert (whole.value, gap.time) == (37.5, 1.0)


CHECKS = """
import numpy as np

def x(sim, scale=1):
    return scale * sim.model("puck").pose.position[0]

def near(sim):
    assert x(sim) < 0.45

def always_forward(sim):
    while True:
        before = x(sim)
        yield
        yield np.bool_(x(sim) > before)

def complain(sim):
    return "too quiet"
"""


def test_a_function_may_assert_return_or_yield(verdicts):
    at_end, throughout, number, generator, words = verdicts(
        COASTING,
        """
        duration: 1s
        expect:
          - function: checks.py:near
          - function: {python: checks.py:near, rate: 10}
          - function: {python: checks.py:x, with: {scale: 3}, max: 4}
          - function: {python: checks.py:always_forward, rate: 10}
          - function: checks.py:complain
        """,
        checks_py=CHECKS,
    )
    assert (at_end.passed, at_end.time, throughout.time) == (False, 1.0, 0.5)
    assert "assert x(sim) < 0.45" in at_end.happened
    assert (number.passed, number.value, number.margin) == (True, approx(3), approx(0.25))
    assert (generator.passed, words.passed, words.happened) == (True, False, "too quiet")


def test_a_yaw_from_a_topic_is_measured_the_short_way_round(verdicts):
    (met,) = verdicts(
        "robots: [{file: 'bandstand://rover'}]\n",
        """
        duration: 0.2s
        expect:
          - reaches: {what: /odom.pose.pose.orientation.yaw, value: 6.2, within: 0.1}
        """,
    )
    assert (met.passed, met.value) == (True, approx(tau - 6.2, abs=1e-3))
