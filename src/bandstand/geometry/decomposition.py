"""Convex decomposition of a moving mesh into a few solids that fill it, by CoACD."""

import logging
from importlib import metadata

import numpy as np

from bandstand.geometry.cache import cached_solids
from bandstand.geometry.mesh import Indices, TriangleMesh, joined
from bandstand.geometry.pose import Array
from bandstand.support.errors import NOWHERE, InputError, Source
from bandstand.support.extras import missing
from bandstand.support.threads import interruptibly

CONCAVITY = 0.05
"""How deep a hollow one solid may fill, as a share of half the mesh's longest side."""

_VERSION = b"1"
"""Raise it when the solids change, so that cached ones are made again."""


def convex_parts(vertices: Array, faces: Indices, source: Source = NOWHERE) -> list[Array]:
    """Return convex solids, each as its vertices, that together approximate what the mesh encloses.

    The same mesh always gives the same solids. It takes seconds to minutes the first time, and is cached after that.
    """
    vertices, faces = np.ascontiguousarray(vertices, float), np.ascontiguousarray(faces, np.int32)
    try:
        release = metadata.version("coacd")
    except metadata.PackageNotFoundError:
        raise missing("decomposition", "convex decomposition needs CoACD", source) from None
    key = (_VERSION, release.encode(), vertices.tobytes(), faces.tobytes())
    waiting = "Waiting for another process that is decomposing a mesh."
    _, solids = cached_solids(
        "decompositions", key, lambda: (None, _decomposed(vertices, faces, source)), waiting=waiting
    )
    return solids


def _decomposed(vertices: Array, faces: Indices, source: Source) -> list[Array]:
    import coacd  # type: ignore[import-untyped, import-not-found, unused-ignore]

    from bandstand.geometry.solid import hull_of, shells

    found = shells(vertices, faces)
    if not found or hull_of(np.concatenate([shell.vertices for shell in found])) is None:
        raise InputError("this mesh is flat, so it has no convex decomposition. Give it some thickness.", source)
    if len(found) == 1 and found[0].closed and found[0].volume < 0:
        found = [found[0].flipped()]
    if len(found) == 1 and found[0].is_convex:
        return [found[0].hull_vertices()]
    logging.getLogger("bandstand").warning("Decomposing a mesh into convex parts. Later runs start from the cache.")
    welded = joined(TriangleMesh(vertices=shell.vertices, faces=shell.faces.astype(np.int32)) for shell in found)
    coacd.set_log_level("off")
    parts = interruptibly(lambda: coacd.run_coacd(coacd.Mesh(*welded), threshold=CONCAVITY, seed=0))
    return [np.array(points, float) for points, _ in parts if hull_of(points) is not None]
