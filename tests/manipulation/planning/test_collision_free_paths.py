import pickle
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers.arms import arm_among, block, cube, down, turn_between, wall
from pytest import approx

import bandstand
from bandstand import Pose, build
from bandstand.manipulation import Arm, ManipulationError

BEHIND_THE_WALL = down(0.8, -0.5, 0.15)


def refusal(reason, sim, arm, move):
    """Return the error of a move that must fail before anything has happened."""
    time, positions, width = sim.time, arm.positions, arm.width
    with pytest.raises(ManipulationError) as caught:
        move()
    assert caught.value.reason == reason
    assert (sim.time, list(arm.positions), arm.width) == (time, list(positions), width)
    return caught.value


def touches(sim, one, other):
    """Return a list that gets the time of every step in which two models touch."""
    times = []

    class Watch(bandstand.Plugin):
        def after_step(self):
            if any(contact.other.startswith(other) for contact in self.model.contacts()):
                times.append(sim.time)

    sim.add_plugin(Watch(), model=one)
    return times


def test_no_path_collides_when_mujoco_itself_checks_it_densely():
    """The benchmark does the same for 200."""
    cell = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/planning.py"))["Cell"]()
    for start, goal in cell.blocked_queries(25):
        path = cell.plan(start, goal)
        assert path.positions[[0, -1]] == approx(np.array((start, goal)))
        assert not any(map(cell.collides, cell.samples(path)))


def test_a_hair_between_two_samples_is_not_jumped():
    beam = build.link("beam", build.box(2, 0.001, 0.001, pose=(1, 0, 0)), pose=(0, 0, 1))
    robot = build.model("arm", beam, build.joint("turn", "revolute", "world", beam, limits=(-2, 2)))
    for angle in np.random.default_rng(0).uniform(0.1, 1.4, 5):
        hair = block("hair", (0.001, 0.001, 1), (1.9 * np.cos(angle), 1.9 * np.sin(angle), 1), static=True)
        arm = Arm(bandstand.load(build.world("w", robot, hair)), "arm", margin=0.001)
        with pytest.raises(ManipulationError, match=r"no path was found in 0\.02 s.*'arm::beam' hits 'hair::link'"):
            arm.plan({"turn": 1.5}, timeout=0.02)


def test_the_arm_goes_round_a_wall_without_touching_it():
    sim, arm = arm_among(wall())
    touched = touches(sim, "arm", "wall")
    arm.move_to(BEHIND_THE_WALL)
    assert arm.pose.position == approx(BEHIND_THE_WALL.position, abs=1e-4)
    assert turn_between(arm.pose, BEHIND_THE_WALL) < 1e-3
    assert not touched


def test_a_held_pole_is_taken_round_the_wall_too():
    sim, arm = arm_among(wall(), block("pole", (0.04, 0.04, 0.4), (0.7, 0.2, 0.2), mass=0.3))
    arm.pick("pole", at=(0.7, 0.2, 0.38), force=150)
    touched = touches(sim, "pole", "wall")
    over = (0, -0.7, 0)
    arm.move_straight((0.7, 0.2, 0.8))
    assert refusal("path_in_collision", sim, arm, lambda: arm.move_straight(by=over)).pair == (
        "pole::link",
        "wall::link",
    )
    arm.move_to(Pose(arm.pose.position + over, arm.pose.wxyz))
    assert arm.held == "pole" and not touched


def test_a_path_keeps_off_what_only_a_map_knows():
    sim, arm = arm_among(wall())
    space = bandstand.true_map(sim, 0.04, region=((0, -1, 0.05), (1.5, 0, 1)), without=["arm"])
    sim.remove("wall")
    blind = arm.plan(BEHIND_THE_WALL)
    arm.avoid(space)
    mindful = arm.plan(BEHIND_THE_WALL)
    error = refusal("goal_in_collision", sim, arm, lambda: arm.move_to(down(0.8, -0.2, 0.5)))
    assert error.pair[1] == "the occupancy map"
    sim.spawn(wall())
    touched = touches(sim, "arm", "wall")
    arm.execute(mindful)
    assert not touched
    sim.reset()
    with pytest.raises(ManipulationError, match="not come to rest"):
        arm.execute(blind)
    assert touched


def test_the_cells_of_known_things_do_not_keep_a_gripper_from_them():
    sim, arm = arm_among(cube())
    arm.avoid(bandstand.true_map(sim, 0.05, region=((0.3, -0.3, -0.1), (1, 0.6, 0.3)), without=["arm"]))
    assert arm.pick("cube").object == "cube"


def path_of(seed=0, sim_seed=0):
    return arm_among(wall(), seed=sim_seed)[1].plan(BEHIND_THE_WALL, seed=seed).positions.tobytes()


def test_a_seed_gives_one_path_whatever_else_the_process_plans():
    first, other, third = path_of(), path_of(seed=1), path_of(sim_seed=1)
    assert len({first, other, third}) == 3
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(path_of, (0, 1, 0, 1))) == [first, other, first, other]
    script = f"import runpy, sys; sys.path += {sys.path!r}; print(runpy.run_path({__file__!r})['path_of'](1).hex())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == other.hex()
    assert "leak" not in done.stderr


@pytest.mark.parametrize("speed", [1.0, 0.1])
def test_a_path_meets_one_of_its_limits_and_passes_none(speed):
    sim, arm = arm_among(wall())
    path = arm.plan(BEHIND_THE_WALL, speed=speed)
    fastest = [sim.joint(f"arm::{name}").description.axes[0].velocity for name in arm.joints]
    times = np.linspace(0, path.duration, 20_000)
    shares = (np.abs(path.at(times, 1)) / fastest).max(), np.abs(path.at(times, 2)).max() / 5
    assert 0.98 * speed < max(shares) <= speed * (1 + 1e-9)
    assert path.velocities[[0, -1]] == approx(0)


@pytest.mark.parametrize("turn", [1e-5, 0.3, 3.0])
def test_one_joint_takes_the_time_of_a_trapezoid(turn):
    _, arm = arm_among()
    velocity, acceleration = np.radians(120), 5.0
    reached = min(velocity, np.sqrt(turn * acceleration))
    expected = turn / reached + reached / acceleration
    assert arm.plan({"shoulder_pan_joint": turn}, speed=1).duration == approx(expected, rel=0.01)


def test_a_move_to_where_it_is_goes_nowhere():
    _, arm = arm_among()
    before = arm.positions
    arm.move_to(arm.pose)
    arm.move_straight(by=(0, 0, 0))
    assert arm.positions == approx(before, abs=1e-5)


def test_a_straight_move_keeps_to_its_line_and_turns_evenly():
    sim, arm = arm_among(tool=None)
    start, shift = arm.pose, np.array((0.2, -0.4, -0.2))
    path = arm.plan_straight(Pose(start.position + shift, (Pose.from_xyz_rpy(yaw=0.5) @ start).wxyz))
    joints = sim.model("arm").joint_group(arm.joints)
    for positions in path.at(np.linspace(0, path.duration, 200)):
        pose = joints.forward_kinematics(sim.link("arm::tool0"), positions)
        share = (pose.position - start.position) @ shift / (shift @ shift)
        assert pose.position == approx(start.position + share * shift, abs=1e-5)
        assert turn_between(pose, Pose.from_xyz_rpy(yaw=0.5 * share) @ start) < 1e-4
    assert share == approx(1)


def test_each_failure_has_its_own_reason_and_moves_nothing():
    sim, arm = arm_among(wall())
    refusal("unreachable", sim, arm, lambda: arm.move_to((3, 0, 0)))
    refusal("unreachable", sim, arm, lambda: arm.move_to({"elbow_joint": 7}))
    assert "% of the way" in str(refusal("unreachable", sim, arm, lambda: arm.move_straight(by=(2, 0, 0))))
    error = refusal("goal_in_collision", sim, arm, lambda: arm.move_to({"shoulder_lift_joint": 0.5}))
    assert error.pair[1] == "ground_plane::link" and error.pair[0] in str(error)
    assert pickle.loads(pickle.dumps(error)).pair == error.pair
    error = refusal("goal_in_collision", sim, arm, lambda: arm.move_to({"elbow_joint": 3.1}))
    assert all(name.startswith("arm::") for name in error.pair)
    refusal("no_path", sim, arm, lambda: arm.move_to(BEHIND_THE_WALL, timeout=1e-9))
    sim.spawn(block("crate", (0.1, 0.1, 0.1), sim.link("arm::palm").pose.xyz, static=True))
    for move in (lambda: arm.move_to(BEHIND_THE_WALL), lambda: arm.move_straight(by=(0, 0, 0.3)), arm.shake):
        assert refusal("start_in_collision", sim, arm, move).pair[1] == "crate::link"
    assert arm.plan_straight(by=(0, 0, 0.3), ignore="crate").duration > 0


def test_a_watchful_move_waits_for_its_goal_to_clear_and_gives_up_if_it_does_not():
    sim, arm = arm_among(block("cart", (0.3, 0.3, 0.6), (0.6, -0.6, 0.3), static=True))
    goal = down(0.6, -0.6, 0.3)
    with pytest.raises(ManipulationError, match="cart::link"):
        arm.move_to(goal, replan=0.5)
    assert sim.time == approx(0.6)
    sim.model("cart").follow([1, 2], [Pose((0.6, -0.6, 0.3)), Pose((0.6, -2, 0.3))])
    touched = touches(sim, "arm", "cart")
    arm.move_to(goal, replan=10)
    assert arm.pose.position == approx(goal.position, abs=1e-4) and not touched


def test_no_gap_changes_faster_than_its_levers_allow():
    """The whole proof of a clear path rests on this."""
    _, arm = arm_among(wall(), cube(), margin=2.0)
    scene, random = arm._move_group.scene(held="cube"), np.random.default_rng(0)
    scene = replace(scene, robot=replace(scene.robot, snug=scene.robot.snug + np.inf))  # so that every gap is exact
    for positions in random.uniform(-3, 3, (30, 6)):
        change = np.eye(6)[random.integers(6)] * 0.05
        before, after = scene.gaps(positions), scene.gaps(positions + change)
        apart = np.minimum(before, after) > 0
        assert apart.sum() > 20
        assert (np.abs(after - before) <= scene.pairs.levers @ change + 1e-4)[apart].all()
