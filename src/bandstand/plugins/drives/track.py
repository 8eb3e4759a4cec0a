"""A track or a conveyor: a link whose surface runs round it."""

from dataclasses import dataclass
from math import copysign, hypot, inf, isfinite

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose, Vector, rotate
from bandstand.messages import Float64, Odometry, Vector3
from bandstand.physics.commands import Profile
from bandstand.plugins.control.odometry import OdometryWriter
from bandstand.plugins.control.ramps import AT_REST, RampLimits, integral, ramp, timed_out
from bandstand.plugins.control.vehicle_kinematics import Planar
from bandstand.plugins.drives.speed_limits import MotionLimits
from bandstand.plugins.polling import polling_rate
from bandstand.scene.triangles import support
from bandstand.support.errors import InputError


def track_topic(link: str, name: str) -> str:
    """Return the default name of one of the topics of a link's track controller."""
    return f"/model/{{model}}/link/{link}/{name}"


class Belt:
    """Runs round the y axis of its frame. At a positive speed its top moves along x, and so does a vehicle on it."""

    def __init__(self, plugin: Plugin, link: Link, rpy: Vector = (0.0, 0.0, 0.0)) -> None:
        if not (collisions := link.description.collisions):
            raise InputError(f"link {link.name!r} has no collision, so it has no surface to move.")
        turned = Pose.from_xyz_rpy(0, 0, 0, *rpy)
        poses = [turned.inverse() @ each.pose for each in collisions]
        front, back = (
            max(
                sign * pose.xyz[0] + support(each.shape, sign * pose.rotation[0], each.source, plugin.findings)
                for each, pose in zip(collisions, poses, strict=True)
            )
            for sign in (1, -1)
        )
        _, y, z = np.mean([pose.xyz for pose in poses], axis=0)
        self.link, self._half_length = link, (front + back) / 2
        self._link_from_belt = turned @ Pose(((front - back) / 2, y, z))

    def seen(self, point: Vector) -> tuple[float, float] | None:
        """Return where a point in the world is, ahead and to the left. One at infinity is None."""
        if not all(map(isfinite, point)):
            return None
        ahead, left, _ = (self.link.pose @ self._link_from_belt).inverse().apply(point).tolist()
        return ahead, left

    def run(self, speed: float, centre: tuple[float, float] | None = None) -> None:
        """Set its speed. With a centre, its underside turns about that, and it is its ends that have the speed."""
        ahead, left, rate = 0.0, 0.0, 0.0
        if centre and centre[1]:
            ahead, left = centre
            rate = speed * copysign(1.0, left) / hypot(ahead, left, self._half_length)
            speed = rate * left
        turn, middle = self._link_from_belt.wxyz, self._link_from_belt.xyz
        angular = rotate(turn, (0.0, 0.0, -rate))
        linear = np.add(rotate(turn, (0.0, rate * ahead, 0.0)), np.cross(middle, angular))
        self.link.set_surface_velocity(linear, angular, belt=rotate(turn, (0.0, speed, 0.0)))


@dataclass(frozen=True, kw_only=True)
class TrackSettings(MotionLimits):
    link: str = setting(doc="The link whose surface moves.")
    track_orientation: Vector = setting((0.0, 0.0, 0.0), unit="rad", doc="Turns the link's axes so that x is ahead.")
    velocity_topic: str = setting("", doc="Where it takes a `Float64`: `/model/MODEL/link/LINK/track_cmd_vel`.")
    center_of_rotation_topic: str = setting(
        "", doc="Where it takes the `Vector3` in the world to turn about: `…/track_cmd_center_of_rotation`."
    )
    odometry_topic: str = setting("", doc="Where the belt's travel and speed are published: `…/odometry`.")
    odometry_publish_frequency: float = setting(50.0, unit="Hz", at_least=0, doc="Zero is every step.")
    max_command_age: float = setting(inf, unit="s", above=0, doc="It stops this long after a command.")
    debug: bool = setting(False, doc="It asks for markers, which are not drawn.")


@dataclass(slots=True)
class TrackState:
    """What a snapshot keeps of a track: its planned speed, its travel, and the centre of its turn."""

    plan: Profile = AT_REST
    travel: float = 0.0
    """Up to the start of the plan."""
    speed: float = 0.0
    centre: tuple[float, float] | None = None


class TrackController(Plugin):
    """Runs a link's surface at a speed, as that of a conveyor or of a vehicle's track."""

    Settings = TrackSettings
    spellings = (Spelling("gz-sim", "gz-sim-track-controller-system", name="TrackController"),)
    settings: TrackSettings
    state: TrackState

    def setup(self) -> None:
        settings, name = self.settings, self.settings.link
        self.state, self._limits = TrackState(), settings.limits()
        self._belt = Belt(self, self.model.link(name), settings.track_orientation)
        if settings.debug:
            self.findings.ignored(
                self.source, f"<debug> of {self.name} asks for markers, which are not drawn.", impact="appearance"
            )
        self.subscribe(settings.velocity_topic or track_topic(name, "track_cmd_vel"), Float64, self._on_speed)
        topic = settings.center_of_rotation_topic or track_topic(name, "track_cmd_center_of_rotation")
        self.subscribe(topic, Vector3, self._on_centre)
        if self._limits != RampLimits(velocity=self._limits.velocity) or isfinite(settings.max_command_age):
            self.every(polling_rate(self), self._follow)
        self._writer = OdometryWriter(self, "{model}/odom", f"{{model}}/{name}")
        topic = settings.odometry_topic or track_topic(name, "odometry")
        self.provide(topic, Odometry, self._odometry, rate=settings.odometry_publish_frequency)

    def _on_speed(self, speed: Float64) -> None:
        state, now = self.state, self.sim.time
        state.travel = self._travel()
        plan = ramp(state.plan, now, speed.data, self._limits)
        state.plan = timed_out(plan, now + self.settings.max_command_age, self._limits)
        self._follow()

    def _on_centre(self, centre: Vector3) -> None:
        self.state.centre = self._belt.seen(centre.xyz)
        self._belt.run(self.state.speed, self.state.centre)

    def _follow(self) -> None:
        state = self.state
        if (speed := state.plan.at(self.sim.time)) != state.speed:
            state.speed = speed
            self._belt.run(speed, state.centre)

    def _travel(self) -> float:
        return self.state.travel + integral(self.state.plan, self.state.plan.starts[0], self.sim.time)

    def _odometry(self) -> Odometry:
        return self._writer.odometry(Pose((self._travel(), 0, 0)), Planar(self.state.plan.at(self.sim.time)))
