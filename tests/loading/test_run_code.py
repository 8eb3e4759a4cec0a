"""No command or function runs the code that a model names until it is allowed, and then its workers do too."""

import pytest

import bandstand
from bandstand.cli.main import main
from bandstand.support.errors import InputError

MARK = (
    "import bandstand, pathlib\npathlib.Path(__file__).with_name('ran').touch()\nclass Mark(bandstand.Plugin): pass\n"
)
SHAPE = "<geometry><box><size>0.03 0.03 0.1</size></box></geometry>"
MODEL = f"""<sdf version='1.9'><model name='m'><plugin name='Mark' filename='mark.py'/>
<link name='l'><collision name='c'>{SHAPE}</collision><visual name='v'>{SHAPE}</visual></link></model></sdf>"""
FILES = {
    "mark.py": MARK,
    "m.sdf": MODEL,
    "world.yaml": "world: m.sdf\nduration: 0.01\n",
    "robots.yaml": "robots: [{file: m.sdf}]\nduration: 0.01\n",
    "grasp.yaml": "object: m.sdf\n",
    "fit.yaml": "model: m.sdf\noutputs: {l.position.z: z}\nparameters: {l.mass: [0.5, 2]}\nfit: [log.csv]\n",
    "log.csv": "time,z\n" + "".join(f"{index / 100},0.05\n" for index in range(20)),
}
COMMANDS = [
    "run m.sdf --for 1ms",
    "run bandstand://room --spawn m.sdf --for 1ms",
    "render m.sdf -o a.png --size 16x16",
    "map m.sdf -o map.yaml --for 1ms",
    "dataset m.sdf -o data --count 1 --size 16x16 --workers 0",
    "test robots.yaml --workers 0",
    "sweep world.yaml --trials 1 --workers 1",
    "calibrate fit.yaml --workers 0",
]
CALLS = {
    "run_scenario": lambda **code: bandstand.experiments.run_scenario("world.yaml", **code),
    "sweep": lambda **code: bandstand.experiments.sweep("world.yaml", "out", trials=1, workers=0, **code),
    "write_dataset": lambda **code: bandstand.experiments.write_dataset(
        "m.sdf", "data", count=1, size=(16, 16), workers=0, **code
    ),
    "calibrate": lambda **code: bandstand.reality.calibrate("fit.yaml", workers=0, report=False, **code),
}


@pytest.fixture
def ran(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BANDSTAND_RUN_CODE", raising=False)
    return (tmp_path / "ran").exists


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_stops_and_says_how(ran, command, capsys):
    assert (main(command.split()), ran()) == (2, False)
    assert "--run-code" in capsys.readouterr().err
    main([*command.split(), "--run-code"])
    assert ran()


@pytest.mark.parametrize("name", CALLS)
def test_a_function_takes_the_same_word(ran, name):
    with pytest.raises(InputError, match="run_code=True"):
        CALLS[name]()
    assert not ran()
    CALLS[name](run_code=True)
    assert ran()


def test_a_grasp_rig_asks_too(ran):
    pytest.importorskip("toppra")
    from bandstand.experiments.grasp.rig import GraspRig
    from bandstand.experiments.grasp.spec import read_grasp_spec

    with pytest.raises(InputError, match="run_code=True"):
        GraspRig(read_grasp_spec("grasp.yaml"), tracked=False)
    GraspRig(read_grasp_spec("grasp.yaml", True), tracked=False).sim.close()
    assert ran()


def test_a_scenario_cannot_allow_its_world_everything_but_runs_the_plugins_that_it_lists(ran, tmp_path):
    (tmp_path / "all.yaml").write_text(FILES["world.yaml"] + "run_code: true\n")
    with pytest.raises(InputError, match="run_code"):
        bandstand.experiments.run_scenario("all.yaml")
    assert not ran()
    (tmp_path / "listed.yaml").write_text(FILES["world.yaml"] + "plugins: [mark.py]\n")
    bandstand.experiments.run_scenario("listed.yaml")
    assert ran()
