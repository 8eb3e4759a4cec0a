"""The services of Classic's force system, in ``gazebo_msgs`` for ROS 2."""

from typing import TYPE_CHECKING, Any

from bandstand.bridges.ros2.services import Handler
from bandstand.bridges.ros2.session import check_magnitudes
from bandstand.core.simulation import Simulation
from bandstand.messages.classes import message_class

if TYPE_CHECKING:
    from bandstand.bridges.classic.forces import ForceSystem


class ForceServices:
    """Hands requests to a simulation's `ForceSystem`, which costs nothing until the first."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim

    def services(self) -> list[tuple[str, str, Handler]]:
        """Return the name, the type and the handler of each service."""
        return [
            ("/apply_link_wrench", "gazebo_msgs/srv/ApplyLinkWrench", self._apply_wrench),
            ("/clear_link_wrenches", "gazebo_msgs/srv/LinkRequest", self._clear_wrenches),
            ("/apply_joint_effort", "gazebo_msgs/srv/ApplyJointEffort", self._apply_effort),
            ("/clear_joint_efforts", "gazebo_msgs/srv/JointRequest", self._clear_efforts),
        ]

    def _system(self, request: Any) -> "ForceSystem":
        from bandstand.bridges.classic.forces import ForceSystem

        check_magnitudes(request)
        return ForceSystem.of(self._sim)

    def _apply_wrench(self, request: Any) -> Any:
        remark = self._system(request).apply_wrench(
            request.link_name,
            request.wrench.force.xyz,
            request.wrench.torque.xyz,
            point=request.reference_point.xyz,
            reference=request.reference_frame,
            start=request.start_time.seconds,
            duration=request.duration.seconds,
        )
        return message_class("gazebo_msgs/srv/ApplyLinkWrench_Response")(True, remark)

    def _apply_effort(self, request: Any) -> Any:
        remark = self._system(request).apply_effort(
            request.joint_name, request.effort, start=request.start_time.seconds, duration=request.duration.seconds
        )
        answer = f"Effort on joint [{request.joint_name}] set. {remark}".strip()
        return message_class("gazebo_msgs/srv/ApplyJointEffort_Response")(True, answer)

    def _clear_wrenches(self, request: Any) -> Any:
        self._system(request).clear_wrenches(request.link_name)
        return message_class("gazebo_msgs/srv/LinkRequest_Response")()

    def _clear_efforts(self, request: Any) -> Any:
        self._system(request).clear_efforts(request.joint_name)
        return message_class("gazebo_msgs/srv/JointRequest_Response")()
