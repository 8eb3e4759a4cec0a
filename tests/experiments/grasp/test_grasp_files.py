from math import cos, radians, sin

import pytest
from pytest import approx

from bandstand import InputError, Pose
from bandstand.experiments.grasp.motion import change, predicted_turn
from bandstand.experiments.grasp.spec import BAR, STUDY, Experiment, Obstacle, read_grasp_spec


def plan_of(tmp_path, text):
    (tmp_path / "grasp.yaml").write_text(text)
    return read_grasp_spec(tmp_path / "grasp.yaml")


def test_an_experiment_of_the_study_keeps_what_the_file_does_not_change(tmp_path):
    plan = plan_of(
        tmp_path, "experiments:\n  shake: {force: 4e1}\n  left: {hold: 500ms}\n  mine: {shake: 10deg}\n  right:"
    )
    shake, left, mine, right = plan.by_name.values()
    assert (shake.shake, shake.force, left.offset, left.hold) == (radians(30), 40, -0.045, 0.5)
    assert (mine, right) == (Experiment(shake=radians(10)), STUDY["right"])
    assert [plan.follows_the_study(name) for name in plan.by_name] == [True, False, False, True]
    assert plan.only(["left"]).by_name == {"left": left}


def test_another_object_has_no_score(tmp_path):
    assert not plan_of(tmp_path, "object: {size: [0.02, 0.05, 0.2]}").follows_the_study("centre")


def test_files_are_found_from_the_grasp_file(tmp_path):
    plan = plan_of(tmp_path, "arm: robots/a.urdf\ngripper: none\nobject: {file: 'model://can'}")
    assert plan.arm_spec.location() == str(tmp_path / "robots/a.urdf")
    assert (plan.gripper_spec, plan.object_spec.location()) == (None, "model://can")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2", "version 2"),
        ("trials: 1\nexperiments: [center]", r":2: .*Did you mean 'centre'"),
        ("experiments: []", "is empty"),
        ("experiments: {../x: {}}", "cannot be named"),
        ("experiments:\n  a: {ofset: 1}", r":2: .*Did you mean 'offset'"),
        ("force: -1", "'force'"),
        ("object: {size: [0.02, 0, 0.1]}", "'size'"),
        ("object:\n  file: a.sdf\n  friction: 1", r":3: 'friction' is for a box"),
        ("object: {mass: 1, density: 2}", "not both"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, text)


def test_a_change_is_in_the_axes_of_the_first_pose_and_has_no_sign():
    first = Pose.from_xyz_rpy(1, 2, 3, 0.3, 0.2, 0.1)
    last = first @ Pose.from_xyz_rpy(0.001, -0.002, 0, roll=radians(-100))
    assert change(first, last) == approx((100, 0, 0, 1, 2, 0), abs=1e-9)


def test_the_predicted_turn_lays_the_top_of_the_bar_on_the_edge_of_the_block():
    turn = radians(predicted_turn(STUDY["collide"], BAR))
    along = (0.099 - 0.025 * sin(turn)) / cos(turn)
    assert 0.025 + 0.25 + 0.025 * cos(turn) - along * sin(turn) == approx(0.05 + 0.2)


@pytest.mark.parametrize(("obstacle", "turn"), [({"above": 0.3}, 0), ({"beside": 0.2}, 0), ({"above": 0.1}, None)])
def test_no_turn_is_predicted_for_a_block_that_is_missed_or_that_the_bar_slides_off(obstacle, turn):
    assert predicted_turn(Experiment(obstacle=Obstacle(**obstacle)), BAR) == turn
