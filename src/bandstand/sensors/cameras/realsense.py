"""PAL Robotics' plugin, which publishes four sensors of a model as one RealSense."""

from dataclasses import dataclass
from math import inf
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, own_parameters, setting
from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras.base import Camera, beneath
from bandstand.sensors.cameras.spellings import CameraOutlet
from bandstand.support.errors import suggest

_STREAMS = {"color": "color", "depth": "depth", "infrared1": "ired1", "infrared2": "ired2"}
"""The name of the sensor behind each stream."""


@dataclass(frozen=True, kw_only=True)
class RealSenseSettings:
    prefix: str = setting("", doc="Its sensors are named this and `color`, `depth`, `ired1` or `ired2`.")
    color_topic: str = setting("color/image_raw", tag="colorTopicName", doc="With `camera_info` beside it.")
    depth_topic: str = setting("depth/image_raw", tag="depthTopicName", doc="In millimetres, as `16UC1`.")
    infrared1_topic: str = setting("infra1/image_raw", tag="infrared1TopicName", doc="The left image.")
    infrared2_topic: str = setting("infra2/image_raw", tag="infrared2TopicName", doc="The right image.")
    color_frame: str = setting("", tag="colorOpticalframeName", doc="For headers.")
    depth_frame: str = setting("", tag="depthOpticalframeName", doc="For headers.")
    infrared1_frame: str = setting("", tag="infrared1OpticalframeName", doc="For headers.")
    infrared2_frame: str = setting("", tag="infrared2OpticalframeName", doc="For headers.")
    min_depth: float = setting(0.0, tag="rangeMinDepth", unit="m", doc="Anything nearer reads zero.")
    max_depth: float = setting(inf, tag="rangeMaxDepth", unit="m", above=0, doc="Anything further reads zero.")
    points: bool = setting(False, tag="pointCloud", doc="Publish a coloured cloud too.")
    points_topic: str = setting("depth/color/points", tag="pointCloudTopicName", doc="Where.")
    min_point: float = setting(0.0, tag="pointCloudCutoff", unit="m", doc="Nearer points are NaN.")
    max_point: float = setting(5.0, tag="pointCloudCutoffMax", unit="m", above=0, doc="Further points are NaN.")


_PARAMETERS = {
    **own_parameters(RealSenseSettings),
    **{f"{name}CameraInfoTopicName": NoEffect("As in Gazebo, it is beside the image.") for name in _STREAMS},
    **{
        f"{name}UpdateRate": NoEffect("As in Gazebo, the sensor's rate holds.")
        for name in ("color", "depth", "infrared")
    },
}


class RealSense(Plugin):
    """Publishes a model's colour, depth and two infrared cameras, beneath the plugin's name."""

    Settings = RealSenseSettings
    spellings = (Spelling("ROS 1", "librealsense_gazebo_plugin.so", _PARAMETERS),)
    settings: RealSenseSettings

    def setup(self) -> None:
        settings, inside = self.settings, f"{self.model.name}::"
        cameras = {
            name.rpartition("::")[2]: plugin
            for name, plugin in self.sim.plugins.items()
            if isinstance(plugin, Camera) and name.startswith(inside)
        }
        for stream, ending in _STREAMS.items():
            if (camera := cameras.get(name := settings.prefix + ending)) is None:
                message = f"{self.name} publishes no {stream}: there is no camera {name!r}. {suggest(name, cameras)}"
                self.findings.ignored(self.source, message)
                continue
            topic, frame_id = self._placed(getattr(settings, f"{stream}_topic")), getattr(settings, f"{stream}_frame")
            names = {"topic": topic, "info_topic": beneath(topic.rpartition("/")[0], "camera_info")}
            if stream != "depth":
                self._connect(camera, frame_id, **names)
                continue
            limits = {"min_depth": settings.min_depth, "max_depth": settings.max_depth}
            self._connect(camera, frame_id, **(names | {"topic": ""}), depth_topic=topic, millimetres=True, **limits)
            if settings.points:
                limits = {"min_depth": settings.min_point, "max_depth": settings.max_point}
                topic = self._placed(settings.points_topic)
                self._connect(camera, frame_id, topic="", info_topic="", points_topic=topic, **limits)

    def _placed(self, topic: str) -> str:
        """ROS 1's version puts topics beneath the plugin's name. Files for ROS 2's begin them with it themselves."""
        folder = self.topic_resolver.node
        return topic if topic.startswith(f"{folder}/") else beneath(folder, topic)

    def _connect(self, camera: Camera, frame_id: str, **settings: Any) -> None:
        camera.connect(Outlet(CameraOutlet(frame_id=frame_id, **settings), self.topic_resolver, "ROS 1", self.source))
