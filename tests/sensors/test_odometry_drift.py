from math import sqrt

import numpy as np
import pytest
from helpers.sensor_rigs import errors
from helpers.small_worlds import drive, rover, twist, world
from pytest import approx

import bandstand
from bandstand.sensors.odometry_drift import Odometer


def odometer(**errors):
    plugin = bandstand.load(world()).add_plugin(Odometer())
    plugin.set_errors(errors)
    return plugin


def test_systematic_errors_grow_with_the_motion():
    drifting = odometer(distance_scale_error=0.02, turn_scale_error=-0.1, veer=0.01)
    assert drifting.drifted(2, 0, 1) == approx((2.04, 0, 0.92))


@pytest.mark.parametrize("pieces", [4, 40])
def test_random_errors_grow_with_the_root_of_the_motion_however_it_is_divided(pieces):
    drifting = odometer(distance_stddev=0.01, sideways_stddev=0.02, heading_stddev=0.03, turn_stddev=0.05)
    counted = np.reshape(
        [drifting.drifted(4 / pieces, 0, 2 / pieces, index) for index in range(1000 * pieces)], (-1, pieces, 3)
    )
    expected = [0.01 * 2, 0.02 * 2, sqrt(0.03**2 * 4 + 0.05**2 * 2)]
    assert counted.sum(axis=1).std(axis=0) == approx(expected, rel=4 / sqrt(2000))
    assert drifting.drifted(0, 0, 0, 7) == (0, 0, 0)


def test_a_drives_odometry_leaves_the_true_path_as_its_file_asks():
    gentle = drive(max_linear_acceleration=1)  # so that the wheels do not spin
    drifting = gentle.replace("</plugin>", f"{errors(distance_scale_error=0.1, veer=0.05)}</plugin>")
    sim = bandstand.load(world(rover(drifting)))
    sim.publish("/cmd_vel", twist(0.5))
    sim.run(4)
    distance, believed = sim.model("rover").pose.position[0], sim.read("/odom").pose.pose.position
    radius, turn = 1.1 / 0.05, 0.05 * distance
    assert (believed.x, believed.y) == approx((radius * np.sin(turn), radius * (1 - np.cos(turn))), rel=0.02)
