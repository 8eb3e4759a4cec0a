"""Builds a world around a robot or model that is loaded without one."""

from dataclasses import replace

from bandstand.formats.builtin import ground_plane, sun
from bandstand.geometry.pose import Pose, conjugate, rotate
from bandstand.physics.engine import Engine
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.mjcf_edits import as_its_file_has_it, lifted
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Heightmap, Plane
from bandstand.scene.triangles import support
from bandstand.scene.world import World
from bandstand.support.errors import Findings


def world_around(model: ModelDescription, engine: type[Engine], findings: Findings, *, ground: bool) -> World:
    """Return a world with Gazebo's defaults, or for a model from MJCF with the step and the fields of its file.

    With a ground, the model is raised so that nothing starts inside it.
    """
    alone = as_its_file_has_it(World(name="default", models=(model,), lights=(sun(),), source=model.source))
    if not ground:
        return alone
    depth = _depth(Layout(alone), engine, findings)
    raised = lifted(model, Pose((0, 0, depth))) if depth > 0 else model
    floor = ground_plane()
    return replace(alone, models=(replace(floor, name="ground") if floor.name == model.name else floor, raised))


def _depth(layout: Layout, engine: type[Engine], findings: Findings) -> float:
    """Return how far below z = 0 the links reach that can move, and so could be caught in the ground."""
    poses = [link.pose for link in layout.links]
    if any(axis.initial_position for each in layout.joints for axis in each.joint.axes):
        posed = engine(layout, findings)
        poses = [posed.link_pose(index) for index in range(len(poses))]
    anchored, depth = _anchored(layout), 0.0
    for index, placed in enumerate(layout.links):
        for collision in () if index in anchored else placed.link.collisions:
            if not isinstance(collision.shape, Plane | Heightmap):
                world_from_shape = poses[index] @ collision.pose
                down = rotate(conjugate(world_from_shape.wxyz), (0.0, 0.0, -1.0))
                depth = max(depth, support(collision.shape, down, collision.source, findings) - world_from_shape.xyz[2])
    return depth


def _anchored(layout: Layout) -> set[int]:
    anchored = {WORLD_INDEX, *(index for index, link in enumerate(layout.links) if link.static)}
    welds = [{each.parent, each.child} for each in layout.joints if each.joint.type == "fixed"]
    while reached := {link for weld in welds if weld & anchored for link in weld} - anchored:
        anchored |= reached
    return anchored
