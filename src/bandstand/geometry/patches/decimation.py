"""Simplifies a mesh by collapsing edges, cheapest first, as judged by the quadric errors of Garland and Heckbert.

On robots' meshes, fast-simplification and pyfqmr mostly move the surface further, and often stop far above the number
of faces that is asked for. meshoptimizer does about as well as this, but its Python binding has no wheels.
"""

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.mesh import Indices, area_vectors, unit
from bandstand.geometry.pose import Array
from bandstand.geometry.solid import rim, welded, without_repeats

_SHARE = 0.25
"""Of the vertices, the cheapest share that may move in one round."""
_LEAST_COSINE = 0.2
"""A collapse that turns a face further than this is put off."""


class Decimator:
    """Holds a mesh as it gets coarser. A vertex moves onto a neighbour, so all that remain are the mesh's own.

    Each vertex carries the sum of squared distances to the planes of all the faces that it has stood for. Within a flat
    face that is zero, so walls and their doors stay exact while fine detail goes.
    """

    def __init__(self, vertices: Array, faces: Indices) -> None:
        self.vertices, self.faces = welded(vertices, faces)
        self._points = np.column_stack((self.vertices - self.vertices.mean(axis=0), np.ones(len(self.vertices))))
        self._quadrics = np.zeros((len(self.vertices), 4, 4))
        self._put_off = np.empty(0, np.int64)
        self._random = np.random.default_rng(0)
        normals = unit(area_vectors(self.vertices[self.faces]))
        self._add_planes(self.faces, normals)
        # An open rim is held by planes that stand on it, or a sheet would shrink at no cost.
        edges, owners = rim(self.faces)
        self._add_planes(edges, unit(np.cross(np.diff(self.vertices[edges], axis=1)[:, 0], normals[owners])))

    def reduce_to(self, count: int) -> None:
        """Collapse edges until at most `count` faces are left."""
        stalled = 0
        while len(self.faces) > count:
            before = len(self.faces)
            self._collapse((before - count + 1) // 2, carefully=stalled < 4)
            stalled = stalled + 1 if len(self.faces) > max(0.995 * before, count) else 0

    def _add_planes(self, holders: Indices, normals: Array) -> None:
        planes = np.column_stack((normals, -(normals * self._points[holders[:, 0], :3]).sum(axis=1)))
        for row, column in np.ndindex(4, 4):
            products = np.repeat(planes[:, row] * planes[:, column], holders.shape[1])
            self._quadrics[:, row, column] += np.bincount(holders.ravel(), products, len(self.vertices))

    def _collapse(self, wanted: int, *, carefully: bool) -> None:
        """Move many vertices at once, no two of which share a face."""
        size = len(self.vertices)
        movers, targets = self._cheapest_moves(max(2 * wanted, 8), carefully)
        goes_to = np.arange(size)
        goes_to[movers] = targets
        if carefully:
            turning = self._turn_a_face(goes_to)[movers]
            self._put_off = np.concatenate((self._put_off[-len(self.faces) :], (movers * size + targets)[turning]))
            movers = movers[~turning]
        chosen = self._apart(movers)[:wanted]
        np.add.at(self._quadrics, goes_to[chosen], self._quadrics[chosen])
        moved = np.arange(size)
        moved[chosen] = goes_to[chosen]
        self.faces = without_repeats(moved[self.faces])

    def _cheapest_moves(self, most: int, carefully: bool) -> tuple[Indices, Indices]:
        """Return the vertices that cost least to move, in that order, and the neighbour that each would move to."""
        size, start, end = len(self.vertices), self.faces.ravel(), np.roll(self.faces, -1, axis=1).ravel()
        keys = np.sort(np.concatenate((start * size + end, end * size + start)))
        start, end = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
        # The cost of each directed edge is the quadric of its start, evaluated at its end.
        steps = self._points[end] - self._points[start]
        costs = 1e-6 * np.einsum("ei,ei->e", steps, steps)  # among equals, take short edges
        for batch in range(0, len(start), 2**16):
            part = slice(batch, batch + 2**16)
            at = self._points[end[part]]
            costs[part] += np.einsum("ei,ei->e", np.einsum("eij,ej->ei", self._quadrics[start[part]], at), at)
        if carefully:
            costs[np.isin(start * size + end, self._put_off)] = np.inf
        # Keep the cheapest edge of each vertex, and then the cheapest of those.
        firsts = np.flatnonzero(np.diff(start, prepend=-1))
        least = np.repeat(np.minimum.reduceat(costs, firsts), np.diff(firsts, append=len(start)))
        best = np.flatnonzero(costs == least)
        best = best[np.diff(start[best], prepend=-1) > 0]
        best = best[np.argsort(costs[best], kind="stable")][: min(int(_SHARE * len(best)) + 1, most)]
        return start[best], end[best]

    def _turn_a_face(self, goes_to: Indices) -> NDArray[np.bool_]:
        """Return for each vertex whether its move, made alone, would turn one of its faces too far."""
        rows, columns = np.nonzero(goes_to[self.faces] != self.faces)
        movers, before = self.faces[rows, columns], self.faces[rows]
        after = before.copy()
        after[np.arange(len(rows)), columns] = goes_to[movers]
        old, new = unit(area_vectors(self.vertices[before])), unit(area_vectors(self.vertices[after]))
        turns = (
            ((old * new).sum(axis=1) < _LEAST_COSINE) & old.any(axis=1) & (before != goes_to[movers, None]).all(axis=1)
        )
        return np.bincount(movers[turns], minlength=len(goes_to)) > 0

    def _apart(self, movers: Indices) -> Indices:
        """Return those of `movers` that Luby's method picks so that none are neighbours."""
        rank = np.zeros(len(self.vertices), np.int64)
        rank[movers] = 1 + self._random.permutation(len(movers))
        picked, faces = np.zeros(len(rank), bool), self.faces
        for _ in range(3):
            faces = faces[rank[faces].any(axis=1)]
            wins = rank > 0
            wins[faces[rank[faces] < rank[faces].max(axis=1, initial=0)[:, None]]] = False
            picked |= wins
            rank[faces[wins[faces].any(axis=1)]] = 0
        return movers[picked[movers]]
