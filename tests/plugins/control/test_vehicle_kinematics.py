from math import atan, pi, tan

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bandstand.plugins.control.vehicle_kinematics import (
    Ackermann,
    Differential,
    Mecanum,
    Planar,
    Tricycle,
    path_curvature,
)

speeds = st.floats(-3, 3, allow_subnormal=False)
CAR = Ackermann(wheelbase=2.5, separation=1.5, kingpin_width=1.2, radius=0.3)


@given(speeds, speeds, speeds)
def test_the_wheels_for_a_motion_give_that_motion_back(x, y, turn):
    axle, mecanum, tricycle = Differential(0.4, 0.1, 0.12), Mecanum(0.5, 0.1), Tricycle(1.2, 0.2)
    assert axle.motion(*axle.wheels(x, turn)) == approx((x, 0, turn), abs=1e-9)
    assert mecanum.motion(*mecanum.wheels(x, y, turn)) == approx((x, y, turn), abs=1e-9)
    assert tricycle.motion(*tricycle.command(x, turn)) == approx((x, 0, turn), abs=1e-9)
    curvature = CAR.steered_curvature(*CAR.steering(turn / 10))
    assert CAR.motion(*CAR.rear_wheels(x, curvature), curvature) == approx((x, 0, x * turn / 10), abs=1e-9)
    assert CAR.motion(*CAR.front_wheels(x, curvature), curvature, front=True) == approx((x, 0, x * turn / 10), abs=1e-9)


def test_a_cars_front_wheels_meet_ackermanns_condition():
    inner, outer = CAR.steering(1 / 5)
    assert 1 / tan(outer) - 1 / tan(inner) == approx(1.2 / 2.5)
    assert inner == approx(atan(2.5 / (5 - 0.6)))


def test_curvature_is_limited_and_changes_sign_in_reverse():
    assert [path_curvature(*each, 0.5) for each in ((2, 0.2), (-2, 0.2), (1, 3), (0, -1), (0, 0))] == approx(
        [0.1, -0.1, 0.5, -0.5, 0]
    )


def test_one_arc_is_exact():
    assert Planar().moved(pi, 0, pi) == approx((0, 2, pi))
