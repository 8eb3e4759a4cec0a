"""Makes links, the joints between them, and the frames and lights that they carry."""

from collections import Counter
from collections.abc import Iterable
from math import inf
from typing import Literal, get_args
from warnings import warn

import numpy as np

from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import ColorLike, Numbers
from bandstand.formats.building.parts import WATER, Part
from bandstand.geometry.inertia import Inertial, combine
from bandstand.geometry.pose import IDENTITY, PoseLike, as_pose
from bandstand.scene.mass import inertial_of
from bandstand.scene.model import (
    Axis,
    Collision,
    FrameDescription,
    JointDescription,
    LightDescription,
    LinkDescription,
    Mimic,
    SensorDescription,
    VisualDescription,
)
from bandstand.scene.shapes import Heightmap
from bandstand.support import arguments as check
from bandstand.support.errors import NOWHERE, Findings, InputError

JointKind = Literal["fixed", "revolute", "continuous", "prismatic", "ball"]
LightKind = Literal["point", "directional", "spot"]
_LinkItem = Part | SensorDescription | LightDescription


def link(
    name: str,
    *contents: _LinkItem | Iterable[_LinkItem],
    pose: PoseLike = IDENTITY,
    mass: float | None = None,
    center_of_mass: Numbers | None = None,
    inertia: Numbers | None = None,
    gravity: bool = True,
    self_collide: bool = False,
) -> LinkDescription:
    """A rigid body of shapes, sensors and lights, whose mass and inertia come from its shapes.

    Args:
        name: Its name within its model.
        *contents: Shapes, sensors and lights, singly or in lists.
        pose: In its model's frame: a `Pose`, or any form that `Pose.of` takes, in metres and radians.
        mass: In kilograms. The shapes' masses and inertias are scaled to this total.
        center_of_mass: In metres in the link's frame, in place of the shapes'.
        inertia: ixx, iyy, izz and perhaps ixy, ixz, iyz, in place of the shapes'. They are in kg m², about the centre
            of mass and in the link's axes.
        gravity: Whether gravity pulls on it.
        self_collide: Whether it collides with other links of its model.
    """
    who = f"link {given.name(name, 'link')!r}"
    held = given.BuildItems(contents, who, {Part: "shapes", SensorDescription: "sensors", LightDescription: "lights"})
    parts = _numbered(held.of(Part))
    given.require_distinct((item.name for item in held.of(SensorDescription)), who, "sensors")
    given.require_distinct((item.name for item in held.of(LightDescription)), who, "lights")
    return LinkDescription(
        name=name,
        pose=as_pose(pose, f"the pose of {who}"),
        inertial=_inertial(who, held.of(Part), mass, center_of_mass, inertia),
        collisions=tuple(
            Collision(name=label, shape=part.shape, pose=part.pose, surface=part.surface)
            for label, part in parts.items()
            if part.collides
        ),
        visuals=tuple(
            VisualDescription(name=f"{label}_visual", shape=part.shape, pose=part.pose, material=part.material)
            for label, part in parts.items()
            if part.visible
        ),
        sensors=held.of(SensorDescription),
        lights=held.of(LightDescription),
        gravity=check.flag(gravity, f"the gravity of {who}"),
        self_collide=check.flag(self_collide, f"the self_collide of {who}"),
    )


def joint(
    name: str,
    type: JointKind,
    parent: LinkDescription | str,
    child: LinkDescription | str,
    *sensors: SensorDescription | Iterable[SensorDescription],
    pose: PoseLike = IDENTITY,
    axis: Numbers = (0, 0, 1),
    limits: Numbers = (-inf, inf),
    effort: float = inf,
    velocity: float = inf,
    damping: float = 0.0,
    friction: float = 0.0,
    stiffness: float = 0.0,
    spring_reference: float = 0.0,
    mimic: JointDescription | str | None = None,
    multiplier: float = 1.0,
    offset: float = 0.0,
) -> JointDescription:
    """A joint between two links, or between the world and a link.

    Positions are in radians and efforts in newton metres, or for a prismatic joint in metres and newtons.

    Args:
        name: Its name within its model.
        type: ``fixed``, ``revolute``, ``continuous``, ``prismatic`` or ``ball``.
        parent: A link, a link's name, or ``"world"``.
        child: A link, or its name.
        *sensors: Such as a force-torque sensor, singly or in lists.
        pose: In the child's frame: a `Pose`, or any form that `Pose.of` takes.
        axis: The direction that it turns about or slides along, in its own frame.
        limits: The lowest and the highest position.
        effort: The most effort that a command can apply.
        velocity: Its speed limit, a second.
        damping: The viscous effort for each unit of velocity.
        friction: The effort of dry friction.
        stiffness: A spring's effort for each unit of position.
        spring_reference: The position at which that spring is at rest.
        mimic: A joint to follow, or its name. This one's position is then `multiplier` times that one's, plus `offset`.
        multiplier: See `mimic`.
        offset: See `mimic`.
    """
    who = f"joint {given.name(name, 'joint')!r}"
    check.choice(type, f"the type of {who}", get_args(JointKind))
    lower, upper = check.numbers(limits, 2, f"the limits of {who}", infinite=True)
    if lower > upper or lower == inf or upper == -inf:
        raise InputError(f"the limits of {who} must be the lower and then the upper, not {lower:g} and {upper:g}.")
    dof = Axis(
        direction=check.direction(axis, f"the axis of {who}"),
        lower=lower,
        upper=upper,
        effort=check.bounded(effort, f"the effort of {who}", above=0, infinite=True),
        velocity=check.bounded(velocity, f"the velocity of {who}", above=0, infinite=True),
        damping=check.bounded(damping, f"the damping of {who}", at_least=0),
        friction=check.bounded(friction, f"the friction of {who}", at_least=0),
        spring_stiffness=check.bounded(stiffness, f"the stiffness of {who}", at_least=0),
        spring_reference=check.number(spring_reference, f"the spring_reference of {who}"),
        mimic=_mimic(who, mimic, multiplier, offset),
    )
    _require_meaningful(who, type, dof)
    parent_name, child_name = _link_name(parent, f"the parent of {who}"), _link_name(child, f"the child of {who}")
    if parent_name == child_name:
        raise InputError(f"{who} joins link {child_name!r} to itself. Name two different links.")
    if child_name == "world":
        raise InputError(f"the world cannot be the child of {who}. Make it the parent.")
    return JointDescription(
        name=name,
        type=type,
        parent=parent_name,
        child=child_name,
        pose=as_pose(pose, f"the pose of {who}"),
        axes=() if type in ("fixed", "ball") and dof == Axis() else (dof,),
        sensors=given.BuildItems(sensors, who, {SensorDescription: "sensors"}).of(SensorDescription),
    )


def frame(name: str, link: LinkDescription | str, *, pose: PoseLike = IDENTITY) -> FrameDescription:
    """A named place that moves with a link, such as the tip of a tool.

    Args:
        name: Its name within its model.
        link: A link, or its name.
        pose: In that link's frame, in metres and radians.
    """
    who = f"frame {given.name(name, 'frame')!r}"
    return FrameDescription(
        name=name, link=_link_name(link, f"the link of {who}"), pose=as_pose(pose, f"the pose of {who}")
    )


def light(
    name: str,
    type: LightKind = "point",
    *,
    pose: PoseLike = IDENTITY,
    direction: Numbers = (0, 0, -1),
    color: ColorLike = (1, 1, 1),
    intensity: float = 1.0,
    range: float = 10.0,
    angle: float = 1.0,
    shadows: bool = False,
) -> LightDescription:
    """A light for a link or a world.

    Args:
        name: Its name within that link or world.
        type: ``point``, ``directional`` or ``spot``.
        pose: In the frame of the link or the world, in metres and radians.
        direction: The way that a spot or a directional light shines, in its own frame.
        color: A CSS colour, or red, green and blue from 0 to 1.
        intensity: A factor on the colour.
        range: How far a point or a spot reaches, in metres.
        angle: The full width of a spot's cone, in radians.
        shadows: Whether it casts shadows.
    """
    who = f"light {given.name(name, 'light')!r}"
    check.choice(type, f"the type of {who}", get_args(LightKind))
    width = check.bounded(angle, f"the angle of {who}", above=0, at_most=np.pi)
    return LightDescription(
        name=name,
        type=type,
        pose=as_pose(pose, f"the pose of {who}"),
        direction=check.direction(direction, f"the direction of {who}"),
        diffuse=given.color(color, f"the color of {who}"),
        intensity=check.bounded(intensity, f"the intensity of {who}", at_least=0),
        range=check.bounded(range, f"the range of {who}", above=0),
        spot=(0.8 * width, width, 1.0) if type == "spot" else (0.0, 0.0, 0.0),
        cast_shadows=check.flag(shadows, f"the shadows of {who}"),
    )


def _numbered(parts: Iterable[Part]) -> dict[str, Part]:
    """Tell parts of one name apart as box, box_2, box_3."""
    named: dict[str, Part] = {}
    counts: Counter[str] = Counter()
    for part in parts:
        label = part.name
        while label in named:
            counts[part.name] += 1
            label = f"{part.name}_{counts[part.name] + 1}"
        named[label] = part
    return named


def _inertial(
    who: str, parts: tuple[Part, ...], mass: float | None, center: Numbers | None, inertia: Numbers | None
) -> Inertial:
    total = None if mass is None else check.bounded(mass, f"the mass of {who}", above=0)
    stated = total is not None and center is not None and inertia is not None
    body = combine([] if stated else [_part_inertial(part).transformed(part.pose) for part in parts])
    if body.mass == 0 and (total is None) != (inertia is None):
        raise InputError(f"{who} has no shape with a mass, so it needs both a mass and an inertia, or neither.")
    if total is not None:
        body = _with_mass(body, total)
    return Inertial.from_tensor(
        body.mass,
        body.center if center is None else check.vector(center, f"the center_of_mass of {who}"),
        (body if inertia is None else _stated_inertia(who, inertia)).tensor,
    )


def _part_inertial(part: Part) -> Inertial:
    if isinstance(part.shape, Heightmap) or (part.density if part.mass is None else part.mass) == 0:
        return Inertial()
    findings = Findings()
    solid = inertial_of(part.shape, part.density if part.mass is None else WATER, NOWHERE, findings)
    for finding in findings:
        warn(finding.message, stacklevel=5)
    return solid if part.mass is None else _with_mass(solid, part.mass)


def _with_mass(body: Inertial, mass: float) -> Inertial:
    return Inertial.from_tensor(mass, body.center, body.tensor * (mass / body.mass if body.mass else 0.0))


def _stated_inertia(who: str, inertia: Numbers) -> Inertial:
    xx, yy, zz, xy, xz, yz, *_ = (*check.numbers(inertia, (3, 6), f"the inertia of {who}"), 0.0, 0.0, 0.0)
    stated = Inertial(moments=(xx, yy, zz), products=(xy, xz, yz))
    least, middle, most = np.linalg.eigvalsh(stated.tensor)
    if least <= 0 or least + middle < most * (1 - 1e-9):
        raise InputError(
            f"no body has the inertia of {who}: its principal moments are {least:.3g}, {middle:.3g} and {most:.3g}. "
            "Each must be positive, and none more than the other two together. Leave it out to use the shapes'."
        )
    return stated


def _link_name(value: LinkDescription | str, what: str) -> str:
    return value.name if isinstance(value, LinkDescription) else given.text(value, f"{what}, if it is not a link,")


def _mimic(who: str, leader: JointDescription | str | None, multiplier: float, offset: float) -> Mimic | None:
    factor, shift = check.number(multiplier, f"the multiplier of {who}"), check.number(offset, f"the offset of {who}")
    if leader is None:
        if (factor, shift) != (1, 0):
            raise InputError(f"{who} has a multiplier or an offset, and no joint to follow. Name one with mimic=.")
        return None
    name = leader.name if isinstance(leader, JointDescription) else given.text(leader, f"the mimic of {who}")
    return Mimic(joint=name, multiplier=factor, offset=shift)


def _require_meaningful(who: str, kind: str, dof: Axis) -> None:
    limited = (dof.lower, dof.upper) != (-inf, inf)
    if kind == "fixed" and dof != Axis():
        raise InputError(f"{who} is fixed, so it takes no axis, limit, damping, friction, spring or mimic.")
    if kind == "continuous" and limited:
        raise InputError(f"{who} is continuous, so it takes no limits. Make it 'revolute'.")
    if kind == "ball" and (limited or dof.mimic):
        raise InputError(f"{who} is a ball joint, so it takes no limits and no mimic.")
