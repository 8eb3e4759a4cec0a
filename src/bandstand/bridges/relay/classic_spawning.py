"""What ``gazebo_ros``'s two scripts for spawning share: ROS 2's ``spawn_entity.py``, and ROS 1's ``spawn_model``."""

from __future__ import annotations

import argparse
import sys
from contextlib import suppress
from typing import Any, Callable

from .awaited_files import await_file
from .control_socket import Say, call, connect

POSE = ("x", "y", "z", "R", "P", "Y")


def parser(program: str, name_flag: str) -> tuple[argparse.ArgumentParser, Any]:
    """Return a parser of the flags that both have, and its group of those that say where the description is."""
    parser = argparse.ArgumentParser(prog=program, description="Add a model to the running simulation.")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("-file", help="An SDF or URDF file.")
    source.add_argument("-database", help="The name of a model on the search path.")
    source.add_argument("-stdin", action="store_true", help="Read the description from standard input.")
    parser.add_argument(name_flag, dest="name", required=True, help="The name that the model gets.")
    parser.add_argument("-reference_frame", default="", help="The model or link from which the pose counts.")
    parser.add_argument("-robot_namespace", default="", help="The ROS namespace of the model's plugins.")
    parser.add_argument("-gazebo_namespace", help="Not needed, since the simulator is not reached through ROS.")
    parser.add_argument("-package_to_model", action="store_true", help="Not needed: both kinds of URI are found.")
    parser.add_argument("-unpause", action="store_true", help="Let time run afterwards.")
    parser.add_argument("-wait", default="", help="Spawn only once a model of this name exists.")
    parser.add_argument("-b", action="store_true", help="Stay, and remove the model at Ctrl-C.")
    for name in POSE:
        parser.add_argument(f"-{name}", type=float, default=0.0, help="In metres or radians.")
    parser.set_defaults(timeout=None)
    return parser, source


def spawn(given: argparse.Namespace, text: str | None, say: Say, stay: Callable[[], object], **more: Any) -> int:
    """Spawn a description's `text`, or what the flags name, and return the exit status. `stay` waits for ``-b``."""
    text = sys.stdin.read() if given.stdin else text
    await_file(given.file or "", say)
    answer = call(
        connect(say, given.timeout),
        say,
        "spawn_entity",
        name=given.name,
        pose=[getattr(given, name) for name in POSE],
        frame=given.reference_frame,
        namespace=given.robot_namespace,
        unpause=given.unpause,
        after=given.wait,
        **({"file": given.file or f"model://{given.database}"} if text is None else {"text": text}),
        **more,
    )
    if given.b and not answer["status"]:
        with suppress(KeyboardInterrupt):
            stay()
        answer = call(connect(say, 0.0), say, "remove", name=given.name, world="")
    return int(answer["status"])
