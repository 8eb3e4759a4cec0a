"""What a description asks for that MJCF cannot say. bandstand's engine does some of it with kernels of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import isfinite

from bandstand.physics.mujoco.mjcf.translation import MjcfTranslation
from bandstand.scene.dynamics import Surface
from bandstand.scene.layout import Layout
from bandstand.scene.model import JointDescription, LinkDescription, Named, PluginRequest
from bandstand.scene.world import Location, World
from bandstand.support.errors import Findings
from bandstand.support.phrases import first_few

_NAMES_SHOWN = 6
_RIGID = 1e12
"""SDFormat's default kp."""


def report_losses(layout: Layout, mjcf: MjcfTranslation, findings: Findings) -> None:
    """Report each kind of loss once for each file, at the first line that it concerns."""
    losses: dict[tuple[str, str], list[Named]] = defaultdict(list)
    for item, what in _losses(layout, mjcf):
        losses[what, item.source.file].append(item)
    for (what, _), items in losses.items():
        names = list(dict.fromkeys(repr(item.name) for item in items))
        findings.ignored(items[0].source, f"MJCF cannot hold {what} {first_few(names, _NAMES_SHOWN)}.")


def _losses(layout: Layout, mjcf: MjcfTranslation) -> Iterator[tuple[Named, str]]:
    yield from _of_world(layout.world)
    for model in (placed.model for placed in layout.models.values()):
        yield from _plugins(model.plugins)
        for node in (*model.control, *model.extensions):
            yield Named(name=node.attributes.get("name", model.name), source=node.source), f"the <{node.tag}>"
    for index, link in enumerate(placed.link for placed in layout.links):
        others = tuple(each for each in link.collisions if not mjcf.geom_of(index, each))
        yield from _of_link(replace(link, collisions=others))
    for placed_joint in layout.joints:
        yield from _of_joint(placed_joint.joint)


def _plugins(plugins: tuple[PluginRequest, ...]) -> Iterator[tuple[Named, str]]:
    return ((plugin, "the plugin") for plugin in plugins)


def _of_world(world: World) -> Iterator[tuple[Named, str]]:
    plain = World(name="")
    yield from _plugins(world.plugins)
    yield from ((actor, "the actor") for actor in world.actors)
    differences = {
        "wind": any(world.wind),
        "fog": world.ambience.fog,
        "sky": world.ambience.sky,
        "location": world.location not in (None, Location()),
        "atmosphere": world.atmosphere != plain.atmosphere,
        "bandstand: elements": world.extensions,
    }
    if lost := [name for name, differs in differences.items() if differs]:
        yield world, f"the {', '.join(lost)} of world"


def _of_link(link: LinkDescription) -> Iterator[tuple[Named, str]]:
    asked = {
        "battery": link.batteries,
        "added mass": link.added_mass,
        "velocity decay": any(link.velocity_decay),
        "bandstand: elements": link.extensions or any(collision.extensions for collision in link.collisions),
        "laser_retro or visibility flags": any(collision.laser_retro for collision in link.collisions)
        or any(visual.laser_retro or visual.visibility_flags != 0xFFFFFFFF for visual in link.visuals),
    }
    yield from ((link, f"the {name} of link") for name, wanted in asked.items() if wanted)
    for collision in link.collisions:
        if lost := _of_surface(collision.surface):
            yield Named(name=link.name, source=collision.source), f"the {', '.join(lost)} of the surface of link"
    for plugins in (*(visual.plugins for visual in link.visuals), *(sensor.plugins for sensor in link.sensors)):
        yield from _plugins(plugins)


def _of_surface(surface: Surface) -> list[str]:
    asked = {
        "second friction (the larger of mu and mu2 is used)": surface.mu != surface.mu2,
        "slip": surface.slip1 or surface.slip2,
        "restitution": surface.restitution,
        "kp and kd": surface.kp is not None and surface.kp < _RIGID,
        "min_depth": surface.min_depth,
        "collide_bitmask": surface.collide_bitmask != Surface().collide_bitmask,
    }
    return [name for name, wanted in asked.items() if wanted]


def _of_joint(joint: JointDescription) -> Iterator[tuple[Named, str]]:
    asked = {
        "velocity limit": any(isfinite(axis.velocity) for axis in joint.axes),
        "<safety_controller>": any(axis.safety for axis in joint.axes),
        "bandstand: elements": joint.extensions,
    }
    yield from ((joint, f"the {name} of joint") for name, wanted in asked.items() if wanted)
    for sensor in joint.sensors:
        yield from _plugins(sensor.plugins)
