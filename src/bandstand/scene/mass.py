"""The mass and inertia of a shape that is filled evenly."""

from math import pi

import numpy as np

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Array, Vector
from bandstand.scene.shapes import Box, Capsule, Cone, Cylinder, Ellipsoid, Heightmap, Mesh, Plane, Shape, Sphere
from bandstand.scene.triangles import surface
from bandstand.support.errors import Findings, InputError, Source


def inertial_of(shape: Shape, density: float, source: Source, findings: Findings) -> Inertial:
    """Return a uniform solid's mass properties in its own frame, for a `density` in kg/m³.

    A mesh with gaps counts as its convex hull, and a plane or a heightmap has no mass. `findings` is told of either,
    with `source` as the place.
    """
    match shape:
        case Box((x, y, z)):
            return _solid(density * x * y * z, (x * x / 12, y * y / 12, z * z / 12))
        case Sphere(radius):
            return inertial_of(Ellipsoid((radius, radius, radius)), density, source, findings)
        case Ellipsoid((a, b, c)):
            return _solid(density * 4 / 3 * pi * a * b * c, (a * a / 5, b * b / 5, c * c / 5))
        case Cylinder(radius, length):
            return _solid(density * pi * radius**2 * length, (radius**2 / 4, radius**2 / 4, length**2 / 12))
        case Cone(radius, length):
            spread = (3 * radius**2 / 20, 3 * radius**2 / 20, 3 * length**2 / 80)
            return _solid(density * pi * radius**2 * length / 3, spread, (0.0, 0.0, -length / 4))
        case Capsule(radius, length):
            full_length = length + 4 / 3 * radius  # of a cylinder of the same volume
            straight = length / full_length if full_length else 0.0
            across = radius**2 * (straight / 4 + (1 - straight) / 5)
            caps = radius**2 / 5 + 3 * radius * length / 8 + length**2 / 4
            along = straight * length**2 / 12 + (1 - straight) * caps
            return _solid(density * pi * radius**2 * full_length, (across, across, along))
        case Plane() | Heightmap():
            findings.ignored(source, f"a {type(shape).__name__.lower()} has no volume, so it adds no mass.")
            return Inertial()
    return _enclosed(shape, density, source, findings)


def _solid(mass: float, spread: Vector, center: Vector = (0.0, 0.0, 0.0)) -> Inertial:
    """`spread` is the mean square distance from the centre along each axis."""
    x, y, z = spread
    return Inertial(mass=mass, center=center, moments=(mass * (y + z), mass * (x + z), mass * (x + y)))


def _enclosed(shape: Shape, density: float, source: Source, findings: Findings) -> Inertial:
    from bandstand.geometry.solid import enclosing_triangles

    name = f"the mesh {shape.path}" if isinstance(shape, Mesh) else "a polyline"
    corners, closed = enclosing_triangles(*surface(shape, source, findings))
    if not len(corners):
        raise InputError(f"{name} is flat, so it has no mass. Give the link's mass and inertia outright.", source)
    if not closed:
        findings.approximated(source, f"{name} is not closed, so its inertia is that of its convex hull.")
    return _integrated(corners, density)


def _integrated(corners: Array, density: float) -> Inertial:
    """Sum the signed tetrahedra between each triangle and one point.

    For a tetrahedron with corners 0, a, b, c and s = a + b + c: ∫ x xᵀ dV = V (a aᵀ + b bᵀ + c cᵀ + s sᵀ) / 20.
    """
    origin = corners.mean(axis=(0, 1))
    corners = corners - origin
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    volume = volumes.sum()
    center = volumes @ sums / (4 * volume)
    points = np.concatenate((corners, sums[:, None]), axis=1)
    spread = np.einsum("t,tpi,tpj->ij", volumes, points, points) / 20 - volume * np.outer(center, center)
    return Inertial.from_tensor(density * volume, origin + center, density * (np.trace(spread) * np.eye(3) - spread))
