"""What is refused of a launch and its goals before anything starts."""

from pathlib import Path

import pytest
from helpers.scenario_files import ROVER, write

from bandstand.experiments import run_scenario
from bandstand.experiments.scenarios.discovery import scenario_files
from bandstand.experiments.scenarios.spec import read_scenario
from bandstand.support.errors import InputError

LAUNCH = "launch: my_robot sim.launch.py\n"
EXAMPLES = Path(__file__).parents[4] / "examples/launch"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A sourced package with a launch file, and a `ros2` that must never run."""
    for name in (
        "share/ament_index/resource_index/packages/my_robot",
        "share/my_robot/launch/sim.launch.py",
        "bin/ros2",
    ):
        (path := tmp_path / "install" / name).parent.mkdir(parents=True)
        path.touch(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    monkeypatch.setenv("PATH", str(tmp_path / "install/bin"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("launch: my_robt sim.launch.py\n", ":1: no package 'my_robt' is sourced. Did you mean 'my_robot'"),
        ("launch: my_robot sim.launch\n", ":1: my_robot has no file 'sim.launch'. Did you mean 'sim.launch.py'"),
        ("launch: launch/sim.launch.py\n", ":1: there is no launch file"),
        ("launch: my_robot sim.launch.py gui:=false\n", ":1: put the launch's arguments under 'args'"),
        ("launch: {command: nowhere}\n", ":1: cannot run 'nowhere'"),
        ("launch: {args: {a: 1}}\n", ":1: a launch needs one of 'file', 'command'"),
        (LAUNCH + "world: space.sdf\n", ":2: the launch chooses the world"),
        (LAUNCH + "args: {gui: false}\n", ":2: these are a world's xacro arguments"),
        (LAUNCH + "controller: {ros2: other}\n", ":2: the launch is a scenario's one process"),
        (LAUNCH + "engine: newton\n", ":2: .*newton"),
        (LAUNCH + "after_goals: 1s\n", ":2: 'after_goals' goes with 'goals'"),
        (LAUNCH + "goals: {navigate_to: [1]}\n", r":2: 'navigate_to' needs \[x, y\]"),
        (LAUNCH + "goals: {navigate_to: [1, 2], yaw_within: 0.1}\n", ":2: 'yaw_within' needs a yaw"),
        (LAUNCH + "goals: {navigate_to: [1, 2], at: 2s}\n", ":2: 2 s is after the scenario's end"),
        (LAUNCH + "goals: {call: /go}\n", ":2: 'call' needs a 'type', such as std_srvs/srv/Trigger"),
        (LAUNCH + "goals: {call: /go, type: a/srv/B, within: 1}\n", ":2: 'what' and 'within' need a 'place'"),
        (ROVER + "goals: {navigate_to: [1, 2]}\n", ":2: goals go to ROS nodes"),
    ],
)
@pytest.mark.usefixtures("workspace")
def test_a_mistake_is_named_with_its_line(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        run_scenario(write(tmp_path, text, "duration: 1s"))


def test_without_ros_it_says_to_source_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Source ROS and your workspace"):
        run_scenario(write(tmp_path, LAUNCH, "duration: 1s"))


def test_a_changed_argument_keeps_the_spelling_that_the_launch_file_needs(tmp_path):
    text = "launch: {file: my_robot sim.launch.py, args: {headless: True, gui: false, x: 1.50}}\nduration: 1s"
    scenario = read_scenario(write(tmp_path, text))
    words = scenario.changed({"launch.headless": False, "launch.gui": True}).process.words({})
    assert words == ["ros2", "launch", "my_robot", "sim.launch.py", "headless:=False", "gui:=true", "x:=1.50"]
    with pytest.raises(InputError, match="Did you mean 'headless'"):
        scenario.changed({"launch.hedless": False})


def test_the_run_goes_on_for_all_that_the_file_times(tmp_path):
    def end(more):
        text = f"duration: 60s\ngoals: {{navigate_to: [1, 2]}}\n{more}"
        return read_scenario(write(tmp_path, LAUNCH, text)).earliest_end(10)

    assert end("") == end("after_goals: 2s\nexpect: {settles: {}}") == 60
    assert end("after_goals: 2s\nexpect: {never_touches: {}}") == 12
    assert end("after_goals: 2s\nexpect: {never_touches: {until: 20s}}") == 20
    assert end("after_goals: 2s\nfaults: {at: 30s, for: 5s, sensor: lidar}") == 35


def test_nav2_is_paced_unless_the_file_says_otherwise(tmp_path):
    def is_paced(start, goal="navigate_to: [1, 2]"):
        return read_scenario(write(tmp_path, start, f"duration: 1s\ngoals: {{{goal}}}")).process.pace_nodes

    assert is_paced(LAUNCH) and is_paced(ROVER + "controller: {ros2: nav2}\n")
    assert not is_paced("launch: {file: a b, pace_nodes: false}\n")
    assert not is_paced(LAUNCH, "move_joints: {elbow: 1}")


def test_the_examples_are_scenarios_and_a_launch_file_in_yaml_is_none(tmp_path):
    (other := tmp_path / "sim.launch.yaml").write_text("launch:\n- node: {pkg: a, exec: b}\n")
    found, others = scenario_files([EXAMPLES, tmp_path])
    assert ([len(read_scenario(each).goals) for each in found], others) == ([2, 2], [other])
