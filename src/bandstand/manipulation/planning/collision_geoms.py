"""The collisions of a world as MuJoCo's convex geoms, which measure distances and are placed by hand."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import product
from math import gcd, inf
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.hull_splitting import split_hull
from bandstand.geometry.pose import IDENTITY, Array
from bandstand.manipulation.planning.chain import matrices
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.mujoco.c_api import check_library
from bandstand.physics.mujoco.geoms import Geoms, PlacedGeom
from bandstand.support.errors import Findings

_GEOM = mujoco.mjtGeom
_LATTICE = sorted((each for each in product(range(-2, 3), repeat=3) if gcd(*each) == 1), key=np.linalg.norm)
DIRECTIONS = np.array(_LATTICE) / np.linalg.norm(_LATTICE, axis=1)[:, None]
"""98 directions all round, the axes first."""


class CollisionGeometry:
    """The convex geoms of every link, with a row for each in every array. They are the same whichever engine runs.

    The concave meshes of the `detailed` links are cut into a few geoms each, so that a jaw's hull does not fill the gap
    that it is to close. The last geom is a box that stands for an object which a sensor has seen.
    """

    def __init__(self, tree: Tree, detailed: Collection[int] = ()) -> None:
        check_library()
        spec = mujoco.MjSpec()
        spec.memory, spec.option.ccd_tolerance = 2**22, 1e-5
        geoms = Geoms(spec, tree, Findings(), lambda *_: None)
        for link in range(len(tree.layout.links)):
            geoms.add(link, spec.worldbody, IDENTITY)
        owners, added = list[int](), list[int]()
        for placed in geoms.placed:
            if count := _split(spec, placed, f"part{len(added)}") if placed.link in detailed else 0:
                added += [placed.link] * count
            else:
                owners.append(placed.link)
        self.seen_link = len(tree.layout.links)
        """The index that the box has in place of a link's."""
        spec.worldbody.add_geom(type=_GEOM.mjGEOM_BOX, size=(1, 1, 1), mass=0.0)
        self.model = model = spec.compile()
        self.data = mujoco.MjData(model)
        self.links = np.array([*owners, *added, self.seen_link], np.intp)
        self.poses = matrices(model.geom_pos, model.geom_quat)[:-1]
        """In their links' frames."""
        self.planes = model.geom_type == _GEOM.mjGEOM_PLANE
        self.terrains = model.geom_type == _GEOM.mjGEOM_HFIELD
        self.box_centres, self.half_sizes = (each.copy() for each in np.hsplit(model.geom_aabb, 2))
        """Of a box round each, in its own frame."""
        self.radii = np.linalg.norm(self.half_sizes, axis=1)
        self.placed: Array | None = None
        """The matrices in the world that `data` was last given."""

    def resize_seen(self, half_sizes: Array) -> None:
        """Give the box of the seen object half its sides, in metres."""
        if not np.array_equal(half_sizes, self.half_sizes[-1]):
            self.half_sizes[-1] = self.model.geom_size[-1] = self.model.geom_aabb[-1, 3:] = half_sizes
            self.radii[-1] = self.model.geom_rbound[-1] = np.linalg.norm(half_sizes)
            if "supports" in vars(self):
                self.supports[-1] = np.abs(DIRECTIONS) @ half_sizes

    def level_beneath(self, point: Array, links: Array, skipped: Collection[int]) -> float:
        """Return the height of the first surface straight below a point, apart from those of some links, or −∞."""
        poses, self.placed = links[self.links] @ self.poses, None
        self.data.geom_xpos[:], self.data.geom_xmat[:] = poses[:, :3, 3], poses[:, :3, :3].reshape(-1, 9)
        self.model.geom_group[:] = np.isin(self.links, [*skipped, self.seen_link])
        first_group, down = np.eye(6, dtype=np.uint8)[0], np.array((0.0, 0.0, -1.0))
        distance = mujoco.mj_ray(self.model, self.data, point, down, first_group, 1, -1, np.zeros(1, np.int32))
        return float(point[2] - distance) if distance >= 0 else -inf

    def of(self, links: Iterable[int]) -> list[int]:
        """Return the geoms of some links."""
        return np.flatnonzero(np.isin(self.links, list(links))).tolist()

    def corners(self, geom: int) -> Array:
        """Return points whose hull is a geom, in its frame. For round ones they are a close sample."""
        model, size = self.model, self.model.geom_size[geom]
        match model.geom_type[geom]:
            case _GEOM.mjGEOM_MESH:
                first, count = model.mesh_vertadr[model.geom_dataid[geom]], model.mesh_vertnum[model.geom_dataid[geom]]
                points = model.mesh_vert[first : first + count]
            case _GEOM.mjGEOM_SPHERE:
                points = DIRECTIONS * size[0]
            case _GEOM.mjGEOM_ELLIPSOID:
                points = DIRECTIONS * size**2 / np.linalg.norm(DIRECTIONS * size, axis=1)[:, None]
            case _GEOM.mjGEOM_CAPSULE:
                points = np.concatenate([DIRECTIONS * size[0] + (0, 0, end) for end in (-size[1], size[1])])
            case _GEOM.mjGEOM_CYLINDER:
                around = product(np.linspace(0, 2 * np.pi, 64, endpoint=False), (-size[1], size[1]))
                points = [(size[0] * np.cos(angle), size[0] * np.sin(angle), end) for angle, end in around]
            case _:
                points = self.box_centres[geom] + self.half_sizes[geom] * np.array(list(product((-1, 1), repeat=3)))
        return np.asarray(points, float)

    def outline(self, geom: int, links: Array) -> Array:
        """Return a geom's corners in the frame in which `links` has the matrix of every link."""
        pose = links[self.links[geom]] @ self.poses[geom]
        return np.asarray(self.corners(geom) @ pose[:3, :3].T + pose[:3, 3])

    @cached_property
    def supports(self) -> Array:
        """How far each geom reaches in each of `DIRECTIONS`. A plane reaches for ever, except upwards."""
        reaches = np.array([(self.corners(geom) @ DIRECTIONS.T).max(axis=0) for geom in range(len(self.links))])
        reaches[self.planes] = np.where(DIRECTIONS[:, 2] == 1, 0.0, np.inf)
        return reaches


def _split(spec: Any, placed: PlacedGeom, name: str) -> int:
    """Put a few geoms in place of the hull of a concave mesh, if they fit it better, and return how many."""
    if placed.hollow is None or len(parts := split_hull(np.asarray(placed.hollow.hull.triangles))) < 2:
        return 0
    spec.delete(placed.geom)
    for number, corners in enumerate(parts):
        vertices = placed.hollow.body_from_shape.apply(corners).ravel().tolist()
        spec.add_mesh(name=f"{name}.{number}", uservert=vertices, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        spec.worldbody.add_geom(type=_GEOM.mjGEOM_MESH, meshname=f"{name}.{number}", mass=0.0)
    return len(parts)
