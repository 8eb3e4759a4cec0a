"""No command writes over an input or gives two outputs one file, and one that fails leaves the old outputs alone.

Which files a use writes is found by running it, so a new side file is tried without being listed here.
"""

import os
import random
import shutil
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest
from cyclopts import App
from PIL import Image

from bandstand.cli.main import COMMANDS, main

SAMPLES = Path(__file__).parents[1] / "promises/formats_1"
OUTPUT_OPTIONS = {"--out", "--record", "--junit", "--plot"}
OTHER_OPTIONS = """
    FILE FIELDS LOG PATHS REAL RECORDING SCENARIO SIGNALS SIM --activate --align --arg --arm --attach --bridge --camera
    --chirp --cluster --controllers --decimal --description --echo --engine --file --for --format --frame --from --grid
    --gripper --heights --host --model --name --namespace --object --only --path --physics --plugin --pose --pub
    --randomise --record-skip --record-topic --region --remap --ros2-namespace --rpe-interval --search --separator
    --serve-at --service --set --settle --signal --sim.decimal --sim.separator --sim.time --sim.unit --size --solver
    --spawn --stand-in --start --step --string --threshold --time --timeout --to --topic --unit --view-host
    --without --world --patience --ros-arguments --gazebo --keyframe --environment --category --vary WORDS
"""
"""Those that take text or a path, and name nothing that is written."""

MESH = "<geometry><mesh><uri>crate/crate.obj</uri></mesh></geometry>"
FILES = {
    "yard.sdf": '<sdf version="1.9"><world name="yard"><include><uri>crate.sdf</uri></include></world></sdf>',
    "crate.sdf": f"""<sdf version="1.9"><model name="crate"><static>true</static><link name="body">
        <collision name="box"><geometry><box><size>1 1 1</size></box></geometry></collision>
        <visual name="skin">{MESH}</visual></link></model></sdf>""",
    "crate/crate.obj": "mtllib crate.mtl\nusemtl wood\nv 0 0 0\nv 1 0 0\nv 0 1 1\nvt 0 0\nvt 1 1\nf 1/1 2/2 3/2",
    "crate/crate.mtl": "newmtl wood\nKd 1 1 1\nmap_Kd wood.png\n",
    "robot.xacro": """<robot name="pendulum" xmlns:xacro="http://www.ros.org/wiki/xacro">
        <xacro:include filename="sizes.xml"/><xacro:include filename="pendulum.urdf"/></robot>""",
    "sizes.xml": '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="a" value="1"/></robot>',
    "control.yaml": "controller_manager: {ros__parameters: {update_rate: 100}}",
    "idle.py": "import bandstand\n\nclass Idle(bandstand.Plugin):\n    needs_model = False\n",
    "still.yaml": "world: yard.sdf\nduration: 0.02s\nexpect: {reaches: {what: crate, place: [0, 0]}}",
    "skins.yaml": "version: 1\nrandomise: {crate.texture: skin.png}",
    "bar.sdf": """<sdf version="1.9"><model name="bar"><link name="body"><inertial><mass>0.1</mass></inertial>
        <collision name="box"><geometry><box><size>0.2 0.03 0.03</size></box></geometry></collision>
        </link></model></sdf>""",
}
YARD = "yard.sdf crate.sdf crate/crate.obj crate/crate.mtl crate/wood.png"
ROBOT = "yard.sdf --spawn robot.xacro@3,0 --controllers control.yaml --plugin idle.py"
ROBOT_FILES = f"{YARD} robot.xacro sizes.xml pendulum.urdf control.yaml idle.py"


class Use(NamedTuple):
    words: str
    """All that it writes is beneath ``out``."""
    inputs: str
    mistake: str
    """Arguments that make it fail."""

    @property
    def command(self):
        return self.words.split()[0]


USES = [
    Use("demo --for 100ms --out out/a.png", "", "--rate 0"),
    Use(f"run {ROBOT} --for 10ms --record out/a.mcap --force", ROBOT_FILES, "--echo /nowhere"),
    Use("convert yard.sdf --out out/a.sdf --force", YARD, "--model nothing"),
    Use("plot recording.mcap box.position.z --out out/a.csv --force", "recording.mcap", "--from 9s"),
    Use("replay recording.mcap --out out/a.html --force", "recording.mcap", "--port 1"),
    Use("compare run_00.csv run_01.csv --signal angle --out out/a.svg --force", "run_00.csv run_01.csv", "--path no"),
    Use("noise run_00.csv angle --out out/a.sdf --plot out/a.svg --force", "run_00.csv", "--from 1h"),
    Use(f"map {ROBOT} --resolution 0.5 --out out/a.yaml --out out/a.ply --force", ROBOT_FILES, "--without nothing"),
    Use(f"render {ROBOT} --size 32x24 --out out/a.png", ROBOT_FILES, "--camera nothing"),
    Use("render yard.sdf --size 32x24 --for 0.1s --out out/a.gif", YARD, "--model nothing"),
    Use(
        "grasp grasp.yaml --object bar.sdf --trials 1 --out out/a --record out/a.mcap --force",
        "grasp.yaml bar.sdf",
        "--record-rate 0",
    ),
    Use("test still.yaml --record-all --workers 0 --out out/a --junit out/a.junit", f"still.yaml {YARD}", "--set a"),
    Use("sweep still.yaml --trials 2 --workers 0 --out out/a --restart", f"still.yaml {YARD}", "--set no.mass=1"),
    Use(
        "calibrate calibration.yaml --workers 0 --out out/a --force",
        "calibration.yaml pendulum.urdf run_00.csv run_01.csv",
        "--seed -1",
    ),
    Use(
        "dataset yard.sdf --randomise skins.yaml --count 1 --size 32x24 --workers 0 --out out/a --restart",
        f"{YARD} skins.yaml skin.png",
        "--camera nothing",
    ),
]
IN_STAGES = ("grasp", "test", "sweep", "dataset")
"""These keep what each trial or scenario leaves as it comes, and not all at the end."""


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("crate").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    for name in ("crate/wood.png", "skin.png"):
        Image.new("RGB", (4, 4), "tan").save(name)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".pyc"}


@contextmanager
def disguised(source, output, way):
    """Make an output's name lead to an input, for as long as the block runs."""
    output.rename(kept := Path("kept"))
    if way == "hard link":
        output.hardlink_to(source)
    elif way == "link to it":
        output.symlink_to(source.absolute())
    else:
        source.rename(output)
        source.symlink_to(os.path.relpath(output, source.parent))
    yield
    if way == "link from it":
        output.replace(source)
    kept.replace(output)


@contextmanager
def full_disk(room):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_every_option_that_names_an_output_is_tried():
    for command in COMMANDS:
        app = App(default_command=getattr(import_module(f"bandstand.cli.{command}"), command))
        arguments = [each for each in app.assemble_argument_collection(parse_docstring=False) if not each.children]
        texts = {each.name for each in arguments if "str" in repr(each.hint) or "Path" in repr(each.hint)}
        tried = {word for use in USES if use.command == command for word in use.words.split()}
        unknown = texts - set(OTHER_OPTIONS.split()) - (OUTPUT_OPTIONS & tried)
        assert not unknown, f"{command}: add a use that writes to {unknown}, or list it among the other options"


@pytest.mark.parametrize("use", USES, ids=lambda use: use.command)
def test_nothing_is_lost(project, use, capsys):
    words, chance = use.words.split(), random.Random(use.words)
    assert main(words) == 0, capsys.readouterr().err
    outputs, inputs = sorted(contents("out")), [Path(name) for name in use.inputs.split()]

    # Each input and each output takes part in a collision.
    count = max(len(inputs), len(outputs)) if inputs else 0
    for source, output in zip(
        *((chance.sample(each, len(each)) * count)[:count] for each in (inputs, outputs)), strict=True
    ):
        if output.read_bytes() == source.read_bytes():  # a copied mesh, which would be left alone
            output = Path(words[words.index("--out") + 1])
        with disguised(source, output, way := chance.choice(["hard link", "link to it", "link from it"])):
            before, _ = contents(), capsys.readouterr()
            assert main(words) == 2, (source, output, way)
            assert output.name in capsys.readouterr().err, (source, output, way)
            assert contents() == before, (source, output, way)

    before = contents()
    assert main([*words, *use.mistake.split()]) == 2
    assert contents() == before
    assert main(words) == 0, "an old output is no input"


@pytest.mark.parametrize("use", [use for use in USES if use.command not in IN_STAGES], ids=lambda use: use.command)
def test_a_disk_that_cannot_take_the_largest_output_leaves_them_all(project, use, capsys):
    words = use.words.split()
    assert main(words) == 0
    outputs = [path for path in contents("out") if path.name != "progress.json"]
    room = max(path.stat().st_size for path in outputs) * 9 // 10
    for path in outputs:
        path.write_text("old")
    with full_disk(room):
        assert main(words) != 0
    assert "cannot write" in capsys.readouterr().err
    assert [path.read_bytes() for path in outputs] == [b"old"] * len(outputs)
    assert not list(Path("out").rglob(".*"))


@pytest.mark.parametrize(
    "words",
    [
        "render yard.sdf --size 32x24 -o crate/../crate/wood.png",
        "map yard.sdf --resolution 0.5 -o crate/wood.png --force",
        f"map {ROBOT} -o control.pgm --force",
        "convert yard.sdf crate.sdf --force",
        "convert robot.xacro sizes.xml --force",
        "test robot.yaml --workers 1 --junit sizes.junit",
        "sweep still.yaml --workers 1 --trials 1 -o results",
    ],
)
def test_an_input_is_refused_by_its_own_name_and_also_when_a_worker_reads_it(project, words, capsys):
    Path("sizes.junit").hardlink_to("sizes.xml")
    Path("robot.yaml").write_text("world: robot.xacro\nduration: 0.02s\nexpect: {reaches: {what: arm, place: [0, 0]}}")
    Path("results").mkdir()
    Path("results/journal.jsonl").touch()
    Path("results/report.html").symlink_to("../crate/wood.png")
    before = contents()
    assert main(words.split()) == 2
    assert "an input" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize(
    "words",
    [
        "map yard.sdf -o a.png -o crate/../a.png",
        "noise run_00.csv angle -o one.sdf --plot same.svg --force",
        "test still.yaml --workers 0 -o out --junit out/still.html",
        "test still.yaml --workers 0 -o out --junit out",
        "grasp grasp.yaml --trials 1 -o a.mcap --record a.mcap",
    ],
)
def test_two_outputs_do_not_share_a_file(project, words, capsys):
    Path("one.sdf").write_text("old")
    Path("same.svg").hardlink_to("one.sdf")
    before = contents()
    assert main(words.split()) == 2
    assert "a name of its own" in capsys.readouterr().err
    assert contents() == before
