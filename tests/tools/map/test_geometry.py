from math import pi

import numpy as np
import pytest
from helpers.small_worlds import box, rover, solid, world
from pytest import approx
from scipy.spatial import KDTree

import bandstand
from bandstand import InputError
from bandstand.mapping import OccupancyGrid, OccupancyMap, score


def test_a_box_on_the_borders_of_cells_fills_just_its_own():
    sim = bandstand.load(
        world(box("crate", "0.2 0.1 0.3 0 0 0", size="0.4 0.2 0.6", static=True), rover(pose="2 0 0 0 0 0"))
    )
    space = bandstand.true_map(sim, 0.1)
    assert (space.occupied()[:, 2] > 0).sum() == 4 * 2 * 6
    assert space.state([(-0.1, 0, -0.05), (-0.1, 0, 0.05), (2, 0, 0.05)]).tolist() == [1, 0, -1]
    assert len(bandstand.true_grid(sim, 0.1).occupied()) == 8
    assert bandstand.true_grid(sim, 0.1, without=[]).state((1.95, 0.01)) == 1


def test_a_ball_fills_the_cells_that_reach_into_it():
    ball = solid("<sphere><radius>0.5</radius></sphere>")
    sim = bandstand.load(world(f"<model name='ball'><link name='link'>{ball}</link></model>", ground=False))
    space = bandstand.true_map(sim, 0.04)

    def nearest_corners(centres):
        return np.linalg.norm(np.abs(centres) - 0.02, axis=1)

    assert nearest_corners(space.occupied()).max() <= 0.5
    assert nearest_corners(space.free()).min() > 0.49  # its facets lie a little within it


def test_what_cannot_be_reached_from_the_start_is_unknown():
    places = ("1 0 0.5 0 0 0", "-1 0 0.5 0 0 0", f"0 1 0.5 0 0 {pi / 2}", f"0 -1 0.5 0 0 {pi / 2}")
    sim = bandstand.load(world(*(box(f"wall{i}", at, size="0.2 2.2 1", static=True) for i, at in enumerate(places))))
    grid = bandstand.true_grid(sim, start=(0, 0))
    assert grid.state([(0, 0), (0.92, 0), (1.05, 0), (1.15, 0)]).tolist() == [0, 1, -1, -1]
    with pytest.raises(InputError, match="inside an obstacle"):
        bandstand.true_grid(sim, start=(1, 0))
    with pytest.raises(InputError, match="the limit is"):
        bandstand.true_map(sim, 0.001)


def test_a_score_counts_what_is_seen_and_what_is_wrong():
    truth = bandstand.true_map(bandstand.load(world(box("crate", "0 0 0 0 0 0", size="1 1 1"), ground=False)), 0.1)
    found = OccupancyMap(0.1)
    found.insert([(0.05, 0.05, 0.45), (0.65, 0.65, 0.65)], (0.05, 0.05, -0.65))
    assert score(truth, truth).coverage == 1
    assert score(found, truth).coverage == approx(9 / (10**3 - 8**3))
    assert score(found, truth).false_occupied == 1
    assert score(found, truth).false_free >= 8


def test_the_true_map_of_turtlebot3_world_agrees_with_robotis_own(corpus):
    file = corpus / "turtlebot3_classic/turtlebot3_gazebo/worlds/turtlebot3_world.world"
    ours = bandstand.true_grid(bandstand.load(file, search=[corpus / "gazebo_models"]), start=(-2, -0.5))
    theirs = OccupancyGrid.load(corpus / "turtlebot3/turtlebot3_navigation2/map/map.yaml")
    assert ours.distance(theirs.occupied()).max() <= 2 * 0.05
    along_an_axis, _ = KDTree(theirs.occupied()).query(ours.occupied(), p=np.inf)
    assert along_an_axis.max() <= 2 * 0.05 + 1e-9  # theirs comes from SLAM, and its pillars are a cell off
