import json

import pytest

from bandstand.cli.main import main

CONE = """<sdf version="1.11"><model name="cone"><link name="link">
<visual name="v"><geometry><cone><radius>1</radius><length>2</length></cone></geometry></visual></link></model></sdf>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cone.sdf").write_text(CONE)
    return tmp_path


def test_it_says_what_it_wrote_and_what_the_format_lacks(capsys):
    assert main(["convert", "cone.sdf", "cone.urdf"]) == 0
    captured = capsys.readouterr()
    assert captured.out == "Wrote cone.urdf, and 1 file in cone_urdf_assets\n"
    assert "cone.sdf:2: approximated: URDF has no cone" in captured.err


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_the_input_is_not_overwritten(folder, capsys, force):
    assert main(["convert", "cone.sdf", "cone.sdf", *force]) == 2
    assert ((folder / "cone.sdf").read_text(), "an input" in capsys.readouterr().err) == (CONE, True)


def test_mjcf_can_be_written_and_read_again(capsys):
    assert main(["convert", "cone.sdf", "cone.xml"]) == 0
    capsys.readouterr()
    assert main(["convert", "cone.xml", "again.sdf", "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert (data["version"], data["files"][0], data["files"][1].endswith("cone.obj")) == (1, "again.sdf", True)
