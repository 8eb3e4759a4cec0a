from math import pi

import pytest
from helpers.small_worlds import box, plugin, world
from pytest import approx

import bandstand


def pushed(library="libgazebo_ros_force_based_move.so", *beside, mu=0.5, **values):
    drive = plugin(library, robotBaseFrame="link", **values)
    sled = box("sled", f"1 2 0.01 0 0 {pi / 2}", size="0.4 0.4 0.02", mu=mu, inside=drive)
    return bandstand.load(world(sled, *beside, gravity=-10))


def test_it_falls_short_by_the_friction_over_its_gain_and_counts_from_its_start():
    sim = pushed(x_velocity_p_gain=50)
    sim.publish("/cmd_vel", {"linear": {"x": 1}})
    sim.run(1)
    odometry = sim.read("/odom")
    assert sim.model("sled").linear_velocity == approx([0, 1 - 5 / 50, 0], abs=1e-3)
    assert (odometry.pose.pose.position.x, odometry.twist.twist.linear.x) == approx((0.9 * 0.98, 0.9), abs=0.003)
    assert (odometry.child_frame_id, odometry.pose.covariance[35]) == ("link", 0.01)


def test_gains_too_high_for_a_light_base_do_not_make_it_diverge():
    sim = pushed(mu=0, yaw_velocity_p_gain=1e4)
    sim.publish("/cmd_vel", {"linear": {"y": 0.5}, "angular": {"z": 1}})
    sim.run(1)
    twist = sim.read("/odom").twist.twist
    assert (twist.linear.x, twist.linear.y, twist.angular.z) == approx((0, 0.5, 1), abs=2e-3)


@pytest.mark.parametrize(("library", "lasts"), [("ridgeback_ros", 0.25), ("robotnik", 2)])
def test_the_copies_stop_by_themselves(library, lasts):
    sim = pushed(f"lib{library}_force_based_move.so", mu=0)
    sim.publish("/cmd_vel", {"linear": {"x": 1}})
    sim.run(2.5)
    assert sim.model("sled").pose.xyz[1] == approx(2 + lasts, abs=0.005)
