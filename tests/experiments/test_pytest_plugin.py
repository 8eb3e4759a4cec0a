import os
import subprocess
import sys
import tomllib
from pathlib import Path

from helpers.scenario_files import COASTING, write

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
PLUGIN = PROJECT["entry-points"]["pytest11"]["bandstand"]

WITH_FIXTURE = """
import bandstand, pytest
seen = []

def test_falls(simulation):
    seen.append(sim := simulation("puck.sdf", ground=False))
    sim.run(1.0)
    assert sim.model("puck").linear_velocity[2] == pytest.approx(-9.8)

def test_it_was_closed():
    assert "closed" in repr(seen[0])
"""


def pytest_in(folder):
    """The plugin is found by its entry point, as if bandstand were installed in the folder."""
    (record := folder / "bandstand-0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: bandstand\nVersion: 0\n")
    (record / "entry_points.txt").write_text(f"[pytest11]\nbandstand = {PLUGIN}\n")
    command = [sys.executable, "-m", "pytest", "-p", "bandstand", "--strict-markers", "-q"]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=900).stdout


def test_scenarios_are_collected_beside_tests_that_use_the_fixture(tmp_path):
    folder = tmp_path / "tests"
    write(folder, COASTING, "duration: 1s\nexpect: {reaches: {place: [1, 0]}}", "near.yaml", test_fall_py=WITH_FIXTURE)
    write(folder, COASTING, "duration: 1s\nexpect: {reaches: {place: [2, 0]}}", "far.yaml")
    write(folder, COASTING, "duraton: 1s", "misspelt.yaml")
    out = pytest_in(tmp_path)
    assert "2 failed, 3 passed" in out, out
    assert "no nearer than 1 m" in out and "bandstand test tests/far.yaml --seed 0" in out
    assert "Did you mean 'duration'" in out
    assert (tmp_path / "bandstand-results/far.mcap").exists()


def test_other_projects_get_no_simulator_and_keep_their_yaml(tmp_path):
    (tmp_path / "game.yaml").write_text("world: middle\nduration: 3\n")
    (tmp_path / "test_data.yml").write_text("expect: 1\n")
    (tmp_path / "test_it.py").write_text(
        "import sys\ndef test_it():\n    assert not {'numpy', 'yaml', 'bandstand.support.errors'} & set(sys.modules)\n"
    )
    assert "1 passed in" in pytest_in(tmp_path)
