"""`ProcessWatch`, which tells from Linux's ``/proc`` whether some processes have finished all their work.

A message that passes between processes on one machine wakes its receiver before its sender rests. So while any work is
in flight, some thread can run. Once none can, and none has run during the look, all that was provoked has been done.
"""

import os
import re
import time
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

State = Literal["running", "napping", "waiting"]
"""A thread naps in ``sleep``, after which it goes on by itself, and waits where only another can wake it."""

_NAPS = (b"nanosleep", b"do_select")
"""Python sleeps by ``select`` up to 3.10."""

_LONGEST_FIRST_TASK = 1.0
"""The wall seconds after which a new thread that has never waited is taken for one that never will."""

_MOST_BIRTHS, _LOOKS_PER_CHECK = 64, 16
_OWNERS = re.compile(rb"^(?:Tgid|PPid):\s*(\d+)", re.MULTILINE)

_CALM = 20
"""So many looks in a row must find a restless thread waiting, before the clock waits for it again."""

_WORKING = 0.7
"""The share of a core that processes have used since the last glance, if they are unlikely to have finished."""

_ONLY_NAPPING = 0.8
"""The share of looks at which a thread that never waits is found napping, if it only wakes to look around."""

_RESTLESS = 0.3
"""The share of looks at which a thread that nobody has provoked may be found busy."""


class WatchedThread:
    """One thread, with its files kept open. Reading them raises `OSError` once it has ended."""

    def __init__(self, process: int, number: int, naps: tuple[bytes, ...] = _NAPS) -> None:
        self.process, self.number, self._naps, self.calm_looks = process, number, naps, 0
        self._folder, self._born = Path(f"/proc/{process}/task/{number}"), time.monotonic()
        self._channel = os.open(self._folder / "wchan", os.O_RDONLY)
        self.close = weakref.finalize(self, os.close, self._channel)
        self._states: dict[bytes, State] = {}
        self.has_waited = self.restless = False
        self.blocked_in = partial(os.pread, self._channel, 128, 0)
        """Returns the kernel's function in which it is blocked, or ``0`` if it is not."""
        self.resting_place = b""
        """Where it was last found waiting."""

    def state(self) -> State:
        """Return what it is doing. Waiting for the disk, or being stopped, counts as running."""
        channel = self.blocked_in()
        if channel == b"0":
            return "running"
        if channel not in self._states:
            letter = (self._folder / "stat").read_bytes().rpartition(b")")[2][1:2]
            if letter != b"S" or self.blocked_in() != channel:
                return "running"
            self._states[channel] = "napping" if any(nap in channel for nap in self._naps) else "waiting"
        if self._states[channel] == "waiting":
            self.resting_place, self.has_waited = channel, True
        return self._states[channel]

    def is_busy(self) -> bool:
        """Whether the clock should wait for it."""
        if self.state() == "waiting":
            return False
        self.restless = not self.has_waited and time.monotonic() > self._born + _LONGEST_FIRST_TASK
        return not self.restless

    def is_napping(self) -> bool:
        """Whether it is in ``sleep``, which one that has ended is not."""
        try:
            return self.state() == "napping"
        except OSError:
            return False

    def wait_in_naps(self) -> None:
        """Take the places in which it has napped for its way of waiting."""
        self._states = dict.fromkeys(self._states, "waiting")

    def has_ended(self) -> bool:
        """Whether it is gone, or only waits for its parent to notice."""
        try:
            return (self._folder / "stat").read_bytes().rpartition(b")")[2][1:2] in b"ZX"
        except OSError:
            return True


class ProcessWatch:
    """Watches some processes, and all that they start, but not this one.

    Args:
        sleep_is_rest: Whether a thread in ``sleep`` is idle, as it is where only the simulation's time can end that.
    """

    def __init__(self, *, sleep_is_rest: bool = False) -> None:
        self._naps = () if sleep_is_rest else _NAPS
        self._roots: set[int] = set()
        self._threads: dict[int, WatchedThread] = {}
        self.processes = frozenset[int]()
        """Those that were there at the last look."""
        self._clocks: list[int] = []
        self._used = self._glanced_at = 0
        self._last_busy: WatchedThread | None = None
        self._long_looks, self._unseen = 0, list[int]()
        self._newest, self._births = 0, os.open("/proc/loadavg", os.O_RDONLY)
        self._looks, self._found_in = 0, Counter[tuple[WatchedThread, State]]()

    @staticmethod
    def is_possible() -> bool:
        """Whether this system tells where threads are blocked, and whose children processes are."""
        own = Path(f"/proc/self/task/{os.getpid()}")
        return (own / "wchan").exists() and (own / "children").exists()

    def add(self, process: int) -> None:
        """Watch a process and its descendants."""
        self._roots.add(process)
        self._newest = 0

    def busy(self) -> WatchedThread | Literal["unsure"] | None:
        """Return a thread that has work, None if none has, or ``unsure`` if one has run during the look."""
        try:
            if self._last_busy and self._still_busy(self._last_busy):
                self._long_looks += 1
                if self._long_looks % _LOOKS_PER_CHECK == 0 and self._last_busy.has_ended():
                    raise ProcessLookupError  # it would seem to run until it is reaped
                return self._last_busy
            before = list(map(time.clock_gettime_ns, self._clocks))
            self._follow_births()
            for thread in self._threads.values():
                if thread.blocked_in() != thread.resting_place and not thread.restless and self._still_busy(thread):
                    # The few threads that do the work come first, so that only the last look reads them all.
                    self._last_busy, self._threads = thread, {thread.number: thread, **self._threads}
                    return thread
            if before != list(map(time.clock_gettime_ns, self._clocks)):
                return "unsure"
            self._unseen.clear()
            return None
        except OSError:  # one has ended
            self._newest, self._last_busy, self._clocks = 0, None, []
            return "unsure"

    def seems_working(self) -> bool:
        """Return whether the processes have kept a core busy since this was last asked. It costs less than `busy`."""
        try:
            used, now = sum(map(time.clock_gettime_ns, self._clocks)), time.monotonic_ns()
        except OSError:
            return False
        is_working = used - self._used > _WORKING * (now - self._glanced_at)
        self._used, self._glanced_at = used, now
        return is_working

    def restless(self) -> list[WatchedThread]:
        """Return the threads that never rest, and so cannot be waited for."""
        return [each for each in self._threads.values() if each.restless]

    def reconsider_restless(self) -> None:
        """Wait again for the restless threads that have come to rest, as one does that was only slow to start."""
        for thread in self.restless():
            with suppress(OSError):
                thread.calm_looks = thread.calm_looks + 1 if thread.state() == "waiting" else 0
            if thread.calm_looks >= _CALM:
                thread.restless, thread.has_waited = False, True
                self._choose_clocks()

    def observe(self) -> None:
        """Note what each thread is doing, at a time when nothing provokes any."""
        self._follow_births()
        self._looks += 1
        for thread in self._threads.values():
            try:
                self._found_in[thread, thread.state()] += 1
            except OSError:
                self._newest = 0

    def forget(self) -> None:
        """Begin the observations anew."""
        self._looks, self._found_in = 0, Counter()

    def has_seen_enough(self) -> bool:
        """Whether the observations are so many that their shares mean something, as they may not on a busy machine."""
        return self._looks >= _CALM

    def mostly_running(self) -> bool:
        """Whether a thread has been running for much of the observations, as one does that is still starting."""
        return any(self._often(thread, "running") for thread in self._threads.values())

    def adopt_habits(self) -> None:
        """From now on, do not wait for the threads that the observations have found restless.

        One that naps nearly all the time, such as the middleware's in ``select`` or ROS 1's in ``spin``, waits there.
        """
        for thread in self._threads.values():
            if self._found_in[thread, "napping"] >= _ONLY_NAPPING * self._looks:
                thread.wait_in_naps()
            else:
                thread.restless = self._often(thread, "running", "napping")
            thread.has_waited = not thread.restless
        self._choose_clocks()

    def close(self) -> None:
        for thread in self._threads.values():
            thread.close()
        self._threads.clear()
        os.close(self._births)

    def _often(self, thread: WatchedThread, *states: State) -> bool:
        return sum(self._found_in[thread, state] for state in states) > _RESTLESS * self._looks

    def _still_busy(self, thread: WatchedThread) -> bool:
        busy = thread.is_busy()
        if thread.restless:
            self._last_busy = None
            self._choose_clocks()
        return busy

    def _follow_births(self) -> None:
        """The last field of ``loadavg`` is the newest thread on the machine, so it says when to look for others."""
        newest = os.pread(self._births, 128, 0).rpartition(b" ")[2]
        if self._may_have_grown(int(newest)):
            earlier, self._last_busy = self._threads, None
            self._threads = {each.number: each for each in self._living_threads(earlier)}
            for number in earlier.keys() - self._threads.keys():
                earlier[number].close()
            self._choose_clocks()

    def _may_have_grown(self, newest: int) -> bool:
        """Looking at a few new threads is much cheaper than listing all of ours, on a machine that does other work.

        A number is given out before its thread can be seen, so one that is not there is tried again until all rest.
        """
        last, self._newest = self._newest, newest
        numbers, self._unseen = self._unseen, []
        if not last or not 0 <= newest - last <= _MOST_BIRTHS - len(numbers):
            self._unseen = list(range(newest - 3, newest + 1))
            return True
        ours = False
        for number in (*numbers, *range(last + 1, newest + 1)):
            try:
                status = Path(f"/proc/{number}/status").read_bytes()
            except OSError:
                self._unseen.append(number)
            else:
                ours |= any(int(each) in self._threads for each in _OWNERS.findall(status))
        return ours

    def _living_threads(self, known: dict[int, WatchedThread]) -> Iterator[WatchedThread]:
        for process, numbers in process_tree(self._roots):
            for number in numbers if process != os.getpid() else ():
                with suppress(OSError):
                    thread = known.get(number) or WatchedThread(process, number, self._naps)
                    if thread.blocked_in() != b"0" or not thread.has_ended():
                        yield thread
                    elif number not in known:
                        thread.close()

    def _choose_clocks(self) -> None:
        """A process's clock of CPU time tells whether any of its threads has run."""
        self.processes = frozenset(each.process for each in self._threads.values())
        steady = self.processes - {each.process for each in self.restless()}
        self._clocks = [(~process << 3) | 2 for process in steady]


def own_threads(name: str) -> list[WatchedThread]:
    """Return the threads of this process whose names begin with `name`."""
    found = []
    for number in _threads_of(os.getpid()):
        with suppress(OSError):
            if Path(f"/proc/self/task/{number}/comm").read_text("utf-8", "replace").startswith(name):
                found.append(WatchedThread(os.getpid(), number))
    return found


def process_tree(roots: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
    """Yield some processes and all their descendants, each with its threads. Only Linux tells them."""
    processes = list(roots)
    for process in processes:
        numbers = _threads_of(process)
        for number in numbers:
            with suppress(OSError):
                children = map(int, Path(f"/proc/{process}/task/{number}/children").read_bytes().split())
                processes += [each for each in children if each not in processes]
        yield process, numbers


def command_line(process: int) -> list[str]:
    """Return the words with which a process was started, or none if it has gone."""
    try:
        return os.fsdecode(Path(f"/proc/{process}/cmdline").read_bytes()).split("\0")
    except OSError:
        return []


def process_name(process: int) -> str:
    """Return the node's name from a process's command line, or else its program's, with its number."""
    if not (words := command_line(process)):
        return f"process {process}"
    node = next((word.removeprefix("__node:=") for word in words if word.startswith("__node:=")), "")
    scripts = [word for word in words[1:] if not word.startswith("-")] if "python" in Path(words[0]).name else []
    return f"{node or Path(next(iter(scripts), '') or words[0]).name} (process {process})"


def _threads_of(process: int) -> list[int]:
    try:
        return [int(each.name) for each in Path(f"/proc/{process}/task").iterdir()]
    except OSError:
        return []
