"""The Doppler velocity log, which measures a vessel's velocity over the bottom or through the water."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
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
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.environment import vector_at
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.sensors.ray_casting import ray_caster, spread
from bandstand.support.errors import InputError

_TYPES = {"piston": 1, "phased_array": 2}
_SHIP_AXES, _BOTTOM, _WATER = 2, 1, 2
_FEWEST_RAYS, _MOST_RAYS = 128, 4096


@dataclass(frozen=True, kw_only=True)
class Beam:
    """A ``<beam>`` element. Its angles are in radians, unless the arrangement's are in degrees."""

    id: int | None = setting(None, tag=("id", "@id"), doc="By default, one more than the last beam's, from 0.")
    aperture: float = setting(pi / 2, above=0, doc="Across its cone.")
    rotation: float = setting(0.0, doc="About the sensor's −z. At 0 it leans towards −x, and at a right angle to y.")
    tilt: float = setting(0.0, doc="From the sensor's −z.")


@dataclass(frozen=True, kw_only=True)
class TrackingMode:
    """A ``<bottom_mode>`` element."""

    when: Literal["never", "always", "best"] = setting(
        "always", doc="`best` is when the other mode is no more certain."
    )
    noise: Noise = setting(QUIET, unit="m/s", doc="On the speed along each beam.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {"visualize": NoEffect("It is for Gazebo's window.")}


@dataclass(frozen=True, kw_only=True)
class WaterMassMode(TrackingMode):
    """A ``<water_mass_mode>`` element."""

    x: str = setting("", tag="water_velocity/x", doc="The environment table's quantity for the current along x.")
    y: str = setting("", tag="water_velocity/y", doc="Likewise. Without one, that part is zero.")
    z: str = setting("", tag="water_velocity/z", doc="Likewise.")
    near: float | None = setting(
        None, tag="boundaries/near", unit="m", at_least=0, doc="Of the layer, along −z. By default 20% of the range."
    )
    far: float | None = setting(None, tag="boundaries/far", unit="m", above=0, doc="By default 80% of the range.")
    bins: int = setting(5, at_least=1, at_most=1000, doc="At how many depths each beam samples the layer.")


@dataclass(frozen=True, kw_only=True)
class DvlSettings(SensorSettings):
    kind: Literal["piston", "phased_array"] = setting("piston", tag="gz:dvl/type", doc="For its messages.")
    degrees: bool = setting(False, tag="gz:dvl/arrangement/@degrees", doc="Whether the beams' angles are in degrees.")
    beams: tuple[Beam, ...] = setting((), tag="gz:dvl/arrangement/beam", doc="Three or more.")
    bottom: TrackingMode | None = setting(None, tag="gz:dvl/tracking/bottom_mode", doc="With neither mode, it is on.")
    water: WaterMassMode | None = setting(
        None, tag="gz:dvl/tracking/water_mass_mode", doc="It tracks a layer of water."
    )
    resolution: float = setting(0.01, tag="gz:dvl/resolution", unit="rad", above=0, doc="Between a beam's rays.")
    near: float = setting(0.1, tag="gz:dvl/minimum_range", unit="m", at_least=0, doc="It hears through what is nearer.")
    far: float = setting(100.0, tag="gz:dvl/maximum_range", unit="m", above=0, doc="Beyond it, a beam has no lock.")
    reference: Pose = setting(IDENTITY, tag="gz:dvl/reference_frame", doc="The axes of its velocities, in its frame.")


class DopplerVelocityLog(SensorPlugin):
    """Velocity over the visuals below it or through the water, from three or more beams. It is `gz:type="dvl"`."""

    types = ("dvl",)
    default_topic = "dvl/velocity"
    channels = ("speed",)
    message_type = DVLVelocityTracking
    Settings = DvlSettings
    settings: DvlSettings

    def described_noises(self) -> dict[str, Noise]:
        return {"speed": (self.settings.bottom or TrackingMode()).noise}

    def setup(self) -> None:
        settings, unit = self.settings, radians(1) if self.settings.degrees else 1.0
        if len(settings.beams) < 3:
            raise InputError(f"a DVL needs three or more of <gz:dvl><arrangement><beam>, not {len(settings.beams)}.")
        if settings.near >= settings.far:
            raise InputError(f"its least range, {settings.near:g} m, must be below its greatest, {settings.far:g} m.")
        self._bottom = settings.bottom or TrackingMode(when="never" if settings.water else "always")
        water = self._water = settings.water or WaterMassMode(when="never")
        self._layer = 0.2 * settings.far if water.near is None else water.near, water.far or 0.8 * settings.far
        if water.when != "never" and not self._layer[0] < self._layer[1] <= settings.far:
            raise InputError("the water's <near> must be below its <far>, and that within the greatest range.")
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
        self._directions = np.array([cone[0] for cone in self._cones])
        self._tracks = self.once_a_moment(self._track)
        for outlet in self.outlets:
            for index in range(1 + ("never" not in (self._bottom.when, water.when))):
                self.output(outlet, DVLVelocityTracking, partial(self.measure, outlet.frame_id, index))

    def measure(self, frame_id: str, index: int = 0) -> DVLVelocityTracking | None:
        tracks = self._tracks()
        return replace(tracks[index], header=self.header(frame_id)) if index < len(tracks) else None

    def _track(self) -> list[DVLVelocityTracking]:
        """Return what is due of the velocity over the bottom, and then of that through the water."""
        ranges, speeds = np.transpose([self._echo(cone) for cone in self._cones])
        bottom = water = DVLVelocityTracking()
        if self._bottom.when != "never":
            variance, zeros = self.noises["speed"].variance(), np.zeros(len(ranges))
            bottom = self._solved(_BOTTOM, (ranges, zeros), (self.spoil_array(speeds), zeros + variance), variance)
        if self._water.when != "never":
            water = self._through_water(ranges)
        water_is_best = _doubt(water) < _doubt(bottom)
        modes = (bottom, self._bottom.when, not water_is_best), (water, self._water.when, water_is_best)
        return [track for track, when, best in modes if when == "always" or (when == "best" and best)]

    def _through_water(self, to_bottom: Array) -> DVLVelocityTracking:
        """Average the speed through the water along each beam that spans the layer. Outside the table it is still."""
        water, (near, far), pose, slants = self._water, self._layer, self.frame.pose, -1 / self._directions[:, 2]
        depths = near + (np.arange(water.bins) + 0.5) * (far - near) / water.bins
        samples = np.empty((len(slants), water.bins))
        for row, direction, slant in zip(samples, self._directions, slants, strict=True):
            points = pose.apply(np.outer(depths * slant, direction))
            currents = np.nan_to_num([vector_at(self, (water.x, water.y, water.z), point) for point in points])
            row[:] = (self.frame.linear_velocity - currents) @ pose.rotation @ direction
        errors = self.random("water", self.sim.steps).normal(water.noise.mean, water.noise.stddev, len(slants))
        ranges = np.where(to_bottom < far * slants, inf, slants * (near + far) / 2), (slants * (far - near)) ** 2 / 12
        speeds = samples.mean(axis=1) + errors, samples.var(axis=1, ddof=min(1, water.bins - 1))
        return self._solved(_WATER, ranges, speeds, water.noise.stddev**2)

    def _solved(
        self, target: int, ranges: tuple[Array, Array], speeds: tuple[Array, Array], variance: float
    ) -> DVLVelocityTracking:
        """Fit a velocity to the beams, whose ranges and speeds are means and variances. `variance` is the noise's."""
        axes, locked = self._directions @ self.settings.reference.rotation, np.isfinite(ranges[0])
        reading = DVLVelocityTracking(type=_TYPES[self.settings.kind])
        distances = [DVLRangeEstimate(*each) for each in np.transpose(ranges).tolist()]
        for number, axis, distance, speed, scatter in zip(self._ids, axes, distances, *speeds, strict=True):
            along = _estimate(axis * speed, scatter * np.outer(axis, axis))
            reading.beams.append(DVLBeamState(number, *((along, distance, True) if distance.mean < inf else ())))
        if locked.any():
            reading.target = DVLTrackingTarget(target, distances[ranges[0].argmin()])
        if locked.sum() >= 3:
            solver = np.linalg.pinv(axes[locked])
            reading.velocity = _estimate(solver @ speeds[0][locked], variance * solver @ solver.T)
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


def _doubt(track: DVLVelocityTracking) -> tuple[float, int]:
    """Rank a track by its velocity's total variance or, without a velocity, by how few beams are locked."""
    if track.velocity.reference:
        return float(track.velocity.covariance[::4].sum()), 0
    return inf, -sum(beam.locked for beam in track.beams)
