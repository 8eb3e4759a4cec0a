import json
import signal
import subprocess
import sys

import pytest
import yaml
from helpers.small_worlds import box, lidar, plugin, rover, sdf, turntable, world
from pytest import approx

from bandstand.cli.main import main

COMMAND = [sys.executable, "-m", "bandstand"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "world.sdf").write_text(world(box("[red]crate", "5 5 0.1 0 0 0")))
    (tmp_path / "rover.sdf").write_text(sdf(rover(on_base=lidar(pose="0 0 0.3 0 0 0"))))
    return tmp_path


@pytest.mark.parametrize("message", ["{linear: {x: 0.2}}", "linear: {x: 2e-1}, angular: {z: 0}", "{linear:{x:0.2}}"])
def test_a_spawned_robot_drives_as_told(files, capsys, message):
    spawn = "rover.sdf@1,2,0,1.5708,name=bot,namespace=a"
    assert (
        main(["run", "world.sdf", "--spawn", spawn, "--pub", "/a/cmd_vel", message, "--for", "2000ms", "--json"]) == 0
    )
    summary = json.loads(capsys.readouterr().out)
    assert summary["time"] == 2
    assert summary["models"]["bot"]["position"] == approx([1, 2.4, 0], abs=0.01)
    assert summary["topics"]["/a/scan"] == {"type": "sensor_msgs/msg/LaserScan", "rate": 10, "messages": 0}


def test_the_summary_has_the_speed_the_topics_and_the_poses(files, capsys):
    assert main(["run", "world.sdf", "--spawn", "rover.sdf", "--for", "0.1"]) == 0
    printed = capsys.readouterr()
    assert all(part in printed.out for part in ("× real time", "/scan", "[red]crate  5.000  5.000  0.100"))
    assert "rover.sdf:1: approximated:" in printed.err


def test_echo_prints_yaml_or_lines_of_json(files, capsys):
    main(["run", "rover.sdf", "--echo", "/odom", "--for", "40ms"])
    documents = capsys.readouterr().out.partition("Simulated")[0]
    assert [each["header"]["stamp"]["nanosec"] for each in yaml.safe_load_all(documents)] == [20_000_000, 40_000_000]
    main(["run", "rover.sdf", "--echo", "scan", "--for", "0.1s", "--json"])
    scan, summary = map(json.loads, capsys.readouterr().out.splitlines())
    assert (scan["message"]["ranges"][0], summary["time"]) == (None, 0.1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere.sdf"], "nowhere.sdf"),
        (["rover.sdf", "--for", "ten"], "--for needs a time"),
        (["rover.sdf", "--rate", "0"], "the rate, where 1 is real time, must be more than 0"),
        (["rover.sdf", "--sed", "1"], "--seed"),
        (["rover.sdf", "--echo", "/sacn"], "Did you mean '/scan'"),
        (["rover.sdf", "--pub", "/cmd_vel", "{linear: {x: .nan}}"], "not a finite number"),
        (["rover.sdf", "--pub", "/cmd_vel", "{linear: {x: 1}"], "needs a message in YAML"),
        (["rover.sdf", "--pub", "/cmd_vell", "{}", "--for", "1ms"], "Did you mean '/cmd_vel'"),
        (["rover.sdf", "--pub", "/cmd_vel", f"{{linear: {{x: {10**400}}}}}", "--for", "1ms"], "linear.x"),
        (["rover.sdf", "--arg", "name"], "NAME:=VALUE"),
        (["rover.sdf", "--strict"], "strict mode"),
        (["world.sdf", "--spawn", "rover.sdf@1"], "x,y,z,yaw"),
        (["world.sdf", "--spawn", "rover.sdf@0,0,nmae=a"], "Did you mean 'name'"),
    ],
)
def test_bad_input_is_named_and_exits_with_2(files, capsys, arguments, complaint):
    assert main(["run", *arguments]) == 2
    printed = capsys.readouterr()
    assert (printed.out, complaint in printed.err) == ("", True)


def test_a_run_that_diverges_exits_with_1_and_names_the_time_and_the_link(files, capsys):
    gains = {"p_gain": 1e12, "d_gain": -1e9, "cmd_min": 1, "cmd_max": -1, "initial_position": 1}
    controller = plugin("gz-sim-joint-position-controller-system", joint_name="pivot", **gains)
    (files / "wild.sdf").write_text(world(turntable(controller)))
    assert main(["run", "wild.sdf", "--for", "1s"]) == 1
    complaint = capsys.readouterr().err
    assert "table::disc" in complaint
    assert " s" in complaint


def test_ctrl_c_ends_a_run_with_its_summary(files):
    arguments = [*COMMAND, "run", "rover.sdf", "--echo", "/scan", "--json", "--rate", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest, errors = process.stdout.read(), process.stderr.read()
    assert (process.returncode, "Traceback" in errors) == (0, False)
    assert json.loads(rest.splitlines()[-1])["interrupted"]


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_imports_neither_numba_nor_mujoco(arguments):
    heavy = "sorted({'numba', 'mujoco'} & set(sys.modules))"
    script = f"import sys; from bandstand.cli.main import main; main({arguments}); print({heavy})"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "Simulate a world" in printed
    assert printed.endswith("[]\n")
