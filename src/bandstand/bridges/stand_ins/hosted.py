"""What the stand-in for Gazebo's server does when a `Host` simulates in its place. It imports no simulator."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path

from bandstand.bridges.relay.control_socket import UnreachableError, call, to_terminal, try_connecting

HOST = "BANDSTAND_HOST"
"""The variable that holds the socket of the host, if there is one."""

PROGRAM = "server"


def hand_over(words: Sequence[str]) -> int:
    """Give the host a command line and this environment, stay for as long as it simulates, and return the status."""
    if not (stream := try_connecting(Path(os.environ[HOST]))):
        raise UnreachableError("the test that started this launch has ended.")
    try:
        return int(call(stream, to_terminal, PROGRAM, words=list(words), environment=dict(os.environ))["status"])
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launch passes on a Ctrl-C that has come already
