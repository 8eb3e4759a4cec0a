"""The skills, judged by the simulation's own contacts and poses."""

import subprocess
import sys
from dataclasses import replace
from math import nan, radians, sqrt

import numpy as np
import pytest
from helpers.arms import G, arm_among, block, cube, down, suction_tool, turn_between
from pytest import approx

import bandstand
from bandstand import InputError, Pose, build, bundled
from bandstand.manipulation import Arm, ManipulationError
from bandstand.manipulation.goals import pose_or_point


def press_on(sim, finger):
    return sum(contact.force @ contact.normal for contact in sim.link(f"arm::{finger}").contacts())


@pytest.mark.parametrize("force", [20, 235])
def test_each_pad_presses_with_the_force_that_was_asked_for(force):
    sim, arm = arm_among(cube())
    grip = arm.pick("cube", force=force)
    assert (grip.object, grip.width) == ("cube", approx(0.05, abs=5e-4))
    assert [press_on(sim, name) for name in ("left_finger", "right_finger")] == approx([force] * 2, rel=0.01)
    assert sim.model("cube").pose.position == approx((0.7, 0.2, 0.125), abs=1e-3)


def test_a_pick_comes_straight_in_from_ten_centimetres_along_any_direction():
    sim, arm = arm_among(cube((0.8, 0.2, 0.325)), block("stand", (0.04, 0.04, 0.3), (0.8, 0.2, 0.15), static=True))
    approach, offsets = np.array((1, 0, -1)) / sqrt(2), []
    sim.subscribe("/joint_states", lambda _: offsets.append(arm.pose.position - (0.8, 0.2, 0.325)))
    arm.pick("cube", approach=(1, 0, -1), lift=0)
    assert arm.pose.rotation[:, 2] == approx(approach, abs=1e-4)
    on_the_line = np.array([each for each in offsets if np.abs(np.cross(each, approach)).max() < 1e-4])
    assert on_the_line[[0, -1]] @ approach == approx((-0.1, 0), abs=2e-4)
    assert np.array_equal(on_the_line, offsets[-len(on_the_line) :])


def test_fingers_close_across_the_narrow_way_and_keep_off_the_table():
    sim, arm = arm_among(block("plate", (0.2, 0.06, 0.012), (0.7, 0.2, 0.006, 0, 0, 1.0), mass=0.1))
    assert arm.pick("plate", lift=0).width == approx(0.06, abs=1e-3)
    assert {contact.other for contact in sim.link("arm::left_finger").contacts()} == {"plate::link"}


def test_a_goal_is_a_pose_in_any_form():
    _, arm = arm_among()
    arm.move_to({"x": 0.6, "y": 0.3, "z": 0.4, "roll": radians(180)})
    assert arm.pose.matrix == approx(down(0.6, 0.3, 0.4).matrix, abs=1e-3)
    assert pose_or_point((0.6, 0.3)) == approx(np.array((0.6, 0.3, 0)))
    with pytest.raises(InputError, match="no joint 'x'"):
        arm.move_to({"x": 0.6, "elbow_joint": 1})


def test_what_is_placed_stands_where_it_was_wanted():
    sim, arm = arm_among(cube())
    arm.pick("cube")
    wanted = Pose.from_xyz_rpy(0.3, -0.7, 0.025, yaw=1.0)
    arm.place(wanted)
    arm.wait(0.3)
    assert sim.model("cube").pose.position == approx(wanted.position, abs=3e-4)
    assert turn_between(sim.model("cube").pose, wanted) < 2e-3
    assert (arm.held, arm.drop, arm.width) == (None, None, approx(0.085, abs=1e-3))
    assert arm.pose.xyz[2] == approx(0.125, abs=1e-3)


def test_what_has_slipped_in_the_fingers_is_still_put_in_its_place():
    sim, arm = arm_among(cube())
    arm.pick("cube")
    box, nudged = sim.model("cube"), sim.time + 0.3

    def nudge(_):
        if abs(sim.time - nudged) < 0.005:
            box.set_pose(Pose(box.pose.position + 0.004 * arm.pose.rotation[:, 0], box.pose.wxyz))

    sim.subscribe("/joint_states", nudge)
    arm.place((0.3, -0.7, 0.025))
    assert box.pose.position == approx((0.3, -0.7, 0.025), abs=5e-4)


def test_an_object_wider_than_the_gripper_is_refused_before_anything_moves():
    sim, arm = arm_among(block("crate", (0.12, 0.1, 0.1), (0.7, 0.2, 0.05)))
    with pytest.raises(
        ManipulationError, match=r"'crate' is 100\.0 mm across, and the gripper opens to 85\.0"
    ) as caught:
        arm.pick("crate")
    assert (caught.value.reason, sim.time) == ("too_wide", 0)


def test_a_pick_whose_lift_is_blocked_does_not_begin():
    roof = block("roof", (0.05, 0.1, 0.02), (0.7, 0.35, 0.08), static=True)
    sim, arm = arm_among(block("bar", (0.03, 0.4, 0.04), (0.7, 0.2, 0.02)), roof)
    with pytest.raises(ManipulationError) as caught:
        arm.pick("bar")
    assert (caught.value.reason, caught.value.pair, sim.time) == ("path_in_collision", ("bar::link", "roof::link"), 0)


def test_an_object_that_has_gone_is_missed():
    sim, arm = arm_among(cube())
    sim.subscribe("/joint_states", lambda _: sim.time == 0.5 and sim.model("cube").set_pose(Pose((2, 2, 0.025))))
    with pytest.raises(ManipulationError) as caught:
        arm.pick("cube")
    assert (caught.value.reason, arm.held) == ("missed", None)


@pytest.mark.parametrize(("share", "holds"), [(1.15, True), (0.85, False)])
def test_friction_alone_decides_whether_a_grip_holds(share, holds):
    """Two pads carry 2 μ F. The lift is slow, and adds under 3% to the weight."""
    sim, arm = arm_among(cube(mass=1.0, friction=0.5))
    arm.pick("cube", force=share * G / (2 * 0.5), speed=0.05)
    assert (arm.held == "cube", arm.drop is None, sim.model("cube").pose.xyz[2] > 0.1) == (holds,) * 3
    if not holds:
        with pytest.raises(ManipulationError, match="'cube' was dropped at") as caught:
            arm.place((0.5, 0.5, 0.025))
        assert caught.value.reason == "dropped"


def test_a_drop_is_timed_as_the_slide_out_of_the_pads_predicts():
    sim, arm = arm_among(cube(mass=1.0, friction=0.5))
    arm.pick("cube", force=50, lift=0.2)
    tips = sim.link("arm::tcp").pose.xyz[2] - 0.019
    overlap, began = sim.model("cube").pose.xyz[2] + 0.025 - tips, sim.time
    sim.send_goal("/gripper_controller/gripper_cmd", {"command": {"position": 0, "max_effort": 2 * 7.0}})
    sim.run(1.0)
    falling = G - 2 * 0.5 * 7.0
    assert arm.drop.object == "cube"
    assert arm.drop.time - began == approx(sqrt(2 * overlap / falling), abs=0.015)  # it looks every 5 ms


def test_a_shake_goes_as_far_to_each_side_and_comes_back():
    sim, arm = arm_among(cube())
    arm.pick("cube", force=60, lift=0.25)
    start, tilts = arm.pose, []
    sim.subscribe("/joint_states", lambda _: tilts.append(np.arcsin(arm.pose.rotation[1, 2])))
    assert arm.shake(radians(30), axis=(1, 0, 0), times=2) is None
    assert (min(tilts), max(tilts)) == approx((-radians(30), radians(30)), abs=2e-3)
    assert np.count_nonzero(np.diff(np.greater(tilts, radians(15)).astype(int)) == 1) == 2
    assert arm.pose.position == approx(start.position, abs=1e-4) and arm.held == "cube"


def test_close_finds_what_is_between_the_fingers():
    _, arm = arm_among(cube())
    assert (arm.close().object, arm.width) == (None, approx(0, abs=5e-4))
    arm.open(0.07)
    assert arm.width == approx(0.07, abs=5e-4)
    arm.move_to(down(0.7, 0.2, 0.03))
    assert arm.close(30).object == arm.held == "cube"
    arm.open()
    arm.wait(0.2)
    assert (arm.held, arm.drop) == (None, None)


def test_what_is_held_follows_snapshots_resets_and_removals():
    sim, arm = arm_among(cube())
    arm.pick("cube")
    first, holding = sim.model("cube").pose, sim.snapshot()
    sim.reset()
    assert arm.held is None
    arm.pick("cube")
    assert sim.model("cube").pose == first
    arm.open()
    sim.restore(holding)
    assert Arm(sim, "arm").held == arm.held == "cube"
    sim.remove("cube")
    arm.move_straight(by=(0, 0, 0.1))
    assert (arm.held, arm.drop) == (None, None)


def test_two_arms_in_their_namespaces_avoid_each_other():
    sim = bandstand.load(build.world("cell"))
    for name, x, yaw in (("left", 0, 0), ("right", 1.8, np.pi)):
        sim.spawn(bundled.ARM, name=name, namespace=name, pose=Pose.from_xyz_rpy(x, 0, 0, yaw=yaw))
    left, right = Arm(sim, "left"), Arm(sim, "right")
    resting = left.positions
    right.move_to(down(1.0, 0, 0.4))
    assert left.positions == approx(resting, abs=1e-5)
    with pytest.raises(ManipulationError, match=r"'left::\w+' hits 'right::"):
        left.move_to(right.pose)


def test_a_group_of_some_joints_leaves_the_others_of_its_controller():
    sim, arm = arm_among(group=["wrist_3_joint", "wrist_2_joint"])
    elbow = sim.joint("arm::elbow_joint").position
    arm.move_to({"wrist_3_joint": 1.0})
    assert (arm.joints, arm.positions[1]) == (["wrist_2_joint", "wrist_3_joint"], approx(1.0, abs=1e-4))
    assert sim.joint("arm::elbow_joint").position == approx(elbow, abs=1e-5)


def test_a_cup_picks_by_the_top_shakes_and_places():
    sim, arm = arm_among(block("box", (0.2, 0.15, 0.1), (0.7, 0.2, 0.05), mass=1.0), tool=suction_tool())
    assert arm.pick("box", lift=0.2).object == "box"
    assert press_on(sim, "cup") == approx(60_000 * np.pi * 0.02**2 - G, rel=0.02)
    assert arm.shake(0.2, speed=0.2) is None
    arm.place((0.4, -0.6, 0.05))
    assert sim.model("box").pose.position == approx((0.4, -0.6, 0.05), abs=1e-3)


@pytest.mark.parametrize(("share", "holds"), [(1.15, True), (0.85, False)])
def test_a_cup_lifts_what_weighs_less_than_its_pull(share, holds):
    sim, arm = arm_among(cube(mass=2.0), tool=suction_tool())
    arm.pick("cube", force=share * 2.0 * G, speed=0.05)
    assert (arm.drop is None, sim.model("cube").pose.xyz[2] > 0.1) == (holds, holds)


def test_a_cup_does_not_seal_on_what_is_narrower_than_its_lip():
    _, arm = arm_among(block("strip", (0.2, 0.02, 0.02), (0.7, 0.2, 0.01)), tool=suction_tool())
    with pytest.raises(ManipulationError, match="does not hold 'strip'"):
        arm.pick("strip")


@pytest.mark.parametrize(
    ("wish", "complaint"),
    [
        (lambda arm: arm.move_to({"elbow": 1}), "Did you mean 'elbow_joint'"),
        (lambda arm: arm.move_to({"elbow_joint": nan}), "finite"),
        (lambda arm: arm.move_to([0] * 6), "name them"),
        (lambda arm: arm.move_to("home"), "no pose 'home'"),
        (lambda arm: arm.move_to((0.5, 0, 0.5), speed=10), "from 0.001 to 1, not 10"),
        (lambda arm: arm.move_to((0.5, 0, 0.5), speed=0), "from 0.001 to 1, not 0"),
        (lambda arm: arm.move_to((0.5, 0, 0.5), ignore=["cub"]), "Did you mean 'cube'"),
        (lambda arm: arm.move_straight(), "either a goal or by="),
        (lambda arm: arm.execute("path"), "what this arm's plan returns"),
        (lambda arm: arm.pick("cub"), "Did you mean 'cube'"),
        (lambda arm: arm.pick("ground_plane"), "static"),
        (lambda arm: arm.pick("arm"), "itself"),
        (lambda arm: arm.pick("cube", force=300), "at most 235 N on each pad"),
        (lambda arm: arm.pick("cube", approach=(0, 0, 0)), "cannot be zero"),
        (lambda arm: arm.pick("cube", across=(0, 0, 1)), "cannot lie along"),
        (lambda arm: arm.pick("cube", opening=1), "opens to 85.0 mm"),
        (lambda arm: arm.place((0, 1, 0)), "holds nothing"),
        (lambda arm: arm.close(-1), "more than 0"),
        (lambda arm: arm.open(85), "opens to 85.0 mm"),
        (lambda arm: arm.shake(30), "in radians"),
        (lambda arm: arm.avoid("map.bt"), "OccupancyMap"),
    ],
)
def test_a_wrong_wish_is_explained_and_moves_nothing(wish, complaint, idle):
    sim, arm = idle
    with pytest.raises(InputError, match=complaint):
        wish(arm)
    assert sim.time == 0


@pytest.fixture(scope="module")
def idle():
    return arm_among(cube())


def test_a_stale_trajectory_is_refused():
    _, arm = arm_among()
    path = arm.plan({"elbow_joint": 1.0})
    arm.execute(path)
    with pytest.raises(InputError, match="away from where 'elbow_joint' is"):
        arm.execute(path)


def test_what_the_robot_lacks_is_named():
    sim, arm = arm_among(cube(), tool=None)
    with pytest.raises(InputError, match="has no gripper"):
        arm.pick("cube")
    sim.call("/controller_manager/switch_controller", {"deactivate_controllers": ["joint_trajectory_controller"]})
    with pytest.raises(InputError, match="no active trajectory controller moves the joint 'shoulder_pan_joint'"):
        arm.move_to((0.5, 0, 0.5))
    with pytest.raises(InputError, match="no joint of 'cube' to plan for"):
        Arm(sim, "cube")


@pytest.mark.parametrize("grip", ["anvil", None])
def test_one_moving_jaw_presses_an_object_against_a_fixed_one(tmp_path, grip):
    body = [build.box(0.14, 0.04, 0.03, pose=(0, 0, 0.015)), build.box(0.01, 0.03, 0.08, pose=(-0.045, 0, 0.07))]
    palm, jaw = build.link("palm", body), build.link("jaw", build.box(0.01, 0.03, 0.07), pose=(-0.035, 0, 0.075))
    slide = build.joint("slide", "prismatic", palm, jaw, axis=(1, 0, 0), limits=(0, 0.08), effort=100, velocity=0.1)
    (file := tmp_path / "jaw.yaml").write_text(
        "controller_manager:\n"
        "  ros__parameters: {jaw: {type: parallel_gripper_action_controller/GripperActionController}}\n"
        "jaw: {ros__parameters: {joint: slide, stall_timeout: 0.1}}"
    )
    sim = bandstand.load(build.world("cell", cube()))
    tool = build.model("tool", palm, jaw, slide, build.frame("anvil", palm, pose=(-0.04, 0, 0.095)))
    sim.spawn(build.attach(bundled.ARM, tool), name="arm", controllers=file)
    arm = Arm(sim, "arm", grip=grip)
    assert arm.pick("cube", force=30).width == approx(0.05, abs=5e-4)
    assert press_on(sim, "jaw") == approx(30, rel=0.02)
    arm.place((0.5, -0.5, 0.025))
    assert sim.model("cube").pose.position == approx((0.5, -0.5, 0.025), abs=1e-3)


def test_planning_without_its_extra_says_how_to_install_it():
    script = "import sys; sys.modules['ompl'] = None; from bandstand.manipulation import Arm"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "bandstand[planning]" in said and "pip install" in said


def test_an_arm_that_nothing_holds_is_warned_of():
    robot = build.attach(bundled.ARM, bundled.GRIPPER)
    loose = replace(robot, joints=tuple(each for each in robot.joints if each.parent != "world"))
    with bandstand.load(loose) as sim, pytest.warns(UserWarning, match="fixed=True"):
        Arm(sim, "arm")
