"""Where caches live, how processes share them, and how files are written whole or not at all."""

import hashlib
import logging
import os
import secrets
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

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


def refuse_existing(path: Path, force: bool) -> None:
    """Raise if an output would replace a file, unless that is forced."""
    if not force and os.path.exists(path):  # noqa: PTH110  # which, unlike the method, takes a name that is too long
        raise exists_already(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f".{path.stem[:_LONGEST_STEM]}.{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        _require_room(scratch)
        scratch.replace(path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def file_digest(path: Path) -> str | None:
    """Return the SHA-256 of an ordinary file, or None if there is no such file or it cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _require_room(path: Path) -> None:
    """Raise if a file can grow no further. Pillow and FFmpeg do not always notice that a full disk cut theirs short."""
    with path.open("r+b", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(end)


def read_entry(path: Path) -> memoryview | None:
    """Return what `write_entry` kept, or None if that is missing, unreadable or changed in any way."""
    try:
        data = memoryview(path.read_bytes())
    except OSError:
        return None
    return data[4:] if len(data) > 4 and data[:4] == _checksum(data[4:]) else None


def write_entry(path: Path, content: bytes) -> None:
    """Keep bytes in a cache, after their CRC-32. Where they cannot be written, it raises `InputError`."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(_checksum(content))
        file.write(content)


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


@contextmanager
def taking_turns(entry: Path, waiting: str) -> Iterator[None]:
    """Let one process at a time make a slow cache entry, so that the others find it made. Those that wait say so.

    The system frees the lock of a process that dies. Where there can be no lock, each process goes ahead by itself.
    """
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # a Timeout is an OSError
            entry.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(entry.with_suffix(".lock"), fallback_to_soft=False)
            try:
                held.enter_context(lock.acquire(timeout=1.0))
            except Timeout:
                say_once(waiting)
                held.enter_context(lock.acquire(timeout=_PATIENCE))
        yield


_said: set[str] = set()


def say_once(message: str) -> None:
    """Explain a wait or a slow start, the first time that it happens in a process."""
    if message not in _said:
        _said.add(message)
        logging.getLogger("bandstand").warning(message)
