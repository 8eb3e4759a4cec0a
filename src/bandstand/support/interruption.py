"""Postpones Ctrl-C, and the exceptions of callbacks, to a moment at which a simulation is consistent.

Python raises `KeyboardInterrupt` wherever the program is. While an `uninterrupted` function runs, our handler
of SIGINT only notes the signal. The program's own handler gets it when that function returns or reaches a `checkpoint`.
Changing a handler takes system calls that cost more than a step, so ours stays in place until `restore_handler`, and
passes on at once whatever comes between calls.

So that the answer is always prompt, a signal that waits is sent again and again, and the handler looks at the stack:

- The compiling of a kernel is given up if an `abandonable` function asked for it.
- A user's function is cut short if the one that `calls_back` to it has not returned for `PATIENCE`.
- A second Ctrl-C, that long after the first, is passed on wherever the program is.
"""

import _thread
import signal
import sys
import threading
import time
from _signal import getsignal  # type: ignore[import-not-found]  # the public one takes a microsecond
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from types import CodeType, FrameType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Handler = Callable[[int, FrameType | None], object]

PATIENCE = 1.0
"""In seconds."""
_LOOK_AGAIN = 0.05
_MOST_ERRORS = 5
_SIGINT = int(signal.SIGINT)
_LONG_WAITS = {
    ("numba.core.compiler", "compile_extra"),
    ("bandstand.support.storage", "taking_turns"),
    ("bandstand.support.threads", "interruptibly"),
}
_GUARD_OF_PLUGINS = "bandstand.core.plugin_errors"
_FRAGILE_MODULES = {"importlib._bootstrap", "_frozen_importlib", "llvmlite.binding.executionengine"}

_abandonable: set[CodeType] = set()
_calling_back: set[CodeType] = set()


class Postponed:
    """What waits on one thread for a consistent moment.

    Attributes:
        depth: How many `uninterrupted` calls are under way.
        due: Whether a signal or an error may be waiting.
        abandoning: Whether the exception that is on its way out gave up a long wait.
    """

    __slots__ = ("abandoning", "depth", "due", "errors", "press")

    def __init__(self) -> None:
        self.depth, self.due, self.abandoning = 0, False, False
        self.errors: list[BaseException] = []
        self.press: _Press | None = None


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.postponed = Postponed()


this_thread = _PerThread()


def uninterrupted(function: Function) -> Function:
    """Make a function run to its end before Ctrl-C is answered, or an error that it postponed is raised."""

    @wraps(function)
    def holding(*arguments: Any, **keywords: Any) -> Any:
        postponed = this_thread.postponed
        depth = postponed.depth
        if not depth and type(getsignal(_SIGINT)) is not InterruptHandler:
            _install()
        postponed.depth = depth + 1
        try:
            return function(*arguments, **keywords)
        finally:
            postponed.depth = depth
            if postponed.due and not depth:
                _release(postponed, with_signal=True)

    return cast(Function, holding)


_HOLDING = uninterrupted(print).__code__


def abandonable(function: Function) -> Function:
    """Declare that a function leaves all consistent if Ctrl-C gives up a kernel's compiling or another long wait."""
    _abandonable.add(function.__code__)
    return function


def calls_back(function: Function) -> Function:
    """Declare that a function calls users' code, and survives its being cut short."""
    _calling_back.add(function.__code__)
    return function


def checkpoint() -> None:
    """Raise what has been postponed. A signal goes on waiting a while for any outer `uninterrupted` call."""
    postponed = this_thread.postponed
    if postponed.due:
        press = postponed.press
        _release(postponed, with_signal=postponed.depth <= 1 or bool(press and press.overdue))


def postpone(error: BaseException) -> None:
    """Have an error raised at the next consistent moment, which is now if nothing `uninterrupted` is under way."""
    postponed = this_thread.postponed
    if not postponed.depth:
        raise error
    postponed.errors.append(error)
    postponed.due = True


@calls_back
def call_each(functions: Iterable[Callable[[], object]]) -> None:
    """Call all of some functions, and postpone their errors."""
    for function in functions:
        try:
            function()
        except BaseException as error:
            postpone(error)


def raise_errors(errors: list[BaseException], start: int = 0) -> None:
    """Take a list's errors out from an index on, and raise the first with notes of others. An exit goes first."""
    taken = sorted(errors[start:], key=lambda error: isinstance(error, Exception))
    del errors[start:]
    if taken:
        for other in taken[1:_MOST_ERRORS]:
            taken[0].add_note(f"At the same time, {type(other).__name__}: {other}")
        del taken[1:]
        raise taken.pop()  # a name for it here would make a cycle through its traceback


class InterruptHandler:
    """Handles SIGINT in front of a program's own handler. One that `defers` nothing keeps any other from doing so."""

    def __init__(self, handler: Handler, *, defers: bool = True) -> None:
        self.handler, self.defers = handler, defers
        self.reminded = False
        """Whether the next signal is one that a waiting press has sent."""

    def __call__(self, number: int, frame: FrameType | None) -> None:
        postponed, reminded, self.reminded = this_thread.postponed, self.reminded, False
        press = postponed.press
        if not (reminded or (self.defers and postponed.depth)):
            postponed.press = None
            self.handler(number, frame)
            return
        if press is None:
            if reminded:
                return
            press = postponed.press = _Press(self, postponed)
            postponed.due = True
        elif not reminded:
            press.count += 1
        if (press.overdue and not reminded) or press.may_break(frame):
            _pass_on(postponed, frame)


class _Press:
    """A Ctrl-C that waits, with any that have followed it."""

    def __init__(self, handler: InterruptHandler, postponed: Postponed) -> None:
        self.handler, self.count, self._postponed = handler, 1, postponed
        self._at = time.monotonic()
        self._first_seen: dict[FrameType, float] = {}
        """When each call that calls back was first seen in a user's function."""
        repeat_later(self._remind, _LOOK_AGAIN)

    @property
    def overdue(self) -> bool:
        return time.monotonic() - self._at > PATIENCE

    def may_break(self, frame: FrameType | None) -> bool:
        """Tell whether the program is in a long wait that can be given up, or in a callback that hangs."""
        if is_fragile(frame) and not self.overdue:
            return False
        foreign, now = True, time.monotonic()  # a callback in C has no frame
        for each in _stack(frame):
            if each.f_code in _abandonable and is_waiting_long(frame):
                self._postponed.abandoning = not is_fragile(frame)
                return self._postponed.abandoning
            if each.f_code in _calling_back:
                return foreign and now - self._first_seen.setdefault(each, now) > PATIENCE
            if each.f_code is _HOLDING:
                return False
            if _module(each) != _GUARD_OF_PLUGINS:
                foreign = not _module(each).startswith("bandstand.")
        return False

    def _remind(self) -> bool:
        if getsignal(_SIGINT) is self.handler and self._postponed.press is self and not self.handler.reminded:
            self.handler.reminded = True
            interrupt_main_thread()
        return self._postponed.press is self


def _release(postponed: Postponed, *, with_signal: bool) -> None:
    postponed.abandoning = False
    try:
        raise_errors(postponed.errors)
    finally:
        postponed.due = False
        if with_signal:
            _pass_on(postponed, sys._getframe(2))  # noqa: SLF001  # as `inspect.currentframe` does
        elif postponed.press:
            postponed.due = True


def _pass_on(postponed: Postponed, frame: FrameType | None) -> None:
    """Give a waiting signal to the program's handler, which may in turn call an older one of ours."""
    press, postponed.press = postponed.press, None
    if press:
        depth, postponed.depth = postponed.depth, 0
        try:
            for _ in range(press.count):
                press.handler.handler(_SIGINT, frame)
            postponed.abandoning = False
        finally:
            postponed.depth = depth


def _install() -> None:
    if _thread.get_ident() == threading.main_thread().ident and callable(handler := getsignal(_SIGINT)):
        _set_handler(InterruptHandler(handler))


def restore_handler() -> None:
    """Give SIGINT back to the program's own handler, until the next `uninterrupted` call."""
    handler = getsignal(_SIGINT)
    idle = threading.current_thread() is threading.main_thread() and not this_thread.postponed.depth
    if idle and type(handler) is InterruptHandler and handler.defers:
        _set_handler(handler.handler)


def _set_handler(handler: Handler) -> None:
    """Change Python's handler, and keep any that a library in C, such as rclpy, has put in front of Python's."""
    if sys.platform == "win32":
        signal.signal(_SIGINT, handler)
        return
    import ctypes

    sigaction, in_front = ctypes.pythonapi.sigaction, ctypes.create_string_buffer(512)  # room for any system's struct
    failed = sigaction(_SIGINT, None, in_front)
    try:
        signal.signal(_SIGINT, handler)
    finally:
        if not failed:
            sigaction(_SIGINT, in_front, None)


def repeat_later(action: Callable[[], object], period: float) -> None:
    """Call a function after each period, in seconds, until it returns nothing true.

    It avoids `Thread`, whose locks the interrupted code may hold.
    """

    def repeat() -> None:
        time.sleep(period)
        while action():
            time.sleep(period)

    _thread.start_new_thread(repeat, ())


def interrupt_main_thread() -> None:
    """Send SIGINT to the main thread, which also ends any wait that it is in."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def is_waiting_long(frame: FrameType | None) -> bool:
    """Tell whether a stack is compiling a kernel, or waiting for another process or a library's long call."""
    return any((_module(each), each.f_code.co_name) in _LONG_WAITS for each in _stack(frame))


def is_fragile(frame: FrameType | None) -> bool:
    """Tell whether a stack is in an import or a callback from C, which would change or swallow an exception."""
    return any(_module(each) in _FRAGILE_MODULES for each in _stack(frame))


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))
