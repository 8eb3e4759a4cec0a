"""Arms that come with no YAML, judged by the simulation's own contacts and poses."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers.arms import block, cloud_of, cube, hand_with_thumb, hobby_arm, tilt_of
from helpers.sample_meshes import binary_stl, cuboid
from pytest import approx

import bandstand
from bandstand import InputError, Pose, build, bundled
from bandstand.manipulation import Arm, ManipulationError

BARE = replace(build.include(bundled.ARM), plugins=())


def started(robot, *things, **options):
    sim = bandstand.load(build.world("cell", *things))
    sim.spawn(robot, name="arm", fixed=True, controllers="auto", **options)
    return sim, Arm(sim, "arm")


def assert_carries(sim, arm, given, goal, within):
    assert arm.pick(given).object == "cube"
    assert sim.model("cube").pose.xyz[2] > goal[2] + 0.02
    arm.place(goal)
    sim.run(0.3)
    assert sim.model("cube").pose.position == approx(goal, abs=within)
    assert tilt_of(sim.model("cube").pose) < 0.01


@pytest.mark.parametrize("interface", ["effort", "velocity"])
def test_hardware_that_takes_no_positions_picks(tmp_path, interface):
    for file in map(Path, (bundled.ARM, bundled.GRIPPER)):
        text = file.read_text().replace('<command_interface name="position"', f'<command_interface name="{interface}"')
        (tmp_path / file.name).write_text(text)
    robot = replace(build.attach(tmp_path / "arm.urdf", tmp_path / "gripper.urdf"), plugins=())
    sim, arm = started(robot, cube())
    assert sum("takes no positions" in each.message for each in sim.findings) == 1
    assert_carries(sim, arm, "cube", (0.5, -0.4, 0.025), 1e-3)


def parallelogram(side, turn):
    """Return a finger whose pad two bars of 6 cm carry, so that it stays parallel. Only the first bar is driven."""
    bar = '<geom type="capsule" size="0.004" fromto="0 0 0 0 0 0.06" mass="0.02" contype="0" conaffinity="0"/>'
    return f"""<frame euler="0 0 {turn}">
      <body name="{side}_driver" pos="0 0.06 0.03"><joint name="{side}_driver" range="0 0.8"/>{bar}</body>
      <body name="{side}_bar" pos="0 0.04 0.03"><joint name="{side}_bar"/>{bar}
        <body name="{side}_pad" pos="0 0 0.06"><joint name="{side}_pad"/>
          <geom type="box" size="0.01 0.004 0.03" pos="0 0.004 0.03" mass="0.02"/></body></body></frame>"""


def test_a_gripper_of_closed_linkages_picks(tmp_path):
    stiff = 'solref="0.004 1" solimp="0.99 0.999 0.001"'
    pins = [f'<connect body1="{side}_pad" body2="{side}_driver" anchor="0 0.02 0" {stiff}/>' for side in "ab"]
    (tmp_path / "hand.xml").write_text(
        f"""<mujoco model="hand"><compiler angle="radian"/>
        <default><joint axis="1 0 0" range="-1.5 1.5" armature="0.002" damping="0.02"/></default>
        <worldbody><body name="palm"><geom type="box" size="0.02 0.06 0.012" pos="0 0 0.012" mass="0.3"/>
          {parallelogram("a", 0)}{parallelogram("b", np.pi)}</body></worldbody>
        <equality>{"".join(pins)}<joint joint1="b_driver" joint2="a_driver" {stiff}/></equality></mujoco>"""
    )
    sim, arm = started(build.attach(BARE, tmp_path / "hand.xml"), cube())
    assert len(arm.joints) == 6
    arm.open(0.06)
    assert 2 * (0.04 - 0.06 * np.sin(sim.joint("arm::a_bar").position)) == approx(0.06, abs=0.002)
    assert_carries(sim, arm, "cube", (0.5, -0.4, 0.025), 3e-3)


@pytest.mark.parametrize("joints", [5, 4])
@pytest.mark.parametrize("seen", [False, True])
def test_a_hobby_arm_with_one_moving_jaw_picks(joints, seen):
    pose, size = (0.2, 0.08, 0.0125, 0, 0, 0.5), (0.025,) * 3
    sim, arm = started(hobby_arm(joints), block("cube", size, pose, mass=0.02))
    assert arm.joints == [f"j{number + 1}" for number in range(joints)]
    assert_carries(sim, arm, cloud_of((pose, size), floor=(0.05, 0.4)) if seen else "cube", (0.17, -0.1, 0.0125), 4e-3)


def test_a_thumb_and_two_fingers_pick_with_forces_that_cancel():
    sim, arm = started(build.attach(BARE, hand_with_thumb()), block("cube", (0.07, 0.04, 0.05), (0.7, 0.2, 0.025)))
    assert len(arm.joints) == 6
    arm.pick("cube", force=16)
    tips = [sim.link(f"arm::{name}_tip") for name in ("thumb", "index", "middle")]
    assert [np.linalg.norm(sum(each.force[:2] for each in tip.contacts())) for tip in tips] == approx(
        [16, 8, 8], rel=0.1
    )
    in_hand = arm.pose.inverse().apply(sim.model("cube").pose.position)
    arm.shake(0.5, axis=arm.pose.rotation[:, 0], speed=0.3)
    assert arm.pose.inverse().apply(sim.model("cube").pose.position) == approx(in_hand, abs=1e-3)
    arm.place((0.5, -0.4, 0.025))
    assert sim.model("cube").pose.position == approx((0.5, -0.4, 0.025), abs=2e-3)


def tongs():
    palm = build.link("palm", build.box(0.04, 0.15, 0.03, pose=(0, 0.05, 0.015)))
    bone = build.box(0.01, 0.02, 0.08, pose=(0, 0, 0.04))
    left, right = (build.link(name, bone, pose=(x, 0, 0.035)) for name, x in (("left", 0.005), ("right", -0.005)))
    motor = {"axis": (0, 1, 0), "limits": (-6.28, 6.28), "effort": 5, "velocity": 2}
    hinges = [build.joint("a", "revolute", palm, left, **motor)]
    hinges.append(build.joint("b", "revolute", palm, right, mimic="a", multiplier=-1, **motor))
    return build.attach(BARE, build.model("tongs", palm, left, right, hinges))


def test_hinged_fingers_take_a_box_by_its_sides_and_do_not_wedge_it_by_its_top():
    """Straight fingers from one hinge touch the top edges, where the gap is narrower than between their tips."""
    _, arm = started(tongs(), block("cube", (0.03, 0.03, 0.04), (0.7, 0.2, 0.02), mass=0.02))
    assert arm.pick("cube", lift=0).width < 0.03 + 0.01


def test_a_wrist_that_a_bracket_stops_turns_the_object_instead():
    """A camera's bracket on the palm meets two stops on the wrist, which leave it about 40° each way."""
    robot = hobby_arm()
    links = {link.name: link for link in robot.links}
    stops = [build.box(0.06, 0.006, 0.006, pose=(0.04, y, 0.04), mass=0.001) for y in (-0.04, 0.04)]
    collar = build.link("collar", stops, pose=links["fore"].pose @ Pose((0.14, 0, 0)))
    bracket = build.link("bracket", build.box(0.006, 0.006, 0.06, pose=(0.02, 0, 0.045)), pose=links["palm"].pose)
    mounts = [build.joint("m1", "fixed", "wrist", collar), build.joint("m2", "fixed", "palm", bracket)]
    pose = (0.2 * np.cos(0.7), 0.2 * np.sin(0.7), 0.0125, 0, 0, 0.7)
    sim, arm = started(build.extend(robot, collar, bracket, mounts), block("cube", (0.025,) * 3, pose, mass=0.02))
    assert_carries(sim, arm, "cube", (pose[0], -pose[1], 0.0125), 4e-3)
    assert abs(sim.joint("arm::j5").position) < 0.7


def test_fingers_with_placeholder_limits_close_until_they_meet():
    sim, arm = started(tongs())
    arm.open(0.05)
    assert sim.joint("arm::a").position > 0.25
    assert arm.close().object is None
    assert sim.joint("arm::a").position == approx(0, abs=0.02)


def test_fingers_that_never_meet_take_the_longer_side_or_refuse():
    palm, pad = build.link("palm", build.box(0.16, 0.04, 0.02)), build.box(0.01, 0.02, 0.08, pose=(0, 0, 0.055))
    left, right = (build.link(name, pad, pose=(x, 0, 0)) for name, x in (("left", 0.035), ("right", -0.035)))
    motor = {"limits": (0, 0.03), "effort": 100, "velocity": 0.2}
    slides = [build.joint("a", "prismatic", palm, left, axis=(1, 0, 0), **motor)]
    slides.append(build.joint("b", "prismatic", palm, right, axis=(-1, 0, 0), mimic="a", **motor))
    brick = block("brick", (0.08, 0.04, 0.04), (0.7, -0.2, 0.02))
    _, arm = started(build.attach(BARE, build.model("clamp", palm, left, right, slides)), cube(), brick)
    with pytest.raises(ManipulationError, match=r"50\.0 mm across, and the gripper closes to 60\.0"):
        arm.pick("cube")
    assert arm.pick("brick").width == approx(0.08, abs=1e-3)


def test_a_jaw_whose_palm_is_one_concave_mesh_picks(tmp_path):
    """The hull of the palm and its fixed jaw fills the space in which the cube is held."""
    corners = np.concatenate((cuboid((0.12, 0.04, 0.02), (0, 0, 0.01)), cuboid((0.01, 0.04, 0.07), (-0.055, 0, 0.035))))
    (file := tmp_path / "palm.stl").write_bytes(binary_stl(corners))
    palm = build.link("palm", build.mesh(file, mass=0.2))
    jaw = build.link("jaw", build.box(0.01, 0.03, 0.045), pose=(-0.045, 0, 0.0475))
    slide = build.joint("slide", "prismatic", palm, jaw, axis=(1, 0, 0), limits=(0, 0.09), effort=100, velocity=0.2)
    _, arm = started(build.attach(BARE, build.model("vice", palm, jaw, slide)), cube())
    assert arm.pick("cube", lift=0).width == approx(0.05, abs=1e-3)
    assert arm.pose.xyz[2] == approx(0.025, abs=1e-3)


def test_a_lone_finger_with_nothing_to_close_on_is_explained():
    palm, finger = build.link("palm", build.box(0.1, 0.04, 0.01)), build.box(0.01, 0.02, 0.1, pose=(0, 0, 0.06))
    tool = [
        palm,
        build.link("tip", finger),
        build.joint("jaw", "prismatic", palm, "tip", axis=(1, 0, 0), limits=(0, 0.05)),
    ]
    with pytest.raises(InputError, match="one moving finger, and its collisions show no fixed jaw"):
        started(build.attach(BARE, build.model("tool", tool)))


def test_an_error_does_not_advise_what_was_already_given():
    _, arm = started(BARE, cube())
    with pytest.raises(InputError, match=r"has no gripper.*'auto' has started none"):
        arm.pick("cube")
