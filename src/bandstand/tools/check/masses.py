"""Checks for masses and inertias that no body of the link's size has."""

from collections import defaultdict
from collections.abc import Collection
from math import sqrt

import numpy as np

from bandstand.formats.inertia import SDF_INERTIAL
from bandstand.geometry.inertia import Inertial, combine
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.layout import WORLD_INDEX, PlacedLink
from bandstand.scene.model import LinkDescription
from bandstand.support.errors import Findings
from bandstand.tools.check.extents import Extent, around, extent_of, length

_OSMIUM = 22_590.0
"""The densest element, in kg/m³."""
_THINNEST_AIR = 0.1
"""In kg/m³ of the box round a body, much of which may be empty. Air has 1.2."""
_WIDEST_GYRATION = 3.0
"""Times the distance to the farthest corner. With all mass inside the shapes, it is at most 1."""
_NARROWEST_GYRATION = 0.01
"""Times the longest side. It is 0.29 for a rod, and 0.41 for a cube."""
_TOKEN_SIZE = 0.002
"""A shape smaller than this only marks a place."""
_RECOMPUTE = 'Compute it from the shapes, as <inertial auto="true"> does in SDF.'


def check_masses(tree: Tree, excused: Collection[int], findings: Findings) -> None:
    """Report the implausible masses and inertias of each rigid body that can move.

    A body is passed over if it has one of the links `excused`, whose shapes are already known to be of the wrong size.
    """
    bodies: dict[int, list[int]] = defaultdict(list)
    for index in range(len(tree.layout.links)):
        bodies[tree.rigid[index]].append(index)
    bodies.pop(WORLD_INDEX, None)
    for members in bodies.values():
        if not any(index in excused for index in members):
            _check_body([tree.layout.links[index] for index in members], findings)


def _check_body(members: list[PlacedLink], findings: Findings) -> None:
    if not any(placed.link.collisions or placed.link.visuals for placed in members):
        return
    markers = [placed for placed in members if _is_heavy_marker(placed.link)]
    for placed in markers:
        findings.suspicious(
            placed.link.source,
            f"link {placed.link.name!r} has no shape, yet adds 1 kg and 1 kg m² to the link that it is fixed to, as "
            "SDF assumes where <inertial> is left out. Give it a tiny mass and inertia, or make it a <frame>.",
        )
    members = [placed for placed in members if not _is_heavy_marker(placed.link)]
    heaviest = max(members, key=lambda placed: placed.link.inertial.mass)
    links = [(placed.link, heaviest.pose.inverse() @ placed.pose) for placed in members]
    boxes = [
        extent_of(part, pose) for link, pose in links for parts in (link.collisions, link.visuals) for part in parts
    ]
    extent, body = around(boxes), combine(link.inertial.transformed(pose) for link, pose in links)
    if extent is None or extent.longest < _TOKEN_SIZE or body.mass <= 0:
        return
    others = " with the links fixed to it" if sum(link.inertial.mass > 0 for link, _ in links) > 1 else ""
    largest_part = max(float(np.prod(box.size)) for box in boxes if box)
    if problem := _mass_problem(body, extent, largest_part) or _center_problem(body, extent):
        findings.suspicious(heaviest.link.source, f"link {heaviest.link.name!r}{others} {problem}")
    elif problem := _inertia_problem(body, extent):
        largest = max((link for link, _ in links), key=lambda link: max(link.inertial.moments))
        findings.suspicious(largest.source, f"link {largest.name!r}{others} {problem} {_cause(largest)}{_RECOMPUTE}")


def _is_heavy_marker(link: LinkDescription) -> bool:
    return link.inertial == SDF_INERTIAL and not link.collisions and not link.visuals


def _mass_problem(body: Inertial, extent: Extent, largest_part: float) -> str:
    """A body has at most the volume of the box round it, and roughly at least that of the box round any one part."""
    facts = f"weighs {body.mass:.3g} kg and is {' × '.join(map(length, extent.size))}"
    if body.mass > 2 * _OSMIUM * np.prod(np.maximum(extent.size, _TOKEN_SIZE)):
        return f"{facts}, which is denser than any metal. Check that the mass is in kilograms, not grams."
    if body.mass < _THINNEST_AIR * largest_part:
        return f"{facts}, which is lighter than air. Give it its real mass, in kilograms."
    return ""


def _center_problem(body: Inertial, extent: Extent) -> str:
    distance = extent.distance_to(body.center)
    if distance <= max(extent.longest / 2, 0.01):
        return ""
    return (
        f"has its centre of mass {length(distance)} outside its shapes, which are {length(extent.longest)} long. "
        "Check that the inertial's pose is in metres, and in the link's own frame."
    )


def _inertia_problem(body: Inertial, extent: Extent) -> str:
    moment = float(np.linalg.eigvalsh(body.tensor)[-1])
    gyration = sqrt(max(moment, 0) / body.mass)
    solid = body.mass * float(np.sum(np.sort(extent.size)[1:] ** 2)) / 12
    facts = f"has an inertia of {moment:.3g} kg m², where a solid box of its mass and size has {solid:.2g}"
    if gyration > _WIDEST_GYRATION * extent.farthest_from(body.center):
        return f"{facts}, so it will be slow to turn."
    if gyration < _NARROWEST_GYRATION * extent.longest:
        return f"{facts}, so it will spin at a touch."
    return ""


def _cause(link: LinkDescription) -> str:
    return "1 is what SDF assumes where <inertia> is left out. " if link.inertial.moments == (1, 1, 1) else ""
