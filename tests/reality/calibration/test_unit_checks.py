import numpy as np
import pytest
from helpers.swinging import Lab, swing

from bandstand import InputError
from bandstand.reality import calibrate


def warnings_of(folder, *, clock=1.0, turn=1.0, rows=60, **keys):
    times, torques, angles, _ = swing(0)
    table = np.column_stack((times * clock, torques, angles * turn))[:rows]
    np.savetxt(folder / "run_00.csv", table, "%.7f", ",", header="time,torque,angle", comments="")
    file = Lab(folder).config(validate=None, parameters={"pivot.damping": [0, 0.5]}, iterations=1, **keys)
    return " ".join(calibrate(file, workers=0, report=False, progress=True).warnings)


def test_degrees_without_a_unit_are_named_and_the_remedy_works(tmp_path):
    assert "units: {angle: deg}" in warnings_of(tmp_path, turn=180 / np.pi, rows=200)
    assert "looks like" not in warnings_of(tmp_path, turn=180 / np.pi, rows=200, units={"angle": "deg"})


def test_milliseconds_without_a_unit_are_named_before_the_long_fit(tmp_path, capsys):
    warnings_of(tmp_path, clock=1000, rows=4, step="20ms")
    assert "units: {time: ms}" in capsys.readouterr().err.splitlines()[0]


def test_a_remedy_is_a_key_of_the_file_and_not_a_flag(tmp_path):
    (tmp_path / "run_00.csv").write_text("time;torque;angle\n0;1,234;1,234\n1;1,234;1,235\n")
    with pytest.raises(InputError, match="as in decimal: ','"):
        calibrate(Lab(tmp_path).config(validate=None))
