"""Limits a trial's wall time, without counting loading or the compiling of kernels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from bandstand.support.stopwatch import Stopwatch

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


class _TrialStopwatch(Stopwatch):
    """Tells the listeners how long is left, whenever it stops or goes on."""

    def __init__(self, limit: float, last_words: Any) -> None:
        super().__init__()
        self._limit, self._last_words = limit, last_words
        self._tell(limit)

    def switched(self, *, running: bool) -> None:
        self._tell(self._limit - self.seconds if running else PREPARING_SECONDS)

    def _tell(self, seconds_left: float) -> None:
        for listener in listeners:
            listener(Deadline(seconds_left, self._limit, self._last_words))


@contextmanager
def time_limit(seconds: float, last_words: Any = None) -> Iterator[Stopwatch]:
    """In a worker, have the rest of the trial stopped after so many wall seconds, whatever the pool's own limit."""
    with _TrialStopwatch(seconds, last_words) as stopwatch:
        yield stopwatch
