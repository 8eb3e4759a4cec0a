"""``bandstand exec``: runs one command with the stand-ins in Gazebo's place."""

import os
import signal
from contextlib import ExitStack

from bandstand.bridges.stand_ins.prefix import LAUNCHER
from bandstand.cli.env import stand_in_environment
from bandstand.support.errors import InputError


def exec(*words: str) -> None:
    """Run a command with bandstand in Gazebo's place: bandstand exec [OPTIONS] -- ros2 launch my_robot sim.launch.py

    Args:
        words: Any options of 'bandstand run', such as --rate 2 or --record run.mcap, then --, and then the command.
    """
    options, command = words[:0], words
    if words and words[0].startswith("-"):
        split = words.index("--") if "--" in words else len(words)
        options, command = words[:split], words[split + 1 :]
    if not command:
        raise InputError(
            "say what to run, after --. For instance: bandstand exec -- ros2 launch my_robot sim.launch.py"
        )
    variables = os.environ | stand_in_environment(options) | {LAUNCHER: str(os.getpid())}
    opened = ExitStack()  # what it holds stays open in the command
    if "--pace-nodes" in options:
        from bandstand.bridges.node_clocks import share_clock

        variables |= opened.enter_context(share_clock(variables))
    elif "--wait-for-nodes" in options:
        from bandstand.bridges.node_timers import reporting_timers

        variables |= reporting_timers(variables)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores, and the command would too
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, variables)
    except OSError as error:
        remedy = " Source ROS's setup file first." if command[0] in ("ros2", "roslaunch", "rosrun") else ""
        raise InputError(f"cannot run {command[0]}: {error.strerror}.{remedy}") from None
