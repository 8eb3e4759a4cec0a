from math import inf, pi

import numpy as np
import pytest
from helpers.small_worlds import box, drive, lidar, plugin, rover, sdf, sensor, tags, twist, world
from pytest import approx

import bandstand
from bandstand import InputError, Mapper, Pose
from bandstand.mapping import OccupancyGrid, OccupancyMap, score
from bandstand.mapping.filters import Filters, Scan
from bandstand.messages import Header, PointCloud2, cdr

WALL = box("wall", "2.12 0 1 0 0 0", size="0.2 2 2", static=True)
AHEAD = (2.025, 0.025, 0.525)


def camera(inside="", pose="0 0 0.52 0 0 0"):
    view = f"<camera><image>{tags(width=160, height=120)}</image><clip>{tags(near=0.1, far=4)}</clip></camera>"
    eye = sensor("depth", view + inside, topic="depth", update_rate=10)
    return f"<model name='tripod'>{tags(static=True, pose=pose)}<link name='link'>{eye}</link></model>"


def mapped(*contents, seconds=0.1, **settings):
    sim = bandstand.load(world(*contents))
    mapper = sim.add_plugin(Mapper(**settings))
    sim.run(seconds)
    return sim, mapper


def false_cells(sim, mapper):
    return score(mapper.map, bandstand.true_map(sim, region=mapper.map.bounds)).false_occupied


ROS_2 = plugin("libgazebo_ros_camera.so", camera_name="eye")


@pytest.mark.parametrize(
    ("inside", "topics"), [("", []), ("", ["/depth/points"]), (ROS_2, []), (ROS_2, ["/eye/points"])]
)
def test_images_and_clouds_mark_surfaces_and_clear_where_nothing_returns(inside, topics):
    sim, mapper = mapped(WALL, camera(inside), topics=topics, max_range=3)
    assert mapper.map.state([AHEAD, (1, 0, 0.5), (2.5, 0, 0.5)]).tolist() == [1, 0, -1]
    assert mapper.map.state([(2.4, 1.3, 0.9), (3, 1.6, 1)]).tolist() == [0, -1]  # beside the wall, to 3 m
    assert false_cells(sim, mapper) == 0


@pytest.mark.parametrize("rings", ["", f"<vertical>{tags(samples=5, min_angle=-0.1, max_angle=0.1)}</vertical>"])
def test_a_lidar_clears_up_to_its_range(rings):
    _, mapper = mapped(WALL, box("post", "0 0 0.52 0 0 0", static=True, on_link=lidar(vertical=rings)))
    assert mapper.map.state([AHEAD, (-4.9, 0.01, 0.52), (-5.1, 0.01, 0.52)]).tolist() == [1, 0, -1]


@pytest.mark.parametrize("outlet", ["", plugin("libgazebo_ros_ray_sensor.so")])
def test_a_cloud_of_a_whole_turn_clears_its_misses_and_nothing_behind_a_wall(outlet):
    rings = f"<vertical>{tags(samples=3, min_angle=-0.1, max_angle=0.1)}</vertical>"
    scanner = lidar(vertical=rings, inside=outlet).replace(str(2 * pi * (1 - 1 / 360)), str(2 * pi))
    _, mapper = mapped(WALL, box("post", "0 0.025 0.52 0 0 0", static=True, on_link=scanner))
    assert mapper.map.state([AHEAD, (3, 0.025, 0.52), (-0.5, 0.025, 0.52)]).tolist() == [1, -1, 0]


def test_a_wall_that_is_too_near_for_a_lidar_is_not_cleared():
    scanner = lidar(
        "gpu_lidar", near=0.3, vertical=f"<vertical>{tags(samples=3, min_angle=-0.1, max_angle=0.1)}</vertical>"
    )
    _, mapper = mapped(WALL, box("post", "1.8 0 0.52 0 0 0", static=True, on_link=scanner))
    assert mapper.map.state([AHEAD, (3, 0.01, 0.52)]).tolist() == [-1, -1]


def test_an_obstacle_that_leaves_is_cleared_though_nothing_is_behind_it():
    sim, mapper = mapped(WALL, camera(), seconds=0.2)
    sim.remove("wall")
    sim.run(0.5)
    assert mapper.map.state(AHEAD) == 0


def test_a_robot_is_left_out_and_the_space_before_it_cleared():
    _, mapper = mapped(WALL, camera(), robots=["wall"], min_height=0.1)
    assert len(mapper.map.occupied()) == 0
    assert mapper.map.state([(1.95, 0, 0.5), (2.1, 0, 0.5)]).tolist() == [0, -1]


@pytest.mark.parametrize(("padding", "state"), [(0.02, 1), (0.08, 0)])
def test_padding_takes_out_what_is_near_a_link(padding, state):
    pole = box("pole", "1.9 0.125 1 0 0 0", size="0.1 0.1 2", static=True)  # 7 cm before the wall
    _, mapper = mapped(WALL, pole, camera(), robots=["pole"], padding=padding, resolution=0.02)
    assert (mapper.map.box_state((2, 0.04, 0.5), (2.06, 0.075, 0.6)) == 1) == state


def test_each_link_knows_its_nearest_obstacle():
    robot = box("robot", f"1 0.025 1 0 0 {pi / 4}", static=True)
    _, mapper = mapped(WALL, robot, camera(pose="0 0.6 1 0 0 0"), robots=["robot"], min_height=0.1)
    found = mapper.clearances()["robot::link"]
    assert found.distance == approx(1.025 - 0.1 * 2**0.5, abs=0.01)  # from its edge
    assert found.direction == approx((1, 0, 0), abs=0.02)
    assert mapper.clearances(within=0.5)["robot::link"].distance == inf
    assert mapper.clearances(ignoring=mapper.map)["robot::link"].distance == inf


def test_the_ground_filter_finds_a_slope_and_keeps_what_stands_on_it():
    ramp = box("ramp", "1.5 0 -0.05 0 -0.08 0", size="6 6 0.1", static=True)
    sim = bandstand.load(world(ramp, box("crate", "1.5 0 0.1 0 0 0", static=True), camera(), ground=False))
    mapper = sim.add_plugin(Mapper(ground_distance=0.03))
    sim.run(0.1)
    assert len(mapper.map.occupied()) > 10
    assert np.abs(mapper.map.occupied() - (1.5, 0, 0.1)).max() < 0.15


def test_ranges_heights_rates_and_voxels_limit_what_goes_in():
    _, whole = mapped(WALL, camera(), min_height=0.2, max_height=0.6, seconds=1, max_rate=2)
    assert whole.map.revision == 3  # at 0.1, 0.5 and 1 s
    assert np.unique(whole.map.occupied()[:, 2]) == approx(np.arange(0.225, 0.6, 0.05))
    assert len(mapped(WALL, camera(), min_height=0.2, max_height=0.6, voxel_size=0.2)[1].map.occupied()) == 20
    assert np.linalg.norm(mapped(WALL, camera(), min_range=2.2)[1].map.occupied() - (0, 0, 0.52), axis=1).min() > 2.15


def turning(latency=0.0, **settings):
    robot = rover(drive(tf_topic="/tf"), on_base=lidar(pose="0 0 0.32 0 0 0"), pose="0.5 0 0 0 0 0")
    sim = bandstand.load(world(WALL, robot))
    sim.sensor("rover::base::sensor").set_errors(latency=latency)
    mapper = sim.add_plugin(Mapper(**settings), model="rover")
    sim.publish("/cmd_vel", twist(0, 1), rate=10)
    sim.run(1)
    return sim, mapper


def test_late_scans_go_where_the_sensor_was():
    sim, mapper = turning(latency=0.25)
    assert len(mapper.map.occupied()) > 35
    assert false_cells(sim, mapper) == 0


def test_by_tf_the_map_is_in_the_frame_of_odometry():
    _, mapper = turning(poses="tf", frame_id="rover/odom")
    assert np.median(mapper.map.occupied()[:, 0]) == approx(1.525)  # odometry starts half a metre on


def test_a_users_cloud_is_placed_by_its_frame_and_a_wrong_name_is_told():
    sim, mapper = mapped(WALL, topics=["/mine", "/mime"])
    points = np.array([[(0.5, 0, 0)]], [(axis, "f4") for axis in "xyz"])
    sim.publish("/mine", PointCloud2.from_array(Header(frame_id="wall::link"), points, is_dense=True))
    with pytest.warns(UserWarning, match="nothing publishes on /mime"):
        sim.run(2)
    assert mapper.map.occupied() == approx(np.array([(2.625, 0.025, 1.025)]))


def test_a_file_names_it_and_it_maps_sensors_that_come_later():
    sim = bandstand.load(world(plugin("bandstand-mapper", name="mapper", resolution=0.05), WALL, camera()))
    sim.spawn(sdf(box("post", static=True, on_link=lidar())), pose=Pose((4, 0, 0.52)))
    heard = {topic: sim.collect(topic) for topic in ("/octomap_binary", "/octomap_full", "/projected_map")}
    sim.run(1)
    space, behind = sim.plugins["mapper"].map, (2.225, 0.025, 0.525)
    assert space.state([AHEAD, behind]).tolist() == [1, 1]
    for topic, (sent,) in heard.items():
        message = cdr.decode(type(sent), cdr.encode(sent))
        read = (OccupancyGrid if topic == "/projected_map" else OccupancyMap).from_message(message)
        assert read.state([AHEAD, (1, 0, 0.5)]).tolist() == [1, 0]
    assert sim.read("/octomap_point_cloud_centers").xyz() == approx(space.occupied(), abs=1e-6)
    sim.call("/octomap_server/reset")
    assert sim.read("/projected_map").info.width == 0


def test_a_restore_and_a_reset_give_the_same_map():
    sim, mapper = mapped(WALL, camera(), seconds=0.2)
    early, snapshot = sim.read("/octomap_full"), sim.snapshot()
    sim.run(0.2)
    late = sim.read("/octomap_full")
    sim.restore(snapshot)
    sim.run(0.2)
    assert sim.read("/octomap_full") == late
    sim.reset()
    assert mapper.map.bounds is None
    sim.run(0.2)
    assert sim.read("/octomap_full") == early


@pytest.mark.parametrize(
    "settings", [{"resolution": 1e-6}, {"min_range": 2, "max_range": 1}, {"topics": ["/camera_info"]}]
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(InputError):
        mapped(camera(), **settings)


def beam(space, direction, depth, times=1, **limits):
    scan = Scan(np.array([direction], np.float32), np.array([depth], np.float32))
    for _ in range(times):
        Filters(**limits).fuse(space, scan, Pose((0.013, 0.021, 0.017)))


@pytest.mark.parametrize("longer", [3.0, inf])
def test_a_hit_just_inside_the_greatest_range_is_cleared_by_longer_rays(longer):
    """octomap_server too gives a miss to the cell in which a ray is cut."""
    random = np.random.default_rng(0)
    for direction, short in zip(random.normal(size=(60, 3)), random.uniform(1e-4, 0.05, 60), strict=True):
        space, direction = OccupancyMap(0.05), direction / np.linalg.norm(direction)
        beam(space, direction, 2 - short, max_range=2)
        assert len(space.occupied()) == 1
        beam(space, direction, longer, times=20, max_range=2)
        assert len(space.occupied()) == 0


def test_an_obstacle_stays_while_rays_end_in_its_cell_just_beyond_the_greatest_range():
    space = OccupancyMap(0.05)
    beam(space, (1, 0, 0), 1.995, max_range=2)
    beam(space, (1, 0, 0), 2.01, times=20, max_range=2)
    assert space.state((2.025, 0.025, 0.025)) == 1


def test_a_scan_that_comes_seconds_late_goes_where_its_sensor_was():
    sim, mapper = mapped(WALL, camera(), seconds=0)
    sim.sensor("tripod::link::sensor").set_errors(latency=3)
    sim.run(0.25)
    sim.model("tripod").set_pose(Pose((-1, 0, 0.52)))
    sim.run(3)
    assert mapper.map.state([AHEAD, (1.025, 0.025, 0.525)]).tolist() == [1, 0]
