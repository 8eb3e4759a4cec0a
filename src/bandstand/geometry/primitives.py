"""Meshes of simple shapes, in metres and centred on the origin, with Gazebo's texture coordinates."""

from collections.abc import Sequence
from math import hypot

import numpy as np

from bandstand.geometry.mesh import TriangleMesh, area_vectors, grid_faces, joined, unit
from bandstand.geometry.pose import Array, Pose, Vector

SEGMENTS = 48
"""Sides of a circle. Their middles lie 0.2% of the radius inside it."""

_X, _Y, _Z = np.eye(3)
_BOX_SIDES = ((_X, _Z), (-_X, _Z), (-_Y, _X), (-_Y, _Z), (-_Y, -_X), (_Y, _Z))
"""Where right and up of the image point on each side."""
_SQUARE = np.array(((0, 0), (1, 0), (0, 1), (1, 1)), np.float32)


def box(size: Vector) -> TriangleMesh:
    """Return a box with these full lengths. Each side shows the whole image."""
    sides = _combined([_square(right, up, np.cross(right, up) / 2) for right, up in _BOX_SIDES])
    return TriangleMesh(vertices=sides.vertices * size, faces=sides.faces, normals=sides.normals, uv=sides.uv)


def plane(normal: Vector, size: tuple[float, float]) -> TriangleMesh:
    """Return a rectangle in the xy plane, turned the shortest way to face along `normal`."""
    x, y, z = unit(np.array(normal, float))
    turn = Pose(quaternion=(1 + z, -y, x, 0) if z > -1 + 1e-9 else (0, 1, 0, 0))
    return _square(_X * size[0], _Y * size[1], np.zeros(3)).transformed(turn.matrix)


def sphere(radius: float) -> TriangleMesh:
    """Return a sphere, on which the image's top edge meets at +y."""
    y_up = np.array(((radius, 0, 0, 0), (0, 0, radius, 0), (0, radius, 0, 0), (0, 0, 0, 1)), float)
    return _lathe(_arc(-90, 90, 1, 0, (0, 1))).transformed(y_up)


def ellipsoid(radii: Vector) -> TriangleMesh:
    """Return an ellipsoid with these radii along x, y and z."""
    return _lathe(_arc(-90, 90, 1, 0, (0, 1))).transformed(np.diag((-radii[0], radii[1], radii[2], 1.0)))


def cylinder(radius: float, length: float) -> TriangleMesh:
    """Return a closed cylinder along z."""
    half = length / 2
    side = _lathe([(radius, -half, 1, 0, 1), (radius, half, 1, 0, 0)])
    top = _lathe([(radius, half, 0, 1, 0), (0, half, 0, 1, 1)])
    return _combined([_base(radius, -half), side, top])


def cone(radius: float, length: float) -> TriangleMesh:
    """Return a closed cone whose tip points along z."""
    half, slant = length / 2, hypot(radius, length) or 1.0
    outward, upward = length / slant, radius / slant
    side = _lathe([(radius, -half, outward, upward, 1), (0, half, outward, upward, 0)])
    return _combined([_base(radius, -half), side])


def capsule(radius: float, length: float) -> TriangleMesh:
    """Return a capsule along z, whose straight part has `length`. That and each cap show a third of the image."""
    profile = [*_arc(-90, 0, radius, -length / 2, (0, 1 / 3)), *_arc(0, 90, radius, length / 2, (2 / 3, 1))]
    return _lathe(profile).transformed(np.diag((-1.0, 1.0, 1.0, 1.0)))


def _square(right: Array, up: Array, center: Array) -> TriangleMesh:
    vertices = center + (_SQUARE - 0.5) @ np.array((right, up))
    normals = np.tile(unit(np.cross(right, up)), (4, 1)).astype(np.float32)
    return TriangleMesh(vertices=vertices, faces=grid_faces(2, 2), normals=normals, uv=_SQUARE)


def _base(radius: float, z: float) -> TriangleMesh:
    return _lathe([(0, z, 0, -1, 0), (radius, z, 0, -1, 1)])


def _arc(start: int, end: int, radius: float, z: float, v: tuple[float, float]) -> list[Sequence[float]]:
    """Return the profile of a sphere at height `z` between two latitudes in degrees."""
    latitudes = np.radians(np.linspace(start, end, (end - start) * SEGMENTS // 360 + 1))
    outward, upward = np.cos(latitudes).round(15), np.sin(latitudes)
    return list(zip(radius * outward, z + radius * upward, outward, upward, np.linspace(*v, len(upward)), strict=True))


def _lathe(profile: Sequence[Sequence[float]]) -> TriangleMesh:
    """Sweep rows of (radius, z, outward normal, upward normal, v), from the bottom up, clockwise from +y."""
    radius, z, outward, upward, v = np.array(profile, float).T[:, :, None]
    u = np.linspace(0, 1, SEGMENTS + 1)
    angles = 2 * np.pi * (u % 1)
    x, y = np.sin(angles).round(15), np.cos(angles).round(15)

    def rows(*columns: Array) -> Array:
        return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))

    vertices = rows(radius * x, radius * y, z)
    faces = grid_faces(len(profile), SEGMENTS + 1)[:, ::-1]
    if (has_area := area_vectors(vertices[faces]).any(axis=1)).any():
        faces = faces[has_area]
    normals = rows(outward * x, outward * y, upward).astype(np.float32)
    return TriangleMesh(vertices=vertices, faces=faces, normals=normals, uv=rows(u, v).astype(np.float32))


def _combined(meshes: list[TriangleMesh]) -> TriangleMesh:
    vertices, faces = joined(meshes)
    normals = np.concatenate([mesh.normals for mesh in meshes if mesh.normals is not None])
    uv = np.concatenate([mesh.uv for mesh in meshes if mesh.uv is not None])
    return TriangleMesh(vertices=vertices, faces=faces, normals=normals, uv=uv)
