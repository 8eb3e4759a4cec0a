"""Classic's services under ``run --ros2``, called from another process."""

import pytest
from helpers.ros2_peers import own_domain, simulator
from helpers.small_worlds import box, plugin, turntable, world
from pytest import approx

pytest.importorskip("cyclonedds")

from helpers.cyclone_peer import peer_in


def test_classics_services_push_measure_and_reset():
    plugins = plugin("libgazebo_ros_state.so") + plugin("libgazebo_ros_properties.so", name="properties")
    text = world(plugins, box("crate", "5 0 0 0 0 0"), turntable(), gravity=0, ground=False)
    with own_domain() as domain, simulator(domain, "cyclonedds", text, "--ros2-paused"), peer_in(domain) as peer:

        def call(name, kind="", /, **fields):
            return peer.call(f"/{name}", f"gazebo_msgs/srv/{kind or name.title().replace('_', '')}", **fields)

        def speeds():
            peer.ask("step_simulation", steps=1000)
            crate = call("get_entity_state", name="crate").state.twist.linear.y
            return crate, *call("get_joint_properties", joint_name="pivot").rate

        assert call("apply_link_wrench", link_name="link", wrench={"force": {"y": 2}}, duration={"sec": -1}).success
        assert call("apply_joint_effort", joint_name="pivot", effort=3, duration={"nanosec": 500_000_000}).success
        assert "does not exist" in call("apply_joint_effort", joint_name="nothing").status_message
        assert speeds() == approx((2, 3))
        peer.call("/reset_world", "std_srvs/srv/Empty")
        assert speeds() == approx((2, 0))
        call("clear_link_wrenches", "LinkRequest", link_name="crate::link")
        assert speeds() == approx((2, 0))
        listed = call("get_model_list")
        assert (listed.model_names, listed.header.stamp.seconds) == (["crate", "table"], 3)
