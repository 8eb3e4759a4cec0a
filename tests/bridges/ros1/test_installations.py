import subprocess

import pytest
from helpers.ros1 import in_ros_1, needs_ros_1, ros_python

from bandstand.bridges.ros1.installation import ros_1_python
from bandstand.bridges.stand_ins.arguments import read_command
from bandstand.bridges.stand_ins.package_files import manifest


def test_gzserver_takes_the_words_that_roslaunch_gives_it():
    remappings = ["scan:=base_scan", "__name:=gazebo", "__log:=/home/me/.ros/log/gazebo-2.log"]
    plugins = ["-s", "/opt/lib/libgazebo_ros_paths_plugin.so", "-s", "/opt/lib/libgazebo_ros_api_plugin.so"]
    command = read_command(["gzserver", "-u", "-e", "ode", "room.world", *plugins, *remappings])
    assert (command.ros_1, command.paused, command.world) == (True, True, "room.world")
    assert (command.ros_arguments, command.system_plugins, command.unmet) == (tuple(remappings), (), ())


@pytest.mark.parametrize(
    ("programs", "version", "found"),
    [("roslaunch", "", True), ("roslaunch ros2", "1", True), ("roslaunch ros2", "", False), ("roslaunch", "2", False)],
)
def test_ros_1_counts_unless_ros_2_is_sourced_over_it(tmp_path, monkeypatch, programs, version, found):
    for name in (*programs.split(), "python3"):
        (tmp_path / name).write_text(f"#!{tmp_path}/python3\n")
        (tmp_path / name).chmod(0o755)
    for name, value in {"PATH": tmp_path, "ROS_VERSION": version, "AMENT_PREFIX_PATH": ""}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("BANDSTAND_ROS_PYTHON", raising=False)
    assert ros_1_python() == (str(tmp_path / "python3") if found else None)


@needs_ros_1
def test_an_installed_gazebo_ros_is_hidden_and_an_installed_spawner_is_not(tmp_path, monkeypatch):
    (installed := tmp_path / "noetic").mkdir()
    (installed / ".catkin").touch()
    programs = {"gazebo_ros": "gzserver", "controller_manager": "spawner"}
    for package, program in programs.items():
        for path, text in ((f"share/{package}/package.xml", manifest(package)), (f"lib/{package}/{program}", "#!")):
            (installed / path).parent.mkdir(parents=True)
            (installed / path).write_text(text)
            (installed / path).chmod(0o755)
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(installed))
    script = f"from roslib.packages import find_node\nfor each in {list(programs.items())}: print(find_node(*each)[0])"
    with in_ros_1(tmp_path, installed / "share") as launch:
        gzserver, spawner = subprocess.check_output(
            [ros_python(), "-c", script], env=launch.variables, text=True
        ).split()
    assert gzserver.startswith(launch.variables["BANDSTAND_STAND_INS"])
    assert spawner == str(installed / "lib/controller_manager/spawner")
