import json
from pathlib import Path

from helpers.swinging import Lab
from pytest import approx

from bandstand.cli.main import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "calibration" / "pendulum.yaml"


def test_the_example_prints_json_and_writes_a_page_that_stands_alone(tmp_path, capsys):
    assert main(["calibrate", str(EXAMPLE), "--out", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    damping = result["parameters"]["pivot.damping"]
    assert damping["low"] < damping["value"] == approx(0.08, rel=0.02) and damping["value"] < damping["high"]
    assert result["validation"]["after"] < result["validation"]["before"] / 10
    assert result == json.loads((tmp_path / "result.json").read_text())
    page = Path(result["files"]["report"]).read_text(encoding="utf-8")
    assert page.count("<figure><svg") == 2
    assert "src=" not in page and 'href="http' not in page
    assert main(["run", result["files"]["corrected"], "--for", "0.1s"]) == 0


def test_tables_go_to_the_output_warnings_aside_and_names_stay_text(tmp_path, capsys):
    lab = Lab(tmp_path)
    lab.log("a&b $x_$.csv")
    assert main(["calibrate", str(lab.config(fit=["a&b $x_$.csv"], validate=None))]) == 0
    printed = capsys.readouterr()
    assert "95% interval" in printed.out and "pendulum.calibrated.urdf" in printed.out
    assert "no run is held out" in printed.err
    assert "a&amp;b $x_$.csv" in (tmp_path / "fit-calibrated" / "report.html").read_text(encoding="utf-8")


def test_bad_input_is_status_2(tmp_path, capsys):
    assert main(["calibrate", str(Lab(tmp_path).logs().config(validate=["run_00.csv"]))]) == 2
    assert "both fitting and validation" in capsys.readouterr().err
