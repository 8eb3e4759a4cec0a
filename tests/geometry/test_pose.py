from math import nan, pi

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from bandstand.geometry.inertia import Inertial, combine
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.support.errors import InputError

angles = st.floats(-pi, pi) | st.sampled_from([0, pi / 2, -pi / 2, pi])
lengths = st.floats(-100, 100)
poses = st.builds(Pose.from_xyz_rpy, lengths, lengths, lengths, angles, angles, angles)


@given(angles, angles, angles)
def test_angles_turn_about_fixed_axes(roll, pitch, yaw):
    expected = Rotation.from_euler("xyz", (roll, pitch, yaw)).as_matrix()
    assert_allclose(Pose.from_xyz_rpy(0, 0, 0, roll, pitch, yaw).rotation, expected, atol=1e-12)


@given(poses, poses)
def test_poses_compose_and_invert_as_their_matrices_do(one, other):
    assert_allclose((one @ other).matrix, one.matrix @ other.matrix, atol=1e-10)
    assert_allclose((one @ one.inverse()).matrix, np.eye(4), atol=1e-10)


@given(poses)
def test_a_pose_survives_its_matrix_and_its_angles_even_in_gimbal_lock(pose):
    assert_allclose(Pose.from_matrix(pose.matrix).matrix, pose.matrix, atol=1e-12)
    assert_allclose(Pose.from_xyz_rpy(*pose.xyz, *pose.rpy).matrix, pose.matrix, atol=1e-6)


def test_points_are_turned_and_then_moved():
    pose = Pose.from_xyz_rpy(1, 2, 3, yaw=pi / 2)
    assert_allclose(pose.apply((1, 0, 0)), (1, 3, 3))
    assert_allclose(pose.apply(np.eye(3)), [(1, 3, 3), (0, 2, 3), (1, 2, 4)], atol=1e-12)


def test_a_pose_is_a_value():
    pose = Pose(quaternion=(2, 0, 0, 0))
    pose.position[0] = 5
    assert {pose} == {IDENTITY}


@pytest.mark.parametrize("arguments", [((0, 0),), ((0, 0, nan),), (None,), ((0, 0, 0), (0, 0, 0, 0))])
def test_what_is_no_pose_is_refused(arguments):
    with pytest.raises(InputError, match="pose"):
        Pose(*arguments)


def test_two_points_make_a_dumbbell_that_turns_with_its_frame():
    dumbbell = combine(Inertial(mass=2, center=(x, 0, 0)) for x in (0, 2))
    assert dumbbell == Inertial(mass=4, center=(1, 0, 0), moments=(0, 4, 4))
    assert dumbbell.transformed(Pose.from_xyz_rpy(yaw=pi / 4)).products == pytest.approx((-2, 0, 0))
