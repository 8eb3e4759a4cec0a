"""Decides for each shell of a mesh whether it is one solid or slabs behind its patches, and when to simplify."""

from dataclasses import dataclass

import numpy as np

from bandstand.geometry.mesh import Indices
from bandstand.geometry.patches.decimation import Decimator
from bandstand.geometry.patches.deviation import deviation
from bandstand.geometry.patches.flats import Patch, flat_patches
from bandstand.geometry.patches.slabs import SlabMaker
from bandstand.geometry.pose import Array
from bandstand.geometry.solid import WELD, Shell, holders, shells

DEPTH = 0.02
"""How far a slab reaches into a closed shell, in metres."""
SHEET_DEPTH = 0.001
"""The same where it is unknown which side is the inside. A wrong guess then costs no more than this."""
ROOM_SIZE = 1.0
"""A closed shell that faces inward is taken for an inverted solid only if it is narrower than this some way."""


@dataclass(frozen=True, slots=True)
class _Plan:
    """How one shell becomes solids: whole, or as slabs `depth` metres deep behind its patches."""

    shell: Shell
    depth: float = 0.0
    patches: list[Patch] | None = None
    """None if the shell is one convex solid."""

    @property
    def count(self) -> int:
        """How many solids it makes."""
        return 1 if self.patches is None else len(self.patches)

    def solids(self) -> list[Array]:
        """Return the vertices of each solid."""
        if self.patches is None:
            return [self.shell.hull_vertices()]
        maker = SlabMaker(self.shell.corners)
        return [maker.slab(patch, self.depth) for patch in self.patches]


def cut(
    vertices: Array, faces: Indices, budgets: tuple[int, ...], tolerance: float
) -> tuple[float | None, list[Array]]:
    """Return how far simplifying moved the surface, or None if it is exact, and the solids.

    They keep to the first of the rising `budgets` at which the surface stays within `tolerance`, or else to the last.
    """
    plans = _plans(vertices, faces, budgets[-1])
    moved = None
    if plans is None or sum(plan.count for plan in plans) > budgets[0]:
        decimator, original = Decimator(vertices, faces), vertices[faces]
        for budget in reversed(budgets):
            if plans is None or sum(plan.count for plan in plans) > budget:
                coarser = _simplified(decimator, budget)
                distance = deviation(original, decimator.vertices[decimator.faces])
                if plans is None or distance <= tolerance:
                    plans, moved = coarser, distance
                if distance > tolerance:
                    break
    return moved, [solid for plan in plans or () for solid in plan.solids()]


def _simplified(decimator: Decimator, budget: int) -> list[_Plan]:
    """Flat faces merge, so more faces than `budget` may do. No more than that always do."""
    for count in (3 * budget // 2, budget):
        if len(decimator.faces) > count:
            decimator.reduce_to(count)
            if (plans := _plans(decimator.vertices, decimator.faces, budget)) is not None:
                return plans
    return _plans(decimator.vertices, decimator.faces, budget) or []


def _plans(vertices: Array, faces: Indices, budget: int) -> list[_Plan] | None:
    """Return a plan for each shell, or None if they come to more than `budget` solids."""
    found = shells(vertices, faces)
    if len(found) > budget:
        return None
    outer = holders(found) if found else []
    hollow = set(outer)
    plans = []
    for original, holder in zip(found, outer, strict=True):
        shell, is_solid = _facing_out(original, holder)
        if is_solid and original not in hollow and shell.is_convex:
            plans.append(_Plan(shell))
        elif (patches := flat_patches(shell.vertices, shell.faces, budget)) is not None:
            plans.append(_Plan(shell, DEPTH if is_solid else SHEET_DEPTH, patches))
        else:
            return None
        if (budget := budget - plans[-1].count) < 0:
            return None
    return plans


def _facing_out(shell: Shell, holder: Shell | None) -> tuple[Shell, bool]:
    """Return the shell facing away from its material, and whether that is known to be what it encloses."""
    if not shell.closed or abs(shell.volume) < WELD * shell.area:  # or a sheet with a face on each side
        return shell, False
    if holder is not None and holder.volume * shell.volume < 0:  # a cavity
        return (shell if shell.volume < 0 else shell.flipped()), False
    if shell.volume > 0:
        return shell, True
    if np.ptp(shell.vertices, axis=0).min() < ROOM_SIZE:
        return shell.flipped(), True
    return shell, False
