import json

import pytest

from bandstand.cli.main import main

ROBOT = """<sdf version="1.9">
<model name="[red]bot">
  <link name="base">
    <collision name="c"><geometry><box><size>2 2 2</size></box></geometry></collision>
    <sensor name="chip" type="imu"><topic>imu</topic><update_rate>50</update_rate></sensor>
    <sensor name="nose" type="smell"/>
  </link>
  <link name="arm"><gravty>0</gravty></link>
  <joint name="elbow" type="revolute"><parent>base</parent><child>arm</child>
    <axis><xyz>0 0 1</xyz><limit><lower>-90</lower><upper>90</upper></limit></axis></joint>
  <plugin name="states" filename="gz-sim-joint-state-publisher-system"/>
  <plugin name="mine" filename="libmine.so"/>
</model></sdf>"""


@pytest.fixture(autouse=True)
def robot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.sdf").write_text(ROBOT)
    return tmp_path / "bot.sdf"


def test_the_tree_says_what_will_run_and_findings_have_their_lines(capsys):
    assert main(["check", "bot.sdf"]) == 0
    shown = capsys.readouterr().out
    for line in (
        "model [red]bot (2 kg)",
        "joint elbow (revolute, -90 to 90) -> link arm (1 kg)",
        "sensor chip (imu) runs",
        "sensor nose (smell) does not run",
        "(gz-sim-joint-state-publisher-system) runs",
        "plugin mine (libmine.so) does not run",
        "bot.sdf:8: ignored: ",
        "bot.sdf:9: suspicious: joint 'elbow' has limits of -90 to 90 radians",
    ):
        assert line in shown


def test_json_has_a_version_the_tree_the_topics_and_the_findings_in_order(capsys):
    assert main(["check", "bot.sdf", "--json", "--strict"]) == 1
    data = json.loads(capsys.readouterr().out)
    arm = next(entry for entry in data["contents"] if entry["name"] == "arm")
    assert (data["version"], data["error"], arm["line"], data["contents"][arm["under"]]["name"]) == (
        1,
        None,
        8,
        "elbow",
    )
    assert {topic["name"]: topic["rate"] for topic in data["topics"]}["/imu"] == 50
    assert [finding["line"] for finding in data["findings"]] == [6, 8, 9, 12]
    assert set(data["findings"][0]) == {"kind", "file", "line", "message", "impact"}


def test_a_file_that_is_refused_still_gives_json(robot, capsys):
    robot.write_text(ROBOT.replace("<child>arm", "<child>arn"))
    assert main(["check", "bot.sdf", "--json"]) == 2
    captured = capsys.readouterr()
    assert json.loads(captured.out)["error"]["line"] == 9
    assert "Did you mean 'arm'" in captured.err


def test_a_chain_of_a_thousand_links_can_be_shown(robot, capsys):
    joint = '<link name="l{1}"/><joint name="j{1}" type="fixed"><parent link="l{0}"/><child link="l{1}"/></joint>'
    mass = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>'
    robot.write_text(
        f'<robot name="r"><link name="l0">{mass}</link>{"".join(joint.format(i, i + 1) for i in range(1000))}</robot>'
    )
    assert main(["check", "bot.sdf", "--strict"]) == 0
    assert "link l1000" in capsys.readouterr().out


def test_a_plugin_in_python_is_listed_and_not_run(robot, capsys):
    (robot.parent / "mine.py").write_text("open('ran', 'w').close()\n")
    robot.write_text(ROBOT.replace("libmine.so", "mine.py"))
    assert main(["check", "bot.sdf"]) == 0
    assert "mine.py) runs" in capsys.readouterr().out
    assert not (robot.parent / "ran").exists()
