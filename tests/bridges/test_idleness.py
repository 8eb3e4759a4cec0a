"""`ProcessWatch`, on real processes."""

import subprocess
import sys
from contextlib import closing

import pytest
from helpers.waiting import until

from bandstand.bridges.idleness import ProcessWatch, WatchedThread

pytestmark = pytest.mark.skipif(not ProcessWatch.is_possible(), reason="needs Linux's /proc")


@pytest.fixture
def watched(request):
    """Yield a watch on a Python that is at rest, and what has it run the code in the parameter."""
    script = (
        f"import subprocess, threading, time\nprint(flush=True)\ninput()\n{request.param}\nprint(flush=True)\ninput()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", script], bufsize=0, **pipes) as process,
        closing(ProcessWatch()) as watch,
    ):
        process.stdout.readline()
        watch.add(process.pid)
        until(lambda: not watch.busy())
        yield watch, lambda: (process.stdin.write(b"\n"), process.stdout.readline())
        process.kill()


@pytest.mark.parametrize(
    "watched",
    ["threading.Thread(target=time.sleep, args=[1000]).start()", "subprocess.Popen(['sleep', '20'])"],
    indirect=True,
)
def test_a_thread_or_a_child_that_starts_later_is_waited_for(watched):
    watch, go = watched
    go()
    until(lambda: _naps(watch.busy()) or watch.restless(), seconds=15)


def _naps(thread):
    return isinstance(thread, WatchedThread) and thread.state() == "napping"


@pytest.mark.parametrize("watched", ["raise SystemExit"], indirect=True)
def test_a_process_that_has_ended_is_not_waited_for_although_nobody_reaps_it(watched):
    watch, go = watched
    go()
    until(lambda: not watch.busy(), seconds=30)


@pytest.mark.parametrize(
    "watched", ["cat = subprocess.Popen('cat', stdin=-1); print(flush=True); input(); cat.communicate()"], indirect=True
)
def test_nor_is_one_that_has_gone(watched):
    watch, go = watched
    for _ in range(2):
        go()
        until(lambda: not watch.busy(), seconds=30)
