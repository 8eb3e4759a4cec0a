"""Covers a static mesh of any shape with convex solids, for engines that collide only with those."""

import logging

import numpy as np

from bandstand.geometry.cache import cached_solids
from bandstand.geometry.mesh import Indices
from bandstand.geometry.pose import Array
from bandstand.support.errors import NOWHERE, Findings, Source

BUDGETS = (1000, 2000, 4000, 16000)
"""A mesh is simplified to the least of these numbers of solids that keeps it within tolerance, or else to the last."""
TOLERANCE = 0.01
"""In metres. For a mesh under 1 m long, this share of its length."""

_VERSION = b"4"
"""Raise it when the solids change, so that cached ones are made again."""


def convex_patches(
    vertices: Array, faces: Indices, source: Source = NOWHERE, findings: Findings | None = None
) -> list[Array]:
    """Return convex solids, each as its vertices, whose outer faces together are the mesh's surface.

    A part that is convex stays one solid. The others are cut into flat convex patches, each backed by a slab that stays
    inside the part. If the mesh has to be simplified first, `findings` is told by how much. A mesh without area gives
    no solids.
    """
    vertices, faces = np.ascontiguousarray(vertices, float), np.ascontiguousarray(faces, np.int32)

    def make() -> tuple[float | None, list[Array]]:
        from bandstand.geometry.patches.cutting import cut

        if len(faces) > 5 * BUDGETS[0]:
            logging.getLogger("bandstand").warning(
                "Preparing a large mesh for collisions. Later runs start from the cache."
            )
        length = float(np.ptp(vertices, axis=0).max()) if len(vertices) else 0.0
        return cut(vertices, faces, BUDGETS, TOLERANCE * min(length, 1.0))

    key = (_VERSION, repr((BUDGETS, TOLERANCE)).encode(), vertices.tobytes(), faces.tobytes())
    moved, solids = cached_solids("patches", key, make)
    if moved is not None and findings is not None:
        findings.approximated(
            source,
            f"this mesh of {len(faces):,} triangles is simplified for collisions, which moves its surface by up to "
            f"{moved * 1000:,.1f} mm. For exact contacts, give it a simpler collision mesh, or split it into several.",
        )
    return solids
