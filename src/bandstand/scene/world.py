"""The description of a whole world, with its ambience, atmosphere and place on the Earth."""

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
from bandstand.support.errors import NOWHERE, Source


@dataclass(frozen=True, slots=True, kw_only=True)
class Fog:
    """SDF's ``<fog>``. `start` and `end` are metres from the camera."""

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
    source: Source = field(default=NOWHERE, compare=False)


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
    """A world as a file or `bandstand.build` describes it. It never changes once it is made.

    Attributes:
        name: What the file calls it.
        source: The file and line that it came from.
        models: The models at its top, each with its pose in the world.
        joints: The joints between those models, or between one and the world.
        frames: The frames that it names outside any model.
        lights: The lights that no link carries.
        plugins: The plugins that it asks for, without those of its models.
        physics: The step and the settings of the solver.
        gravity: In m/s², in the world's axes.
        magnetic_field: In tesla, in the world's axes.
        wind: The air's velocity in m/s, in the world's axes.
        ambience: The ambient light, background, shadows and fog.
        location: Where its origin is on the Earth, or None if the file does not say.
        atmosphere: The air's temperature and pressure.
        actors: What moves by a script.
        sdf_version: That of its file, or None if it came from no SDF file.
        gazebo: The Gazebo whose meanings it takes, as `load` was told, or empty to leave that to its contents.
    """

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
    sdf_version: tuple[int, int] | None = field(default=None, compare=False, repr=False)
    gazebo: str = field(default="", compare=False, repr=False)
    actors: tuple[Actor, ...] = ()
    extensions: tuple[Node, ...] = ()
    """Its elements with the prefix ``bandstand:``, with those inside ``<physics>``."""
