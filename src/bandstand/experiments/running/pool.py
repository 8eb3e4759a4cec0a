"""Runs one job on many workers: in this process, in others on this machine, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any, Protocol, Self

from bandstand.experiments.running.jobs import Job, TrialOutcome
from bandstand.experiments.running.processes import Processes
from bandstand.experiments.running.serialisation import pack
from bandstand.support.arguments import bounded, whole_number
from bandstand.support.threads import core_count

MOST_WORKERS = 1024


class _Workers(Protocol):
    def stream(self, tasks: Iterable[tuple[int, Any]]) -> Generator[TrialOutcome, None, None]: ...

    def close(self) -> None: ...


class _ThisProcess:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._state: list[Any] = []

    def stream(self, tasks: Iterable[tuple[int, Any]]) -> Generator[TrialOutcome, None, None]:
        for index, item in tasks:
            self._state = self._state or [self._job.prepare()]
            yield self._job.attempt(self._state[0], index, item)

    def close(self) -> None:
        while self._state:
            self._job.finish(self._state.pop())


class Pool:
    """Workers that each call ``state = setup(context)`` once, and then ``work(state, item)`` for trial after trial.

    An exception in `work` is that trial's outcome. One in `setup` is raised in the caller. If what `setup` returns has
    a ``close``, that is called at the end.

    Args:
        workers: How many processes; by default one for each core. With 0 all runs in this one, unguarded.
        timeout: The wall seconds after which a trial counts as hung.
        cluster: The address of a Dask scheduler, whose workers are used instead.
        files: The files and folders that trials read. A cluster's workers that lack them get copies.
    """

    def __init__(
        self,
        work: Callable[[Any, Any], Any],
        context: Any = None,
        *,
        setup: Callable[[Any], Any] | None = None,
        workers: int | None = None,
        timeout: float | None = None,
        cluster: str | None = None,
        files: Iterable[Path] = (),
    ) -> None:
        if workers is not None:
            workers = whole_number(workers, "the number of workers", at_least=0, at_most=MOST_WORKERS)
        if timeout is not None:
            timeout = bounded(timeout, "the time limit of a trial", above=0, infinite=True)
        job = Job(work, context, setup)
        self.workers = core_count() if workers is None else workers
        self._workers: _Workers
        if cluster is not None:
            from bandstand.experiments.running.cluster import Cluster

            self._workers = Cluster(cluster, job, timeout, files)
        else:
            self._workers = Processes(pack(job), self.workers, timeout) if self.workers else _ThisProcess(job)

    def stream(self, tasks: Iterable[tuple[int, Any]]) -> Generator[TrialOutcome, None, None]:
        """Yield an outcome for each (index, item), as they finish. Tasks are drawn only as workers come free."""
        return self._workers.stream(tasks)

    def map(self, items: Iterable[Any]) -> list[TrialOutcome]:
        """Return an outcome for each item, in their order."""
        return sorted(self.stream(enumerate(items)), key=lambda outcome: outcome.index)

    def close(self) -> None:
        """End the workers."""
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
