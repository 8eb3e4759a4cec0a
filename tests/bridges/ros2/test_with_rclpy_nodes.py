"""A real rclpy node on Fast DDS, in another process, against both back ends."""

import json
import signal
import threading
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers.controlled_robots import arm, gantry, settings
from helpers.real_files import manifest
from helpers.ros2_peers import PEER, command, node, simulator, start_node
from helpers.waiting import until
from PIL import Image
from pytest import approx
from scipy.spatial import KDTree

from bandstand.bridges.ros2.wire import type_hash
from bandstand.support.errors import InputError

pytestmark = pytest.mark.usefixtures("rclpy")
each_backend = pytest.mark.parametrize("backend", ["rclpy", "cyclonedds"])

BOX = (
    "<robot name='box'><link name='link'><collision><geometry><box size='0.2 0.2 0.2'/></geometry></collision>"
    "<inertial><mass value='1'/><inertia ixx='0.01' iyy='0.01' izz='0.01' ixy='0' ixz='0' iyz='0'/></inertial>"
    "</link></robot>"
)
CAMERA = (
    "<sdf version='1.9'><model name='post'><static>true</static><link name='link'><pose>0 0 1 0 0.5 0</pose>"
    "<sensor name='eye' type='depth_camera'><topic>depth</topic><update_rate>30</update_rate><camera>"
    "<image><width>640</width><height>480</height></image></camera></sensor>"
    "<sensor name='imu' type='imu'><topic>imu</topic><update_rate>30</update_rate></sensor></link></model></sdf>"
)


@contextmanager
def running(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(("backend", "dialect"), [("rclpy", "classic"), ("cyclonedds", "gz")])
def test_a_node_drives_the_turtlebot3_round_its_world(corpus, domain, backend, dialect):
    package = corpus / f"turtlebot3_{dialect}/turtlebot3_gazebo"
    arguments = [package / "worlds/turtlebot3_world.world", "--search", corpus / "gazebo_models", "--rate", 3]
    arguments += ["--spawn", f"{package}/models/turtlebot3_burger/model.sdf@-2,-0.5,0.01"]
    arguments += ["--bridge", package / "params/turtlebot3_burger_bridge.yaml"] if dialect == "gz" else []
    with simulator(domain, backend, *arguments):
        found = node(domain, "tour")
    image = np.array(Image.open(corpus / "turtlebot3/turtlebot3_navigation2/map/map.pgm"))
    rows, columns = np.nonzero(image[::-1] < 255 * (1 - 0.65))
    walls = KDTree((np.stack([columns, rows], axis=1) + 0.5) * 0.05 - 10)
    points = np.array(found["points"]) + np.array((-2, -0.5))
    assert len(points) > 1000
    errors = walls.query(points)[0]
    assert np.quantile(errors[: len(errors) // 10], 0.95) < 0.15  # three cells of ROBOTIS's map
    assert np.quantile(errors, 0.95) < 0.35  # gz-sim's odometry is the wheels', and drifts at each corner
    assert found["scanner_height"] == approx(0.171, abs=0.011)  # the <sensor>'s pose; its link's is zero
    assert {"base_scan", "wheel_left_link", "wheel_right_link"} <= set(found["frames"])
    assert sorted(found["joints"]) == ["wheel_left_joint", "wheel_right_joint"]
    meshes = [each.get("filename") for each in ElementTree.fromstring(found["description"]).iter("mesh")]
    assert meshes and all(each.startswith("file:///") for each in meshes)
    assert found["lag"] < 5  # on the wall's clock it would be decades
    assert (found["publisher"], found["hash"]) == ("bandstand", type_hash("sensor_msgs/msg/LaserScan"))


def test_a_node_spawns_a_box_and_moves_the_ur10(corpus, domain):
    entry = manifest(corpus)["ur_simulation_gz-ur10"]
    arguments = [corpus / entry["path"], *(f"--search={corpus / each}" for each in entry["search"])]
    arguments += [f"--arg={name}:={value}" for name, value in entry["args"].items()]
    with simulator(domain, "rclpy", *arguments, "--rate", 2):
        box, moved = node(domain, "spawn_box", BOX), node(domain, "move_arm", "joint_trajectory_controller")
    assert (box["name"], box["codes"]) == ("box", [1, 101, 1, 2])  # OK, NAME_NOT_UNIQUE, OK, NOT_FOUND
    assert box["position"] == approx([2, 0, 0.1], abs=1e-3)
    assert moved.pop("error") < 2e-3
    assert moved == {
        "statuses": [4, 5],  # succeeded, canceled
        "feedback": True,
        "wrong_accepted": False,
        "cancelled": 1,
    }


def test_a_node_makes_the_spawners_calls_for_a_controller_that_already_runs(domain, tmp_path):
    with simulator(domain, "rclpy", gantry(), "--controllers", settings(tmp_path, arm=arm())):
        (file := tmp_path / "launch_params_1").write_text("arm:\n  ros__parameters: {joints: [b]}")
        outcome = node(domain, "start_controller", "arm", str(file))
        assert outcome == {"steps": [True] * 4, "claims": {"arm": ["b/position"]}}


@each_backend
def test_spawn_takes_the_description_from_a_topic(domain, backend):
    with simulator(domain, backend, CAMERA), running(start_node(domain, "hold_description", BOX)):
        arguments = ["spawn", "--topic", "robot_description", "--name", "post", "-z", "1"]
        of_a_launch_file = ["--ros-args", "-r", "__node:=spawn_post", "-p", "use_sim_time:=true"]
        with (
            command(domain, backend, *arguments) as refused,
            command(domain, backend, *arguments, "--allow-renaming", *of_a_launch_file) as renamed,
        ):
            assert "already a model named 'post'" in refused.communicate()[1]
            assert renamed.communicate()[0] == "post_1\n"
    assert (refused.returncode, renamed.returncode) == (2, 0)


def test_a_client_on_fast_dds_is_told_the_setting_that_mends_services(domain):
    with simulator(domain, "cyclonedds", CAMERA, "--for", "120s") as sim, running(start_node(domain, "call_pause")):
        assert any("RMW_IMPLEMENTATION=rmw_cyclonedds_cpp" in line for line in sim.stderr)


@each_backend
def test_a_frozen_subscriber_neither_stalls_physics_nor_grows_memory(domain, backend):
    def megabytes():
        return int(Path(f"/proc/{sim.pid}/statm").read_text().split()[1]) * 4096 / 2**20

    def wait_for(frames):
        wanted = len(lines) + frames
        until(lambda: len(lines) >= wanted)

    lines = []

    if not Path("/proc/self/statm").exists():
        pytest.skip("reads a process's memory from /proc")
    with (
        simulator(domain, backend, CAMERA, "--json", "--echo", "/imu", "--rate", 4) as sim,
        running(start_node(domain, "watch_images", "/depth")) as watcher,
    ):
        threading.Thread(target=lambda: lines.extend(sim.stdout), daemon=True).start()
        assert int(watcher.stdout.readline()) == approx(640 * 480 * 4, abs=200)  # and a header
        wait_for(60)
        watcher.send_signal(signal.SIGSTOP)
        before = megabytes()
        wait_for(300)  # of 1.2 MB each
        assert megabytes() - before < 60


def test_type_hashes_are_those_of_the_generators_of_ros():
    compared = 0
    for file in Path(PEER).glob("share/*_msgs/*/*.json"):
        for each in json.loads(file.read_text())["type_hashes"]:
            try:
                ours = type_hash(each["type_name"])
            except InputError:
                continue
            assert ours == each["hash_string"], each["type_name"]
            compared += 1
    assert compared > 200
