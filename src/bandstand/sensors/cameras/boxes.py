"""The camera that puts a box round each labelled thing."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.mesh import joined
from bandstand.geometry.pose import Array, Pose
from bandstand.messages import geometry_msgs, vision_msgs
from bandstand.render.surfaces import parts_of
from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.imager import Eye, Pixels
from bandstand.sensors.cameras.labels import Catalogue, Thing, color_of
from bandstand.sensors.cameras.shared_renderer import stage
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.support.errors import Findings

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_BOX_EDGES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])


class BoundingBoxCamera(Camera):
    """A 2D or 3D box for each labelled model that is at least partly seen. `_image` after its topic draws them."""

    types = ("boundingbox", "boundingbox_camera")
    default_topic = "boundingbox"

    def publish(self, outlet: Outlet, eye: Eye) -> None:
        topic = outlet.settings.topic
        self.offer_image(outlet, eye, f"{topic}_image", "rgb8", partial(self.preview, eye), "visuals", "color")
        if eye.view.box_type == "3d":
            self.offer(outlet, eye, topic, vision_msgs.Detection3DArray, partial(self._in_3d, outlet, eye), "visuals")
        else:
            self.offer(outlet, eye, topic, vision_msgs.Detection2DArray, partial(self._in_2d, outlet, eye), "visuals")
        self.offer_info(outlet, eye, outlet.settings.info_topic)

    def preview(self, eye: Eye) -> Pixels:
        from PIL import Image, ImageDraw

        image = Image.fromarray(eye.color())
        pen = ImageDraw.Draw(image)
        if eye.view.box_type == "3d":
            for thing, pose, size in self._solids(eye):
                for ends in pose.apply(_CORNERS * size)[_BOX_EDGES]:
                    if len(ahead := _ahead(ends, np.array([[0, 1]]), eye.lens.pinhole.near)) == 2:
                        line = eye.lens.project(np.linspace(ahead[0], ahead[1], 16)).clip(-1e5, 1e5)
                        pen.line(line.ravel().tolist(), color_of(thing.label), 2)
        else:
            for thing, edges in self._rectangles(eye):
                pen.rectangle(edges.tolist(), outline=color_of(thing.label), width=2)
        return np.array(image)

    def _in_2d(self, outlet: Outlet, eye: Eye) -> vision_msgs.Detection2DArray:
        header, found = self.header(outlet.frame_id), []
        for thing, edges in self._rectangles(eye):
            left, top, right, bottom = edges.tolist()
            center = vision_msgs.Pose2D(vision_msgs.Point2D((left + right) / 2, (top + bottom) / 2))
            box = vision_msgs.BoundingBox2D(center, right - left, bottom - top)
            found.append(vision_msgs.Detection2D(header, _certainly(thing), box, thing.model))
        return vision_msgs.Detection2DArray(header, found)

    def _in_3d(self, outlet: Outlet, eye: Eye) -> vision_msgs.Detection3DArray:
        header, frame_from_optical, found = self.header(outlet.frame_id), self.frame_from_optical(outlet, eye), []
        for thing, pose, size in self._solids(eye):
            center = geometry_msgs.Pose.from_pose(frame_from_optical @ pose)
            box = vision_msgs.BoundingBox3D(center, geometry_msgs.Vector3(*size.tolist()))
            found.append(vision_msgs.Detection3D(header, _certainly(thing), box, thing.model))
        return vision_msgs.Detection3DArray(header, found)

    def _seen(self, eye: Eye) -> Iterator[tuple[int, Thing, Array]]:
        """Yield each thing in view with its number, and the left, top, right and bottom edges of its pixels."""
        from bandstand.sensors.cameras import kernels

        catalogue = Catalogue.of(self.sim)
        extents = np.tile((eye.view.width, eye.view.height, -1, -1), (len(catalogue.things), 1))
        kernels.find_extents(eye.layer("visuals"), catalogue.owners, extents)
        for number in np.flatnonzero(extents[:, 2] >= 0).tolist():
            yield number, catalogue.things[number], extents[number] + (-0.5, -0.5, 0.5, 0.5)

    def _rectangles(self, eye: Eye) -> Iterator[tuple[Thing, Array]]:
        optical_from_world = (eye.pose @ OPTICAL).inverse()
        for number, thing, edges in self._seen(eye):
            if eye.view.box_type.startswith("full"):
                parts = (_ahead(*part, eye.lens.pinhole.near) for part in self._meshes(number, optical_from_world))
                pixels = eye.lens.project(np.concatenate(list(parts)))
                pixels = pixels.clip(-0.5, (eye.view.width - 0.5, eye.view.height - 0.5))
                edges = np.concatenate((pixels.min(axis=0), pixels.max(axis=0))) if len(pixels) else edges
            yield thing, edges

    def _solids(self, eye: Eye) -> Iterator[tuple[Thing, Pose, Array]]:
        """Yield the box, along its model's axes, round each thing in view: its pose in the optical frame, and size."""
        optical_from_world = (eye.pose @ OPTICAL).inverse()
        for number, thing, _ in self._seen(eye):
            world_from_model = self.sim.model(thing.model).pose
            points = np.concatenate([points for points, _ in self._meshes(number, world_from_model.inverse())])
            low, high = points.min(axis=0), points.max(axis=0)
            yield thing, optical_from_world @ world_from_model @ Pose((low + high) / 2), high - low

    def _meshes(self, number: int, frame_from_world: Pose) -> Iterator[tuple[Array, NDArray[np.int32]]]:
        """Yield the vertices and faces of each of a thing's visuals."""
        found = stage(self.sim)
        for index in np.flatnonzero(Catalogue.of(self.sim).owners == number):
            _, link, visual = found.visuals[index]
            key = f"mesh {index}"
            if key not in found.derived:
                found.derived[key] = joined(parts) if (parts := parts_of(visual, Findings())) else None
            if found.derived[key]:
                vertices, faces = found.derived[key]
                pose = frame_from_world @ self.sim.link(found.layout.links[link].name).pose @ visual.pose
                yield pose.apply(vertices), faces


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


def _certainly(thing: Thing) -> list[vision_msgs.ObjectHypothesisWithPose]:
    return [vision_msgs.ObjectHypothesisWithPose(vision_msgs.ObjectHypothesis(str(thing.label), 1.0))]
