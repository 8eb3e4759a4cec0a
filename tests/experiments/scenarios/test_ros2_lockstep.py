"""Scenarios whose controller is an unmodified node on the real rclpy."""

import shutil
import time
from collections import defaultdict
from pathlib import Path

import pytest
from helpers.ros2_peers import PEER
from helpers.scenario_files import write
from helpers.small_worlds import box, lidar, rover, world
from pytest import approx

from bandstand.bridges.idleness import ProcessWatch
from bandstand.bridges.ros2 import node_lockstep
from bandstand.bridges.ros2.with_relay import _RelayWriter
from bandstand.experiments import run_scenario

pytestmark = [
    pytest.mark.skipif(not (PEER and Path(PEER).is_dir()), reason="needs rclpy: set BANDSTAND_ROS2_PEER"),
    pytest.mark.skipif(not ProcessWatch.is_possible(), reason="needs Linux's /proc"),
]

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

NODE = Path(__file__).with_name("approaching_node.py").read_text()
WORLD = world(rover(on_base=lidar(pose="0 0 0.4 0 0 0")), box("wall", "1.5 0 0.5 0 0 0", size="0.2 4 1", static=True))
SCENARIO = f"""
world: world.sdf
duration: 3s
controller:
  ros2: [{PEER}/bin/python, node.py, %s, --ros-args, -p, "use_sim_time:=true"]
  env: {{AMENT_PREFIX_PATH: {PEER}, PYTHONPATH: ""}}
  wait_for: [/cmd_vel, /scan]
  startup: 5min
  speed: 100
  %s
expect:
  - stays_within: {{what: rover.position.x, max: 0.95}}
measure: {{x: rover.position.x}}
"""


@pytest.fixture(autouse=True)
def sourced(monkeypatch):
    monkeypatch.setenv("BANDSTAND_ROS_PYTHON", f"{PEER}/bin/python")
    monkeypatch.setenv("AMENT_PREFIX_PATH", PEER)


def run(folder, style, more=""):
    return run_scenario(write(folder, SCENARIO % (style, more), node_py=NODE, world_sdf=WORLD))


def test_a_node_that_sleeps_at_random_gives_the_bits_of_one_that_does_not(tmp_path):
    results = [run(tmp_path, style) for style in ("timer", "timer-sleep", "timer-sleep")]
    assert [each.status for each in results] == ["passed"] * 3, results[0].explain()
    assert len({each.fingerprint for each in results}) == 1
    assert [each.ros["repeatable"] for each in results] == [True] * 3
    # It closes at twice the gap a second, to half a metre from a wall whose face is at 1.4.
    assert results[0].measures["x"] == approx(0.9, abs=0.03)
    assert results[0].ros["lags"] == {"/cmd_vel": 0}


@pytest.mark.parametrize("backend", ["rclpy", "cyclonedds"])
def test_a_wait_that_looks_like_rest_is_waited_out_if_its_answer_is_owed(tmp_path, backend):
    owed = run(tmp_path, "scan-event", f"answers: {{/cmd_vel: /scan}}\n  backend: {backend}")
    assert (owed.status, owed.ros["repeatable"]) == ("passed", True), owed.explain()
    assert owed.fingerprint == run(tmp_path, "scan-sleep", f"backend: {backend}").fingerprint


def test_a_node_that_has_been_outrun_is_an_error_and_not_the_robots_failure(tmp_path):
    result = run(tmp_path, "scan-event", "clock_rate: 1")
    if result.status == "passed":  # so slow a machine that the run never passed the wall clock
        assert not result.ros["repeatable"] and result.ros["rate"] < 1.1
    else:
        assert (result.status, "the node fell behind: the node /approaching" in result.message) == ("error", True)


def test_a_node_on_the_wall_clock_holds_the_run_to_real_time(tmp_path):
    result = run(tmp_path, "wall")
    assert (result.status, result.ros["repeatable"]) == ("passed", False), result.explain()
    assert "the node /approaching publishes /cmd_vel by the wall clock" in result.about_nodes()
    assert result.ros["rate"] < 1.05


def run_without_simulated_time(folder, style):
    scenario = (SCENARIO % (style, "")).replace(":=true", ":=false").replace("speed: 100", "")
    return run_scenario(write(folder, scenario, node_py=NODE, world_sdf=WORLD))


def test_a_command_acts_while_a_script_on_the_wall_clock_sleeps(tmp_path):
    result = run_without_simulated_time(tmp_path, "script")
    assert (result.status, result.ros["repeatable"]) == ("passed", False), result.explain()
    assert 0.05 < result.measures["x"] < 0.7  # half a metre, or less on a machine that cannot keep real time


@pytest.mark.parametrize("style", ["script", "stream"])
def test_so_it_does_if_the_script_has_simulated_time(tmp_path, style):
    result = run(tmp_path, style)
    assert (result.status, result.ros["repeatable"]) == ("passed", False), result.explain()
    assert 0.1 < result.measures["x"] < 0.8  # half a metre, but for how well the machine keeps real time


def test_nodes_without_simulated_time_are_not_said_to_repeat(tmp_path):
    result = run_without_simulated_time(tmp_path, "scan")
    assert (result.status, result.ros["repeatable"]) == ("passed", False), result.explain()
    assert "no node has use_sim_time" in result.ros["doubt"]


@needs_compiler
@pytest.mark.parametrize("backend", ["rclpy", "cyclonedds"])
def test_a_paced_wall_timer_commands_at_its_own_rate_in_simulated_time(tmp_path, backend):
    counting = NODE.replace(
        "commands.publish(twist)", "commands.publish(twist), print(clock(), file=ticks, flush=True)"
    )
    counting = f"ticks, clock = open('ticks', 'w'), lambda: node.get_clock().now().nanoseconds / 1e9\n{counting}"
    scenario = (SCENARIO % ("wall", f"pace_nodes: true\n  backend: {backend}")).replace("speed: 100", "")
    result = run_scenario(write(tmp_path, scenario.replace("3s", "20s"), node_py=counting, world_sdf=WORLD))
    assert (result.status, result.ros["repeatable"]) == ("passed", False), result.explain()
    assert "by the wall clock" not in result.about_nodes()
    assert result.measures["x"] == approx(0.9, abs=0.01)
    ticks = [float(line) for line in (tmp_path / "ticks").read_text().split()]
    assert len([each for each in ticks if 5 < each <= 15]) == approx(10 / 0.05, abs=2)


@needs_compiler
def test_a_node_that_escapes_the_pacing_is_not_outrun_in_silence(tmp_path):
    scenario = (SCENARIO % ("wall", "pace_nodes: true")).replace("ros2: [", "ros2: [env, -u, LD_PRELOAD, ")
    result = run_scenario(write(tmp_path, scenario, node_py=NODE, world_sdf=WORLD))
    assert "the node /approaching publishes /cmd_vel by the wall clock" in result.explain() + result.about_nodes()
    assert result.inconclusive or result.ros["rate"] < 1.1  # on so slow a machine that it never ran ahead


@pytest.mark.parametrize(
    ("style", "more", "complaint"),
    [
        ("scan-hang", "", "node.py (process"),
        ("scan-silent", "answers: {/cmd_vel: /scan}", "the node /approaching has not answered /scan on /cmd_vel"),
    ],
)
def test_a_node_that_never_answers_is_named(tmp_path, style, more, complaint):
    result = run(tmp_path, style, f"patience: 3s\n  {more}")
    assert (result.status, result.time) == ("error", 0.1)
    assert complaint in result.message and "after a wait of 3 s" in result.message


def test_a_wait_ends_although_no_one_node_is_to_blame(tmp_path, monkeypatch):
    monkeypatch.setattr("bandstand.bridges.ros2.node_lockstep.NodeLockstep._busy", lambda _: "receiving")
    result = run(tmp_path, "scan", "patience: 1s")
    assert result.inconclusive and "have not come to rest" in result.message, result.explain()


def run_timing_node(folder, monkeypatch, how):
    """Return what the node has noted in 2 s, by kind, and how many ticks it was sent."""
    sent, send = [], _RelayWriter.send
    monkeypatch.setattr(_RelayWriter, "send", lambda writer, data: (sent.append(writer.topic), send(writer, data)))
    monkeypatch.setattr(
        node_lockstep, "monotonic", lambda: time.monotonic() / 1000
    )  # so no tick is for the wall's sake
    scenario = (SCENARIO % (how, "")).replace("/cmd_vel, ", "").replace("3s", "2s")
    node = Path(__file__).with_name("timing_node.py").read_text()
    result = run_scenario(write(folder, scenario, node_py=node, world_sdf=WORLD))
    assert result.status == "passed", result.explain()
    noted = defaultdict(list)
    for what, *when in map(str.split, (folder / "times").read_text().splitlines()):
        noted[what] += map(int, when or [0])
    assert noted["timer"] == list(range(70, 2001, 70))
    assert noted["scan"] == list(range(90, 2000, 100))  # each comes just before its own tick
    return noted, sent.count("/clock")


def test_a_spinning_node_is_spared_the_ticks_between_its_timers_and_its_messages(tmp_path, monkeypatch):
    noted, ticks = run_timing_node(tmp_path, monkeypatch, "timers")
    assert (noted["late"], noted["reset"]) == (list(range(720, 2001, 230)), list(range(800, 2001, 310)))
    assert ticks < 150


def test_a_sleep_on_the_nodes_clock_ends_on_its_tick(tmp_path, monkeypatch):
    assert run_timing_node(tmp_path, monkeypatch, "sleep")[0]["woken"] == [530]


def test_a_node_that_turns_to_spinning_once_sees_every_tick(tmp_path, monkeypatch):
    assert set(run_timing_node(tmp_path, monkeypatch, "poll")[0]["polled"]) >= set(range(500, 2001, 10))


def test_so_does_one_that_subscribes_to_the_clock(tmp_path, monkeypatch):
    assert len(run_timing_node(tmp_path, monkeypatch, "topic")[0]["tick"]) >= 200
