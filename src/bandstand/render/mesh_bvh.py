"""The bounding volume hierarchy of a mesh, built once and cached in memory and on disk by its triangles' hash."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.cache import cached
from bandstand.geometry.memo import Memo
from bandstand.geometry.mesh import TriangleMesh
from bandstand.render import bvh
from bandstand.render.bvh import COUNT, FIRST, LOW, MINUS_HIGH
from bandstand.render.simd import WIDTH

_FORMAT = b"2"
"""The version of the files on disk. It changes with the tables, and with the way in which trees are built."""
_LOW, _MINUS_HIGH = slice(LOW, LOW + 3), slice(MINUS_HIGH, MINUS_HIGH + 3)
_RAY_LEAF = 4
_PACKET_LEAF = 32
_WORTH_A_FILE = 3000
"""With fewer triangles, a tree is built sooner than read."""


class MeshTree(NamedTuple):
    """A tree's tables, as `bvh` lays them out, and the triangles in the order in which its leaves count them."""

    boxes: NDArray[np.float32]
    branches: NDArray[np.int32]
    corners: NDArray[np.float32]
    """A row for each item that the leaves count: the nine coordinates of a triangle, or of each of eight."""
    faces: NDArray[np.int32]
    """Which of the mesh's faces each triangle is."""

    @property
    def bounds(self) -> tuple[float, ...]:
        """The centre and half the size of the box round all triangles."""
        low, high = self.boxes[0, _LOW].astype(float), -self.boxes[0, _MINUS_HIGH].astype(float)
        return (*(low + high) / 2, *(high - low) / 2)


_TREES: Memo[MeshTree] = Memo(256 * 2**20, lambda tree: sum(table.nbytes for table in tree))


def mesh_tree(parts: tuple[TriangleMesh, ...]) -> MeshTree:
    """Return one tree for rays over the triangles of all parts, of which there must be some."""
    return _TREES.get(parts, lambda _: _read_or_build(parts, _RAY_LEAF))


def packet_tree(part: TriangleMesh) -> MeshTree:
    """Return a tree for the rasteriser, whose items are packets of eight triangles, laid out to be loaded as lanes."""
    return _TREES.get(part, lambda _: _in_packets(_read_or_build([part], _PACKET_LEAF)))


def joined(trees: Sequence[MeshTree], row_length: int) -> tuple[MeshTree, list[int]]:
    """Return the tables of several trees end to end, and the row of each root."""
    roots, nodes, items = [], 0, 0
    branches = [np.empty((0, 2), np.int32)]
    for tree in trees:
        roots.append(nodes)
        branches.append(tree.branches.copy())
        branches[-1][:, FIRST] += np.where(tree.branches[:, COUNT] > 0, np.int32(items), np.int32(nodes))
        nodes, items = nodes + len(tree.boxes), items + len(tree.corners)
    boxes = np.concatenate([np.empty((0, WIDTH), np.float32), *(tree.boxes for tree in trees)])
    corners = np.concatenate([np.empty((0, row_length), np.float32), *(tree.corners for tree in trees)])
    faces = np.concatenate([np.empty(0, np.int32), *(tree.faces for tree in trees)])
    return MeshTree(boxes, np.concatenate(branches), corners, faces), roots


def _read_or_build(parts: Sequence[TriangleMesh], leaf_size: int) -> MeshTree:
    if sum(len(part.faces) for part in parts) < _WORTH_A_FILE:
        return _build(parts, leaf_size)
    key = [_FORMAT, bytes([leaf_size]), *(array.tobytes() for part in parts for array in (part.vertices, part.faces))]
    return MeshTree(*cached("trees", key, lambda: (None, _build(parts, leaf_size)))[1])


def _build(parts: Sequence[TriangleMesh], leaf_size: int) -> MeshTree:
    corners = np.concatenate([part.vertices.astype(np.float32)[part.faces] for part in parts])
    a, b, c = corners.transpose(1, 0, 2)
    items = np.zeros((len(corners), WIDTH), np.float32)
    items[:, _LOW], items[:, _MINUS_HIGH] = np.minimum(np.minimum(a, b), c), -np.maximum(np.maximum(a, b), c)
    boxes, branches, order = bvh.build(items, leaf_size)
    return MeshTree(boxes, branches, corners.reshape(-1, 9)[order], order)


def _in_packets(tree: MeshTree) -> MeshTree:
    """Fill up each leaf's last packet with triangles of no size."""
    leaves = np.flatnonzero(tree.branches[:, COUNT] > 0)
    leaves = leaves[np.argsort(tree.branches[leaves, FIRST])]
    first, count = tree.branches[leaves].T
    packets = -(-count // WIDTH)
    first_packet = np.cumsum(packets) - packets
    slots = np.arange(len(tree.faces)) + np.repeat(WIDTH * first_packet - first, count)
    corners, faces = np.zeros((WIDTH * packets.sum(), 9), np.float32), np.zeros(WIDTH * packets.sum(), np.int32)
    corners[slots], faces[slots] = tree.corners, tree.faces
    branches = tree.branches.copy()
    branches[leaves] = np.column_stack((first_packet, packets))
    return MeshTree(
        tree.boxes, branches, corners.reshape(-1, WIDTH, 9).transpose(0, 2, 1).reshape(-1, 9 * WIDTH), faces
    )
