"""The contacts and joint wrenches of the last step, copied out of DART before anything disturbs them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.physics.dart.translation import DartTranslation
from bandstand.physics.engine import ContactPoint, Wrench
from bandstand.physics.vectors import cross
from bandstand.scene.layout import WORLD_INDEX, Layout

_ZERO = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class DartForces:
    """The contacts and joint wrenches of one step, as copies."""

    contacts: tuple[ContactPoint, ...] = ()
    wrenches: dict[int, Wrench] = field(default_factory=dict)

    def contacts_of(self, links: Collection[int] | None) -> list[ContactPoint]:
        """Return the contacts of some links, each with that link first, or with None all contacts."""
        found = []
        for contact in self.contacts:
            (one, other), (one_part, other_part), position, normal, depth, force, _ = contact
            if links is None or one in links:
                found.append(contact)
            elif other in links:
                parts = (other, one), (other_part, one_part)
                found.append(ContactPoint(*parts, position, _opposite(normal), depth, _opposite(force), _ZERO))
        return found

    def renumbered(self, old: Layout, new: Layout) -> "DartForces":
        """Return the same for another layout, without the contacts of links that it lacks."""
        contacts = []
        for contact in self.contacts:
            one, other = (new.link_index.get(old.links[link].name) for link in contact.links)
            if one is not None and other is not None:
                contacts.append(contact._replace(links=(one, other)))
        named = {old.joints[joint].name: wrench for joint, wrench in self.wrenches.items()}
        wrenches = {joint: named[name] for name, joint in new.joint_index.items() if name in named}
        return DartForces(tuple(contacts), wrenches)


def read_forces(world: Any, translation: DartTranslation) -> DartForces:
    """Copy the last step's contacts and joint wrenches out of DART."""
    contacts = []
    for contact in world.getLastCollisionResult().getContacts():
        # DART's normal points into its first object, and its force acts on that one.
        (one, one_part), (other, other_part) = (
            translation.collisions[each.getShapeFrame().getName()]
            for each in (contact.collisionObject2, contact.collisionObject1)
        )
        place = _vector(contact.point), _vector(contact.normal), max(contact.penetrationDepth, 0.0)
        contacts.append(ContactPoint((one, other), (one_part, other_part), *place, _vector(contact.force), _ZERO))
    return DartForces(
        tuple(contacts), {joint: _wrench(translation, joint) for joint in translation.tree.joint_branches}
    )


def _wrench(translation: DartTranslation, joint: int) -> Wrench:
    tree = translation.tree
    branch, child = tree.joint_branches[joint], tree.layout.joints[joint].child
    body, frame = translation.parts[branch].body, tree.joint_pose(joint, child)
    torque, force = body.getBodyForce().reshape(2, 3)
    if branch.reversed or branch.link != child:
        world_from_child = (
            np.eye(4) if child == WORLD_INDEX else translation.links[child].body.getWorldTransform().matrix()
        )
        frame = Pose.from_matrix(body.getWorldTransform().inverse().matrix() @ world_from_child) @ frame
    axes = -frame.rotation if branch.reversed else frame.rotation
    return Wrench(_vector(force @ axes), _vector((torque - cross(frame.xyz, _vector(force))) @ axes))


def _vector(array: Array) -> Vector:
    x, y, z = array.tolist()
    return x, y, z


def _opposite(vector: Vector) -> Vector:
    return -vector[0], -vector[1], -vector[2]
