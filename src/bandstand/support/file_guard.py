"""Keeps a job from writing over a file that it reads, and from writing two outputs to one file.

A job is a command, or a function that both reads and writes. Its inputs are all that Python opens for reading
meanwhile, so no reader has to declare them, and what `note_inputs` adds. Files are told apart by device and inode, so
links and other spellings of a path change nothing. `storage.replacing` asks here before it replaces a file.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.support.errors import InputError

Name = str | os.PathLike[str]
OnOpen = Callable[[str, bool], None]
"""Is given a file's whole path, and whether it is opened for writing."""
_Identity = tuple[int, int]


class Handover(NamedTuple):
    """What a worker process has to know of the job that it works for."""

    inputs: list[str]
    at_risk: bool


@dataclass
class _Job:
    inputs: dict[str, None] = field(default_factory=dict)
    """Whole paths, in the order of their first use."""
    written: set[str] = field(default_factory=set)
    """What the job made itself is not an input, even if it reads that back."""
    outputs: dict[str, Path] = field(default_factory=dict)
    """Those that are reserved, by their real paths."""
    old_outputs: dict[_Identity, Path] = field(default_factory=dict)
    """Those of them that existed."""
    folders: set[str] = field(default_factory=set)
    """Those that they lie in."""
    parent_at_risk: bool = False
    identities: dict[_Identity, str] = field(default_factory=dict)
    identified: int = 0
    reported: int = 0

    def opened(self, name: str, writing: bool) -> None:
        if writing:
            self.written.add(name)
        elif name not in self.written:
            self.inputs[name] = None

    def refuse_inputs(self, outputs: dict[_Identity, Path]) -> None:
        """Inputs are looked up only now, so a job whose outputs are all new pays nothing for it."""
        if not outputs:
            return
        fresh, self.identified = list(islice(self.inputs, self.identified, None)), len(self.inputs)
        self.identities |= {identity: name for name in fresh if (identity := _identity(name))}
        for identity in outputs.keys() & self.identities.keys():
            output, name = outputs[identity], self.identities[identity]
            if _identity(output) == _identity(name) == identity:  # the number of a deleted file is used again
                alias = "" if _whole(output) == name else f"the same file as {name}, which is "
                raise InputError(f"cannot write {output}: it is {alias}an input. Choose another name or folder.")


_job: ContextVar[_Job | None] = ContextVar("job", default=None)
_watchers: ContextVar[tuple[OnOpen, ...]] = ContextVar("watchers", default=())


@contextmanager
def guarding_files(handover: Handover | None = None) -> Iterator[None]:
    """Enclose or decorate a job. One inside another shares its inputs, and gives its own outputs up at its end."""
    if job := _job.get():
        before = dict(job.outputs), dict(job.old_outputs), set(job.folders)
        try:
            yield
        finally:
            job.outputs, job.old_outputs, job.folders = before
        return
    inputs, risk = handover or Handover([], at_risk=False)
    token = _job.set(job := _Job(dict.fromkeys(inputs), parent_at_risk=risk, reported=len(inputs)))
    try:
        with watching_opens(job.opened):
            yield
    finally:
        _job.reset(token)


def note_inputs(files: Iterable[Name]) -> None:
    """Count files as inputs that are only named, or that a library, a cache or another process has read."""
    if job := _job.get():
        for file in files:
            job.opened(_whole(file), writing=False)


def note_written(path: Path, scratch: Path) -> None:
    """Count a file as the job's own work, now that `scratch` has taken its place."""
    if job := _job.get():
        job.written.discard(_whole(scratch))
        job.written.add(_whole(path))


def at_risk() -> bool:
    """Tell whether a reserved output exists already. If none does, it is not worth searching for inputs."""
    return (job := _job.get()) is not None and (bool(job.old_outputs) or job.parent_at_risk)


def reserve(paths: Iterable[Path]) -> None:
    """Declare files that the job may write, before its work, so that it is refused as soon as one proves an input."""
    if not (job := _job.get()):
        return
    for path in paths:
        real, identity = os.path.normcase(os.path.realpath(path)), _identity(path)
        if other := job.outputs.get(real) or (identity and job.old_outputs.get(identity)):
            which = f"{path} is named for two outputs" if other == path else f"{other} and {path} are one file"
            raise InputError(f"{which}. Give each output a name of its own.")
        above = set(map(str, Path(real).parents))
        if both := path if real in job.folders else next(filter(None, map(job.outputs.get, above)), None):
            raise InputError(f"{both} is named for a file and for a folder. Give each a name of its own.")
        job.outputs[real] = path
        job.folders |= above
        if identity:
            job.old_outputs[identity] = path
    check_outputs()


def reserved() -> list[Path]:
    """Return the real paths of the files that the job has declared, which it may not have written yet."""
    return list(map(Path, job.outputs)) if (job := _job.get()) else []


def check_outputs(*paths: Path) -> None:
    """Raise `InputError` if one of these files, or any reserved output, has turned out to be an input."""
    if job := _job.get():
        job.refuse_inputs(job.old_outputs)
        job.refuse_inputs({identity: path for path in paths if (identity := _identity(path))})


def read_output(path: Path) -> bytes:
    """Return the bytes of an earlier output, which does not become an input by being looked at."""
    token = _watchers.set(())
    try:
        return path.read_bytes()
    finally:
        _watchers.reset(token)


def handover() -> Handover | None:
    """Return what a new worker process passes to `guarding_files`, or None outside a job."""
    return Handover(list(job.inputs), at_risk()) if (job := _job.get()) else None


def new_inputs() -> list[str]:
    """Return the inputs since the last call, which a worker process reports to its parent."""
    if not (job := _job.get()) or job.reported == len(job.inputs):
        return []
    fresh, job.reported = list(islice(job.inputs, job.reported, None)), len(job.inputs)
    return fresh


@contextmanager
def watching_opens(on_open: OnOpen) -> Iterator[None]:
    """Have a function told of each file that this thread opens through Python, but for compiled modules."""
    _install_hook()
    token = _watchers.set((*_watchers.get(), on_open))
    try:
        yield
    finally:
        _watchers.reset(token)


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (watchers := _watchers.get()) and not isinstance(arguments[0], int):
            with suppress(OSError, TypeError):  # the working folder is gone, or `open` is about to refuse its argument
                if not (name := os.fsdecode(arguments[0])).endswith(".pyc"):
                    for watcher in watchers:
                        watcher(_whole(name), bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))

    sys.addaudithook(hook)


def _whole(name: Name) -> str:
    """It keeps ``..``, which after a symbolic link does not lead where its spelling suggests."""
    return str(Path(name).absolute())


def _identity(name: Name) -> _Identity | None:
    try:
        status = os.stat(name)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or hash(os.path.realpath(name))  # some network drives number no files
