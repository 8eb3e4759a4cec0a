"""Finds, measures and moves the parts of a world by the names and rules of Gazebo Classic's services."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bandstand.core.animator import animators
from bandstand.core.handles.appearance import Light, current
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import IDENTITY, Array, Pose, as_pose
from bandstand.messages import Pose as PoseMessage
from bandstand.messages import Twist, Vector3
from bandstand.physics.dofs import dofs_of
from bandstand.scene.layout import WORLD_INDEX, Layout, scoped
from bandstand.support.errors import InputError, suggest
from bandstand.support.interruption import uninterrupted

WORLD_NAMES = ("", "world", "map", "/map")
"""As a reference frame, each means the world, unless something in it has that name."""

FARTHEST = 1e7
"""In metres from the origin. Beyond it, the engine gives up."""

_LONGEST_NAME = 400


class EntityMotion(NamedTuple):
    """A pose, with a linear velocity in m/s and an angular one in rad/s."""

    pose: Pose
    linear: Array
    angular: Array

    @classmethod
    def of(cls, pose: PoseMessage, twist: Twist) -> "EntityMotion":
        """Return the motion that two messages state."""
        return cls(pose_of(pose), np.array(twist.linear.xyz), np.array(twist.angular.xyz))

    def messages(self) -> tuple[PoseMessage, Twist]:
        """Return the pose and the velocities as messages."""
        return PoseMessage.from_pose(self.pose), Twist(Vector3(*self.linear.tolist()), Vector3(*self.angular.tolist()))


def pose_of(message: PoseMessage) -> Pose:
    """Return the pose of a message. As in Classic, a quaternion of zeros is no turn."""
    return as_pose(message, "the pose")


def find_link(sim: Simulation, name: str) -> Link:
    """Find a link by its scoped name, or the first that has this name of its own."""
    return sim.link(_full_name(sim.runtime.layout.link_index, name, "link"))


def find_joint(sim: Simulation, name: str) -> Joint:
    """Find a joint by its scoped name, or the first that has this name of its own."""
    return sim.joint(_full_name(sim.runtime.layout.joint_index, name, "joint"))


def find_model(sim: Simulation, name: str) -> Model:
    """Find a model by its scoped name, or the first that has this name of its own."""
    return sim.model(_full_name(sim.runtime.layout.models, name, "model"))


def find_light(sim: Simulation, name: str) -> Light:
    """Find a light by its scoped name, or the first that has this name of its own."""
    return sim.light(_full_name(sim.lights, name, "light"))


def motion_of(sim: Simulation, name: str, reference: str = "") -> EntityMotion:
    """Measure a model, link, collision, frame or light against another, in that one's axes.

    As in Classic, the velocities are plain differences, with no term for the turning of the reference, and a model's
    are those of its canonical link.
    """
    own, base = motion_in_world(sim, _entity(sim, name)), reference_motion(sim, reference)
    axes = base.pose.rotation
    linear, angular = (own.linear - base.linear) @ axes, (own.angular - base.angular) @ axes
    return EntityMotion(base.pose.inverse() @ own.pose, linear, angular)


def reference_motion(sim: Simulation, name: str) -> EntityMotion:
    """Measure, in the world, what a request names as its reference frame."""
    layout = sim.runtime.layout
    if name in WORLD_NAMES and name not in layout.models:
        return _at_rest(IDENTITY)
    return motion_in_world(sim, _entity(sim, name))


def motion_in_world(sim: Simulation, name: str) -> EntityMotion:
    """Measure the model, link, collision, frame or light that has exactly this scoped name."""
    layout, engine = sim.runtime.layout, sim.runtime.engine
    link, link_from_entity = _placement(sim, name)
    if link == WORLD_INDEX:
        return _at_rest(link_from_entity)
    state = engine.frame_state(link, IDENTITY if name in layout.models else link_from_entity)
    pose = Pose.unchecked(state.position, state.quaternion)
    linear, angular = pose.rotation @ state.linear_velocity, pose.rotation @ state.angular_velocity
    if name in layout.models:
        pose = _as_in_classic(sim, name, pose @ link_from_entity)
    return EntityMotion(pose, linear, angular)


@uninterrupted
def set_motion(sim: Simulation, name: str, motion: EntityMotion, reference: str = "") -> None:
    """Place a model, link or light in a reference frame, with velocities against the world in that frame's axes.

    A link takes along all that is jointed to it. What is moved then goes as one rigid body, with its joints at rest.

    Raises:
        InputError: It cannot be moved so. Nothing has changed.
    """
    name, base, layout = _entity(sim, name), reference_motion(sim, reference).pose, sim.runtime.layout
    pose, linear, angular = base @ motion.pose, base.rotation @ motion.linear, base.rotation @ motion.angular
    if not np.abs(pose.position).max() <= FARTHEST:
        raise InputError(f"a position must be within {FARTHEST:g} m of the origin.")
    part: Frame
    if name in layout.models:
        part, links = sim.model(name), list(layout.models[name].links)
    elif name in layout.link_index:
        part, links = sim.link(name), _carried_by(layout, layout.link_index[name])
    elif name in sim.lights:
        link = _placement(sim, name)[0]
        sim.light(name).set(pose=pose if link == WORLD_INDEX else sim.runtime.engine.link_pose(link).inverse() @ pose)
        return
    else:
        raise InputError(f"{name!r} is fixed to its link. Move that link, or its model.")
    if not links:
        raise InputError(f"model {name!r} has no links, so there is nothing to move.")
    moving = bool(np.any(linear) or np.any(angular))
    if moving and not _is_free(layout, links):
        raise InputError(f"{name!r} is static or held by a joint, so it cannot be given a velocity.")
    engine = sim.runtime.engine
    engine.displace(links, pose @ _as_in_classic(sim, name, part.pose).inverse())
    for index, placed in enumerate(layout.joints):
        for axis, dof in enumerate(dofs_of(placed) if placed.child in links else ()):
            if dof.kind != "ball" and engine.joint_velocity(index, axis):
                engine.set_joint_state(index, engine.joint_position(index, axis), 0.0, axis)
    if moving:
        origin = engine.link_pose(sim.runtime.placement_of(part).link).xyz
        engine.set_velocity(links, tuple(linear.tolist()), tuple(angular.tolist()), origin)
    sim._world.edits += 1


def _as_in_classic(sim: Simulation, name: str, pose: Pose) -> Pose:
    """Return the pose of a model or link as Classic counts it, which differs for an actor that a plugin steers."""
    placed = sim.runtime.layout.models.get(name)
    if placed and placed.model.static and placed.model.plugins and (mover := animators(sim.plugins.values()).get(name)):
        return pose @ mover.classic_frame
    return pose


def _at_rest(pose: Pose) -> EntityMotion:
    return EntityMotion(pose, np.zeros(3), np.zeros(3))


def _full_name(known: Mapping[str, Any], name: str, kind: str) -> str:
    if name in known:
        return name
    if found := next((each for each in known if each.rpartition("::")[2] == name), None):
        return found
    shown = name[:_LONGEST_NAME]
    raise InputError(f"the {kind} {shown!r} does not exist. {suggest(shown, known)}")


def _entity(sim: Simulation, name: str) -> str:
    layout = sim.runtime.layout
    if name in layout.models or name in layout.link_index:
        return name
    known = (*layout.models, *layout.link_index, *sim.lights, *dict(_collisions(layout)), *layout.frames)
    return _full_name(dict.fromkeys(known), name, "entity")


def _collisions(layout: Layout) -> Iterator[tuple[str, tuple[int, Pose]]]:
    for index, placed in enumerate(layout.links):
        for collision in placed.link.collisions:
            yield scoped(placed.name, collision.name), (index, collision.pose)


def _placement(sim: Simulation, name: str) -> tuple[int, Pose]:
    """Return the link that an entity moves with, and its pose there."""
    layout = sim.runtime.layout
    if name in layout.link_index:
        return layout.link_index[name], IDENTITY
    if frame := (layout.models[name].frame if name in layout.models else layout.frames.get(name)):
        return frame.link, frame.pose
    if name in sim.lights:
        return layout.link_index.get(name.rpartition("::")[0], WORLD_INDEX), current(sim.light(name)).pose
    return dict(_collisions(layout))[name]


def _carried_by(layout: Layout, link: int) -> list[int]:
    """Return the links that move with one which is the base of its mechanism, or is fixed to that."""
    joints = [each for each in layout.joints if each.joint.type != "floating"]
    above, base = {each.child: each for each in joints}, link
    while (joint := above.pop(base, None)) and joint.parent != WORLD_INDEX:
        if joint.joint.type != "fixed":
            name = layout.links[link].name
            raise InputError(f"the joint {joint.name!r} decides where {name!r} is. Move its model, or that joint.")
        base = joint.parent
    links, pairs = {base}, [{each.parent, each.child} - {WORLD_INDEX} for each in joints]
    while reached := {each for pair in pairs if pair & links for each in pair} - links:
        links |= reached
    return sorted(links)


def _is_free(layout: Layout, links: list[int]) -> bool:
    """Whether some links can have a velocity of their own, as one body."""
    joints = (each for each in layout.joints if each.joint.type != "floating")
    held = any(each.child in links and each.parent not in links for each in joints)
    return not held and not any(layout.links[link].static for link in links)
