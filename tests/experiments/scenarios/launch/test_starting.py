"""Scenarios whose launch is a script that starts the stand-ins as a launch file would, and a real rclpy node."""

import os
import shutil
from pathlib import Path

import pytest
from helpers.ros2_peers import PEER
from helpers.scenario_files import rows, write
from helpers.small_worlds import box, rover, sdf, world
from pytest import approx

import bandstand
from bandstand.bridges.idleness import ProcessWatch
from bandstand.experiments import run_scenario, sweep

pytestmark = [
    pytest.mark.skipif(not (PEER and Path(PEER).is_dir()), reason="needs rclpy: set BANDSTAND_ROS2_PEER"),
    pytest.mark.skipif(not ProcessWatch.is_possible(), reason="needs Linux's /proc"),
]

LAUNCH = f"""
export GZ_SIM_RESOURCE_PATH=$PWD/worlds
programs=$BANDSTAND_STAND_INS/lib
gz sim yard.sdf &
$programs/ros_gz_sim/create -file rover.sdf -name bot -y 1 &
$programs/ros_gz_bridge/parameter_bridge '/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock' \\
    '/cmd_vel@geometry_msgs/msg/Twist]gz.msgs.Twist' &
{PEER}/bin/python node.py ${{1#style:=}} --ros-args -p use_sim_time:=true &
trap 'trap "" TERM; kill 0; wait' INT
wait
"""
START = """
launch: {command: sh launch.sh, args: {style: honest}, robots: bot, speed: 100, clock_rate: 20, startup: 5min}
duration: 30s
"""
ERRAND = "send_goal: /errand, type: test_msgs/Fibonacci"


@pytest.fixture(autouse=True)
def sourced(monkeypatch):
    monkeypatch.setenv("BANDSTAND_ROS_PYTHON", f"{PEER}/bin/python")
    monkeypatch.setenv("AMENT_PREFIX_PATH", PEER)
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    monkeypatch.setenv("PYTHONPATH", str(Path(bandstand.__file__).parents[1]))


def scenario(folder, text, start=START, launch=LAUNCH):
    (folder / "worlds").mkdir()
    (folder / "worlds/yard.sdf").write_text(world(box("crate", "0 -2 0.1 0 0 0")))
    node = Path(__file__).with_name("errand_node.py").read_text()
    return write(folder, start, text, launch_sh=launch, node_py=node, rover_sdf=sdf(rover()))


def test_goals_go_in_turn_and_the_run_ends_with_the_last(tmp_path):
    text = f"""
    after_goals: 0.5s
    goals:
      - {{call: /ask, type: std_srvs/Trigger}}
      - {{{ERRAND}, goal: {{order: 0}}, outcome: rejected}}
      - {{{ERRAND}, goal: {{order: 20}}, place: [0.5, 1], within: 0.03, settle: 0.2s, result: {{sequence: [20]}}}}
      - {{call: /ask, type: std_srvs/srv/Trigger, result: {{message: 1 so far}}}}
      - {{publish: /cmd_vel, type: geometry_msgs/Twist, message: {{linear: {{x: -0.2}}}}, settle: 1s, place: [0.3, 1]}}
      - {{{ERRAND}, goal: {{order: 100}}, timeout: 0.5s}}
    expect:
      - never_touches: crate
      - function: checks.py:has_ended_early
      - publishes: {{topic: /odom, at_least: 10}}
    """
    file, before = scenario(tmp_path, text), dict(os.environ)
    as_jazzys_gazebo = "assert sim.runtime.layout.world.gazebo == 'harmonic'"
    (tmp_path / "checks.py").write_text(
        f"def has_ended_early(sim):\n    {as_jazzys_gazebo}\n    return 4.2 < sim.time < 4.5\n"
    )
    result = run_scenario(file)
    assert [each.passed for each in result.verdicts] == [False, True, True, True, True, False, True, True, True], (
        result.explain()
    )
    assert result.verdicts[0].happened == "it answered with success False, message '0 so far'"
    assert result.verdicts[5].happened == "it had not ended after 0.5 s"
    assert result.time == approx(2 + 0.2 + 1 + 0.5 + 0.5, abs=0.2)
    assert (result.ros["repeatable"], result.ros["lags"]) == (True, {"/cmd_vel": 0})
    assert dict(os.environ) == before


def test_trials_at_once_repeat_and_a_stack_that_only_claims_success_fails(tmp_path):
    text = f"""
    after_goals: 0s
    goals: {{name: out, {ERRAND}, goal: {{order: 10}}, place: [0.25, 1], within: 0.05}}
    randomise: {{crate::*.mass: [1, 2]}}
    grid: {{launch.style: [honest, also_honest, liar]}}
    """
    summary = sweep(scenario(tmp_path, text), out := tmp_path / "out", trials=1, workers=2)
    first, second, liar = rows(out)
    assert [each["status"] for each in (first, second, liar)] == ["passed", "passed", "failed"], summary.worst
    assert first["fingerprint"] == second["fingerprint"] != liar["fingerprint"]
    assert "it succeeded, but in truth bot was at (0, 1)" in liar["message"]
    assert float(liar["out.value"]) == approx(0.25, abs=0.002)
    assert [1 <= float(value) <= 2 for name, value in liar.items() if name.endswith(".mass")] == [True]
    assert (summary.unmet, summary.ros.lags) == ({"out": 1}, {"/cmd_vel": 0})
    assert {each.name for each in (out / "failures").iterdir()} >= {"trial-2.mcap", "trial-2.log"}
    assert not list((out / "failures").glob("trial-[01].*"))


def test_a_server_that_never_comes_is_an_error_of_the_test(tmp_path):
    text = f"""
    goals: {{at: 0.1s, {ERRAND.replace("errand", "erand")}}}
    expect: {{stays_within: {{what: bot.position.y, max: 0}}}}
    """
    result = run_scenario(scenario(tmp_path, text, START.replace("30s", "0.5s")))
    assert (result.status, result.inconclusive, result.verdicts) == ("error", True, ())
    assert "nothing listened on /erand" in result.message and "Did you mean '/errand'?" in result.message


@pytest.mark.parametrize(
    ("launch", "complaint"),
    [
        ("echo no such package; exit 3", "the launch exited with status 3. Its last words: no such package"),
        ("gz sim nowhere.sdf", "cannot find the world nowhere.sdf"),
        ("ROS_DOMAIN_ID=0 gz sim empty.sdf", "the launch sets ROS_DOMAIN_ID to 0"),
    ],
)
def test_a_launch_that_cannot_start_says_why(tmp_path, launch, complaint):
    result = run_scenario(scenario(tmp_path, "", launch=launch))
    assert (result.status, complaint in result.message) == ("error", True), result.message


def test_a_controller_of_a_world_takes_goals_too_and_a_rejected_one_fails(tmp_path):
    text = """
    robots: {file: "bandstand://arm"}
    controller: {ros2: sleep 1000, speed: 100, clock_rate: 20, startup: 5min}
    duration: 5s
    after_goals: 0s
    goals:
      - {move_joints: {%s, shoulder_pan_joint: 0.5}, in: 1s}
      - {move_joints: {shoulder_pan_joint: 0}}
    """
    joints = ("shoulder_lift_joint", "elbow_joint", "wrist_1_joint", "wrist_2_joint", "wrist_3_joint")
    result = run_scenario(write(tmp_path, "", text % ", ".join(f"{name}: -1" for name in joints)))
    assert [each.passed for each in result.verdicts] == [True, False], result.explain()
    assert result.verdicts[0].time == approx(1, abs=0.3)
    assert result.verdicts[1].happened.startswith("it was rejected") and result.verdicts[1].value == approx(
        0.5, abs=0.01
    )


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs 'ros2 launch'")
def test_a_launch_file_gets_its_arguments(tmp_path, monkeypatch):
    monkeypatch.undo()
    launch = """<launch><arg name="y"/>
      <include file="$(find-pkg-share ros_gz_sim)/launch/gz_sim.launch.py">
        <arg name="gz_args" value="empty.sdf"/></include>
      <node pkg="ros_gz_sim" exec="create" args="-file rover.sdf -y $(var y)"/></launch>"""
    text = """
    launch: {file: my.launch.xml, args: {y: 0}, speed: 100}
    duration: 1s
    commands: {publish: /cmd_vel, message: {linear: {x: 0.25}}}
    expect: {reaches: {place: [0.25, 2], within: 0.05}}
    """
    file = write(tmp_path, "", text, rover_sdf=sdf(rover()), **{"my.launch_xml": launch})
    assert (result := run_scenario(file, set={"launch.y": 2})).passed, result.explain()


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_with_pace_nodes_a_sleep_in_the_launch_lasts_in_simulated_time(tmp_path):
    start = "launch: {command: sh launch.sh, args: {style: honest}, pace_nodes: true, clock_rate: 2, startup: 5min}\n"
    launch = LAUNCH.replace("\ntrap", "\n(sleep 15; touch woken) &\n(sleep 1000; touch overslept) &\ntrap")
    result = run_scenario(scenario(tmp_path, "duration: 16s\nexpect: {never_touches: crate}", start, launch))
    assert (result.status, result.ros["repeatable"]) == ("passed", False), result.explain()
    assert (tmp_path / "woken").exists() and not (tmp_path / "overslept").exists()
