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


def test_rovers_in_namespaces_have_their_own_scans_and_no_cameras_cloud(tmp_path):
    with bandstand.load(world(WALL)) as sim:
        for y, name in enumerate("ab"):
            sim.spawn("bandstand://rover", name=name, namespace=name, pose=(0, 20 * y - 10, 0))
        sim.spawn(f"<sdf version='1.9'>{box('long', '3.1 0 1 0 0 0', size='0.2 40 2', static=True)}</sdf>")
        bandstand.record(sim, tmp_path / "run.mcap", topics=["/a/scan", "/b/scan", "/a/camera/points"])
        sim.run(0.11)
    with Recording(tmp_path / "run.mcap") as recording:
        scans = RecordedScans(recording)
        found = [each for topic in scans.topics for each in scans.points(topic, 0.11)]
    assert sorted(name.partition("::")[0] for name, _ in found) == ["a", "b"]
    for name, points in found:
        assert points[:, 1].mean() == approx(-10 if name.startswith("a") else 10, abs=1)
        assert points[:, 2] == approx(0.17, abs=0.05)
