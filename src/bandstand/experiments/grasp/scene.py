"""Builds what stands round the arm: the object with its markers, the camera and the obstacle.

The object is measured in the study's axes, at the centre of its bounding box: x across its width, along which the
fingers close, y up its height, and z along its length.
"""

from dataclasses import dataclass
from math import pi, radians, tan

import numpy as np

from bandstand import build
from bandstand.experiments.grasp.robot import read_model
from bandstand.experiments.grasp.spec import GraspSpec, Obstacle, Tracking
from bandstand.geometry.pose import Pose, Vector, conjugate, rotate
from bandstand.manipulation.tracking import Marker, d435
from bandstand.scene.model import ModelDescription
from bandstand.scene.single_model import in_own_frame
from bandstand.scene.triangles import support
from bandstand.support.errors import Findings, InputError

OBJECT, OBSTACLE, CAMERA = "object", "obstacle", "camera"

_UPRIGHT = Pose.from_xyz_rpy(roll=pi / 2)
_BLOCK = (0.06, 0.05, 0.1)
_IMAGES = ((640, 480), (1280, 720), (1920, 1080))
"""The D435's."""
_HALF_VIEW = tan(radians(42.5 / 2))
_MARKER_PIXELS = 30


@dataclass(frozen=True, slots=True)
class GraspObject:
    """The object to pick up."""

    model: ModelDescription
    size: Vector
    """Its width, height and length."""
    model_from_axes: Pose
    link: str
    """The link that its frame moves with."""
    link_from_axes: Pose
    world_from_axes: Pose
    """Where it is meant to stand. Each trial puts it down a little off that."""


def grasp_object(plan: GraspSpec, reach: float, findings: Findings) -> GraspObject:
    """Read or build the object, measure it, and place it. `reach` is the arm's, in metres."""
    spec = plan.object_spec
    if spec.file:
        model = read_model(spec, plan, findings)
    else:
        width, height, length = spec.size
        mass = spec.mass or spec.density * width * height * length
        model = build.model(OBJECT, build.box(width, length, height, mass=mass, friction=spec.friction, color="silver"))
    layout = in_own_frame(model)
    parts = [(link.pose @ each.pose, each) for link in layout.links for each in link.link.collisions]
    if not parts or model.static:
        raise InputError(f"{spec.file} is static or has no collision, so it cannot be picked up.", spec.where("file"))

    def extent(x: float, y: float, z: float) -> float:
        return max(
            support(each.shape, rotate(conjugate(pose.wxyz), (x, y, z)), each.source, findings)
            + float(pose.position @ (x, y, z))
            for pose, each in parts
        )

    upper, lower = (np.array([sign * extent(*sign * axis) for axis in np.eye(3)]) for sign in (1, -1))
    x, y, z = map(float, upper - lower)
    turned = bool(spec.file) and x > y + 1e-6
    model_from_axes = Pose((upper + lower) / 2) @ Pose.from_xyz_rpy(yaw=pi / 2 * turned) @ _UPRIGHT
    at = spec.at or Pose((round(reach / 2, 2), 0, 0))
    if at.xyz[2] < 0 or np.abs(at.rpy[:2]).max() > 1e-9:
        raise InputError(
            "the object stands level, on or above the ground. Give 'at' as [x, y, z, yaw].", spec.where("at")
        )
    frame = layout.models[""].frame
    return GraspObject(
        model=build.place(model, name=OBJECT, pose=at @ Pose((0, 0, z / 2)) @ _UPRIGHT @ model_from_axes.inverse()),
        size=(y, z, x) if turned else (x, z, y),
        model_from_axes=model_from_axes,
        link=layout.links[frame.link].name,
        link_from_axes=frame.pose @ model_from_axes,
        world_from_axes=at @ Pose((0, 0, z / 2)) @ _UPRIGHT,
    )


def stand(item: GraspObject) -> list[ModelDescription]:
    """Return what holds up an object that is not on the ground."""
    width, height, length = item.size
    top = item.world_from_axes.xyz[2] - height / 2
    if top < 1e-6:
        return []
    pose = item.world_from_axes @ Pose((0, -(height + top) / 2, 0))
    return [build.model("stand", build.box(width + 0.1, top, length + 0.1, color="tan"), pose=pose, static=True)]


def obstacle(item: GraspObject, spec: Obstacle) -> ModelDescription:
    """Return the fixed block that the lifted object runs into."""
    centre = (0, item.size[1] / 2 + spec.above + _BLOCK[1] / 2, spec.beside + _BLOCK[2] / 2)
    return build.model(
        OBSTACLE, build.box(*_BLOCK, color="firebrick"), pose=item.world_from_axes @ Pose(centre), static=True
    )


def markers(item: GraspObject) -> list[Marker]:
    """Return one for each end of the object's far side, clear of the fingers."""
    width, height, length = item.size
    return [
        Marker(
            number,
            min(0.72 * height, 0.16 * length),
            item.link_from_axes @ Pose.from_xyz_rpy(width / 2, 0, side * 0.38 * length, pitch=pi / 2),
        )
        for number, side in enumerate((-1, 1))
    ]


def camera(item: GraspObject, spec: Tracking, lift: float, marker_size: float) -> ModelDescription:
    """Return a D435 that sees all of the lift, with the smallest image in which the markers can be read."""
    width, height, length = item.size
    distance = (lift + height + length / 2) / 2 / _HALF_VIEW
    target = item.world_from_axes.apply((width / 2, (lift + length / 4) / 2, 0))
    position = spec.camera.position if spec.camera else target + distance * item.world_from_axes.rotation[:, 0]
    rows = _MARKER_PIXELS * 2 * _HALF_VIEW * np.linalg.norm(position - target) / marker_size
    image = next((each for each in _IMAGES if each[1] >= rows), _IMAGES[-1])
    model = d435(CAMERA, position=position.tolist(), target=target.tolist(), rate=spec.rate, size=image)
    return build.place(model, pose=spec.camera)
