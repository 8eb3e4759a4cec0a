from contextlib import closing

import pytest
from helpers.scenario_files import ROVER, write

from bandstand.experiments.scenarios.results import ScenarioTrial
from bandstand.experiments.scenarios.run import run_trial
from bandstand.experiments.scenarios.setup import ScenarioWorld
from bandstand.experiments.scenarios.spec import read_scenario

UNTIDY = """
import random
calls = []

def steer(sim):
    if not calls:
        sim.subscribe("/imu", calls.append)
        sim.link("rover::left_wheel").set_mass(sim.link("rover::left_wheel").mass * 1.1)
        calls.append(None)
    turn = random.random() + sim.read("/imu").angular_velocity.z
    return {"/cmd_vel.linear.x": 0.01 * len(calls), "/cmd_vel.angular.z": turn}
"""
SCENARIO = """
duration: 0.4s
controller: code.py:steer
randomise:
  base_link.mass: [2, 4]
  left_wheel.radius: {scale: [0.9, 1.1]}
  imu.stddev: [0, 0.1]
  rover.position.x: [0, 1]
faults:
  - {at: 0.1s, sensor: rover::imu, type: offset, value: 0.2, channel: angular_velocity.z}
  - {at: 0.2s, parameters: {"*_wheel.friction": 0.2}}
  - {at: 0.3s, push: rover, force: [0, 5, 0]}
expect: {publishes: {topic: /imu}}
"""


@pytest.mark.parametrize("more", ["", "commands: {at: 0.1s, spawn: {file: puck.sdf, pose: [2, 0, 1], namespace: a}}"])
def test_no_trial_can_tell_which_came_before_it(tmp_path, more):
    scenario = read_scenario(write(tmp_path, ROVER, SCENARIO + more, code_py=UNTIDY))
    trials = [
        ScenarioTrial(1),
        ScenarioTrial(2, {"imu.update_rate": 30}),
        ScenarioTrial(3, {"step": "2ms"}),
        ScenarioTrial(4),
        ScenarioTrial(1),
    ]
    with closing(ScenarioWorld(scenario)) as stage:
        in_a_row = [run_trial(stage, trial).result for trial in trials]
        assert len(stage._kept) == (0 if more else 2)
    assert [result.message for result in in_a_row] == [""] * 5
    for trial, result in zip(trials, in_a_row, strict=True):
        with closing(ScenarioWorld(scenario)) as stage:
            assert run_trial(stage, trial, recording=tmp_path / "run.mcap").result == result
    assert [result.verdicts[0].value for result in in_a_row] == [100, 30, 100, 100, 100]
    assert len({result.fingerprint for result in in_a_row}) == 4


def test_a_value_of_the_trial_holds_against_the_randomisation(tmp_path):
    scenario = read_scenario(write(tmp_path, ROVER, "duration: 1ms\nrandomise: {'*_wheel.mass': [1, 2]}"))
    with closing(ScenarioWorld(scenario)) as stage:
        drawn = run_trial(stage, ScenarioTrial(0, {"left_wheel.mass": 7})).result.parameters
    assert drawn["rover::left_wheel.mass"] == 7 and 1 <= drawn["rover::right_wheel.mass"] <= 2
