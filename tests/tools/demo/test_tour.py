import numpy as np
from PIL import Image

from bandstand.cli.main import main
from bandstand.tools.demo.tour import LAP, Tour


def test_the_rover_goes_right_round_the_room_and_touches_nothing():
    tour = Tour(seed=1)
    scans = tour.sim.collect("/scan")
    tour.sim.run(LAP)
    places = np.array([pose.xyz[:2] for pose in tour.path])
    bearings = np.unwrap(np.arctan2(places[:, 1], places[:, 0] + 1))
    assert bearings[-1] - bearings[0] > 1.9 * np.pi
    assert min(scan.ranges.min() for scan in scans) > 0.22  # the rover's far corner is 0.21 m from its lidar
    assert [each for each in tour.sim.findings if each.kind != "approximated"] == []


def test_the_command_saves_a_picture_with_the_path_in_it(tmp_path, capsys):
    assert main(["demo", "--for", "5s", "-o", str(tmp_path / "tour.png")]) == 0
    pixels = np.array(Image.open(tmp_path / "tour.png").convert("RGB"))
    assert (pixels == (0x18, 0x64, 0xAB)).all(axis=2).sum() > 200
    assert "tour.png" in capsys.readouterr().out
    album = np.array(Image.open(tmp_path / "tour-camera.png"))
    assert album.shape == (606, 1212, 3)
    assert not np.array_equal(album[:300, :400], album[:300, -400:])
