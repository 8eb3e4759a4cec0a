"""Controllers for an arm or a gripper whose files bring none, as ``controllers="auto"`` asks."""

from collections.abc import Collection, Iterator

from bandstand.plugins.ros2_control.broadcasters import JointStateBroadcaster
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.finger_joints import finger_joints
from bandstand.plugins.ros2_control.gripper import GripperController, ParallelGripperController
from bandstand.plugins.ros2_control.host import ControllerHost
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.plugins.ros2_control.trajectory import TrajectoryController

_TRAJECTORIES = "joint_trajectory_controller/JointTrajectoryController"


def plain_controllers(manager: ControllerHost, present: Collection[Controller]) -> Iterator[RosParameters]:
    """Yield those that are missing: one for the arm, one for each joint that closes fingers, and a broadcaster.

    They command positions, so hardware that offers none is given that interface.
    """
    model, source = manager.model, manager.source

    def declared(name: str, kind: str, **values: object) -> RosParameters:
        return RosParameters(name, source).with_values({"type": kind, **values}, source)

    described = {name: joint.description.axes for name, joint in model.joints.items()}
    axes = {name: each[0] for name, each in described.items() if len(each) == 1}
    fingers = finger_joints(manager.sim.runtime.layout, model.name)
    grippers = [each for each in present if isinstance(each, GripperController | ParallelGripperController)]
    closing = [] if grippers else fingers.closing
    # A controller that moves the fingers too cannot run beside the gripper's.
    moving = [each for each in present if isinstance(each, TrajectoryController) and not each.claims.keys() & closing]
    arm = [name for name, axis in axes.items() if not (axis.mimic or name in fingers)]
    arm = [] if any(not each.claims or each.claims.keys() & arm for each in moving) else arm
    resting = [name for name in fingers.resting if closing and not any(name in each.claims for each in moving)]
    _offer_positions(manager, arm + closing + resting)
    if arm:
        yield declared("plain_arm_controller", _TRAJECTORIES, joints=tuple(arm))
    for number, name in enumerate(closing, 1):
        yield declared(
            "plain_gripper_controller" + f"_{number}" * (len(closing) > 1),
            "position_controllers/GripperActionController",
            joint=name,
            goal_tolerance=min((axes[name].upper - axes[name].lower) / 100, 0.01),
            max_effort_interface=f"{name}/effort",
            allow_stalling=True,
            stall_timeout=0.1,
        )
    if resting:
        yield declared("plain_knuckle_controller", _TRAJECTORIES, joints=tuple(resting))
    if not any(isinstance(each, JointStateBroadcaster) for each in present):
        yield declared("joint_state_broadcaster", "joint_state_broadcaster/JointStateBroadcaster")


def _offer_positions(manager: ControllerHost, joints: list[str]) -> None:
    """Stand in for the loop that effort or velocity hardware needs, and whose gains nobody has given."""
    servos = manager.hardware.servos
    lacking = [name for name in joints if name in servos and "position" not in servos[name].commands]
    for name in lacking:
        servos[name].commands.append("position")
    if lacking:
        manager.findings.approximated(
            manager.source,
            f"the hardware takes no positions for {', '.join(lacking)}, so controllers='auto' moves each with an ideal "
            "servo within its effort limit. For a loop with gains of your own, name its YAML in controllers=.",
        )
