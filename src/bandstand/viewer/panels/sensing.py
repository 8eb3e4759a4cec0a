"""The viewer's displays of sensor data: lidar points, depth clouds, occupancy maps and camera images.

Each is measured with `Simulation.read` when it is drawn, so the viewer's pace sets the cost, and not the sensor's.
"""

from math import pi
from typing import Any

import numpy as np

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.viewer import markup, message_display
from bandstand.viewer.controls import ImageWindows
from bandstand.viewer.markers import MarkerGroup
from bandstand.viewer.page import Page, Panel

_MOST_CELLS = 200_000
_OPTICAL = Pose.from_xyz_rpy(roll=-pi / 2, yaw=-pi / 2)


class PointCloudsPanel(Panel):
    """Draws the points of lidars and depth cameras in the world."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._markers = MarkerGroup(page.scene, "clouds")
        self._lidars, self._cameras = page.switch("Lidar points"), page.switch("Depth clouds")
        self._sources: dict[str, tuple[str, Any]] = {}
        """For a sensor: its fullest topic, and its plugin."""

    def rebuild(self) -> None:
        plugins, topics = self.sim.plugins, self.sim.topics
        self._sources = {}
        for kind in reversed(message_display.POINT_TYPES):
            for topic, about in topics.items():
                for plugin in (plugins[name] for name in about.publishers if name in plugins):
                    if about.type and about.type.ros_type == kind and plugin.host in self.page.layout.sensors:
                        self._sources[plugin.host] = (topic, plugin)
        kinds = {hasattr(plugin, "imagers") for _, plugin in self._sources.values()}
        self._lidars.disabled, self._cameras.disabled = False not in kinds, True not in kinds

    def refresh(self) -> None:
        with self._markers.frame():
            for sensor, (topic, plugin) in self._sources.items():
                is_camera = hasattr(plugin, "imagers")
                if (self._cameras if is_camera else self._lidars).value and (message := self._read(topic, plugin)):
                    points, colors = message_display.points(message)
                    heights = np.ptp(points[:, 2]) if len(points) else 0.0
                    sensor_from_points = _points_frame(plugin, message) if is_camera else IDENTITY
                    points = (self.sim.sensor(sensor).pose @ sensor_from_points).apply(points)
                    if colors is None and (is_camera or heights > 0.05):
                        colors = message_display.ramp(points[:, 2])
                    paint = (255, 30, 30) if colors is None else colors
                    self._markers.points(sensor, points, paint, 0.02 if is_camera else 0.045)

    def _read(self, topic: str, plugin: Any) -> Any:
        """Two robots with no namespace share a topic, and `read` would answer for only one."""
        publishers = self.sim.runtime.channels[topic].publishers
        own = [each.measure for each in publishers if each.owner == plugin.name and each.measure]
        return own[0]() if own else self.sim.read(topic)


class MapsPanel(Panel):
    """Draws the occupied cells of each plugin that keeps a ``map``."""

    period = 0.5

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._markers, self._wanted = MarkerGroup(page.scene, "maps"), page.switch("Occupancy maps")
        self._mappers: list[Any] = []

    def rebuild(self) -> None:
        self._mappers = [each for each in self.sim.plugins.values() if hasattr(getattr(each, "map", None), "occupied")]
        self._wanted.visible = bool(self._mappers)

    def refresh(self) -> None:
        with self._markers.frame():
            for mapper in self._mappers if self._wanted.value else ():
                cells = mapper.map.occupied()
                cells = cells[:: len(cells) // _MOST_CELLS + 1]
                self._markers.points(mapper.name, cells, message_display.ramp(cells[:, 2]), 1.5 * mapper.map.resolution)


class ImagesPanel(Panel):
    """A checkbox for each topic of images, which opens a window that shows it."""

    period = 0.1

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._folder = self.gui.add_folder("Camera images")
        self._switches: dict[str, Any] = {}
        self._windows = ImageWindows(self.gui)

    def rebuild(self) -> None:
        described = self.sim.topics.items()
        topics = [name for name, each in described if each.type and each.type.ros_type == message_display.IMAGE]
        for topic in self._switches.keys() - topics:
            self._switches.pop(topic).remove()
        with self._folder:
            for topic in topics:
                if topic not in self._switches:
                    self._switches[topic] = self.page.switch("", topic)
                self._switches[topic].label = markup.ending(topic, topics)
        self._folder.visible = bool(topics)

    def refresh(self) -> None:
        wanted = (topic for topic, switch in self._switches.items() if switch.value)
        self._windows.show({topic: self.sim.read(topic) for topic in wanted}, self._switches)


def _points_frame(camera: Any, cloud: Any) -> Pose:
    """Return a cloud's frame in its sensor's. A ROS plugin gives points in the optical frame, and Gazebo does not."""
    outlet = next((each for each in camera.outlets if each.frame_id == cloud.header.frame_id), camera.outlets[0])
    imager = next((each for each in camera.imagers if "depth" in each.name), camera.imagers[0])
    pose: Pose = imager.view.pose @ _OPTICAL @ camera.frame_from_optical(outlet, imager).inverse()
    return pose
