"""Topics, with the bridge and a peer in this process, so that the test decides when time passes."""

import struct
from contextlib import ExitStack
from math import inf, pi
from xml.etree.ElementTree import fromstring

import pytest
from helpers.controlled_robots import arm, gantry, settings, trajectory
from helpers.small_worlds import drive, lidar, plugin, rover, sdf, sensor, tags, twist, world
from helpers.waiting import until
from pytest import approx

pytest.importorskip("cyclonedds")

from helpers.cyclone_peer import Peer

import bandstand
from bandstand.bridges.ros2.bridge import Bridge
from bandstand.bridges.ros2.description import Description
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.routes import read_bridge_file
from bandstand.bridges.ros2.transport import Discovery, Qos
from bandstand.bridges.ros2.with_cyclonedds import CycloneNode
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.messages.conversion import to_message
from bandstand.support.errors import Findings

TWIST, STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
TF, SCAN, ODOMETRY = "tf2_msgs/msg/TFMessage", "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
ROVER = sdf(
    rover(drive(tf_topic="tf", frame_id="odom", child_frame_id="base"), on_base=lidar(topic="scan", update_rate=10))
)


class SteppingPeer(Peer):
    def __init__(self, node, sim):
        super().__init__(node)
        self.sim = sim

    def until(self, poll):
        return until(poll, lambda: self.sim.runtime.control.attend(0.005))

    def settle(self):
        """Let the bridge take a fresh look round."""
        bridge = self.sim.runtime.control.companions[0]
        bridge.between_steps()  # takes in what discovery has found
        bridge.survey()
        bridge.between_steps()

    def listen(self, *arguments, **qos):
        self.settle()
        messages = super().listen(*arguments, **qos)
        self.settle()
        return messages

    def say(self, topic, kind, *messages, **qos):
        writer = self.node.writer(topic, kind, Qos(**qos))
        self.until(writer.listeners)
        for each in messages:
            writer.send(encode(to_message(message_class(kind), each)))
        self.settle()
        writer.close()


@pytest.fixture
def bridged(domain):
    def connect(sim, naming=None, **options):
        discovery = Discovery(domain=int(domain["ROS_DOMAIN_ID"]))
        node = CycloneNode("peer", "", discovery)
        stack.callback(node.close)
        Bridge(stack.enter_context(sim), CycloneNode("bandstand", "", discovery), naming or Naming(), **options)
        return SteppingPeer(node, sim)

    with ExitStack() as stack:
        yield connect


def speed(peer, name="rover"):
    peer.sim.run(1)
    return peer.sim.model(name).linear_velocity[0]


def test_a_sensor_is_computed_only_while_ros_listens_and_arrives_whole(bridged):
    peer = bridged(sim := bandstand.load(ROVER))
    sim.run(1)
    assert sim.topics["/scan"].count == 0
    reader = peer.node.reader("/scan", SCAN, Qos(reliable=False))
    peer.settle()
    sim.run(0.5)
    scans = [decode(message_class(SCAN), each) for each in reader.take()]
    assert [each.header.stamp.seconds for each in scans] == [1.1, 1.2, 1.3, 1.4, 1.5]
    reader.close()
    peer.settle()
    sim.run(1)
    assert sim.topics["/scan"].count == 5


def test_the_clock_ticks_with_the_simulation_and_repeats_while_it_stands(bridged):
    peer = bridged(bandstand.load(ROVER))
    ticks = peer.listen("/clock", "rosgraph_msgs/msg/Clock")
    peer.sim.run(0.103)
    peer.until(lambda: [each.clock.seconds for each in ticks()].count(0.103) > 1)
    times = [each.clock.seconds for each in ticks()]
    assert times == sorted(times)
    assert {step / 200 for step in range(21)} <= set(times)


def test_twists_of_both_types_and_reliabilities_drive(bridged):
    peer = bridged(bandstand.load(ROVER))
    peer.say("/cmd_vel", STAMPED, {"twist": twist(0.3)})
    assert speed(peer) == approx(0.3, rel=0.02)
    peer.say("/cmd_vel", TWIST, twist(-0.2), reliable=False)
    assert speed(peer) == approx(-0.2, rel=0.02)


def test_bad_messages_are_reported_and_change_nothing(bridged, caplog):
    peer = bridged(bandstand.load(ROVER))
    peer.say("/cmd_vel", TWIST, twist(0.2), twist(inf), twist(1e300))
    assert speed(peer) == approx(0.2, rel=0.02)
    assert "linear.x must be a number between" in caplog.text


def test_a_trajectory_that_its_controller_refuses_is_reported(bridged, tmp_path, caplog):
    peer, kind = (
        bridged(bandstand.load(gantry(), controllers=settings(tmp_path, arm=arm()))),
        "trajectory_msgs/msg/JointTrajectory",
    )
    peer.say("/arm/joint_trajectory", kind, trajectory((1, [0.5, 0.5])), trajectory((1, [1]), names=["c"]))
    peer.sim.run(1.1)
    assert peer.sim.joint("gantry::a").position == approx(0.5, abs=1e-3)
    assert "'c'" in caplog.text


def test_a_bridge_file_gives_names_types_and_directions_in_each_robots_namespace(bridged, tmp_path, caplog):
    (file := tmp_path / "bridge.yaml").write_text(
        f"- {{ros_topic_name: go, gz_topic_name: cmd_vel, ros_type_name: {STAMPED}, direction: ROS_TO_GZ}}\n"
        f"- {{ros_topic_name: laser, gz_topic_name: scan, frame_id: eye, direction: GZ_TO_ROS}}\n"
    )
    sim = bandstand.load(world())
    peer = bridged(sim, Naming("lab", ["b/laser:=/front"], read_bridge_file(file, Findings())))
    for place, name in enumerate("ab"):
        sim.spawn(ROVER, name=name, namespace=name, pose=bandstand.Pose.from_xyz_rpy(0, 2 * place, 0))
    scans = [peer.listen(topic, SCAN) for topic in ("/lab/a/laser", "/front")]
    peer.say("/lab/b/go", STAMPED, {"twist": twist(0.2)})
    assert (speed(peer, "b"), speed(peer, "a")) == approx((0.2, 0), abs=0.01)
    assert [each()[0].header.frame_id for each in scans] == ["eye", "eye"]
    peer.node.writer("/lab/a/go", TWIST, Qos())
    peer.until(lambda: "bridge.yaml:1 says" in caplog.text)
    sim.remove("b")
    peer.until(lambda: peer.node.keep_up() or not peer.node.publishers_on("/front"))


def test_a_topic_that_goes_both_ways_does_not_echo(bridged):
    class Relay(bandstand.Plugin):
        needs_model = False

        def setup(self):
            self.out = self.advertise("/chat", message_class("std_msgs/msg/Float64"))
            self.subscribe("/chat", None, heard.append)

    heard, sim = [], bandstand.load(world())
    relay, kind = sim.add_plugin(Relay()), "std_msgs/msg/Float64"
    peer = bridged(sim)
    outside = peer.listen("/chat", kind)
    peer.say("/chat", kind, 1.0)
    relay.out.publish(message_class(kind)(2.0))
    peer.settle()
    assert ([each.data for each in heard], [each.data for each in outside()]) == ([1, 2], [2])


def test_a_robot_has_tf_joint_states_and_a_description_with_no_plugin_for_them(bridged):
    peer = bridged(bandstand.load(ROVER))
    moving, joints = peer.listen("/tf", TF), peer.listen("/joint_states", "sensor_msgs/msg/JointState")
    description = peer.listen("/robot_description", "std_msgs/msg/String", latched=True)
    peer.sim.run(0.1)
    parents = {each.child_frame_id: each.header.frame_id for message in moving() for each in message.transforms}
    assert parents == {"base": "odom", "left": "base", "right": "base"}
    assert (len(joints()), joints()[0].name) == (5, ["left_joint", "right_joint"])
    assert bandstand.load(description()[0].data).model("rover").mass == approx(peer.sim.model("rover").mass)


def test_the_links_of_a_nested_model_have_one_name_in_the_description_and_in_tf(bridged):
    inner = "<model name='head'><pose>0 0 1 0 0 0</pose><link name='eye'/></model>"
    neck = "<joint name='neck' type='revolute'><parent>base</parent><child>head::eye</child><axis/></joint>"
    peer = bridged(bandstand.load(sdf(f"<model name='bot'><link name='base'/>{inner}{neck}</model>")))
    moving = peer.listen("/tf", TF)
    description = peer.listen("/robot_description", "std_msgs/msg/String", latched=True)
    peer.sim.run(0.1)
    assert {each.child_frame_id for each in moving()[0].transforms} == {"head/eye"}
    joint = fromstring(description()[0].data).find("joint")
    assert (joint.find("child").get("link"), joint.find("origin").get("xyz")) == ("head/eye", "0 0 1")


def test_with_ones_own_state_publisher_only_the_plugins_publish_tf(bridged):
    states = plugin("gz-sim-joint-state-publisher-system", name="states", topic="joint_states")
    peer = bridged(bandstand.load(sdf(rover(drive(tf_topic="tf") + states))), publish_state=False)
    peer.node.keep_up()
    counts = [
        len(peer.node.publishers_on(topic)) for topic in ("/tf", "/joint_states", "/tf_static", "/robot_description")
    ]
    assert counts == [1, 1, 0, 0]


def test_a_description_supplies_the_tree(bridged, tmp_path):
    (file := tmp_path / "robot.urdf.xacro").write_text(
        "<robot name='r' xmlns:xacro='x'><xacro:arg name='height' default='0'/>"
        "<joint name='mast' type='fixed'><parent link='base'/><child link='top'/>"
        "<origin xyz='0 0 $(arg height)'/></joint>"
        "<joint name='a' type='prismatic'><parent link='base'/><child link='sled'/><axis xyz='2 0 0'/>"
        "<origin xyz='1 0 0' rpy='0 0 ${pi / 2}'/></joint>"
        "<joint name='dial' type='revolute'><parent link='base'/><child link='hand'/><axis xyz='0 0 1'/>"
        f"<mimic joint='a' multiplier='{2 * pi}'/></joint></robot>"
    )
    sim = bandstand.load(gantry(), joint_positions={"a": 0.25})
    peer = bridged(sim, description=Description(file, [], {"height": "3"}, Findings()))
    moving, static = peer.listen("/tf", TF), peer.listen("/tf_static", TF, latched=True)
    sim.run(0.02)
    sled, hand = (each.transform for each in moving()[0].transforms)
    assert sled.translation.xyz == approx((1, 0.25, 0))
    assert (hand.rotation.z, hand.rotation.w) == approx((0.5**0.5, 0.5**0.5))
    assert [(each.child_frame_id, each.transform.translation.z) for each in static()[0].transforms] == [("top", 3)]
    assert 'xyz="0 0 3"' in peer.listen("/robot_description", "std_msgs/msg/String", latched=True)()[0].data


def test_listening_from_ros_changes_no_result(bridged):
    alone, peer = bandstand.load(ROVER), bridged(bandstand.load(ROVER))
    for topic, kind in (("/scan", SCAN), ("/odom", ODOMETRY), ("/tf", TF), ("/clock", "rosgraph_msgs/msg/Clock")):
        peer.listen(topic, kind)
    for sim in (alone, peer.sim):
        sim.publish("/cmd_vel", twist(0.3, 1))
        sim.run(1)
    assert alone.model("rover").pose == peer.sim.model("rover").pose


def test_humble_gets_its_own_ids_and_controller_messages(bridged, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    peer = bridged(bandstand.load(gantry(), controllers=settings(tmp_path, arm=arm())))
    caller = peer.caller("/controller_manager/switch_controller", "controller_manager_msgs/srv/SwitchController")
    names = struct.pack("<III4sII", 0, 1, 4, b"arm", 0, 0)  # activate, deactivate, start, stop
    response = caller.send(names + struct.pack("<i??xxiI", 2, False, False, 0, 0))
    peer.settle()
    assert response().ok
    caller = peer.caller("/controller_manager/list_controllers", "controller_manager_msgs/srv/ListControllers")
    caller.send({})
    peer.settle()
    data = caller.reader.take()[0].data
    (listed,) = decode(message_class("humble/srv/ListControllers_Response"), data[:4] + data[20:]).controller
    assert (listed.state, listed.required_command_interfaces) == ("inactive", ["a/position", "b/position"])


def test_an_image_is_compressed_only_while_heard_and_its_frame_is_in_the_tree(bridged):
    eye = sensor(
        "rgbd_camera", f"<camera><image>{tags(width=32, height=24)}</image></camera>", topic="eye", update_rate=5
    )
    peer = bridged(bandstand.load(world(rover(on_base=eye))))
    assert not peer.sim.runtime.channels["/eye/image"].subscriptions
    kind = "sensor_msgs/msg/CompressedImage"
    colors, depths = peer.listen("/eye/image/compressed", kind), peer.listen("/eye/depth_image/compressedDepth", kind)
    static = peer.listen("/tf_static", TF, latched=True)
    peer.sim.run(0.2)
    (color,), (depth,) = peer.until(colors), peer.until(depths)
    assert (color.format, bytes(color.data[:2])) == ("rgb8; jpeg compressed bgr8", b"\xff\xd8")
    assert (depth.format, bytes(depth.data[13:16])) == ("32FC1; compressedDepth png", b"PNG")
    assert color.header.frame_id == "rover/base/sensor"
    assert "rover/base/sensor" in {each.child_frame_id for each in peer.until(static)[0].transforms}
