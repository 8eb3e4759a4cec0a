import json
from pathlib import Path

import pytest
from helpers.small_worlds import box, drive, lidar, rover, sensor, tags, world

from bandstand.cli.main import main
from bandstand.mapping import OccupancyGrid, OccupancyMap

VIEW = f"<camera><image>{tags(width=80, height=60)}</image><clip>{tags(near=0.1, far=4)}</clip></camera>"
SENSORS = lidar(pose="0 0 0.32 0 0 0") + sensor(
    "depth", VIEW, name="eye", topic="eye/depth", update_rate=5, pose="0.1 0 0.4 0 0 0"
)
TURNING = ["--for", "1s", "--pub", "/cmd_vel", "{angular: {z: 0.5}}"]


@pytest.fixture(autouse=True)
def room(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    robot = rover(drive(tf_topic="/tf"), on_base=SENSORS, pose="0.5 0 0 0 0 0")
    (tmp_path / "room.sdf").write_text(world(box("wall", "2.12 0 1 0 0 0", size="0.2 2 2", static=True), robot))


def mapped(capsys, *arguments):
    capsys.readouterr()
    assert main(["map", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_it_maps_geometry_without_the_robot(capsys):
    facts = mapped(capsys, "room.sdf", "-o", "a.yaml", "-o", "a.bt", "-o", "a.png", "--region", "-1,-2,0,3,2,1")
    assert facts["without"] == ["rover"]
    for read in (OccupancyGrid.load("a.yaml"), OccupancyMap.load("a.bt")):
        assert read.state([(2.1, 0, 0.3), (0.5, 0, 0.06)]).tolist() == [1, 0]


def test_a_run_and_its_recording_give_maps_that_match_the_truth(capsys):
    assert main(["run", "room.sdf", *TURNING, "--record", "run.mcap"]) == 0
    for source in (["room.sdf", *TURNING], ["run.mcap"]):
        facts = mapped(capsys, *source, "-o", "a.ot", "-o", "a.pgm", "--force", "--heights", "0.1,0.5")
        assert sorted(facts["topics"]) == ["/eye/depth", "/scan"]
        assert facts["score"]["3d"]["false_occupied"] == facts["score"]["2d"]["false_occupied"] == 0
        assert 0.4 < facts["score"]["2d"]["coverage"] < 0.65  # the near side of the wall
    assert mapped(capsys, "run.mcap", "--frame", "rover/odom", "--heights", "0.1,0.5")["score"] == {}
    assert OccupancyGrid.load("map.yaml").state([(1.53, 0.1), (1, 0.1)]).tolist() == [1, 0]
    assert main(["map", "run.mcap", "--frame", "nowhere"]) == 2


def test_a_recorded_cloud_is_placed_by_its_sensor_though_gz_sim_labels_it_optical(capsys):
    room = Path("room.sdf")
    room.write_text(room.read_text().replace("<camera>", "<camera><optical_frame_id>optical</optical_frame_id>"))
    assert main(["run", "room.sdf", "--for", "0.4s", "--record", "run.mcap"]) == 0
    facts = mapped(capsys, "run.mcap", "--topic", "/eye/depth/points", "-o", "a.bt")
    assert facts["score"]["3d"]["false_occupied"] == 0
    assert OccupancyMap.load("a.bt").state([(2.03, 0.01, 0.4)]).tolist() == [1]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-o", "map.txt"], ".bt"),
        (["--resolution", "1e-6"], "at least 0.0001"),
        (["--heights", "2,1"], "heights"),
        (["--topic", "/scan"], "--for"),
        (["--for", "1s", "--topic", "/scn"], "Did you mean '/scan'"),
        (["--for", "1s", "--set", "pading=1"], "padding"),
        (["--without", "wal"], "Did you mean 'wall'"),
    ],
)
def test_bad_input_is_explained(arguments, complaint, capsys):
    assert main(["map", "room.sdf", *arguments]) == 2
    assert complaint in capsys.readouterr().err


def test_a_map_that_exists_is_kept_even_by_its_other_name(capsys):
    Path("map.pgm").write_text("a day of driving")
    assert main(["map", "room.sdf"]) == 2
    assert "map.pgm exists already" in capsys.readouterr().err and Path("map.pgm").read_text() == "a day of driving"
