"""SRDF and joint_limits.yaml, and the real robots that come with them."""

import runpy
from math import radians, sqrt
from pathlib import Path

import numpy as np
import pytest
from helpers.arms import arm_among, block
from pytest import approx

import bandstand
from bandstand import InputError, build
from bandstand.manipulation import Arm, ManipulationError

SRDF = """<robot name="arm">
  <group name="shoulder"><joint name="shoulder_pan_joint"/><link name="upper_arm_link"/></group>
  <group name="rest"><chain base_link="upper_arm_link" tip_link="wrist_3_link"/></group>
  <group name="whole"><group name="shoulder"/><group name="rest"/></group>
  <group_state name="folded" group="whole"><joint name="elbow_joint" value="2e0"/></group_state>
  <group_state name="open" group="hand"><joint name="finger_joint" value="0.04"/></group_state>
  {}
</robot>"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        return tmp_path / name

    return save


def test_groups_are_made_of_joints_links_chains_and_groups(saved):
    srdf = saved(SRDF.format(""))
    assert arm_among(srdf=srdf, group="shoulder")[1].joints == ["shoulder_pan_joint", "shoulder_lift_joint"]
    assert arm_among(srdf=srdf, group="rest")[1].joints == ["elbow_joint", *(f"wrist_{n}_joint" for n in (1, 2, 3))]
    sim, arm = arm_among(srdf=srdf, group="whole", tool=None)
    assert arm.named_poses == {"folded": {"elbow_joint": 2.0}}
    arm.move_to("folded")
    assert sim.joint("arm::elbow_joint").position == approx(2.0, abs=1e-4)
    assert arm.pose == sim.link("arm::wrist_3_link").pose
    with pytest.raises(InputError, match="Did you mean 'whole'"):
        arm_among(srdf=srdf, group="hole")


def test_disabled_pairs_are_not_checked(saved):
    goal, disabled = {"elbow_joint": 3.0}, []
    for _ in range(30):
        tags = "".join('<disable_collisions link1="{}" link2="{}"/>'.format(*pair) for pair in disabled)
        try:
            arm_among(srdf=saved(SRDF.format(tags)), tool=None, margin=0)[1].plan(goal, ignore="ground_plane")
            break
        except ManipulationError as error:
            pair = [name.removeprefix("arm::") for name in error.pair]
            assert pair not in disabled
            disabled.append(pair)
    assert 0 < len(disabled) < 30


def test_what_an_srdf_names_in_vain_is_reported_with_its_line(saved):
    extra = '<disable_collisions link1="forarm_link" link2="palm"/>\n<link_sphere_approximation/>'
    found = {each.line: each.message for each in arm_among(srdf=saved(SRDF.format(extra)))[1].findings}
    assert found.keys() == {7, 8} and "Did you mean 'forearm_link'" in found[7]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (SRDF.format('<group name="a"><group name="a"/></group>'), "file:7: the group 'a' contains itself"),
        (SRDF.format('<group name="a"><group name="rset"/></group>'), "file:7: .*Did you mean 'rest'"),
        (SRDF.format('<group name="a"><chain base_link="tool0" tip_link="base_link"/></group>'), "file:7: no chain"),
        (SRDF.format('<group_state name="a"><joint name="elbow_joint" value="x"/></group_state>'), "file:7: "),
        (SRDF.format("<group>"), "file:8: "),
        ('<robot name="r"><link name="base"/></robot>', "no SRDF"),
    ],
)
def test_a_broken_srdf_is_refused(saved, text, complaint):
    with pytest.raises(InputError, match=complaint):
        arm_among(srdf=saved(text))


def test_joint_limits_override_the_description(saved):
    text = """default_velocity_scaling_factor: 5e-1
default_acceleration_scaling_factor: 0.25
joint_limits:
  shoulder_pan_joint: &slow
    has_velocity_limits: true
    max_velocity: !degrees 30
    has_acceleration_limits: True
    max_acceleration: 2
    max_position: 1.5
  wrist_3_joint: {<<: *slow, has_velocity_limits: false, max_jerk: 1}
  elbow: {max_velocity: 1}
"""
    _, arm = arm_among(joint_limits=saved(text))
    velocity, acceleration = radians(30) / 2, 2 / 4
    assert arm.plan({"shoulder_pan_joint": 1}).duration == approx(1 / velocity + velocity / acceleration, rel=0.01)
    assert arm.plan({"wrist_3_joint": 1}, speed=1).duration == approx(2 * sqrt(1 / 2), rel=0.01)
    with pytest.raises(ManipulationError, match=r"to 1\.5, not to 2"):
        arm.plan({"shoulder_pan_joint": 2})
    assert [(each.line, "jerk" in each.message) for each in arm.findings] == [(11, False), (10, True)]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "expected lines"),
        ("limits: {}", "no 'joint_limits:'"),
        ("joint_limits:\n  elbow_joint: [", "file:2: broken YAML"),
        ("joint_limits:\n  elbow_joint: 3", "file:2: expected lines"),
        ("joint_limits:\n  elbow_joint:\n    max_velocity: 0", "file:3: max_velocity must be a finite number above 0"),
        ("joint_limits:\n  elbow_joint:\n    max_velocity: fast", "file:3: max_velocity"),
        ("joint_limits:\n  elbow_joint: {min_position: 1, max_position: 0}", "no room"),
        ("default_velocity_scaling_factor: 10\njoint_limits: {}", "at most 1"),
        ("#" * 100_001, "at most 100,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_broken_joint_limits_are_refused(saved, text, complaint):
    with pytest.raises(InputError, match=complaint):
        arm_among(joint_limits=saved(text))


def panda(corpus):
    config = corpus / "moveit_resources/panda_moveit_config/config"
    spawn = {"search": [corpus / "moveit_resources"], "controllers": config / "ros2_controllers.yaml", "fixed": True}
    files = {"srdf": config / "panda.srdf", "joint_limits": config / "joint_limits.yaml"}
    return config / "panda.urdf.xacro", spawn, files, 0.45


def open_manipulator(corpus):
    root = corpus / "open_manipulator_gz"
    config = root / "open_manipulator_moveit_config/config/open_manipulator_x"
    files = {"srdf": config / "open_manipulator_x.srdf", "joint_limits": config / "joint_limits.yaml"}
    file = root / "open_manipulator_description/urdf/open_manipulator_x/open_manipulator_x.urdf.xacro"
    return file, {"search": [root], "args": {"use_sim": "true"}}, files, 0.16


@pytest.mark.parametrize("with_files", [True, False])
@pytest.mark.parametrize("robot", [panda, open_manipulator])
def test_real_robots_pick_and_place_a_cube_with_the_examples_own_code(corpus, robot, with_files):
    fetch = runpy.run_path(str(Path(__file__).parents[2] / "examples/manipulation/pick_and_place.py"))["fetch"]
    file, spawn, files, out = robot(corpus)
    sim = bandstand.load(build.world("desk", block("cube", (0.03,) * 3, (out, out / 4, 0.015), mass=0.03)))
    sim.spawn(file, name="arm", **spawn)
    arm = Arm(sim, "arm", **(files if with_files else {}))
    home = arm.positions
    fetch(arm, (out, -out / 2, 0.015))
    assert sim.model("cube").pose.position == approx((out, -out / 2, 0.015), abs=0.002)
    assert arm.positions == approx(home, abs=1e-3) and arm.drop is None


def test_the_panda_plans_without_a_controller_and_finds_its_own_arm(corpus):
    file = corpus / "moveit_resources/panda_description/urdf/panda.urdf"
    ready = dict(zip((f"panda_joint{n}" for n in range(1, 8)), (0, -0.785, 0, -2.356, 0, 1.571, 0.785), strict=True))
    sim = bandstand.load(file, search=[corpus / "moveit_resources"], fixed=True, joint_positions=ready)
    arm = Arm(sim, "panda", tool="panda_link8")
    assert arm.joints == list(ready)
    end = sim.model("panda").joint_group(arm.joints).forward_kinematics
    assert end(sim.link("panda::panda_link8"), arm.plan((0.3, 0.4, 0.3)).positions[-1]).position == approx(
        (0.3, 0.4, 0.3)
    )


def test_the_ur_srdf_is_xacro(corpus):
    _, arm = arm_among(srdf=corpus / "ur_driver/ur_moveit_config/srdf/ur.srdf.xacro", group="ur_manipulator")
    assert arm.plan("up").positions[-1] == approx(np.array((0, -1.5707, 0, -1.5707, 0, 0)))
