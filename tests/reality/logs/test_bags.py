"""The bags here are written by rosbags, which shares no code with the recorder."""

import sqlite3
from contextlib import closing
from math import cos, radians, sin

import numpy as np
import pytest
from mcap.writer import Writer
from pytest import approx
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

import bandstand
from bandstand import InputError, build
from bandstand.reality import compare, read_log

START = 1_700_000_000


def write_bag(path, kind, stamps=(0, 1, 2), late=0.25, lost=None):
    ros1 = kind == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3

    def new(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer:
        connections = {}
        for index, second in enumerate(stamps):
            header = new("std_msgs/Header", *[index] * ros1, new("builtin_interfaces/Time", START + second, 0), "odom")
            turn = new("geometry_msgs/Quaternion", 0.0, 0.0, sin(index / 4), cos(index / 4))
            x = np.nan if index == lost else 2.0 * index
            pose = new("geometry_msgs/Pose", new("geometry_msgs/Point", x, 0.0, 0.0), turn)
            joints = new("sensor_msgs/JointState", header, ["a", "elbow"], np.array([9.0, index]), *[np.empty(0)] * 2)
            for topic, message in {"/joints": joints, "/pose": new("geometry_msgs/PoseStamped", header, pose)}.items():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
                data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, message.__msgtype__)
                writer.write(connections[topic], (START + index) * 10**9 + int(late * 1e9), data)
    return path


@pytest.mark.parametrize(
    ("kind", "inside"), [("ros1", ""), ("sqlite", ""), ("sqlite", "*.db3"), ("mcap", ""), ("mcap", "*.mcap")]
)
def test_each_kind_of_bag_gives_the_same_signals_at_their_stamps(tmp_path, kind, inside):
    path = write_bag(tmp_path / "run", kind)
    log = read_log(next(path.glob(inside)) if inside else path, units={"/joints.position[elbow]": "deg"})
    elbow, yaw = log.signals(["/joints.position[elbow]", "/pose.pose.orientation.yaw"])
    assert (elbow.times - START).tolist() == [0, 1, 2]
    assert (elbow.values, yaw.values) == (approx([0, radians(1), radians(2)]), approx([0, 0.5, 1]))
    assert {"/joints.position[a]", "/pose.pose.position.x"} < set(log.names) and len(log.names) == 9
    assert not log.findings


def test_one_message_with_nan_is_a_shortfall(tmp_path):
    broken, whole = (write_bag(tmp_path / str(lost), "mcap", range(30), lost=lost) for lost in (12, None))
    assert compare(broken, whole, signals="/pose.pose.position.x").shortfalls == {"/pose.pose.position.x": 1}


def test_a_bag_from_before_iron_needs_no_definitions(tmp_path):
    file = next(write_bag(tmp_path / "run", "sqlite").glob("*.db3"))
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;")
    assert read_log(file).signal("/pose.pose.position.x").values.tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    ("stamps", "late", "fault"), [((0, 2, 1), 0.25, "backwards"), ((0, 1, 2), 600, "do not follow")]
)
def test_stamps_that_cannot_be_believed_give_way_to_arrival(tmp_path, stamps, late, fault):
    log = read_log(write_bag(tmp_path / "run", "ros1", stamps, late))
    assert log.signal("/joints.position[a]").times - START == approx(np.arange(3) + late)
    assert [fault in each.message for each in log.findings] == [True]


def test_the_clock_can_be_chosen(tmp_path):
    path = write_bag(tmp_path / "run", "ros1", (0, 2, 1))
    assert read_log(path, time="received").signal("/joints.position[a]").times[0] == START + 0.25
    with pytest.raises(InputError, match="time runs backwards in the stamps of /joints"):
        read_log(path, time="header").signal("/joints.position[a]")


def test_an_mcap_file_that_is_not_of_ros_2_says_so(tmp_path):
    with (tmp_path / "json.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_message(writer.register_channel("/angle", "json", 0), 1, b"{}", 1)
        writer.finish()
    with pytest.raises(InputError, match="/angle is not CDR"):
        _ = read_log(tmp_path / "json.mcap").names


def test_a_recording_gives_true_poses(tmp_path):
    sim = bandstand.load(build.world("air", build.model("ball", build.sphere(0.1), pose=(0, 0, 10))))
    with bandstand.record(sim, tmp_path / "fall.mcap"):
        sim.run(1)
    log = read_log(tmp_path / "fall.mcap")
    height = log.signal("ball.position.z")
    assert "ball.position.z" in log.names
    assert height.values == approx(10 - 4.9 * height.times**2, abs=0.006)  # Euler's steps of 1 ms add g t dt / 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("/joint.position[a]", "Did you mean '/joints'"),
        ("/joints.position[elbo]", "Did you mean 'elbow'"),
        ("/pose.pose", "such as /pose.pose.position.x"),
    ],
)
def test_a_wrong_name_gets_the_nearest(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_log(write_bag(tmp_path / "run", "ros1")).signal(name)


@pytest.mark.parametrize(("kind", "inside"), [("ros1", ""), ("sqlite", "*.db3"), ("sqlite", "*.yaml")])
def test_a_bag_that_is_cut_short_is_refused_by_name(tmp_path, kind, inside):
    path = write_bag(tmp_path / "run", kind)
    file = next(path.glob(inside)) if inside else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 3])
    with pytest.raises(InputError, match="run: cannot read this bag"):
        read_log(path).signal("/joints.position[a]")
