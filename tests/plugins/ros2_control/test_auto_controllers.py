from dataclasses import replace

import pytest
from pytest import approx

import bandstand
from bandstand import build, bundled
from bandstand.cli.main import main

BARE = replace(build.attach(bundled.ARM, bundled.GRIPPER), control=(), plugins=())


def test_a_bare_arm_and_its_fingers_take_goals():
    with bandstand.load(BARE, controllers="auto", ground=False) as sim:
        names = [name for name in sim.model("arm").joints if name.startswith(("shoulder", "elbow", "wrist_"))][:6]
        wanted = sim.model("arm").joint_group(names).positions + 0.1
        point = {"positions": wanted, "time_from_start": {"sec": 1}}
        goal = {"trajectory": {"joint_names": names, "points": [point]}}
        sim.send_goal("/plain_arm_controller/follow_joint_trajectory", goal).wait()
        sim.send_goal("/plain_gripper_controller/gripper_cmd", {"command": {"position": 0.01}}).wait()
        assert sim.model("arm").joint_group(names).positions == approx(wanted, abs=1e-3)
        assert sim.joint("arm::finger_joint").position == approx(0.01, abs=1e-3)
        assert [each.kind for each in sim.findings] == ["repaired"]


def test_a_robots_own_controllers_are_left_to_it():
    with bandstand.load(build.attach(bundled.ARM, bundled.GRIPPER), controllers="auto") as sim:
        assert not sim.findings and not any("plain" in name for name in sim.actions)


@pytest.mark.parametrize("command", [["run", "--for", "0", "--controllers", "auto", "arm.urdf"], ["test", "arm.yaml"]])
def test_commands_and_scenarios_take_the_word_too(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    bandstand.convert(BARE, "arm.urdf")
    (tmp_path / "arm.yaml").write_text(
        "robots: {file: arm.urdf, controllers: auto}\nduration: 0.1s\n"
        "expect: {publishes: {topic: /joint_states, at_least: 1}}"
    )
    assert main(command) == 0
    assert "plain_arm_controller" in capsys.readouterr().err
