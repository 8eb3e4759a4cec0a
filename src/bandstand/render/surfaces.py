"""Which surfaces of a world can be seen, and their triangles."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh
from bandstand.scene.layout import Layout
from bandstand.scene.model import Collision, VisualDescription
from bandstand.scene.triangles import triangles_of
from bandstand.support.errors import Findings, InputError

Surfaces = Literal["collisions", "visuals"]

ALL_FLAGS = 0xFFFFFFFF
_PLAIN = Material()


class PlacedSurface(NamedTuple):
    """A visual or a collision, and the link that carries it."""

    link: int
    """The index of its link in the layout. That of a soft body is `WORLD_INDEX`."""
    surface: VisualDescription | Collision


def placed_surfaces(layout: Layout, surfaces: Surfaces, deforming: Sequence[PlacedSurface] = ()) -> list[PlacedSurface]:
    """Return every visual or every collision, link by link.

    Each of `deforming` takes the place of its namesake on the same link, or else comes after them all.
    """
    if surfaces not in ("collisions", "visuals"):
        raise InputError(f"surfaces must be 'collisions' or 'visuals', not {surfaces!r}.")
    unplaced = {(each.link, each.surface.name): each for each in deforming}
    described = [
        unplaced.pop((index, surface.name), PlacedSurface(index, surface))
        for index, placed in enumerate(layout.links)
        for surface in getattr(placed.link, surfaces)
    ]
    return [*described, *unplaced.values()]


def parts_of(surface: VisualDescription | Collision, findings: Findings) -> tuple[TriangleMesh, ...]:
    """Return a surface's triangles. A visual that cannot be opened has none, and a collision is an error."""
    try:
        return tuple(part for part in triangles_of(surface, findings) if len(part.faces))
    except InputError as error:
        if isinstance(surface, Collision):
            raise
        findings.ignored(
            surface.source, f"visual {surface.name!r} is not seen by sensors: {error.message}", impact="appearance"
        )
        return ()


def material_of(visual: VisualDescription | None, part: TriangleMesh | None = None) -> Material:
    """Return a visual's material or else that of a part of its mesh, or failing both the default."""
    return (visual and visual.material) or (part and part.material) or _PLAIN


def opacity(visual: VisualDescription, material: Material) -> float:
    """Return from 0 to 1 how opaque a visual is with a material, by its transparency and the diffuse alpha."""
    return min(max(1 - visual.transparency, 0.0), 1.0) * min(max(material.diffuse[3], 0.0), 1.0)


def flags_of(surface: VisualDescription | Collision) -> int:
    """Return a surface's visibility flags. A collision has them all."""
    return surface.visibility_flags & ALL_FLAGS if isinstance(surface, VisualDescription) else ALL_FLAGS
