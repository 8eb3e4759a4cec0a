"""Whole worlds, against what Gazebo itself was measured to do in them."""

import pytest
from helpers.small_worlds import twist
from pytest import approx

import bandstand


@pytest.fixture
def behaviour(shared):
    return lambda name: bandstand.load(shared / "gazebo/behaviour" / f"{name}.sdf")


@pytest.mark.parametrize("name", ["rover", "rover_sphere_wheels"])
def test_the_rover_follows_the_ideal_path_and_its_odometry_agrees(behaviour, measured, name):
    sim = behaviour(name)
    sim.step()
    sim.publish("/rover/cmd_vel", twist(0.2, 0.5))
    sim.run(9.999)
    pose, odometry = sim.model("rover").pose, sim.read("/model/rover/odometry").pose.pose.position
    x, y, yaw = measured[name]["ideal_at_10"]
    assert pose.position[:2] == approx([x, y], abs=0.015)
    assert pose.rpy[2] == approx(yaw, abs=0.03)  # Gazebo on sphere wheels is 0.015 off, from slip as it starts
    assert [odometry.x, odometry.y] == approx(measured[name]["odometry"]["x_y_yaw"][:2], abs=1e-3)


@pytest.mark.parametrize("name", ["level", "yawed", "rolled", "falling"])
def test_the_imu_reads_what_gazebos_does(behaviour, measured, name):
    sim = behaviour("imu")
    sim.run(2)
    imu, expected = sim.read(f"/{name}/imu"), measured["imu"][name]
    for field in ("linear_acceleration", "angular_velocity"):
        assert [getattr(getattr(imu, field), axis) for axis in "xyz"] == approx(expected[field], abs=1e-4)
    assert [getattr(imu.orientation, axis) for axis in "wxyz"] == approx(expected["orientation_wxyz"], abs=1e-4)


def test_the_arm_comes_to_rest_where_both_gazebos_put_it(shared):
    sim = bandstand.load(shared / "gazebo/worlds/gz/arm.sdf")
    sim.run(10)
    assert sim.link("arm::l6").pose.position == approx([0.556898, 0.528780, 0.481556], abs=1e-5)


def test_the_lidar_reads_what_gazebos_does(behaviour, measured):
    scan, expected = behaviour("lidar").read("/probe/scan"), measured["lidar"]
    assert (scan.header.frame_id, len(scan.ranges)) == (expected["frame"], expected["count"])
    assert (scan.angle_min, scan.angle_increment) == approx((expected["angle_min"], expected["angle_step"]))
    bearings = {
        "wall_at_2m": 0,
        "exact_at_10deg": 10,
        "no_hit": -180,
        "beyond_max_6m": -90,
        "below_min_0p2m_alone": 135,
        "below_min_0p2m_with_wall_at_3m_behind": 90,
        "visual_only_at_2m": -45,
        "collision_only_at_2m": -135,
    }
    ranges = {case: scan.ranges[degrees + 180] for case, degrees in bearings.items()}
    assert ranges == approx({case: float(expected[case]) for case in bearings}, abs=1e-3)
