"""Keeps all of a world's triangles in two wide trees: one for what is static, and one for the rest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Vector
from bandstand.render import bvh
from bandstand.render.deforming import DeformingMesh
from bandstand.render.draw_list import DrawList
from bandstand.render.mesh_bvh import packet_tree
from bandstand.render.photo.wide_bvh import NODE_SIZE, PACKET_SIZE, place_triangles, widen
from bandstand.render.simd import WIDTH
from bandstand.scene.layout import Layout


class WideTree(NamedTuple):
    """Tables as `wide_bvh` lays them out."""

    roots: NDArray[np.int32]
    nodes: NDArray[np.float32]
    links: NDArray[np.int32]
    packets: NDArray[np.float32]
    owners: NDArray[np.int32]
    """A row for each triangle of the packets."""


class WorldTree:
    """Each tree is built again only when something in it has moved, and is then as it would be if built first."""

    def __init__(self, layout: Layout, draw_list: DrawList) -> None:
        self._draw_list = draw_list
        spans, static = [], []
        for link, visual, rows in zip(draw_list.links, draw_list.visuals, draw_list.rows, strict=True):
            for row in rows:
                root, tree = draw_list.records["root"][row], packet_tree(draw_list.parts[row])
                branches = draw_list.scene.branches[root : root + len(tree.branches)]
                first = branches[branches[:, bvh.COUNT] > 0, bvh.FIRST].min()
                spans.append((row, first, first + len(tree.corners)))
                static.append(not isinstance(visual.shape, DeformingMesh) and layout.links[link].static)
        table, is_static = np.array(spans, np.int64).reshape(-1, 3), np.array(static, bool)
        self._groups = table[is_static], table[~is_static]
        self._keys: list[object] = [None, None]
        self._trees = [_EMPTY, _EMPTY]
        self._joined = _EMPTY

    def around(self, origin: Vector) -> WideTree:
        """Return the trees of everything where it now is, with coordinates that count from `origin`."""
        frames, changed = self._draw_list.scene.frames, False
        for number, spans in enumerate(self._groups):
            key = origin, frames[spans[:, 0]].tobytes(), number and self._draw_list.deformations.count
            if changed := changed or key != self._keys[number]:
                self._keys[number] = key
                self._trees[number] = self._built(spans, origin, self._trees[0] if number else _EMPTY)
        if changed:
            self._joined = WideTree(*map(np.concatenate, zip(*self._trees, strict=True)))
        return self._joined

    def _built(self, spans: NDArray[np.int64], origin: Vector, before: WideTree) -> WideTree:
        """Return a tree whose nodes and packets are numbered to follow those of another."""
        scene, room = self._draw_list.scene, WIDTH * int((spans[:, 2] - spans[:, 1]).sum())
        corners, items = np.zeros((room + 1, 9), np.float32), np.zeros((room, WIDTH), np.float32)
        owners = np.zeros((room + 1, 2), np.int32)  # the last of each fills up packets
        if not (count := place_triangles(scene.corners, spans, scene.frames, origin, corners, items, owners)):
            return _EMPTY
        boxes, branches, order = bvh.build(items[:count], WIDTH)
        is_leaf = branches[:, bvh.COUNT] > 0
        first, held = branches[is_leaf].T[..., None]
        slots = np.where(np.arange(WIDTH) < held, order.take(first + np.arange(WIDTH), mode="clip"), room)
        packet_of, most = len(before.packets) + np.cumsum(is_leaf) - 1, len(slots)
        nodes, links = np.empty((most, NODE_SIZE), np.float32), np.empty((most, WIDTH), np.int32)
        made = widen(boxes, branches, packet_of, len(before.nodes), np.empty(most, np.int32), nodes, links)
        packets = corners.take(slots, axis=0).transpose(0, 2, 1).reshape(-1, PACKET_SIZE)
        root = np.array([len(before.nodes)], np.int32)
        return WideTree(root, nodes[:made], links[:made], packets, owners.take(slots.ravel(), axis=0))


_EMPTY = WideTree(
    np.empty(0, np.int32),
    np.empty((0, NODE_SIZE), np.float32),
    np.empty((0, WIDTH), np.int32),
    np.empty((0, PACKET_SIZE), np.float32),
    np.empty((0, 2), np.int32),
)
