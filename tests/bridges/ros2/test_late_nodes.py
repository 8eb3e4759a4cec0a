"""A node with ROS's default range looks only by multicast, which the cyclonedds back end does not hear."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from helpers.ros2_peers import PATIENCE

import bandstand
from bandstand.bridges.relay.surroundings import network

ISOLATED = ["unshare", "--map-root-user", "--net"]


def test_a_fast_dds_node_that_starts_long_after_the_simulator_hears_it(rclpy, domain):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a network namespace, so that multicast reaches nobody")
    paths = os.pathsep.join(map(str, (Path(bandstand.__file__).parents[1], Path(__file__).parents[2])))
    variables = {name: value for name, value in os.environ.items() if name != "CYCLONEDDS_URI"} | {"PYTHONPATH": paths}
    script = [sys.executable, Path(__file__).with_name("latecomer.py"), str(network()), domain["ROS_DOMAIN_ID"]]
    with subprocess.Popen([*ISOLATED, *script], env=variables, stdout=subprocess.PIPE, process_group=0) as process:
        try:
            printed, _ = process.communicate(timeout=PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0
    assert int(printed.removeprefix(b"heard")) >= 41  # the bytes of an empty image in CDR
