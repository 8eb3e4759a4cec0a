"""`benchmarks/strain.py interrupts compiling` interrupts every command, at random moments."""

import os
import signal

import pytest
from helpers.ros2_peers import own_domain
from helpers.straining import COMMANDS as JOBS
from helpers.straining import arguments_of, faults, run_command

from bandstand.cli.main import COMMANDS, main

WITH_A_COMMAND = """
import os, signal, sys, time
from bandstand.__main__ import start
from bandstand.cli import main

def interrupt(number=signal.SIGINT):
    os.kill(os.getpid(), number)
    time.sleep(0.001)

def command(_):
{body}
    time.sleep(300)

main._dispatch = command
raise SystemExit(start())
"""


def ending_of(body, folder):
    script = WITH_A_COMMAND.format(body="\n".join(f"    {line}" for line in body.splitlines()))
    return run_command([], program=("-c", script), cwd=folder)


def test_the_benchmark_strains_every_command():
    assert {job.split()[0] for job in JOBS.values()} == set(COMMANDS) - {"spawn", "doctor", "exec", "env"}


@pytest.mark.parametrize(
    "body",
    [
        "import swallowing",
        "class Doomed:\n    def __del__(self): interrupt()\nDoomed()",
        "try: interrupt()\nexcept KeyboardInterrupt: raise SystemError('as a library would')",
        "import ctypes\nfrom bandstand.support.threads import interruptibly\nlibrary = ctypes.CDLL(None)\n"
        "interruptibly(lambda: (interrupt(), library.sleep(1000)))",
    ],
    ids=["an import", "a finaliser", "a library that changes the error", "a long call"],
)
def test_it_is_neither_lost_nor_shown_as_a_traceback_in(tmp_path, body):
    (tmp_path / "swallowing.py").write_text("import __main__\ntry: __main__.interrupt()\nexcept BaseException: pass")
    assert ending_of(body, tmp_path)[:2] == (130, "Interrupted.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_file_that_is_being_replaced_stays_as_it_was(tmp_path, number):
    (tmp_path / "map.yaml").write_text("old")
    body = f"""from pathlib import Path
from bandstand.support.storage import replacing
with replacing(Path("map.yaml")) as scratch:
    scratch.write_text("half")
    interrupt({int(number)})"""
    assert ending_of(body, tmp_path).status == 130
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"map.yaml": "old"}


@pytest.mark.parametrize(("job", "moment"), [("check", 0.12), ("convert", 0.3), ("run", 0.5), ("sweep", 1.5)])
def test_a_command_leaves_nothing_behind(tmp_path, job, moment):
    words = arguments_of(job, tmp_path, tmp_path)
    ending = run_command(words, interrupt_at=moment, cwd=tmp_path)
    assert faults(ending, tmp_path, (0, 130)) == []


def test_the_parser_of_arguments_leaves_it_to_us(monkeypatch, capsys):
    monkeypatch.setattr("bandstand.cli.matlab.matlab", lambda: signal.raise_signal(signal.SIGINT))
    assert (main(["matlab"]), capsys.readouterr().err) == (130, "Interrupted.\n")


def test_a_first_run_does_not_finish_compiling_first(tmp_path):
    """Compiling all that the rover needs takes over 15 s."""
    environment = os.environ | {"BANDSTAND_CACHE": str(tmp_path / "cache")}
    ending = run_command(["run", "bandstand://rover", "--echo", "/scan"], interrupt_at=2.5, env=environment)
    assert faults(ending, tmp_path / "cache", (0, 130)) == []
    assert ending.cpu < 10


def test_nothing_starts_to_compile_once_a_run_is_asked_to_stop(tmp_path):
    body = """import numba
from bandstand.cli.interrupts import asking
with asking(lambda: print("asked", flush=True)):
    interrupt()
    print(numba.njit(lambda: "compiled")())"""
    assert ending_of(body, tmp_path)[:3] == (130, "Interrupted.\n", "asked\n")


def test_just_after_ros_2_is_announced_it_still_ends_with_a_summary(tmp_path):
    pytest.importorskip("cyclonedds")
    script = """
import os, signal
from bandstand.__main__ import start
from bandstand.cli import output

say = output.remarks.print
def say_and_interrupt(text, **options):
    say(text, **options)
    if str(text).startswith("ROS 2: on"):
        os.kill(os.getpid(), signal.SIGINT)
output.remarks.print = say_and_interrupt
raise SystemExit(start())
"""
    with own_domain() as domain:
        words = ["run", "bandstand://rover", "--ros2", "--ros2-backend", "cyclonedds"]
        ending = run_command(words, program=("-c", script), env=os.environ | domain)
    assert faults(ending, tmp_path, (0,)) == []
    assert ending.printed.startswith("Stopped after 0 s")
