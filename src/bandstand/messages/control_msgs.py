"""The goals and states of controllers, as in ROS 2 Jazzy."""

from dataclasses import field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Action, Message, Service, array, message
from bandstand.messages.builtin_interfaces import Duration, Time
from bandstand.messages.geometry_msgs import Quaternion, TransformStamped, Twist, TwistStamped, WrenchStamped
from bandstand.messages.sensor_msgs.motion import JointState
from bandstand.messages.std_msgs import Float64MultiArray, Header, Int8MultiArray, String
from bandstand.messages.trajectory_msgs import (
    JointTrajectory,
    JointTrajectoryPoint,
    MultiDOFJointTrajectory,
    MultiDOFJointTrajectoryPoint,
)


@message
class JointTolerance(Message):
    """Zero leaves the controller's own tolerance, and -1 removes it."""

    name: str = ""
    position: float = 0.0
    velocity: float = 0.0
    acceleration: float = 0.0


@message
class JointComponentTolerance(Message):
    joint_name: str = ""
    component: int = 0
    position: float = 0.0
    velocity: float = 0.0
    acceleration: float = 0.0


class FollowJointTrajectory(Action):
    @message
    class Goal(Message):
        trajectory: JointTrajectory = field(default_factory=JointTrajectory)
        multi_dof_trajectory: MultiDOFJointTrajectory = field(default_factory=MultiDOFJointTrajectory)
        path_tolerance: list[JointTolerance] = field(default_factory=list)
        component_path_tolerance: list[JointComponentTolerance] = field(default_factory=list)
        goal_tolerance: list[JointTolerance] = field(default_factory=list)
        component_goal_tolerance: list[JointComponentTolerance] = field(default_factory=list)
        goal_time_tolerance: Duration = field(default_factory=Duration)

    @message
    class Result(Message):
        SUCCESSFUL: ClassVar[int] = 0
        INVALID_GOAL: ClassVar[int] = -1
        INVALID_JOINTS: ClassVar[int] = -2
        OLD_HEADER_TIMESTAMP: ClassVar[int] = -3
        PATH_TOLERANCE_VIOLATED: ClassVar[int] = -4
        GOAL_TOLERANCE_VIOLATED: ClassVar[int] = -5
        error_code: int = 0
        error_string: str = ""

    @message
    class Feedback(Message):
        header: Header = field(default_factory=Header)
        joint_names: list[str] = field(default_factory=list)
        desired: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
        actual: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
        error: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
        multi_dof_joint_names: list[str] = field(default_factory=list)
        multi_dof_desired: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)
        multi_dof_actual: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)
        multi_dof_error: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)


@message
class JointControllerState(Message):
    header: Header = field(default_factory=Header)
    set_point: float = 0.0
    process_value: float = 0.0
    process_value_dot: float = 0.0
    error: float = 0.0
    time_step: float = 0.0
    command: float = 0.0
    p: float = 0.0
    i: float = 0.0
    d: float = 0.0
    i_clamp: float = 0.0
    antiwindup: bool = False


@message
class JointTrajectoryControllerState(Message):
    header: Header = field(default_factory=Header)
    joint_names: list[str] = field(default_factory=list)
    reference: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
    feedback: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
    error: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
    output: JointTrajectoryPoint = field(default_factory=JointTrajectoryPoint)
    multi_dof_joint_names: list[str] = field(default_factory=list)
    multi_dof_reference: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)
    multi_dof_feedback: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)
    multi_dof_error: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)
    multi_dof_output: MultiDOFJointTrajectoryPoint = field(default_factory=MultiDOFJointTrajectoryPoint)
    speed_scaling_factor: float = 0.0


class QueryTrajectoryState(Service):
    @message
    class Request(Message):
        time: Time = field(default_factory=Time)

    @message
    class Response(Message):
        success: bool = False
        message: str = ""
        name: list[str] = field(default_factory=list)
        position: NDArray[np.float64] = array(np.float64)
        velocity: NDArray[np.float64] = array(np.float64)
        acceleration: NDArray[np.float64] = array(np.float64)


@message
class GripperSetpoint(Message):
    """ROS names this message as it does the action."""

    position: float = 0.0
    max_effort: float = 0.0


GripperSetpoint.ros_type = "control_msgs/msg/GripperCommand"


class GripperCommand(Action):
    @message
    class Goal(Message):
        command: GripperSetpoint = field(default_factory=GripperSetpoint)

    @message
    class Result(Message):
        position: float = 0.0
        effort: float = 0.0
        stalled: bool = False
        reached_goal: bool = False

    @message
    class Feedback(Message):
        position: float = 0.0
        effort: float = 0.0
        stalled: bool = False
        reached_goal: bool = False


class ParallelGripperCommand(Action):
    @message
    class Goal(Message):
        command: JointState = field(default_factory=JointState)

    @message
    class Result(Message):
        state: JointState = field(default_factory=JointState)
        stalled: bool = False
        reached_goal: bool = False

    @message
    class Feedback(Message):
        state: JointState = field(default_factory=JointState)


@message
class InterfaceValue(Message):
    interface_names: list[str] = field(default_factory=list)
    values: NDArray[np.float64] = array(np.float64)


@message
class DynamicJointState(Message):
    header: Header = field(default_factory=Header)
    joint_names: list[str] = field(default_factory=list)
    interface_values: list[InterfaceValue] = field(default_factory=list)


@message
class SteeringControllerStatus(Message):
    header: Header = field(default_factory=Header)
    traction_wheels_position: NDArray[np.float64] = array(np.float64)
    traction_wheels_velocity: NDArray[np.float64] = array(np.float64)
    steer_positions: NDArray[np.float64] = array(np.float64)
    linear_velocity_command: NDArray[np.float64] = array(np.float64)
    steering_angle_command: NDArray[np.float64] = array(np.float64)


@message
class MecanumDriveControllerState(Message):
    header: Header = field(default_factory=Header)
    front_left_wheel_velocity: float = 0.0
    back_left_wheel_velocity: float = 0.0
    back_right_wheel_velocity: float = 0.0
    front_right_wheel_velocity: float = 0.0
    reference_velocity: Twist = field(default_factory=Twist)


@message
class MultiDOFCommand(Message):
    dof_names: list[str] = field(default_factory=list)
    values: NDArray[np.float64] = array(np.float64)
    values_dot: NDArray[np.float64] = array(np.float64)


@message
class SingleDOFState(Message):
    name: str = ""
    reference: float = 0.0
    feedback: float = 0.0
    feedback_dot: float = 0.0
    error: float = 0.0
    error_dot: float = 0.0
    time_step: float = 0.0
    output: float = 0.0


@message
class MultiDOFStateStamped(Message):
    header: Header = field(default_factory=Header)
    dof_states: list[SingleDOFState] = field(default_factory=list)


@message
class DynamicInterfaceGroupValues(Message):
    header: Header = field(default_factory=Header)
    interface_groups: list[str] = field(default_factory=list)
    interface_values: list[InterfaceValue] = field(default_factory=list)


@message
class AdmittanceControllerState(Message):
    """Its lists are for x, y, z, rx, ry and rz. The joints' `effort` holds the accelerations with which they yield."""

    mass: Float64MultiArray = field(default_factory=Float64MultiArray)
    damping: Float64MultiArray = field(default_factory=Float64MultiArray)
    stiffness: Float64MultiArray = field(default_factory=Float64MultiArray)
    rot_base_control: Quaternion = field(default_factory=Quaternion)
    ref_trans_base_ft: TransformStamped = field(default_factory=TransformStamped)
    selected_axes: Int8MultiArray = field(default_factory=Int8MultiArray)
    ft_sensor_frame: String = field(default_factory=String)
    admittance_position: TransformStamped = field(default_factory=TransformStamped)
    admittance_acceleration: TwistStamped = field(default_factory=TwistStamped)
    admittance_velocity: TwistStamped = field(default_factory=TwistStamped)
    wrench_base: WrenchStamped = field(default_factory=WrenchStamped)
    joint_state: JointState = field(default_factory=JointState)


@message
class Keys(Message):
    header: Header = field(default_factory=Header)
    keys: list[str] = field(default_factory=list)


@message
class Float64Values(Message):
    header: Header = field(default_factory=Header)
    values: NDArray[np.float64] = array(np.float64)
