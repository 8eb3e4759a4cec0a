"""Applies SDF's ``<state>``, which Gazebo's GUI saves with a world, and ``<model_state>``."""

from collections.abc import Iterator
from dataclasses import replace
from math import atan2, dist, hypot, radians, remainder, tau

import numpy as np

from bandstand.formats.element import Element
from bandstand.formats.sdf.frames import Version, read_placement
from bandstand.geometry.pose import IDENTITY, Pose, Vector, rotate
from bandstand.scene.layout import scoped
from bandstand.scene.model import WORLD, JointDescription, LinkDescription, ModelDescription, PluginRequest
from bandstand.scene.node import Node
from bandstand.scene.shapes import Box, Cylinder, Mesh, Shape, Sphere
from bandstand.scene.world import World
from bandstand.support.errors import Findings, suggest

_STILL = 0.02
"""In m/s and rad/s. Gazebo's bodies jitter at about this speed while they rest."""
_SAME = 5e-3
"""In metres and radians: how far Gazebo's joints give."""


def with_state(world: World, state: Element, version: Version, findings: Findings) -> World:
    """Apply a saved state. Entries for what the world no longer has are leftovers, and do no harm."""
    saved = {each.attribute("name"): each for each in state.all("model", "model_state")}
    models = [
        _restored(model, saved[model.name], IDENTITY, version, findings) if model.name in saved else model
        for model in world.models
    ]
    saved = {each.attribute("name"): each for each in state.all("light", "light_state")}
    lights = []
    for light in world.lights:
        placement = read_placement(saved[light.name], version, findings) if light.name in saved else None
        lights.append(replace(light, pose=placement.pose) if placement else light)
    return replace(world, models=tuple(models), lights=tuple(lights), joints=_positioned(world.joints, state, findings))


def with_joint_states(model: ModelDescription, state: Element | None, findings: Findings) -> ModelDescription:
    """Start the joints of a model, and of those inside it, where a ``<model_state>`` says."""
    if state is None:
        return model
    state.settle()
    inner = {each.attribute("name"): each for each in state.all("model_state")}
    for each in state.children:
        if each.tag not in ("joint_state", "model_state"):
            findings.ignored(each.source, f"<{each.tag}> has no effect in a <model_state>. Only joint positions do.")
    models = tuple(with_joint_states(nested, inner.get(nested.name), findings) for nested in model.models)
    return replace(model, joints=_positioned(model.joints, state, findings, strict=True), models=models)


def _positioned(
    joints: tuple[JointDescription, ...], state: Element, findings: Findings, *, strict: bool = False
) -> tuple[JointDescription, ...]:
    named = {joint.name: joint for joint in joints}
    for element in state.all("joint", "joint_state"):
        name = element.attribute("name")
        if name not in named:
            if strict:
                findings.ignored(element.source, f"there is no joint {name!r} to set. {suggest(name, named)}")
            continue
        positions = {angle.integer("@axis", 0): angle.quantity("", 0.0) for angle in element.all("angle")}
        for index, tag in enumerate(("axis_state", "axis2_state")):
            if position := element.child(f"{tag}/position"):
                value = position.quantity("", 0.0)
                positions[index] = radians(value) if position.flag("@degrees", False) else value
            if abs(element.number(f"{tag}/velocity", 0.0)) > _STILL:
                findings.ignored(element.source, f"the velocity of joint {name!r} has no effect: it starts at rest.")
        named[name] = _at(named[name], positions)
    return tuple(named.values())


def _at(joint: JointDescription, positions: dict[int, float]) -> JointDescription:
    axes = (
        replace(axis, initial_position=positions.get(index, axis.initial_position))
        for index, axis in enumerate(joint.axes)
    )
    return replace(joint, axes=tuple(axes))


def _restored(
    model: ModelDescription, state: Element, world_from_parent: Pose, version: Version, findings: Findings
) -> ModelDescription:
    """Every pose in a state is in the world's frame."""
    placement = read_placement(state, version, findings)
    world_from_model = placement.pose if placement else world_from_parent @ model.pose
    poses: dict[str, Pose] = {}
    plugins = model.plugins
    for element in state.all("link", "link_state"):
        if saved := read_placement(element, version, findings):
            poses[element.attribute("name")] = saved.pose
        plugins += _thrown(model, state, element, saved.pose if saved else world_from_model, findings)
    inner = {each.attribute("name"): each for each in state.all("model", "model_state")}
    jointed = {name for joint in model.joints for name in (joint.parent, joint.child)}
    children = {joint.child for joint in model.joints}
    described = dict(_link_poses(model, ""))
    root = next((name for name in described if name in jointed and name not in children and name in poses), None)
    if root:
        world_from_model = poses[root] @ described[root].inverse()
    model_from_world, scale = world_from_model.inverse(), state.vector("scale", (1.0, 1.0, 1.0))
    loose = poses.keys() - jointed
    links = [
        _scaled(replace(link, pose=model_from_world @ poses[link.name]) if link.name in loose else link, scale)
        for link in model.links
    ]
    models = [
        _restored(nested, inner[nested.name], world_from_model, version, findings)
        if nested.name in inner and not any(name.startswith(f"{nested.name}::") for name in jointed)
        else nested
        for nested in model.models
    ]
    poses |= dict(_nested_poses(state, "", version, findings))
    poses[WORLD], described[WORLD] = IDENTITY, model_from_world
    joints = tuple(_bent(joint, described, poses, state, findings) for joint in model.joints)
    return replace(
        model,
        pose=world_from_parent.inverse() @ world_from_model,
        links=tuple(links),
        joints=_positioned(joints, state, findings),
        models=tuple(models),
        plugins=plugins,
    )


def _thrown(
    model: ModelDescription, whole: Element, state: Element, world_from_link: Pose, findings: Findings
) -> tuple[PluginRequest, ...]:
    """Express the saved velocity of a link as Gazebo's own plugin for a model that starts in motion."""
    both = state.numbers("velocity", 6) or (0.0,) * 6
    linear, angular = state.numbers("linear_velocity", 3) or both[:3], state.numbers("angular_velocity", 3) or both[3:]
    if model.static or max(map(abs, (*linear, *angular))) <= _STILL:
        return ()
    if model.joints or model.models or [link.name for link in model.links] != [state.attribute("name")]:
        findings.ignored(whole.source, f"model {model.name!r} was saved while moving, and starts at rest.")
        return ()
    of_center = np.add(linear, np.cross(angular, rotate(world_from_link.wxyz, model.links[0].inertial.center)))
    values = {"linear": of_center.tolist(), "angular": angular}
    settings = Node("plugin", children=tuple(Node(tag, " ".join(map(repr, each))) for tag, each in values.items()))
    library = "libInitialVelocityPlugin.so"
    return (PluginRequest(name="saved_velocity", source=state.source, filename=library, parameters=settings),)


def _bent(
    joint: JointDescription, described: dict[str, Pose], saved: dict[str, Pose], state: Element, findings: Findings
) -> JointDescription:
    """Recover a joint's position from the saved poses of its two links, which is all that Gazebo keeps."""
    if not all(name in saved and name in described for name in (joint.parent, joint.child)):
        return joint
    at_zero = described[joint.parent].inverse() @ described[joint.child] @ joint.pose
    motion = at_zero.inverse() @ saved[joint.parent].inverse() @ saved[joint.child] @ joint.pose
    w, *vector = motion.wxyz
    if joint.type in ("revolute", "continuous"):
        axis = joint.axes[0]
        angle = remainder(2 * atan2(float(np.dot(vector, axis.direction)), w), tau)
        turns = (turn for turn in (0.0, tau, -tau) if axis.lower - _SAME <= angle + turn <= axis.upper + _SAME)
        return _at(joint, {0: min(max(angle + next(turns, 0.0), axis.lower), axis.upper)})
    if joint.type == "prismatic":
        return _at(joint, {0: float(np.dot(motion.xyz, joint.axes[0].direction))})
    if joint.type != "fixed" and max(dist(motion.xyz, (0, 0, 0)), 2 * hypot(*vector)) > _SAME:
        findings.ignored(state.source, f"the saved position of the {joint.type} joint {joint.name!r} has no effect.")
    return joint


def _link_poses(model: ModelDescription, scope: str, outer: Pose = IDENTITY) -> Iterator[tuple[str, Pose]]:
    yield from ((scoped(scope, link.name), outer @ link.pose) for link in model.links)
    for inner in model.models:
        yield from _link_poses(inner, scoped(scope, inner.name), outer @ inner.pose)


def _nested_poses(state: Element, scope: str, version: Version, findings: Findings) -> Iterator[tuple[str, Pose]]:
    for inner in state.all("model", "model_state"):
        name = scoped(scope, inner.attribute("name"))
        for link in inner.all("link", "link_state"):
            if saved := read_placement(link, version, findings):
                yield scoped(name, link.attribute("name")), saved.pose
        yield from _nested_poses(inner, name, version, findings)


def _scaled(link: LinkDescription, scale: Vector) -> LinkDescription:
    """The GUI's scale tool resizes each shape in its own frame, and leaves masses and offsets alone."""
    if scale == (1.0, 1.0, 1.0) or min(scale) <= 0:
        return link
    return replace(
        link,
        collisions=tuple(replace(each, shape=_resized(each.shape, scale)) for each in link.collisions),
        visuals=tuple(replace(each, shape=_resized(each.shape, scale)) for each in link.visuals),
    )


def _resized(shape: Shape, scale: Vector) -> Shape:
    x, y, z = scale
    match shape:
        case Box((width, depth, height)):
            return Box((width * x, depth * y, height * z))
        case Sphere(radius):
            return Sphere(radius * max(scale))
        case Cylinder(radius, length):
            return Cylinder(radius * max(x, y), length * z)
        case Mesh(scale=(old_x, old_y, old_z)):
            return replace(shape, scale=(old_x * x, old_y * y, old_z * z))
    return shape
