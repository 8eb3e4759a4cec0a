"""Sensors of the nearest thing in a cone: sonar, and a proximity switch."""

from dataclasses import dataclass
from functools import partial
from math import acos, atan2, cos, inf, pi, sin, sqrt
from typing import Literal

import numpy as np

from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose
from bandstand.messages import Bool, Range
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.ray_casting import looking_past, spread
from bandstand.support.errors import InputError

_RAYS_IN_A_CONE, _RAYS_IN_A_SPHERE, _CLOSER_RAYS, _RIM_RAYS = 512, 4096, 128, 64


class _ConeSensor(SensorPlugin):
    """Casts rays over a cone, and then twice more, ever closer together, round the one that came back soonest."""

    channels = ("range",)
    message_type = Range
    _miss = inf
    """What it reads with nothing in range."""

    def _aim(self, turn: Pose, half_angle: float, near: float, far: float, radiation: int) -> None:
        """`turn` takes z to the cone's axis."""
        if near >= far:
            raise InputError(f"its least range, {near:g} m, must be below its greatest, {far:g} m.")
        self._turn, self._half_angle, self._near, self._far, self._radiation = turn, half_angle, near, far, radiation
        count = _RAYS_IN_A_CONE if half_angle < 1 else _RAYS_IN_A_SPHERE
        around, across = np.arange(_RIM_RAYS) * 2 * pi / _RIM_RAYS, sin(half_angle)
        rim = np.column_stack([across * np.cos(around), across * np.sin(around), np.full(_RIM_RAYS, cos(half_angle))])
        self._directions = np.concatenate([spread(count, cos(half_angle)), rim.astype(np.float32)])
        gap = sqrt(2 * pi * (1 - cos(half_angle)) / count)
        self._closer = [spread(_CLOSER_RAYS, cos(width)) for width in (1.5 * gap, gap / 3)]
        self._distance = self.once_a_moment(self._look)

    def _look(self) -> float:
        pose, directions = self.frame.pose @ self._turn, self._directions
        with looking_past(self.sim, self.frame) as caster:
            distances = caster.cast(pose, directions, self._near, self._far)
            if (nearest := float(distances.min())) == inf:
                return self._miss
            for closer in self._closer:
                x, y, z = directions[distances.argmin()].tolist()
                towards = Pose.from_xyz_rpy(pitch=acos(min(max(z, -1), 1)), yaw=atan2(y, x))
                candidates = towards.apply(closer.astype(float))
                inside = candidates[candidates[:, 2] >= cos(self._half_angle)]
                directions = np.vstack([(x, y, z), inside]).astype(np.float32)
                distances = caster.cast(pose, directions, self._near, self._far)
                nearest = min(nearest, float(distances.min()))
        return min(max(self.spoil(nearest)[0], self._near), self._far)

    def measure(self, frame_id: str) -> Range:
        distance, header = self._distance(), self.header(frame_id)
        variance = self.noises["range"].variance(distance)
        return Range(header, self._radiation, 2 * self._half_angle, self._near, self._far, distance, variance)


@dataclass(frozen=True, kw_only=True)
class SonarSettings(SensorSettings):
    geometry: Literal["cone", "sphere"] = setting("cone", tag="sonar/geometry", doc="The shape that it hears in.")
    near: float = setting(0.0, tag="sonar/min", unit="m", at_least=0, doc="It hears through anything nearer.")
    far: float = setting(1.0, tag="sonar/max", unit="m", above=0, doc="It is also what a miss reads, as in Classic.")
    radius: float = setting(0.5, tag="sonar/radius", unit="m", at_least=0, doc="Of the cone, at the greatest range.")


class Sonar(_ConeSensor):
    """The distance to the nearest collision of another model. As in Gazebo, its cone opens along −z."""

    types = classic_types = ("sonar",)
    default_topic = "sonar"
    Settings = SonarSettings
    settings: SonarSettings

    def setup(self) -> None:
        settings, self._miss = self.settings, self.settings.far
        half_angle = pi if settings.geometry == "sphere" else atan2(settings.radius, settings.far)
        self._aim(Pose.from_xyz_rpy(roll=pi), half_angle, settings.near, settings.far, Range.ULTRASOUND)
        super().setup()


@dataclass(frozen=True, kw_only=True)
class ProximitySettings(SensorSettings):
    near: float = setting(0.0, tag="proximity/min", unit="m", at_least=0, doc="It sees through anything nearer.")
    far: float = setting(0.1, tag="proximity/max", unit="m", above=0, doc="Beyond it, the range is infinite.")
    field_of_view: float = setting(
        0.5,
        tag="proximity/field_of_view",
        unit="rad",
        at_least=0,
        at_most=6.3,
        doc="Across the cone. 6.28 is all round.",
    )
    threshold: float = setting(
        inf,
        tag="proximity/threshold",
        unit="m",
        above=0,
        doc="It detects what is nearer. By default, all that it sees.",
    )


class Proximity(_ConeSensor):
    """The distance to the nearest collision of another model in a cone along x, and whether one is `detected`."""

    types = ("proximity",)
    default_topic = "proximity"
    Settings = ProximitySettings
    settings: ProximitySettings

    def setup(self) -> None:
        settings, along_x = self.settings, Pose.from_xyz_rpy(pitch=pi / 2)
        self._aim(along_x, min(settings.field_of_view / 2, pi), settings.near, settings.far, Range.INFRARED)
        for outlet in self.outlets:
            self.output(outlet, Range, partial(self.measure, outlet.frame_id))
            self.output(outlet, Bool, self._detected, f"{outlet.settings.topic}/detected")

    def _detected(self) -> Bool:
        return Bool(self._distance() < self.settings.threshold)
