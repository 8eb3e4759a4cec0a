"""A cache in memory that keeps results until their files change, or room runs out."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, TypeVar

from bandstand.support.file_guard import note_inputs

Value = TypeVar("Value")
_Stamp = tuple[int, ...]
Watch = Callable[[Path], None]
"""Declares that the result being made depends on a file."""

_ENTRY_BYTES = 2048


class Memo(Generic[Value]):
    """Holds up to `capacity` bytes, as `size` counts them, and always the latest value. The least used go first."""

    def __init__(self, capacity: int, size: Callable[[Value], int]) -> None:
        self._capacity, self._size = capacity, size
        self._held = 0
        self._entries: OrderedDict[Hashable, tuple[Value, dict[Path, _Stamp], int]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[Watch], Value]) -> Value:
        """Return the value for `key`, from `make` unless it is held and its files are unchanged.

        `make` is given a function, which it calls with each file that the value depends on.
        """
        with self._lock:
            if entry := self._entries.get(key):
                value, stamps, size = entry
                if all(_stamp(path) == stamp for path, stamp in stamps.items()):
                    self._entries.move_to_end(key)
                    note_inputs(stamps)
                    return value
                del self._entries[key]
                self._held -= size
            watched: dict[Path, _Stamp] = {}
            value = make(lambda path: watched.update({path: _stamp(path)}))
            size = self._size(value) + _ENTRY_BYTES
            self._entries[key] = (value, watched, size)
            self._held += size
            while self._held > self._capacity and len(self._entries) > 1:
                self._held -= self._entries.popitem(last=False)[1][2]
            return value


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
