import pytest
from helpers.scenario_files import COASTING, IN_SPACE, ROVER, write
from pytest import approx

from bandstand.experiments import run_scenario


@pytest.fixture
def run(tmp_path):
    return lambda start, text, **files: run_scenario(write(tmp_path, start, text, **files))


def test_a_push_gives_its_impulse_to_the_mass_of_the_moment(run):
    result = run(
        IN_SPACE,
        """
        duration: 1s
        faults:
          - {at: 0.1s, for: 0.2s, push: puck, force: [4, 0, 0]}
          - {at: 0.5s, for: 0.2s, push: body, force: [0, 4, 0]}
          - {at: 0.5s, for: 0.3s, parameters: {body.mass: 8}}
        measure: {x: puck.linear_velocity.x, y: puck.linear_velocity.y, mass: puck.mass}
        """,
    )
    assert result.measures == approx({"x": 0.4, "y": 0.1, "mass": 2})


def test_a_velocity_command_that_ends_stops_the_robot_unless_another_has_followed(run):
    result = run(
        ROVER,
        """
        duration: 4s
        commands:
          - {at: 0s, for: 1s, publish: /cmd_vel, message: {linear: {x: 0.2}}}
          - {at: 1s, for: 1s, publish: /cmd_vel, message: {linear: {x: 0.2}}}
          - {at: 1.5s, for: 1.5s, publish: /cmd_vel, message: {linear: {x: 0.2}}}
        measure: {x: rover.position.x, speed: rover.linear_velocity.x}
        """,
    )
    assert result.measures == approx({"x": 0.6, "speed": 0}, abs=0.01)  # the two ramps cancel


def test_a_joint_command_lasts_for_its_time(run):
    text = """
    duration: 1s
    commands: {at: 0.2s, for: 0.5s, command: {rover::left_wheel_joint.velocity: 2}}
    measure: {turned: rover::left_wheel_joint.position}
    """
    assert run(ROVER, text).measures["turned"] == approx(1.0, abs=0.01)


def test_a_model_that_comes_and_goes_can_be_touched_meanwhile(run):
    result = run(
        COASTING,
        """
        duration: 1s
        faults:
          - {at: 0.2s, spawn: {file: puck.sdf, name: rock, namespace: rock, pose: [0.7, 0]}}
          - {at: 0.8s, remove: rock}
        expect: {never_touches: {others: rock}}
        """,
    )
    assert (result.status, result.verdicts[0].time) == ("failed", approx(0.5, abs=0.003))


def test_an_exception_in_a_controller_is_placed_in_its_file_and_in_time(run):
    code = "def steer(sim):\n    while sim.time < 0.5:\n        yield\n    yield 1 / 0\n"
    text = "duration: 1s\ncontroller: code.py:steer\nexpect: [{stays_within: {distance: 0.1}}, {reaches: [2, 0]}]"
    result = run(COASTING, text, code_py=code)
    assert (result.status, result.time) == ("error", 0.5)
    assert "code.py:4: ZeroDivisionError" in result.message
    assert [each.name for each in result.verdicts] == ["stays_within"]


def test_physics_that_diverges_is_a_result(run):
    result = run(IN_SPACE, "duration: 1s\nfaults: {at: 0.5s, push: puck, force: [0, 1e15, 0]}")
    assert (result.status, result.time) == ("diverged", 0.5)
