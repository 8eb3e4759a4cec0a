"""Generated wheeled robots hold their arcs wherever friction allows. `benchmarks/generated_robots.py` runs 500."""

from itertools import islice

import pytest
from helpers.wheeled_robots import LAYOUTS, TOLERANCE, able_robots

ROBOTS = list(islice(able_robots(), 25))


def each_of(robots):
    return pytest.mark.parametrize("robot", robots, ids=lambda robot: f"{robot.seed}-{robot.layout}")


def test_every_layout_is_among_them():
    assert {robot.layout for robot in ROBOTS} == set(LAYOUTS)


@each_of(ROBOTS)
def test_speed_and_turn_rate_follow_kinematics(robot):
    assert robot.errors() == pytest.approx((0, 0), abs=TOLERANCE), str(robot)


@each_of(ROBOTS[:8])
def test_dart_gives_the_same_answer(robot):
    pytest.importorskip("dartpy", reason="the extra 'dart' is not installed")
    assert robot.errors("dart") == pytest.approx((0, 0), abs=TOLERANCE), str(robot)
