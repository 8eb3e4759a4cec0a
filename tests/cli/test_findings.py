"""Every command and entry point shows the findings that bear on its result, once."""

import json

import pytest
from helpers.small_worlds import box, plugin, sdf, sensor, tags, world

import bandstand
from bandstand.cli.main import main
from bandstand.experiments import run_scenario, sweep, write_dataset

TUNED = """<sdf version="1.6"><world name="w">
<physics type="ode"><ode><solver><iters>150</iters></solver></ode></physics>
<model name="m"><link name="l"><glitter>1</glitter></link></model></world></sdf>"""
EYE = sensor("camera", f"<camera><image>{tags(width=8, height=6)}</image></camera>", topic="image", update_rate=100)
TORN = "<visual name='torn'><geometry><mesh><uri>torn.stl</uri></mesh></geometry></visual>"
SCENARIO = "version: 1\nworld: w.sdf\nduration: 0.05\nexpect:\n  - publishes: {topic: /image, at_least: 1}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """`w.sdf` has a finding when it is loaded, and one more when something looks at it. `torn.sdf` has the second."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "torn.stl").write_text("no mesh")
    (tmp_path / "tuned.sdf").write_text(TUNED)
    (tmp_path / "torn.sdf").write_text(world(box("crate", static=True, on_link=EYE + TORN)))
    (tmp_path / "w.sdf").write_text(world(box("crate", static=True, on_link=EYE + TORN, inside=plugin("libmine.so"))))
    (tmp_path / "s.yaml").write_text(SCENARIO)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "run w.sdf --for 0.05 --echo /image",
        "render w.sdf --size 32x24",
        "dataset w.sdf --count 2 --size 32x24 --workers 0",
        "map w.sdf --visuals -o map.bt",
        "convert w.sdf w.xml",
        "test s.yaml s.yaml --workers 0",
        "sweep s.yaml --trials 3 --workers 0",
    ],
)
def test_a_command_shows_each_finding_once(command, capsys):
    assert main(command.split()) == 0
    shown = capsys.readouterr().err
    assert (shown.count("w.sdf:1: ignored: visual 'torn'"), shown.count("libmine.so' does not run")) == (
        1,
        int(not command.startswith("convert")),  # it runs no plugin
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: run_scenario("s.yaml"),
        lambda: sweep("s.yaml", out="swept", trials=2, workers=0),
        lambda: write_dataset("w.sdf", "set", count=2, size=(32, 24), workers=0),
        lambda: bandstand.convert("w.sdf", "w.xml"),
        lambda: [bandstand.picture(sim, size=(32, 24)) for sim in [bandstand.load("w.sdf")] * 2],
        lambda: [bandstand.true_map(sim, surfaces="visuals") for sim in [bandstand.load("w.sdf")] * 2],
    ],
)
def test_an_entry_point_logs_each_finding_once(call, caplog):
    call()
    assert caplog.text.count("visual 'torn'") == 1


def test_a_spawn_during_a_run_is_told_before_the_run_fails(files, capsys):
    (files / "late.sdf").write_text(sdf(box("late", inside=plugin("libother.so"))))
    (files / "spawner.py").write_text(
        "import bandstand\n"
        "class Spawner(bandstand.Plugin):\n"
        "    replaces = 'libmine.so'\n"
        "    def setup(self):\n"
        "        self.sim.runtime.control.submit(lambda: self.sim.spawn('late.sdf'))\n"
        "        self.every(10, lambda: 1 / 0)\n"
    )
    assert main(["run", "w.sdf", "--plugin", "spawner.py", "--for", "1"]) == 1
    shown = capsys.readouterr().err
    assert shown.count("libother.so' does not run") == 1
    assert shown.index("libother.so") < shown.index("ZeroDivisionError")


def test_strict_refuses_what_comes_out_only_when_a_camera_looks(files):
    assert main(["run", "torn.sdf", "--strict", "--for", "0.05", "--echo", "/image"]) == 2
    assert main(["render", "torn.sdf", "--strict", "--size", "32x24", "-o", "torn.png"]) == 2
    assert not (files / "torn.png").exists()
    (files / "s.yaml").write_text(SCENARIO.replace("w.sdf", "torn.sdf\nstrict: true"))
    assert main(["test", "s.yaml", "--workers", "0"]) != 0


def test_what_gazebo_ignores_and_odes_tuning_appear_only_under_check_full(capsys):
    for command in (["run", "--for", "0.01"], ["check"]):
        assert main([*command, "tuned.sdf", "--strict"]) == 0
        shown = "".join(capsys.readouterr())
        assert "<iters>" not in shown and "<glitter>" not in shown
        assert shown.count("Not shown: 2 settings") == 1
    assert main(["check", "tuned.sdf", "--strict", "--full"]) == 1
    shown = capsys.readouterr().out
    assert "tuned.sdf:2: ignored: <iters>" in shown and "tuned.sdf:3: ignored: <glitter>" in shown
    main(["check", "tuned.sdf", "--json"])
    assert [each["impact"] for each in json.loads(capsys.readouterr().out)["findings"]] == ["none", "none"]


@pytest.mark.parametrize(
    ("slip", "advice"), [("<gravty>0</gravty>", "Did you mean <gravity>?"), ("<mass>5</mass>", "belongs in <inertial>")]
)
def test_a_likely_slip_is_shown_although_gazebo_ignores_it(slip, advice, files, capsys):
    (files / "slip.sdf").write_text(sdf(box("crate", on_link=slip)))
    assert main(["check", "slip.sdf", "--strict"]) == 1
    assert advice in capsys.readouterr().out


def test_check_folds_repeats_unless_it_is_full(files, capsys):
    (files / "many.sdf").write_text(sdf(box("crate", inside="".join(f"\n{plugin(f'lib{n}.so')}" for n in "abc"))))
    main(["check", "many.sdf"])
    shown = capsys.readouterr().out
    assert shown.count("ignored: ") == 1
    assert "[2 more like it: 'libb.so' (line 3), 'libc.so' (line 4)]" in shown
    main(["check", "many.sdf", "--full"])
    assert capsys.readouterr().out.count("ignored: ") == 3


def test_an_arm_of_concave_meshes_is_not_called_moving_and_takes_one_line(files, capsys):
    """A trough with the section of a V. MJCF is the one place where it is taken for its hull."""
    section = [(0, 0), (1, 1), (0.8, 1), (0, 0.2), (-0.8, 1), (-1, 1)]
    corners = "".join(f"v {x / 10} {y} {z / 10}\n" for y in (0, 0.1) for x, z in section)
    sides = "".join(f"f {n} {n + 6} {n % 6 + 7} {n % 6 + 1}\n" for n in range(1, 7))
    (files / "v.obj").write_text(f"{corners}{sides}f 1 2 3 4 5 6\nf 12 11 10 9 8 7\n")
    shape = "<collision><geometry><mesh filename='v.obj'/></geometry></collision>"
    mass = "<inertial><mass value='1'/><inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial>"
    parts = "<link name='world'/>"
    for n in range(17):
        kind, parent = ("continuous", f"l{n - 1}") if n else ("fixed", "world")
        parts += f"\n<link name='l{n}'>{mass}{shape}</link><joint name='j{n}' type='{kind}'><origin xyz='0 0 0.3'/>"
        parts += f"<parent link='{parent}'/><child link='l{n}'/></joint>"
    (files / "arm.urdf").write_text(f"<robot name='arm'>{parts}</robot>")
    assert main(["run", "arm.urdf", "--for", "0.01"]) == 0
    assert "arm.urdf" not in capsys.readouterr().err
    assert main(["convert", "arm.urdf", "arm.xml"]) == 0
    (line,) = [each for each in capsys.readouterr().err.splitlines() if "convex hull" in each]
    assert line.endswith(f"[16 more like it: lines {', '.join(map(str, range(3, 19)))}]")
