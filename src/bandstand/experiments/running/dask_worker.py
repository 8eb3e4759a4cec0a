"""Hosts a job on a Dask worker. Each thread drives a worker process of ours, so trials fail as they do locally."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bandstand.experiments.running.file_transfer import Manifest, Sealed, unmirrored
from bandstand.experiments.running.jobs import TrialOutcome
from bandstand.experiments.running.processes import Processes

IDLE_SECONDS = 120.0
"""After so long without a trial a job's processes end, since its client may have been killed."""


class Unprepared(NamedTuple):
    """The answer of a worker that has not been told of the job."""

    address: str


@dataclass(slots=True)
class _Hosted:
    job: bytes
    timeout: float | None
    environment: dict[str, str]
    mirror: Path | None
    idle: list[Processes] = field(default_factory=list)
    busy: list[Processes] = field(default_factory=list)
    timer: threading.Timer | None = None


_hosted: dict[str, _Hosted] = {}
_lock = threading.Lock()


def install(name: str, job: bytes, timeout: float | None, manifest: Manifest, archive: bytes | None) -> bool:
    """Get ready for a job's trials. Return False if that needs the archive of its files."""
    if name in _hosted:
        return True
    if archive is not None:
        manifest.unpack(archive)
    mirror = None if manifest.is_in(None) else manifest.mirror()
    if mirror and not manifest.is_in(mirror):
        return False
    with _lock:
        _hosted[name] = _Hosted(job, timeout, manifest.environment(mirror), mirror)
        _end_when_idle(name)
    return True


def attempt(name: str, index: int, item: bytes) -> TrialOutcome | Unprepared:
    """Run one pickled trial of the job `name`, if this worker has been given that job."""
    from distributed import get_worker

    with _lock:
        if (hosted := _hosted.get(name)) is None:
            return Unprepared(get_worker().address)
        process = hosted.idle.pop() if hosted.idle else Processes(hosted.job, 1, hosted.timeout, hosted.environment)
        hosted.busy.append(process)
        if hosted.timer:
            hosted.timer.cancel()
    try:
        (outcome,) = process.stream([(index, Sealed(item))])
    finally:
        with _lock:
            hosted.busy.remove(process)
            if wanted := _hosted.get(name) is hosted:
                hosted.idle.append(process)
                _end_when_idle(name)
        if not wanted:
            process.close()
    return unmirrored(outcome, hosted.mirror) if hosted.mirror else outcome


def _end_when_idle(name: str) -> None:
    if not (hosted := _hosted[name]).busy:
        hosted.timer = threading.Timer(IDLE_SECONDS, end, (name,))
        hosted.timer.daemon = True
        hosted.timer.start()


def end(name: str) -> None:
    """Forget a job, and end its processes."""
    with _lock:
        if (hosted := _hosted.pop(name, None)) is None:
            return
        if hosted.timer:
            hosted.timer.cancel()
        for process in hosted.busy:
            process.kill()
    for process in hosted.idle:
        process.close()
