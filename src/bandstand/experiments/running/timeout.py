"""Limits a trial's wall time, without counting loading or the compiling of kernels."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

PREPARING_SECONDS = 900.0
"""What loading or compiling may take. After an install, every kernel is still to be compiled."""


class Deadline(NamedTuple):
    """A worker's word to its parent, in the middle of a trial."""

    seconds_left: float
    limit: float
    last_words: Any
    """The outcome's value, if the trial hangs or kills its worker."""


listeners: list[Callable[[Deadline], None]] = []
"""Empty, except in a worker."""


class Stopwatch:
    """Counts wall seconds, except while Numba compiles or loads a kernel."""

    def __init__(self, limit: float, last_words: Any) -> None:
        self._limit, self._last_words = limit, last_words
        self._spent, self._since, self._pauses = 0.0, time.perf_counter(), 0
        self._tell(limit)

    @property
    def seconds(self) -> float:
        """The wall seconds that have been counted so far."""
        return self._spent + time.perf_counter() - self._since

    def notify(self, event: Any) -> None:
        """Numba calls this as it takes and releases its compiler's lock."""
        if event.is_start:
            self._pause()
        else:
            self._resume()

    def _pause(self) -> None:
        self._pauses += 1
        if self._pauses == 1:
            self._spent = self.seconds
            self._tell(PREPARING_SECONDS)

    def _resume(self) -> None:
        self._pauses -= 1
        if not self._pauses:
            self._since = time.perf_counter()
            self._tell(self._limit - self._spent)

    def _tell(self, seconds_left: float) -> None:
        for listener in listeners:
            listener(Deadline(seconds_left, self._limit, self._last_words))


@contextmanager
def time_limit(seconds: float, last_words: Any = None) -> Iterator[Stopwatch]:
    """In a worker, have the rest of the trial stopped after so many wall seconds, whatever the pool's own limit."""
    from numba.core import event

    event.Listener.register(Stopwatch)
    with event.install_listener("numba:compiler_lock", stopwatch := Stopwatch(seconds, last_words)):
        yield stopwatch
