import os
import signal
import subprocess
import sys
import time

import pytest
from helpers.processes import alive
from helpers.waiting import until

from bandstand import Error, InputError, SimulationError
from bandstand.experiments.running import Pool, run_trials


def misbehave(_, how):
    print("noise on standard output")
    if how == "diverge":
        raise SimulationError("the physics diverged.")
    if how == "exit":
        sys.exit(3)
    if how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "hang":
        time.sleep(1000)
    return sys.stdin if how == "unsendable" else 1 / how


def test_workers_set_up_once_and_last_from_call_to_call():
    def work(state, item):
        return state, item**2, os.environ["BANDSTAND_THREADS"]

    with Pool(work, 7, setup=lambda context: (context, os.getpid(), time.time_ns()), workers=2) as pool:
        values = [outcome.value for outcome in pool.map(range(20)) + run_trials(pool, 20)]
    assert [value[1:] for value in values] == [(item**2, "1") for item in range(20)] * 2
    states = {value[0] for value in values}
    assert len(states) == 2
    assert not any(alive(pid) for _, pid, _ in states)


def test_a_trial_that_goes_wrong_costs_only_itself():
    with Pool(misbehave, workers=2, timeout=3) as pool:
        outcomes = pool.map(["hang", 1, "diverge", 0, "exit", "die", "unsendable", 4])
    assert [each.failure for each in outcomes] == ["hung", None, "diverged", "error", "error", "crashed", "error", None]
    assert outcomes[-1].value == 0.25
    assert "test_pool.py:" in outcomes[3].message and "ZeroDivisionError" in outcomes[3].message
    assert "SIGKILL" in outcomes[5].message


def test_a_worker_that_dies_while_idle_costs_nothing():
    with Pool(lambda *_: os.getpid(), workers=1) as pool:
        first = pool.map([0])[0].value
        os.kill(first, signal.SIGKILL)
        os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
        assert pool.map([0])[0].value not in (None, first)


@pytest.mark.parametrize("workers", [0, 1])
def test_an_error_in_setting_up_is_the_callers(workers):
    def setup(_):
        raise InputError("no such world.")

    with Pool(misbehave, setup=setup, workers=workers) as pool, pytest.raises(InputError, match="no such world"):
        pool.map([1])


def test_workers_that_always_die_in_setting_up_are_not_started_for_ever():
    with Pool(misbehave, setup=lambda _: os._exit(9), workers=1) as pool, pytest.raises(Error, match="status 9"):
        pool.map([1])


UNGUARDED = """
import os, subprocess, sys, time
from pathlib import Path
from bandstand.experiments.running import Journal, Pool, run_trials

def work(_, index):
    if index == 3 and not Path("pids").exists():
        Path("new").write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '1000']).pid}")
        Path("new").rename("pids")
        sum(range(10**15))  # holds the interpreter's lock, so no thread of the worker could end it
    with open("finished", "a") as file:
        print(index, file=file)
    return index * 10

with Pool(work, workers=1) as pool, Journal(Path("out/journal.jsonl"), {}) as journal:
    run_trials(pool, 6, journal=journal, progress="Working")
    print([outcome.value for outcome in journal])
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_script_leaves_no_process_and_resumes(tmp_path, how):
    (tmp_path / "script.py").write_text(f"import signal; signal.signal(2, signal.default_int_handler)\n{UNGUARDED}")
    command = [sys.executable, "script.py"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as first:
        try:
            until((tmp_path / "pids").exists)
        finally:
            first.send_signal(how)
    until(lambda: not any(map(alive, (tmp_path / "pids").read_text().split())), seconds=60)
    second = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert second.stdout == "[0, 10, 20, 30, 40, 50]\n"
    assert "3 of 6" in second.stderr
    assert (tmp_path / "finished").read_text().split() == list("012345")
