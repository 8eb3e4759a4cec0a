"""Which controller, with which defaults, each ``type:`` of ROS 2 and ROS 1 stands for."""

from collections.abc import Mapping
from typing import Any

from bandstand.plugins.ros2_control.broadcasters import ForceTorqueBroadcaster, ImuBroadcaster, JointStateBroadcaster
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.forward import ForwardController
from bandstand.plugins.ros2_control.gripper import GripperController, ParallelGripperController
from bandstand.plugins.ros2_control.steered import SteeringController, TricycleController
from bandstand.plugins.ros2_control.trajectory import TrajectoryController
from bandstand.plugins.ros2_control.wheeled import DiffDriveController, MecanumController

_FORWARD = (
    ("position", "position"),
    ("velocity", "velocity"),
    ("effort", "effort"),
    ("effort", "position"),
    ("effort", "velocity"),
    ("velocity", "position"),
)
"""Each interface, with what its controller's commands are."""

TYPES: dict[str, tuple[type[Controller], Mapping[str, Any]]] = {
    "joint_state_broadcaster/JointStateBroadcaster": (JointStateBroadcaster, {}),
    "joint_state_controller/JointStateController": (JointStateBroadcaster, {"publish_dynamic_joint_states": False}),
    "imu_sensor_broadcaster/IMUSensorBroadcaster": (ImuBroadcaster, {}),
    "force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster": (ForceTorqueBroadcaster, {}),
    "ur_controllers/ForceTorqueStateBroadcaster": (ForceTorqueBroadcaster, {}),
    "joint_trajectory_controller/JointTrajectoryController": (TrajectoryController, {}),
    "ur_controllers/ScaledJointTrajectoryController": (TrajectoryController, {}),
    **{
        f"{interface}_controllers/{name}JointTrajectoryController": (
            TrajectoryController,
            {"command_interfaces": (interface,), "topic": "command"},
        )
        for interface, name in (("position", ""), ("position", "Scaled"), ("velocity", ""), ("effort", ""))
    },
    "forward_command_controller/ForwardCommandController": (ForwardController, {}),
    **{
        f"{interface}_controllers/Joint{group}{quantity.title()}Controller": (
            ForwardController,
            {"interface_name": interface, "quantity": quantity},
        )
        for interface, quantity in _FORWARD
        for group in ("Group", "")
    },
    "position_controllers/GripperActionController": (GripperController, {}),
    "effort_controllers/GripperActionController": (GripperController, {"interface_name": "effort"}),
    "parallel_gripper_action_controller/GripperActionController": (ParallelGripperController, {}),
    "diff_drive_controller/DiffDriveController": (DiffDriveController, {}),
    "mecanum_drive_controller/MecanumDriveController": (MecanumController, {}),
    "ackermann_steering_controller/AckermannSteeringController": (SteeringController, {}),
    "tricycle_steering_controller/TricycleSteeringController": (SteeringController, {}),
    "bicycle_steering_controller/BicycleSteeringController": (SteeringController, {}),
    "tricycle_controller/TricycleController": (TricycleController, {}),
}
