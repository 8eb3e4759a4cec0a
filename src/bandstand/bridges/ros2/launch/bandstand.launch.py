"""Starts bandstand in place of ``gz_sim.launch.py``, with that file's arguments and ``args`` for bandstand's own.

It runs on ROS's Python, which may not be bandstand's, so it imports nothing of bandstand.
"""

import os
import shlex
from pathlib import Path

_EMPTY = (
    "<sdf version='1.9'><world name='empty'><include><uri>model://ground_plane</uri></include>"
    "<include><uri>model://sun</uri></include></world></sdf>"
)

_WITHOUT_MEANING = (
    "-s",
    "--headless-rendering",
    "--force-version",
    "-v",
    "--verbose",
    "--render-engine",
    "--gui-config",
)
"""bandstand is always a server with no window of its own."""

_WITH_VALUE = ("--force-version", "--render-engine", "--gui-config", "--physics-engine", "--seed", "--iterations", "-z")


def command(gz_args, args=""):
    """Return the command for some arguments of ``gz sim``, or None if they ask only for its window."""
    words, world, paused, more = shlex.split(gz_args), "", True, []
    while words:
        word = words.pop(0)
        flag, equals, value = word.partition("=") if word.startswith("-") else (word, "", "")
        level = flag in ("-v", "--verbose") and words and words[0].isdigit()
        if words and not equals and (level or flag in _WITH_VALUE):
            value = words.pop(0)
        if flag == "-g":
            return None
        if flag == "-r":
            paused = False
        elif flag == "--seed":
            more += ["--seed", value]
        elif not flag.startswith("-"):
            world = word
        elif flag not in _WITHOUT_MEANING and flag.rstrip("0123456789") != "-v":
            print(f"bandstand ignores {word} in gz_args.")
    return ["bandstand", "run", _located(world), "--ros2", *(["--ros2-paused"] * paused), *more, *shlex.split(args)]


def _located(world):
    """Gazebo finds a world on its resource path, and has an empty one of its own."""
    folders = ["", *os.environ.get("GZ_SIM_RESOURCE_PATH", "").split(os.pathsep)]
    for path in (Path(folder, world) for folder in folders):
        if path.is_file():
            return str(path)
    return _EMPTY if world in ("", "empty.sdf") else world


def generate_launch_description():
    """Return the description that ``ros2 launch`` asks this file for."""
    from launch import LaunchDescription
    from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

    def start(context):
        given = context.launch_configurations
        words = command(given["gz_args"], given["args"])
        ending = {"on_exit": Shutdown()} if given["on_exit_shutdown"].lower() == "true" else {}
        return [ExecuteProcess(cmd=words, name="bandstand", output="screen", **ending)] if words else []

    return LaunchDescription(
        [
            DeclareLaunchArgument("gz_args", default_value="", description="The world, and -r to start playing."),
            DeclareLaunchArgument("args", default_value="", description="More arguments for 'bandstand run'."),
            DeclareLaunchArgument("on_exit_shutdown", default_value="false", description="End the launch with it."),
            OpaqueFunction(function=start),
        ]
    )
