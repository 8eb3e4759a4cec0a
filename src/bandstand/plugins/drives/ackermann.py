"""gz-sim's Ackermann steering plugin, which drives a car."""

from dataclasses import dataclass
from math import pi, sin

from bandstand.core.handles.joint import Joint
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.physics.commands import Profile
from bandstand.plugins.control.odometry import Encoders
from bandstand.plugins.control.ramps import AT_REST, lagged, ramp, sampled_map
from bandstand.plugins.control.vehicle_kinematics import Ackermann, Planar, path_curvature
from bandstand.plugins.drives import base
from bandstand.plugins.drives.speed_limits import SHARED_SPEED_LIMITS, SpeedLimitSettings
from bandstand.plugins.drives.wheels import checked_radius, checked_separation, checked_wheelbase, measure_wheel
from bandstand.plugins.joints.targets import TargetSettings, subscribe_to_target
from bandstand.support.errors import InputError

_STRAIGHT = 1e-3
"""The turn rate, in rad/s, below which it does not steer."""


@dataclass(frozen=True, kw_only=True)
class AckermannSettings(base.DriveSettings, SpeedLimitSettings, TargetSettings):
    topic: str = setting("", doc="Where it takes commands. By default `/model/MODEL/cmd_vel`, or `…/steer_angle`.")
    left_joint: tuple[str, ...] = setting((), doc="The joint of a driven wheel on the left. It may repeat.")
    right_joint: tuple[str, ...] = setting((), doc="Likewise on the right.")
    left_steering_joint: tuple[str, ...] = setting(doc="A joint that steers on the left. It may repeat.")
    right_steering_joint: tuple[str, ...] = setting(doc="Likewise on the right.")
    wheel_base: float = setting(1.0, unit="m", above=0, doc="Between the front and rear axles.")
    wheel_separation: float = setting(1.0, unit="m", above=0, doc="Between the left and right wheels' centres.")
    kingpin_width: float = setting(0.8, unit="m", at_least=0, doc="Between the axes about which the wheels steer.")
    wheel_radius: float = setting(0.2, unit="m", above=0, doc="Of the driven wheels.")
    steering_limit: float = setting(
        0.5, unit="rad", above=0, at_most=pi / 2, doc="The least turning radius is the wheelbase over its sine."
    )
    steer_p_gain: float = setting(1.0, unit="1/s", above=0, doc="The steering turns at this times its error.")
    steering_only: bool = setting(False, doc="Whether it takes a steering angle, as a `Float64`, and drives no wheel.")


class AckermannSteering(base.Drive):
    """Follows a speed and a turn rate by steering two front wheels about one centre, as far as they can turn."""

    Settings = AckermannSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-ackermann-steering-system",
            {
                **same("left_joint", "right_joint", "left_steering_joint", "right_steering_joint", "wheel_base"),
                **same("wheel_separation", "kingpin_width", "wheel_radius", "steering_limit", "steer_p_gain"),
                **same("steering_only", "use_actuator_msg", "actuator_number", "sub_topic"),
                **base.GZ_DRIVE,
                **SHARED_SPEED_LIMITS,
            },
            {**base.GZ_DEFAULTS, "topic": ""},
            name="AckermannSteering",
        ),
    )
    settings: AckermannSettings

    def setup(self) -> None:
        settings = self.settings
        self._steering = self._joints(settings.left_steering_joint), self._joints(settings.right_steering_joint)
        self._limits = settings.limits("linear"), settings.limits("angular")
        self._steers_only = settings.steering_only or settings.use_actuator_msg
        width = settings.wheel_separation if self._steers_only else settings.kingpin_width
        self._car = Ackermann(settings.wheel_base, settings.wheel_separation, width, settings.wheel_radius)
        if self._steers_only:
            subscribe_to_target(self, settings, "/model/{model}/steer_angle", "position", self._on_angle)
            return
        if not (settings.left_joint and settings.right_joint):
            raise InputError("it needs a <left_joint> and a <right_joint> to drive, or else <steering_only>.")
        self._wheels = self._joints(settings.left_joint), self._joints(settings.right_joint)
        self._check_geometry()
        encoders = Encoders([side[0] for side in self._wheels], self._motion, self.drifted)
        self.connect(encoders, topic=settings.topic_or("/model/{model}/cmd_vel"))

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        if self._steers_only:
            self._on_angle(0.0)
            return
        targets = sampled_map(self._wheels_and_steering, *self.plan((forward, turn), self._limits))
        for joints, spin in zip(self._wheels, targets[:2], strict=True):
            for joint in joints:
                joint.command(velocity=spin)
        self._steer(targets[2:])

    def _on_angle(self, angle: float) -> None:
        most = self.settings.steering_limit
        (previous,) = self.state.plans or (AT_REST,)
        self.state.plans = (ramp(previous, self.sim.time, min(max(angle, -most), most), self._limits[1]),)
        self._steer(sampled_map(lambda each: self._car.steering(self._car.curvature(each)), *self.state.plans))

    def _steer(self, goals: list[Profile]) -> None:
        for joints, goal in zip(self._steering, goals, strict=True):
            angle = lagged(goal, self.sim.time, joints[0].position, self.settings.steer_p_gain)
            for joint in joints:
                joint.command(position=angle)

    def _wheels_and_steering(self, speed: float, turn_rate: float) -> tuple[float, ...]:
        most = sin(self.settings.steering_limit) / self._car.wheelbase
        curvature = path_curvature(speed, turn_rate if abs(turn_rate) >= _STRAIGHT else 0.0, most)
        return *self._car.rear_wheels(speed, curvature), *self._car.steering(curvature)

    def _motion(self, left: float, right: float) -> Planar:
        curvature = self._car.steered_curvature(self._steering[0][0].position, self._steering[1][0].position)
        return self._car.motion(left, right, curvature)

    def _joints(self, names: tuple[str, ...]) -> list[Joint]:
        return [self.model.joint(name) for name in names]

    def _check_geometry(self) -> None:
        left, right = (measure_wheel(side[0]) for side in self._wheels)
        checked_separation(self, self.settings.wheel_separation, left, right)
        checked_radius(self, self.settings.wheel_radius, left, right)
        hub = self._steering[0][0].child
        spinning = [each for each in self.model.joints.values() if each.type in ("revolute", "continuous")]
        front = [joint for joint in spinning if joint.parent is hub]
        rear = [joint for joint in self._wheels[0] if joint not in front]
        if front and rear and len(self._steering[0]) == 1:
            checked_wheelbase(self, self.settings.wheel_base, measure_wheel(front[0]), measure_wheel(rear[0]))
