"""Names, bridge files, discovery and the launch file: all that needs no DDS."""

import runpy

import pytest

from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.routes import read_bridge_file
from bandstand.bridges.ros2.transport import Discovery
from bandstand.bridges.ros2.wire import cyclone_settings
from bandstand.cli.main import main
from bandstand.support.errors import Findings, InputError


def test_a_name_gets_the_namespace_then_its_remapping_and_is_made_legal():
    naming = Naming("lab", ["scan:=/front", "/lab/odom:=pose"])
    names = [naming.ros(each) for each in ("/scan", "/odom", "/model/my-bot/3d")]
    assert names == ["/front", "/lab/pose", "/lab/model/my_bot/n3d"]


@pytest.mark.parametrize("arguments", [("a b", []), ("", ["scan"]), ("", ["a:=b c"])])
def test_what_ros_would_refuse_is_refused(arguments):
    with pytest.raises(InputError):
        Naming(*arguments)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("topic_name: a", ":1: a bridge file is a list"),
        ("- topic_name: a\n- {topic_name: b, direction: GZ_TO_RO}", ":2: .*Did you mean 'GZ_TO_ROS'"),
        ("- {lazy: true}", "names no topic"),
        ("- {topic_name: a, publisher_queue: 0}", "whole number from 1"),
        ("- [", "broken YAML"),
        ("[" * 5000, "deeper than the limit of 40"),
    ],
    ids=range(6),
)
def test_a_bad_bridge_file_is_refused_with_its_line(tmp_path, text, complaint):
    (file := tmp_path / "bridge.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_bridge_file(file, Findings())


def test_what_a_bridge_file_does_not_get_is_a_finding(tmp_path):
    (file := tmp_path / "bridge.yaml").write_text("- service_name: /control\n- {topic_name: a, lasy: true}")
    read_bridge_file(file, findings := Findings())
    assert [(each.kind, each.line) for each in findings] == [("ignored", 1), ("ignored", 2)]


def test_discovery_stays_on_loopback_unless_it_is_widened():
    def settings(**variables):
        return cyclone_settings(Discovery.from_environment(variables))

    for variables in ({}, {"ROS_LOCALHOST_ONLY": "1", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}):
        assert "<AllowMulticast>false" in settings(**variables)
        assert "<NetworkInterface address='127.0.0.1'/>" in settings(**variables)
    assert "AllowMulticast" not in settings(ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    assert "<Peer " not in settings(ROS_AUTOMATIC_DISCOVERY_RANGE="OFF", ROS_STATIC_PEERS="robot")
    assert '<Peer address="robot"/>' in settings(ROS_STATIC_PEERS="robot;")
    for wrong in ({"ROS_DOMAIN_ID": "233"}, {"ROS_DOMAIN_ID": "x"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "subnet"}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            settings(**wrong)


def test_the_launch_file_takes_gazebos_arguments(capsys):
    assert main(["launchfile"]) == 0
    command = runpy.run_path(capsys.readouterr().out.strip())["command"]
    assert command("-r -v2 'my world.sdf'", "--view") == [
        *("bandstand", "exec", "--ros2", "--view", "--"),
        *("gz", "sim", "-s", "-r", "-v2", "my world.sdf"),
    ]
    assert command("-g -v2") is None
