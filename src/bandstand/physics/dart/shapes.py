"""Collisions as DART's shapes. What its detector, ODE's, has no primitive for is a surface of triangles."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.sax.saxutils import quoteattr

import dartpy
import numpy as np

from bandstand.geometry.memo import Memo
from bandstand.geometry.pose import Array, Pose
from bandstand.scene.model import Collision
from bandstand.scene.shapes import Box, Capsule, Cylinder, Ellipsoid, Plane, Sphere
from bandstand.scene.triangles import surface, triangles
from bandstand.support.errors import Findings, InputError

_DYNAMICS = dartpy.dynamics
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_MESHES: Memo[tuple[Any, int, object]] = Memo(2**27, lambda entry: entry[1])
"""A shape, its size in bytes, and its triangles, which are kept so that their identity stays a valid key."""


def isometry(pose: Pose) -> Any:
    """Return a pose as DART's transform."""
    return dartpy.math.Isometry3(pose.matrix)


def shape_of(collision: Collision, *, moves: bool, findings: Findings) -> Any:
    """Return a collision's shape, or None if nothing can collide with it."""
    match collision.shape:
        case Box(size) if min(size) > 0:
            return _DYNAMICS.BoxShape(size)
        case Sphere(radius) | Capsule(radius, 0) if radius > 0:
            return _DYNAMICS.SphereShape(radius)
        case Cylinder(radius, length) if min(radius, length) > 0:
            return _DYNAMICS.CylinderShape(radius, length)
        case Capsule(radius, length) if min(radius, length) > 0:
            return _DYNAMICS.CapsuleShape(radius, length)
        case Plane(normal) if not moves:
            return _DYNAMICS.PlaneShape(np.divide(normal, np.linalg.norm(normal)), 0.0)
        case Plane():
            message = "a plane that moves collides as a sheet of its drawn size. Make its model static."
            findings.approximated(collision.source, message)
        case Box() | Sphere() | Cylinder() | Capsule():
            findings.ignored(collision.source, f"collision {collision.name!r} has no volume. Give it sizes above zero.")
            return None
    parts = triangles(collision.shape, collision.source, findings, materials=False)

    def make(_: object) -> tuple[Any, int, object]:
        if isinstance(collision.shape, Ellipsoid):
            corners = _ball() * collision.shape.radii
        else:
            vertices, faces = surface(collision.shape, collision.source, findings)
            corners = vertices[faces]
        return _mesh(corners, collision), 200 * len(corners), parts

    if (mesh := _MESHES.get(id(parts), make)[0]) is None:
        findings.ignored(collision.source, f"collision {collision.name!r} has no area, so nothing collides with it.")
    return mesh


def _ball() -> Array:
    """Subdivide an octahedron. The pole of a globe would give dozens of contacts, which DART solves slowly."""
    corners = np.array([np.diag(signs)[:: int(np.prod(signs))] for signs in product((1.0, -1.0), repeat=3)])
    for _ in range(3):
        middles = corners + np.roll(corners, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        tips = np.stack((corners, middles, np.roll(middles, 1, axis=1)), axis=2)
        corners = np.concatenate((middles, tips.reshape(-1, 3, 3)))
    return corners


def _mesh(corners: Array, collision: Collision) -> Any:
    """dartpy makes a mesh only while it loads a robot, so write one."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    corners = corners[np.linalg.norm(normals, axis=1) > 1e-14]
    if not len(corners):
        return None
    faces = np.zeros(len(corners), _STL_FACE)
    faces["corners"] = corners
    with TemporaryDirectory() as folder:
        path = Path(folder, "mesh.stl")
        path.write_bytes(bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes())
        address = f"file:///{path.as_posix().lstrip('/')}"
        geometry = f"<geometry><mesh filename={quoteattr(address)}/></geometry>"
        robot = f'<robot name="robot"><link name="link"><collision>{geometry}</collision></link></robot>'
        skeleton = dartpy.utils.DartLoader().parseSkeletonString(robot, dartpy.common.Uri(address))
    if skeleton is None:
        raise InputError(f"DART cannot load the triangles of collision {collision.name!r}.", collision.source)
    return skeleton.getBodyNode(0).getShapeNode(0).getShape()
