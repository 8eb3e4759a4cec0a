"""Sensors and publishers send what they did in Gazebo, but for the departures that are listed."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

from bandstand.messages import CameraInfo, PointCloud2
from benchmarks.gazebo.message_comparison import differences
from benchmarks.gazebo.message_departures import DEPARTURES, reason_for
from benchmarks.gazebo.recorded_messages import NAMES, as_ros, recorded_topics


@cache
def found_in(world):
    return list(differences(world))


@pytest.mark.parametrize("world", NAMES)
def test_topics_rates_frames_layouts_and_values_are_gazebos(world):
    assert recorded_topics(world)
    assert [each for each in found_in(world) if not reason_for(world, each)] == []


def test_each_listed_departure_is_still_there():
    found = [(world, difference) for world in NAMES for difference in found_in(world)]
    assert [each for each in DEPARTURES if not any(each.explains(*pair) for pair in found)] == []


def test_gz_sims_own_cloud_has_our_principal_point_and_not_the_one_that_it_reports():
    topics = recorded_topics("vision_gz")
    info = as_ros(topics["/optical_rgbd/camera_info"], CameraInfo, classic=False)
    ahead, left, up = as_ros(topics["/optical_rgbd/points"], PointCloud2, classic=False).xyz()[0]
    assert np.array([left, up]) / ahead * info.k[0] == approx([7.5, 5.5], abs=1e-3)  # from the top left pixel
    assert info.k[[2, 5]] == approx([8, 6])


def test_gz_sim_misreads_a_table_that_is_linear_in_y():
    """The table has 10 + y / 10, and the vessel goes from y = 2 m at about 1 m/s for a second."""
    [difference] = (each for each in found_in("water_gz") if each.field == "data")
    assert 10.2 < difference.ours < 10.31
    assert not 10.1 < difference.gazebo < 10.4
