"""Turns any shape into triangles, and measures how far it reaches. `source` is where a file asks for the shape."""

from collections.abc import Iterable
from math import ceil, hypot, sqrt
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry import primitives
from bandstand.geometry.files import MeshFile, read_mesh
from bandstand.geometry.files.heightmap import read_heightmap
from bandstand.geometry.files.reading import MAX_TRIANGLES
from bandstand.geometry.memo import Memo, Watch
from bandstand.geometry.mesh import TriangleMesh, joined
from bandstand.geometry.polygons import prism
from bandstand.geometry.pose import Array
from bandstand.geometry.terrain import HeightGrid
from bandstand.scene.model import Collision, VisualDescription
from bandstand.scene.shapes import (
    Box,
    Capsule,
    Cone,
    Cylinder,
    Ellipsoid,
    Heightmap,
    HeldMesh,
    Mesh,
    Plane,
    Polyline,
    Shape,
    Sphere,
)
from bandstand.support.errors import Findings, InputError, Source, suggest
from bandstand.support.reach import Reach

_MEBIBYTE = 2**20


def _size(file: MeshFile) -> int:
    return sum(array.nbytes for part in file.parts for array in part.arrays)


_FILES = Memo(64 * _MEBIBYTE, _size)
_SHAPES = Memo(256 * _MEBIBYTE, _size)
_GRIDS: Memo[tuple[HeightGrid, Findings]] = Memo(64 * _MEBIBYTE, lambda entry: entry[0].heights.nbytes)


def triangles(shape: Shape, source: Source, findings: Findings, *, materials: bool = True) -> tuple[TriangleMesh, ...]:
    """Return a shape's triangles in its own frame, in at least one part. Equal shapes give the same objects.

    Where its own `materials` are not used, what is wrong with those is no finding.
    """
    if isinstance(shape, HeldMesh):
        return shape.parts
    key = (shape, shape.reach) if isinstance(shape, Mesh) else shape
    made = _SHAPES.get(key, lambda watch: _make(shape, source, watch))
    findings.extend(each for each in made.findings if materials or each.impact != "appearance")
    return made.parts


def triangles_of(part: VisualDescription | Collision, findings: Findings) -> tuple[TriangleMesh, ...]:
    """Return the `triangles` of a visual or a collision. Only a visual with no material shows those of its mesh."""
    shown = isinstance(part, VisualDescription) and not part.material
    return triangles(part.shape, part.source, findings, materials=shown)


def surface(shape: Shape, source: Source, findings: Findings) -> tuple[Array, NDArray[np.int32]]:
    """Return the vertices and faces of all of a shape's parts together."""
    return joined(triangles(shape, source, findings, materials=False))


def heights(shape: Heightmap, source: Source, findings: Findings) -> HeightGrid:
    """Return terrain as a grid in the shape's frame, with its size and position applied."""

    def make(watch: Watch) -> tuple[HeightGrid, Findings]:
        watch(shape.path)
        found = Findings()
        return read_heightmap(shape.path, shape.size, shape.position, source, found), found

    grid, found = _GRIDS.get(shape, make)
    findings.extend(found)
    return grid


def support(shape: Shape, direction: Iterable[float], source: Source, findings: Findings) -> float:
    """Return the greatest ``direction · point`` over a shape, both in its frame. A plane counts at its drawn size.

    With `direction` straight down, this is how far the lowest point lies below the origin.
    """
    x, y, z = map(float, direction)
    match shape:
        case Box((width, depth, height)):
            return (abs(x * width) + abs(y * depth) + abs(z * height)) / 2
        case Sphere(radius):
            return radius * hypot(x, y, z)
        case Ellipsoid((a, b, c)):
            return hypot(a * x, b * y, c * z)
        case Cylinder(radius, length):
            return radius * hypot(x, y) + abs(z) * length / 2
        case Capsule(radius, length):
            return radius * hypot(x, y, z) + abs(z) * length / 2
        case Cone(radius, length):
            return max(z * length / 2, radius * hypot(x, y) - z * length / 2)
        case Heightmap():
            grid = heights(shape, source, findings)
            rows, columns = grid.heights.shape
            along_x = x * np.linspace(grid.lower[0], grid.upper[0], columns)
            along_y = y * np.linspace(grid.lower[1], grid.upper[1], rows)
            return float(((z * grid.heights + along_x).max(axis=1) + along_y).max())
    parts = triangles(shape, source, findings, materials=False)
    return max(float((part.vertices @ (x, y, z)).max()) for part in parts)


def bounds(shape: Shape, source: Source, findings: Findings) -> tuple[Array, Array]:
    """Return the lower and upper corner of the box round a shape, in its frame."""
    lower, upper = ([sign * support(shape, sign * axis, source, findings) for axis in np.eye(3)] for sign in (-1, 1))
    return np.array(lower), np.array(upper)


def _make(shape: Shape, source: Source, watch: Watch) -> MeshFile:
    findings = Findings()
    match shape:
        case Mesh():
            file = _file(shape.path, shape.reach, source, watch)
            return MeshFile(_placed(file.parts, shape, source), file.findings)
        case Heightmap():
            watch(shape.path)
            mesh = _terrain(heights(shape, source, findings), source, findings)
        case Polyline(outlines, height):
            if (extruded := prism(outlines, height)) is None:
                raise InputError("a polyline encloses no area. Give it three or more points, not all in line.", source)
            mesh = extruded
        case Box(size):
            mesh = primitives.box(size)
        case Sphere(radius):
            mesh = primitives.sphere(radius)
        case Ellipsoid(radii):
            mesh = primitives.ellipsoid(radii)
        case Cylinder(radius, length):
            mesh = primitives.cylinder(radius, length)
        case Capsule(radius, length):
            mesh = primitives.capsule(radius, length)
        case Cone(radius, length):
            mesh = primitives.cone(radius, length)
        case Plane(normal, extent):
            mesh = primitives.plane(normal, extent)
    return MeshFile((mesh,), findings)


def _terrain(grid: HeightGrid, source: Source, findings: Findings) -> TriangleMesh:
    rows, columns = grid.heights.shape
    if (step := ceil(sqrt(2 * (rows - 1) * (columns - 1) / MAX_TRIANGLES))) > 1:
        grid = grid.resampled(max((rows - 1) // step, 1) + 1, max((columns - 1) // step, 1) + 1)
        findings.approximated(
            source,
            f"sensors see this heightmap of {columns} × {rows} samples at 1/{step} of that resolution, to stay under "
            f"{MAX_TRIANGLES:,} triangles. Crop it to see every sample.",
        )
    return grid.mesh()


def _file(path: Path, reach: Reach, source: Source, watch: Watch) -> MeshFile:
    """Read a file once, however many scales and submeshes are made from it."""

    def read(watch_file: Watch) -> MeshFile:
        watch_file(path)
        file = read_mesh(path, source, reach)
        for companion in file.companions:
            watch_file(companion)
        return file

    watch(path)
    file = _FILES.get((path, reach), read)
    for companion in file.companions:
        watch(companion)
    return file


def _placed(parts: tuple[TriangleMesh, ...], shape: Mesh, source: Source) -> tuple[TriangleMesh, ...]:
    """Pick the submesh, move the middle of its box to the origin if asked, then scale."""
    matrix = np.diag([*shape.scale, 1.0])
    if shape.submesh:
        names = dict.fromkeys(part.name for part in parts if part.name)
        parts = tuple(part for part in parts if part.name == shape.submesh)
        if not parts:
            problem = f"the mesh {shape.path} has no submesh {shape.submesh!r}."
            raise InputError(f"{problem} {suggest(shape.submesh, names)}", source)
        if shape.center_submesh:
            vertices, _ = joined(parts)
            matrix[:3, 3] = -(vertices.min(axis=0) + vertices.max(axis=0)) / 2 * shape.scale
    return parts if (matrix == np.eye(4)).all() else tuple(part.transformed(matrix) for part in parts)
