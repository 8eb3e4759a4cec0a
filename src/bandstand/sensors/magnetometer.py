"""The magnetometer."""

from dataclasses import dataclass

import numpy as np

from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector, conjugate, rotate
from bandstand.messages import Vector3
from bandstand.messages.sensor_msgs.environment import MagneticField
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.sensors.noise.parameters import ErrorSettings

Matrix = tuple[float, float, float, float, float, float, float, float, float]


@dataclass(frozen=True, kw_only=True)
class MagnetometerSettings(SensorSettings):
    x: Noise = setting(QUIET, tag="magnetometer/x/noise", unit="T")
    y: Noise = setting(QUIET, tag="magnetometer/y/noise", unit="T")
    z: Noise = setting(QUIET, tag="magnetometer/z/noise", unit="T")


@dataclass(frozen=True, kw_only=True)
class MagnetometerErrors(ErrorSettings):
    """The distortion of the field by what carries the sensor."""

    hard_iron: Vector = setting((0.0, 0.0, 0.0), unit="T", doc="The field of magnets that move with it.")
    soft_iron: Matrix = setting(
        (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0), doc="The matrix by which nearby iron bends the field, by rows."
    )


class Magnetometer(SensorPlugin):
    """The world's `<magnetic_field>` in its own axes, in tesla: soft iron × field + hard iron."""

    types = ("magnetometer",)
    default_topic, classic_topic = "magnetometer", ""
    channels = ("magnetic_field.x", "magnetic_field.y", "magnetic_field.z")
    message_type = MagneticField
    Settings = MagnetometerSettings
    Errors = MagnetometerErrors

    def described_noises(self) -> dict[str, Noise]:
        return dict(zip(self.channels, (self.settings.x, self.settings.y, self.settings.z), strict=True))

    def start(self) -> None:
        if self.world.location and self.outlets[0].dialect == "gz-sim":
            self.findings.approximated(
                self.source,
                f"{self.name} reads the world's <magnetic_field>, in tesla. Newer gz-sim looks the field up by "
                "<spherical_coordinates> instead, in gauss. Set <magnetic_field> to that of the place.",
            )

    def measure(self, frame_id: str) -> MagneticField:
        errors, field = self.error_settings, rotate(conjugate(self.frame.pose.wxyz), self.world.magnetic_field)
        bent = (np.reshape(errors.soft_iron, (3, 3)) @ field + errors.hard_iron).tolist()
        variances = [noise.variance(value) for noise, value in zip(self.noises.values(), bent, strict=True)]
        return MagneticField(self.header(frame_id), Vector3(*self.spoil(*bent)), np.diag(variances).ravel())
