import csv
import json
from pathlib import Path

import pytest
from pytest import approx

from bandstand.cli.main import main
from bandstand.experiments import run_grasps
from bandstand.experiments.grasp.rig import GraspRig, GraspTrial
from bandstand.support.errors import SimulationError

EXAMPLE = Path(__file__).parents[2] / "examples/grasp/forces.yaml"
BRIEF = "trials: 1\nexperiments: {brief: {hold: 0.3, speed: 0.5}}\n"


@pytest.fixture
def grasp(tmp_path, capsys):
    def run(*arguments, file=None):
        if file is not None:
            (tmp_path / "grasp.yaml").write_text(file)
            arguments = (tmp_path / "grasp.yaml", *arguments)
        status = main(["grasp", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_the_report_sets_the_turn_beside_geometry_and_the_study(grasp, tmp_path):
    status, printed, _ = grasp("--only", "collide", "--trials", 1, "--out", tmp_path / "out")
    assert status == 0
    for figure in ("28.3°", "33.6°", "30.5°", "0.828289", "0.822", "0.59779", "tracked", "Ruiz"):
        assert figure in printed
    assert {each.name for each in (tmp_path / "out").iterdir()} == {"trials.csv", "collide_0.csv", "collide.png"}
    (row,) = csv.DictReader((tmp_path / "out/trials.csv").read_text().splitlines())
    assert float(row["tracked_rotation_x_deg"]) == approx(28.3, abs=1.5)
    assert grasp("--out", tmp_path / "out")[0] == 2


def test_workers_give_the_same_json_as_one_process(grasp):
    status, printed, _ = grasp(EXAMPLE, "--json", "--trials", 2, "--workers", 2)
    results = json.loads(printed)["experiments"]
    assert status == 0
    assert {name: each["dropped"] for name, each in results.items()} == {"firm": 0, "swinging": 0, "weak": 2}
    assert results == run_grasps(EXAMPLE, trials=2, workers=0)["experiments"]


def test_a_trial_that_diverges_is_status_1_and_leaves_no_score(grasp, monkeypatch):
    def trial(_, name, number):
        if number:
            raise SimulationError("it diverged.")
        return GraspTrial(experiment=name, number=number, true=(0.0,) * 6, slip=(0.0, 0.0))

    monkeypatch.setattr(GraspRig, "trial", trial)
    status, printed, remarks = grasp("--only", "centre", "--trials", 2, "--workers", 0, "--untracked", "--json")
    assert (status, json.loads(printed)["experiments"]["centre"]["score"]) == (1, None)
    assert "1 of 2 trials failed" in remarks


def test_a_recording_holds_the_trial(grasp, tmp_path):
    assert grasp("--record", tmp_path / "run.mcap", file=BRIEF)[0] == 0
    assert (
        main(
            ["plot", str(tmp_path / "run.mcap"), "/joint_states.position[finger_joint]", "-o", str(tmp_path / "a.csv")]
        )
        == 0
    )
    last = (tmp_path / "a.csv").read_text().splitlines()[-1]
    assert float(last.split(",")[-1]) == approx(0.01, abs=2e-4)


def test_an_object_from_a_file_is_gripped_across_its_shorter_side_on_a_stand(grasp, tmp_path):
    (tmp_path / "brick.urdf").write_text(
        '<robot name="brick"><link name="body"><inertial><origin xyz="0.1 0 0"/><mass value="0.2"/>'
        '<inertia ixx="1e-4" iyy="5e-4" izz="5e-4"/></inertial><collision><origin xyz="0.1 0 0"/>'
        '<geometry><box size="0.2 0.04 0.06"/></geometry></collision></link></robot>'
    )
    file = "object: {file: brick.urdf, at: [0.6, 0.3, 0.1, 0.5]}\nexperiments: {up: {hold: 0, track_from: start}}"
    result = json.loads(grasp("--json", "--trials", 1, file=file)[1])["experiments"]["up"]
    assert result["displacement_mm"] == approx((0, 250, 0), abs=4)
    assert result["tracked"]["displacement_mm"] == approx(result["displacement_mm"], abs=3)
    assert result["score"] is None


def test_markers_out_of_sight_leave_the_true_motion(grasp):
    status, printed, remarks = grasp("--json", file=BRIEF + "tracking: {camera: [2, 0, 0.2]}")
    result = json.loads(printed)["experiments"]["brief"]
    assert (status, result["tracked"]["rotation_deg"], len(result["rotation_deg"])) == (0, None, 3)
    assert "1 of 1 trials were not tracked" in remarks


@pytest.mark.parametrize(
    ("file", "reason"), [("object: {size: [0.1, 0.05, 0.2]}", "too_wide"), ("object: {at: [3, 0]}", "unreachable")]
)
def test_what_the_arm_cannot_do_is_bad_input(grasp, file, reason):
    status, printed, remarks = grasp("--json", "--untracked", file=BRIEF + file)
    assert (status, json.loads(printed)["experiments"]["brief"]["failures"][0]["reason"]) == (2, reason)
    assert "1 of 1 trials failed" in remarks


@pytest.mark.parametrize(
    ("arguments", "file", "message"),
    [
        (("--trials", 0), None, "'trials'"),
        (("--only", "colide"), None, "Did you mean 'collide'"),
        ((), "seed: 1\narm: nowhere.urdf", "grasp.yaml:2"),
        ((), "parameters: {object.fricton: 1}", "friction"),
        ((), "gripper: none", "gripper"),
    ],
)
def test_bad_input_is_named(grasp, arguments, file, message):
    status, printed, remarks = grasp(*arguments, file=file)
    assert (status, printed) == (2, "")
    assert message in remarks
