"""Collisions as MuJoCo's geoms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice
from math import comb, inf, isfinite, pi
from typing import Any, NamedTuple

import mujoco
import numpy as np

from bandstand.geometry.hull import Hull
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.physics.collision_filter import collision_groups
from bandstand.physics.convex_solids import ConvexSolid, convex_solids
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.mujoco.options import CONTACT_IMPEDANCE, contact_reference
from bandstand.physics.wheels import crowned, is_wheel
from bandstand.scene.dynamics import Physics, Surface
from bandstand.scene.layout import WORLD_INDEX, scoped
from bandstand.scene.model import Collision
from bandstand.scene.shapes import Box, Capsule, Cylinder, Ellipsoid, Heightmap, Plane, Shape, Sphere
from bandstand.scene.triangles import heights
from bandstand.support.errors import Findings, InputError, Source

RIGID_KP = 1e12
"""SDFormat's default."""
_GEOM = mujoco.mjtGeom
_FILTER_BITS = 31
_PATCH = 1 / 4
"""The arm of a tyre's friction against pivoting, as a share of its width, across which it bears evenly."""
_SLAB = 0.02
"""The thickness, in metres, of a plane that moves."""


class Piece(NamedTuple):
    """A geom's pose in its collision's frame, its shape as MuJoCo's attributes, and the hull that it is, if hollow."""

    pose: Pose
    attributes: dict[str, Any]
    hull: Hull | None = None


@dataclass(frozen=True, slots=True)
class Hollow:
    """A mesh that has hollows, of which a geom is the hull."""

    shape: Shape
    source: Source
    hull: Hull
    body_from_shape: Pose


@dataclass(frozen=True, slots=True)
class PlacedGeom:
    """A geom of a spec, and the collision that it stands for."""

    geom: Any
    link: int
    collision: int
    """The index among the link's collisions, of which one may have many geoms."""
    patch: float = 0.0
    """Of a tyre: the arm, in metres, at which its friction resists pivoting."""
    hollow: Hollow | None = None


class Geoms:
    """Adds the geoms of links to a spec, with one asset for each distinct solid.

    `ready_made` is asked first. It adds and returns the geom that a collision's own file has for it, or returns None.
    """

    def __init__(
        self, spec: Any, tree: Tree, findings: Findings, ready_made: Callable[[int, Collision, Any, Pose], Any]
    ) -> None:
        self._spec, self._tree, self._findings, self._ready_made = spec, tree, findings, ready_made
        self.groups = collision_groups(tree)
        self._codes = _filter_codes(max(self.groups, default=0) + 1)
        self._assets: dict[object, str] = {}
        self._mechanisms = {placed.model for index, placed in enumerate(tree.layout.links) if self._moves(index)}
        self.placed: list[PlacedGeom] = []

    def add(self, link: int, body: Any, body_from_link: Pose) -> None:
        """Put the geoms of all of a link's collisions on a body."""
        placed = self._tree.layout.links[link]
        code = self._codes[self.groups[link]]
        for index, collision in enumerate(placed.link.collisions):
            if own := self._ready_made(link, collision, body, body_from_link):
                self.placed.append(PlacedGeom(own, link, index))
                continue
            settings = surface_attributes(collision.surface, self._tree.layout.world.physics)
            settings |= {"contype": code, "conaffinity": code ^ (2**_FILTER_BITS - 1), "mass": 0.0}
            tyre = is_wheel(self._tree, link, collision)
            body_from_collision = body_from_link @ collision.pose
            for number, (pose, shape, hull) in enumerate(self._pieces(link, collision, tyre=tyre)):
                name = scoped(placed.name, collision.name) + (f"#{index}.{number}" if index or number else "")
                pose = body_from_collision @ pose
                geom = body.add_geom(name=name, pos=pose.xyz, quat=pose.wxyz, **shape, **settings)
                patch = _PATCH * collision.shape.length if tyre and isinstance(collision.shape, Cylinder) else 0.0
                hollow = Hollow(collision.shape, collision.source, hull, body_from_collision) if hull else None
                self.placed.append(PlacedGeom(geom, link, index, patch, hollow))

    def add_parts(self, hollow: Hollow) -> list[Any]:
        """Add and return geoms for the true surface of a hollow mesh, on the world's body and in the mesh's frame."""
        solids = convex_solids(hollow.shape, moves=False, source=hollow.source, findings=self._findings)
        return [
            self._spec.worldbody.add_geom(pos=piece.pose.xyz, quat=piece.pose.wxyz, mass=0.0, **piece.attributes)
            for piece in map(self._solid, solids)
        ]

    def _moves(self, link: int) -> bool:
        return self._tree.rigid[link] != WORLD_INDEX

    def _pieces(self, link: int, collision: Collision, *, tyre: bool) -> Iterator[Piece]:
        shape, source, findings = collision.shape, collision.source, self._findings
        if tyre and isinstance(shape, Cylinder):
            findings.approximated(
                source,
                f"the wheel {self._tree.layout.links[link].link.name!r} collides as a crowned tyre, with one patch of "
                "contact. A rigid cylinder would stand on both rims, and turn at the wrong rate.",
                impact="minor",
            )
            shape = crowned(shape)
        if primitive := primitive_attributes(shape):
            if min(primitive["size"]) > 0:
                yield Piece(IDENTITY, {**primitive, "size": (*primitive["size"], 0.0, 0.0)[:3]})
            else:
                findings.ignored(source, f"collision {collision.name!r} has no volume. Give it sizes above zero.")
        elif isinstance(shape, Plane):
            yield self._plane(link, shape, collision)
        elif isinstance(shape, Heightmap):
            yield self._terrain(shape, collision)
        else:
            # The base of an arm is collided like the rest of it: its detail is not worth thousands of geoms.
            moves = link not in self._tree.grounded and self._tree.layout.links[link].model in self._mechanisms
            yield from map(self._solid, convex_solids(shape, moves=moves, source=source, findings=findings))

    def _plane(self, link: int, plane: Plane, collision: Collision) -> Piece:
        orientation, (length, width) = _facing(plane.normal), plane.size
        if not self._moves(link):
            return Piece(orientation, {"type": _GEOM.mjGEOM_PLANE, "size": (length / 2, width / 2, 1.0)})
        self._findings.approximated(
            collision.source, "a plane that moves collides as a thin box of its drawn size. Make its model static."
        )
        size = (max(length, _SLAB) / 2, max(width, _SLAB) / 2, _SLAB / 2)
        return Piece(orientation @ Pose((0, 0, -_SLAB / 2)), {"type": _GEOM.mjGEOM_BOX, "size": size})

    def _terrain(self, shape: Heightmap, collision: Collision) -> Piece:
        grid = heights(shape, collision.source, self._findings)
        lowest, relief = float(grid.heights.min()), float(np.ptp(grid.heights))
        if shape not in self._assets:
            self._assets[shape] = name = f"terrain{len(self._assets)}"
            size = (*np.subtract(grid.upper, grid.lower) / 2, max(relief, 1e-6), 1.0)
            rows, columns = grid.heights.shape
            elevations = (grid.heights - lowest).ravel().tolist()
            self._spec.add_hfield(name=name, size=size, nrow=rows, ncol=columns, userdata=elevations)
        centre = Pose((*np.add(grid.lower, grid.upper) / 2, lowest))
        return Piece(centre, {"type": _GEOM.mjGEOM_HFIELD, "hfieldname": self._assets[shape]})

    def _solid(self, solid: ConvexSolid) -> Piece:
        if solid.box:
            return Piece(
                solid.pose, {"type": _GEOM.mjGEOM_BOX, "size": [side / 2 for side in solid.box.size]}, solid.hull
            )
        if solid not in self._assets:
            self._assets[solid] = name = f"solid{len(self._assets)}"
            vertices = solid.vertices.ravel().tolist()
            self._spec.add_mesh(name=name, uservert=vertices, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        return Piece(solid.pose, {"type": _GEOM.mjGEOM_MESH, "meshname": self._assets[solid]}, solid.hull)


def with_defaults(surface: Surface, physics: Physics) -> Surface:
    """Give a surface the world's solref and solimp, unless it says for itself how it yields."""
    own = surface.restitution > 0 or (surface.kp is not None and surface.kp < RIGID_KP)
    if own or not (physics.solref or physics.solimp):
        return surface
    return replace(surface, solref=surface.solref or physics.solref, solimp=surface.solimp or physics.solimp)


def surface_attributes(surface: Surface, physics: Physics) -> dict[str, Any]:
    """Return what a geom can hold of a surface. The engine's kernels do the rest."""
    surface = with_defaults(surface, physics)
    patch = surface.torsional_patch_radius if surface.torsional_use_patch_radius else surface.torsional_surface_radius
    twists = patch > 0 and surface.torsional_coefficient > 0
    roughest = max(surface.mu, surface.mu2)
    if len(surface.solref or "..") != 2 or not 3 <= len(surface.solimp or "...") <= 5:
        raise InputError("solref takes two numbers, and solimp three to five.", surface.source)
    impedance = surface.solimp or ()
    first, second = surface.solref or (1.0, 1.0)
    if not (isfinite(first + second) and (min(first, second) > 0 or first < 0 >= second)):
        raise InputError(f"solref must be two numbers above zero, or two below, not {surface.solref}.", surface.source)
    if not (all(0 <= part <= 1 for part in impedance[:2]) and all(0 <= part < inf for part in impedance[2:])):
        raise InputError(f"solimp must start with two numbers from 0 to 1, and is {surface.solimp}.", surface.source)
    return {
        "condim": 4 if twists else 3 if roughest > 0 else 1,
        # A priority makes one geom's parameters the contact's, friction too.
        "priority": 2 if roughest <= 0 and not twists else int(bool(surface.solref or surface.solimp)),
        "friction": (roughest, 3 * pi / 16 * surface.torsional_coefficient * (patch if twists else 1.0), 0.0),
        "solref": surface.solref or contact_reference(physics),
        "solimp": (*impedance, *CONTACT_IMPEDANCE[len(impedance) :]),
    }


def primitive_attributes(shape: Shape) -> dict[str, Any] | None:
    """Return the ``type`` and ``size`` of the geom that is exactly this shape, or None if MuJoCo has none."""
    match shape:
        case Box(size):
            return {"type": _GEOM.mjGEOM_BOX, "size": [side / 2 for side in size]}
        case Sphere(radius) | Capsule(radius, 0):
            return {"type": _GEOM.mjGEOM_SPHERE, "size": [radius]}
        case Cylinder(radius, length):
            return {"type": _GEOM.mjGEOM_CYLINDER, "size": [radius, length / 2]}
        case Capsule(radius, length):
            return {"type": _GEOM.mjGEOM_CAPSULE, "size": [radius, length / 2]}
        case Ellipsoid(radii):
            return {"type": _GEOM.mjGEOM_ELLIPSOID, "size": radii}
    return None


def _facing(normal: Vector) -> Pose:
    """Return the shortest turn from z to a direction."""
    quaternion = np.zeros(4)
    mujoco.mju_quatZ2Vec(quaternion, np.array(normal, float))
    return Pose(quaternion=quaternion)


def _filter_codes(count: int) -> list[int]:
    """Return bit patterns of which none contains another.

    With a pattern as ``contype`` and its complement as ``conaffinity``, geoms collide exactly if their patterns differ.
    """
    ones = next(ones for ones in range(1, _FILTER_BITS) if comb(_FILTER_BITS, ones) >= count)
    return [sum(1 << bit for bit in bits) for bits in islice(combinations(range(_FILTER_BITS), ones), count)]
