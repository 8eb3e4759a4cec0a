import json
from math import cos, sin

import pytest
from helpers.gz_terminal import terminal
from helpers.small_worlds import box, plugin, rover, sensor, world

from bandstand.bridges.ros2.routes import Route
from bandstand.bridges.stand_ins.gz_tools.client import run_tool


def echoed(gz, topic, steps=1):
    return json.loads(gz(f"gz topic -e -n 1 --json-output -t {topic}", steps).out)


def test_the_list_has_the_published_topics_and_then_those_that_are_only_heard(gz):
    assert gz("gz topic -l").out.split() == [
        *("/clock", "/imu", "/model/cart/odometry", "/model/cart/odometry_with_covariance", "/model/cart/pose"),
        *("/stats", "/world/yard/clock", "/world/yard/dynamic_pose/info", "/world/yard/model/cart/joint_state"),
        *("/world/yard/model/cart/link/body/sensor/touch/contact", "/world/yard/pose/info", "/world/yard/stats"),
        *("/model/cart/joint/pivot/cmd_vel", "/world/yard/light_config", "/world/yard/material_color"),
    ]


def test_a_plugin_that_speaks_ros_is_neither_listed_nor_commanded(monkeypatch):
    pushed = box("crate", inside=plugin("libgazebo_ros_force.so", link_name="link"))
    with terminal(monkeypatch, world(pushed)) as gz:
        (topic,) = gz.sim.topics
        assert topic not in gz("gz topic -l").out
        assert "nothing listens" in gz(f"gz topic -t {topic} -m gz.msgs.Wrench -p 'force {{z: 99}}'").err
        assert gz.sim.topics[topic].count == 0


def test_info_gives_each_end_its_type(gz):
    assert gz("gz topic -i -t /imu").out == (
        "Publishers [Address, Message Type]:\n  inproc://bandstand, gz.msgs.IMU\nNo subscribers on topic [/imu]\n"
    )
    assert gz("ign topic -i -t /model/cart/joint/pivot/cmd_vel").out.endswith(", ignition.msgs.Double\n")
    assert "gz.msgs.OdometryWithCovariance\n" in gz("gz topic -it /model/cart/odometry_with_covariance").out
    assert gz("gz topic -i -t /none").out == "No publishers on topic [/none]\nNo subscribers on topic [/none]\n"


def test_an_echo_prints_as_many_messages_as_asked_and_then_costs_nothing(gz):
    status, out, err = gz("gz topic -e -n 3 -t imu", steps=50)
    assert (status, err, out.count('entity_name: "cart::body::imu"\n'), out.count("}\n\n")) == (0, "", 3, 3)
    assert not gz.sim.runtime.channels["/imu"].subscriptions


def test_messages_have_gazebo_s_fields(gz):
    gz.sim.runtime.take_steps(50)
    assert echoed(gz, "/imu", 10)["linearAcceleration"]["z"] == pytest.approx(9.8, abs=0.01)
    assert echoed(gz, "/world/yard/model/cart/joint_state")["joint"][0]["name"] == "pivot"
    assert echoed(gz, "/model/cart/pose")["pose"][0]["position"] == pytest.approx({"x": 1, "y": 2}, abs=1e-3)
    contacts = echoed(gz, "/world/yard/model/cart/link/body/sensor/touch/contact")["contact"]
    assert (contacts[0]["collision1"]["name"], contacts[0]["collision2"]["name"]) == ("cart::body::c", "floor::slab::c")
    assert sum(each["body1Wrench"]["force"]["z"] for each in contacts[0]["wrench"]) == pytest.approx(3 * 9.8, rel=0.01)


def test_the_world_s_own_topics_come_in_a_pause(gz):
    gz.sim.runtime.take_steps(150)
    stats = echoed(gz, "/stats", 0)
    assert (stats["simTime"], stats["iterations"], stats["paused"]) == ({"sec": "1", "nsec": 500000000}, "150", True)
    assert echoed(gz, "/world/yard/clock", 0)["sim"] == stats["simTime"]
    poses = echoed(gz, "/world/yard/dynamic_pose/info", 0)["pose"]
    assert [(each["name"], each["id"]) for each in poses] == [("cart", 7), ("body", 8), ("arm", 13)]
    assert (poses[0]["orientation"]["z"], poses[0]["orientation"]["w"]) == pytest.approx((sin(0.25), cos(0.25)), 1e-4)
    assert poses[2]["position"]["z"] == pytest.approx(0.5)
    everything = [each["name"] for each in echoed(gz, "/world/yard/pose/info", 0)["pose"]]
    assert everything == ["floor", "cart", "slab", "body", "arm", "v", "sun"]


def test_a_fix_has_its_velocity_and_poses_may_come_one_by_one(monkeypatch):
    parts = {"on_link": sensor("navsat", topic="fix"), "inside": plugin("gz-sim-pose-publisher-system")}
    with terminal(monkeypatch, world(box("probe", **parts), gravity=0, ground=False)) as gz:
        gz.sim.model("probe").set_velocity((1, 2, 3))
        fix = echoed(gz, "/fix")
        assert (fix["velocityEast"], fix["velocityNorth"], fix["velocityUp"]) == pytest.approx((1, 2, 3))
        assert "/fix/velocity" not in gz("gz topic -l").out
        assert echoed(gz, "/model/probe/pose")["name"] == "probe::link"


def test_a_published_command_moves_the_robot(gz):
    assert gz("ign topic -t /model/cart/joint/pivot/cmd_vel -m ignition.msgs.Double -p 'data: 2'") == (0, "", "")
    gz.sim.runtime.take_steps(20)
    assert gz.sim.joint("cart::pivot").velocity == pytest.approx(2, abs=0.01)


def test_a_publisher_waits_for_its_subscriber(monkeypatch):
    monkeypatch.setattr("bandstand.bridges.stand_ins.gz_tools.topics.DISCOVERY", 60)
    with terminal(monkeypatch, world()) as gz:
        publishing = gz.start("gz topic -t /cmd_vel -m gz.msgs.Twist -p 'linear: {x: 0.5}'")
        gz("gz topic -l")
        gz.sim.spawn(f"<sdf version='1.9'>{rover()}</sdf>")
        assert gz.wait(publishing) == (0, "", "")
        assert gz.sim.read("/cmd_vel").linear.x == 0.5


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("-m gz.msgs.Double -p 'dat: 1'", "Unable to create message of type[gz.msgs.Double] with data[dat: 1]."),
        ("-m gz.msgs.Nope -p 'data: 1'", "Unable to create message of type[gz.msgs.Nope] with data[data: 1]."),
        ("-m gz.msgs.Float -p 'data: 1'", "takes gz.msgs.Double"),
        ("-m gz.msgs.Double -p 'data: nan'", "not a finite number"),
    ],
)
def test_a_message_that_cannot_be_delivered_is_explained_with_gazebo_s_status(gz, options, complaint):
    status, _, err = gz(f"gz topic -t /model/cart/joint/pivot/cmd_vel {options}")
    assert (status, gz.sim.topics["/model/cart/joint/pivot/cmd_vel"].count) == (0, 0)
    assert complaint in err


def test_a_topic_that_no_plugin_has_passes_whole_between_two_terminals(gz, monkeypatch):
    monkeypatch.setattr("bandstand.bridges.stand_ins.gz_tools.topics.DISCOVERY", 60)
    listening = gz.start("gz topic -e -n 1 -t /goal")
    gz("""gz topic -t /goal -m gz.msgs.Pose -p 'name: "door" id: 3'""")
    assert gz.wait(listening).out == 'name: "door"\nid: 3\n\n'


def test_it_reaches_a_bridge_as_the_type_that_the_bridge_names(gz):
    gz.routes.append(Route(bus="/goal", ros="/goal", type="geometry_msgs/msg/PoseStamped", direction="GZ_TO_ROS"))
    heard = gz.sim.collect("/goal")
    gz("""gz topic -t /goal -m gz.msgs.Pose -p 'header {data {key: "frame_id" value: "map"}} position {y: 4}'""")
    assert [(each.header.frame_id, each.pose.position.y) for each in heard] == [("map", 4)]


def test_the_pose_lists_are_on_the_bus_only_while_they_are_bridged(gz):
    topic = "/world/yard/dynamic_pose/info"
    gz.routes.append(Route(bus=topic, ros="/poses", type="tf2_msgs/msg/TFMessage"))
    gz.tools.between_steps()
    first = gz.sim.read(topic).transforms[0]
    assert (first.child_frame_id, first.transform.translation.xyz) == ("cart", (1, 2, 0.25))
    gz.routes.clear()
    gz.tools.between_steps()
    assert topic not in gz.sim.topics


def test_the_frequency_is_told_for_each_ten_intervals(gz):
    lines = gz("gz topic -f -d 2 -t /imu", steps=200).out.splitlines()
    assert [each.split(":")[0] for each in lines[:14]] == [
        *("", "", *(f"interval [{index}]" for index in range(10)), "average rate", "min")
    ]


@pytest.mark.parametrize(
    ("line", "status", "complaint"),
    [("topic -e", 107, "--echo requires --topic"), ("topic -t /x -p a", 107, "--pub requires --msgtype")],
)
def test_a_wrong_command_line_has_gazebo_s_status(capsys, line, status, complaint):
    assert run_tool(["gz", *line.split()], print) == status
    assert capsys.readouterr().err == f"{complaint}\nRun with --help for more information.\n"
