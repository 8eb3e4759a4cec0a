from math import cos, exp, pi, radians, sin, sqrt

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, sensor, tags, world
from pytest import approx

import bandstand
from bandstand import Pose
from bandstand.messages import MagneticField, Vector3Stamped

G = 9.8
NORTH, EAST = 111_227.1, 71_844.4
"""Metres a degree at 49.9° north on WGS 84, from the meridian's radius and the parallel's."""


def carrying(kind, pose="0 0 1 0 0 0", *, beside="", static=True, seed=0, **values):
    model = box("bot", pose, static=static, inside=plugin(f"libhector_gazebo_ros_{kind}.so", **values))
    return bandstand.load(world(model, beside, gravity=-G if static else 0, ground=False), seed=seed)


def turn_of(message):
    turn = message.orientation
    return Pose(quaternion=(turn.w, turn.x, turn.y, turn.z)).rpy


def test_the_imu_feels_gravity_in_its_own_axes_and_reports_its_turn_against_the_world():
    sim = carrying("imu", "0 0 1 0 0 1", rpyOffset="0.3 0 0", robotNamespace="a")
    imu = sim.read("/a/imu")
    assert (imu.header.frame_id, list(sim.findings)) == ("link", [])
    assert imu.linear_acceleration.xyz == approx((0, G * sin(0.3), G * cos(0.3)))
    assert turn_of(imu) == approx([0.3, 0, 1])


def test_a_sensor_on_a_link_that_is_not_there_is_a_finding_and_the_rest_runs():
    sim = carrying("imu", bodyName="lnik")
    assert "Did you mean 'link'" in next(iter(sim.findings)).message and "/imu" not in sim.topics


def test_a_bias_tilts_the_imu_as_it_would_a_filter_that_levels_by_gravity():
    sim = carrying("imu", accelOffset="0.098 0 0", yawOffset=0.2, accelScaleError="1 1 1.1")
    sim.call("/imu/set_accel_bias", {"bias": {"y": 0.196}})
    imu = sim.read("/imu")
    assert imu.linear_acceleration.xyz == approx((0.098, 0.196, 1.1 * G))
    assert turn_of(imu) == approx([0.02, -0.01, 0.2], abs=2e-4)
    assert sim.read("/imu/bias").linear_acceleration.xyz == approx((0.098, 0.196, 0))


def test_white_noise_is_as_large_as_its_covariance_says():
    sim = carrying("imu", accelGaussianNoise="0.1 0.2 0.3", rateGaussianNoise=0.01, yawGaussianNoise=0.05)
    heard = sim.collect("/imu")
    sim.run(2)
    assert np.std([each.linear_acceleration.xyz for each in heard], axis=0) == approx([0.1, 0.2, 0.3], rel=0.06)
    assert heard[0].angular_velocity_covariance[::4] == approx([1e-4] * 3)
    assert heard[0].orientation_covariance[::4] == approx([(0.1 / G) ** 2, (0.2 / G) ** 2, 0.05**2])


def test_a_drift_starts_with_its_spread_and_settles_at_that_times_the_root_of_the_period():
    sim, first, last = carrying("imu", updateRate=100, rateDrift=0.1, rateDriftFrequency=5), [], []
    for seed in range(100):
        sim.reset(seed=seed)
        first += sim.read("/imu").angular_velocity.xyz
        sim.run(2)
        last += sim.read("/imu").angular_velocity.xyz
    assert [np.std(first), np.std(last)] == approx([0.1, 0.1 * sqrt(0.01)], rel=0.12)


def test_a_drift_that_is_set_fades_is_kept_by_a_snapshot_and_is_calibrated_away():
    sim = carrying("imu", topicName="data", rateDriftFrequency="2 2 2")
    sim.call("/data/set_rate_bias", {"bias": {"z": 1}})
    sim.run(0.5)
    moment = sim.snapshot()
    sim.call("/data/calibrate")
    assert sim.read("/data").angular_velocity.z == 0
    sim.restore(moment)
    assert sim.read("/data").angular_velocity.z == approx(exp(-1))


@pytest.mark.parametrize(("frame", "named", "sideways"), [("", "base", 0), ("<frameId>chip</frameId>", "chip", G)])
def test_on_a_link_that_gazebo_merges_its_readings_are_in_the_frame_that_it_names(frame, named, sideways):
    mass = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
    mount = f'<parent link="base"/><child link="chip"/><origin rpy="{pi / 2} 0 0"/>'
    imu = plugin("libhector_gazebo_ros_imu.so", frame, bodyName="chip")
    parts = f'<link name="base">{mass}</link><link name="chip"/><joint name="j" type="fixed">{mount}</joint>'
    reading = bandstand.load(f'<robot name="r">{parts}<gazebo>{imu}</gazebo></robot>', fixed=True).read("/imu")
    assert (reading.header.frame_id, reading.linear_acceleration.y) == (named, approx(sideways, abs=0.02))


@pytest.mark.parametrize(("heading", "north", "west"), [(0, 30, 40), (90, 40, -30)])
def test_the_gps_counts_from_its_own_origin_with_x_at_its_heading(heading, north, west):
    sim = carrying("gps", "30 40 2 0 0 0", static=False, referenceHeading=heading, referenceAltitude=100)
    fixes = sim.collect("/fix")
    sim.model("bot").set_velocity((3, 4, 0))
    fix = sim.read("/fix")
    assert [(fix.latitude - 49.9) * NORTH, (8.9 - fix.longitude) * EAST] == approx([north, west], abs=0.005)
    assert (fix.altitude, fix.header.frame_id) == (102, "world")
    assert sim.read("/fix_velocity").vector.xyz == approx((north / 10, west / 10, 0))
    sim.run(1)
    assert len(fixes) == 4


def test_the_gps_takes_the_worlds_origin_or_a_new_one_and_a_drift_of_velocity_carries_it_off():
    place = f"<spherical_coordinates>{tags(latitude_deg=10, longitude_deg=20, elevation=5)}</spherical_coordinates>"
    sim = carrying("gps", "50 0 0 0 0 0", beside=place, useWorldSphericalCoordinates="true", velocityDrift="0 0 1")
    fix, rise = sim.read("/fix"), sim.read("/fix_velocity").vector.z
    assert (fix.latitude, fix.altitude) == approx((10, 5)) and fix.longitude > 20.0004
    sim.run(2)
    assert rise and sim.read("/fix").altitude == approx(5 + 2 * rise, rel=1e-3)
    facing_north = {"position": {"latitude": 49.9, "longitude": 1}, "orientation": {"z": sqrt(0.5), "w": sqrt(0.5)}}
    sim.call("/fix/set_reference_geopose", {"geo_pose": facing_north})
    fix = sim.read("/fix")
    assert ((fix.latitude - 49.9) * NORTH, fix.longitude) == approx((50, 1), rel=1e-4)


@pytest.mark.parametrize(("typed", "kind"), [("false", Vector3Stamped), ("true", MagneticField)])
def test_a_magnetometer_that_faces_magnetic_north_has_the_field_ahead_and_below(typed, kind):
    facing = f"0 0 1 0 0 {radians(90 - 10)}"  # x is east, and the field is 10° east of north
    sim = carrying("magnetic", facing, magnitude=2, referenceHeading=90, declination=10, useMagneticFieldMsgs=typed)
    message = sim.read("/magnetic")
    field = message.vector if kind is Vector3Stamped else message.magnetic_field
    assert type(message) is kind and field.xyz == approx((1, 0, -sqrt(3)))


def test_the_sonar_reads_the_nearest_beam_or_else_its_greatest_range():
    fans = "".join(
        f"<{name}>{tags(samples=3, min_angle=-half, max_angle=half)}</{name}>"
        for name, half in (("horizontal", 0.2), ("vertical", 0.1))
    )
    beams = f"<ray><scan>{fans}</scan><range>{tags(min=0.2, max=3)}</range></ray>"
    sonar = sensor("ray", beams + plugin("libhector_gazebo_ros_sonar.so", offset=0.05))
    bot, wall = box("bot", static=True, on_link=sonar), box("wall", "1.1 0 0.1 0 0 0", static=True)
    sim = bandstand.load(world(bot, wall, ground=False))
    echo = sim.read("/sonar")
    assert (echo.range, echo.field_of_view, echo.radiation_type) == approx((1.05, 0.2, echo.ULTRASOUND))
    sim.remove("wall")
    assert sim.read("/sonar").range == 3
