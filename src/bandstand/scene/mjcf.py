"""What an MJCF file says beyond links and joints: actuators, tendons, sensors, keyframes and MuJoCo's own settings.

A model's links and joints describe it to every engine and writer, as nearly as they can. These records let the MuJoCo
engine and the MJCF writer have it exactly.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.support.errors import NOWHERE, Finding, Source

ElementKind = Literal[
    "body",
    "joint",
    "geom",
    "site",
    "camera",
    "mesh",
    "hfield",
    "tendon",
    "equality",
    "pair",
    "exclude",
    "actuator",
    "sensor",
]
Attributes = tuple[tuple[str, Any], ...]
"""Values by the names that MuJoCo's ``mjSpec`` gives them. They are in SI units, with every default resolved."""

WORLD_BODY = "world"
"""What MJCF calls the body that holds all others."""


class Reference(NamedTuple):
    """An attribute of one element that names another."""

    attribute: str
    kind: ElementKind
    name: str


class Wrap(NamedTuple):
    """A stage in a tendon's path. `number` is a joint's coefficient or a pulley's divisor."""

    kind: Literal["joint", "site", "geom", "pulley"]
    target: str = ""
    side_site: str = ""
    number: float = 0.0
    attributes: Attributes = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class MjcfElement:
    """One element of an MJCF file.

    Attributes:
        kind: What it is.
        name: Its name in the file, or one that is made up. No other of its kind in the file has it.
        order: Its place among those of its kind in the file.
        attributes: All but those that name other elements, and those that the link or joint holds.
        references: The elements that it needs. Without one of them it is left out.
        link: The link that it is or is on, if any.
        part: The joint or the collision that it is, or the joint that stands for an equality on other engines.
        as_read: A geom's `Collision` before any edit.
        path: A tendon's.
        source: Its file and line.
    """

    kind: ElementKind
    name: str
    order: int
    attributes: Attributes = ()
    references: tuple[Reference, ...] = ()
    link: str = ""
    part: str = ""
    as_read: Any = None
    path: tuple[Wrap, ...] = ()
    source: Source = field(default=NOWHERE, compare=False)

    def get(self, attribute: str, default: Any = None) -> Any:
        """Return the value of one of its attributes."""
        return next((value for name, value in self.attributes if name == attribute), default)


class KeyValues(NamedTuple):
    """What a keyframe gives one element: its part of ``qpos``, ``qvel``, ``ctrl`` or ``act``, or a ``mocap`` pose."""

    array: str
    kind: ElementKind
    name: str
    values: tuple[float, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Keyframe:
    """One model's share of a ``<key>``."""

    name: str
    values: tuple[KeyValues, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class MjcfModel:
    """One model's share of an MJCF file.

    Attributes:
        world: The name of the world that the file is, whose models share their elements, or empty if it is one model.
        pose: Where the file puts the model. Keyframes move its base only while it is described there.
        options: The fields of MuJoCo's ``mjOption``.
        elements: Its bodies with all that is on them, and the other elements that refer to those first.
        keyframes: In the file's order.
        start: The keyframe in which it starts, or empty.
        step_source: Where the file states its step, if it does.
        losses: What an engine or a format that knows only links and joints does not get.
    """

    world: str = ""
    pose: Pose = IDENTITY
    options: Attributes = ()
    elements: tuple[MjcfElement, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    start: str = ""
    step_source: Source | None = field(default=None, compare=False)
    losses: tuple[Finding, ...] = field(default=(), compare=False)

    def keyframe(self, name: str) -> Keyframe | None:
        """Return the keyframe of this name, if it has one."""
        return next((each for each in self.keyframes if each.name == name), None)
