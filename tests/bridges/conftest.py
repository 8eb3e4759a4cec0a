from pathlib import Path

import pytest
from helpers.ros2_peers import PEER, own_domain


@pytest.fixture
def domain():
    with own_domain() as variables:
        yield variables


@pytest.fixture
def rclpy():
    if not (PEER and Path(PEER, "bin/python").exists()):
        pytest.skip("needs a real rclpy: run .ci/setup/ros2.sh, and set BANDSTAND_ROS2_PEER as it says")
