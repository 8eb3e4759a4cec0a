"""Hector's magnetometer, which has a field of its own."""

from dataclasses import dataclass
from math import cos, radians, sin

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.geometry.pose import Vector, conjugate, rotate
from bandstand.messages import MagneticField, Vector3, Vector3Stamped
from bandstand.plugins.hector.base import PARAMETERS, HectorSensor, HectorSettings, error_parameters, error_term


@dataclass(frozen=True, kw_only=True)
class HectorMagnetometerSettings(HectorSettings):
    magnitude: float = setting(1.0, doc="Of the field, in whatever unit it is to read.")
    heading: float | None = setting(None, unit="°", doc="From north to the world's x, clockwise. By default, 0.")
    from_world: bool = setting(False, doc="Whether that defaults to the world's `<spherical_coordinates>`.")
    declination: float = setting(0.0, unit="°", doc="By which the field points east of north.")
    inclination: float = setting(60.0, unit="°", doc="By which it dips.")
    as_magnetic_field: bool = setting(False, doc="Whether it publishes a `MagneticField`, not a `Vector3Stamped`.")
    offset: Vector = setting(**error_term("offset"))
    drift: Vector = setting(**error_term("drift"))
    drift_frequency: Vector = setting(**error_term("drift_frequency"))
    gaussian_noise: Vector = setting(**error_term("gaussian_noise"))
    scale_error: Vector = setting(**error_term("scale_error"))


class HectorMagnetometer(HectorSensor):
    """Publishes a uniform field in a link's axes. It does not read the world's `<magnetic_field>`."""

    channels = ("magnetic_field.x", "magnetic_field.y", "magnetic_field.z")
    Settings = HectorMagnetometerSettings
    spellings = (
        Spelling(
            "ROS 1",
            "libhector_gazebo_ros_magnetic.so",
            {
                **PARAMETERS,
                **same("magnitude", "declination", "inclination"),
                "referenceHeading": "heading",
                "useWorldSphericalCoordinates": "from_world",
                "useMagneticFieldMsgs": "as_magnetic_field",
                **error_parameters(),
            },
            {"topic": "magnetic"},
        ),
    )
    settings: HectorMagnetometerSettings

    def connect(self) -> None:
        settings = self.settings
        heading = self.world_heading() if settings.from_world else 0.0
        yaw = (heading if settings.heading is None else radians(settings.heading)) - radians(settings.declination)
        level, down = (settings.magnitude * part(radians(settings.inclination)) for part in (cos, sin))
        self._field = (level * cos(yaw), level * sin(yaw), -down)
        self._kind = MagneticField if settings.as_magnetic_field else Vector3Stamped
        self.report(settings.topic, self._kind, self._measure)

    def _measure(self) -> MagneticField | Vector3Stamped:
        field = self.spoil(*rotate(conjugate(self.link.pose.wxyz), self._field)) + self.models[""].present()
        return self._kind(self.header(self.frame_id), Vector3(*field.tolist()))
