from math import isnan, sqrt

import numpy as np
import pytest
from helpers.sensor_rigs import errors, mast, slab, xyz
from helpers.small_worlds import box, plugin, sensor, tags, world
from pytest import approx

import bandstand

METRES_A_DEGREE = (111319.49, 110574.28)
"""East and north, at the equator."""


def place(**values):
    return f"<spherical_coordinates>{tags(**values)}</spherical_coordinates>"


def receiver(inside="", kind="navsat", rate=100):
    return sensor(kind, inside, topic="fix", update_rate=rate)


def metres(fixes):
    return np.array([(each.longitude, each.latitude, each.altitude) for each in fixes]) * (*METRES_A_DEGREE, 1)


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        (0, (-22.881940156307923, -43.19025470084966, 130.39354992192239)),
        (30, (-22.879845081041953, -43.20130560247919, 130.39398999884725)),
        (90, (-22.890969037446776, -43.21949188781013, 130.3922055196017)),
    ],
)
def test_it_agrees_with_the_spherical_coordinates_of_gz_math(heading, expected):
    origin = place(latitude_deg=-22.9, longitude_deg=-43.2, elevation=100, heading_deg=heading)
    fix = bandstand.load(world(origin, mast(receiver(), "1000 2000 30 0 0 1"))).read("/fix")
    assert (fix.latitude, fix.longitude) == approx(expected[:2], abs=1e-9)
    assert (fix.altitude, fix.status.status) == (approx(expected[2], abs=1e-4), 0)


def test_velocity_is_east_north_and_up():
    sim = bandstand.load(world(place(heading_deg=90), box("box", "0 0 9 1 1 1", on_link=receiver())))
    sim.model("box").set_velocity((1, 2, 3))
    assert xyz(sim.read("/fix/velocity").vector) == approx([-2, 1, 3])


def test_a_classic_world_that_is_turned_half_round_to_get_x_east_gets_x_east():
    ros = plugin("libgazebo_ros_gps_sensor.so", name="gps")
    sim = bandstand.load(world(place(heading_deg=180), mast(receiver(ros, "gps"), "10 20 1 0 0 0")))
    assert metres([sim.read("/gps/out")])[0] == approx([10, 20, 1], abs=1e-3)
    assert (sim.read("/gps/vel").header.frame_id, [each.kind for each in sim.findings]) == ("link", ["repaired"])


def noise(horizontal, vertical=0):
    parts = (f"<noise type='gaussian'>{tags(stddev=each)}</noise>" for each in (horizontal, vertical))
    return f"<navsat><position_sensing>{tags(horizontal=next(parts), vertical=next(parts))}</position_sensing></navsat>"


def test_noise_is_in_metres():
    sim = bandstand.load(world(mast(receiver(noise(2, 5), rate=1000))))
    fixes = sim.collect("/fix")
    sim.run(3)
    assert metres(fixes).std(axis=0) == approx([2, 2, 5], rel=4 / sqrt(2 * 3000))
    assert fixes[0].position_covariance[::4].tolist() == [4, 4, 25]


def test_noise_that_looks_like_degrees_is_a_finding():
    (finding,) = bandstand.load(world(mast(receiver(noise(1e-5))))).findings
    assert "write 1.11" in finding.message


def test_it_loses_its_fix_under_a_roof_but_not_inside_its_own_body():
    sim = bandstand.load(
        world(box("box", on_link=receiver(errors(needs_sky=True))), slab("roof", 30, 0, 3, "20 20 0.1"))
    )
    assert sim.read("/fix").status.status == 0
    sim.model("box").set_pose(bandstand.Pose((30, 0, 0.1)))
    fix = sim.read("/fix")
    assert (fix.status.status, isnan(fix.latitude), sim.read("/fix/velocity")) == (-1, True, None)
    sim.sensor("box::link::sensor").set_errors(needs_sky=False)
    assert metres([sim.read("/fix")])[0] == approx([30, 0, 0.1], abs=1e-3)


def wander(strength, *others):
    sim = bandstand.load(world(mast(receiver(errors(multipath=strength, multipath_period=0.1))), *others))
    fixes = sim.collect("/fix")
    sim.run(4)
    return metres(fixes) - (0, 0, 1), fixes[0].position_covariance[::4]


def test_echoes_from_a_wall_move_the_fix_by_as_much_as_it_reports():
    wall = slab("wall", 4, 0, 10, "1 60 20")
    (weak, _), (strong, variances) = wander(0.1, wall), wander(0.3, wall)
    assert wander(0.3)[0] == approx(0, abs=1e-6)
    assert strong == approx(3 * weak, abs=1e-3)
    assert 0.3 < np.linalg.norm(strong.std(axis=0)) < 10
    assert strong.var(axis=0) == approx(variances, rel=0.25)  # 40 periods, of echoes whose rates may lie close


def test_the_worlds_origin_can_be_moved_and_a_snapshot_keeps_it():
    sim = bandstand.load(world(box("mast", static=True, on_link=sensor("navsat", topic="fix"))))
    saved = sim.snapshot()
    sim.set_location(35.6, 140.1, 10)
    fix = sim.read("/fix")
    assert (fix.latitude, fix.longitude, fix.altitude) == approx((35.6, 140.1, 10.1))
    sim.restore(saved)
    assert sim.read("/fix").latitude == approx(0)
    with pytest.raises(bandstand.InputError, match="latitude"):
        sim.set_location(140.1, 35.6)
