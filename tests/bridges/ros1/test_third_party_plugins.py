"""The plugins whose message packages need Gazebo to build, as a rospy node reaches them under the stand-ins."""

import pytest
from helpers.ros1 import in_ros_1, needs_ros_1, probe, roslaunch
from helpers.small_worlds import box, plugin, tags, world

pytestmark = needs_ros_1

LAUNCH = """<launch><include file="$(find gazebo_ros)/launch/empty_world.launch">
  <arg name="world_name" value="$(dirname)/test.world"/>
</include></launch>"""
PAIR = {"model_name_1": "hook", "link_name_1": "link", "model_name_2": "load", "link_name_2": "link"}


def test_a_node_attaches_links_sets_hectors_sensors_and_steers_the_hand_of_god(tmp_path):
    arm = f"<arm>{tags(arm_name='hand', palm_link='link', gripper_link='link')}</arm>"
    on_hook = [plugin(f"libhector_gazebo_ros_{kind}.so", name=kind, updateRate=20) for kind in ("imu", "gps")]
    on_hook.append(plugin("libgazebo_grasp_fix.so", arm))
    hook = box("hook", "0 0 2 0 0 0", static=True, inside="".join(on_hook))
    load = box("load", "0 1 2 0 0 0", inside=plugin("libgazebo_ros_hand_of_god.so", linkName="link"))
    (tmp_path / "test.world").write_text(world(hook, load, plugin("libgazebo_ros_link_attacher.so")))
    (tmp_path / "test.launch").write_text(LAUNCH)
    goal = {"header": {"frame_id": "world"}, "child_frame_id": "hog_desired"}
    goal["transform"] = {"translation": {"y": 1, "z": 3}, "rotation": {"w": 1}}
    where = ["call", "/gazebo/get_model_state", "gazebo_msgs/GetModelState", {"model_name": "load"}]
    origin = {"geo_pose": {"position": {"latitude": 12}, "orientation": {"w": 1}}}
    with in_ros_1(tmp_path) as launch:
        output = roslaunch(launch, tmp_path / "test.launch")
        attached, _, _, held, detached, _, _, _, imu, fix, lifted = probe(
            launch,
            "steps",
            ["call", "/link_attacher_node/attach", "gazebo_ros_link_attacher/Attach", PAIR],
            ["publish", "/tf", "tf2_msgs/TFMessage", {"transforms": [goal]}],
            ["sleep", 1],
            where,
            ["call", "/link_attacher_node/detach", "gazebo_ros_link_attacher/Attach", PAIR],
            ["call", "/imu/set_rate_bias", "hector_gazebo_plugins/SetBias", {"bias": {"z": 0.5}}],
            ["call", "/fix/set_reference_geopose", "hector_gazebo_plugins/SetReferenceGeoPose", origin],
            ["sleep", 1],
            ["hear", "/imu", "sensor_msgs/Imu"],
            ["hear", "/fix", "sensor_msgs/NavSatFix"],
            where,
        )
        topics = launch.start("rostopic", "list", "-p")
        assert topics.status() == 0 and "/gazebo_grasp_plugin_event_republisher/grasp_events" in topics.said
        assert output.interrupt() == 0
    assert attached["ok"] and detached["ok"] and "lacks" not in output.said
    assert [each["pose"]["position"]["z"] for each in (held, lifted)] == pytest.approx([2, 3], abs=1e-3)
    assert (imu["angular_velocity"]["z"], fix["latitude"]) == pytest.approx((0.5, 12), rel=0.01)
