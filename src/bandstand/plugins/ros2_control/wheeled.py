"""The differential drive and mecanum controllers, which steer by the speeds of their wheels alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import cos, dist, inf, sin
from statistics import fmean
from typing import ClassVar

from bandstand.formats.settings import Meaning, Unread, setting
from bandstand.messages.control_msgs import MecanumDriveControllerState
from bandstand.plugins.control.ramps import linear_map
from bandstand.plugins.control.vehicle_kinematics import Differential, Mecanum, Planar
from bandstand.plugins.drives.wheels import check_axle, checked_radius, checked_separation, measure_wheel
from bandstand.plugins.ros2_control.mobile import MobileController, MobileSettings


@dataclass(frozen=True, kw_only=True)
class DiffDriveControllerSettings(MobileSettings):
    left_wheel_names: tuple[str, ...] = setting(tag=("left_wheel_names", "left_wheel"), doc="The joints on the left.")
    right_wheel_names: tuple[str, ...] = setting(tag=("right_wheel_names", "right_wheel"), doc="Those on the right.")
    wheel_separation: float = setting(0.0, unit="m", at_least=0, doc="Zero is as the wheels are built.")
    wheel_radius: float = setting(0.0, unit="m", at_least=0, doc="Likewise.")
    wheel_separation_multiplier: float = setting(1.0, above=0, doc="A correction, as for skidding.")
    left_wheel_radius_multiplier: float = setting(
        1.0, above=0, tag=("wheel_radius_multiplier", "left_wheel_radius_multiplier")
    )
    right_wheel_radius_multiplier: float = setting(
        1.0, above=0, tag=("wheel_radius_multiplier", "right_wheel_radius_multiplier")
    )
    cmd_vel_timeout: float = setting(0.5, unit="s", at_least=0, doc="After so long without a command, it stops.")
    publish_rate: float = setting(50.0, unit="Hz", at_least=0, doc="Of odometry.")


class DiffDriveController(MobileController):
    """Takes `~/cmd_vel`, and publishes `~/odom` and `/tf`."""

    Settings = DiffDriveControllerSettings
    command_topic, odometry_topic, own_tf_topic = "cmd_vel", "odom", ""
    has_limit_switches = True
    settings: DiffDriveControllerSettings

    def configure(self) -> None:
        super().configure()
        settings = self.settings
        self.wheels = [
            self.take(name, "velocity") for name in (*settings.left_wheel_names, *settings.right_wheel_names)
        ]
        self.timeout, self._on_left = settings.cmd_vel_timeout or inf, len(settings.left_wheel_names)
        left, right = (measure_wheel(self.wheels[index].joint) for index in (0, self._on_left))
        check_axle(self.manager, left, right)
        track = checked_separation(self.manager, settings.wheel_separation or None, left, right)
        radius = checked_radius(self.manager, settings.wheel_radius or None, left, right)
        self._axle = Differential(
            track * settings.wheel_separation_multiplier,
            radius * settings.left_wheel_radius_multiplier,
            radius * settings.right_wheel_radius_multiplier,
        )

    def frame_prefix(self) -> str:
        return self.settings.tf_frame_prefix or ("" if self.manager.ros_1 else "~")

    def motion(self, *wheels: float) -> Planar:
        return self._axle.motion(fmean(wheels[: self._on_left]), fmean(wheels[self._on_left :]))

    def actuate(self) -> None:
        speed, _, turn_rate = self.state.plans
        left, right = linear_map(self._axle.wheels, speed, turn_rate)
        for index, wheel in enumerate(self.wheels):
            wheel.command("velocity", left if index < self._on_left else right)


@dataclass(frozen=True, kw_only=True)
class MecanumControllerSettings(MobileSettings):
    front_left_wheel_command_joint_name: str = setting(doc="A wheel's joint.")
    front_right_wheel_command_joint_name: str = setting(doc="A wheel's joint.")
    rear_left_wheel_command_joint_name: str = setting(doc="A wheel's joint.")
    rear_right_wheel_command_joint_name: str = setting(doc="A wheel's joint.")
    radius: float = setting(tag="kinematics.wheels_radius", unit="m", above=0, doc="Of the wheels.")
    reach: float = setting(
        tag="kinematics.sum_of_robot_center_projection_on_X_Y_axis", above=0, doc="Half of wheelbase plus track."
    )
    x: float = setting(0.0, tag="kinematics.base_frame_offset.x", unit="m", doc="The base frame, from the centre.")
    y: float = setting(0.0, tag="kinematics.base_frame_offset.y", unit="m")
    theta: float = setting(0.0, tag="kinematics.base_frame_offset.theta", unit="rad")
    reference_timeout: float = setting(0.0, unit="s", at_least=0, doc="Zero is one period of the manager.")
    pose_covariance_diagonal: tuple[float, ...] = setting((0.1,) * 6, doc="Six variances.")
    twist_covariance_diagonal: tuple[float, ...] = setting((0.1,) * 6, doc="Likewise.")


class MecanumController(MobileController):
    """Takes `~/reference`, and publishes `~/odometry`, `~/tf_odometry` and `~/controller_state`."""

    Settings = MecanumControllerSettings
    limited = ("linear.x", "linear.y", "angular.z")
    reference_names = ("linear/x/velocity", "linear/y/velocity", "angular/z/velocity")
    read_only = ("*_joint_name", "kinematics.*", "tf_frame_prefix", "*_frame_id", "*_covariance_diagonal")
    live = ("reference_timeout", "linear.*", "angular.*")
    settings: MecanumControllerSettings

    def configure(self) -> None:
        super().configure()
        settings, corners = self.settings, ("front_left", "front_right", "rear_left", "rear_right")
        self.wheels = [self.take(getattr(settings, f"{each}_wheel_command_joint_name"), "velocity") for each in corners]
        self.timeout = settings.reference_timeout or 1 / self.rate
        self._base, self._turn = (
            Mecanum(settings.reach, settings.radius),
            complex(cos(settings.theta), sin(settings.theta)),
        )

    def frame_prefix(self) -> str:
        return self.settings.tf_frame_prefix or ("" if self.manager.release in ("noetic", "humble") else "~")

    def connect(self) -> None:
        super().connect()
        self.provide(self.topic("controller_state"), MecanumDriveControllerState, self._measure)

    def motion(self, *wheels: float) -> Planar:
        x, y, yaw = self._base.motion(*wheels)
        at_base = complex(x - yaw * self.settings.y, y + yaw * self.settings.x) / self._turn
        return Planar(at_base.real, at_base.imag, yaw)

    def actuate(self) -> None:
        for wheel, spin in zip(self.wheels, linear_map(self._spins, *self.state.plans), strict=True):
            wheel.command("velocity", spin)

    def _spins(self, x: float, y: float, yaw: float) -> tuple[float, ...]:
        turned = complex(x, y) * self._turn
        return self._base.wheels(turned.real + yaw * self.settings.y, turned.imag - yaw * self.settings.x, yaw)

    def _measure(self) -> MecanumDriveControllerState:
        front_left, front_right, rear_left, rear_right = (wheel.joint.velocity for wheel in self.wheels)
        return MecanumDriveControllerState(
            self.manager.header(), front_left, rear_left, rear_right, front_right, self.twist()
        )


@dataclass(frozen=True, kw_only=True)
class Ros1MecanumSettings(MobileSettings):
    front_left_wheel_joint: str = setting(doc="A wheel's joint.")
    front_right_wheel_joint: str = setting(doc="A wheel's joint.")
    back_left_wheel_joint: str = setting(doc="A wheel's joint.")
    back_right_wheel_joint: str = setting(doc="A wheel's joint.")
    wheel_separation_x: float = setting(0.0, unit="m", at_least=0, doc="The wheelbase. Zero is as it is built.")
    wheel_separation_y: float = setting(0.0, unit="m", at_least=0, doc="The track. Likewise.")
    wheel_radius: float = setting(0.0, unit="m", at_least=0, doc="Likewise.")
    cmd_vel_timeout: float = setting(0.5, unit="s", at_least=0, doc="After so long without a command, it stops.")
    publish_rate: float = setting(50.0, unit="Hz", at_least=0, doc="Of odometry.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        **MobileSettings.extra_parameters,
        **dict.fromkeys(
            ("wheel_separation_multiplier", "wheel_radius_multiplier"),
            Unread("Correct the size itself.", only=("1", "1.0")),
        ),
    }


class Ros1MecanumController(MobileController):
    """Clearpath's mecanum controller for ROS 1. Takes `~/cmd_vel`, and publishes `~/odom` and `/tf`."""

    Settings = Ros1MecanumSettings
    command_topic, odometry_topic, own_tf_topic = "cmd_vel", "odom", ""
    limited, has_limit_switches = MecanumController.limited, True
    chainable, reference_names = False, ()
    settings: Ros1MecanumSettings

    def configure(self) -> None:
        super().configure()
        settings, corners = self.settings, ("front_left", "front_right", "back_left", "back_right")
        self.wheels = [self.take(getattr(settings, f"{each}_wheel_joint"), "velocity") for each in corners]
        self.timeout = settings.cmd_vel_timeout or inf
        left, right, behind = (measure_wheel(each.joint) for each in self.wheels[:3])
        wheelbase = settings.wheel_separation_x or dist(left.center, behind.center)
        track = settings.wheel_separation_y or dist(left.center, right.center)
        radius = checked_radius(self.manager, settings.wheel_radius or None, left, right)
        self._base = Mecanum((wheelbase + track) / 2, radius)

    def motion(self, *wheels: float) -> Planar:
        return self._base.motion(*wheels)

    def actuate(self) -> None:
        for wheel, spin in zip(self.wheels, linear_map(self._base.wheels, *self.state.plans), strict=True):
            wheel.command("velocity", spin)
