"""GNSS visibility and multipath: which satellites an antenna sees, and how echoes from walls move its fix."""

from math import pi, radians, sin
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Pose
from bandstand.sensors.ray_casting import spread

if TYPE_CHECKING:
    from bandstand.render.rays import RayCaster

COUNT = 12
FEWEST = 4
"""Three coordinates and the receiver's clock are unknown."""

SKY = spread(COUNT, sin(radians(15))).astype(float)
"""Towards each satellite, as east, north and up. They are spread evenly over the sky above 15°, and stand still."""

_WAVELENGTH = 0.1903
_LONGEST_ECHO = 15.0
"""In metres. A correlator's error stops growing with an echo's delay at about half its spacing of 0.1 chip."""
_REACH = 50.0
"""How far away a wall may be, in metres."""
_AROUND = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(32) * pi / 16], np.float32)


def visible(caster: "RayCaster", antenna: Pose) -> NDArray[np.intp]:
    """Return the indices of the satellites in direct sight of an antenna whose axes are east, north and up."""
    return np.flatnonzero(caster.cast(antenna, SKY.astype(np.float32), 0.0, 1e5) == np.inf)


def echo_delays(caster: "RayCaster", antenna: Pose, towards: Array) -> Array:
    """Return, for each wall and satellite, how much longer the path by way of the wall is, or zero if there is none.

    An echo from a wall with the normal n arrives from the mirror image of the satellite's direction s.
    """
    around = caster.hits(antenna, _AROUND, 0.0, _REACH)
    normals = around.normals[(around.distances < np.inf) & (np.abs(around.normals[:, 2]) < 0.5)].astype(float)
    normals = normals[np.unique(normals.round(2) + 0.0, axis=0, return_index=True)[1]]
    if not len(normals):
        return np.zeros((0, len(towards)))
    facing = normals @ towards.T
    mirrored = towards - 2 * facing[..., None] * normals[:, None]
    echoes = caster.hits(antenna, mirrored.reshape(-1, 3).astype(np.float32), 0.0, 4 * _REACH)
    same_wall = np.sum(echoes.normals.reshape(mirrored.shape) * normals[:, None], axis=-1) > 0.99
    delays: Array = np.where(same_wall & (facing > 0), echoes.distances.reshape(facing.shape), 0.0) * 2 * facing**2
    return delays


def multipath(towards: Array, delays: Array, strength: float, phases: Array) -> tuple[Array, Array]:
    """Return the error of a least-squares fix as east, north and up, and its variance over the echoes' phases.

    An echo of amplitude α, delay δ and phase φ lengthens a satellite's range by α δ cos φ.
    """
    sizes = strength * np.minimum(delays, _LONGEST_ECHO)
    ranges = np.sum(sizes * np.cos(phases + 2 * pi * delays / _WAVELENGTH), axis=0)
    fix_from_ranges = np.linalg.pinv(np.column_stack([-towards, np.ones(len(towards))]))[:3]
    return fix_from_ranges @ ranges, fix_from_ranges**2 @ np.sum(sizes**2 / 2, axis=0)
