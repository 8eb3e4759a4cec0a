"""Measures wall time without the compiling and loading of kernels, which a process does only once."""

from time import perf_counter
from typing import Any, Self

_LOCK_EVENT = "numba:compiler_lock"


class Stopwatch:
    """Counts wall seconds in a ``with`` block, and stands still while Numba works on a kernel."""

    def __init__(self) -> None:
        self._spent, self._since, self._pauses = 0.0, perf_counter(), 0

    @property
    def seconds(self) -> float:
        """The wall seconds that have been counted so far."""
        return self._spent + (0.0 if self._pauses else perf_counter() - self._since)

    def notify(self, event: Any) -> None:
        """Numba calls this as it takes and releases its compiler's lock."""
        if event.is_start:
            self._spent, self._pauses = self.seconds, self._pauses + 1
            if self._pauses == 1:
                self.switched(running=False)
        elif self._pauses:
            self._since, self._pauses = perf_counter(), self._pauses - 1
            if not self._pauses:
                self.switched(running=True)

    def switched(self, *, running: bool) -> None:
        """Runs when it stops and when it goes on, for a subclass."""

    def __enter__(self) -> Self:
        from numba.core import event

        event.Listener.register(Stopwatch)
        event.register(_LOCK_EVENT, self)
        self._since = perf_counter()
        return self

    def __exit__(self, *exception: object) -> None:
        from numba.core import event

        event.unregister(_LOCK_EVENT, self)
