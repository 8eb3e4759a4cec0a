import json
import re
from pathlib import Path

import jsonschema
import pytest
from helpers.scenario_files import IN_SPACE, write

from bandstand import InputError
from bandstand.experiments import run_scenario
from bandstand.experiments.scenarios.spec import scenario_schema
from bandstand.formats.documents import read_entry

ROOT = Path(__file__).parents[3]
CODE = "def steer(sim, speed=1):\n    raise SystemExit('no trial may start')\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("expcet: []", "Did you mean 'expect'"),
        ("expect: {reachs: {}}", "Did you mean 'reaches'"),
        ("expect: {reaches: {place: [1, 0]}, settles: {}}", "both 'reaches' and 'settles'"),
        ("expect: {reaches: {what: puk, place: [1, 0]}}", "Did you mean 'puck'"),
        ("expect: {reaches: {what: puck.position.x, place: [1, 0]}}", "one number"),
        ("expect: {reaches: {place: [1, 0], by: 2s}}", "after the scenario's end"),
        ("expect: {never_touches: {others: wal}}", "Did you mean 'wall'"),
        ("expect: {stays_within: {}}", "needs either"),
        ("expect: {stays_within: {min: 1, max: 0}}", "'min' is above 'max'"),
        ("expect: {stays_within: {what: /imu, max: 0}}", "not a number"),
        ("expect: {settles: {by: 1s}}", "leave time"),
        ("expect: {publishes: {topic: /imuu}}", "Did you mean '/imu'"),
        ("expect: {function: code.py:stear}", "Did you mean 'steer'"),
        ("commands: {publish: /cmd_vel}", "nobody listens"),
        ("commands: {at: 0.5s, call: /reset}", "no service"),
        ("commands: {at: 2s, remove: puck}", "after the scenario's end"),
        ("commands: {remove: puck, force: [1, 0, 0]}", "'force' goes with 'push'"),
        ("commands: {at: 0.9s, set: {puck.positon.x: 1}}", "Did you mean 'position'"),
        ("faults: {at: 0.9s, sensor: immu}", "no sensor 'immu'"),
        ("parameters: {body.mas: 1}", "Did you mean 'body.mass'"),
        ("randomise: {'*::bdy.mass': [1, 2]}", "no parameter matches"),
        ("controller: {python: code.py:steer, with: {sped: 1}}", "Did you mean 'speed'"),
        ("controller: cod.py:steer", "Did you mean 'code.py'"),
        ("controller: {lockstep: ./absent}", "cannot run"),
        ("controller: {lockstep: python cod.py}", "Did you mean 'code.py'"),
        ("controller: {ros2: 'source setup.bash && run'}", "no shell"),
        ("measure: {where: puck.position}", "not one number"),
        ("engine: mojoco", "Did you mean 'mujoco'"),
        ("solver: {integrater: rk4}", "integrator"),
        ("version: 2", "version 2"),
    ],
)
def test_a_mistake_is_refused_with_its_line_before_the_run(tmp_path, line, expected):
    with pytest.raises(InputError, match=rf"case\.yaml:4: .*{re.escape(expected)}"):
        run_scenario(write(tmp_path, IN_SPACE, f"duration: 1s\n{line}", code_py=CODE))


def test_the_published_schema_is_current_and_accepts_the_examples():
    schema = json.loads((ROOT / "docs/reference/scenario.schema.json").read_text())
    assert schema == scenario_schema(), "run: make reference"
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    examples = [read_entry(path).plain() for path in (ROOT / "examples/scenarios").glob("*.yaml")]
    assert len(examples) >= 5
    for example in examples:
        validator.validate(example)
        assert not validator.is_valid({**example, "expect": [{"reaches": {"plaice": [0, 0]}}]})
