"""Controllers for an arm or a gripper whose files bring none, as ``controllers="auto"`` asks."""

from collections.abc import Collection, Iterator

from bandstand.core.handles.model import Model
from bandstand.plugins.ros2_control.broadcasters import JointStateBroadcaster
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.gripper import GripperController, ParallelGripperController
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.plugins.ros2_control.trajectory import TrajectoryController
from bandstand.support.errors import Source


def plain_controllers(model: Model, present: Collection[Controller], source: Source) -> Iterator[RosParameters]:
    """Yield the kinds that are missing. A joint that others mimic drives the fingers, and the rest are the arm."""

    def lacks(*kinds: type[Controller]) -> bool:
        return not any(isinstance(each, kinds) for each in present)

    def declared(name: str, kind: str, **values: object) -> RosParameters:
        return RosParameters(name, source).with_values({"type": kind, **values}, source)

    described = {name: joint.description.axes for name, joint in model.joints.items()}
    axes = {name: each[0] for name, each in described.items() if len(each) == 1}
    leaders = {axis.mimic.joint for axis in axes.values() if axis.mimic}
    driven = [name for name, axis in axes.items() if not axis.mimic]
    arm, fingers = [name for name in driven if name not in leaders], [name for name in driven if name in leaders]
    if arm and lacks(TrajectoryController):
        yield declared(
            "plain_arm_controller", "joint_trajectory_controller/JointTrajectoryController", joints=tuple(arm)
        )
    if len(fingers) == 1 and lacks(GripperController, ParallelGripperController):
        stroke = axes[fingers[0]].upper - axes[fingers[0]].lower
        yield declared(
            "plain_gripper_controller",
            "position_controllers/GripperActionController",
            joint=fingers[0],
            goal_tolerance=min(stroke / 100, 0.01),
            max_effort_interface=f"{fingers[0]}/effort",
            allow_stalling=True,
            stall_timeout=0.1,
        )
    if lacks(JointStateBroadcaster):
        yield declared("joint_state_broadcaster", "joint_state_broadcaster/JointStateBroadcaster")
