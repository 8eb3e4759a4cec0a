"""A random heap of planks and cinder blocks."""

from dataclasses import dataclass
from itertools import takewhile
from math import pi
from typing import ClassVar

import numpy as np

from bandstand import build
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Array, Pose, Vector

# In metres: a two-by-four of 2 to 8 feet, and a standard block.
_PLANK_LENGTHS, _PLANK_SECTION, _BLOCK = (0.6096, 2.4384), (0.1016, 0.0508), (0.2032, 0.2032, 0.4064)


@dataclass(frozen=True, kw_only=True)
class RubbleSettings:
    bottom_right: Vector = setting(unit="m", doc="The lower corner of the box in which the pieces' centres are drawn.")
    top_left: Vector = setting(unit="m", doc="Its upper corner.")
    min_mass: float = setting(unit="kg", above=0, doc="Of a piece.")
    max_mass: float = setting(unit="kg", above=0, doc="Of a piece.")
    count: int = setting(at_least=0, at_most=1000, doc="How many there are.")
    extra_parameters: ClassVar[dict[str, Meaning]] = dict.fromkeys(
        ("min_size", "max_size"), NoEffect("Gazebo's pieces have their own sizes.")
    )


class Rubble(Plugin):
    """Spawns `rubble_0`, `rubble_1` and so on at random, each raised until it is clear of those before it."""

    Settings = RubbleSettings
    spellings = (Spelling("Classic", "libRubblePlugin.so"),)
    needs_model = False
    settings: RubbleSettings

    def setup(self) -> None:
        settings, random = self.settings, self.random()
        earlier = takewhile(lambda each: each is not self, self.sim.plugins.values())
        first = sum(each.settings.count for each in earlier if isinstance(each, Rubble))
        names = [f"rubble_{first + index}" for index in range(settings.count)]
        if not self.sim.models.keys().isdisjoint(names):  # a snapshot, or a world that was saved, has its heap
            return
        corners = np.sort([settings.bottom_right, settings.top_left], axis=0)
        lightest, heaviest = sorted((settings.min_mass, settings.max_mass))
        placed: list[tuple[Array, Array]] = []
        for name in names:
            size = (random.uniform(*_PLANK_LENGTHS), *_PLANK_SECTION) if random.random() < 0.5 else _BLOCK
            turn = Pose.from_xyz_rpy(0, 0, 0, *random.uniform((0, -0.1, 0), (pi, 0.1, pi)))
            centre, reach = random.uniform(*corners), abs(turn.rotation) @ size / 2
            centre[2] = max(centre[2], corners[0, 2] + reach[2])
            for other, its_reach in sorted(placed, key=lambda each: each[0][2] - each[1][2]):
                if (abs(centre - other) < reach + its_reach).all():
                    centre[2] = other[2] + its_reach[2] + reach[2]
            placed.append((centre, reach))
            piece = build.box(*size, mass=random.uniform(lightest, heaviest))
            self.sim.spawn(build.model(name, piece), pose=Pose(centre) @ turn)
