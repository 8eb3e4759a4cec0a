import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers.scenario_files import COASTING, IN_SPACE, rows, write

from bandstand.cli.main import main
from bandstand.recording.reading import Recording

EXAMPLES = Path(__file__).parents[2] / "examples/scenarios"
NOISY = """
name: "crash <&> \\a"
duration: 2.5s
randomise: {puck.position.y: [-1, 1], imu.linear_acceleration.y.stddev: 1}
controller: code.py:steer
expect: [{never_touches: {}}, {publishes: {topic: /imu, rate: 50}}]
"""
CODE = "def steer(sim):\n    return {'puck::body.force.y': 0.1 * sim.read('/imu').linear_acceleration.y}"


@pytest.fixture
def bandstand(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(list(map(str, words))), *capsys.readouterr())


def test_the_examples_pass_and_leave_nothing(bandstand, tmp_path):
    status, out, _ = bandstand("test", EXAMPLES, "--workers", 0, "--json")
    assert status == 0, out
    assert len(json.loads(out)["scenarios"]) == len(list(EXAMPLES.glob("*.yaml")))
    assert not list(tmp_path.iterdir())


def test_a_failure_is_explained_and_its_command_repeats_it_bit_for_bit(bandstand, tmp_path):
    pytest.importorskip("viser")
    write(tmp_path / "my tests", COASTING, NOISY, name="it's.yaml", code_py=CODE)
    write(tmp_path / "my tests", IN_SPACE, "duration: 0.1s", name="fine.yaml", controllers_yaml="gains: [1]")
    status, out, err = bandstand(
        "test", "my tests", "--seed", 7, "--set", "step=2ms", "--junit", "ci/junit.xml", "--workers", 2
    )
    assert status == 1 and "controllers.yaml" in err
    assert re.search(
        r"it's\.yaml:8: never_touches\n +expected +puck never .*\n +happened .*wall.*\n +at +2\.00\d? s", out
    )
    left = dict(re.findall(r"(?m)^(recording|replay|repeat|fingerprint) +(.*)", out))
    assert "<html" in Path(left["replay"]).read_text()
    with Recording(left["recording"]) as recording:
        assert recording.end == 2.5 and "/imu" in recording.topics
    suite = ElementTree.parse("ci/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "1", "0")
    assert left["repeat"] in suite.find("testcase/failure").text

    def again(*more):
        status, out, _ = bandstand(*shlex.split(left["repeat"])[1:], "--workers=0", "--json", *more)
        return status, json.loads(out)["scenarios"][0]["fingerprint"]

    assert again() == (1, left["fingerprint"]) != again("--set", "step=1ms")


def test_a_sweeps_worst_trial_repeats_as_a_test(bandstand, tmp_path):
    write(tmp_path, COASTING, NOISY, code_py=CODE)
    words = ("--trials=2", "--grid", "body.mass=1.5,3e0", "--set", "gravity=[0, 0, -1e-3]", "--min-success=0.5")
    status, out, _ = bandstand("sweep", "case.yaml", *words, "--workers=0", "--out=out")
    assert status == 1 and "0 of 4 trials passed" in out
    trial, command = re.findall(r"(?m)^(\d+) failed: .*\n +(.*)", out)[-1]
    _, out, _ = bandstand(*shlex.split(command)[1:], "--workers=0", "--json")
    assert json.loads(out)["scenarios"][0]["fingerprint"] == rows(tmp_path / "out")[int(trial)]["fingerprint"]


def test_one_bad_file_stops_all_before_any_runs(bandstand, tmp_path):
    code = "def steer(sim):\n    open('ran', 'w').close()"
    write(tmp_path, IN_SPACE, "duration: 1s\ncontroller: code.py:steer", name="a.yaml", code_py=code)
    write(tmp_path, IN_SPACE, "duration: 1s\nrandomise: {bdy.mass: [1, 2]}", name="b.yaml")
    status, out, err = bandstand("test", ".", "--workers=0", "--junit=junit.xml")
    assert (status, out) == (2, "") and "b.yaml:4: no parameter matches 'bdy.mass'" in err
    assert not Path("ran").exists()
    assert ElementTree.parse("junit.xml").getroot().get("errors") == "1"


@pytest.mark.parametrize(
    "words",
    [
        ["test"],
        ["test", "absent.yaml"],
        ["test", "case.yaml", "empty"],
        ["test", "case.yaml", "--junit", "case.yaml"],
        ["test", "case.yaml", "--set", "step"],
        ["test", "case.yaml", "--workers", "-1"],
        ["sweep", "case.yaml", "--trials", "0"],
        ["sweep", "case.yaml", "--grid", "step=1ms,0"],
        ["sweep", "case.yaml", "--out", "puck.sdf"],
        ["sweep", "case.yaml", "--min-success", "95"],
    ],
)
def test_bad_usage_has_status_2(bandstand, tmp_path, words):
    write(tmp_path, IN_SPACE, "duration: 1s")
    (tmp_path / "empty").mkdir()
    status, _, err = bandstand(*words)
    assert status == 2 and err.startswith("error: ")
