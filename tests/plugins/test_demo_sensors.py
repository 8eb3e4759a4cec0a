"""Gazebo's demo worlds of sensors and lights measure what their geometry and physics say."""

from math import cos, pi, sin, sqrt, tan

import numpy as np
import pytest
from pytest import approx

import bandstand

BOX_CORNER = (0.5, -1, 0.55)
"""A point on the near face of the box that gz-sim's camera demos look at."""


def beam(scan, angle):
    return round((angle - scan.angle_min) / scan.angle_increment)


def aimed(sim, sensor, point):
    """Return a point in a sensor's frame."""
    return sensor.pose.inverse().apply(point)


def only_sensor(sim, model, kind):
    return next(each for each in sim.model(model).sensors.values() if each.type == kind)


def pixel(image, fov, point):
    """Return the row and column at which a pinhole shows a point in its frame."""
    focal = image.width / 2 / tan(fov / 2)
    return int(image.height / 2 - focal * point[2] / point[0]), int(image.width / 2 - focal * point[1] / point[0])


def centre_of_change(before, after):
    return np.argwhere((before.to_array() != after.to_array()).any(axis=2)).mean(axis=0)


def test_the_ball_reports_contact_only_once_it_has_landed(demo):
    sim = demo("gz_sim-contact_sensor")
    messages = sim.collect("/contact_example")
    sim.run(0.8)
    drop = 3 - 0.5 / cos(0.5)  # onto a slope of 0.5 rad
    assert messages[0].header.stamp.nanosec / 1e9 == approx(sqrt(2 * drop / 9.8), abs=0.011)
    touch = sim.model("contact_model").pose.position - 0.5 * np.array((sin(0.5), 0, cos(0.5)))
    assert messages[-1].contacts[0].positions[0].xyz == approx(touch, abs=5e-3)


def test_the_bumper_feels_the_ball_bounce(demo):
    sim = demo("gazebo_ros_pkgs-bumper")
    touches = [sim.time for _ in range(1500) if sim.step() or sim.read("/demo/bumper_demo").states]
    fall = sqrt(2 * 0.96 / 9.8)
    assert (touches[0], touches[-1]) == approx((fall, 3 * fall), abs=0.015)
    assert len(touches) < 20


def test_the_cpu_lidar_ranges_the_box_and_the_cylinder(demo):
    scan = demo("gz_sim-cpu_lidar_sensor").read("/cpu_lidar")
    assert scan.ranges[[beam(scan, 0), beam(scan, pi / 2)]] == approx((2.45, 2.95 - sqrt(0.25 - 0.05**2)), abs=0.04)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("gpu_lidar_sensor", "model_with_lidar"),
        ("gpu_lidar_retro_values_sensor", "model_with_lidar"),
        ("sensors_demo", "camera_with_lidar"),
    ],
)
def test_gpu_lidars_range_the_box(demo, name, model):
    sim = demo(f"gz_sim-{name}")
    scan, (x, y, _) = sim.read("/lidar"), aimed(sim, only_sensor(sim, model, "gpu_lidar"), BOX_CORNER)
    assert scan.ranges[beam(scan, np.arctan2(y, x))] == approx(np.hypot(x, y), abs=0.02)


def test_only_the_blue_box_has_a_retro_value(demo):
    scan = demo("gz_sim-gpu_lidar_retro_values_sensor").read("/lidar")
    assert scan.intensities[[beam(scan, 0.27), beam(scan, -0.3)]] == approx((0, 500))


@pytest.mark.parametrize("kind", ["ray", "gpu_ray"])
def test_ros_ray_sensors_range_the_box_in_every_message(demo, kind):
    sim = demo("gazebo_ros_pkgs-ray_sensor")
    scan = sim.read(f"/{kind}/laserscan")
    assert (scan.ranges[beam(scan, 0)], sim.read(f"/{kind}/range").range) == approx((1.45, 1.45), abs=1e-3)
    assert min(point.x for point in sim.read(f"/{kind}/pointcloud").points) == approx(1.45, abs=1e-3)
    assert sim.read(f"/{kind}/pointcloud2").data.view(np.float32)[::4].min() == approx(1.45, abs=1e-3)


def test_the_logical_camera_sees_the_box_until_it_is_moved_away(demo):
    sim = demo("gz_sim-logical_camera_sensor")
    seen = {each.name: each.pose.position for each in sim.read("/logical_camera").model}
    assert (seen["box"].x, seen["box"].y, seen["box"].z) == approx((0.95, -0.05, -0.05))
    sim.model("box").set_pose(bandstand.Pose((-3, 0, 0.5)))
    assert "box" not in [each.name for each in sim.read("/logical_camera").model]


def mean_over(sim, topic, value, seconds):
    messages = sim.collect(topic)
    sim.run(seconds)
    return np.mean([value(each) for each in messages], axis=0)


@pytest.mark.parametrize("name", ["gz_sim", "gz_sim_fortress"])
def test_the_sensor_box_tells_of_its_fall_and_the_joint_of_its_load(demo, name):
    sim = demo(f"{name}-sensors")
    assert mean_over(sim, "/imu", lambda imu: imu.linear_acceleration.xyz, 0.5) == approx((0, 0, 0), abs=1e-6)
    sim.run(1.5)
    assert sim.read("/imu").linear_acceleration.xyz == approx((0, 0, 9.8), abs=0.01)
    height = mean_over(sim, "/altimeter", lambda each: each.vertical_position, 5)
    assert height == approx(-3 + 0.1, abs=0.05)  # its noise has a mean
    pressure = 101325 * (1 - 0.0065 * 123.05 / 288.15) ** 5.2559  # the standard atmosphere
    assert sim.read("/air_pressure").fluid_pressure == approx(pressure, abs=2)
    load = sim.read(next(each for each in sim.topics if each.endswith("/forcetorque")))
    assert load.wrench.force.xyz == approx((0, 0, -10 * 9.8), abs=1e-3)


def test_gz_sims_own_imu_and_altimeter_fall_freely(demo):
    sim = demo("gz_sim-test-imu")
    sim.step(100)
    (topic,) = sim.topics.keys() - {"/clock"}
    assert sim.read(topic).linear_acceleration.xyz == approx((0, 0, 0), abs=1e-9)
    sim = demo("gz_sim-test-altimeter")
    sim.run(0.5)
    reading = sim.read(next(each for each in sim.topics if each.endswith("/altimeter")))
    assert (reading.vertical_position, reading.vertical_velocity) == approx((-9.8 / 8, -4.9), rel=3e-3)


def test_noisy_sensors_read_the_truth_and_their_means(demo):
    sim = demo("gz_sim-test-non_rendering_sensors")
    topics = {topic.rpartition("/")[2]: topic for topic in sim.topics}
    fields = sim.collect(topics["magnetometer"])
    climb = mean_over(sim, topics["altimeter"], lambda each: each.vertical_velocity, 1)
    assert climb == approx(-4.9 + 2.3, abs=0.5)  # over three standard errors, as below
    assert np.mean([each.magnetic_field.xyz for each in fields], axis=0) == approx((0.1, 1.2, 3.4), abs=0.6)


def test_the_world_can_be_moved_to_japan(demo):
    sim = demo("gz_sim-spherical_coordinates")
    sim.set_location(35.6, 140.1, 10)
    fix = sim.read("/navsat")
    assert (fix.latitude, fix.longitude, fix.altitude) == approx((35.6, 140.1, 10.05))


@pytest.mark.parametrize(
    ("name", "model", "topic", "origin"),
    [
        ("gz_sim-spherical_coordinates", "NavSat", "/navsat", (-22.986687, -43.202501)),
        ("gz_sim-test-navsat", "navsat_model", "/navsat", (-22.9, -43.2)),
        ("gazebo_ros_pkgs-gps_sensor", "box", "/gps/data", (0, 0)),
    ],
)
def test_a_fix_follows_its_receiver_a_kilometre_north(demo, name, model, topic, origin):
    sim = demo(name)
    sim.model(model).set_pose(bandstand.Pose((0, 1000, 0.5)))
    fix = sim.read(next(each for each in sim.topics if each.endswith(topic)))
    degree = 111132.95 - 559.82 * cos(2 * np.radians(origin[0]))  # metres along a meridian
    assert (fix.latitude, fix.longitude) == approx((origin[0] + 1000 / degree, origin[1]), abs=1e-6)


def test_the_pendulums_joint_states_are_its_angles(demo):
    sim = demo("gazebo_ros_pkgs-joint_state_publisher")
    messages = sim.collect("/demo/joint_states_demo")
    sim.run(0.5)
    joints = [sim.model("double_pendulum_with_base").joint(name) for name in messages[-1].name]
    assert messages[-1].position == approx([joint.position for joint in joints])
    assert len(joints) == 2 and np.abs(messages[-1].position).min() > 0.1


def test_the_force_in_the_pendulums_elbow_accelerates_its_lower_link(demo):
    sim = demo("gazebo_ros_pkgs-ft_sensor")
    link = sim.link("double_pendulum_with_base::lower_link")
    sim.run(0.6)
    before = link.linear_momentum
    sim.step()
    needed = (link.linear_momentum - before) / sim.step_size + (0, 0, 9.8 * link.mass)
    assert np.linalg.norm(sim.read("/demo_joint/ft_sensor_demo").wrench.force.xyz) == approx(
        np.linalg.norm(needed), rel=0.02
    )


@pytest.mark.parametrize(
    ("name", "topic", "model", "side", "fov"),
    [
        ("camera", "/demo_cam/camera1/image_raw", "camera_model", 0, 1.3962634),
        ("depth_camera", "/demo_cam/mycamera/image_demo", "camera_model", 0, 1.92),
        ("multi_camera", "/demo_cam/mycamera/left/image_demo", "camera_model", -0.2, 1.3962634),
        ("multi_camera", "/demo_cam/mycamera/right/image_demo", "camera_model", 0.2, 0.7),
    ],
)
def test_ros_cameras_show_the_falling_ball_where_it_is(demo, name, topic, model, side, fov):
    sim = demo(f"gazebo_ros_pkgs-{name}")
    sim.set_scene(shadows=False)
    sim.run(0.3)
    image = sim.read(topic)
    point = aimed(sim, sim.model(model), sim.model("ball").pose.xyz) - (0, side, 0)
    if name == "depth_camera":
        assert sim.read("/demo_cam/mycamera/depth_demo").to_array()[pixel(image, fov, point)] == approx(0.96, abs=2e-3)
    sim.remove("ball")
    assert centre_of_change(image, sim.read(topic)) == approx(pixel(image, fov, point), abs=1.5)


def test_the_barrel_lens_draws_the_ball_towards_the_middle(demo):
    sim = demo("gazebo_ros_pkgs-camera_distortion_barrel")
    sim.set_scene(shadows=False)
    sim.model("ball").set_pose(bandstand.Pose((-1, 0.4, 0.5)))
    image, info = sim.read("/camera_barrel/image_raw"), sim.read("/camera_barrel/camera_info")
    x, y, _ = aimed(sim, sim.model("camera_barrel"), (-1, 0.4, 0.5))
    radius = -y / x
    sim.remove("ball")
    column = info.k[2] + info.k[0] * radius * (1 - 0.1 * (radius**2 + radius**4 + radius**6))
    assert centre_of_change(image, sim.read("/camera_barrel/image_raw"))[1] == approx(column, abs=1.5)


@pytest.mark.parametrize(
    ("name", "topic", "model", "kind"),
    [
        ("depth_camera_sensor", "/depth_camera", "depth_camera", "depth_camera"),
        ("sensors_demo", "/depth_camera", "cameras_alone", "depth_camera"),
        ("sensors_demo", "/rgbd_camera/depth_image", "rgbd_camera", "rgbd_camera"),
    ],
)
def test_depth_cameras_measure_the_boxs_face(demo, name, topic, model, kind):
    sim = demo(f"gz_sim-{name}")
    image, point = sim.read(topic), aimed(sim, only_sensor(sim, model, kind), (0.5, -0.9, 0.9))
    assert image.to_array()[pixel(image, 1.047, point)] == approx(point[0], abs=2e-3)


@pytest.mark.parametrize(
    ("name", "topic", "model", "kind"),
    [
        ("camera_sensor", "/camera", "camera", "camera"),
        ("sensors_demo", "/camera_alone", "cameras_alone", "camera"),
        ("sensors_demo", "/rgbd_camera/image", "rgbd_camera", "rgbd_camera"),
    ],
)
def test_cameras_show_the_red_box(demo, name, topic, model, kind):
    sim = demo(f"gz_sim-{name}")
    image, point = sim.read(topic), aimed(sim, only_sensor(sim, model, kind), (0.5, -0.9, 0.9))
    red, green, blue = image.to_array()[pixel(image, 1.047, point)].astype(int)
    assert red > 60 + max(green, blue)


def test_each_light_adds_its_own_colour(demo):
    sim = demo("gz_sim-lights")

    def brightness():
        return np.asarray(bandstand.picture(sim), float).mean(axis=(0, 1))

    sim.light("directional").set(on=False)
    for channel, ending in enumerate(("point", "spot", "link_light_point")):
        lit = brightness()
        next(light for name, light in sim.lights.items() if name.rpartition("::")[2] == ending).set(on=False)
        assert np.argmax(lit - brightness()) == channel and lit[channel] > brightness()[channel]
