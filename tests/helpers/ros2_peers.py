"""Simulators and ROS nodes in other processes. All their traffic stays on loopback, in a domain of their own."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import bandstand

PEER, KILTED = os.environ.get("BANDSTAND_ROS2_PEER", ""), os.environ.get("BANDSTAND_KILTED_PEER", "")
"""The environments that `.ci/setup/ros2.sh` makes, with the real rclpy of Jazzy and of Kilted."""

PATIENCE = 240
NODES = Path(__file__).parents[1] / "bridges/ros2/nodes.py"


@contextmanager
def own_domain():
    """Yield the variables of a domain that no other test has. Holding its last port, which DDS leaves, reserves it."""
    for domain in range(100, 20, -1):
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind(("127.0.0.1", 7400 + 250 * domain + 9))
            except OSError:
                continue
            yield {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
            return
    raise RuntimeError("no ROS domain is free")


def clean_environment(domain, peer):
    """Return this environment with no ROS sourced but a peer's, if one is given."""
    foreign = ("ROS_", "RMW_", "CYCLONEDDS", "FASTRTPS", "FASTDDS", "AMENT", "PYTHONPATH", "GZ_", "IGN_", "GAZEBO_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | domain
    return variables | ({"AMENT_PREFIX_PATH": peer} if peer else {})


def command(domain, backend, *arguments):
    return program(domain, backend, "-m", "bandstand", *arguments)


def program(domain, backend, *arguments):
    """Start this Python, for rclpy with the peer's ROS sourced."""
    variables = clean_environment(domain, PEER if backend == "rclpy" else "")
    variables |= {"PYTHONPATH": str(Path(bandstand.__file__).parents[1]), "COLUMNS": "1000"}
    words = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(words, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@contextmanager
def simulator(domain, backend, *arguments):
    """Run `bandstand run --ros2`, which must live to the end. Its `said` and `printed` are then complete.

    It must end with status 0, or with 1 if its physics diverged on the way.
    """
    with command(domain, backend, "run", *arguments, "--ros2") as process:
        try:
            process.said = ""
            while f"ROS 2: on {backend}" not in process.said:
                line = process.stderr.readline()
                assert line, process.said
                process.said += line
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.printed, rest = process.communicate(timeout=30)
            finally:
                process.kill()
            process.said += rest
            print(process.said, file=sys.stderr)
        assert process.returncode == (1 if "The simulation is reset" in process.said else 0), process.said


def start_node(domain, job, *arguments, script=NODES):
    words = [f"{PEER}/bin/python", str(script), job, *map(str, arguments)]
    return subprocess.Popen(words, env=clean_environment(domain, PEER), stdout=subprocess.PIPE, text=True)


def node(domain, job, *arguments, script=NODES):
    """Run one job of a real rclpy node, and return what it found."""
    with start_node(domain, job, *arguments, script=script) as process:
        try:
            printed, _ = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 0, printed
    return json.loads(printed.splitlines()[-1])
