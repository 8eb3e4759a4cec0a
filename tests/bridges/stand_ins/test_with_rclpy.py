"""The stand-ins, started as a launch file does it, against the real rclpy of Jazzy, and of Kilted on Python 3.10."""

import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
import yaml
from helpers.controlled_robots import arm, gantry, hardware, joint_interfaces, manager_plugin, settings
from helpers.ros2_peers import KILTED, PEER
from helpers.small_worlds import RADIUS, TRACK, box, drive, lidar, plugin, rover, sdf, sensor, tags, world
from helpers.stand_ins import launching
from helpers.waiting import until
from pytest import approx

TWIST, ODOMETRY, SCAN = "geometry_msgs/msg/Twist", "nav_msgs/msg/Odometry", "sensor_msgs/msg/LaserScan"
CLOCK = "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock"
CAMERA = sensor(
    "camera", f"<camera><image>{tags(width=32, height=24)}</image></camera>", name="eye", topic="image", update_rate=5
)
GZ_ROVER = sdf(rover(drive(tf_topic="tf"), on_base=lidar() + CAMERA))
CLASSIC_DRIVE = plugin(
    "libgazebo_ros_diff_drive.so",
    "<ros/>",
    name="drive",
    left_joint="left_joint",
    right_joint="right_joint",
    wheel_separation=TRACK,
    wheel_diameter=2 * RADIUS,
    publish_odom="true",
)
CLASSIC_STATES = plugin(
    "libgazebo_ros_joint_state_publisher.so", "<ros/>", name="states", update_rate=1, joint_name="left_joint"
)
CLASSIC_ROVER = sdf(rover(CLASSIC_DRIVE + CLASSIC_STATES, on_base=lidar("ray"), pose="1 0 0 0 0 0"))
GAZEBO_ROS = ("-slibgazebo_ros_init.so", "-s", "libgazebo_ros_factory.so")


def sourced(peer, folder, domain):
    if not (peer and Path(peer, "bin/python").exists()):
        pytest.skip("needs a real rclpy: run .ci/setup/ros2.sh, and set the variables that it prints")
    return launching(folder, domain, peer)


@pytest.fixture(params=[PEER, KILTED], ids=["jazzy", "kilted"])
def launch(request, tmp_path, domain):
    with sourced(request.param, tmp_path, domain) as started:
        yield started


@pytest.fixture
def kilted(tmp_path, domain):
    with sourced(KILTED, tmp_path, domain) as started:
        yield started


def test_kilteds_relay_runs_on_humbles_python(kilted):
    assert subprocess.check_output([kilted.ros_python, "--version"], text=True).startswith("Python 3.10.")


def test_a_gz_sim_launch_starts_in_any_order_and_shows_only_what_is_bridged(launch):
    entries = [
        {
            "ros_topic_name": "go",
            "gz_topic_name": "cmd_vel",
            "ros_type_name": f"{TWIST}Stamped",
            "direction": "ROS_TO_GZ",
        },
        {"topic_name": "odom", "ros_type_name": ODOMETRY, "direction": "GZ_TO_ROS"},
    ]
    (file := launch.folder / "bridge.yaml").write_text(yaml.safe_dump(entries))
    overrides = {"qos_overrides./front.publisher.durability": "transient_local", "use_sim_time": True}
    overrides["qos_overrides./bot/odom.publisher.reliability"] = "best_effort"
    create = launch.node(
        "ros_gz_sim", "create", "-topic", "robot_description", "-name", "bot", "-z", "0.01", namespace="/bot"
    )
    bridge = launch.node(
        *("ros_gz_bridge", "parameter_bridge", CLOCK, f"/scan@{SCAN}@ignition.msgs.LaserScan"),
        parameters={"config_file": str(file), **overrides},
        remappings=["/scan:=/front"],
        namespace="/bot",
    )
    images = launch.node("ros_gz_image", "image_bridge", "/image")
    simulator = launch.start("gz", "sim", "-rs", "-v", "4", "empty.sdf", "--force-version", "8")
    launch.start_probe("keep_publishing", "std_msgs/msg/String", "/bot/robot_description", GZ_ROVER)
    assert create.status() == 0
    assert launch.probe("drive", "/bot/go", "/bot/odom", True)[:2] == approx([0.3, 0.5], rel=0.02)
    topics = launch.probe("graph", "/clock", "/front", "/bot/odom", "/image", "/bot/robot_description")
    assert {name for name in topics if not name.startswith("/image/")} == {
        *("/clock", "/front", "/bot/odom", "/bot/go", "/image", "/bot/robot_description")
    }
    assert topics["/front"] == [{"node": "/bot/ros_gz_bridge", "type": SCAN, "reliable": True, "latched": True}]
    assert [each["reliable"] for each in topics["/bot/odom"]] == [False]
    assert launch.probe("first", "sensor_msgs/msg/Image", "/image", "width") == 32
    assert [each.interrupt() for each in (simulator, bridge, images)] == [0, 0, 0]


def test_a_classic_launch_spawns_into_a_namespace_and_pauses_with_fresh_joint_states(launch):
    (file := launch.folder / "rover.sdf").write_text(CLASSIC_ROVER)
    server = launch.start("gzserver", "", "worlds/empty.world", "--pause", *GAZEBO_ROS, "")
    arguments = (
        "-entity",
        "bot",
        "-file",
        file.name,
        "-robot_namespace",
        "a",
        "-y",
        "-2",
        "-Y",
        "1.5707963",
        "-unpause",
    )
    assert launch.node("gazebo_ros", "spawn_entity.py", *arguments).status() == 0
    # The file's pose counts from the one that is asked for, and Classic's odometry is the world's.
    position = [launch.probe("first", ODOMETRY, "/a/odom", "pose", "pose", "position", axis) for axis in "xy"]
    assert position == approx([0, -1], abs=1e-3)
    assert launch.probe("drive", "/a/cmd_vel", "/a/odom")[1] == approx(0.5, rel=0.02)
    topics = launch.probe("graph", "/clock", "/a/odom", "/a/joint_states")
    assert set(topics) - {"/tf", "/performance_metrics"} == {"/clock", "/a/cmd_vel", "/a/odom", "/a/joint_states"}
    assert topics["/clock"][0]["node"] == "/gazebo"
    clock, stamp = launch.probe("pause_and_compare", "/a/joint_states")
    assert stamp == clock
    again = launch.node("gazebo_ros", "spawn_entity.py", *arguments)
    assert (again.status(), "already a model named 'bot'" in again.said) == (1, True)
    assert server.interrupt() == 0


@pytest.mark.parametrize(("arguments", "period"), [((), 0.1), (("--ros-args", "-p", "publish_rate:=40.0"), 0.025)])
def test_classics_clock_ticks_at_its_publish_rate_through_a_reset_of_the_world(launch, arguments, period):
    server = launch.start("gzserver", "-slibgazebo_ros_init.so", "-slibgazebo_ros_state.so", *arguments)
    ticks = [time / period for time in launch.probe("ticks_about_a_reset")]
    assert ticks == approx(sorted({round(tick) for tick in ticks}))
    assert min(later - earlier for earlier, later in pairwise(ticks)) == approx(1)
    assert server.interrupt() == 0
    assert "ignores -s libgazebo_ros_state.so" in server.said


def test_create_takes_parameters_renames_and_names_the_world_that_runs(kilted):
    simulator = kilted.start("ign", "gazebo", "-s", "-r", "shapes.sdf")
    given = {"string": sdf(box("box", "9 9 9 0 0 0", static=True)), "x": 2.0, "z": 3.0}
    taken = kilted.node("ros_ign_gazebo", "create", parameters=given)
    renamed = kilted.node(
        "ros_gz_sim", "create", "-allow_renaming", "true", "-world=shapes", "-entity", "x", parameters=given
    )
    elsewhere = kilted.node("ros_gz_sim", "create", "-world", "empty", parameters=given)
    assert [each.status() for each in (taken, renamed, elsewhere)] == [1, 0, 1]
    assert ("Spawned 'box_0'" in renamed.said, "no flag -entity" in renamed.said) == (True, True)
    assert "is 'shapes', not 'empty'" in elsewhere.said
    assert kilted.node("ros_gz_sim", "remove", parameters={"entity_name": "sphere"}).status() == 0
    simulator.interrupt()
    assert ("cylinder" in simulator.said, "sphere" in simulator.said) == (True, False)


def test_an_sdf_robot_takes_a_temporary_yaml_and_the_hardware_of_its_state_publisher(kilted, tmp_path_factory):
    file = settings(tmp_path_factory.mktemp("elsewhere"), arm=arm())
    description = f"<robot name='gantry'>{hardware(joint_interfaces('a', 'position', start=0.5))}</robot>"
    kilted.start_probe("keep_publishing", "std_msgs/msg/String", "/robot_description", description)
    kilted.probe("graph", "/robot_description")
    kilted.start("gz", "sim", "-s", "-r", "empty.sdf")
    create = kilted.node("ros_gz_sim", "create", "-string", gantry(manager_plugin(file)))
    assert (create.status(), create.said.strip().endswith("Spawned 'gantry'.")) == (0, True), create.said

    def has_moved():
        (asked := kilted.start("gz", "model", "-m", "gantry", "-p")).status()
        return "[0.500000 " in asked.said

    until(has_moved)


def test_a_bridge_outlives_its_simulator_and_gives_the_remedy_for_a_wrong_type(kilted):
    (file := kilted.folder / "world.sdf").write_text(world(rover()))
    bridge = kilted.node(
        "ros_gz_bridge",
        "parameter_bridge",
        f"/cmd_vel@{TWIST}Stamped]gz.msgs.Twist",
        f"/odom@{ODOMETRY}[gz.msgs.Odometry",
    )
    simulator = kilted.start("gz", "sim", "-s", file).says("Paused at time zero")
    kilted.start_probe("keep_publishing", TWIST, "/cmd_vel")
    bridge.says("enable_stamped_cmd_vel: true")
    assert "already running" in kilted.start("gz", "sim", "-s", file).says("error").said
    assert simulator.interrupt() == 0
    kilted.start("gz", "sim", "-s", "-r", file)
    assert kilted.probe("first", ODOMETRY, "/odom", "header", "frame_id") == "rover/odom"


def test_ros_gz_sims_own_server_takes_its_world_from_a_parameter(kilted):
    server = kilted.node("ros_gz_sim", "gzserver", parameters={"world_sdf_string": world(rover())})
    clock = {"ros_topic_name": "time", "gz_topic_name": "/world/test/clock", "ros_type_name": "rosgraph_msgs/Clock"}
    kilted.node("ros_gz_bridge", "bridge_node", parameters={"bridge_names": ["time"], "bridges.time": clock})
    assert kilted.probe("first", "rosgraph_msgs/msg/Clock", "/time", "clock", "sec") < 200  # not the wall's
    assert server.interrupt() == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["scan@sensor_msgs/msg/LaserScan"], "TOPIC@ROS_TYPE@GZ_TYPE"),
        (["--ros-args", "-p", "config_file:=no.yaml"], "no.yaml"),
    ],
    ids=["argument", "file"],
)
def test_a_bridge_that_is_told_nonsense_says_so_and_the_simulator_goes_on(kilted, arguments, complaint):
    simulator = kilted.start("gz", "sim", "-s", "-r")
    bridge = kilted.node("ros_gz_bridge", "parameter_bridge", *arguments)
    assert (bridge.status(), complaint in bridge.said, "Traceback" in bridge.said) == (1, True, False)
    assert simulator.interrupt() == 0
