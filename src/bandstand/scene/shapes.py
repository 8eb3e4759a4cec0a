"""The shapes of collisions and visuals, in metres. Each is centred on its frame, with any axis along z."""

from dataclasses import dataclass, field
from pathlib import Path

from bandstand.geometry.mesh import TriangleMesh
from bandstand.geometry.pose import Vector
from bandstand.support.reach import NEARBY, Reach


@dataclass(frozen=True, slots=True)
class Box:
    """A box, with its full lengths along x, y and z."""

    size: Vector


@dataclass(frozen=True, slots=True)
class Sphere:
    radius: float


@dataclass(frozen=True, slots=True)
class Cylinder:
    """A cylinder along z, with its full length."""

    radius: float
    length: float


@dataclass(frozen=True, slots=True)
class Capsule:
    """A cylinder along z with half a sphere on each end."""

    radius: float
    length: float
    """Of the straight part, without the caps."""


@dataclass(frozen=True, slots=True)
class Ellipsoid:
    """An ellipsoid, with its radii along x, y and z."""

    radii: Vector


@dataclass(frozen=True, slots=True)
class Cone:
    """A cone whose base is at z = -length / 2 and whose tip is at z = length / 2."""

    radius: float
    length: float


@dataclass(frozen=True, slots=True)
class Plane:
    """A plane, which collides as a half-space without end, and is drawn at `size`."""

    normal: Vector = (0.0, 0.0, 1.0)
    size: tuple[float, float] = (100.0, 100.0)


@dataclass(frozen=True, slots=True)
class Polyline:
    """Closed outlines in the xy plane, extruded from z = 0 up to `height`. One inside another is a hole."""

    outlines: tuple[tuple[tuple[float, float], ...], ...]
    height: float


@dataclass(frozen=True, slots=True)
class Heightmap:
    """Terrain from an image or an elevation model, spanning `size` and moved by `position`."""

    path: Path
    size: Vector | None = None
    """None takes an elevation model's own extent."""
    position: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Mesh:
    """A file of triangles, which is opened when something needs them."""

    path: Path
    scale: Vector = (1.0, 1.0, 1.0)
    submesh: str = ""
    center_submesh: bool = False
    optimization: str = ""
    """For collisions: ``convex_hull``, ``convex_decomposition``, or empty for the triangles as they are."""
    reach: Reach = field(default=NEARBY, kw_only=True, compare=False, repr=False)
    """Where its textures and buffers may be, besides the project that the file is in."""


@dataclass(frozen=True, slots=True)
class HeldMesh(Mesh):
    """A mesh that brings its triangles with it, as in a recording. Its path only names it."""

    parts: tuple[TriangleMesh, ...] = ()


Shape = Box | Sphere | Cylinder | Capsule | Ellipsoid | Cone | Plane | Polyline | Heightmap | Mesh
