"""The logical camera, which gives the names and poses of the models in view in place of pixels."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from math import pi, tan

import numpy as np

from bandstand import messages
from bandstand.core.handles.model import Model
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Pose
from bandstand.messages.ros_gz_interfaces.sensing import LogicalCameraImage, LogicalCameraImageModel
from bandstand.scene.model import LinkDescription
from bandstand.scene.triangles import bounds
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class LogicalCameraSettings(SensorSettings):
    near: float = setting(0.0, tag="logical_camera/near", unit="m", at_least=0, doc="Along x, to the near plane.")
    far: float = setting(1.0, tag="logical_camera/far", unit="m", above=0, doc="Along x, to the far plane.")
    aspect_ratio: float = setting(1.0, tag="logical_camera/aspect_ratio", above=0, doc="Width over height.")
    horizontal_fov: float = setting(
        1.0, tag="logical_camera/horizontal_fov", unit="rad", above=0, at_most=pi + 0.01, doc="The field of view."
    )


class LogicalCamera(SensorPlugin):
    """The other models in its frustum, hidden or not, with their poses in its frame.

    In gz-sim a model counts if its origin is inside. In Gazebo Classic it is enough that its bounds reach in.
    """

    types = ("logical_camera",)
    default_topic, classic_topic = "logical_camera", "models"
    channels = tuple(f"{part}.{axis}" for part in ("position", "orientation") for axis in "xyz")
    Settings = LogicalCameraSettings
    settings: LogicalCameraSettings

    def setup(self) -> None:
        settings = self.settings
        if settings.near >= settings.far:
            raise InputError(f"its <near>, {settings.near:g} m, must be below its <far>, {settings.far:g} m.")
        wide = tan(min(settings.horizontal_fov, pi) / 2)
        high = wide / settings.aspect_ratio
        # A point p is inside where normal · p ≥ offset for all six.
        self._normals = np.array([(1, 0, 0), (-1, 0, 0), (wide, 1, 0), (wide, -1, 0), (high, 0, 1), (high, 0, -1)])
        self._offsets = np.array([settings.near, -settings.far, 0, 0, 0, 0])
        self._corners: dict[str, tuple[LinkDescription, Array]] = {}
        for outlet in self.outlets:
            self.output(outlet, LogicalCameraImage, partial(self._image, outlet.frame_id, outlet.dialect == "Classic"))

    def _image(self, frame_id: str, by_bounds: bool) -> LogicalCameraImage:
        world_from_camera, seen = self.frame.pose, []
        camera_from_world = world_from_camera.inverse()
        for name, model in self.sim.models.items():
            if self.name.startswith(f"{name}::"):
                continue
            pose = camera_from_world @ model.pose
            points = self._outline(model, camera_from_world) if by_bounds else []
            points = points or [pose.position[None]]
            if any((each @ self._normals.T >= self._offsets).any(axis=0).all() for each in points):
                seen.append(LogicalCameraImageModel(name, messages.Pose.from_pose(self._spoilt(pose, name))))
        return LogicalCameraImage(self.header(frame_id), messages.Pose.from_pose(world_from_camera), seen)

    def _spoilt(self, pose: Pose, name: str) -> Pose:
        return pose if self.exact else Pose.from_xyz_rpy(*self.spoil(*pose.xyz, *pose.rpy, stream=name))

    def _outline(self, model: Model, camera_from_world: Pose) -> list[Array]:
        """Return the corners of the boxes round each link's collisions, in the camera's frame."""
        solid = (link for link in model.links.values() if link.description.collisions)
        return [(camera_from_world @ link.pose).apply(self._corners_of(link.name, link.description)) for link in solid]

    def _corners_of(self, name: str, link: LinkDescription) -> Array:
        if name not in self._corners or self._corners[name][0] is not link:
            boxes = [(each.pose, bounds(each.shape, each.source, self.findings)) for each in link.collisions]
            corners = [pose.apply(np.array(list(product(*zip(*box, strict=True))))) for pose, box in boxes]
            self._corners[name] = link, np.concatenate(corners)
        return self._corners[name][1]
