"""`bandstand exec` and `env`, and Gazebo's programs under them, with no ROS."""

import os
import shutil
import socket
import stat
import sys
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest
from helpers.small_worlds import box, plugin, sdf, tags, world
from helpers.stand_ins import launching
from helpers.waiting import until
from pytest import approx

import bandstand
from bandstand.bridges.relay import control_socket
from bandstand.bridges.stand_ins.arguments import read_command
from bandstand.bridges.stand_ins.prefix import PREFIX, environment
from bandstand.bridges.stand_ins.resources import find_world
from bandstand.bridges.stand_ins.simulator import StandIn
from bandstand.cli.main import main
from bandstand.support.errors import InputError


@pytest.fixture
def launch(tmp_path, domain):
    with launching(tmp_path, domain) as started:
        yield started


def test_exec_runs_a_command_whose_gz_takes_the_simulators_options(launch):
    (launch.folder / "my world.sdf").write_text(world(box("stone", "0 0 10 0 0 0")))
    gz = ("gz", "sim", "-s", "-r", "--iterations", "500", "my world.sdf")
    ended = launch.start(sys.executable, "-m", "bandstand", "exec", "--json", "--rate", "50", "--", *gz)
    assert ended.status() == 0, ended.said
    assert '"time":0.5' in ended.said.replace(" ", "")
    assert launch.start(sys.executable, "-m", "bandstand", "exec", "sh", "-c", "exit 7", "--help").status() == 7


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--rat", "2", "--", "true"], "--rat"),
        (["--rate", "2"], "say what to run"),
        (["no_such_program"], "cannot run"),
    ],
)
def test_exec_refuses_a_bad_command_line_before_anything_starts(launch, words, complaint):
    refused = launch.start(sys.executable, "-m", "bandstand", "exec", *words)
    assert (refused.status(), complaint in refused.said, "Traceback" in refused.said) == (2, True, False)


def test_evaluating_env_twice_changes_nothing(launch, monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", dict(launch.variables))
    assert main(["env"]) == 0
    exports = dict(line.removeprefix("export ").split("=", 1) for line in capsys.readouterr().out.splitlines())
    assert {name: value.strip("'") for name, value in exports.items()} == {
        name: launch.variables[name] for name in exports
    }


def test_a_model_is_found_by_the_export_of_any_installed_package(launch):
    share = launch.folder / "install/share"
    (share / "ament_index/resource_index/packages").mkdir(parents=True)
    (share / "ament_index/resource_index/packages/props").touch()
    (model := share / "props/things/crate").mkdir(parents=True)
    export = "<export><gazebo_ros gazebo_model_path='${prefix}/things'/></export>"
    (share / "props/package.xml").write_text(f"<package><name>props</name>{export}</package>")
    (model / "model.config").write_text("<model><name>crate</name><sdf version='1.9'>model.sdf</sdf></model>")
    (model / "model.sdf").write_text(sdf(box("crate")))
    (file := launch.folder / "elsewhere/w.world").parent.mkdir()
    file.write_text(world("<include><uri>model://crate</uri></include>"))
    variables = {"AMENT_PREFIX_PATH": str(share.parent), "GAZEBO_RESOURCE_PATH": str(file.parent)}
    ended = launch.start("gzserver", "w.world", "--iters", "1", variables=variables)
    assert (ended.status(), "crate" in ended.said) == (0, True), ended.said


def test_what_launch_files_look_up_is_there_without_gazebo_and_is_left_alone_with_it(tmp_path, monkeypatch):
    def registered(variables):
        return {each.name for each in Path(variables[PREFIX], "share/ament_index/resource_index/packages").iterdir()}

    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.setenv("GAZEBO_MODEL_PATH", "mine")
    monkeypatch.delenv("GZ_SIM_RESOURCE_PATH", raising=False)
    assert (without := environment())["GZ_SIM_RESOURCE_PATH"] == "" and "GAZEBO_MODEL_PATH" not in without
    for package in ("ros_gz_sim", "gz_ros2_control"):
        (tmp_path / "share" / package).mkdir(parents=True)
    assert "GZ_SIM_RESOURCE_PATH" not in (beside := environment())
    assert registered(without) - registered(beside) == {"gz_ros2_control"}


def test_a_client_opens_the_viewer_for_as_long_as_it_runs(launch):
    pytest.importorskip("viser")
    client = launch.start("gzclient")
    server = launch.start("gzserver", "-u")
    url = client.says("Watch it at ").said.split("Watch it at ")[1].split()[0]
    assert url.startswith("http://127.0.0.1:")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
        assert page.status == 200
    assert (client.interrupt(), server.interrupt()) == (0, 0)
    assert "after 0 s" in server.said  # closing the viewer has not ended the pause


def test_a_window_joins_and_leaves_a_run_that_goes_on(launch):
    pytest.importorskip("viser")
    server = launch.start("gz", "sim", "-s", "-r", "empty.sdf")

    def answers(url):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0

    for _ in range(2):
        window = launch.start("gz", "sim", "-g")
        url = window.says("Watch it at ").said.split("Watch it at ")[1].split()[0]
        assert answers(url) and window.interrupt() == 0
        until(lambda url=url: not answers(url))
    assert server.interrupt() == 0
    assert "after 0 s" not in server.said


def test_a_ctrl_c_that_a_launcher_passes_on_counts_once(launch):
    (launch.folder / "twice.py").write_text(
        "import signal, bandstand\n"
        "class Twice(bandstand.Plugin):\n"
        "    replaces = 'twice'\n"
        "    def setup(self):\n"
        "        self.every(10, lambda: [signal.raise_signal(signal.SIGINT) for _ in range(2)])\n"
    )
    (launch.folder / "w.sdf").write_text(world(plugin("twice")))
    options = {"BANDSTAND_RUN_OPTIONS": "--plugin twice.py"}
    ended = launch.start("gz", "sim", "-s", "-r", "w.sdf", variables=options)
    assert (ended.status(), "Stopped after" in ended.said) == (0, True), ended.said


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_simulator_ends_once_the_launch_that_started_it_is_killed(launch):
    (launch.folder / "ros2").write_text("gz sim -s empty.sdf & wait")
    killed = launch.start("sh", "ros2", "launch").says("Paused")
    killed.process.kill()
    until(lambda: "Stopped after" in killed.said)


def test_gz_runs_under_ruby_too(launch):
    if not shutil.which("ruby"):
        pytest.skip("needs ruby")
    ended = launch.start("sh", "-c", "ruby $(which gz) sim --versions", variables={"ROS_DISTRO": "jazzy"})
    assert (ended.status(), ended.said) == (0, "8.0.0\n")


def test_the_sockets_folder_is_its_users_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    folder = control_socket.folder()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o755)
    with pytest.raises(control_socket.UnreachableError, match="only you"):
        control_socket.address()
    folder.rmdir()
    folder.symlink_to(tmp_path)
    with pytest.raises(control_socket.UnreachableError, match="only you"):
        control_socket.address()


@pytest.mark.parametrize(
    ("name", "gazebo", "world_name", "moving"),
    [
        ("", "gz-sim", "default", ()),
        ("empty.sdf", "gz-sim", "empty", ()),
        ("shapes.sdf", "gz-sim", "shapes", ("box", "cylinder", "sphere", "capsule", "ellipsoid", "cone")),
        ("", "Classic", "default", ()),
        ("worlds/empty_sky.world", "Classic", "default", ()),
        ("/usr/share/gazebo-11/worlds/shapes.world", "Classic", "default", ("box", "sphere", "cylinder")),
    ],
)
def test_stock_worlds_have_gazebos_names_and_stand_at_rest(name, gazebo, world_name, moving):
    with bandstand.load(find_world(name, gazebo), strict=True) as sim:
        sim.run(0.5)
        assert (sim.runtime.layout.world.name, list(sim.models)) == (world_name, ["ground_plane", *moving])
        assert [sim.model(each).pose.position[2] for each in moving] == approx([0.5] * len(moving), abs=1e-3)


def test_a_world_of_the_user_comes_before_a_stock_one_and_a_missing_one_is_refused(tmp_path, monkeypatch):
    (own := tmp_path / "empty.sdf").write_text(world())
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f":{tmp_path}")
    assert find_world("empty.sdf", "gz-sim") == str(own)
    with pytest.raises(InputError, match=r"Did you mean 'shapes\.sdf'"):
        find_world("shape.sdf", "gz-sim")
    with pytest.raises(InputError, match="cannot find"):
        find_world("/my/package/worlds/empty.sdf", "gz-sim")


@pytest.mark.parametrize(
    ("program", "physics", "rate"),
    [
        (["gz", "sim"], {"real_time_factor": 2, "real_time_update_rate": 10}, 2),
        (["gz", "sim", "-z", "100"], {}, 0.4),
        (["gzserver"], {"real_time_factor": 2}, 4),
        (["gzserver"], {"real_time_update_rate": 0}, None),
    ],
)
def test_each_gazebo_paces_a_world_by_its_own_tag(program, physics, rate, monkeypatch, tmp_path):
    monkeypatch.setenv("GZ_PARTITION", str(tmp_path))
    text = world(f"<physics>{tags(max_step_size=0.004, **physics)}</physics>")
    with closing(StandIn(read_command(program))) as stand_in, bandstand.load(text) as sim:
        stand_in.attach(sim, print)
        assert sim.runtime.control.rate == approx(rate)


def test_gazebos_tools_wait_for_the_simulator_steer_it_and_stop_it(launch):
    def service(name, kind, text):
        types = ("--reqtype", f"gz.msgs.{kind}", "--reptype", "gz.msgs.Boolean")
        called = launch.start("gz", "service", "-s", name, *types, "--timeout", 200_000, "--req", text)
        assert (called.status(), called.said) == (0, "data: true\n\n")

    (launch.folder / "w.sdf").write_text(world(box("stone", "0 0 10 0 0 0")))
    early = launch.start("gz", "topic", "-e", "-n", 1, "-t", "/stats")
    simulator = launch.start("gz", "sim", "-s", "w.sdf")
    assert early.status() == 0
    assert "paused: true" in early.said
    service("/world/test/control", "WorldControl", "pause: true, multi_step: 100")
    asked = launch.start("ign", "model", "-m", "stone", "-p")
    assert asked.status() == 0
    assert f"[0.000000 0.000000 {10 - 9.8 * 0.001**2 * 100 * 101 / 2:f}]" in asked.said  # 100 semi-implicit steps
    service("/server_control", "ServerControl", "stop: true")
    assert simulator.status() == 0
