"""Threads that help to make an image or a map. One pool serves the whole process, and a forked child starts its own."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import TypeVar

from bandstand.support.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(asked: int | None) -> int:
    """Return `asked`, or else ``BANDSTAND_THREADS``, or else the number of cores."""
    text = str(asked) if asked is not None else os.environ.get("BANDSTAND_THREADS", "").strip()
    if not text:
        return core_count()
    if not text.isdecimal() or int(text) < 1:
        name = "BANDSTAND_THREADS" if asked is None else "threads"
        raise InputError(f"{name} must be a whole number of at least 1, not {text!r}.")
    return int(text)


def share(work: Callable[[Item], None], items: Sequence[Item]) -> None:
    """Call `work` with the first item here, and with the others on threads that are free before that is done."""
    helpers: list[Future[None]] = []
    try:
        with suppress(RuntimeError):  # no more threads can be started
            helpers.extend(_pool().submit(work, item) for item in items[1:])
        work(items[0])
    finally:
        for helper in [helper for helper in helpers if not helper.cancel()]:
            helper.result()


def in_turns(work: Callable[[Item], None], items: Sequence[Item], threads: int) -> None:
    """Call `work` with each item, on up to `threads` that take the next as they come free. A failure stops them all."""
    waiting = deque(items)

    def take_turns(_: int) -> None:
        try:
            while True:
                try:
                    item = waiting.popleft()
                except IndexError:
                    return
                work(item)
        finally:
            waiting.clear()

    share(take_turns, range(max(min(threads, len(items)), 1)))


def interruptibly(work: Callable[[], Result]) -> Result:
    """Wait for a long call into a library, in which Python would not notice Ctrl-C. After one, the call runs on."""
    outcome: Future[Result] = Future()

    def carry_out() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=carry_out, name="bandstand-call", daemon=True).start()
    while not wait([outcome], timeout=0.1).done:  # on Windows, nothing interrupts a wait
        pass
    return outcome.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(64, thread_name_prefix="bandstand-helper")  # threads start only when all others are busy


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
