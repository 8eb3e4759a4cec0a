"""The launch files and actions, under the real `ros2 launch` wherever ROS is sourced."""

import os
import shutil
from pathlib import Path

import pytest
from helpers.small_worlds import rover, sdf
from helpers.stand_ins import launching
from pytest import approx

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch: source ROS's setup file")

BRIDGE = """
- {topic_name: cmd_vel, ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist, direction: ROS_TO_GZ}
- {topic_name: odom, ros_type_name: nav_msgs/msg/Odometry, gz_type_name: gz.msgs.Odometry, direction: GZ_TO_ROS}
"""
FILES = {
    "includes.launch.xml": """<launch>
      <include file="$(find-pkg-share ros_gz_sim)/launch/gz_sim.launch.py">
        <arg name="gz_args" value="-r -s empty.sdf"/>
      </include>
      <include file="$(find-pkg-share ros_gz_sim)/launch/ros_gz_spawn_model.launch">
        <arg name="file" value="rover.sdf"/><arg name="config_file" value="bridge.yaml"/><arg name="yaw" value="1"/>
      </include>
    </launch>""",
    "elements.launch.xml": """<launch>
      <gz_server world_sdf_file="empty.sdf" use_composition="True"/>
      <gz_spawn_model file="rover.sdf" entity_name="bot" z="0.01"/>
      <ros_gz_bridge bridge_name="bridge">
        <topic ros_topic_name="cmd_vel" gz_topic_name="cmd_vel" ros_type_name="geometry_msgs/msg/Twist"
               gz_type_name="gz.msgs.Twist" lazy="false"/>
        <topic ros_topic_name="odom" gz_topic_name="odom" ros_type_name="nav_msgs/msg/Odometry"
               gz_type_name="gz.msgs.Odometry" direction="GZ_TO_ROS" publisher_queue="5"/>
      </ros_gz_bridge>
    </launch>""",
    "actions.launch.py": """
from launch import LaunchDescription
from launch.substitutions import TextSubstitution
from ros_gz_bridge.actions import RosGzBridge
from ros_gz_sim.actions import GzServer, GzSpawnModel

def generate_launch_description():
    return LaunchDescription([
        GzServer(world_sdf_file=[TextSubstitution(text="empty"), ".sdf"]),
        GzSpawnModel(model_string=open("rover.sdf").read(), allow_renaming=True),
        RosGzBridge(bridge_name="bridge", config_file="bridge.yaml", bridge_params="{'subscription_heartbeat': 10}"),
    ])
""",
    "components.launch.xml": """<launch>
      <node_container pkg="ros_gz_bridge" exec="bridge_node" name="stands_for_a_container" namespace="">
        <composable_node pkg="ros_gz_sim" plugin="ros_gz_sim::GzServer" name="server">
          <param name="world_sdf_file" value="empty.sdf"/>
        </composable_node>
      </node_container>
      <load_composable_node target="stands_for_a_container">
        <composable_node pkg="ros_gz_bridge" plugin="ros_gz_bridge::RosGzBridge" name="bridge" namespace="a">
          <param name="config_file" value="bridge.yaml"/>
          <remap from="cmd_vel" to="/cmd_vel"/><remap from="odom" to="/odom"/>
        </composable_node>
      </load_composable_node>
      <node pkg="ros_gz_sim" exec="create" args="-file rover.sdf" output="screen"/>
    </launch>""",
    "variables.launch.xml": """<launch>
      <set_env name="GZ_SIM_RESOURCE_PATH" value="$(env GZ_SIM_RESOURCE_PATH):$(find-pkg-share gz_ros2_control)"/>
      <set_env name="PATH" value="/usr/bin:/bin"/>
      <include file="$(find-pkg-share ros_gz_sim)/launch/gz_sim.launch.py">
        <arg name="gz_args" value="-rs empty.sdf"/>
      </include>
      <gz_spawn_model file="rover.sdf"/>
      <ros_gz_bridge bridge_name="bridge" config_file="bridge.yaml"/>
    </launch>""",
}


@pytest.mark.parametrize("name", FILES)
def test_a_launch_file_spawns_a_robot_that_obeys_and_ends_cleanly(name, tmp_path, domain):
    for file, text in {name: FILES[name], "rover.sdf": sdf(rover()), "bridge.yaml": BRIDGE}.items():
        Path(tmp_path, file).write_text(text)
    sourced = {each: os.environ.get(each, "") for each in ("AMENT_PREFIX_PATH", "PYTHONPATH", "ROS_DISTRO")}
    with launching(tmp_path, domain | sourced | {"ROS_HOME": str(tmp_path), "ROS_LOCALHOST_ONLY": "1"}) as launch:
        started = launch.start("ros2", "launch", name).says("Spawned")
        assert launch.probe("drive", "/cmd_vel", "/odom")[:2] == approx([0.3, 0.5], rel=0.02)
        assert (started.interrupt(), "has died" in started.said) == (0, False)
