"""gz-sim's optical tactile sensor, which finds the normals of what presses into a pad from a depth camera behind it."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, own_parameters, setting
from bandstand.messages import Image, PointCloud2
from bandstand.messages.std_srvs import SetBool
from bandstand.scene.shapes import Box
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class OpticalTactileSettings:
    namespace: str = setting("optical_tactile_sensor", doc="Before its topic `normal_forces` and its service `enable`.")
    enabled: bool = setting(True, doc="Whether it is on at the start.")
    visualization_resolution: int = setting(30, at_least=1, doc="It fills in one pixel in this many, each way.")
    extended_sensing: float = setting(0.001, unit="m", at_least=0, doc="How far outside the pad a surface counts.")


_FOR_THE_WINDOW = ("visualize_sensor", "visualize_contacts", "visualize_forces", "force_length")


class OpticalTactile(Plugin):
    """Publishes an image of unit normals, three floats a pixel, for a model of one link with a box and a depth camera.

    A normal is in the camera's axes, with x forward. It is NaN where nothing is in the box, and zero where skipped.
    """

    Settings = OpticalTactileSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-opticaltactileplugin-system",
            own_parameters(OpticalTactileSettings)
            | dict.fromkeys(_FOR_THE_WINDOW, NoEffect("It is for Gazebo's window.")),
            name="OpticalTactilePlugin",
        ),
    )
    settings: OpticalTactileSettings
    state: bool

    def setup(self) -> None:
        settings, self.state = self.settings, self.settings.enabled
        shapes = [part.shape for link in self.model.links.values() for part in link.description.collisions]
        cameras = [each for each in self.model.sensors.values() if each.type in ("depth", "depth_camera")]
        pad = next((shape for shape in shapes if isinstance(shape, Box)), None)
        if len(self.model.links) != 1 or len(cameras) != 1 or pad is None:
            raise InputError("its model must have one link, with a box for a collision and one depth camera.")
        (camera,), (link,) = cameras, self.model.links.values()
        self._half = np.array(pad.size) / 2 + settings.extended_sensing
        self._middle = np.array([abs((link.pose.inverse() @ camera.pose).xyz[0]) + pad.size[0] / 2, 0.0, 0.0])
        clouds = (name for name, facts in self.sim.topics.items() if facts.type is PointCloud2)
        self._cloud = next(name for name in clouds if camera.name in self.sim.topics[name].publishers)
        rate = self.sim.plugins[camera.name].settings.update_rate
        self.provide(f"/{settings.namespace}/normal_forces", Image, self._normals, rate=rate)
        self.serve(f"/{settings.namespace}/enable", SetBool, self._enable)

    def _enable(self, request: SetBool.Request) -> SetBool.Response:
        self.state = request.data
        return SetBool.Response(True)

    def _normals(self) -> Image | None:
        """Each normal is (−1, −∂x/∂column, −∂x/∂row), by central differences in metres, made a unit vector."""
        if not self.state or (cloud := self.sim.read(self._cloud)) is None:
            return None
        points, gap = cloud.xyz().reshape(cloud.height, cloud.width, 3), self.settings.visualization_resolution
        points = np.where(np.all(abs(points - self._middle) <= self._half, axis=2, keepdims=True), points, np.nan)
        across = (points[1:-1, 2:] - points[1:-1, :-2])[::gap, ::gap]
        down = (points[2:, 1:-1] - points[:-2, 1:-1])[::gap, ::gap]
        slopes = across[..., 0] / abs(across[..., 1]), down[..., 0] / abs(down[..., 2])
        directions = -np.stack([np.ones_like(slopes[0]), *slopes], axis=2)
        normals = np.zeros(points.shape, np.float32)
        normals[1:-1:gap, 1:-1:gap] = directions / np.linalg.norm(directions, axis=2, keepdims=True)
        return Image.from_array(cloud.header, normals, "32FC3")
