"""Gives a scene's ``<shadows>`` the meaning that it has in the world's own Gazebo."""

from dataclasses import replace

from bandstand.scene.dialect import gazebo_of_world
from bandstand.scene.world import World
from bandstand.support.errors import Findings


def with_shadows_as_in_gazebo(world: World, findings: Findings) -> World:
    """Return a world with shadows on if it is gz-sim's, whose renderer never reads that tag. Classic obeys it."""
    if world.ambience.shadows or gazebo_of_world(world) != "gz-sim":
        return world
    findings.ignored(
        world.ambience.source,
        "the scene's <shadows> has no effect in gz-sim, so lights cast theirs here too. To have none, set each "
        "light's <cast_shadows> to false, or call sim.set_scene(shadows=False).",
        impact="appearance",
    )
    return replace(world, ambience=replace(world.ambience, shadows=True))
