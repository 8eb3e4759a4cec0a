import shutil

import pytest

from bandstand.reality import calibrate
from bandstand.support.errors import InputError

WRONG = {
    "a missing column": ({"outputs": {"pivot.position": "angel"}}, r"run_00.csv:1: .*'angel'.*Did you mean 'angle'"),
    "a wrong signal": ({"inputs": {"pivit.effort": "torque"}}, r"fit.yaml:4: .*'pivit'.*pivot"),
    "a wrong parameter": ({"parameters": {"pivot.dampng": [0, 1]}}, r"fit.yaml:7: .*damping"),
    "a wrong key": ({"windw": 1}, r"no key 'windw'.*'window'"),
    "a missing log": ({"fit": ["run_0.csv"]}, r"there is no log .*run_00.csv"),
    "a missing model": ({"model": "pendulun.urdf"}, r"fit.yaml:2: .*pendulum.urdf"),
    "a pattern that matches nothing": ({"fit": ["walk_*.csv"]}, "no file matches"),
    "a run on both sides": ({"validate": ["./run_0[01].csv"]}, "run_00.csv is used for both fitting and validation"),
    "parts of a run that overlap": (
        {"fit": [{"file": "run_00.csv", "to": 3}], "validate": [{"file": "run_00.csv", "from": 2}]},
        "both fitting and validation",
    ),
    "bounds the wrong way round": ({"parameters": {"pivot.damping": [1, 0]}}, "the lower one first"),
    "bounds that are not physical": ({"parameters": {"arm.mass": [-3, -1]}}, "mass .* must be above zero"),
    "a vector to fit": ({"parameters": {"arm.center_of_mass": [0, 1]}}, "has the parts x, y, z"),
    "a state to fit": ({"parameters": {"pivot.velocity": [0, 1]}}, "under 'initial'"),
    "two names for one thing": ({"parameters": {"pivot.damping": [0, 1], "p*.damping": [0, 1]}}, "both name"),
    "an input that takes no command": ({"inputs": {"pivot.acceleration": "torque"}}, "cannot be commanded"),
    "a vector from one column": ({"outputs": {"arm.position": "angle"}}, "a column for each of x, y, z"),
    "no outputs": ({"outputs": None}, "needs 'outputs'"),
    "windows shorter than samples": ({"window": 0.001}, "too few samples"),
    "too many windows": ({"window": 1e-9}, "limit of 20,000"),
    "too many steps": ({"units": {"time": "h"}, "step": 1e-5}, "limit of 100,000,000 steps"),
    "runs with no column for them": ({"fit": [{"file": "run_00.csv", "runs": 1}]}, "give 'run_column'"),
    "a newer version": ({"version": 2}, "Upgrade"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_mistake_is_named_before_anything_is_written(lab, case):
    changes, message = WRONG[case]
    with pytest.raises(InputError) as refusal:
        calibrate(lab.logs().config(**changes))
    assert refusal.match(message)
    assert not (lab.folder / "fit-calibrated").exists()


def test_a_copy_of_a_fitted_run_is_not_held_out(lab):
    shutil.copy(lab.logs().folder / "run_00.csv", lab.folder / "run_01.csv")
    with pytest.raises(InputError, match=r"same data as run_00\.csv.*both fitting and validation"):
        calibrate(lab.config())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,torque,angle\n0,0,0\n0.2,0,0\n0.1,0,0\n0.3,0,0\n", "run_00.csv:4: .*back"),
        ("time;torque;angle\n0;1,250;0\n1;2,500;0\n2;1,750;0\n", "decimal"),
        ("time,torque,angle\n0,0,\n1,0,\n2,,0\n3,,0\n4,,0\n", "do not overlap in time: 'torque' ends at 1.000 s"),
    ],
    ids=["time runs backwards", "ambiguous numbers", "no overlap"],
)
def test_a_log_that_cannot_be_trusted_is_refused(lab, text, message):
    (lab.logs().folder / "run_00.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        calibrate(lab.config())


def test_only_its_own_unchanged_files_are_replaced(lab):
    file = lab.logs().config()
    corrected = calibrate(file, report=False).files["corrected"]
    calibrate(file, report=False)
    corrected.write_text("mine now")
    with pytest.raises(InputError, match="--force"):
        calibrate(file, report=False)
    assert corrected.read_text() == "mine now"
    calibrate(file, report=False, force=True)
    assert "<robot" in corrected.read_text()


def test_not_even_force_replaces_an_input(lab):
    file = lab.logs().config().rename(lab.folder / "ranges.yaml")
    with pytest.raises(InputError, match="is an input"):
        calibrate(file, out=lab.folder, force=True)
