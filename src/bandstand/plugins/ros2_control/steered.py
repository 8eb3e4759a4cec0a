"""The controllers of bases with steered wheels: cars, tricycles and bicycles."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, inf, pi
from typing import Any

import numpy as np

from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, conjugate, rotate
from bandstand.messages.ackermann_msgs import AckermannDrive
from bandstand.messages.control_msgs import SteeringControllerStatus
from bandstand.messages.std_srvs import Empty
from bandstand.plugins.control.odometry import Motion
from bandstand.plugins.control.ramps import sampled_map
from bandstand.plugins.control.splines import stairs
from bandstand.plugins.control.vehicle_kinematics import Ackermann, Planar, Tricycle, path_curvature
from bandstand.plugins.drives.wheels import measure_wheel
from bandstand.plugins.ros2_control.hardware import Servo
from bandstand.plugins.ros2_control.mobile import LimitSettings, MobileController, MobileSettings
from bandstand.support.errors import InputError

_VARIANCES = (0.0, 7.0, 14.0, 21.0, 28.0, 35.0)
_SHARPEST = 1e3
"""The greatest curvature of a path, in 1/m."""


class _SteeredController(MobileController):
    """A base whose steering joints are commanded in position."""

    def take_steering(self, name: str) -> Servo:
        """Claim a steering joint, and report it if its axis points down."""
        servo = self.take(name, "position")
        in_world = rotate(servo.joint.pose.wxyz, servo.joint.description.axes[0].direction)
        if rotate(conjugate(self.manager.model.pose.wxyz), in_world)[2] < -0.5:
            message = f"the axis of {name!r} points down, so the vehicle turns against its commands and its odometry"
            self.findings.approximated(servo.joint.description.source, f"{message}. Reverse the axis.")
        return servo

    def share_of_speed(self, steering: Sequence[Servo], angles: Sequence[float]) -> float:
        """Return by how much the wheels are slowed while the steering is more than 30° from its goal."""
        lag = max(abs(servo.joint.position - angle) for servo, angle in zip(steering, angles, strict=True))
        self.state.waiting = lag >= pi / 6 and self.sim.time < self.state.deadline
        return max(cos(min(lag, pi / 2)), 0.01) if self.state.waiting else 1.0


@dataclass(frozen=True, kw_only=True)
class SteeringSettings(MobileSettings):
    traction: tuple[str, ...] = setting(tag=("rear_wheels_names", "traction_joints_names"), doc="Right, then left.")
    steering: tuple[str, ...] = setting(tag=("front_wheels_names", "steering_joints_names"), doc="Right, then left.")
    front_steering: bool = setting(True, doc="False exchanges what the `front_` and `rear_` parameters stand for.")
    wheelbase: float = setting(unit="m", above=0, doc="Between the axles.")
    track: float = setting(0.0, tag=("wheel_track", "rear_wheel_track", "traction_track_width"), unit="m", at_least=0)
    steering_track: float = setting(0.0, tag=("front_wheel_track", "steering_track_width"), unit="m", at_least=0)
    radius: float = setting(
        0.0,
        tag=("rear_wheel_radius", "rear_wheels_radius", "traction_wheel_radius", "traction_wheels_radius"),
        at_least=0,
    )
    front_radius: float = setting(0.0, tag=("front_wheel_radius", "front_wheels_radius"), unit="m", at_least=0)
    reference_timeout: float = setting(1.0, unit="s", at_least=0, doc="Zero is one period of the manager.")
    reduce_wheel_speed_until_steering_reached: bool = setting(False, doc="Whether it slows while the steering lags.")
    pose_covariance_diagonal: tuple[float, ...] = setting(_VARIANCES, doc="Six variances.")
    twist_covariance_diagonal: tuple[float, ...] = setting(_VARIANCES, doc="Likewise.")


class SteeringController(_SteeredController):
    """A car, tricycle or bicycle. Takes `~/reference`, and publishes `~/odometry` and `~/tf_odometry`."""

    Settings = SteeringSettings
    read_only = ("front_steering", "*_names")
    settings: SteeringSettings

    def configure(self) -> None:
        super().configure()
        settings = self.settings
        rear = settings.traction, settings.track, settings.radius
        front = settings.steering, settings.steering_track, settings.front_radius
        (driven, track, radius), (steered, kingpins, _) = (rear, front) if settings.front_steering else (front, rear)
        if len(driven) > 2 or len(steered) > 2:
            raise InputError(f"{self.name!r} takes one or two joints to drive, and one or two to steer.", self.source)
        self.wheels = [self.take(name, "velocity") for name in driven]
        self._steering = [self.take_steering(name) for name in steered]
        radius, track = radius or measure_wheel(self.wheels[0].joint).radius or 0.0, track or kingpins
        if not radius or (len(driven) == 2 and not track):
            raise InputError(f"{self.name!r} needs 'traction_wheels_radius' and 'traction_track_width'.", self.source)
        kingpins = (kingpins or track) * (len(steered) - 1)
        self._car = Ackermann(settings.wheelbase, track * (len(driven) - 1), kingpins, radius)
        self._sharpest = 2 / kingpins if kingpins else _SHARPEST
        self.timeout = settings.reference_timeout or 1 / self.rate

    def connect(self) -> None:
        super().connect()
        self.provide(self.topic("controller_state"), SteeringControllerStatus, self._measure)

    def motion(self, *wheels: float) -> Planar:
        curvature = self._car.steered_curvature(self._steering[-1].joint.position, self._steering[0].joint.position)
        return self._car.motion(wheels[-1], wheels[0], curvature)

    def actuate(self) -> None:
        speed, _, turn_rate = self.state.plans
        share, count = 1.0, len(self.wheels)
        if self.settings.reduce_wheel_speed_until_steering_reached:
            share = self.share_of_speed(
                self._steering, self._targets(self.state.command.x, self.state.command.yaw)[count:]
            )
        targets = sampled_map(lambda speed, turn_rate: self._targets(speed, turn_rate, share), speed, turn_rate)
        for index, (servo, target) in enumerate(zip((*self.wheels, *self._steering), targets, strict=True)):
            servo.command("velocity" if index < count else "position", target)

    def _targets(self, speed: float, turn_rate: float, share: float = 1.0) -> list[float]:
        """Return the wheels' spins and then the steering angles. At rest, it steers as it was last told."""
        asked = (speed, turn_rate) if speed else (self.state.command.x, self.state.command.yaw)
        curvature = path_curvature(asked[0], asked[1], self._sharpest)
        spins, angles = self._car.rear_wheels(speed * share, curvature), self._car.steering(curvature)
        return [*spins[::-1][: len(self.wheels)], *angles[::-1][: len(self._steering)]]

    def _measure(self) -> SteeringControllerStatus:
        speed, _, turn_rate = self.commanded(self.sim.time)
        targets, count = np.array(self._targets(speed, turn_rate)), len(self.wheels)
        return SteeringControllerStatus(
            self.manager.header(),
            np.array([wheel.joint.position for wheel in self.wheels]),
            np.array([wheel.joint.velocity for wheel in self.wheels]),
            np.array([servo.joint.position for servo in self._steering]),
            targets[:count],
            targets[count:],
        )


@dataclass(frozen=True, kw_only=True)
class TricycleControllerSettings(MobileSettings):
    traction_joint_name: str = setting(doc="The joint that drives the front wheel.")
    steering_joint_name: str = setting(doc="The joint that steers it.")
    wheelbase: float = setting(unit="m", above=0, doc="From the rear axle to the front wheel.")
    wheel_radius: float = setting(unit="m", above=0, doc="Of the front wheel.")
    cmd_vel_timeout: float = setting(500.0, unit="ms", at_least=0, doc="After so long without a command, it stops.")
    enable_odom_tf: bool = setting(False, doc="Whether the odometry's transform is published.")
    odom_only_twist: bool = setting(False, doc="Whether the odometry leaves out the pose.")
    publish_ackermann_command: bool = setting(False, doc="Whether `~/cmd_ackermann` is published.")
    max_spin: float = setting(inf, tag="traction.max_velocity", unit="rad/s", at_least=0)
    max_acceleration: float = setting(inf, tag="traction.max_acceleration", unit="rad/s²", at_least=0)
    max_deceleration: float = setting(inf, tag="traction.max_deceleration", unit="rad/s²", at_least=0)
    max_jerk: float = setting(inf, tag="traction.max_jerk", unit="rad/s³", at_least=0)
    min_angle: float = setting(-inf, tag="steering.min_position", unit="rad")
    max_angle: float = setting(inf, tag="steering.max_position", unit="rad")
    max_steering_rate: float = setting(inf, tag="steering.max_velocity", unit="rad/s", above=0)


class TricycleController(_SteeredController):
    """One wheel that steers and drives. Takes `~/cmd_vel`, and publishes `~/odom` and `/tf`."""

    Settings = TricycleControllerSettings
    command_topic, odometry_topic, own_tf_topic, limited = "cmd_vel", "odom", "", ()
    chainable, reference_names = False, ()
    settings: TricycleControllerSettings

    def configure(self) -> None:
        super().configure()
        settings = self.settings
        self.wheels = [self.take(settings.traction_joint_name, "velocity")]
        self._steering = self.take_steering(settings.steering_joint_name)
        self.timeout, self._vehicle = (
            settings.cmd_vel_timeout / 1000 or inf,
            Tricycle(settings.wheelbase, settings.wheel_radius),
        )
        self._traction = LimitSettings(
            max_velocity=settings.max_spin,
            max_acceleration=settings.max_acceleration,
            max_deceleration=settings.max_deceleration,
            max_jerk=settings.max_jerk,
        )

    def connect(self) -> None:
        super().connect()
        self.manager.serve(self.topic("reset_odometry"), Empty, self._on_reset)
        if self.settings.publish_ackermann_command:
            self.provide(self.topic("cmd_ackermann"), AckermannDrive, self._measure)

    def motion(self, *wheels: float) -> Planar:
        return self._vehicle.motion(wheels[0], self._steering.joint.position)

    def odometry(self) -> Motion:
        pose, velocity = super().odometry()
        return IDENTITY if self.settings.odom_only_twist else pose, velocity

    def actuate(self) -> None:
        state, now = self.state, self.sim.time
        spin, angle = self._targets()
        share = self.share_of_speed([self._steering], [angle])
        deadline = state.deadline if now < state.deadline else inf
        state.spin = self._traction.plan(state.spin, now, spin * share, deadline)
        self.wheels[0].command("velocity", state.spin)
        angles = stairs((now, deadline), (angle, 0.0)) if deadline < inf else angle
        self._steering.command("position", angles, max_velocity=self.settings.max_steering_rate)

    def _targets(self) -> tuple[float, float]:
        speed, _, turn_rate = self.commanded(self.sim.time)
        spin, angle = self._vehicle.command(speed, turn_rate)
        return spin, min(max(angle, self.settings.min_angle), self.settings.max_angle)

    def _measure(self) -> AckermannDrive:
        return AckermannDrive(steering_angle=self._targets()[1], speed=self.state.spin.at(self.sim.time))

    def _on_reset(self, _: Any) -> Empty.Response:
        self.reset_odometry()
        return Empty.Response()
