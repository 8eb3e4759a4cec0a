import re
from math import pi
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import bandstand
from bandstand import build
from bandstand.cli.main import main
from bandstand.formats.reading import read
from bandstand.geometry.files.ros_map import read_ros_map
from bandstand.support.errors import Findings, InputError


def boxes_at(model, points):
    """How many of a model's boxes hold each point."""
    points, counts = np.reshape(points, (-1, 3)), 0
    for part in model.links[0].collisions:
        inside = (model.pose @ part.pose).inverse().apply(points)
        counts += (np.abs(inside) < np.divide(part.shape.size, 2)).all(axis=1)
    return counts.tolist()


def volume(model):
    return sum(np.prod(part.shape.size) for part in model.links[0].collisions)


def test_doors_and_windows_are_holes_of_their_size():
    wall = build.walls("w", [((1, 1), (1, 7), build.door(1), build.window(4, width=2, height=1))], thickness=0.2)
    assert volume(wall) == approx(0.2 * (6 * 2.5 - 0.9 * 2.1 - 2 * 1))
    assert boxes_at(wall, [(1, 2, 1), (1, 2, 2.3), (1, 5, 0.5), (1, 5, 1.5), (1, 5, 2), (1, 3, 1)]) == [
        0,
        1,
        1,
        0,
        1,
        1,
    ]


def test_openings_may_overlap_and_pass_the_top():
    wall = build.walls("w", [((0, 0), (4, 0), build.door(1, width=2), build.window(2, width=2, sill=0.5))], height=1)
    assert volume(wall) == approx(0.15 * (4 - 2 - 0.5))


def test_a_corner_is_closed_and_a_free_end_stays_where_it_is():
    corner = build.walls("w", [((0, 0), (2, 0)), ((2, 0), (2, 2))], thickness=0.2)
    assert boxes_at(corner, [(2.09, -0.09, 1), (2.11, 0, 1), (-0.01, 0, 1)]) == [2, 0, 0]


@pytest.mark.parametrize(
    ("segments", "advice"),
    [
        ([], "no segments"),
        ([(0, 0, 1, 1)], "each end of segment 1"),
        ([((0, 0), (0, 0))], "same point"),
        ([((0, 0), (1, 0), build.door(1))], "1 m long"),
        ([((0, 0), (3, 0), build.window(1, sill=3))], "above the wall"),
        ([((0, 0), (3, 0), "door")], "holds doors and windows"),
    ],
)
def test_a_wrong_segment_is_named(segments, advice):
    with pytest.raises(InputError, match=advice):
        build.walls("w", segments)


def ros_map(folder, pixels, extra="origin: [0, 0, 0]"):
    Image.fromarray(np.array(pixels, np.uint8)).save(folder / "map.pgm")
    (folder / "map.yaml").write_text(f"image: map.pgm\nresolution: 5e-1\n{extra}\n")
    return folder / "map.yaml"


def test_a_map_has_one_box_on_each_occupied_cell_and_none_elsewhere(tmp_path):
    pixels = np.random.default_rng(0).choice([0, 0, 205, 254], (9, 12))
    assert (
        main(["convert", str(ros_map(tmp_path, pixels, f"origin: [10, 20, {pi / 2}]")), str(tmp_path / "out.sdf")]) == 0
    )
    walls = read(str(tmp_path / "out.sdf"), Findings()).models[-1]
    # Turned a quarter, the picture's right is the world's y, and its top is the world's -x.
    centres = [(10 - (8.5 - row) / 2, 20 + (column + 0.5) / 2, 1) for row in range(9) for column in range(12)]
    assert boxes_at(walls, centres) == (pixels == 0).ravel().tolist()


@pytest.mark.parametrize(
    ("extra", "cells"),
    [
        ("", [100, 100, -1, -1, 0]),
        ("negate: 1", [0, -1, -1, 100, 100]),
        ("mode: scale\nfree_thresh: 0.2\noccupied_thresh: 0.6", [100, 100, 50, 0, 0]),
        ("mode: raw", [0, 60, -1, -1, -1]),
    ],
)
def test_cells_are_read_as_map_server_reads_them(tmp_path, extra, cells):
    assert read_ros_map(ros_map(tmp_path, [[0, 60, 153, 205, 254]], extra)).cells.tolist() == [cells]


@pytest.mark.parametrize("extra", ["origin: 3", "mode: x", "negate: 7", "free_thresh: nan", "a: [", "image: gone.pgm"])
def test_a_broken_map_is_named(tmp_path, extra):
    with pytest.raises(InputError, match=r"map\.yaml"):
        read_ros_map(ros_map(tmp_path, [[0]], extra))


def test_a_plan_on_a_clear_ground_loses_its_thin_lines(tmp_path):
    pixels = np.zeros((40, 40, 4), np.uint8)
    pixels[:4, :, 3] = pixels[20, :, 3] = 255
    Image.fromarray(pixels).save(tmp_path / "plan.png")
    walls = build.floor_plan(tmp_path / "plan.png", resolution=0.05, thinnest=0.1, height=2)
    assert (volume(walls), boxes_at(walls, [(1, 1.9, 1)])) == (approx(2 * 0.2 * 2), [1])
    with pytest.raises(InputError, match="--resolution"):
        bandstand.convert(tmp_path / "plan.png", tmp_path / "out.sdf")
    with pytest.raises(InputError, match="no wall at least"):
        build.floor_plan(tmp_path / "plan.png", resolution=0.05, thinnest=1)


def test_robotis_map_has_the_nine_pillars_of_its_world(corpus):
    walls = build.floor_plan(corpus / "turtlebot3/turtlebot3_navigation2/map/map.yaml")
    centres = np.array([(walls.pose @ part.pose).xyz[:2] for part in walls.links[0].collisions])
    for pillar in ((x, y) for x in (-1.1, 0, 1.1) for y in (-1.1, 0, 1.1)):
        assert np.linalg.norm(centres - pillar, axis=1).min() < 0.2  # their radius is 0.15


def test_the_manuals_flat_is_built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(
        re.search(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/buildings.md").read_text(), re.S)[1], names
    )
    assert boxes_at(names["flat"], [(1, 0, 1), (2, 0, 1)]) == [0, 1]
    assert (tmp_path / "flat.sdf").is_file()
