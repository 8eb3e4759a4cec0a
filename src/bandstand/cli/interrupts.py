"""Ctrl-C and SIGTERM, at any moment of a command.

The first becomes a `KeyboardInterrupt`, or during a run a request to stop. A second is a `KeyboardInterrupt`.
Python raises that wherever the program happens to be. An import would turn it into another error, and a finaliser or a
callback from C would print it and carry on, so there it is put off for a moment.
"""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from bandstand.support.interruption import (
    InterruptHandler,
    interrupt_main_thread,
    is_fragile,
    is_waiting_long,
    repeat_later,
)

_MOMENT = 0.01
_LONGEST_DELAY = 20.0
"""In seconds. A user's module may do all its work while it is imported."""
_PASSING_ON = 3.0
"""The seconds that a launcher may take to pass a signal on. After 5, ``ros2 launch`` sends SIGTERM."""


class CompilingAbandoned(KeyboardInterrupt):
    """Comes with a request to stop, where that would otherwise wait for a kernel to be compiled."""


class _Handler:
    def __init__(self) -> None:
        self.count = 0
        self.request_stop: Callable[[], None] | None = None
        self.repeats_within = 0.0
        self._first_at = 0.0
        self._echoes = 0
        self.undo = ExitStack()
        self._usual_hook = sys.unraisablehook

    def on_signal(self, _: int, frame: FrameType | None) -> None:
        if self._echoes:
            self._echoes -= 1
        elif self.count and time.monotonic() < self._first_at + self.repeats_within:
            return
        else:
            self.count += 1
            self._first_at = self._first_at or time.monotonic()
        if self.count > 1:
            raise KeyboardInterrupt
        if self.request_stop:
            self.request_stop()
            self._forbid_compiling()
            if not is_waiting_long(frame):
                return
        if is_fragile(frame) and time.monotonic() < self._first_at + _LONGEST_DELAY:
            self._echo()
        else:
            raise CompilingAbandoned if self.request_stop else KeyboardInterrupt

    def on_unraisable(self, unraisable: Any) -> None:
        if issubclass(unraisable.exc_type, KeyboardInterrupt):
            self._echo()
        elif not self.count:  # after an interrupt, half-made objects fail to tidy up
            self._usual_hook(unraisable)

    def _forbid_compiling(self) -> None:
        """Let no kernel start to compile, since the steps before a stop could need a minute's worth."""
        event: Any = sys.modules.get("numba.core.event")
        if not hasattr(event, "install_listener"):  # Numba is not in use, or not wholly imported
            return

        def refuse(*_: object) -> None:
            raise CompilingAbandoned

        listener = type("Refusal", (event.Listener,), {"on_start": refuse, "on_end": lambda *_: None})()
        self.undo.enter_context(event.install_listener("numba:compile", listener))

    def _echo(self) -> None:
        """Have the signal come again."""

        def send() -> None:
            if _handler is self:
                self._echoes += 1
                interrupt_main_thread()

        repeat_later(send, _MOMENT)


_handler: _Handler | None = None


def arrived() -> bool:
    """Tell whether Ctrl-C or SIGTERM has come since `handling` began."""
    return _handler is not None and _handler.count > 0


def expect_repeats() -> None:
    """Take the signals that soon follow the first for the same one.

    A Ctrl-C that is sent to a whole process group comes twice to what ``ros2 launch`` has started, which passes it on.
    """
    if _handler:
        _handler.repeats_within = _PASSING_ON


@contextmanager
def handling(afterwards: Callable[[int, object], None] | None = None) -> Iterator[None]:
    """Answer the signals in a block, and leave them to `afterwards` or as they were.

    Any error that follows one is taken for its doing, and becomes a `KeyboardInterrupt`.
    """
    global _handler
    with ExitStack() as undo:
        if _handler is None and threading.current_thread() is threading.main_thread():
            _handler = _Handler()
            undo.push(_handler.undo)
            undo.callback(_forget, sys.unraisablehook)
            sys.unraisablehook = _handler.on_unraisable
            for number in (signal.SIGINT, signal.SIGTERM):
                earlier = signal.signal(number, InterruptHandler(_handler.on_signal, defers=False))
                undo.callback(signal.signal, number, afterwards or earlier)
        try:
            yield
        except Exception as error:
            if arrived():
                raise KeyboardInterrupt from error
            raise


@contextmanager
def asking(request_stop: Callable[[], None]) -> Iterator[bool]:
    """Answer the first signal in a block by calling a function. It yields whether no outer block does so already."""
    with handling():
        handler = _handler or _Handler()
        earlier, handler.request_stop = handler.request_stop, request_stop
        try:
            yield earlier is None
        finally:
            handler.request_stop = earlier


def _forget(hook: Callable[[Any], object]) -> None:
    global _handler
    _handler, sys.unraisablehook = None, hook
