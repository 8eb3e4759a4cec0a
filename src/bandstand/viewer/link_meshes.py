"""The meshes that the viewer draws for one link, in its frame: visuals, collision shapes, axes and inertia."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from bandstand.geometry import primitives
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.scene.layout import PlacedLink
from bandstand.scene.model import Collision, JointDescription, VisualDescription
from bandstand.scene.shapes import Plane
from bandstand.scene.triangles import triangles_of
from bandstand.support.errors import Findings, InputError
from bandstand.viewer.gltf import PlacedMesh, is_readable

_PLAIN = Material(diffuse=(0.85, 0.85, 0.85, 1.0))
_COLLISION = Material(diffuse=(1.0, 0.55, 0.1, 1.0))
_INERTIA = Material(diffuse=(0.85, 0.2, 0.75, 1.0))
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_EDGES = [(one, other) for one in range(8) for other in range(one) if (one ^ other).bit_count() == 1]


def visual_meshes(visuals: Iterable[VisualDescription], findings: Findings) -> list[PlacedMesh]:
    """Return the meshes of some visuals, with their materials. What cannot be drawn goes into `findings`."""
    meshes = []
    for visual in visuals:
        for mesh in _triangles_of(visual, findings):
            material = visual.material or mesh.material or _PLAIN
            if material.texture and not is_readable(material.texture):
                findings.ignored(
                    visual.source, f"the viewer cannot read a texture of {visual.name!r}.", impact="appearance"
                )
            if visual.transparency < 1 and len(mesh.faces):
                meshes.append(PlacedMesh(mesh, visual.pose, material, 1 - visual.transparency))
    return meshes


def collision_shapes(link: PlacedLink, findings: Findings) -> list[PlacedMesh]:
    """Return a link's collision shapes in translucent orange, without planes, which would tint everything."""
    solids = [each for each in link.link.collisions if not isinstance(each.shape, Plane)]
    return [
        PlacedMesh(_inflated(mesh), each.pose, _COLLISION, 0.55)
        for each in solids
        for mesh in _triangles_of(each, findings)
    ]


def inertia_box(inertial: Inertial) -> tuple[Pose, Array]:
    """Return the pose and size of the uniform box that has the same mass and inertia."""
    moments, axes = np.linalg.eigh(inertial.tensor)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes * np.sign(np.linalg.det(axes)), inertial.center
    return Pose.from_matrix(matrix), np.sqrt(np.maximum(6 * (moments.sum() - 2 * moments) / inertial.mass, 1e-8))


def inertia_shapes(link: PlacedLink) -> list[PlacedMesh]:
    """Return a link's `inertia_box` as a translucent mesh, or nothing if the link is static or has no mass."""
    if link.static or link.link.inertial.mass <= 0:
        return []
    pose, (x, y, z) = inertia_box(link.link.inertial)
    return [PlacedMesh(primitives.box((x, y, z)), pose, _INERTIA, 0.5)]


def mass_centre(link: PlacedLink, size: float) -> list[PlacedMesh]:
    """Return a ball of radius `size` / 8 at a link's centre of mass, or nothing if it is static or has no mass."""
    if link.static or link.link.inertial.mass <= 0:
        return []
    return [PlacedMesh(primitives.sphere(size / 8), Pose(link.link.inertial.center), _flat(0.1, 0.1, 0.1))]


def triads(poses: Iterable[Pose], size: float) -> list[PlacedMesh]:
    """Return three arrows, `size` metres long, for each pose: red, green and blue for x, y and z."""
    colors = (_flat(0.9, 0.15, 0.15), _flat(0.1, 0.7, 0.2), _flat(0.15, 0.35, 0.95))
    return [
        placed
        for pose in poses
        for direction, color in zip(np.eye(3), colors, strict=True)
        for placed in _arrow(pose, direction, size, color)
    ]


def joint_axes(joints: Sequence[JointDescription], size: float) -> list[PlacedMesh]:
    """Return an arrow, 1.5 × `size` metres long, along each axis: yellow if it turns, and cyan if it slides."""
    return [
        placed
        for joint in joints
        for axis in joint.axes
        for placed in _arrow(
            joint.pose,
            np.array(axis.direction),
            1.5 * size,
            _flat(0.1, 0.8, 0.85) if joint.type == "prismatic" else _flat(1.0, 0.8, 0.0),
        )
    ]


def bounds(meshes: Sequence[PlacedMesh]) -> Array:
    """Return the lower and upper corner of the box round some meshes, 2×3."""
    points = [placed.pose.apply(placed.mesh.vertices) for placed in meshes] or [np.zeros((1, 3))]
    return np.array([np.min([each.min(0) for each in points], 0), np.max([each.max(0) for each in points], 0)])


def corners(box: Array) -> Array:
    """Return the eight corners, 8×3, of a box that is given as its lower and upper one."""
    return np.asarray(box[0] + _CORNERS * (box[1] - box[0]))


def edges(box: Array) -> Array:
    """Return a box's twelve edges, 12×2×3."""
    return np.asarray(corners(box)[np.array(_EDGES)])


def distance_along(placed: PlacedMesh, origin: Array, direction: Array) -> float:
    """Return how far a ray goes to the nearest face that shows from its side, by Möller and Trumbore's method."""
    own_from_link = placed.pose.inverse()
    origin, direction = own_from_link.apply(origin), own_from_link.rotation @ direction
    first, second, third = placed.mesh.vertices[placed.mesh.faces.T]
    one, other, offset = second - first, third - first, origin - first
    across, upward = np.cross(direction, other), np.cross(offset, one)
    facing = (one * across).sum(1)
    with np.errstate(all="ignore"):
        u, v, far = (offset * across).sum(1) / facing, upward @ direction / facing, (other * upward).sum(1) / facing
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (far > 0) & ((facing > 0) | placed.material.double_sided)
    return float(far[hit].min(initial=np.inf))


def _triangles_of(part: VisualDescription | Collision, findings: Findings) -> tuple[TriangleMesh, ...]:
    try:
        return triangles_of(part, findings)
    except InputError as error:
        findings.ignored(part.source, f"the viewer cannot draw {part.name!r}: {error.message}", impact="appearance")
        return ()


def _inflated(mesh: TriangleMesh) -> TriangleMesh:
    """Lift a shape just clear of a visual that is the same."""
    middle = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
    reach = np.maximum(mesh.vertices.max(0) - middle, 1e-9)
    return TriangleMesh(vertices=middle + (mesh.vertices - middle) * (1 + 0.001 / reach), faces=mesh.faces)


def _flat(red: float, green: float, blue: float) -> Material:
    return Material(diffuse=(red, green, blue, 1.0), lighting=False)


def _arrow(pose: Pose, direction: Array, length: float, material: Material) -> list[PlacedMesh]:
    x, y, z = direction
    turn = Pose(quaternion=(1 + z, -y, x, 0) if z > -0.999999 else (0, 1, 0, 0)) if z < 1 else IDENTITY
    shaft, head = primitives.cylinder(length / 55, 0.8 * length), primitives.cone(length / 18, 0.2 * length)
    return [
        PlacedMesh(mesh, pose @ turn @ Pose((0, 0, height * length)), material)
        for mesh, height in ((shaft, 0.4), (head, 0.9))
    ]
