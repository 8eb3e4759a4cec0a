"""Outcomes on disk as they arrive, so that a run that is stopped in any way goes on where it was.

The file is JSON lines. The first has the version and a digest of each input; each other is an outcome.
"""

import hashlib
import json
import os
import sys
import time
from array import array
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Self

from bandstand import __version__
from bandstand.experiments.running.jobs import TrialOutcome
from bandstand.geometry.pose import Pose
from bandstand.support.errors import InputError, Source
from bandstand.support.file_guard import check_outputs
from bandstand.support.json_text import unwrapped
from bandstand.support.phrases import first_few
from bandstand.support.storage import file_digest

VERSION = 1
MOST_TRIALS = 10_000_000
_KEY = "bandstand_journal"
_SYNC_EVERY = 2.0
"""Seconds. Each line reaches the system at once, so only a power cut can lose even so much."""


def _plain(value: Any) -> Any:
    """Serve as `default` in `json.dumps`. A field that takes no part in equality, such as a source, decides nothing."""
    if isinstance(value, Pose):
        return [*value.xyz, *value.wxyz]
    if is_dataclass(value):
        return {part.name: getattr(value, part.name) for part in fields(value) if part.compare}
    return unwrapped(value)


def _digest(value: Any) -> str:
    text = json.dumps(value, default=lambda part: file_digest(part) if isinstance(part, Path) else _plain(part))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Journal:
    """The outcomes of a run. Only their places in the file are kept in memory.

    `inputs` names all that decides the outcomes: plain data, or paths, whose contents count. A journal made from
    other inputs is refused, unless `restart` empties it.
    """

    def __init__(self, path: Path, inputs: Mapping[str, Any], *, restart: bool = False) -> None:
        self.path = Path(path)
        self._offsets, self._held = array("q"), ExitStack()
        self._count, self._synced = 0, time.monotonic()
        digests = {name: _digest(value) for name, value in {"bandstand's version": __version__, **inputs}.items()}
        check_outputs(self.path)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("a+b")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}.") from error
        try:
            self._lock()
            self._resume(digests, restart)
        except BaseException:
            self.close()
            raise

    def _lock(self) -> None:
        """Windows would keep others from even reading a locked journal, so there a file beside it is locked."""
        try:
            if sys.platform == "win32":
                from fasteners import InterProcessLock

                beside = InterProcessLock(self.path.with_suffix(".lock"))
                if not beside.acquire(blocking=False):
                    raise BlockingIOError
                self._held.callback(beside.release)
            else:
                import fcntl

                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {self.path.parent}. Wait, or choose another folder.") from None
        except OSError:  # some network file systems have no locks
            pass

    def _resume(self, digests: dict[str, str], restart: bool) -> None:
        self._file.seek(0)
        before = self._header(self._file.readline())
        end = 0 if restart else self._scan()
        if not self._count:
            self._file.truncate(0)
            self._append({_KEY: VERSION, "inputs": digests})
            return
        self.refuse_changes([name for name in {**digests, **before} if before.get(name) != digests.get(name)])
        self._file.truncate(end)

    def refuse_changes(self, changed: list[str]) -> None:
        """Raise an `InputError` that names the inputs which have changed since the outcomes were made, if any have."""
        if changed:
            names = first_few(changed, 5)
            raise InputError(
                f"{self.path.parent} holds trials that were run from other inputs. Changed: {names}. "
                "Put that back to resume, or choose another folder, or discard them with --restart."
            )

    def _header(self, line: bytes) -> dict[str, str]:
        start = f'{{"{_KEY}"'.encode()
        if not line.endswith(b"\n") and start.startswith(line[: len(start)]):
            return {}
        try:
            header = json.loads(line)
            if header[_KEY] > VERSION:
                raise InputError("a newer bandstand wrote this journal. Upgrade.", Source(str(self.path), 1))
            return dict(header["inputs"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                "this is not a journal of trials. Choose another folder.", Source(str(self.path))
            ) from None

    def _scan(self) -> int:
        """Note each whole outcome, and return where the last line ends. A damaged one is only run again."""
        end = self._file.tell()
        for line in self._file:
            if not line.endswith(b"\n"):
                break
            with suppress(ValueError, TypeError):
                self._note(TrialOutcome(**json.loads(line)).index, end)
            end += len(line)
        return end

    def _note(self, index: int, offset: int) -> None:
        if not 0 <= index < MOST_TRIALS:
            raise ValueError(f"a journal holds trials 0 to {MOST_TRIALS - 1}, not {index}")
        self._offsets.extend([0] * (index + 1 - len(self._offsets)))
        self._count += not self._offsets[index]
        self._offsets[index] = offset

    def _append(self, record: Any) -> int:
        line = json.dumps(record, default=_plain, separators=(",", ":")).encode() + b"\n"
        try:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(line)
            self._file.flush()
            if time.monotonic() - self._synced > _SYNC_EVERY:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}. The same command resumes.") from error
        return offset

    def add(self, outcome: TrialOutcome) -> None:
        """Append an outcome. One whose value cannot be written as JSON is kept as an error."""
        try:
            offset = self._append(outcome)
        except (TypeError, ValueError) as error:
            offset = self._append(TrialOutcome(outcome.index, None, "error", f"{error}.", outcome.wall))
        self._note(outcome.index, offset)

    def __contains__(self, index: int) -> bool:
        return 0 <= index < len(self._offsets) and self._offsets[index] > 0

    def __getitem__(self, index: int) -> TrialOutcome:
        if index not in self:
            raise KeyError(index)
        self._file.seek(self._offsets[index])
        return TrialOutcome(**json.loads(self._file.readline()))

    def __iter__(self) -> Iterator[TrialOutcome]:
        """Yield the outcomes in the order of their indices."""
        return (self[index] for index, offset in enumerate(self._offsets) if offset)

    def __len__(self) -> int:
        return self._count

    def close(self) -> None:
        """Close the file, and release its lock."""
        with self._held, suppress(OSError):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
