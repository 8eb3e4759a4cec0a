import json

import numpy as np
import pytest
from helpers.tables import table
from PIL import Image
from pytest import approx

import bandstand
from bandstand.bundled import ROVER
from bandstand.cli.main import main

T = np.arange(500) / 100


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table("sim.csv", time=T, angle=np.sin(3 * T) + 0.1, x=T, y=0)
    table("real.csv", time=T, angle=np.sin(3 * T), x=T, y=0)


def run(capsys, words):
    status = main(["compare", *words.split()])
    return status, *capsys.readouterr()


def test_it_prints_a_table_and_draws(capsys):
    status, out, err = run(capsys, "sim.csv real.csv --plot gap.png")
    assert (status, err) == (0, "")
    assert ["angle", "0.1", "0.1", "0.1", "0"] in [line.split() for line in out.splitlines()]
    assert "DTW" in out and np.ptp(Image.open("gap.png")) > 0


def test_a_threshold_decides_the_status(capsys):
    assert run(capsys, "sim.csv real.csv --threshold 0.2 --threshold lag=1e-3")[0] == 0
    status, out, err = run(capsys, "sim.csv real.csv --threshold angle=0.05 --json")
    assert status == 1 and "angle.rmse is 0.1, beyond the threshold of 0.05" in err
    result = json.loads(out)
    assert (result["version"], result["passed"], result["breaches"][0]["name"]) == (1, False, "angle.rmse")
    assert result["signals"]["angle"]["bias"] == approx(0.1) and result["paths"]["path"]["ape"] == approx(0)


@pytest.mark.parametrize(
    ("rows", "numbers", "words", "status"),
    [
        (300, 300, "--threshold 0.2", 1),
        (300, 300, "--path x,y --threshold ape=0.2", 1),
        (500, 495, "--threshold 0.2", 1),
        (500, 300, "--threshold angle.bias=0.2", 1),
        (500, 300, "--threshold 0.2 --to 4s", 1),
        (500, 300, "--threshold 0.2 --to 2.5s", 0),
        (500, 300, "--threshold x=0.2", 0),
        (490, 490, "--threshold 0.2", 0),
        (300, 300, "", 0),
    ],
)
def test_a_simulation_that_ends_early_or_turns_to_nan_fails_the_gate(capsys, rows, numbers, words, status):
    angle = np.where(np.arange(500) < numbers, np.sin(3 * T), np.nan)
    table("short.csv", time=T[:rows], angle=angle[:rows], x=T[:rows], y=0)
    found, _, err = run(capsys, f"short.csv real.csv {words}")
    assert (found, "s of the real one" in err) == (status, bool(status))


def test_a_real_log_may_be_the_shorter(capsys):
    table("short.csv", time=T[:300], angle=np.sin(3 * T[:300]))
    assert run(capsys, "sim.csv short.csv --threshold 0.2")[0] == 0


def test_a_path_in_another_place_fails_until_a_frame_is_chosen(capsys):
    table("away.csv", time=T, angle=np.sin(3 * T), x=T + 5, y=3)
    status, _, err = run(capsys, "away.csv real.csv --threshold 0.01")
    assert status == 1 and "starts 5.83 m from the real one" in err
    assert run(capsys, "away.csv real.csv --threshold 0.01 --frame start")[0] == 0


def test_a_recording_meets_any_threshold_against_itself(capsys):
    """The messages on /tf hold different transforms, and those that one lacks are not missing values."""
    with bandstand.load(ROVER, step=0.01) as sim, bandstand.record(sim, "run.mcap", topics=["/tf"]):
        sim.run(0.4)
    assert run(capsys, "run.mcap run.mcap --threshold 1e-9")[0] == 0


def test_each_log_has_options_of_its_own(capsys):
    table("bare.csv", angle=np.sin(3 * T))
    table("odd.csv", tick=1000 * T - 2000, encoder=np.degrees(np.sin(3 * T)))
    assert "--sim.rate" in run(capsys, "bare.csv real.csv")[2]
    options = "--sim.rate 100 --time tick --unit tick=ms --unit encoder=deg --signal angle=encoder --align -2s"
    assert run(capsys, f"bare.csv odd.csv {options} --threshold 1e-9")[0] == 0


def test_a_recordings_true_path_is_held_against_its_odometry(capsys):
    sim = bandstand.load(ROVER, name="rover")
    with bandstand.record(sim, "run.mcap", topics=["/odom"]):
        sim.publish("/cmd_vel", {"linear": {"x": 0.3}, "angular": {"z": 0.3}}, rate=10)
        sim.run(3)
    status, out, _ = run(capsys, "run.mcap run.mcap --path rover=/odom --json")
    path = json.loads(out)["paths"]["rover"]
    assert status == 0 and path["length"] > 0.7 and 0 < path["ape"] < 0.02 and path["ape_rotation"] < 0.03


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sim.csv absent.csv", "cannot read absent.csv"),
        ("sim.csv .", "no metadata.yaml"),
        ("sim.csv real.csv --signal angel", "Did you mean 'angle'"),
        ("sim.csv real.csv --align 10s", "do not overlap"),
        ("sim.csv real.csv --threshold angel=1", "Did you mean 'angle'"),
        ("sim.csv real.csv --threshold angle", "--threshold"),
        ("sim.csv real.csv --unit deg", "NAME=UNIT"),
        ("sim.csv real.csv --plot real.csv --force", "it is an input"),
        ("sim.csv real.csv --plot gap.pdf", "End it in .png or .svg"),
    ],
)
def test_bad_input_is_status_two(capsys, words, message):
    status, out, err = run(capsys, words)
    assert (status, out) == (2, "") and message in err
