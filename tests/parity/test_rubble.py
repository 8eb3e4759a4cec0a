"""Rubble is random, so it is held to Classic's recording by what all of its heaps have in common."""

import numpy as np
import pytest
from scipy.stats import ks_2samp

from bandstand import Pose
from benchmarks.gazebo.cases import Case, recorded_poses
from benchmarks.gazebo.playback import compare


@pytest.fixture(scope="module")
def both():
    (case,) = Case.matching(["own-classic-rubble"])
    return compare(case, {})[1], recorded_poses(case.id)


def pieces(poses, time):
    return [Pose(each[:3], each[3:]) for name, each in poses[time]["models"].items() if name != "ground_plane"]


def test_the_pieces_and_their_links_have_classics_names(both):
    ours, theirs = (each["3"] for each in both)
    assert (ours["models"].keys(), ours["links"].keys()) == (theirs["models"].keys(), theirs["links"].keys())


def test_they_start_spread_and_turned_alike(both):
    ours, theirs = (np.array([(*each.xyz[:2], *each.rpy) for each in pieces(poses, "0.002")]) for poses in both)
    assert ks_2samp(ours, theirs).pvalue.min() > 0.002  # of five tests, so 1% in all


def test_they_come_to_rest_at_the_same_heights_which_are_half_of_their_sides(both):
    ours, theirs = ({round(each.xyz[2], 3) for each in pieces(poses, "3")} for poses in both)
    assert ours == theirs
