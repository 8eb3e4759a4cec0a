"""Where caches live, how processes share them, and how files are written whole or not at all."""

import hashlib
import logging
import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import platformdirs

from bandstand.support import file_guard
from bandstand.support.errors import InputError
from bandstand.support.phrases import in_words

_PATIENCE = 600.0
"""The seconds for which a process waits for another to make a cache entry. The other may have been suspended."""

_LONGEST_STEM = 40
"""How much of a name a scratch file repeats, so that it is not too long where the name itself is not."""


def cache_folder(*parts: str) -> Path:
    """Return a folder under ``BANDSTAND_CACHE`` or the user's cache folder. It may not exist, or be writable."""
    return Path(os.environ.get("BANDSTAND_CACHE") or platformdirs.user_cache_dir("bandstand"), *parts)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Return a full path without ``..`` that keeps its symbolic links, as a ROS install space needs."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def require_ending(path: Path, endings: Sequence[str]) -> None:
    """Refuse an output whose name does not tell one of the formats that can be written."""
    if path.suffix.lower() not in endings:
        raise InputError(f"cannot tell a format from the name {path.name!r}. End it in {in_words(endings, 'or')}.")


def unreadable(path: object, error: OSError) -> InputError:
    """Return the error for a file that cannot be read, with the system's reason."""
    return InputError(f"cannot read {path}: {error.strerror or error}.")


def unwritable(path: object, error: OSError) -> InputError:
    """Return the error for a file that cannot be written, with the system's reason."""
    return InputError(f"cannot write {path}: {error.strerror or error}.")


def exists_already(path: object) -> InputError:
    """Return the error for an output that would replace a file."""
    return InputError(f"{path} exists already. Choose another name, or replace it with --force.")


def reserve_outputs(paths: Iterable[Path], *, force: bool) -> None:
    """Before a job's work, refuse outputs that are its inputs or each other, that cannot be written, or that exist.

    With `force`, they may exist.
    """
    file_guard.reserve(paths := list(paths))
    for path in paths:
        _require_writable(path)
        if not force and os.path.lexists(path):
            raise exists_already(path)


def _require_writable(path: Path) -> None:
    """The functions of `os.path`, unlike the methods of a path, take a name that is too long."""
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
        kind = "a folder" if path.is_dir() else "a device or a pipe"
        raise InputError(f"cannot write {path}, which is {kind}. Name a file.")
    folder = next((each for each in path.parents if os.path.exists(each)), None)  # noqa: PTH110
    if folder and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: {folder} is {'read-only' if folder.is_dir() else 'not a folder'}.")


_waiting: ContextVar[dict[Path, Path | None] | None] = ContextVar("waiting", default=None)
"""Inside `together`: for each output the scratch file that will take its place, or None if it is to be removed."""


@contextmanager
def together() -> Iterator[None]:
    """Hold back all that `replacing` and `remove_output` do in a block, until it has succeeded."""
    if _waiting.get() is not None:
        yield
        return
    waiting: dict[Path, Path | None] = {}
    token = _waiting.set(waiting)
    try:
        yield
        file_guard.check_outputs(*waiting)
        for path, scratch in waiting.items():
            with _naming_failures(path):
                if scratch:
                    put_in_place(scratch, path)
                else:
                    path.unlink(missing_ok=True)
    finally:
        _waiting.reset(token)
        for scratch in waiting.values():
            _discard(scratch)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which takes the place of an output if the block succeeds.

    An input of the present job is never replaced: see `file_guard`.
    """
    file_guard.check_outputs(path)
    _require_writable(path)
    with _scratch_for(path) as scratch:
        yield scratch
        _require_room(scratch, sync=path.exists())
    _hand_in(path, scratch)


def remove_output(path: Path) -> None:
    """Remove what an earlier run wrote. If the present job reads it, that is an error."""
    _hand_in(path, None)


def _hand_in(path: Path, scratch: Path | None) -> None:
    with together():
        waiting = _waiting.get()
        assert waiting is not None
        _discard(waiting.pop(path, None))
        waiting[path] = scratch


def staged(path: Path) -> Path:
    """Return where the newest contents of an output can be read, even while `together` holds them back."""
    return (_waiting.get() or {}).get(path) or path


def put_in_place(finished: Path, path: Path) -> None:
    """Rename a whole file over an output. What was private stays private."""
    with suppress(OSError):
        shutil.copymode(path, finished)
    finished.replace(path)
    file_guard.note_written(path, finished)


def write_own(path: Path, *parts: bytes) -> None:
    """Replace, whole and at once, a file that bandstand both reads and writes: a cache entry, or a job's progress."""
    with _scratch_for(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(parts)
        scratch.replace(path)


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    """Yield a new name beside a file. If the block fails, nothing is left under it."""
    scratch = path.with_name(f".{path.stem[:_LONGEST_STEM]}.{secrets.token_hex(4)}{path.suffix}")
    try:
        with _naming_failures(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
    except BaseException:
        _discard(scratch)
        raise


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(path, error) from error


def _discard(scratch: Path | None) -> None:
    if scratch:
        with suppress(OSError):
            scratch.unlink()


def file_digest(path: Path) -> str | None:
    """Return the SHA-256 of an ordinary file, or None if there is no such file or it cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _require_room(path: Path, *, sync: bool) -> None:
    """Raise if a file can grow no further. Pillow and FFmpeg do not always notice that a full disk cut theirs short.

    `sync` forces it to the disk, so that a power cut cannot take both it and the file that it replaces.
    """
    with path.open("r+b", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(end)
        if sync:
            os.fsync(file.fileno())


def read_entry(path: Path) -> memoryview | None:
    """Return what `write_entry` kept, or None if that is missing, unreadable or changed in any way."""
    try:
        data = memoryview(path.read_bytes())
    except OSError:
        return None
    return data[4:] if len(data) > 4 and data[:4] == _checksum(data[4:]) else None


def write_entry(path: Path, content: bytes) -> None:
    """Keep bytes in a cache, after their CRC-32. Where they cannot be written, it raises `InputError`."""
    write_own(path, _checksum(content), content)


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


@contextmanager
def taking_turns(entry: Path, waiting: str) -> Iterator[None]:
    """Let one process at a time make a slow cache entry, so that the others find it made. Those that wait say so.

    The system frees the lock of a process that dies. Where there can be no lock, each process goes ahead by itself.
    """
    from fasteners import InterProcessLock

    with ExitStack() as held:
        with suppress(OSError, RuntimeError):  # the latter if the file system has no locks
            entry.parent.mkdir(parents=True, exist_ok=True)
            lock = InterProcessLock(entry.with_suffix(".lock"))
            held.callback(lambda: lock.release() if lock.acquired else lock.lockfile and lock.lockfile.close())
            if not lock.acquire(timeout=1.0):
                say_once(waiting)
                lock.acquire(timeout=_PATIENCE)
        yield


_said: set[str] = set()


def say_once(message: str) -> None:
    """Explain a wait or a slow start, the first time that it happens in a process."""
    if message not in _said:
        _said.add(message)
        logging.getLogger("bandstand").warning(message)
