from math import atan2, cos, inf, pi

import pytest
from helpers.sensor_rigs import mast, slab
from helpers.small_worlds import box, lidar, sensor, tags, world
from pytest import approx

import bandstand


def sonar(*others, pose="0 0 1 0 0 0", **values):
    inside = f"<sonar>{tags(**{'max': 4, 'radius': 1, **values})}</sonar>"
    return bandstand.load(world(mast(sensor("sonar", inside), pose), *others)).read(
        "/gazebo/test/mast/link/sensor/sonar"
    )


def test_a_sonar_looks_down_its_z_axis_and_past_its_own_body():
    reading = sonar()
    assert (reading.range, reading.field_of_view, reading.radiation_type) == approx((1, 2 * atan2(1, 4), 0))


@pytest.mark.parametrize(("tilt", "expected"), [(0.1, 1), (0.6, 1 / cos(0.6 - atan2(1, 4))), (pi, 4)])
def test_it_hears_the_nearest_point_within_its_cone(tilt, expected):
    assert sonar(pose=f"0 0 1 {tilt} 0 0.3").range == approx(expected, abs=1e-3)


def test_a_spherical_sonar_finds_the_corner_of_a_box_above_it():
    assert sonar(slab("box", 0.4, 0.4, 1.4, "0.2 0.2 0.2"), geometry="sphere").range == approx(0.3 * 3**0.5, abs=0.003)


def test_a_proximity_sensor_switches_at_its_threshold_and_hides_nothing_from_a_lidar():
    inside = f"<proximity>{tags(max=0.35, threshold=0.2)}</proximity>"
    robot = box("robot", on_link=sensor("proximity", inside, topic="near"))
    sim = bandstand.load(world(robot, slab("wall", 1.05, 0, 0.5, "0.1 1 1"), mast(lidar(), "-1 0 0.1 0 0 0")))
    for x, distance, detected in ((0, inf, False), (0.7, 0.3, False), (0.85, 0.15, True)):
        sim.model("robot").set_pose(bandstand.Pose((x, 0, 0.1)))
        assert (sim.read("/near").range, sim.read("/near/detected").data) == (approx(distance, rel=1e-5), detected)
        assert sim.read("/scan").ranges[0] == approx(x + 0.9)
