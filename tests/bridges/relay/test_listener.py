"""The relay's subscriptions, on the real rclpy."""

from pathlib import Path

import pytest
from helpers.ros2_peers import PEER, node, own_domain

from bandstand import bridges


@pytest.mark.skipif(not PEER, reason="needs BANDSTAND_ROS2_PEER: see .ci/setup/ros2.sh")
def test_a_topic_takes_another_type_as_soon_as_its_subscription_is_closed():
    with own_domain() as domain:
        types = node(domain, Path(bridges.__file__).parent, 10, script=Path(__file__).with_name("retyping.py"))
    assert types == ["Twist", "TwistStamped"] * 10
