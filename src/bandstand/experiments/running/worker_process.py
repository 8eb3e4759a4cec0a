"""The main loop of a worker process.

Its standard input and output carry messages, so what a trial prints goes to standard error.
"""

import os
import pickle
import sys
from contextlib import nullcontext, suppress
from typing import IO

from bandstand.experiments.running import timeout
from bandstand.experiments.running.jobs import TrialOutcome, describe
from bandstand.experiments.running.serialisation import pack, receive, send
from bandstand.support.errors import Error, InputError
from bandstand.support.file_guard import guarding_files, new_inputs


def serve() -> None:
    """Take a job from the parent, and run its trials until the parent closes the pipe."""
    with os.fdopen(os.dup(0), "rb") as requests, suppress(BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        if (data := receive(requests)) is not None:
            handover = pickle.loads(data)
            with guarding_files(handover) if handover else nullcontext():
                _answer(requests, replies)


def _answer(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The first request is the job, and its reply None or an error. Each later one is a trial, with an outcome."""
    if (data := receive(requests)) is None:
        return
    try:
        job = pickle.loads(data)
        state = job.prepare()
    except (Exception, SystemExit) as error:
        problem = error if isinstance(error, Error) else Error(f"a worker could not start: {describe(error)}")
        send(replies, pack(problem))
        return
    send(replies, pack(None))
    timeout.listeners.append(lambda deadline: _report(replies, pack(deadline)))
    while (data := receive(requests)) is not None:
        outcome = job.attempt(state, *pickle.loads(data))
        try:
            reply = pack(outcome)
        except InputError as error:
            reply = pack(TrialOutcome(outcome.index, None, "error", str(error), outcome.wall))
        sys.stderr.flush()
        _report(replies, reply)
    job.finish(state)


def _report(replies: IO[bytes], reply: bytes) -> None:
    """Send the files that have been read ahead of a reply, so that the parent writes over none of them."""
    if files := new_inputs():
        send(replies, pack(files))
    send(replies, reply)
