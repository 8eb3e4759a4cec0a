"""Voxelises a link's shapes: finds the cells that they fill."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.scene.model import Collision, LinkDescription, VisualDescription
from bandstand.scene.shapes import Plane
from bandstand.scene.triangles import surface
from bandstand.support.errors import Findings, InputError

Surfaces = Literal["collisions", "visuals", "both"]

_ENDLESS = 1e5


class SolidMesh(NamedTuple):
    """The triangles of one shape. A plane has no inside and no bounds."""

    vertices: Array
    faces: NDArray[np.int32]
    is_plane: bool


def solids_of(link: LinkDescription, surfaces: Surfaces, findings: Findings, pose: Pose = IDENTITY) -> list[SolidMesh]:
    """Return the shapes of a link that stands at a pose. A visual that cannot be opened is left out, with a finding."""
    if surfaces not in ("collisions", "visuals", "both"):
        raise InputError(f"surfaces must be 'collisions', 'visuals' or 'both', not {surfaces!r}.")
    parts: list[Collision | VisualDescription] = [*link.collisions] if surfaces != "visuals" else []
    parts += [each for each in link.visuals if surfaces != "collisions" and each.transparency < 1]
    solids = {}
    for part in parts:
        shape = part.shape
        if isinstance(shape, Plane) and isinstance(part, Collision):
            shape = replace(shape, size=(_ENDLESS, _ENDLESS))
        try:
            vertices, faces = surface(shape, part.source, findings)
        except InputError as error:
            if isinstance(part, Collision):
                raise
            findings.ignored(part.source, f"visual {part.name!r} is left out of maps: {error.message}")
            continue
        if len(faces):
            solids[shape, part.pose] = SolidMesh((pose @ part.pose).apply(vertices), faces, isinstance(shape, Plane))
    return list(solids.values())


def bounds_of(solids: Iterable[SolidMesh]) -> tuple[Array, Array] | None:
    """Return the box round all but planes."""
    corners = [end(each.vertices, axis=0) for each in solids if not each.is_plane for end in (np.min, np.max)]
    return (np.min(corners, axis=0), np.max(corners, axis=0)) if corners else None


def filled(
    solids: Iterable[SolidMesh], corner: Array, cell: Array | float, shape: tuple[int, ...], *, hollow: bool = False
) -> NDArray[np.bool_]:
    """Return which cells of a grid a surface passes through or, unless `hollow`, encloses.

    A cell is enclosed if the surface winds round its centre, in a column that leaves as often as it enters.
    """
    from bandstand.mapping.voxelisation_kernels import count_crossings, mark_surface

    cells = np.zeros(shape, np.bool_)
    for solid in solids:
        vertices, faces = np.ascontiguousarray((solid.vertices - corner) / cell), np.array(solid.faces, np.int32)
        first, stop = np.clip((np.floor(vertices.min(axis=0)), np.ceil(vertices.max(axis=0))), 0, shape).astype(int)
        mark_surface(vertices, faces, shape, cells.reshape(-1))
        if not (hollow or solid.is_plane) and (first < stop).all():
            crossings = np.zeros(stop - first + (0, 0, 1), np.int8)
            count_crossings(vertices - first, faces, crossings)
            winding = np.cumsum(crossings, axis=2, out=crossings)
            cells[tuple(map(slice, first, stop))] |= (winding[..., :-1] > 0) & (winding[..., -1:] == 0)
    return cells
