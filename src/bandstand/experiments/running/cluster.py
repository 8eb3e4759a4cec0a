"""Runs trials on the workers of a Dask scheduler. The client speaks only to the scheduler, and listens on nothing."""

import logging
import secrets
import time
from collections.abc import Generator, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from queue import Empty, Queue
from typing import Any, NamedTuple

from bandstand import __version__
from bandstand.experiments.running import dask_worker
from bandstand.experiments.running.file_transfer import Manifest, pack_for_shipping
from bandstand.experiments.running.jobs import Job, TrialOutcome, describe
from bandstand.support.errors import Error, InputError
from bandstand.support.extras import missing

CONNECT_SECONDS = 15
AHEAD = 2
"""How many trials are sent for each thread of the cluster, so that none waits for the next."""
MOST_LOSSES = 3
"""How often Dask may give up on a trial, having lost workers under it, before the trial gets the blame."""

_COUNT_EVERY = 2.0

_log = logging.getLogger("bandstand")


class _Task(NamedTuple):
    number: int
    item: bytes
    losses: int = 0


class Cluster:
    """A connection to a Dask scheduler, whose workers get the job, and copies of any `files` that they lack."""

    def __init__(self, address: str, job: Job, timeout: float | None, files: Iterable[Path]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise missing("cluster", "a cluster needs Dask") from None
        self._job, self._timeout, self._manifest = pack_for_shipping(job), timeout, Manifest.of(files)
        self._address, self._name, self._serial = address, f"bandstand-{secrets.token_hex(6)}", count()
        self._threads, self._counted_at = 1, -_COUNT_EVERY
        self._checked: set[str] = set()
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
        except (OSError, ValueError) as error:
            remedy = "Give the address that 'dask scheduler' prints, as in tcp://HOST:8786."
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}. {remedy}") from None

    def stream(self, tasks: Iterable[tuple[int, Any]]) -> Generator[TrialOutcome, None, None]:
        """Yield an outcome for each (index, item), as they finish. A trial whose worker is lost is sent again."""
        flying: dict[Any, _Task] = {}
        landed: Queue[Any] = Queue()

        def submit(task: _Task) -> None:
            key = f"{self._name}-{next(self._serial)}"
            future = self._client.submit(dask_worker.attempt, self._name, task.number, task.item, key=key)
            flying[future] = task
            future.add_done_callback(landed.put)

        def wait() -> Generator[TrialOutcome, None, None]:
            self._count_threads()
            try:
                future = landed.get(timeout=0.5)
            except Empty:
                return
            found = self._settle(future, flying.pop(future))
            if isinstance(found, _Task):
                submit(found)
            else:
                yield found

        try:
            self._count_threads()
            for index, item in tasks:
                while len(flying) >= AHEAD * max(self._threads, 1):
                    yield from wait()
                submit(_Task(index, pack_for_shipping(item)))
            while flying:
                yield from wait()
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            raise self._lost() from None
        finally:
            for future in flying:
                future.release()

    def close(self) -> None:
        """End the job's processes on every worker, and disconnect."""
        if self._client.status == "running":
            with suppress(Exception):
                self._client.run(dask_worker.end, self._name, on_error="ignore")
        with suppress(Exception):
            self._client.close()

    def _lost(self) -> Error:
        return Error(f"the Dask scheduler at {self._address} has gone. The same command resumes.")

    def _count_threads(self) -> None:
        """Follow a cluster that grows or shrinks, and make sure that each new worker has this bandstand."""
        if time.monotonic() - self._counted_at < _COUNT_EVERY:
            return
        if self._client.status != "running":
            raise self._lost()
        threads = self._client.nthreads()
        if self._threads and not threads:
            _log.warning("The cluster has no workers. Waiting for one.")
        self._threads, self._counted_at = sum(threads.values()), time.monotonic()
        for address in threads.keys() - self._checked:
            self._check(address)

    def _check(self, address: str) -> None:
        def version() -> str:  # it is sent by value, so it runs where bandstand is missing too
            try:
                return f"bandstand {__import__('bandstand').__version__}"
            except ImportError:
                return "no bandstand"

        if (found := self._on(address, version)) not in (None, f"bandstand {__version__}"):
            remedy = f"Install bandstand {__version__} there, with its extra 'cluster'."
            raise InputError(f"the worker at {address} has {found}. {remedy}")
        self._checked.add(address)

    def _on(self, address: str, function: Any, *arguments: Any) -> Any:
        """Call a function on a worker. Return None if that has gone."""
        found = self._client.run(function, *arguments, workers=[address], on_error="return").get(address)
        if isinstance(found, Exception) and not isinstance(found, OSError):
            raise found if isinstance(found, Error) else Error(f"on the worker at {address}: {describe(found)}")
        return None if isinstance(found, OSError) else found

    def _settle(self, future: Any, task: _Task) -> TrialOutcome | _Task:
        """Return a trial's outcome, or the trial if it is to be sent again."""
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            found: TrialOutcome | dask_worker.Unprepared = self._result(future)
        except (KilledWorker, CancelledError):
            if self._client.status != "running":
                raise self._lost() from None
            if task.losses + 1 < MOST_LOSSES:
                return task._replace(losses=task.losses + 1)
            return TrialOutcome(task.number, None, "crashed", "it took its Dask worker down each time.")
        finally:
            future.release()
        if isinstance(found, TrialOutcome):
            return found
        terms = (self._name, self._job, self._timeout, self._manifest)
        if self._on(found.address, dask_worker.install, *terms, None) is False:
            self._on(found.address, dask_worker.install, *terms, self._archive)
        return task

    def _result(self, future: Any) -> Any:
        try:
            return future.result()
        except ImportError as error:
            raise InputError(f"a worker of the cluster cannot import what it needs: {error}.") from None

    @cached_property
    def _archive(self) -> bytes:
        return self._manifest.archive()
