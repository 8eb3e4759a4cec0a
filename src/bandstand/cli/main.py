"""The ``bandstand`` command: its list of commands, and its exit status."""

import errno
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from bandstand import __version__
from bandstand.cli import interrupts
from bandstand.support.errors import Error, InputError
from bandstand.support.file_guard import guarding_files

if TYPE_CHECKING:
    from cyclopts import App

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_JUDGING = ("check", "compare", "grasp", "test", "sweep", "calibrate", "doctor")
"""The commands whose status is a verdict. One that is cut off before it gives its own has not passed."""

_PASSING_ON = ("exec", "env")
"""The commands whose words are another program's, and must not be parsed here."""

COMMANDS = {
    "demo": "Drive the bundled rover round a room, and save a picture of what happened.",
    "run": "Simulate a world or a robot.",
    "exec": "Run a command, such as an unedited ros2 launch, with bandstand in Gazebo's place.",
    "env": "Print the exports that put bandstand in Gazebo's place in this shell.",
    "doctor": "Say why ROS 2 nodes and the simulator do not see each other.",
    "check": "Show what is in a file, what will run, and its findings.",
    "convert": "Write a world or a robot as SDF, URDF or MJCF.",
    "plot": "Draw fields of a recording over time, or paths from above, or export them as CSV.",
    "replay": "Play a recording in the browser, or write it as one HTML file.",
    "compare": "Measure how far a simulated log is from a real one.",
    "noise": "Measure a sensor's noise from a log of it at rest, as SDF noise parameters.",
    "map": "Make an occupancy map from a world's geometry, from a run or from a recording.",
    "render": "Save a picture, a GIF or a video of a world or a robot.",
    "grasp": "Pick an object up again and again, and report how it moves in the grip.",
    "test": "Run scenarios in parallel, and say which meet their expectations.",
    "sweep": "Run a scenario over a grid or random draws, and report what matters to its success.",
    "calibrate": "Fit a model to logs of the real robot, and check it on runs that the fit never saw.",
    "dataset": "Render randomised scenes as RGB, depth, masks, boxes and poses, in COCO format.",
    "matlab": "Print the folder of the client for MATLAB, Simulink and Octave.",
    "launchfile": "Print the path of a ROS 2 launch file that starts 'run --ros2', for a project without Gazebo.",
    "spawn": "Add a model to a simulation that runs with --ros2.",
}
"""Each is the function of that name in the module of that name, which is imported only when it runs."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. It returns None when done, or an exit status."""
    try:
        with interrupts.handling():
            return _dispatch(arguments)
    except KeyboardInterrupt:
        _say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # whatever read the output, such as `head`, has had enough
        command = next(iter(sys.argv[1:] if arguments is None else arguments), "")
        return FAILED if command in _JUDGING else DONE
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        _say(f"error: cannot write {error.filename or 'the output'}: {os.strerror(error.errno)}.")
        return BAD_INPUT


def _say(message: str) -> None:
    with suppress(OSError):
        print(message, file=sys.stderr)


def application() -> "App":
    """Return the parser of the whole command line."""
    from cyclopts import App, Parameter

    app = App(
        name="bandstand",
        help="Run Gazebo worlds and URDF robots, unchanged, with no ROS, GPU or display.",
        version=__version__,
        default_parameter=Parameter(negative=(), json_dict=False, json_list=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"bandstand.cli.{name}:{name}", name=name, help=summary, sort_key=order)
    return app


def _pass_on(command: str, words: Sequence[str]) -> int:
    try:
        resolve_name(f"bandstand.cli.{command}:{command}")(*words)
    except InputError as error:
        _say(f"error: {error}")
        return BAD_INPUT
    return DONE


def _dispatch(arguments: Sequence[str] | None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    if command in _PASSING_ON and rest[:1] not in (["--help"], ["-h"]):
        return _pass_on(command, rest)
    from cyclopts import CycloptsError

    from bandstand.cli import output

    if command == "spawn" and "--ros-args" in rest:  # as a launch file's Node adds them
        from bandstand.bridges.stand_ins.arguments import split_ros_arguments

        plain, ros = split_ros_arguments(rest)
        arguments = [command, *plain, f"--ros-arguments={shlex.join(ros)}"]
    app, words = application(), {command, *rest}
    json = "--json" in words and words.isdisjoint(("--help", "-h", "--schema"))
    try:
        with guarding_files(), output.showing_warnings(), output.only_json() if json else nullcontext():
            status = app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        output.error(f"{error} See 'bandstand {' '.join((*(error.command_chain or ()), '--help'))}'.")
        return BAD_INPUT
    except Error as error:
        output.error(str(error))
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    sys.stdout.flush()
    return int(status or DONE)
