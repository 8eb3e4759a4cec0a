"""Scenarios whose launch is a ROS 1 launch file, with the real roslaunch, master and rospy."""

import pytest
from helpers.ros1 import needs_ros_1, ros_python
from helpers.scenario_files import write
from helpers.small_worlds import box, world
from pytest import approx

from bandstand.bridges.stand_ins.package_files import manifest
from bandstand.experiments import run_scenario
from bandstand.support.errors import InputError

pytestmark = needs_ros_1

PUCK = """<robot name="puck">
  <link name="base">
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <gazebo reference="base"><turnGravityOff>true</turnGravityOff></gazebo>
  <gazebo><plugin name="move" filename="libgazebo_ros_planar_move.so">
    <commandTopic>cmd_vel</commandTopic><odometryTopic>odom</odometryTopic><odometryRate>10</odometryRate>
    <robotBaseFrame>base</robotBaseFrame>
  </plugin></gazebo>
</robot>"""

NODE = """
import random, time, rospy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

def steer(odometry):
    time.sleep(random.uniform(0, 0.05))
    twist = Twist()
    twist.linear.x = 2 * (rospy.get_param("~goal") - odometry.pose.pose.position.x)
    commands.publish(twist)

rospy.init_node("steering")
commands = rospy.Publisher("cmd_vel", Twist, queue_size=10)
rospy.Subscriber("odom", Odometry, steer)
rospy.spin()
"""

LAUNCH = """<launch>
  <arg name="goal"/>
  <include file="$(find gazebo_ros)/launch/empty_world.launch">
    <arg name="world_name" value="$(find yard)/yard.world"/>
  </include>
  <node pkg="gazebo_ros" type="spawn_model" name="spawn" args="-urdf -file $(find yard)/puck.urdf -model puck -z 1"/>
  <node pkg="yard" type="steer" name="steering"><param name="goal" value="$(arg goal)"/></node>
</launch>"""

SCENARIO = """
launch: {file: %s, args: {goal: 0.5}, wait_for: [/odom, /cmd_vel], speed: 100, startup: 5min}
duration: 2s
expect:
  - stays_within: {what: puck.position.x, max: 0.55}
measure: {x: puck.position.x}
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    (package := tmp_path / "src/yard").mkdir(parents=True)
    files = {"package.xml": manifest("yard"), "puck.urdf": PUCK, "yard.launch": LAUNCH}
    files |= {"yard.world": world(box("crate", "0 -2 0.1 0 0 0", static=True)), "steer": f"#!{ros_python()}{NODE}"}
    for name, text in files.items():
        (package / name).write_text(text)
    (package / "steer").chmod(0o755)
    monkeypatch.setenv("ROS_VERSION", "1")
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(package.parent))


def test_a_node_that_sleeps_at_random_gives_the_same_bits_each_time(tmp_path):
    results = [run_scenario(write(tmp_path, SCENARIO % file)) for file in ("yard yard.launch", "src/yard/yard.launch")]
    for result in results:
        assert (result.status, result.ros.get("doubt")) == ("passed", ""), result.explain()
    assert results[0].fingerprint == results[1].fingerprint
    assert results[0].measures["x"] == approx(0.5 * (1 - 0.8**19), abs=0.005)  # a fifth of the gap in each 0.1 s


@pytest.mark.parametrize(
    ("file", "complaint"), [("yart yard.launch", "Did you mean 'yard'"), ("yard yart.launch", "'yard.launch'")]
)
def test_a_wrong_name_is_refused_before_anything_starts(tmp_path, file, complaint):
    with pytest.raises(InputError, match=complaint):
        run_scenario(write(tmp_path, SCENARIO % file))
