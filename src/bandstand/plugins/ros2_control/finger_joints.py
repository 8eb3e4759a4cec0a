"""Tells a robot's fingers from its arm, by the shape of its tree of joints and of its collisions."""

import re
from dataclasses import dataclass
from itertools import pairwise
from math import pi
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.layout import Layout
from bandstand.scene.model import Axis
from bandstand.scene.shapes import Heightmap, Plane
from bandstand.scene.triangles import surface
from bandstand.support.errors import Findings

_SHORTEST_ARM, _MOST_KNUCKLES = 3, 5
"""How many joints lead at least to a palm, and how many at most make a finger."""
_LONGEST_FINGER = 0.25
"""In metres, from its first joint to its last."""
_JAW, _WRIST = re.compile("grip|jaw|finger|claw", re.IGNORECASE), re.compile("roll|rot|pitch|yaw|wrist", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class FingerJoints:
    """The joints of a model's fingers that mimic no other, by their names within the model."""

    closing: list[str]
    """Those that open and close a gripper: one for each finger, or one that the others mimic."""
    resting: list[str]
    """The other knuckles, and what only spins on the palm. They keep their positions."""
    linked: list[str]
    """Those that a closed linkage moves. A command would lock it."""

    def __contains__(self, name: str) -> bool:
        return name in self.closing + self.resting + self.linked


class JawMeeting(NamedTuple):
    """Where a moving jaw's tip comes nearest to the link that carries it."""

    position: float
    """Of the joint."""
    point: Array
    """On that link, in its frame."""
    is_tip: bool
    """Whether the two meet, and the link reaches out to there as a fixed jaw does."""


def finger_joints(layout: Layout, model: str) -> FingerJoints:
    """Find the fingers of a model: short chains that branch from one link, a joint that others mimic, or a lone jaw."""
    joints = _JointTree(Tree(layout), model)
    closing, resting, linked = list[int](), list[int](), list[int]()
    for palm in joints.above:
        if palm not in closing + resting + linked and (fingers := joints.fingers_on(palm)):
            driven = [each for finger in fingers for each in finger if not joints.axis(each).mimic]
            leaders = [each for each in driven if each in joints.leaders]
            if leaders and joints.has_loops:  # the other knuckles of a linkage are moved by it
                closing += leaders
                linked += [each for each in driven if each not in leaders]
            else:
                closing += [each for finger in fingers for each in joints.closing_joint(finger, fingers)]
                resting += [each for each in driven if each not in closing]
                resting += joints.spindles_on(palm)
    for joint in joints.above:
        beneath = joints.subtree(joint)[1:]
        if joint in closing + resting or joints.axis(joint).mimic or layout.joints[joint].joint.type == "continuous":
            continue
        if all(joints.axis(each).mimic for each in beneath) and (joint in joints.leaders or joints.is_jaw(joint)):
            closing.append(joint)
    names = (
        [layout.joints[each].name.removeprefix(f"{model}::") for each in dict.fromkeys(group)]
        for group in (closing, resting, linked)
    )
    return FingerJoints(*names)


def jaw_meeting(tree: Tree, joint: int) -> JawMeeting | None:
    """Sweep the tip of what a joint moves through its range. With no collisions on either side, this is None."""
    branch, placed = tree.joint_branches[joint], tree.layout.joints[joint].joint
    jaw, palm = _points(tree, branch.link), _points(tree, branch.parent)
    wrists = (each.joint for each in tree.ancestry(branch.parent) if each.joint is not None)
    wrist = next((_line(tree, each)[0] for each in wrists if tree.layout.joints[each].joint.axes), None)
    if not len(jaw) or not len(palm) or wrist is None:
        return None
    (origin, direction), axis, slides = _line(tree, joint), placed.axes[0], placed.type == "prismatic"
    positions = np.linspace(max(axis.lower, -pi), min(axis.upper, pi), 65)

    def swept(point: Array) -> Array:
        if slides:
            return np.asarray(point + np.outer(positions, direction))
        across = np.cross(direction, point - origin)
        inwards = np.cross(direction, across)
        return np.asarray(point + np.outer(np.sin(positions), across) + np.outer(1 - np.cos(positions), inwards))

    reaches = np.linalg.norm(jaw - wrist if slides else np.cross(direction, jaw - origin), axis=1)
    middle, length = (jaw.min(axis=0) + jaw.max(axis=0)) / 2, float(np.linalg.norm(np.ptp(jaw, axis=0)))
    gaps = np.array([np.linalg.norm(palm - tip, axis=1) for tip in swept(jaw[reaches.argmax()])])
    step, nearest = np.unravel_index(gaps.argmin(), gaps.shape)
    # A forearm folds onto its upper arm too, but there that link does not reach beyond it. A flange is not lopsided.
    beyond = np.linalg.norm(palm[nearest] - wrist) - np.linalg.norm(swept(middle)[step] - wrist)
    lopsided = slides or np.linalg.norm(np.cross(direction, middle - origin)) > reaches.max() / 4
    is_tip = bool(gaps.min() < 0.3 * length and beyond > 0.2 * length and lopsided)
    return JawMeeting(float(positions[step]), tree.described_pose(branch.parent).inverse().apply(palm[nearest]), is_tip)


class _JointTree:
    """A model's hinges and slides, by their indices in the layout, each with those that carry it."""

    def __init__(self, tree: Tree, model: str) -> None:
        self._tree, placed = tree, tree.layout.joints
        branches = [
            tree.joint_branches[each] for each in tree.layout.models[model].joints if each in tree.joint_branches
        ]
        self.has_loops = any(each.stand_in for each in branches)
        own = {
            each.joint: each.parent
            for each in branches
            if each.joint is not None and len(placed[each.joint].joint.axes) == 1 and not each.stand_in
        }
        self.above = {
            joint: [each.joint for each in tree.ancestry(parent) if each.joint in own] for joint, parent in own.items()
        }
        """The nearest first."""
        led = {f"{placed[each].model}::{mimic.joint}" for each in own if (mimic := self.axis(each).mimic)}
        self.leaders = {each for each in own if placed[each].name in led}

    def axis(self, joint: int) -> Axis:
        return self._tree.layout.joints[joint].joint.axes[0]

    def subtree(self, joint: int) -> list[int]:
        """Return a joint and all that it carries, from there outwards."""
        return [joint, *sorted((each for each in self.above if joint in self.above[each]), key=self._depth)]

    def fingers_on(self, palm: int) -> list[list[int]]:
        """Return the joints of each finger on what a joint moves, if there are two or more at the end of an arm."""
        arm = [palm, *self.above[palm]]
        if len(arm) < _SHORTEST_ARM:
            return []
        longest = min(_LONGEST_FINGER, sum(self._distance(*pair) for pair in pairwise(arm)) / 1.5)
        chains = [self.subtree(each) for each in self.above if self.above[each][:1] == [palm]]
        fingers = [
            chain
            for chain in chains
            if self._depth(chain[-1]) - self._depth(palm) <= _MOST_KNUCKLES
            and all(self._distance(chain[0], each) <= longest for each in chain)
            and all(
                self.axis(each).mimic or self._tree.layout.joints[each].joint.type != "continuous" for each in chain
            )
        ]
        return fingers if len(fingers) > 1 else []

    def spindles_on(self, palm: int) -> list[int]:
        """Return the endless joints on a palm that carry no other, such as the shaft of the gripper's motor."""
        ends = (each for each in self.above if self.above[each][:1] == [palm] and self.subtree(each) == [each])
        placed = self._tree.layout.joints
        return [each for each in ends if placed[each].joint.type == "continuous" and not self.axis(each).mimic]

    def closing_joint(self, finger: list[int], fingers: list[list[int]]) -> list[int]:
        """Return the finger's joint that best moves its tip towards the others, unless they all mimic."""
        towards = np.mean([self._tip(each) for each in fingers], axis=0) - (tip := self._tip(finger))

        def merit(joint: int) -> tuple[bool, float]:
            origin, direction = _line(self._tree, joint)
            slides = self._tree.layout.joints[joint].joint.type == "prismatic"
            return joint in self.leaders, abs(towards @ (direction if slides else np.cross(direction, tip - origin)))

        return sorted((each for each in finger if not self.axis(each).mimic), key=merit)[-1:]

    def is_jaw(self, joint: int) -> bool:
        """Tell whether the last joint of an arm closes on a fixed jaw, by its name or else by its collisions."""
        axis, name = self.axis(joint), self._tree.layout.joints[joint].joint.name
        if self._depth(joint) < _SHORTEST_ARM - 1:
            return False
        if _JAW.search(name) and not _WRIST.search(name):
            return True
        return axis.upper - axis.lower <= 1.05 * pi and bool((met := jaw_meeting(self._tree, joint)) and met.is_tip)

    def _depth(self, joint: int) -> int:
        return len(self.above[joint])

    def _distance(self, one: int, other: int) -> float:
        return float(np.linalg.norm(_line(self._tree, one)[0] - _line(self._tree, other)[0]))

    def _tip(self, finger: list[int]) -> Array:
        placed = self._tree.layout.links[self._tree.joint_branches[finger[-1]].link]
        return placed.pose.apply(placed.link.inertial.center)


def _line(tree: Tree, joint: int) -> tuple[Array, Array]:
    """Return a joint's origin and axis in the world, with every joint at zero."""
    placed = tree.layout.joints[joint]
    pose = tree.described_pose(placed.child) @ placed.joint.pose
    return pose.position, pose.rotation @ placed.joint.axes[0].direction


def _points(tree: Tree, link: int) -> Array:
    """Return the vertices of the collisions of a link and of all that is fixed to it, likewise."""
    parts = [
        (placed.pose @ each.pose).apply(surface(each.shape, each.source, Findings())[0])
        for index, placed in enumerate(tree.layout.links)
        if tree.rigid[index] == tree.rigid[link]
        for each in placed.link.collisions
        if not isinstance(each.shape, Plane | Heightmap)
    ]
    return np.vstack([np.empty((0, 3)), *(part[:: len(part) // 5000 + 1] for part in parts)])
