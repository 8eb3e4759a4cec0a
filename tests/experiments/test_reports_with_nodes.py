"""What the reports say of trials with ROS nodes."""

import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
from helpers.scenario_files import rows, write

from bandstand.cli.main import main
from bandstand.experiments.scenarios.junit import write_junit
from bandstand.experiments.scenarios.results import Result, ScenarioTrial
from bandstand.experiments.scenarios.run import TrialRun
from bandstand.experiments.scenarios.spec import read_scenario
from bandstand.experiments.scenarios.suite import Case
from bandstand.experiments.sweeps import failures

SCENARIO = "launch: {command: 'true', args: {node: quick}}\nduration: 1s\ngrid: {launch.node: [quick, slow]}\n"
DOUBT = "the node /a publishes /cmd_vel by the wall clock"
PASSED = Result(status="passed", seed=0, ros={"rate": 8.0, "lags": {"/cmd_vel": 0.01}, "repeatable": True, "doubt": ""})
BEHIND = Result(
    status="error",
    seed=0,
    message="the node fell behind.",
    inconclusive=True,
    ros={"rate": 2.0, "lags": {"/cmd_vel": 0.25}, "repeatable": False, "doubt": DOUBT},
)


def test_a_sweep_counts_no_node_that_fell_behind_against_the_robot_and_still_fails(tmp_path, monkeypatch, capsys):
    def made_up(_, trial, *, recording, log):
        log.write_text("what the nodes said")
        return TrialRun(PASSED if trial.changes["launch.node"] == "quick" else BEHIND, np.zeros((0, 1)))

    monkeypatch.setattr(failures, "run_trial", made_up)
    out, file = tmp_path / "out", write(tmp_path, SCENARIO)
    words = ["sweep", str(file), "--out", str(out), "--workers", "0", "--min-success", "0.1"]
    assert main([*words, "--trials", "20"]) == 1
    printed, complaint = (" ".join(each.split()) for each in capsys.readouterr())
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["success_rate"], summary["inconclusive"], summary["parameters"]) == (1, 20, [])
    assert summary["ros"] == {"rates": [2, 5, 8], "lags": {"/cmd_vel": 0.25}, "repeatable": 20, "doubts": {DOUBT: 20}}
    for text in (printed, (out / "report.html").read_text()):
        assert "20 of 20 trials passed" in text and "20 not counted" in text and "/cmd_vel 250 ms" in text
    assert "error of the test" in complaint
    columns = ("success", "inconclusive", "ros.repeatable", "ros.lag", "ros.doubt")
    assert [[row[name] for name in columns] for row in rows(out)[:2]] == [
        ["1", "0", "1", "0.01", ""],
        ["", "1", "0", "0.25", DOUBT],
    ]
    assert [row["ros.rate"] for row in csv.DictReader((out / "timings.csv").read_text().splitlines())][:2] == [
        "8.0",
        "2.0",
    ]
    assert main([*words, "--trials", "1", "--restart"]) == 1
    assert [each.name for each in (out / "failures").iterdir()] == ["trial-1.log"]


def test_junit_has_the_facts_and_calls_it_an_error(tmp_path):
    scenario = read_scenario(write(tmp_path, SCENARIO))
    write_junit([Case(scenario, ScenarioTrial(0), each) for each in (PASSED, BEHIND)], file := tmp_path / "junit.xml")
    root = ElementTree.parse(file).getroot()
    assert (root.get("failures"), root.get("errors"), root.find(".//error").get("type")) == ("0", "1", "inconclusive")
    facts = {each.get("name"): each.get("value") for each in root.findall(".//testcase")[1].iter("property")}
    assert facts == {"ros.rate": "2.0", "ros.repeatable": "false", "ros.doubt": DOUBT, "ros.lag./cmd_vel": "0.25"}


def test_pytest_calls_a_launch_that_is_late_an_error_and_no_failure(tmp_path):
    file = write(tmp_path, "launch: {command: sleep 100, startup: 0.1s}\nduration: 1s\n")
    words = [sys.executable, "-m", "pytest", file.name, "-q"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "1 skipped, 1 error" in done.stdout) == (1, True), done.stdout
    assert "the launch did not start Gazebo's server within its startup of 0.1 s" in done.stdout
