from helpers.recorded_worlds import BOT, TURNING
from pytest import approx

import bandstand
from bandstand import Pose, build
from bandstand.messages import Time
from bandstand.recording.transforms import trees


def edges(tree):
    transforms = tree.static(Time()).transforms + tree.moving(Time()).transforms
    found = {each.child_frame_id: each for each in transforms}
    assert len(found) == len(transforms)
    return found


def in_root(tree, name):
    found, pose = edges(tree), Pose()
    while name in found:
        turn = found[name].transform.rotation
        pose = Pose(found[name].transform.translation.xyz, (turn.w, turn.x, turn.y, turn.z)) @ pose
        name = found[name].header.frame_id
    return name, pose


def test_wheels_turn_beneath_the_base_and_a_sensor_has_its_own_frame():
    sim = bandstand.load(BOT)
    sim.publish("/cmd_vel", TURNING)
    sim.run(0.5)
    (tree,) = trees(sim)
    assert {each.child_frame_id for each in tree.moving(Time()).transforms} == {"left", "right"}
    assert in_root(tree, "imu_frame")[1].xyz == approx((0.1, 0, 0.2))
    root, left = in_root(tree, "left")
    assert (root, left.matrix) == (
        "base",
        approx((sim.link("bot::base").pose.inverse() @ sim.link("bot::left").pose).matrix),
    )


def test_robots_stay_apart_by_namespace_or_else_by_name():
    sim = bandstand.load(BOT)
    sim.spawn(BOT, name="second", pose=Pose((2, 0, 0)), namespace="two")
    sim.spawn(BOT, name="third", pose=Pose((4, 0, 0)))
    first, second, third = trees(sim)
    assert (second.topic, set(edges(second))) == ("/two/tf", set(edges(first)))
    assert (third.topic, set(edges(third)) & set(edges(first))) == ("/tf", set())


def test_a_fixed_arm_hangs_from_the_world():
    arm = build.link("arm", build.sphere(0.1), pose=(0, 0, 1))
    sim = bandstand.load(build.world("w", build.model("m", arm, build.joint("j", "revolute", "world", arm))))
    root, pose = in_root(trees(sim)[0], "arm")
    assert (root, pose.xyz) == ("world", approx((0, 0, 1)))


def test_the_turtlebots_scan_is_at_the_lidar_and_not_at_its_link(corpus):
    sim = bandstand.load(next(corpus.glob("**/models/turtlebot3_burger/model.sdf")), name="bot")
    root, scan = in_root(trees(sim)[0], sim.read("/scan").header.frame_id)
    lidar = next(each for name, each in sim.plugins.items() if "base_scan" in name).frame
    assert root == "base_footprint"
    assert scan.xyz == approx((sim.link("bot::base_footprint").pose.inverse() @ lidar.pose).xyz)
    assert scan.xyz[2] > 0.15
