"""Reads SDF's ``<population>``, ``<road>`` and ``<actor>``."""

import zlib
from itertools import pairwise
from math import atan2, ceil, cos, dist, hypot, pi, sin, sqrt, tau
from random import Random

from bandstand.formats import limits
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.inertia import SDF_INERTIAL
from bandstand.formats.materials import script_material
from bandstand.formats.sdf.appearance import read_material
from bandstand.formats.sdf.frames import Scope, Version, read_placement
from bandstand.formats.sdf.links import read_link
from bandstand.formats.sdf.requests import read_plugins
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.scene.actor import Actor, ActorTrajectory, Animation, Waypoint
from bandstand.scene.model import LinkDescription, ModelDescription, VisualDescription
from bandstand.scene.shapes import Box, Cylinder
from bandstand.support.errors import InputError, suggest

_DISTRIBUTIONS = ("random", "uniform", "grid", "linear-x", "linear-y", "linear-z")
_ASPHALT = 0.002
"""The thickness of a road in metres, which keeps it clear of the ground that it is drawn on."""


def population_offsets(element: Element) -> list[Vector]:
    """Return where the members of a population stand, in its frame. Chance depends on its name alone."""
    kind = element.string("distribution/type", "random")
    if kind not in _DISTRIBUTIONS:
        raise InputError(
            f"there is no distribution {kind!r}. {suggest(kind, _DISTRIBUTIONS)}", element.where("distribution/type")
        )
    rows, columns = element.integer("distribution/rows", 1), element.integer("distribution/cols", 1)
    step, count = element.vector("distribution/step", (0.5, 0.5, 0.0)), element.integer("model_count", 1)
    count = max(rows, 0) * columns if kind == "grid" else count
    if not 0 <= count <= limits.POPULATION:
        raise InputError(f"{element} must have from 0 to the limit of {limits.POPULATION:,} models.", element.source)
    box, cylinder = element.child("box"), element.child("cylinder")
    size = element.vector("box/size", (1.0, 1.0, 1.0))
    radius, length = element.quantity("cylinder/radius", 1.0), element.quantity("cylinder/length", 1.0)
    chance = Random(zlib.crc32(element.attribute("name").encode()))
    if kind == "grid":
        return [(index % columns * step[0], index // columns * step[1], 0.0) for index in range(count)]
    if box and min(size) > 0:
        return _in_box(kind, count, size, chance)
    if cylinder and min(radius, length) > 0 and not kind.startswith("linear"):
        return _in_cylinder(kind, count, radius, length, chance)
    regions = "<box>" if kind.startswith("linear") else "<box> or <cylinder>"
    raise InputError(f"{element} needs a {regions} with a size above zero to spread over.", element.source)


def _in_box(kind: str, count: int, size: Vector, chance: Random) -> list[Vector]:
    """The box is centred on the population's frame."""
    if kind == "random":
        shares = [(chance.random(), chance.random(), chance.random()) for _ in range(count)]
    elif kind == "uniform":
        rows = max(min(round(sqrt(count * size[1] / max(size[0], 1e-9))), count), 1)
        firsts = [ceil(row * count / rows) for row in range(rows + 1)]
        shares = [
            ((column + 0.5) / (end - first), (row + 0.5) / rows, 0.5)
            for row, (first, end) in enumerate(pairwise(firsts))
            for column in range(end - first)
        ]
    else:
        along = [index / count for index in range(count)]
        shares = [tuple(share if kind[-1] == axis else 0.5 for axis in "xyz") for share in along]  # type: ignore[misc]
    return [((x - 0.5) * size[0], (y - 0.5) * size[1], (z - 0.5) * size[2]) for x, y, z in shares]


def _in_cylinder(kind: str, count: int, radius: float, length: float, chance: Random) -> list[Vector]:
    """The cylinder stands on the population's frame. An even spread is a sunflower's spiral."""
    if kind == "random":
        polar = [(chance.random(), chance.random() * tau, chance.random()) for _ in range(count)]
    else:
        polar = [(sqrt((index + 0.5) / count), index * pi * (3 - sqrt(5)), 0.5) for index in range(count)]
    return [(radius * out * cos(angle), radius * out * sin(angle), length * up) for out, angle, up in polar]


def read_road(element: Element, reading: Reading) -> ModelDescription:
    """Return a road as a static model of visuals: a strip for each stretch, and a disc at each bend."""
    width, source = element.quantity("width", 1.0), element.source
    if width <= 0:
        raise InputError(f"the <width> of {element} must be above zero.", element.where("width"))
    points = [point.vector("", (0.0, 0.0, 0.0)) for point in element.all("point")]
    material = read_material(element, reading) or script_material("Gazebo/Road", (), source, reading.findings)
    visuals = []
    for index, (start, end) in enumerate(pairwise(points)):
        x, y, z = (there - here for here, there in zip(start, end, strict=True))
        middle = (start[0] + x / 2, start[1] + y / 2, start[2] + z / 2)
        if (length := dist(start, end)) > 1e-9:
            pose = Pose.from_xyz_rpy(*middle, 0, -atan2(z, hypot(x, y)), atan2(y, x))
            strip = Box((length, width, 2 * _ASPHALT))
            visuals.append(
                VisualDescription(name=f"stretch_{index}", source=source, shape=strip, pose=pose, material=material)
            )
        if index:
            disc = Cylinder(width / 2, _ASPHALT)
            visuals.append(
                VisualDescription(name=f"bend_{index}", source=source, shape=disc, pose=Pose(start), material=material)
            )
    reading.count(len(visuals), source)
    link = LinkDescription(name="link", source=source, inertial=SDF_INERTIAL, visuals=tuple(visuals))
    return ModelDescription(name=element.string("@name", "road"), source=source, static=True, links=(link,))


def read_actor(element: Element, pose: Pose, version: Version, reading: Reading) -> Actor:
    """Read an ``<actor>`` with its skin, animations and trajectories, given its pose in the world."""
    name, findings = element.required("@name"), reading.findings
    scope = Scope(name, version, findings, world=False)
    links = [
        (link, scope.declare(link.required("@name"), "link", link.source, read_placement(link, version, findings)))
        for link in element.all("link")
    ]
    for _, entry in links:
        entry.link = entry.name
    script, skin = element.child("script") or Element("script", element.source), element.lookup("skin/filename")
    trajectories = [_trajectory(each, version, reading) for each in script.all("trajectory")]
    return Actor(
        name=name,
        source=element.source,
        pose=pose,
        skin=reading.locate(*skin, "the actor's skin", "wanted") if skin else None,
        skin_scale=element.quantity("skin/scale", 1.0),
        animations=tuple(_animation(each, reading) for each in element.all("animation")),
        trajectories=tuple(sorted(trajectories, key=lambda trajectory: trajectory.id)),
        loop=script.flag("loop", True),
        delay_start=script.number("delay_start", 0.0),
        auto_start=script.flag("auto_start", True),
        links=tuple(read_link(link, entry, scope, reading, self_collide=False, wind=False) for link, entry in links),
        plugins=read_plugins(element, reading),
    )


def _animation(element: Element, reading: Reading) -> Animation:
    file = element.lookup("filename")
    return Animation(
        name=element.attribute("name"),
        source=element.source,
        path=reading.locate(*file, "the animation", "wanted") if file else None,
        scale=element.quantity("scale", 1.0),
        interpolate_x=element.flag("interpolate_x", False),
    )


def _trajectory(element: Element, version: Version, reading: Reading) -> ActorTrajectory:
    waypoints = []
    for each in element.all("waypoint"):
        placement = read_placement(each, version, reading.findings)
        waypoints.append(Waypoint(time=each.number("time", 0.0), pose=placement.pose if placement else IDENTITY))
    return ActorTrajectory(
        id=element.integer("@id", 0),
        animation=element.string("@type"),
        tension=element.number("@tension", 0.0),
        waypoints=tuple(sorted(waypoints, key=lambda waypoint: waypoint.time)),
    )
