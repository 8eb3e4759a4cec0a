import subprocess
import sys

import pytest

import bandstand
from bandstand.cli.gz_sdf import gz_sdf

ROBOT = """<robot name="bot"><link name="base">
<inertial><mass value="3"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
<visual><geometry><mesh filename="shell.obj"/></geometry></visual></link></robot>"""


def test_a_urdf_is_printed_as_sdf_that_names_its_mesh_where_it_lies(tmp_path, capsys):
    (tmp_path / "shell.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (tmp_path / "bot.urdf").write_text(ROBOT)
    assert gz_sdf(str(tmp_path / "bot.urdf"), printing=True) == 0
    text = capsys.readouterr().out
    assert f"<uri>file://{tmp_path}/shell.obj</uri>" in text
    assert bandstand.load(text, search=tmp_path).model("bot").mass == 3
    assert sorted(each.name for each in tmp_path.iterdir()) == ["bot.urdf", "shell.obj"]


@pytest.mark.parametrize(("inside", "status", "out"), [("<link name='a'/>", 0, "Valid.\n"), ("<link", 2, "")])
def test_a_check_fails_for_a_broken_file(tmp_path, capsys, inside, status, out):
    (tmp_path / "m.sdf").write_text(f"<sdf version='1.9'><model name='m'>{inside}</model></sdf>")
    assert (gz_sdf(str(tmp_path / "m.sdf"), printing=False), capsys.readouterr().out) == (status, out)


def test_gazebo_s_tools_start_without_the_simulator_s_libraries():
    code = "import sys, bandstand.cli.stand_in; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
