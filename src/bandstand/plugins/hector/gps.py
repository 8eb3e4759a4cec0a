"""Hector's GPS receiver, which has an origin on the Earth of its own."""

from dataclasses import dataclass
from math import degrees, pi, radians

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.messages import NavSatFix, NavSatStatus, Vector3, Vector3Stamped
from bandstand.messages.hector_gazebo_plugins import SetReferenceGeoPose
from bandstand.plugins.hector.base import PARAMETERS, HectorSensor, HectorSettings, error_parameters, error_term
from bandstand.scene.geodesy import geodetic
from bandstand.scene.world import Location
from bandstand.support.arguments import bounded

_DARMSTADT = (49.9, 8.9, 0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class HectorGpsSettings(HectorSettings):
    velocity_topic: str = setting("fix_velocity", doc="Where it publishes its velocity north, west and up.")
    latitude: float | None = setting(None, unit="°", at_least=-90, at_most=90, doc="Of the origin. By default, 49.9.")
    longitude: float | None = setting(None, unit="°", doc="By default, 8.9.")
    altitude: float | None = setting(None, unit="m", doc="By default, 0.")
    heading: float | None = setting(None, unit="°", doc="From north to the world's x, clockwise. By default, 0.")
    from_world: bool = setting(False, doc="Whether those four default to the world's `<spherical_coordinates>`.")
    status: int = setting(0, at_least=-2, at_most=2, doc="Reported with each fix.")
    service: int = setting(0, at_least=0, at_most=65535, doc="Likewise.")
    offset: Vector = setting(**error_term("offset", "m"))
    drift: Vector = setting(**error_term("drift", "m"))
    drift_frequency: Vector = setting(**error_term("drift_frequency"))
    gaussian_noise: Vector = setting(**error_term("gaussian_noise", "m"))
    scale_error: Vector = setting(**error_term("scale_error"))
    velocity_offset: Vector = setting(**error_term("offset", "m/s"))
    velocity_drift: Vector = setting(**error_term("drift", "m/s"))
    velocity_drift_frequency: Vector = setting(**error_term("drift_frequency"))
    velocity_gaussian_noise: Vector = setting(**error_term("gaussian_noise", "m/s"))
    velocity_scale_error: Vector = setting(**error_term("scale_error"))


class HectorGps(HectorSensor):
    """Publishes a link's latitude, longitude and altitude, and its velocity. By default, the world's x points north.

    Its errors are along the world's axes, and the velocity's drift carries the position off too.
    `TOPIC/set_reference_geopose` moves its origin.
    """

    channels = tuple(f"{part}.{axis}" for part in ("position", "velocity") for axis in "xyz")
    groups = ("", "velocity")
    Settings = HectorGpsSettings
    spellings = (
        Spelling(
            "ROS 1",
            "libhector_gazebo_ros_gps.so",
            {
                **PARAMETERS,
                "velocityTopicName": "velocity_topic",
                **{f"reference{name.title()}": name for name in ("latitude", "longitude", "altitude", "heading")},
                "useWorldSphericalCoordinates": "from_world",
                **same("status", "service"),
                **error_parameters(),
                **error_parameters("velocity"),
            },
            {"topic": "fix", "frame_id": "world", "update_rate": 4.0},
        ),
    )
    settings: HectorGpsSettings

    def connect(self) -> None:
        settings, place = self.settings, self.world.location or Location()
        of_world = (degrees(place.latitude), degrees(place.longitude), place.elevation, degrees(self.world_heading()))
        given = (settings.latitude, settings.longitude, settings.altitude, settings.heading)
        pairs = zip(given, of_world if settings.from_world else _DARMSTADT, strict=True)
        latitude, longitude, altitude, heading = (default if own is None else own for own, default in pairs)
        self.state.reference, self.state.heading = (latitude, longitude, altitude), radians(heading)
        self.report(settings.topic, NavSatFix, self._fix)
        self.report(settings.velocity_topic, Vector3Stamped, self._velocity)
        if self.resolve(service := f"{settings.topic}/set_reference_geopose") not in self.sim.services:
            self.serve(service, SetReferenceGeoPose, self._set_reference)

    def _set_reference(self, request: SetReferenceGeoPose.Request) -> SetReferenceGeoPose.Response:
        place, turn = request.geo_pose.position, request.geo_pose.orientation
        latitude = bounded(place.latitude, "a latitude", at_least=-90, at_most=90)
        heading = pi / 2 - float(Pose(quaternion=(turn.w, turn.x, turn.y, turn.z)).rpy[2])
        self.state.reference, self.state.heading = (latitude, place.longitude, place.altitude), heading
        self.start()
        return SetReferenceGeoPose.Response()

    def _north_west_up(self, in_world: Array) -> list[float]:
        turned: list[float] = Pose.from_xyz_rpy(yaw=-self.state.heading).apply(in_world).tolist()
        return turned

    def _carried_off(self) -> Array:
        """Return the integral of the velocity's first drift. The drift and the sum each fade at their frequency."""
        bias, own, other = self.state.biases["velocity"], self.models[""].frequency, self.models["velocity"].frequency
        time = self.sim.time - bias.time
        gap = np.maximum(abs(own - other), 1e-12)
        distance: Array = bias.value * np.exp(-np.minimum(own, other) * time) * -np.expm1(-gap * time) / gap
        return distance

    def _fix(self) -> NavSatFix:
        model, (latitude, longitude, altitude) = self.models[""], self.state.reference
        position = self.spoil(*self.link.pose.xyz, channel="position") + model.present() + self._carried_off()
        north, west, up = self._north_west_up(position)
        origin = Location(latitude=radians(latitude), longitude=radians(longitude))
        variances = model.drift**2 + [self.noises[channel].variance() for channel in self.channels[:3]]
        return NavSatFix(
            self.header(self.frame_id),
            NavSatStatus(self.settings.status, self.settings.service),
            *geodetic(origin, -west, north, 0.0)[:2],
            altitude + up,
            np.diag(variances).ravel(),
            NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN,
        )

    def _velocity(self) -> Vector3Stamped:
        velocity = self.spoil(*self.link.linear_velocity, channel="velocity") + self.models["velocity"].present()
        return Vector3Stamped(self.header(self.frame_id), Vector3(*self._north_west_up(velocity)))
