"""The base class of drives: a `Twist` that times out, a switch, and odometry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, Literal

from bandstand.core.handles.joint import Joint
from bandstand.formats.settings import Converted, Meaning, same, setting
from bandstand.messages import Bool, JointState, Odometry, TFMessage, Twist
from bandstand.physics.commands import Profile
from bandstand.plugins.control.odometry import RECKONING_RATE, Encoders, Motion, OdometryWriter, Reckoning, true_motion
from bandstand.plugins.control.ramps import AT_REST, RampLimits, ramp, timed_out
from bandstand.plugins.control.vehicle_kinematics import Planar
from bandstand.plugins.polling import polling_rate
from bandstand.plugins.publishers.joint_states import joint_state, joint_transforms
from bandstand.sensors.instrument import ERRORS, InstrumentSettings
from bandstand.sensors.odometry_drift import Odometer, OdometryErrors
from bandstand.support.errors import InputError

_NO_ERRORS = OdometryErrors()
_UNKNOWN = 1e12
"""The variance that says that a planar vehicle knows nothing of its height, roll and pitch."""


@dataclass(frozen=True, kw_only=True)
class DriveSettings(InstrumentSettings):
    topic: str = setting("cmd_vel", doc="Where it takes a `Twist`.")
    enable_topic: str = setting("", doc="Where a false `Bool` stops it and makes it deaf, until a true one.")
    timeout: float = setting(0.0, unit="s", at_least=0, doc="It stops this long after a command. Zero is never.")
    odometry_topic: str = setting("odom", doc="Where odometry is published.")
    tf_topic: str = setting("/tf", doc="Where the same pose is published as a transform.")
    odometry_frame: str = setting("odom", doc="The frame that the pose is in.")
    base_frame: str = setting("base_footprint", doc="The frame that moves with the vehicle.")
    rate: float = setting(50.0, unit="Hz", at_least=0, doc="Of odometry and transforms. Zero is every step.")
    odometry_source: Literal["encoder", "world"] = setting(
        "encoder", doc="Dead reckoning from where it starts, or the model's true pose in the world."
    )
    publish_odometry: bool = setting(True, doc="Whether odometry is published.")
    publish_tf: bool = setting(True, doc="Whether its transform is published.")
    publish_wheel_tf: bool = setting(False, doc="Whether the wheels' transforms are published.")
    publish_joint_states: bool = setting(False, doc="Whether the wheels are published on `joint_states`.")
    covariances: Literal["none", "pose", "both"] = setting(
        "both", doc="Whether the odometry has covariances for its pose, and also for its velocity."
    )
    clockwise: bool = setting(False, doc="Whether a positive `angular.z` turns it clockwise.")
    covariance_x: float = setting(1e-5, unit="m²", at_least=0, doc="Reported with the odometry.")
    covariance_y: float = setting(1e-5, unit="m²", at_least=0, doc="Likewise.")
    covariance_yaw: float = setting(1e-3, unit="rad²", at_least=0, doc="Likewise.")


def _source(word: str) -> str:
    sources = {"0": "encoder", "1": "world", "encoder": "encoder", "world": "world"}
    if word not in sources:
        raise InputError(f"it must be encoder (0) or world (1), not {word!r}.")
    return sources[word]


SOURCE = Converted("odometry_source", _source, "`encoder` or 0, `world` or 1.", read_as=str)
TIMEOUT = Converted("timeout", lambda seconds: max(seconds, 0.0), "A negative one is never.")
OURS: dict[str, Meaning] = {"bandstand:timeout": "timeout", **ERRORS}
"""What every drive takes here, and none in Gazebo."""
COVARIANCES = same("covariance_x", "covariance_y", "covariance_yaw")

GZ_DRIVE: dict[str, Meaning] = {
    **same("topic", "tf_topic"),
    "odom_topic": "odometry_topic",
    "odom_publish_frequency": "rate",
    "frame_id": "odometry_frame",
    "child_frame_id": "base_frame",
    **OURS,
}
GZ_DEFAULTS = {
    "topic": "/model/{model}/cmd_vel",
    "odometry_topic": "/model/{model}/odometry",
    "tf_topic": "/model/{model}/tf",
    "odometry_frame": "{model}/odom",
    "base_frame": "{model}/{link}",
    "covariances": "none",
}
ROS_2_DRIVE: dict[str, Meaning] = {
    "update_rate": "rate",
    "odometry_frame": "odometry_frame",
    "robot_base_frame": "base_frame",
    "publish_odom": "publish_odometry",
    "publish_odom_tf": "publish_tf",
    **COVARIANCES,
    **OURS,
}
ROS_1_DRIVE: dict[str, Meaning] = {
    "commandTopic": "topic",
    "updateRate": "rate",
    "odometryTopic": "odometry_topic",
    "odometryFrame": "odometry_frame",
    "robotBaseFrame": "base_frame",
    **OURS,
}
ROS_DEFAULTS = {"rate": 100.0, "odometry_source": "world"}
POSE_COVARIANCE = {"covariances": "pose"}
NO_ODOMETRY = {"publish_odometry": False, "publish_tf": False}


@dataclass(slots=True)
class DriveState:
    """What a snapshot keeps of a drive."""

    reckoning: Reckoning
    plans: tuple[Profile, ...] = ()
    """How each quantity that has limits is changing."""
    enabled: bool = True


class Drive(Odometer):
    """A subclass finds its joints in `setup` and calls `connect`. It then gets each command in `drive`."""

    settings: Any
    state: DriveState
    frames_named_for_joints: ClassVar[bool] = False
    """Whether each wheel's transform has its joint's name, and not its link's."""
    _encoders = Encoders((), Planar)
    _faultless: object = None
    """Error settings that were found to hold no errors, which spares the arithmetic of drift."""

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        """Move at a velocity in the vehicle's frame, in m/s, and turn anticlockwise at a rate in rad/s."""
        raise NotImplementedError

    def drifted(
        self, forward: float, sideways: float, turn: float, index: int | None = None
    ) -> tuple[float, float, float]:
        if self.error_settings is self._faultless:
            return forward, sideways, turn
        if self.error_settings == _NO_ERRORS:
            self._faultless = self.error_settings
        return super().drifted(forward, sideways, turn, index)

    def sample_rate(self) -> float:
        return polling_rate(self, self.settings.rate)

    def connect(
        self,
        encoders: Encoders | None = None,
        joints: Sequence[Joint] = (),
        topic: str = "",
        reckon: Callable[[], Motion] | None = None,
    ) -> None:
        """Take commands, and publish the state of some joints, and odometry by `encoders` or else by `reckon`."""
        settings: DriveSettings = self.settings
        self._encoders = encoders or self._encoders
        self.subscribe(topic or settings.topic, Twist, self._on_twist)
        if settings.enable_topic:
            self.subscribe(settings.enable_topic, Bool, self._on_enable)
        if settings.odometry_source == "world":
            self.publish_odometry(lambda: true_motion(self.model))
        elif reckon:
            self.publish_odometry(reckon)
        elif settings.publish_odometry or settings.publish_tf:
            self.every(self.reckoning_rate, lambda: self._encoders.integrate(self.state.reckoning))
            self.publish_odometry(lambda: self._encoders.read(self.state.reckoning))
        if settings.publish_wheel_tf:
            transforms = joint_transforms(self, joints, named_for_joints=self.frames_named_for_joints)
            self.provide(settings.tf_topic, TFMessage, transforms, rate=settings.rate)
        if settings.publish_joint_states:
            self.provide("joint_states", JointState, joint_state(self, joints), rate=settings.rate)

    @property
    def reckoning_rate(self) -> float:
        """How often the encoders are integrated, in Hz."""
        return polling_rate(self, RECKONING_RATE)

    @property
    def base_frame(self) -> str:
        """The name of the frame that moves with the vehicle."""
        return str(self.settings.base_frame)

    def publish_odometry(self, motion: Callable[[], Motion]) -> None:
        """Publish what `motion` returns as odometry and as a transform, as far as the settings ask for them."""
        settings: DriveSettings = self.settings
        variances = (settings.covariance_x, settings.covariance_y, *[_UNKNOWN] * 3, settings.covariance_yaw)
        filled = {"none": (), "pose": (variances,), "both": (variances, variances)}[settings.covariances]
        writer = OdometryWriter(self, settings.odometry_frame, self.base_frame, *filled)
        if settings.publish_odometry:
            self.report(settings.odometry_topic, Odometry, lambda: writer.odometry(*motion()), rate=settings.rate)
        if settings.publish_tf:
            self.report(settings.tf_topic, TFMessage, lambda: writer.transform(motion()[0]), rate=settings.rate)

    def start(self) -> None:
        self.state = DriveState(self._encoders.begin())
        self.drive(0.0, 0.0, 0.0)

    def plan(self, targets: Sequence[float], limits: Sequence[RampLimits]) -> tuple[Profile, ...]:
        """Ramp each quantity from where it is to its target, and back to zero at the time-out."""
        now, timeout = self.sim.time, self.settings.timeout or inf
        changes = zip(self.state.plans or (AT_REST,) * len(targets), targets, limits, strict=True)
        self.state.plans = tuple(
            [timed_out(ramp(plan, now, target, limit), now + timeout, limit) for plan, target, limit in changes]
        )
        return self.state.plans

    def _on_twist(self, twist: Twist) -> None:
        if self.state.enabled:
            turn = -twist.angular.z if self.settings.clockwise else twist.angular.z
            self.drive(twist.linear.x, twist.linear.y, turn)

    def _on_enable(self, enable: Bool) -> None:
        self.state.enabled = enable.data
        if not enable.data:
            self.drive(0.0, 0.0, 0.0)
