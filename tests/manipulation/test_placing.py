from math import radians

import numpy as np
import pytest
from helpers.arms import arm_among, block, cube, down, hobby_arm, tilt_of, wall
from pytest import approx

import bandstand
from bandstand import Pose, build
from bandstand.manipulation import Arm, ManipulationError

GOAL = (0.7, -0.5, 0.025)


def tip_in_the_grip(sim, arm, angle):
    """Turn the cube about the line between the pads, as friction lets it."""
    thing, turn = sim.model("cube"), (np.cos(angle / 2), *np.sin(angle / 2) * arm.pose.rotation[:, 1])
    thing.set_pose(Pose(thing.pose.xyz, turn) @ Pose(quaternion=thing.pose.wxyz))
    sim.run(0.1)
    assert tilt_of(thing.pose) == approx(angle, abs=0.02)


@pytest.mark.parametrize("angle", [3, 9])
def test_what_has_tilted_in_the_grip_is_set_down_level(angle):
    sim, arm = arm_among(cube())
    arm.pick("cube")
    tip_in_the_grip(sim, arm, radians(angle))
    arm.place(GOAL)
    assert sim.model("cube").pose.position == approx(GOAL, abs=5e-4)
    assert tilt_of(sim.model("cube").pose) < 2e-3


@pytest.mark.parametrize("joints", [4, 5])
def test_an_arm_that_cannot_undo_a_tilt_lets_go_as_a_corner_touches(joints):
    sim = bandstand.load(build.world("desk", block("cube", (0.025,) * 3, (0.2, 0, 0.0125), mass=0.02)))
    arm = Arm(sim, sim.spawn(hobby_arm(joints), fixed=True, controllers="auto"))
    arm.pick("cube", across=(1, 0, 0))
    tip_in_the_grip(sim, arm, radians(9))
    arm.place((0.17, -0.1, 0.0125))
    sim.run(0.3)
    assert sim.model("cube").pose.position == approx((0.17, -0.1, 0.0125), abs=3e-3)
    assert tilt_of(sim.model("cube").pose) < 2e-3


def test_a_goal_inside_the_table_is_refused_with_one_that_would_do():
    sim, arm = arm_among(cube())
    arm.pick("cube")
    began = sim.time
    with pytest.raises(ManipulationError, match=r"hits 'ground_plane::link'.*is clear at \(0\.7, -0\.5, 0\.02[5-8]"):
        arm.place((0.7, -0.5, 0))
    assert sim.time == began


def test_an_upright_placing_goes_round_a_wall_without_tilting():
    sim, arm = arm_among(cube(), wall())
    arm.pick("cube")
    holding, most = sim.snapshot(), {}
    tilts = []
    sim.subscribe("/joint_states", lambda _: tilts.append(tilt_of(sim.model("cube").pose)))
    for upright in (False, True):
        sim.restore(holding)
        tilts.clear()
        arm.place(GOAL, upright=upright, timeout=60)
        most[upright] = max(tilts)
        assert sim.model("cube").pose.position == approx(GOAL, abs=5e-4)
    assert most[True] < radians(0.5) < radians(5) < most[False]


@pytest.mark.parametrize("seed", range(3))
def test_an_upright_plan_to_a_point_keeps_a_level_tool_level_and_hits_nothing(seed):
    sim, arm = arm_among(wall())
    arm.move_to(Pose.from_xyz_rpy(0.7, 0.3, 0.4, pitch=np.pi / 2))
    up, tilts, touches = arm.pose.rotation[2], [], []
    sim.subscribe("/joint_states", lambda _: tilts.append(np.arccos(min(arm.pose.rotation[2] @ up, 1))))
    sim.subscribe("/joint_states", lambda _: touches.extend(sim.model("wall").contacts()))
    arm.move_to((0.6, -0.6, 0.3), upright=True, timeout=60, seed=seed)
    assert arm.pose.xyz == approx((0.6, -0.6, 0.3), abs=1e-3)
    assert max(tilts) < radians(0.5) and not touches


def test_a_goal_that_tilts_cannot_be_reached_upright():
    _, arm = arm_among()
    arm.move_to(down(0.7, 0.2, 0.3))
    with pytest.raises(ManipulationError, match="tilts the tool by 30°"):
        arm.plan(down(0.7, 0, 0.3) @ Pose.from_xyz_rpy(roll=radians(30)), upright=True)
