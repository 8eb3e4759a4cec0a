import numpy as np
import pytest
from helpers.arms import cloud_of
from pytest import approx

from bandstand import Pose
from bandstand.manipulation.segmentation import find_boxes

SIZE = (0.08, 0.04, 0.05)


@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize("yaw", [0, 0.4, 1.9])
def test_a_box_on_a_table_is_measured_to_within_twice_the_noise(noise, yaw):
    (found,) = find_boxes(cloud_of(((0.7, 0.1, 0.025, 0, 0, yaw), SIZE), noise=noise), 0.085)
    assert found.pose.xyz == approx((0.7, 0.1, 0.025), abs=1e-3 + noise)
    assert np.divide(found.size, 2) == approx(np.divide(SIZE, 2), abs=1e-3 + 2 * noise)
    assert np.sin(found.pose.rpy[2] - yaw) == approx(0, abs=0.02 + 20 * noise)


def test_things_are_found_on_the_floor_and_on_a_table_that_stands_on_it():
    table = ((0.8, 0.1, 0.15), (0.4, 0.4, 0.3))
    found = find_boxes(cloud_of(table, ((0.8, 0.1, 0.325), SIZE), ((0.4, -0.3, 0.025), SIZE)), 0.085)
    assert np.array(sorted(each.pose.xyz for each in found)) == approx(
        np.array([(0.4, -0.3, 0.025), (0.8, 0.1, 0.325)]), abs=1e-3
    )


def test_a_camera_that_is_calibrated_askew_still_finds_one_box():
    askew = Pose.from_xyz_rpy(pitch=0.05)
    (found,) = find_boxes(askew.apply(cloud_of(((0.7, 0.1, 0.025), SIZE), noise=0.001)), 0.085)
    assert found.pose.position == approx(askew.apply((0.7, 0.1, 0.025)), abs=3e-3)


@pytest.mark.parametrize("widest", [0, 0.085])
def test_the_points_of_an_object_alone_are_that_object(widest):
    (found,) = find_boxes(cloud_of(((0.7, 0.1, 0.025), SIZE), floor=None), widest)
    assert (*found.pose.xyz, *found.size) == approx((0.7, 0.1, 0.025, *SIZE), abs=1e-3)


def test_the_side_of_a_wide_crate_is_no_object_of_its_own():
    (found,) = find_boxes(cloud_of(((0.7, 0.1, 0.1), (0.2, 0.15, 0.2))), 0.085)
    assert found.size == approx((0.2, 0.15, 0.2), abs=2e-3)


@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_piece_of_a_walls_face_is_no_object(noise):
    face = ((0.5, -0.2, 0.04), (0.08, 0, 0.08))
    (found,) = find_boxes(cloud_of(face, ((0.7, 0.1, 0.025), SIZE), noise=noise), 0.085)
    assert found.pose.xyz == approx((0.7, 0.1, 0.025), abs=3e-3)
