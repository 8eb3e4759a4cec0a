"""Starts ``bandstand run --ros2``, with the arguments of ``gz_sim.launch.py`` and ``args`` for bandstand's own.

It runs on ROS's Python, which may not be bandstand's, so it imports nothing of bandstand.
"""

import shlex


def command(gz_args, args=""):
    """Return the command for some arguments of ``gz sim``, or None if they ask only for its window."""
    words = shlex.split(gz_args)
    if "-g" in words and "-s" not in words:
        return None
    return ["bandstand", "exec", "--ros2", *shlex.split(args), "--", "gz", "sim", "-s", *words]


def generate_launch_description():
    """Return the description that ``ros2 launch`` asks this file for."""
    from launch import LaunchDescription
    from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

    def start(context):
        given = context.launch_configurations
        words = command(given["gz_args"] or given.get("ign_args", ""), given["args"])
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
