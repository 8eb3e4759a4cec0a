"""A whole world."""

from dataclasses import dataclass, field

from bandstand.geometry.material import Color
from bandstand.geometry.pose import Vector
from bandstand.scene.actor import Actor
from bandstand.scene.dynamics import Physics
from bandstand.scene.model import (
    FrameDescription,
    JointDescription,
    LightDescription,
    ModelDescription,
    Named,
    PluginRequest,
)
from bandstand.scene.node import Node


@dataclass(frozen=True, slots=True, kw_only=True)
class Fog:
    type: str = "linear"
    color: Color = (1.0, 1.0, 1.0, 1.0)
    start: float = 1.0
    end: float = 100.0
    density: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Ambience:
    """SDF's ``<scene>``."""

    ambient: Color = (0.4, 0.4, 0.4, 1.0)
    background: Color = (0.7, 0.7, 0.7, 1.0)
    shadows: bool = True
    sky: bool = False
    fog: Fog | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Location:
    """Where on the Earth the world's origin is. Angles are in radians."""

    latitude: float = 0.0
    longitude: float = 0.0
    elevation: float = 0.0
    heading: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Atmosphere:
    """At sea level, in kelvin, pascals and kelvin a metre."""

    temperature: float = 288.15
    pressure: float = 101325.0
    temperature_gradient: float = -0.0065


@dataclass(frozen=True, slots=True, kw_only=True)
class World(Named):
    models: tuple[ModelDescription, ...] = ()
    joints: tuple[JointDescription, ...] = ()
    frames: tuple[FrameDescription, ...] = ()
    lights: tuple[LightDescription, ...] = ()
    plugins: tuple[PluginRequest, ...] = ()
    physics: Physics = field(default_factory=Physics)
    gravity: Vector = (0.0, 0.0, -9.8)
    magnetic_field: Vector = (5.5645e-6, 22.8758e-6, -42.3884e-6)
    wind: Vector = (0.0, 0.0, 0.0)
    ambience: Ambience = field(default_factory=Ambience)
    location: Location | None = None
    atmosphere: Atmosphere = field(default_factory=Atmosphere)
    actors: tuple[Actor, ...] = ()
    extensions: tuple[Node, ...] = ()
    """Its elements with the prefix ``bandstand:``, with those inside ``<physics>``."""
