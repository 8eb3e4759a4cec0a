"""Where the stand-ins for ``gz``, ``ign``, ``gazebo``, ``gzserver`` and ``gzclient`` start.

python -m bandstand.cli.stand_in PROGRAM ARGUMENTS…

Scripts call ``gz topic`` and its like many times, so those import only the control socket.
"""

import os
import shlex
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bandstand import __version__
from bandstand.bridges.relay.control_socket import UnreachableError, call, connect, to_terminal
from bandstand.bridges.stand_ins.gz_tools.client import TOOLS, run_tool
from bandstand.bridges.stand_ins.hosted import HOST, hand_over

_SIMULATING = {"gz": "sim", "ign": "gazebo"}


def start(words: Sequence[str]) -> int:
    """Run one of Gazebo's command lines, and return its exit status."""
    program, tool = words[0], words[1] if len(words) > 1 else ""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        if program not in _SIMULATING or tool == _SIMULATING[program]:
            return _simulate(words)
        if tool in TOOLS:
            return run_tool(words, to_terminal)
        if tool == "sdf" and len(words) == 4 and words[2] in ("-k", "--check", "-p", "--print"):
            from bandstand.cli.gz_sdf import gz_sdf

            return gz_sdf(words[3], printing=words[2] in ("-p", "--print"))
        return _pass_on(words)
    except KeyboardInterrupt:
        return 0
    except BrokenPipeError:  # as in `gz topic -e | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except UnreachableError as error:
        to_terminal("error", str(error))
        return 1


def _simulate(words: Sequence[str]) -> int:
    from bandstand.bridges.relay.orphans import end_with_the_launch
    from bandstand.bridges.stand_ins.arguments import read_command
    from bandstand.bridges.stand_ins.prefix import RUN_OPTIONS
    from bandstand.bridges.stand_ins.resources import add_exported_paths, find_world
    from bandstand.cli.process import run_as_process
    from bandstand.support.errors import InputError

    end_with_the_launch()
    try:
        command = read_command(words)
        if command.version:
            print(_version(command.release, bare="--versions" in words))
            return 0
        if not command.server:
            return _keep_window_open()
        if os.environ.get(HOST):
            return hand_over(words)
        add_exported_paths()
        world = find_world(command.world, command.gazebo)
    except InputError as error:
        to_terminal("error", str(error))
        return 2
    options = shlex.split(os.environ.get(RUN_OPTIONS, ""))
    if not any(option.partition("=")[0] == "--gazebo" for option in options):
        options.append(f"--gazebo={command.release}")
    sys.argv[1:] = ["run", *options, f"--stand-in={shlex.join(words)}", "--", world]
    return run_as_process()


def _version(release: str, *, bare: bool) -> str:
    from bandstand.scene.dialect import GZ_SIM_RELEASES

    major = GZ_SIM_RELEASES.get(release, 11)
    title = "Gazebo multi-robot simulator" if release == "classic" else "Gazebo Sim"
    return f"{major}.0.0" if bare else f"{title}, version {major}.0.0\nbandstand {__version__} stands in for it."


def _keep_window_open() -> int:
    """Have each simulator that comes show its viewer, for as long as this program runs."""
    while True:
        stream = connect(to_terminal)
        with suppress(UnreachableError):
            return int(call(stream, to_terminal, "window")["status"])


def _pass_on(words: Sequence[str]) -> int:
    """Leave a tool that has no stand-in, such as ``gz fuel``, to the real program."""
    own = Path(os.environ.get("BANDSTAND_STAND_INS", ""), "bin")
    folders = [each for each in os.get_exec_path() if Path(each) != own]
    if real := shutil.which(words[0], path=os.pathsep.join(folders)):
        os.execv(real, list(words))
    asked = " ".join(words[:2])
    known = f"sim, {', '.join(TOOLS)}, sdf -k and sdf -p"
    to_terminal("error", f"'{asked}' has no stand-in, and Gazebo is not installed. bandstand stands in for {known}.")
    return 2


if __name__ == "__main__":
    raise SystemExit(start(sys.argv[1:]))
