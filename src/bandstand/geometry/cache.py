"""A cache on disk for results that are slow to make, under a hash of what they were made from.

An entry is the length of a JSON header, that header, and the bytes of its arrays. Callers put their own version into
the key. An entry that cannot be read or written is the same as none.
"""

import hashlib
import json
import struct
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array
from bandstand.support.errors import InputError
from bandstand.support.storage import cache_folder, read_entry, taking_turns, write_entry

_FORMAT = 1

Entry = tuple[Any, Sequence[NDArray[Any]]]
"""Anything that JSON can hold, and arrays."""


def cached(kind: str, key: Sequence[bytes], make: Callable[[], Entry], *, waiting: str = "") -> Entry:
    """Return what `make` gives, or gave before for the same `key`.

    With `waiting`, a process that finds another making the same entry says that, and waits for it.
    """
    digest = hashlib.sha256()
    for part in key:
        digest.update(struct.pack("<Q", len(part)))
        digest.update(part)
    path = cache_folder(kind, f"{digest.hexdigest()[:40]}.v{_FORMAT}")
    if (content := read_entry(path)) is not None:
        return _unpacked(content)
    with taking_turns(path, waiting) if waiting else nullcontext():
        if waiting and (content := read_entry(path)) is not None:
            return _unpacked(content)
        entry = make()
        with suppress(InputError):
            write_entry(path, _packed(entry))
    return entry


def cached_solids(
    kind: str, key: Sequence[bytes], make: Callable[[], tuple[Any, list[Array]]], *, waiting: str = ""
) -> tuple[Any, list[Array]]:
    """Do as `cached` does for a header and many small arrays of points, which are quicker to keep as one."""

    def packed() -> Entry:
        header, solids = make()
        return header, [np.concatenate([np.empty((0, 3)), *solids]), np.cumsum([*map(len, solids)], dtype=np.int64)]

    header, (points, ends) = cached(kind, key, packed, waiting=waiting)
    return header, np.split(points, ends)[:-1]


def _unpacked(data: memoryview) -> Entry:
    offset = 4 + struct.unpack_from("<I", data)[0]
    header, layouts = json.loads(bytes(data[4:offset]))
    arrays = []
    for dtype, shape, size in layouts:
        arrays.append(np.frombuffer(data[offset : offset + size], dtype).reshape(shape).copy())
        offset += size
    return header, arrays


def _packed(entry: Entry) -> bytes:
    header, arrays = entry
    text = json.dumps([header, [(array.dtype.str, array.shape, array.nbytes) for array in arrays]]).encode()
    return b"".join([struct.pack("<I", len(text)), text, *(array.tobytes() for array in arrays)])
