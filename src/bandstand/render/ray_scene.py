"""Turns a world's surfaces into the tables that rays are traced through."""

from collections.abc import Container, Hashable, Iterator
from itertools import accumulate
from math import atan2, hypot
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.render import bvh, intersections
from bandstand.render.deforming import Deformations, DeformingMesh
from bandstand.render.mesh_bvh import MeshTree, joined, mesh_tree
from bandstand.render.simd import WIDTH
from bandstand.render.surfaces import PlacedSurface, flags_of, material_of, opacity, parts_of
from bandstand.render.tracing import TARGET
from bandstand.render.transforms import frame, place
from bandstand.scene.model import Collision, VisualDescription
from bandstand.scene.shapes import Box, Capsule, Cone, Cylinder, Ellipsoid, Plane, Shape, Sphere
from bandstand.support.errors import Findings

_THINNEST = 1e-6
"""Half the thickness, in metres, of a solid that is described as flat."""


class Form(NamedTuple):
    """A solid, or those triangles of a mesh that have the same number of sides."""

    kind: int
    two_sided: bool
    scale: Vector = (1.0, 1.0, 1.0)
    stretch: float = 1.0
    tree: MeshTree | None = None
    parts: tuple[int, ...] = ()
    """Which of the mesh's parts the tree holds."""


class RayScene:
    """A row for each thing that rays can hit. Those of finite size come first, and have a tree over them.

    The surfaces whose indices are in `faceted` are met as their triangles, even if they have an exact form.
    """

    def __init__(
        self,
        surfaces: list[PlacedSurface],
        findings: Findings,
        *,
        opaque_only: bool = False,
        faceted: Container[int] = (),
    ) -> None:
        trees: dict[Hashable, MeshTree] = {}
        faintest = 1.0 if opaque_only else 1e-9
        rows = [
            (*placed, form)
            for index, placed in enumerate(surfaces)
            for form in _forms(placed.surface, faintest, index in faceted, trees, findings)
        ]
        rows.sort(key=lambda row: row[2].kind == intersections.HALF_SPACE)
        distinct = {id(tree): tree for tree in trees.values()}
        self.meshes, roots = joined(list(distinct.values()), 9)
        root_of = dict(zip(distinct, roots, strict=True))

        self.rows = rows
        """Each one's link, surface and form."""
        starts = accumulate((len(tree.corners) for tree in distinct.values()), initial=0)
        self.first_triangles = dict(zip(distinct, starts, strict=False))
        """By the id of each tree, where its triangles start among those of all."""
        self.links = np.array([link for link, _, _ in rows], np.int32)
        self.retro = np.array([surface.laser_retro for _, surface, _ in rows], np.float32)
        self._in_link = np.reshape([frame(_pose(surface, form)) for _, surface, form in rows], (-1, 12))
        self._bounds = np.reshape([_bounds(form) for _, _, form in rows], (-1, 6))
        self.records = np.array(
            [
                (
                    form.kind,
                    root_of.get(id(form.tree), 0),
                    flags_of(surface),
                    form.two_sided,
                    *(1 / scale for scale in form.scale),
                    form.stretch,
                )
                for _, surface, form in rows
            ],
            TARGET,
        )
        self._deformations = Deformations(self.meshes)
        for row, (_, surface, form) in enumerate(rows):
            if isinstance(surface.shape, DeformingMesh) and form.tree is not None:
                self._deformations.add(row, surface.shape, form.parts, form.tree, root_of[id(form.tree)])
        self.deforming = np.array([isinstance(surface.shape, DeformingMesh) for _, surface, _ in rows], bool)
        self.frames = np.empty_like(self._in_link)
        self.boxes = np.zeros((len(rows), WIDTH), np.float32)
        self._tree = bvh.room_for(sum(form.kind != intersections.HALF_SPACE for _, _, form in rows))
        self.tables = (self.records, self.frames, self._tree, self.meshes[:3])
        """All that `tracing.follow` needs."""

    def move(self, positions: Array, quaternions: Array) -> None:
        """Follow the links. The tree is built anew, so that nothing depends on where they were before."""
        poses = self._deformations.follow(self._bounds, positions, quaternions, self.links)
        place(*poses, self._in_link, self._bounds, self.frames, self.boxes)
        bvh.grow(self.boxes, 1, *self._tree)


def _forms(
    surface: VisualDescription | Collision,
    faintest: float,
    faceted: bool,
    trees: dict[Hashable, MeshTree],
    findings: Findings,
) -> Iterator[Form]:
    """Yield the forms of those parts of a surface that have an opacity of at least `faintest`."""
    visual = surface if isinstance(surface, VisualDescription) else None
    if visual and visual.transparency >= 1:
        return
    if not faceted and (solid := solid_form(surface.shape)):
        if not visual or opacity(visual, material_of(visual)) >= faintest:
            yield solid._replace(two_sided=not visual or material_of(visual).double_sided)
    elif isinstance(surface.shape, Plane) and not visual:
        yield Form(intersections.HALF_SPACE, True)
    else:
        parts = parts_of(surface, findings)
        sides = [
            2 if not visual else 0 if opacity(visual, material) < faintest else 1 + material.double_sided
            for material in (material_of(visual, part) for part in parts)
        ]
        for count in sorted(set(sides) - {0}):
            chosen = tuple(index for index in range(len(parts)) if sides[index] == count)
            if (surface.shape, chosen) not in trees:
                trees[surface.shape, chosen] = mesh_tree(tuple(parts[index] for index in chosen))
            tree = trees[surface.shape, chosen]
            reach = float(np.abs(tree.boxes[0]).max()) * 2
            yield Form(intersections.MESH, count == 2, stretch=reach, tree=tree, parts=chosen)


def solid_form(shape: Shape) -> Form | None:
    """Return the exact form of a shape that has one."""
    stretch = 1.0
    match shape:
        case Box((x, y, z)):
            kind, scale = intersections.BOX, (x / 2, y / 2, z / 2)
        case Sphere(radius):
            kind, scale = intersections.SPHERE, (radius, radius, radius)
        case Ellipsoid(radii):
            kind, scale = intersections.SPHERE, radii
        case Cylinder(radius, length):
            kind, scale = intersections.CYLINDER, (radius, radius, length / 2)
        case Cone(radius, length):
            kind, scale = intersections.CONE, (radius, radius, length / 2)
        case Capsule(radius, length):
            kind, scale = intersections.CAPSULE, (radius, radius, radius)
            stretch = abs(length) / 2 / max(abs(radius), _THINNEST)
        case _:
            return None
    x, y, z = (max(abs(half), _THINNEST) for half in scale)
    return Form(kind, True, (x, y, z), stretch)


def _pose(surface: VisualDescription | Collision, form: Form) -> Pose:
    """Return the pose in the link of the frame in which a form is met."""
    if form.kind != intersections.HALF_SPACE or not isinstance(surface.shape, Plane):
        return surface.pose
    x, y, z = surface.shape.normal
    return surface.pose @ Pose.from_xyz_rpy(pitch=atan2(hypot(x, y), z), yaw=atan2(y, x))


def _bounds(form: Form) -> tuple[float, ...]:
    """Return the centre and half the size of a form."""
    if form.tree is not None:
        return form.tree.bounds
    x, y, z = form.scale
    return (0.0, 0.0, 0.0, x, y, z * (1 + form.stretch) if form.kind == intersections.CAPSULE else z)
