"""gazebo_ros's Ackermann drive plugin, which drives a car by PID."""

from dataclasses import dataclass
from math import copysign, dist, inf, pi

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.geometry.pose import Vector
from bandstand.messages import Float32
from bandstand.physics.commands import Gains
from bandstand.plugins.control.ramps import RampLimits, sampled_map
from bandstand.plugins.control.vehicle_kinematics import Ackermann
from bandstand.plugins.drives import base
from bandstand.plugins.drives.wheels import checked_radius, checked_separation, checked_wheelbase, measure_wheel
from bandstand.plugins.joints.pid import PidSettings

_WHEELS = ("front_left_joint", "front_right_joint", "rear_left_joint", "rear_right_joint")
_LOOPS = ("linear_velocity", "left_steering", "right_steering")


@dataclass(frozen=True, kw_only=True)
class CarSettings(base.DriveSettings):
    front_left_joint: str = setting("front_left_joint", doc="The joint on which this wheel spins.")
    front_right_joint: str = setting("front_right_joint", doc="Likewise.")
    rear_left_joint: str = setting("rear_left_joint", doc="Likewise. The rear wheels drive.")
    rear_right_joint: str = setting("rear_right_joint", doc="Likewise.")
    left_steering_joint: str = setting("left_steering_joint", doc="The joint whose first axis steers on the left.")
    right_steering_joint: str = setting("right_steering_joint", doc="Likewise on the right.")
    steering_wheel_joint: str = setting("", doc="The driver's wheel. By default `steering_wheel_joint`, if it exists.")
    max_speed: float = setting(20.0, unit="m/s", at_least=0, doc="Either way.")
    max_steer: float = setting(0.6, unit="rad", above=0, at_most=pi / 2, doc="The greatest steering angle.")
    max_steering_angle: float = setting(7.85, unit="rad", doc="How far the driver's wheel has then turned.")
    linear_velocity_pid_gain: Vector = setting((0.0, 0.0, 0.0), doc="P, I and D, from a rear wheel's spin to torque.")
    linear_velocity_i_range: tuple[float, float] = setting((0.0, 0.0), doc="The least and most that I adds.")
    left_steering_pid_gain: Vector = setting((0.0, 0.0, 0.0), doc="Likewise, from the steering angle.")
    left_steering_i_range: tuple[float, float] = setting((0.0, 0.0), doc="The limits of that loop's integral.")
    right_steering_pid_gain: Vector = setting((0.0, 0.0, 0.0), doc="The gains on the right.")
    right_steering_i_range: tuple[float, float] = setting((0.0, 0.0), doc="The limits of that loop's integral.")
    publish_distance: bool = setting(False, doc="Whether the distance covered is published on `distance`.")
    publish_steerangle: bool = setting(False, doc="Whether the mean steering angle is published on `steerangle`.")

    def gains(self, loop: str) -> Gains:
        """Return the gains of one PID loop, by the name with which its settings begin."""
        (p, i, d), (least, most) = getattr(self, f"{loop}_pid_gain"), getattr(self, f"{loop}_i_range")
        return PidSettings(p_gain=p, i_gain=i, d_gain=d, i_min=least, i_max=most, cmd_min=-inf, cmd_max=inf).gains()


@dataclass(slots=True)
class CarState(base.DriveState):
    """A drive's state, with the distance driven in metres up to the place (x, y) that it is `counted_to`."""

    distance: float = 0.0
    counted_to: tuple[float, ...] = (0.0, 0.0)


class AckermannDrive(base.Drive):
    """Drives a car's rear wheels and steers its front ones by PID. `angular.z` is the steering angle."""

    Settings = CarSettings
    spellings = (
        Spelling(
            "ROS 2",
            "libgazebo_ros_ackermann_drive.so",
            {
                **same(*_WHEELS, "left_steering_joint", "right_steering_joint", "steering_wheel_joint"),
                **same("max_speed", "max_steer", "max_steering_angle"),
                **same(*(f"{loop}_{part}" for loop in _LOOPS for part in ("pid_gain", "i_range"))),
                **same("publish_distance", "publish_steerangle", "publish_wheel_tf"),
                **base.ROS_2_DRIVE,
            },
            {**base.ROS_DEFAULTS, **base.NO_ODOMETRY},
        ),
    )
    settings: CarSettings
    state: CarState

    def setup(self) -> None:
        settings, find = self.settings, self.model.joint
        joints = [find(getattr(settings, name)) for name in _WHEELS]
        front_left, front_right, rear_left, rear_right = (measure_wheel(joint, steered=True) for joint in joints)
        self._car = Ackermann(
            checked_wheelbase(self, None, front_left, rear_left),
            checked_separation(self, None, rear_left, rear_right),
            checked_separation(self, None, front_left, front_right),
            checked_radius(self, None, rear_left, rear_right),
        )
        self._rear = joints[2:]
        self._steering = [find(settings.left_steering_joint), find(settings.right_steering_joint)]
        named = settings.steering_wheel_joint
        self._steering_wheel = find(named) if named else self.model.joints.get("steering_wheel_joint")
        self._gains = [settings.gains(loop) for loop in _LOOPS]
        self._limits = [RampLimits(velocity=(-most, most)) for most in (settings.max_speed, settings.max_steer)]
        others = [self._steering_wheel] if self._steering_wheel else []
        self.connect(joints=list(dict.fromkeys([*joints, *self._steering, *others])))
        if settings.publish_distance:
            self.every(self.reckoning_rate, self._count_distance)
            self.provide("distance", Float32, lambda: Float32(self._distance()), rate=settings.rate)
        if settings.publish_steerangle:
            self.provide("steerangle", Float32, self._steering_angle, rate=settings.rate)

    def start(self) -> None:
        self.state = CarState(self._encoders.begin(), counted_to=self.model.pose.xyz[:2])
        self.drive(0.0, 0.0, 0.0)

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        plans = self.plan((forward, turn * copysign(1.0, forward)), self._limits)
        *spins, left, right, steering_wheel = sampled_map(self._targets, *plans)
        for joint, spin in zip(self._rear, spins, strict=True):
            joint.command(velocity=spin, gains=self._gains[0])
        for joint, angle, gains in zip(self._steering, (left, right), self._gains[1:], strict=True):
            joint.command(position=angle, gains=gains)
        if self._steering_wheel:
            self._steering_wheel.command(position=steering_wheel)

    def _targets(self, speed: float, angle: float) -> tuple[float, ...]:
        curvature = self._car.curvature(angle)
        left, right = self._car.steering(curvature)
        gearing = self.settings.max_steering_angle / self.settings.max_steer
        return *self._car.rear_wheels(speed, curvature), left, right, gearing * (left + right) / 2

    def _steering_angle(self) -> Float32:
        return Float32(sum(joint.position for joint in self._steering) / 2)

    def _distance(self) -> float:
        return self.state.distance + dist(self.model.pose.xyz[:2], self.state.counted_to)

    def _count_distance(self) -> None:
        self.state.distance, self.state.counted_to = self._distance(), self.model.pose.xyz[:2]
