from dataclasses import replace

import pytest
from helpers.arms import hand_with_thumb, hobby_arm

from bandstand import build, bundled
from bandstand.plugins.ros2_control.finger_joints import finger_joints
from bandstand.scene.single_model import laid_out


def fingers_of(model):
    found = finger_joints(laid_out(model), model.name)
    return found.closing, found.resting


def legs():
    trunk = build.link("trunk", build.box(0.4, 0.2, 0.1))
    parts = [trunk]
    for leg, x in enumerate((-0.2, 0.2)):
        above = trunk
        for level in range(3):
            bone = build.link(
                f"bone{leg}{level}", build.box(0.02, 0.02, 0.1, pose=(0, 0, -0.05)), pose=(x, 0, -level / 10)
            )
            parts += [bone, build.joint(f"j{leg}{level}", "revolute", above, bone, axis=(0, 1, 0), limits=(0, 3))]
            above = bone
    return build.model("dog", parts)


def without_jaw():
    arm = hobby_arm(4)
    return replace(arm, links=arm.links[:-1], joints=arm.joints[:-1])


def test_a_jaw_is_known_by_the_fixed_one_that_it_meets_whatever_its_name():
    assert fingers_of(hobby_arm()) == (["j6"], [])


def test_each_finger_closes_at_its_root_and_keeps_its_knuckle():
    names = ("thumb", "index", "middle")
    assert fingers_of(build.attach(bundled.ARM, hand_with_thumb())) == (
        [f"{name}_root" for name in names],
        [f"{name}_knuckle" for name in names],
    )


def test_a_joint_that_others_mimic_drives_the_fingers_on_an_arm_or_alone():
    assert fingers_of(build.attach(bundled.ARM, bundled.GRIPPER)) == (["finger_joint"], [])
    assert fingers_of(build.include(bundled.GRIPPER)) == (["finger_joint"], [])


@pytest.mark.parametrize("robot", [legs, without_jaw, lambda: build.include(bundled.ARM)])
def test_legs_wrists_and_flanges_are_no_fingers(robot):
    assert fingers_of(robot()) == ([], [])


def test_an_arms_joint_that_a_parallel_link_mimics_is_no_finger():
    arm = hobby_arm()
    rod = build.link("rod", build.box(0.1, 0.01, 0.01))
    linked = build.extend(arm, rod, build.joint("follower", "revolute", "turret", rod, axis=(0, 1, 0), mimic="j2"))
    assert fingers_of(linked) == (["j6"], [])


def test_the_shaft_of_a_grippers_motor_is_no_joint_of_the_arm():
    horn = build.link("horn", build.cylinder(0.01, 0.005))
    hand = build.extend(hand_with_thumb(), horn, build.joint("gripper", "continuous", "palm", horn))
    closing, resting = fingers_of(build.attach(bundled.ARM, hand))
    assert len(closing) == 3 and "gripper" in resting
