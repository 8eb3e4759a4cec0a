"""The preloaded clock, against real programs that wait in each of the ways that nodes do."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from helpers.waiting import until
from pytest import approx

from bandstand.bridges import node_clocks
from bandstand.bridges.idleness import ProcessWatch
from bandstand.bridges.node_clocks import NodeClocks, preloaded_library, share_clock
from bandstand.support.errors import InputError

pytestmark = pytest.mark.skipif(not (ProcessWatch.is_possible() and shutil.which("cc")), reason="needs Linux and cc")

SECOND = 10**9
IN_PYTHON = {
    "sleep": "time.sleep(3600)",
    "event": "assert not threading.Event().wait(3600)",
    "asyncio": "asyncio.run(asyncio.sleep(3600))",
}
IN_CPP = ("steady-condition", "system-condition", "steady-future", "system-future", "semaphore", "sleep")
IN_CPP += ("poll", "epoll", "select", "signals-blocked", "forked")


class Paced:
    """A clock that stands until it is moved, and the one process that goes by it."""

    def __init__(self, opened):
        self._opened, self.variables = opened, opened.enter_context(share_clock({}))
        self.clocks = opened.enter_context(closing(NodeClocks(self.variables)))
        self._watch = opened.enter_context(closing(ProcessWatch(sleep_is_rest=True)))
        self.clocks.advance(0)

    def start(self, *words):
        process = subprocess.Popen(words, env=os.environ | self.variables, stdout=subprocess.PIPE, text=True)
        self.process = self._opened.enter_context(process)
        self._opened.callback(process.kill)
        assert process.stdout.readline() == "waiting\n"
        self._watch.add(process.pid)

    def python(self, code):
        self.start(sys.executable, "-uc", f"import asyncio, os, signal, threading, time\n{code}")

    def advance(self, seconds):
        """Move the clock, and wait until the process has done all that follows from that."""
        until(lambda: not self._watch.busy())
        self.clocks.advance(round(seconds * SECOND))
        until(lambda: not self._watch.busy())

    def result(self):
        assert self.process.wait(60) == 0
        return list(map(float, self.process.stdout.read().split()))


@pytest.fixture
def paced(monkeypatch):
    monkeypatch.setattr(node_clocks, "HOLD", 1000.0)
    with ExitStack() as opened:
        yield Paced(opened)


@pytest.fixture(scope="module")
def cpp_program(tmp_path_factory):
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    program = tmp_path_factory.mktemp("cpp") / "wait"
    subprocess.run(["c++", "-pthread", Path(__file__).with_name("waiting_program.cpp"), "-o", program], check=True)
    return program


def lasts_an_hour(paced):
    paced.advance(1)
    paced.advance(3598)
    assert paced.process.poll() is None
    paced.advance(2)
    assert paced.result() == approx([3601] * 3, abs=1.01)


@pytest.mark.parametrize("way", IN_CPP)
def test_a_wait_in_cpp_ends_when_the_clock_passes_its_deadline_and_not_before(paced, cpp_program, way):
    paced.start(cpp_program, way)
    lasts_an_hour(paced)


@pytest.mark.parametrize("way", IN_PYTHON)
def test_a_wait_in_python_does_too(paced, way):
    paced.python(f"""
clocks = time.monotonic, time.time, lambda: time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
before = [each() for each in clocks]
print("waiting")
{IN_PYTHON[way]}
print(*(each() - then for each, then in zip(clocks, before)))""")
    lasts_an_hour(paced)


def test_a_loop_that_sleeps_for_two_ticks_does_not_take_three(paced):
    paced.python("""
print("waiting")
time.sleep(0.005)
began = time.time()
for _ in range(10):
    time.sleep(0.02)
print(time.time() - began)""")
    for _ in range(40):
        paced.advance(0.01)
    assert paced.result() == approx([0.2], abs=0.002)


def test_two_readings_of_a_clock_that_stands_differ(paced):
    paced.python("print('waiting')\ntime.sleep(1)\nprint(-time.time() + time.time())")
    paced.advance(2)
    assert 0 < paced.result()[0] < 1e-4


def test_a_signal_still_ends_a_wait(paced):
    paced.python("signal.signal(signal.SIGUSR1, lambda *_: os._exit(0))\nprint('waiting')\ntime.sleep(3600)")
    paced.advance(1)
    paced.process.send_signal(signal.SIGUSR1)
    assert paced.result() == []


def test_the_clock_goes_on_by_itself_when_the_simulator_falls_silent(paced, monkeypatch):
    monkeypatch.setattr(node_clocks, "HOLD", 0.1)
    paced.clocks.advance(3600 * SECOND)
    paced.python("print('waiting')\ntime.sleep(0.2)\nprint(time.monotonic())")
    assert paced.result()[0] > 3600.2 and not paced.clocks.standing


def test_a_wait_that_began_while_the_clock_stood_ends_once_it_is_let_go(paced):
    paced.python("print('waiting')\ntime.sleep(0.2)")
    paced.advance(0.1)
    paced.clocks.standing = False
    assert paced.result() == []


def test_bandstands_own_programs_keep_real_time(paced):
    paced.python(
        "print('waiting')\nimport bandstand.bridges.relay.real_time as own\nown.keep_real_time()\ntime.sleep(0.1)"
    )
    assert paced.result() == []


def test_only_one_simulator_at_a_time_moves_a_clock(paced):
    with pytest.raises(InputError, match="another simulator paces"):
        NodeClocks(paced.variables)
    paced.clocks.close()
    NodeClocks(paced.variables).close()


def test_a_damaged_library_is_compiled_again_and_may_lie_in_a_folder_with_spaces(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path / "my cache"))
    preloaded_library().write_bytes(b"\x7fELF")
    with ExitStack() as opened:
        (paced := Paced(opened)).python("print('waiting')\ntime.sleep(3600)")
        paced.advance(3601)
        assert paced.result() == []


def test_without_a_compiler_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs a C compiler"):
        preloaded_library()


def test_exec_gives_its_command_the_clock_and_env_refuses_to():
    bandstand = [sys.executable, "-m", "bandstand"]
    script = "print(open('/proc/self/maps').read())"
    said = subprocess.check_output([*bandstand, "exec", "--pace-nodes", "--", sys.executable, "-c", script], text=True)
    assert "memfd:bandstand-node-clock" in said
    refused = subprocess.run([*bandstand, "env", "--pace-nodes"], capture_output=True, text=True, check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
