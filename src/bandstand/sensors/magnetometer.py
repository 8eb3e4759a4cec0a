"""The magnetometer."""

from dataclasses import dataclass, replace
from math import hypot

import numpy as np

from bandstand.formats.settings import read_settings, setting
from bandstand.geometry.pose import Pose, Vector, conjugate, rotate
from bandstand.messages import Vector3
from bandstand.messages.sensor_msgs.environment import MagneticField
from bandstand.scene.dialect import GZ_SIM_RELEASES, is_for_gz_sim, library_name
from bandstand.scene.geodesy import geodetic
from bandstand.scene.geomagnetism import earth_field
from bandstand.scene.world import Location
from bandstand.sensors.base import IDENTITY_MATRIX, Matrix, SensorPlugin, SensorSettings
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.sensors.noise.parameters import ErrorSettings

_GAUSS_A_TESLA = 1e4


@dataclass(frozen=True, kw_only=True)
class _SystemSettings:
    """What gz-sim's magnetometer system may hold."""

    use_units_gauss: bool = setting(True, doc="Whether readings are in gauss.")
    use_earth_frame_ned: bool = setting(True, doc="Whether the field's north, east and down lie along x, y and z.")


@dataclass(frozen=True, kw_only=True)
class MagnetometerSettings(SensorSettings):
    x: Noise = setting(
        QUIET, tag="magnetometer/x/noise", unit="T", doc="In gauss, if it reads gauss. So are the other two."
    )
    y: Noise = setting(QUIET, tag="magnetometer/y/noise", unit="T")
    z: Noise = setting(QUIET, tag="magnetometer/z/noise", unit="T")


@dataclass(frozen=True, kw_only=True)
class MagnetometerErrors(ErrorSettings):
    """The distortion of the field by what carries the sensor."""

    hard_iron: Vector = setting((0.0, 0.0, 0.0), unit="T", doc="The field of magnets that move with it.")
    soft_iron: Matrix = setting(IDENTITY_MATRIX, doc="The matrix by which nearby iron bends the field, by rows.")


class Magnetometer(SensorPlugin):
    """The field in its own axes: soft iron × field + hard iron.

    That is the world's `<magnetic_field>`, in tesla. In a world for gz-sim that has `<spherical_coordinates>` it is the
    Earth's field at that place, by default in gauss.
    """

    types = ("magnetometer",)
    default_topic, classic_topic = "magnetometer", ""
    channels = ("magnetic_field.x", "magnetic_field.y", "magnetic_field.z")
    message_type = MagneticField
    Settings = MagnetometerSettings
    Errors = MagnetometerErrors

    def before_setup(self) -> None:
        # Fortress never looks the field up.
        self._looks_up = (self._gz_sim_version or 0) > GZ_SIM_RELEASES["fortress"]
        self._system = self._system_settings() if self._looks_up else _SystemSettings()
        super().before_setup()

    def _system_settings(self) -> _SystemSettings:
        for request in (*self.model.description.plugins, *self.world.plugins):
            if library_name(request.filename) == "gz-sim-magnetometer-system":
                node = replace(request.parameters, source=request.source)
                settings: _SystemSettings = read_settings(_SystemSettings, node, self.findings, owner=request.name)
                return settings
        return _SystemSettings()

    def described_noises(self) -> dict[str, Noise]:
        noises = [self.settings.x, self.settings.y, self.settings.z]
        drowns = max(noise.stddev for noise in noises) > hypot(*self.world.magnetic_field) / 2 > 0
        # A robot that is loaded without its world has lost the place that made gz-sim read gauss.
        if self._looks_up and drowns and not (self.world.location or is_for_gz_sim(self.world)):
            self.findings.repaired(
                self.source,
                f"the noise of {self.name} is taken for gauss, since in tesla it would drown the field. It reads "
                "tesla: gz-sim gives gauss only in a world that has <spherical_coordinates>.",
            )
            noises = [noise.times(1 / _GAUSS_A_TESLA) for noise in noises]
        return dict(zip(self.channels, noises, strict=True))

    def measure(self, frame_id: str) -> MagneticField:
        errors, pose, place = self.error_settings, self.frame.pose, self.world.location if self._looks_up else None
        field = rotate(conjugate(pose.wxyz), self._field_at(place, pose.xyz) if place else self.world.magnetic_field)
        scale = _GAUSS_A_TESLA if place and self._system.use_units_gauss else 1.0
        bent = ((np.reshape(errors.soft_iron, (3, 3)) @ field + errors.hard_iron) * scale).tolist()
        variances = [noise.variance(value) for noise, value in zip(self.noises.values(), bent, strict=True)]
        return MagneticField(self.header(frame_id), Vector3(*self.spoil(*bent)), np.diag(variances).ravel())

    def _field_at(self, origin: Location, position: Vector) -> Vector:
        """Return the Earth's field in tesla, on the world's axes as gz-sim lays it there."""
        map_from_world = Pose.from_xyz_rpy(yaw=origin.heading).wxyz
        latitude, longitude, height = geodetic(origin, *rotate(map_from_world, position))
        # Within 10 m the field changes by under a nanotesla, so a sum of a hundred terms is seldom needed anew.
        north, east, down = earth_field(round(latitude, 4), round(longitude, 4), round(height, -1))
        if self._system.use_earth_frame_ned:  # the world's z is up, but autopilots such as PX4 expect this and undo it
            return north, east, down
        return rotate(conjugate(map_from_world), (east, north, -down))
