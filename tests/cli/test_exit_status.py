"""What has failed does not exit with 0, however it is ended."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from helpers.ros2_peers import command, own_domain
from helpers.scenario_files import COASTING, write

import bandstand
from bandstand.cli.main import main

COMMAND = [sys.executable, "-m", "bandstand"]
KICK = """
import bandstand

class Kick(bandstand.Plugin):
    needs_model = False

    def setup(self):
        self.every(100, lambda: self.sim.link("puck::body").apply_wrench((1e300, 0, 0)))
"""
FAULTY = """
import bandstand
from bandstand.messages.std_srvs import Empty

class Faulty(bandstand.Plugin):
    needs_model = False

    def setup(self):
        self.serve("/go", Empty, lambda _: 1 / 0)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limit = "duration: 0.1s\nexpect: {stays_within: {what: puck.mass, max: 3}}"
    write(tmp_path, COASTING, limit, kick_py=KICK, faulty_py=FAULTY)


def await_line(process, pattern):
    return next(found for line in process.stderr if (found := re.search(pattern, line)))


@pytest.mark.parametrize(
    ("masses", "more", "status"),
    [
        ("1,2", [], 0),
        ("4,5", [], 1),
        ("2,4", [], 1),
        ("2,4", ["--min-success=0.5"], 0),
        ("2,4", ["--min-success=0.6"], 1),
    ],
)
def test_a_sweep_fails_with_any_trial_unless_it_is_given_a_least_rate(masses, more, status):
    assert main(["sweep", "case.yaml", "--grid", f"body.mass={masses}", "--workers=0", *more]) == status


def test_a_sweep_says_what_it_left_out_and_fails_if_nothing_ran(tmp_path, capsys):
    write(tmp_path, COASTING, "duration: 0.1s\nplugins: kick.py\ngrid: {step: [1ms, 2ms]}")
    assert main(["sweep", "case.yaml", "--trials=2", "--workers=0", "--min-success=0", "--out=out"]) == 1
    printed = capsys.readouterr()
    assert "no trial ran to its end" in printed.err and "leave out 2 that broke off" in printed.out
    assert json.loads((tmp_path / "out/summary.json").read_text())["statuses"] == {"diverged": 4}


def test_a_failed_test_does_not_pass_because_nobody_reads_its_output():
    reading, writing = os.pipe()
    os.close(reading)
    words = ["test", "case.yaml", "--set", "body.mass=4", "--workers=0", "--json"]
    with os.fdopen(writing, "w") as closed:
        assert subprocess.run([*COMMAND, *words], stdout=closed, check=False).returncode == 1


@pytest.mark.parametrize(
    ("request_of", "ending", "status"),
    [
        (lambda client: client.step(5, command={"puck::body.force.x": 1e300}), signal.SIGTERM, 1),
        (lambda client: client.call("/go"), signal.SIGINT, 1),
        (lambda client: client.step(5, read=["puck.misspelt"]), signal.SIGTERM, 0),
    ],
    ids=["diverged", "a plugin failed", "a request was refused"],
)
def test_a_server_remembers_a_failure_through_a_reset(request_of, ending, status):
    words = ["run", "puck.sdf", "--plugin", "faulty.py", "--serve-at", "0"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as server:
        try:
            with bandstand.connect(port=int(await_line(server, r"Serving on [\d.]+:(\d+)")[1])) as client:
                with pytest.raises(bandstand.Error):
                    request_of(client)
                client.reset()
                client.step(5)
        finally:
            server.send_signal(ending)
        assert ("the run failed" in server.stderr.read()) == bool(status)
    assert server.returncode == status


def test_a_ros_node_that_outlived_a_divergence_ends_as_a_failure():
    pytest.importorskip("cyclonedds")
    words = ["run", "puck.sdf", "--plugin", "kick.py", "--ros2"]
    with own_domain() as domain, command(domain, "cyclonedds", *words) as node:
        try:
            await_line(node, "diverged")
        finally:
            node.terminate()
        node.communicate(timeout=60)
    assert node.returncode == 1
