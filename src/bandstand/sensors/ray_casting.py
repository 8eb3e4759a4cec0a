"""The ray casters that sensors share. Nothing is built, and Numba is not loaded, until a sensor first looks."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from math import pi, sqrt
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from bandstand.core.handles.sensor import Sensor
from bandstand.core.simulation import Simulation
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.support.errors import Findings

if TYPE_CHECKING:
    from bandstand.render.rays import RayCaster

Surfaces = Literal["collisions", "visuals"]

_OUT_OF_SIGHT = 1e6


def ray_caster(sim: Simulation, surfaces: Surfaces) -> "RayCaster":
    """Return a ray caster with every link where it is now. Skins and soft bodies count as both kinds of surface."""

    def make(layout: Layout, findings: Findings) -> "RayCaster":
        from bandstand.render.rays import RayCaster
        from bandstand.sensors.deformables import Deformables

        moving = Deformables.of(sim)
        return RayCaster(layout, findings, surfaces=surfaces, deforming=[*moving.skins, *moving.soft_bodies])

    return sim.runtime.follower(("rays", surfaces), make)


def looking_past(sim: Simulation, *sensors: Sensor) -> AbstractContextManager["RayCaster"]:
    """Lend the caster of collisions without what carries some sensors: a whole robot, or one link of what is static."""
    layout = sim.runtime.layout
    return looking_past_links(sim, *(layout.sensors[sensor.name].frame.link for sensor in sensors))


@contextmanager
def looking_past_links(sim: Simulation, *carriers: int) -> Iterator["RayCaster"]:
    """Do the same for the indices of links."""
    caster, layout = ray_caster(sim, "collisions"), sim.runtime.layout
    positions, quaternions = sim.runtime.engine.link_poses()
    lowered = positions.copy()
    for index in carriers:
        if index != WORLD_INDEX:
            link = layout.links[index]
            lowered[[index] if link.static else layout.models[link.name.partition("::")[0]].links, 2] = -_OUT_OF_SIGHT
    caster.move(lowered, quaternions)
    try:
        yield caster
    finally:
        caster.move(positions, quaternions)


def spread(count: int, lowest: float) -> NDArray[np.float32]:
    """Return directions that cover a cap of the unit sphere evenly, from z = 1 down to `lowest`: a Fibonacci spiral."""
    z, turn = np.linspace(1, lowest, count), np.arange(count) * pi * (3 - sqrt(5))
    across = np.sqrt(np.maximum(1 - z**2, 0))
    return np.column_stack([across * np.cos(turn), across * np.sin(turn), z]).astype(np.float32)
