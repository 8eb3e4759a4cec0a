"""gazebo_ros's tricycle drive plugin."""

from dataclasses import dataclass
from math import inf, pi

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, Unread, same, setting
from bandstand.plugins.control.odometry import Encoders
from bandstand.plugins.control.ramps import RampLimits
from bandstand.plugins.control.vehicle_kinematics import Differential
from bandstand.plugins.drives import base
from bandstand.plugins.drives.wheels import checked_radius, checked_separation, lift_limits, measure_wheel


@dataclass(frozen=True, kw_only=True)
class TricycleSettings(base.DriveSettings):
    steering_joint: str = setting("front_steering_joint", doc="The joint that steers.")
    actuated_wheel_joint: str = setting("front_wheel_joint", doc="The joint of the wheel that drives.")
    encoder_wheel_left_joint: str = setting("left_wheel_joint", doc="The joint of a free wheel, for odometry.")
    encoder_wheel_right_joint: str = setting("right_wheel_joint", doc="Likewise on the right.")
    actuated_wheel_diameter: float = setting(0.15, unit="m", above=0, doc="Of the wheel that drives.")
    encoder_wheel_diameter: float = setting(0.15, unit="m", above=0, doc="Of the free wheels.")
    wheel_separation: float = setting(0.5, unit="m", above=0, doc="Between the free wheels' centres.")
    max_wheel_torque: float = setting(5.0, unit="N m", at_least=0, doc="For driving, and for steering at a set speed.")
    max_wheel_acceleration: float = setting(0.0, unit="rad/s²", at_least=0, doc="Of the wheel. Zero is no limit.")
    max_wheel_deceleration: float | None = setting(None, unit="rad/s²", at_least=0, doc="By default, the same.")
    max_steering_speed: float = setting(0.0, unit="rad/s", at_least=0, doc="Zero is no limit.")


_EXACT = NoEffect("The target is reached exactly, which is within any tolerance.")
_DEFAULTS = {**base.ROS_DEFAULTS, "base_frame": "base_link", **base.POSE_COVARIANCE}
_ROS_2 = Spelling(
    "ROS 2",
    "libgazebo_ros_tricycle_drive.so",
    {
        **same("steering_joint", "actuated_wheel_joint", "encoder_wheel_left_joint", "encoder_wheel_right_joint"),
        **same("actuated_wheel_diameter", "encoder_wheel_diameter", "wheel_separation", "publish_wheel_tf"),
        **same("max_wheel_torque", "max_wheel_acceleration", "max_wheel_deceleration", "max_steering_speed"),
        "max_wheel_speed_tolerance": _EXACT,
        "max_steering_angle_tolerance": _EXACT,
        "odometry_source": base.SOURCE,
        "publish_wheel_joint_state": "publish_joint_states",
        **base.ROS_2_DRIVE,
        "publish_odom": ("publish_odometry", "publish_tf"),
        "publish_odom_tf": Unread("`<publish_odom>` switches the transform too."),
        **dict.fromkeys(base.COVARIANCES, Unread("The covariances are fixed.")),
    },
    {**_DEFAULTS, **base.NO_ODOMETRY, "max_wheel_torque": 0.15},
)
_ROS_1 = Spelling(
    "ROS 1",
    "libgazebo_ros_tricycle_drive.so",
    {
        "steeringJoint": "steering_joint",
        "actuatedWheelJoint": "actuated_wheel_joint",
        "encoderWheelLeftJoint": "encoder_wheel_left_joint",
        "encoderWheelRightJoint": "encoder_wheel_right_joint",
        "actuatedWheelDiameter": "actuated_wheel_diameter",
        "encoderWheelDiameter": "encoder_wheel_diameter",
        "encoderWheelSeparation": "wheel_separation",
        "wheelTorque": "max_wheel_torque",
        "wheelAcceleration": "max_wheel_acceleration",
        "wheelDeceleration": "max_wheel_deceleration",
        "steeringSpeed": "max_steering_speed",
        "wheelSpeedTolerance": _EXACT,
        "steeringAngleTolerance": _EXACT,
        "odometrySource": base.SOURCE,
        "publishWheelTF": "publish_wheel_tf",
        "publishWheelJointState": "publish_joint_states",
        **base.ROS_1_DRIVE,
    },
    _DEFAULTS,
)


class TricycleDrive(base.Drive):
    """Drives and steers one wheel. `linear.x` is the speed of its rim, and `angular.z` is its steering angle."""

    Settings = TricycleSettings
    spellings = (_ROS_2, _ROS_1)
    frames_named_for_joints = True
    settings: TricycleSettings

    def setup(self) -> None:
        settings, find = self.settings, self.model.joint
        self._steering, self._wheel = find(settings.steering_joint), find(settings.actuated_wheel_joint)
        lift_limits(self._wheel)
        self._radius = checked_radius(self, settings.actuated_wheel_diameter / 2, measure_wheel(self._wheel))
        free = find(settings.encoder_wheel_left_joint), find(settings.encoder_wheel_right_joint)
        encoders = None
        if settings.odometry_source == "encoder":
            left, right = map(measure_wheel, free)
            radius = checked_radius(self, settings.encoder_wheel_diameter / 2, left, right)
            axle = Differential(checked_separation(self, settings.wheel_separation, left, right), radius, radius)
            encoders = Encoders(free, axle.motion, self.drifted)
        rise, fall = settings.max_wheel_acceleration, settings.max_wheel_deceleration
        self._limits = (RampLimits(acceleration=(-((rise if fall is None else fall) or inf), rise or inf)),)
        self.connect(encoders, [self._steering, self._wheel, *free])

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        torque, speed = self.settings.max_wheel_torque, self.settings.max_steering_speed
        (spin,) = self.plan((forward / self._radius,), self._limits)
        self._wheel.command(velocity=spin, max_effort=torque)
        angle = min(max(turn, -pi / 2), pi / 2)
        self._steering.command(position=angle, max_effort=torque if speed else inf, max_velocity=speed or inf)
