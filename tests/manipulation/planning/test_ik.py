from math import acos, pi

import numpy as np
import pytest
from helpers.arms import arm_among, down, turn_between, wall
from pytest import approx

import bandstand
from bandstand import Pose, build
from bandstand.manipulation import Arm, ManipulationError


def planar(elbow=(-3, 3), mimic=False):
    """Two links of 1 m that turn about z. With `mimic`, the elbow turns as far as the shoulder."""
    upper, fore = (build.link(name, build.sphere(0.05), pose=(x, 0, 1)) for name, x in (("upper", 0), ("fore", 1)))
    joints = [
        build.joint("shoulder", "continuous", "world", upper),
        build.joint("elbow", "revolute", upper, fore, limits=elbow, **({"mimic": "shoulder"} if mimic else {})),
    ]
    sim = bandstand.load(
        build.world("w", build.model("arm", upper, fore, joints, build.frame("tip", fore, pose=(1, 0, 0))))
    )
    return Arm(sim, "arm", tool="tip")


@pytest.mark.parametrize("side", [-1, 1])
def test_limits_choose_between_the_two_elbows_of_the_law_of_cosines(side):
    found = planar(elbow=sorted((0, 3 * side))).ik((1.2, 0.5, 1))
    assert found["elbow"] == approx(side * acos((1.2**2 + 0.5**2 - 2) / 2), abs=1e-6)


def test_a_mimic_joint_moves_with_the_one_that_is_planned():
    point = (np.cos(0.4) + np.cos(0.8), np.sin(0.4) + np.sin(0.8), 1)
    assert planar(mimic=True).ik(point) == {"shoulder": approx(0.4, abs=1e-6)}


def test_a_joint_without_limits_takes_the_short_way_round():
    assert planar().plan({"shoulder": 2 * pi - 0.5}).positions[-1, 0] == approx(-0.5)


def test_any_pose_that_the_engine_reaches_is_solved_within_the_limits():
    sim, arm = arm_among(tool=None)
    joints, tool = sim.model("arm").joint_group(arm.joints), sim.link("arm::tool0")
    sim.model("arm").set_pose(Pose.from_xyz_rpy(1, 2, 3, 0.3, 0.2, 0.1))
    lower, upper = joints.limits
    for positions in np.random.default_rng(0).uniform(-2, 2, (40, 6)):
        wanted = joints.forward_kinematics(tool, positions)
        found = np.array(list(arm.ik(wanted, ignore="arm").values()))
        reached = joints.forward_kinematics(tool, found)
        assert reached.position == approx(wanted.position, abs=1e-4)
        assert turn_between(reached, wanted) < 1e-3
        assert ((lower <= found) & (found <= upper)).all()


def test_an_unreachable_point_says_by_how_much():
    with pytest.raises(
        ManipulationError, match=r"cannot reach \(3, 0, 1\): at best it is off by 1,000\.\d mm"
    ) as caught:
        planar().ik((3, 0, 1))
    assert caught.value.reason == "unreachable"


def test_a_pose_inside_a_wall_names_the_pair():
    _, arm = arm_among(wall())
    with pytest.raises(ManipulationError) as caught:
        arm.ik(down(0.8, -0.2, 0.6))
    assert caught.value.reason == "goal_in_collision"
    assert caught.value.pair[0].startswith("arm::") and caught.value.pair[1] == "wall::link"
