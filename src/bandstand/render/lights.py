"""Turns lights and fog into the tables that shading reads."""

from math import cos, pi

import numpy as np

from bandstand.geometry.mesh import unit
from bandstand.geometry.pose import Array, rotate
from bandstand.render import tables
from bandstand.render.simd import WIDTH
from bandstand.render.transforms import place
from bandstand.scene.dialect import Gazebo
from bandstand.scene.model import LightDescription
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings, Source

_FOGS = {"none": tables.CLEAR, "linear": tables.LINEAR_FOG, "exp": tables.EXPONENTIAL_FOG, "exp2": tables.SQUARED_FOG}
_LIGHTS = {"directional": tables.DIRECTIONAL, "point": tables.POINT, "spot": tables.SPOT}
_GZ_SIMS_CONSTANT = 0.5
"""gz-sim takes this for the constant of every attenuation."""
_LEFT_IN_CLASSICS_SHADOWS = 0.2


class Lights:
    """The lights that are on, each with the index of the link that carries it."""

    def __init__(self, lights: list[tuple[int, LightDescription]], ambience: Ambience, look: Gazebo) -> None:
        lights = [(link, light) for link, light in lights if light.on]
        self.records = np.array([_record(light, ambience, look) for _, light in lights], tables.LIGHT)
        self.cast_shadows = bool(self.records["shadows"].any())
        self._links = np.array([link for link, _ in lights], np.int32)
        self._in_link = np.zeros((len(lights), 12))
        for row, (_, light) in zip(self._in_link, lights, strict=True):
            row[:3], row[9:] = unit(np.array(rotate(light.pose.wxyz, light.direction), float)), light.pose.xyz
        self.frames = np.empty_like(self._in_link)
        self._bounds, self._boxes = np.zeros((len(lights), 6)), np.zeros((len(lights), WIDTH), np.float32)

    def move(self, positions: Array, quaternions: Array) -> None:
        """Place every light, given the links' poses in the world and then the world's own."""
        place(positions, quaternions, self._links, self._in_link, self._bounds, self.frames, self._boxes)


def _record(light: LightDescription, ambience: Ambience, look: Gazebo) -> tuple[float, ...]:
    """In gz-sim, a lamp that asks for no shadows also wanes evenly to nothing at the end of its range."""
    inner, outer = (cos(min(abs(angle) / 2, pi)) for angle in light.spot[:2])  # each is the angle of a whole cone
    physical = look == "gz-sim"
    return (
        _LIGHTS[light.type],
        light.cast_shadows and ambience.shadows,
        *(light.intensity * part for part in (*light.diffuse[:3], *light.specular[:3])),
        min(light.range, 1e30),
        _GZ_SIMS_CONSTANT if physical else light.attenuation[0],
        *light.attenuation[1:],
        outer,
        1 / max(inner - outer, 1e-6),
        max(light.spot[2], 0.0),
        1 / max(light.range, 1e-6) if physical and not light.cast_shadows else 0.0,
        0.0 if physical else _LEFT_IN_CLASSICS_SHADOWS,
    )


def haze_of(ambience: Ambience, source: Source, findings: Findings) -> tables.Haze:
    """Return an ambience's fog as the kernels read it."""
    fog = ambience.fog
    if fog is None:
        return tables.Haze(tables.CLEAR, (0.0, 0.0, 0.0), 0.0, 0.0)
    if fog.type not in _FOGS:
        findings.ignored(
            source, f"there is no fog of type {fog.type!r}, as in Gazebo. Use linear, exp or exp2.", impact="appearance"
        )
    start, rate = (fog.start, 1 / max(fog.end - fog.start, 1e-6)) if fog.type == "linear" else (0.0, fog.density)
    red, green, blue = (min(max(float(part), 0.0), 1.0) for part in fog.color[:3])
    return tables.Haze(_FOGS.get(fog.type, tables.CLEAR), (red, green, blue), float(start), float(rate))
