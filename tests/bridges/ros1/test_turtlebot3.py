import numpy as np
import pytest
from helpers.ros1 import in_ros_1, needs_ros_1, probe, roslaunch

pytestmark = needs_ros_1

WORLD = """<sdf version="1.6"><world name="default"><include><uri>model://ground_plane</uri></include>
  <model name="wall"><static>true</static><pose>2.1 0 0.5 0 0 0</pose><link name="link">
    <collision name="collision"><geometry><box><size>0.2 4 1</size></box></geometry></collision>
  </link></model>
</world></sdf>"""

LAUNCH = """<launch>
  <include file="$(find gazebo_ros)/launch/empty_world.launch">
    <arg name="world_name" value="$(dirname)/wall.world"/>
    <arg name="paused" value="true"/>
    <arg name="use_sim_time" value="true"/>
    <arg name="gui" value="false"/>
    <arg name="headless" value="false"/>
    <arg name="debug" value="false"/>
  </include>
  <param name="robot_description"
         command="$(find xacro)/xacro --inorder $(find turtlebot3_description)/urdf/turtlebot3_burger.urdf.xacro"/>
  <node pkg="gazebo_ros" type="spawn_model" name="spawn_urdf" output="screen"
        args="-urdf -model turtlebot3 -x 0.5 -y -0.25 -param robot_description -unpause"/>
  <node pkg="robot_state_publisher" type="robot_state_publisher" name="robot_state_publisher"/>
</launch>"""


def test_a_rospy_node_drives_the_turtlebot3_by_its_scan(tmp_path, corpus):
    (tmp_path / "wall.world").write_text(WORLD)
    (tmp_path / "robot.launch").write_text(LAUNCH)
    with in_ros_1(tmp_path, corpus / "turtlebot3_ros1") as launch:
        started = roslaunch(launch, tmp_path / "robot.launch").says("Spawned 'turtlebot3'")
        found = probe(launch, "approach", 1.1)
        assert started.interrupt() == 0
    assert not any(word in started.said for word in ("Traceback", "escalating", "has died"))

    # The wall's face is at x = 2. The lidar is 32 mm behind the base and 182 mm up, and its noise is 10 mm.
    true, lidar = found["true"], found["lidar"]
    assert 0.6 < found["range"] < 1.15
    assert lidar["x"] + found["range"] == pytest.approx(2.0, abs=0.05)
    assert list(lidar.values()) == pytest.approx([true["x"] - 0.032, true["y"], 0.182], abs=0.01)
    assert found["wheel"]["y"] == pytest.approx(true["y"] + 0.08, abs=0.01)
    assert true["y"] == pytest.approx(-0.25, abs=0.05)
    assert set(np.diff(found["numbers"])) == {1}
    assert np.diff(found["stamps"]) == pytest.approx(0.2, abs=0.002)
    assert found["imu"]["linear_acceleration"]["z"] == pytest.approx(9.8, abs=0.2)
