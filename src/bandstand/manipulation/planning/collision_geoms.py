"""The collisions of a world as MuJoCo's convex geoms, which measure distances and are placed by hand."""

from collections.abc import Iterable
from functools import cached_property
from itertools import product
from math import gcd

import mujoco
import numpy as np

from bandstand.geometry.pose import IDENTITY, Array
from bandstand.manipulation.planning.chain import matrices
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.mujoco.c_api import check_library
from bandstand.physics.mujoco.geoms import Geoms
from bandstand.support.errors import Findings

_GEOM = mujoco.mjtGeom
_LATTICE = sorted((each for each in product(range(-2, 3), repeat=3) if gcd(*each) == 1), key=np.linalg.norm)
DIRECTIONS = np.array(_LATTICE) / np.linalg.norm(_LATTICE, axis=1)[:, None]
"""98 directions all round, the axes first."""


class CollisionGeometry:
    """The convex geoms of every link, with a row for each in every array. They are the same whichever engine runs."""

    def __init__(self, tree: Tree) -> None:
        check_library()
        spec = mujoco.MjSpec()
        spec.memory, spec.option.ccd_tolerance = 2**22, 1e-5
        geoms = Geoms(spec, tree, Findings())
        for link in range(len(tree.layout.links)):
            geoms.add(link, spec.worldbody, IDENTITY)
        self.model = model = spec.compile()
        self.data = mujoco.MjData(model)
        self.links = np.array([each.link for each in geoms.placed], np.intp)
        self.poses = matrices(model.geom_pos, model.geom_quat)[:-1]
        """In their links' frames."""
        self.planes = model.geom_type == _GEOM.mjGEOM_PLANE
        self.terrains = model.geom_type == _GEOM.mjGEOM_HFIELD
        self.box_centres, self.half_sizes = (each.copy() for each in np.hsplit(model.geom_aabb, 2))
        """Of a box round each, in its own frame."""
        self.radii = np.linalg.norm(self.half_sizes, axis=1)
        self.placed: Array | None = None
        """The matrices in the world that `data` was last given."""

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
