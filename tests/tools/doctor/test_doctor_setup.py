"""What the doctor finds with no simulator: in this terminal's variables, and in a made-up /proc."""

import json
import os
import socket
import sys

import pytest

from bandstand.bridges.relay.control_socket import folder
from bandstand.bridges.stand_ins.prefix import environment
from bandstand.cli.main import main
from bandstand.tools.doctor import examination
from bandstand.tools.doctor.processes import own_processes
from bandstand.tools.doctor.setup_checks import hidden_stand_ins

FAST_DDS = "/opt/ros/jazzy/lib/librmw_fastrtps_cpp.so"


@pytest.fixture
def no_ros(monkeypatch):
    monkeypatch.setattr(examination, "ros_python", lambda: None)


def test_a_terminal_without_ros_is_told_to_source_it_and_a_dead_socket_is_no_simulator(no_ros, capsys):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(folder() / "run-0.socket"))
    assert main(["doctor"]) == 1
    printed = capsys.readouterr().out
    assert "1. ROS does not start in this terminal: none is sourced.\n   Source its setup file" in printed
    assert printed.endswith("No simulator answers.\nFound 1 problem.\n")


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("ROS_DISTRO", "jazzy", "No module named 'rclpy'"),
        ("ROS_DOMAIN_ID", "robot", "ROS_DOMAIN_ID must be a whole number"),
        ("ROS_AUTOMATIC_DISCOVERY_RANGE", "localhost", "Did you mean 'LOCALHOST'?"),
        ("BANDSTAND_ROS_PYTHON", "/absent/python", "cannot run /absent/python"),
    ],
)
def test_a_ros_that_cannot_start_is_a_problem_and_no_error(monkeypatch, capsys, tmp_path, name, value, said):
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    python.chmod(0o755)
    monkeypatch.setenv("BANDSTAND_ROS_PYTHON", str(python))
    monkeypatch.setenv(name, value)
    assert main(["doctor", "--json"]) == 1
    (problem,) = json.loads(capsys.readouterr().out)["problems"]
    assert problem["kind"] == "no_ros" and said in problem["text"] + problem["remedy"]


@pytest.mark.parametrize(
    ("variable", "real", "name"),
    [
        ("PATH", "gz", "gz"),
        ("AMENT_PREFIX_PATH", "share/ament_index/resource_index/packages/ros_gz_bridge", "ros_gz_bridge"),
        ("PYTHONPATH", "ros_gz_sim/__init__.py", "ros_gz_sim"),
    ],
)
def test_what_is_sourced_later_hides_the_stand_ins_only_if_it_has_gazebo(monkeypatch, tmp_path, variable, real, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for each in environment().items():
        monkeypatch.setenv(*each)
    monkeypatch.setenv(variable, str(tmp_path / "later"), prepend=os.pathsep)
    assert list(hidden_stand_ins()) == []
    (tmp_path / "later" / real).parent.mkdir(parents=True)
    (tmp_path / "later" / real).touch()
    (problem,) = hidden_stand_ins()
    assert f"for {name} are" in problem.text and str(tmp_path / "later") in problem.text


def add_process(proc, command, library, ports=(), **variables):
    """Write the files that proc(5) describes."""
    for part in ("fd", "net"):
        (proc / "7" / part).mkdir(parents=True)
    (proc / "7/cmdline").write_text("".join(f"{word}\0" for word in command.split()))
    (proc / "7/maps").write_text(f"7f00-7f01 r-xp 00000000 08:01 12 {library}\n")
    (proc / "7/environ").write_text("".join(f"{name}={value}\0" for name, value in variables.items()))
    rows = [f"0: 00000000:{port:04X} 00000000:0000 07 0:0 0:0 0 1000 0 {port} 2 0 0\n" for port in (7400, *ports)]
    (proc / "7/net/udp").write_text("".join(("sl local_address\n", *rows)))
    for port in ports:
        (proc / "7/fd" / str(port)).symlink_to(f"socket:[{port}]")


def test_a_nodes_domain_is_that_of_its_ports_and_its_other_variables_are_dropped(proc):
    add_process(proc, "/lib/amcl --ros-args -r __node:=left", FAST_DDS, [7400 + 250 * 9 + 10, 40123], TOKEN="secret")
    (found,) = own_processes()
    assert (str(found), found.role) == ("left (process 7)", "node")
    assert found.surroundings.middleware == "rmw_fastrtps_cpp"
    assert found.surroundings.variables == {"ROS_DOMAIN_ID": "9"}


@pytest.mark.parametrize(
    ("command", "library", "ports", "variables"),
    [
        ("python3 /bin/ros2 launch a b", FAST_DDS, [], {}),
        ("python3 controller.py", FAST_DDS, [9660], {"BANDSTAND_SEED": "0"}),
        ("vim gzserver", "/lib/libc.so.6", [9660], {}),
        ("python -P -m bandstand.cli.stand_in gz sim -g", "/lib/libc.so.6", [], {}),
    ],
)
def test_what_is_no_stray_node_is_passed_over(proc, command, library, ports, variables):
    add_process(proc, command, library, ports, **variables)
    assert list(own_processes()) == []


@pytest.mark.parametrize(
    ("command", "library", "role"),
    [
        ("ruby /usr/bin/gz sim", "/usr/lib/libgz-sim8.so.8.9.0", "gazebo"),
        ("ruby /usr/bin/ign gazebo", "/usr/lib/libignition-gazebo6.so.6", "gazebo"),
        ("gzserver", "/usr/lib/libgazebo_physics.so.11", "gazebo"),
        ("python3 -c from_ros2cli.daemon.daemonize --name ros2-daemon", FAST_DDS, "daemon"),
        ("/lib/rmw_zenohd", "/lib/libzenohc.so", "router"),
    ],
)
def test_gazebos_and_daemons_are_known(proc, command, library, role):
    add_process(proc, command, library)
    assert [each.role for each in own_processes()] == [role]
