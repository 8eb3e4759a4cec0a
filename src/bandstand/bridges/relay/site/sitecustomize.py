"""Has a process's rclpy nodes tell a lock-step when they next need ``/clock``. It only looks on, and changes nothing.

A node that is in ``spin`` does nothing with a tick but fire the timers that are due. So the process keeps two numbers
in a memory file, which the simulator finds under ``/proc``: how many such nodes it has, and their earliest deadline.
A node that is spun in any other way may act on every tick, and is not counted.
"""

from __future__ import annotations

import mmap
import os
import struct
import sys
from functools import wraps
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any, Callable

FILE_NAME = "bandstand-timers-{process}"
LAYOUT = struct.Struct("qq")
"""The number of nodes, and the deadline in nanoseconds of simulated time."""

NEVER = 2**63 - 1


class _TimerReport:
    """Follows rclpy's timers, executors and callbacks for jumps of time, through their public methods."""

    def __init__(self) -> None:
        from threading import RLock
        from weakref import WeakKeyDictionary, WeakSet

        from rclpy.clock import JumpHandle
        from rclpy.exceptions import InvalidHandle
        from rclpy.executors import Executor
        from rclpy.timer import Timer

        self._process, self._lock, self._destroyed = os.getpid(), RLock(), InvalidHandle
        file = os.memfd_create(FILE_NAME.format(process=self._process))
        os.ftruncate(file, LAYOUT.size)
        self._memory = mmap.mmap(file, LAYOUT.size)
        self._timers: WeakSet[Any] = WeakSet()
        self._is_in_spin: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()
        self._tick_callbacks: set[Any] = set()
        self._after(Timer, "__init__", lambda timer, **_: self._timers.add(timer))
        self._after(Timer, "reset", lambda *_, **__: None)
        self._after(JumpHandle, "__init__", self._note_jump_callback)
        self._after(JumpHandle, "unregister", self._tick_callbacks.discard)
        wait = Executor.wait_for_ready_callbacks

        @wraps(wait)
        def waiting(executor: Any, *arguments: Any, **named: Any) -> Any:
            self._update(self._is_in_spin.__setitem__, executor, _entry_into_rclpy(sys._getframe(1)) == "spin")  # noqa: SLF001
            return wait(executor, *arguments, **named)

        Executor.wait_for_ready_callbacks = waiting

    def _after(self, kind: type, name: str, note: Callable[..., object]) -> None:
        method = getattr(kind, name)

        @wraps(method)
        def noting(instance: Any, *arguments: Any, **named: Any) -> Any:
            result = method(instance, *arguments, **named)
            self._update(note, instance, **named)
            return result

        setattr(kind, name, noting)

    def _note_jump_callback(self, handle: Any, threshold: Any, **_: Any) -> None:
        """``sleep_for`` has such a callback too."""
        if threshold.min_forward is not None:
            self._tick_callbacks.add(handle)

    def _update(self, note: Callable[..., object], *arguments: Any, **named: Any) -> None:
        if os.getpid() != self._process:  # a fork shares the file
            return
        with self._lock:
            try:
                note(*arguments, **named)
                LAYOUT.pack_into(self._memory, 0, self._count_nodes(), self._deadline())
            except Exception:  # something is being destroyed, and the node must not fail for that
                LAYOUT.pack_into(self._memory, 0, 0, 0)

    def _count_nodes(self) -> int:
        nodes = (node for executor, spins in self._is_in_spin.items() if spins for node in executor.get_nodes())
        return sum(_is_simulated(node.get_clock()) and any(True for _ in node.subscriptions) for node in nodes)

    def _deadline(self) -> int:
        earliest = 0 if self._tick_callbacks else NEVER
        for timer in list(self._timers):
            try:
                if _is_simulated(timer.clock) and not timer.is_canceled():
                    earliest = min(earliest, timer.clock.now().nanoseconds + timer.time_until_next_call())
            except self._destroyed:
                self._timers.discard(timer)
        return earliest


def _is_simulated(clock: Any) -> bool:
    return bool(getattr(clock, "ros_time_is_active", False))


def _entry_into_rclpy(frame: Any) -> str:
    """Return the function of rclpy that the node's own code has called."""
    name = ""
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "rclpy":
        name, frame = frame.f_code.co_name, frame.f_back
    return name


class _RclpyFinder:
    """Starts the report once ``rclpy`` has been imported, so that other programs pay nothing."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "rclpy" or not (spec := PathFinder.find_spec(name, path)) or not spec.loader:
            return None
        load = spec.loader.exec_module

        def load_and_report(module: Any) -> None:
            load(module)
            try:  # noqa: SIM105
                _TimerReport()
            except (AttributeError, ImportError, OSError):  # such a process just gets every tick
                pass

        spec.loader.exec_module = load_and_report  # type: ignore[method-assign]
        return spec


def _run_hidden_module() -> None:
    """Let the system's or the user's own ``sitecustomize`` take this one's place."""
    here = os.path.dirname(__file__)  # noqa: PTH120 - pathlib is slow to import
    spec = PathFinder.find_spec(__name__, [each for each in sys.path if each != here])
    if spec and spec.loader:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _RclpyFinder())
    _run_hidden_module()
