"""What the controllers of wheeled bases share: velocity commands, their limits and timeouts, and odometry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isnan
from typing import Any, ClassVar

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Pose
from bandstand.messages import Odometry, TFMessage, Twist, TwistStamped, Vector3
from bandstand.physics.commands import Profile
from bandstand.plugins.control.odometry import RECKONING_RATE, Encoders, Motion, OdometryWriter, Reckoning
from bandstand.plugins.control.ramps import AT_REST, RampLimits, ramp, timed_out
from bandstand.plugins.control.vehicle_kinematics import Planar
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.plugins.ros2_control.hardware import Servo
from bandstand.plugins.ros2_control.releases import defaults_of
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class LimitSettings:
    """The limits on one of a base's speeds and its derivatives, in metres or radians, and seconds."""

    has_velocity_limits: bool = setting(True, doc="False switches the limits off.")
    has_acceleration_limits: bool = setting(True, doc="Likewise.")
    has_jerk_limits: bool = setting(True, doc="Likewise.")
    max_velocity: float = setting(inf, at_least=0)
    min_velocity: float | None = setting(None, doc="Each least value is by default minus the greatest.")
    max_acceleration: float = setting(inf, at_least=0)
    min_acceleration: float | None = setting(None, at_most=0)
    max_deceleration: float | None = setting(None, doc="Going forwards.")
    max_acceleration_reverse: float | None = setting(None, doc="Gaining speed backwards.")
    max_deceleration_reverse: float | None = setting(None, doc="Losing speed backwards.")
    max_jerk: float = setting(inf, at_least=0)
    min_jerk: float | None = setting(None, at_most=0)

    def limits(self, direction: float) -> RampLimits:
        """Return those that hold while it moves in a direction. Zero acceleration or jerk stands for no limit."""
        most = self.max_acceleration or inf
        least = -abs(self.max_deceleration or self.min_acceleration or most)
        if direction < 0:
            braking = self.max_deceleration_reverse or self.max_deceleration or most
            least, most = -abs(self.max_acceleration_reverse or self.min_acceleration or most), abs(braking)
        slowest, jerk = -self.max_velocity if self.min_velocity is None else self.min_velocity, self.max_jerk or inf
        return RampLimits(
            velocity=(slowest, self.max_velocity) if self.has_velocity_limits else (-inf, inf),
            acceleration=(least, most) if self.has_acceleration_limits else (-inf, inf),
            jerk=(self.min_jerk or -jerk, jerk) if self.has_jerk_limits else (-inf, inf),
        )

    def plan(self, previous: Profile, now: float, target: float, deadline: float) -> Profile:
        """Ramp to a speed, and at a deadline to rest. Each side of a reversal has its own limits."""
        speed = previous.at(now)
        first, second = self.limits(speed or target), self.limits(target or speed)
        plan = ramp(previous, now, target if first == second else 0.0, first)
        if first != second:
            onward = ramp(plan, plan.starts[-1], target, second)
            plan = Profile(plan.starts[:-1] + onward.starts, plan.pieces[:-1] + onward.pieces)
        return timed_out(plan, deadline, self.limits(plan.at(deadline))) if deadline < inf else plan


@dataclass(frozen=True, kw_only=True)
class MobileSettings(ControllerSettings):
    odom_frame_id: str = setting("odom", doc="The frame that the odometry is in.")
    base_frame_id: str = setting("base_link", doc="The frame that moves with the base.")
    tf_frame_prefix_enable: bool = setting(True, doc="Whether `tf_frame_prefix` is used.")
    tf_frame_prefix: str = setting("", doc="Put before both frames. A `~` is the namespace.")
    enable_odom_tf: bool = setting(True, doc="Whether the odometry's transform is published.")
    open_loop: bool = setting(False, doc="Whether odometry follows the commands, not the wheels.")
    publish_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Of odometry. Zero is the manager's rate.")
    publish_limited_velocity: bool = setting(
        False, tag=("publish_cmd", "publish_limited_velocity"), doc="Whether `~/cmd_vel_out` is published."
    )
    pose_covariance_diagonal: tuple[float, ...] = setting((0.0,) * 6, doc="Six variances.")
    twist_covariance_diagonal: tuple[float, ...] = setting((0.0,) * 6, doc="Likewise.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "use_stamped_vel": NoEffect("Both `Twist` and `TwistStamped` drive."),
        "position_feedback": NoEffect("Simulated positions and velocities agree."),
        "wheels_per_side": NoEffect("The joints that are named are counted."),
        "velocity_rolling_window_size": NoEffect("The odometry's velocity is not smoothed.", only=("1", "2", "10")),
    }


@dataclass(slots=True)
class MobileBaseState:
    """A base's odometry, its last command, and the speeds that are planned from that command."""

    reckoning: Reckoning
    reckoned_at: float
    plans: tuple[Profile, ...] = (AT_REST,) * 3
    """The speeds forwards, sideways and round."""
    command: Planar = Planar()  # noqa: RUF009
    deadline: float = inf
    spin: Profile = AT_REST
    """Of a tricycle's wheel."""
    waiting: bool = False
    """Whether the wheels are slowed until the steering arrives."""


class MobileController(Controller):
    """The base of controllers that turn a `Twist` into wheel speeds, and publish odometry.

    A subclass sets `wheels` and `timeout` in `configure`, and gives its kinematics in `motion` and `actuate`.
    """

    command_topic: ClassVar[str] = "reference"
    odometry_topic: ClassVar[str] = "odometry"
    own_tf_topic: ClassVar[str] = "tf_odometry"
    limited: ClassVar[tuple[str, ...]] = ("linear.x", "angular.z")
    reference_names: ClassVar[tuple[str, ...]] = ("linear/velocity", "angular/velocity")
    """By which another controller may command it, in the order of `limited`."""
    has_limit_switches: ClassVar[bool] = False
    """Whether the real controller has ``has_velocity_limits`` and its like, whose default depends on the release."""
    chainable = True
    wheels: Sequence[Servo]
    timeout: float

    def motion(self, *wheels: float) -> Planar:
        """Return the base's velocity from its wheels', or its displacement from theirs."""
        raise NotImplementedError

    def actuate(self) -> None:
        """Command the joints to follow `state.plans`."""
        raise NotImplementedError

    def frame_prefix(self) -> str:
        """Return what goes before the odometry's frame names. A ``~`` stands for the namespace."""
        return str(self.settings.tf_frame_prefix)

    def configure(self) -> None:
        self.limits = [
            self._read_limits(axis) if axis in self.limited else LimitSettings()
            for axis in ("linear.x", "linear.y", "angular.z")
        ]
        super().configure()
        self.references = list(self.reference_names)
        for name in ("pose_covariance_diagonal", "twist_covariance_diagonal"):
            if len(getattr(self.settings, name)) != 6:
                raise InputError(
                    f"{name!r} of {self.name!r} needs six numbers.", self.parameters.values[name][0].source
                )

    def connect(self) -> None:
        settings = self.settings
        self._encoders = Encoders([wheel.joint for wheel in self.wheels], self.motion)
        prefix = self.frame_prefix().replace("~", self.manager.namespace).strip("/")
        prefix = f"{prefix}/" if prefix and settings.tf_frame_prefix_enable else ""
        frames = prefix + settings.odom_frame_id, prefix + settings.base_frame_id
        writer = OdometryWriter(
            self.manager, *frames, settings.pose_covariance_diagonal, settings.twist_covariance_diagonal
        )
        topics = {
            self.manager.resolve(self.topic(name)): name
            for name in (f"{self.command_topic}_unstamped", self.command_topic)
        }
        for name in topics.values():
            self.subscribe(name, Twist, self._on_twist)
        self.every(RECKONING_RATE, self._tick)
        rate = settings.publish_rate
        self.provide(self.topic(self.odometry_topic), Odometry, lambda: writer.odometry(*self.odometry()), rate)
        if settings.enable_odom_tf:
            topic = self.topic(self.own_tf_topic) if self.own_tf_topic else self.common_topic("/tf")
            self.provide(topic, TFMessage, lambda: writer.transform(self.odometry()[0]), rate)
        if settings.publish_limited_velocity:
            self.provide(
                self.topic("cmd_vel_out"), TwistStamped, lambda: TwistStamped(self.manager.header(), self.twist()), rate
            )

    def activate(self) -> None:
        self.state = MobileBaseState(self._encoders.begin(), self.sim.time)
        self.actuate()

    def change_mode(self) -> None:
        """Come to rest, and keep the odometry."""
        self._drive(Planar(), inf)

    @property
    def is_sampled(self) -> bool:
        return self.chained

    def update(self, period: float) -> None:
        """Follow the references that a preceding controller writes. They never time out, as it renews them."""
        forwards, *sideways, turn_rate = speeds = [self.reference(name) for name in self.references]
        command = Planar(forwards, sum(sideways), turn_rate)
        if not any(map(isnan, speeds)) and command != self.state.command:
            self._drive(command, inf)

    def odometry(self) -> Motion:
        """Return the base's pose in the odometry frame, and its velocity in its own frame."""
        if not self.settings.open_loop:
            return self._encoders.read(self.state.reckoning)
        x, y, yaw = self._commanded_pose()
        return Pose.from_xyz_rpy(x, y, yaw=yaw), self.commanded(self.sim.time)

    def commanded(self, time: float) -> Planar:
        """Return the limited command at a time in seconds: forwards and sideways in m/s, and round in rad/s."""
        return Planar(*[plan.at(time) for plan in self.state.plans])

    def twist(self) -> Twist:
        """Return the limited command of this moment as a message."""
        x, y, yaw = self.commanded(self.sim.time)
        return Twist(Vector3(x, y), Vector3(z=yaw))

    def reset_odometry(self) -> None:
        """Make the base's present pose the odometry's origin, if the controller is active."""
        if self.active:
            self.state = replace(self.state, reckoning=self._encoders.begin(), reckoned_at=self.sim.time)

    def _read_limits(self, axis: str) -> LimitSettings:
        own = self.parameters.take(axis)
        defaults = defaults_of(self.manager.release, LimitSettings) if self.has_limit_switches else {}
        for quantity in ("velocity", "acceleration", "jerk"):
            switch, given = f"has_{quantity}_limits", own.values.get(f"max_{quantity}")
            if given and switch in defaults and switch not in own.values:
                message = f"before Jazzy, '{axis}.max_{quantity}' holds only with '{switch}: true'."
                self.findings.ignored(given[0].source, message, "none")
        return own.read(LimitSettings, self.findings, defaults)

    def _commanded_pose(self) -> Planar:
        since, now = self.state.reckoned_at, self.sim.time
        pose: Planar = self.state.reckoning.pose
        return pose.moved(*[speed * (now - since) for speed in self.commanded((since + now) / 2)])

    def _reckon(self) -> None:
        if self.settings.open_loop:
            self.state.reckoning.pose, self.state.reckoned_at = self._commanded_pose(), self.sim.time
        else:
            self._encoders.integrate(self.state.reckoning)

    def _tick(self) -> None:
        self._reckon()
        if self.state.waiting:
            self.actuate()

    def _on_twist(self, twist: Any) -> None:
        sideways = twist.linear.y if "linear.y" in self.limited else 0.0
        self._drive(Planar(twist.linear.x, sideways, twist.angular.z), self.sim.time + self.timeout)

    def _drive(self, command: Planar, deadline: float) -> None:
        self._reckon()
        state, now = self.state, self.sim.time
        state.command, state.deadline = command, deadline
        axes = zip(self.limits, state.plans, state.command, strict=True)
        state.plans = tuple(limits.plan(plan, now, target, state.deadline) for limits, plan, target in axes)
        self.actuate()
