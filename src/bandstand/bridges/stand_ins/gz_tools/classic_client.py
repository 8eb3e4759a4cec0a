"""The command lines of Gazebo Classic's own ``gz model``, ``gz world`` and ``gz physics``."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from bandstand.bridges.relay.control_socket import Say, call, connect

CLASSIC_TOOLS = ("world", "physics")
"""Those that gz-sim lacks. Both Gazebos have a ``gz model``."""

POSE = ("x", "y", "z", "R", "P", "Y")
PROGRAM = "gz of Classic"

_MODEL_FLAGS = ("-d", "--delete", "-f", "--spawn", "-w", "--world", "--model-name", "--pose-", *(f"-{x}" for x in POSE))
_PATIENCE = 10.0


def is_classic(words: Sequence[str]) -> bool:
    """Whether a command line, such as ``gz model -m box -d``, can only be Classic's."""
    flags = any(word.startswith(_MODEL_FLAGS) for word in words[2:])
    return words[1] in CLASSIC_TOOLS or (words[1] == "model" and flags)


def run_classic(words: Sequence[str], say: Say) -> int:
    """Pass a command line on to the simulator, show its answer through `say`, and return the exit status."""
    parser = ArgumentParser(" ".join(words[:2]), description="bandstand stands in for this tool of Gazebo Classic's.")
    add = parser.add_argument
    add("--verbose", action="store_true", help="Has no effect.")
    add("-w", "--world-name", help="The world that must be running.")
    if words[1] == "model":
        add("-m", "--model-name", required=True, help="The model.")
        add("-d", "--delete", action="store_true", help="Delete it.")
        add("-f", "--spawn-file", help="Spawn it from this file.")
        add("-s", "--spawn-string", action="store_true", help="Spawn it from the standard input.")
        add("-p", "--pose", action="store_true", help="Print its x, y, z, roll, pitch and yaw.")
        for name in POSE:
            add(f"-{name}", f"--pose-{name}", type=float, help="Part of its new pose. What is left out is zero.")
    elif words[1] == "world":
        add("-p", "--pause", choices=("0", "1", "false", "true"), help="Pause, or go on.")
        add("-s", "--step", action="store_true", help="Pause, and take one step.")
        add("-m", "--multi-step", type=int, help="Pause, and take this many steps.")
        add("-r", "--reset-all", action="store_true", help="Put the models and the clock back.")
        add("-o", "--reset-models", action="store_true", help="Put the models back.")
    else:
        add("-g", "--gravity", help="In m/s², as in 0,0,-9.8.")
        add("-u", "--update-rate", type=float, help="Steps a wall second, or 0 for as fast as possible.")
        add("-s", "--step-size", type=float, help="It must be the world's own, in seconds.")
    options = vars(parser.parse_args(words[2:]))
    if all(value is None or value is False for value in options.values()):
        parser.error("there is nothing to do")
    text = sys.stdin.read() if options.get("spawn_string") else ""
    return int(call(connect(say, _PATIENCE), say, PROGRAM, tool=words[1], text=text, **options)["status"])
