import json
import signal
import subprocess
import sys

import pytest
from helpers.processes import alive
from helpers.scenario_files import IN_SPACE, rows, write
from helpers.waiting import until
from pytest import approx

from bandstand import InputError
from bandstand.experiments import sweep

PUSHED = """
duration: 0.5s
commands: {push: puck, force: [8, 0, 0]}
randomise:
  body.mass: [1, 3]
  body.friction: [0, 1]
  imu.linear_acceleration.x.stddev: [0, 1]
expect: {reaches: {what: puck.position.x, value: 1, within: 0.5}}
measure: {speed: puck.linear_velocity.x}
"""
"""In half a second 8 N move a mass m by 1 / m metres, so it passes if it is lighter than 2 kg."""


def test_rows_follow_the_physics_and_not_the_workers(tmp_path):
    path = write(tmp_path, IN_SPACE, PUSHED)
    summary = sweep(path, tmp_path / "two", trials=60, workers=2)
    assert sweep(path, tmp_path / "none", trials=60, workers=0) == summary
    assert (tmp_path / "two/results.csv").read_bytes() == (tmp_path / "none/results.csv").read_bytes()
    masses = [float(row["puck::body.mass"]) for row in rows(tmp_path / "two")]
    assert len(set(masses)) == 60
    for mass, row in zip(masses, rows(tmp_path / "two"), strict=True):
        assert float(row["speed"]) == approx(4 / mass)
        assert row["success"] == str(int(mass < 2 * 1.002))  # Euler's 500 steps go 501/500 as far
    assert summary.interval[0] < 0.5 < summary.interval[1]
    assert [each.name for each in summary.parameters if each.matters] == ["puck::body.mass"]
    assert summary.worst[0].trial == masses.index(max(masses))
    assert json.loads((tmp_path / "two/summary.json").read_text())["passed"] == summary.passed


def test_a_grid_of_steps_shows_eulers_error(tmp_path):
    text = "duration: 1s\ncommands: {push: puck, force: [2, 0, 0]}\ngrid: {step: [1ms, 10ms], body.mass: [1, 2]}"
    summary = sweep(write(tmp_path, IN_SPACE, text), tmp_path / "out", trials=2, workers=0)
    table = rows(tmp_path / "out")
    assert [(row["step"], row["body.mass"]) for row in table] == [(s, m) for s in ("0.001", "0.01") for m in "12"] * 2
    assert [len({row["seed"] for row in part}) for part in (table[:4], table)] == [1, 2]
    fine, coarse = summary.simulators
    assert (fine.greatest_difference, coarse.settings, coarse.trials) == (0, {"step": "10ms"}, 4)
    # A step of h leads the true position by a h t / 2, and a is 2 or 1.
    assert (coarse.greatest_difference, coarse.final_difference) == approx((0.009, 0.00675))
    assert coarse.rms_difference == approx(0.0045 * (2.5 / 3) ** 0.5, rel=0.01)
    assert coarse.wall_mean > 0 and coarse.wall_deviation is not None
    assert "<polyline" in (tmp_path / "out/report.html").read_text()


def test_an_axis_takes_the_place_of_a_distribution(tmp_path):
    path, grid = write(tmp_path, IN_SPACE, PUSHED), {"*::body.mass": [4, 1]}
    summary = sweep(path, tmp_path / "out", trials=6, grid=grid, workers=0)
    assert [float(row["speed"]) for row in rows(tmp_path / "out")] == approx([1, 4] * 6)
    assert [(each.name, each.matters) for each in summary.parameters if "mass" in each.name] == [("*::body.mass", True)]


TROUBLE = """
import os

def steer(sim, how):
    if how == "dies":
        os.kill(os.getpid(), 9)
    while how == "hangs":
        pass
    if how.startswith("="):
        raise ValueError(how)
    return {"puck::body.force.y": 1e15 if how == "diverges" else 0}
"""


def test_a_trial_that_goes_wrong_is_one_row_with_its_parameters(tmp_path):
    text = f"{PUSHED}timeout: 4s\ncontroller: {{python: code.py:steer, with: {{how: ''}}}}"
    grid = {"controller.how": ["hangs", "dies", "diverges", "=1+<script>", "fine"]}
    sweep(write(tmp_path, IN_SPACE, text, code_py=TROUBLE), tmp_path / "out", trials=1, grid=grid, workers=2)
    table = rows(tmp_path / "out")
    assert [row["status"] for row in table[:4]] == ["hung", "crashed", "diverged", "error"]
    assert table[4]["status"] in ("passed", "failed")
    assert {row["puck::body.mass"] for row in table} == {table[4]["puck::body.mass"]}
    assert table[3]["controller.how"] == "'=1+<script>"
    assert "<script>" not in (tmp_path / "out/report.html").read_text()


def test_a_sweep_grows_but_refuses_other_inputs(tmp_path):
    files = {"code_py": "import helper\ndef steer(sim): pass", "helper_py": "GAIN = 1"}
    path, out = write(tmp_path, IN_SPACE, f"{PUSHED}controller: code.py:steer\n", **files), tmp_path / "out"
    sweep(path, out, trials=2, workers=0)
    journal = (out / "journal.jsonl").read_bytes()
    path.write_text(f"# a comment\n{path.read_text()}")
    assert sweep(path, out, trials=3, workers=0).trials == len(rows(out)) == 3
    assert (out / "journal.jsonl").read_bytes().startswith(journal)
    for name, old, new in (("puck.sdf", ">2<", ">3<"), ("helper.py", "1", "22"), ("case.yaml", "[8,", "[9,")):
        before = (tmp_path / name).read_text()
        (tmp_path / name).write_text(before.replace(old, new))
        with pytest.raises(InputError, match=f"Changed: {'the scenario' if name == 'case.yaml' else name}. "):
            sweep(path, out, trials=3, workers=0)
        (tmp_path / name).write_text(before)
    with pytest.raises(InputError, match="Changed: the seed"):
        sweep(path, out, seed=5, workers=0)
    assert len(rows(out)) == 3
    assert sweep(path, out, trials=1, seed=5, workers=0, restart=True).trials == len(rows(out)) == 1


def test_trials_are_not_resumed_once_a_file_that_they_read_has_changed(tmp_path):
    code = "import pathlib\ndef gain(sim):\n    return float(pathlib.Path(__file__).with_name('gain.txt').read_text())"
    text = "duration: 0.01s\nexpect: {function: {python: code.py:gain, max: 2}}"
    path, out = write(tmp_path, IN_SPACE, text, code_py=code, gain_txt="1"), tmp_path / "out"
    assert [sweep(path, out, trials=count, workers=0).passed for count in (2, 3)] == [2, 3]
    (tmp_path / "gain.txt").write_text("5")
    with pytest.raises(InputError, match=r"Changed: gain\.txt\. "):
        sweep(path, out, trials=3, workers=0)
    assert sweep(path, out, trials=3, workers=0, restart=True).passed == 0


def test_nothing_is_written_for_a_bad_grid_or_over_other_results(tmp_path):
    with pytest.raises(InputError, match=r"case\.yaml:5: .*Did you mean 'body\.mass'"):
        sweep(write(tmp_path, IN_SPACE, "duration: 1s\ngrid:\n  body.mas: [1, 2]"), tmp_path / "out", workers=0)
    with pytest.raises(InputError, match=r"case\.yaml:4: .*'dort'"):
        sweep(write(tmp_path, IN_SPACE, "duration: 1s\ngrid: {engine: [mujoco, dort]}"), tmp_path / "out", workers=0)
    assert not (tmp_path / "out").exists()
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="another folder"):
        sweep(write(tmp_path, IN_SPACE, PUSHED), tmp_path, workers=0)
    assert (tmp_path / "results.csv").read_text() == "mine"


WAITING = """
import os, time
from pathlib import Path

def finish(sim):
    if len(Path("finished").read_text().split()) == 4 and not Path("pid").exists():
        Path("new").write_text(str(os.getpid()))
        Path("new").rename("pid")
        time.sleep(1000)
    with open("finished", "a") as file:
        print(sim.seed, file=file)
"""


def test_after_kill_9_the_same_command_loses_nothing_and_repeats_nothing(tmp_path):
    write(tmp_path, IN_SPACE, "duration: 0.1s\nexpect: {function: code.py:finish}", code_py=WAITING)
    (tmp_path / "finished").touch()
    command = [sys.executable, "-m", "bandstand", "sweep", "case.yaml", "--trials=7", "--workers=1", "--out=out"]
    with subprocess.Popen(command, cwd=tmp_path) as first:
        try:
            until(lambda: (tmp_path / "pid").exists() or first.poll() is not None, seconds=600)
        finally:
            first.send_signal(signal.SIGKILL)
    until(lambda: not alive((tmp_path / "pid").read_text()), seconds=60)
    assert len(rows(tmp_path / "out")) == 4
    second = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert second.returncode == 0 and "7 of 7 trials passed" in second.stdout
    assert (tmp_path / "finished").read_text().split() == [row["seed"] for row in rows(tmp_path / "out")]
