"""The shapes that collide, where they are not those of the file, for pictures of collisions."""

from copy import copy
from dataclasses import replace

import numpy as np

from bandstand.geometry.mesh import TriangleMesh
from bandstand.physics.convex_solids import convex_solids
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.wheels import crowned, is_wheel
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.model import Collision
from bandstand.scene.shapes import Cylinder, HeldMesh, Mesh
from bandstand.support.errors import Findings


def as_collided(layout: Layout) -> Layout:
    """Return a layout in which each wheel is a crowned tyre, and each mesh that asks for convex parts is those."""
    tree, shown = Tree(layout), copy(layout)
    shown.links = list(layout.links)
    for index, placed in enumerate(layout.links):
        collisions = tuple(_collided(tree, index, each) for each in placed.link.collisions)
        if collisions != placed.link.collisions:
            shown.links[index] = replace(placed, link=replace(placed.link, collisions=collisions))
    return shown


def _collided(tree: Tree, link: int, collision: Collision) -> Collision:
    shape, moves = collision.shape, tree.rigid[link] != WORLD_INDEX
    if isinstance(shape, Cylinder) and is_wheel(tree, link, collision):
        return replace(collision, shape=crowned(shape))
    if isinstance(shape, Mesh) and (shape.optimization == "convex_hull" or (shape.optimization and moves)):
        solids = convex_solids(shape, moves=moves, source=collision.source, findings=Findings())
        if solids and not solids[0].hull:
            from bandstand.geometry.solid import hull_of, outward_faces  # which imports SciPy

            corners = [solid.pose.apply(solid.vertices) for solid in solids]
            parts = tuple(
                TriangleMesh(vertices=each, faces=outward_faces(hull_of(each)).astype(np.int32)) for each in corners
            )
            return replace(collision, shape=HeldMesh(shape.path, parts=parts))
    return collision
