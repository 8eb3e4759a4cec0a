"""The comparison with plain MuJoCo in benchmarks/ passes what agrees, and fails what does not."""

import runpy
import sys
from pathlib import Path

import pytest
from physics.mjcf_samples import FLOOR, SAMPLES, mjcf

SCRIPT = Path(__file__).parents[4] / "benchmarks" / "menagerie.py"
CLOTH = """<flexcomp name="cloth" dim="2" count="3 3 1" spacing="0.1 0.1 0.1" pos="0 0 1">
<edge equality="true"/><pin id="0"/></flexcomp>"""


@pytest.mark.parametrize(("text", "status"), [(SAMPLES["servos"], 0), (mjcf(FLOOR + CLOTH), 1)], ids=["arm", "flex"])
def test_its_status_says_whether_the_models_agree(text, status, tmp_path, monkeypatch, capsys):
    (tmp_path / "scene.xml").write_text(text)
    monkeypatch.setattr(sys, "argv", ["menagerie.py", str(tmp_path), "--steps", "100"])
    monkeypatch.setattr("mujoco.set_mju_user_warning", lambda _: None)
    assert runpy.run_path(str(SCRIPT))["main"]() == status
    assert f"{1 - status} of 1 pass" in capsys.readouterr().out
