"""Picking by a pose or a cloud, judged by where the object truly goes."""

from math import pi

import numpy as np
import pytest
from helpers.arms import arm_among, block, cloud_of, cube, suction_tool
from pytest import approx

from bandstand import InputError, Pose, build, bundled, messages
from bandstand.manipulation import ManipulationError

POSE, SIZE, GOAL = (0.7, 0.2, 0.025, 0, 0, 0.6), (0.1, 0.04, 0.05), (0.5, -0.4, 0.025)
ROS_CAMERA = build.plugin("libgazebo_ros_camera.so", frame_name="optical")


def bar(pose=POSE):
    return block("bar", SIZE, pose, mass=0.2)


def assert_is_placed(sim, arm, given, **options):
    assert arm.pick(given, **options).width == approx(0.04, abs=1e-3)
    assert arm.held == "bar" and sim.model("bar").pose.xyz[2] > 0.1
    arm.place(GOAL)
    sim.run(0.2)
    assert sim.model("bar").pose.position == approx(GOAL, abs=3e-3)


@pytest.mark.parametrize(
    ("plugins", "frame"),
    [((), {}), ((), {"optical_frame_id": "optical"}), ((ROS_CAMERA,), {})],
    ids=["gz", "label", "ros"],
)
def test_a_depth_cameras_cloud_is_enough_in_each_gazebos_axes(plugins, frame):
    view = {"horizontal_fov": 1.2, "image": {"width": 240, "height": 180}, **frame}
    sensor = build.sensor("eye", "depth_camera", *plugins, topic="depth", camera=view)
    camera = build.model("camera", build.link("link", sensor), pose=(1.2, 0.2, 0.6, 0, 0.8, pi), static=True)
    sim, arm = arm_among(bar(), camera)
    assert_is_placed(sim, arm, sim.read(messages.PointCloud2))


@pytest.mark.parametrize(
    ("given", "options"),
    [
        (POSE, {"size": SIZE}),
        (POSE, {"across": (-np.sin(0.6), np.cos(0.6), 0)}),
        ((0.7, 0.2, 0.02, 0, 0, 0.6), {"size": SIZE}),
        (Pose.from_xyz_rpy(0.7, 0, 0.025, yaw=0.6), {"size": SIZE, "frame": (0, 0.2, 0)}),
        (messages.PoseStamped(messages.Header(frame_id="bar/link")), {"size": SIZE}),
        (cloud_of((POSE, SIZE), floor=None, top_only=True), {}),
    ],
    ids=["sized", "no size", "too low", "in a frame", "stamped", "its top alone"],
)
def test_a_pose_or_the_objects_own_points_are_enough(given, options):
    assert_is_placed(*arm_among(bar()), given, **options)


def test_the_gripper_goes_where_the_cloud_says_and_not_where_the_model_is():
    sim, arm = arm_among(bar((0.7, 0.2, 0.025)))
    arm.pick(cloud_of(((0.72, 0.2, 0.025), SIZE)))
    assert arm.pose.xyz[0] == approx(0.72, abs=1e-3)
    arm.place(GOAL)
    assert sim.model("bar").pose.position == approx(np.subtract(GOAL, (0.02, 0, 0)), abs=2e-3)


def test_the_force_does_not_depend_on_the_models_true_mass():
    efforts = []
    for mass in (0.1, 0.5):
        sim, arm = arm_among(block("bar", SIZE, POSE, mass=mass))
        arm.pick(POSE, size=SIZE, lift=0)
        efforts.append(sim.joint("arm::finger_joint").effort)
    assert efforts[0] == approx(efforts[1], rel=1e-3)


def test_a_cloud_of_what_is_not_there_is_missed():
    _, arm = arm_among(bar())
    with pytest.raises(ManipulationError, match="does not hold the seen object") as caught:
        arm.pick(cloud_of(((0.7, -0.1, 0.025), SIZE)))
    assert (caught.value.reason, arm.held) == ("missed", None)


def test_plans_carry_the_seen_box_and_so_do_snapshots():
    sim, arm = arm_among(bar(), block("post", (0.02, 0.02, 0.1), (0.5, -0.4, 0.05), static=True))
    arm.pick(POSE, size=SIZE)
    holding = sim.snapshot()
    arm.open()
    sim.restore(holding)
    with pytest.raises(ManipulationError, match="the seen object hits 'post::link'"):
        arm.move_to(Pose((0.5, -0.4, 0.115), arm.pose.wxyz))


def test_several_objects_are_listed_and_chosen_among():
    other = (0.5, -0.1, 0.025)
    _, arm = arm_among(bar(), cube(other))
    cloud = cloud_of((POSE, SIZE), (other, (0.05,) * 3), ((0.9, -0.3, 0.2), (0.4, 0.02, 0.4)))
    assert np.array([each.pose.xyz for each in arm.find(cloud)]) == approx(np.array([other, POSE[:3]]), abs=1e-3)
    with pytest.raises(InputError, match=r"2 objects, at \(0\.500, -0\.100, 0\.025\).*at="):
        arm.pick(cloud)
    assert arm.pick(cloud, at=(0.6, 0.2, 0)).object == "bar"
    arm.place(GOAL)
    assert arm.pick(arm.find(cloud)[0]).object == "cube"


def test_a_cup_takes_what_a_cloud_shows_by_its_top():
    pose, size = (0.7, 0.2, 0.05), (0.2, 0.15, 0.1)
    _, arm = arm_among(block("box", size, pose, mass=1.0), tool=suction_tool())
    assert arm.pick(cloud_of((pose, size))).object == arm.held == "box"


@pytest.fixture(scope="module")
def idle():
    return arm_among(bar(), tool=bundled.GRIPPER)


@pytest.mark.parametrize(
    ("cloud", "reason"),
    [
        (cloud_of(), "not_found"),
        (np.full((50, 3), np.nan), "not_found"),
        (np.empty((0, 3)), "not_found"),
        (cloud_of(((0.7, 0, 0.05), (0.15, 0.12, 0.1))), "too_wide"),
    ],
)
def test_a_cloud_with_nothing_to_take_moves_nothing(idle, cloud, reason):
    sim, arm = idle
    with pytest.raises(ManipulationError) as caught:
        arm.pick(cloud)
    assert (caught.value.reason, sim.time) == (reason, 0)


@pytest.mark.parametrize(
    ("wish", "complaint"),
    [
        (lambda arm: arm.pick("bar", size=SIZE), "size= goes only with a pose"),
        (lambda arm: arm.pick(POSE, size=(1, 0, 1)), "more than 0"),
        (lambda arm: arm.pick(cloud_of(), frame="kamera"), "no sensor or link has the frame 'kamera'"),
        (lambda arm: arm.pick(messages.Image()), "if no model or cloud"),
        (lambda arm: arm.pick(messages.PointCloud2()), "with x, y and z"),
        (lambda arm: arm.find([[1, 2, 3], [4, 5]]), "n×3 numbers"),
    ],
)
def test_a_wrong_object_is_explained(idle, wish, complaint):
    with pytest.raises(InputError, match=complaint):
        wish(idle[1])
