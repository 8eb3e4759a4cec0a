"""Meshes that change shape, such as skins and soft bodies, and the refitting of the trees that hold them.

A tree keeps the branches that it was given for the mesh at rest, and only its boxes follow the vertices. So an image
depends on the present shape alone, never on the shapes before it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array
from bandstand.render.bvh import COUNT, FIRST
from bandstand.render.mesh_bvh import MeshTree
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.shapes import HeldMesh


class Vertices(NamedTuple):
    """Those of all the parts of a mesh, one part after another, in its own frame."""

    points: NDArray[np.float32]
    normals: NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class DeformingMesh(HeldMesh):
    """A mesh whose vertices move. Its `parts` are its shape at rest, and belong to no other mesh."""

    now: Callable[[], Vertices] = field(kw_only=True, compare=False, repr=False)
    """Returns the present vertices: the same object for as long as they have not changed."""

    def faces(self, chosen: Sequence[int]) -> NDArray[np.int32]:
        """Return the triangles of some parts, as rows of the vertices that `now` returns."""
        starts = np.cumsum([0, *(len(part.vertices) for part in self.parts)])
        return np.concatenate([self.parts[index].faces + starts[index] for index in chosen]).astype(np.int32)


@dataclass(slots=True)
class _Fitted:
    """One tree of a deforming mesh, and where it lies in the joined tables."""

    row: int
    mesh: DeformingMesh
    indices: NDArray[np.int32]
    """The vertices of each triangle, in the order of the leaves."""
    nodes: range
    first_item: int
    shown: Vertices | None = None


class Deformations:
    """Keeps the deforming meshes in some joined trees at their present shapes."""

    def __init__(self, joined: MeshTree) -> None:
        self._joined = joined
        self._fitted: list[_Fitted] = []
        self._attributes: NDArray[np.float32] | None = None
        self.count = 0
        """Rises whenever a mesh has changed shape."""

    def add(self, row: int, mesh: DeformingMesh, chosen: Sequence[int], tree: MeshTree, root: int) -> None:
        """Follow some parts of a mesh, whose `tree` starts at `root` in the joined one, for a row of shapes."""
        lanes = tree.corners.shape[1] // 9
        packets = mesh.faces(chosen)[tree.faces].reshape(-1, lanes, 3)
        # What only fills up a packet stays a triangle of no size, inside the packet's box.
        real = np.expand_dims(tree.corners.reshape(-1, 9, lanes).any(axis=1), -1)
        indices = np.where(real, packets, packets[:, :1, :1]).reshape(-1, 3)
        nodes = range(root, root + len(tree.boxes))
        branches = self._joined.branches[nodes.start : nodes.stop]
        self._fitted.append(_Fitted(row, mesh, indices, nodes, int(branches[branches[:, COUNT] > 0, FIRST].min())))

    def shade_with(self, attributes: NDArray[np.float32]) -> None:
        """Keep the normals up to date too, in the first nine columns of a table with a row for each triangle."""
        self._attributes = attributes
        for each in self._fitted:
            self._turn_normals(each)

    def follow(
        self, bounds: Array, positions: Array, quaternions: Array, links: NDArray[np.int32]
    ) -> tuple[Array, Array, NDArray[np.int32]]:
        """Refit what has changed, with its row of `bounds`.

        Return the poses and the shapes' links as `transforms.place` needs them: with a row that stands for the world.
        """
        if not self._fitted:
            return positions, quaternions, links
        from bandstand.render.refitting import refit

        for each in self._fitted:
            if (vertices := each.mesh.now()) is not each.shown:
                each.shown, self.count = vertices, self.count + 1
                place = each.nodes.start, each.nodes.stop, each.first_item
                refit(vertices.points, each.indices, place, self._joined[:3], bounds[each.row])
                self._turn_normals(each)
        rows = np.where(links == WORLD_INDEX, np.int32(len(positions)), links)
        return np.vstack((positions, (0.0, 0.0, 0.0))), np.vstack((quaternions, (1.0, 0.0, 0.0, 0.0))), rows

    def _turn_normals(self, fitted: _Fitted) -> None:
        if self._attributes is not None and fitted.shown is not None:
            from bandstand.render.refitting import spread_normals

            first = fitted.first_item * (self._joined.corners.shape[1] // 9)
            spread_normals(fitted.shown.normals, fitted.indices, self._attributes[first:])
