"""`benchmarks/parity.py`, as `make parity` runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.gazebo.cases import CASES

SCRIPT = Path(__file__).parents[2] / "benchmarks/parity.py"
SWINGING, ELSEWHERE = "own-classic-velocity_limit-negative", "gz-empty"


@pytest.fixture
def entries():
    return {entry["id"]: entry for entry in json.loads(CASES.read_text()) if entry["id"] in (SWINGING, ELSEWHERE)}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cases.json"


def run(file, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GAZEBO_")}
    command = [sys.executable, SCRIPT, "--cases", file, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_it_says_what_it_left_out(entries, file):
    file.write_text(json.dumps(list(entries.values())))
    finished = run(file, "--show")
    assert finished.returncode == 0, finished.stderr
    assert f"| {SWINGING} | agree |" in finished.stdout
    assert "1 left out for want of the Gazebos' own worlds (GAZEBO_PEERS)." in finished.stdout


def test_a_case_that_is_worse_fails_until_it_is_expected(entries, file):
    entries[SWINGING]["spawn"][0]["pose"][0] += 0.05
    file.write_text(json.dumps(list(entries.values())))
    finished = run(file)
    assert finished.returncode == 1
    assert f"Worse than expected: {SWINGING}." in finished.stdout

    assert run(file, "--expect").returncode == 0
    entries[SWINGING]["expected"] = "near"
    assert json.loads(file.read_text()) == list(entries.values())
    assert run(file).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["no-such-*"], "no case to run matches no-such-*"), ([SWINGING, "--record"], "does not hold Classic")],
)
def test_what_cannot_be_done_is_said(arguments, words):
    finished = run(CASES, *arguments)
    assert finished.returncode != 0
    assert words in finished.stderr
    assert "Traceback" not in finished.stderr
