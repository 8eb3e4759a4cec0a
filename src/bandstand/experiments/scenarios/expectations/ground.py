"""Tells the contacts by which a model stands on the ground from those by which it hits something."""

from collections.abc import Sequence
from math import cos, dist, hypot, inf, radians

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.physics.engine import ContactPoint
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.shapes import Heightmap, Plane
from bandstand.sensors.ray_casting import ray_caster

_STEEPEST = cos(radians(45))
_HIGHEST_SEAM = 0.01
"""In metres. What rises further above the floor is an obstacle."""
_THICKEST_COVER, _THICKEST_FLOOR = 0.06, 0.3
"""In metres. How far below a floor there may be another static link, and more of its own. Else it is a shelf."""
_LONGEST_DROP = 0.2
"""In metres. A model is often spawned a little above its floor."""


class Ground:
    """Follows the floor under one model. Its contacts must be given step by step, with the model's link first.

    The ground is static, and bears the model from below. It is a plane or a heightmap, or what a free model first
    stands on, or whatever goes on from those without a step up. So one mesh may be both floor and wall.
    """

    def __init__(self, sim: Simulation, model: str) -> None:
        self._sim, self._model = sim, sim.model(model)
        self._start = self._model.pose.xyz
        self._level = -inf
        """The height of the highest point at which it last stood."""
        self._bearing: set[tuple[tuple[int, int], int]] = set()
        """Links, of the model and of the floor, and a collision of the second, that have met as foot and floor."""
        self.survey()

    def survey(self) -> None:
        """Look at the world again, after its layout has changed."""
        layout = self._sim.runtime.layout
        tree, placed = Tree(layout), layout.models[self._model.name]
        gravity = layout.world.gravity if any(layout.world.gravity) else (0.0, 0.0, -1.0)
        x, y, z = (part / hypot(*gravity) for part in gravity)
        self.links, self._down = set(placed.links), (x, y, z)
        self._static = {index for index, each in enumerate(layout.links) if each.static} - self.links
        self._terrain = {
            (index, number)
            for index in self._static
            for number, collision in enumerate(layout.links[index].link.collisions)
            if isinstance(collision.shape, Plane | Heightmap)
        }
        self._free = any(layout.world.gravity) and any(tree.is_free(tree.link_branches[link]) for link in placed.links)
        self._bearing.clear()

    def others_among(self, contacts: Sequence[ContactPoint]) -> list[ContactPoint]:
        """Return those of a step's contacts that are not with the ground."""
        (x, y, z), others, doubtful, level = self._down, [], [], -inf
        for contact in contacts:
            links, (_, collision), (px, py, pz), (nx, ny, nz) = contact[:4]
            height = -(px * x + py * y + pz * z)
            if links[1] not in self._static or nx * x + ny * y + nz * z < _STEEPEST:
                others.append(contact)
            elif (links[1], collision) in self._terrain or (links, collision) in self._bearing:
                level = height if height > level else level
            else:
                doubtful.append((height, contact))
        known = max(level, self._level)
        if doubtful and known == -inf and self._free and self._is_first_floor((lowest := min(doubtful))[1]):
            known = lowest[0]
        for height, contact in doubtful:
            if height <= known + _HIGHEST_SEAM:
                level = max(level, height)
                self._bearing.add((contact.links, contact.collisions[1]))
            else:
                others.append(contact)
        self._level = level if level > -inf else self._level
        return others

    def _is_first_floor(self, contact: ContactPoint) -> bool:
        """Tell whether the first thing that bears the model is where it was put down, or has nothing beneath it."""
        if dist(self._model.pose.xyz, self._start) <= _LONGEST_DROP:
            return True
        caster, here = ray_caster(self._sim, "collisions"), Pose(contact.position)
        down = np.array([self._down], np.float32)
        over_another = caster.hits(here, down, _THICKEST_COVER, inf).links[0] in self._static - {contact.links[1]}
        return not over_another and bool(np.isinf(caster.cast(here, down, _THICKEST_FLOOR, inf)[0]))
