"""Checks for links that start inside each other. The engine decides, so pairs that never collide are never reported."""

from collections import defaultdict

from bandstand.physics.engine import Engine
from bandstand.scene.layout import Layout, PlacedLink
from bandstand.support.errors import Findings, SimulationError
from bandstand.tools.check.extents import around, extent_of, length

_LEAST_DEPTH = 0.001
_SETTLING_DEPTH, _SETTLING_SHARE = 0.005, 0.02
"""Models are placed by eye. One that is too low by less than this depth, or this share of its size, merely settles."""


def check_overlaps(layout: Layout, engine: Engine, findings: Findings) -> None:
    """Take one step, whose contacts are those of the poses at rest. Report the deepest of each model."""
    try:
        engine.advance(1)
    except SimulationError as error:
        findings.suspicious(error.source, error.message)
        return
    depths: dict[tuple[int, int], float] = {}
    for contact in engine.contacts():
        if contact.depth > _LEAST_DEPTH:
            # Blame the link that moves, and of two that do, the one that the file has last.
            one, other = sorted(contact.links, key=lambda link: (layout.links[link].static, -link))
            depths[one, other] = max(depths.get((one, other), 0.0), contact.depth)
    overlaps: dict[tuple[str, bool], list[tuple[float, PlacedLink, PlacedLink]]] = defaultdict(list)
    for pair, depth in depths.items():
        first, second = (layout.links[link] for link in pair)
        within = _top(first) == _top(second)
        if within or not _merely_settles(first, depth):
            overlaps[_top(first), within].append((depth, first, second))
    for (model, within), found in overlaps.items():
        depth, first, second = max(found, key=lambda overlap: overlap[0])
        more = f", the deepest of {len(found)} overlaps" if len(found) > 1 else ""
        fact = f"link {first.name!r} starts {length(depth)} inside {second.name!r}{more}"
        if within:
            remedy = "They push on each other. Shrink their collisions, or switch self_collide off."
            findings.suspicious(first.link.source, f"{fact}. {remedy}")
        else:
            findings.suspicious(layout.models[model].model.source, f"{fact}. They are pushed apart. Move one clear.")


def _merely_settles(placed: PlacedLink, depth: float) -> bool:
    extent = around(map(extent_of, placed.link.collisions))
    return depth < max(_SETTLING_DEPTH, _SETTLING_SHARE * extent.longest if extent else 0.0)


def _top(placed: PlacedLink) -> str:
    return placed.model.partition("::")[0]
