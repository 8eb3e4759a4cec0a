"""Planar and 3D lidar."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import hypot, pi, sqrt
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Array, Pose
from bandstand.messages import ChannelFloat32, LaserScan, Message, Point32, PointCloud, PointCloud2, Range
from bandstand.scene.dialect import gazebo_of
from bandstand.scene.layout import Layout
from bandstand.sensors.base import LAST_TO_PAD_POINTS, Outlet, SensorPlugin, SensorSettings
from bandstand.sensors.lidar_outlets import SPELLINGS, LidarOutletSettings, Output
from bandstand.sensors.lidar_returns import PRESETS, LidarErrors, lost, reflectances
from bandstand.sensors.noise.model import Draws, Noise
from bandstand.sensors.ray_casting import Surfaces, ray_caster
from bandstand.support.errors import InputError

MOST_BEAMS = 4_000_000

_POINT = np.dtype([(name, "f4") for name in ("x", "y", "z", "intensity")])
_RING_POINT = np.dtype([*_POINT.descr, ("ring", "u2")])
_PADDED_RING_POINT = np.dtype(
    {
        "names": ["x", "y", "z", "intensity", "ring"],
        "formats": ["f4", "f4", "f4", "f4", "u2"],
        "offsets": [0, 4, 8, 16, 24],
        "itemsize": 32,
    }
)
_VELODYNE_POINT = np.dtype([*_RING_POINT.descr, ("time", "f4")])
_NAN = np.float32("nan")


@dataclass(frozen=True, kw_only=True)
class Fan:
    """Beams spread evenly over an angle, with one at each end."""

    samples: int = setting(1, at_least=1, at_most=MOST_BEAMS, doc="How many beams.")
    resolution: float = setting(1.0, at_least=0, at_most=1000, doc="Multiplies that. Each beam is truly cast.")
    min_angle: float = setting(0.0, unit="rad", at_least=-4 * pi, at_most=4 * pi, doc="Of the first beam.")
    max_angle: float = setting(0.0, unit="rad", at_least=-4 * pi, at_most=4 * pi, doc="Of the last beam.")

    @property
    def count(self) -> int:
        """The number of beams that are cast."""
        return max(round(self.samples * (self.resolution or 1)), 1)

    def angles(self) -> Array:
        """Return each beam's angle, in radians."""
        return np.linspace(self.min_angle, self.max_angle, self.count)

    def nearest(self, angles: NDArray[Any]) -> NDArray[np.intp]:
        """Return the index of the beam at each of some angles, which may be whole turns away from its own."""
        if not (step := (self.max_angle - self.min_angle) / max(self.count - 1, 1)):
            return np.zeros(len(angles), np.intp)
        steps: Array = ((angles - self.min_angle) / step + 0.5) % (2 * pi / abs(step))
        return np.minimum(steps.astype(np.intp), self.count - 1)


@dataclass(frozen=True, kw_only=True)
class HorizontalFan(Fan):
    """The beams of one ring, which has SDF's default number of them."""

    samples: int = setting(640, at_least=1, at_most=MOST_BEAMS, doc="How many beams.")


@dataclass(frozen=True, kw_only=True)
class Beams:
    """A ``<ray>`` or ``<lidar>`` element."""

    horizontal: HorizontalFan = setting(HorizontalFan(), tag="scan/horizontal", doc="Anticlockwise about z, from x.")
    vertical: Fan = setting(Fan(), tag="scan/vertical", doc="Upwards from the xy plane.")
    near: float = setting(0.0, tag="range/min", unit="m", at_least=0, doc="What is nearer reads −∞, or is not seen.")
    far: float = setting(tag="range/max", unit="m", above=0, doc="Beyond it, a range is infinite.")
    noise: Noise = setting(Noise(), unit="m", doc="Noisy ranges are kept between the least and the greatest.")
    visibility_mask: int = setting(0xFFFFFFFF, at_least=0, doc="Which visuals it sees, by their `visibility_flags`.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "range/resolution": NoEffect("Gazebo does not round ranges to it either."),
    }


_ONE_BEAM = Beams(horizontal=HorizontalFan(samples=1), far=10.0)


@dataclass(frozen=True, kw_only=True)
class LidarSettings(SensorSettings):
    beams: Beams | None = setting(None, tag=("ray", "lidar"), doc="Where the beams point and how far they reach.")


class _Sweep(NamedTuple):
    """One cast of all the beams, as rings × beams."""

    ranges: NDArray[np.float32]
    true_ranges: NDArray[np.float32]
    """Before noise, and infinite for beams that are lost."""
    intensities: NDArray[np.float32] | None
    """None where nothing in the world has a ``laser_retro``."""


class Lidar(SensorPlugin):
    """Ranges along beams. As in Gazebo, `ray` and `lidar` see collisions, and `gpu_ray` and `gpu_lidar` see visuals.

    A return's intensity is its surface's `laser_retro`.
    """

    types = ("ray", "lidar", "gpu_ray", "gpu_lidar")
    default_topic = "scan"
    channels = ("range",)
    Settings = LidarSettings
    OutletSettings = LidarOutletSettings
    Errors = LidarErrors
    presets = PRESETS
    spellings = SPELLINGS
    settings: LidarSettings
    error_settings: LidarErrors

    def described_noises(self) -> dict[str, Noise]:
        noise = self.with_outlet_noise((self.settings.beams or _ONE_BEAM).noise)
        for own in (outlet.settings for outlet in self.outlets):
            mean, bias = noise.mean + own.offset, hypot(noise.bias_stddev, own.drift)
            noise = replace(noise, mean=mean, bias_stddev=bias, scale_error=noise.scale_error + (own.gain - 1))
        return {"range": noise}

    def setup(self) -> None:
        beams = self._beams = self.settings.beams or _ONE_BEAM
        if self.settings.beams is None:
            message = f"{self.name} has no <ray> or <lidar> to describe its beams. It gets one, {beams.far:g} m long."
            self.findings.repaired(self.source, message)
        if beams.near >= beams.far:
            raise InputError(f"its least range, {beams.near:g} m, must be below its greatest, {beams.far:g} m.")
        if (count := beams.horizontal.count * beams.vertical.count) > MOST_BEAMS:
            raise InputError(f"it has {count:,} beams, and the limit is {MOST_BEAMS:,}. Give it fewer <samples>.")
        azimuth, elevation = np.meshgrid(beams.horizontal.angles(), beams.vertical.angles())
        directions = (np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation))
        self.beam_shape, self._near, self.farthest = azimuth.shape, np.float32(beams.near), np.float32(beams.far)
        self.beam_directions = np.stack(directions, axis=-1).reshape(-1, 3).astype(np.float32)
        self._surfaces: Surfaces = "visuals" if self.frame.type.startswith("gpu_") else "collisions"
        fan = beams.horizontal
        angles = (fan.min_angle, fan.max_angle, (fan.max_angle - fan.min_angle) / max(fan.count - 1, 1))
        self._layout_of_scan = (*angles, 0.0, 0.0, beams.near, beams.far)
        model = self.sim.runtime.layout.sensors[self.host].model
        self._sees_too_near = self._surfaces == "visuals" and gazebo_of(self.sim.runtime.layout, model) == "gz-sim"
        self._seen: Layout | None = None
        self._reflectances: Array | None = None
        self._dropout_draws = Draws(self, "beams", count)
        self._sweep = self.once_a_moment(self._cast)
        for outlet in self.outlets:
            self._connect(outlet, outlet.settings.output_type, outlet.settings.topic)
            if outlet.dialect in ("gz-sim", "Classic"):
                self._connect(outlet, "sensor_msgs/PointCloud2", f"{outlet.settings.topic}/points")

    def _connect(self, outlet: Outlet, output: Output, topic: str) -> None:
        kind: type[Message]
        cloud = self._dense_cloud if outlet.dialect == "ROS 2" else partial(self._organised_cloud, self._ring_point())
        kind, make = {
            "sensor_msgs/LaserScan": (LaserScan, self._scan),
            "sensor_msgs/PointCloud2": (PointCloud2, self._velodyne_cloud if outlet.settings.velodyne else cloud),
            "sensor_msgs/PointCloud": (PointCloud, self._old_cloud),
            "sensor_msgs/Range": (Range, self._range),
        }[output]
        prefix = outlet.settings.frame_prefix.strip("/")
        frame_id = f"{prefix}/{outlet.frame_id}" if prefix else outlet.frame_id
        self.header_frames[frame_id] = Pose()
        self.output(outlet, kind, partial(make, outlet.settings, frame_id), topic)

    def beams_towards(self, points: NDArray[np.float32]) -> NDArray[np.intp]:
        """Return the index in `beam_directions` of the beam that found each of n×3 points in the sensor's frame."""
        x, y, z = points.T
        rings, beams = self._beams.vertical.nearest(np.arctan2(z, np.hypot(x, y))), self._beams.horizontal
        return rings * beams.count + beams.nearest(np.arctan2(y, x))

    def _ring_point(self) -> np.dtype[Any]:
        version = self._gz_sim_version
        return _PADDED_RING_POINT if version and version <= LAST_TO_PAD_POINTS else _RING_POINT

    def _cast(self) -> _Sweep:
        beams, errors, layout = self._beams, self.error_settings, self.sim.runtime.layout
        if self._seen is not layout:
            self._seen, self._reflectances = layout, None
            self._has_retro = any(
                part.laser_retro for each in layout.links for part in getattr(each.link, self._surfaces)
            )
        caster, intensities = ray_caster(self.sim, self._surfaces), None
        clip = beams.near / sqrt(3) if self._sees_too_near else beams.near
        rays = (self.frame.pose, self.beam_directions, clip, beams.far)
        if self._has_retro or errors.depend_on_surfaces:
            hits = caster.hits(*rays, visibility_mask=beams.visibility_mask)
            ranges, intensities = hits.distances, hits.retro.reshape(self.beam_shape)
            if errors.depend_on_surfaces:
                if self._reflectances is None:
                    self._reflectances = reflectances(layout, self.findings)
                ranges[lost(errors, hits, self.beam_directions, self._reflectances)] = np.inf
        else:
            ranges = caster.cast(*rays, visibility_mask=beams.visibility_mask)
        if self._sees_too_near and ranges.min() < self._near:
            self._mark_too_near(ranges, clip)
        if errors.beam_dropout:
            ranges[self._dropout_draws.at(self.index) < errors.beam_dropout] = np.inf
        ranges = ranges.reshape(self.beam_shape)
        if intensities is not None:
            intensities[np.isinf(ranges)] = 0
        return _Sweep(ranges if self.exact else self._noisy(ranges), ranges, intensities)

    def _mark_too_near(self, ranges: NDArray[np.float32], clip: float) -> None:
        """Give −∞ for what is nearer than the least range, as gz-sim does, and look past what it does not draw.

        It draws the faces of a cube round the sensor, each from a near plane at `clip`. So a beam passes through the
        sensor's own housing, if that lies within the cube.
        """
        close = np.flatnonzero(ranges < self._near)
        inside = close[ranges[close] * np.abs(self.beam_directions[close]).max(axis=1) < clip]
        ranges[close], beams = -np.inf, self._beams
        if len(inside):
            rays = (self.frame.pose, self.beam_directions[inside], beams.near, beams.far)
            ranges[inside] = ray_caster(self.sim, self._surfaces).cast(*rays, visibility_mask=beams.visibility_mask)

    def _noisy(self, ranges: NDArray[np.float32], stream: str = "") -> NDArray[np.float32]:
        """Return readings within its limits. What is infinite stays so, since its limit is itself."""
        least = np.minimum(ranges, self._near)
        noisy: NDArray[np.float32] = np.maximum(self.spoil_array(ranges, stream=stream), least, dtype=np.float32)
        np.minimum(noisy, np.maximum(ranges, self.farthest), out=noisy)
        return noisy

    def _scan(self, settings: LidarOutletSettings, frame_id: str) -> LaserScan:
        sweep, ring = self._sweep(), self.beam_shape[0] // 2
        ranges = sweep.ranges[ring].copy()
        intensities = np.zeros(len(ranges), np.float32) if sweep.intensities is None else sweep.intensities[ring].copy()
        if settings.min_intensity:
            np.maximum(intensities, settings.min_intensity, out=intensities)
        return LaserScan(self.header(frame_id), *self._layout_of_scan, ranges, intensities)

    def _points(self, layout: np.dtype[Any], reach: NDArray[np.float32], min_intensity: float) -> NDArray[Any]:
        points, intensities = np.zeros(self.beam_shape, layout), self._sweep().intensities
        with np.errstate(invalid="ignore"):  # as in gz-sim, a miss along an axis has NaN for its other coordinates
            for axis, name in enumerate("xyz"):
                points[name] = reach * self.beam_directions[:, axis].reshape(self.beam_shape)
        points["intensity"] = min_intensity if intensities is None else np.maximum(intensities, min_intensity)
        if layout is not _POINT:
            points["ring"] = np.arange(self.beam_shape[0])[:, None]
        return points

    def _organised_cloud(self, layout: np.dtype[Any], settings: LidarOutletSettings, frame_id: str) -> PointCloud2:
        """Return gz-sim's cloud, which has a row for each ring, and an infinite point for each miss."""
        ranges = self._sweep().ranges
        points = self._points(layout, ranges, settings.min_intensity)
        return PointCloud2.from_array(self.header(frame_id), points, is_dense=bool(np.isfinite(ranges).all()))

    def _dense_cloud(self, settings: LidarOutletSettings, frame_id: str) -> PointCloud2:
        """Return the cloud of ``gazebo_ros``, which is one row of the returns alone."""
        ranges = self._sweep().ranges
        points = self._points(_POINT, ranges, settings.min_intensity)[np.isfinite(ranges)]
        return PointCloud2.from_array(self.header(frame_id), points[None], is_dense=True)

    def _velodyne_cloud(self, settings: LidarOutletSettings, frame_id: str) -> PointCloud2:
        ranges, _, intensities = self._sweep()
        kept = (settings.min_range < ranges) & (ranges < settings.max_range)
        kept &= (0.0 if intensities is None else intensities) >= settings.faintest
        points = self._points(_VELODYNE_POINT, np.where(kept, ranges, _NAN), 0.0).T
        points = np.ascontiguousarray(points) if settings.organize_cloud else points[kept.T][None]
        return PointCloud2.from_array(self.header(frame_id), points, is_dense=not settings.organize_cloud)

    def _old_cloud(self, settings: LidarOutletSettings, frame_id: str) -> PointCloud:
        ranges = self._sweep().ranges
        points = self._points(_POINT, np.minimum(ranges, self._beams.far), settings.min_intensity)
        points = points[(ranges > -np.inf) & ((ranges < np.inf) | settings.misses_at_max)]
        intensities = ChannelFloat32("intensity", points["intensity"].copy())
        return PointCloud(self.header(frame_id), [Point32(*point[:3]) for point in points.tolist()], [intensities])

    def _range(self, settings: LidarOutletSettings, frame_id: str) -> Range:
        """The noise is added to the least range, since the least of many noisy ranges would be biased."""
        beams = self._beams
        nearest = float(self._noisy(self._sweep().true_ranges.min(keepdims=True), "nearest").item())
        widths = [abs(fan.max_angle - fan.min_angle) for fan in (beams.horizontal, beams.vertical)]
        return Range(
            header=self.header(frame_id),
            radiation_type=Range.INFRARED if settings.radiation_type == "infrared" else Range.ULTRASOUND,
            field_of_view=settings.field_of_view or (min if settings.narrow else max)(widths),
            min_range=beams.near,
            max_range=beams.far,
            range=min(nearest, beams.far) if settings.misses_at_max else nearest,
            variance=self.noises["range"].variance(nearest),
        )
