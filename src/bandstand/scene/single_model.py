"""Lays out a single model, which is in no world."""

from dataclasses import replace

from bandstand.geometry.pose import IDENTITY
from bandstand.scene.layout import Layout
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World


def laid_out(description: World | ModelDescription) -> Layout:
    """Lay out a world, or a model as the only one in an empty world."""
    return Layout(description if isinstance(description, World) else World(name="", models=(description,)))


def in_own_frame(model: ModelDescription) -> Layout:
    """Lay a model out at the origin, with names scoped from it."""
    return laid_out(replace(model, name="", pose=IDENTITY))
