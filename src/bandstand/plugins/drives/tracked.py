"""The drives of vehicles on tracks."""

from dataclasses import dataclass
from math import inf

from bandstand.core.bus import Publisher
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Converted, Meaning, NoEffect, same, setting
from bandstand.geometry.pose import Pose, Vector
from bandstand.messages import Float64, Twist, Vector3
from bandstand.plugins.control.odometry import Motion, planar_pose
from bandstand.plugins.control.ramps import RampLimits
from bandstand.plugins.control.vehicle_kinematics import Differential, Planar
from bandstand.plugins.drives import base
from bandstand.plugins.drives.speed_limits import MotionLimits
from bandstand.plugins.drives.track import Belt, track_topic
from bandstand.plugins.drives.wheels import measure_wheel
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError

_STRAIGHT = (inf, inf, inf)


@dataclass(frozen=True, kw_only=True)
class TrackElement:
    """A ``<left_track>`` or ``<right_track>`` element."""

    link: str = setting(doc="A link with a track controller.")
    velocity_topic: str = setting("", doc="That controller's, if it is not the default.")
    center_of_rotation_topic: str = setting("", doc="Likewise.")


@dataclass(frozen=True, kw_only=True)
class TrackedSettings(base.DriveSettings):
    left_track: tuple[TrackElement, ...] = setting((), doc="A track on the left, to send commands to. It may repeat.")
    right_track: tuple[TrackElement, ...] = setting((), doc="Likewise on the right.")
    left_link: tuple[str, ...] = setting((), doc="A link on the left, whose surface it moves itself.")
    right_link: tuple[str, ...] = setting((), doc="Likewise on the right.")
    left_flipper: tuple[str, ...] = setting((), doc="One more such link. It may repeat.")
    right_flipper: tuple[str, ...] = setting((), doc="Likewise on the right.")
    left_joint: tuple[str, ...] = setting((), doc="The joint of a wheel that stands for part of a track.")
    right_joint: tuple[str, ...] = setting((), doc="Likewise on the right.")
    default_wheel_radius: float = setting(0.5, unit="m", above=0, doc="For such a wheel whose collisions show none.")
    body_link: str = setting("", doc="The link whose motion is commanded. By default, the canonical one.")
    tracks_separation: float = setting(1.0, unit="m", above=0, doc="Between the tracks' centres.")
    steering_efficiency: float = setting(0.5, above=0, doc="The share of the tracks' difference that turns it.")
    steering_efficiency_topic: str = setting("", doc="Where a `Float64` changes that.")
    linear_velocity: MotionLimits = setting(MotionLimits(), doc="The limits on its speed.")
    angular_velocity: MotionLimits = setting(MotionLimits(), doc="The limits on its turn rate.")
    max_track_speed: float = setting(inf, unit="m/s", at_least=0, doc="Of each track, either way.")
    track_mu: float | None = setting(None, at_least=0, doc="The tracks' `mu`, in place of their own.")
    track_mu2: float | None = setting(None, at_least=0, doc="Likewise.")


def _either_way(most: float) -> MotionLimits:
    return MotionLimits(min_velocity=-abs(most), max_velocity=abs(most))


def _classic_topic(namespace: str) -> str:
    return f"/gazebo{'' if namespace.startswith('/') else '/{world}/'}{namespace}/cmd_vel_twist"


_CLASSIC: dict[str, Meaning] = {
    **same("steering_efficiency", "tracks_separation", "track_mu", "track_mu2"),
    "max_linear_speed": "max_track_speed",
    "max_angular_speed": Converted("angular_velocity", _either_way, "The greatest turn rate.", read_as=float),
    "robot_namespace": Converted(
        "topic", _classic_topic, "In place of the model's name, and with a leading `/` of the world's too."
    ),
    **base.OURS,
}
_CLASSIC_DEFAULTS = {
    "topic": _classic_topic("{model}"),
    "clockwise": True,
    "tracks_separation": 0.4,
    "max_track_speed": 1.0,
    "angular_velocity": _either_way(1.0),
    **base.NO_ODOMETRY,
}


@dataclass(slots=True)
class TrackedState(base.DriveState):
    """A drive's state, with what is needed to reckon the pose from the tracks' commands."""

    efficiency: float = 0.5
    velocity: Planar | None = None
    """What the tracks were last told to give."""
    since: float = 0.0
    """The time up to which the pose is reckoned."""


class TrackedVehicle(base.Drive):
    """Steers by its tracks: speed = v ∓ ω × separation / (2 × efficiency), along circles about the turn's centre."""

    Settings = TrackedSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-tracked-vehicle-system",
            {
                **same("left_track", "right_track", "body_link", "tracks_separation", "steering_efficiency"),
                **same("steering_efficiency_topic", "linear_velocity", "angular_velocity"),
                "tracks_height": NoEffect("Odometry counts the tracks' travel, whatever their height."),
                "debug": NoEffect("No markers are drawn.", only=("0", "false")),
                **base.GZ_DRIVE,
            },
            {**base.GZ_DEFAULTS, "base_frame": "", "steering_efficiency_topic": "/model/{model}/steering_efficiency"},
            name="TrackedVehicle",
        ),
        Spelling(
            "Classic",
            "libSimpleTrackedVehiclePlugin.so",
            {
                **same("left_flipper", "right_flipper"),
                "body": "body_link",
                "left_track": "left_link",
                "right_track": "right_link",
                "collide_without_contact_bitmask": NoEffect("It serves Gazebo's own search for the tracks' contacts."),
                **_CLASSIC,
            },
            _CLASSIC_DEFAULTS,
        ),
        Spelling(
            "Classic",
            "libWheelTrackedVehiclePlugin.so",
            {**same("left_joint", "right_joint", "default_wheel_radius"), **_CLASSIC},
            _CLASSIC_DEFAULTS,
        ),
    )
    settings: TrackedSettings
    state: TrackedState

    def setup(self) -> None:
        settings, model = self.settings, self.model
        self._body = model.link(settings.body_link or self.expand("{link}"))
        self._tracks = [list(map(self._publishers, side)) for side in (settings.left_track, settings.right_track)]
        sides = settings.left_link + settings.left_flipper, settings.right_link + settings.right_flipper
        self._belts = [[Belt(self, model.link(name)) for name in side] for side in sides]
        self._wheels = [
            [(joint, measure_wheel(joint).radius or settings.default_wheel_radius) for joint in map(model.joint, side)]
            for side in (settings.left_joint, settings.right_joint)
        ]
        if not all(self._tracks[side] or self._belts[side] or self._wheels[side] for side in (0, 1)):
            raise InputError("it needs a track on each side, such as a <left_track> and a <right_track>.")
        friction = {"mu": settings.track_mu, "mu2": settings.track_mu2}
        if friction := {name: value for name, value in friction.items() if value is not None}:
            links = [belt.link for side in self._belts for belt in side]
            for link in (*links, *(joint.child for side in self._wheels for joint, _ in side if joint.child)):
                link.set_surface(collision=None, **friction)
        self._limits: tuple[RampLimits, RampLimits] = (
            settings.linear_velocity.limits(),
            settings.angular_velocity.limits(),
        )
        if settings.steering_efficiency_topic:
            self.subscribe(settings.steering_efficiency_topic, Float64, self._on_efficiency)
        self.every(polling_rate(self), self._follow)
        self.connect(reckon=self._reckon)
        if settings.clockwise and settings.topic.endswith("/cmd_vel_twist"):  # Classic's other topic, for a pose
            self.subscribe(settings.topic.removesuffix("_twist"), Twist, self._on_twist)

    @property
    def base_frame(self) -> str:
        return self.settings.base_frame or f"{{model}}/{self.settings.body_link or '{link}'}"

    def start(self) -> None:
        efficiency = self.settings.steering_efficiency
        self.state = TrackedState(self._encoders.begin(), efficiency=efficiency, since=self.sim.time)
        self.drive(0.0, 0.0, 0.0)

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        most = self.settings.max_track_speed
        self.plan((min(max(forward, -most), most), turn), self._limits)
        self._follow(always=True)

    def _on_efficiency(self, efficiency: Float64) -> None:
        if efficiency.data <= 0:
            raise InputError(f"the steering efficiency of {self.name} must be above 0, not {efficiency.data:g}.")
        self.state.efficiency = efficiency.data
        self._follow(always=True)

    def _follow(self, *, always: bool = False) -> None:
        state, now, most = self.state, self.sim.time, self.settings.max_track_speed
        state.reckoning.pose, state.since = self._pose(), now
        state.reckoning.pieces += 1
        velocity = Planar(state.plans[0].at(now), 0.0, state.plans[1].at(now))
        if velocity == state.velocity and not always:
            return
        state.velocity, centre = velocity, self._centre(velocity)
        speeds = Differential(self.settings.tracks_separation / state.efficiency, 1, 1).wheels(velocity.x, velocity.yaw)
        for side, speed in enumerate(min(max(each, -most), most) for each in speeds):
            for speed_publisher, centre_publisher in self._tracks[side]:
                speed_publisher.publish(Float64(speed))
                centre_publisher.publish(Vector3(*centre))
            for belt in self._belts[side]:
                belt.run(speed, belt.seen(centre))
            for joint, radius in self._wheels[side]:
                joint.command(velocity=speed / radius)

    def _centre(self, velocity: Planar) -> Vector:
        if abs(velocity.yaw) < 1e-6:
            return _STRAIGHT
        return (self._body.pose @ Pose((0.0, velocity.x / velocity.yaw, 0.0))).xyz

    def _pose(self) -> Planar:
        state, elapsed = self.state, self.sim.time - self.state.since
        forward, _, turn = state.velocity or Planar()
        return state.reckoning.pose.moved(*self.drifted(forward * elapsed, 0.0, turn * elapsed, state.reckoning.pieces))

    def _reckon(self) -> Motion:
        (x, y, yaw), velocity = self._pose(), self.state.velocity or Planar()
        return planar_pose(x, y, yaw), Planar(*self.drifted(*velocity, None))

    def _publishers(self, track: TrackElement) -> tuple[Publisher, Publisher]:
        self.model.link(track.link)
        speed = track.velocity_topic or track_topic(track.link, "track_cmd_vel")
        centre = track.center_of_rotation_topic or track_topic(track.link, "track_cmd_center_of_rotation")
        return self.advertise(speed, Float64), self.advertise(centre, Vector3)
