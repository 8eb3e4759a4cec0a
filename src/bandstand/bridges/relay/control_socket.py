"""Where a simulator's control socket is, and how a program calls on it.

The sockets lie in a folder that only their user can enter. Gazebo's own variables keep simulators apart, and so does
a network namespace, as it would for Gazebo.
"""

from __future__ import annotations

import hashlib
import json
import os
import socket
import stat
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator

from .stream import Stream
from .surroundings import network, partition

Say = Callable[[str, str], object]
"""Takes a level (``out``, ``info``, ``warning`` or ``error``) and a text."""

_RETRY = 0.05
_REMINDER = 10.0


class UnreachableError(Exception):
    """No simulator answers, or its folder is not safe."""


def folder() -> Path:
    """Return this user's folder of sockets, made if need be."""
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    path = Path(runtime if runtime and os.access(runtime, os.W_OK) else "/tmp", f"bandstand-{os.getuid()}")
    try:
        path.mkdir(mode=0o700, exist_ok=True)
        found = path.lstat()
    except OSError as error:
        raise UnreachableError(f"cannot make {path}: {error.strerror}. Set XDG_RUNTIME_DIR.") from None
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise UnreachableError(f"{path} must be a folder that only you can enter. Remove it, or set XDG_RUNTIME_DIR.")
    return path


def address() -> Path:
    """Return the socket of the simulator that stands in for Gazebo in this environment."""
    key = repr((partition(os.environ), network()))
    return folder() / f"gazebo-{hashlib.sha256(key.encode()).hexdigest()[:12]}.socket"


def stand_in_path(program: str) -> str:
    """Return the stand-in for one of Gazebo's programs, which a launch file that sets ``PATH`` may have hidden."""
    prefix = os.environ.get("BANDSTAND_STAND_INS")
    return str(Path(prefix, "bin", program)) if prefix else program


def try_connecting(path: Path, patience: float | None = None) -> Stream | None:
    """Return a connection, or None if nothing listens there. It is lost after `patience` seconds of silence."""
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(patience)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        return None
    return Stream(connection)


def connect(say: Say, timeout: float | None = None) -> Stream:
    """Wait for the simulator, for some wall seconds or for ever, and say so now and then."""
    path, began = address(), time.monotonic()
    reminder = began + _REMINDER
    while True:
        stream = try_connecting(path)
        if stream:
            return stream
        if timeout is not None and time.monotonic() >= began + timeout:
            raise UnreachableError(
                "no simulator is running. Start one under bandstand's stand-ins, with the same GZ_PARTITION and "
                "GAZEBO_MASTER_URI as here."
            )
        if time.monotonic() > reminder:
            reminder += 6 * _REMINDER
            say("info", "Waiting for the simulator. If it is running, 'bandstand doctor' says why it is not found.")
        time.sleep(_RETRY)


def introduce(stream: Stream, program: str, **fields: Any) -> None:
    """Send the first frame, which says which program this is, and what it wants."""
    stream.tell(program=program, folder=str(Path.cwd()), **fields)


def call(stream: Stream, say: Say, program: str, **fields: Any) -> dict[str, Any]:
    """Make a request, pass on what the simulator says, and return its last answer, which has the exit ``status``."""
    with closing(stream):
        with _while_it_runs():
            introduce(stream, program, **fields)
        while True:
            with _while_it_runs():
                answer: dict[str, Any] = json.loads(stream.receive()[2])
            if answer["order"] == "exit":
                return answer
            say(answer["level"], answer["text"])


@contextmanager
def _while_it_runs() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise UnreachableError("the simulator has ended.") from None


def to_terminal(level: str, text: str) -> None:
    """Print a result as it is, and all else on standard error."""
    if level == "out":
        print(text, end="", flush=True)
    else:
        print(text if level == "info" else f"{level}: {text}", file=sys.stderr, flush=True)
