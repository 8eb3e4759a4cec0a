"""Checks for meshes and images that cannot be opened, and meshes in the wrong unit."""

import io
from collections.abc import Iterator
from math import log, sqrt
from pathlib import Path

from bandstand.scene.layout import Layout, PlacedLink
from bandstand.scene.model import Collision, LinkDescription, VisualDescription, noun_for
from bandstand.scene.shapes import Heightmap, Mesh, Polyline
from bandstand.scene.triangles import triangles_of
from bandstand.support.errors import Findings, InputError, Source
from bandstand.tools.check.extents import around, extent_of, length

_UNITS = {1e-3: "millimetres", 1e-2: "centimetres", 0.0254: "inches"}
_LEEWAY = 1.8
"""How far the sizes of a link's visuals and collisions may differ once both are in one unit."""
_MISMATCH = 20.0
"""A mesh this many times larger than its link's inertia implies is in another unit. An inch is 1/39 m."""
_LARGEST_MOVING = 30.0
_LARGEST_STATIC = 2000.0
_SMALLEST = 1e-3


def check_files(layout: Layout, findings: Findings) -> None:
    """Open every visual's mesh and image, which a run does only once something looks at them."""
    opened: set[Path | bytes] = set()
    links = [placed.link for placed in layout.links] + [link for actor in layout.world.actors for link in actor.links]
    for visual in (visual for link in links for visual in link.visuals):
        materials = [visual.material]
        if isinstance(visual.shape, Mesh | Heightmap | Polyline):
            try:
                materials += [visual.material or part.material for part in triangles_of(visual, findings)]
            except InputError as error:
                findings.ignored(
                    visual.source, f"visual {visual.name!r} is not drawn: {error.message}", impact="appearance"
                )
        for image in {image for material in materials if material for image in material.images.values()} - opened:
            opened.add(image)
            _check_image(image, visual.source, findings)


def _check_image(image: Path | bytes, source: Source, findings: Findings) -> None:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(image) if isinstance(image, bytes) else image) as picture:
            picture.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        name = "a texture inside the mesh" if isinstance(image, bytes) else f"the texture {image}"
        reason = "it is not an image" if isinstance(error, UnidentifiedImageError) else str(error).rstrip(".")
        findings.ignored(source, f"{name} is not drawn: {reason}. Save it again as PNG or JPEG.", impact="appearance")


def check_units(layout: Layout, findings: Findings) -> set[int]:
    """Return the links that have a mesh of the wrong size."""
    wrong = set()
    for index, placed in enumerate(layout.links):
        for source, message in _unit_problems(placed):
            findings.suspicious(source, message)
            wrong.add(index)
    return wrong


def _unit_problems(placed: PlacedLink) -> Iterator[tuple[Source, str]]:
    link = placed.link
    for parts, others, other_kind in (
        (link.visuals, link.collisions, "collision"),
        (link.collisions, link.visuals, "visual"),
    ):
        meshes = [(part, part.shape) for part in parts if isinstance(part.shape, Mesh)]
        other = around(map(extent_of, others)) if meshes else None
        for part, mesh in meshes:
            if (extent := extent_of(part)) is None or extent.longest == 0:
                continue
            size = extent.longest
            if evidence := _evidence(size, placed, other.longest if other else 0.0, other_kind):
                reason, expected = evidence
                yield (
                    part.source,
                    f"{_named(part, mesh)} is {length(size)} long, {reason}. {_remedy(mesh, expected / size)}",
                )


def _evidence(size: float, placed: PlacedLink, other: float, other_kind: str) -> tuple[str, float] | None:
    """Return why a mesh's size is wrong, and about what it should be."""
    by_inertia = 0.0 if placed.static else _size_by_inertia(placed.link)
    if size < _SMALLEST:
        return "which is too small to see", size * 1000
    if other > _SMALLEST and size > 1 and any(1 / _LEEWAY < size * unit / other < _LEEWAY for unit in _UNITS):
        return f"and the link's {other_kind} shapes are {length(other)}", other
    if by_inertia and size > max(_MISMATCH * by_inertia, 3):
        return f"and the link's inertia is that of a body of about {length(by_inertia)}", by_inertia
    if size > (_LARGEST_STATIC if placed.static else _LARGEST_MOVING) and size > 4 * by_inertia:
        return "which is more than most worlds" if placed.static else "on a link that moves", size / 1000
    return None


def _size_by_inertia(link: LinkDescription) -> float:
    """Return the length of a rod with the link's mass and largest moment."""
    return sqrt(12 * max(link.inertial.moments) / link.inertial.mass) if link.inertial.mass > 0 else 0.0


def _named(part: Collision | VisualDescription, mesh: Mesh) -> str:
    return f"the {noun_for(part)} mesh {mesh.path.name}"


def _remedy(mesh: Mesh, factor: float) -> str:
    if factor > 1:
        return "If its file is in metres already, take its scale away."
    unit = min(_UNITS, key=lambda unit: abs(log(unit / factor)))
    scale = " ".join(f"{part * unit:g}" for part in mesh.scale)
    return f"If its file is in {_UNITS[unit]}, give it the scale {scale}."
