"""Against OctoMap itself."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from bandstand import InputError
from bandstand.mapping import OccupancyMap


def scans():
    random = np.random.default_rng(0)
    for _ in range(6):
        directions = random.normal(size=(4000, 3))
        yield directions / np.abs(directions).max(axis=1, keepdims=True) * (1.5, 1, 0.8), random.uniform(-0.5, 0.5, 3)
    yield np.indices((9, 9, 9)).reshape(3, -1).T * 0.25 - 1, np.zeros(3)  # rays through the corners of cells


def ours(resolution=0.1, max_range=None):
    space = OccupancyMap(resolution)
    for points, origin in scans():
        space.insert(points, origin, max_range)
    return space


def empty_tree(resolution=0.1):
    return pytest.importorskip("pyoctomap").OcTree(resolution)


def theirs(resolution=0.1, max_range=None):
    tree = empty_tree(resolution)
    for points, origin in scans():
        tree.insertPointCloud(points, origin, max_range or -1.0, discretize=True)
    return tree


def centres(resolution=0.1):
    return (np.indices((round(3.6 / resolution),) * 3).reshape(3, -1).T + 0.5) * resolution - 1.8


def stream(path):
    return path.read_bytes().partition(b"\ndata\n")[2]


@pytest.mark.parametrize(("resolution", "max_range"), [(0.1, None), (0.1, 1.2), (0.04, None), (0.05, 1.0)])
def test_the_same_scans_give_the_same_cells_and_log_odds(resolution, max_range, tmp_path):
    space, tree = ours(resolution, max_range), theirs(resolution, max_range)
    assert np.array_equal(space.state(centres(resolution)), tree.getLabels(centres(resolution)))
    tree.write(str(tmp_path / "theirs.ot"))
    read, everywhere = OccupancyMap.load(tmp_path / "theirs.ot"), centres(resolution)
    assert np.array_equal(read.state(everywhere), space.state(everywhere))
    assert np.array_equal(read.probability(everywhere), space.probability(everywhere))


def test_octomap_reads_our_files_and_we_read_its(tmp_path):
    space, expected = ours(), ours().state(centres())
    space.save(tmp_path / "ours.bt")
    space.save(tmp_path / "ours.ot")
    binary = empty_tree(1.0)
    assert binary.readBinary(str(tmp_path / "ours.bt"))
    assert np.array_equal(binary.getLabels(centres()), expected)
    assert np.array_equal(empty_tree().read(str(tmp_path / "ours.ot")).getLabels(centres()), expected)
    theirs().writeBinary(str(tmp_path / "theirs.bt"))
    assert np.array_equal(OccupancyMap.load(tmp_path / "theirs.bt").state(centres()), expected)
    assert stream(tmp_path / "ours.bt") == stream(tmp_path / "theirs.bt")


@pytest.mark.parametrize("binary", [True, False])
def test_messages_keep_cubes_larger_than_a_block(binary):
    solid = OccupancyMap.from_array(np.ones((70, 64, 64), bool), 0.5, (-32, 0, 0))
    message = solid.to_message(binary=binary)
    assert len(message.data) < 30_000
    assert len(OccupancyMap.from_message(message).occupied()) == 70 * 64 * 64


@pytest.mark.parametrize("name", ["map.bt", "map.ot"])
def test_a_truncated_file_is_named(name, tmp_path):
    path = tmp_path / name
    ours().save(path)
    whole = path.read_bytes()
    for length in (35, len(whole) - len(stream(path)), len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"{name}: .*truncated"):
            OccupancyMap.load(path)


@pytest.mark.parametrize(("data", "complaint"), [(b"\xff" * 99, "damaged"), (b"\x55\x55", "limit of 1,024 MiB")])
def test_a_tree_too_deep_or_too_large_is_refused(data, complaint, tmp_path):
    (tmp_path / "map.bt").write_bytes(b"# Octomap OcTree binary file\nid OcTree\nsize 9\nres 0.1\ndata\n" + data)
    with pytest.raises(InputError, match=complaint):
        OccupancyMap.load(tmp_path / "map.bt")


def test_an_empty_map_is_saved_in_every_format(tmp_path):
    for suffix in ("bt", "ot", "ply", "png"):
        OccupancyMap(0.3).save(tmp_path / f"map.{suffix}")
    assert OccupancyMap.load(tmp_path / "map.bt").resolution == 0.3
    assert OccupancyMap.load(tmp_path / "map.ot").bounds is None


def test_points_and_pictures_show_the_occupied_cells(tmp_path):
    space = ours()
    space.save(tmp_path / "map.ply")
    space.save(tmp_path / "map.png")
    points = np.frombuffer((tmp_path / "map.ply").read_bytes().partition(b"end_header\n")[2], "3f4,3u1")
    assert points["f0"] == approx(space.occupied(), abs=1e-6)
    assert 0.4 < (np.asarray(Image.open(tmp_path / "map.png")).min(axis=2) < 255).mean() < 0.8  # a hexagon
