"""A fit that cannot be trusted says so, and one that can is not spoilt by gaps."""

from functools import partial

import numpy as np
import pytest
from helpers.swinging import TRUTH, URDF, swing
from pytest import approx

import bandstand
from bandstand import InputError, reality
from bandstand.cli.main import main
from bandstand.reality.calibration.plausibility import _stands_on_limbs

calibrate = partial(reality.calibrate, report=False, workers=1)


def save(lab, name, table, header="time,torque,angle"):
    np.savetxt(lab.folder / name, table, "%.7g", ",", header=header, comments="")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"inputs": {"pivot.effort": {"column": "torque", "scale": -9}}}, "the fit is poor"),
        ({"iterations": 1}, "had not settled"),
        ({"validate": ["other.csv"]}, "held-out runs worse"),
        ({"validate": ["wild.csv"]}, "diverges or gives no output on wild.csv"),
        ({"set": {"pivot.max_velocity": 1}, "outputs": {"pivot.velocity": "speed"}}, "past the model's limits"),
    ],
)
def test_a_failed_fit_is_status_1_and_leaves_the_last_good_model(lab, capsys, keys, words):
    good = calibrate(lab.logs().config(step=0.005))
    kept = {role: good.files[role].read_bytes() for role in ("corrected", "ranges")}
    lab.log("other.csv", seed=5, damping=0.01, mass=1.0)
    save(lab, "wild.csv", np.column_stack(swing(3)[:3]) * (1, 1e30, 1))
    file = lab.config(step=0.005, **keys)
    found = calibrate(file)
    assert good.passed and not found.passed and words in " ".join(found.failures)
    assert not found.files.keys() & kept.keys() and found.to_dict()["passed"] is False
    assert kept == {role: good.files[role].read_bytes() for role in kept}
    if "iterations" in keys:
        assert main(["calibrate", str(file)]) == 1 and words in capsys.readouterr().err


def test_the_replay_starts_again_after_a_gap_in_an_input(lab):
    table = np.column_stack(swing(0)[:3])
    save(lab, "run_00.csv", table[np.abs(table[:, 0] - 2.5) > 0.6])
    found = calibrate(lab.config(validate=None))
    assert {name: each.value for name, each in found.parameters.items()} == approx(TRUTH, rel=0.005)
    assert len(found.fit.runs) == 2 and "has a gap from 1.89" in str(found.findings)
    with pytest.raises(InputError, match=r"has a gap .* 'from' and 'to'"):
        calibrate(lab.config(validate=None, outputs={"arm.rpy.pitch": "angle"}))


def test_a_column_of_another_quantity_is_refused(lab):
    save(lab, "run_00.csv", np.column_stack(swing(0)[:3]), "time,torque (mA),angle")
    with pytest.raises(InputError, match=r"is in A, and 'pivot\.effort' in N m"):
        calibrate(lab.config(validate=None))


def test_a_robot_that_nothing_holds_up_is_refused_until_it_is_mounted(lab):
    base = '<link name="base"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial></link>'
    (lab.folder / "pendulum.urdf").write_text(URDF.replace('<link name="world"/>', base).replace('"world"', '"base"'))
    with pytest.raises(InputError, match="nothing holds 'pendulum' up"):
        calibrate(lab.logs().config())
    assert calibrate(lab.config(fixed=True)).parameters["arm.mass"].value == approx(1.2, rel=0.01)


def test_an_arm_that_would_stand_loose_is_refused_and_a_vehicle_is_not(lab):
    block = '<collision><geometry><box size="0.2 0.2 0.1"/></geometry></collision>'
    base = f'<link name="base"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>{block}</link>'
    (lab.folder / "pendulum.urdf").write_text(URDF.replace('<link name="world"/>', base).replace('"world"', '"base"'))
    with pytest.raises(InputError, match="nothing holds the base of 'pendulum'"):
        calibrate(lab.logs().config())
    with bandstand.load("bandstand://rover") as sim:
        assert _stands_on_limbs(sim, "rover") and sim.steps == 0
