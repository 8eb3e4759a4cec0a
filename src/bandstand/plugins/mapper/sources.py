"""Reads scans with the help of the simulated sensor that sent them, which knows where a ray with no return pointed."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.mapping.filters import Scan
from bandstand.messages import Image, LaserScan, PointCloud2
from bandstand.plugins.mapper.scans import KINDS, depths_of, scan_of
from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras.depth import DepthCamera
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.sensors.lidar import Lidar

if TYPE_CHECKING:
    from bandstand.sensors.cameras.imager import Imager


class LidarSource:
    """A lidar and its topics. `best_topic` is its scan if it has one ring, and otherwise its cloud."""

    def __init__(self, sensor: Lidar, topics: dict[str, type]) -> None:
        self.sensor, self.topics = sensor, topics
        best = LaserScan if sensor.beam_shape[0] == 1 else PointCloud2
        self.best_topic = min(topics, key=lambda topic: topics[topic] is not best)

    @property
    def pose(self) -> Pose:
        """The pose in the world of the frame that its scans are in."""
        return self.sensor.frame.pose

    def scan(self, message: Any) -> Scan:
        """Return one of its messages as rays and depths."""
        scan, reach = scan_of(message), float(self.sensor.farthest)
        # A Velodyne's NaN may be a filtered return.
        if not isinstance(message, PointCloud2) or "time" in (field.name for field in message.fields):
            return scan._replace(reach=reach)
        beams = self.sensor.beam_directions
        if len(scan.rays) < len(beams):
            ranges = np.full(len(beams), np.inf, np.float32)
            ranges[self.sensor.beams_towards(scan.rays)] = np.linalg.norm(scan.rays, axis=1)
            ranges = ranges[self.sensor.beams_towards(beams)]  # the last beam of a whole turn is the first again
        else:  # −∞ is too near, and clears nothing
            rows, axes = np.arange(len(beams)), np.abs(beams).argmax(axis=1)
            ranges = scan.rays[rows, axes] / beams[rows, axes]
        return Scan(beams, ranges, reach)


class CameraSource:
    """One view of a depth camera, and its topics. `best_topic` is its depth image, if it has one."""

    def __init__(self, sensor: DepthCamera, imager: "Imager", topics: dict[str, type]) -> None:
        self.sensor, self._imager, self.topics = sensor, imager, topics
        self.best_topic = min(topics, key=lambda topic: topics[topic] is not Image)

    @property
    def pose(self) -> Pose:
        """The pose in the world of its optical frame, which its scans are in."""
        return self._imager.pose @ OPTICAL

    def scan(self, message: Any) -> Scan:
        """Return one of its depth images or clouds as a ray and a depth for each pixel."""
        outlets = self.sensor.outlets
        outlet = next((each for each in outlets if each.frame_id == message.header.frame_id), outlets[0])
        limits = (self._imager.view.depth_far, outlet.settings.max_depth, self.sensor.error_settings.max_depth)
        depths = depths_of(message) if isinstance(message, Image) else self._depths_of_cloud(message, outlet)
        return Scan(self._rays, depths, min(self._imager.view.far, *limits))

    @cached_property
    def _rays(self) -> NDArray[np.float32]:
        return self._imager.lens.rays().reshape(-1, 3).astype(np.float32)

    def _depths_of_cloud(self, cloud: PointCloud2, outlet: Outlet) -> NDArray[np.float32]:
        frame_from_optical = self.sensor.frame_from_optical(outlet, self._imager)
        axis = int(np.abs(frame_from_optical.rotation[:, 2]).argmax())
        along = self._rays @ frame_from_optical.rotation[axis].astype(np.float32)
        values = cloud.to_array()["xyz"[axis]].ravel()
        return np.where(np.isfinite(values), (values - frame_from_optical.xyz[axis]) / along, values)


ScanSource = LidarSource | CameraSource


def sources(sim: Simulation) -> Iterator[ScanSource]:
    """Yield every lidar and depth camera that publishes something to map."""
    known = sim.topics
    for name, sensor in sim.plugins.items():
        if not isinstance(sensor, Lidar | DepthCamera):
            continue
        own = {topic: info.type for topic, info in known.items() if name in info.publishers and info.type}
        if isinstance(sensor, Lidar):
            if topics := {topic: kind for topic, kind in own.items() if kind in KINDS}:
                yield LidarSource(sensor, dict(topics))
            continue
        for imager in sensor.imagers:
            if deep := [each.topic for each, layers in imager.users if "depth" in layers and each.topic in own]:
                yield CameraSource(sensor, imager, {topic: own[topic] for topic in deep})
