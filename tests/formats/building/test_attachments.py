import json
from math import pi

import numpy as np
import pytest
from pytest import approx

import bandstand
from bandstand import InputError, Pose, build, bundled
from bandstand.cli.main import main

JOINTS = [f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")]
CAMERA = """<robot name="camera"><link name="lens"/>
<link name="base_link"><inertial><mass value="0.1"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4"/></inertial></link>
<joint name="base_joint" type="fixed"><parent link="base_link"/><child link="lens"/><origin xyz="0.01 0 0"/></joint>
</robot>"""


def between(model, first, second):
    return model.link(first).pose.inverse() @ model.link(second).pose


@pytest.mark.parametrize("seed", range(3))
def test_the_bundled_arm_follows_the_denavit_hartenberg_table_of_the_ur10(seed):
    angles = np.random.default_rng(seed).uniform(-3, 3, 6)
    table = (
        (0.1273, 0, pi / 2),
        (0, -0.612, 0),
        (0, -0.5723, 0),
        (0.163941, 0, pi / 2),
        (0.1157, 0, -pi / 2),
        (0.0922, 0, 0),
    )
    expected = Pose.from_xyz_rpy(yaw=pi)  # the table starts from the controller's frame, which faces backwards
    for angle, (d, a, alpha) in zip(angles, table, strict=True):
        expected = expected @ Pose.from_xyz_rpy(z=d, yaw=angle) @ Pose.from_xyz_rpy(x=a, roll=alpha)
    sim = bandstand.load(bundled.ARM, ground=False, joint_positions=dict(zip(JOINTS, angles, strict=True)))
    assert sim.link("arm::tool0").pose.matrix == approx(expected.matrix, abs=1e-9)


def test_an_arm_and_its_gripper_keep_their_controllers_and_move_as_one():
    sim = bandstand.load(build.attach(bundled.ARM, "bandstand://gripper"), strict=True)
    arm = sim.models["arm"]
    path = {"joint_names": JOINTS, "points": [{"time_from_start": 1.0, "positions": [1, -1.2, 1, -1, -1, 1]}]}
    moved = sim.send_goal("/joint_trajectory_controller/follow_joint_trajectory", {"trajectory": path})
    closed = sim.send_goal("/gripper_controller/gripper_cmd", {"command": {"position": 0.01}})
    sim.run(1.5)
    assert (moved.status, closed.status) == ("succeeded", "succeeded")
    assert between(arm, "tool0", "tcp").position == approx((0, 0, 0.136))
    assert between(arm, "right_finger", "left_finger").position == approx((0.02, 0, 0), abs=1e-5)
    assert set(sim.read("/joint_states").name) == {*JOINTS, "finger_joint"}


def test_names_that_the_arm_already_has_get_the_tools_before_them():
    arm = build.attach(bundled.ARM, CAMERA, to="wrist_2_link", pose=(0, 0.1, 0, 0, 0, pi / 2))
    arm = bandstand.load(build.attach(arm, CAMERA, name="second")).models["arm"]
    assert between(arm, "wrist_2_link", "camera_base_link").position == approx((0, 0.1, 0))
    assert between(arm, "wrist_2_link", "lens").position == approx((0, 0.11, 0))
    assert between(arm, "tool0", "second_lens").position == approx((0.01, 0, 0))


def test_without_a_named_flange_the_tool_goes_on_the_end_of_the_chain_and_its_sensors_run():
    links = [build.link(name, build.sphere(0.05), pose=(0, 0, z)) for name, z in (("upper", 1), ("lower", 0.5))]
    joints = [build.joint("a", "continuous", "world", "upper"), build.joint("b", "continuous", "upper", "lower")]
    probe = build.model("probe", build.link("case", build.sensor("imu", "imu", topic="imu")), static=True)
    sim = bandstand.load(build.attach(build.model("chain", links, joints, pose=(1, 0, 0)), probe, pose=(0, 0, -0.1)))
    sim.run(0.1)
    assert sim.link("chain::case").pose.position == approx((1, 0, 0.4))
    assert sim.read("/imu").linear_acceleration.z == approx(9.8)


def test_the_real_gripper_leaves_the_world_for_the_real_arm(corpus):
    arm = corpus / "ur_description/ur_description/urdf/ur.urdf.xacro"
    gripper = corpus / "robotiq/robotiq_description/urdf/robotiq_2f_85_gripper.urdf.xacro"
    both = build.attach(build.include(arm, args={"ur_type": "ur10", "name": "ur"}), gripper)
    robot = bandstand.load(both, joint_positions={"shoulder_lift_joint": -1.0}).models["ur"]
    assert between(robot, "tool0", "robotiq_85_base_link").matrix == approx(np.eye(4), abs=1e-9)


@pytest.mark.parametrize(
    ("tool", "keywords", "message"),
    [
        (CAMERA, {"to": "tool"}, "Did you mean 'tool0'"),
        (bundled.GRIPPER, {}, "both have a joint 'finger_joint'"),
        ("bandstand://griper", {}, "Did you mean 'bandstand://gripper'"),
        (CAMERA, {"pose": (1,)}, "4 or 6 or 7 finite numbers"),
    ],
)
def test_what_cannot_be_attached_is_refused(tool, keywords, message):
    with pytest.raises(InputError, match=message):
        build.attach(build.attach(bundled.ARM, bundled.GRIPPER), tool, **keywords)


def test_two_fingers_are_no_flange():
    with pytest.raises(InputError, match=r"not clear where the flange.*'left_finger', 'right_finger'"):
        build.attach(bundled.GRIPPER, CAMERA)


@pytest.mark.parametrize(
    "arguments",
    [
        ["bandstand://arm", "--attach", "bandstand://gripper@tool0,0,0,0.01"],
        ["<sdf version='1.9'><world name='w'/></sdf>", "--spawn", "bandstand://arm@1,0,attach=bandstand://gripper"],
    ],
)
def test_the_command_line_attaches(arguments, capsys):
    assert main(["run", *arguments, "--for", "20ms", "--echo", "/joint_states", "--json"]) == 0
    assert "finger_joint" in json.loads(capsys.readouterr().out.splitlines()[0])["message"]["name"]
