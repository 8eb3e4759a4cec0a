"""The trajectory follower, which pushes a link from one waypoint to the next."""

from dataclasses import dataclass
from math import cos, radians, sin, tau

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Bool
from bandstand.support.errors import InputError

_CORNERS = 8
"""How many waypoints stand for a circle."""


@dataclass(frozen=True, kw_only=True)
class LineSettings:
    direction: float = setting(unit="rad", doc="From the link's own x axis.")
    length: float = setting(unit="m", doc="From where the link starts.")


@dataclass(frozen=True, kw_only=True)
class TrajectoryFollowerSettings:
    link_name: str = setting(doc="The link that it pushes, at its origin.")
    waypoints: tuple[tuple[float, float], ...] = setting(
        (), tag="waypoints/waypoint", unit="m", doc="An x and a y in the world. It may repeat."
    )
    radius: float | None = setting(
        None, tag="circle/radius", unit="m", doc="In place of waypoints, eight on a circle about where it starts."
    )
    line: LineSettings | None = setting(None, doc="In place of either, the two ends of a line.")
    loop: bool = setting(False, doc="Whether it goes on from the last waypoint to the first.")
    force: float = setting(60.0, unit="N", doc="Along the link's x, while the waypoint is ahead.")
    torque: float = setting(50.0, unit="N m", doc="About the link's z, while it is not.")
    range_tolerance: float = setting(0.5, unit="m", at_least=0, doc="Within which a waypoint is reached.")
    bearing_tolerance: float = setting(2.0, unit="°", at_least=0, doc="Within which a waypoint is ahead.")
    zero_vel_on_bearing_reached: bool = setting(False, doc="Whether its turn is stopped within half of that.")
    topic: str = setting("/model/{model}/trajectory_follower/pause", doc="Where a true `Bool` pauses it.")


class TrajectoryFollower(Plugin):
    """Turns a link towards each waypoint with a fixed torque, and pushes it there with a fixed force."""

    Settings = TrajectoryFollowerSettings
    spellings = (Spelling("gz-sim", "gz-sim-trajectory-follower-system", name="TrajectoryFollower"),)
    settings: TrajectoryFollowerSettings

    def setup(self) -> None:
        self._link = self.model.link(self.settings.link_name)
        self._waypoints = self._course()
        if self._link.static:
            self.findings.ignored(self.source, f"{self.name} cannot move a static model. Remove <static>.")
        self.subscribe(self.settings.topic, Bool, self._on_pause)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.guidance.kernels import Course, follow_course

        settings = self.settings
        moment = self._link.description.inertial.moments[2] if settings.zero_vel_on_bearing_reached else 0.0
        tolerances = settings.range_tolerance, radians(settings.bearing_tolerance)
        course = Course(settings.force, settings.torque, *tolerances, settings.loop, moment)
        self.set_effect("course", follow_course, links=[self._link], values=packed(course, self._waypoints))

    def _course(self) -> list[tuple[float, float]]:
        settings, start = self.settings, self._link.pose
        x, y, _ = start.xyz
        if settings.waypoints:
            return list(settings.waypoints)
        if (radius := settings.radius) is not None:
            angles = (tau * corner / _CORNERS for corner in range(_CORNERS))
            return [(x + radius * cos(angle), y + radius * sin(angle)) for angle in angles]
        if line := settings.line:
            end = start.apply((line.length * cos(line.direction), line.length * sin(line.direction), 0.0))
            return [(x, y), (end[0], end[1])]
        raise InputError("it needs <waypoints>, a <circle> or a <line>.")

    def _on_pause(self, message: Bool) -> None:
        from bandstand.plugins.guidance.kernels import PAUSED

        self.effect_values("course")[PAUSED] = message.data
