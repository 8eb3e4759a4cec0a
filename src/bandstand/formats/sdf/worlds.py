"""Reads SDF's ``<world>``."""

from dataclasses import replace

from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.inertia import repair_inertias
from bandstand.formats.sdf import settings
from bandstand.formats.sdf.appearance import read_light
from bandstand.formats.sdf.assembly import Assembly, Built, Includer, read_model
from bandstand.formats.sdf.frames import Placement, Scope, Version, read_placement
from bandstand.formats.sdf.requests import read_plugins
from bandstand.formats.sdf.scenery import population_offsets, read_actor, read_road
from bandstand.formats.sdf.state import with_state
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.actor import Actor
from bandstand.scene.model import LightDescription
from bandstand.scene.world import World
from bandstand.support.errors import InputError

_PLAIN = World(name="")


def read_world(element: Element, version: Version, reading: Reading, include: Includer) -> World:
    """Read a ``<world>``, with its saved ``<state>`` applied and the physics profile that the options pick."""
    name, findings = element.string("@name", "default"), reading.findings
    state = element.child("state")
    if state:
        _insert(element, state)
    scope = Scope(name, version, findings, world=True)
    assembly = Assembly(scope, reading, include)
    assembly.declare(element.all("model", "include"))
    for population in element.all("population"):
        _populate(population, assembly, include)
    for road in element.all("road"):
        inner = Scope("", version, findings, world=False)
        assembly.add_model(Built(read_road(road, reading), inner, Placement(IDENTITY, "", road.source)))
    assembly.connect(element.all("frame"), element.all("joint"))
    for _, error in assembly.strays:
        raise error
    fixtures = [replace(fixture, pose=scope.resolve(entry)) for fixture, entry in assembly.fixtures]
    fixtures += [read_light(light, scope.place(light, scope.origin), findings) for light in element.all("light")]
    fixtures += [
        read_actor(actor, scope.place(actor, scope.origin), version, reading) for actor in element.all("actor")
    ]
    profile = settings.choose_profile(element, reading.options.physics)
    world = World(
        name=name,
        source=element.source,
        sdf_version=version,
        models=tuple(repair_inertias(model, findings) for model in assembly.models()),
        joints=assembly.joints,
        frames=assembly.frames,
        lights=tuple(fixture for fixture in fixtures if isinstance(fixture, LightDescription)),
        actors=tuple(fixture for fixture in fixtures if isinstance(fixture, Actor)),
        plugins=(*assembly.plugins, *read_plugins(element, reading)),
        physics=settings.read_physics(profile),
        gravity=settings.read_field(element, profile, "gravity", _PLAIN.gravity, version, findings),
        magnetic_field=settings.read_field(
            element, profile, "magnetic_field", _PLAIN.magnetic_field, version, findings
        ),
        wind=element.vector("wind/linear_velocity", _PLAIN.wind),
        ambience=settings.read_ambience(element.child("scene"), findings),
        location=settings.read_location(element.child("spherical_coordinates")),
        atmosphere=settings.read_atmosphere(element),
        extensions=(*assembly.extensions, *element.extensions(), *profile.extensions()),
    )
    if state:
        deleted = {each.text for deletions in state.all("deletions") for each in deletions.all("name")}
        world = with_state(_without(world, deleted), state, version, findings)
        state.settle()
    return world


def _insert(world: Element, state: Element) -> None:
    """Add to a world what was inserted while it ran, unless it was saved there too."""
    present = {(child.tag, child.attributes.get("name")) for child in world.children}
    for insertions in state.all("insertions"):
        world.children += [
            each for each in insertions.children if (each.tag, each.attributes.get("name")) not in present
        ]


def _without(world: World, names: set[str]) -> World:
    inside = tuple(f"{name}::" for name in names)
    return replace(
        world,
        models=tuple(model for model in world.models if model.name not in names),
        lights=tuple(light for light in world.lights if light.name not in names),
        joints=tuple(
            each for each in world.joints if not (each.parent.startswith(inside) or each.child.startswith(inside))
        ),
        frames=tuple(frame for frame in world.frames if not frame.link.startswith(inside)),
    )


def _populate(element: Element, assembly: Assembly, include: Includer) -> None:
    """As in Gazebo Classic, a member takes its position from the population, and is not turned."""
    reading, version = assembly.reading, assembly.scope.version
    offsets, template = population_offsets(element), element.child("model")
    if template is None:
        raise InputError(f"{element} needs a <model> to make copies of. Add it.", element.source)
    region = read_placement(element, version, reading.findings) or Placement(IDENTITY, "", element.source)
    before = reading.parts
    built = read_model(template, version, reading, include)
    reading.count((reading.parts - before) * (len(offsets) - 1), element.source)
    for index, offset in enumerate(offsets):
        pose = Pose((region.pose @ Pose(offset)).xyz)
        model = replace(built.model, name=f"{built.model.name}_clone_{index}")
        assembly.add_model(replace(built, model=model, placement=replace(region, pose=pose)))
