"""The bounding-box camera, which puts a 2D or 3D box round each labelled object."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.mesh import joined
from bandstand.geometry.pose import Array, Pose
from bandstand.messages import geometry_msgs, vision_msgs
from bandstand.render.surfaces import parts_of
from bandstand.scene.layout import WORLD_INDEX
from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.imager import Imager, Pixels
from bandstand.sensors.cameras.labels import LabelledObject, LabelledObjects, color_of
from bandstand.sensors.cameras.settings import given
from bandstand.sensors.cameras.shared_renderer import renderer_of
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.support.errors import Findings

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_BOX_EDGES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])


class BoundingBoxCamera(Camera):
    """A 2D or 3D box for each labelled model that is at least partly seen. `_image` after its topic draws them."""

    types = ("boundingbox", "boundingbox_camera")
    default_topic = "boundingbox"

    def publish(self, outlet: Outlet, imager: Imager) -> None:
        topic = outlet.settings.topic
        self.offer_image(outlet, imager, f"{topic}_image", "rgb8", partial(self.preview, imager), "visuals", "color")
        if imager.view.box_type == "3d":
            self.offer(
                outlet, imager, topic, vision_msgs.Detection3DArray, partial(self._in_3d, outlet, imager), "visuals"
            )
        else:
            self.offer(
                outlet, imager, topic, vision_msgs.Detection2DArray, partial(self._in_2d, outlet, imager), "visuals"
            )
        self.offer_info(outlet, imager, outlet.settings.info_topic)

    def preview(self, imager: Imager) -> Pixels:
        from PIL import Image, ImageDraw

        image = Image.fromarray(imager.color())
        pen = ImageDraw.Draw(image)
        if imager.view.box_type == "3d":
            for item, pose, size in self._solids(imager):
                for ends in pose.apply(_CORNERS * size)[_BOX_EDGES]:
                    if len(ahead := _ahead(ends, np.array([[0, 1]]), imager.lens.pinhole.near)) == 2:
                        line = imager.lens.project(np.linspace(ahead[0], ahead[1], 16)).clip(-1e5, 1e5)
                        pen.line(line.ravel().tolist(), color_of(item.label), 2)
        else:
            for item, edges in self._rectangles(imager):
                pen.rectangle(edges.tolist(), outline=color_of(item.label), width=2)
        return np.array(image)

    def _in_2d(self, outlet: Outlet, imager: Imager) -> vision_msgs.Detection2DArray:
        header, found = self.header(outlet.frame_id), []
        for item, edges in self._rectangles(imager):
            left, top, right, bottom = edges.tolist()
            center = vision_msgs.Pose2D(vision_msgs.Point2D((left + right) / 2, (top + bottom) / 2))
            box = vision_msgs.BoundingBox2D(center, right - left, bottom - top)
            found.append(vision_msgs.Detection2D(header, _certainly(item), box, item.model))
        return vision_msgs.Detection2DArray(header, found)

    def _in_3d(self, outlet: Outlet, imager: Imager) -> vision_msgs.Detection3DArray:
        header, found = self.header(outlet.frame_id), []
        frame_from_optical = Pose() if given(imager.view.optical_frame_id) else self.frame_from_optical(outlet, imager)
        for item, pose, size in self._solids(imager):
            center = geometry_msgs.Pose.from_pose(frame_from_optical @ pose)
            box = vision_msgs.BoundingBox3D(center, geometry_msgs.Vector3(*size.tolist()))
            found.append(vision_msgs.Detection3D(header, _certainly(item), box, item.model))
        return vision_msgs.Detection3DArray(header, found)

    def _seen(self, imager: Imager) -> Iterator[tuple[int, LabelledObject, Array]]:
        """Yield each object in view with its number, and the left, top, right and bottom edges of its pixels."""
        from bandstand.sensors.cameras import kernels

        labelled = LabelledObjects.of(self.sim)
        extents = np.tile((imager.view.width, imager.view.height, -1, -1), (len(labelled.objects), 1))
        kernels.find_extents(imager.layer("visuals"), labelled.owners, extents)
        for number in np.flatnonzero(extents[:, kernels.RIGHT] >= 0).tolist():
            yield number, labelled.objects[number], extents[number] + (-0.5, -0.5, 0.5, 0.5)

    def _rectangles(self, imager: Imager) -> Iterator[tuple[LabelledObject, Array]]:
        optical_from_world = (imager.pose @ OPTICAL).inverse()
        for number, item, edges in self._seen(imager):
            if imager.view.box_type.startswith("full"):
                parts = (_ahead(*part, imager.lens.pinhole.near) for part in self._meshes(number, optical_from_world))
                pixels = imager.lens.project(np.concatenate(list(parts)))
                pixels = pixels.clip(-0.5, (imager.view.width - 0.5, imager.view.height - 0.5))
                edges = np.concatenate((pixels.min(axis=0), pixels.max(axis=0))) if len(pixels) else edges
            yield item, edges

    def _solids(self, imager: Imager) -> Iterator[tuple[LabelledObject, Pose, Array]]:
        """Yield the box, along its model's axes, round each object in view: its pose in the optical frame, and size."""
        optical_from_world = (imager.pose @ OPTICAL).inverse()
        for number, item, _ in self._seen(imager):
            world_from_model = self.sim.model(item.model).pose
            points = np.concatenate([points for points, _ in self._meshes(number, world_from_model.inverse())])
            low, high = points.min(axis=0), points.max(axis=0)
            yield item, optical_from_world @ world_from_model @ Pose((low + high) / 2), high - low

    def _meshes(self, number: int, frame_from_world: Pose) -> Iterator[tuple[Array, NDArray[np.int32]]]:
        """Yield the vertices and faces of each of an object's visuals."""
        from bandstand.render.deforming import DeformingMesh

        shared = renderer_of(self.sim)
        for index in np.flatnonzero(LabelledObjects.of(self.sim).owners == number):
            _, link, visual = shared.visuals[index]
            key = f"mesh {index}"
            if key not in shared.derived:
                shared.derived[key] = joined(parts) if (parts := parts_of(visual, Findings())) else None
            if shared.derived[key]:
                vertices, faces = shared.derived[key]
                if isinstance(visual.shape, DeformingMesh):
                    vertices = visual.shape.now().points
                carrier = Pose() if link == WORLD_INDEX else self.sim.link(shared.layout.links[link].name).pose
                yield (frame_from_world @ carrier @ visual.pose).apply(vertices), faces


def _ahead(points: Array, faces: NDArray[np.int32], near: float) -> Array:
    """Return the points beyond the near plane, and those at which edges cross it."""
    beyond = points[:, 2] >= near
    if beyond.all():
        return points
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    crosses = beyond[starts] & ~beyond[ends]
    first, second = points[starts[crosses]], points[ends[crosses]]
    share = (first[:, 2:] - near) / (first[:, 2:] - second[:, 2:])
    return np.concatenate((points[beyond], first + share * (second - first)))


def _certainly(item: LabelledObject) -> list[vision_msgs.ObjectHypothesisWithPose]:
    return [vision_msgs.ObjectHypothesisWithPose(vision_msgs.ObjectHypothesis(str(item.label), 1.0))]
