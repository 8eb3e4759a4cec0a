"""The Doppler velocity log, which measures a vessel's velocity over the bottom along slanted beams of sound."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, cos, inf, pi, radians
from typing import ClassVar, Literal

import numpy as np

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.messages import Vector3
from bandstand.messages.bandstand_msgs.dvl import (
    DVLBeamState,
    DVLKinematicEstimate,
    DVLRangeEstimate,
    DVLTrackingTarget,
    DVLVelocityTracking,
)
from bandstand.scene.node import Node
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.sensors.ray_casting import ray_caster, spread
from bandstand.support.errors import InputError

_BOTTOM_MODE = "gz:dvl/tracking/bottom_mode"
_TYPES = {"piston": 1, "phased_array": 2}
_SHIP_AXES, _BOTTOM = 2, 1
_FEWEST_RAYS, _MOST_RAYS = 128, 4096


@dataclass(frozen=True, kw_only=True)
class Beam:
    """A ``<beam>`` element. Its angles are in radians, unless the arrangement's are in degrees."""

    id: int | None = setting(None, tag=("id", "@id"), doc="By default, one more than the last beam's, from 0.")
    aperture: float = setting(pi / 2, above=0, doc="Across its cone.")
    rotation: float = setting(0.0, doc="About the sensor's −z. At 0 it leans towards −x, and at a right angle to y.")
    tilt: float = setting(0.0, doc="From the sensor's −z.")


@dataclass(frozen=True, kw_only=True)
class DvlSettings(SensorSettings):
    kind: Literal["piston", "phased_array"] = setting("piston", tag="gz:dvl/type", doc="For its messages.")
    degrees: bool = setting(False, tag="gz:dvl/arrangement/@degrees", doc="Whether the beams' angles are in degrees.")
    beams: tuple[Beam, ...] = setting((), tag="gz:dvl/arrangement/beam", doc="Three or more.")
    when: Literal["never", "always", "best"] = setting(
        "always", tag=f"{_BOTTOM_MODE}/when", doc="When it tracks the bottom, which is always the best."
    )
    noise: Noise = setting(QUIET, tag=f"{_BOTTOM_MODE}/noise", unit="m/s", doc="On the speed along each beam.")
    water_mass: Node | None = setting(None, tag="gz:dvl/tracking/water_mass_mode", doc="It is not simulated.")
    resolution: float = setting(0.01, tag="gz:dvl/resolution", unit="rad", above=0, doc="Between a beam's rays.")
    near: float = setting(0.1, tag="gz:dvl/minimum_range", unit="m", at_least=0, doc="It hears through what is nearer.")
    far: float = setting(100.0, tag="gz:dvl/maximum_range", unit="m", above=0, doc="Beyond it, a beam has no lock.")
    reference: Pose = setting(IDENTITY, tag="gz:dvl/reference_frame", doc="The axes of its velocities, in its frame.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        **SensorSettings.extra_parameters,
        f"{_BOTTOM_MODE}/visualize": NoEffect("It is for Gazebo's window."),
    }


class DopplerVelocityLog(SensorPlugin):
    """Velocity over the visuals below it, by least squares from three or more beams. It is `gz:type="dvl"`."""

    types = ("dvl",)
    default_topic = "dvl/velocity"
    channels = ("speed",)
    message_type = DVLVelocityTracking
    Settings = DvlSettings
    settings: DvlSettings

    def described_noises(self) -> dict[str, Noise]:
        return {"speed": self.settings.noise}

    def setup(self) -> None:
        settings, unit = self.settings, radians(1) if self.settings.degrees else 1.0
        if len(settings.beams) < 3:
            raise InputError(f"a DVL needs three or more of <gz:dvl><arrangement><beam>, not {len(settings.beams)}.")
        if settings.near >= settings.far:
            raise InputError(f"its least range, {settings.near:g} m, must be below its greatest, {settings.far:g} m.")
        if settings.water_mass:
            self.findings.ignored(settings.water_mass.source, f"{self.name} tracks only the bottom, not the water.")
        self._ids: list[int] = []
        self._cones = []
        for beam in settings.beams:
            if cos(beam.tilt * unit) <= 1e-9:
                raise InputError("a beam's <tilt> must be less than a right angle. Does <arrangement> lack degrees?")
            self._ids.append(beam.id if beam.id is not None else self._ids[-1] + 1 if self._ids else 0)
            half_angle = min(beam.aperture * unit / 2, pi)
            count = min(max(ceil(pi * (half_angle / settings.resolution) ** 2), _FEWEST_RAYS), _MOST_RAYS)
            turn = Pose.from_xyz_rpy(pitch=pi + beam.tilt * unit, yaw=-beam.rotation * unit)
            self._cones.append(turn.apply(spread(count, cos(half_angle)).astype(float)))  # the first ray is its axis
        super().setup()

    def measure(self, frame_id: str) -> DVLVelocityTracking | None:
        if self.settings.when == "never":
            return None
        ranges, speeds = np.transpose([self._echo(cone) for cone in self._cones])
        speeds, variance, locked = self.spoil_array(speeds), self.noises["speed"].variance(), np.isfinite(ranges)
        axes = np.array([cone[0] for cone in self._cones]) @ self.settings.reference.rotation
        reading = DVLVelocityTracking(self.header(frame_id), _TYPES[self.settings.kind])
        for number, axis, speed, distance in zip(self._ids, axes, speeds, ranges.tolist(), strict=True):
            along = _estimate(axis * speed, variance * np.outer(axis, axis))
            heard = (along, DVLRangeEstimate(distance), True) if distance < inf else ()
            reading.beams.append(DVLBeamState(number, *heard))
        if locked.any():
            reading.target = DVLTrackingTarget(_BOTTOM, DVLRangeEstimate(float(ranges.min())))
        if locked.sum() >= 3:
            solver = np.linalg.pinv(axes[locked])
            reading.velocity = _estimate(solver @ speeds[locked], variance * solver @ solver.T)
        return reading

    def _echo(self, cone: Array) -> tuple[float, float]:
        """Return the distance to the nearest thing in a beam, and the speed towards that along the beam's axis."""
        pose, settings = self.frame.pose, self.settings
        hits = ray_caster(self.sim, "visuals").hits(pose, cone.astype(np.float32), settings.near, settings.far)
        nearest = hits.distances.argmin()
        if (distance := float(hits.distances[nearest])) == inf:
            return inf, 0.0
        velocity = self.frame.linear_velocity
        if (index := hits.links[nearest]) >= 0:
            target = self.sim.link(self.sim.runtime.layout.links[index].name)
            arm = pose.apply(cone[nearest] * distance) - target.pose.position
            velocity = velocity - target.linear_velocity - np.cross(target.angular_velocity, arm)
        return distance, float(velocity @ pose.rotation @ cone[0])


def _estimate(mean: Array, covariance: Array) -> DVLKinematicEstimate:
    return DVLKinematicEstimate(_SHIP_AXES, Vector3(*mean.tolist()), covariance.ravel())
