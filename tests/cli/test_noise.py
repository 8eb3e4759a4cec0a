import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from helpers.tables import table
from pytest import approx

from bandstand.cli.main import main


def test_it_writes_sdf_a_plot_and_json_and_replaces_nothing_unasked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table("rest.csv", gyro_z=np.random.default_rng(0).normal(0, 0.1, 10_000))
    command = ["noise", "rest.csv", "--rate", "200", "--unit", "gyro_z=deg/s"]
    assert main([*command, "-o", "imu.sdf", "--plot", "allan.svg", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["signals"]["gyro_z"]["stddev"] == approx(np.radians(0.1), rel=0.03)
    sensor = ElementTree.parse("imu.sdf")
    assert sensor.findtext("update_rate") == "200" and Path("allan.svg").stat().st_size
    assert float(sensor.findtext("imu/angular_velocity/z/noise/stddev")) == approx(np.radians(0.1), rel=0.03)
    assert main(command) == 0 and Path("imu.sdf").read_text() in capsys.readouterr().out
    assert main([*command, "-o", "imu.sdf"]) == 2 and "--force" in capsys.readouterr().err
