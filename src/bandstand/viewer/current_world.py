"""Describes a running world with its models and joints where they now are."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from bandstand.core.handles.appearance import ambience
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedJoint, scoped
from bandstand.scene.model import JointDescription, ModelDescription, Named
from bandstand.scene.node import Node
from bandstand.scene.world import World

Part = TypeVar("Part", bound=Named)

_SINGLE_AXIS = ("revolute", "continuous", "prismatic")


def current_world(sim: Simulation) -> World:
    """Return the description of a world that starts, at rest, where this one now is."""
    layout = sim.runtime.layout
    shifts = _shifts(sim, layout)

    def as_now(kind: str, scope: str, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple(sim.runtime.looks.get((kind, scoped(scope, part.name)), part) for part in parts)

    def joints(scope: str, described: tuple[JointDescription, ...]) -> tuple[JointDescription, ...]:
        def started(joint: JointDescription) -> JointDescription:
            if joint.type not in (*_SINGLE_AXIS, "screw", "universal", "revolute2"):
                return joint
            handle = sim.joint(scoped(scope, joint.name))
            axes = (replace(axis, initial_position=handle.state(at).position) for at, axis in enumerate(joint.axes))
            return replace(joint, axes=tuple(axes))

        return tuple(map(started, described))

    def moved(model: ModelDescription, scope: str, parent_from_world: Pose) -> ModelDescription:
        placed = layout.models[name := scoped(scope, model.name)]
        world_from_model = shifts.get(placed.frame.link, IDENTITY) @ placed.pose
        model_from_world = world_from_model.inverse()
        links = (
            replace(
                link,
                pose=model_from_world @ shifts[index] @ layout.links[index].pose,
                visuals=as_now("visual", layout.links[index].name, link.visuals),
                lights=as_now("light", layout.links[index].name, link.lights),
            )
            for index, link in zip(placed.links, model.links, strict=False)
        )
        return replace(
            model,
            pose=parent_from_world @ world_from_model,
            links=tuple(links),
            joints=(own := joints(name, model.joints)),
            control=tuple(_starting_at(own, node) for node in model.control),
            models=tuple(moved(inner, name, model_from_world) for inner in model.models),
        )

    world = layout.world
    models = tuple(moved(model, "", IDENTITY) for model in world.models)
    lights, look = as_now("light", "", world.lights), ambience(layout, sim.runtime.looks)
    return replace(world, models=models, joints=joints("", world.joints), lights=lights, ambience=look)


def _starting_at(joints: tuple[JointDescription, ...], node: Node, position: float | None = None) -> Node:
    """Return ``<ros2_control>``, or a part of it, with the joints' positions as its ``initial_value``, which wins."""
    name = node.attributes.get("name")
    if node.tag == "joint":
        position = next((each.axes[0].initial_position for each in joints if each.name == name and each.axes), None)
    elif node.tag.endswith("_interface") and name != "position":
        return node
    elif node.tag == "param" and name == "initial_value" and position is not None:
        return replace(node, text=repr(position))
    return replace(node, children=tuple(_starting_at(joints, child, position) for child in node.children))


def _shifts(sim: Simulation, layout: Layout) -> dict[int, Pose]:
    """Return, for each link, how the root of its tree of joints has moved in the world since it was described.

    SDF cannot say where a ball or a planar joint starts. It has no limits, so its child is described where it is.
    """
    holders = {joint.child: joint for joint in reversed(layout.joints) if joint.joint.type != "floating"}
    shifts = {}
    for index in range(len(layout.links)):
        root, seen, bent = index, {index, WORLD_INDEX}, IDENTITY
        while root in holders and holders[root].parent not in seen:
            if holders[root].joint.type in ("ball", "planar"):
                parent, child = layout.links[holders[root].parent], layout.links[root]
                parent_from_child = sim.link(parent.name).pose.inverse() @ sim.link(child.name).pose
                bent = parent.pose @ parent_from_child @ child.pose.inverse() @ bent
            seen.add(root := holders[root].parent)
        link = layout.links[root]
        travel = _travel(sim, holders[root]) if root in holders else IDENTITY
        shifts[index] = sim.link(link.name).pose @ travel.inverse() @ link.pose.inverse() @ bent
    return shifts


def _travel(sim: Simulation, placed: PlacedJoint) -> Pose:
    """Return how a joint has moved its child from zero, in the child's frame."""
    joint = placed.joint
    if joint.type not in _SINGLE_AXIS:
        return IDENTITY
    axis, position = np.array(joint.axes[0].direction), sim.joint(placed.name).position
    if joint.type == "prismatic":
        motion = Pose(position * axis)
    else:
        motion = Pose(quaternion=(np.cos(position / 2), *np.sin(position / 2) * axis))
    return joint.pose @ motion @ joint.pose.inverse()
