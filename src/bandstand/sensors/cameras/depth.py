"""Depth and RGB-D cameras, and their point clouds."""

from functools import cache, partial
from math import inf, nan
from typing import Any, ClassVar

import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.messages import PointCloud2
from bandstand.sensors.base import LAST_TO_PAD_POINTS, Outlet
from bandstand.sensors.cameras import image_noise, spellings
from bandstand.sensors.cameras.base import Camera, is_ros, millimetres
from bandstand.sensors.cameras.imager import Imager, Layer, Pixels
from bandstand.sensors.cameras.settings import given
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.support.errors import InputError
from bandstand.support.pictures import false_color


def _point(color_at: int, size: int) -> np.dtype[Any]:
    offsets = [0, 4, 8, color_at]
    return np.dtype({"names": ["x", "y", "z", "rgb"], "formats": ["f4"] * 4, "offsets": offsets, "itemsize": size})


_PACKED_POINT, _PADDED_POINT, _PCL_POINT = _point(12, 16), _point(16, 24), _point(16, 32)


class DepthCamera(Camera):
    """Depth along the optical axis, in metres, and a point cloud. With a ``gazebo_ros`` plugin, colour too."""

    types = ("depth", "depth_camera")
    default_topic = "depth_image"
    classic_topic: ClassVar[str | None] = "image"
    Errors = image_noise.DepthErrors
    presets = image_noise.DEPTH_PRESETS
    spellings = spellings.DEPTH

    def described_noises(self) -> dict[str, Noise]:
        """gz-sim adds the file's noise to depth too, and Classic does not."""
        noise = self.settings.view.noise
        return {"color": noise, "depth": noise if self.outlets[0].dialect == "gz-sim" else QUIET}

    def name_topics(self, topic: str, imager: Imager) -> dict[str, Any]:
        names = super().name_topics(topic, imager)
        return {**names, "topic": "", "depth_topic": topic, "points_topic": f"{topic}/points"}

    def publish(self, outlet: Outlet, imager: Imager) -> None:
        settings, view = outlet.settings, imager.view
        if max(view.depth_near, settings.min_depth) >= min(view.depth_far, settings.max_depth):
            raise InputError("its least depth must be below its greatest.", outlet.source)
        depth = partial(self._limited, outlet, imager)
        if settings.millimetres:
            self.offer_image(outlet, imager, settings.depth_topic, "16UC1", lambda: millimetres(depth()), "depth")
        else:
            self.offer_image(outlet, imager, settings.depth_topic, "32FC1", depth, "depth")
        super().publish(outlet, imager)
        self.offer_info(outlet, imager, settings.depth_info_topic)
        layers: tuple[Layer, ...] = ("depth", "color") if settings.topic or is_ros(outlet) else ("depth",)
        frame_from_optical = self.frame_from_optical(outlet, imager)
        rays = cache(lambda: (imager.lens.rays().reshape(-1, 3) @ frame_from_optical.rotation.T).astype(np.float32))
        version = self._gz_sim_version
        padded = version and version <= LAST_TO_PAD_POINTS
        point = _PCL_POINT if is_ros(outlet) else _PADDED_POINT if padded else _PACKED_POINT
        if not is_ros(outlet) and given(view.optical_frame_id):
            self.findings.suspicious(
                self.source,
                f"as in gz-sim, the cloud of {self.name} has x forward, although it is labelled with the "
                "<optical_frame_id>. To place it rightly, give it the sensor's own frame in the bridge.",
                impact="none",
            )

        def cloud() -> PointCloud2:
            color = imager.color() if "color" in layers else None
            return self._cloud(outlet.frame_id, depth(), rays(), frame_from_optical, color, point)

        self.offer(outlet, imager, settings.points_topic, PointCloud2, cloud, *layers)

    def preview(self, imager: Imager) -> Pixels:
        return false_color(self._limited(self.outlets[0], imager), reverse=True)

    def _measured(self, imager: Imager) -> Pixels:
        depth, step = imager.layer("depth"), self.error_settings.disparity_step
        if not self.exact:
            depth = image_noise.noisy_values(self, depth, "depth")
        if step:
            with np.errstate(divide="ignore", over="ignore"):
                depth = (1 / (np.rint(1 / (depth * step)) * step)).astype(np.float32, copy=False)
        return depth

    def _limited(self, outlet: Outlet, imager: Imager) -> Pixels:
        """Return depth with −∞ where it is too near and +∞ too far, as REP 117 has it. ROS 1's plugins give NaN."""
        depth: Pixels = imager.kept("measured", partial(self._measured, imager))
        errors, settings = self.error_settings, outlet.settings
        least = max(imager.view.depth_near, settings.min_depth, errors.min_depth)
        greatest = min(imager.view.depth_far, settings.max_depth, errors.max_depth)
        if self.exact and least <= imager.view.near and greatest >= imager.view.far and outlet.dialect != "ROS 1":
            return depth
        from bandstand.sensors.cameras import kernels

        too_near, too_far = map(np.float32, (nan, nan) if outlet.dialect == "ROS 1" else (-inf, inf))
        limited = np.empty_like(depth)
        kernels.limit_depth(
            depth.ravel(), np.float32(least), np.float32(min(greatest, 1e38)), too_near, too_far, limited.ravel()
        )
        return limited

    def _cloud(
        self, frame_id: str, depth: Pixels, rays: Pixels, pose: Pose, color: Pixels | None, point: np.dtype[Any]
    ) -> PointCloud2:
        from bandstand.sensors.cameras import kernels

        points = (np.empty if point is _PACKED_POINT else np.zeros)((depth.size, point.itemsize // 4), np.float32)
        column = 3 if point is _PACKED_POINT else 4
        color = np.full((depth.size, 3), 255, np.uint8) if color is None else color.reshape(-1, 3)
        origin = np.array(pose.xyz, np.float32)
        dense = kernels.fill_cloud(depth.ravel(), rays, origin, color, points, points.view(np.uint32), column)
        return PointCloud2.from_array(self.header(frame_id), points.view(point).reshape(depth.shape), is_dense=dense)


class RgbdCamera(DepthCamera):
    """Colour, depth and a coloured point cloud, pixel for pixel, on `image`, `depth_image` and `points`."""

    types = ("rgbd", "rgbd_camera")
    default_topic = classic_topic = ""

    def name_topics(self, topic: str, imager: Imager) -> dict[str, Any]:
        ends = {"topic": "image", "depth_topic": "depth_image", "points_topic": "points", "info_topic": "camera_info"}
        return {name: f"{topic}/{end}" for name, end in ends.items()}

    def preview(self, imager: Imager) -> Pixels:
        return imager.color()
