"""Waits for a world or a model that another process of the launch is still writing.

Nav2's launch files, among others, start ``xacro -o FILE`` and Gazebo at the same moment. They work because Gazebo is
slow to start.
"""

from __future__ import annotations

import os
import re
import time
from pathlib import Path

from .control_socket import Say

PATIENCE = 10.0
"""The wall seconds for which a file may be missing, or unfinished and untouched."""

_RETRY = 0.05
_QUIET = 1.0
"""The wall seconds after which the wait is announced."""

_ENDING = re.compile(rb"</\s*(sdf|robot|gazebo|mujoco)\s*>")
_TAIL = 2**16


def await_file(name: str, say: Say) -> None:
    """Return once the file at an absolute path is whole, or nobody seems to be writing it. Other names never wait."""
    began, announced = time.time(), False
    while os.path.isabs(name) and _may_be_coming(Path(name), began):  # noqa: PTH117
        if not announced and time.time() > began + _QUIET:
            announced = True
            say("info", f"Waiting up to {PATIENCE:g} s for {name}, in case another process is writing it.")
        time.sleep(_RETRY)


def _may_be_coming(path: Path, began: float) -> bool:
    try:
        if not path.exists():
            return time.time() < began + PATIENCE and os.access(path.parent, os.W_OK)
        found = path.stat()
        if not path.is_file() or abs(time.time() - found.st_mtime) > PATIENCE:
            return False
        with path.open("rb") as file:
            file.seek(max(0, found.st_size - _TAIL))
            return not _ENDING.search(file.read())
    except OSError:
        return False
