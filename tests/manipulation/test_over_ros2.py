"""The same skills, against a second bandstand that they reach only through ROS 2."""

import json
from pathlib import Path

import pytest
from helpers.arms import suction_tool
from helpers.ros2_peers import PATIENCE, PEER, own_domain, program, simulator
from pytest import approx

import bandstand
from bandstand import bundled

pytest.importorskip("cyclonedds")

EXAMPLES = Path(__file__).parents[2] / "examples/manipulation"
SLIP = """
import json, sys, bandstand
from bandstand import build, bundled
from bandstand.manipulation import Arm, ManipulationError

sim = bandstand.load(sys.argv[1])
sim.spawn(build.attach(bundled.ARM, sys.argv[2]), name="arm", namespace="left")
sim.spawn(build.model("ghost", build.box(0.05, 0.05, 0.05), pose=(0.5, 0.5, 0.025)))
with Arm(sim, "arm", ros2="left", speed=1) as arm:
    try:
        arm.pick("ghost")
    except ManipulationError as error:
        reason = error.reason
    arm.open()
    arm.move_straight(by=(0, 0, 0.1))
    arm.pick("cube", force=0.5, lift=0)
    arm.wait(0.5)
    held, began = arm.held, arm.time
    arm.move_straight(by=(0, 0, 0.1), speed=0.2)
    lifted = arm.time
    arm.wait(1.0)
    print(json.dumps([reason, held, arm.held, arm.drop.object, began, arm.drop.time, lifted, sim.time]))
"""
UNKNOWN = """
import bandstand
from bandstand import build, bundled
from bandstand.manipulation import Arm

sim = bandstand.load(build.world("empty"))
sim.spawn(build.attach(bundled.ARM, bundled.GRIPPER), name="arm")
with Arm(sim, "arm", ros2=True, speed=1) as arm:
    arm.pick((0.7, 0.3, 0.025, 0, 0, 0.3), size=(0.05, 0.05, 0.05))
    print(arm.held)
    arm.place((0.6, 0.5, 0.025))
"""


def against_a_robot(backend, spawn, *script):
    """Return what a script prints, and where the cube has ended up in the other process."""
    options = ("--spawn", f"bandstand://arm@0,0,0,name=arm,{spawn}", "--rate", 4, "--json")
    with own_domain() as domain, simulator(domain, backend, EXAMPLES / "cell.sdf", *options) as robot:
        with program(domain, backend, *script) as client:
            try:
                printed, complaints = client.communicate(timeout=PATIENCE)
            finally:
                client.kill()
        assert client.returncode == 0, complaints
    return printed, json.loads(robot.printed)["models"]["cube"]["position"]


@pytest.mark.parametrize("backend", ["cyclonedds", "rclpy"])
def test_the_example_moves_the_cube_in_the_other_process(backend):
    if backend == "rclpy" and not (PEER and Path(PEER, "bin/python").exists()):
        pytest.skip("needs a real rclpy: run .ci/setup/ros2.sh, and set BANDSTAND_ROS2_PEER as it says")
    printed, cube = against_a_robot(backend, "attach=bandstand://gripper", EXAMPLES / "pick_and_place.py", "--ros2")
    assert "holding cube, with the fingers 50 mm apart" in printed
    assert cube == approx((0.7, -0.5, 0.025), abs=5e-4)


def test_an_object_that_the_scripts_own_world_lacks_is_picked_by_its_pose():
    printed, cube = against_a_robot("cyclonedds", "attach=bandstand://gripper", "-c", UNKNOWN)
    assert printed.strip() == "the seen object"
    assert cube == approx((0.6, 0.5, 0.025), abs=1e-3)


@pytest.mark.parametrize("kind", ["fingers", "cup"])
def test_a_miss_and_a_drop_are_told_from_the_gripper_alone(kind, tmp_path):
    """Only the script's own world has the ghost. A grip of 0.5 N cannot lift the cube's 2 N."""
    tool = bundled.GRIPPER
    if kind == "cup":
        bandstand.convert(suction_tool(), tool := tmp_path / "cup.sdf")
    printed, cube = against_a_robot(
        "cyclonedds", f"namespace=left,attach={tool}", "-c", SLIP, EXAMPLES / "cell.sdf", tool
    )
    reason, held, held_later, dropped, began, lost, lifted, own_time = json.loads(printed)
    assert (reason, held, held_later, dropped, own_time) == ("missed", "cube", None, "cube", 0)
    assert began < lost < lifted + 0.5 and cube[2] < 0.03
