"""Bounds hold on every step and every message, and no expectation passes on data that never came."""

import numpy as np
import pytest
from helpers.scenario_files import COASTING, IN_SPACE, ROVER, SPACE, write
from pytest import approx

from bandstand import InputError
from bandstand.experiments import run_scenario
from bandstand.experiments.scenarios.expectations import motion

JOLT = """
duration: 0.7s
commands:
  - {at: 0.602s, for: 1ms, push: puck, force: [2000, 0, 0]}
  - {at: 0.603s, for: 1ms, push: puck, force: [-2000, 0, 0]}
"""
"""The 2 kg puck goes at 1 m/s on one step alone, which is at 0.603 s."""


@pytest.fixture
def run(tmp_path):
    return lambda start, text="", **files: run_scenario(write(tmp_path, start, text, **files))


@pytest.mark.parametrize("engine", ["mujoco", "dart"])
def test_an_excursion_of_one_step_is_seen(run, engine):
    if engine == "dart":
        pytest.importorskip("dartpy")
    result = run(
        f"engine: {engine}\n{IN_SPACE}{JOLT}",
        """
        expect:
          - stays_within: {what: puck.linear_velocity.x, min: -0.1, max: 0.1}
          - stays_within: {what: puck.linear_acceleration, max: 10}
          - stays_within: {what: /imu.linear_acceleration.x, max: 10}
          - settles: {what: puck.linear_velocity, within: 0.1, by: 0.5s}
          - function: {python: code.py:speed, from: 0s, max: 0.1}
          - reaches: {what: puck.linear_velocity.x, value: 1, within: 0.01}
          - stays_within: {what: puck.linear_velocity.x, max: 0.1, until: 0.602s}
          - stays_within: {what: puck.linear_velocity.x, max: 0.1, from: 0.604s}
        """,
        code_py="def speed(sim):\n    return sim.model('puck').linear_velocity[0]",
    )
    assert [each.passed for each in result.verdicts] == [False] * 5 + [True] * 3
    assert [each.time for each in result.verdicts[:6]] == [0.603, 0.603, 0.603, 0.604, 0.603, 0.603]
    assert [each.value for each in result.verdicts[:3]] == approx([-0.9, -990, -990])


@pytest.mark.parametrize(
    "what",
    [
        "rover",
        "rover::left_wheel.pose",
        "rover::left_wheel.rpy",
        "rover::left_wheel.orientation.y",
        "rover::base_link::lidar.linear_velocity",
        "rover.angular_velocity.z",
        "rover::left_wheel_joint.position",
        "rover::left_wheel_joint.velocity",
    ],
)
def test_the_compiled_log_has_what_python_reads_and_changes_no_bit(run, monkeypatch, what):
    seen = {}

    def take(judge, samples):
        seen.setdefault(judge.compiled, []).append(np.column_stack(samples[:2]))

    monkeypatch.setattr(motion._BoundsJudge, "compiled", property(lambda judge: bool(judge._log)), raising=False)
    monkeypatch.setattr(motion._BoundsJudge, "take", take)
    drive = """
        duration: 0.6s
        commands:
          - {publish: /cmd_vel, message: {linear: {x: 0.5}, angular: {z: 1}}}
          - {at: 0.1s, parameters: {base_link.mass: 4}}
          - {at: 0.2s, spawn: {file: puck.sdf, pose: [3, 3, 1]}}
        expect: {stays_within: {what: %s, max: 1 %s}}
        """
    logged, read = (run(ROVER, drive % (what, rate)) for rate in ("", ", rate: 1000"))
    assert logged.fingerprint == read.fingerprint and not logged.message
    assert len(np.vstack(seen[True])) == 601
    assert np.vstack(seen[True]) == approx(np.vstack(seen[False]), abs=1e-12)


def test_a_message_counts_though_another_follows_it_on_the_same_step(run):
    commands = "".join(f"\n  - {{at: 53ms, command: {{/cmd_vel.linear.x: {speed}}}}}" for speed in (9, 0))
    (verdict,) = run(
        f"{ROVER}commands:{commands}\nduration: 0.1s\nexpect: {{stays_within: {{what: /cmd_vel.linear.x, max: 1}}}}"
    ).verdicts
    assert (verdict.passed, verdict.time, verdict.value) == (False, 0.053, -8)


def test_each_scan_is_checked(run):
    (verdict,) = run(
        ROVER,
        """
        duration: 0.5s
        commands:
          - {at: 0.25s, spawn: {file: wall.sdf, name: wall}}
          - {at: 0.35s, remove: wall}
        expect: {stays_within: {what: /scan.ranges, min: 2.5}}
        """,
        wall_sdf=WALL,
    ).verdicts
    assert (verdict.passed, verdict.time) == (False, 0.3)


WALL = """<sdf version="1.9"><model name="wall"><static>true</static><pose>2 0 0 0 0 0</pose><link name="link">
<collision name="face"><geometry><box><size>0.1 4 4</size></box></geometry></collision>
<visual name="face"><geometry><box><size>0.1 4 4</size></box></geometry></visual></link></model></sdf>"""


def test_a_bound_that_was_left_before_the_physics_diverged_is_reported(run):
    faults = "faults: {at: 0.1s, push: puck, force: [1e300, 0, 0]}"
    result = run(COASTING, f"duration: 1s\n{faults}\nexpect: {{stays_within: {{max: 0.0505}}}}")
    assert (result.status, result.verdicts[0].time) == ("diverged", 0.051)


def test_a_model_that_is_replaced_is_followed_and_one_that_is_gone_is_an_error(run):
    expect = "duration: 0.2s\nexpect: {stays_within: {what: puck, max: 0.5}}\n"
    events = "faults: [{at: 0.1s, remove: puck}, {at: 0.1s, spawn: {file: puck.sdf, pose: [1, 0]}}]"
    assert run(IN_SPACE, expect + events).verdicts[0].time == 0.1
    code = "def go(sim):\n    if sim.steps == 100:\n        sim.remove('puck')"
    assert run(IN_SPACE, expect + "controller: code.py:go", code_py=code).status == "error"


@pytest.mark.parametrize(
    ("expectation", "words"),
    [
        ("stays_within: {what: /imu.linear_acceleration.x, max: 99}", "dead"),
        ("stays_within: {what: /cmd_vel.linear.x, max: 1}", "never had a value"),
        ("stays_within: {what: /joint_states.position, max: [9, 9, 9, 9, 9, 9, 9]}", "it left"),
        ("settles: {what: /cmd_vel.linear.x}", "no value"),
        ("reaches: {what: /cmd_vel.linear.x, value: 0}", "never had"),
        ("function: {python: code.py:nothing, rate: 10, max: 1}", "never returned a number"),
        ("function: {python: code.py:undefined, from: 0s}", "nan"),
        ("never_touches: {what: rover::left_wheel, others: rover::right_wheel}", "nothing was checked"),
        ("never_touches: {what: rover, others: ground_plane, except: ground_plane}", "nothing was checked"),
        ("never_touches: {what: puck, until: 0.1s}", "nothing was checked"),
    ],
)
def test_what_could_not_be_checked_does_not_pass(run, expectation, words):
    events = "faults: [{at: 0.1s, sensor: imu}, {at: 0.15s, spawn: {file: puck.sdf, pose: [3, 3, 1], namespace: p}}]"
    code = "def nothing(sim):\n    pass\ndef undefined(sim):\n    return float('nan')"
    (verdict,) = run(ROVER, f"duration: 0.2s\n{events}\nexpect: [{{{expectation}}}]", code_py=code).verdicts
    assert not verdict.passed and words in verdict.happened


@pytest.mark.parametrize(
    ("expect", "words"), [("[]", "lists nothing"), ("{stays_within: {max: [null, null]}}", "bound nothing")]
)
def test_a_check_that_cannot_fail_is_refused(run, expect, words):
    with pytest.raises(InputError, match=words):
        run(IN_SPACE, f"duration: 0.1s\nexpect: {expect}")


@pytest.mark.parametrize("rule", ["{}", "{others: rope}", "{what: rope, others: puck}"])
def test_a_touch_of_a_soft_body_is_seen(run, rule):
    rope = "<pose>0.3 -0.5 0 0 0 1.5708</pose><bandstand:soft_body><size>2</size><count>5</count></bandstand:soft_body>"
    world = SPACE.replace("</world>", f'<model name="rope">{rope}</model></world>')
    short, long = (
        run(COASTING, f"duration: {seconds}\nexpect: {{never_touches: {rule}}}", space_sdf=world).verdicts[0]
        for seconds in (0.15, 0.3)
    )
    assert short.passed and not long.passed and "rope" in long.happened
    assert long.time == approx(0.3 - 0.1 - 0.005, abs=0.003)  # less the radii of the puck and the rope


@pytest.mark.parametrize("rule", ["{}", "wall", "{others: [wall, post]}"])
@pytest.mark.parametrize(
    ("engine", "contact", "words"),
    [
        ("mujoco", "<collide_bitmask>0</collide_bitmask>", "nothing was checked against wall"),
        ("mujoco", "<collide_without_contact>true</collide_without_contact>", "touched wall"),
        ("dart", "<collide_without_contact>true</collide_without_contact>", "nothing was checked against wall"),
    ],
)
def test_going_through_a_wall_never_passes(run, rule, engine, contact, words):
    if engine == "dart":
        pytest.importorskip("dartpy")
    wall = SPACE[SPACE.index("<model") : SPACE.index("</world>")]
    near = wall.replace("2.15", "0.2").replace(
        "</geometry>", f"</geometry><surface><contact>{contact}</contact></surface>"
    )
    world = SPACE.replace(wall, near + wall.replace('"wall"', '"post"'))
    start = f"{COASTING}engine: {engine}\nduration: 0.1s\n"
    (verdict,) = run(start, f"expect: {{never_touches: {rule}}}", space_sdf=world).verdicts
    assert not verdict.passed and words in verdict.happened
    assert run(start, "expect: {never_touches: {except: wall}}", space_sdf=world).passed


def test_a_static_target_is_logged_and_followed_when_it_is_moved(run, monkeypatch):
    monkeypatch.setattr(motion._BoundsJudge, "_listen", None)  # which reading from Python begins with
    moves = "commands: [{at: 50ms, set: {wall.position.x: 9}}, {at: 51ms, set: {wall.position.x: 2.15}}]"
    (verdict,) = run(IN_SPACE, f"duration: 0.1s\n{moves}\nexpect: {{stays_within: {{distance: 3, of: wall}}}}").verdicts
    assert (verdict.passed, verdict.time, verdict.value) == (False, 0.05, -6)


CLIENT = """
import bandstand

with bandstand.connect() as sim:
    sim.step(10)
    try:
        sim.step(1, set={"puck.position.y": 0, "puck::body.mass": -1})
    except bandstand.InputError:
        sim.step(690)
"""


def test_a_refused_lockstep_request_cancels_no_fault(run):
    expect = "controller: {lockstep: python client.py}\nexpect: {stays_within: {what: puck.linear_velocity, max: 0.1}}"
    result = run(IN_SPACE + JOLT, expect, client_py=CLIENT)
    assert (result.status, result.verdicts[0].time) == ("failed", 0.603)


def test_a_state_that_a_lockstep_client_overwrites_is_checked(run):
    client = "import bandstand\nwith bandstand.connect() as sim:\n    sim.step(603)\n"
    client += "    sim.step(1, set={'puck.linear_velocity.x': 0})"
    push = "duration: 0.7s\ncommands: {at: 0.602s, for: 1ms, push: puck, force: [2000, 0, 0]}\n"
    expect = "controller: {lockstep: python client.py}\nexpect: {stays_within: {what: puck.linear_velocity, max: 0.1}}"
    result = run(IN_SPACE + push, expect, client_py=client)
    assert (result.status, result.verdicts[0].time) == ("failed", 0.603)
