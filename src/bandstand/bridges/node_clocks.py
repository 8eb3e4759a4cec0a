"""Makes the wall clocks of the processes that a run starts follow simulated time, by a preloaded library.

`share_clock` makes the clock and the variables for those processes, and the simulator moves it with `NodeClocks`.
Whenever the simulator does not, before a run or in a pause, it goes at real time. ``node_clocks.c`` is the library.
"""

import ctypes
import hashlib
import mmap
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bandstand.bridges.relay.real_time import CLOCK
from bandstand.support.errors import InputError
from bandstand.support.storage import cache_folder, read_entry, write_entry, write_own

HOLD = 20.0
"""The wall seconds after which the clock goes on at real time by itself, as it must if the simulator was killed."""

_SOURCE = Path(__file__).with_suffix(".c")
_FLAGS = ("-O2", "-shared", "-fPIC", "-fexceptions", "-pthread")


@contextmanager
def share_clock(environment: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Make a clock, and yield the variables to add to `environment` so that a process and its children go by it.

    It lives in this process, also after an ``exec``, and leaves no file. Without Linux or a C compiler, it raises
    `InputError`.
    """
    library = preloaded_library()
    with ExitStack() as opened:

        def lend(descriptor: int) -> str:
            opened.callback(os.close, descriptor)
            os.set_inheritable(descriptor, True)
            return f"/proc/{os.getpid()}/fd/{descriptor}"

        os.truncate(page := lend(os.memfd_create("bandstand-node-clock")), mmap.PAGESIZE)
        has_separator = set(str(library)) & set(" :")  # at which the loader would split it
        preloaded = lend(os.open(library, os.O_RDONLY)) if has_separator else str(library)
        yield {CLOCK: page, "LD_PRELOAD": f"{environment.get('LD_PRELOAD', '')} {preloaded}".strip()}


class NodeClocks:
    """The simulator's side of a shared clock.

    Args:
        variables: An environment with what `share_clock` has yielded.
    """

    def __init__(self, variables: Mapping[str, str]) -> None:
        if CLOCK not in variables:
            raise InputError("the nodes can be paced only from their start: bandstand exec --pace-nodes -- COMMAND")
        import fcntl

        self._library = library = ctypes.CDLL(str(preloaded_library()))
        library.bandstand_stands.restype, library.bandstand_since_joined.restype = ctypes.c_bool, ctypes.c_int64
        library.bandstand_advance.argtypes = (ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
        try:
            with Path(variables[CLOCK]).open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # which lasts as long as the mapping
                self._memory = mmap.mmap(file.fileno(), mmap.PAGESIZE)
        except BlockingIOError:
            raise InputError("another simulator paces these nodes. Give each its own 'bandstand exec'.") from None
        except OSError as error:
            reason = f"{error.strerror}. The command of 'bandstand exec' must last as long as the simulator"
            raise InputError(f"cannot open the nodes' clock: {reason}.") from None
        self._page: ctypes.Array[ctypes.c_char] | None = (ctypes.c_char * mmap.PAGESIZE).from_buffer(self._memory)

    def advance(self, nanoseconds: int) -> None:
        """Move the clock on, wake the threads whose time has come, and let it stand there."""
        self._library.bandstand_advance(self._page, nanoseconds, round(HOLD * 1e9))

    @property
    def standing(self) -> bool:
        """Whether the clock stands. Otherwise it goes at real time."""
        return bool(self._library.bandstand_stands(self._page))

    @standing.setter
    def standing(self, wanted: bool) -> None:
        if wanted != self.standing:
            self._library.bandstand_advance(self._page, 0, round(HOLD * 1e9) if wanted else 0)

    def since_last_node(self) -> float:
        """Return the wall seconds since DDS last started in one of the processes."""
        return float(self._library.bandstand_since_joined(self._page) / 1e9)

    def close(self) -> None:
        """Let the clock go on at real time. Closing twice is harmless."""
        if self._page:
            self.standing, self._page = False, None
            self._memory.close()


def preloaded_library() -> Path:
    """Return the library in the cache, after compiling it if it is not there or is damaged."""
    name, release = platform.libc_ver()
    if sys.platform != "linux" or name != "glibc" or sys.maxsize < 2**32:
        raise InputError("the nodes' clocks can be paced only on 64-bit Linux with glibc.")
    key = hashlib.sha256(repr((_SOURCE.read_bytes(), _FLAGS, platform.machine(), release)).encode()).hexdigest()[:16]
    library = cache_folder("node-clocks", f"{key}.so").absolute()
    checked = read_entry(library.with_suffix(".entry"))
    if not (checked and library.is_file() and library.read_bytes() == checked):
        write_own(library, code := _compile())
        write_entry(library.with_suffix(".entry"), code)
    return library


def _compile() -> bytes:
    compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    if not compiler:
        raise InputError("pacing the nodes' clocks needs a C compiler, once. Install one: apt install gcc libc6-dev")
    with tempfile.TemporaryDirectory() as scratch:
        command = [compiler, *_FLAGS, str(_SOURCE), "-o", str(built := Path(scratch, "library.so")), "-ldl"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            said = next((line for line in done.stderr.splitlines() if "error" in line), done.stderr.strip())
            needs = "It needs the headers of glibc 2.30 or later (libc6-dev)"
            raise InputError(f"{compiler} cannot compile the library that paces the nodes: {said}. {needs}.")
        return built.read_bytes()
