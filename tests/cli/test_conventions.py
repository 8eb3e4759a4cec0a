"""Every command is held to the rules under "In every command" in docs/running.md."""

import inspect
import json
import runpy
import shutil
from pathlib import Path

import pytest

from bandstand import experiments, reality
from bandstand.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]
FLAGS = {
    name: set(flags(name)) for flags in [runpy.run_path(ROOT / "docs/reference/api.py")["flags"]] for name in COMMANDS
}
PRINT_A_PATH = {"matlab", "launchfile"}
TAKE_ANOTHERS_FLAGS = {"exec", "env"}
NEED_ROS = {"spawn", "doctor"}

BRIEFLY = {
    "demo": ("--for 100ms", "new.png"),
    "run": ("world.sdf --for 10ms", None),
    "check": ("world.sdf", None),
    "convert": ("pendulum.urdf", "new.sdf"),
    "plot": ("recording.mcap /imu.linear_acceleration.z", "new.csv"),
    "replay": ("recording.mcap", "new.html"),
    "compare": ("run_00.csv run_01.csv --signal angle", "new.svg"),
    "noise": ("run_00.csv angle", "new.sdf"),
    "map": ("world.sdf --resolution 0.5 --region 0,0,0,1,1,1", "new.bt"),
    "render": ("world.sdf --size 32x24", "new.png"),
    "grasp": ("grasp.yaml --trials 1 --workers 0", "new"),
    "test": ("brief.yaml --record-all --workers 0", "new"),
    "sweep": ("brief.yaml --trials 2 --workers 0", "new"),
    "calibrate": ("calibration.yaml --workers 0", "new"),
    "dataset": ("world.sdf --count 1 --size 32x24 --workers 0", "new"),
}
"""A quick use of each, and what it is to write."""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "tests/promises/formats_1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "brief.yaml").write_text(
        "world: world.sdf\nduration: 0.1s\nexpect: {reaches: {what: box, place: [0, 0]}}"
    )
    monkeypatch.chdir(tmp_path)

    def command(name, *more):
        words, out = BRIEFLY[name]
        return main([name, *words.split(), *(["-o", out] if out else []), *more]), *capsys.readouterr()

    return command


def having(flag):
    return [name for name in BRIEFLY if flag in FLAGS[name]]


def test_flags_are_spelt_alike():
    assert {*BRIEFLY, *PRINT_A_PATH, *TAKE_ANOTHERS_FLAGS, *NEED_ROS} == set(COMMANDS)
    assert {name for name in COMMANDS if "--json" not in FLAGS[name]} == PRINT_A_PATH | TAKE_ANOTHERS_FLAGS
    for name, (_, out) in BRIEFLY.items():
        assert len(FLAGS[name] & {"--out", "--output", "-o"}) == (3 if out else 0), name
    assert set(having("--workers")) <= set(having("--seed"))
    assert having("--restart") == ["sweep", "calibrate", "dataset"]


@pytest.mark.parametrize("name", BRIEFLY)
def test_json_is_alone_and_has_a_version_and_no_file_is_replaced_unasked(run, name):
    status, out, err = run(name, "--json")
    assert (status, json.loads(out)["version"], out.count("\n")) == (0, 1, 1), err
    assert "\x1b" not in out + err
    if written := BRIEFLY[name][1]:
        assert Path(written).exists()
    if written and name not in ("demo", "render", "test", *having("--restart")):
        if Path(written).is_file():
            Path(written).write_text("the user's own")
        status, out, err = run(name)
        assert (status, out) == (2, "") and "--force" in err
        assert run(name, "--force")[0] == 0


def test_what_a_users_code_prints_stays_out_of_the_json(run):
    Path("chatty.py").write_text("import bandstand\nclass Chatty(bandstand.Plugin):\n def setup(self): print('hello')")
    _, out, err = run("run", "--plugin", "chatty.py", "--json")
    assert json.loads(out)["version"] == 1 and "hello" in err


@pytest.mark.parametrize("name", ["sweep", "dataset"])
def test_other_inputs_are_refused_until_a_restart(run, name):
    assert run(name)[0] == 0
    status, _, err = run(name, "--seed", "1")
    assert status == 2 and "--restart" in err
    assert run(name, "--seed", "1", "--restart")[0] == 0


@pytest.mark.parametrize(
    ("name", "flag", "value"),
    [
        (name, flag, value)
        for flag, value in {"--seed": "-1", "--workers": "-1", "--from": "soon", "--timeout": "soon"}.items()
        for name in having(flag)
    ],
)
def test_a_bad_value_is_status_two_and_names_its_flag(run, monkeypatch, name, flag, value):
    words, out = BRIEFLY[name]
    monkeypatch.setitem(BRIEFLY, name, (words.replace(f"{flag} 0", ""), out))
    status, out, err = run(name, flag, value)
    assert (status, out) == (2, "") and "error: " in err and flag[2:] in err


@pytest.mark.parametrize("name", [name for name in BRIEFLY if name != "demo"])
def test_a_missing_file_is_status_two(run, name):
    Path(file := BRIEFLY[name][0].split()[0]).unlink()
    status, out, err = run(name)
    assert (status, out) == (2, "") and file in err


def test_functions_that_use_workers_agree():
    for function in (experiments.sweep, experiments.run_grasps, experiments.write_dataset, reality.calibrate):
        arguments = inspect.signature(function).parameters
        assert (arguments["workers"].default, arguments["progress"].default) == (None, False)
        assert {"out", "seed"} <= set(arguments)
