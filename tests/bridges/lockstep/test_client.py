import json
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers.serving import connected, served, server_process
from helpers.small_worlds import box, lidar, plugin, rover, sdf, sensor, turntable, twist, world
from physics.mjcf_samples import ARM, mjcf
from pytest import approx

import bandstand
from bandstand import InputError, Pose, SimulationError
from bandstand.messages import LaserScan
from bandstand.messages.std_srvs import SetBool

NOISE = "<noise><type>gaussian</type><stddev>0.01</stddev></noise>"
ROOM = world(
    rover(on_base=lidar(noise=NOISE, pose="0 0 0.1 0 0 0")), box("wall", "2 0 0.5 0 0 0", size="1 1 1", static=True)
)
SPACE = world(turntable(), box("crate", "3 0 1 0 0 0"), gravity=0, ground=False)
WHEEL = "rover::left_joint"


def test_a_client_that_sleeps_at_random_gets_the_bits_of_a_run_in_one_process():
    def drive(client, sleep):
        client.reset()
        position, trace = 0.0, []
        for _ in range(100):
            sleep()
            got = client.step(3, command={f"{WHEEL}.velocity": 2 - position}, read=[f"{WHEEL}.position", "/scan"])
            trace.append((position := got[f"{WHEEL}.position"], got["/scan"]))
        return trace

    with bandstand.load(ROOM) as sim:
        wheel, expected = sim.joint(WHEEL), []
        for _ in range(100):
            wheel.command(velocity=2 - wheel.position)
            sim.step(3)
            expected.append((wheel.position, sim.read("/scan")))
    naps = random.Random(0)
    with connected(ROOM) as client:
        assert drive(client, lambda: None) == expected
        assert drive(client, lambda: time.sleep(naps.choice((0, 0, 0.001, 0.025)))) == expected
        assert (client.time, client.steps, client.step_size) == (0.3, 300, 0.001)


def test_it_lists_the_world():
    with connected(ROOM) as client:
        listed = client.describe()
    assert listed["models"] == ["ground_plane", "rover", "wall"]
    assert "rover::base" in listed["links"]
    assert listed["joints"][0] == {"name": WHEEL, "type": "revolute", "lower": approx(-np.inf), "upper": approx(np.inf)}
    topics = {each.pop("name"): each for each in listed["topics"]}
    assert topics["/scan"] == {"type": "sensor_msgs/msg/LaserScan", "rate": 10, "readable": True, "commandable": False}
    assert topics["/cmd_vel"]["commandable"]


def test_topics_are_commanded_read_and_collected():
    with connected(ROOM) as client:
        got = client.step(
            1000, command={"/cmd_vel": twist(0.2)}, read=["/odom.twist.twist.linear.x"], collect=["/scan"]
        )
    assert got["/odom.twist.twist.linear.x"] == approx(0.2, rel=1e-3)
    scans = got["/scan"]
    assert [scan.header.stamp.nanosec for scan in scans] == [k % 10 * 10**8 for k in range(1, 11)]
    assert isinstance(scans[-1], LaserScan)
    assert scans[-1].ranges[0] == approx(1.5 - 0.2, abs=0.04)
    assert scans[-1].ranges[180] == np.inf


def test_an_image_arrives_whole():
    eye = sensor(
        "depth_camera", "<camera><image><width>640</width><height>480</height></image></camera>", topic="depth"
    )
    scene = world(
        box("eye", "0 0 0.5 0 0 0", static=True, on_link=eye, parts=()), box("wall", "2 0 0.5 0 0 0", size="1 1 1")
    )
    with connected(scene) as client:
        got = client.step(0, read=["/depth", "/depth.pixels"])
    assert got["/depth.pixels"].shape == (480, 640)
    assert got["/depth.pixels"][240, 320] == approx(1.5)
    assert np.array_equal(got["/depth"].to_array(), got["/depth.pixels"])


def test_efforts_and_wrenches_end_after_their_duration():
    with connected(SPACE) as client:
        client.apply_wrench("crate::link", torque=(0, 0, 0.1), duration=0.05)
        command = {"table::pivot.effort": 2.0, "crate::link.force": (3, 0, 0)}
        read = ["table::pivot.velocity", "crate.linear_velocity.x", "crate.angular_velocity.z"]
        got = client.step(300, command=command, duration=0.1, read=read)
    assert list(got.values()) == approx([2 * 0.1 / 0.5, 3 * 0.1 / 1, 0.1 * 0.05 / 0.01], rel=1e-6)


def test_a_velocity_for_a_duration_then_stops():
    with connected(SPACE) as client:
        client.step(7)
        got = client.step(300, command={"table::pivot.velocity": 2}, duration=0.1, read=["table::pivot.position"])
    assert got["table::pivot.position"] == approx(0.2, rel=1e-4)


def test_a_position_for_a_duration_is_then_released_also_after_a_restore():
    with connected(SPACE) as client:
        client.apply_wrench("table::disc", torque=(0, 0, 1))
        client.step(50, command={"table::pivot.position": 0}, duration=0.1)
        half_way = client.snapshot()
        for _ in range(2):
            assert client.step(250, read=["table::pivot.velocity"])["table::pivot.velocity"] == approx(0.4, rel=1e-3)
            client.restore(half_way)
        got = client.step(250, command={"table::pivot.position": 0}, read=["table::pivot.velocity"])
        assert got["table::pivot.velocity"] == approx(0, abs=1e-4)


def test_states_are_set_and_got():
    with connected(SPACE) as client:
        client.set(
            {"crate.linear_velocity": np.array([1, 0, 0]), "crate.pose": Pose((0, 5, 1)), "table::pivot.position": 1}
        )
        client.step(500)
        assert client.read("crate.position") == approx([0.5, 5, 1])
        assert client.read("table::pivot.position") == 1


def test_dynamics_are_those_of_the_joints():
    with connected(SPACE) as client:
        answer = client.dynamics(["table::pivot"], [np.pi / 2], accelerations=[3], frame="table::disc")
    assert answer["efforts"] == approx([1.5])
    assert answer["mass_matrix"] == approx(np.array([[0.5]]))
    assert answer["jacobian"][:, 0] == approx([0, 0, 0, 0, 0, 1])
    assert answer["pose"] == approx([0, 0, 1, 0.5**0.5, 0, 0, 0.5**0.5])


def test_a_snapshot_brings_back_models_and_outlives_its_client():
    with served(world()) as port:
        with bandstand.connect(port=port) as client:
            assert client.spawn(sdf(box("crate")), name="dropped", pose=(0, 0, 5, 0, 0, 1)) == "dropped"
            snapshot = client.snapshot()
            first = client.step(500, read=["dropped.pose"])["dropped.pose"]
            client.remove("dropped")
        with bandstand.connect(f"localhost:{port}") as client:
            assert client.time == 0.5
            client.restore(snapshot)
            assert np.array_equal(client.step(500, read=["dropped.pose"])["dropped.pose"], first)
            assert first[2] == approx(5 - 9.8 * 0.5**2 / 2, abs=0.003)
            client.forget(snapshot)
            with pytest.raises(InputError, match="no snapshot"):
                client.restore(snapshot)


def test_findings_of_a_spawn_are_warnings():
    with connected(world()) as client, pytest.warns(UserWarning, match="cannot have the server run code"):
        client.spawn(sdf(box("coded", inside=plugin("controller.fmu"))))


def test_a_model_from_mjcf_is_spawned_in_a_keyframe():
    arm = mjcf(ARM, '<keyframe><key name="bent" qpos="0.3 -0.6"/></keyframe>')
    with connected(world()) as client:
        client.spawn(arm, keyframe="bent")
        assert [client.read(f"bot::{joint}.position") for joint in ("shoulder", "elbow")] == approx([0.3, -0.6])
        with pytest.raises(InputError, match="no keyframe 'bend'"):
            client.spawn(arm, keyframe="bend")


def test_a_service_answers():
    class Switch(bandstand.Plugin):
        def setup(self):
            self.serve("switch", SetBool, lambda request: SetBool.Response(success=request.data, message="done"))

    with connected(world(), prepare=lambda sim: sim.add_plugin(Switch())) as client:
        assert client.call("/switch", {"data": True}) == SetBool.Response(True, "done")


def test_after_a_divergence_the_client_can_reset():
    with connected(SPACE) as client:
        with pytest.raises(SimulationError):
            client.step(100, command={"crate::link.force.x": 1e300})
        client.reset()
        assert client.step(10, read=["crate.position.x"]) == {"crate.position.x": 3}


def test_with_no_server_it_says_how_to_start_one():
    with served(world()) as port:
        client = bandstand.connect(port=port)
    with pytest.raises(SimulationError, match="connection to the server is lost"):
        client.step()
    with pytest.raises(InputError, match="--serve"):
        bandstand.connect(port=port)


def test_the_command_serves_a_client_that_imports_no_physics_and_ends_cleanly(tmp_path):
    (file := tmp_path / "room.sdf").write_text(ROOM)
    script = "import bandstand, sys; bandstand.connect(sys.argv[1]).step(250, read=['/scan']); print(*sys.modules)"
    with server_process(file, "--json") as (server, port):
        client = subprocess.run([sys.executable, "-c", script, str(port)], capture_output=True, text=True, check=True)
        server.send_signal(signal.SIGTERM)
        summary = json.loads(server.communicate()[0])
    assert not {"mujoco", "numba", "scipy"} & set(client.stdout.split())
    assert server.returncode == 0
    assert 0.25 in summary.values()
