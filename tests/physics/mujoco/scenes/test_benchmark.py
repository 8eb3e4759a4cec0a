"""The comparison with plain MuJoCo in benchmarks/ passes what agrees, and fails what does not."""

import runpy
import sys
from pathlib import Path

import mujoco
import pytest
from physics.mjcf_samples import FLOOR, SAMPLES, mjcf

SCRIPT = Path(__file__).parents[4] / "benchmarks" / "menagerie.py"
CLOTH = """<flexcomp name="cloth" dim="2" count="3 3 1" spacing="0.1 0.1 0.1" pos="0 0 1">
<edge equality="true"/><pin id="0"/></flexcomp>"""
CHAOTIC = mjcf(
    '<body><joint axis="0 1 0"/><geom size="0.01" pos="0.01 0 0.02"/>'
    '<body pos="0.01 0 0.02"><joint axis="0 1 0"/><geom size="0.005" pos="-0.01 0 0.02"/>'
    '<body pos="-0.01 0 0.02"><joint axis="0 1 0"/><geom size="0.005" pos="0.02 0 0"/></body></body></body>',
    '<option timestep="0.0005" integrator="RK4"><flag contact="disable"/></option>',
)


@pytest.mark.parametrize(("text", "steps"), [(SAMPLES["servos"], 100), (CHAOTIC, 8000)], ids=["arm", "pendulum"])
def test_an_error_fails_even_where_chaos_later_opens_a_wider_gap(text, steps, tmp_path, monkeypatch):
    (path := tmp_path / "scene.xml").write_text(text)
    compare, model = runpy.run_path(str(SCRIPT))["compare"], mujoco.MjModel.from_xml_string(text)
    assert compare(path, model, steps).passes

    def wrong(_, model, rows):
        positions, spent = compare.__globals__["in_mujoco"](model, mujoco.MjData(model), rows)
        return positions + 0.002, spent

    monkeypatch.setitem(compare.__globals__, "in_bandstand", wrong)
    outcome = compare(path, model, steps)
    assert not outcome.passes and (outcome.nudged > 0.002) == (text == CHAOTIC)


@pytest.mark.parametrize(
    ("text", "status", "count"),
    [(SAMPLES["pyramids"], 0, 1), (mjcf(FLOOR + CLOTH), 1, 1), ("<mujoco><nothing/></mujoco>", 1, 0)],
    ids=["box", "flex", "unloadable"],
)
def test_its_status_says_whether_the_models_agree(text, status, count, tmp_path, monkeypatch, capsys):
    (tmp_path / "scene.xml").write_text(text)
    monkeypatch.setattr(sys, "argv", ["menagerie.py", str(tmp_path), "--steps", "100"])
    monkeypatch.setattr("mujoco.set_mju_user_warning", lambda _: None)
    assert runpy.run_path(str(SCRIPT))["main"]() == status
    assert f"{1 - status} of {count} pass" in capsys.readouterr().out
