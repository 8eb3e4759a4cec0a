"""Runs trials in worker processes on this machine: new interpreters that never import the caller's script."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from queue import Empty, Queue
from subprocess import PIPE
from typing import Any

from bandstand.experiments.running.children import Child
from bandstand.experiments.running.jobs import TrialOutcome, describe
from bandstand.experiments.running.serialisation import pack, receive, send
from bandstand.experiments.running.timeout import PREPARING_SECONDS, Deadline
from bandstand.support.errors import Error
from bandstand.support.file_guard import check_outputs, handover, note_inputs

STARTS = 3
"""How many workers in a row may die while they set up."""

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import bandstand.experiments.running.worker_process as s; s.serve()"  # noqa: E501
_ONE_THREAD = dict.fromkeys(("BANDSTAND_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LOOK_EVERY = 0.25

_Inbox = Queue[tuple["_Worker", bytes | None]]


class _Worker:
    def __init__(self, job: bytes, inbox: _Inbox, timeout: float, environment: Mapping[str, str]) -> None:
        paths = [str(Path(entry).absolute()) for entry in sys.path]
        variables = {"PYTHONHASHSEED": "0", **os.environ, **_ONE_THREAD, **environment}
        self.child = Child([sys.executable, "-c", _BOOT, *paths], stdin=PIPE, stdout=PIPE, env=variables)
        assert self.child.process.stdin and self.child.process.stdout
        self._requests, self._replies = self.child.process.stdin, self.child.process.stdout
        self.ready = False
        self.task: tuple[int, bytes] | None = None
        self.since, self._timeout = time.monotonic(), timeout
        self.allow(Deadline(max(timeout, PREPARING_SECONDS), timeout, None))
        threading.Thread(
            target=self._listen, args=(pack(handover()), job, inbox), daemon=True, name="bandstand-worker"
        ).start()

    def _listen(self, files: bytes, job: bytes, inbox: _Inbox) -> None:
        with self._replies, suppress(OSError, ValueError):
            send(self._requests, files)
            send(self._requests, job)
            while (data := receive(self._replies)) is not None:
                inbox.put((self, data))
        inbox.put((self, None))

    def allow(self, deadline: Deadline) -> None:
        self.deadline, self.due = deadline, time.monotonic() + deadline.seconds_left

    def give(self, task: tuple[int, bytes] | None) -> None:
        """Hand it a trial, now or as soon as it is ready."""
        self.task = task
        if self.ready and task is not None:
            self.since = time.monotonic()
            self.allow(Deadline(self._timeout, self._timeout, None))
            with suppress(OSError):  # its listener reports that it has gone
                send(self._requests, task[1])

    def hang_up(self) -> None:
        with suppress(OSError):
            self._requests.close()


class Processes:
    """Up to `count` workers, each started when there is first a trial for it, and replaced when it dies or hangs."""

    def __init__(self, job: bytes, count: int, timeout: float | None, environment: Mapping[str, str] = {}) -> None:
        self._job, self._count, self._timeout, self._environment = job, count, timeout or inf, environment
        self._workers: list[_Worker] = []
        self._inbox: _Inbox = Queue()
        self._false_starts = 0

    def stream(self, tasks: Iterable[tuple[int, Any]]) -> Generator[TrialOutcome, None, None]:
        """Yield an outcome for each (index, item), as they finish. Leaving early kills the trials that are running."""
        try:
            for index, item in tasks:
                task = index, pack((index, item))
                while sum(worker.task is not None for worker in self._workers) >= self._count:
                    yield from self._wait()
                self._free_worker().give(task)
            while any(worker.task for worker in self._workers):
                yield from self._wait()
        finally:
            for worker in [worker for worker in self._workers if worker.task]:
                self._drop(worker)

    def close(self) -> None:
        """Let idle workers run their exit handlers, and kill the rest."""
        for worker in self._workers:
            if worker.task is None:
                worker.hang_up()
        for worker in list(self._workers):
            self._drop(worker, patience=0 if worker.task else 5)

    def kill(self) -> None:
        """From another thread, make the trials that are running crash."""
        for worker in list(self._workers):
            worker.child.process.kill()

    def _free_worker(self) -> _Worker:
        for worker in [worker for worker in self._workers if worker.task is None]:
            if worker.child.process.poll() is None:
                return worker
            self._drop(worker)
        self._workers.append(_Worker(self._job, self._inbox, self._timeout, self._environment))
        return self._workers[-1]

    def _drop(self, worker: _Worker, patience: float = 0) -> None:
        self._workers.remove(worker)
        worker.child.end(patience)
        worker.hang_up()

    def _wait(self) -> list[TrialOutcome]:
        """Take in one message, if one comes soon, and return the outcomes that are then known."""
        found: list[TrialOutcome | None] = []
        with suppress(Empty):
            worker, data = self._inbox.get(timeout=_LOOK_EVERY)
            if worker in self._workers:
                found.append(self._lost(worker) if data is None else self._heard(worker, data))
        if self._inbox.empty():
            found += [self._overdue(worker) for worker in list(self._workers) if worker.task]
        return [outcome for outcome in found if outcome is not None]

    def _heard(self, worker: _Worker, data: bytes) -> TrialOutcome | None:
        assert worker.task is not None
        if not worker.ready:
            if (problem := pickle.loads(data)) is not None:
                raise problem
            worker.ready, self._false_starts = True, 0
            worker.give(worker.task)
            return None
        try:
            word: TrialOutcome | Deadline | list[str] = pickle.loads(data)
        except Exception as error:
            word = TrialOutcome(worker.task[0], None, "error", f"its result cannot be read: {describe(error)}")
        if isinstance(word, list):
            note_inputs(word)
            check_outputs()
            return None
        if isinstance(word, Deadline):
            worker.allow(word)
            return None
        worker.task = None
        return word

    def _lost(self, worker: _Worker) -> TrialOutcome | None:
        spent = time.monotonic() - worker.since
        self._drop(worker, patience=2)
        if worker.task is None:
            return None
        if worker.ready:
            message = f"its worker {worker.child.ending()}."
            return TrialOutcome(worker.task[0], worker.deadline.last_words, "crashed", message, spent)
        self._false_starts += 1
        if self._false_starts >= STARTS * self._count:
            raise Error(f"workers die before their first trial. The last {worker.child.ending()}.")
        self._free_worker().give(worker.task)
        return None

    def _overdue(self, worker: _Worker) -> TrialOutcome | None:
        assert worker.task is not None
        spent = time.monotonic() - worker.since
        if spent > _LOOK_EVERY and worker.child.process.poll() is not None:
            worker.child.end()  # a fork of it may hold its pipe open, which hides its death from the listener
            return None
        if time.monotonic() <= worker.due:
            return None
        self._drop(worker)
        if not worker.ready:
            raise Error(f"a worker was still setting up after {spent:.0f} s.")
        message = f"it was stopped after {worker.deadline.limit:g} s of wall time."
        return TrialOutcome(worker.task[0], worker.deadline.last_words, "hung", message, worker.deadline.limit)
