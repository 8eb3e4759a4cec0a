"""The GNSS receiver, SDF's ``navsat``."""

from dataclasses import dataclass
from functools import partial
from math import degrees, isclose, nan, pi
from typing import NamedTuple

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Pose, Vector, rotate
from bandstand.messages import Vector3, Vector3Stamped
from bandstand.messages.sensor_msgs.environment import NavSatFix, NavSatStatus
from bandstand.scene.geodesy import geodetic
from bandstand.scene.world import Location
from bandstand.sensors import gnss_multipath
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.sensors.noise.parameters import ErrorSettings
from bandstand.sensors.ray_casting import looking_past

_METRES_A_DEGREE = 111_000


def _tags(path: str) -> tuple[str, str]:
    return f"gps/{path}/noise", f"navsat/{path}/noise"


@dataclass(frozen=True, kw_only=True)
class NavSatSettings(SensorSettings):
    horizontal: Noise = setting(QUIET, tag=_tags("position_sensing/horizontal"), unit="m")
    vertical: Noise = setting(QUIET, tag=_tags("position_sensing/vertical"), unit="m")
    horizontal_velocity: Noise = setting(QUIET, tag=_tags("velocity_sensing/horizontal"), unit="m/s")
    vertical_velocity: Noise = setting(QUIET, tag=_tags("velocity_sensing/vertical"), unit="m/s")


@dataclass(frozen=True, kw_only=True)
class NavSatErrors(ErrorSettings):
    """The errors that come from what stands round the antenna."""

    needs_sky: bool = setting(False, doc="Whether it loses its fix when it sees fewer than four satellites.")
    multipath: float = setting(0.0, at_least=0, at_most=1, doc="The amplitude of an echo from a wall, such as 0.3.")
    multipath_period: float = setting(60.0, unit="s", above=0, doc="About how long an echo takes to fade and return.")


class _Fix(NamedTuple):
    position: Vector
    """Latitude, longitude and altitude."""
    velocity: Vector
    variances: Array


class NavSat(SensorPlugin):
    """Latitude, longitude and altitude by the world's `<spherical_coordinates>`, and velocity east, north and up."""

    types = ("navsat", "gps")
    default_topic, classic_topic = "navsat", ""
    channels = tuple(f"{part}.{axis}" for part in ("position", "velocity") for axis in ("east", "north", "up"))
    Settings = NavSatSettings
    Errors = NavSatErrors
    spellings = (Spelling("ROS 2", "libgazebo_ros_gps_sensor.so", {"frame_name": "frame_id"}),)
    settings: NavSatSettings
    error_settings: NavSatErrors

    def described_noises(self) -> dict[str, Noise]:
        settings = self.settings
        position = (settings.horizontal, settings.horizontal, settings.vertical)
        velocity = (settings.horizontal_velocity, settings.horizontal_velocity, settings.vertical_velocity)
        return dict(zip(self.channels, position + velocity, strict=True))

    def setup(self) -> None:
        self._map_from_world = Pose.from_xyz_rpy(yaw=self._heading())
        self._fix = self.once_a_moment(self._solve)
        for outlet in self.outlets:
            velocity_topic = "~/vel" if outlet.dialect == "ROS 2" else f"{outlet.settings.topic}/velocity"
            self.output(outlet, NavSatFix, partial(self.measure, outlet.frame_id))
            self.output(outlet, Vector3Stamped, partial(self._velocity, outlet.frame_id), velocity_topic)
        if self.outlets[0].dialect == "gz-sim" and 0 < (stddev := self.settings.horizontal.stddev) < 1e-3:
            self.findings.approximated(
                self.source,
                f"{self.name} has {stddev:g} m of horizontal noise, as SDFormat specifies. gz-sim takes that for "
                f"degrees; for as much noise as it gives, write {stddev * _METRES_A_DEGREE:.3g}.",
            )

    @property
    def _origin(self) -> Location:
        return self.world.location or Location()

    def _heading(self) -> float:
        heading = self._origin.heading
        if self.outlets[0].dialect != "gz-sim" and isclose(abs(degrees(heading)), 180, abs_tol=0.1):
            self.findings.repaired(
                self.source,
                f"{self.name} takes <heading_deg> of 180 for the usual cure of Gazebo Classic's reversed east and "
                "north, so x is east, as it was there. It is not needed here.",
                impact="minor",
            )
            return 0.0
        return heading

    def measure(self, frame_id: str) -> NavSatFix:
        if (fix := self._fix()) is None:
            status = NavSatStatus(NavSatStatus.STATUS_NO_FIX, NavSatStatus.SERVICE_GPS)
            return NavSatFix(self.header(frame_id), status, nan, nan, nan)
        status, covariance = NavSatStatus(NavSatStatus.STATUS_FIX, NavSatStatus.SERVICE_GPS), np.diag(fix.variances)
        known = NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN
        return NavSatFix(self.header(frame_id), status, *fix.position, covariance.ravel(), known)

    def _velocity(self, frame_id: str) -> Vector3Stamped | None:
        fix = self._fix()
        return None if fix is None else Vector3Stamped(self.header(frame_id), Vector3(*fix.velocity))

    def _solve(self) -> _Fix | None:
        motion, turn = self.frame.motion(), self._map_from_world.wxyz
        if (echoes := self._reception(motion.position)) is None:
            return None
        position = (rotate(turn, motion.position) + echoes[0]).tolist()
        velocity = rotate(turn, rotate(motion.quaternion, motion.linear_velocity))
        east, north, up, vx, vy, vz = self.spoil(*position, *velocity)
        variances = echoes[1] + [self.noises[channel].variance() for channel in self.channels[:3]]
        return _Fix(geodetic(self._origin, east, north, up), (vx, vy, vz), variances)

    def _reception(self, position: Vector) -> tuple[Array, Array] | None:
        """Return what echoes add to the position and to its variance, or None if there is no fix."""
        errors, clean = self.error_settings, (np.zeros(3), np.zeros(3))
        if not (errors.needs_sky or errors.multipath):
            return clean
        antenna = Pose(position, self._map_from_world.inverse().wxyz)
        with looking_past(self.sim, self.frame) as caster:
            seen = gnss_multipath.visible(caster, antenna)
            if len(seen) < gnss_multipath.FEWEST:
                return None if errors.needs_sky else clean
            if not errors.multipath:
                return clean
            delays = gnss_multipath.echo_delays(caster, antenna, gnss_multipath.SKY[seen])
        first, rate = self.random("echoes").random((2, gnss_multipath.COUNT))[:, seen]
        phases = 2 * pi * (first + (0.5 + rate) * self.sim.time / errors.multipath_period)
        return gnss_multipath.multipath(gnss_multipath.SKY[seen], delays, errors.multipath, phases)
