"""One launch of an arm with ros_control, a depth camera and octomap_server, which the tests here share."""

from math import cos, sin
from pathlib import Path

import numpy as np
import pytest
from helpers.ros1 import in_ros_1, needs_ros_1, probe, roslaunch

from bandstand.bridges.stand_ins.ros1_packages import RESERVE
from bandstand.mapping import OccupancyMap
from bandstand.messages import Octomap

pytestmark = needs_ros_1

PREEMPTED, SUCCEEDED, REJECTED = 2, 3, 5
SWITCH = "controller_manager_msgs/SwitchController"
LIST = ["call", "/cell/controller_manager/list_controllers", "controller_manager_msgs/ListControllers"]
INERTIAL = '<inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>'


def joint(name, parent, interface, kind="revolute", axis="0 0 1", origin="0.3 0 0"):
    return f"""<link name="{name}_link">{INERTIAL}</link>
    <joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}_link"/><origin xyz="{origin}"/>
      <axis xyz="{axis}"/><limit lower="-2" upper="2" effort="100" velocity="5"/></joint>
    <transmission name="{name}"><type>transmission_interface/SimpleTransmission</type>
      <joint name="{name}"><hardwareInterface>hardware_interface/{interface}JointInterface</hardwareInterface></joint>
    </transmission>"""


ROBOT = f"""<robot name="arm"><link name="world"/>
  {joint("shoulder", "world", "Position", origin="-1 0 1")} {joint("elbow", "shoulder_link", "Position")}
  {joint("finger", "elbow_link", "Position", "prismatic", "0 1 0")}
  {joint("lift", "world", "Effort", "prismatic", origin="-1 2 1")}
  {joint("sag", "world", "Position", "prismatic", origin="-1 3 1")}
  {joint("pan", "world", "Position", origin="0 0 1")}
  <link name="optical"/>
  <joint name="optical" type="fixed"><parent link="pan_link"/><child link="optical"/>
    <origin rpy="-1.5707963 0 -1.5707963"/></joint>
  <gazebo reference="pan_link"><sensor name="camera" type="depth"><update_rate>5</update_rate>
    <camera><horizontal_fov>0.6</horizontal_fov><image><width>80</width><height>60</height></image>
      <clip><near>0.1</near><far>8</far></clip></camera>
    <plugin name="camera" filename="libgazebo_ros_openni_kinect.so"><cameraName>camera</cameraName>
      <frameName>optical</frameName><imageTopicName>rgb/image_raw</imageTopicName>
      <pointCloudTopicName>depth/points</pointCloudTopicName></plugin>
  </sensor></gazebo>
  <gazebo><plugin name="control" filename="libgazebo_ros_control.so"/></gazebo>
</robot>"""

WORLD = """<sdf version="1.6"><world name="default"><include><uri>model://sun</uri></include>
  <model name="wall"><static>true</static><pose>2.15 0 1 0 0 0</pose><link name="link">
    <visual name="visual"><geometry><box><size>0.2 8 4</size></box></geometry></visual>
  </link></model>
</world></sdf>"""

LAUNCH = """<launch>
  <include file="$(find gazebo_ros)/launch/empty_world.launch">
    <arg name="world_name" value="$(dirname)/wall.world"/>
  </include>
  <group ns="cell">
    <param name="robot_description" textfile="$(dirname)/arm.urdf"/>
    <rosparam>
      states: {type: joint_state_controller/JointStateController, publish_rate: 50}
      arm: {type: position_controllers/JointTrajectoryController, joints: [shoulder, elbow]}
      gripper: {type: position_controllers/GripperActionController, joint: finger, goal_tolerance: 0.001}
      lift: {type: effort_controllers/JointPositionController, joint: lift, pid: {p: 200, d: 30}}
      sag: {type: position_controllers/JointPositionController, joint: sag}
      spare: {type: position_controllers/JointPositionController, joint: elbow}
      gazebo_ros_control/pid_gains/sag: {p: 100, d: 20}
    </rosparam>
    <node pkg="gazebo_ros" type="spawn_model" name="spawn" output="screen"
          args="-urdf -param robot_description -model arm -J pan 0.3 -J elbow -0.5 -J knee 1"/>
    <node pkg="controller_manager" type="spawner" name="spawner" output="screen"
          args="states arm gripper lift /cell/sag"/>
    <node pkg="controller_manager" type="spawner" name="loader" output="screen" args="--stopped spare"/>
    <node pkg="robot_state_publisher" type="robot_state_publisher" name="robot_state_publisher"/>
    <node pkg="octomap_server" type="octomap_server_node" name="octomap_server" output="screen">
      <param name="frame_id" value="world"/>
      <param name="resolution" value="0.1"/>
      <param name="pointcloud_max_z" value="1.3"/>
      <param name="filter_speckles" value="true"/>
      <remap from="cloud_in" to="camera/depth/points"/>
    </node>
  </group>
</launch>"""

BALL = f'<robot name="ball"><link name="ball">{INERTIAL}</link></robot>'


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")
    for name, text in {"arm.urdf": ROBOT, "wall.world": WORLD, "cell.launch": LAUNCH}.items():
        (folder / name).write_text(text)
    with in_ros_1(folder) as launch:
        launch.output = roslaunch(launch, folder / "cell.launch")
        launch.output.says("Started controllers").says("Loaded controllers: spare")
        yield launch
        assert launch.output.interrupt() == 0
    assert not any(word in launch.output.said for word in ("Traceback", "escalating", "has died"))


def stand_in(cell, package, program):
    if not (path := Path(cell.variables["BANDSTAND_STAND_INS"], RESERVE, package, "scripts", program)).exists():
        pytest.skip(f"the real {package} is installed")
    return path


def gazebo(service, kind="", **fields):
    return ["call", f"/gazebo/{service}", kind or f"gazebo_msgs/{service.title().replace('_', '')}", fields]


def trajectory(seconds, **positions):
    point = {"positions": list(positions.values()), "time_from_start": {"secs": seconds}}
    return {"trajectory": {"joint_names": list(positions), "points": [point]}}


def test_an_arm_follows_a_trajectory_through_actionlib(cell):
    sent = [
        [trajectory(1, shoulder=0, wrist=0), "wait"],
        [trajectory(60, shoulder=-1, elbow=1), "cancel"],
        [trajectory(60, shoulder=-1, elbow=1), 0.3],
        [trajectory(1, elbow=0.4, shoulder=0.7), "wait"],
    ]
    ends = probe(cell, "goals", "/cell/arm/follow_joint_trajectory", "control_msgs/FollowJointTrajectory", sent)
    assert [each["status"] for each in ends] == [REJECTED, PREEMPTED, PREEMPTED, SUCCEEDED]
    assert "wrist" in ends[0]["result"]["error_string"]
    assert ends[1]["feedback"][0]["actual"]["positions"] == pytest.approx([0, -0.5], abs=0.02)  # as -J has it
    shoulder = [each["actual"]["positions"][0] for each in ends[3]["feedback"]]
    assert shoulder == sorted(shoulder) and 0.2 < shoulder[len(shoulder) // 2] < 0.5

    asked = [
        gazebo("get_link_state", link_name="finger_link"),
        ["hear", "/cell/arm/state", "control_msgs/JointTrajectoryControllerState"],
    ]
    tip, state = probe(cell, "steps", *asked)
    where = [-1 + 0.3 * (cos(0.7) + cos(1.1)), 0.3 * (sin(0.7) + sin(1.1)), 1]
    assert list(tip["link_state"]["pose"]["position"].values()) == pytest.approx(where, abs=0.002)
    assert state["desired"]["positions"] == pytest.approx([0.7, 0.4])


def test_a_gripper_reaches_its_goal(cell):
    sent = [[{"command": {"position": 0.04}}, "wait"]]
    (end,) = probe(cell, "goals", "/cell/gripper/gripper_cmd", "control_msgs/GripperCommand", sent)
    assert end["status"] == SUCCEEDED and end["result"]["reached_goal"]
    assert end["result"]["position"] == pytest.approx(0.04, abs=0.001)


def test_gains_come_from_the_parameter_server(cell):
    commands = [["publish", f"/cell/{name}/command", "std_msgs/Float64", {"data": 0.5}] for name in ("lift", "sag")]
    *_, states = probe(cell, "steps", *commands, ["sleep", 2], ["hear", "/cell/joint_states", "sensor_msgs/JointState"])
    positions = dict(zip(states["name"], states["position"], strict=True))
    # A proportional loop holds up a kilogram only when it is its weight over its gain below the goal.
    assert [positions["lift"], positions["sag"]] == pytest.approx([0.5 - 9.8 / 200, 0.5 - 9.8 / 100], abs=0.002)


def test_a_joints_loop_shows_its_state(cell):
    command = ["publish", "/cell/lift/command", "std_msgs/Float64", {"data": 0.25}]
    listen = ["hear", "/cell/lift/state", "control_msgs/JointControllerState"]
    *_, state = probe(cell, "steps", command, ["sleep", 1.5], listen)
    assert (state["set_point"], state["p"], state["d"]) == (0.25, 200, 30)
    assert [state["error"], state["command"]] == pytest.approx([9.8 / 200, 9.8], rel=0.02)


def test_the_manager_switches_as_ros_control_does(cell):
    def switch(start, stop):
        fields = {"start_controllers": start, "stop_controllers": stop, "strictness": 2}
        return ["call", "/cell/controller_manager/switch_controller", SWITCH, fields]

    before, clash, swap, after, back, unknown = probe(
        cell,
        "steps",
        *(LIST, switch(["spare"], []), switch(["spare"], ["arm"]), LIST, switch(["arm"], ["spare"])),
        ["run", "controller_manager", "controller_manager", "load", "absent", "__ns:=/cell"],
    )
    before, after = ({each["name"]: each for each in listed["controller"]} for listed in (before, after))
    assert [before[name]["state"] for name in ("arm", "/cell/sag", "spare")] == ["running", "running", "initialized"]
    assert before["arm"]["claimed_resources"] == [
        {"hardware_interface": "hardware_interface::PositionJointInterface", "resources": ["shoulder", "elbow"]}
    ]
    assert [clash["ok"], swap["ok"], back["ok"], unknown[0]] == [False, True, True, 1]
    assert [after[name]["state"] for name in ("arm", "spare")] == ["stopped", "running"]
    cell.output.says("/cell/absent/type is not set")


def test_a_spawner_takes_its_controller_out_at_ctrl_c(cell):
    (file := cell.folder / "pan.yaml").write_text(
        "turn: {type: position_controllers/JointPositionController, joint: pan}"
    )
    spawner = stand_in(cell, "controller_manager", "spawner")
    assert cell.start(spawner, file, "__ns:=/cell").says("Started controllers: turn").interrupt() == 0
    (listed,) = probe(cell, "steps", LIST)
    assert {each["name"] for each in listed["controller"]} == {"states", "arm", "gripper", "lift", "/cell/sag", "spare"}


def test_an_unspawner_starts_its_controller_again_at_ctrl_c(cell):
    unspawner = cell.start(stand_in(cell, "controller_manager", "unspawner"), "gripper", "spare", "__ns:=/cell")
    assert unspawner.says("Stopped controllers: gripper").interrupt() == 0
    (listed,) = probe(cell, "steps", LIST)
    assert {each["name"] for each in listed["controller"] if each["state"] != "running"} == {"spare"}


def test_another_nodes_cloud_is_mapped_where_tf_puts_it(cell):
    words = ["__ns:=/other", "_frame_id:=world", "_resolution:=0.5"]
    server = cell.start(stand_in(cell, "octomap_server", "octomap_server_node"), *words)
    fields = [{"name": axis, "offset": 4 * index, "datatype": 7, "count": 1} for index, axis in enumerate("xyz")]
    cloud = {"header": {"frame_id": "lift_link"}, "height": 1, "width": 1, "fields": fields, "point_step": 12}
    cloud |= {"row_step": 12, "data": list(np.float32([1.2, 0.3, 0]).tobytes())}
    probe(cell, "steps", ["publish", "/other/cloud_in", "sensor_msgs/PointCloud2", cloud], ["sleep", 0.2])
    # The link slides up and down at (-1, 2).
    assert [each[:2] for each in probe(cell, "mapped", "/other")["cells"]] == [[0.25, 2.25]]
    assert server.interrupt() == 0


def test_a_depth_camera_fills_the_map(cell):
    found = probe(cell, "mapped", "/cell")
    x, y, z = np.array(found["cells"]).T
    # The camera is turned by 0.3 rad and sees 0.3 rad to each side, and the wall's face is at x = 2.05.
    assert x == pytest.approx(2.05, abs=1e-6)
    assert [y.min(), y.max()] == pytest.approx([0, 2.05 * np.tan(0.6)], abs=0.1)
    assert z.max() == pytest.approx(1.25) and z.min() < 0.6
    assert (found["frame"], found["served"]["frame_id"], found["latched"]) == ("world", "world", "1")
    tree = found["tree"] | {"header": None, "data": np.array(found["tree"]["data"], np.int8)}
    assert len(OccupancyMap.from_message(Octomap(**tree)).occupied()) == len(x) == found["cubes"]
    assert found["grid"]["resolution"] == pytest.approx(0.1)
    cell.output.says("filter_speckles")


def test_topics_have_their_names_and_types_in_ros_1(cell):
    image, info, types = probe(
        cell,
        "steps",
        ["hear", "/cell/camera/rgb/image_raw", "sensor_msgs/Image"],
        ["hear", "/cell/camera/camera_info", "sensor_msgs/CameraInfo"],
        ["types"],
    )
    assert (image["width"], len(image["data"]), image["header"]["frame_id"]) == (80, 80 * 60 * 3, "optical")
    assert info["K"][0] == pytest.approx(40 / np.tan(0.3))
    assert types["/gazebo/link_states"] == "gazebo_msgs/LinkStates"
    assert types["/cell/arm/command"] == "trajectory_msgs/JointTrajectory"
    assert not [name for name in types if "activity" in name or name == "/model_states"]
    cell.output.says("-J knee is ignored").says("Watch it at")


def test_gazebos_services_spawn_push_move_and_delete(cell):
    pose = {"position": {"x": -5, "z": 3}}
    physics = {"time_step": 0.001, "max_update_rate": 1000}
    wrench = {"wrench": {"force": {"x": 2}}, "duration": {"nsecs": 500_000_000}}
    answers = probe(
        cell,
        "steps",
        gazebo("set_physics_properties", **physics),
        gazebo("spawn_urdf_model", "gazebo_msgs/SpawnModel", model_name="ball", model_xml=BALL, initial_pose=pose),
        gazebo("spawn_urdf_model", "gazebo_msgs/SpawnModel", model_name="ball", model_xml=BALL),
        gazebo("apply_body_wrench", body_name="ball::ball", **wrench),
        ["sleep", 0.8],
        gazebo("get_model_state", model_name="ball"),
        ["publish", "/gazebo/set_model_state", "gazebo_msgs/ModelState", {"model_name": "ball", "pose": pose}],
        ["sleep", 0.5],
        ["hear", "/gazebo/model_states", "gazebo_msgs/ModelStates"],
        gazebo("get_link_properties", link_name="ball::ball"),
        gazebo("pause_physics", "std_srvs/Empty"),
        gazebo("set_model_configuration", model_name="arm", joint_names=["lift"], joint_positions=[1.5]),
        gazebo("get_joint_properties", joint_name="lift"),
        gazebo("get_physics_properties"),
        gazebo("set_physics_properties", time_step=0.01),
        gazebo("delete_model", model_name="ball"),
        gazebo("get_model_state", model_name="ball"),
        gazebo("get_world_properties"),
        gazebo("set_physics_properties", **physics, gravity={"z": -9.8}),
        gazebo("unpause_physics", "std_srvs/Empty"),
    )
    _, spawned, twice, _, _, pushed, _, _, states, link, _, _, lift, paused, step, _, gone, world, _, _ = answers
    assert spawned["success"] and not twice["success"] and "already" in twice["status_message"]
    assert pushed["twist"]["linear"]["x"] == pytest.approx(2 * 0.5 / 1, abs=0.005)
    assert states["pose"][states["name"].index("ball")]["position"] == pytest.approx({"x": -5, "y": 0, "z": 3})
    assert (link["mass"], lift["position"], paused["pause"], paused["gravity"]["z"]) == (1, [1.5], True, 0)
    assert not step["success"] and not gone["success"] and "does not exist" in gone["status_message"]
    assert world["model_names"] == ["wall", "arm"]


def test_spawn_model_says_which_parameter_is_missing(cell):
    words = ["-urdf", "-param", "nothing", "-model", "ghost"]
    ((status, said),) = probe(cell, "steps", ["run", "gazebo_ros", "spawn_model", *words])
    assert status == 1 and "/nothing holds no description" in said and "Traceback" not in said
