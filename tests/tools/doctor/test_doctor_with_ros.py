"""The whole command, against real simulators, stand-ins and rclpy nodes."""

import json
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers.ros2_peers import PEER, own_domain, program, simulator, start_node
from helpers.waiting import until

from bandstand import bundled
from bandstand.bridges.relay.control_socket import call, folder, try_connecting
from bandstand.bridges.ros2.with_relay import START
from bandstand.cli.main import main
from bandstand.tools.doctor import examination

pytestmark = pytest.mark.skipif(not (PEER and sys.platform == "linux"), reason="needs Linux and a real rclpy")

PATIENTS = Path(__file__).with_name("patients.py")
WORLD = f"<sdf version='1.9'><world name='yard'><include><uri>{bundled.ROVER}</uri></include></world></sdf>"


@pytest.fixture
def domain(monkeypatch):
    with own_domain() as variables:
        for name, value in (variables | {"BANDSTAND_ROS_PYTHON": f"{PEER}/bin/python"}).items():
            monkeypatch.setenv(name, value)
        yield variables


@pytest.fixture
def watch(proc):
    """Show a process to the doctor, and end it with the test."""
    with ExitStack() as opened:

        def add(process):
            opened.enter_context(process)
            opened.callback(process.kill)
            (proc / str(process.pid)).symlink_to(f"/proc/{process.pid}")
            return process

        yield add


@pytest.fixture
def patient(watch):
    def start(domain, job):
        process = watch(start_node(domain, job, script=PATIENTS))
        assert process.stdout.readline() == "ready\n"
        return process

    return start


@pytest.fixture
def doctor(capsys):
    def run():
        status, report = main(["doctor", "--json"]), json.loads(capsys.readouterr().out)
        assert status == bool(report["problems"])
        return {each["kind"]: f"{each['text']} {each['remedy']}" for each in report["problems"]}, report

    return run


def test_a_healthy_run_raises_no_alarm_and_each_fault_of_a_node_does(domain, patient, doctor):
    with simulator(domain, "rclpy", "bandstand://rover"), own_domain() as another:
        patient(domain, "healthy")
        problems, report = doctor()
        assert problems == {}
        assert "Other nodes in sight: /healthy." in report["summary"]
        stray = patient(another, "healthy")
        patient(domain, "faulty")
        problems, _ = doctor()
    assert list(problems) == ["domain", "type", "qos", "use_sim_time"]
    assert f"patients.py (process {stray.pid}) is in ROS domain {another['ROS_DOMAIN_ID']}" in problems["domain"]
    assert "false in /faulty," in problems["use_sim_time"]
    assert list(folder().iterdir()) == []


def test_the_socket_of_a_run_takes_no_orders_and_a_stopped_run_is_reported(domain, patient, doctor, monkeypatch):
    pytest.importorskip("cyclonedds")
    with simulator(domain, "cyclonedds", "bandstand://rover", "--ros2-paused", "--ros2-backend=cyclonedds") as sim:
        (path,) = folder().iterdir()
        assert call(try_connecting(path), lambda *_: None, "remove")["status"] == 1
        problems, report = doctor()
        assert list(problems) == ["middleware", "paused"]
        assert report["simulators"][0]["time"] == 0
        monkeypatch.setattr(examination, "PATIENCE", 0.2)
        sim.send_signal(signal.SIGSTOP)
        try:
            assert list(doctor()[0]) == ["no_answer"]
        finally:
            sim.send_signal(signal.SIGCONT)


def test_a_launch_with_the_usual_slips(domain, watch, patient, doctor, tmp_path, monkeypatch):
    (world := tmp_path / "yard.sdf").write_text(WORLD)
    names = ["/imu@sensor_msgs/msg/Imu[gz.msgs.IMU", "/scann@sensor_msgs/msg/LaserScan[gz.msgs.LaserScan"]
    bridge = watch(start_node(domain, "parameter_bridge", *names, script=START))
    patient(domain, "healthy")
    assert list(doctor()[0]) == ["no_simulator", "no_clock"]
    watch(program(domain, "rclpy", "-m", "bandstand.cli.stand_in", "gz", "sim", "-s", world))

    def connected():
        stream = next(filter(None, map(try_connecting, folder().glob("*.socket"))), None)
        return stream and call(stream, print, "doctor")["facts"]["participants"]

    assert until(connected)[0]["surroundings"]["pid"] == bridge.pid
    problems, _ = doctor()
    assert list(problems) == ["paused", "no_clock", "unmatched", "unbridged"]
    assert "Did you mean '/scan'" in problems["unmatched"]
    assert "/healthy publishes /cmd_vel" in problems["unbridged"]
    monkeypatch.setenv("GZ_PARTITION", "mine")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    assert list(doctor()[0])[:2] == ["partition", "range"]
