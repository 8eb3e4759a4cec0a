from math import cos, inf, radians, sqrt, tan

import numpy as np
import pytest
from helpers.sensor_rigs import errors
from helpers.small_worlds import box, lidar, plugin, sensor, tags, world
from pytest import approx

import bandstand
from bandstand import InputError


def wall(name="wall", x=2.0, **options):
    """A wall whose near face is at x."""
    return box(name, f"{x + np.sign(x) * 0.05} 0 1 0 0 0", size="0.1 3 2", static=True, **options)


def probe(*others, **options):
    return bandstand.load(world(box("probe", "0 0 1 0 0 0", static=True, on_link=lidar(**options)), *others))


def test_ranges_follow_the_geometry_and_are_infinite_with_no_return():
    scan = probe(wall(), wall("beyond", -6)).read("/scan")
    assert scan.ranges[[0, 10, 350, 90, 180]] == approx([2, 2 / cos(radians(10)), 2 / cos(radians(10)), inf, inf])
    assert (scan.angle_increment, scan.range_min, scan.range_max) == approx((radians(1), 0.2, 5))
    assert scan.header.frame_id == "probe::link::sensor"


@pytest.mark.parametrize(
    ("kind", "ahead", "behind"), [("ray", 2, inf), ("lidar", 2, inf), ("gpu_ray", inf, 3), ("gpu_lidar", inf, 3)]
)
def test_gpu_lidars_see_visuals_and_the_others_collisions(kind, ahead, behind):
    sim = probe(wall(parts=["collision"]), wall("painted", -3, parts=["visual"]), kind=kind)
    assert sim.read("/scan").ranges[[0, 180]] == approx([ahead, behind])


def test_it_sees_through_what_is_nearer_than_its_least_range():
    assert probe(wall("near", 0.3), wall(), near=0.5).read("/scan").ranges[0] == approx(2)


def test_a_3d_lidar_gives_an_organised_cloud_and_its_middle_ring():
    vertical = f"<vertical>{tags(samples=3, min_angle=radians(-20), max_angle=radians(20))}</vertical>"
    sim = probe(wall(), vertical=vertical)
    cloud = sim.read("/scan/points")
    points = cloud.xyz().reshape(3, 360, 3)
    assert points[:, 0] == approx(np.array([[2, 0, 2 * tan(radians(angle))] for angle in (-20, 0, 20)]), abs=1e-5)
    assert points[0, 180] == approx([-1 / tan(radians(20)), 0, -1], abs=1e-5)  # the ground
    assert not (np.isfinite(points[2, 180]).any() or cloud.is_dense)
    assert cloud.to_array()["ring"][:, 5].tolist() == [0, 1, 2]
    assert sim.read("/scan").ranges[0] == approx(2)


def test_noise_has_its_deviation_and_leaves_misses_alone():
    sim = probe(wall(), noise="<noise><type>gaussian</type><stddev>0.01</stddev></noise>")
    scans = sim.collect("/scan")
    sim.run(10)
    error = np.array([each.ranges[:30] for each in scans]) - 2 / np.cos(np.radians(np.arange(30)))
    assert (error.mean(), error.std()) == approx((0, 0.01), abs=4 * 0.01 / np.sqrt(error.size))
    assert all(each.ranges[180] == inf for each in scans)
    assert sim.read("/scan") == scans[-1]


def test_each_ros_plugin_in_a_sensor_publishes_its_own_message_type():
    outlets = "".join(
        plugin("libgazebo_ros_ray_sensor.so", name=kind, output_type=f"sensor_msgs/{kind}", frame_name="laser")
        for kind in ("LaserScan", "PointCloud2", "PointCloud", "Range")
    )
    sim = probe(wall(), inside=outlets)
    assert sim.read("/LaserScan/out").header.frame_id == "laser"
    assert sim.read("/PointCloud2/out").xyz()[0] == approx([2, 0, 0])
    assert [point.x for point in sim.read("/PointCloud/out").points] == approx([2] * 73)  # ±36° reach the wall
    assert sim.read("/Range/out").range == approx(2)


@pytest.mark.parametrize(
    ("kind", "topic"),
    [
        ("ray", "/gazebo/test/probe/link/sensor/scan"),
        ("gpu_lidar", "/world/test/model/probe/link/link/sensor/sensor/scan"),
    ],
)
def test_without_a_topic_it_takes_the_name_that_its_gazebo_gives(kind, topic):
    assert topic in probe(kind=kind, topic="").topics


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"samples": 10**9}, "<samples> .* must be at most 4,000,000"),
        ({"vertical": "<vertical><samples>0</samples></vertical>"}, "must be at least 1"),
        ({"samples": 4000, "vertical": "<vertical><samples>4000</samples></vertical>"}, "16,000,000 beams"),
        ({"near": 6}, "least range"),
        ({"far": "3,5"}, "decimals with a point"),
    ],
)
def test_an_absurd_lidar_is_refused_by_name(options, complaint):
    with pytest.raises(InputError, match=complaint):
        probe(**options)


def test_one_with_no_beams_described_gets_one():
    sim = bandstand.load(
        world(box("probe", "0 0 1 0 0 0", static=True, on_link=sensor("gpu_ray", topic="scan"), parts=[]), wall())
    )
    assert (sim.read("/scan").ranges, sim.findings[0].kind) == (approx([2]), "repaired")


def shiny(model):
    return model.replace("<geometry>", "<laser_retro>150</laser_retro><geometry>")


@pytest.mark.parametrize("kind", ["ray", "gpu_ray"])
def test_intensity_is_the_laser_retro_of_the_surface_even_one_spawned_later(kind):
    sim = probe(wall("plain", -2), kind=kind)
    assert not sim.read("/scan").intensities.any()
    sim.spawn(f"<sdf version='1.9'>{shiny(wall())}</sdf>")
    assert sim.read("/scan").intensities[[0, 90, 180]].tolist() == [150, 0, 0]
    assert sim.read("/scan/points").to_array()["intensity"][0, [0, 180]].tolist() == [150, 0]


def painted(model, grey):
    return model.replace("</visual>", f"<material><diffuse>{grey} {grey} {grey} 1</diffuse></material></visual>")


@pytest.mark.parametrize(("grey", "widest"), [(1, 36), (0.3, 19), (0.2, -1)])
def test_a_dark_wall_returns_only_the_beams_that_meet_it_squarely(grey, widest):
    """At 2 m, half the white range, a beam at an angle a comes back if reflectance × cos³ a is over a quarter."""
    ranges = probe(painted(wall(), grey), inside=errors(white_range=4)).read("/scan").ranges
    assert np.flatnonzero(ranges[:90] < inf).tolist() == list(range(widest + 1))


def test_glancing_beams_are_lost():
    ranges = probe(wall(), inside=errors(max_incidence=radians(20.5))).read("/scan").ranges
    assert np.flatnonzero(ranges[:90] < inf).tolist() == list(range(21))


def beams_ahead(sim):
    scans = sim.collect("/scan")
    sim.run(10)
    return np.array([each.ranges[:30] for each in scans])


def test_single_beams_drop_out_at_their_chance():
    missing = beams_ahead(probe(wall(), inside=errors(beam_dropout=0.2))) == inf
    assert missing.mean() == approx(0.2, abs=4 * sqrt(0.16 / missing.size))
    assert not missing.all(axis=0).any()


def test_a_hokuyo_reads_whole_millimetres_with_noise_that_grows():
    ranges = beams_ahead(probe(painted(wall(), 1), inside=errors(preset="hokuyo_urg_04lx_ug01")))
    truth = 2 / np.cos(np.radians(np.arange(30)))
    assert ranges * 1000 == approx(np.round(ranges * 1000), abs=1e-3)
    assert ((ranges - truth) / np.hypot(0.01, 0.01 * truth)).std() == approx(1, abs=0.05)


def test_the_ros_1_range_plugin_gives_the_nearest_with_unbiased_noise_or_else_its_greatest_range():
    outlet = plugin(
        "libgazebo_ros_range.so", topicName="ir", radiation="INFRARED", fov=0.3, gaussianNoise=0.05, updateRate=50
    )
    sim = probe(wall(), inside=outlet, update_rate=100)
    messages = sim.collect("/ir")
    sim.run(4)
    ranges = [each.range for each in messages]
    assert (len(ranges), np.mean(ranges), np.std(ranges)) == approx((200, 2, 0.05), abs=0.014)
    sim.remove("wall")
    reading = sim.read("/ir")
    assert (reading.range, reading.radiation_type, reading.field_of_view, sim.findings) == (5, 1, 0.3, [])


def test_the_block_laser_has_a_point_for_every_beam():
    cloud = probe(wall(), inside=plugin("libgazebo_ros_block_laser.so", topicName="cloud")).read("/cloud")
    assert (len(cloud.points), cloud.points[0].x, cloud.points[180].x) == approx((360, 2, -5))


@pytest.mark.parametrize(
    ("values", "topic", "frame"),
    [({"topicName": "cloud", "frameName": "top"}, "/cloud", "top"), ({"tf_prefix": "a"}, "/plugin/out", "a/link")],
)
def test_a_velodyne_fires_ring_by_ring_and_leaves_out_what_is_beyond_its_limits(values, topic, frame):
    def cloud(**more):
        outlet = plugin("libgazebo_ros_velodyne_laser.so", max_range=2.5, min_intensity=100, **values, **more)
        vertical = f"<vertical>{tags(samples=2, min_angle=0, max_angle=0.1)}</vertical>"
        return probe(shiny(wall()), wall("dull", -2), inside=outlet, vertical=vertical).read(topic)

    dense, organized = cloud(), cloud(organize_cloud=True)
    assert (dense.header.frame_id, dense.point_step, dense.fields[-1].name) == (frame, 22, "time")
    assert (dense.to_array()["ring"].tolist(), dense.xyz()[:, 0]) == ([[0, 1] * 73], approx(2))
    assert (organized.height, organized.width, np.isfinite(organized.xyz()[:, 0]).sum()) == (360, 2, 146)


def test_in_gz_sim_what_is_too_near_reads_minus_infinity_whatever_the_noise():
    noise = "<noise><type>gaussian</type><stddev>0.01</stddev></noise>"
    ranges = probe(wall("near", 0.225), wall(), kind="gpu_lidar", near=0.3, noise=noise).read("/scan").ranges
    assert ranges[[0, 40, 60, 180]] == approx([-inf, -inf, 0.45, inf], abs=0.05)


def test_in_gz_sim_a_beam_passes_what_lies_before_the_near_plane_of_its_face():
    ranges = probe(wall("housing", 0.16), wall(), kind="gpu_lidar", near=0.3).read("/scan").ranges
    assert ranges[[0, 30]] == approx([2, 2 / cos(radians(30))])  # the plane is at 0.3 / √3 = 0.173 m


def test_the_ros_2_plugins_cloud_has_only_the_returns():
    cloud = probe(wall(), inside=plugin("libgazebo_ros_ray_sensor.so")).read("/plugin/out")
    assert [each.name for each in cloud.fields] == ["x", "y", "z", "intensity"]
    assert (cloud.height, cloud.width, cloud.point_step, cloud.is_dense) == (1, 73, 16, True)  # ±36° reach the wall


def test_up_to_harmonic_the_fields_of_a_point_are_padded():
    text = world(box("probe", "0 0 1 0 0 0", static=True, on_link=lidar("gpu_lidar")), wall())
    cloud = bandstand.load(text, gazebo="harmonic").read("/scan/points")
    assert ([each.offset for each in cloud.fields], cloud.point_step) == ([0, 4, 8, 16, 24], 32)
    assert cloud.xyz()[0] == approx([2, 0, 0])


def test_each_point_of_a_dense_cloud_is_traced_back_to_its_beam():
    vertical = f"<vertical>{tags(samples=3, min_angle=-0.3, max_angle=0.3)}</vertical>"
    sensor = probe(vertical=vertical).plugins["probe::link::sensor"]
    assert sensor.beams_towards(sensor.beam_directions * 2).tolist() == list(range(3 * 360))
