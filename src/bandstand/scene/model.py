"""Models and their parts. Every frame reference is resolved: each pose is in the frame that its docstring names."""

from dataclasses import dataclass, field
from math import inf
from typing import Literal

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.material import Color, Material
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.scene.dynamics import Surface
from bandstand.scene.mjcf import MjcfModel
from bandstand.scene.node import Node
from bandstand.scene.shapes import Shape
from bandstand.support.errors import NOWHERE, Source

WORLD = "world"
"""The name that stands for the world where a link is expected."""

OVERLAY = "bandstand:overlay"
"""The extension in which a model or a world carries the changes of an overlay file."""

JointType = Literal[
    "fixed",
    "revolute",
    "continuous",
    "prismatic",
    "ball",
    "universal",
    "revolute2",
    "screw",
    "gearbox",
    "planar",
    "floating",
]

CODE_SUFFIXES = (".py", ".fmu")
"""Of the plugin files that are a user's own code."""

ADDED_MASS_TERMS = tuple(row + column for index, row in enumerate("xyzpqr") for column in "xyzpqr"[index:])
"""SDF's names for the upper triangle of a 6×6 added mass, row by row. p, q and r are the turns about x, y and z."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Named:
    """A part of a description that has a name, and the place in a file that it came from."""

    name: str
    source: Source = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class PluginRequest(Named):
    """A ``<plugin>`` element."""

    filename: str
    parameters: Node = field(default_factory=lambda: Node("plugin"))
    from_client: bool = False
    """Whether it came over a socket, so that no code may run because it says so."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SensorDescription(Named):
    """A ``<sensor>`` element, on a link or a joint."""

    type: str
    """As the file spells it: ``ray`` and ``lidar`` stay apart."""
    pose: Pose = IDENTITY
    """In the frame of the link or joint that carries it."""
    parameters: Node = field(default_factory=lambda: Node("sensor"))
    """All of the ``<sensor>`` element but its pose and plugins."""
    plugins: tuple[PluginRequest, ...] = ()
    any_path: bool = field(default=True, compare=False, repr=False)
    """Whether it is the user's own, so that it may save its pictures outside the working folder."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LightDescription(Named):
    """A ``<light>`` element. Its `range` is in metres, and the angles of a spot are in radians."""

    type: Literal["directional", "point", "spot"] = "point"
    pose: Pose = IDENTITY
    """In the frame of the link or world that carries it."""
    direction: Vector = (0.0, 0.0, -1.0)
    diffuse: Color = (1.0, 1.0, 1.0, 1.0)
    specular: Color = (0.1, 0.1, 0.1, 1.0)
    intensity: float = 1.0
    on: bool = True
    cast_shadows: bool = False
    range: float = 10.0
    attenuation: Vector = (1.0, 0.0, 0.0)
    """Constant, linear and quadratic."""
    spot: Vector = (0.0, 0.0, 0.0)
    """Inner angle, outer angle and falloff."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Collision(Named):
    """A shape by which a link touches others, with the properties of its surface."""

    shape: Shape
    pose: Pose = IDENTITY
    """In the link's frame."""
    surface: Surface = field(default_factory=Surface)
    laser_retro: float = 0.0
    extensions: tuple[Node, ...] = ()
    """Its elements with the prefix ``bandstand:``, with those inside ``<surface>``."""


@dataclass(frozen=True, slots=True, kw_only=True)
class VisualDescription(Named):
    """A shape that cameras and the viewer show of a link. A `transparency` of 1 hides it."""

    shape: Shape
    pose: Pose = IDENTITY
    """In the link's frame."""
    material: Material | None = None
    """None leaves a mesh its own materials."""
    transparency: float = 0.0
    cast_shadows: bool = True
    visibility_flags: int = 0xFFFFFFFF
    laser_retro: float = 0.0
    plugins: tuple[PluginRequest, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkDescription(Named):
    """A rigid body: its mass, its shapes, and the sensors and lights that it carries."""

    pose: Pose = IDENTITY
    """In the model's frame, with every joint at zero."""
    inertial: Inertial = field(default_factory=Inertial)
    """Physically possible. It has no mass only if the link is static or fixed to a link that has some."""
    collisions: tuple[Collision, ...] = ()
    visuals: tuple[VisualDescription, ...] = ()
    sensors: tuple[SensorDescription, ...] = ()
    lights: tuple[LightDescription, ...] = ()
    batteries: tuple[Node, ...] = ()
    gravity: bool = True
    kinematic: bool = False
    self_collide: bool = False
    """Whether the link or its model asks for it."""
    enable_wind: bool = False
    velocity_decay: tuple[float, float] = (0.0, 0.0)
    """Linear and angular."""
    added_mass: tuple[float, ...] = ()
    """The mass of the fluid that it drags along, in its own frame: a number for each of `ADDED_MASS_TERMS`, or none."""
    merged_into: str = field(default="", compare=False, repr=False)
    """The link of its model that Gazebo makes it part of, where a URDF fixes it to that one."""
    extensions: tuple[Node, ...] = ()
    """Its elements with the prefix ``bandstand:``."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Mimic:
    """Ties an axis to that of another joint: position = multiplier × (the leader's − reference) + offset."""

    joint: str
    axis: int = 0
    multiplier: float = 1.0
    offset: float = 0.0
    reference: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Safety:
    """URDF's ``<safety_controller>``: limits for a controller to keep, inside those of the joint itself."""

    lower: float = -inf
    upper: float = inf
    position_gain: float = 0.0
    velocity_gain: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Axis:
    """One degree of freedom of a joint. A limit that does not bind is infinite.

    Positions are in radians and efforts in N m, or in metres and newtons if it slides.
    """

    direction: Vector = (0.0, 0.0, 1.0)
    """A unit vector in the joint's frame. For a planar joint, the plane's normal."""
    lower: float = -inf
    upper: float = inf
    effort: float = inf
    velocity: float = inf
    power: float = inf
    """In watts. No command's effort passes this over the speed, or over `power_speed` if the axis is faster."""
    power_speed: float = inf
    zero_velocity: bool = False
    """Whether its file limits its velocity to 0, which locks it in a model for gz-sim and is no limit in others."""
    damping: float = 0.0
    friction: float = 0.0
    spring_stiffness: float = 0.0
    spring_reference: float = 0.0
    initial_position: float = 0.0
    mimic: Mimic | None = None
    safety: Safety | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class JointDescription(Named):
    """A joint between a parent link, or the world, and a child link."""

    type: JointType
    parent: str
    """`WORLD`, or a link, scoped from the model or world that holds the joint: ``gripper::palm``."""
    child: str
    pose: Pose = IDENTITY
    """In the child link's frame."""
    axes: tuple[Axis, ...] = ()
    """None for fixed and floating joints, two for universal, revolute2 and gearbox, at most one for a ball."""
    thread_pitch: float = 1.0
    """Of a screw: metres a turn, positive for a right-handed thread."""
    gearbox_ratio: float = 1.0
    gearbox_curve: tuple[Vector, ...] = ()
    """Replaces the ratio. Each knot has a position of the parent's hinge, the child's angle there, and the slope."""
    gearbox_reference: str = ""
    """The link against which a gearbox measures both of its angles."""
    sensors: tuple[SensorDescription, ...] = ()
    extensions: tuple[Node, ...] = ()
    """Its elements with the prefix ``bandstand:``, with those inside ``<axis>`` and ``<physics>``."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FrameDescription(Named):
    """A named frame that moves with a link, or is fixed in the world."""

    link: str
    """The link that it moves with, scoped as a joint's are, or `WORLD`. Empty in a model that has no link."""
    pose: Pose = IDENTITY
    """In that link's frame, or else in the model's."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelDescription(Named):
    """A model as a file or `bandstand.build` describes it. It never changes once it is made.

    Attributes:
        name: Its name within the world or model that holds it.
        source: The file and line that it came from.
        links: Its own rigid bodies, without those of the models inside it.
        joints: Its own joints, which may also join the links of the models inside it.
        frames: The frames that it names explicitly.
        models: The models inside it.
        plugins: The plugins that it asks for.
    """

    pose: Pose = IDENTITY
    """In the frame of the world or model that holds it."""
    links: tuple[LinkDescription, ...] = ()
    joints: tuple[JointDescription, ...] = ()
    frames: tuple[FrameDescription, ...] = ()
    models: tuple["ModelDescription", ...] = ()
    plugins: tuple[PluginRequest, ...] = ()
    static: bool = False
    """Holds for the models inside it too."""
    canonical_link: str = ""
    """The link that the model's frame moves with, scoped from the model. Empty means the first."""
    control: tuple[Node, ...] = ()
    """Its ``<ros2_control>`` and ``<transmission>`` elements."""
    extensions: tuple[Node, ...] = ()
    """Its elements with the prefix ``bandstand:``."""
    mjcf: tuple[MjcfModel, ...] = field(default=(), repr=False)
    """What each MJCF file that its links came from says beyond them."""


def noun_for(part: object) -> str:
    """Return what a message calls a part of a description, such as "link" or "plugin"."""
    return type(part).__name__.removesuffix("Description").removesuffix("Request").lower()
