"""Reads and spawns the arm and gripper of a grasp file, with plain controllers where they have none."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from math import dist
from pathlib import Path

from bandstand import build
from bandstand.core.simulation import Simulation
from bandstand.experiments.grasp.spec import Described, GraspSpec
from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.manipulation import Arm, ManipulationError
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.model import ModelDescription
from bandstand.scene.single_model import in_own_frame
from bandstand.support.errors import Findings, InputError, Source

ARM = "arm"


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Give an error that has no place of its own a line of the grasp file."""
    try:
        yield
    except InputError as error:
        if error.source.line or not source.line:
            raise
        raise InputError(str(error), source) from None


def read_model(spec: Described, plan: GraspSpec, findings: Findings) -> ModelDescription:
    """Read the one model that a section of the grasp file names."""
    with blaming(spec.where("file")):
        found = read(spec.location(), findings, ReaderOptions.from_keywords(search=plan.search, args=spec.args))
        if not isinstance(found, ModelDescription):
            raise InputError(f"{spec.file} is a world. Name the file of one model.")
        return found


def read_robot(plan: GraspSpec, findings: Findings) -> ModelDescription:
    """Read the arm, and attach the gripper if there is one."""
    robot = read_model(plan.arm_spec, plan, findings)
    if gripper := plan.gripper_spec:
        with blaming(gripper.where("to")):
            robot = build.attach(robot, read_model(gripper, plan, findings), to=gripper.to, pose=gripper.pose)
    return robot


def reach(robot: ModelDescription) -> float:
    """Return the length of the longest chain of joints, up to the last that is not a finger's."""
    layout, arm = in_own_frame(robot), _arm_joints(robot)
    above = {joint.child: joint for joint in layout.joints}

    def length(link: int) -> float:
        unseen, total = dict(above), 0.0
        while (joint := unseen.pop(link, None)) and joint.parent != WORLD_INDEX:
            total, link = total + dist(layout.links[link].pose.xyz, layout.links[joint.parent].pose.xyz), joint.parent
        return total

    return max((length(joint.child) for joint in layout.joints if joint.name in arm), default=0.0)


def spawn_arm(sim: Simulation, robot: ModelDescription, plan: GraspSpec, findings: Findings, *, ready: Pose) -> Arm:
    """Spawn the robot. If its files leave it lying in the ground, as all zeros do a UR, its gripper starts `ready`."""
    spec, gripper = plan.arm_spec, plan.gripper_spec
    controllers: list[str | Path] = [*spec.controllers, *(gripper.controllers if gripper else ()), "auto"]

    def spawned(start: Mapping[str, float]) -> Arm:
        with blaming(spec.source):
            sim.spawn(robot, name=ARM, pose=IDENTITY, fixed=True, joint_positions=start, controllers=controllers)
            arm = Arm(sim, ARM, srdf=spec.srdf, joint_limits=spec.joint_limits, group=spec.group)
            _ = arm.width  # refuses an arm without a gripper
        return arm

    arm = spawned(spec.start)
    try:
        arm.plan(dict(zip(arm.joints, arm.positions.tolist(), strict=True)))
    except ManipulationError:
        with suppress(ManipulationError):  # each trial then reports it
            if not spec.start:
                start = arm.ik(ready)
                sim.remove(ARM)
                findings.repaired(robot.source, "the arm would start in collision, so it starts above the object.")
                return spawned(start)
    return arm


def _arm_joints(robot: ModelDescription) -> list[str]:
    """Return the names of the joints that neither mimic nor are mimicked, as those of fingers are."""
    axes = {each.name: each.joint.axes[0] for each in in_own_frame(robot).joints if len(each.joint.axes) == 1}
    leaders = {axis.mimic.joint for axis in axes.values() if axis.mimic}
    return [name for name, axis in axes.items() if not axis.mimic and name not in leaders]
