import pytest
from helpers.small_worlds import box, lidar, rover, world
from pytest import approx

import bandstand
from bandstand.recording.reading import Recording
from bandstand.viewer.recorded_scans import RecordedScans

WALL = box("wall", "2.1 0 1 0 0 0", size="0.2 8 2", static=True)


def placed(tmp_path, *robots):
    """Return the points of each lidar, and the findings."""
    with bandstand.load(world(WALL, *robots)) as sim:
        bandstand.record(sim, tmp_path / "run.mcap")
        sim.run(0.2)
    with Recording(tmp_path / "run.mcap") as recording:
        scans = RecordedScans(recording)
        found = {name: points for topic in scans.topics for name, points in scans.points(topic, 0.2)}
        return found, [each.message for each in scans.findings]


def robot(name, x, height, **values):
    scanner = lidar(pose=f"0 0 {height} 0 0 0", far=3, **values)
    return rover("", name=name, on_base=scanner, pose=f"{x} 0 0 0 0 0")


@pytest.mark.parametrize(
    "names",
    [
        [{"topic": "front", "gz_frame_id": "bow"}, {"topic": "rear", "gz_frame_id": "stern"}],
        [{"topic": "front", "gz_frame_id": "laser"}, {"topic": "rear", "gz_frame_id": "laser"}],
        [{}, {}],
    ],
)
def test_each_scan_is_drawn_from_its_own_lidar_whatever_the_names(tmp_path, names):
    found, findings = placed(tmp_path, robot("one", 0, 0.5, **names[0]), robot("two", 1, 0.7, **names[1]))
    assert (len(found), findings) == (2, [])
    for name, points in found.items():
        assert points[:, 0] == approx(2, abs=2e-3)
        assert points[:, 2] == approx(0.5 if name.startswith("one") else 0.7, abs=5e-3)


def test_a_cloud_counts_as_more_than_its_scan_only_if_it_has_several_rows(tmp_path):
    rows = "<vertical><samples>4</samples><min_angle>0</min_angle><max_angle>0.2</max_angle></vertical>"
    placed(tmp_path, robot("flat", 0, 0.5, topic="flat"), robot("deep", 1, 0.7, topic="deep", vertical=rows))
    with Recording(tmp_path / "run.mcap") as recording:
        assert RecordedScans(recording).more_than(["/flat", "/deep"]) == ["/deep/points"]


def test_scans_that_cannot_be_told_apart_are_a_finding(tmp_path):
    found, findings = placed(tmp_path, *(robot(name, x, 0.5, gz_frame_id="laser") for x, name in enumerate("ab")))
    assert not found
    assert any("/scan are not drawn" in each and "namespace" in each for each in findings)
