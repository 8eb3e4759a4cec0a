"""Runs the command line as a whole process, which survives closed streams and ends quietly."""

import atexit
import io
import os
import signal
import sys
from typing import TextIO

from bandstand.bridges.relay.real_time import keep_real_time
from bandstand.cli import interrupts


def run_as_process() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    keep_real_time()
    with interrupts.handling(afterwards=_end_at_the_next):
        from bandstand.cli.main import main

        sys.stdout, sys.stderr = _usable(sys.stdout), _usable(sys.stderr)
        status = main()
        was_interrupted = interrupts.arrived()
    _settle(sys.stdout)
    _settle(sys.stderr)
    if was_interrupted:  # a thread may be in the middle of a library's call, which Python would wait for or crash
        atexit._run_exitfuncs()  # noqa: SLF001  # Python has no public way to run them before `os._exit`
        _settle(sys.stdout)
        os._exit(status)
    return status


def _usable(stream: TextIO | None) -> TextIO:
    """Stand in for a stream that is closed, and let one whose encoding lacks a character write its code instead."""
    if stream is None:
        return open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123
    if isinstance(stream, io.TextIOWrapper) and (stream.errors == "strict" or stream.encoding != "utf-8"):
        stream.reconfigure(errors="backslashreplace")
    return stream


def _settle(stream: TextIO) -> None:
    """Write what is left, or drop it if the pipe is closed or the disk full. Python would try again, and complain."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _end_at_the_next(number: int, _: object) -> None:
    """The work is done, so let Python tidy up, unless the signal comes again."""
    signal.signal(number, signal.SIG_DFL)
