"""Which controller, with which defaults, each ``type:`` of ROS 2 and ROS 1 stands for."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from bandstand.plugins.ros2_control.admittance import AdmittanceController
from bandstand.plugins.ros2_control.broadcasters import (
    ForceTorqueBroadcaster,
    GpsBroadcaster,
    ImuBroadcaster,
    JointStateBroadcaster,
    MagnetometerBroadcaster,
    RangeBroadcaster,
    SpeedScalingBroadcaster,
    StateInterfacesBroadcaster,
)
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.forward import ForwardController, MultiInterfaceController
from bandstand.plugins.ros2_control.gpio import DriverController, GpioController, RobotiqActivationController
from bandstand.plugins.ros2_control.gripper import GripperController, ParallelGripperController
from bandstand.plugins.ros2_control.omni import OmniWheelController
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.plugins.ros2_control.pid import PidController
from bandstand.plugins.ros2_control.steered import SteeringController, TricycleController
from bandstand.plugins.ros2_control.trajectory import TrajectoryController
from bandstand.plugins.ros2_control.wheeled import DiffDriveController, MecanumController, Ros1MecanumController

_FORWARD = (
    ("position", "position"),
    ("velocity", "velocity"),
    ("effort", "effort"),
    ("effort", "position"),
    ("effort", "velocity"),
    ("velocity", "position"),
)
"""Each interface, with what its controller's commands are."""

_FOR_DRIVERS = (
    *(
        f"ur_controllers/{name}Controller"
        for name in (
            *("GPIO", "URConfiguration", "ForceMode", "FreedriveMode", "ToolContact"),
            *("PassthroughTrajectory", "GravityUpdate", "FrictionModel"),
        )
    ),
    "battery_state_broadcaster/BatteryStateBroadcaster",
    "motion_primitives_controllers/MotionPrimitivesForwardController",
    "pose_broadcaster/PoseBroadcaster",
    "picknik_twist_controller/PicknikTwistController",
    "picknik_reset_fault_controller/PicknikResetFaultController",
)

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
    "forward_command_controller/MultiInterfaceForwardCommandController": (MultiInterfaceController, {}),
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
    "omni_wheel_drive_controller/OmniWheelDriveController": (OmniWheelController, {}),
    "admittance_controller/AdmittanceController": (AdmittanceController, {}),
    "gps_sensor_broadcaster/GPSSensorBroadcaster": (GpsBroadcaster, {}),
    "magnetometer_broadcaster/MagnetometerBroadcaster": (MagnetometerBroadcaster, {}),
    "state_interfaces_broadcaster/StateInterfacesBroadcaster": (StateInterfacesBroadcaster, {}),
    "pid_controller/PidController": (PidController, {}),
    "range_sensor_broadcaster/RangeSensorBroadcaster": (RangeBroadcaster, {}),
    "ur_controllers/SpeedScalingStateBroadcaster": (SpeedScalingBroadcaster, {}),
    "gpio_controllers/GpioCommandController": (GpioController, {}),
    "robotiq_controllers/RobotiqActivationController": (RobotiqActivationController, {}),
    **dict.fromkeys(_FOR_DRIVERS, (DriverController, {})),
}


def kind_of(type_name: str, parameters: RosParameters) -> tuple[type[Controller], Mapping[str, Any]]:
    """Return the class and the defaults for a type. Two mecanum controllers share one, and their parameters differ."""
    kind, defaults = TYPES[type_name]
    is_clearpaths = kind is MecanumController and "front_left_wheel_joint" in parameters.values
    return Ros1MecanumController if is_clearpaths else kind, defaults


def not_built_in(type_name: str) -> str:
    """Return the sentence that says so of a controller's type, with the type that may have been meant."""
    close = get_close_matches(type_name[:200], TYPES, n=1, cutoff=0.9)  # all types share long endings
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"its type, {type_name!r}, is not built in.{hint}"
