"""Ends a stand-in whose launch has been killed, so that it does not meet the next launch. It works on Linux."""

from __future__ import annotations

import os
import re
import signal
import threading
from pathlib import Path

_LAUNCHERS = re.compile(rb"(^|[/\0])(ros2\0launch|roslaunch)\0")
_LOOK_PERIOD = 0.5


def end_with_the_launch() -> None:
    """If ``ros2 launch`` or ``roslaunch`` has started this process, send it SIGTERM once that has gone.

    A shell may well leave a simulator running in the background, so no other parent is watched.
    """
    parent = os.getppid()
    try:
        command = Path(f"/proc/{parent}/cmdline").read_bytes()
    except OSError:
        return
    if _LAUNCHERS.search(command):
        threading.Thread(target=_watch, args=(parent,), name="bandstand launch watcher", daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        threading.Event().wait(_LOOK_PERIOD)  # a lock-step takes a thread in `sleep` for one with work to do
    os.kill(os.getpid(), signal.SIGTERM)
